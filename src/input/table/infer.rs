//! Deciding what each column of a training file is for.

use rayon::prelude::*;

use super::{
    Column, ColumnType, Features, Log, ReadOptions, Schema,
    cell::{Spelling, date, is_like_a_date, is_number},
    layout::Sample,
    listed,
    profile::{Profile, is_code_name, is_label_name},
    quoted,
    shape::Shape,
};
use crate::error::Result;

/// Words in a column, on average, from which its text outweighs the other columns.
const WORDS_OF_A_MESSAGE: f64 = 6.0;

/// The index of a column given by name, by position from 1, or as `last`.
pub fn find_column(names: &[String], wanted: &str) -> Option<usize> {
    let by_name = names.iter().position(|name| name == wanted);
    let by_any_case =
        || names.iter().position(|name| name.to_lowercase() == wanted.trim().to_lowercase());
    let by_position =
        || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    by_name
        .or_else(by_any_case)
        .or_else(by_position)
        .or_else(|| names.len().checked_sub(1).filter(|_| wanted == "last"))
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

/// The schema, without categories yet.
pub fn infer(
    shape: &Shape,
    names: &[String],
    spelling: &Spelling,
    options: &ReadOptions,
    wanted: Features,
    sample: Sample,
    log: &mut Log,
) -> Result<Schema> {
    let profiles = (0..shape.width)
        .into_par_iter()
        .map(|column| Profile::new(shape.cells(column), spelling))
        .collect();
    let mut survey = Survey { shape, names, profiles, types: vec![None; shape.width] };
    for (column, kind) in &options.types {
        survey.types[expect_column(names, column, log)?] = Some(*kind);
    }
    let find = |column: &String| expect_column(names, column, log);
    let mut left_out =
        options.ignored.iter().chain(&options.weight).map(find).collect::<Result<Vec<_>>>()?;
    let carried = options.carried().map(find).collect::<Result<Vec<_>>>()?;
    left_out.extend(carried.into_iter().filter(|&column| survey.types[column].is_none()));
    let chosen_label = options.label.as_ref().map(find).transpose()?;
    let mut features: Vec<usize> = (0..shape.width)
        .filter(|column| !left_out.contains(column) && Some(*column) != chosen_label)
        .collect();
    survey.drop_useless(&mut features, sample == Sample::Spread, log);
    let label = chosen_label.or_else(|| survey.guess_label(&features));
    features.retain(|&column| Some(column) != label);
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
    survey.check_label(label, sample == Sample::WholeFile, log)?;
    survey.note_label(label, &features, options, log);
    let mut columns = survey.choose(&features, wanted, options.all_columns, log)?;
    columns.sort_by_key(|column| column.kind.is_text());
    // Beside a text, the family that takes only numbers is that of the text.
    let has_text = columns.last().is_some_and(|column| column.kind.is_text());
    let wanted = if has_text && wanted == Features::Numbers { Features::ByType } else { wanted };
    for column in &mut columns {
        column.kind = survey.adapt(column, wanted, log)?;
    }
    Ok(Schema {
        label: names[label].clone(),
        label_position: label + 1,
        columns,
        file_columns: shape.width,
        has_header: shape.header.is_some(),
        keep_case: options.keep_case,
        missing: options.missing.clone(),
    })
}

impl Survey<'_, '_> {
    fn listed(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| &*self.names[column]))
    }

    fn drop_useless(&self, features: &mut Vec<usize>, is_spread: bool, log: &mut Log) {
        let given = |column: usize| self.shape.header.as_ref().map(|names| &*names[column]);
        let is_margin = |column: usize| {
            given(column).map_or(column == 0, str::is_empty)
                && self.shape.cells(column).all(str::is_empty)
        };
        let ids: Vec<usize> = features
            .iter()
            .copied()
            .filter(|&column| {
                self.types[column].is_none()
                    && self.profiles[column].is_id(given(column), column, is_spread)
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

    fn is_quantity(&self, column: usize) -> bool {
        let profile = &self.profiles[column];
        self.types[column].is_none()
            && profile.is_numeric()
            && profile.padded_code().is_none()
            && profile.distinct() > 2
    }

    /// The first column that is no message, unless it holds quantities and a better one is named
    /// like a label.
    fn guess_label(&self, candidates: &[usize]) -> Option<usize> {
        // Of a message and one other column, the other is the label, wherever it stands.
        let is_message = |column: usize| match self.types[column] {
            Some(kind) => kind.is_text(),
            None => candidates.len() == 2 && self.profiles[column].guess(false).is_text(),
        };
        let first = candidates.iter().copied().find(|&column| !is_message(column))?;
        let is_better = |&column: &usize| {
            is_label_name(&self.names[column])
                && self.profiles[column].distinct() < self.profiles[first].distinct()
        };
        let is_doubtful = self.is_quantity(first) && !is_label_name(&self.names[first]);
        Some(candidates.iter().copied().filter(|_| is_doubtful).find(is_better).unwrap_or(first))
    }

    /// Says where the labels are, unless the user has said so beyond doubt.
    fn note_label(&self, label: usize, features: &[usize], options: &ReadOptions, log: &mut Log) {
        let names = self.names;
        // A name such as `1` wins over that position, which the user may have meant.
        let position = options.label.as_ref().and_then(|wanted| wanted.parse::<usize>().ok());
        if position.is_some_and(|position| position != label + 1 && position <= names.len()) {
            log.note(format!(
                "the labels are in the column named {}, at position {}",
                quoted(&names[label]),
                label + 1
            ));
        } else if options.label.is_none() {
            let rival = features
                .iter()
                .find(|&&column| is_label_name(&names[column]) && !is_label_name(&names[label]));
            let doubt = match rival {
                Some(&rival) => format!(", not in {}", quoted(&names[rival])),
                None if self.is_quantity(label) && self.profiles[label].distinct() > 12 => {
                    ", which look like quantities".into()
                }
                None => String::new(),
            };
            log.note(format!(
                "the labels are in {}{doubt} (--label names another)",
                quoted(&names[label])
            ));
        }
    }

    /// A part of a file may hold each of many classes once, so the reader judges those at its end.
    fn check_label(&self, label: usize, is_whole_file: bool, log: &Log) -> Result<()> {
        let profile = &self.profiles[label];
        let distinct = profile.distinct();
        let what = if profile.is_continuous(is_whole_file) {
            "continuous numbers"
        } else if is_whole_file
            && !profile.is_numeric()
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

    /// The features to use: all on request, or else some texts, or else all that are not text.
    fn choose(
        &self,
        features: &[usize],
        wanted: Features,
        all_columns: bool,
        log: &mut Log,
    ) -> Result<Vec<Column>> {
        let kind = |column: usize| {
            self.types[column].unwrap_or_else(|| self.profiles[column].guess(features.len() == 1))
        };
        let column = |at: usize, kind| Column {
            name: self.names[at].clone(),
            position: at + 1,
            kind,
            categories: Vec::new(),
        };
        let (texts, cells): (Vec<usize>, Vec<usize>) =
            features.iter().partition(|&&column| kind(column).is_text());
        if all_columns && wanted != Features::NoText {
            return Ok(features.iter().map(|&at| column(at, kind(at))).collect());
        }
        let wants_table = matches!(wanted, Features::ByType | Features::NoText);
        let chosen = self.choose_texts(features, &texts, wants_table);
        let Some(&text) = chosen.first() else {
            if !texts.is_empty() {
                log.note(format!("left out as free text: {} (--all-columns uses it too; --text classifies by it alone)", self.listed(&texts)));
            }
            return Ok(cells.iter().map(|&at| column(at, kind(at))).collect());
        };
        if wants_table {
            let cause = "this is text, which a table of numbers cannot take, nor a mixed model without --all-columns";
            return Err(log.error(None, Some(&self.names[text]), cause));
        }
        let others: Vec<usize> =
            features.iter().copied().filter(|column| !chosen.contains(column)).collect();
        if !others.is_empty() {
            log.note(format!(
                "classifying by the text of {} alone, without {} (--all-columns uses those too)",
                self.listed(&chosen),
                self.listed(&others)
            ));
        }
        Ok(chosen.iter().map(|&at| column(at, ColumnType::Text)).collect())
    }

    /// Those of the `texts` among the features to classify by.
    fn choose_texts(&self, features: &[usize], texts: &[usize], wants_table: bool) -> Vec<usize> {
        let named: Vec<usize> =
            texts.iter().copied().filter(|&column| self.types[column].is_some()).collect();
        if !named.is_empty() {
            return named;
        }
        let words = |column: &usize| self.profiles[*column].words();
        let wordiest = texts.iter().copied().max_by(|a, b| words(a).total_cmp(&words(b)));
        let is_message = |column: &usize| {
            texts.len() == features.len() || (!wants_table && words(column) >= WORDS_OF_A_MESSAGE)
        };
        wordiest.filter(is_message).into_iter().collect()
    }

    /// The type that a column gets for the model that it will serve.
    fn adapt(&self, column: &Column, wanted: Features, log: &mut Log) -> Result<ColumnType> {
        let profile = &self.profiles[column.position - 1];
        let is_set = self.types[column.position - 1].is_some();
        let refuse = |cell: &str, cause: String| {
            let row = self.shape.rows.iter().find(|row| row.cell(column.position - 1) == cell);
            Err(log.error(
                row.map(|row| self.shape.line_of(row)),
                Some(&column.name),
                format!("{} {cause}", quoted(cell)),
            ))
        };
        let name = quoted(&column.name);
        let position = column.position;
        match (column.kind, wanted) {
            (ColumnType::Text, _) => Ok(ColumnType::Text),
            (_, Features::Categories) => Ok(ColumnType::Category),
            (ColumnType::Number, _)
                if is_set && !profile.is_numeric() && profile.most(is_like_a_date) =>
            {
                Ok(ColumnType::Date)
            }
            (ColumnType::Category, Features::Any | Features::ByType | Features::NoText)
                if !is_set && profile.distinct() > 12 && profile.most(is_like_a_date) =>
            {
                let form = if profile.most(|cell| date(cell).is_some()) {
                    ""
                } else {
                    ", once they are written as 2024-01-31"
                };
                log.note(format!("each date in {name} is a category of its own (--type {position}=number reads them as days{form})"));
                Ok(ColumnType::Category)
            }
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
            (ColumnType::Category, Features::Numbers) => {
                let cell =
                    profile.cells.iter().find(|cell| !is_number(cell)).or(profile.cells.first());
                refuse(
                    cell.unwrap_or(&""),
                    format!(
                        "is a category, and this model takes numbers; use --model mixed or --ignore {}",
                        column.position
                    ),
                )
            }
            (ColumnType::Number, _) if !is_set && wanted != Features::Numbers => {
                Ok(number_or_code(column, profile, log))
            }
            (kind, _) => Ok(kind),
        }
    }
}

fn number_or_code(column: &Column, profile: &Profile, log: &mut Log) -> ColumnType {
    let name = quoted(&column.name);
    let position = column.position;
    if let Some(code) = profile.padded_code() {
        log.note(format!("{name} holds codes such as {}, so it is read as categories (--type {position}=number reads numbers)", quoted(code)));
        return ColumnType::Category;
    }
    if is_code_name(&column.name) && profile.is_whole() && !profile.is_binary() {
        log.note(format!("{name} is read as a quantity, though it is named like a code (--type {position}=category reads codes)"));
    }
    ColumnType::Number
}
