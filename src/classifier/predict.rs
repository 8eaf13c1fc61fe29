//! Scoring a file, batch by batch.

use std::{borrow::Cow, fmt::Write as _, io::Write};

use linfa::DatasetBase;
use ndarray::{Array1, ArrayView1};

use super::{
    Classifier,
    body::{Body, Member, each_body},
};
use crate::{
    display::short,
    error::{Error, Result},
    input::{Batch, Class, ColumnType, Input, Purpose, Reader},
    model::{Contribution, Cutoff, NaiveBayes, expect_two_classes},
    rows::Rows,
    validate::{Running, Summary},
};

/// Rows scored at a time hold at most this many probabilities.
const MOST_PROBABILITIES: usize = 1 << 19;

/// What to give for each row, beside its class and probabilities.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PredictOptions {
    id: Option<String>,
    cutoff: Option<Cutoff<Class>>,
    reasons: usize,
}

impl PredictOptions {
    /// Just the class and the probabilities.
    pub fn new() -> Self {
        Self::default()
    }

    /// A column to carry through, by name or by position from 1.
    pub fn id(self, column: impl Into<String>) -> Self {
        Self { id: Some(column.into()), ..self }
    }

    /// A decision threshold, for a model of two classes.
    pub fn cutoff(self, cutoff: Cutoff<Class>) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// The most reasons to give for each row, up to the number of features.
    pub fn reasons(self, reasons: usize) -> Self {
        Self { reasons, ..self }
    }
}

/// One scored row of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedRow<'a> {
    /// The line that the row starts on.
    pub line: u64,
    /// The cell of the column that is carried through.
    pub id: Option<&'a str>,
    /// The predicted class.
    pub class: &'a Class,
    /// The probability of each of [`Classifier::classes`].
    pub probabilities: &'a [f64],
    /// The features that speak most for the class against its closest rival, strongest first.
    /// A name includes the value, as in `island = Dream`. For text, they are words of the message.
    pub reasons: Vec<Contribution>,
}

type Visit<'v> = dyn FnMut(PredictedRow) -> Result<()> + 'v;

/// Runs `$code` on each slice of a batch's rows, as the records that the body's model takes.
macro_rules! for_each_slice {
    ($body:expr, $batch:expr, |$rows:ident, $records:ident| $code:expr) => {{
        let step = (MOST_PROBABILITIES / $body.model().classes().len()).max(1);
        (0..$batch.lines.len())
            .step_by(step)
            .map(|start| start..$batch.lines.len().min(start + step))
            .try_for_each(|$rows| {
                let result = match $body {
                    Body::Table(_) => {
                        let $records = $batch.records().slice_move(ndarray::s![$rows.clone(), ..]);
                        $code
                    }
                    Body::Text(text) => {
                        let $records = text.transform(&$batch.texts[$rows.clone()]);
                        $code
                    }
                };
                result.map_err(|error| (&$batch.lines[$rows], error))
            })
    }};
}

impl Classifier {
    /// Scores a labelled file. ROC AUC needs every row in memory, so it is `None` past 524,288
    /// rows × classes.
    pub fn evaluate(&self, input: &mut Input) -> Result<Summary<Class>> {
        let mut reader = Reader::open(input, Purpose::Evaluate(&self.schema, self.classes()))?;
        let mut running = Running::new(self.classes());
        while let Some(batch) = reader.next_batch()? {
            let classes: Vec<Class> =
                reader.labels.names().iter().map(|name| Class::new(name)).collect();
            let labels: Array1<Class> =
                batch.labels.iter().map(|&code| classes[code].clone()).collect();
            each_body!(&self.body, body => for_each_slice!(body, batch, |rows, records| {
                let dataset = DatasetBase::new(records, labels.slice(ndarray::s![rows.clone()]));
                body.model().evaluate(&dataset).map(|evaluation| running.add(&evaluation))
            }))
            .map_err(|(lines, error)| reader.locate(lines, error))?;
        }
        running.finish().ok_or_else(|| reader.locate(&[], Error::NoRows))
    }

    /// Calls `visit` for each row of a file, in order. The file need not have labels.
    pub fn predict(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        mut visit: impl FnMut(PredictedRow) -> Result<()>,
    ) -> Result<()> {
        let (mut reader, options) = self.prepare(input, options)?;
        self.predict_rest(&mut reader, &options, &mut visit)
    }

    /// Writes [`predict`](Self::predict) as CSV: the id if asked for, `prediction`, `p_<class>` for
    /// each class in full precision, and `reason_1` onwards. A cell that a spreadsheet would run
    /// as a formula gets a leading `'`.
    pub fn write_predictions(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        output: impl Write,
    ) -> Result<()> {
        let (mut reader, options) = self.prepare(input, options)?;
        let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
        let failed = |error: csv::Error| {
            Error::io("the output")(match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => std::io::Error::other(format!("{other:?}")),
            })
        };
        let id = reader.id_name().map(|name| guarded(name).into_owned());
        let head = id
            .into_iter()
            .chain(["prediction".into()])
            .chain(self.classes().iter().map(|class| format!("p_{class}")));
        // Held back until there is a row, so that a file that fails at once leaves no output.
        let mut head = Some(
            head.chain((1..=options.reasons).map(|rank| format!("reason_{rank}")))
                .collect::<Vec<_>>(),
        );
        let mut number = String::new();
        self.predict_rest(&mut reader, &options, &mut |row| {
            head.take().map_or(Ok(()), |head| writer.write_record(head)).map_err(failed)?;
            row.id
                .into_iter()
                .chain([row.class.as_str()])
                .try_for_each(|cell| writer.write_field(&*guarded(cell)))
                .map_err(failed)?;
            for probability in row.probabilities {
                number.clear();
                _ = write!(number, "{probability:?}");
                writer.write_field(&number).map_err(failed)?;
            }
            let reason = |rank: usize| {
                row.reasons.get(rank).map(|reason| {
                    guarded(&format!("{} ({:+.2})", reason.name, reason.log_odds)).into_owned()
                })
            };
            writer
                .write_record((0..options.reasons).map(|rank| reason(rank).unwrap_or_default()))
                .map_err(failed)
        })?;
        head.map_or(Ok(()), |head| writer.write_record(head)).map_err(failed)?;
        writer.flush().map_err(Error::io("the output"))
    }

    fn prepare<'r, 'a>(
        &self,
        input: &'r mut Input<'a>,
        options: &PredictOptions,
    ) -> Result<(Reader<'r, 'a>, PredictOptions)> {
        let mut options = options.clone();
        options.reasons =
            options.reasons.min(each_body!(&self.body, body => body.model().n_features()));
        if let Some(cutoff) = &mut options.cutoff {
            expect_two_classes(self.classes().len())?;
            cutoff.positive = self.class_names().class(cutoff.positive.as_str());
            each_body!(&self.body, body => body.model().class_index(&cutoff.positive))?;
        }
        Ok((
            Reader::open(
                input,
                Purpose::Predict(&self.schema, self.classes(), options.id.as_deref()),
            )?,
            options,
        ))
    }

    fn predict_rest(
        &self,
        reader: &mut Reader,
        options: &PredictOptions,
        visit: &mut Visit,
    ) -> Result<()> {
        while let Some(batch) = reader.next_batch()? {
            each_body!(&self.body, body => for_each_slice!(body, batch, |rows, records| self.predict_slice(body.model(), &records, &batch, rows.start, options, visit)))
                .map_err(|(lines, error)| reader.locate(lines, error))?;
        }
        Ok(())
    }

    fn predict_slice<F: Member>(
        &self,
        model: &NaiveBayes<F, Class>,
        records: &impl Rows,
        batch: &Batch,
        first: usize,
        options: &PredictOptions,
        visit: &mut Visit,
    ) -> Result<()> {
        let (classes, probabilities) = (model.classes(), model.predict_proba(records)?);
        let decided = options
            .cutoff
            .as_ref()
            .map(|cutoff| model.predict_with_cutoff(records, cutoff))
            .transpose()?;
        // The rival is ranked by logarithms: its probability has often rounded to 0.
        let logs = (options.reasons > 0).then(|| model.predict_log_proba(records)).transpose()?;
        let best = |scores: ArrayView1<f64>, but: Option<usize>| {
            let others = (0..classes.len()).filter(|&class| Some(class) != but);
            others
                .reduce(|best, class| if scores[class] > scores[best] { class } else { best })
                .unwrap_or(0)
        };
        for (row, probabilities) in probabilities.rows().into_iter().enumerate() {
            let class = decided.as_ref().map_or_else(
                || Ok(best(probabilities, None)),
                |decided| model.class_index(&decided[row]),
            )?;
            let mut reasons = Vec::new();
            if let Some(logs) = &logs {
                let (matrix, mut cells) = (records.matrix(), Vec::new());
                matrix.for_each_in_row(row, |column, value| cells.push((column, value)));
                let (_, mut shares) = model.shares(
                    &cells,
                    matrix.precision,
                    [class, best(logs.row(row), Some(class))],
                );
                shares.retain(|share| share.2 > 0.0);
                shares.sort_by(|a, b| b.2.total_cmp(&a.2));
                let reason = |(column, value, share)| {
                    self.with_value(model.contribution(column, value, share), None)
                };
                reasons = shares.into_iter().take(options.reasons).map(reason).collect();
            }
            let (id, probabilities) = (
                batch.ids.get(first + row).map(String::as_str),
                probabilities.to_slice().unwrap_or_default(),
            );
            visit(PredictedRow {
                line: batch.lines[first + row],
                id,
                class: &classes[class],
                probabilities,
                reasons,
            })?;
        }
        Ok(())
    }

    /// Adds the value to the name of a feature. `relation` stands before a number, if not `=`;
    /// an empty one leaves numbers out.
    pub(super) fn with_value(
        &self,
        mut share: Contribution,
        relation: Option<&str>,
    ) -> Contribution {
        let Some(column) = self.schema.columns.get(share.column).filter(|_| !self.schema.is_text())
        else {
            return share;
        };
        share.name = match (column.kind, relation) {
            (ColumnType::Category, _) => format!(
                "{} = {}",
                column.name,
                column.categories.get(share.value as usize).map_or("?", String::as_str)
            ),
            (ColumnType::Flag, _) => {
                format!("{} = {}", column.name, if share.value > 0.0 { "yes" } else { "no" })
            }
            (_, Some("")) => return share,
            (_, relation) => {
                format!("{} {} {}", column.name, relation.unwrap_or("="), short(share.value))
            }
        };
        share
    }
}

/// A cell that a spreadsheet will show as it is. A number such as `-1` needs no guard.
fn guarded(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
        && !cell.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}
