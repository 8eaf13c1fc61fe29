//! Learning new rows, and scoring each row of a sequence before it is learned.

use super::{
    deck::Deck,
    examples::{Example, ExampleReader, Passes, units},
    learned::Learned,
    step::Learner,
};
use crate::{error::Result, fields::Field};

impl Learned {
    fn reader(&self, fields: &[Field]) -> ExampleReader {
        ExampleReader::new(fields, self.column_indices(), &self.bags)
    }

    /// The model after one step on each row. It has [followed](Self::following) `fields`, which have
    /// counted the rows already.
    pub fn after_learning(&self, fields: &[Field], rows: &mut dyn Passes) -> Result<Self> {
        let deck = Deck::new(&self.reader(fields), rows)?;
        let mut learner = Learner::new(self, fields);
        deck.pass(|examples| {
            for example in examples {
                learner.count_fields(example, -1.0);
            }
            Ok(())
        })?;
        deck.pass(|examples| {
            for unit in units(examples) {
                learner.learn(unit);
            }
            Ok(())
        })?;
        Ok(learner.learned().rounded())
    }

    /// Learns the rows one at a time in their order, as [`after_learning`](Self::after_learning)
    /// would. Before each, `visit` gets its scores without the priors, and the weights of the classes.
    pub fn score_online(
        &self,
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
        let mut learner = Learner::new(self, fields);
        for example in &examples {
            learner.count_fields(example, -1.0);
        }
        for example in &examples {
            visit(&learner.score_without_priors(example), learner.class_weights())?;
            learner.learn(std::slice::from_ref(example));
        }
        Ok(())
    }
}
