//! What each release saved opens whole, gives that release's answers, and is saved again as today's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use linfa_tally::{
    MixedNb, Multinomial, MultinomialNb, Refined, RefinedText,
    classifier::{Classifier, ModelFile, PredictOptions, Recipe},
    input::{ColumnType, Input, Mail, ReadOptions, Record},
    text::TextModel,
};
use ndarray::{Array2, Axis, array};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::common::assert_close;

const RELEASES: [&str; 3] = ["c82af68", "0a39f31", "0c8966c"];

fn fixture(path: &str) -> PathBuf {
    Path::new("tests/fixtures").join(path)
}

/// Each file of a release that has this ending, without it.
fn saved_with(ending: &str) -> Vec<PathBuf> {
    let files = RELEASES.iter().flat_map(|release| fixture(release).read_dir().unwrap());
    let paths = files.map(|entry| entry.unwrap().path());
    paths.filter_map(|path| Some(path.to_str()?.strip_suffix(ending)?.into())).collect()
}

/// A refined model keeps its terms in `f32`.
fn tolerance(path: &Path) -> f64 {
    if path.file_name().unwrap().to_str().unwrap().starts_with("refined") { 1e-6 } else { 1e-11 }
}

/// The answer to each row of the release's own test file, and all probabilities.
fn answers(model: &ModelFile, saved_as: &Path) -> (Vec<String>, Vec<f64>) {
    let mut input = if model.reads_mail() {
        Mail::new().path("", saved_as.with_file_name("new.mbox")).unwrap().input(ReadOptions::new())
    } else {
        Input::open(saved_as.with_file_name("new_tickets.csv"), ReadOptions::new()).unwrap()
    };
    let (mut classes, mut probabilities) = (Vec::new(), Vec::new());
    let read = model.predict(&mut input, &PredictOptions::new(), |row| {
        classes.push(if row.is_sure { row.class.to_string() } else { String::new() });
        probabilities.extend(row.probabilities);
        Ok(())
    });
    read.map(|()| (classes, probabilities)).unwrap()
}

/// The same, as the release printed them.
fn released_answers(path: &Path) -> (Vec<String>, Vec<f64>) {
    let mut reader = csv::Reader::from_path(path.with_added_extension("csv")).unwrap();
    let place = reader.headers().unwrap().iter().position(|name| name == "prediction").unwrap();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let numbers = rows.iter().flat_map(|row| row.iter().skip(place + 1));
    (
        rows.iter().map(|row| row[place].to_string()).collect(),
        numbers.map(|cell| cell.parse().unwrap()).collect(),
    )
}

#[test]
fn every_model_file_gives_the_answers_of_its_release() {
    let folder = tempfile::tempdir().unwrap();
    let mut models = saved_with(".csv");
    models.retain(|path| path.extension().is_some());
    assert_eq!(models.len(), 23);
    for path in models {
        println!("{}", path.display());
        let (classes, probabilities) = released_answers(&path);
        let found = answers(&ModelFile::open(&path).unwrap(), &path);
        assert_eq!(found.0, classes);
        assert_close(&found.1, &probabilities, tolerance(&path));

        let whole = Classifier::load(&path).unwrap();
        for copy in ["copy.json", "copy.tally"].map(|name| folder.path().join(name)) {
            whole.save(&copy).unwrap();
            assert!(String::from_utf8_lossy(&fs::read(&copy).unwrap()).contains("\"version\":4,"));
            assert_eq!(Classifier::load(&copy).unwrap(), whole);
            assert_close(&answers(&ModelFile::open(&copy).unwrap(), &path).1, &found.1, 1e-12);
        }
    }
}

/// Returns the number of forms that it has read.
fn serde_forms_hold<M>(name: &str, predict: fn(&M) -> Array2<f64>) -> usize
where
    M: Serialize + DeserializeOwned + PartialEq,
{
    let mut forms = 0;
    for path in saved_with(".answers.json").into_iter().filter(|path| path.ends_with(name)) {
        println!("{}", path.display());
        let read = |ending| fs::read(path.with_added_extension(ending));
        let expected: Vec<f64> = serde_json::from_slice(&read("answers.json").unwrap()).unwrap();
        let from_json: M = serde_json::from_slice(&read("serde.json").unwrap()).unwrap();
        let from_bytes = read("bincode").ok().map(|bytes| bincode::deserialize(&bytes).unwrap());
        for model in from_bytes.into_iter().chain([from_json]) {
            assert_close(&predict(&model), &expected, tolerance(&path));
            // A `Value` has its keys in another order.
            assert!(
                model == serde_json::from_value(serde_json::to_value(&model).unwrap()).unwrap()
            );
            assert!(model == bincode::deserialize(&bincode::serialize(&model).unwrap()).unwrap());
            forms += 1;
        }
    }
    forms
}

const TEXTS: [&str; 3] = ["refund my card", "demo crash crash", "unheard of"];

fn rows() -> Array2<f64> {
    array![[0.0, 1.0, 2.0], [2.0, 3.0, 0.0], [1.0, f64::NAN, 9.0]]
}

#[test]
fn every_serde_form_gives_the_answers_of_its_release() {
    let forms = [
        serde_forms_hold("naive_bayes", |model: &MultinomialNb<usize>| {
            model.predict_proba(rows()).unwrap()
        }),
        serde_forms_hold("mixed", |model: &MixedNb<usize>| model.predict_proba(rows()).unwrap()),
        serde_forms_hold("text_model", |model: &TextModel<Multinomial, usize>| {
            model.predict_proba(TEXTS).unwrap()
        }),
        serde_forms_hold("refined", |model: &Refined<Multinomial, usize>| {
            model.predict_proba(rows()).unwrap()
        }),
        serde_forms_hold("refined_text", |model: &RefinedText<usize>| {
            model.predict_proba(TEXTS).unwrap()
        }),
    ];
    assert_eq!(forms, [6, 3, 5, 4, 4]);
}

fn read_json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(path)).unwrap()).unwrap()
}

#[test]
fn fixed_word_scores_follow_their_classes_into_a_classifier() {
    let mut saved = read_json("0a39f31/refined_text.serde.json");
    // A classifier sorts "9" before "10".
    for field in saved["fields"].as_array_mut().unwrap() {
        field["model"]["classes"] = json!(["10", "11", "9"]);
    }
    let model: RefinedText<String> = serde_json::from_value(saved).unwrap();
    let expected = model.predict_proba(TEXTS).unwrap().select(Axis(1), &[2, 0, 1]);
    let classifier = Classifier::from_text_model(&model).unwrap();
    let found = TEXTS.map(|text| classifier.classify(text).unwrap().probabilities).concat();
    assert_close(&found, &expected, 1e-12);
}

fn log_odds(model: &Classifier, record: impl Into<Record>) -> f64 {
    let probabilities = model.classify(record).unwrap().probabilities;
    (probabilities[1] / probabilities[0]).ln()
}

#[test]
fn a_refined_table_of_version_2_is_the_sum_of_its_cells() {
    let model = Classifier::load(fixture("v2/refined.json")).unwrap();
    let fruit = Record::new().with("grams", 100).with("colour", "red").with("ripe", "yes");
    // The numbers of the file: the intercepts, three columns and two pairs.
    let intercepts = 1.472730325608154 - 1.2998584006777492;
    let cells = 2.0 * (1.811047 - 0.577117 - 0.252466 - 0.000019 - 0.001566);
    assert_close(&[log_odds(&model, fruit)], &[intercepts + cells], 1e-6);
}

#[test]
fn a_refined_bag_of_version_2_weighs_six_multinomial_scores() {
    let mut file = read_json("v2/refined_text.json");
    let model = &mut file["model"]["multinomial"];
    let words = model["texts"][0]["model"]["feature_names"].as_array().unwrap();
    let holders = |word: &Value| match word.as_str().unwrap() {
        "free" => json!([[1, 3.0, 0.5]]),
        "the" => json!([[0, 2.0, -0.25], [1, 1.0, 0.0]]),
        _ => json!([]),
    };
    let counts: Vec<Value> = words.iter().map(holders).collect();
    let bag = json!({
        "field": 0, "threshold": null, "counts": counts, "totals": [2.0, 4.0], "words": 2,
        "weights": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
    });
    model["refined"] = json!({"intercepts": [0.0, 0.7], "columns": [], "pairs": [], "bags": [bag]});
    let model = Classifier::read("bag", file.to_string().as_bytes()).unwrap();

    let multinomial = |alpha: f64| {
        let ratio = |spam: f64, ham: f64| {
            ((spam + alpha) / (4.0 + 2.0 * alpha) / ((ham + alpha) / (2.0 + 2.0 * alpha))).ln()
        };
        2.0 * ratio(3.0, 0.0) + ratio(1.0, 2.0)
    };
    let root = 3_f64.sqrt();
    let expected = 0.7
        + multinomial(1.0) * (0.1 + 0.2 / root + 0.3 / 3.0)
        + multinomial(0.1) * (0.4 + 0.5 / root + 0.6 / 3.0)
        + (2.0 * 0.5 + 0.25) / root;
    assert_close(&[log_odds(&model, "free the free lunch")], &[expected], 1e-6);
}

fn open(path: &str, options: ReadOptions) -> Input<'static> {
    Input::open(fixture(path), options).unwrap()
}

#[test]
fn a_refined_model_of_version_2_says_to_train_again_and_stays_whole() {
    for name in ["refined_table.json", "refined_text.json", "refined_fields.tally"] {
        let mut model = Classifier::load(fixture("0a39f31").join(name)).unwrap();
        let before = model.clone();
        let error = model.learn(&mut open("0a39f31/tickets.csv", ReadOptions::new())).unwrap_err();
        assert!(error.to_string().contains("train it again"), "{error}");
        assert_eq!(model, before);
    }
}

#[test]
fn a_model_of_version_2_reads_offsets_and_merges_with_a_new_shard() {
    // Its rows are on 2 and 4 January 1970 for `a`, and on 12 and 14 January for `b`.
    let mut model = Classifier::load(fixture("0a39f31/dates.json")).unwrap();
    let at = |model: &Classifier, day: &str| log_odds(model, Record::new().with("day", day));
    // Halfway between the classes, in UTC.
    assert_close(&[at(&model, "1970-01-08T12:00+12:00")], &[0.0], 1e-9);

    let rows = "y,day\na,1970-01-03T06:00+06:00\nb,1970-01-13\n";
    let dates = ReadOptions::new().header(true).column_type("day", ColumnType::Date);
    let shard = Classifier::train(
        &mut Input::new("shard", rows.as_bytes(), dates),
        &Recipe::new().refine(false),
    );
    model.merge(&shard.unwrap()).unwrap();
    // The means are 3 and 13 January, and both variances 2/3.
    assert_close(&[at(&model, "1970-01-09")], &[(36.0 - 16.0) / (2.0 * 2.0 / 3.0)], 1e-5);
}

#[test]
fn a_text_model_of_version_1_merges_with_a_new_shard() {
    let options = || ReadOptions::new().label("team").text("note");
    let mut model = Classifier::load(fixture("c82af68/text.json")).unwrap();
    let mut new = Classifier::train(
        &mut open("c82af68/tickets.csv", options()),
        &Recipe::new().refine(false),
    )
    .unwrap();
    model.merge(&new).unwrap();
    new.learn(&mut open("c82af68/tickets.csv", options())).unwrap();
    assert_close(&[log_odds(&model, "café refund")], &[log_odds(&new, "café refund")], 1e-12);
}

#[test]
fn a_packed_model_of_mail_goes_on_learning_in_place() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["0a39f31/mail.tally", "0c8966c/mail.tally", "0c8966c/refined_mail.tally"] {
        let mail = || Mail::new().path("spam", fixture("0c8966c/new.mbox")).unwrap();
        let copy = folder.path().join("mail.tally");
        fs::copy(fixture(name), &copy).unwrap();
        ModelFile::learn(&copy, &mut mail().input(ReadOptions::new())).unwrap();
        let mut whole = Classifier::load(fixture(name)).unwrap();
        let before = whole.rows();
        whole.learn(&mut mail().input(ReadOptions::new())).unwrap();
        assert!(whole.rows() > before);
        assert_eq!(Classifier::load(&copy).unwrap(), whole);
    }
}

#[test]
fn an_old_refined_text_model_learns_one_class_and_keeps_its_answers_for_the_others() {
    let path = fixture("0c8966c/refined_text.json");
    let mut model = Classifier::load(&path).unwrap();
    let tickets = fs::read_to_string(fixture("0c8966c/tickets.csv")).unwrap();
    let (header, rows) = tickets.split_once('\n').unwrap();
    let billing = rows.lines().filter(|row| row.starts_with("billing"));
    let file = billing.fold(format!("{header}\n"), |file, row| file + row + "\n");
    let accuracy = |model: &Classifier| {
        let summary = model.evaluate(&mut open("0c8966c/tickets.csv", ReadOptions::new()));
        summary.unwrap().scores.accuracy()
    };
    let before = accuracy(&model);
    for _ in 0..3 {
        model.learn(&mut Input::new("billing", file.as_bytes(), ReadOptions::new())).unwrap();
    }
    assert!(accuracy(&model) > before - 0.05, "{} after {before}", accuracy(&model));
}
