//! Counting and scoring a table whose columns are shared out among families.

use super::{
    Lanes, Scorer, Scratch, Suspect,
    rows::{LabelledRows, Matrix, Precision, Tile},
};
use crate::math::smoothing::Term;

/// Has `count` count a copy of each group of columns, given its index.
pub fn count(
    groups: &[Vec<usize>],
    classes: usize,
    batch: LabelledRows,
    mut count: impl FnMut(usize, LabelledRows) -> Suspect,
) -> Suspect {
    // Each family starts and ends its count once a block, which costs about as much as a row for
    // every class. Blocks are long enough to dwarf that, unless the copy would be large.
    let row_cells = batch.matrix.row_cells().max(1);
    let block_rows = ((1 << 14) / row_cells).max(16 * classes).min((1 << 19) / row_cells).max(1);
    let mut copy = Tile::default();
    let mut suspect = false;
    for (rows, block) in batch.matrix.blocks(block_rows) {
        for (group, columns) in groups.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
            let cells = copy.gather_columns(block, columns);
            suspect |= count(group, batch.part(rows.clone(), cells));
        }
    }
    suspect
}

pub struct MixedScorer {
    lanes: Lanes,
    parts: Vec<(Vec<usize>, Box<dyn Scorer>)>,
}

impl MixedScorer {
    /// Each part is some columns in ascending order, and their scorer.
    pub fn new(classes: usize, parts: Vec<(Vec<usize>, Box<dyn Scorer>)>) -> Self {
        let has_zeros = parts.iter().any(|(_, scorer)| scorer.lanes().has_zeros);
        Self { lanes: Lanes { classes, has_zeros }, parts }
    }

    fn part_with(&self, column: usize) -> Option<(&dyn Scorer, usize)> {
        self.parts
            .iter()
            .find_map(|(columns, scorer)| Some((&**scorer, columns.binary_search(&column).ok()?)))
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
            for (columns, scorer) in &self.parts {
                let lanes = scorer.lanes();
                part_scores.resize(rows.len() * lanes.stride(), 0.0);
                suspect |= scorer.score(copy.gather_columns(tile, columns), scratch, part_scores);
                self.lanes.add_rows(&mut scores[rows.start * stride..], lanes, part_scores);
            }
        }
        suspect
    }

    fn term(&self, class: usize, column: usize, value: f64, precision: Precision) -> Term {
        self.part_with(column)
            .map_or(Term::NEUTRAL, |(scorer, column)| scorer.term(class, column, value, precision))
    }

    fn bin(&self, column: usize, value: f64) -> Option<(f64, f64)> {
        self.part_with(column).and_then(|(scorer, column)| scorer.bin(column, value))
    }

    fn telling_values(&self, class: usize, column: usize) -> Vec<f64> {
        self.part_with(column)
            .map(|(scorer, column)| scorer.telling_values(class, column))
            .unwrap_or_default()
    }
}
