//! The typed fronts of the one [`Model`](crate::model::Model), and linfa's traits for them.
//!
//! |  | Rows of numbers | Messages |
//! |---|---|---|
//! | plain | [`NaiveBayes`] | [`TextModel`] |
//! | refined | [`Refined`] | [`RefinedText`] |
//!
//! `on_rows` and `on_texts` hold the methods that a column of this table shares.

mod adapters;
mod count;
mod learned;
mod naive_bayes;
mod on_rows;
mod on_texts;
mod params;
mod refined;
mod refined_text;
mod reread;
mod row_scorer;
#[cfg(feature = "serde")]
pub mod stored;
mod text_model;

pub use adapters::{EnsembleParams, LogOdds, Probability};
pub use naive_bayes::NaiveBayes;
pub use on_rows::checked_matrix;
pub use on_texts::Transformed;
pub use params::{Params, ValidParams};
pub use refined::{Refined, RefinedParams};
pub use refined_text::RefinedText;
pub use row_scorer::RowScorer;
pub use text_model::{TextModel, TextParams};

use crate::error::Result;

/// For linfa's traits, which cannot return an error.
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
