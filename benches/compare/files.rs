//! Sparse rows, text and CSV files, beside scikit-learn.

use std::fmt::Write;

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, Family, MultinomialNb, Params, SparseRows,
    classifier::{Classifier, Experiment, PredictOptions, Recipe},
    input::{Input, ReadOptions},
    text::Vectorizer,
    validate::Folds,
};
use ndarray::Array1;

use rand::Rng;

use crate::{
    Outcome, data, python,
    timing::{expect_agreement, head, job, ms, once, race, race_alone},
};

const COLUMNS: [&str; 6] =
    ["Work", "Ours, ms", "One thread, ms", "Python, ms", "Lead", "Lead of one thread"];

fn report<T>(name: &str, work: impl Fn() -> T + Sync, theirs: Option<f64>) {
    let jobs = [job(work)];
    let [ours] = race(&jobs);
    let [alone] = race_alone(&jobs);
    let theirs = theirs.map_or("– | – | –".into(), |theirs| {
        format!("{} | {:.1}× | {:.1}×", ms(theirs), theirs / ours, theirs / alone)
    });
    println!("| {name} | {} | {} | {theirs} |", ms(ours), ms(alone));
}

fn sparse_family<F: Family>(
    family: &str,
    params: Params<F, usize>,
    table: &DatasetBase<SparseRows, Array1<usize>>,
    folder: &std::path::Path,
) -> Outcome {
    let first_row = SparseRows::new(table.records.as_csr().slice_outer(..1).to_owned());
    let fit = || params.fit(table).and_then(|model| model.try_predict(&first_row).map(|_| model));
    let model = fit()?;
    let peer = python::run("sparse", folder, &[family, &table.nfeatures().to_string()])?;
    peer.iter().try_for_each(|peer| {
        expect_agreement("scikit-learn", &model.predict(table), &peer.answers).map(drop)
    })?;
    report(&format!("Sparse {family}, fit"), fit, peer.as_ref().map(|peer| peer.fit));
    report(
        &format!("Sparse {family}, predict"),
        || model.predict(table),
        peer.map(|peer| peer.predict),
    );
    Ok(())
}

pub fn sparse() -> Outcome {
    let table = data::sparse(200_000, 100_000, 20);
    let folder = tempfile::tempdir()?;
    let matrix = table.records.as_csr();
    let folder = folder.path();
    for (name, indices) in [
        ("starts", &*matrix.proper_indptr()),
        ("columns", matrix.indices()),
        ("labels", &table.targets.to_vec()),
    ] {
        python::write(folder, name, indices.iter().map(|&index| index as f64))?;
    }
    python::write(folder, "values", matrix.data().iter().copied())?;
    head(&COLUMNS);
    sparse_family("bernoulli", BernoulliNb::params(), &table, folder)?;
    sparse_family("multinomial", MultinomialNb::params(), &table, folder)
}

/// Set `BENCH_TEXT` to a file with a message on each line to time that in place of generated text.
pub fn text() -> Outcome {
    let messages = match std::env::var_os("BENCH_TEXT") {
        Some(path) => std::fs::read_to_string(path)?.lines().map(String::from).collect(),
        None => data::messages(10_000_000),
    };
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, messages.join("\n"))?;
    let ours = || Vectorizer::params().fit_transform(&messages);
    let peer = python::run("text", file.path(), &[])?;
    let (_, rows) = ours()?;
    // Each row's counts, weighted by their columns.
    let checksum = |row: linfa_tally::sprs::CsVecView<f64>| {
        row.iter().map(|(column, &count)| (column + 1) * count as usize).sum()
    };
    let checksums: Vec<usize> = rows.as_csr().outer_iterator().map(checksum).collect();
    peer.iter().try_for_each(|peer| {
        expect_agreement("CountVectorizer", &checksums, &peer.answers).map(drop)
    })?;
    head(&COLUMNS);
    report("Text to sparse rows", ours, peer.map(|peer| peer.fit));
    Ok(())
}

pub fn csv() -> Outcome {
    let table = data::tall(1_000_000);
    let file = tempfile::NamedTempFile::new()?;
    let mut text = format!(
        "spam,{}\n",
        (0..table.nfeatures()).map(|word| format!("word{word}")).collect::<Vec<_>>().join(",")
    );
    for (row, label) in table.records.rows().into_iter().zip(&table.targets) {
        write!(text, "{label}")?;
        for value in row.iter() {
            write!(text, ",{value}")?;
        }
        text.push('\n');
    }
    std::fs::write(&file, text)?;
    let open = || Input::open(&file, ReadOptions::new());
    let train = || Classifier::train(&mut open()?, &Recipe::new().refine(false));
    let peer = python::run("csv", file.path(), &[])?;
    let mut answers = Vec::new();
    train()?.predict(&mut open()?, &PredictOptions::new(), |row| {
        answers.push(usize::from(row.class.as_str() == "1"));
        Ok(())
    })?;
    if let Some(peer) = &peer {
        expect_agreement("scikit-learn", &answers, &peer.answers).map(drop)?;
    }
    head(&COLUMNS);
    report("Tall CSV file to Bernoulli model", train, peer.map(|peer| peer.fit));
    Ok(())
}

/// The memory and the file of a text model follow the pairs of class and word that occur.
pub fn many_classes() -> Outcome {
    let mut random = data::random();
    let mut file = String::from("label,text\n");
    for row in 0..10_000 {
        let words: Vec<String> =
            (0..20).map(|_| format!("w{}", random.gen_range(0..51_000))).collect();
        writeln!(file, "c{},{}", row % 500, words.join(" "))?;
    }
    let input = || Input::new("messages", file.as_bytes(), ReadOptions::new());
    let validate = || {
        Experiment::read(&mut input(), &Recipe::new().refine(false))?
            .cross_validate(&Folds::new(10))
    };
    let mut saved = Vec::new();
    Classifier::train(&mut input(), &Recipe::new().refine(false))?.write(&mut saved)?;
    // Linux alone tells a process its peak, and lets it start that count again.
    let is_reset = std::fs::write("/proc/self/clear_refs", "5").is_ok();
    let (result, seconds) = once(validate);
    result?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).filter(|_| is_reset);
    head(&["Messages in 500 classes, MB", "Model file, MB", "10 folds, ms", "Peak memory"]);
    println!(
        "| {:.1} | {:.1} | {} | {} |",
        file.len() as f64 / 1e6,
        saved.len() as f64 / 1e6,
        ms(seconds),
        peak.map_or("–", str::trim)
    );
    Ok(())
}
