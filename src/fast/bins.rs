//! Counting numbers into histograms, and finding their bins.

use super::lookup::{Locator, LookupScorer, OutcomeFormula, starts};
use crate::{
    engine::{Batch, Scorer, Source, Suspect},
    math::cuts::{Cuts, ordered_bits},
    statistics::{Histogram, Histograms, MOST_KEYS},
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
        let mut counter = Self {
            shift,
            places: vec![0; (8 * keys.len()).next_power_of_two().max(16)],
            keys,
            counts,
        };
        for index in 0..counter.keys.len() {
            let place = counter.place(counter.keys[index]);
            counter.places[place] = index as u16 + 1;
        }
        counter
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

    /// Counts the rows whose keys are where they are first looked for, and lists the others.
    ///
    /// The counts are found first and added to after, so that no load waits for the address of a store.
    #[inline(always)]
    fn add_known(
        &mut self,
        values: &[f64],
        width: usize,
        rows: &[(usize, f64)],
        classes: usize,
        found: &mut [usize],
        others: &mut Vec<usize>,
    ) {
        let (places, keys, shift) = (&self.places[..], &self.keys[..], self.shift);
        for (index, values) in found.iter_mut().zip(values.chunks(width)) {
            let key = ordered_bits(values[0]) >> shift;
            let known = usize::from(places[Self::home(key, places.len())]).wrapping_sub(1);
            *index = if keys.get(known) == Some(&key) { known * classes } else { usize::MAX / 2 };
        }
        for (row, (&index, &(class, weight))) in found.iter().zip(rows).enumerate() {
            match self.counts.get_mut(index + class) {
                Some(count) => *count += weight,
                None => others.push(row),
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, value: f64, (class, weight): (usize, f64), classes: usize) {
        let key = ordered_bits(value) >> self.shift;
        let place = self.place(key);
        if self.places[place] == 0 {
            self.keys.push(key);
            self.counts.resize(self.keys.len() * classes, 0.0);
            self.places[place] = self.keys.len() as u16;
        }
        self.counts[(usize::from(self.places[place]) - 1) * classes + class] += weight;
        if self.keys.len() > MOST_KEYS || 4 * self.keys.len() > self.places.len() {
            *self = Self::new(self.histogram(classes));
        }
    }
}

/// Goes through each block column by column, so that one hash table at a time is in the cache.
pub fn count(stats: &mut Histograms, batch: Batch) -> Suspect {
    let (classes, width) = (stats.classes.max(1), batch.matrix.width());
    let mut counters: Vec<Counter> = stats.columns.drain(..).map(Counter::new).collect();
    let (mut buffer, mut rows, mut suspect) = (Vec::new(), Vec::new(), false);
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for (range, block) in batch.matrix.blocks(((1 << 15) / width.max(1)).max(1)) {
        rows.clear();
        rows.extend(range.map(|row| (batch.classes[row] as usize, batch.weight(row))));
        found.resize(rows.len(), 0);
        let (values, (mut upcoming, lines)) = (block.dense(&mut buffer), block.following());
        for (column, counter) in counters.iter_mut().enumerate() {
            upcoming.advance(lines / width);
            counter.add_known(&values[column..], width, &rows, classes, &mut found, &mut others);
            for row in others.drain(..) {
                let value = values[row * width + column];
                suspect |= value.is_infinite();
                if value.is_finite() && rows[row].1 > 0.0 {
                    counter.add(value, rows[row], classes);
                }
            }
        }
    }
    stats.columns.extend(counters.iter().map(|counter| counter.histogram(classes)));
    suspect
}

struct Bins {
    cuts: Vec<Cuts>,
    starts: Vec<u32>,
    /// The first cuts of all columns, then the second, and so on, if no column has many.
    levels: Option<Vec<f64>>,
}

impl Locator for Bins {
    fn starts(&self) -> &[u32] {
        &self.starts
    }

    fn locate(&self, column: usize, value: f64) -> u32 {
        self.starts[column] + self.cuts[column].find(value) as u32
    }

    #[inline(always)]
    fn locate_row(&self, values: &[f64], slots: &mut [u32]) {
        let Some(levels) = &self.levels else {
            for ((slot, &value), (cuts, start)) in
                slots.iter_mut().zip(values).zip(self.cuts.iter().zip(&self.starts))
            {
                *slot = start + cuts.find(value) as u32;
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
    const MOST_LEVELS: usize = 12;
    let (classes, columns) = (source.classes(), &source.stats.columns);
    let cuts = |column: usize| {
        Cuts::new(if source.keeps(column) { cut(&columns[column]) } else { Vec::new() })
    };
    let cuts: Vec<Cuts> = (0..source.width).map(cuts).collect();
    let depth = cuts.iter().map(|cuts| cuts.bins() - 1).max().unwrap_or(0);
    let level = |level| {
        cuts.iter().map(move |cuts| cuts.as_slice().get(level).copied().unwrap_or(f64::INFINITY))
    };
    let levels = (depth <= MOST_LEVELS).then(|| (0..depth).flat_map(level).collect());
    let fill = |bins: &Bins, column: usize, weights: &mut [f64]| {
        for (index, counts) in columns[column].counts.chunks(classes).enumerate() {
            let bin = bins.cuts[column].find(columns[column].range(index).0);
            weights[bin * classes..]
                .iter_mut()
                .zip(counts)
                .for_each(|(weight, count)| *weight += count);
        }
    };
    let bins = Bins { starts: starts(cuts.iter().map(Cuts::bins)), cuts, levels };
    Box::new(LookupScorer::new::<F>(bins, classes, source.smoothing.alpha, fill))
}
