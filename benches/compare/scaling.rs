//! How time and memory grow, and what a single row costs.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, CategoricalNb, ComplementNb, Family, GaussianNb, MixedNb, MultinomialNb, Params,
};

use crate::{
    Outcome,
    data::{self, Table},
    timing::{head, job, race},
};

macro_rules! each_family {
    ($function:ident($argument:expr)) => {{
        $function("bernoulli", BernoulliNb::params(), $argument)?;
        $function("gaussian", GaussianNb::params(), $argument)?;
        $function("multinomial", MultinomialNb::params(), $argument)?;
        $function("complement", ComplementNb::params(), $argument)?;
        $function("categorical", CategoricalNb::params(), $argument)?;
        $function("mixed", MixedNb::params().bernoulli(0..16).categorical(16..32), $argument)
    }};
}

/// The first table is the base, and each other has ten times its rows, features or classes.
fn growth<F: Family>(family: &str, params: Params<F, usize>, tables: &[Table; 4]) -> Outcome {
    let params = &params;
    let times = race(
        &tables
            .each_ref()
            .map(|table| job(move || params.fit(table).map(|model| model.predict(table)))),
    );
    let ratios: Vec<String> =
        times[1..].iter().map(|time| format!("{:.1}", time / times[0])).collect();
    println!("| {family} | {} |", ratios.join(" | "));
    Ok(())
}

pub fn run() -> Outcome {
    // Even the base is larger than the cache, or the ratios would measure the cache.
    let shapes = [(200_000, 100, 4), (2_000_000, 100, 4), (200_000, 1_000, 4), (200_000, 100, 40)];
    let tables = shapes.map(|(rows, width, classes)| data::binary(rows, width, classes, 0.2));
    head(&["Time to fit and predict", "10× rows", "10× features", "10× classes"]);
    each_family!(growth(&tables))
}

fn row_by_row<F: Family>(family: &str, params: Params<F, usize>, table: &Table) -> Outcome {
    let model = params.fit(table)?;
    let rows =
        table.records.as_slice().ok_or("the table is not contiguous")?.chunks(table.nfeatures());
    let [seconds] = race(&[job(|| {
        let mut scorer = model.row_scorer();
        rows.clone().filter_map(|row| scorer.predict(row).ok()).sum::<usize>()
    })]);
    println!("| {family} | {:.0} |", seconds * 1e9 / table.nsamples() as f64);
    Ok(())
}

pub fn one_row() -> Outcome {
    head(&["One Spambase row", "ns"]);
    each_family!(row_by_row(&data::spambase()))
}
