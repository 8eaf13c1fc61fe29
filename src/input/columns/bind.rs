//! From a survey to the binding that its rows are read by.

use super::{
    binding::{Binding, KeyUse},
    decide::Decider,
    find::{Places, find},
    survey::Survey,
};
use crate::{
    error::Result,
    input::{
        cell::word::is_one_of,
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
    if survey.columns.len() > MOST_COLUMNS {
        let count = survey.columns.len();
        return Err(
            log.refusal(format!("there are {count} columns, and the limit is {MOST_COLUMNS}"))
        );
    }
    let mut names = survey.names();
    let mut width =
        (0..names.0.len()).rfind(|&at| !survey.is_margin(at)).map_or(0, |last| last + 1);
    let mut types = vec![None; names.0.len()];
    let (schema, places) = match purpose {
        Purpose::Train(features) => {
            names.0.truncate(width);
            for (column, kind) in &options.types {
                types[names.expect(column, log)?] = Some(*kind);
            }
            let schema =
                Decider { survey, names: &names, options, types: &types }.schema(features, log)?;
            let places = Places::of(&schema);
            (schema, places)
        }
        Purpose::Update(known) | Purpose::Evaluate(known) | Purpose::Predict(known) => {
            let places = find(known.schema, &names, width, survey.header.is_some(), request, log)?;
            (Schema { missing: survey.markers.clone(), ..known.schema.clone() }, places)
        }
    };
    let Places { label, features } = places;
    let carried: Vec<usize> =
        options.carried().map(|id| names.expect(id, log)).collect::<Result<_>>()?;
    let weight = options.weight.as_ref().map(|weight| names.expect(weight, log)).transpose()?;
    // Without a header, a last column can be empty throughout the survey.
    for place in features.iter().chain([&label, &weight]).flatten().chain(&carried) {
        width = width.max(place + 1);
    }
    let is_left_out =
        |name: &String| is_one_of(&schema.unused, name) || schema.label.eq_ignore_ascii_case(name);
    let mut uses: Vec<KeyUse> = names
        .0
        .iter()
        .map(|name| if is_left_out(name) { KeyUse::Other } else { KeyUse::Unknown })
        .collect();
    for place in options.named().filter_map(|name| names.find(name)).chain(label) {
        uses[place] = KeyUse::Other;
    }
    for (column, place) in
        schema.columns.iter().zip(&features).filter(|(own, _)| own.part_of.is_none())
    {
        let is_name = column.kind == ColumnType::Category || column.kind.is_text();
        place.iter().for_each(|&at| uses[at] = if is_name { KeyUse::Name } else { KeyUse::Number });
    }
    let unknown = names.listed((0..width).filter(|&place| uses[place] == KeyUse::Unknown));
    if matches!(purpose, Purpose::Update(_))
        && schema.has_header
        && survey.header.is_some()
        && !unknown.is_empty()
    {
        log.note(format!("the model does not use {unknown}; train again to take in a new column"));
    }

    names.0.truncate(width);
    let typed = names.0.iter().zip(types).filter_map(|(name, kind)| kind.map(|_| name.clone()));
    let mut binding = Binding {
        schema: schema.into(),
        typed: typed.collect(),
        names: names.0,
        keys: survey.keys.clone().unwrap_or_default(),
        uses,
        label: label.filter(|_| purpose.reads_labels()),
        places: features,
        carried,
        weight,
        are_cases: options.are_cases,
        formats: vec![Default::default(); width],
        features: if let Purpose::Train(features) = purpose { Some(features) } else { None },
        is_provisional: known.is_none() && !survey.is_whole,
        is_closed: known.is_none(),
    };
    binding.settle(survey, options);
    Ok(binding)
}

/// Adds the columns of a trained model, which are there even if no object has their keys.
pub fn expect_keys(survey: &mut Survey, schema: &Schema, options: &ReadOptions) {
    let is_expected = |column: &&Column| !(column.kind.is_text() && options.names_text());
    let own: Vec<&String> =
        schema.sources().filter(is_expected).map(|column| &column.name).collect();
    // A key in another case stands for the model's, unless it is another of those.
    let mut others = survey.header.clone().unwrap_or_default();
    let exact: foldhash::HashSet<&String> = own.iter().copied().collect();
    others.retain(|key| !exact.contains(key));
    let is_name = |name: &&String| name.parse::<usize>().is_err();
    let named = options.ids.iter().chain(&options.ignored).filter(is_name);
    for name in own.into_iter().chain(named).chain([&schema.label]).chain(&schema.unused) {
        if !is_one_of(&others, name) {
            survey.add_key(name);
        }
    }
}
