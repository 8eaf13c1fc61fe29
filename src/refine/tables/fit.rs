//! The fit of tables on a sample: bins, naive Bayes, and then boosting.

use rayon::prelude::*;

use super::{
    Coding, Tables, binning, boost,
    sample::Sample,
    settings::{self, Settings},
    start,
};
use crate::{
    error::Result,
    family::Role,
    refine::{Progress, examples::Example},
    tally::Field,
};

/// The part of the work that comes before boosting.
const SHARE_OF_START: f64 = 0.1;

pub struct Fitted {
    pub tables: Tables,
    /// The first examples, which the tables have learned and counted. The others were only held out.
    pub rows: usize,
    /// The factor on what the words say.
    pub word_weight: f32,
}

/// The first examples, as many as the fit can take.
pub fn sample_of(examples: &[Example], columns: usize, classes: usize) -> &[Example] {
    &examples[..examples.len().min(settings::most_rows(columns, classes))]
}

/// `indices` are the columns of `field` that the examples have. `of_words` is empty, or has what the
/// words of each example say of each class.
pub fn fit(
    field: &Field,
    indices: &[usize],
    examples: &[Example],
    of_words: &[f32],
    pairs: bool,
    progress: &Progress,
) -> Result<Fitted> {
    let class_weights = &field.tally.weights;
    let classes = class_weights.len();
    let settings = Settings::new(examples.len(), indices.len(), classes, pairs);
    let coding = |(place, &index): (usize, &usize)| {
        let values = examples.iter().map(|example| example.cells[place]);
        let coding = match field.tally.layout.role(index) {
            Role::Presence(threshold) => Coding::Presence(threshold),
            Role::Category => binning::of_categories(values, field.tally.categories(index)),
            Role::Number | Role::Count(_) => binning::of_numbers(values, settings.bins),
        };
        (index, coding)
    };
    let codings = indices.par_iter().enumerate().map(coding).collect();
    let sample = Sample::new(examples, classes, settings.folds, codings);

    let total: f64 = class_weights.iter().sum();
    let log_priors: Vec<f32> = class_weights.iter().map(|own| (own / total).ln() as f32).collect();
    let start = start::fit(&sample, &log_priors, of_words, &progress.part(SHARE_OF_START))?;
    let progress = progress.part(1.0 - SHARE_OF_START);
    let tables = boost::fit(&sample, &start.probabilities, &settings, &progress)?;

    let held_out = sample.folds.last().filter(|_| settings.members == 1);
    let rows = held_out.map_or(sample.rows(), |fold| fold.start);
    let column = |(place, &weight): (usize, &f32)| {
        let mut column = sample.column(place, &sample.count(place, 0..rows));
        column.weight = weight;
        column
    };
    let tables = Tables {
        row_weight: sample.row_weight,
        fitted: class_weights.to_vec(),
        members: settings.members as u32,
        pairs,
        usual_cells: sample.usual_cells(),
        columns: start.of_columns.iter().enumerate().map(column).collect(),
        tables,
        ..Tables::default()
    };
    Ok(Fitted { tables, rows, word_weight: start.of_words })
}
