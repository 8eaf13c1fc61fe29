//! Finding a trained model's columns in another file.

use foldhash::HashMap;

use super::{
    Log, Names, ReadOptions, Schema,
    infer::{expect_column, find_column},
    listed, quoted,
    shape::Shape,
};
use crate::error::Result;

/// Where the label and each feature stand in a file. `None` for what is not there or not wanted.
#[derive(PartialEq)]
pub struct Places {
    pub label: Option<usize>,
    pub features: Vec<Option<usize>>,
}

impl Places {
    /// Takes the ignored features as missing, and refuses any other that has no place.
    fn leave_out(
        &mut self,
        ignored: &[String],
        names: &[String],
        schema: &Schema,
        log: &Log,
    ) -> Result<()> {
        let model_names = schema.feature_names();
        let mut absent = Vec::new();
        for (place, name) in self.features.iter_mut().zip(&model_names) {
            if ignored.contains(&name.to_lowercase())
                || place
                    .and_then(|place| names.get(place))
                    .is_some_and(|name| ignored.contains(&name.to_lowercase()))
            {
                *place = None;
            } else if place.is_none() {
                absent.push(name.as_str());
            }
        }
        if let Some(first) = absent.first() {
            let remedy = if schema.texts().iter().any(|text| text.name == *first) {
                "--text names another".into()
            } else {
                format!("--ignore {} takes one as missing", quoted(first))
            };
            return Err(log.error(
                None,
                None,
                format!("the file lacks the model's column {}; {remedy}", listed(absent)),
            ));
        }
        Ok(())
    }

    /// As in the file that the schema was made from.
    pub fn of(schema: &Schema) -> Self {
        Self {
            label: Some(schema.label_position - 1),
            features: schema.columns.iter().map(|column| Some(column.position - 1)).collect(),
        }
    }
}

/// Whether a file for a text model has columns, and is not just a message on each line.
pub fn has_columns(shape: &Shape, schema: &Schema, classes: &Names) -> bool {
    let names_text =
        shape.header.is_some() && find_column(&shape.names(), &schema.columns[0].name).is_some();
    let labels =
        shape.cells(schema.label_position - 1).filter(|cell| classes.get(cell).is_some()).count();
    shape.width > 1
        && (names_text || (shape.width == schema.file_columns && 2 * labels > shape.rows.len()))
}

pub fn bind(
    shape: &Shape,
    names: &[String],
    schema: &Schema,
    options: &ReadOptions,
    carried: &[usize],
    log: &mut Log,
) -> Result<Places> {
    let ignored = ignored_names(names, schema, options, log)?;
    let texts =
        options.types.iter().filter(|(_, kind)| kind.is_text() && !schema.texts().is_empty());
    let texts =
        texts.map(|(column, _)| expect_column(names, column, log)).collect::<Result<Vec<_>>>()?;
    let mut places = if shape.header.is_some() && schema.has_header && shape.width > 1 {
        by_name(names, schema)
    } else {
        match by_position(shape, schema, carried) {
            Some(places) => places,
            None if !texts.is_empty() && schema.only_text().is_some() => {
                Places { label: None, features: vec![None] }
            }
            None => {
                let cause = format!(
                    "without a header to match, {} columns are expected as in training, or the {} features alone, but there are {}",
                    schema.file_columns,
                    schema.columns.len(),
                    shape.width
                );
                return Err(log.error(None, None, cause));
            }
        }
    };
    // A text that is named stands in for the only one, or for one that is not found by its name.
    let mut spare: Vec<usize> =
        texts.into_iter().filter(|&text| !places.features.contains(&Some(text))).rev().collect();
    for place in &mut places.features[schema.cells().len()..] {
        if place.is_none() || schema.texts().len() == 1 {
            *place = spare.pop().or(*place);
        }
    }
    if let Some(column) = &options.label {
        places.label = Some(expect_column(names, column, log)?);
    }
    places.leave_out(&ignored, names, schema, log)?;
    if let Some(label) = places
        .label
        .filter(|label| options.label.is_some() && places.features.contains(&Some(*label)))
    {
        return Err(log.error(
            None,
            Some(&names[label]),
            "this is one of the model's features, so it cannot be the label",
        ));
    }
    Ok(places)
}

/// The names of the columns to ignore, of the file or of the model, in lower case.
fn ignored_names(
    names: &[String],
    schema: &Schema,
    options: &ReadOptions,
    log: &Log,
) -> Result<Vec<String>> {
    let model_names = schema.feature_names();
    let mut ignored = Vec::new();
    for column in &options.ignored {
        let name = match find_column(names, column) {
            Some(column) => &names[column],
            None => &model_names[expect_column(&model_names, column, log)?],
        };
        ignored.push(name.to_lowercase());
    }
    Ok(ignored)
}

fn by_name(names: &[String], schema: &Schema) -> Places {
    let exact: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let folded: HashMap<String, usize> =
        names.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let taken: foldhash::HashSet<usize> = schema
        .columns
        .iter()
        .map(|column| &column.name)
        .chain([&schema.label])
        .filter_map(|name| exact.get(&**name).copied())
        .collect();
    let find = |name: &str| {
        exact
            .get(name)
            .or_else(|| folded.get(&name.to_lowercase()).filter(|column| !taken.contains(column)))
            .copied()
    };
    Places {
        label: find(&schema.label),
        features: schema.columns.iter().map(|column| find(&column.name)).collect(),
    }
}

/// The training file's layout, or that without its label, or the features alone. Any of them may
/// have the `carried` columns as well.
fn by_position(shape: &Shape, schema: &Schema, carried: &[usize]) -> Option<Places> {
    let Places { label, features } = Places::of(schema);
    let unlabelled = features
        .iter()
        .map(|place| place.map(|place| place - usize::from(Some(place) > label)))
        .collect();
    let layouts = [
        (schema.file_columns, label, features),
        (schema.file_columns - 1, None, unlabelled),
        (schema.columns.len(), None, (0..schema.columns.len()).map(Some).collect()),
    ];
    for width in [shape.padded_width, shape.width] {
        for (columns, label, features) in &layouts {
            let is_apart = |&id: &usize| *label != Some(id) && !features.contains(&Some(id));
            if *columns == width && carried.iter().all(is_apart) {
                return Some(Places { label: *label, features: features.clone() });
            }
            let others: Vec<usize> =
                (0..width).filter(|column| !carried.contains(column)).collect();
            if *columns == others.len() {
                let shift = |place: &Option<usize>| place.map(|place| others[place]);
                return Some(Places {
                    label: shift(label),
                    features: features.iter().map(shift).collect(),
                });
            }
        }
    }
    None
}
