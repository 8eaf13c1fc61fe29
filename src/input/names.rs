//! Labels and categories: one value, however it is spelled.

use std::{cmp::Ordering, collections::BTreeSet, fmt, sync::Arc};

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::{cell::number, quoted};

/// A label as a file spells it. Numbers come first, in numeric order, and then words, in
/// alphabetical order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Class(Arc<str>);

impl Class {
    /// The class of this name.
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A number that is short enough for `f64` to tell it from its neighbours.
fn short_number(name: &str) -> Option<f64> {
    number(name, false).filter(|_| name.len() <= 15).map(|value| value + 0.0)
}

fn natural_order(a: &str, b: &str) -> Ordering {
    if a == b {
        return Ordering::Equal;
    }
    let value = |name| short_number(name).unwrap_or(f64::INFINITY);
    let by_letters =
        || a.chars().flat_map(char::to_lowercase).cmp(b.chars().flat_map(char::to_lowercase));
    value(a).total_cmp(&value(b)).then_with(by_letters).then_with(|| a.cmp(b))
}

impl Ord for Class {
    fn cmp(&self, other: &Self) -> Ordering {
        natural_order(&self.0, &other.0)
    }
}

impl PartialOrd for Class {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl linfa::Label for Class {}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl serde::Serialize for Class {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> serde::Deserialize<'de> for Class {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(deserializer)?.into()))
    }
}

/// Gives each value a code, in order of arrival, and keeps the first spelling as its name.
#[derive(Clone, Debug)]
pub struct Names {
    keep_case: bool,
    names: Vec<String>,
    codes: HashMap<String, usize>,
    /// A few spellings that were read as another.
    respelled: BTreeSet<(String, usize)>,
}

impl Names {
    pub fn new<'a>(keep_case: bool, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self {
            keep_case,
            names: Vec::new(),
            codes: HashMap::default(),
            respelled: BTreeSet::new(),
        };
        names.into_iter().for_each(|name| _ = all.add(name));
        all.respelled.clear();
        all
    }

    /// The values of some cells, each under its commonest spelling.
    pub fn commonest<'a>(keep_case: bool, cells: impl Iterator<Item = &'a str>) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::default();
        cells.for_each(|cell| *counts.entry(cell).or_default() += 1);
        let mut counts: Vec<_> = counts.into_iter().collect();
        // Of equally common spellings, the lower-case one wins.
        counts.sort_by(|a, b| (b.1, b.0).cmp(&(a.1, a.0)));
        Self::new(keep_case, counts.into_iter().map(|(cell, _)| cell))
    }

    fn key(&self, spelling: &str) -> String {
        let words = spelling.split_whitespace().collect::<Vec<_>>().join(" ");
        match short_number(&words) {
            Some(value) => format!("{value:e}"),
            None if self.keep_case => words,
            None => words.nfkc().collect::<String>().to_lowercase(),
        }
    }

    pub fn get(&self, spelling: &str) -> Option<usize> {
        self.codes.get(&self.key(spelling)).copied()
    }

    pub fn add(&mut self, spelling: &str) -> usize {
        let next = self.names.len();
        let code = *self.codes.entry(self.key(spelling)).or_insert(next);
        if code == next {
            // `1.0` is how a program writes the label 1.
            let whole = short_number(spelling).filter(|value| {
                spelling.contains('.') && value.fract() == 0.0 && value.abs() < 1e14
            });
            self.names.push(whole.map_or_else(|| spelling.to_owned(), |value| value.to_string()));
        }
        if self.names[code] != spelling && self.respelled.len() < 6 {
            self.respelled.insert((spelling.to_owned(), code));
        }
        code
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class of this spelling, under its known name if it has one.
    pub fn class(&self, spelling: &str) -> Class {
        Class::new(self.get(spelling).map_or(spelling, |code| &self.names[code]))
    }

    /// The names of `codes` in natural order, and the place of each code among them.
    pub fn sorted(&self, codes: impl IntoIterator<Item = usize>) -> (Vec<String>, Vec<usize>) {
        let mut codes: Vec<usize> = codes.into_iter().collect();
        codes.sort_by(|&a, &b| natural_order(&self.names[a], &self.names[b]));
        let mut places = vec![0; self.names.len()];
        codes.iter().enumerate().for_each(|(place, &code)| places[code] = place);
        (codes.into_iter().map(|code| self.names[code].clone()).collect(), places)
    }

    /// Warns of two values that differ only in the punctuation at their end, and stay apart.
    pub fn near_miss(&self, column: &str) -> Option<String> {
        let twin = |name: &String| {
            self.get(name.strip_suffix(['.', ',', ';', ':', '!'])?)
                .filter(|&code| self.names[code] != *name)
        };
        let (name, code) = self.names.iter().find_map(|name| Some((name, twin(name)?)))?;
        Some(format!(
            "column {}: {} and {} are kept apart",
            quoted(column),
            quoted(name),
            quoted(&self.names[code])
        ))
    }

    /// Says which spellings were read as others, if any were.
    pub fn note(&self, column: &str) -> Option<String> {
        let pair = |(spelling, code): &(String, usize)| {
            format!("{} as {}", quoted(spelling), quoted(&self.names[*code]))
        };
        let pairs: Vec<String> = self.respelled.iter().map(pair).collect();
        let by_case = self.respelled.iter().any(|(spelling, _)| short_number(spelling).is_none())
            && !self.keep_case;
        let remedy = if by_case { " (--keep-case keeps them apart)" } else { "" };
        (!pairs.is_empty())
            .then(|| format!("column {}: read {}{remedy}", quoted(column), pairs.join(", ")))
    }
}
