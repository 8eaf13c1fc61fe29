//! From a survey to the binding that its rows are read by.

use foldhash::HashSet;

use super::{
    binding::{Binding, KeyUse},
    decide::Decider,
    find::{Places, find},
    survey::{ColumnNames, Survey},
};
use crate::{
    error::Result,
    input::{
        log::Log,
        options::ReadOptions,
        schema::{Column, ColumnType, MOST_COLUMNS, Purpose, Schema},
        source::Request,
    },
};

/// Decides on the columns to train on, or finds those of a trained model.
pub fn bind(survey: &mut Survey, request: Request, log: &mut Log) -> Result<Binding> {
    let Request { options, purpose } = request;
    let known = purpose.known().map(|known| known.schema);
    if let Some(schema) = known.filter(|schema| schema.has_header && survey.keys.is_some()) {
        expect_keys(survey, schema, options);
    }
    expect_columns(survey.columns.len(), log)?;
    let mut names = survey.names();
    let width = (0..names.len()).rfind(|&at| !survey.is_margin(at)).map_or(0, |last| last + 1);
    let mut types = vec![None; names.len()];
    let (places, schema) = match purpose {
        Purpose::Train(features) => {
            names.0.truncate(width);
            for (column, kind) in &options.types {
                types[names.expect(column, log)?] = Some(*kind);
            }
            let decider = Decider { survey, names: &names, options, types: &types };
            decider.schema(features, log).map(|schema| (Places::of(&schema), schema))?
        }
        Purpose::Update(known) | Purpose::Evaluate(known) | Purpose::Predict(known) => {
            let places = find(known.schema, &names, width, survey.header.is_some(), request, log)?;
            (places, Schema { missing: survey.markers.clone(), ..known.schema.clone() })
        }
    };
    let uses = uses(&schema, &places, &names, options);
    let unknown = names.listed((0..width).filter(|&place| uses[place] == KeyUse::Unknown));
    let is_by_name = schema.has_header && survey.header.is_some();
    if matches!(purpose, Purpose::Update(_)) && is_by_name && !unknown.is_empty() {
        log.note(format!("the model does not use {unknown}; train again to take in a new column"));
    }
    let column = |wanted: &String| names.expect(wanted, log);
    let carried = options.carried().map(column).collect::<Result<_>>()?;
    let weight = options.weight.as_ref().map(column).transpose()?;
    // Without a header, a last column that is needed can be empty throughout the survey.
    let needed = uses.iter().rposition(|&used| used != KeyUse::Unknown).map_or(0, |last| last + 1);
    names.0.truncate(width.max(needed));

    let typed = names.iter().zip(types).filter_map(|(name, kind)| kind.map(|_| name.clone()));
    let mut binding = Binding {
        schema: schema.into(),
        typed: typed.collect(),
        formats: vec![Default::default(); names.len()],
        names: names.0,
        keys: survey.keys.clone().unwrap_or_default(),
        uses,
        label: places.label.filter(|_| purpose.reads_labels()),
        places: places.features,
        carried,
        weight,
        are_cases: options.are_cases,
        features: if let Purpose::Train(features) = purpose { Some(features) } else { None },
        is_provisional: known.is_none() && !survey.is_whole,
        is_closed: known.is_none(),
    };
    binding.settle(survey, options);
    Ok(binding)
}

pub fn expect_columns(count: usize, log: &Log) -> Result<()> {
    if count > MOST_COLUMNS {
        return Err(
            log.refusal(format!("there are {count} columns, and the limit is {MOST_COLUMNS}"))
        );
    }
    Ok(())
}

fn folded<'a>(names: impl Iterator<Item = &'a String>) -> HashSet<String> {
    names.map(|name| name.to_lowercase()).collect()
}

fn uses(
    schema: &Schema,
    places: &Places,
    names: &ColumnNames,
    options: &ReadOptions,
) -> Vec<KeyUse> {
    let mut uses = vec![KeyUse::Unknown; names.len()];
    let unused = folded(schema.unused.iter().chain([&schema.label]));
    let left_out = (0..names.len()).filter(|&place| unused.contains(&names[place].to_lowercase()));
    let named = options.named().filter_map(|name| names.find(name));
    for place in left_out.chain(named).chain(places.label) {
        uses[place] = KeyUse::Other;
    }
    for (column, &place) in schema.columns.iter().zip(&places.features) {
        if let Some(place) = place.filter(|_| column.part_of.is_none()) {
            let is_name = column.kind == ColumnType::Category || column.kind.is_text();
            uses[place] = if is_name { KeyUse::Name } else { KeyUse::Number };
        }
    }
    uses
}

/// Adds the columns of a trained model, which are there even if no object has their keys.
pub fn expect_keys(survey: &mut Survey, schema: &Schema, options: &ReadOptions) {
    let is_expected = |column: &&Column| !(column.kind.is_text() && options.names_text());
    let own = || schema.sources().filter(is_expected).map(|column| &column.name);
    // A key in another case stands for the model's, unless it is another of those.
    let exact: HashSet<&String> = own().collect();
    let others = folded(survey.header.iter().flatten().filter(|key| !exact.contains(key)));
    let is_name = |name: &&String| name.parse::<usize>().is_err();
    let named = options.ids.iter().chain(&options.ignored).filter(is_name);
    for name in own().chain(named).chain([&schema.label]).chain(&schema.unused) {
        if !others.contains(&name.to_lowercase()) {
            survey.add_key(name);
        }
    }
}
