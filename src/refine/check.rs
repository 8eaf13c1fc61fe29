//! What a file could get wrong in a refined model. `tables` checks its own part.

use super::{
    Learned,
    push::Push,
    words::{Adaptive, BagTerm, WordTable},
};
use crate::{
    error::{Error, Result, expect_length, require},
    math::counts::ByColumn,
    tally::Field,
};

impl Learned {
    /// Checks that parts which were loaded fit each other and the fields.
    pub fn check(&self, fields: &[Field]) -> Result<()> {
        let classes = fields[0].tally.weights.len();
        require(
            (1e-50..1e100).contains(&self.row_weight),
            "the weight of a usual row is impossible",
        )?;
        require(self.most_words > 0, "the limit on words is 0")?;
        require((0.0..=1.0).contains(&self.trust), "the trust in words is not from 0 to 1")?;
        expect_length("intercepts", classes, self.intercepts.len())?;
        require(self.intercepts.iter().all(Adaptive::is_sound), "an intercept is impossible")?;
        expect_length("pushes", classes, self.pushes.len())?;
        require(self.pushes.iter().all(Push::is_sound), "a push is no finite number")?;
        require(
            self.is_fixed || self.fixed_words.is_empty(),
            "a model that can change has fixed words",
        )?;
        self.tables.check(&fields[0])?;
        self.bags.iter().try_for_each(|bag| bag.check(fields))?;
        self.fixed_words.iter().try_for_each(|table| table.check(fields))
    }
}

impl Adaptive {
    fn is_sound(&self) -> bool {
        self.value.abs() < 1e9 && (0.0..f32::MAX).contains(&self.squared_gradients)
    }
}

impl BagTerm {
    fn check(&self, fields: &[Field]) -> Result<()> {
        let sums = fields.get(self.field).and_then(|field| field.tally.sums());
        let pairs =
            sums.ok_or_else(|| Error::model("a bag has no counts of words"))?.counts.pair_count();
        expect_length("corrections of words", pairs, self.corrections.len())?;
        expect_length("squared gradients of words", pairs, self.squared_gradients.len())?;
        let words = fields[self.field].tally.width;
        require(self.recency.words.len() <= words, "a bag has more times than words")?;
        let is_sound =
            |(&value, &squared_gradients)| Adaptive { value, squared_gradients }.is_sound();
        let mut corrections = self.corrections.iter().zip(&self.squared_gradients);
        require(corrections.all(is_sound), "the correction of a word is impossible")?;
        require(self.weights.iter().all(Adaptive::is_sound), "the weight of a bag is impossible")
    }
}

impl WordTable {
    fn check(&self, fields: &[Field]) -> Result<()> {
        let field =
            fields.get(self.field).ok_or_else(|| Error::model("fixed words have no field"))?;
        let (classes, words) = (field.tally.weights.len(), field.tally.width);
        let ByColumn { starts, entries } = &self.terms;
        let has_each_word =
            starts.len() == words + 1 && starts.is_sorted() && starts[words] == entries.len();
        require(has_each_word, "the fixed terms are not those of the words")?;
        expect_length("fixed terms of classes", classes, self.common.len())?;
        expect_length("masses of fixed words", words, self.masses.len())?;
        require(
            entries.iter().all(|entry| (entry.0 as usize) < classes),
            "a fixed term has no class",
        )?;
        let mut terms = entries.iter().map(|entry| &entry.1).chain(&self.common);
        require(terms.all(|term| term.abs() < 1e30), "a fixed term is impossible")?;
        let mut shares = self.masses.iter().map(|&mass| mass.into()).chain([self.power]);
        require(
            shares.all(|share| (0.0..=1.0).contains(&share)),
            "a mass or power of fixed words is not from 0 to 1",
        )
    }
}
