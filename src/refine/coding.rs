//! The code of a cell: its bin, its category, or whether it is present. And groups of those codes.

use crate::{math::cuts::Cuts, rows::Precision};

/// The last code is for a gap, or a category that the model has not seen.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub enum Coding {
    Cuts(Cuts),
    /// In ascending order.
    Categories(Vec<f64>),
    /// Absent is 0, and present above this threshold is 1.
    Presence(f64),
}

impl Coding {
    /// The number of codes, that of a gap included.
    pub fn codes(&self) -> usize {
        self.gap() + 1
    }

    pub fn gap(&self) -> usize {
        match self {
            Self::Cuts(cuts) => cuts.bins(),
            Self::Categories(values) => values.len(),
            Self::Presence(_) => 2,
        }
    }

    #[inline(always)]
    pub fn code(&self, value: f64, precision: Precision) -> usize {
        match self {
            Self::Cuts(cuts) => cuts.find(value),
            Self::Categories(values) if values.get(value as u32 as usize) == Some(&value) => {
                value as usize
            }
            Self::Categories(values) => values
                .binary_search_by(|known| known.total_cmp(&(value + 0.0)))
                .unwrap_or(values.len()),
            Self::Presence(threshold) => {
                usize::from(value > precision.round(*threshold)) + 2 * usize::from(value.is_nan())
            }
        }
    }
}

/// A column of cells, seen at several levels of detail.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct CodedColumn {
    pub column: usize,
    pub coding: Coding,
    /// For each level, the group of each code. Each level parts the groups of the one before, and
    /// the gap's group is the last. One level more has the codes themselves.
    pub levels: Vec<Vec<u32>>,
}

impl CodedColumn {
    /// The level at which each code is a group.
    pub fn finest(&self) -> usize {
        self.levels.len()
    }

    pub fn groups(&self, level: usize) -> usize {
        self.group(level, self.coding.gap()) + 1
    }

    #[inline(always)]
    pub fn group(&self, level: usize, code: usize) -> usize {
        self.levels.get(level).map_or(code, |groups| groups[code] as usize)
    }

    /// For each group of a level, one of its codes.
    pub fn members(&self, level: usize) -> Vec<usize> {
        let mut members = vec![self.coding.gap(); self.groups(level)];
        for code in 0..self.coding.codes() {
            members[self.group(level, code)] = code;
        }
        members
    }

    #[cfg(feature = "serde")]
    pub fn is_sound(&self, width: usize) -> bool {
        let is_level = |(level, groups): (usize, &Vec<u32>)| {
            groups.len() == self.coding.codes()
                && self.groups(level) <= groups.len() + 1
                && groups.iter().all(|&group| (group as usize) < self.groups(level))
        };
        self.column < width && self.levels.len() < 8 && self.levels.iter().enumerate().all(is_level)
    }
}

/// One side of a table: one of a model's [`CodedColumn`]s at one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Side {
    pub column: usize,
    pub level: usize,
}

impl Side {
    pub fn groups(self, columns: &[CodedColumn]) -> usize {
        columns[self.column].groups(self.level)
    }
}

/// The most columns that one table spans.
pub const MOST_SIDES: usize = 3;

pub fn cell_count(columns: &[CodedColumn], sides: &[Side]) -> usize {
    sides.iter().fold(1, |cells, side| cells.saturating_mul(side.groups(columns)))
}

/// The cell of a table, given the code of each column. The last side changes fastest.
pub fn cell_of(columns: &[CodedColumn], sides: &[Side], code: impl Fn(usize) -> usize) -> usize {
    let mut cell = 0;
    for side in sides {
        let group = columns[side.column].group(side.level, code(side.column));
        cell = cell * side.groups(columns) + group;
    }
    cell
}

/// The group on each side of a cell.
pub fn groups_of(columns: &[CodedColumn], sides: &[Side], mut cell: usize) -> [usize; MOST_SIDES] {
    let mut groups = [0; MOST_SIDES];
    for (group, side) in groups.iter_mut().zip(sides).rev() {
        *group = cell % side.groups(columns);
        cell /= side.groups(columns);
    }
    groups
}
