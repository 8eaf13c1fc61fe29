//! The one place where families are registered by name.

use crate::{
    error::named_variants,
    family::{Distribution, Layout},
    input::{Column, ColumnType, Features, Schema, mixed_params},
};

/// A family, chosen at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// Robinson for mail, multinomial for other text, and otherwise mixed. A plain model is Bernoulli if a
    /// threshold is set, or for a table that is mostly zeros, never negative and without a column that is
    /// seldom 0. A trained model is never `Auto`.
    #[default]
    Auto,
    /// [`BernoulliNb`](crate::BernoulliNb)
    Bernoulli,
    /// [`GaussianNb`](crate::GaussianNb)
    Gaussian,
    /// [`MultinomialNb`](crate::MultinomialNb)
    Multinomial,
    /// [`ComplementNb`](crate::ComplementNb)
    Complement,
    /// [`CategoricalNb`](crate::CategoricalNb), with every column as categories.
    Categorical,
    /// [`MixedNb`](crate::MixedNb), with each column by its [`ColumnType`].
    Mixed,
    /// [`BinnedNb`](crate::BinnedNb) for every number, and the other columns by their type.
    Binned,
    /// [`RobinsonNb`](crate::RobinsonNb), the choice for mail.
    Robinson,
}
named_variants!(ModelKind, "model": Auto = "auto", Bernoulli = "bernoulli", Gaussian = "gaussian", Multinomial = "multinomial", Complement = "complement", Categorical = "categorical", Mixed = "mixed", Binned = "binned", Robinson = "robinson");

/// What a family is good for.
#[derive(Clone, Copy, PartialEq)]
enum Suits {
    /// Counts, such as those of words. Beside texts, the other columns are then taken by type.
    Words,
    /// Beside such columns, texts are multinomial.
    Cells,
}

impl ModelKind {
    /// The family of the columns that are not text.
    pub(crate) fn of_cells(self, schema: &Schema) -> Self {
        if self.suits() == Suits::Words && !schema.texts().is_empty() { Self::Mixed } else { self }
    }

    pub(crate) fn of_texts(self, schema: &Schema) -> Self {
        let is_all_there_is = schema.cells().is_empty() && self.features() != Features::ByType;
        if self.suits() == Suits::Words || is_all_there_is { self } else { Self::Multinomial }
    }

    fn suits(self) -> Suits {
        match self {
            Self::Bernoulli | Self::Multinomial | Self::Complement | Self::Robinson => Suits::Words,
            _ => Suits::Cells,
        }
    }

    /// The features to read for the family.
    pub(crate) fn features(self) -> Features {
        match self {
            Self::Auto | Self::Mixed | Self::Binned => Features::ByType,
            Self::Categorical => Features::Categories,
            Self::Gaussian => Features::Numbers,
            _ => Features::Counts,
        }
    }

    /// The family of each of these columns.
    pub(crate) fn layout(self, columns: &[Column]) -> Layout {
        let by_type = mixed_params::<()>(columns);
        let is_number =
            |column: &Column| matches!(column.kind, ColumnType::Binned | ColumnType::Date);
        match self {
            Self::Auto | Self::Mixed => by_type.0.layout,
            Self::Binned if columns.iter().all(is_number) => Distribution::Binned.into(),
            Self::Binned => {
                let dates =
                    (0..columns.len()).filter(|&column| columns[column].kind == ColumnType::Date);
                by_type.binned(dates).0.layout
            }
            Self::Bernoulli => Distribution::BERNOULLI.into(),
            Self::Gaussian => Distribution::Gaussian.into(),
            Self::Multinomial => Distribution::Multinomial.into(),
            Self::Complement => Distribution::Complement.into(),
            Self::Robinson => Distribution::Robinson.into(),
            Self::Categorical => Distribution::Categorical.into(),
        }
    }
}
