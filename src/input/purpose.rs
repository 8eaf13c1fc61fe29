//! What rows are read for.

use super::{Class, Schema};

/// The features that the model to be trained can take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Features {
    /// A column of messages if there is one, or else each column as what it is.
    Any,
    /// Each column as what it is, and text only on request and beside others.
    ByType,
    /// Each column as what it is, and no text.
    NoText,
    /// Text, or else numbers and flags.
    Numbers,
    /// Text, or else every column as categories.
    Categories,
}

/// The columns and classes of a trained model.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub schema: &'a Schema,
    pub classes: &'a [Class],
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Find out what the columns are.
    Train(Features),
    /// Labelled rows with a model's columns. They may bring new categories.
    Update(Known<'a>),
    /// Labelled rows to score.
    Evaluate(Known<'a>),
    /// Every row to score.
    Predict(Known<'a>),
}

impl<'a> Purpose<'a> {
    pub fn known(self) -> Option<Known<'a>> {
        match self {
            Self::Train(_) => None,
            Self::Update(known) | Self::Evaluate(known) | Self::Predict(known) => Some(known),
        }
    }

    pub fn reads_labels(self) -> bool {
        !matches!(self, Self::Predict(_))
    }
}
