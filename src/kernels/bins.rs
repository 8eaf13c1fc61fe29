//! Finding the bins of numbers.

use fearless_simd::{f64x8, prelude::*};

use super::lookup::{Locator, LookupScorer, OutcomeFormula, starts};
use crate::{
    engine::{Scorer, Source},
    math::{bits::set_bits, cuts::Cuts, vectorized},
    statistics::{Histogram, Histograms},
};

/// The columns that are located side by side.
const RUN: usize = 8;

struct Bins {
    cuts: Vec<Cuts>,
    starts: Vec<u32>,
    /// The slot of 0 in each column.
    of_zero: Vec<u32>,
    /// For each run of columns: the first cut of each, then the second, and so on. `None` if the cuts
    /// are too many to compare a value with all.
    runs: Option<Vec<Vec<[f64; RUN]>>>,
}

impl Bins {
    const MOST_MEAN_LEVELS: usize = 32;

    fn new(cuts: Vec<Cuts>) -> Self {
        let levels_of = |run: &[Cuts]| -> Vec<[f64; RUN]> {
            let cut = |lane: usize, level: usize| run.get(lane)?.as_slice().get(level).copied();
            let depth = run.iter().map(|cuts| cuts.bins() - 1).max().unwrap_or(0);
            (0..depth)
                .map(|level| std::array::from_fn(|lane| cut(lane, level).unwrap_or(f64::INFINITY)))
                .collect()
        };
        let runs: Vec<_> = cuts.chunks(RUN).map(levels_of).collect();
        let levels: usize = runs.iter().map(Vec::len).sum();
        let runs = (levels <= Self::MOST_MEAN_LEVELS * runs.len()).then_some(runs);
        let starts = starts(cuts.iter().map(Cuts::bins));
        let of_zero =
            cuts.iter().zip(&starts).map(|(cuts, start)| start + cuts.find(0.0) as u32).collect();
        Self { cuts, starts, of_zero, runs }
    }
}

#[inline(always)]
fn cuts_below<S: Simd>(simd: S, values: &[f64; RUN], levels: &[[f64; RUN]]) -> [u32; RUN] {
    let values = f64x8::load_array_ref(simd, values);
    let one = f64x8::splat(simd, 1.0);
    // From here on, the last bits of a number are its count.
    let mut bins = f64x8::splat(simd, (1_u64 << 52) as f64);
    for cuts in levels {
        bins = values.simd_gt(f64x8::load_array_ref(simd, cuts)).select(bins + one, bins);
    }
    let mut counts = [0.0; RUN];
    bins.store_array(&mut counts);
    counts.map(|count| count.to_bits() as u32)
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
        let Some(runs) = &self.runs else {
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
        let (whole, rest) = values.as_chunks::<RUN>();
        let first = whole.len() * RUN;
        let starts =
            self.starts.as_chunks::<RUN>().0.iter().zip(self.starts[1..].as_chunks::<RUN>().0);
        let of_runs = whole.iter().zip(runs).zip(starts).zip(slots.as_chunks_mut::<RUN>().0);
        vectorized!(simd => for (((values, levels), (starts, ends)), slots) in of_runs {
            let bins = cuts_below(simd, values, levels);
            for lane in 0..RUN {
                let slot = starts[lane] + bins[lane];
                let of_gap = ends[lane] - 1;
                slots[lane] = if values[lane].is_nan() { of_gap } else { slot };
            }
        });
        for (column, &value) in (first..).zip(rest) {
            slots[column] = self.locate(column, value);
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
        for most in [3, 100] {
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
