//! Every family on dense tables, beside linfa-bayes, smartcore and scikit-learn.

use std::path::Path;

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, CategoricalNb, ComplementNb, Element, Family, GaussianNb, MixedNb, MultinomialNb,
    Params,
};
use ndarray::s;

use crate::{
    Outcome,
    data::{self, Table},
    python::{self, Run},
    timing::{expect_agreement, head, job, ms, peer, race, race_alone, read},
};

struct Workload<'a, N> {
    name: String,
    table: &'a Table<N>,
    /// The table as scikit-learn is to load it.
    folder: &'a Path,
    layout: &'a str,
}

impl<N: Element + Float> Workload<'_, N> {
    fn compare<F: Family>(
        &self,
        family: &str,
        params: Params<F, usize>,
        mut peers: Vec<(&str, Run)>,
    ) -> Outcome {
        let table = self.table;
        #[cfg(feature = "smartcore")]
        peers.extend(crate::smartcore::run(family, table)?.map(|run| ("smartcore", run)));
        if family != "mixed" {
            peers.extend(
                python::run("dense", self.folder, &[family, self.layout])?
                    .map(|run| ("scikit-learn", run)),
            );
        }
        let fit = || {
            params.fit(table).and_then(|model| {
                model.try_predict(table.records.slice(s![..1, ..])).map(|_| model)
            })
        };
        let model = fit()?;
        let answers = model.predict(table);
        let mut differing = 0;
        for (name, run) in &peers {
            differing = differing.max(expect_agreement(
                &format!("{name} ({family}, {})", self.name),
                &answers,
                &run.answers,
            )?);
        }
        let values = table.records.as_slice_memory_order().ok_or("the table is not contiguous")?;
        let jobs = [job(fit), job(|| model.predict(table)), job(|| read(values))];
        let ours = race(&jobs);
        let alone = race_alone(&jobs);
        let cells = |step: usize, time: fn(&Run) -> f64| {
            let fastest = peers.iter().min_by(|a, b| time(&a.1).total_cmp(&time(&b.1)));
            let lead = fastest.map_or("–".into(), |(name, run)| {
                format!("{:.1}× {name}", time(run) / ours[step])
            });
            format!(
                "{} ({}) | {:.1} | {lead}",
                ms(ours[step]),
                ms(alone[step]),
                ours[step] / ours[2]
            )
        };
        println!(
            "| {family}, {} | {} | {} | {differing} |",
            self.name,
            cells(0, |run| run.fit),
            cells(1, |run| run.predict)
        );
        Ok(())
    }

    fn run(&self) -> Outcome {
        let table = self.table;
        let run = peer(|| linfa_bayes::BernoulliNb::params().fit(table), |own| own.predict(table))?;
        self.compare("bernoulli", BernoulliNb::params(), vec![("linfa-bayes", run)])?;

        let run = peer(|| linfa_bayes::GaussianNb::params().fit(table), |own| own.predict(table))?;
        let params = GaussianNb::params().shared_variance_floor(true);
        self.compare("gaussian", params, vec![("linfa-bayes", run)])?;

        let params = linfa_bayes::MultinomialNb::params();
        let run = peer(|| params.fit(table), |own| own.predict(table))?;
        self.compare("multinomial", MultinomialNb::params(), vec![("linfa-bayes", run)])?;
        self.compare("complement", ComplementNb::params(), Vec::new())?;
        // The tall table's fractions are no categories.
        if data::is_whole(table) {
            self.compare("categorical", CategoricalNb::params(), Vec::new())?;
        }
        self.compare("mixed", MixedNb::params().bernoulli(0..table.nfeatures() / 2), Vec::new())
    }
}

pub fn run() -> Outcome {
    for_each_table(|name, table, folder| {
        Workload { name: name.into(), table, folder, layout: "f64" }.run()
    })
}

pub fn other_layouts() -> Outcome {
    for_each_table(|name, table, folder| {
        Workload {
            name: format!("{name}, f32"),
            table: &data::single(table),
            folder,
            layout: "f32",
        }
        .run()?;
        Workload {
            name: format!("{name}, column-major"),
            table: &data::column_major(table),
            folder,
            layout: "column-major",
        }
        .run()
    })
}

fn for_each_table(run: impl Fn(&str, &Table, &Path) -> Outcome) -> Outcome {
    head(&[
        "Model and table",
        "Fit, ms (one thread)",
        "Reads",
        "Lead over fastest peer",
        "Predict, ms (one thread)",
        "Reads",
        "Lead over fastest peer",
        "Labels that differ",
    ]);
    for (name, table) in data::workloads() {
        let folder = tempfile::tempdir()?;
        python::write(folder.path(), "values", table.records.iter().copied())?;
        python::write(folder.path(), "labels", table.targets.iter().map(|&label| label as f64))?;
        run(name, &table, folder.path())?;
    }
    Ok(())
}
