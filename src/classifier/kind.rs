//! The one place where families are registered by name.

use crate::{
    error::named_variants,
    family::{Bernoulli, Binned, Categorical, Complement, Gaussian, Multinomial, Robinson},
    input::{Column, ColumnType, Features, Schema, mixed_params},
    tally::AnyTally,
};

/// A family, chosen at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// Robinson for mail; multinomial for other text; Bernoulli for a table that is mostly zeros, never negative and
    /// without a column that is seldom 0, or if a threshold is set; otherwise mixed. A trained model is never `Auto`.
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
pub(crate) enum Suits {
    /// Counts, such as those of words. Beside texts, the other columns are then taken by type.
    Words,
    /// Beside such columns, texts are multinomial.
    Cells,
}

impl ModelKind {
    /// The family of the columns that are not text.
    pub(crate) fn of_cells(self, schema: &Schema) -> Self {
        if self.family(&[]).2 == Suits::Words && !schema.texts().is_empty() {
            Self::Mixed
        } else {
            self
        }
    }

    pub(crate) fn of_texts(self, schema: &Schema) -> Self {
        let (_, features, suits) = self.family(&[]);
        let is_all_there_is = schema.cells().is_empty() && features != Features::ByType;
        if suits == Suits::Words || is_all_there_is { self } else { Self::Multinomial }
    }

    /// A tally of nothing for these columns, the features to read for it, and what it suits.
    pub(crate) fn family(self, columns: &[Column]) -> (Box<dyn AnyTally>, Features, Suits) {
        use {Features::*, Suits::*};
        let by_type = || <dyn AnyTally>::of_family(mixed_params::<()>(columns).0.family);
        let is_number =
            |column: &Column| matches!(column.kind, ColumnType::Binned | ColumnType::Date);
        match self {
            Self::Auto => (by_type(), Any, Cells),
            Self::Binned if columns.iter().all(is_number) => {
                (<dyn AnyTally>::of_family(Binned {}), ByType, Cells)
            }
            Self::Mixed => (by_type(), ByType, Cells),
            Self::Binned => {
                let dates =
                    (0..columns.len()).filter(|&column| columns[column].kind == ColumnType::Date);
                (
                    <dyn AnyTally>::of_family(mixed_params::<()>(columns).binned(dates).0.family),
                    ByType,
                    Cells,
                )
            }
            Self::Bernoulli => (<dyn AnyTally>::of_family(Bernoulli::default()), Numbers, Words),
            Self::Gaussian => (<dyn AnyTally>::of_family(Gaussian {}), Numbers, Cells),
            Self::Multinomial => (<dyn AnyTally>::of_family(Multinomial {}), Numbers, Words),
            Self::Complement => (<dyn AnyTally>::of_family(Complement {}), Numbers, Words),
            Self::Robinson => (<dyn AnyTally>::of_family(Robinson {}), Numbers, Words),
            Self::Categorical => (<dyn AnyTally>::of_family(Categorical {}), Categories, Cells),
        }
    }
}
