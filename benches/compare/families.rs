//! Every family on dense tables, beside linfa-bayes, smartcore and scikit-learn.

use std::path::Path;

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, CategoricalNb, ComplementNb, Element, Family, GaussianNb, MixedNb, MultinomialNb,
    Params,
};
use ndarray::s;
use smartcore::{
    linalg::basic::matrix::DenseMatrix,
    naive_bayes::{bernoulli::BernoulliNB, categorical::CategoricalNB, multinomial::MultinomialNB},
};

use crate::{
    Outcome,
    data::{self, Table},
    python::{self, Run},
    timing::{expect_agreement, head, job, ms, once, race, race_alone, read},
};

/// The best of three tries of a Rust peer.
macro_rules! peer {
    ($fit:expr, |$model:ident| $predict:expr) => {{
        let mut best = Run { fit: f64::INFINITY, predict: f64::INFINITY, answers: Vec::new() };
        for _ in 0..3 {
            let (model, fit) = once(|| $fit);
            let $model = model?;
            let (answers, predict) = once(|| $predict);
            best = Run { fit: best.fit.min(fit), predict: best.predict.min(predict), answers };
        }
        best
    }};
}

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

    /// The table for smartcore, in the same layout.
    fn smartcore<T: std::fmt::Debug + std::fmt::Display + Copy>(
        &self,
        convert: impl Fn(N) -> T,
    ) -> Outcome<DenseMatrix<T>> {
        let records = &self.table.records;
        let values = records
            .as_slice_memory_order()
            .ok_or("the table is not contiguous")?
            .iter()
            .map(|&value| convert(value));
        Ok(DenseMatrix::new(
            records.nrows(),
            records.ncols(),
            values.collect(),
            !records.is_standard_layout(),
        )?)
    }

    fn run(&self) -> Outcome {
        let table = self.table;
        let labels = self.table.targets.to_vec();
        let doubles = self.smartcore(|value| value.to_f64().unwrap_or(f64::NAN))?;
        let peers = vec![
            (
                "linfa-bayes",
                peer!(linfa_bayes::BernoulliNb::params().fit(table), |model| model
                    .predict(table)
                    .to_vec()),
            ),
            (
                "smartcore",
                peer!(BernoulliNB::fit(&doubles, &labels, Default::default()), |model| model
                    .predict(&doubles)
                    .unwrap_or_default()),
            ),
        ];
        self.compare("bernoulli", BernoulliNb::params(), peers)?;

        // smartcore 0.7's Gaussian fit takes minutes on the wide table, and has no variance floor.
        let peer = peer!(linfa_bayes::GaussianNb::params().fit(table), |model| model
            .predict(table)
            .to_vec());
        let peers = vec![("linfa-bayes", peer)];
        self.compare("gaussian", GaussianNb::params().shared_variance_floor(true), peers)?;

        // smartcore takes only whole counts, and the tall table's fractions are no categories.
        let is_whole = table.records.iter().all(|value| value.fract() == N::zero());
        let counts: DenseMatrix<usize> = self.smartcore(|value| value.as_())?;
        let mut peers = vec![(
            "linfa-bayes",
            peer!(linfa_bayes::MultinomialNb::params().fit(table), |model| model
                .predict(table)
                .to_vec()),
        )];
        if is_whole {
            peers.push((
                "smartcore",
                peer!(MultinomialNB::fit(&counts, &labels, Default::default()), |model| model
                    .predict(&counts)
                    .unwrap_or_default()),
            ));
        }
        self.compare("multinomial", MultinomialNb::params(), peers)?;
        self.compare("complement", ComplementNb::params(), Vec::new())?;
        if is_whole {
            let peer =
                peer!(CategoricalNB::fit(&counts, &labels, Default::default()), |model| model
                    .predict(&counts)
                    .unwrap_or_default());
            self.compare("categorical", CategoricalNb::params(), vec![("smartcore", peer)])?;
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
