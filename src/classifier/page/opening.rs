//! The first sentences of a report: what is predicted, and how well beside having no model.

use std::fmt::Display;

use super::percent;
use crate::{
    input::{Schema, counted},
    model::Rule,
    numbers::short,
    tally::Label,
    validate::{Evaluation, Summary},
};

/// More classes are counted, and not named.
const MOST_NAMED: usize = 6;

/// `schema` is that of the file, if the rows are of one.
pub fn subject<L: Display>(summary: &Summary<L>, schema: Option<&Schema>) -> String {
    let names: Vec<String> = summary.classes.iter().map(|class| format!("“{class}”")).collect();
    let classes = match &names[..] {
        [only] => only.clone(),
        [others @ .., last] if names.len() <= MOST_NAMED => {
            format!("{} or {last}", others.join(", "))
        }
        _ => format!("one of {} classes", names.len()),
    };
    match schema {
        None => format!("The model predicts whether a row is {classes}."),
        Some(schema) if schema.is_mail() => {
            format!("The model predicts whether a message is {classes}.")
        }
        Some(schema) => format!(
            "The model predicts whether the column “{}” is {classes}, from {}.",
            schema.label,
            counted(schema.sources().count(), "other column")
        ),
    }
}

/// Wilson's interval for a share of some rows at 95%, or two standard errors of the folds if that is
/// wider, as it is where rows come in groups.
fn plausible_accuracies<L>(summary: &Summary<L>, rows: f64) -> (f64, f64) {
    let accuracy = summary.scores.accuracy();
    let z_squared = 1.96_f64.powi(2);
    let centre = (accuracy * rows + z_squared / 2.0) / (rows + z_squared);
    let reach = (z_squared * (accuracy * (1.0 - accuracy) * rows + z_squared / 4.0)).sqrt()
        / (rows + z_squared);
    let of_folds = 2.0 * summary.scores.standard_error();
    (
        (centre - reach).min(accuracy - of_folds).max(0.0),
        (centre + reach).max(accuracy + of_folds).min(1.0),
    )
}

fn of_costs<L: Display>(rule: &Rule<L>, summary: &Summary<L>) -> Option<String> {
    let (own, baseline) = summary.mean_cost.zip(summary.baseline_cost)?;
    let price = |(class, cost): &(L, f64)| format!("missing “{class}” costs {}", short(*cost));
    let prices: Vec<String> = rule.costs.iter().map(price).collect();
    let others =
        if prices.len() < summary.classes.len() { ", and any other mistake 1" } else { "" };
    Some(format!(
        "The rule is for a low cost: {}{others}. With the model, a row costs {own:.3} on average. With no model, the best is to always answer “{}”, at {baseline:.3} a row.",
        prices.join(", "),
        summary.cheapest_answer.as_ref()?
    ))
}

fn of_threshold<L: Display>(rule: &Rule<L>, summary: &Summary<L>) -> Option<String> {
    let cutoff = rule.cutoff.as_ref()?;
    let (recall, false_rate) = summary.rates_at_threshold?;
    let class = &cutoff.positive;
    let purpose = match rule.false_positive_rate {
        Some(rate) => {
            format!("with false alarms on at most {}% of the others", short(100.0 * rate))
        }
        None => format!("above a probability of {}", short(cutoff.probability())),
    };
    let is_found_here = rule.false_positive_rate.is_some() && summary.scores.folds().len() > 1;
    let caveat = if is_found_here { " The threshold was chosen on these rows." } else { "" };
    Some(format!(
        "The rule is for finding the rows of “{class}”, {purpose}. The model finds {} of them, with false alarms on {false_rate}. With no model, as many false alarms would find {false_rate}.{caveat}",
        percent(recall),
        false_rate = percent(false_rate),
    ))
}

fn of_least_probability<L>(rule: &Rule<L>, summary: &Summary<L>) -> Option<String> {
    let (least, answered) = rule.min_probability.zip(summary.answered)?;
    let found = match summary.answered_accuracy {
        Some(right) => format!(
            "It answers {} of the rows, and {} of those rightly.",
            percent(answered),
            percent(right)
        ),
        None => "It answers no row.".into(),
    };
    Some(format!(
        "The model is to answer only with a probability of at least {}. {found}",
        short(least)
    ))
}

fn of_top<L>(rule: &Rule<L>, summary: &Summary<L>) -> Option<String> {
    Some(format!(
        "The model offers its top {} classes, which hold the label of {} of the rows. The commonest would hold {}.",
        rule.top?,
        percent(summary.top_accuracy?),
        percent(summary.baseline_top_accuracy?)
    ))
}

/// What each part of the rule is for comes first, and then accuracy.
pub fn answer<L: Label + Display>(evaluation: &Evaluation<L>, summary: &Summary<L>) -> Vec<String> {
    let (rule, scores) = (&evaluation.rule, &summary.scores);
    let parts = [of_costs, of_threshold, of_least_probability, of_top];
    let mut sentences: Vec<String> = parts.iter().filter_map(|part| part(rule, summary)).collect();

    let rows = scores.rows() / evaluation.repeats();
    let held_out = match scores.folds().len() {
        1 => "",
        _ => ", each scored by a model that had not seen it",
    };
    let right =
        format!("right on {} of {}{held_out}", percent(scores.accuracy()), counted(rows, "row"));
    if rule.shifts_answers() {
        sentences.push(format!("The rule does not aim at accuracy; its answers are {right}."));
        return sentences;
    }
    let (low, high) = plausible_accuracies(summary, rows as f64);
    let first = if sentences.is_empty() { "The model" } else { "Its most probable class" };
    sentences.push(format!(
        "{first} is {right}. On more rows like these, expect {} to {}. Guessing the commonest class would get {}.",
        percent(low),
        percent(high),
        percent(summary.majority_accuracy)
    ));
    sentences
}
