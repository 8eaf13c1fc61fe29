//! Counting numbers into histograms.

mod window;

use window::Windows;

use super::{Suspect, bits::set_bits, rows::LabelledRows};
use crate::math::{
    counts::{Histogram, Histograms, MOST_KEYS},
    cuts::ordered_bits,
};

/// A histogram in the making: its keys in the order of arrival, behind a hash table.
struct Counter {
    shift: u32,
    /// One more than the index of a key, or 0. The length is a power of two.
    places: Vec<u16>,
    keys: Vec<u64>,
    counts: Vec<f64>,
}

impl Counter {
    fn new(Histogram { shift, keys, counts }: Histogram) -> Self {
        let mut counter = Self { shift, places: Vec::new(), keys, counts };
        counter.spread();
        counter
    }

    /// Makes the hash table anew, with so much room that few keys collide.
    fn spread(&mut self) {
        self.places = vec![0; (8 * self.keys.len()).next_power_of_two().max(16)];
        for index in 0..self.keys.len() {
            let place = self.place(self.keys[index]);
            self.places[place] = index as u16 + 1;
        }
    }

    fn histogram(&self, classes: usize) -> Histogram {
        Histogram::collect(
            self.shift,
            classes,
            self.keys.iter().copied().zip(self.counts.chunks(classes)),
        )
    }

    #[inline(always)]
    fn home(key: u64, places: usize) -> usize {
        ((key ^ key >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize & (places - 1)
    }

    /// Where a key is, or would go.
    fn place(&self, key: u64) -> usize {
        let mut place = Self::home(key, self.places.len());
        while self.places[place] != 0 && self.keys[usize::from(self.places[place]) - 1] != key {
            place = (place + 1) & (self.places.len() - 1);
        }
        place
    }

    #[inline(always)]
    fn add(&mut self, value: f64, (class, weight): (usize, f64), classes: usize) -> Suspect {
        let key = ordered_bits(value) >> self.shift;
        let known = usize::from(self.places[Self::home(key, self.places.len())]).wrapping_sub(1);
        if self.keys.get(known) == Some(&key) && value.is_finite() {
            self.counts[known * classes + class] += weight;
            return false;
        }
        if value.is_finite() && weight > 0.0 {
            self.add_elsewhere(key, (class, weight), classes);
        }
        value.is_infinite()
    }

    /// For a key that is new, or not where it is first looked for.
    #[inline(never)]
    fn add_elsewhere(&mut self, key: u64, (class, weight): (usize, f64), classes: usize) {
        let place = self.place(key);
        if self.places[place] == 0 {
            self.keys.push(key);
            self.counts.resize(self.keys.len() * classes, 0.0);
            self.places[place] = self.keys.len() as u16;
        }
        self.counts[(usize::from(self.places[place]) - 1) * classes + class] += weight;
        // Going past the limit first saves dropping the bits one at a time.
        if self.keys.len() > MOST_KEYS + MOST_KEYS / 4 {
            *self = Self::new(self.histogram(classes));
        } else if 8 * self.keys.len() > self.places.len() {
            self.spread();
        }
    }
}

/// The rows that show how finely each column can be counted.
const FIRST_ROWS: usize = 1 << 13;

pub fn count(stats: &mut Histograms, batch: LabelledRows) -> Suspect {
    let classes = stats.classes.max(1);
    let rows = batch.matrix.rows();
    let part = |rows: std::ops::Range<usize>| batch.part(rows.clone(), batch.matrix.slice(rows));
    let mut counters: Vec<Counter> = stats.columns.drain(..).map(Counter::new).collect();
    let first = if rows > 2 * FIRST_ROWS && batch.weights.is_none() { FIRST_ROWS } else { rows };
    let mut suspect = count_by_column(&mut counters, part(0..first), classes);
    if first < rows {
        for counter in &mut counters {
            *counter = Counter::new(counter.histogram(classes));
        }
        suspect |= match Windows::new(&counters, classes) {
            Some(windows) => windows.count(&mut counters, part(first..rows)),
            None => count_by_column(&mut counters, part(first..rows), classes),
        };
    }
    stats.columns.extend(counters.iter().map(|counter| counter.histogram(classes)));
    suspect
}

/// Numbers that need bins are often mostly 0, so the zeros are counted by vectors. The other cells
/// of a block are marked, and go column by column, so that one hash table at a time is in the cache.
fn count_by_column(counters: &mut [Counter], batch: LabelledRows, classes: usize) -> Suspect {
    let width = batch.matrix.width().max(1);
    let mut buffer = Vec::new();
    let mut rows = Vec::new();
    let mut suspect = false;
    let mut zeros = vec![0.0; classes * width];
    let mut marks = Vec::new();
    let block_rows = ((1 << 15) / width).next_multiple_of(64).max(1);
    for (range, block) in batch.matrix.blocks(block_rows) {
        rows.clear();
        rows.extend(range.map(|row| (batch.classes[row] as usize, batch.weight(row))));
        marks.clear();
        marks.resize(rows.len().div_ceil(64) * width, 0_u64);
        let values = block.dense(&mut buffer);
        vectorized!(_ => {
            for (row, (values, &(class, weight))) in values.chunks(width).zip(&rows).enumerate() {
                let zeros = &mut zeros[class * width..][..width];
                let marks = &mut marks[row / 64 * width..][..width];
                mark_row(values, weight, 1 << (row % 64), zeros, marks);
            }
            for (column, counter) in counters.iter_mut().enumerate() {
                for (first, marks) in (0..).step_by(64).zip(marks.chunks(width)) {
                    for row in set_bits(marks[column]).map(|bit| first + bit) {
                        suspect |= counter.add(values[row * width + column], rows[row], classes);
                    }
                }
            }
        });
    }
    for (class, zeros) in zeros.chunks(width).enumerate() {
        for (counter, &weight) in counters.iter_mut().zip(zeros) {
            counter.add(0.0, (class, weight), classes);
        }
    }
    suspect
}

#[inline(always)]
fn mark_row(values: &[f64], weight: f64, bit: u64, zeros: &mut [f64], marks: &mut [u64]) {
    for ((zeros, marks), &value) in zeros.iter_mut().zip(marks).zip(values) {
        *zeros += if value == 0.0 { weight } else { 0.0 };
        *marks |= if value == 0.0 { 0 } else { bit };
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::kernels::rows::sealed::Rows;

    #[test]
    fn counting_in_windows_equals_counting_by_column() {
        let mut random = SmallRng::seed_from_u64(2);
        let cell = |(row, column): (usize, usize)| match (random.gen_range(0..40), column) {
            (0, _) => [f64::NAN, 0.0, -0.0, 1e-300][row % 4],
            (_, 0) => (row % 7) as f64,
            (_, 1) => row as f64,
            _ => random.gen_range(-1.0..3.0_f64).powi(column as i32 - 1),
        };
        let records = Array2::from_shape_fn((20_000, 11), cell);
        let classes: Vec<u32> = (0..20_000).map(|row| row % 3).collect();
        // Weights keep the rows out of the windows.
        let [quick, plain] = [None, Some(&[1.0; 20_000][..])].map(|weights| {
            let mut counted = Histograms::new(3, 11);
            assert!(!count(
                &mut counted,
                LabelledRows { matrix: records.matrix(), classes: &classes, weights }
            ));
            counted
        });
        assert!(quick == plain);
    }

    #[test]
    fn counting_equals_sorting_all_cells() {
        let mut random = SmallRng::seed_from_u64(1);
        let rows = 4_000;
        // From mostly 0 to so many values that bits are dropped.
        let cell = |(_, column): (usize, usize)| match random.gen_range(0..12) {
            0 => f64::NAN,
            1 => -0.0,
            kind if kind > column => 0.0,
            _ => f64::from(random.gen_range(-3..1 << (2 * column))) / 7.0,
        };
        let records = Array2::from_shape_fn((rows, 12), cell);
        let classes: Vec<u32> = (0..rows).map(|_| random.gen_range(0..3)).collect();
        let weights: Vec<f32> = (0..rows).map(|_| random.gen_range(0..4) as f32 / 2.0).collect();
        let mut counted = Histograms::new(3, 12);
        assert!(!count(
            &mut counted,
            LabelledRows { matrix: records.matrix(), classes: &classes, weights: Some(&weights) }
        ));
        let mut by_class = vec![[0.0; 3]; rows];
        for row in 0..rows {
            by_class[row][classes[row] as usize] = weights[row].into();
        }
        for (values, counted) in records.columns().into_iter().zip(&counted.columns) {
            let cells = values.iter().zip(&by_class).filter(|(value, _)| !value.is_nan());
            assert_eq!(
                *counted,
                Histogram::collect(
                    0,
                    3,
                    cells.map(|(&value, own)| (ordered_bits(value), &own[..]))
                )
            );
        }
        assert!(counted.columns[11].shift > 0);
    }
}
