//! One message to its words and n-grams.

use std::ops::Range;

use foldhash::HashSet;

use super::VectorizerParams;

pub struct Tokenizer<'a> {
    params: &'a VectorizerParams,
    stop_words: HashSet<String>,
    folded: String,
    words: Vec<Range<usize>>,
    phrase: String,
}

impl<'a> Tokenizer<'a> {
    pub fn new(params: &'a VectorizerParams) -> Self {
        let stop_words = params.stop_words.iter().map(|word| params.fold_case(word)).collect();
        Self { params, stop_words, folded: String::new(), words: Vec::new(), phrase: String::new() }
    }

    pub fn for_each_term(&mut self, text: &str, mut visit: impl FnMut(&str)) {
        let Self { params, stop_words, folded, words, phrase } = self;
        let is_ascii = text.is_ascii();
        if params.lowercase && is_ascii {
            text.clone_into(folded);
            folded.make_ascii_lowercase();
        } else if params.lowercase {
            *folded = text.to_lowercase();
        }
        let text = if params.lowercase { folded.as_str() } else { text };
        words.clear();
        if is_ascii {
            ascii_words(text.as_bytes(), params.min_length, words);
        } else {
            unicode_words(text, params.min_length, words);
        }
        if !stop_words.is_empty() {
            words.retain(|word| !stop_words.contains(&text[word.clone()]));
        }
        for length in params.ngrams.0..=params.ngrams.1 {
            for run in words.windows(length) {
                if let [word] = run {
                    visit(&text[word.clone()]);
                    continue;
                }
                phrase.clear();
                run.iter().for_each(|word| phrase.extend([" ", &text[word.clone()]]));
                visit(&phrase[1..]);
            }
        }
    }
}

/// Finds the edges of words 64 bytes at a time: a branch on each byte would be mispredicted.
fn ascii_words(text: &[u8], min_length: usize, words: &mut Vec<Range<usize>>) {
    let mut start = None;
    let mut edge_at = |at: usize, start: &mut Option<usize>| match start.take() {
        None => *start = Some(at),
        Some(start) if at - start >= min_length => words.push(start..at),
        Some(_) => {}
    };
    for (index, bytes) in text.chunks(64).enumerate() {
        let is_word = |byte: u8| u64::from(byte.is_ascii_alphanumeric() | (byte == b'_'));
        let inside =
            bytes.iter().enumerate().fold(0, |bits, (at, &byte)| bits | is_word(byte) << at);
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            edge_at(64 * index + edges.trailing_zeros() as usize, &mut start);
            edges &= edges - 1;
        }
    }
    if start.is_some() {
        edge_at(text.len(), &mut start);
    }
}

fn unicode_words(text: &str, min_length: usize, words: &mut Vec<Range<usize>>) {
    let (mut start, mut length) = (0, 0);
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        if character.is_alphanumeric() || character == '_' {
            length += 1;
            continue;
        }
        if length >= min_length {
            words.push(start..at);
        }
        (start, length) = (at + character.len_utf8(), 0);
    }
}
