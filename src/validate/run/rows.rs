//! All rows as the fields of a design take them. They are known by their numbers, so a fold needs no
//! copy of its own.

use std::fmt::Debug;

use sprs::CsMat;

use crate::{
    error::Result,
    kernels::rows::{LabelledRows, Matrix, SparseRows, Tile, sealed::Rows as _},
    math::counts::find_each,
    model::Rereadable,
    refine::Labelled,
    tally::{CHUNK_CELLS, Field, Fields, Label},
};

/// The counts of some rows, under all classes and columns of all rows.
pub type Training = Fields<usize>;

pub struct EncodedRows<'a, 'm> {
    /// They have the words of all rows, and no counts.
    pub fields: &'a [Field],
    /// One for each field.
    pub matrices: &'a [Matrix<'m>],
    pub row_classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
    /// The classes as they appear in error messages.
    pub labels: Vec<&'a (dyn Debug + Sync)>,
}

fn picked<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

impl EncodedRows<'_, '_> {
    pub fn classes(&self) -> usize {
        self.labels.len()
    }

    pub fn width(&self) -> usize {
        self.matrices.iter().map(Matrix::width).sum()
    }

    pub fn row_cells(&self) -> usize {
        self.matrices.iter().map(Matrix::row_cells).sum::<usize>().max(1)
    }

    /// So many rows, with their scores, fit the cache.
    pub fn rows_to_score(&self) -> usize {
        ((1 << 16) / self.row_cells().max(self.classes())).clamp(1, 256)
    }

    /// Visits some rows, `size` at a time: their numbers, the matrix of each field, and the first of
    /// those with its labels. Only scattered rows are copied.
    pub fn in_batches(
        &self,
        rows: &[usize],
        size: usize,
        mut visit: impl FnMut(&[usize], &[Matrix], LabelledRows) -> Result<()>,
    ) -> Result<()> {
        let mut tiles = vec![Tile::default(); self.fields.len()];
        for rows in rows.chunks(size) {
            let is_run = rows.windows(2).fold(true, |all, pair| all & (pair[0] + 1 == pair[1]));
            let mut matrices = Vec::with_capacity(tiles.len());
            for (matrix, tile) in self.matrices.iter().zip(&mut tiles) {
                matrices.push(match is_run {
                    true => matrix.slice(rows[0]..rows[0] + rows.len()).shortened(),
                    false => tile.gather_rows(*matrix, rows),
                });
            }
            let classes = picked(self.row_classes, rows);
            let weights = self.weights.map(|weights| picked(weights, rows));
            let batch = LabelledRows {
                matrix: matrices[0],
                classes: &classes,
                weights: weights.as_deref(),
            };
            visit(rows, &matrices, batch)?;
        }
        Ok(())
    }

    /// Checks that each column which a layout names is there.
    pub fn check_layouts(&self) -> Result<()> {
        for (field, matrix) in self.fields.iter().zip(self.matrices) {
            field.tally.layout.check(Some(matrix.width()))?;
        }
        Ok(())
    }

    /// The counts of no rows.
    pub fn nothing(&self) -> Training {
        let empty =
            |(field, matrix): (&Field, &Matrix)| field.emptied(self.classes(), matrix.width());
        Fields {
            classes: (0..self.classes()).collect(),
            all: self.fields.iter().zip(self.matrices).map(empty).collect(),
        }
    }

    pub fn add_to(&self, training: &mut Training, rows: &[usize]) -> Result<()> {
        // Each batch costs some work for every class and column, which its rows should dwarf.
        let cells = (self.classes() * self.width()).saturating_mul(16).clamp(1 << 14, 1 << 19);
        self.in_batches(rows, (cells / self.row_cells()).max(1), |rows, matrices, batch| {
            for (field, &matrix) in training.all.iter_mut().zip(matrices) {
                if field.observe(batch.part(0..rows.len(), matrix)) {
                    field.tally.layout.find_invalid(matrix, &|row| Some(rows[row]))?;
                }
            }
            Ok(())
        })
    }

    pub fn count(&self, rows: &[usize]) -> Result<Training> {
        let chunk_cells = (4 * CHUNK_CELLS).max(64 * self.classes() * self.width());
        if rows.len() > 1 && rows.len() * self.row_cells() >= 2 * chunk_cells {
            let (first, second) = rows.split_at(rows.len() / 2);
            let (first, second) = rayon::join(|| self.count(first), || self.count(second));
            let mut training = first?;
            training.absorb(&second?);
            return Ok(training);
        }
        let mut training = self.nothing();
        self.add_to(&mut training, rows)?;
        Ok(training)
    }

    pub fn verify(&self, training: &Training) -> Result<()> {
        training.all.iter().try_for_each(|field| field.verify(&self.labels))
    }
}

/// Some of the rows, for a model that has only the classes and words of some.
pub struct Subset<'a, 'm, L> {
    pub all: EncodedRows<'a, 'm>,
    pub classes: &'a [L],
    /// That of each of all rows.
    pub groups: Option<&'a [usize]>,
    pub rows: &'a [usize],
}

impl<L: Label> Subset<'_, '_, L> {
    pub fn count(&self) -> Result<Fields<L>> {
        self.all.check_layouts()?;
        let all = self.all.count(self.rows)?.all;
        Ok(Fields { classes: self.classes.to_vec(), all }.compacted())
    }
}

/// Rows under another vocabulary. `places` has the place there of each word.
fn translated(matrix: Matrix, places: &[Option<usize>], width: usize) -> SparseRows {
    let mut starts = vec![0];
    let mut columns = Vec::new();
    let mut values = Vec::new();
    for row in 0..matrix.rows() {
        matrix.for_each_in_row(row, |word, value| {
            if let Some(place) = places[word] {
                columns.push(place);
                values.push(value);
            }
        });
        starts.push(columns.len());
    }
    SparseRows::new(CsMat::new((matrix.rows(), width), starts, columns, values))
}

impl<L: Label> Rereadable<L> for Subset<'_, '_, L> {
    fn pass(
        &mut self,
        model: &Fields<L>,
        visit: &mut dyn FnMut(Labelled) -> Result<()>,
    ) -> Result<()> {
        const CELLS_AT_ONCE: usize = 1 << 20;
        let class_places: Vec<u32> =
            self.classes.iter().map(|class| model.place_of(class)).collect();
        let find_words = |(ours, theirs): (&Field, &Field)| {
            theirs.word_rule().map(|_| find_each(ours.names(), theirs.names()))
        };
        let word_places: Vec<_> = self.all.fields.iter().zip(&model.all).map(find_words).collect();
        let size = (CELLS_AT_ONCE / self.all.row_cells()).max(1);
        self.all.in_batches(self.rows, size, |rows, ours, batch| {
            let translate = |field: usize| {
                Some(translated(
                    ours[field],
                    word_places[field].as_ref()?,
                    model.all[field].tally.width,
                ))
            };
            let words: Vec<Option<SparseRows>> = (0..ours.len()).map(translate).collect();
            let theirs = |field: usize| {
                words[field].as_ref().map_or(ours[field].shortened(), |own| own.matrix())
            };
            visit(Labelled {
                matrices: &(0..ours.len()).map(theirs).collect::<Vec<_>>(),
                rows: &(0..rows.len()).collect::<Vec<_>>(),
                classes: &batch
                    .classes
                    .iter()
                    .map(|&class| class_places[class as usize])
                    .collect::<Vec<_>>(),
                weights: batch.weights,
                groups: self.groups.map(|groups| picked(groups, rows)).as_deref(),
            })
        })
    }
}
