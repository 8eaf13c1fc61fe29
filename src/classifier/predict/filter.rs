//! Passing one message through, with its verdict in a header.

use std::{
    io::{self, BufReader, Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use super::{
    PredictOptions,
    stamp::{Stamp, copy},
};
use crate::classifier::{ModelFile, ModelKind};
use crate::{
    error::{Error, Result, expect_fraction, named_variants},
    input::{
        Batch, Class, Log,
        mail::{MOST_BYTES, decode},
    },
};

/// With fewer messages of spam or of good mail, a model calls nothing spam.
const FEWEST_EXAMPLES: f64 = 20.0;

/// What a [`MailFilter`] makes of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Its score is above the unsure band.
    Spam,
    /// Its score is at most the start of the band.
    Ham,
    /// Its score is in the band.
    Unsure,
}
named_variants!(Verdict, "verdict": Spam = "spam", Ham = "ham", Unsure = "unsure");

/// Copies a message byte for byte, with a header such as `X-Tally: spam score=0.9731 class=spam` in
/// place of any `X-Tally` that it came with. The score is the probability of spam, and the class is
/// the model's answer. A model with costs or a threshold in its [rule](super::Classifier::rule) gives
/// that answer as its verdict, unless a band is set.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct MailFilter {
    spam: Option<String>,
    unsure: Option<(f64, f64)>,
}

impl MailFilter {
    /// The defaults, under which good mail is almost never called spam.
    pub fn new() -> Self {
        Self::default()
    }

    /// The class that is spam. By default it is those named `spam` or `junk`. A model without
    /// such a class only sorts: every message is ham.
    pub fn spam_class(self, class: impl Into<String>) -> Self {
        Self { spam: Some(class.into()), ..self }
    }

    /// Scores above `low` and up to `high` are unsure. The default is from 0.5 to 0.95 for a
    /// refined model, to 0.88 for a plain Robinson one, whose scores are modest, and else to 0.9999.
    pub fn unsure(self, low: f64, high: f64) -> Self {
        Self { unsure: Some((low, high)), ..self }
    }

    /// Filters one message. `model` is what opening the model gave, so that the message comes out
    /// even if that failed.
    ///
    /// # Errors
    ///
    /// If there is no model or verdict; the message has then been written all the same, without a
    /// header of ours. Or if a stream fails.
    pub fn run(
        &self,
        model: Result<ModelFile>,
        mut message: impl Read,
        output: impl Write,
    ) -> Result<Verdict> {
        let mut start = Vec::new();
        let read = (&mut message)
            .take(MOST_BYTES as u64)
            .read_to_end(&mut start)
            .map_err(Error::io("the message"));
        // Not even a fault in decoding may cost the message.
        let judged = read.and(model).and_then(|model| {
            catch_unwind(AssertUnwindSafe(|| self.judge(&model, &start))).unwrap_or_else(|_| {
                Err(Error::io("the message")(io::Error::other("it could not be decoded")))
            })
        });
        let stamp = judged.as_ref().ok().map(|(_, stamp)| stamp);
        copy(BufReader::new(start.chain(message)), stamp, io::BufWriter::new(output))
            .map_err(Error::io("the message"))?;
        judged.map(|(verdict, _)| verdict)
    }

    /// Why a model cannot call a message spam yet, if it has too few examples. Its verdict is then
    /// at most [`Verdict::Unsure`].
    pub fn caution(&self, model: &ModelFile) -> Option<String> {
        let head = &model.head;
        let spam = self.spam_classes(model).ok()?;
        let weights = head.fields().class_weights();
        let of_spam: f64 = spam.iter().map(|&class| weights[class]).sum();
        let of_others = weights.iter().sum::<f64>() - of_spam;
        let is_judged = head.reads_mail() && !spam.is_empty();
        (is_judged && of_spam.min(of_others) < FEWEST_EXAMPLES).then(|| {
            format!(
                "the model has too few examples for a verdict of spam: {of_others:.0} of good mail and {of_spam:.0} of spam, and it needs {FEWEST_EXAMPLES} of each"
            )
        })
    }

    fn spam_classes(&self, file: &ModelFile) -> Result<Vec<usize>> {
        let classes = file.classes();
        let Some(name) = &self.spam else {
            let is_spam = |&class: &usize| crate::model::is_spam(classes[class].as_str());
            return Ok((0..classes.len()).filter(is_spam).collect());
        };
        let class = file.head.class_names().get(name);
        class
            .map(|class| vec![class])
            .ok_or_else(|| Error::unknown_class(&Class::new(name), classes))
    }

    fn band(&self, file: &ModelFile) -> Result<(f64, f64)> {
        let surest = match file.head.model.learned() {
            Ok(Some(_)) => 0.95,
            Ok(None) if file.kind() == ModelKind::Robinson => 0.88,
            _ => 0.9999,
        };
        let (low, high) = self.unsure.unwrap_or((0.5, surest));
        expect_fraction("start of the unsure band", low)?;
        expect_fraction("end of the unsure band", high)?;
        if low > high {
            return Err(Error::parameter(
                "unsure band",
                format!("{low} to {high}"),
                "the lower score first",
            ));
        }
        Ok((low, high))
    }

    fn judge(&self, file: &ModelFile, raw: &[u8]) -> Result<(Verdict, Stamp)> {
        let schema = &file.head.schema;
        if schema.only_text().is_none() {
            return Err(Error::parameter("model", "one of a table", "one of mail or of one text"));
        }
        let spam = self.spam_classes(file)?;
        let (low, high) = self.band(file)?;
        let batch = Batch {
            lines: vec![1],
            texts: vec![vec![decode(raw, &[], schema).text]],
            ..Batch::default()
        };
        let log = Log::new("the message");
        let mut judged = None;
        let options = file.fitted(&PredictOptions::new())?;
        let follows_rule = options.rule.shifts_answers() && self.unsure.is_none();
        file.for_batch(&batch)?.predict_batch(&batch, &options, &log, |row| {
            let score =
                spam.iter().fold(0.0, |sum, &class| sum + row.probabilities[class]).min(1.0);
            let is_answer = spam.iter().any(|&class| file.classes()[class] == *row.class);
            let is_spam = if follows_rule { is_answer } else { score > high };
            let is_sure = row.is_sure || self.unsure.is_some();
            let verdict = if is_spam && is_sure && self.caution(file).is_none() {
                Verdict::Spam
            } else if is_spam || !is_sure || (score > low && !follows_rule) {
                Verdict::Unsure
            } else {
                Verdict::Ham
            };
            judged = Some((verdict, Stamp::new(verdict, score, row.class.as_str())));
            Ok(())
        })?;
        judged.ok_or(Error::NoRows)
    }
}
