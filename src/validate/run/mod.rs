//! Running the folds, in one of three ways.
//!
//! | Way | For | Each fold's model |
//! |---|---|---|
//! | `summed` | plain models | is the sum of the tallies of other folds |
//! | `online` | a refined model, on rows in their order | has learned every earlier row |
//! | `refit` | all others: refined, tuned, or of another crate | is fitted by a closure |

mod leave_one_out;
mod online;
mod refit;
mod rows;
mod summed;
mod tune;

use std::fmt::Debug;

use rows::EncodedRows;
use summed::Summed;

use super::{Evaluation, Folds, Setting, outcome::Outcome, partition::Partition, truth::Truth};
use crate::{
    error::{Error, Result, expect_room},
    kernels::rows::Matrix,
    model::Design,
    tally::{Field, Label},
};

/// The most rows × repeats × classes that are scored.
const MOST_PROBABILITIES: usize = 500_000_000;

/// Refuses to keep so many `evaluations` if they would be past the limit, or not fit memory.
pub fn expect_room_to_score(predictions: usize, classes: usize, evaluations: usize) -> Result<()> {
    let bytes = predictions.saturating_mul((64 + 16 * classes) * evaluations);
    expect_room(
        "rows × repeats × classes",
        predictions.saturating_mul(classes),
        MOST_PROBABILITIES,
        bytes,
    )
}

/// Labelled rows that have been dealt to folds. Their values come as a matrix for each field of a design.
pub struct Splits<'f, L> {
    pub(super) folds: Folds<&'f [usize]>,
    pub(super) truth: Truth<L>,
    /// One for each repeat.
    pub(super) partitions: Vec<Partition>,
}

impl<'f, L: Label> Splits<'f, L> {
    /// The folds are dealt as [`Folds::datasets`] deals them; then rows of weight 0 go.
    pub fn new(folds: &'f Folds<impl AsRef<[usize]>>, mut truth: Truth<L>) -> Result<Self> {
        let folds = folds.borrowed();
        expect_room_to_score(
            truth.ids.len().saturating_mul(folds.repeats),
            truth.classes.len(),
            1,
        )?;
        let mut partitions = folds.deal(&mut truth)?;
        expect_room_to_score(partitions[0].rows.len() * folds.repeats, truth.classes.len(), 1)?;
        if truth.weights.is_some() {
            for partition in partitions.iter_mut() {
                partition.retain(|row| truth.weight(row) > 0.0);
            }
            truth.drop_weightless_classes();
        }
        if partitions[0].rows.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self { folds, truth, partitions })
    }

    pub fn cross_validate(self, design: &Design<L>, matrices: &[Matrix]) -> Result<Evaluation<L>> {
        design.check()?;
        let first = &self.partitions[0];
        let outcome = if design.refinement.is_none() {
            self.summed(design, matrices, &[Setting::of(design)], &self.partitions, true)?.remove(0)
        } else if first.is_online() {
            self.online(design, matrices)?
        } else if first.starts.is_some() {
            let design = design.for_share(1.0 / self.fold_count() as f64);
            self.refit(|training, held_out| {
                self.fit_and_score(&design, matrices, training, held_out)
            })?
        } else {
            let remedy =
                "a number of them, since a refined model is fitted again for each; try --folds 10";
            return Err(Error::parameter("folds", "leave-one-out", remedy));
        };
        Ok(self.evaluation(outcome))
    }

    /// The baseline that gives every row the shares of the classes in training: a model of no columns.
    #[cfg(feature = "io")]
    pub fn majority(self) -> Result<Evaluation<L>> {
        use crate::{
            family::Multinomial, kernels::rows::sealed::Rows, model::Params, tally::Columns,
        };

        let design = Params::<Multinomial, L>::new().0.design([Columns::named(Vec::new())]);
        let no_columns = ndarray::Array2::<f64>::zeros((self.truth.ids.len(), 0));
        self.cross_validate(&design, &[no_columns.matrix()])
    }

    pub(super) fn evaluation(self, outcome: Outcome) -> Evaluation<L> {
        Evaluation::new(self.truth, self.partitions, outcome)
    }

    fn fold_count(&self) -> usize {
        self.partitions.iter().map(Partition::len).sum()
    }

    fn rows<'a, 'm>(
        &'a self,
        fields: &'a [Field],
        matrices: &'a [Matrix<'m>],
    ) -> EncodedRows<'a, 'm> {
        EncodedRows {
            fields,
            matrices,
            row_classes: &self.truth.ids,
            weights: self.truth.weights.as_deref(),
            labels: self.truth.classes.iter().map(|class| class as &(dyn Debug + Sync)).collect(),
        }
    }

    /// An outcome for each setting, over all partitions. Settings of one threshold share their counts.
    fn summed(
        &self,
        design: &Design<L>,
        matrices: &[Matrix],
        settings: &[Setting<L>],
        partitions: &[Partition],
        keeps_rows: bool,
    ) -> Result<Vec<Outcome>> {
        let mut all = Vec::new();
        for settings in settings.chunk_by(|a, b| a.binarize == b.binarize) {
            let design = settings[0].applied_to(design)?;
            let rows = self.rows(&design.fields, matrices);
            rows.check_layouts()?;
            let settings =
                settings.iter().map(|own| own.by_index(design.smoothing, &self.truth.classes));
            let summed = Summed {
                rows: &rows,
                settings: &settings.collect::<Result<Vec<_>>>()?,
                keeps_rows,
            };
            let mut outcomes = vec![Outcome::default(); summed.settings.len()];
            for partition in partitions {
                Outcome::append_each(&mut outcomes, summed.run(partition)?);
            }
            all.extend(outcomes);
        }
        Ok(all)
    }
}
