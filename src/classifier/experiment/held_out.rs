//! The columns that validation carries along: ids to show with held-out predictions, groups and times.

use std::io::Write;

use super::Experiment;
use crate::classifier::{predict::Sheet, train::Grouping};
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Log, ReadOptions, Reader, counted, quoted, times},
    validate::{Evaluation, Folds},
};

#[derive(Clone)]
pub struct Carried {
    pub ids: Vec<String>,
    groups: Option<Vec<usize>>,
    times: Option<Vec<f64>>,
}

/// Mail often has a broken date that its owner cannot mend, and is then taken for the earliest.
fn times_of(
    name: &str,
    cells: &[String],
    lines: &[u64],
    options: &ReadOptions,
    is_mail: bool,
    log: &mut Log,
) -> Result<Vec<f64>> {
    let times = times(cells, options);
    let undated = times.iter().filter(|time| time.is_err()).count();
    if let Some((&line, Err(cause))) = lines.iter().zip(&times).find(|(_, time)| time.is_err()) {
        if !is_mail || undated == times.len() {
            return Err(log.error(Some(line), Some(name), cause));
        }
        log.note(format!(
            "only trained on {} without a readable {}",
            counted(undated, "message"),
            quoted(name)
        ));
    }
    Ok(times.into_iter().map(|time| time.unwrap_or(f64::NEG_INFINITY)).collect())
}

impl Carried {
    pub fn new(options: &ReadOptions, reader: &mut Reader, batch: &Batch) -> Result<Self> {
        let mut columns: Vec<_> = reader.carried.iter().zip(&batch.carried).collect();
        let order = options.order.as_ref().and_then(|_| columns.pop());
        let times = order.map(|(name, cells)| {
            times_of(name, cells, &batch.lines, options, reader.schema.is_mail(), reader.log)
        });
        let groups = Grouping::of(options).map(|grouping| grouping.digests(batch));
        columns.truncate(options.ids.len());
        Ok(Self {
            ids: columns.into_iter().map(|(name, _)| name.clone()).collect(),
            groups,
            times: times.transpose()?,
        })
    }

    /// The most folds that the groups allow.
    pub fn group_count(&self) -> Option<usize> {
        self.groups.as_ref().map(|groups| groups.iter().collect::<foldhash::HashSet<_>>().len())
    }

    pub fn apply(&self, folds: Folds) -> Result<Folds<Vec<usize>>> {
        match (&self.groups, &self.times) {
            (Some(_), Some(_)) => Err(Error::parameter(
                "columns to split by",
                "a group and an order",
                "one of the two",
            )),
            (Some(groups), None) => Ok(folds.groups(groups)),
            (None, Some(times)) => folds.times(times),
            (None, None) => Ok(folds.with_keys(Vec::new())),
        }
    }
}

impl Experiment {
    /// Writes each row's held-out prediction as CSV: `line`, the ids, `label`, `prediction`,
    /// `p_<class>` for each class, and `fold`, which counts from 1.
    ///
    /// # Errors
    ///
    /// If the evaluation is of other rows, or the output cannot be written.
    pub fn write_predictions(
        &self,
        evaluation: &Evaluation<Class>,
        output: impl Write,
    ) -> Result<()> {
        let mut sheet = Sheet::new(output);
        let batch = &self.rows.batch;
        let ids = &self.rows.carried.ids;
        sheet.texts(
            ["line"]
                .into_iter()
                .chain(ids.iter().map(String::as_str))
                .chain(["label", "prediction"]),
        )?;
        sheet.heads(
            "p_",
            if evaluation.scores().has_probabilities() { evaluation.classes() } else { &[] },
        )?;
        sheet.texts(["fold"]).and_then(|()| sheet.end_row())?;
        for row in evaluation.predictions() {
            let line = batch.lines.get(row.row).ok_or_else(|| {
                Error::parameter("evaluation", "one of other rows", "one of this experiment")
            })?;
            sheet.texts([line.to_string()])?;
            sheet.texts(batch.carried[..ids.len()].iter().map(|cells| &cells[row.row]))?;
            let answer = evaluation.classes().partition_point(|class| *class < row.predicted);
            let is_sure =
                row.probabilities.get(answer).is_none_or(|&own| evaluation.rule.is_sure(own));
            sheet.texts([row.label.as_str(), if is_sure { row.predicted.as_str() } else { "" }])?;
            sheet.numbers(&row.probabilities)?;
            sheet.texts([(row.fold + 1).to_string()]).and_then(|()| sheet.end_row())?;
        }
        sheet.flush()
    }
}
