//! Scoring presence against full tables.

use super::read::{block_rows, cut_at, is_invalid, present_value, read_bits};
use crate::{
    kernels::{
        Lanes, Scorer, Scratch, Suspect,
        bits::Bits,
        rows::{Csr, Matrix, Precision},
        vectors::any_not_finite,
        weights::Weights,
    },
    math::smoothing::Term,
};

/// The two terms of one class and column.
#[derive(Clone, Copy)]
pub struct PresenceTerms {
    pub present: Term,
    pub absent: Term,
}

impl PresenceTerms {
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
        lanes: Lanes,
        width: usize,
        terms: impl Fn(usize, usize) -> PresenceTerms,
    ) -> Self {
        let [mut all_absent, mut all_present, mut present_row, mut missing_row] =
            [(); 4].map(|()| vec![0.0; lanes.stride()]);
        let [mut if_present, mut if_missing] = [(); 2].map(|()| Weights::new(width, lanes.used()));
        for column in 0..width {
            for class in 0..lanes.classes {
                let PresenceTerms { present, absent } = terms(class, column);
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

    fn score_bits(&self, bits: &mut Bits, scores: &mut [f64]) -> Suspect {
        fill_rows(scores, &self.all_absent);
        self.if_present.add_bits(&mut bits.above, scores);
        if bits.any_missing {
            self.if_missing.add_bits(&mut bits.missing, scores);
        }
        bits.any_invalid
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
        let any_odd = self.threshold.is_none() || any_not_finite(values);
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
        for scores in scores.chunks_exact_mut(row.len()) {
            scores.copy_from_slice(row);
        }
    }
}

impl Scorer for PresenceScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let stride = self.lanes.stride();
        let mut suspect = false;
        for (rows, block) in block.blocks(block.sparse().map_or(block_rows(block), |_| 64)) {
            let scores = &mut scores[rows.start * stride..rows.end * stride];
            suspect |= if let Some(csr) = block.sparse() {
                let cut = cut_at(self.threshold, block.precision);
                self.score_sparse(csr, cut, &mut scratch.converted, scores)
            } else {
                read_bits(self.threshold, block, &mut scratch.converted, &mut scratch.bits);
                self.score_bits(&mut scratch.bits, scores)
            };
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
        let present = present_value(self.threshold);
        let is_left_out = [present, f64::MIN]
            .map(|value| self.term(class, column, value, Precision::Double))
            == [Term::NEUTRAL; 2];
        if is_left_out { Vec::new() } else { vec![present] }
    }
}
