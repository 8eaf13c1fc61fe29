//! Many messages to sparse rows, on all threads.

use foldhash::HashMap;
use rayon::prelude::*;
use sprs::CsMat;

use super::{VectorizerParams, tokenize::Tokenizer};
use crate::kernels::rows::SparseRows;

/// Less text than this, in bytes, is not worth a thread.
const CHUNK_BYTES: usize = 1 << 16;

/// The column of each word.
pub type Index = HashMap<String, u32>;

pub fn as_strs<'a, S: AsRef<str> + ?Sized + 'a>(
    texts: impl IntoIterator<Item = &'a S>,
) -> Vec<&'a str> {
    texts.into_iter().map(AsRef::as_ref).collect()
}

pub fn index(params: &VectorizerParams, words: &[String]) -> Index {
    let key = |word: &String| {
        if params.vocabulary.is_some() { params.normalized(word) } else { word.clone() }
    };
    words.iter().enumerate().map(|(column, word)| (key(word), column as u32)).collect()
}

/// The words of some messages as numbers, one message after another.
#[derive(Default)]
struct NumberedTexts {
    words: Vec<u32>,
    ends: Vec<usize>,
}

impl NumberedTexts {
    fn read(
        params: &VectorizerParams,
        texts: &[&str],
        mut number: impl FnMut(&str) -> Option<u32>,
    ) -> Self {
        let mut tokenizer = Tokenizer::new(params);
        let mut chunk = Self::default();
        for text in texts {
            tokenizer.for_each_term(text, |word| chunk.words.extend(number(word)));
            chunk.ends.push(chunk.words.len());
        }
        chunk
    }

    /// Sorts each message's words, and returns the number of distinct ones in each.
    fn sort(&mut self) -> Vec<usize> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let distinct = |(start, &end): (usize, &usize)| {
            let words = &mut self.words[start..end];
            words.sort_unstable();
            words.len() - words.windows(2).filter(|pair| pair[0] == pair[1]).count()
        };
        starts.zip(&self.ends).map(distinct).collect()
    }

    fn write(&self, presence: bool, columns: &mut [usize], values: &mut [f64]) {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let runs = starts
            .zip(&self.ends)
            .flat_map(|(start, &end)| self.words[start..end].chunk_by(|a, b| a == b));
        for (entry, run) in runs.enumerate() {
            columns[entry] = run[0] as usize;
            values[entry] = if presence { 1.0 } else { run.len() as f64 };
        }
    }
}

/// Maps on the pool, unless there is a single item.
fn map_each<T: Send, U: Send>(items: Vec<T>, map: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if items.len() > 1 {
        items.into_par_iter().map(map).collect()
    } else {
        items.into_iter().map(map).collect()
    }
}

/// A chunk for each thread. The result does not depend on the cuts, since the columns are sorted.
fn cut<'a, 'b>(texts: &'a [&'b str]) -> Vec<&'a [&'b str]> {
    let most = texts.iter().map(|text| text.len()).sum::<usize>() / CHUNK_BYTES;
    let chunks = if most > 1 { most.min(rayon::current_num_threads()) } else { 1 };
    texts.chunks(texts.len().div_ceil(chunks).max(1)).collect()
}

fn assemble(params: &VectorizerParams, mut chunks: Vec<NumberedTexts>, width: usize) -> SparseRows {
    let lengths = map_each(chunks.iter_mut().collect(), NumberedTexts::sort);
    let mut starts = vec![0];
    for length in lengths.iter().flatten() {
        starts.push(starts[starts.len() - 1] + length);
    }
    let entries = starts[starts.len() - 1];
    let mut columns = vec![0; entries];
    let mut values = vec![0.0; entries];
    let mut free_columns = &mut columns[..];
    let mut free_values = &mut values[..];
    let mut jobs = Vec::new();
    for (chunk, lengths) in chunks.iter().zip(&lengths) {
        let entries = ..lengths.iter().sum::<usize>();
        jobs.extend(
            free_columns
                .split_off_mut(entries)
                .zip(free_values.split_off_mut(entries))
                .map(|room| (chunk, room)),
        );
    }
    map_each(jobs, |(chunk, (columns, values))| chunk.write(params.presence, columns, values));
    SparseRows::new(CsMat::new((starts.len() - 1, width), starts, columns, values))
}

/// Rows over known words. Others are skipped.
pub fn look_up(
    params: &VectorizerParams,
    index: &Index,
    width: usize,
    texts: &[&str],
) -> SparseRows {
    let chunks = map_each(cut(texts), |texts| {
        NumberedTexts::read(params, texts, |word| index.get(word).copied())
    });
    assemble(params, chunks, width)
}

/// The fixed vocabulary, or else every word of `texts` in ascending order, and the rows over it.
pub fn count_words(params: &VectorizerParams, texts: &[&str]) -> (Vec<String>, SparseRows) {
    if let Some(words) = &params.vocabulary {
        return (words.clone(), look_up(params, &index(params, words), words.len(), texts));
    }
    let read = map_each(cut(texts), |texts| {
        let mut local = Index::default();
        let chunk = NumberedTexts::read(params, texts, |word| {
            Some(local.get(word).copied().unwrap_or_else(|| {
                let number = local.len() as u32;
                local.insert(word.to_owned(), number);
                number
            }))
        });
        let mut words: Vec<(String, u32)> = local.into_iter().collect();
        words.sort_unstable();
        (chunk, words)
    });
    let mut chunks = Vec::new();
    let mut tagged = Vec::new();
    for (at, (chunk, words)) in read.into_iter().enumerate() {
        chunks.push((chunk, vec![0; words.len()]));
        tagged.extend(words.into_iter().map(|(word, number)| (word, at, number)));
    }
    // The stable sort merges the sorted runs.
    tagged.sort_by(|a, b| a.0.cmp(&b.0));
    let mut words: Vec<String> = Vec::new();
    for (word, chunk, number) in tagged {
        if words.last() != Some(&word) {
            words.push(word);
        }
        chunks[chunk].1[number as usize] = words.len() as u32 - 1;
    }
    let chunks = map_each(chunks, |(mut chunk, columns)| {
        for word in &mut chunk.words {
            *word = columns[*word as usize];
        }
        chunk
    });
    let rows = assemble(params, chunks, words.len());
    (words, rows)
}
