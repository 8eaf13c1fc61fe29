//! One summary of many batches that a model has scored, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    AbsentClass, Evaluation, FoldScore, Scores, Summary,
    decisions::Decisions,
    ranking::{Rank, average_precision, mean_area},
};
use crate::{model::Rule, tally::Label};

/// ROC AUC needs every row's score for every class. Past this many it is not given.
const MOST_RANKS: usize = 1 << 19;

pub struct Running<L> {
    /// The model's.
    classes: Vec<L>,
    total: FoldScore,
    lines: usize,
    rule: Rule<L>,
    decisions: Decisions,
    confusion: BTreeMap<(L, L), f64>,
    ranks: Option<Vec<Vec<Rank>>>,
}

impl<L: Label> Running<L> {
    pub fn new(classes: &[L], rule: &Rule<L>) -> Self {
        Self {
            classes: classes.to_vec(),
            total: FoldScore::default(),
            lines: 0,
            rule: rule.clone(),
            decisions: Decisions::default(),
            confusion: BTreeMap::new(),
            ranks: Some(vec![Vec::new(); classes.len()]),
        }
    }

    pub fn add(&mut self, batch: &Evaluation<L>) {
        self.total.add(&batch.scores().total);
        self.decisions.add(batch);
        let mut confusion = BTreeMap::new();
        for row in batch.scored() {
            *confusion.entry((row.truth, row.predicted)).or_insert(0.0) += row.weight;
        }
        for ((truth, predicted), weight) in confusion {
            *self
                .confusion
                .entry((batch.classes()[truth].clone(), batch.classes()[predicted].clone()))
                .or_insert(0.0) += weight;
        }
        self.lines += batch.rows_in_a_repeat();
        self.ranks.take_if(|ranks| self.lines * ranks.len() > MOST_RANKS);
        for (ranks, class) in self.ranks.iter_mut().flatten().zip(&self.classes) {
            ranks.extend(
                batch
                    .classes()
                    .binary_search(class)
                    .into_iter()
                    .flat_map(|class| batch.ranks(class)),
            );
        }
    }

    /// `None` if there were no rows.
    pub fn finish(self) -> Option<Summary<L>> {
        let classes: BTreeSet<&L> =
            self.classes.iter().chain(self.confusion.keys().map(|(truth, _)| truth)).collect();
        let classes: Vec<L> = classes.into_iter().cloned().collect();
        let mut confusion = vec![vec![0.0; classes.len()]; classes.len()];
        let place = |class: &L| classes.partition_point(|other| other < class);
        for ((truth, predicted), &weight) in &self.confusion {
            confusion[place(truth)][place(predicted)] = weight;
        }
        let absent = classes
            .iter()
            .filter(|class| self.classes.binary_search(class).is_err())
            .map(|class| AbsentClass { class: class.clone(), fold: 0 })
            .collect();
        let of_two = self.ranks.as_ref().filter(|ranks| ranks.len() == 2 && classes.len() == 2);
        let supports: Vec<f64> = confusion.iter().map(|row| row.iter().sum()).collect();
        let positive = self.rule.positive_among(&classes, &supports);
        let mut summary = Summary {
            average_precision: of_two.and_then(|ranks| average_precision(ranks[positive?].clone())),
            roc_auc: self.ranks.and_then(|ranks| mean_area(ranks.into_iter())),
            positive: positive.map(|class| classes[class].clone()),
            ..Summary::new(classes, Scores::new(vec![self.total], 1), confusion, absent)
        };
        self.decisions.complete(&self.rule, &mut summary);
        (self.lines > 0).then_some(summary)
    }
}
