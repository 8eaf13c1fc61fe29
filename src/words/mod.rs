//! From messages to sparse rows: the tokenizers and the vocabulary.

mod count;
mod letters;
mod mail;
mod params;
mod tokenize;
mod tokens;
#[cfg(feature = "unicode")]
mod unicode;
mod vectorizer;
mod vocabulary;

pub use count::{CutTexts, as_strs};
#[cfg(feature = "mail")]
pub use letters::is_mark;
pub use letters::word_around;
#[cfg(feature = "io")]
pub use mail::digest_of;
#[cfg(feature = "mail")]
pub use mail::{DIGEST_FIELD, FIELD_MARK};
#[cfg(feature = "serde")]
pub(crate) use params::Given;
pub use params::{VectorizerParams, WordRule};
pub use tokenize::{TEXT_END, TEXT_START};
#[cfg(feature = "serde")]
pub use tokens::Custom;
pub use tokens::Tokens;
#[cfg(feature = "io")]
pub use unicode::is_unspaced;
#[cfg(feature = "mail")]
pub use unicode::normalize as normalize_unicode;
pub use vectorizer::Vectorizer;
pub use vocabulary::Vocabulary;
