//! The one accumulator of metrics: sums over scored rows, from which a summary follows.

use super::{AbsentClass, ClassScores, Evaluation, Scores, Summary};
use crate::{
    model::{Rule, ranked},
    tally::Label,
};

/// It keeps no rows, so it has every figure but the areas under curves.
pub struct Meter<L> {
    classes: Vec<L>,
    rule: Rule<L>,
    positive: Option<L>,
    scores: Scores,
    absent_classes: Vec<AbsentClass<L>>,
    /// The weight of the rows of each true class (outer) that got each answer (inner).
    confusion: Vec<Vec<f64>>,
    /// These are sums over the rows, each by its weight.
    cost: f64,
    among_top: f64,
    answered: f64,
    answered_rightly: f64,
    /// Of the probability of the answer.
    confidence: f64,
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl<L: Label> Meter<L> {
    pub fn of(rows: &Evaluation<L>) -> Self {
        let classes = rows.classes();
        let mut meter = Self {
            classes: classes.to_vec(),
            rule: rows.rule.clone(),
            positive: rows.positive().map(|class| classes[class].clone()),
            scores: rows.scores().clone(),
            absent_classes: rows.absent_classes(),
            confusion: vec![vec![0.0; classes.len()]; classes.len()],
            cost: 0.0,
            among_top: 0.0,
            answered: 0.0,
            answered_rightly: 0.0,
            confidence: 0.0,
        };
        meter.add_rows(rows);
        meter
    }

    /// Adds more rows that the same model has scored as one fold. They may bring new classes.
    #[cfg(feature = "io")]
    pub fn add(&mut self, rows: &Evaluation<L>) {
        let union = crate::math::counts::Union::of(&self.classes, rows.classes());
        self.scores
            .add_to_only_fold([self.classes.len(), rows.classes().len(), union.len], rows.scores());
        union.extend(&mut self.classes, rows.classes());
        union.make_room(&mut self.confusion);
        for row in &mut self.confusion {
            row.resize(union.len - union.added.len(), 0.0);
            union.make_room(row);
        }
        self.positive.take_if(|_| union.len != 2);
        self.absent_classes.extend(rows.absent_classes());
        self.absent_classes.sort_by(|a, b| a.class.cmp(&b.class));
        self.absent_classes.dedup();
        self.add_rows(rows);
    }

    fn add_rows(&mut self, rows: &Evaluation<L>) {
        let rule = &rows.rule;
        let place = |class: &L| self.classes.partition_point(|known| known < class);
        let places: Vec<usize> = rows.classes().iter().map(place).collect();
        for row in rows.scored() {
            let when = |holds: bool| if holds { row.weight } else { 0.0 };
            let probability = row.log_probabilities[row.predicted].exp();
            let is_right = row.predicted == row.truth;
            let is_among = |count: usize| {
                row.log_probabilities[row.truth].is_finite()
                    && ranked(row.log_probabilities)
                        .iter()
                        .take(count)
                        .any(|&class| class == row.truth)
            };
            self.confusion[places[row.truth]][places[row.predicted]] += row.weight;
            self.cost += row.weight * rows.cost_of(&row);
            self.among_top += when(rule.top.is_some_and(is_among));
            self.answered += when(rule.is_sure(probability));
            self.answered_rightly += when(rule.is_sure(probability) && is_right);
            self.confidence += row.weight * probability;
        }
    }

    fn class_scores(&self, class: usize) -> ClassScores<L> {
        let hits = self.confusion[class][class];
        let support = self.confusion[class].iter().sum();
        let given: f64 = self.confusion.iter().map(|row| row[class]).sum();
        ClassScores {
            class: self.classes[class].clone(),
            precision: ratio(hits, given),
            recall: ratio(hits, support),
            f1: ratio(2.0 * hits, given + support),
            support,
        }
    }

    /// The class that it costs least to answer for every row, and what all rows then cost.
    fn cheapest_answer(&self, per_class: &[ClassScores<L>]) -> Option<(L, f64)> {
        let at_stake = |own: &ClassScores<L>| own.support * self.rule.cost_of(&own.class);
        let best = per_class.iter().min_by(|a, b| at_stake(b).total_cmp(&at_stake(a)))?;
        let missed = per_class.iter().filter(|own| own.class != best.class);
        Some((best.class.clone(), missed.map(at_stake).sum()))
    }

    /// `None` unless the rule has a threshold, and there are rows on both sides.
    fn rates_at_threshold(&self, per_class: &[ClassScores<L>]) -> Option<(f64, f64)> {
        let class = self.classes.binary_search(&self.rule.cutoff.as_ref()?.positive).ok()?;
        let others = || (0..self.classes.len()).filter(|&other| other != class);
        let of_others: f64 = others().map(|other| per_class[other].support).sum();
        let taken: f64 = others().map(|other| self.confusion[other][class]).sum();
        (of_others > 0.0 && per_class[class].support > 0.0)
            .then(|| (per_class[class].recall, taken / of_others))
    }

    pub fn summary(self) -> Summary<L> {
        let per_class: Vec<_> =
            (0..self.classes.len()).map(|class| self.class_scores(class)).collect();
        let present = || per_class.iter().filter(|class| class.support > 0.0);
        let supports = || present().map(|class| class.support);
        let weight: f64 = supports().sum();
        let abstains = self.rule.min_probability.is_some();
        let has_costs = !self.rule.costs.is_empty();
        let (cheapest_answer, its_cost) =
            self.cheapest_answer(&per_class).filter(|_| has_costs).unzip();
        let mut commonest: Vec<f64> = supports().collect();
        commonest.sort_by(|a, b| b.total_cmp(a));
        let share_of = |count: usize| ratio(commonest.iter().take(count).sum(), weight);
        Summary {
            majority_accuracy: share_of(1),
            balanced_accuracy: ratio(
                present().map(|class| class.recall).sum(),
                present().count() as f64,
            ),
            roc_auc: None,
            average_precision: None,
            mean_cost: has_costs.then_some(self.cost / weight),
            baseline_cost: its_cost.map(|cost| cost / weight),
            cheapest_answer,
            baseline_top_accuracy: self.rule.top.map(share_of),
            rates_at_threshold: self.rates_at_threshold(&per_class),
            top_accuracy: self.rule.top.map(|_| self.among_top / weight),
            answered: abstains.then_some(self.answered / weight),
            answered_accuracy: (abstains && self.answered > 0.0)
                .then_some(self.answered_rightly / self.answered),
            confidence: self.scores.has_probabilities().then_some(self.confidence / weight),
            is_by_rule: self.rule.shifts_answers(),
            classes: self.classes,
            positive: self.positive,
            scores: self.scores,
            confusion: self.confusion,
            absent_classes: self.absent_classes,
            per_class,
        }
    }
}
