//! Deciding what each column of a training file is for.

use super::{
    codes::{guessed_type, is_id},
    label,
    stats::ColumnStats,
    survey::{ColumnNames, Survey},
};
use crate::{
    error::Result,
    input::{
        format::Format,
        log::{Log, listed, quoted},
        options::ReadOptions,
        schema::{Column, ColumnType, Features, Part, Schema},
    },
};

pub struct Decider<'a> {
    pub survey: &'a Survey,
    pub names: &'a ColumnNames,
    pub options: &'a ReadOptions,
    /// For each column, the type that the user set.
    pub types: &'a [Option<ColumnType>],
}

impl Decider<'_> {
    /// It has no categories yet.
    pub fn schema(&self, features: Features, log: &mut Log) -> Result<Schema> {
        let Self { survey, names, options, types } = self;
        let mut used = self.candidates(log)?;
        let label = self.take_label(&mut used, log)?;
        if options.names_text() && !options.all_columns {
            used.retain(|&column| types[column].is_some_and(ColumnType::is_text));
        }
        let is_unused = |column: &usize| *column != label && used.binary_search(column).is_err();
        Ok(Schema {
            label: names[label].clone(),
            label_position: label + 1,
            columns: self.columns(&used, features, log)?,
            file_columns: names.len(),
            unused: (0..names.len())
                .filter(is_unused)
                .map(|column| names[column].clone())
                .collect(),
            has_header: survey.header.is_some(),
            keep_case: options.keep_case,
            missing: options.missing.clone(),
        })
    }

    /// The columns that are neither ids nor put to another use by an option.
    fn candidates(&self, log: &mut Log) -> Result<Vec<usize>> {
        let Self { survey, names, options, types } = self;
        let mut is_taken = vec![false; names.len()];
        for column in options.carried() {
            let column = names.expect(column, log)?;
            is_taken[column] = types[column].is_none();
        }
        for column in options.ignored.iter().chain(&options.weight).chain(&options.label) {
            is_taken[names.expect(column, log)?] = true;
        }
        let (mut used, mut ids) = (Vec::new(), Vec::new());
        for column in (0..is_taken.len()).filter(|&column| !is_taken[column]) {
            let (name, stats) = (&names[column], &survey.columns[column]);
            let is_index =
                column == 0 && survey.header.as_ref().is_some_and(|own| own[0].is_empty());
            // Later rows may fill a column within the table.
            let is_margin = survey.is_margin(column) && (survey.is_whole || column == 0);
            if types[column].is_none()
                && is_id(name, is_index, stats)
                && !label::is_label_name(name)
            {
                ids.push(column);
            } else if types[column].is_some() || !is_margin {
                used.push(column);
            }
        }
        if !ids.is_empty() {
            let ids = names.listed(ids);
            log.note(format!("left out as an id or index: {ids} (--type keeps a column)"));
        }
        Ok(used)
    }

    fn take_label(&self, used: &mut Vec<usize>, log: &mut Log) -> Result<usize> {
        let Self { survey, names, options, types } = self;
        let is_no_text = |&column: &usize| !types[column].is_some_and(ColumnType::is_text);
        let candidates: Vec<usize> = used.iter().copied().filter(is_no_text).collect();
        let label = match &options.label {
            Some(wanted) => names.find(wanted),
            None => label::guess(&candidates, names, survey, log)?,
        };
        used.retain(|&column| Some(column) != label);
        let Some(label) = label.filter(|_| !used.is_empty()) else {
            let remedy = match names.len() {
                1 => "only one column was found; set --delimiter",
                _ => "--type keeps a column that was left out",
            };
            let cause = format!("a label and at least one feature are needed: {remedy}");
            return Err(log.refusal(cause));
        };
        let (name, position) = (&names[label], label + 1);
        if types[label].is_none() {
            label::check(&survey.columns[label], name, position, survey.is_whole, log)?;
        }
        // A name such as `1` wins over that position, which the user may have meant.
        let asked = options.label.as_ref().and_then(|wanted| wanted.parse::<usize>().ok());
        if asked.is_some_and(|asked| asked != position && asked <= names.len()) {
            let name = quoted(name);
            log.note(format!("the labels are in the column named {name}, at position {position}"));
        }
        Ok(label)
    }

    /// The type of a column for the model that it will serve.
    fn kind(&self, column: usize, features: Features, is_alone: bool) -> ColumnType {
        let own = guessed_type(&self.names[column], &self.survey.columns[column], is_alone);
        match (self.types[column].unwrap_or(own), features) {
            (ColumnType::Text, _) => ColumnType::Text,
            (_, Features::Categories) => ColumnType::Category,
            (ColumnType::Number, _) if own == ColumnType::Date => ColumnType::Date,
            // Its first cell that is no number is then named.
            (ColumnType::Category, Features::Numbers | Features::Counts) => ColumnType::Number,
            (kind, _) => kind,
        }
    }

    fn columns(
        &self,
        used: &[usize],
        mut features: Features,
        log: &mut Log,
    ) -> Result<Vec<Column>> {
        let is_text = |&&column: &&usize| self.kind(column, features, used.len() == 1).is_text();
        let (mut texts, cells): (Vec<usize>, Vec<usize>) = used.iter().partition(is_text);
        match (features, texts.first()) {
            (Features::NoText, Some(&text)) if cells.is_empty() => {
                let cause = "this is text, which a table of numbers cannot take";
                return Err(log.error(None, Some(&self.names[text]), cause));
            }
            (Features::NoText, Some(_)) => {
                log.note(format!("left out as free text: {}", self.names.listed(texts.drain(..))));
            }
            (Features::Counts, Some(_)) => features = Features::ByType,
            _ => {}
        }
        let format_of = self.survey.formats(self.options);
        let mut columns = Vec::new();
        for place in cells.into_iter().chain(texts) {
            let (name, stats) = (&self.names[place], &self.survey.columns[place]);
            let kind = self.kind(place, features, used.len() == 1);
            let format = self.to_save(kind, &format_of(place, &Format::default()), stats);
            if !format.words.is_empty() {
                let (name, words) = (quoted(name), listed(format.words.iter().map(String::as_str)));
                log.note(format!("column {name}: read {words} as a value of its own (--missing takes it for a gap)"));
            }
            let column = Column { format, ..Column::new(name.clone(), place + 1, kind) };
            let parts = parts(&column, stats, features);
            columns.push(column);
            columns.extend(parts.into_iter().filter(|part| !self.names.contains(&part.name)));
        }
        Ok(columns)
    }

    /// What a model is to remember of the format that a column is read by. A program's needs no word.
    fn to_save(&self, kind: ColumnType, read_by: &Format, stats: &ColumnStats) -> Format {
        let is_of_values = stats.kind(false) != ColumnType::Category;
        let words = if is_of_values { stats.recurring_words() } else { Vec::new() };
        let is_thousands = |(mark, _)| read_by.decimal_comma == Some(mark == '.');
        let grouped = stats.is_grouped || stats.unclear.is_some_and(is_thousands);
        let is_notable =
            grouped || self.survey.has_semicolons || self.options.decimal_comma.is_some();
        match kind {
            ColumnType::Number | ColumnType::Binned | ColumnType::Count => {
                let decimal_comma = read_by.decimal_comma.filter(|&comma| comma || is_notable);
                Format {
                    decimal_comma,
                    grouped,
                    unit: stats.unit().into(),
                    words,
                    ..Format::default()
                }
            }
            ColumnType::Date => Format { day_first: read_by.day_first, words, ..Format::default() },
            _ => Format::default(),
        }
    }
}

/// The features that are parts of a column.
fn parts(column: &Column, stats: &ColumnStats, features: Features) -> Vec<Column> {
    let feature = |suffix: &str, kind, part| Column {
        part_of: Some((column.name.clone(), part)),
        ..Column::new(format!("{} {suffix}", column.name), column.position, kind)
    };
    let mut parts = Vec::new();
    if column.kind == ColumnType::Date && features == Features::WithCalendar {
        parts.push(feature("(weekday)", ColumnType::Category, Part::Weekday));
        parts.push(feature("(month)", ColumnType::Category, Part::Month));
        parts.extend(stats.has_times.then(|| feature("(hour)", ColumnType::Number, Part::Hour)));
    }
    for word in &column.format.words {
        parts.push(feature(&format!("is {word}"), ColumnType::Flag, Part::Word(word.clone())));
    }
    parts
}
