//! Many messages to sparse rows, on all threads.

use std::ops::Range;

use rayon::prelude::*;
use sprs::CsMat;

use super::{VectorizerParams, tokenize::Tokenizer};
use crate::kernels::{rows::SparseRows, word_index::WordIndex};

/// Less text than this, in bytes, is not worth a thread.
const CHUNK_BYTES: usize = 1 << 13;
/// Nor are fewer entries of rows.
const CHUNK_ENTRIES: usize = 1 << 16;

pub fn as_strs<'a, S: AsRef<str> + ?Sized + 'a>(
    texts: impl IntoIterator<Item = &'a S>,
) -> Vec<&'a str> {
    texts.into_iter().map(AsRef::as_ref).collect()
}

/// The column of each word.
pub fn index(params: &VectorizerParams, words: &[String]) -> WordIndex {
    let mut index = WordIndex::default();
    for (column, word) in (0..).zip(words) {
        match params.vocabulary {
            Some(_) => index.insert(&params.normalized(word), column),
            None => index.insert(word, column),
        }
    }
    index
}

/// Where an item is, among some that follow each other and have these ends.
fn span(ends: &[usize], item: usize) -> Range<usize> {
    item.checked_sub(1).map_or(0, |before| ends[before])..ends[item]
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
            tokenizer.for_each_term(text, |word| {
                if let Some(number) = number(word) {
                    chunk.words.push(number);
                }
            });
            chunk.ends.push(chunk.words.len());
        }
        chunk
    }

    fn into_bags(mut self, presence: bool) -> Bags {
        let mut counts = Vec::new();
        let mut start = 0;
        let mut kept = 0;
        for end in &mut self.ends {
            let words = &mut self.words[start..*end];
            words.sort_unstable();
            if !presence {
                counts.extend(words.chunk_by(|a, b| a == b).map(|same| same.len() as u32));
            }
            let mut last = None;
            for at in start..*end {
                let word = self.words[at];
                self.words[kept] = word;
                kept += usize::from(last.replace(word) != Some(word));
            }
            start = std::mem::replace(end, kept);
        }
        self.words.truncate(kept);
        Bags { words: self.words, counts, ends: self.ends }
    }
}

/// The distinct words of each message, in ascending order.
#[derive(Default)]
#[cfg_attr(feature = "io", derive(serde::Serialize, serde::Deserialize))]
struct Bags {
    words: Vec<u32>,
    /// How often each of those occurs. Empty where each counts once.
    counts: Vec<u32>,
    ends: Vec<usize>,
}

impl Bags {
    fn joined(chunks: Vec<Self>) -> Self {
        let append = |mut all: Self, later: Self| {
            all.ends.extend(later.ends.iter().map(|end| all.words.len() + end));
            all.words.extend(later.words);
            all.counts.extend(later.counts);
            all
        };
        chunks.into_iter().reduce(append).unwrap_or_default()
    }

    fn count(&self, entry: usize) -> f64 {
        self.counts.get(entry).map_or(1.0, |&count| count.into())
    }

    fn rows(&self, width: usize) -> SparseRows {
        let entries = 0..self.words.len();
        let entry = |entry: usize| (self.words[entry] as usize, self.count(entry));
        let (columns, values) = match entries.len() > CHUNK_ENTRIES {
            true => entries.into_par_iter().map(entry).unzip(),
            false => entries.map(entry).unzip(),
        };
        let starts = [&[0], &self.ends[..]].concat();
        SparseRows::new(CsMat::new((self.ends.len(), width), starts, columns, values))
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
fn chunks<'a, 'b>(texts: &'a [&'b str]) -> Vec<&'a [&'b str]> {
    let most = texts.iter().map(|text| text.len()).sum::<usize>() / CHUNK_BYTES;
    let chunks = if most > 1 { most.min(rayon::current_num_threads()) } else { 1 };
    texts.chunks(texts.len().div_ceil(chunks).max(1)).collect()
}

fn known_words(params: &VectorizerParams, index: &WordIndex, texts: &[&str]) -> Bags {
    Bags::joined(map_each(chunks(texts), |texts| {
        NumberedTexts::read(params, texts, |word| index.get(word)).into_bags(params.presence)
    }))
}

/// Rows over known words. Others are skipped.
pub fn look_up(
    params: &VectorizerParams,
    index: &WordIndex,
    width: usize,
    texts: &[&str],
) -> SparseRows {
    known_words(params, index, texts).rows(width)
}

/// Messages that have been cut into words. They take at most half of the memory of their rows, so a
/// fit can keep them, and need not cut them again.
#[cfg_attr(feature = "io", derive(serde::Serialize, serde::Deserialize))]
pub struct CutTexts {
    /// The words, one after another, and where each ends.
    letters: String,
    ends: Vec<usize>,
    texts: Bags,
}

impl CutTexts {
    pub fn new(params: &VectorizerParams, texts: &[&str]) -> Self {
        if let Some(words) = &params.vocabulary {
            let texts = known_words(params, &index(params, words), texts);
            let ends = words.iter().scan(0, |end, word| {
                *end += word.len();
                Some(*end)
            });
            return Self { letters: words.concat(), ends: ends.collect(), texts };
        }
        let read = map_each(chunks(texts), |texts| {
            let mut own = WordIndex::default();
            let chunk = NumberedTexts::read(params, texts, |word| Some(own.number(word)));
            (chunk, own.into_sorted())
        });
        let mut chunks = Vec::new();
        let mut tagged = Vec::new();
        for (at, (chunk, words)) in (0_u32..).zip(read) {
            chunks.push((chunk, vec![0; words.len()]));
            tagged.extend(words.into_iter().map(|(word, number)| (word, at, number)));
        }
        // The stable sort merges the sorted runs.
        tagged.sort_by(|a, b| a.0.cmp(&b.0));
        let mut letters = String::new();
        let mut ends = Vec::new();
        for same in tagged.chunk_by(|a, b| a.0 == b.0) {
            for &(_, chunk, number) in same {
                chunks[chunk as usize].1[number as usize] = ends.len() as u32;
            }
            same[0].0.append_to(&mut letters);
            ends.push(letters.len());
        }
        let chunks = map_each(chunks, |(mut chunk, columns)| {
            for word in &mut chunk.words {
                *word = columns[*word as usize];
            }
            chunk.into_bags(params.presence)
        });
        Self { letters, ends, texts: Bags::joined(chunks) }
    }

    /// The fixed vocabulary, or else every word of the messages in ascending order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|word| &self.letters[span(&self.ends, word)])
    }

    /// A row for each message, over [`words`](Self::words).
    pub fn rows(&self) -> SparseRows {
        self.texts.rows(self.ends.len())
    }

    /// Some of the rows over `width` other words. `places` has the place there of each of ours.
    pub fn rows_over(
        &self,
        rows: Range<usize>,
        places: &[Option<usize>],
        width: usize,
    ) -> SparseRows {
        let of_row = |row| span(&self.texts.ends, row);
        let most = rows.clone().map(|row| of_row(row).len()).sum();
        let mut starts = vec![0];
        let mut columns = Vec::with_capacity(most);
        let mut values = Vec::with_capacity(most);
        for row in rows {
            for entry in of_row(row) {
                if let Some(place) = places[self.texts.words[entry] as usize] {
                    columns.push(place);
                    values.push(self.texts.count(entry));
                }
            }
            starts.push(columns.len());
        }
        SparseRows::new(CsMat::new((starts.len() - 1, width), starts, columns, values))
    }
}
