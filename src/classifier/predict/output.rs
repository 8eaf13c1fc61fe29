//! Predictions as CSV.

use std::{borrow::Cow, fmt::Write as _, io::Write};

use super::{PredictOptions, PredictedRow, Supply};
use crate::classifier::Classifier;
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
pub struct PredictionSheet<'a, W: Write> {
    pub sheet: Sheet<W>,
    classes: Option<&'a [Class]>,
    options: &'a PredictOptions,
}

impl<'a, W: Write> PredictionSheet<'a, W> {
    pub fn new(output: W, classes: &'a [Class], options: &'a PredictOptions) -> Self {
        Self { sheet: Sheet::new(output), classes: Some(classes), options }
    }

    pub fn head(&mut self, ids: &[String]) -> Result<()> {
        let Some(classes) = self.classes.take() else { return Ok(()) };
        self.sheet.texts(ids.iter().map(String::as_str).chain(["prediction"]))?;
        self.sheet.heads("p_", classes)?;
        self.sheet.heads("log_odds_", if self.options.log_odds { classes } else { &[] })?;
        self.sheet.texts((1..=self.options.reasons).map(|rank| format!("reason_{rank}")))?;
        self.sheet.end_row()
    }

    pub fn row(&mut self, ids: &[String], row: PredictedRow) -> Result<()> {
        self.head(ids)?;
        self.sheet.texts(row.ids.iter().copied().chain([if row.is_sure {
            row.class.as_str()
        } else {
            ""
        }]))?;
        self.sheet.numbers(row.probabilities)?;
        self.sheet.numbers(row.log_odds)?;
        let reason = |rank: usize| {
            row.reasons.get(rank).map(|reason| format!("{} ({:+.2})", reason.name, reason.log_odds))
        };
        self.sheet.texts((0..self.options.reasons).map(|rank| reason(rank).unwrap_or_default()))?;
        self.sheet.end_row()
    }
}

impl Classifier {
    /// Writes [`predict`](Self::predict) as CSV: the ids, `prediction` (empty where it is not sure),
    /// `p_<class>` for each class in full precision, and if asked for `log_odds_<class>` and
    /// `reason_1` onwards. A cell that a spreadsheet would run as a formula gets a leading `'`, and
    /// a character that a terminal would obey is written as its code.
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
        self.write_sheet(input, &self.fitted(options)?, None, output)
    }

    pub(crate) fn write_sheet(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        supply: Option<Supply>,
        output: impl Write,
    ) -> Result<()> {
        let mut rows = PredictionSheet::new(output, self.classes(), options);
        let ids = self.predict_all(input, options, supply, &mut |ids, row| rows.row(ids, row))?;
        rows.head(&ids).and_then(|()| rows.sheet.flush())
    }
}
