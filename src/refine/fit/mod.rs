//! Fitting: what chooses the terms and makes the passes.

mod average;
mod columns;
mod crossings;
mod member;
mod words;

use average::Mean;
use member::Member;
use rayon::prelude::*;

use super::{
    Progress, Refinement,
    deck::Deck,
    examples::{Example, ExampleReader, Passes, units},
    learned::{Adaptive, BagTerm, Learned},
    step::{Learner, Rates},
};
use crate::{
    error::{Result, expect_room},
    fields::Field,
};

/// The members are fitted on at most so many units. Any others join in the last passes.
const MOST_UNITS: usize = 1 << 17;
const FEW_UNITS: usize = 1 << 13;

/// About the memory that a fit takes for a cell and class, in all copies of it.
const BYTES_A_CELL: usize = 160;
/// Progress is told after so many units.
const UNITS_A_REPORT: usize = 1 << 10;

/// A model that has no tables and has learned nothing.
fn blank(fields: &[Field], is_pruned: bool) -> Learned {
    let bags = fields.iter().enumerate().filter(|(_, field)| columns::is_bag(field));
    Learned {
        row_weight: 1.0,
        pace: Rates::USUAL.cells,
        usual_cells: 0,
        is_pruned,
        is_fixed: false,
        fixed_words: Vec::new(),
        intercepts: vec![Adaptive::default(); fields[0].tally.weights().len()],
        columns: Vec::new(),
        tables: Vec::new(),
        bags: bags.filter_map(|(index, field)| BagTerm::new(index, field)).collect(),
    }
}

/// The cells that all but a twentieth of the rows have at least.
fn usual_cells(sample: &[Example]) -> usize {
    let present = |example: &Example| example.cells.iter().filter(|value| !value.is_nan()).count();
    let mut counts: Vec<usize> = sample.iter().map(present).collect();
    *counts.select_nth_unstable(sample.len() / 20).1
}

/// Steps once through counted units. `progress` is for each unit of weight.
fn revisit_all<'a>(
    learner: &mut Learner,
    units: impl Iterator<Item = &'a [Example]>,
    progress: &Progress,
) -> Result<()> {
    let mut weight = 0.0;
    for (count, unit) in (1..).zip(units) {
        learner.revisit(unit);
        weight += unit.iter().map(|example| example.weight).sum::<f64>();
        if count % UNITS_A_REPORT == 0 {
            progress.advance(std::mem::take(&mut weight))?;
        }
    }
    progress.advance(weight)
}

impl Refinement {
    /// `fields` have counted the rows, and each of their classes has some.
    pub fn fit(&self, fields: &[Field], is_pruned: bool, rows: &mut dyn Passes) -> Result<Learned> {
        let mut blank = blank(fields, is_pruned);
        let chosen = columns::choose(&fields[0], rows)?;
        let mut deck = Deck::new(&ExampleReader::new(fields, chosen.clone(), &blank.bags), rows)?;
        deck.part_crowds(fields[0].tally.weights().iter().sum());

        let sample: Vec<&[Example]> = units(deck.first()).take(MOST_UNITS).collect();
        let examples = &deck.first()[..sample.iter().map(|unit| unit.len()).sum()];
        blank.columns = columns::code(&fields[0], &chosen, examples);
        let cells = blank.columns.iter().map(|column| column.coding.codes()).sum::<usize>()
            * blank.classes();
        expect_room(
            "number of classes × bins and categories",
            cells,
            usize::MAX,
            cells * BYTES_A_CELL,
        )?;
        blank.usual_cells = usual_cells(examples);
        let sample_weight: f64 = examples.iter().map(|example| example.weight).sum();
        blank.row_weight = sample_weight / sample.len() as f64;

        let is_whole = deck.is_in_memory() && examples.len() == deck.first().len();
        self.learn_from(fields, blank, &deck, &sample, is_whole)
    }

    /// Fits the members on the `sample`, and then counts and steps through all rows, if it is not all.
    fn learn_from(
        &self,
        fields: &[Field],
        blank: Learned,
        deck: &Deck,
        sample: &[&[Example]],
        is_whole: bool,
    ) -> Result<Learned> {
        let total: f64 = fields[0].tally.weights().iter().sum();

        let of_members = if blank.columns.is_empty() {
            0.0
        } else if is_whole && blank.bags.is_empty() {
            1.0
        } else {
            0.5
        };
        let mut learned = blank;
        if of_members > 0.0 {
            learned = self.fit_members(fields, &learned, sample, of_members)?;
        }
        let mut learner = Learner::new(&learned, fields);
        if !learned.tables.is_empty() {
            deck.pass(|examples| {
                for example in examples {
                    learner.count_cells(example, 1.0);
                }
                Ok(())
            })?;
        }
        if is_whole && !learned.tables.is_empty() {
            // The tables have learned these rows, and their corrections would mislead further steps.
            learner.rates = Rates { table_weights: 0.0, cells: 0.0, ..learner.rates };
        }
        let progress = self.progress.part((1.0 - of_members) / total);
        let mut scale = 1.0;
        if !learned.bags.is_empty() {
            scale = words::fit(&mut learner, deck, &progress)?;
        } else if !is_whole {
            deck.pass(|examples| revisit_all(&mut learner, units(examples), &progress))?;
        }
        let mut learned = learner.learned();
        for correction in learned.bags.iter_mut().flat_map(|bag| &mut bag.corrections) {
            *correction *= scale;
        }
        Ok(learned.rounded())
    }

    /// The mean of the members, without counts. `share` is their part of all work.
    fn fit_members(
        &self,
        fields: &[Field],
        blank: &Learned,
        sample: &[&[Example]],
        share: f64,
    ) -> Result<Learned> {
        // Few rows make a member unsteady and cheap, so each of five holds out another fifth.
        let (members, folds) = if sample.len() <= FEW_UNITS { (5, 5) } else { (1, 10) };
        let progress = self.progress.part(share / members as f64);
        let fit = |fold: usize| {
            let mut member = Member { fields, training: Vec::new(), held_out: Vec::new() };
            for (place, &unit) in sample.iter().enumerate() {
                let is_held_out = place % folds == fold && sample.len() > 1;
                if is_held_out { member.held_out.push(unit) } else { member.training.push(unit) }
            }
            member.fit(blank, self.pairs, &progress)
        };
        let mut mean = Mean::default();
        for member in (0..members).into_par_iter().map(fit).collect::<Result<Vec<_>>>()? {
            mean.add(member);
        }
        let mut mean = mean.finish();
        for table in &mut mean.tables {
            table.counts.fill(0.0);
        }
        Ok(mean)
    }
}
