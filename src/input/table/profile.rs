//! What the first cells of a column say about it.

use foldhash::HashMap;

use super::{
    ColumnType,
    cell::{
        Spelling, flag, is_dressed_number, is_number, is_padded_code, mean_words, without_unit,
    },
};

/// With fewer rows, a column can be all distinct by chance.
const FEWEST_ROWS_FOR_IDS: usize = 20;

pub struct Profile<'a> {
    /// The cells that are not missing.
    pub cells: Vec<&'a str>,
    /// The values of those that are numbers.
    pub numbers: Vec<f64>,
    flag_words: usize,
    /// How often each cell occurs, so that a category is tested once.
    counts: HashMap<&'a str, usize>,
}

impl<'a> Profile<'a> {
    pub fn new(cells: impl Iterator<Item = &'a str>, spelling: &Spelling) -> Self {
        let cells: Vec<&str> = cells.filter(|cell| !spelling.is_missing(cell)).collect();
        let numbers: Vec<f64> = cells.iter().filter_map(|cell| spelling.number(cell)).collect();
        let flag_words = if numbers.len() < cells.len() {
            cells.iter().filter(|cell| flag(cell).is_some()).count()
        } else {
            0
        };
        let mut counts = HashMap::default();
        for &cell in &cells {
            *counts.entry(cell).or_default() += 1;
        }
        Self { cells, numbers, flag_words, counts }
    }

    pub fn distinct(&self) -> usize {
        self.counts.len()
    }

    pub fn words(&self) -> f64 {
        mean_words(self.cells.iter().copied())
    }

    pub fn most(&self, test: impl Fn(&str) -> bool) -> bool {
        let passing = self.counts.iter().filter(|(cell, _)| test(cell));
        2 * passing.map(|(_, count)| count).sum::<usize>() > self.cells.len()
    }

    /// A few bad cells do not change a column's type: the parser names them.
    pub fn is_numeric(&self) -> bool {
        2 * self.numbers.len() > self.cells.len() || self.cells.is_empty() || self.most(is_number)
    }

    pub fn is_whole(&self) -> bool {
        self.numbers.iter().all(|value| value.fract() == 0.0)
    }

    /// A cell such as `02134`, if the column is whole numbers.
    pub fn padded_code(&self) -> Option<&'a str> {
        self.cells
            .iter()
            .copied()
            .find(|cell| is_padded_code(cell))
            .filter(|_| self.is_numeric() && self.is_whole())
    }

    pub fn is_binary(&self) -> bool {
        self.numbers.iter().all(|&value| value == 0.0 || value == 1.0)
    }

    pub fn is_flag_words(&self) -> bool {
        self.flag_words > 0
            && self.is_binary()
            && self.flag_words + self.numbers.len() == self.cells.len()
            && 10 * self.flag_words >= self.cells.len()
    }

    /// A cell such as `$1,200` or `39 mm`, if most are numbers in some such dress.
    pub fn dressed_number(&self) -> Option<&str> {
        // A few values such as "2 doors" and "4 doors" are categories; many are measurements.
        let has_units = self.distinct() > 12;
        let is_dressed = |cell: &str| {
            is_dressed_number(cell) || (has_units && is_dressed_number(without_unit(cell)))
        };
        if !self.most(|cell| is_number(cell) || is_dressed(cell)) {
            return None;
        }
        self.cells.iter().copied().find(|cell| !is_number(cell) && is_dressed(cell))
    }

    /// `is_alone` says that there is no other feature.
    pub fn guess(&self, is_alone: bool) -> ColumnType {
        if self.is_flag_words() {
            return ColumnType::Flag;
        }
        if self.is_numeric() {
            return ColumnType::Number;
        }
        let words = self.words();
        let distinct = self.distinct();
        let is_varied = distinct > 200 || 2 * distinct > self.cells.len();
        let is_text = if is_alone {
            words >= 3.0 || (words >= 1.5 && is_varied)
        } else {
            words >= 2.5 && is_varied
        };
        if is_text { ColumnType::Text } else { ColumnType::Category }
    }

    /// Whether the column only tells rows apart. `name` is as the header has it. `is_spread` says
    /// that the cells are runs from all over the file.
    pub fn is_id(&self, name: Option<&str>, column: usize, is_spread: bool) -> bool {
        let is_distinct = || self.distinct() == self.cells.len();
        let is_long = self.cells.len() >= FEWEST_ROWS_FOR_IDS;
        if self.cells.is_empty() || !self.is_whole() {
            return false;
        }
        match name {
            // A bootstrap or a concatenation repeats its index.
            Some(name) if name.starts_with("Unnamed: 0") || (name.is_empty() && column == 0) => {
                is_distinct() || self.distinct() > FEWEST_ROWS_FOR_IDS
            }
            Some(name) if is_id_name(name) && self.words() < 2.0 => {
                10 * self.distinct() >= 9 * self.cells.len() && self.cells.len() > 1
            }
            _ if self.is_numeric() => {
                let jumps = self.numbers.windows(2).filter(|pair| pair[0] + 1.0 != pair[1]).count();
                is_long
                    && self.numbers.len() == self.cells.len()
                    && (jumps == 0
                        || (is_spread
                            && 2 * jumps < self.cells.len()
                            && 10 * self.distinct() >= 9 * self.cells.len()))
            }
            _ => is_long && self.words() < 1.5 && self.dressed_number().is_none() && is_distinct(),
        }
    }

    /// Whether the column is a measurement, and so no set of classes. Whole numbers show that only in
    /// the whole file.
    pub fn is_continuous(&self, is_whole_file: bool) -> bool {
        let distinct = self.distinct();
        let rows = self.cells.len();
        let is_fractions =
            !self.is_whole() && (distinct > 20 || (distinct > 2 && 2 * distinct > rows));
        let is_varied = is_whole_file && distinct > 50 && 10 * distinct > rows;
        self.is_numeric() && self.padded_code().is_none() && (is_fractions || is_varied)
    }
}

fn is_id_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    let ends_camel_case = name.ends_with("Id") || name.ends_with("ID");
    ends_camel_case
        || ["id", "uuid", "guid"].contains(&last_word)
        || ["index", "idx", "row", "rowid", "rownames", "#", "no", "no.", "nr", "key"]
            .contains(&&*lower)
}

/// Whether a name says that its column holds the classes.
pub fn is_label_name(name: &str) -> bool {
    ["class", "label", "labels", "target", "outcome", "y"].contains(&&*name.to_lowercase())
}

/// Whether a name says that its numbers are no quantities.
pub fn is_code_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    is_id_name(name)
        || lower.ends_with("code")
        || lower.split([' ', '_', '-', '.']).any(|word| word == "zip")
}
