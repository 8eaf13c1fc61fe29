//! Runs of neighbouring cells, which are read side by side where they lie.

use fearless_simd::{f64x8, mask64x8, prelude::*};

/// The cells of a run.
pub const RUN: usize = 8;

/// What the z of a cell is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Its value.
    Measurement,
    /// Its value, which may not be negative.
    Count,
    /// 1 above this threshold, which is not negative, and 0 otherwise.
    Presence(f64),
}

/// A number for each cell of a run, aligned so that no load straddles two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct PerCell(pub [f64; RUN]);

impl PerCell {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

/// It may pass over columns that are not its own, which then get a weight of 0.
#[derive(Clone, Copy)]
pub struct Run {
    start: usize,
    is_own: [bool; RUN],
}

impl Run {
    pub const FIRST: Self = Self { start: 0, is_own: [true; RUN] };

    /// The fewest runs that own each of the wanted columns once.
    pub fn cover(width: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<Self> {
        let mut runs = Vec::new();
        let mut covered = 0;
        while let Some(first) = (covered..width).find(|&column| is_wanted(column)) {
            // The last one is moved back into the row.
            let start = first.min(width.saturating_sub(RUN));
            let is_own = |column| (first..width).contains(&column) && is_wanted(column);
            runs.push(Self { start, is_own: std::array::from_fn(|cell| is_own(start + cell)) });
            covered = start + RUN;
        }
        runs
    }

    /// Its columns and those that it passes over, in a row of this width.
    pub fn cells(self, width: usize) -> std::ops::Range<usize> {
        self.start..width.min(self.start + RUN)
    }

    /// Each of its own cells, with its column.
    pub fn columns(self) -> impl Iterator<Item = (usize, usize)> {
        (0..RUN).filter(move |&cell| self.is_own[cell]).map(move |cell| (cell, self.start + cell))
    }

    /// Lays out `N` numbers for each of its own columns.
    pub fn per_cell<const N: usize>(self, of_column: impl Fn(usize) -> [f64; N]) -> [PerCell; N] {
        let mut all = [PerCell::default(); N];
        for (cell, column) in self.columns() {
            for (numbers, number) in all.iter_mut().zip(of_column(column)) {
                numbers.0[cell] = number;
            }
        }
        all
    }

    /// A row that is shorter than a run is padded with zeros.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, row: &[f64]) -> f64x8<S> {
        match row.get(self.start..self.start + RUN) {
            Some(cells) => f64x8::from_slice(simd, cells),
            None => f64x8::from_fn(simd, |cell| row.get(cell).copied().unwrap_or(0.0)),
        }
    }
}

/// A run of flags and counts. It reads both by one formula, and so needs no branch.
pub struct Summands {
    pub run: Run,
    /// 1 in the cells of that kind.
    counts: PerCell,
    flags: PerCell,
}

impl Summands {
    pub fn cover(numbers: &[Option<Number>]) -> Vec<Self> {
        let is_count = |column: usize| numbers[column] == Some(Number::Count);
        let is_flag = |column: usize| matches!(numbers[column], Some(Number::Presence(_)));
        let of_run = |run: Run| {
            let [counts, flags] = run.per_cell(|own| [is_count(own).into(), is_flag(own).into()]);
            Self { run, counts, flags }
        };
        let runs = Run::cover(numbers.len(), |column| is_count(column) || is_flag(column));
        runs.into_iter().map(of_run).collect()
    }

    /// The z of each cell, which is NaN for a gap. Marks in `invalid` infinities and negative counts.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        simd: S,
        row: &[f64],
        threshold: f64,
        invalid: &mut mask64x8<S>,
    ) -> f64x8<S> {
        let values = self.run.load(simd, row);
        let present = values.simd_gt(threshold).select(self.flags.load(simd), 0.0.simd_into(simd));
        let z = self.counts.load(simd).mul_add(values, present);
        *invalid |= z.simd_lt(0.0) | values.abs().simd_gt(f64::MAX);
        z
    }
}

/// The flags of a row all have the same.
pub fn threshold(numbers: &[Option<Number>]) -> f64 {
    let of_flag = |number: &Option<Number>| match *number {
        Some(Number::Presence(threshold)) => Some(threshold),
        _ => None,
    };
    numbers.iter().find_map(of_flag).unwrap_or(0.0)
}
