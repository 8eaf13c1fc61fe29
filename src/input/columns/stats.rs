//! What the cells of one column say about it, in bounded memory.

use std::hash::BuildHasher;

use foldhash::{HashSet, quality::FixedState};

use crate::input::{
    cell::{
        date,
        number::{self, Number, is_padded, is_symbol},
        readings::Votes,
        word::{count_words, flag, is_placeholder},
    },
    schema::ColumnType,
};

/// Cells are told apart, and their words counted, until so many differ.
const MOST_DISTINCT: usize = 1 << 13;
/// The most words that can stand among the values of a column.
const MOST_WORDS: usize = 8;
/// So few values, such as `2 doors` and `4 doors`, are categories rather than measurements.
const FEW_VALUES: usize = 12;

/// The first few different things, and how often each occurs.
#[derive(Clone, Default)]
struct Few(Vec<(String, u64)>);

impl Few {
    fn add(&mut self, thing: &str, count: u64) {
        match self.0.iter().position(|(known, _)| known.eq_ignore_ascii_case(thing)) {
            Some(place) => self.0[place].1 += count,
            None if self.0.len() <= MOST_WORDS => self.0.push((thing.into(), count)),
            None => {}
        }
    }
}

/// All counts are of cells that are not missing.
#[derive(Clone, Default)]
pub struct ColumnStats {
    pub filled: u64,
    digests: HashSet<u64>,
    /// The cells that were told apart, and the words in them.
    compared: u64,
    word_count: u64,
    placeholders: u64,
    pub flags: u64,
    /// Cells that are neither numbers nor dates.
    words: Few,

    /// Numbers with a unit such as `mm`. Among bare ones, they are words.
    measures: u64,
    measure_cells: Few,
    /// Other numbers, which the rest is about.
    pub numbers: u64,
    units: Few,
    pub decimals: Votes,
    /// Whether some cell has a point and a comma, or two of either.
    pub is_grouped: bool,
    /// The last cell such as `1.234`: its mark and its digits, and how often those changed.
    pub unclear: Option<(char, f64)>,
    pub unclear_values: u64,
    /// The size of the largest other number.
    pub largest: f64,
    pub has_fractions: bool,
    pub is_beyond_binary: bool,
    padded: u64,
    /// The last number and its length, and how often either did not follow from the one before.
    last: Option<(f64, usize)>,
    pub jumps: u64,
    length_changes: u64,

    dates: u64,
    pub day_orders: Votes,
    pub has_times: bool,
}

impl ColumnStats {
    /// Of cells, each with the number of times that it occurs.
    pub fn of<'c>(cells: impl Iterator<Item = (&'c str, u64)>) -> Self {
        let mut stats = Self::default();
        cells.for_each(|(cell, count)| stats.add(cell, count));
        stats
    }

    pub fn add(&mut self, cell: &str, count: u64) {
        self.filled += count;
        let number = number::read(cell);
        if self.digests.len() < MOST_DISTINCT {
            self.digests.insert(FixedState::default().hash_one(cell));
            self.compared += count;
            self.word_count += if number.is_none() { count * count_words(cell) as u64 } else { 0 };
        }
        if let Some(number) = number {
            self.add_number(cell, number, count);
        } else if let Some(readings) = date::read(cell) {
            self.dates += count;
            self.day_orders.add(readings);
            let mut moments = readings.0.iter().flatten();
            self.has_times |= moments.any(|moment| moment.local.time() != jiff::civil::Time::MIN);
        } else if is_placeholder(cell) {
            self.placeholders += count;
        } else {
            self.flags += if flag(cell).is_some() { count } else { 0 };
            self.words.add(cell, count);
        }
    }

    fn add_number(&mut self, cell: &str, Number { readings, unit }: Number, count: u64) {
        let [with_point, with_comma] = readings.0;
        let value = with_point.or(with_comma).unwrap_or_default();
        self.decimals.add(readings);
        if value != 0.0 {
            self.units.add(unit, count);
        }
        if readings.is_unclear() {
            let unclear = Some((if cell.contains(',') { ',' } else { '.' }, value));
            self.unclear_values +=
                u64::from(std::mem::replace(&mut self.unclear, unclear) != unclear);
        } else {
            self.largest = self.largest.max(value.abs());
            self.is_grouped |= value.abs() >= 1000.0 && cell.matches(['.', ',']).count() > 1;
        }
        if !is_symbol(unit) {
            self.measures += count;
            return self.measure_cells.add(cell, count);
        }
        self.numbers += count;
        self.has_fractions |= value.fract() != 0.0 || !unit.is_empty();
        self.is_beyond_binary |= value != 0.0 && value != 1.0;
        self.padded += if is_padded(cell) { count } else { 0 };
        if let Some((last, length)) = self.last.replace((value, cell.len())) {
            self.jumps += u64::from(value != last + 1.0);
            self.length_changes += u64::from(cell.len() != length);
        }
    }

    pub fn distinct(&self) -> usize {
        self.digests.len()
    }

    /// The distinct cells, as a share of all.
    pub fn variety(&self) -> f64 {
        self.distinct() as f64 / self.compared.max(1) as f64
    }

    pub fn mean_words(&self) -> f64 {
        self.word_count as f64 / self.compared.max(1) as f64
    }

    /// Whether its numbers with a unit are measurements, and not names such as the seat `12A`.
    fn is_measured(&self) -> bool {
        self.distinct() > FEW_VALUES
            && self.measure_cells.0.len() > MOST_WORDS
            && self.units.0.len() <= 3
    }

    /// The commonest unit. Beside bare numbers, one such as `k` would change what they mean.
    pub fn unit(&self) -> &str {
        let is_bare = self.units.0.iter().any(|(unit, _)| unit.is_empty());
        let units = self
            .units
            .0
            .iter()
            .filter(|(unit, _)| is_symbol(unit) || (self.is_measured() && !is_bare));
        units.max_by_key(|(_, count)| count).map_or("", |(unit, _)| unit)
    }

    fn words(&self) -> impl Iterator<Item = &(String, u64)> {
        self.words.0.iter().chain(self.measure_cells.0.iter().filter(|_| !self.is_measured()))
    }

    /// In alphabetical order. A word that occurs once may be a slip.
    pub fn recurring_words(&self) -> Vec<String> {
        let recurring = self.words().filter(|(_, count)| *count > 1).take(MOST_WORDS);
        let mut words: Vec<String> = recurring.map(|(word, _)| word.clone()).collect();
        words.sort();
        words
    }

    /// Whether so many numbers or dates make a column of them. The other cells are then words or slips.
    fn are_enough(&self, values: u64) -> bool {
        let others = self.filled - self.placeholders - values;
        let has_few_words = self.words().count() <= MOST_WORDS;
        let are_varied = self.distinct() > FEW_VALUES + MOST_WORDS;
        values > 9 * others || (has_few_words && values > 0 && (values > others || are_varied))
    }

    /// Whether its numbers are all written with one length, as codes are.
    pub fn has_one_length(&self) -> bool {
        self.length_changes == 0
    }

    /// Whether it holds codes such as `02134`. No one writes a quantity so, but for a slip.
    pub fn is_padded(&self) -> bool {
        !self.has_fractions
            && self.padded > 0
            && (self.has_one_length() || 10 * self.padded >= self.numbers)
    }

    /// `is_alone` says that there is no other feature.
    pub fn kind(&self, is_alone: bool) -> ColumnType {
        let numbers = self.numbers + if self.is_measured() { self.measures } else { 0 };
        let words = self.mean_words();
        let is_varied =
            self.variety() > 0.5 || (self.distinct() > 200 && (is_alone || words >= 2.5));
        if self.flags > 0 && !self.is_beyond_binary && self.flags + self.numbers == self.filled {
            ColumnType::Flag
        } else if self.filled == 0 || self.are_enough(numbers) {
            ColumnType::Number
        } else if self.are_enough(self.dates) {
            ColumnType::Date
        } else if (is_alone && words >= 3.0) || (is_varied && words >= 1.5) {
            ColumnType::Text
        } else {
            ColumnType::Category
        }
    }
}
