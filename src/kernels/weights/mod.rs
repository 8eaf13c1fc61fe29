//! A table of weights, a row per feature and a lane per class, and the ways to multiply by it:
//! with dense rows or columns, sparse rows, rows of bits and rows of slots.

mod columns;
mod slots;

use std::sync::OnceLock;

use fearless_simd::{f64x4, prelude::*};
use ndarray::ArrayView2;

use self::{columns::from_columns, slots::from_slots};
use super::{
    bits::BitRows,
    lanes::{Lanes, panels},
    prefetch::{self, Stream},
};
use crate::math::smoothing::Term;

/// Four lanes, aligned so that no load straddles two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Quad([f64; 4]);

impl std::ops::Add for Quad {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

#[derive(Debug)]
pub struct Weights {
    width: usize,
    quads: usize,
    panels: Vec<Panel>,
}

#[derive(Debug)]
struct Panel {
    rows: Vec<Quad>,
    /// The 16 possible sums of each four rows. Only rows of bits need them.
    nibbles: OnceLock<Vec<Quad>>,
}

/// Calls a kernel with the panel's width in quads, and the rows it takes at once, as constants.
macro_rules! for_panel_width {
    ($quads:expr, $kernel:ident $arguments:tt) => {
        match $quads {
            1 => for_panel_width!(@ $kernel, 1, 8, $arguments),
            2 => for_panel_width!(@ $kernel, 2, 4, $arguments),
            3 => for_panel_width!(@ $kernel, 3, 3, $arguments),
            4 => for_panel_width!(@ $kernel, 4, 2, $arguments),
            5 => for_panel_width!(@ $kernel, 5, 2, $arguments),
            _ => for_panel_width!(@ $kernel, 6, 2, $arguments),
        }
    };
    (@ $kernel:ident, $quads:literal, $rows:literal, ($($argument:expr),*)) => {
        vectorized!(simd => $kernel::<_, $quads, $rows>(simd, $($argument),*))
    };
}

impl Weights {
    /// A table of zeros.
    pub fn new(width: usize, lanes: usize) -> Self {
        let (count, quads) = panels(lanes);
        let panel =
            |_| Panel { rows: vec![Quad::default(); width * quads], nibbles: OnceLock::new() };
        Self { width, quads, panels: (0..count).map(panel).collect() }
    }

    fn stride(&self) -> usize {
        4 * self.quads * self.panels.len()
    }

    /// Stores a padded row of weights.
    #[inline]
    pub fn set_row(&mut self, column: usize, weights: &[f64]) {
        let mut weights = weights.as_chunks::<4>().0.iter();
        for panel in &mut self.panels {
            for (quad, weights) in
                panel.rows[column * self.quads..][..self.quads].iter_mut().zip(&mut weights)
            {
                *quad = Quad(*weights);
            }
        }
    }

    pub fn term(&self, lanes: Lanes, column: usize, class: usize) -> Term {
        let get = |lane: usize| {
            let panel = lane / 4 / self.quads;
            let quad = lane / 4 % self.quads;
            self.panels[panel].rows[column * self.quads + quad].0[lane % 4]
        };
        Term {
            log: get(class),
            zeros: if lanes.has_zeros { get(lanes.classes + class) } else { 0.0 },
        }
    }

    /// Each panel, with the place of its lanes in a row of scores.
    fn each_panel(&self) -> impl Iterator<Item = (&Panel, Place)> {
        let place = |index: usize| Place { offset: 4 * self.quads * index, stride: self.stride() };
        self.panels.iter().enumerate().map(move |(index, panel)| (panel, place(index)))
    }

    /// `scores += values · self`, for row-major `values`. For each row it fetches `lines` of `upcoming`.
    pub fn add_dense(
        &self,
        values: &[f64],
        (mut upcoming, lines): (Stream, usize),
        scores: &mut [f64],
    ) {
        for (panel, place) in self.each_panel() {
            for_panel_width!(
                self.quads,
                dense(&panel.rows, values, (&mut upcoming, lines), place, scores)
            );
        }
    }

    /// `scores += block · self`, for a column-major block. Says whether any value has a minus sign.
    pub fn add_columns(&self, block: ArrayView2<f64>, scores: &mut [f64]) -> bool {
        let mut is_signed = false;
        for (panel, place) in self.each_panel() {
            is_signed |=
                for_panel_width!(self.quads, from_columns(&panel.rows, block, place, scores));
        }
        is_signed
    }

    /// `scores += values · self`, for compressed sparse rows whose `starts` begin anywhere.
    pub fn add_sparse(
        &self,
        starts: &[usize],
        columns: &[usize],
        values: &[f64],
        scores: &mut [f64],
    ) {
        for (panel, place) in self.each_panel() {
            for_panel_width!(
                self.quads,
                sparse(&panel.rows, starts, columns, values, place, scores)
            );
        }
    }

    /// Adds to each row of `scores` the rows of the table that its share of `slots` names.
    /// Meanwhile it fetches `lines` of `upcoming`.
    pub fn add_slots(&self, slots: &[u32], (upcoming, lines): (Stream, usize), scores: &mut [f64]) {
        let mut pace = upcoming.paced(lines, slots, self.panels.len() * slots.len());
        for (panel, place) in self.each_panel() {
            for_panel_width!(self.quads, from_slots(&panel.rows, slots, &mut pace, place, scores));
        }
    }

    /// `scores += bits · self`
    pub fn add_bits(&self, bits: &mut BitRows, scores: &mut [f64]) {
        for (panel, place) in self.each_panel() {
            let nibbles = self.nibbles(panel);
            for_panel_width!(self.quads, from_bits(nibbles, bits, place, scores));
        }
    }

    fn nibbles<'a>(&self, panel: &'a Panel) -> &'a [Quad] {
        panel.nibbles.get_or_init(|| {
            let quads = self.quads;
            // Padded to whole groups of 16 columns, whose surplus bits then add nothing.
            let mut sums = vec![Quad::default(); self.width.div_ceil(16) * 4 * 16 * quads];
            for (group, sums) in sums.chunks_mut(16 * quads).enumerate() {
                for quad in 0..quads {
                    let own: [Quad; 4] = std::array::from_fn(|bit| {
                        panel
                            .rows
                            .get((4 * group + bit) * quads + quad)
                            .copied()
                            .unwrap_or_default()
                    });
                    let subsets = |first: Quad, second: Quad| {
                        [Quad::default(), first, second, first + second]
                    };
                    let low = subsets(own[0], own[1]);
                    let high = subsets(own[2], own[3]);
                    for nibble in 1..16 {
                        sums[nibble * quads + quad] = low[nibble % 4] + high[nibble / 4];
                    }
                }
            }
            sums
        })
    }
}

#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    stride: usize,
}

impl Place {
    #[inline(always)]
    fn load<S: Simd, const Q: usize>(self, simd: S, row: &[f64]) -> [f64x4<S>; Q] {
        let lanes = &row[self.offset..][..4 * Q];
        let mut sums = [f64x4::splat(simd, 0.0); Q];
        for (sum, quad) in sums.iter_mut().zip(lanes.as_chunks::<4>().0) {
            *sum = f64x4::load_array_ref(simd, quad);
        }
        sums
    }

    #[inline(always)]
    fn store<S: Simd, const Q: usize>(self, sums: [f64x4<S>; Q], row: &mut [f64]) {
        for (sum, quad) in sums.iter().zip(row[self.offset..][..4 * Q].as_chunks_mut::<4>().0) {
            sum.store_array(quad);
        }
    }
}

#[inline(always)]
fn add_scaled<S: Simd, const Q: usize>(
    simd: S,
    sums: &mut [f64x4<S>; Q],
    weights: &[Quad; Q],
    value: f64,
) {
    let value = f64x4::splat(simd, value);
    for (sum, Quad(weights)) in sums.iter_mut().zip(weights) {
        *sum = f64x4::load_array_ref(simd, weights).mul_add(value, *sum);
    }
}

#[inline(always)]
fn dense<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[Quad],
    values: &[f64],
    (upcoming, lines): (&mut Stream, usize),
    place: Place,
    scores: &mut [f64],
) {
    let table = table.as_chunks::<Q>().0;
    let width = table.len();
    let rows = scores.len() / place.stride;
    let grouped = rows - rows % R;
    for row in (0..grouped).step_by(R) {
        dense_rows::<S, Q, R>(
            simd,
            table,
            &values[row * width..],
            upcoming.take(R * lines),
            place,
            &mut scores[row * place.stride..],
        );
    }
    for row in grouped..rows {
        dense_rows::<S, Q, 1>(
            simd,
            table,
            &values[row * width..],
            upcoming.take(lines),
            place,
            &mut scores[row * place.stride..],
        );
    }
}

/// Scores `R` rows together, so that each weight is loaded once for all of them.
#[inline(always)]
fn dense_rows<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[[Quad; Q]],
    values: &[f64],
    upcoming: std::ops::Range<usize>,
    place: Place,
    scores: &mut [f64],
) {
    let width = table.len();
    let mut rows = [&values[..width]; R];
    let mut sums = [[f64x4::splat(simd, 0.0); Q]; R];
    for row in 0..R {
        rows[row] = &values[row * width..][..width];
        sums[row] = place.load(simd, &scores[row * place.stride..]);
    }
    // With nothing to fetch, a hint at the first row is cheaper than a branch or a null address.
    let start = if upcoming.is_empty() { values.as_ptr().addr() } else { upcoming.start };
    let step = upcoming.len() / width.max(1);
    for (column, weights) in table.iter().enumerate() {
        prefetch::line(std::ptr::without_provenance::<u8>(start + column * step));
        for row in 0..R {
            add_scaled(simd, &mut sums[row], weights, rows[row][column]);
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        place.store(sums, &mut scores[row * place.stride..]);
    }
}

#[inline(always)]
fn sparse<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    table: &[Quad],
    starts: &[usize],
    columns: &[usize],
    values: &[f64],
    place: Place,
    scores: &mut [f64],
) {
    let table = table.as_chunks::<Q>().0;
    for (ends, row) in starts.windows(2).zip(scores.chunks_exact_mut(place.stride)) {
        let entries = ends[0] - starts[0]..ends[1] - starts[0];
        let mut sums = place.load::<S, Q>(simd, row);
        for (entry, (&column, &value)) in
            (entries.start..).zip(columns[entries.clone()].iter().zip(&values[entries]))
        {
            // A large table is far from the processor, and which rows are next is known.
            if let Some(&upcoming) = columns.get(entry + 24) {
                prefetch::item(table.as_ptr().wrapping_add(upcoming));
            }
            add_scaled(simd, &mut sums, &table[column], value);
        }
        place.store(sums, row);
    }
}

/// Takes 64 columns at a time through all rows, so that their sums stay in the first-level cache.
#[inline(always)]
fn from_bits<S: Simd, const Q: usize, const R: usize>(
    simd: S,
    nibbles: &[Quad],
    bits: &mut BitRows,
    place: Place,
    scores: &mut [f64],
) {
    let groups = nibbles.as_chunks::<Q>().0.as_chunks::<16>().0.as_chunks::<4>().0;
    // One panel fetches, or together they would run far past the next block.
    let mut upcoming = if place.offset == 0 { bits.upcoming } else { Stream::default() };
    for (index, groups) in groups.chunks(4).enumerate() {
        match groups.len() {
            1 => from_word::<S, Q, 1>(simd, groups, bits, &mut upcoming, index, place, scores),
            2 => from_word::<S, Q, 2>(simd, groups, bits, &mut upcoming, index, place, scores),
            3 => from_word::<S, Q, 3>(simd, groups, bits, &mut upcoming, index, place, scores),
            _ => from_word::<S, Q, 4>(simd, groups, bits, &mut upcoming, index, place, scores),
        }
    }
    if place.offset == 0 {
        bits.upcoming = upcoming;
    }
}

#[inline(always)]
fn from_word<S: Simd, const Q: usize, const GROUPS: usize>(
    simd: S,
    groups: &[[[[Quad; Q]; 16]; 4]],
    bits: &BitRows,
    upcoming: &mut Stream,
    index: usize,
    place: Place,
    scores: &mut [f64],
) {
    let tables = groups[..GROUPS].as_flattened();
    for (row, scores) in scores.chunks_exact_mut(place.stride).enumerate() {
        upcoming.advance(Q.max(2));
        let word = bits.word(row, index);
        let mut sums = place.load::<S, Q>(simd, scores);
        // Pairs halve the chain of additions that wait for each other.
        for (pair, [low, high]) in tables.as_chunks::<2>().0.iter().enumerate() {
            let byte = (word >> (8 * pair)) as usize;
            for ((sum, low), high) in
                sums.iter_mut().zip(&low[byte & 15]).zip(&high[byte >> 4 & 15])
            {
                *sum += f64x4::load_array_ref(simd, &low.0) + f64x4::load_array_ref(simd, &high.0);
            }
        }
        place.store(sums, scores);
    }
}
