//! What earlier releases saved, turned into today's model as it loads.
//!
//! Nothing imports this module, and nothing else knows the old forms. It implements `Deserialize` for
//! the types that have had several, and `SavedFile::from_older` for the model file.
//!
//! | Saved by | Differs from today's form | Read by |
//! |---|---|---|
//! | version 1 | a vectorizer names no tokens; it cut words at combining marks | `vectorizer`, `file` |
//! | version 2 | a refined model is sums of terms, without counts by class | `version_2` |
//! | version 3 | refined tables count by class; a typed model has version 2's fields too | `version_3`, `sums` |

#[cfg(feature = "io")]
mod file;
mod refined;
mod sums;
mod vectorizer;
mod version_2;
mod version_3;
