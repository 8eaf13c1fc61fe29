//! Sparse rows, text and CSV files, beside scikit-learn.

use std::fmt::Write;

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, Family, MultinomialNb, Params, SparseRows,
    classifier::{Classifier, PredictOptions, Recipe},
    input::{Input, ReadOptions},
    text::Vectorizer,
};
use ndarray::Array1;

use crate::{
    Outcome, data, python,
    timing::{expect_agreement, head, job, ms, race, race_alone},
};

const COLUMNS: [&str; 6] =
    ["Work", "Ours, ms", "One thread, ms", "Python, ms", "Lead", "Lead of one thread"];

fn report<T>(name: &str, work: impl Fn() -> T + Sync, theirs: Option<f64>) {
    let jobs = [job(work)];
    let ([ours], [alone]) = (race(&jobs), race_alone(&jobs));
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
    let (model, peer) =
        (fit()?, python::run("sparse", folder, &[family, &table.nfeatures().to_string()])?);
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
    let (table, folder) = (data::sparse(200_000, 100_000, 20), tempfile::tempdir()?);
    let (matrix, folder) = (table.records.as_csr(), folder.path());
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
    let (peer, (_, rows)) = (python::run("text", file.path(), &[])?, ours()?);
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
    let (table, file) = (data::tall(1_000_000), tempfile::NamedTempFile::new()?);
    let mut text = format!(
        "spam,{}\n",
        (0..table.nfeatures()).map(|word| format!("word{word}")).collect::<Vec<_>>().join(",")
    );
    for (row, label) in table.records.rows().into_iter().zip(&table.targets) {
        write!(text, "{label}")?;
        row.iter().try_for_each(|value| write!(text, ",{value}"))?;
        text.push('\n');
    }
    std::fs::write(&file, text)?;
    let open = || Input::open(&file, ReadOptions::new());
    let train = || Classifier::train(&mut open()?, &Recipe::new());
    let (peer, mut answers) = (python::run("csv", file.path(), &[])?, Vec::new());
    train()?.predict(&mut open()?, &PredictOptions::new(), |row| {
        answers.push(usize::from(row.class.as_str() == "1"));
        Ok(())
    })?;
    peer.iter()
        .try_for_each(|peer| expect_agreement("scikit-learn", &answers, &peer.answers).map(drop))?;
    head(&COLUMNS);
    report("Tall CSV file to Bernoulli model", train, peer.map(|peer| peer.fit));
    Ok(())
}
