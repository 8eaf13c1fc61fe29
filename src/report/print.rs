//! How results print.

use std::fmt::{self, Display};

use super::table::{TextTable, printable};
use crate::{
    model::Explanation,
    numbers::short,
    tally::Label,
    validate::{Comparison, Criterion, Evaluation, Nested, Scores, Setting, Summary, Sweep, Trial},
};

/// Longer tables of folds, of classes against classes, and of features are left to serialisation.
const MOST_LINES: usize = 30;

/// In place of a ratio of nothing.
pub const NO_VALUE: &str = "-";

pub fn four(value: f64) -> String {
    format!("{value:.4}")
}

impl Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folds = self.folds();
        if (2..=MOST_LINES).contains(&folds.len()) {
            let mut table = TextTable::new(["fold", "rows", "correct", "accuracy"]);
            for (number, fold) in (1..).zip(folds) {
                table.row(
                    number,
                    [fold.rows().to_string(), fold.correct().to_string(), four(fold.accuracy())],
                );
            }
            writeln!(f, "{table}")?;
        }
        if folds.len() > 1 {
            writeln!(
                f,
                "mean accuracy  {:.4} ± {:.4} (standard error, {} folds)",
                self.mean_accuracy(),
                self.standard_error(),
                folds.len()
            )?;
        } else {
            writeln!(f, "accuracy       {:.4}", self.accuracy())?;
        }
        write!(f, "correct        {} of {}", self.correct(), self.rows())?;
        if self.has_probabilities() {
            write!(
                f,
                "\nsquared loss   {:.4}\nlog loss       {:.4}",
                self.brier(),
                self.log_loss()
            )?;
        }
        Ok(())
    }
}

impl<L: Display> Summary<L> {
    pub(crate) fn class_table(&self) -> TextTable {
        let mut table = TextTable::new(["class", "precision", "recall", "F1", "support"]);
        for (place, class) in self.per_class.iter().enumerate() {
            let precision = self.precision_of(place).map_or(NO_VALUE.into(), four);
            let recall = if class.support > 0.0 { four(class.recall) } else { NO_VALUE.into() };
            table.row(&class.class, [precision, recall, four(class.f1), short(class.support)]);
        }
        table
    }
}

impl<L: Display> Display for Summary<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.scores)?;
        self.roc_auc.map_or(Ok(()), |area| writeln!(f, "ROC AUC        {area:.4}"))?;
        if let (Some(area), Some(class)) = (self.average_precision, &self.positive) {
            writeln!(f, "avg. precision {area:.4} (of class {})", printable(class))?;
        }
        writeln!(f, "balanced acc.  {:.4}", self.balanced_accuracy)?;
        writeln!(
            f,
            "majority acc.  {:.4} (always guessing the commonest class)",
            self.majority_accuracy
        )?;
        let cheapest = self.cheapest_answer.as_ref().map(printable).unwrap_or_default();
        let (recall, false_rate) = self.rates_at_threshold.unzip();
        for (name, value, meaning) in [
            ("mean cost", self.mean_cost, "for each row"),
            (
                "baseline cost",
                self.baseline_cost,
                &format!("no model: always answering {cheapest}"),
            ),
            ("recall", recall, "of the threshold's class"),
            ("false pos.", false_rate, "with no model, the recall would be this too"),
            ("top accuracy", self.top_accuracy, "the label is among the most probable classes"),
            (
                "baseline top",
                self.baseline_top_accuracy,
                "no model: offering the commonest classes",
            ),
            ("answered", self.answered, "the share of the rows that are sure enough"),
            ("answered acc.", self.answered_accuracy, "the accuracy on those"),
        ] {
            if let Some(value) = value {
                writeln!(f, "{name:<14} {value:.4} ({meaning})")?;
            }
        }
        if self.classes.len() <= MOST_LINES {
            let mut table = TextTable::new(
                ["true \\ predicted".into()]
                    .into_iter()
                    .chain(self.classes.iter().map(L::to_string)),
            );
            for (class, row) in self.classes.iter().zip(&self.confusion) {
                table.row(class, row.iter().copied().map(short));
            }
            write!(f, "\n{table}")?;
        }
        write!(f, "\n{}", self.class_table().to_string().trim_end())?;
        for (index, absent) in self.absent_classes.iter().enumerate().take(MOST_LINES) {
            let place = if self.scores.folds().len() > 1 {
                format!(" for fold {}", absent.fold + 1)
            } else {
                String::new()
            };
            let gap = if index == 0 { "\n\n" } else { "\n" };
            write!(
                f,
                "{gap}class {} had no training rows{place}, so its rows count as errors",
                printable(&absent.class)
            )?;
        }
        Ok(())
    }
}

impl<L: Label + Display> Display for Evaluation<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary().fmt(f)
    }
}

impl<P, L: Display> Sweep<P, L> {
    /// A row for each trial, with a column for each parameter that varies.
    pub(crate) fn table(&self) -> TextTable {
        let cells = |Setting { alpha, var_smoothing, binarize, priors }: &Setting<L>| {
            let [alpha, floor, threshold] =
                [alpha, var_smoothing, binarize].map(|value| value.map(short).unwrap_or_default());
            [threshold, priors.to_string(), floor, alpha]
        };
        let settings: Vec<[String; 4]> =
            self.trials().iter().map(|trial| cells(&trial.setting)).collect();
        let varying: Vec<usize> = (0..4)
            .filter(|&part| settings.iter().any(|setting| setting[part] != settings[0][part]))
            .collect();
        let names =
            varying.iter().map(|&part| ["binarize", "priors", "var_smoothing", "alpha"][part]);
        let criterion = self.criterion.needs_rows().then(|| self.criterion.to_string());
        let mut table = TextTable::new(
            [""].into_iter()
                .chain(names)
                .chain(["correct", "mean accuracy", "std. error", "squared loss", "log loss"])
                .chain(criterion.as_deref()),
        );
        for (index, (Trial { scores, criterion_value, .. }, setting)) in
            self.trials().iter().zip(&settings).enumerate()
        {
            let measures = [
                scores.mean_accuracy(),
                scores.standard_error(),
                scores.brier(),
                scores.log_loss(),
            ]
            .map(four);
            let setting = varying.iter().map(|&part| setting[part].clone());
            table.row(
                if index == self.best { "best" } else { "" },
                setting
                    .chain([scores.correct().to_string()])
                    .chain(measures)
                    .chain(criterion.iter().map(|_| four(*criterion_value))),
            );
        }
        table
    }
}

impl<P, L: Display> Display for Sweep<P, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\nbest by {}: {}",
            self.table(),
            self.criterion,
            printable(&self.best().setting)
        )
    }
}

impl<L: Label + Display> Display for Nested<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.evaluation)?;
        let mut chosen = std::collections::BTreeMap::new();
        for setting in &self.chosen {
            *chosen.entry(printable(setting)).or_insert(0) += 1;
        }
        write!(f, "\n\nchosen by the outer folds:")?;
        for (setting, folds) in chosen {
            write!(f, "\n{folds:>4} × {setting}")?;
        }
        Ok(())
    }
}

impl<L: Label> Comparison<L> {
    pub(crate) fn table(&self) -> TextTable {
        let criterion = matches!(
            self.criterion,
            Criterion::Brier | Criterion::F1 | Criterion::Auc | Criterion::Cost
        )
        .then(|| self.criterion.to_string());
        let heads = ["model", "correct", "accuracy", "balanced", "log loss"]
            .into_iter()
            .chain(criterion.as_deref());
        let mut table = TextTable::new(heads.chain(["seconds", "differ", "p", "against the best"]));
        for (rank, standing) in self.standings().iter().enumerate() {
            let Summary { scores, balanced_accuracy, .. } = &standing.summary;
            let if_any = |score: f64| if score.is_nan() { NO_VALUE.into() } else { four(score) };
            let mut cells = vec![
                scores.correct().to_string(),
                four(scores.accuracy()),
                four(*balanced_accuracy),
                if_any(scores.log_loss()),
            ];
            cells.extend(criterion.iter().map(|_| if_any(standing.criterion_value)));
            cells.push(format!("{:.3}", standing.seconds));
            if rank > 0 {
                let p = if standing.p_value < 1e-4 {
                    "<0.0001".into()
                } else {
                    if_any(standing.p_value)
                };
                let verdict = match standing.is_within_noise() {
                    true => "within noise",
                    false if standing.p_value.is_nan() => "no probabilities",
                    false => "worse",
                };
                cells.extend([standing.differing.to_string(), p, verdict.into()]);
            }
            table.row(&standing.model, cells);
        }
        table
    }
}

impl<L: Label> Display for Comparison<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.table().to_string().trim_end())
    }
}

/// Lists the prior and the strongest shares, then the rest as one line.
impl<L: Display> Display for Explanation<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new([
            format!("{} against {}", self.class, self.against),
            "value".into(),
            "log-odds".into(),
        ]);
        let signed = |share: f64| format!("{share:+.4}");
        table.row("(prior)", [String::new(), signed(self.prior)]);
        let shares = self.strongest(usize::MAX);
        let (listed, rest) = shares.split_at(shares.len().min(MOST_LINES));
        for share in listed.iter() {
            table.row(&share.name, [short(share.value), signed(share.log_odds)]);
        }
        if !rest.is_empty() {
            table.row(
                format!("({} others)", rest.len()),
                [String::new(), signed(rest.iter().map(|share| share.log_odds).sum())],
            );
        }
        table.row("(total)", [String::new(), signed(self.total)]);
        f.write_str(table.to_string().trim_end())
    }
}
