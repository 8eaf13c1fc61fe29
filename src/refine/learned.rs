//! What a refined model has learned, and how it follows new rows, classes and words.

use super::{
    examples::{Example, ExampleReader, Passes, units},
    learner::Learner,
    push::Push,
    shuffled::Shuffled,
    tables::Tables,
    words::{Adaptive, BagTerm, WordTable},
};
use crate::{
    error::Result,
    math::counts::find_each,
    tally::{Field, Fields},
};

/// Online, the bags are balanced again whenever the rows have grown by this factor.
const GROWTH: f64 = 1.05;
/// The most words of a text, which bounds memory and the file.
pub const MOST_WORDS: usize = 1 << 19;

/// The score of a class is its log prior, and what the columns and the words say.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Learned {
    pub tables: Tables,
    /// The weight of a usual unit in the fit. Words are smoothed in this measure, so that they say no
    /// more for meeting every row twice.
    pub row_weight: f64,
    /// Whether rare words have been dropped, so that a learned message may hold unknown ones.
    pub is_pruned: bool,
    /// A bag that grows past so many words drops rare old ones.
    pub most_words: usize,
    /// They move with the weights of the bags.
    pub intercepts: Vec<Adaptive>,
    pub bags: Vec<BagTerm>,
    /// Whether their evidence is fair to classes of any size. If not, a change makes that of a text so.
    pub is_balanced: bool,
    /// Beside columns, the factor that the fit gave the corrections of words. It scales their steps too.
    pub trust: f32,
    /// For each class.
    pub pushes: Vec<Push>,
    /// Whether the terms are finished sums that follow from no counts, so that they cannot change.
    pub is_fixed: bool,
    /// Such a model has these in place of bags.
    pub fixed_words: Vec<WordTable>,
}

impl Learned {
    /// A model that has yet to be fitted.
    pub fn new(classes: usize, row_weight: f64, bags: Vec<BagTerm>) -> Self {
        Self {
            tables: Tables::default(),
            row_weight,
            is_pruned: false,
            most_words: MOST_WORDS,
            intercepts: vec![Adaptive::default(); classes],
            bags,
            is_balanced: true,
            trust: 1.0,
            pushes: vec![Push::default(); classes],
            is_fixed: false,
            fixed_words: Vec::new(),
        }
    }

    pub fn has_columns(&self) -> bool {
        !self.tables.columns.is_empty()
    }

    pub(super) fn reader(&self, fields: &[Field]) -> ExampleReader {
        ExampleReader::new(fields, self.tables.indices(), &self.bags)
    }

    /// Moves to other fields of the same kinds. What is new in them starts from nothing. `classes` has
    /// the old index of each new class.
    pub fn rearrange(&mut self, old: &[Field], new: &[Field], classes: &[Option<usize>]) {
        self.balance(old);
        self.tables.rearrange(&new[0], self.intercepts.len(), classes);
        let intercept =
            |old: &Option<usize>| old.map(|old| self.intercepts[old]).unwrap_or_default();
        self.intercepts = classes.iter().map(intercept).collect();
        let push = |old: &Option<usize>| old.map_or(Push::OF_NEW_CLASS, |old| self.pushes[old]);
        self.pushes = classes.iter().map(push).collect();
        for bag in &mut self.bags {
            *bag = bag.rearranged(&old[bag.field], &new[bag.field], classes);
        }
        for table in &mut self.fixed_words {
            *table = table.reordered(classes);
        }
    }

    /// A copy for other fields, whose classes match by their labels.
    pub fn rearranged<L: Ord>(&self, old: &Fields<L>, new: &Fields<L>) -> Result<Self> {
        self.tables.expect_room(old.classes.len(), new.classes.len())?;
        let mut moved = self.clone();
        moved.rearrange(&old.all, &new.all, &find_each(&new.classes, &old.classes));
        Ok(moved)
    }

    /// Notes that the words of `counts`, which are part of the `sum`, are the newest.
    pub fn refresh<L>(&mut self, counts: &Fields<L>, sum: &Fields<L>) {
        for bag in &mut self.bags {
            let (counts, sum) = (&counts.all[bag.field], &sum.all[bag.field]);
            if let Some((new, all)) =
                counts.words().zip(sum.words()).filter(|_| sum.word_rule().is_some())
            {
                bag.recency.advance(&new.vocabulary, &all.vocabulary);
            }
        }
    }

    /// Learns the rows that `new` has counted beyond `old`. After an error nothing
    /// has changed.
    pub fn learn<L: Ord>(
        &mut self,
        old: &Fields<L>,
        new: &Fields<L>,
        rows: &mut dyn Passes,
    ) -> Result<()> {
        self.tables.expect_room(old.classes.len(), new.classes.len())?;
        let shuffled = Shuffled::new(&self.reader(&new.all), rows)?;
        // From here on, only reading a temporary file can fail.
        let before = (!shuffled.is_in_memory()).then(|| self.clone());
        self.rearrange(&old.all, &new.all, &find_each(&new.classes, &old.classes));
        let outcome = self.step_through(&new.all, &shuffled);
        if let Some(before) = before.filter(|_| outcome.is_err()) {
            *self = before;
        }
        outcome
    }

    fn step_through(&mut self, fields: &[Field], shuffled: &Shuffled) -> Result<()> {
        let mut learner = Learner::new(self, fields);
        shuffled.pass(|examples| {
            for unit in units(examples) {
                learner.count_fields(unit, -1.0);
                learner.learn(unit);
            }
            Ok(())
        })?;
        learner.finish();
        self.round_words();
        Ok(())
    }

    /// Learns rows that `fields` have counted, one at a time in their order. Before each, `visit` gets
    /// its scores without the priors, and the weights of the classes.
    pub fn score_online(
        mut self,
        fields: &[Field],
        rows: &mut dyn Passes,
        mut visit: impl FnMut(&[f64], &[f64]) -> Result<()>,
    ) -> Result<()> {
        let reader = self.reader(fields);
        let mut examples: Vec<Example> = Vec::new();
        rows.pass(&mut |labelled| {
            examples.extend(labelled.rows.iter().map(|&row| reader.read(labelled, row)));
            Ok(())
        })?;
        let mut learner = Learner::new(&mut self, fields);
        learner.count_fields(&examples, -1.0);
        let mut balanced_at = 0.0;
        for example in &examples {
            let total: f64 = learner.class_weights().iter().sum();
            if total > GROWTH * balanced_at {
                learner.balance();
                balanced_at = total;
            }
            visit(&learner.score_without_priors(example), learner.class_weights())?;
            learner.learn(std::slice::from_ref(example));
        }
        Ok(())
    }

    /// The mean of two models, by their counts, for the `sum` of their fields.
    pub fn merged<L: Ord>(parts: [(&Self, &Fields<L>); 2], sum: &Fields<L>) -> Result<Self> {
        let [ours, other] = parts.map(|(learned, fields)| learned.rearranged(fields, sum));
        let (mut mean, other) = (ours?, other?);
        let (_, theirs) = parts[1];
        let classes = find_each(&sum.classes, &theirs.classes);
        for (class, their_class) in classes.iter().enumerate() {
            let weight = their_class.map_or(0.0, |class| theirs.class_weights()[class]);
            mean.intercepts[class]
                .blend(other.intercepts[class], weight / sum.class_weights()[class]);
        }
        let share =
            theirs.class_weights().iter().sum::<f64>() / sum.class_weights().iter().sum::<f64>();
        for (bag, other) in mean.bags.iter_mut().zip(&other.bags) {
            bag.blend(other, share, &theirs.all[bag.field], &sum.all[bag.field], &classes);
        }
        mean.tables = Tables::merged([(mean.tables, 1.0 - share), (other.tables, share)])?;
        mean.trust += share as f32 * (other.trust - mean.trust);
        mean.is_pruned |= other.is_pruned;
        mean.refresh(theirs, sum);
        Ok(mean)
    }
}
