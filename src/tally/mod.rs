//! A tally: unsmoothed counts for each class, which add up. With its columns it is a field, and the
//! fields of some rows are all that a plain model knows.

mod count;
mod field;
mod fields;
mod labels;
mod plain;
mod priors;
mod reason;
mod samples;
#[cfg(feature = "serde")]
pub mod saved;

pub use count::CHUNK_CELLS;
pub use field::{Columns, Field, Words};
pub use fields::Fields;
pub use labels::{Label, sample_weights, union};
pub use plain::PlainScorer;
pub use priors::Priors;
pub use reason::{ColumnSpan, Effect, Evidence, Question, Reason, Shares, Span, Strongest};
pub use samples::{CutRows, Encoded, LabelledSamples, Samples};

use crate::{
    family::Layout,
    kernels::{
        HeldOutRows, HeldOutScorer, Scorer, Source, Suspect,
        labels::add_class_weights,
        mixed::{self, MixedScorer, Part, Terms},
        rows::LabelledRows,
    },
    math::{
        add,
        counts::{Counts, Fault, Plan, Sums, Union},
        smoothing::Smoothing,
        subtract::{check_count, subtract},
    },
};

/// The counts of some columns, for classes that are known only by their index.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    pub layout: Layout,
    /// The weight of the rows of each class.
    pub weights: Vec<f64>,
    pub width: usize,
    /// One for each block of the layout.
    pub blocks: Vec<Counts>,
}

impl Tally {
    pub fn empty(layout: &Layout, classes: usize, width: usize) -> Self {
        let blocks = layout.distributions().zip(layout.widths(width));
        Self {
            blocks: blocks
                .map(|(distribution, width)| distribution.empty(classes, width))
                .collect(),
            layout: layout.clone(),
            weights: vec![0.0; classes],
            width,
        }
    }

    /// Counts rows that have these classes and columns.
    pub fn observe(&mut self, rows: LabelledRows) -> Suspect {
        add_class_weights(&mut self.weights, rows.classes, rows.weights);
        if !self.layout.is_mixed() {
            return self.layout.main.count(&mut self.blocks[0], rows);
        }
        let distributions: Vec<_> = self.layout.distributions().collect();
        let (parts, classes) = (self.parts(), self.weights.len());
        mixed::count(&parts, &mut self.blocks, classes, rows, |block, counts, rows| {
            distributions[block].count(counts, rows)
        })
    }

    /// One for each block.
    fn parts(&self) -> Vec<Part> {
        let blocks = self.layout.distributions().zip(self.layout.columns(self.width));
        blocks.map(|(own, columns)| Part { columns, number: own.number() }).collect()
    }

    /// Adds a tally of the same family, given how the classes and the columns of the two line up.
    pub fn absorb(&mut self, other: &Self, classes: &Union, columns: &Union) {
        if classes.is_of_equals() && columns.is_of_equals() {
            return self.merge(other);
        }
        // Counts of words can be too large to copy for each message that is learned.
        if let ([Counts::Sums(ours)], Some(theirs)) = (&mut self.blocks[..], other.sums())
            && ours.missing.is_none()
            && theirs.missing.is_none()
        {
            ours.counts.absorb(&theirs.counts, classes, columns);
            classes.make_room(&mut self.weights);
            for (&class, weight) in classes.theirs.iter().zip(&other.weights) {
                self.weights[class] += weight;
            }
            self.width = columns.len;
            return;
        }
        let moves = !columns.is_of_equals();
        let [ours, theirs] = [columns.our_items(), columns.their_items()];
        if !(classes.added.is_empty() && columns.added.is_empty()) {
            *self = self.rearranged(&classes.our_items(), moves.then_some(&ours));
        }
        self.merge(&other.rearranged(&classes.their_items(), moves.then_some(&theirs)));
    }

    fn merge(&mut self, other: &Self) {
        add(&mut self.weights, &other.weights);
        for (ours, theirs) in self.blocks.iter_mut().zip(&other.blocks) {
            ours.merge(theirs);
        }
    }

    /// Subtracts a tally of the same classes and columns. After an error `self` is to be thrown away.
    pub fn remove(&mut self, other: &Self) -> Result<(), Fault> {
        for (class, (ours, &theirs)) in self.weights.iter_mut().zip(&other.weights).enumerate() {
            subtract(ours, theirs).map_err(|flaw| Fault::Cell { flaw, class, column: None })?;
        }
        for (block, (ours, theirs)) in self.blocks.iter_mut().zip(&other.blocks).enumerate() {
            ours.remove(theirs).map_err(|fault| other.locate(block, fault))?;
        }
        Ok(())
    }

    /// Checks that rows could have given these counts.
    pub fn verify(&self) -> Result<(), Fault> {
        let mut total = 0.0;
        for (class, &weight) in self.weights.iter().enumerate() {
            total += weight;
            check_count(weight, f64::MAX)
                .and(check_count(total, f64::MAX))
                .map_err(|flaw| Fault::Cell { flaw, class, column: None })?;
        }
        let blocks = self.layout.distributions().zip(self.layout.widths(self.width));
        for (block, (distribution, width)) in blocks.enumerate() {
            let verified = distribution.verify(&self.blocks[block], &self.weights, width);
            verified.map_err(|fault| self.locate(block, fault))?;
        }
        Ok(())
    }

    /// Gives the column of a block's fault the number that it has in the whole table.
    fn locate(&self, block: usize, mut fault: Fault) -> Fault {
        if let Fault::Cell { column: Some(column), .. } = &mut fault {
            *column = self.layout.columns(self.width)[block][*column];
        }
        fault
    }

    /// The same counts under other classes and columns: see [`Plan`].
    pub fn rearranged(&self, classes: &[Option<usize>], columns: Option<&[Option<usize>]>) -> Self {
        let weights: Vec<f64> =
            classes.iter().map(|class| class.map_or(0.0, |class| self.weights[class])).collect();
        let (layout, places) = match columns {
            Some(columns) => self.layout.rearranged(columns),
            None => (self.layout.clone(), Vec::new()),
        };
        let moved = |(block, counts): (usize, &Counts)| {
            let columns = places.get(block).map(Vec::as_slice);
            counts.rearranged(&Plan { classes, columns, weights: &weights })
        };
        let blocks = self.blocks.iter().enumerate().map(moved).collect();
        Self { layout, weights, width: columns.map_or(self.width, <[_]>::len), blocks }
    }

    pub fn with_columns(&self, columns: &[Option<usize>]) -> Self {
        let classes: Vec<_> = (0..self.weights.len()).map(Some).collect();
        self.rearranged(&classes, Some(columns))
    }

    /// The index of each class that has rows, unless all have.
    fn classes_with_rows(&self) -> Option<Vec<Option<usize>>> {
        let classes = (0..self.weights.len()).filter(|&class| self.weights[class] > 0.0);
        self.weights.contains(&0.0).then(|| classes.map(Some).collect())
    }

    /// The counts, in a family that counts words.
    pub fn sums(&self) -> Option<&Sums> {
        if let [Counts::Sums(sums)] = &self.blocks[..] { Some(sums) } else { None }
    }

    /// The categories that a column has taken, in ascending order.
    pub fn categories(&self, column: usize) -> Vec<f64> {
        let (block, place) = self.layout.locate(column);
        match &self.blocks[block] {
            Counts::Categories(table) => table.categories(place),
            _ => Vec::new(),
        }
    }

    /// Renames the categories of a column. `code` must keep distinct categories distinct.
    #[cfg(feature = "io")]
    pub fn recode(&mut self, column: usize, code: &dyn Fn(f64) -> f64) {
        let (block, place) = self.layout.locate(column);
        if let Counts::Categories(table) = &mut self.blocks[block] {
            table.recode(place, code);
        }
    }

    #[cfg(feature = "io")]
    pub fn usual(&self, column: usize) -> crate::math::counts::Usual {
        let (block, place) = self.layout.locate(column);
        self.blocks[block].usual(place, &self.weights)
    }

    fn source<'a>(&'a self, smoothing: Smoothing, kept: Option<&'a [bool]>) -> Source<'a> {
        Source { weights: &self.weights, width: self.width, smoothing, kept }
    }

    /// The log tables. `kept` marks the columns that count, unless all do.
    pub fn compile(&self, smoothing: Smoothing, kept: Option<&[bool]>) -> Box<dyn Scorer> {
        if !self.layout.is_mixed() {
            return self.layout.main.compile(&self.blocks[0], self.source(smoothing, kept));
        }
        let classes = self.weights.len();
        let in_place = mixed::suits_one_kernel(classes, self.width);
        let mut parts = Vec::new();
        let blocks = self.layout.distributions().zip(&self.blocks).zip(self.parts());
        for ((own, counts), part) in blocks.filter(|(_, part)| !part.columns.is_empty()) {
            let source = Source { width: part.columns.len(), ..self.source(smoothing, None) };
            let terms = match in_place.then(|| own.quadratics(counts, source)).flatten() {
                Some(quadratics) => Terms::Quadratics(quadratics),
                None => Terms::Scorer(own.compile(counts, source)),
            };
            parts.push((part, terms));
        }
        Box::new(MixedScorer::new(classes, self.width, parts))
    }

    /// See [`Distribution::leave_one_out`](crate::family::Distribution::leave_one_out).
    pub fn leave_one_out<'a>(
        &'a self,
        smoothing: Smoothing,
        kept: Option<&[bool]>,
        rows: HeldOutRows<'a>,
    ) -> Option<Box<dyn HeldOutScorer + 'a>> {
        let [counts] = &self.blocks[..] else { return None };
        self.layout.main.leave_one_out(counts, self.source(smoothing, kept), rows)
    }
}
