//! Predictions as CSV.

use std::{borrow::Cow, fmt::Write as _, io::Write};

use super::{PredictOptions, PredictedRow, Sink, json::JsonLines};
use crate::classifier::{Classifier, ModelFile};
use crate::{
    error::{Error, Result},
    input::{Class, Input},
};

/// CSV in which users' text stays text, for spreadsheets and terminals.
pub struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    number: String,
}

fn failed(error: csv::Error) -> Error {
    Error::io("the output")(match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    })
}

impl<W: Write> Sheet<W> {
    pub fn new(output: W) -> Self {
        Self {
            writer: csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output),
            number: String::new(),
        }
    }

    pub fn texts(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        for cell in cells {
            self.writer.write_field(&*guarded(cell.as_ref())).map_err(failed)?;
        }
        Ok(())
    }

    /// In full precision.
    pub fn numbers(&mut self, numbers: &[f64]) -> Result<()> {
        for number in numbers {
            self.number.clear();
            _ = write!(self.number, "{number:?}");
            self.writer.write_field(&self.number).map_err(failed)?;
        }
        Ok(())
    }

    /// A name for each class.
    pub fn heads(&mut self, prefix: &str, classes: &[Class]) -> Result<()> {
        self.texts(classes.iter().map(|class| format!("{prefix}{class}")))
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(failed)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(Error::io("the output"))
    }
}

/// A cell that a spreadsheet and a terminal will show as it is. A number such as `-1` needs no guard.
fn guarded(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
        && !cell.parse::<f64>().is_ok_and(f64::is_finite);
    let is_command = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    if !is_formula && !cell.contains(is_command) {
        return cell.into();
    }
    let shown =
        |c: char| if is_command(c) { c.escape_unicode().to_string() } else { c.to_string() };
    is_formula
        .then(|| "'".to_string())
        .into_iter()
        .chain(cell.chars().map(shown))
        .collect::<String>()
        .into()
}

/// The rows of `predict`, under a head that waits for the first of them, so that a file that fails
/// at once leaves no output.
struct PredictionSheet<'a, W: Write> {
    sheet: Sheet<W>,
    /// Those of the head, which stay if the model of a live stream changes.
    classes: &'a [Class],
    options: PredictOptions,
    head: Vec<String>,
    is_started: bool,
}

impl<W: Write> PredictionSheet<'_, W> {
    fn write_head(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_started, true) {
            return Ok(());
        }
        self.sheet.texts(&self.head)?;
        self.sheet.end_row()
    }

    /// One of the `values` of a row's `classes` for each class of the head.
    fn write_by_class(&mut self, classes: &[Class], values: &[f64]) -> Result<()> {
        if classes == self.classes {
            return self.sheet.numbers(values);
        }
        self.classes.iter().try_for_each(|class| match classes.binary_search(class) {
            Ok(place) => self.sheet.numbers(&[values[place]]),
            Err(_) => self.sheet.texts([""]),
        })
    }
}

impl<W: Write> Sink for PredictionSheet<'_, W> {
    fn start(&mut self, ids: &[String], options: &PredictOptions) {
        self.options = options.clone();
        let of_classes =
            |prefix: &'static str| self.classes.iter().map(move |class| format!("{prefix}{class}"));
        let mut head = [ids, &["prediction".into()]].concat();
        match self.options.rule.top {
            Some(count) => head.extend(
                (1..=count)
                    .flat_map(|rank| [format!("class_{rank}"), format!("probability_{rank}")]),
            ),
            None => head.extend(of_classes("p_")),
        }
        head.extend(of_classes("log_odds_").filter(|_| self.options.log_odds));
        head.extend((1..=self.options.reasons).map(|rank| format!("reason_{rank}")));
        self.head = head;
    }

    fn row(&mut self, row: PredictedRow) -> Result<()> {
        self.write_head()?;
        self.sheet.texts(row.ids)?;
        self.sheet.texts([if row.is_sure { row.class.as_str() } else { "" }])?;
        if self.options.rule.top.is_none() {
            self.write_by_class(row.classes, row.probabilities)?;
        }
        for rank in 0..self.options.rule.top.unwrap_or(0) {
            match row.top.get(rank) {
                Some(&class) => {
                    self.sheet.texts([row.classes[class].as_str()])?;
                    self.sheet.numbers(&[row.probabilities[class]])?;
                }
                None => self.sheet.texts(["", ""])?,
            }
        }
        if self.options.log_odds {
            self.write_by_class(row.classes, row.log_odds)?;
        }
        let reason = |rank: usize| {
            row.reasons.get(rank).map(|reason| format!("{} ({:+.2})", reason.name, reason.log_odds))
        };
        self.sheet.texts((0..self.options.reasons).map(|rank| reason(rank).unwrap_or_default()))?;
        self.sheet.end_row()
    }

    fn bad_row(&mut self, _error: &Error) -> Result<()> {
        self.write_head()?;
        self.sheet.texts(self.head.iter().map(|_| ""))?;
        self.sheet.end_row()
    }

    fn flush(&mut self) -> Result<()> {
        self.write_head()?;
        self.sheet.flush()
    }
}

impl Classifier {
    /// Writes [`predict`](Self::predict) as CSV: the ids, `prediction` (empty where it is not sure),
    /// `p_<class>` for each class in full precision or else `class_1` and `probability_1` onwards for the
    /// top classes, and if asked for `log_odds_<class>` and `reason_1` onwards. A cell that a spreadsheet
    /// would run as a formula gets a leading `'`, and a character that a terminal would obey is written as
    /// its code. Or writes [JSON lines](PredictOptions::json).
    ///
    /// # Errors
    ///
    /// As [`predict`](Self::predict), and if the output cannot be written.
    pub fn write_predictions(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        output: impl Write,
    ) -> Result<()> {
        self.write_sheet(input, options, None, output)
    }

    pub(crate) fn write_sheet(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        file: Option<&ModelFile>,
        output: impl Write,
    ) -> Result<()> {
        if options.is_json {
            return self.predict_all(input, options, file, &mut JsonLines::new(output));
        }
        let mut sheet = PredictionSheet {
            sheet: Sheet::new(output),
            classes: self.classes(),
            options: PredictOptions::new(),
            head: Vec::new(),
            is_started: false,
        };
        self.predict_all(input, options, file, &mut sheet)
    }
}
