//! Some rows of a design, as a model that has counted only a part of all rows takes them.

use sprs::CsMat;

use crate::{
    error::Result,
    kernels::rows::{Matrix, SparseRows, Tile, sealed::Rows as _},
    math::counts::find_each,
    model::Rereadable,
    refine::Labelled,
    tally::{FieldRows, Fields},
};

/// The cells that are copied at a time.
const CELLS_AT_ONCE: usize = 1 << 20;

pub struct DesignRows<'a, 'm> {
    pub fields: &'a [FieldRows<'m>],
    pub rows: &'a [usize],
    /// These three are for all rows of the design.
    pub classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
    pub groups: Option<&'a [usize]>,
}

/// Some rows under another vocabulary. `places` has the place there of each word.
fn translated(
    matrix: Matrix,
    rows: &[usize],
    places: &[Option<usize>],
    width: usize,
) -> SparseRows {
    let mut starts = vec![0];
    let mut columns = Vec::new();
    let mut values = Vec::new();
    for &row in rows {
        matrix.for_each_in_row(row, |word, value| {
            if let Some(place) = places[word] {
                columns.push(place);
                values.push(value);
            }
        });
        starts.push(columns.len());
    }
    SparseRows::new(CsMat::new((rows.len(), width), starts, columns, values))
}

fn picked<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

impl Rereadable<usize> for DesignRows<'_, '_> {
    fn pass(
        &mut self,
        model: &Fields<usize>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        let mut vocabularies = Vec::new();
        for (ours, theirs) in self.fields.iter().zip(&model.all) {
            vocabularies
                .push(theirs.word_rule().map(|_| find_each(ours.field.names(), theirs.names())));
        }
        let row_cells: usize = self.fields.iter().map(|own| own.matrix.row_cells()).sum();
        let mut tiles = vec![Tile::default(); self.fields.len()];
        for rows in self.rows.chunks((CELLS_AT_ONCE / row_cells.max(1)).max(1)) {
            let mut words = Vec::new();
            for ((ours, theirs), places) in self.fields.iter().zip(&model.all).zip(&vocabularies) {
                words.push(
                    places
                        .as_ref()
                        .map(|places| translated(ours.matrix, rows, places, theirs.tally.width)),
                );
            }
            let mut matrices = Vec::new();
            for ((ours, words), tile) in self.fields.iter().zip(&words).zip(&mut tiles) {
                matrices.push(match words {
                    Some(words) => words.matrix(),
                    None => tile.gather_rows(ours.matrix, rows),
                });
            }
            let class = |&row: &usize| {
                model.classes.binary_search(&(self.classes[row] as usize)).unwrap_or(0) as u32
            };
            visit(Labelled {
                matrices: &matrices,
                rows: &(0..rows.len()).collect::<Vec<_>>(),
                classes: &rows.iter().map(class).collect::<Vec<_>>(),
                weights: self.weights.map(|weights| picked(weights, rows)).as_deref(),
                groups: self.groups.map(|groups| picked(groups, rows)).as_deref(),
            })?;
        }
        Ok(())
    }
}
