//! Between a classifier and its saved layout.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, BufRead, Write},
};

use serde_json::value::to_raw_value;

use super::{
    invalid,
    saved::{self, FORMAT, VERSION},
};
use crate::{
    classifier::{Classifier, ModelKind},
    error::{Error, Result, expect_length, require},
    input::Schema,
    math::counts::{CountTable, Counts, Sums},
    model::{Model, Rule, saved::SavedParams},
    tally::{
        Columns, Field, Fields, Tally, Words,
        saved::{SavedCounts, read_layout},
    },
    words::Vocabulary,
};

fn counts_of<'a>(
    model: &Classifier,
    field: &'a Field,
) -> serde_json::Result<saved::SavedField<'a>> {
    let tally = &field.tally;
    let classes = model.classes();
    let sparse = tally.sums().filter(|sums| field.can_be_sparse() && sums.is_sparse());
    Ok(saved::SavedField {
        family: tally.layout.name().into(),
        params: SavedParams {
            counting: to_raw_value(&tally.layout)?,
            smoothing: model.model.smoothing(),
            priors: model.model.priors().clone(),
        },
        classes: classes.to_vec(),
        class_weights: tally.weights.to_vec(),
        features: tally.width,
        feature_names: field.names()[..].into(),
        kept: field.kept(),
        tally: sparse.is_none().then(|| to_raw_value(tally)).transpose()?,
        pairs: sparse.map(|sums| {
            (0..classes.len()).map(|class| sums.counts.pairs(class).collect()).collect()
        }),
    })
}

pub fn write(model: &Classifier, mut stream: impl Write) -> io::Result<()> {
    let mut fields = saved::SavedModel::default();
    for field in &model.fields().all {
        let counts = counts_of(model, field)?;
        let Some(Words { text, params, vocabulary }) = field.words() else {
            fields.table = Some(counts);
            continue;
        };
        let column =
            (model.fields().all.len() > 1).then(|| model.schema.texts()[*text].name.clone());
        let text = saved::SavedText {
            column,
            vectorizer: params.clone(),
            documents: vocabulary.documents.0[..].into(),
            model: counts,
        };
        if text.column.is_some() { fields.texts.push(text) } else { fields.text = Some(text) }
    }
    fields.learned = model.model.refined().map(|learned| Cow::Borrowed(&**learned));

    let file = saved::SavedFile {
        format: FORMAT.into(),
        version: VERSION,
        schema: Cow::Borrowed(&model.schema),
        model: [(model.kind.to_string(), fields)].into(),
        rule: Some(model.rule.clone()).filter(|rule| *rule != Rule::new()),
        trained: model.provenance.clone(),
    };
    serde_json::to_writer(&mut stream, &file)?;
    stream.write_all(b"\n")
}

fn as_damage(name: &dyn Display) -> impl Fn(Error) -> Error {
    move |error| invalid(name, format!("the model file is damaged: {error}"))
}

pub fn read(name: &dyn Display, stream: impl BufRead) -> Result<Classifier> {
    let model = read_unchecked(name, stream)?;
    model.check().map_err(as_damage(name))?;
    Ok(model)
}

/// The model, whose parts may not fit each other.
pub fn read_unchecked(name: &dyn Display, mut stream: impl BufRead) -> Result<Classifier> {
    let not_a_model = || invalid(name, "this is not a model file");
    // A table that is given by mistake can be huge, so look before reading it all.
    let mut bytes = Vec::new();
    let without_mark = |bytes: &[u8]| if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let start = stream.fill_buf().map_err(Error::io(name))?;
    if start[without_mark(start)..].trim_ascii_start().first().is_some_and(|&byte| byte != b'{') {
        return Err(not_a_model());
    }
    stream.read_to_end(&mut bytes).map_err(Error::io(name))?;
    let json = &bytes[without_mark(&bytes)..];
    let damaged = |error: serde_json::Error| {
        let is_cut = error.is_eof() || !json.trim_ascii_end().ends_with(b"}");
        invalid(
            name,
            format!("the model file is {}: {error}", if is_cut { "cut short" } else { "damaged" }),
        )
    };
    let head: saved::SavedHead = serde_json::from_slice(json).map_err(damaged)?;
    let file = match head.version.filter(|_| head.format.as_deref() == Some(FORMAT)) {
        Some(VERSION) => serde_json::from_slice(json),
        Some(1..VERSION) => saved::SavedFile::from_older(json),
        Some(newer) if newer > VERSION => {
            return Err(invalid(
                name,
                format!(
                    "the model file has version {newer}, and this release reads up to {VERSION}; upgrade linfa-tally"
                ),
            ));
        }
        _ => return Err(not_a_model()),
    };
    classifier_of(file.map_err(damaged)?).map_err(as_damage(name))
}

fn classifier_of(
    saved::SavedFile { schema, mut model, rule, trained, .. }: saved::SavedFile,
) -> Result<Classifier> {
    let schema = schema.into_owned();
    let only = model.pop_first().filter(|_| model.is_empty());
    let (kind, saved) = only.ok_or_else(|| Error::model("there is not exactly one model"))?;
    let saved::SavedModel { table, text, texts, learned } = saved;

    let mut parts = Vec::new();
    if let Some(counts) = table {
        require(
            *counts.feature_names == schema.cell_names(),
            "the schema and the model name different columns",
        )?;
        parts.push((Columns::named(schema.cell_names()), counts));
    }
    for text in text.into_iter().chain(texts) {
        parts.push(columns_of_text(text, &schema)?);
    }
    let (_, first) = parts.first().ok_or_else(|| Error::model("there are no fields"))?;
    let is_alike = |counts: &saved::SavedField| {
        counts.classes == first.classes
            && counts.class_weights == first.class_weights
            && counts.params.smoothing == first.params.smoothing
            && counts.params.priors == first.params.priors
    };
    require(
        parts.iter().all(|(_, counts)| is_alike(counts)),
        "the fields differ in their classes or parameters",
    )?;
    let classes = first.classes.clone();
    let smoothing = first.params.smoothing;
    let priors = first.params.priors.clone();

    let all = parts
        .into_iter()
        .map(|(columns, counts)| field_of(columns, counts))
        .collect::<Result<_>>()?;
    let kind: ModelKind = kind.parse()?;
    require(kind != ModelKind::Auto, "the model has no family")?;
    let model = Model::unverified(Fields { classes, all }, smoothing, priors);
    let refined = learned.map(|learned| learned.into_owned().into());
    let classifier = Classifier::of(schema, kind, model.with_refinement(refined));
    Ok(Classifier { rule: rule.unwrap_or_default(), provenance: trained, ..classifier })
}

fn columns_of_text<'a>(
    saved: saved::SavedText<'a>,
    schema: &Schema,
) -> Result<(Columns, saved::SavedField<'a>)> {
    let saved::SavedText { column, vectorizer, documents, model: mut counts } = saved;
    let text =
        column.map_or(Some(0), |name| schema.texts().iter().position(|column| column.name == name));
    let text = text.ok_or_else(|| Error::model("a text has no column"))?;
    let words = std::mem::take(&mut counts.feature_names).into_owned();
    let vocabulary = Vocabulary::new(words, documents.into_owned());
    Ok((Columns::Words(Words { text, params: vectorizer, vocabulary }), counts))
}

fn field_of(columns: Columns, counts: saved::SavedField) -> Result<Field> {
    expect_length("features", columns.names().len(), counts.features)?;
    let like = counts.family.parse::<ModelKind>()?.layout(&[]);
    let layout = read_layout(&like, &*counts.params.counting).map_err(Error::model)?;
    let saved = match (&counts.tally, counts.pairs) {
        (Some(json), None) => SavedCounts::read(&like, &**json).map_err(Error::model)?,
        (None, Some(pairs)) => {
            require(Tally::empty(&like, 0, 0).sums().is_some(), "this family counts no words")?;
            require(
                pairs.iter().flatten().all(|&(column, _)| column < counts.features),
                "a count has no column",
            )?;
            let counts = CountTable::from_pairs(counts.features, pairs);
            Counts::Sums(Sums { counts, missing: None }).into()
        }
        _ => return Err(Error::model("a field has no tally, or two")),
    };
    Ok(Field { columns, tally: saved.into_tally(layout, counts.class_weights, counts.features)? })
}
