//! One message to its tokens and their n-grams.

use std::ops::Range;

use foldhash::HashSet;

use super::{Tokens, VectorizerParams, letters, mail};

pub const TEXT_START: &str = "⟨ ";
pub const TEXT_END: &str = " ⟩";

pub struct Tokenizer<'a> {
    params: &'a VectorizerParams,
    stop_words: HashSet<String>,
    /// The text as it is cut.
    normal: String,
    tokens: Vec<Range<usize>>,
    phrase: String,
}

impl<'a> Tokenizer<'a> {
    pub fn new(params: &'a VectorizerParams) -> Self {
        let (normal, tokens, phrase, stop_words) = Default::default();
        let mut tokenizer = Self { params, stop_words, normal, tokens, phrase };
        tokenizer.stop_words =
            params.stop_words.iter().flat_map(|word| tokenizer.stopped_by(word)).collect();
        tokenizer
    }

    /// The tokens that a stop word drops. One with an apostrophe drops its pieces.
    pub fn stopped_by(&mut self, word: &str) -> Vec<String> {
        let word = word.trim();
        let mut tokens = Vec::new();
        let whole = self.params.normalized(word);
        if !self.params.tokens.are_characters() {
            self.read(word);
            self.cut(0..self.normal.len());
            tokens.extend(self.tokens.iter().map(|token| self.normal[token.clone()].to_owned()));
        }
        tokens.retain(|token| *token == whole || word.contains(['\'', '’']));
        tokens
    }

    /// Fills `normal`. A user's tokenizer has then cut it too.
    fn read(&mut self, text: &str) {
        let Self { params, normal, tokens, .. } = self;
        let Some(custom) = &params.custom else { return params.normalize(text, normal) };
        normal.clear();
        tokens.clear();
        (custom.0)(mail::without_digest(text), &mut |token| {
            let start = normal.len();
            normal.push_str(&params.normalized(token));
            tokens.push(start..normal.len());
        });
    }

    fn cut(&mut self, part: Range<usize>) {
        let Self { params, normal, tokens, .. } = self;
        if params.custom.is_some() {
            return tokens
                .retain(|token| normal[token.clone()].chars().count() >= params.min_length);
        }
        let text = &normal[part.clone()];
        let least = params.min_length;
        tokens.clear();
        match params.tokens {
            Tokens::Words | Tokens::Alphanumeric => {
                letters::cut(text, least, params.tokens == Tokens::Words, tokens)
            }
            Tokens::Punctuated => letters::cut_with_punctuation(text, least, tokens),
            Tokens::MailDigest => tokens.extend((!text.is_empty()).then_some(0..text.len())),
            Tokens::Chars | Tokens::Opening | Tokens::MailRuns => tokens
                .extend(text.char_indices().map(|(at, character)| at..at + character.len_utf8())),
            Tokens::Mail => mail::cut(text, least, tokens),
            #[cfg(feature = "unicode")]
            Tokens::Unicode => super::unicode::cut(text, least, tokens),
            #[cfg(not(feature = "unicode"))]
            Tokens::Unicode => {}
        }
        if part.start > 0 {
            for token in tokens.iter_mut() {
                *token = part.start + token.start..part.start + token.end;
            }
        }
    }

    pub fn for_each_term(&mut self, text: &str, mut visit: impl FnMut(&str)) {
        self.read(text);
        if self.params.tokens != Tokens::Mail || self.params.custom.is_some() {
            self.cut(0..self.normal.len());
            self.visit_runs(0..0, self.params.ngrams, &mut visit);
            return self.visit_ends(&mut visit);
        }
        let range = |part: &str| {
            let start = part.as_ptr().addr() - self.normal.as_ptr().addr();
            start..start + part.len()
        };
        let parts: Vec<_> = mail::parts(&self.normal)
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| (if name.is_empty() { 0..0 } else { range(name) }, range(text)))
            .collect();
        for (name, part) in parts {
            self.cut(part);
            // These fields are lists of words, whose order says nothing.
            let is_list = ["received:", "url:", "part:"].contains(&&self.normal[name.clone()]);
            self.visit_runs(name, if is_list { (1, 1) } else { self.params.ngrams }, &mut visit);
        }
    }

    /// Visits the first token after a mark of the start, and the last before a mark of the end.
    fn visit_ends(&self, visit: &mut impl FnMut(&str)) {
        let has_pairs = self.params.ngrams.0 <= 2 && 2 <= self.params.ngrams.1;
        if self.params.tokens == Tokens::Punctuated
            && has_pairs
            && let Some((first, last)) = self.tokens.first().zip(self.tokens.last())
        {
            visit(&[TEXT_START, &self.normal[first.clone()]].concat());
            visit(&[&self.normal[last.clone()], TEXT_END].concat());
        }
    }

    /// Visits each run of tokens, after the text at `prefix`.
    fn visit_runs(
        &mut self,
        prefix: Range<usize>,
        (shortest, longest): (usize, usize),
        visit: &mut impl FnMut(&str),
    ) {
        let Self { params, stop_words, normal, tokens, phrase } = self;
        if !stop_words.is_empty() {
            tokens.retain(|token| !stop_words.contains(&normal[token.clone()]));
        }
        let is_unbroken = params.tokens.are_characters() && params.custom.is_none();
        for length in shortest..=longest {
            for run in tokens.windows(length) {
                if prefix.is_empty() && (length == 1 || is_unbroken) {
                    visit(&normal[run[0].start..run[length - 1].end]);
                    continue;
                }
                normal[prefix.clone()].clone_into(phrase);
                for token in run.iter() {
                    phrase.extend([&normal[token.clone()], " "]);
                }
                visit(&phrase[..phrase.len() - 1]);
            }
        }
    }
}

#[cfg(feature = "io")]
impl VectorizerParams {
    /// The stop words and fixed words that can never match, since no text is cut into them.
    pub(crate) fn unmatchable(&self) -> Vec<&str> {
        let mut tokenizer = Tokenizer::new(self);
        let stop_words =
            self.stop_words.iter().filter(|word| tokenizer.stopped_by(word).is_empty());
        let mut words: Vec<&str> = stop_words.map(String::as_str).collect();
        for word in self.vocabulary.iter().flatten() {
            let normal = self.normalized(word);
            let mut is_found = false;
            tokenizer.for_each_term(word, |term| is_found |= term == normal);
            words.extend((!is_found).then_some(word.as_str()));
        }
        words
    }
}
