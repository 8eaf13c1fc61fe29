//! Counting and scoring of present and absent features: dense rows through bit masks, sparse rows
//! through their stored entries.

use super::{Batch, HeldOutScorer, Scorer, Scratch, Suspect, sums::Sums};
use crate::{
    math::{
        bit_counts::{BitCounts, add_weighted},
        bits::{Bits, Cut},
        term::{Lanes, Term},
        weights::Weights,
    },
    rows::{Csr, Matrix, Precision, Storage},
};

pub fn is_invalid(threshold: Option<f64>, value: f64) -> bool {
    value.is_infinite() || (threshold.is_none() && value != 0.0 && value != 1.0 && !value.is_nan())
}

fn cut_at(threshold: Option<f64>, precision: Precision) -> f64 {
    precision.round(threshold.unwrap_or(0.0))
}

fn read_bits(threshold: Option<f64>, block: Matrix, converted: &mut Vec<f64>, bits: &mut Bits) {
    let cut = Cut { threshold: cut_at(threshold, block.precision), binary: threshold.is_none() };
    match block.storage {
        Storage::Double(view) => bits.read(view, cut),
        Storage::Single(view) => {
            bits.read(view, Cut { threshold: cut.threshold as f32, binary: cut.binary })
        }
        Storage::Count(_) | Storage::Sparse(_) => {
            let view = ndarray::ArrayView2::from_shape(
                (block.rows(), block.width()),
                block.dense(converted),
            );
            bits.read(view.expect("every cell was copied"), cut);
        }
    }
}

/// The rows to turn into bits at a time.
fn block_rows(matrix: Matrix) -> usize {
    match matrix.storage {
        Storage::Count(_) => ((1 << 16) / matrix.width().max(1)).max(1),
        _ if matrix.is_column_major() => 2048,
        _ => ((1 << 18) / matrix.width().max(1)).clamp(1, 256),
    }
}

pub fn count(threshold: Option<f64>, stats: &mut Sums, batch: Batch) -> Suspect {
    let suspect = match batch.matrix.sparse() {
        Some(_) => count_sparse(threshold, stats, batch),
        None => count_dense(threshold, stats, batch),
    };
    stats.tidy();
    suspect
}

fn count_dense(threshold: Option<f64>, stats: &mut Sums, batch: Batch) -> Suspect {
    let new_counts = || BitCounts::new(stats.counts.len(), batch.matrix.width());
    let (mut present, mut missing) = (new_counts(), new_counts());
    let (mut bits, mut converted, mut suspect) = (Bits::default(), Vec::new(), false);
    for (rows, block) in batch.matrix.blocks(block_rows(batch.matrix)) {
        read_bits(threshold, block, &mut converted, &mut bits);
        suspect |= bits.any_invalid;
        let Batch { classes, weights, .. } = batch.part(rows, block);
        let add = |counts: &mut BitCounts, bits, totals: &mut [Vec<f64>]| match weights {
            Some(weights) => add_weighted(bits, classes, weights, totals),
            None => counts.add(bits, classes, totals),
        };
        add(&mut present, &mut bits.above, &mut stats.counts);
        if bits.any_missing {
            add(&mut missing, &mut bits.missing, stats.missing_mut());
        }
    }
    present.finish(&mut stats.counts);
    if let Some(totals) = &mut stats.missing {
        missing.finish(totals);
    }
    suspect
}

fn count_sparse(threshold: Option<f64>, stats: &mut Sums, batch: Batch) -> Suspect {
    let cut = cut_at(threshold, batch.matrix.precision);
    // Under a negative threshold every unstored 0 is present: count all, then take back the rest.
    let unstored = f64::from(u8::from(cut < 0.0));
    let mut class_weights = vec![0.0; stats.counts.len()];
    let mut suspect = false;
    batch.for_each_sparse_row(|class, weight, row| {
        class_weights[class] += weight;
        let (counts, mut poison) = (&mut stats.counts[class][..], 0);
        let amounts = [weight * -unstored, weight * (1.0 - unstored)];
        batch.matrix.for_each_in_row(row, |column, value| {
            counts[column] += amounts[usize::from(value > cut)];
            // No bit but the sign is set, unless the value is NaN or infinite.
            poison |= (value * 0.0).to_bits();
        });
        if poison << 1 != 0 || threshold.is_none() {
            suspect |= stats.add_missing_of_row(batch.matrix, row, class, weight, |value| {
                is_invalid(threshold, value)
            });
        }
    });
    if cut < 0.0 {
        for (counts, weight) in stats.counts.iter_mut().zip(class_weights) {
            counts.iter_mut().for_each(|count| *count = (*count + weight).max(0.0));
        }
    }
    suspect
}

/// The two terms of one class and column.
#[derive(Clone, Copy)]
pub struct Odds {
    pub present: Term,
    pub absent: Term,
}

impl Odds {
    pub const LEFT_OUT: Self = Self { present: Term::NEUTRAL, absent: Term::NEUTRAL };
}

/// Starts from the score of a row with nothing present, and corrects it cell by cell.
pub struct PresenceScorer {
    threshold: Option<f64>,
    lanes: Lanes,
    all_absent: Vec<f64>,
    all_present: Vec<f64>,
    /// present − absent
    if_present: Weights,
    /// −absent
    if_missing: Weights,
}

impl PresenceScorer {
    pub fn new(
        threshold: Option<f64>,
        classes: usize,
        width: usize,
        has_zeros: bool,
        odds: impl Fn(usize, usize) -> Odds,
    ) -> Self {
        let lanes = Lanes { classes, has_zeros };
        let [mut all_absent, mut all_present, mut present_row, mut missing_row] =
            [(); 4].map(|()| vec![0.0; lanes.stride()]);
        let [mut if_present, mut if_missing] = [(); 2].map(|()| Weights::new(width, lanes.used()));
        for column in 0..width {
            for class in 0..classes {
                let Odds { present, absent } = odds(class, column);
                lanes.add(&mut all_absent, class, absent);
                lanes.add(&mut all_present, class, present);
                lanes.set(&mut present_row, class, present - absent);
                lanes.set(&mut missing_row, class, absent * -1.0);
            }
            if_present.set_row(column, &present_row);
            if_missing.set_row(column, &missing_row);
        }
        Self { threshold, lanes, all_absent, all_present, if_present, if_missing }
    }

    fn score_sparse(
        &self,
        csr: Csr,
        cut: f64,
        buffer: &mut Vec<f64>,
        scores: &mut [f64],
    ) -> Suspect {
        fill_rows(scores, if cut < 0.0 { &self.all_present } else { &self.all_absent });
        let unstored = f64::from(u8::from(cut < 0.0));
        let values = csr.doubles(buffer);
        let any_odd = self.threshold.is_none() || crate::math::sums::any_not_finite(values);
        let suspect = any_odd && values.iter().any(|&value| is_invalid(self.threshold, value));
        let changes = csr.map_values(buffer, |value| f64::from(u8::from(value > cut)) - unstored);
        self.if_present.add_sparse(csr.starts, csr.columns, changes, scores);
        if any_odd {
            let missing = csr.map_values(buffer, |value| f64::from(u8::from(value.is_nan())));
            self.if_missing.add_sparse(csr.starts, csr.columns, missing, scores);
        }
        suspect
    }
}

fn fill_rows(scores: &mut [f64], row: &[f64]) {
    if let Ok(row) = <[f64; 4]>::try_from(row) {
        scores.as_chunks_mut::<4>().0.fill(row);
    } else {
        scores.chunks_exact_mut(row.len()).for_each(|scores| scores.copy_from_slice(row));
    }
}

impl Scorer for PresenceScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let (stride, all_rows, mut suspect) = (self.lanes.stride(), block.rows(), false);
        for (rows, block) in
            block.blocks(if block.sparse().is_some() { 64 } else { block_rows(block) })
        {
            let scores = &mut scores[rows.start * stride..rows.end * stride];
            if let Some(csr) = block.sparse() {
                suspect |= self.score_sparse(
                    csr,
                    cut_at(self.threshold, block.precision),
                    &mut scratch.converted,
                    scores,
                );
                continue;
            }
            if scratch.is_same_block && rows.len() == all_rows {
                // The first scorer has fetched the next block.
                scratch.bits.above.upcoming = Default::default();
            } else {
                read_bits(self.threshold, block, &mut scratch.converted, &mut scratch.bits);
            }
            suspect |= scratch.bits.any_invalid;
            fill_rows(scores, &self.all_absent);
            self.if_present.add_bits(&mut scratch.bits.above, scores);
            if scratch.bits.any_missing {
                self.if_missing.add_bits(&mut scratch.bits.missing, scores);
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term {
        let absent = self.if_missing.term(self.lanes, column, class) * -1.0;
        if value.is_nan() {
            Term::NEUTRAL
        } else if value > cut_at(self.threshold, precision) {
            absent + self.if_present.term(self.lanes, column, class)
        } else {
            absent
        }
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        let present = cut_at(self.threshold, Precision::Double).max(0.0).floor().next_up().ceil();
        let is_left_out = [present, f64::MIN]
            .map(|value| self.term(class, column, value, Precision::Double))
            == [Term::NEUTRAL; 2];
        if is_left_out { Vec::new() } else { vec![present] }
    }
}

/// A scorer with each class twice: as it is, and as it is without the row.
pub struct HeldOutPresence(pub PresenceScorer);

impl HeldOutScorer for HeldOutPresence {
    fn lanes(&self) -> Lanes {
        Lanes { classes: self.0.lanes.classes / 2, ..self.0.lanes }
    }

    fn score(
        &self,
        batch: Batch,
        scratch: &mut Scratch,
        scores: &mut [f64],
        _inexact: &mut Vec<usize>,
    ) {
        let (lanes, doubled) = (self.lanes(), self.0.lanes);
        let mut both = std::mem::take(&mut scratch.cleaned);
        both.resize(batch.classes.len() * doubled.stride(), 0.0);
        self.0.score(batch.matrix, scratch, &mut both);
        let rows = scores.chunks_exact_mut(lanes.stride()).zip(both.chunks_exact(doubled.stride()));
        for ((scores, both), &own) in rows.zip(batch.classes) {
            for class in 0..lanes.classes {
                lanes.set(scores, class, doubled.get(both, class));
            }
            lanes.set(scores, own as usize, doubled.get(both, lanes.classes + own as usize));
        }
        scratch.cleaned = both;
    }
}
