//! Labelled rows as a refined model reads them.

use super::words::{BagTerm, LARGEST_COUNT};
use crate::{
    error::Result,
    family::Role,
    kernels::{rows::Matrix, word_blocks::Entry},
    math::random::Digest,
    tally::Field,
};

/// Labelled rows of some fields, of which some are to be used.
#[derive(Clone, Copy)]
pub struct Labelled<'a, 'm> {
    /// One for each field.
    pub matrices: &'a [Matrix<'m>],
    /// Those to use, each with a weight above 0.
    pub rows: &'a [usize],
    /// These three are for all rows of the matrices.
    pub classes: &'a [u32],
    pub weights: Option<&'a [f32]>,
    pub groups: Option<&'a [usize]>,
}

/// Rows that can be read again, a part at a time.
pub trait Passes {
    fn pass(&mut self, visit: &mut dyn FnMut(Labelled) -> Result<()>) -> Result<()>;

    /// Whether the rows may be too many for memory.
    fn is_stream(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "io", derive(serde::Serialize, serde::Deserialize))]
pub struct Example {
    /// Rows of one unit are left out of the counts together: those of a group, or else copies.
    pub unit: u64,
    /// A digest of the cells and words.
    pub key: u64,
    pub class: usize,
    pub weight: f64,
    /// A value for each column that has tables.
    pub cells: Vec<f64>,
    pub bags: Vec<Vec<Entry>>,
}

impl Example {
    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let entries: usize = self.bags.iter().map(|words| words.len() + 5).sum();
        size_of::<Self>() + 8 * (self.cells.len() + 2 + entries)
    }
}

/// Consecutive examples of one unit.
pub fn units(examples: &[Example]) -> impl Iterator<Item = &[Example]> {
    examples.chunk_by(|a, b| a.unit == b.unit)
}

/// Whole units, in about a thousand batches for all rows. Progress is told after each.
pub fn batches(examples: &[Example]) -> impl Iterator<Item = &[Example]> {
    examples.chunk_by(|a, b| a.unit >> 54 == b.unit >> 54)
}

/// The threshold above which the values of a column count as 1, if they are not taken as they are.
pub fn threshold(field: &Field, column: usize) -> Option<f64> {
    match field.tally.layout.role(column) {
        Role::Presence(threshold) => Some(threshold),
        _ => None,
    }
}

/// Overwrites `values` with those that a row has in some columns, which are in ascending order.
#[inline]
pub fn read_columns(matrix: Matrix, row: usize, columns: &[usize], values: &mut Vec<f64>) {
    values.clear();
    values.resize(columns.len(), 0.0);
    if columns.len() == matrix.width() && columns.last() == Some(&(matrix.width() - 1)) {
        matrix.for_each_in_row(row, |column, value| values[column] = value);
    } else if !columns.is_empty() {
        matrix.for_each_in_row(row, |column, value| {
            if let Ok(place) = columns.binary_search(&column) {
                values[place] = value;
            }
        });
    }
}

/// Visits the words of a row with their amounts.
#[inline(always)]
pub fn for_each_word(
    matrix: Matrix,
    row: usize,
    threshold: Option<f64>,
    mut visit: impl FnMut(usize, f64),
) {
    let cut = threshold.map(|threshold| matrix.precision.round(threshold));
    matrix.for_each_in_row(
        row,
        #[inline(always)]
        |column, value| match cut {
            // Under a negative threshold the zeros are present, and it is absence that is rare.
            Some(cut) if (cut >= 0.0 && value > cut) || (cut < 0.0 && value <= cut) => {
                visit(column, 1.0)
            }
            None if value > 0.0 => visit(column, value.min(LARGEST_COUNT)),
            _ => {}
        },
    );
}

struct BagReader {
    field: usize,
    threshold: Option<f64>,
    /// For each word a digest that is the same in any vocabulary, or none if it does not count.
    digests: Vec<Option<u64>>,
}

/// Makes examples of rows.
pub struct ExampleReader {
    columns: Vec<usize>,
    thresholds: Vec<Option<f64>>,
    bags: Vec<BagReader>,
}

impl ExampleReader {
    pub fn new(fields: &[Field], columns: Vec<usize>, bags: &[BagTerm]) -> Self {
        let reader = |bag: &BagTerm| {
            let field = &fields[bag.field];
            let kept = field.kept();
            let digest = |word: usize| {
                let digest = match field.words() {
                    Some(_) => Digest::of_bytes(field.names()[word].as_bytes()),
                    None => Digest::default().with(word as u64).0,
                };
                kept.as_ref().is_none_or(|kept| kept[word]).then_some(digest)
            };
            BagReader {
                field: bag.field,
                threshold: threshold(field, 0),
                digests: (0..field.tally.width).map(digest).collect(),
            }
        };
        Self {
            thresholds: columns.iter().map(|&column| threshold(&fields[0], column)).collect(),
            columns,
            bags: bags.iter().map(reader).collect(),
        }
    }

    pub fn read(&self, labelled: Labelled, row: usize) -> Example {
        let mut digest = Digest::default();
        let mut cells = Vec::new();
        read_columns(labelled.matrices[0], row, &self.columns, &mut cells);
        for (value, threshold) in cells.iter_mut().zip(&self.thresholds) {
            // Rows that the model cannot tell apart must be copies, whatever their precision.
            if value.is_nan() {
                *value = f64::NAN;
            } else if let Some(threshold) = threshold {
                let is_present = *value > labelled.matrices[0].precision.round(*threshold);
                *value = if is_present { f64::MAX } else { f64::MIN };
            }
            digest = digest.with((*value + 0.0).to_bits());
        }
        let mut bags = Vec::with_capacity(self.bags.len());
        for bag in &self.bags {
            let matrix = labelled.matrices[bag.field];
            let mut words = Vec::with_capacity(matrix.slice(row..row + 1).cells());
            let mut sum = 0_u64;
            for_each_word(
                matrix,
                row,
                bag.threshold,
                #[inline(always)]
                |word, amount| {
                    if let Some(own) = bag.digests[word] {
                        words.push(Entry { word: word as u32, amount: amount as f32 });
                        sum = sum.wrapping_add(Digest(own).with(amount.to_bits()).0);
                    }
                },
            );
            words.shrink_to_fit();
            bags.push(words);
            digest = digest.with(sum);
        }
        Example {
            unit: labelled
                .groups
                .map_or(digest.0, |groups| Digest::default().with(groups[row] as u64).0),
            key: digest.0,
            class: labelled.classes[row] as usize,
            weight: labelled.weights.map_or(1.0, |weights| weights[row].into()),
            cells,
            bags,
        }
    }
}
