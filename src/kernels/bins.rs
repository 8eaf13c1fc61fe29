//! Finding the bins of numbers.

use super::lookup::{Locator, LookupScorer, OutcomeFormula, starts};
use crate::{
    engine::{Scorer, Source},
    math::{bits::set_bits, cuts::Cuts},
    statistics::{Histogram, Histograms},
};

struct Bins {
    cuts: Vec<Cuts>,
    starts: Vec<u32>,
    /// The slot of 0 in each column.
    of_zero: Vec<u32>,
    /// The first cuts of all columns, then the second, and so on, if no column has many.
    levels: Option<Vec<f64>>,
}

impl Bins {
    const MOST_LEVELS: usize = 12;

    fn new(cuts: Vec<Cuts>) -> Self {
        let depth = cuts.iter().map(|cuts| cuts.bins() - 1).max().unwrap_or(0);
        let level = |level| {
            cuts.iter()
                .map(move |cuts| cuts.as_slice().get(level).copied().unwrap_or(f64::INFINITY))
        };
        let levels = (depth <= Self::MOST_LEVELS).then(|| (0..depth).flat_map(level).collect());
        let starts = starts(cuts.iter().map(Cuts::bins));
        let of_zero =
            cuts.iter().zip(&starts).map(|(cuts, start)| start + cuts.find(0.0) as u32).collect();
        Self { cuts, starts, of_zero, levels }
    }
}

impl Locator for Bins {
    fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline(always)]
    fn locate(&self, column: usize, value: f64) -> u32 {
        self.starts[column] + self.cuts[column].find(value) as u32
    }

    #[inline(always)]
    fn locate_row(&self, values: &[f64], slots: &mut [u32]) {
        let Some(levels) = &self.levels else {
            slots.copy_from_slice(&self.of_zero);
            for (first, run) in (0..).step_by(64).zip(values.chunks(64)) {
                let marks = (0_u64..)
                    .zip(run)
                    .fold(0, |marks, (bit, &value)| marks | u64::from(value != 0.0) << bit);
                for column in set_bits(marks).map(|bit| first + bit) {
                    slots[column] = self.locate(column, values[column]);
                }
            }
            return;
        };
        for ((slot, value), (&start, &end)) in
            slots.iter_mut().zip(values).zip(self.starts.iter().zip(&self.starts[1..]))
        {
            *slot = if value.is_nan() { end - 1 } else { start };
        }
        for cuts in levels.chunks(values.len()) {
            for ((slot, value), cut) in slots.iter_mut().zip(values).zip(cuts) {
                *slot += u32::from(value > cut);
            }
        }
    }

    fn outcomes(&self, column: usize) -> Vec<f64> {
        let cuts = &self.cuts[column];
        (0..cuts.bins()).filter(|_| cuts.bins() > 1).map(|bin| cuts.inside(bin)).collect()
    }

    fn bin(&self, column: usize, value: f64) -> Option<(f64, f64)> {
        let bin = self.cuts[column].find(value);
        (!value.is_nan()).then(|| self.cuts[column].edges(bin, bin))
    }
}

/// `cut` gives the cuts of a column's histogram.
pub fn compile<F: OutcomeFormula>(
    source: &Source<Histograms>,
    cut: impl Fn(&Histogram) -> Vec<f64>,
) -> Box<dyn Scorer> {
    let classes = source.classes();
    let columns = &source.stats.columns;
    let cuts = |column: usize| {
        Cuts::new(if source.keeps(column) { cut(&columns[column]) } else { Vec::new() })
    };
    let fill = |bins: &Bins, column: usize, weights: &mut [f64]| {
        for (index, counts) in columns[column].counts.chunks(classes).enumerate() {
            let bin = bins.cuts[column].find(columns[column].range(index).0);
            for (weight, count) in weights[bin * classes..].iter_mut().zip(counts) {
                *weight += count;
            }
        }
    };
    let bins = Bins::new((0..source.width).map(cuts).collect());
    Box::new(LookupScorer::new::<F>(bins, classes, source.smoothing.alpha, fill))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_located_as_its_cells_are() {
        for most in [3, 40] {
            let cuts =
                |column: i32| Cuts::new((0..column % most).map(|cut| f64::from(cut - 2)).collect());
            let bins = Bins::new((0..150).map(cuts).collect());
            let mut slots = [0; 150];
            let kinds = [0.0, -0.0, f64::NAN, -2.5, 1.0, 17.5, 1e300];
            for row in 0..kinds.len() {
                let values: Vec<f64> = (0..150).map(|column| kinds[(row + column) % 7]).collect();
                bins.locate_row(&values, &mut slots);
                assert_eq!(
                    slots,
                    std::array::from_fn(|column| bins.locate(column, values[column]))
                );
            }
        }
    }
}
