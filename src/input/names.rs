//! Labels and categories: one value, however it is spelled.

use std::{cmp::Ordering, fmt, sync::Arc};

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::{
    cell::{
        date::place_in_calendar,
        number::{is_padded, plain},
    },
    log::quoted,
};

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
    plain(name).filter(|_| name.len() <= 15).map(|value| value + 0.0)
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

/// Gives each value a code, in order of arrival.
#[derive(Clone, Debug, Default)]
pub struct Names {
    keep_case: bool,
    /// Whether `2.1` and `2.10` are two values.
    is_literal: bool,
    names: Vec<String>,
    /// How many of the names a model has fixed.
    known: usize,
    codes: HashMap<String, usize>,
    /// The code of each spelling, and how often it was read.
    spellings: HashMap<String, (usize, u64)>,
}

impl Names {
    /// A model's names. If two of them are one number, the model was trained to tell them apart.
    pub fn new<'a>(keep_case: bool, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        let build = |is_literal| {
            let mut all = Self { keep_case, is_literal, ..Self::default() };
            for name in names.iter() {
                all.add(name, 0);
            }
            Self { known: all.names.len(), ..all }
        };
        Some(build(false)).filter(|all| all.known == names.len()).unwrap_or_else(|| build(true))
    }

    /// For a column that the user has typed as a category, where a number is just a name.
    pub fn literal(keep_case: bool) -> Self {
        Self { keep_case, is_literal: true, ..Self::default() }
    }

    fn as_number(&self, spelling: &str) -> Option<f64> {
        match spelling {
            _ if self.is_literal || is_padded(spelling) => None,
            // Programs write one value in both ways.
            _ if spelling.eq_ignore_ascii_case("true") && !self.keep_case => Some(1.0),
            _ if spelling.eq_ignore_ascii_case("false") && !self.keep_case => Some(0.0),
            _ => short_number(spelling),
        }
    }

    /// What all spellings of a value have in common.
    pub fn key(&self, spelling: &str) -> String {
        let words = spelling.split_whitespace().collect::<Vec<_>>().join(" ");
        match self.as_number(&words) {
            Some(value) => format!("{value:e}"),
            None if self.keep_case => words,
            None => words.nfkc().collect::<String>().to_lowercase(),
        }
    }

    pub fn get(&self, spelling: &str) -> Option<usize> {
        self.codes.get(&self.key(spelling)).copied()
    }

    /// For values that are looked up and never added: `420` finds `0420` and the other way round,
    /// unless both are there, since spreadsheets drop such zeros.
    pub fn frozen(mut self) -> Self {
        let as_number =
            |(name, code): (&String, usize)| Some((format!("{:e}", short_number(name)?), code));
        let numbers = || self.names.iter().zip(0..).filter_map(as_number);
        let distinct: HashMap<String, usize> = numbers().collect();
        if distinct.len() == numbers().count() {
            self.codes.extend(distinct);
        }
        self
    }

    /// [`get`](Self::get) for [frozen](Self::frozen) names.
    pub fn look_up(&self, spelling: &str) -> Option<usize> {
        let unpadded = || self.codes.get(&format!("{:e}", short_number(spelling)?)).copied();
        let as_spelled = self.spellings.get(spelling).map(|&(code, _)| code);
        as_spelled.or_else(|| self.get(spelling)).or_else(unpadded)
    }

    /// [`add`](Self::add) for a value that is there already.
    pub fn find(&mut self, spelling: &str, count: u64) -> Option<usize> {
        let code = self.look_up(spelling)?;
        self.spellings.entry(spelling.to_owned()).or_insert((code, 0)).1 += count;
        Some(code)
    }

    pub fn add(&mut self, spelling: &str, count: u64) -> usize {
        if let Some((code, total)) = self.spellings.get_mut(spelling) {
            *total += count;
            return *code;
        }
        let next = self.names.len();
        let code = *self.codes.entry(self.key(spelling)).or_insert(next);
        if code == next {
            self.names.push(spelling.to_owned());
        }
        self.spellings.insert(spelling.to_owned(), (code, count));
        code
    }

    /// Names each new value by its commonest spelling; of equal ones, the lower-case one.
    pub fn settle(&mut self) {
        let mut best = vec![(0, ""); self.names.len()];
        for (spelling, &(code, count)) in &self.spellings {
            best[code] = best[code].max((count, spelling));
        }
        // `1.0` is how a program writes the label 1.
        let name = |&(_, spelling): &(u64, &str)| {
            let is_whole =
                |value: &f64| spelling.contains('.') && value.fract() == 0.0 && value.abs() < 1e14;
            self.as_number(spelling)
                .filter(is_whole)
                .map_or_else(|| spelling.to_owned(), |value| value.to_string())
        };
        let new: Vec<String> = best[self.known..].iter().map(name).collect();
        self.names.splice(self.known.., new);
    }

    /// The names that the model did not have.
    pub fn new_names(&self) -> &[String] {
        &self.names[self.known..]
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each spelling, and how often it was read.
    pub fn spellings(&self) -> impl Iterator<Item = (&str, u64)> {
        self.spellings.iter().map(|(spelling, &(_, count))| (&**spelling, count))
    }

    /// The class of this spelling, under its known name if it has one.
    pub fn class(&self, spelling: &str) -> Class {
        Class::new(self.get(spelling).map_or(spelling, |code| &self.names[code]))
    }

    /// The names of `codes` in natural order or that of the calendar, and the place of each code among them.
    pub fn sorted(
        &self,
        codes: impl IntoIterator<Item = usize>,
        is_calendar: bool,
    ) -> (Vec<String>, Vec<usize>) {
        let mut codes: Vec<usize> = codes.into_iter().collect();
        codes.sort_by(|&a, &b| natural_order(&self.names[a], &self.names[b]));
        if is_calendar {
            codes.sort_by_key(|&code| place_in_calendar(&self.names[code]));
        }
        let mut places = vec![0; self.names.len()];
        for (place, &code) in codes.iter().enumerate() {
            places[code] = place;
        }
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
        // A file that writes 1.0 throughout has no two spellings.
        let is_read = |name: &String| self.spellings.get(name).is_some_and(|&(_, count)| count > 0);
        let is_only_tidied = |spelling: &String, name: &String| {
            !is_read(name) && spelling.strip_suffix(".0") == Some(name)
        };
        let mut respelled: Vec<(&String, &String)> = self
            .spellings
            .iter()
            .map(|(spelling, &(code, _))| (spelling, &self.names[code]))
            .filter(|(spelling, name)| spelling != name && !is_only_tidied(spelling, name))
            .collect();
        respelled.sort_unstable();
        respelled.truncate(6);
        let pairs: Vec<String> = respelled
            .iter()
            .map(|(spelling, name)| format!("{} as {}", quoted(spelling), quoted(name)))
            .collect();
        let by_case = !self.keep_case
            && respelled.iter().any(|(spelling, _)| short_number(spelling).is_none());
        let remedy = match (by_case, self.known) {
            (true, _) => " (--keep-case keeps them apart)",
            (false, 0) => " (--type COL=category keeps them apart)",
            (false, _) => "",
        };
        (!pairs.is_empty())
            .then(|| format!("column {}: read {}{remedy}", quoted(column), pairs.join(", ")))
    }
}
