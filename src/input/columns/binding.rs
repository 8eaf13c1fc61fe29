//! The one path from a row's cells to its values.

use std::{borrow::Cow, sync::Arc};

use super::{
    faults::Faults,
    survey::{Entry, Survey},
};
use crate::input::{
    batch::Chunk,
    cell::{
        number::{self, is_padded},
        word::{flag, is_one_of, is_placeholder, tidy},
    },
    format::{Format, Misfit},
    log::{listed, quoted},
    options::ReadOptions,
    schema::{Column, ColumnType, Features, Part, Schema},
    source::Head,
};

/// What a column of the file is to the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyUse {
    /// These two are features.
    Number,
    Name,
    /// A label, an id, or a column that is left out on purpose.
    Other,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub schema: Arc<Schema>,
    /// The names of the columns whose type the user set.
    pub typed: Vec<String>,
    /// For each of the file's columns. All places are indices of these.
    pub names: Vec<String>,
    pub uses: Vec<KeyUse>,
    pub formats: Vec<Format>,
    /// The place of each key, if the rows are objects.
    pub keys: foldhash::HashMap<String, usize>,
    /// `None` if labels are not read.
    pub label: Option<usize>,
    /// For each feature. One without a place is missing.
    pub places: Vec<Option<usize>>,
    pub carried: Vec<usize>,
    pub weight: Option<usize>,
    pub are_cases: bool,
    /// In training, the features that are wanted.
    pub features: Option<Features>,
    /// Whether the types were guessed from a part of the rows, so that a code such as `02134` among
    /// numbers calls for a look at all.
    pub is_provisional: bool,
    /// Whether any unknown key is refused.
    pub is_closed: bool,
}

impl Binding {
    pub fn head(&self) -> Head {
        let carried = self.carried.iter().map(|&place| self.names[place].clone()).collect();
        Head { schema: Schema::clone(&self.schema), typed: self.typed.clone(), carried }
    }

    /// Takes the formats that a survey shows, and says whether any is new.
    pub fn settle(&mut self, survey: &Survey, options: &ReadOptions) -> bool {
        let format_of = survey.formats(options);
        let unsaved = Format::default();
        let features = self.schema.columns.iter().zip(&self.places);
        let sources = features.filter(|(column, _)| column.part_of.is_none());
        let saved = sources.map(|(column, &place)| (place, &column.format));
        let mut is_new = false;
        for (place, saved) in saved.chain([(self.label, &unsaved), (self.weight, &unsaved)]) {
            if let Some(place) = place.filter(|&place| !self.formats[place].is_settled) {
                let format = format_of(place, saved);
                is_new |= format != self.formats[place];
                self.formats[place] = format;
            }
        }
        is_new
    }

    /// A cell for each column. A key that the object lacks is a missing value.
    pub fn arrange<'t>(&self, entries: &[Entry<'t>]) -> Result<Vec<Cow<'t, str>>, String> {
        let mut cells = vec![None; self.names.len()];
        let mut unknown = None;
        for entry in entries {
            // As the columns of any file, keys match those of a trained model in any case.
            let is_alike =
                |name: &String| self.features.is_none() && name.eq_ignore_ascii_case(&entry.key);
            let place = self
                .keys
                .get(&*entry.key)
                .copied()
                .or_else(|| self.names.iter().position(is_alike));
            match place.map(|place| (place, self.uses[place])) {
                Some((place, KeyUse::Number)) => cells[place] = Some(entry.quantity()),
                Some((place, KeyUse::Name | KeyUse::Other)) if place < cells.len() => {
                    cells[place] = Some(entry.value.clone());
                }
                _ => unknown = unknown.or(Some(&entry.key)),
            }
        }
        let is_absent = |&place: &usize| {
            cells[place].is_none() && matches!(self.uses[place], KeyUse::Number | KeyUse::Name)
        };
        match unknown.map(|key| (quoted(key), (0..cells.len()).find(is_absent))) {
            Some((key, _)) if self.is_closed => {
                let known = listed(self.schema.sources().map(Column::source));
                Err(format!("the model has no column {key}; it has {known}"))
            }
            Some((key, Some(absent))) => Err(format!(
                "the model has no column {key}, and its column {} is absent; rename the key, or use --ignore {key}",
                quoted(&self.names[absent])
            )),
            _ => Ok(cells.into_iter().map(Option::unwrap_or_default).collect()),
        }
    }

    /// Adds a row to `chunk`, unless its label is wanted and missing.
    pub fn add_row(&self, line: u64, cells: &[Cow<str>], chunk: &mut Chunk, faults: &mut Faults) {
        if !self.start_row(line, self.label.map_or("", |place| &cells[place]), chunk) {
            return;
        }
        for feature in 0..chunk.categories.len() {
            let value = self.value_in(chunk, feature, self.cell(cells, feature), faults);
            chunk.batch.values.push(value);
        }
        let Chunk { batch, categories, .. } = chunk;
        for (texts, feature) in batch.texts.iter_mut().zip(categories.len()..) {
            texts.push(tidy(self.cell(cells, feature)).into_owned());
        }
        for (carried, &place) in batch.carried.iter_mut().zip(&self.carried) {
            carried.push(cells[place].to_string());
        }
        if let Some(place) = self.weight {
            let cell = tidy(&cells[place]);
            let weight = self.formats[place].number(&cell).map_or(f32::NAN, |weight| weight as f32);
            let (expected, is_valid) = match self.are_cases {
                true => ("a number of cases: a whole", weight.fract() == 0.0),
                false => ("a weight: a finite", weight.is_finite()),
            };
            if !is_valid || weight < 0.0 {
                let cause = || format!("{} is not {expected} number of at least 0", quoted(&cell));
                faults.add(line, Some(place), cause);
            }
            batch.weights.push(weight);
        }
    }

    /// The part of [`add_row`](Self::add_row) that is about the label. `false` skips the row.
    #[inline]
    pub fn start_row(&self, line: u64, label: &str, chunk: &mut Chunk) -> bool {
        if let Some(code) = chunk.labels.recount(label) {
            chunk.batch.labels.push(code);
        } else if let Some(place) = self.label {
            let label = self.formats[place].name(label);
            if self.schema.is_missing(&label) {
                chunk.unlabelled.add(1, line);
                chunk.marker = chunk.marker.take().or((!label.is_empty()).then(|| label.into()));
                return false;
            }
            chunk.batch.labels.push(chunk.labels.add(&label));
        }
        chunk.batch.lines.push(line);
        true
    }

    #[inline]
    pub fn cell<'c>(&self, cells: &'c [Cow<str>], feature: usize) -> &'c str {
        self.places[feature].map_or("", |place| &cells[place])
    }

    /// [`value`](Self::value) in the row that was started last.
    #[inline(always)]
    pub fn value_in(
        &self,
        chunk: &mut Chunk,
        feature: usize,
        cell: &str,
        faults: &mut Faults,
    ) -> f64 {
        let known = &mut chunk.categories[feature];
        let value =
            match self.schema.columns[feature].part_of.is_none().then(|| known.recount(cell)) {
                Some(Some(code)) => Ok(code as f64),
                _ => self.value(feature, cell, |name| known.add(name) as f64),
            };
        value.unwrap_or_else(|misfit| {
            let line = chunk.batch.lines[chunk.batch.rows() - 1];
            faults.add(line, self.places[feature], || self.cause(feature, cell, misfit));
            f64::NAN
        })
    }

    /// The value of a feature that is no text, which is NaN if it is missing. `code` numbers a category.
    #[inline]
    pub fn value(
        &self,
        feature: usize,
        cell: &str,
        code: impl FnOnce(&str) -> f64,
    ) -> Result<f64, Misfit> {
        let Some(place) = self.places[feature] else { return Ok(f64::NAN) };
        let Column { kind, part_of, .. } = &self.schema.columns[feature];
        let (format, has_markers) = (&self.formats[place], self.schema.missing.is_some());
        // Most numbers and flags need no tidying, and no usual marker of missing values is one.
        let as_it_stands = match kind {
            _ if has_markers || part_of.is_some() => None,
            ColumnType::Number if !is_padded(cell) => format.plain_number(cell),
            ColumnType::Flag => flag(cell),
            _ => None,
        };
        if let Some(value) = as_it_stands {
            return Ok(value);
        }
        let cell = if *kind == ColumnType::Category { format.name(cell) } else { tidy(cell) };
        let moment = || format.moment(&cell);
        match (part_of.as_ref().map(|(_, part)| part), kind) {
            _ if self.schema.is_missing(&cell) => Ok(f64::NAN),
            (None, ColumnType::Category) => Ok(code(&cell)),
            _ if !has_markers && is_placeholder(&cell) => Ok(f64::NAN),
            (Some(Part::Word(word)), _) => Ok(f64::from(word.eq_ignore_ascii_case(&cell))),
            _ if is_one_of(&format.words, &cell) => Ok(f64::NAN),
            (Some(Part::Weekday), _) => Ok(code(&moment()?.local.strftime("%A").to_string())),
            (Some(Part::Month), _) => Ok(code(&moment()?.local.strftime("%B").to_string())),
            (Some(Part::Hour), _) => Ok(moment()?.local.hour().into()),
            (None, ColumnType::Date) => Ok(moment()?.days()),
            (None, ColumnType::Flag) => {
                let binary =
                    || format.number(&cell).ok().filter(|value| [0.0, 1.0].contains(value));
                flag(&cell).or_else(binary).ok_or(Misfit::NoValue)
            }
            _ if self.is_provisional && is_padded(&cell) => Err(Misfit::NoValue),
            _ => format.number(&cell),
        }
    }

    /// What is wrong with a cell, and what settles it.
    #[cold]
    pub fn cause(&self, feature: usize, cell: &str, misfit: Misfit) -> String {
        let Column { kind, position, format, .. } = &self.schema.columns[feature];
        let cell = tidy(cell);
        let is_number = *kind == ColumnType::Flag && number::is_number(&cell);
        let option = match self.features {
            None => String::new(),
            Some(Features::Numbers | Features::Counts) => {
                format!(", or use --ignore {position} or --model mixed")
            }
            Some(_) if is_number => format!(", or use --type {position}=number"),
            Some(_) => format!(", or use --type {position}=category"),
        };
        let expected = match (misfit, kind) {
            (Misfit::Unclear | Misfit::OtherWay, _) => return misfit.of_two_ways(&cell) + &option,
            (Misfit::OtherUnit, _) if !format.unit.is_empty() => {
                &format!("in the column's unit, {}", quoted(&format.unit))
            }
            (_, ColumnType::Flag) => "yes or no, or 1 or 0",
            (_, ColumnType::Date) => "a date, with any time zone as an offset",
            _ => "a finite number",
        };
        format!(
            "{} is not {expected}; mend the cell, or list it with --missing{option}",
            quoted(&cell)
        )
    }
}
