//! What a deployed model costs: one record, a file of mixed columns, and predictions beside peers.

use std::{fmt::Write, fs::File, io::Read, path::Path};

use linfa::prelude::*;
use linfa_tally::{
    MultinomialNb,
    classifier::{Classifier, Recipe},
    input::{Input, ReadOptions, Record, read_table},
    text::Vectorizer,
};
use ndarray::Array1;
use rand::Rng;

use crate::{
    Outcome, data, python,
    timing::{head, job, ms, race, race_for},
};

const PENGUINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv");

pub fn one_record() -> Outcome {
    let table = read_table(PENGUINS)?;
    let rows = table
        .dataset
        .records
        .as_slice()
        .ok_or("the table is not contiguous")?
        .chunks(table.columns.len());
    let mut file = csv::Reader::from_path(PENGUINS)?;
    let names = file.headers()?.clone();
    let mut records = Vec::new();
    for cells in file.records() {
        let cells = cells?;
        records.push(
            names
                .iter()
                .zip(&cells)
                .skip(1)
                .fold(Record::new(), |record, (name, cell)| record.with(name, cell)),
        );
    }
    let plain = table.mixed_params().fit(&table.dataset)?;
    let refined = table.mixed_params().refined().fit(&table.dataset)?;
    head(&["One penguin", "row_scorer, ns", "classify, ns", "Ratio"]);
    for (name, is_refined) in [("plain", false), ("refined", true)] {
        let classifier = Classifier::train(
            &mut Input::open(PENGUINS, ReadOptions::new())?,
            &Recipe::new().refine(is_refined),
        )?;
        let [scored, classified] = race(&[
            job(|| {
                let mut scorer = if is_refined { refined.row_scorer() } else { plain.row_scorer() };
                rows.clone().filter_map(|row| scorer.predict(row).ok()).sum::<usize>()
            }),
            // The time includes the copy of the record, which `classify` takes.
            job(|| {
                records.iter().filter_map(|record| classifier.classify(record.clone()).ok()).count()
            }),
        ])
        .map(|seconds| seconds * 1e9 / records.len() as f64);
        println!("| {name} | {scored:.0} | {classified:.0} | {:.1} |", classified / scored);
    }
    Ok(())
}

/// A million generated rows of six numbers and six categories.
pub fn mixed_file() -> Outcome {
    let mut random = data::random();
    let mut text = "y,n0,c0,n1,c1,n2,c2,n3,c3,n4,c4,n5,c5\n".to_string();
    for _ in 0..1_000_000 {
        let class = random.gen_range(0..3);
        write!(text, "class{class}")?;
        for column in 0..6 {
            let number = f64::from(class) + 10.0 * random.r#gen::<f64>();
            write!(text, ",{number:.3},kind{}", random.gen_range(0..3 + class + 8 * column))?;
        }
        text.push('\n');
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("mixed.csv");
    std::fs::write(&path, text)?;
    let theirs = python::run("mixed", &path, &[])?;
    let train = || {
        Classifier::train(
            &mut Input::open(&path, ReadOptions::new())?,
            &Recipe::new().refine(false),
        )
    };
    train()?;
    let [ours] = race(&[job(train)]);
    println!("A file of mixed columns to a model: {} ms.", ms(ours));
    if let Some(theirs) = theirs {
        println!(
            "polars with scikit-learn: {} ms, {:.1}× that.",
            ms(theirs.fit),
            theirs.fit / ours
        );
    }
    Ok(())
}

/// A file of labels and messages, gzipped or not.
fn messages(path: &Path) -> Outcome<DatasetBase<Array1<String>, Array1<String>>> {
    let mut file: Box<dyn Read> = Box::new(File::open(path)?);
    if path.extension().is_some_and(|ending| ending == "gz") {
        file = Box::new(flate2::read::GzDecoder::new(file));
    }
    let rows = csv::Reader::from_reader(file).into_deserialize::<(String, String)>();
    let (labels, texts): (Vec<_>, Vec<_>) = rows.collect::<Result<_, _>>()?;
    Ok(DatasetBase::new(Array1::from(texts), Array1::from(labels)))
}

/// The seconds that a refined model takes for the labels of a test file, once that is in memory, in
/// each of five runs.
fn refined_seconds(train: &Path, test: &Path, is_text: bool) -> Outcome<[f64; 5]> {
    if is_text {
        let params = MultinomialNb::params().on_text(Vectorizer::params()).refined();
        let model = params.fit(&messages(train)?)?;
        let texts = messages(test)?.records;
        return Ok([(); 5].map(|()| race_for(0.5, &[job(|| model.predict(&texts))])[0]));
    }
    let open = |path| Input::open(path, ReadOptions::new().label("1"));
    let table = open(train)?.read_table()?;
    let model = table.mixed_params().refined().fit(&table.dataset)?;
    let rows = open(test)?.read_table_like(&table)?.dataset.records;
    Ok([(); 5].map(|()| race_for(0.5, &[job(|| model.predict(&rows))])[0]))
}

/// `BENCH_CORPORA` names a folder of pairs, as `benches/corpora.py` takes it.
pub fn predict() -> Outcome {
    let Some(folder) = std::env::var_os("BENCH_CORPORA") else {
        println!("This section needs benches/run predict FOLDER.");
        return Ok(());
    };
    let mut paths = Path::new(&folder)
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Outcome<Vec<_>>>()?;
    paths.sort();
    head(&["Test rows", "Refined, ms", "Lead over each peer"]);
    for train in paths {
        let Some((name, ending)) =
            train.file_name().and_then(|name| name.to_str()?.split_once(".train."))
        else {
            continue;
        };
        let test = train.with_file_name(format!("{name}.test.{ending}"));
        let printed =
            python::script("rivals.py", &[&train.to_string_lossy(), &test.to_string_lossy()])?;
        let peers: std::collections::BTreeMap<String, [f64; 5]> =
            serde_json::from_slice(&printed.ok_or("no Python is set")?)?;
        let ours = refined_seconds(&train, &test, peers.contains_key("SVM"))?;
        let lead = |(peer, theirs): (&String, &[f64; 5])| {
            let mut leads: Vec<f64> =
                theirs.iter().zip(ours).map(|(theirs, ours)| theirs / ours).collect();
            leads.sort_by(f64::total_cmp);
            format!("{peer} {:.1}–{:.1}×", leads[0], leads[4])
        };
        let leads: Vec<String> = peers.iter().map(lead).collect();
        println!("| {name} | {} | {} |", ms(ours[0]), leads.join(", "));
    }
    Ok(())
}
