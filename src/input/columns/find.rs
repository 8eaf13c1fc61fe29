//! Finding a trained model's columns in another file.

use foldhash::HashMap;

use super::survey::ColumnNames;
use crate::{
    error::Result,
    input::{
        log::{Log, listed, quoted},
        schema::{Column, Schema},
        source::Request,
    },
};

/// Where the label and each feature stand in a file.
pub struct Places {
    pub label: Option<usize>,
    pub features: Vec<Option<usize>>,
}

impl Places {
    /// As in the file that the schema was made from.
    pub fn of(schema: &Schema) -> Self {
        let features = schema.columns.iter().map(|column| Some(column.position - 1)).collect();
        Self { label: Some(schema.label_position - 1), features }
    }

    fn moved(&self, place: impl Fn(usize) -> Option<usize>) -> Self {
        let features = self.features.iter().map(|own| place((*own)?)).collect();
        Self { label: self.label.and_then(&place), features }
    }
}

/// Only the first `width` of the `names` are of columns that are known to hold anything.
pub fn find(
    schema: &Schema,
    names: &ColumnNames,
    width: usize,
    has_header: bool,
    Request { options, purpose }: Request,
    log: &Log,
) -> Result<Places> {
    let column = |wanted: &String| names.expect(wanted, log);
    let apart: Vec<usize> =
        options.carried().chain(&options.weight).map(column).collect::<Result<_>>()?;
    let texts =
        options.types.iter().filter(|(_, kind)| kind.is_text() && !schema.texts().is_empty());
    let mut texts: Vec<usize> = texts.map(|(text, _)| column(text)).collect::<Result<_>>()?;

    let has_our_names = schema.has_header || names.contains(&schema.columns[0].name);
    let found = if has_header && has_our_names && names.len() > 1 {
        Some(by_name(names, schema))
    } else {
        [names.len(), width].into_iter().find_map(|width| by_position(width, schema, &apart))
    };
    let is_text_named = !texts.is_empty() && schema.only_text().is_some();
    let Some(mut places) =
        found.or(is_text_named.then(|| Places { label: None, features: vec![None] }))
    else {
        let (all, features) = (schema.file_columns, schema.sources().count());
        return Err(log.refusal(format!(
            "without a header to match, {all} columns are expected as in training, or the {features} features alone, but there are {width}"
        )));
    };
    // A text that is named stands in for the only one, or for one that is not found by its name.
    texts.retain(|&text| !places.features.contains(&Some(text)));
    let mut spare = texts.into_iter();
    for place in &mut places.features[schema.cells().len()..] {
        if place.is_none() || schema.texts().len() == 1 {
            *place = spare.next().or(*place);
        }
    }
    leave_out(&mut places.features, &options.ignored, names, schema, log)?;

    places.label = options.label.as_ref().map(column).transpose()?.or(places.label);
    match places.label {
        Some(label) if places.features.contains(&Some(label)) => {
            let cause = "this is one of the model's features, so it cannot be the label";
            Err(log.error(None, Some(&names[label]), cause))
        }
        None if purpose.reads_labels() => {
            let name = quoted(&schema.label);
            Err(log
                .refusal(format!("the file lacks the label column {name}; --label names another")))
        }
        _ => Ok(places),
    }
}

/// Takes the ignored features as missing, and refuses any other that has no place.
fn leave_out(
    places: &mut [Option<usize>],
    ignored: &[String],
    names: &ColumnNames,
    schema: &Schema,
    log: &Log,
) -> Result<()> {
    let own = ColumnNames(schema.sources().map(|column| column.name.clone()).collect());
    let (mut of_file, mut of_model) = (Vec::new(), Vec::new());
    for wanted in ignored {
        match names.find(wanted) {
            Some(place) => of_file.push(Some(place)),
            None => of_model.push(&*own[own.expect(wanted, log)?]),
        }
    }
    let mut absent = Vec::new();
    for (place, column) in places.iter_mut().zip(&schema.columns) {
        if of_file.contains(place) || of_model.contains(&column.source()) {
            *place = None;
        } else if place.is_none() && column.part_of.is_none() {
            absent.push(column);
        }
    }
    let remedy = match absent.first() {
        None => return Ok(()),
        Some(first) if first.kind.is_text() => "--text names another".into(),
        Some(first) => format!("--ignore {} takes one as missing", quoted(&first.name)),
    };
    let absent = listed(absent.into_iter().map(Column::source));
    Err(log.refusal(format!("the file lacks the model's column {absent}; {remedy}")))
}

/// A name matches in another case, unless that is the very name of another column of the model.
fn by_name(names: &[String], schema: &Schema) -> Places {
    let exact: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut folded: HashMap<String, usize> =
        names.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    for name in schema.sources().map(|column| &column.name).chain([&schema.label]) {
        if exact.contains_key(&**name) {
            folded.remove(&name.to_lowercase());
        }
    }
    let find = |name: &str| exact.get(name).or_else(|| folded.get(&name.to_lowercase())).copied();
    let features = schema.columns.iter().map(|column| find(column.source())).collect();
    Places { label: find(&schema.label), features }
}

/// The training file's layout, or that without its label, or the features alone. Any of them may
/// have the columns that stand `apart` as well.
fn by_position(width: usize, schema: &Schema, apart: &[usize]) -> Option<Places> {
    let label = schema.label_position - 1;
    let trained = Places::of(schema);
    let unlabelled = trained.moved(|at| (at != label).then(|| at - usize::from(at > label)));
    let order: HashMap<usize, usize> =
        schema.sources().map(|own| own.position - 1).zip(0..).collect();
    let alone = trained.moved(|at| order.get(&at).copied());
    let all = schema.file_columns;
    let others: Vec<usize> = (0..width).filter(|column| !apart.contains(column)).collect();
    for (columns, places) in [(all, trained), (all - 1, unlabelled), (order.len(), alone)] {
        let is_apart =
            |&id: &usize| places.label != Some(id) && !places.features.contains(&Some(id));
        if columns == width && apart.iter().all(is_apart) {
            return Some(places);
        } else if columns == others.len() {
            return Some(places.moved(|at| Some(others[at])));
        }
    }
    None
}
