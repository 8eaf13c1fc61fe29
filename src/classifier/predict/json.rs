//! Predictions as JSON lines.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use super::{PredictOptions, PredictedRow, Sink};
use crate::{
    error::{Error, Result},
    input::Class,
    model::Contribution,
};

/// An object whose keys stay in their order.
struct Ordered<'a, T>(Vec<(&'a str, T)>);

impl<T: Serialize> Serialize for Ordered<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
struct AnswerJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Ordered<'a, &'a str>>,
    prediction: Option<&'a Class>,
    probabilities: Ordered<'a, f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    top: Vec<&'a Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_odds: Option<Ordered<'a, f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons: Option<&'a [Contribution]>,
}

pub struct JsonLines<W: Write> {
    output: BufWriter<W>,
    has_reasons: bool,
    ids: Vec<String>,
}

fn write_line(mut output: impl Write, value: impl Serialize) -> Result<()> {
    let written = serde_json::to_writer(&mut output, &value).map_err(io::Error::from);
    written.and_then(|()| output.write_all(b"\n")).map_err(Error::io("the output"))
}

impl<W: Write> JsonLines<W> {
    pub fn new(output: W) -> Self {
        Self {
            output: BufWriter::with_capacity(1 << 16, output),
            has_reasons: false,
            ids: Vec::new(),
        }
    }
}

impl<W: Write> Sink for JsonLines<W> {
    fn start(&mut self, ids: &[String], options: &PredictOptions) {
        self.ids = ids.to_vec();
        self.has_reasons = options.reasons > 0;
    }

    fn row(&mut self, row: PredictedRow) -> Result<()> {
        let classes = row.classes;
        let shown: Vec<usize> =
            if row.top.is_empty() { (0..classes.len()).collect() } else { row.top.to_vec() };
        let by_class = |values: &[f64]| {
            Ordered(shown.iter().map(|&class| (classes[class].as_str(), values[class])).collect())
        };
        let ids = self.ids.iter().map(String::as_str).zip(row.ids.iter().copied());
        let answer = AnswerJson {
            ids: (!row.ids.is_empty()).then(|| Ordered(ids.collect())),
            prediction: row.is_sure.then_some(row.class),
            probabilities: by_class(row.probabilities),
            top: row.top.iter().map(|&class| &classes[class]).collect(),
            log_odds: (!row.log_odds.is_empty()).then(|| by_class(row.log_odds)),
            reasons: self.has_reasons.then_some(&row.reasons),
        };
        write_line(&mut self.output, answer)
    }

    fn bad_row(&mut self, error: &Error) -> Result<()> {
        write_line(&mut self.output, Ordered(vec![("error", error.to_string())]))
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush().map_err(Error::io("the output"))
    }
}
