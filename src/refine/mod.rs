//! Refinement: counted tables for columns and pairs of columns, weighted by how much each adds.
//!
//! | Step | File |
//! |---|---|
//! | choose the columns and rows, and give each cell a code | `sample`, `coding` |
//! | for each of a few members, hold some rows out and count the others | `member`, `terms`, `pairs`, `bag` |
//! | learn a weight for each table, then a correction for each cell and word | `weigh`, `correct`, `words` |
//! | average the members into one table for each column and pair | `average`, `tables` |

mod average;
mod bag;
mod coding;
mod correct;
mod explain;
mod lanes;
mod member;

mod pairs;
#[cfg(feature = "io")]
mod renumber;
mod sample;
mod scorer;
mod tables;
mod terms;

mod weigh;
mod words;

use rayon::prelude::*;

use sample::CodedSample;
pub use sample::Examples;
pub use scorer::RefinedScorer;
pub use tables::Tables;

use crate::{
    engine::{Domain, find_invalid},
    error::{Error, Result},
    fields::{FieldRows, Priors, log_shares},
    math::sums::any_not_count,
    rows::Matrix,
    tally::Label,
};

/// With more rows × terms × classes than this, two members are steady enough.
const SMALL_WORK: usize = 1 << 20;

/// The options of refinement.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Refinement {
    pub pairs: bool,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { pairs: true }
    }
}

/// [`find_invalid`], quickly where a tile has only values that every family takes.
fn expect_valid(
    domain: &dyn Domain,
    matrix: Matrix,
    row_number: &dyn Fn(usize) -> Option<usize>,
) -> Result<()> {
    let takes =
        |value: f64| (0..matrix.width()).all(|column| domain.objection(column, value).is_none());
    let (takes_counts, takes_numbers, mut buffer) = (takes(0.5), takes(-0.5), Vec::new());
    for (rows, tile) in matrix.tiles() {
        let values = match tile.sparse() {
            Some(csr) => csr.doubles(&mut buffer),
            None => tile.dense(&mut buffer),
        };
        if !takes_counts
            || if takes_numbers {
                crate::math::sums::any_infinite(values)
            } else {
                any_not_count(values)
            }
        {
            find_invalid(domain, tile, &|row| row_number(rows.start + row))?;
        }
    }
    Ok(())
}

impl Refinement {
    /// The classes that have rows, and the tables for those. `labels` are those of all classes.
    /// `advance` is told each share of the work as it is done.
    pub fn fit<L: Label>(
        self,
        examples: Examples,
        (priors, labels): (&Priors<L>, &[L]),
        advance: &(dyn Fn(f64) + Sync),
    ) -> Result<(Vec<usize>, Tables)> {
        if examples.rows.is_empty() {
            return Err(Error::NoRows);
        }
        for FieldRows { matrix, field } in examples.fields {
            expect_valid(field.tally.domain(), *matrix, &|row| {
                (examples.weight(row) > 0.0).then_some(row)
            })?;
        }
        let mut weights = vec![0.0; examples.classes];
        examples
            .rows
            .iter()
            .for_each(|&row| weights[examples.row_classes[row] as usize] += examples.weight(row));
        let present: Vec<usize> =
            (0..examples.classes).filter(|&class| weights[class] > 0.0).collect();
        weights.retain(|&weight| weight > 0.0);
        let log_priors = priors.logs(
            &present.iter().map(|&class| labels[class].clone()).collect::<Vec<_>>(),
            &weights,
        )?;
        let row_classes: Vec<u32> = examples
            .row_classes
            .iter()
            .map(|&own| present.partition_point(|&class| class < own as usize) as u32)
            .collect();
        let mut tables = self.fit_present(
            Examples { classes: present.len(), row_classes: &row_classes, ..examples },
            advance,
        );
        tables.reweigh(&log_shares(&weights)?, &log_priors);
        Ok((present, tables))
    }

    fn fit_present(self, examples: Examples, advance: &(dyn Fn(f64) + Sync)) -> Tables {
        let sample = CodedSample::new(examples, self.pairs);
        let words = words::WordCorrections::new(&examples, &sample);
        let (members, folds) = if sample.work() <= SMALL_WORK { (4, 4) } else { (2, 10) };
        let fit = |fold| {
            let member = member::fit(&sample, &words, fold, folds);
            advance(1.0 / members as f64);
            member
        };
        average::average(&sample, &(0..members).into_par_iter().map(fit).collect::<Vec<_>>())
    }
}
