//! Finding the bins of numbers.

use std::array::from_fn;

use fearless_simd::{f64x8, i64x8, prelude::*};

use super::{
    Scorer, Source,
    bits::set_bits,
    lookup::{Likelihoods, Locator, LookupScorer, starts},
};
use crate::math::{
    counts::{Histogram, Histograms},
    cuts::{Cuts, ordered_bits},
};

/// The columns that are located side by side.
const RUN: usize = 8;

/// Up to so many cuts, a value is compared with all.
const FEW_CUTS: usize = 12;

/// The cuts of a run of columns, filled up with ∞.
struct Run {
    /// The first cut of each column, then the second, and so on. With `blocks`, only the last cut of
    /// each block.
    levels: Vec<[f64; RUN]>,
    /// The first [`RUN`] cuts of each column, then the next, and so on. Empty if the cuts are few.
    blocks: Vec<[[f64; RUN]; RUN]>,
}

impl Run {
    fn new(columns: &[Cuts]) -> Self {
        let cut = |lane: usize, place: usize| {
            let cut = columns.get(lane).and_then(|cuts| cuts.as_slice().get(place));
            cut.copied().unwrap_or(f64::INFINITY)
        };
        let level = |place: usize| from_fn(|lane| cut(lane, place));
        let depth = columns.iter().map(|cuts| cuts.bins() - 1).max().unwrap_or(0);
        if depth <= FEW_CUTS {
            return Self { levels: (0..depth).map(level).collect(), blocks: Vec::new() };
        }
        let block = |first: usize| from_fn(|lane| from_fn(|place| cut(lane, first + place)));
        Self {
            levels: (RUN - 1..depth).step_by(RUN).map(level).collect(),
            blocks: (0..=depth).step_by(RUN).map(block).collect(),
        }
    }

    #[inline(always)]
    fn cuts_below<S: Simd>(&self, simd: S, values: &[f64; RUN]) -> [u32; RUN] {
        let all = f64x8::load_array_ref(simd, values);
        let zero = i64x8::splat(simd, 0);
        let one = i64x8::splat(simd, 1);
        let mut passed = zero;
        for cuts in &self.levels {
            passed += all.simd_gt(f64x8::load_array_ref(simd, cuts)).select(one, zero);
        }
        let mut counts = [0; RUN];
        passed.store_array(&mut counts);
        let mut bins = counts.map(|count| count as u32);
        if !self.blocks.is_empty() {
            for lane in 0..RUN {
                let cuts = f64x8::load_array_ref(simd, &self.blocks[bins[lane] as usize][lane]);
                let within = f64x8::splat(simd, values[lane]).simd_gt(cuts);
                bins[lane] = bins[lane] * RUN as u32 + within.to_bitmask().count_ones();
            }
        }
        bins
    }
}

struct Bins {
    cuts: Vec<Cuts>,
    starts: Vec<u32>,
    /// The slot of 0 in each column.
    of_zero: Vec<u32>,
    /// `None` where it is quicker to pass over the zeros, and find the other values one by one.
    runs: Option<Vec<Run>>,
}

impl Bins {
    fn new(cuts: Vec<Cuts>, is_mostly_zeros: bool) -> Self {
        let starts = starts(cuts.iter().map(Cuts::bins));
        let of_zero =
            cuts.iter().zip(&starts).map(|(cuts, start)| start + cuts.find(0.0) as u32).collect();
        let skips_zeros = is_mostly_zeros && cuts.iter().any(|cuts| cuts.bins() > FEW_CUTS + 1);
        let runs = (!skips_zeros).then(|| cuts.chunks_exact(RUN).map(Run::new).collect());
        Self { cuts, starts, of_zero, runs }
    }

    #[inline(always)]
    fn locate_among_zeros(&self, values: &[f64], slots: &mut [u32]) {
        slots.copy_from_slice(&self.of_zero);
        for (first, run) in (0..).step_by(64).zip(values.chunks(64)) {
            let marks = (0_u64..)
                .zip(run)
                .fold(0, |marks, (bit, &value)| marks | u64::from(value != 0.0) << bit);
            for column in set_bits(marks).map(|bit| first + bit) {
                slots[column] = self.locate(column, values[column]);
            }
        }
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
        let Some(runs) = &self.runs else { return self.locate_among_zeros(values, slots) };
        let (whole, rest) = values.as_chunks::<RUN>();
        let first = whole.len() * RUN;
        let starts =
            self.starts.as_chunks::<RUN>().0.iter().zip(self.starts[1..].as_chunks::<RUN>().0);
        let of_runs = whole.iter().zip(runs).zip(starts).zip(slots.as_chunks_mut::<RUN>().0);
        vectorized!(simd => for (((values, run), (starts, ends)), slots) in of_runs {
            let bins = run.cuts_below(simd, values);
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

/// Whether over two thirds of the counted values are 0.
fn is_mostly_zeros(columns: &[Histogram]) -> bool {
    let mut zeros = 0.0;
    let mut all = 0.0;
    for histogram in columns {
        for (key, counts) in histogram.entries(histogram.shift) {
            let weight: f64 = counts.iter().sum();
            all += weight;
            if key == ordered_bits(0.0) >> histogram.shift {
                zeros += weight;
            }
        }
    }
    3.0 * zeros > 2.0 * all
}

/// `cut` gives the cuts of a column's histogram.
pub fn compile(
    histograms: &Histograms,
    source: Source,
    likelihoods: Likelihoods,
    cut: impl Fn(&Histogram) -> Vec<f64>,
) -> Box<dyn Scorer> {
    let classes = source.classes();
    let columns = &histograms.columns;
    let cuts = |column: usize| {
        Cuts::new(if source.keeps(column) { cut(&columns[column]) } else { Vec::new() })
    };
    let fill = |bins: &Bins, column: usize, weights: &mut [f64]| {
        for (index, counts) in columns[column].counts.chunks(classes).enumerate() {
            let bin = bins.cuts[column].find(columns[column].range(index).0);
            for (weights, count) in weights.chunks_mut(bins.cuts[column].bins()).zip(counts) {
                weights[bin] += count;
            }
        }
    };
    let bins = Bins::new((0..source.width).map(cuts).collect(), is_mostly_zeros(columns));
    Box::new(LookupScorer::new(bins, source, likelihoods, fill))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_located_as_its_cells_are() {
        for (most, is_mostly_zeros) in [(3, false), (100, false), (100, true)] {
            let cuts =
                |column: i32| Cuts::new((0..column % most).map(|cut| f64::from(cut - 2)).collect());
            let bins = Bins::new((0..150).map(cuts).collect(), is_mostly_zeros);
            let mut slots = [0; 150];
            let kinds = [0.0, -0.0, f64::NAN, -2.5, 5.0, 17.5, 1e300];
            for row in 0..kinds.len() {
                let values: Vec<f64> = (0..150).map(|column| kinds[(row + column) % 7]).collect();
                bins.locate_row(&values, &mut slots);
                assert_eq!(slots, from_fn(|column| bins.locate(column, values[column])));
            }
        }
    }
}
