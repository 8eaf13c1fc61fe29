//! How a column writes its numbers or dates.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::cell::{
    date::{self, Moment},
    number::{self, Number, is_symbol},
    readings::Readings,
    word::{flag, tidy},
};
use super::log::quoted;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Format {
    /// `None` if nothing shows it, and in a saved model for numbers as programs write them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal_comma: Option<bool>,
    /// Whether the other mark groups thousands.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub grouped: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day_first: Option<bool>,
    /// The words that recur among the values. Each has a flag of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,
    /// Whether this file writes 1 and 0 as yes and no.
    #[serde(skip)]
    pub has_flags: bool,
    /// Whether some cell of this file could be read in two ways, so that the way must not change.
    #[serde(skip)]
    pub is_settled: bool,
}

/// Why a cell has no value.
#[derive(Clone, Copy, PartialEq)]
pub enum Misfit {
    NoValue,
    /// It can be read in two ways.
    Unclear,
    /// It can be read, but not as the other cells are.
    OtherWay,
    OtherUnit,
}

impl Misfit {
    /// What to say of a cell that is [`Unclear`](Self::Unclear) or written in the other way.
    pub fn of_two_ways(self, cell: &str) -> String {
        let (doubt, way, option) = match date::read(cell) {
            Some(_) => ("have the day or the month first", "order", "--dates dmy or --dates mdy"),
            None => ("be a fraction or thousands", "decimal mark", "--decimal , or --decimal ."),
        };
        let cell = quoted(cell);
        match self {
            Self::Unclear => format!("{cell} could {doubt}; say which with {option}"),
            _ => format!("{cell} has another {way} than its column; mend it, or use {option}"),
        }
    }
}

impl Format {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The short cut to [`number`](Self::number) for a cell that is nothing but digits and their mark.
    #[inline]
    pub fn plain_number(&self, cell: &str) -> Option<f64> {
        match self.decimal_comma? {
            _ if self.unit == "%" => None,
            false => number::plain(cell),
            true if cell.contains('.') => None,
            true if cell.contains(',') => number::plain(&cell.replace(',', ".")),
            true => number::plain(cell),
        }
    }

    pub fn number(&self, cell: &str) -> Result<f64, Misfit> {
        let Some(Number { readings, unit }) = number::read(cell) else {
            return flag(cell).filter(|_| self.has_flags).ok_or(Misfit::NoValue);
        };
        if !(unit.is_empty() || unit == self.unit || (self.unit.is_empty() && is_symbol(unit))) {
            return Err(Misfit::OtherUnit);
        }
        let value = chosen(readings, self.decimal_comma)?;
        // Beside `12%`, a bare 12 is hardly 1200%.
        let lacks_sign = self.unit == "%" && unit.is_empty() && value.abs() > 1.0;
        if lacks_sign { Err(Misfit::OtherUnit) } else { Ok(value) }
    }

    /// A label or a category. If it is a number, it gets a decimal point, as in any other file.
    #[inline]
    pub fn name<'c>(&self, cell: &'c str) -> Cow<'c, str> {
        let cell = tidy(cell);
        let has_comma = self.decimal_comma == Some(true) && cell.contains(',');
        let with_point = has_comma.then(|| cell.replace(',', "."));
        with_point.filter(|number| number::plain(number).is_some()).map_or(cell, Cow::Owned)
    }

    pub fn moment(&self, cell: &str) -> Result<Moment, Misfit> {
        chosen(date::read(cell).ok_or(Misfit::NoValue)?, self.day_first)
    }
}

fn chosen<T: Copy + PartialEq>(readings: Readings<T>, way: Option<bool>) -> Result<T, Misfit> {
    let misfit = match readings.only_way() {
        Some(_) => Misfit::OtherWay,
        None if readings.is_unclear() => Misfit::Unclear,
        None => Misfit::NoValue,
    };
    readings.under(way).ok_or(misfit)
}
