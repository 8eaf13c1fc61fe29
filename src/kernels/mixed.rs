//! Counting and scoring a table whose columns are shared out among families.
//!
//! One kernel reads all numbers of a row where they lie. Categories and bins go to their own kernels
//! as a copy, and so does everything in a very large model.

use super::{
    Lanes, Scorer, Scratch, Suspect,
    numbers::{Number, NumberCounts, NumberScorer},
    rows::{LabelledRows, Matrix, Precision, Tile},
};
use crate::math::{
    counts::{ByClass, Counts},
    quadratic::Quadratic,
    smoothing::Term,
};

/// With more classes, a copy costs little beside the work for each, which a family's own kernel does best.
const MOST_CLASSES: usize = 10;
/// Longer rows outgrow the first-level cache.
const MOST_COLUMNS: usize = 1024;

/// Whether the kernel for numbers beats the families' own on a model of this size.
pub fn suits_one_kernel(classes: usize, width: usize) -> bool {
    classes <= MOST_CLASSES && width <= MOST_COLUMNS
}

/// The columns of one family, in ascending order.
pub struct Part {
    pub columns: Vec<usize>,
    /// What they are to the kernel for numbers, if that can read them.
    pub number: Option<Number>,
}

/// The number that each column is.
fn numbers<'a>(width: usize, parts: impl IntoIterator<Item = &'a Part>) -> Vec<Option<Number>> {
    let mut numbers = vec![None; width];
    for part in parts {
        for &column in &part.columns {
            numbers[column] = part.number;
        }
    }
    numbers
}

/// Adds rows to the counts of each part. `count_copy` does so for the part with the given index.
pub fn count(
    parts: &[Part],
    counts: &mut [Counts],
    classes: usize,
    batch: LabelledRows,
    count_copy: impl Fn(usize, &mut Counts, LabelledRows) -> Suspect,
) -> Suspect {
    let width = batch.matrix.width();
    // The kernel for numbers counts every cell, in tables of its own that a few rows would not pay for.
    let is_worth_it = batch.matrix.sparse().is_none() && batch.matrix.rows() >= 4 * classes;
    let in_place = is_worth_it && suits_one_kernel(classes, width);
    let mut of_numbers = in_place.then(|| NumberCounts::new(classes, &numbers(width, parts)));
    let used = || parts.iter().enumerate().filter(|(_, part)| !part.columns.is_empty());
    // Each kernel starts and ends its count once a block, which costs about as much as a row for
    // every class. Blocks are long enough to dwarf that, unless the copy would be large.
    let row_cells = batch.matrix.row_cells().max(1);
    let block_rows = ((1 << 14) / row_cells).max(16 * classes).min((1 << 19) / row_cells).max(1);
    let mut copy = Tile::default();
    let mut suspect = false;
    for (rows, block) in batch.matrix.blocks(block_rows) {
        if let Some(of_numbers) = &mut of_numbers {
            suspect |= of_numbers.count(batch.part(rows.clone(), block));
        }
        for (index, part) in used().filter(|(_, part)| !in_place || part.number.is_none()) {
            let cells = copy.gather_columns(block, &part.columns);
            suspect |= count_copy(index, &mut counts[index], batch.part(rows.clone(), cells));
        }
    }
    if let Some(of_numbers) = of_numbers {
        for (index, part) in used().filter(|(_, part)| part.number.is_some()) {
            of_numbers.add_to(&mut counts[index], &part.columns);
        }
    }
    suspect
}

/// The terms of a part.
pub enum Terms {
    /// For the kernel for numbers.
    Quadratics(ByClass<Quadratic>),
    Scorer(Box<dyn Scorer>),
}

pub struct MixedScorer {
    lanes: Lanes,
    /// It takes whole rows.
    of_numbers: Option<NumberScorer>,
    /// Each takes a copy of its columns.
    others: Vec<(Vec<usize>, Box<dyn Scorer>)>,
}

impl MixedScorer {
    pub fn new(classes: usize, width: usize, parts: Vec<(Part, Terms)>) -> Self {
        let mut others = Vec::new();
        let mut in_place = Vec::new();
        let mut quadratics = Vec::new();
        for (part, terms) in parts {
            match terms {
                Terms::Scorer(scorer) => others.push((part.columns, scorer)),
                Terms::Quadratics(own) => {
                    quadratics.resize_with(classes, || vec![Quadratic::default(); width]);
                    for (all, own) in quadratics.iter_mut().zip(own) {
                        for (&column, term) in part.columns.iter().zip(own) {
                            all[column] = term;
                        }
                    }
                    in_place.push(part);
                }
            }
        }
        let has_zeros = others.iter().any(|(_, scorer)| scorer.lanes().has_zeros);
        let of_numbers = (!in_place.is_empty())
            .then(|| NumberScorer::new(numbers(width, &in_place), quadratics));
        Self { lanes: Lanes { classes, has_zeros }, of_numbers, others }
    }

    /// The scorer of a column, and its place there.
    fn scorer_of(&self, column: usize) -> (&dyn Scorer, usize) {
        self.others
            .iter()
            .find_map(|(columns, scorer)| Some((&**scorer, columns.binary_search(&column).ok()?)))
            .or_else(|| Some((self.of_numbers.as_ref()?, column)))
            .expect("every column is in a part")
    }
}

impl Scorer for MixedScorer {
    fn lanes(&self) -> Lanes {
        self.lanes
    }

    fn score(&self, block: Matrix, scratch: &mut Scratch, scores: &mut [f64]) -> Suspect {
        let (copy, part_scores, scratch) = &mut **scratch.inner.get_or_insert_default();
        let stride = self.lanes.stride();
        let mut suspect = false;
        scores.fill(0.0);
        for (rows, tile) in block.tiles() {
            let mut add = |scorer: &dyn Scorer, cells: Matrix| {
                let lanes = scorer.lanes();
                part_scores.resize(rows.len() * lanes.stride(), 0.0);
                suspect |= scorer.score(cells, scratch, part_scores);
                self.lanes.add_rows(&mut scores[rows.start * stride..], lanes, part_scores);
            };
            if let Some(scorer) = &self.of_numbers {
                add(scorer, tile);
            }
            for (columns, scorer) in &self.others {
                add(&**scorer, copy.gather_columns(tile, columns));
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term {
        let (scorer, place) = self.scorer_of(column);
        scorer.term(class, place, value, precision)
    }

    fn bin(&self, column: usize, value: f64) -> Option<(f64, f64)> {
        let (scorer, place) = self.scorer_of(column);
        scorer.bin(place, value)
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        let (scorer, place) = self.scorer_of(column);
        scorer.telling_values(class, place)
    }
}
