//! Fit and predict, in reads of the same matrix.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, BinnedNb, CategoricalNb, ComplementNb, Element, Family, GaussianNb, MixedNb,
    MultinomialNb, Params,
};
use ndarray::s;
use rand::Rng;

use crate::{
    Outcome,
    data::{self, Table},
    timing::{head, job, ms, race, race_alone, race_for, read},
};

/// Each figure of a family is a range over so many runs, against the quickest read of all.
const RUNS: usize = 5;

/// Fits and scores one row, so that the time includes building the log tables.
fn fit_as<F: Family, N: Element>(
    params: &Params<F, usize>,
    table: &Table<N>,
) -> linfa_tally::NaiveBayes<F, usize> {
    let model = params.fit(table).expect("the table is valid");
    model.predict(&table.records.slice(s![..1, ..]));
    model
}

fn fit<N: Element>(table: &Table<N>) -> BernoulliNb<usize> {
    fit_as(&BernoulliNb::params(), table)
}

/// `table` may hold the values of `doubles` in another type. `BENCH_ONLY=binned;mixed` picks by name.
fn family<F: Family, N: Element>(
    name: &str,
    params: Params<F, usize>,
    table: &Table<N>,
    doubles: &Table,
) {
    if std::env::var("BENCH_ONLY")
        .is_ok_and(|part| !part.split(';').any(|part| name.contains(part)))
    {
        return;
    }
    let model = fit_as(&params, table);
    let values = doubles.records.as_slice().expect("the table is contiguous");
    let jobs = [job(|| read(values)), job(|| fit_as(&params, table)), job(|| model.predict(table))];
    let runs = [(); RUNS].map(|()| race_for(1.0, &jobs));
    let [read, fit, predict] = [0, 1, 2].map(|job| {
        let times = runs.iter().map(|run| run[job]);
        (times.clone().fold(f64::INFINITY, f64::min), times.fold(0.0, f64::max))
    });
    let range = |(least, most): (f64, f64)| format!("{:.2}–{:.2}", least / read.0, most / read.0);
    println!("| {name} | {} | {} | {} |", ms(read.0), range(fit), range(predict));
}

pub fn families() -> Outcome {
    head(&["Model and table", "Read, ms", "Fit", "Predict"]);
    for (name, table) in data::workloads() {
        let named = |family: &str| format!("{family}, {name}");
        let half = table.nfeatures() / 2;
        family(&named("Bernoulli"), BernoulliNb::params(), &table, &table);
        family(&named("multinomial"), MultinomialNb::params(), &table, &table);
        family(&named("complement"), ComplementNb::params(), &table, &table);
        family(&named("Gaussian"), GaussianNb::params(), &table, &table);
        family(&named("mixed"), MixedNb::params().bernoulli(0..half), &table, &table);
        family(&named("binned"), BinnedNb::params(), &table, &table);
        if name == "tall" {
            let mut random = data::random();
            let noisy = table
                .clone()
                .with_records(table.records.mapv(|value| value + random.r#gen::<f64>()));
            family("binned, tall with noise, so no zeros", BinnedNb::params(), &noisy, &noisy);
        } else {
            family(&named("categorical"), CategoricalNb::params(), &table, &table);
        }
        let flags = table.clone().with_records(table.records.mapv(|value| value > 0.0));
        let bytes = flags.clone().with_records(flags.records.mapv(u8::from));
        family(&named("Bernoulli as bool"), BernoulliNb::params(), &flags, &table);
        family(&named("Bernoulli as u8"), BernoulliNb::params(), &bytes, &table);
    }
    Ok(())
}

fn in_reads<N: Element + Float>(name: &str, table: &Table<N>) {
    let model = fit(table);
    let values = table.records.as_slice_memory_order().expect("the table is contiguous");
    let jobs = [job(|| read(values)), job(|| fit(table)), job(|| model.predict(table))];
    let cells = [race(&jobs), race_alone(&jobs)].map(|[read, fit, predict]| {
        format!("{} | {:.2} | {:.2}", ms(read), fit / read, predict / read)
    });
    println!("| {name} | {} |", cells.join(" | "));
}

fn against_plain(name: &str, plain: &Table, other: &Table) {
    let plain_model = fit(plain);
    let model = fit(other);
    let jobs = [
        job(|| fit(plain)),
        job(|| fit(other)),
        job(|| plain_model.predict(plain)),
        job(|| model.predict(other)),
    ];
    let [plain_fit, fit, plain_predict, predict] = race(&jobs);
    println!("| {name} | {:.2} | {:.2} |", fit / plain_fit, predict / plain_predict);
}

pub fn run() -> Outcome {
    head(&["Table", "Read, ms", "Fit", "Predict", "One thread: read, ms", "Fit", "Predict"]);
    for (name, table) in data::workloads() {
        in_reads(name, &table);
        in_reads(&format!("{name}, f32"), &data::single(&table));
    }
    for (rows, width, classes, density) in [
        (2_000_000, 23, 2, 0.2),
        (1_000_000, 50, 3, 0.5),
        (250_000, 201, 5, 0.2),
        (50_000, 1_000, 20, 0.2),
    ] {
        in_reads(
            &format!("{rows} × {width}, {classes} classes"),
            &data::binary(rows, width, classes, density),
        );
    }
    println!();
    head(&["Times the plain case", "Fit", "Predict"]);
    for (name, table) in data::workloads() {
        let mut random = data::random();
        let gaps = table.records.mapv(|value| if random.gen_bool(0.05) { f64::NAN } else { value });
        against_plain(&format!("{name}, 5% missing"), &table, &table.clone().with_records(gaps));
        against_plain(
            &format!("{name}, weights"),
            &table,
            &table.clone().with_weights(table.targets.map(|_| random.gen_range(0.5..2.0))),
        );
        against_plain(&format!("{name}, column-major"), &table, &data::column_major(&table));
    }
    Ok(())
}
