//! The fit as a whole: the words, then the tables on a sample, and then a step on each other row.

use super::{
    Progress, Refinement,
    examples::{ExampleReader, Passes, batches, units},
    learned::Learned,
    learner::Learner,
    shuffled::Shuffled,
    tables,
    words::{self, BagTerm},
};
use crate::{error::Result, family::Role, tally::Field};

/// Whether the columns of a field are taken together, as a bag of words.
fn is_bag(field: &Field) -> bool {
    let is_wide = field.tally.width > tables::MOST_COLUMNS;
    match field.tally.sums().filter(|_| field.tally.width > 0 || field.words().is_some()) {
        None => false,
        Some(_) if field.words().is_some() => !field.is_ledger(),
        Some(_) => match field.tally.layout.role(0) {
            Role::Presence(threshold) => is_wide && threshold >= 0.0,
            _ => is_wide,
        },
    }
}

impl Refinement {
    /// `fields` have counted the rows, and each of their classes has some.
    pub fn fit(&self, fields: &[Field], is_pruned: bool, rows: &mut dyn Passes) -> Result<Learned> {
        let class_weights = &fields[0].tally.weights;
        let total: f64 = class_weights.iter().sum();
        let bags = fields.iter().enumerate().filter(|(_, field)| is_bag(field));
        let bags: Vec<_> = bags.filter_map(|(index, field)| BagTerm::new(index, field)).collect();
        let indices =
            if is_bag(&fields[0]) { Vec::new() } else { tables::choose(&fields[0], rows)? };
        let mut shuffled =
            Shuffled::new(&ExampleReader::new(fields, indices.clone(), &bags), rows)?;
        shuffled.part_lookalikes(total);

        let first_weight: f64 = shuffled.first().iter().map(|example| example.weight).sum();
        let row_weight = first_weight / units(shuffled.first()).count() as f64;
        let mut learned =
            Learned { is_pruned, ..Learned::new(class_weights.len(), row_weight, bags) };
        if indices.is_empty() {
            words::fit(&mut learned, fields, &shuffled, &[], &self.progress.part(1.0 / total))?;
        } else {
            self.fit_with_tables(&mut learned, fields, &indices, &shuffled)?;
        }
        learned.round_words();
        Ok(learned)
    }

    fn fit_with_tables(
        &self,
        learned: &mut Learned,
        fields: &[Field],
        indices: &[usize],
        shuffled: &Shuffled,
    ) -> Result<()> {
        let class_weights = &fields[0].tally.weights;
        let total: f64 = class_weights.iter().sum();
        let sample = tables::sample_of(shuffled.first(), indices.len(), class_weights.len());
        let mut progress = self.progress.clone();
        let mut of_words = Vec::new();
        if !learned.bags.is_empty() {
            progress = progress.part(0.5);
            of_words = words::fit(learned, fields, shuffled, sample, &progress.part(1.0 / total))?;
        }

        // A row of the sample takes about as long as ten others.
        let in_sample = sample.iter().map(|example| example.weight).sum::<f64>() / total;
        let share = 9.0 * in_sample / (1.0 + 9.0 * in_sample);
        let fitted =
            tables::fit(&fields[0], indices, sample, &of_words, self.pairs, &progress.part(share))?;
        learned.tables = fitted.tables;
        learned.scale_words(fitted.word_weight);
        learn_the_rest(
            learned,
            fields,
            shuffled,
            fitted.rows,
            &progress.part((1.0 - share) / total),
        )?;
        learned.tables.round();
        Ok(())
    }
}

/// Learns all examples but the `known` first. `progress` is for each unit of weight.
fn learn_the_rest(
    learned: &mut Learned,
    fields: &[Field],
    shuffled: &Shuffled,
    mut known: usize,
    progress: &Progress,
) -> Result<()> {
    shuffled.pass(|examples| {
        let (before, rest) = examples.split_at(std::mem::take(&mut known));
        if !learned.bags.is_empty() {
            // The words remember these rows, so their errors would teach the tables nothing true.
            learned.tables.count(rest);
            return progress.advance_by(examples);
        }
        let mut learner = Learner::new(learned, fields);
        for examples in batches(rest) {
            units(examples).for_each(|unit| _ = learner.revisit(unit, |_, _| {}));
            progress.advance_by(examples)?;
        }
        progress.advance_by(before)
    })
}
