//! How text is cut into words, and which words count.

use std::collections::BTreeSet;

use super::tokenize::{TEXT_END, TEXT_START};
use super::{Tokens, mail, tokens::Custom};
use crate::error::{Error, Result};

/// Which of the words that were seen are used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WordRule {
    pub fewest_documents: u64,
    /// Of more words than this, those in the most messages stay, and then the first.
    pub most_words: Option<usize>,
}

/// The characters that [`Tokens::Opening`] reads.
const OPENING: usize = 300;
/// The longest n-gram: past this, every phrase is unique.
const LONGEST_NGRAM: usize = 16;

/// The parameters of a [`Vectorizer`](super::Vectorizer).
///
/// | Name | Default | Range |
/// |---|---|---|
/// | [`tokens`](Self::tokens), [`tokenizer`](Self::tokenizer) | words | see [`Tokens`] |
/// | [`lowercase`](Self::lowercase) | `true` | |
/// | [`min_length`](Self::min_length) | 2 | ≥ 1 |
/// | [`stop_words`](Self::stop_words) | none | |
/// | [`ngrams`](Self::ngrams) | 1 to 1 | 1 ≤ shortest ≤ longest ≤ 16 |
/// | [`min_documents`](Self::min_documents) | 1 | ≥ 1 |
/// | [`max_words`](Self::max_words) | no limit | ≥ 1 |
/// | [`presence`](Self::presence) | `false` | |
/// | [`vocabulary`](Self::vocabulary) | learned | distinct words |
#[derive(Clone, Debug, PartialEq)]
// `legacy` implements `Deserialize`.
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[must_use]
pub struct VectorizerParams {
    pub(crate) lowercase: bool,
    pub(crate) min_length: usize,
    pub(crate) stop_words: BTreeSet<String>,
    pub(crate) ngrams: (usize, usize),
    pub(crate) min_documents: usize,
    pub(crate) presence: bool,
    pub(crate) vocabulary: Option<Vec<String>>,
    pub(crate) tokens: Tokens,
    pub(crate) max_words: Option<usize>,
    pub(crate) custom: Option<Custom>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) given: Given,
}

/// Which parameters the user has set, so that other tokens leave those alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Given {
    pub ngrams: bool,
    pub min_length: bool,
}

/// The values decide how text is cut, not where they came from.
impl PartialEq for Given {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl Default for VectorizerParams {
    fn default() -> Self {
        Self {
            lowercase: true,
            min_length: 2,
            stop_words: BTreeSet::new(),
            ngrams: (1, 1),
            min_documents: 1,
            presence: false,
            vocabulary: None,
            tokens: Tokens::Words,
            max_words: None,
            custom: None,
            given: Given::default(),
        }
    }
}

impl VectorizerParams {
    /// How text is cut. `min_length` and `ngrams` follow it, unless you have set them.
    pub fn tokens(mut self, tokens: Tokens) -> Self {
        // Parameters that were loaded show only by their values that they were set.
        if !self.given.ngrams && self.ngrams == self.tokens.default_ngrams() {
            self.ngrams = tokens.default_ngrams();
        }
        if !self.given.min_length && self.min_length == self.tokens.default_min_length() {
            self.min_length = tokens.default_min_length();
        }
        Self { tokens, custom: None, ..self }
    }

    /// Cuts text with a function of your own, which calls its second argument with each token. The
    /// other parameters then apply to those tokens, with a `min_length` of 1 unless you set another.
    /// A function cannot be serialised.
    ///
    /// ```
    /// use linfa_tally::text::Vectorizer;
    ///
    /// let tags = Vectorizer::params().tokenizer(|text, token| text.split(',').for_each(token));
    /// assert_eq!(tags.fit(["C++,F#"])?.vocabulary(), ["c++", "f#"]);
    /// # Ok::<(), linfa_tally::NaiveBayesError>(())
    /// ```
    pub fn tokenizer(
        self,
        cut: impl Fn(&str, &mut dyn FnMut(&str)) + Send + Sync + 'static,
    ) -> Self {
        // The function is the caller's to keep sound across a panic; the parameters stay so.
        let cut = std::panic::AssertUnwindSafe(cut);
        let custom = Custom(std::sync::Arc::new(move |text, token| (*cut)(text, token)));
        let min_length = if self.given.min_length { self.min_length } else { 1 };
        Self { custom: Some(custom), min_length, ..self.tokens(Tokens::Words) }
    }

    /// The most words to use: those in the most training messages. A fixed vocabulary ignores it.
    pub fn max_words(self, max_words: usize) -> Self {
        Self { max_words: Some(max_words), ..self }
    }

    /// Whether to lower-case the text, the stop words and a fixed vocabulary.
    pub fn lowercase(self, lowercase: bool) -> Self {
        Self { lowercase, ..self }
    }

    /// The fewest characters in a word.
    pub fn min_length(self, min_length: usize) -> Self {
        Self { min_length, given: Given { min_length: true, ..self.given }, ..self }
    }

    /// Words to drop, before n-grams are formed. Where `don't` is cut in two, it drops the pieces.
    pub fn stop_words(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { stop_words: words.into_iter().map(Into::into).collect(), ..self }
    }

    /// Counts every run of `shortest` to `longest` words, joined by spaces.
    pub fn ngrams(self, shortest: usize, longest: usize) -> Self {
        Self { ngrams: (shortest, longest), given: Given { ngrams: true, ..self.given }, ..self }
    }

    /// The fewest training messages that a word must occur in. A fixed vocabulary ignores it.
    pub fn min_documents(self, min_documents: usize) -> Self {
        Self { min_documents, ..self }
    }

    /// Whether a word counts as 1 however often a message repeats it.
    pub fn presence(self, presence: bool) -> Self {
        Self { presence, ..self }
    }

    /// Makes these words the columns, in this order, and never learns others.
    pub fn vocabulary(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { vocabulary: Some(words.into_iter().map(Into::into).collect()), ..self }
    }

    /// Writes a text as it is to be cut.
    pub(super) fn normalize(&self, text: &str, normal: &mut String) {
        let words = mail::without_digest(text);
        let opening;
        let text = match self.tokens {
            Tokens::MailDigest => mail::digest_of(text).unwrap_or_default(),
            Tokens::MailRuns => {
                opening = mail::opening(words);
                &opening
            }
            Tokens::Opening => {
                words.char_indices().nth(OPENING).map_or(words, |(end, _)| &words[..end])
            }
            _ => words,
        };
        #[cfg(feature = "unicode")]
        if self.tokens == Tokens::Unicode && !text.is_ascii() {
            return super::unicode::normalize(text, self.lowercase, normal);
        }
        if self.lowercase && !text.is_ascii() {
            *normal = text.to_lowercase();
        } else {
            text.clone_into(normal);
            if self.lowercase {
                normal.make_ascii_lowercase();
            }
        }
        if self.tokens.are_characters() && normal.contains(char::is_whitespace) {
            let mut after_space = false;
            let spaced = normal
                .chars()
                .map(|character| if character.is_whitespace() { ' ' } else { character });
            *normal = spaced
                .filter(|&character| {
                    !(std::mem::replace(&mut after_space, character == ' ') && after_space)
                })
                .collect();
        }
    }

    pub(crate) fn normalized(&self, word: &str) -> String {
        let mut normal = String::new();
        self.normalize(word, &mut normal);
        normal
    }

    /// A token in a reason. Characters are in quotes, which show their spaces and tell them from words.
    pub(crate) fn shown(&self, token: &str) -> String {
        if self.tokens.are_characters() {
            format!("‹{token}›")
        } else if let Some(word) = token.strip_prefix(TEXT_START) {
            format!("{word} (first)")
        } else if let Some(word) = token.strip_suffix(TEXT_END) {
            format!("{word} (last)")
        } else {
            token.into()
        }
    }

    /// Runs of characters, to count beside these words.
    fn with_runs(&self, tokens: Tokens) -> Self {
        let Self { lowercase, min_documents, max_words, .. } = *self;
        Self { lowercase, min_documents, max_words, presence: true, ..Self::default() }
            .tokens(tokens)
    }

    /// The ways in which a refined model cuts a text: these words with their pairs and, unless they
    /// are fixed or no words, runs of characters.
    pub(crate) fn for_refinement(&self) -> Vec<Self> {
        if self.vocabulary.is_some() || self.tokens.are_characters() || self.tokens == Tokens::Mail
        {
            return vec![self.clone()];
        }
        let mut words = self.clone();
        if self.custom.is_none() {
            match self.tokens {
                Tokens::Words => words = words.tokens(Tokens::Punctuated),
                _ if self.ngrams == (1, 1) && !self.given.ngrams => words.ngrams = (1, 2),
                _ => {}
            }
        }
        vec![words.presence(true), self.with_runs(Tokens::Opening)]
    }

    /// The same for mail, with the digests of the messages last.
    #[cfg(feature = "io")]
    pub(crate) fn for_refined_mail(&self) -> Vec<Self> {
        let mut cuts = vec![self.clone().presence(true)];
        if self.vocabulary.is_none() && !self.tokens.are_characters() {
            cuts.push(self.with_runs(Tokens::MailRuns));
        }
        cuts.push(Self::default().tokens(Tokens::MailDigest));
        cuts
    }

    /// Which words count, unless the columns are fixed.
    pub(crate) fn word_rule(&self) -> Option<WordRule> {
        let rule =
            WordRule { fewest_documents: self.min_documents as u64, most_words: self.max_words };
        self.vocabulary.is_none().then_some(rule)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.tokens == Tokens::Unicode && !cfg!(feature = "unicode") {
            return Err(Error::parameter(
                "tokens",
                self.tokens,
                "others, since the `unicode` feature is off",
            ));
        }
        let (shortest, longest) = self.ngrams;
        if shortest == 0 || shortest > longest || longest > LONGEST_NGRAM {
            return Err(Error::parameter(
                "ngrams",
                format!("{shortest} to {longest}"),
                format!("a range within 1 to {LONGEST_NGRAM}"),
            ));
        }
        for (name, value) in [
            ("min_length", self.min_length),
            ("min_documents", self.min_documents),
            ("max_words", self.max_words.unwrap_or(1)),
        ] {
            if value == 0 {
                return Err(Error::parameter(name, value, "at least 1"));
            }
        }
        let mut seen = BTreeSet::new();
        match self.vocabulary.iter().flatten().find(|word| !seen.insert(self.normalized(word))) {
            Some(word) => {
                Err(Error::parameter("vocabulary", format!("{word:?} twice"), "distinct words"))
            }
            None => Ok(()),
        }
    }
}

impl std::fmt::Display for VectorizerParams {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = if self.presence { "presence" } else { "counts" };
        let case = if self.lowercase { "lower-cased " } else { "" };
        let unit = match self.tokens {
            Tokens::Words | Tokens::Alphanumeric => "words",
            Tokens::Punctuated => "words and marks",
            Tokens::Chars => "characters",
            Tokens::Opening | Tokens::MailRuns => "opening characters",
            Tokens::MailDigest => "digests",
            Tokens::Unicode => "Unicode words",
            Tokens::Mail => "words of mail",
        };
        self.max_words.map_or(Ok(()), |most| write!(f, "the commonest {most}: "))?;
        write!(
            f,
            "{what} of {case}{unit} of {}+ characters, n-grams {} to {}, ",
            self.min_length, self.ngrams.0, self.ngrams.1
        )?;
        match self.word_rule() {
            Some(WordRule { fewest_documents: fewest, .. }) => {
                write!(f, "in {fewest}+ messages, {} stop words", self.stop_words.len())
            }
            None => write!(f, "fixed vocabulary, {} stop words", self.stop_words.len()),
        }
    }
}
