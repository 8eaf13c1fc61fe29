//! A refined model as version 3 holds it.

use serde::Deserialize;

use crate::refine::{Adaptive, BagTerm, CodedColumn, Learned, TableTerm, WordTable};

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Terms(#[serde(with = "NeverFixed")] pub Learned);

#[derive(Deserialize)]
#[serde(remote = "Learned", rename = "Learned", deny_unknown_fields)]
struct NeverFixed {
    row_weight: f64,
    pace: f32,
    usual_cells: usize,
    is_pruned: bool,
    intercepts: Vec<Adaptive>,
    columns: Vec<CodedColumn>,
    tables: Vec<TableTerm>,
    bags: Vec<BagTerm>,
    #[serde(skip)]
    is_fixed: bool,
    #[serde(skip)]
    fixed_words: Vec<WordTable>,
}
