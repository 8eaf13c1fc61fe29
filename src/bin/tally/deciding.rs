//! The options of the rule that turns probabilities into answers.

use clap::Args;
use linfa_tally::{Cutoff, Result, Rule, input::Class};

use crate::{
    options::{Parsed, set},
    terminal::{refusal, say},
};

#[derive(Args)]
#[command(next_help_heading = "Deciding")]
pub struct CostOptions {
    /// Missing a row of this class costs N, and of any other 1; the answer has the largest probability × cost (repeatable)
    #[arg(long = "cost", value_name = "CLASS=N", value_parser = class_and_cost, allow_hyphen_values = true)]
    costs: Vec<(Class, f64)>,
}

#[derive(Args)]
#[command(next_help_heading = "Deciding")]
pub struct RuleOptions {
    #[command(flatten)]
    costs: CostOptions,
    /// Give no answer where its probability is below P
    #[arg(long, value_name = "P")]
    min_probability: Option<f64>,
    /// Offer the K most probable classes
    #[arg(long, value_name = "K")]
    top: Option<usize>,
    /// Of two classes, the one that thresholds and average precision are about [default: 1, true, yes or spam, or else the rarer]
    #[arg(long, value_name = "CLASS", allow_negative_numbers = true)]
    positive: Option<String>,
}

/// For the commands that have held-out rows.
#[derive(Args)]
pub struct FindingOptions {
    #[command(flatten)]
    pub rule: RuleOptions,
    /// Two classes: find the threshold with at most this rate of false positives on held-out rows
    #[arg(long, value_name = "RATE", conflicts_with = "costs")]
    pub false_positive_rate: Option<f64>,
}

/// For the commands that use a saved model, whose own rule holds unless an option overrides it.
#[derive(Args)]
pub struct ApplyingOptions {
    #[command(flatten)]
    pub rule: RuleOptions,
    /// Two classes: predict the positive one only above this probability
    #[arg(long, value_name = "P", group = "cutoff", conflicts_with = "costs")]
    threshold: Option<f64>,
    /// The same as log-odds, for a threshold too close to 1
    #[arg(
        long,
        value_name = "X",
        group = "cutoff",
        conflicts_with = "costs",
        allow_hyphen_values = true
    )]
    threshold_log_odds: Option<f64>,
}

fn class_and_cost(text: &str) -> Parsed<(Class, f64)> {
    let (class, cost) = text.rsplit_once('=').ok_or("expected CLASS=N, such as fraud=50")?;
    Ok((Class::new(class.trim()), cost.trim().parse()?))
}

pub fn note_positive(what: &str, class: &Class) {
    say("note", format_args!("{what} is for the class {class:?} (--positive names the other)"));
}

impl CostOptions {
    pub fn added_to(&self, rule: Rule<Class>) -> Rule<Class> {
        self.costs.iter().fold(rule, |rule, (class, cost)| rule.cost(class.clone(), *cost))
    }
}

impl RuleOptions {
    pub fn names_positive(&self) -> bool {
        self.positive.is_some()
    }

    pub fn rule(&self) -> Rule<Class> {
        let rule =
            set(self.costs.added_to(Rule::new()), self.min_probability, Rule::min_probability);
        let rule = set(rule, self.top, Rule::top);
        set(rule, self.positive.as_deref().map(Class::new), Rule::positive)
    }
}

impl FindingOptions {
    pub fn rule(&self) -> Rule<Class> {
        set(self.rule.rule(), self.false_positive_rate, Rule::false_positive_rate)
    }
}

impl ApplyingOptions {
    /// `usual` is the model's positive class, if it has two.
    pub fn rule(&self, usual: Option<Class>) -> Result<Rule<Class>> {
        if usual.is_none() && self.rule.names_positive() {
            return Err(refusal("--positive", "it is for a model of two classes"));
        }
        let is_open = usual.is_some() && !self.rule.names_positive();
        let positive = self.rule.positive.as_deref().map(Class::new).or(usual).unwrap_or_default();
        let cutoff = match (self.threshold, self.threshold_log_odds) {
            (Some(probability), _) => Cutoff::from_probability(positive, probability)?,
            (_, Some(log_odds)) => Cutoff::from_log_odds(positive, log_odds)?,
            (None, None) => return Ok(self.rule.rule()),
        };
        if is_open {
            note_positive("the threshold", cutoff.positive());
        }
        Ok(self.rule.rule().cutoff(cutoff))
    }
}
