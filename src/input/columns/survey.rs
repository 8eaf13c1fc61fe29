//! The columns of some rows: their names, their stats, and the formats that follow from those.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::stats::ColumnStats;
use crate::{
    error::Result,
    input::{
        cell::{number, word},
        format::Format,
        log::{Log, listed, quoted},
        options::ReadOptions,
        schema::ColumnType,
        source::Request,
    },
};

/// A key of a JSON object or of a record, with its value.
pub struct Entry<'t> {
    pub key: Cow<'t, str>,
    pub value: Cow<'t, str>,
    /// Whether JSON has it as a number.
    pub is_number: bool,
}

impl<'t> Entry<'t> {
    /// The value in a column of numbers, where JSON's own 1.234 must not pass for a thousand.
    pub fn quantity(&self) -> Cow<'t, str> {
        let is_unclear = || number::read(&self.value).is_some_and(|own| own.readings.is_unclear());
        if self.is_number && is_unclear() { self.value.clone() + "0" } else { self.value.clone() }
    }
}

#[derive(Clone, Default)]
pub struct Survey {
    /// As the file has it, so a name may be empty or come twice.
    pub header: Option<Vec<String>>,
    /// If the rows are objects: the column of each key.
    pub keys: Option<HashMap<String, usize>>,
    pub columns: Vec<ColumnStats>,
    pub rows: usize,
    /// Whether those are all the rows.
    pub is_whole: bool,
    /// Semicolons are what a spreadsheet puts between numbers with a decimal comma.
    pub has_semicolons: bool,
    /// Of missing values, if not the usual ones.
    pub markers: Option<Vec<String>>,
}

impl Survey {
    pub fn new(header: Option<Vec<String>>, width: usize, request: Request) -> Self {
        let saved = || request.purpose.known()?.schema.missing.clone();
        let markers = request.options.missing.clone().or_else(saved);
        Self { header, columns: vec![ColumnStats::default(); width], markers, ..Self::default() }
    }

    pub fn of_objects(request: Request) -> Self {
        Self { keys: Some(HashMap::default()), ..Self::new(Some(Vec::new()), 0, request) }
    }

    fn add_cell(&mut self, column: usize, cell: &str) {
        let cell = word::tidy(cell);
        if !word::is_missing(&cell, self.markers.as_deref()) {
            self.columns[column].add(&cell, 1);
        }
    }

    pub fn add_row(&mut self, cells: &[Cow<str>]) {
        self.rows += 1;
        for (column, cell) in (0..self.columns.len()).zip(cells) {
            self.add_cell(column, cell);
        }
    }

    pub fn add_object(&mut self, entries: &[Entry]) {
        self.rows += 1;
        for entry in entries {
            let column = self.add_key(&entry.key);
            self.add_cell(column, &entry.quantity());
        }
    }

    pub fn add_key(&mut self, key: &str) -> usize {
        let keys = self.keys.get_or_insert_default();
        keys.get(key).copied().unwrap_or_else(|| {
            keys.insert(key.into(), self.columns.len());
            self.header.get_or_insert_default().push(key.into());
            self.columns.push(ColumnStats::default());
            self.columns.len() - 1
        })
    }

    /// Whether a column has neither a name nor a value, as those beside a spreadsheet's table.
    pub fn is_margin(&self, column: usize) -> bool {
        self.columns[column].filled == 0
            && self.header.as_ref().is_none_or(|names| names[column].is_empty())
    }

    /// A distinct name for each column.
    pub fn names(&self) -> ColumnNames {
        let mut seen = HashSet::default();
        let name = |column: usize| {
            let given = self.header.as_ref().map_or("", |names| &names[column]);
            let mut name = given.split_whitespace().collect::<Vec<_>>().join(" ");
            if name.is_empty() {
                name = format!("column {}", column + 1);
            }
            while !seen.insert(name.clone()) {
                name = format!("{name} (column {})", column + 1);
            }
            name
        };
        ColumnNames((0..self.columns.len()).map(name).collect())
    }

    /// The way of writing that all columns of a kind agree on, of those that show one.
    fn habit(&self, kind: ColumnType, way: fn(&ColumnStats) -> Option<bool>) -> Option<bool> {
        let shown = |stats| way(stats).filter(|_| stats.kind(false) == kind);
        let mut ways = self.columns.iter().filter_map(shown);
        ways.next().filter(|&first| ways.all(|way| way == first))
    }

    /// Gives the format of a column in this file, from the one that a model has saved. What a column
    /// shows goes before what the others do, and that before what was saved.
    pub fn formats(&self, options: &ReadOptions) -> impl Fn(usize, &Format) -> Format {
        let usual_mark = self.habit(ColumnType::Number, |stats| stats.decimals.winner);
        let usual_order = self.habit(ColumnType::Date, |stats| stats.day_orders.winner);
        move |column, saved| {
            let stats = &self.columns[column];
            let mark = stats.decimals.winner.or(self.by_thousands(stats)).or(usual_mark);
            let order = stats.day_orders.winner.or(usual_order);
            let decimal_comma = options.decimal_comma.or(mark).or(self.by_custom(stats, saved));
            let day_first = options.day_first.or(order).or(saved.day_first);
            Format {
                decimal_comma,
                day_first,
                is_settled: (stats.decimals.unclear > 0 && decimal_comma.is_some())
                    || (stats.day_orders.unclear > 0 && day_first.is_some()),
                has_flags: stats.flags > 0 && !stats.is_beyond_binary,
                ..saved.clone()
            }
        }
    }

    /// `1.966` beside `700` is a thousand, since among fractions some would have one or two places.
    fn by_thousands(&self, stats: &ColumnStats) -> Option<bool> {
        let (mark, _) = stats.unclear?;
        // A program may fill the gaps among whole numbers with a mean such as 123.456.
        let is_plausible = mark == ',' || self.has_semicolons || stats.unclear_values >= 10;
        (is_plausible && (100.0..1000.0).contains(&stats.largest)).then_some(mark == '.')
    }

    /// Whether the decimal mark is a comma, where no cell shows it.
    fn by_custom(&self, stats: &ColumnStats, saved: &Format) -> Option<bool> {
        let is_comma = stats.unclear.is_some_and(|(mark, _)| mark == ',');
        let is_usual = stats.unclear.is_none() || is_comma == self.has_semicolons;
        let as_saved = saved.decimal_comma.filter(|&comma| comma == is_comma || saved.grouped);
        as_saved.or(is_usual.then_some(self.has_semicolons))
    }
}

#[derive(Clone, Debug)]
pub struct ColumnNames(pub Vec<String>);

impl std::ops::Deref for ColumnNames {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl ColumnNames {
    /// The index of a column given by name, by position from 1, or as `last`.
    pub fn find(&self, wanted: &str) -> Option<usize> {
        let folded = wanted.trim().to_lowercase();
        let by_any_case = || self.iter().position(|name| name.to_lowercase() == folded);
        let position = if wanted == "last" { Some(self.len()) } else { wanted.parse().ok() };
        let by_position = position.filter(|position| (1..=self.len()).contains(position));
        let by_name = self.iter().position(|name| name == wanted);
        by_name.or_else(by_any_case).or(by_position.map(|position| position - 1))
    }

    pub fn expect(&self, wanted: &str, log: &Log) -> Result<usize> {
        self.find(wanted).ok_or_else(|| {
            let (wanted, count) = (quoted(wanted), self.len());
            let known = self.listed(0..count);
            log.refusal(format!("there is no column {wanted}; the {count} columns are {known}"))
        })
    }

    pub fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| &*self[column]))
    }
}
