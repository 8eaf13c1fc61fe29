//! The parts of a report on what other rules would give.

use std::fmt::Display;

use super::{percent, sections::Section};
use crate::{
    error::Result,
    model::Rule,
    numbers::short,
    report::{self, print::NO_VALUE, table::TextTable},
    tally::Label,
    validate::{Evaluation, Meter, Summary},
};

/// Of missing the positive class, where missing the other costs 1.
const COSTS: [f64; 9] = [100.0, 50.0, 10.0, 3.0, 1.0, 1.0 / 3.0, 0.1, 0.02, 0.01];
const TOP_SHARES: [f64; 3] = [0.05, 0.1, 0.2];
const LEAST_PROBABILITIES: [f64; 7] = [0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99];

/// Some values with the chosen one in its place, or in that of one like it, and that place.
fn with_chosen(values: &[f64], chosen: f64) -> (Vec<f64>, usize) {
    let mut values = values.to_vec();
    values.retain(|value| (value - chosen).abs() > 1e-3 * value);
    values.sort_by(f64::total_cmp);
    let place = values.partition_point(|&value| value < chosen);
    values.insert(place, chosen);
    (values, place)
}

fn in_three_digits(value: f64) -> String {
    short(format!("{value:.2e}").parse().unwrap_or(value))
}

/// The odds of the `positive` class above which a rule answers with it.
fn odds_of<L: Label>(rule: &Rule<L>, positive: &L, other: &L) -> f64 {
    match &rule.cutoff {
        Some(cutoff) if cutoff.positive == *positive => cutoff.log_odds.exp(),
        Some(cutoff) => (-cutoff.log_odds).exp(),
        None => rule.cost_of(other) / rule.cost_of(positive),
    }
}

/// `positive` is the place of that class, of two.
pub fn thresholds<L: Label + Display>(
    evaluation: &Evaluation<L>,
    positive: usize,
) -> Result<Section> {
    let (rule, classes) = (&evaluation.rule, evaluation.classes());
    let class = &classes[positive];
    let chosen = odds_of(rule, class, &classes[1 - positive]);
    let (all_odds, place) = with_chosen(&COSTS.map(f64::recip), chosen);
    let heads = ["threshold", "or a cost of", "recall", "false positives", "precision", "accuracy"];
    let has_costs = !rule.costs.is_empty();
    let mut table = TextTable::new(heads.into_iter().chain(has_costs.then_some("cost of a row")));
    for (row, odds) in all_odds.into_iter().enumerate() {
        let mut decided = evaluation.clone();
        if row != place {
            decided = decided.decided_by(&Rule::new().cost(class.clone(), odds.recip()))?;
            // The answers stay, and are priced as those of the chosen rule.
            decided.rule.costs.clone_from(&rule.costs);
        }
        let summary = Meter::of(&decided).summary();
        let mut cells = vec![
            in_three_digits(odds.recip()),
            percent(summary.per_class[positive].recall),
            percent(1.0 - summary.per_class[1 - positive].recall),
            summary.precision_of(positive).map_or(NO_VALUE.into(), percent),
            percent(summary.scores.accuracy()),
        ];
        cells.extend(summary.mean_cost.map(|cost| format!("{cost:.3}")));
        table.row(format!("{:.3}", 1.0 / (1.0 + odds.recip())), cells);
    }
    let text = format!(
        "The answer is “{class}” where its probability is above the threshold. The same answers follow if missing it has the cost beside that, and a false alarm costs 1."
    );
    Ok(Section::new("What each threshold or cost would give", text)
        .table_with_chosen(table, place)
        .figure(report::roc_figure(evaluation)?))
}

/// What the rows hold that are likeliest to be of the `positive` class. Tied rows count in proportion.
pub fn top_rows<L: Label + Display>(
    evaluation: &Evaluation<L>,
    summary: &Summary<L>,
    positive: usize,
) -> Result<Section> {
    let class = &summary.classes[positive];
    let [own, others] = [positive, 1 - positive].map(|class| summary.per_class[class].support);
    let prevalence = own / (own + others);
    let curve = evaluation.roc_curve(class)?;
    let taken =
        |(false_rate, recall): (f64, f64)| prevalence * recall + (1.0 - prevalence) * false_rate;
    let mut table = TextTable::new([
        "the top rows".into(),
        format!("hold, of all “{class}”"),
        format!("are “{class}”"),
        "times as many as by chance".into(),
    ]);
    for share in TOP_SHARES {
        let next = curve.partition_point(|&point| taken(point) < share);
        let (before, after) = (curve[next - 1], curve[next]);
        let way = (share - taken(before)) / (taken(after) - taken(before));
        let recall = before.1 + way * (after.1 - before.1);
        table.row(
            format!("{:.0}%", 100.0 * share),
            [
                percent(recall),
                percent(recall * prevalence / share),
                format!("{:.1}", recall / share),
            ],
        );
    }
    let text = format!(
        "If only some rows can be followed up, take those that are likeliest to be “{class}”. Of all rows, {} are.",
        percent(prevalence)
    );
    Ok(Section::new("What the top rows hold", text).table(table))
}

pub fn abstention<L: Label>(evaluation: &Evaluation<L>) -> Section {
    let mut table =
        TextTable::new(["least probability", "answered", "right, of those", "rows left over"]);
    let chosen = evaluation.rule.min_probability.unwrap_or(0.0);
    let (leasts, place) = with_chosen(&LEAST_PROBABILITIES, chosen);
    for least in leasts {
        let mut all = 0.0;
        let mut answered = 0.0;
        let mut right = 0.0;
        for row in evaluation.scored() {
            all += row.weight;
            if row.log_probabilities[row.predicted].exp() >= least {
                answered += row.weight;
                right += if row.predicted == row.truth { row.weight } else { 0.0 };
            }
        }
        let accuracy = if answered > 0.0 { percent(right / answered) } else { NO_VALUE.into() };
        let left_over = short((all - answered) / evaluation.repeats() as f64);
        table.row(least, [percent(answered / all), accuracy, left_over]);
    }
    let text = "The model can give no answer where it is less sure than some probability, and a person can take those rows.";
    Section::new("Leaving unsure rows to a person", text).table_with_chosen(table, place)
}
