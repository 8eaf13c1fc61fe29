//! Records in memory as rows: many as a source, or one at a cost that does not grow with the model.

use std::borrow::Cow;

use super::{
    batch::Chunk,
    cell::word::tidy,
    columns::{
        bind::{bind, expect_keys},
        binding::Binding,
        faults::Faults,
        survey::{Entry, Survey},
    },
    log::Log,
    names::Names,
    options::ReadOptions,
    record::Record,
    schema::{Known, Purpose, Schema},
    source::{Chunks, Head, Request, Source},
};
use crate::error::Result;

/// The column of messages that name none, unless a model has just one text.
const BARE_TEXT: &str = "text";

/// A text as a model with this schema takes it.
fn message<'c>(cell: &'c str, _schema: &Schema) -> Cow<'c, str> {
    #[cfg(feature = "mail")]
    if _schema.is_mail() {
        return super::mail::decode(cell.as_bytes(), &[], _schema).text.into();
    }
    tidy(cell)
}

/// The values of a record under their keys.
fn entries<'r>(record: &'r Record, schema: Option<&'r Schema>) -> Vec<Entry<'r>> {
    let bare = match schema.map(Schema::texts) {
        Some([only]) => &only.name,
        _ => BARE_TEXT,
    };
    let entry = |(name, value): &'r (Option<String>, String)| Entry {
        key: name.as_deref().unwrap_or(bare).into(),
        value: value.into(),
        is_number: false,
    };
    record.values.iter().map(entry).collect()
}

/// `survey` has the keys of the records. None of them may be unknown to a trained model.
fn bind_records(mut survey: Survey, request: Request, log: &mut Log) -> Result<Binding> {
    // Records name their columns even for a model whose file did not.
    if let Some(known) = request.purpose.known().filter(|known| !known.schema.has_header) {
        expect_keys(&mut survey, known.schema, request.options);
    }
    survey.is_whole = true;
    Ok(Binding { is_closed: true, ..bind(&mut survey, request, log)? })
}

pub struct Records(pub Vec<Record>);

impl Source for Records {
    fn open<'s>(&'s mut self, request: Request<'s>, log: &mut Log) -> Result<(Head, Chunks<'s>)> {
        let schema = request.purpose.known().map(|known| known.schema);
        let mut rows: Vec<Vec<Entry>> =
            self.0.iter().map(|record| entries(record, schema)).collect();
        let mut label = schema.map_or("label".into(), |schema| schema.label.clone());
        while rows.iter().flatten().any(|entry| entry.key.eq_ignore_ascii_case(&label)) {
            label.push('_');
        }
        let mut options = request.options.clone().label(&label);
        // Whoever builds records has chosen their columns.
        options.all_columns |= !options.names_text();
        let mut values = self.0.iter().flat_map(|record| &record.values);
        if schema.is_none() && values.any(|(name, _)| name.is_none()) {
            options = options.text(BARE_TEXT);
        }

        let mut survey = Survey::of_objects(request);
        survey.add_key(&label);
        for ((line, record), entries) in (1..).zip(&self.0).zip(&mut rows) {
            if request.purpose.reads_labels() && record.label.trim().is_empty() {
                return Err(log.error(Some(line), None, "this record has no label"));
            }
            let (key, value) = (Cow::from(&label), Cow::from(&record.label));
            entries.push(Entry { key, value, is_number: false });
            survey.add_object(entries);
        }
        let binding = bind_records(survey, Request { options: &options, ..request }, log)?;
        let mut chunk = Chunk::new(&binding.schema, binding.carried.len());
        let mut faults = Faults::default();
        for (line, entries) in (1..).zip(&rows) {
            match binding.arrange(entries) {
                Ok(mut cells) => {
                    if let Some(place) = binding.places[0].filter(|_| binding.schema.is_mail()) {
                        cells[place] = message(&cells[place], &binding.schema).into_owned().into();
                    }
                    binding.add_row(line, &cells, &mut chunk, &mut faults);
                }
                Err(cause) => faults.add(line, None, || cause),
            }
        }
        if !faults.is_empty() {
            return Err(faults.error(&binding.names, log));
        }
        let mut chunk = Some(chunk);
        Ok((binding.head(), Box::new(move |_| Ok(chunk.take()))))
    }
}

#[derive(Clone, Debug)]
pub struct RecordReader {
    /// It reads only cells that no survey of their record could read otherwise.
    binding: Binding,
    categories: Vec<Names>,
}

pub struct RecordRow<'r> {
    /// The columns that are not text. A category that the model has not seen is a gap.
    pub values: Vec<f64>,
    pub texts: Vec<String>,
    /// The column of each such category.
    pub unseen: Vec<usize>,
    /// For each column, as it was given.
    pub cells: Vec<Cow<'r, str>>,
}

impl RecordReader {
    pub fn new(known: Known) -> Result<Self> {
        let request = Request { options: &ReadOptions::new(), purpose: Purpose::Predict(known) };
        let mut binding =
            bind_records(Survey::of_objects(request), request, &mut Log::new("records"))?;
        for format in &mut binding.formats {
            (format.decimal_comma, format.day_first) =
                (format.decimal_comma.filter(|comma| !comma), None);
        }
        let categories = known.schema.all_categories().into_iter().map(Names::frozen).collect();
        Ok(Self { binding, categories })
    }

    pub fn read<'r>(&'r self, record: &'r Record) -> Result<RecordRow<'r>> {
        let schema = &*self.binding.schema;
        let cells = self.binding.arrange(&entries(record, Some(schema)));
        let cells = cells.map_err(|cause| Log::new("records").error(Some(1), None, cause))?;
        self.read_by(&self.binding, &cells).or_else(|_| {
            let columns = vec![Default::default(); cells.len()];
            let mut survey =
                Survey { columns, markers: schema.missing.clone(), ..Survey::default() };
            survey.add_row(&cells);
            let mut binding = self.binding.clone();
            binding.settle(&survey, &ReadOptions::new());
            self.read_by(&binding, &cells)
        })
    }

    fn read_by<'r>(&self, binding: &Binding, cells: &[Cow<'r, str>]) -> Result<RecordRow<'r>> {
        let (mut values, mut unseen) = (Vec::with_capacity(self.categories.len()), Vec::new());
        for (feature, names) in self.categories.iter().enumerate() {
            let cell = binding.cell(cells, feature);
            let code = |name: &str| {
                let code = names.look_up(name);
                unseen.extend(code.is_none().then_some(feature));
                code.map_or(f64::NAN, |code| code as f64)
            };
            values.push(binding.value(feature, cell, code).map_err(|misfit| {
                let column = binding.schema.columns[feature].source();
                let cause = binding.cause(feature, cell, misfit);
                Log::new("records").error(Some(1), Some(column), cause)
            })?);
        }
        let text = |feature| message(binding.cell(cells, feature), &binding.schema).into_owned();
        let texts = (values.len()..binding.places.len()).map(text).collect();
        let given = |place: &Option<usize>| place.map(|at| cells[at].clone()).unwrap_or_default();
        Ok(RecordRow { values, texts, unseen, cells: binding.places.iter().map(given).collect() })
    }
}
