//! The layout of a row of scores.

use crate::math::{add, posterior::rounding, smoothing::Term};

/// The most quads whose sums stay in registers. Wider tables are cut into panels.
const WIDEST_PANEL: usize = 6;

/// The number of panels, and of quads (four lanes) in each.
pub fn panels(lanes: usize) -> (usize, usize) {
    let quads = lanes.div_ceil(4).max(1);
    let panels = quads.div_ceil(WIDEST_PANEL);
    (panels, quads.div_ceil(panels))
}

/// The length of a row of scores that holds `lanes` numbers.
fn padded(lanes: usize) -> usize {
    let (panels, quads) = panels(lanes);
    4 * panels * quads
}

/// Where the terms of each class lie in a row of scores: first every `log`, then every `zeros`.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    pub classes: usize,
    pub has_zeros: bool,
}

impl Lanes {
    /// The lanes for a sum of scores of the same classes.
    pub fn of_sum(parts: &[Self]) -> Self {
        Self { classes: parts[0].classes, has_zeros: parts.iter().any(|part| part.has_zeros) }
    }

    /// Lanes that hold something.
    pub fn used(self) -> usize {
        self.classes * (1 + usize::from(self.has_zeros))
    }

    /// Lanes in a row, padded for the vector kernels.
    pub fn stride(self) -> usize {
        padded(self.used())
    }

    #[inline]
    pub fn get(self, row: &[f64], class: usize) -> Term {
        Term {
            log: row[class],
            zeros: if self.has_zeros { row[self.classes + class] } else { 0.0 },
        }
    }

    #[inline]
    pub fn set(self, row: &mut [f64], class: usize, term: Term) {
        row[class] = term.log;
        if self.has_zeros {
            row[self.classes + class] = term.zeros;
        }
    }

    #[inline]
    pub fn add(self, row: &mut [f64], class: usize, term: Term) {
        self.set(row, class, self.get(row, class) + term);
    }

    /// Adds rows of scores that have the same classes, and zero factors only if these have.
    pub fn add_rows(self, sums: &mut [f64], lanes: Self, rows: &[f64]) {
        if self.stride() == lanes.stride() && self.has_zeros == lanes.has_zeros {
            return vectorized!(_ => add(sums, rows));
        }
        for (sums, row) in
            sums.chunks_exact_mut(self.stride()).zip(rows.chunks_exact(lanes.stride()))
        {
            add(sums, &row[..lanes.used()]);
        }
    }

    /// The score of each class with its prior. A class with more zero factors than another is ruled out.
    #[inline(always)]
    pub fn with_priors<'a>(self, row: &'a mut [f64], log_priors: &[f64]) -> &'a mut [f64] {
        let (scores, zeros) = row.split_at_mut(self.classes);
        add(scores, log_priors);
        if self.has_zeros {
            let possible = scores.iter().zip(&*zeros).filter(|(score, _)| score.is_finite());
            let fewest = possible.fold(f64::INFINITY, |fewest, (_, &zeros)| fewest.min(zeros));
            for (score, &zeros) in scores.iter_mut().zip(&*zeros) {
                if zeros > fewest + rounding(fewest) {
                    *score = f64::NEG_INFINITY;
                }
            }
        }
        scores
    }
}
