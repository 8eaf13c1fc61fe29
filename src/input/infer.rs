//! Deciding what each column of a training file is for.

use super::{
    Column, ColumnType, Log, ReadOptions, Schema, cell::Spelling, listed, profile::Profile, quoted,
    shape::Shape,
};
use crate::error::Result;

/// Words in a column, on average, from which its text outweighs the other columns.
const WORDS_OF_A_MESSAGE: f64 = 6.0;

/// What the caller wants of the features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wish {
    /// Text, or numbers if the table is mostly zeros and never negative, or else `Mixed`.
    Any,
    /// Each column as what it is, with columns of 0 and 1 as flags.
    Mixed,
    /// Each column as what it is, and no text.
    Table,
    /// Text, or else numbers and flags.
    Numbers,
    /// Text, or else every column as categories.
    Categories,
    Text,
}

/// The index of a column given by name or by position from 1.
pub fn find_column(names: &[String], wanted: &str) -> Option<usize> {
    let by_name = names.iter().position(|name| name == wanted);
    let by_any_case =
        || names.iter().position(|name| name.to_lowercase() == wanted.trim().to_lowercase());
    let by_position =
        || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    by_name.or_else(by_any_case).or_else(by_position)
}

pub fn expect_column(names: &[String], wanted: &str, log: &Log) -> Result<usize> {
    let known = || listed(names.iter().map(String::as_str));
    find_column(names, wanted).ok_or_else(|| {
        log.error(
            None,
            None,
            format!(
                "there is no column {}; the {} columns are {}",
                quoted(wanted),
                names.len(),
                known()
            ),
        )
    })
}

struct Survey<'a, 't> {
    shape: &'a Shape<'t>,
    names: &'a [String],
    profiles: Vec<Profile<'a>>,
    /// The types that the user set.
    types: Vec<Option<ColumnType>>,
}

/// The schema, without categories yet, and whether the features are mostly zeros and never negative.
pub fn infer(
    shape: &Shape,
    names: &[String],
    spelling: &Spelling,
    options: &ReadOptions,
    wish: Wish,
    log: &mut Log,
) -> Result<(Schema, bool)> {
    let profiles =
        (0..shape.width).map(|column| Profile::new(shape.cells(column), spelling)).collect();
    let mut survey = Survey { shape, names, profiles, types: vec![None; shape.width] };
    for (column, kind) in &options.types {
        survey.types[expect_column(names, column, log)?] = Some(*kind);
    }
    let ignored = options
        .ignored
        .iter()
        .map(|column| expect_column(names, column, log))
        .collect::<Result<Vec<_>>>()?;
    let chosen_label =
        options.label.as_ref().map(|column| expect_column(names, column, log)).transpose()?;
    let mut features: Vec<usize> = (0..shape.width)
        .filter(|column| !ignored.contains(column) && Some(*column) != chosen_label)
        .collect();
    survey.drop_useless(&mut features, log);
    // Of a message and one other column, the other is the label, wherever it stands.
    let is_message = |column: usize| match survey.types[column] {
        Some(kind) => kind == ColumnType::Text,
        None => features.len() == 2 && survey.profiles[column].guess(false) == ColumnType::Text,
    };
    let first_candidate = features.iter().position(|&column| !is_message(column));
    let label = chosen_label.or_else(|| first_candidate.map(|first| features.remove(first)));
    let Some(label) = label.filter(|_| !features.is_empty()) else {
        let remedy = if shape.width == 1 {
            "only one column was found; set --delimiter"
        } else {
            "--type keeps a column that was left out"
        };
        return Err(log.error(
            None,
            None,
            format!("a label and at least one feature are needed: {remedy}"),
        ));
    };
    survey.check_label(label, log)?;
    // A name such as `1` wins over that position, which the user may have meant.
    let position = options.label.as_ref().and_then(|wanted| wanted.parse::<usize>().ok());
    if position.is_some_and(|position| position != label + 1 && position <= names.len()) {
        log.note(format!(
            "the labels are in the column named {}, at position {}",
            quoted(&names[label]),
            label + 1
        ));
    } else if chosen_label.is_none() {
        log.note(format!("the labels are in {} (--label names another)", quoted(&names[label])));
    }
    let mut columns = survey.choose_text(&features, wish, log)?;
    let is_sparse = survey.is_sparse(&columns);
    for column in &mut columns {
        column.kind = survey.adapt(
            column,
            if wish == Wish::Any && !is_sparse { Wish::Mixed } else { wish },
            log,
        )?;
    }
    let schema = Schema {
        label: names[label].clone(),
        label_position: label + 1,
        columns,
        file_columns: shape.width,
        has_header: shape.header.is_some(),
        keep_case: options.keep_case,
        missing: options.missing.clone(),
    };
    Ok((schema, is_sparse))
}

impl Survey<'_, '_> {
    fn listed(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| &*self.names[column]))
    }

    fn drop_useless(&self, features: &mut Vec<usize>, log: &mut Log) {
        let given = |column: usize| self.shape.header.as_ref().map(|names| &*names[column]);
        let is_margin = |column: usize| {
            given(column).map_or(column == 0, str::is_empty)
                && self.shape.cells(column).all(str::is_empty)
        };
        let ids: Vec<usize> = features
            .iter()
            .copied()
            .filter(|&column| {
                self.types[column].is_none() && self.profiles[column].is_id(given(column), column)
            })
            .collect();
        if !ids.is_empty() {
            log.note(format!(
                "left out as an id or index: {} (--type keeps a column)",
                self.listed(&ids)
            ));
        }
        features.retain(|&column| {
            ids.binary_search(&column).is_err()
                && (self.types[column].is_some() || !is_margin(column))
        });
    }

    fn check_label(&self, label: usize, log: &Log) -> Result<()> {
        let profile = &self.profiles[label];
        let distinct = profile.distinct();
        let what = if profile.is_continuous() {
            "continuous numbers"
        } else if !profile.is_numeric()
            && 2 * distinct > profile.cells.len()
            && (distinct > 30 || (distinct > 2 && profile.words() >= 3.0))
        {
            "free text"
        } else {
            return Ok(());
        };
        if self.types[label] == Some(ColumnType::Category) {
            return Ok(());
        }
        let cause = format!(
            "the labels look like {what} ({distinct} values in {} rows); choose the column of classes with --label, or keep this one with --type {}=category",
            profile.cells.len(),
            label + 1
        );
        Err(log.error(None, Some(&self.names[label]), cause))
    }

    /// Keeps one column of text, or all that are not text.
    fn choose_text(&self, features: &[usize], wish: Wish, log: &mut Log) -> Result<Vec<Column>> {
        let kind = |column: usize| {
            self.types[column].unwrap_or_else(|| self.profiles[column].guess(features.len() == 1))
        };
        let mut columns: Vec<Column> = features
            .iter()
            .map(|&column| Column {
                name: self.names[column].clone(),
                position: column + 1,
                kind: kind(column),
                categories: Vec::new(),
            })
            .collect();
        let chosen: Vec<usize> = features
            .iter()
            .copied()
            .filter(|&column| self.types[column] == Some(ColumnType::Text))
            .collect();
        let texts: Vec<usize> = columns
            .iter()
            .filter(|column| column.kind == ColumnType::Text)
            .map(|column| column.position - 1)
            .collect();
        let words = |column: &usize| self.profiles[*column].words();
        let wordiest = |columns: &[usize]| {
            columns.iter().copied().max_by(|a, b| words(a).total_cmp(&words(b)))
        };
        let wants_table = matches!(wish, Wish::Mixed | Wish::Table);
        let text = match chosen[..] {
            [_, _, ..] => {
                return Err(log.error(
                    None,
                    None,
                    format!("only one column can be text, not {}", self.listed(&chosen)),
                ));
            }
            [only] => Some(only),
            [] if wish == Wish::Text => wordiest(features),
            [] => wordiest(&texts).filter(|column| {
                texts.len() == features.len()
                    || (!wants_table && words(column) >= WORDS_OF_A_MESSAGE)
            }),
        };
        let Some(text) = text else {
            if !texts.is_empty() {
                log.note(format!(
                    "left out as free text: {} (--text classifies by one; --type keeps it)",
                    self.listed(&texts)
                ));
            }
            columns.retain(|column| column.kind != ColumnType::Text);
            return Ok(columns);
        };
        if wants_table {
            return Err(log.error(
                None,
                Some(&self.names[text]),
                "this is text, which neither a table of numbers nor a mixed model can take",
            ));
        }
        let others: Vec<usize> =
            features.iter().copied().filter(|&column| column != text).collect();
        if !others.is_empty() {
            let name = quoted(&self.names[text]);
            log.note(format!(
                "classifying by the text of {name} alone, without {} (--ignore it to use those)",
                self.listed(&others)
            ));
        }
        Ok(vec![Column {
            name: self.names[text].clone(),
            position: text + 1,
            kind: ColumnType::Text,
            categories: Vec::new(),
        }])
    }

    fn is_sparse(&self, columns: &[Column]) -> bool {
        let (mut zeros, mut cells) = (0, 0);
        for column in columns {
            let profile = &self.profiles[column.position - 1];
            if !matches!(column.kind, ColumnType::Number | ColumnType::Flag)
                || profile.numbers.iter().any(|&value| value < 0.0)
            {
                return false;
            }
            zeros += profile.numbers.iter().filter(|&&value| value == 0.0).count();
            zeros +=
                profile.cells.iter().filter(|cell| super::cell::flag(cell) == Some(0.0)).count();
            cells += profile.cells.len();
        }
        2 * zeros > cells
    }

    /// The type that a column gets for the model that it will serve.
    fn adapt(&self, column: &Column, wish: Wish, log: &Log) -> Result<ColumnType> {
        let (profile, is_set) =
            (&self.profiles[column.position - 1], self.types[column.position - 1].is_some());
        let refuse = |cell: &str, cause: String| {
            let row = self.shape.rows.iter().find(|row| row.cell(column.position - 1) == cell);
            Err(log.error(
                row.map(|row| self.shape.line_of(row)),
                Some(&column.name),
                format!("{} {cause}", quoted(cell)),
            ))
        };
        match (column.kind, wish) {
            (ColumnType::Text, _) => Ok(ColumnType::Text),
            (_, Wish::Categories) => Ok(ColumnType::Category),
            (ColumnType::Category, _) if !is_set && profile.dressed_number().is_some() => {
                let remedy = format!(
                    "save plain numbers, or use --type {0}=category or --ignore {0}",
                    column.position
                );
                refuse(
                    profile.dressed_number().unwrap_or_default(),
                    format!("is a number with a unit or separators; {remedy}"),
                )
            }
            (ColumnType::Category, Wish::Numbers) => {
                let cell = profile
                    .cells
                    .iter()
                    .find(|cell| !super::cell::is_number(cell))
                    .or(profile.cells.first());
                refuse(
                    cell.unwrap_or(&""),
                    format!(
                        "is a category, and this model takes numbers; use --model mixed or --ignore {}",
                        column.position
                    ),
                )
            }
            (ColumnType::Number, Wish::Mixed)
                if !is_set
                    && profile.is_binary()
                    && profile.numbers.contains(&0.0)
                    && profile.numbers.contains(&1.0) =>
            {
                Ok(ColumnType::Flag)
            }
            (kind, _) => Ok(kind),
        }
    }
}
