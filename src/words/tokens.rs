//! The ways to cut text.

use std::{
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

use crate::error::named_variants;

/// How text is cut into tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum Tokens {
    /// Runs of letters, digits and underscores, with the combining marks on them.
    #[default]
    Words,
    /// As `Words`, but a combining mark ends a word. scikit-learn cuts so.
    Alphanumeric,
    /// Runs of 1 to 4 characters, unless `ngrams` says otherwise. Any white space is one space.
    Chars,
    /// Compatibility-normalised, case-folded words without invisible characters. Apostrophes inside
    /// words, emoji and words of one letter are kept, and scripts without spaces give characters
    /// and pairs of them. It needs the `unicode` feature.
    Unicode,
    /// For decoded e-mail: words and adjacent pairs, those of headers under the header's name, and
    /// the parts of links.
    Mail,
    /// As `Words`, with each punctuation mark as a token too, and pairs of tokens. The start and the
    /// end of the text pair with their neighbours. A refined model cuts so.
    #[doc(hidden)]
    Punctuated,
    /// Runs of 2 to 4 of the first 300 characters, which a refined model counts beside the words.
    #[doc(hidden)]
    Opening,
    /// Runs of 4 of the first 3,000 characters of a decoded e-mail's sender, subject and body.
    #[doc(hidden)]
    MailRuns,
    /// The digest of a decoded e-mail, as its only token.
    #[doc(hidden)]
    MailDigest,
}
named_variants!(Tokens, "tokens": Words = "words", Unicode = "unicode", Chars = "chars", Mail = "mail", Alphanumeric = "alphanumeric", Punctuated = "punctuated", Opening = "opening", MailRuns = "mailruns", MailDigest = "maildigest");

impl Tokens {
    /// Whether the tokens are runs of characters, without regard for words.
    pub(crate) fn are_characters(self) -> bool {
        matches!(self, Self::Chars | Self::Opening | Self::MailRuns)
    }

    pub(super) fn default_ngrams(self) -> (usize, usize) {
        match self {
            Self::Chars => (1, 4),
            Self::Opening => (2, 4),
            Self::MailRuns => (4, 4),
            Self::Mail | Self::Punctuated => (1, 2),
            _ => (1, 1),
        }
    }

    pub(super) fn default_min_length(self) -> usize {
        if matches!(self, Self::Words | Self::Alphanumeric) { 2 } else { 1 }
    }
}

type CutText = dyn Fn(&str, &mut dyn FnMut(&str)) + Send + Sync + RefUnwindSafe + UnwindSafe;

/// A user's own tokenizer. Two are equal if one is a clone of the other.
#[derive(Clone)]
pub struct Custom(pub Arc<CutText>);

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a function at {:p}", Arc::as_ptr(&self.0).cast::<()>())
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Custom {
    fn serialize<S: serde::Serializer>(&self, _serializer: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("a tokenizer that is a function cannot be saved"))
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Custom {
    fn deserialize<D: serde::Deserializer<'de>>(_deserializer: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom("a tokenizer that is a function cannot be loaded"))
    }
}
