//! Learning, forgetting and merging. After an error the model is as it was.

use super::{Model, Rereadable, refined::RowsFor};
use crate::{
    error::{Error, Result},
    math::{counts::find_each, smoothing::Smoothing},
    refine::Learned,
    tally::{Field, Fields, Label, Priors},
};

impl<L: Label> Model<L> {
    /// Adds the counts of more rows to a plain model, in place.
    pub fn add(&mut self, counts: &Fields<L>) -> Result<()> {
        self.priors.check_union(&self.fields, counts)?;
        self.fields_mut().add(counts)
    }

    fn sum_with(&self, counts: &Fields<L>) -> Result<Fields<L>> {
        self.priors.check_union(&self.fields, counts)?;
        let mut sum = self.fields.clone();
        sum.absorb(counts);
        sum.verify()?;
        Ok(sum)
    }

    fn replace(&mut self, fields: Fields<L>, learned: Option<Learned>) -> Result<()> {
        let model = Self::new(fields, self.smoothing, self.priors.clone())?;
        *self = model.with_refinement(learned.map(Into::into));
        Ok(())
    }

    /// `counts` are those of `rows`, which only a refined model reads.
    pub fn learn(&mut self, counts: &Fields<L>, rows: &mut dyn Rereadable<L>) -> Result<()> {
        if self.learned()?.is_none() {
            return self.add(counts);
        }
        let sum = self.sum_with(counts)?;
        self.priors.logs(&sum.classes, sum.class_weights())?;
        if let (fields, Some(learned)) = self.parts_mut() {
            learned.learn(fields, &sum, &mut RowsFor { rows, fields: &sum })?;
            learned.refresh(counts, &sum);
            *fields = sum;
        }
        self.limit_words()
    }

    /// Has a copy of a refined model learn `rows` one at a time. Before each, `visit` gets the score
    /// of each class that has had rows.
    pub fn score_online(
        &self,
        counts: &Fields<L>,
        rows: &mut dyn Rereadable<L>,
        mut visit: impl FnMut(&[(&L, f64)]) -> Result<()>,
    ) -> Result<()> {
        let learned = self.learned()?.expect("the model is refined");
        let sum = self.sum_with(counts)?;
        let priors = self.priors.fixed(&sum.classes)?;
        let learned = learned.rearranged(&self.fields, &sum)?;
        let mut known = Vec::new();
        learned.score_online(&sum.all, &mut RowsFor { rows, fields: &sum }, |terms, weights| {
            known.clear();
            for (class, label) in
                sum.classes.iter().enumerate().filter(|&(class, _)| weights[class] > 0.0)
            {
                let prior = priors.as_ref().map_or(weights[class], |priors| priors[class]);
                known.push((label, terms[class] + prior.ln()));
            }
            visit(&known)
        })
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        match (self.learned()?, other.learned()?) {
            (None, None) => self.add(&other.fields),
            (Some(ours), Some(theirs)) => {
                let sum = self.sum_with(&other.fields)?;
                let mean = Learned::merged([(ours, &self.fields), (theirs, &other.fields)], &sum)?;
                self.replace(sum, Some(mean))?;
                self.limit_words()
            }
            (ours, _) => {
                let [ours, theirs] =
                    if ours.is_some() { ["refined", "plain"] } else { ["plain", "refined"] };
                Err(Error::Incompatible {
                    what: "their kind",
                    ours: ours.into(),
                    theirs: theirs.into(),
                })
            }
        }
    }

    pub fn forget(&mut self, mut counts: Fields<L>) -> Result<()> {
        let learned = self.learned_to_forget()?;
        // A ledger vouches for its messages, though an earlier release may have cut other words from them.
        let has_ledger = self.fields.all.iter().any(Field::is_ledger);
        if has_ledger || learned.is_some_and(|learned| learned.is_pruned) {
            let classes = find_each(&counts.classes, self.classes());
            for (theirs, ours) in counts.all.iter_mut().zip(&self.fields.all) {
                theirs.keep_words_within(ours, &classes);
            }
        }
        let rest = self.fields.without(&counts)?;
        let learned = learned.map(|learned| learned.rearranged(&self.fields, &rest)).transpose()?;
        self.replace(rest, learned)
    }

    /// Drops the words that fewer messages hold.
    pub fn prune(&mut self, fewest: u64) -> Result<()> {
        let mut rest = self.fields.clone();
        for field in &mut rest.all {
            field.prune(fewest);
        }
        self.shrink_to(rest)
    }

    /// Of a refined model, a text with too many words keeps seven eighths of the limit, so that this
    /// is seldom needed.
    fn limit_words(&mut self) -> Result<()> {
        let Some(Learned { bags, most_words, .. }) = self.learned()? else { return Ok(()) };
        let mut rest = None;
        for bag in bags {
            let field = &self.fields.all[bag.field];
            if let Some(words) = field.words().filter(|_| field.word_rule().is_some())
                && field.tally.width > *most_words
            {
                let is_kept = bag.recency.worthiest(&words.vocabulary, most_words - most_words / 8);
                let rest = rest.get_or_insert_with(|| self.fields.clone());
                rest.all[bag.field].retain_words(|word, _| is_kept[word]);
            }
        }
        rest.map_or(Ok(()), |rest| self.shrink_to(rest))
    }

    /// `rest` is the fields with fewer words.
    fn shrink_to(&mut self, rest: Fields<L>) -> Result<()> {
        let learned = self.learned()?.map(|learned| learned.rearranged(&self.fields, &rest));
        self.replace(
            rest,
            learned.transpose()?.map(|learned| Learned { is_pruned: true, ..learned }),
        )
    }

    pub fn set_params(&mut self, smoothing: Smoothing, priors: Priors<L>) -> Result<()> {
        priors.logs(self.classes(), self.fields.class_weights())?;
        self.smoothing = smoothing;
        self.priors = priors;
        self.scorer.take();
        Ok(())
    }
}
