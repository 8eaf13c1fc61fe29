//! Files that release 0a39f31 saved still give its answers, and their arithmetic is as documented.

use std::{fs, path::PathBuf};

use linfa_tally::{
    Multinomial, MultinomialNb, Refined, RefinedText,
    classifier::{Classifier, ModelFile, ModelKind, PredictOptions, Recipe},
    input::{Input, Mail, ReadOptions, Record},
    text::TextModel,
};
use ndarray::{Array2, array};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

fn fixture(name: &str) -> PathBuf {
    PathBuf::from("tests/fixtures/0a39f31").join(name)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-11, "found {found}, expected {expected}");
    }
}

fn probabilities(model: &ModelFile) -> Vec<f64> {
    let mut input = if model.reads_mail() {
        Mail::new().path("", fixture("new.mbox")).unwrap().input(ReadOptions::new())
    } else {
        Input::open(fixture("new_tickets.csv"), ReadOptions::new()).unwrap()
    };
    let mut found = Vec::new();
    let read = model.predict(&mut input, &PredictOptions::new(), |row| {
        found.extend(row.probabilities);
        Ok(())
    });
    read.map(|()| found).unwrap()
}

#[test]
fn every_kind_of_model_file_gives_the_released_answers_and_saves_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "plain.json",
        "text.json",
        "fields.tally",
        "refined_table.json",
        "refined_text.json",
        "refined_fields.tally",
        "mail.json",
        "mail.tally",
        "refined_mail.tally",
    ] {
        let answers = fs::read_to_string(fixture(&format!("{name}.csv"))).unwrap();
        let expected: Vec<f64> =
            answers.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect();
        assert_close(&probabilities(&ModelFile::open(fixture(name)).unwrap()), &expected);

        let whole = Classifier::load(fixture(name)).unwrap();
        whole.save(folder.path().join(name)).unwrap();
        let saved = fs::read(folder.path().join(name)).unwrap();
        assert!(saved == fs::read(fixture(name)).unwrap(), "{name}");
        assert_close(&probabilities(&whole.into()), &expected);
    }
}

fn serde_forms_hold<M: Serialize + DeserializeOwned>(name: &str, predict: fn(&M) -> Array2<f64>) {
    let read = |ending| fs::read(fixture(&format!("{name}.{ending}"))).unwrap();
    let expected: Vec<f64> = serde_json::from_slice(&read("answers.json")).unwrap();
    let from_json: M = serde_json::from_slice(&read("serde.json")).unwrap();
    let from_bytes: M = bincode::deserialize(&read("bincode")).unwrap();
    assert!(serde_json::to_vec(&from_bytes).unwrap() == read("serde.json"), "{name}");
    assert!(bincode::serialize(&from_json).unwrap() == read("bincode"), "{name}");
    for model in [from_json, from_bytes] {
        assert_close(predict(&model).as_slice().unwrap(), &expected);
    }
}

#[test]
fn every_serde_form_gives_the_released_answers() {
    fn rows() -> Array2<f64> {
        array![[0.0, 1.0, 2.0], [2.0, 3.0, 0.0], [1.0, f64::NAN, 9.0]]
    }
    const TEXTS: [&str; 3] = ["refund my card", "demo crash crash", "unheard of"];
    serde_forms_hold("naive_bayes", |model: &MultinomialNb<usize>| {
        model.predict_proba(rows()).unwrap()
    });
    serde_forms_hold("refined", |model: &Refined<Multinomial, usize>| {
        model.predict_proba(rows()).unwrap()
    });
    serde_forms_hold("text_model", |model: &TextModel<Multinomial, usize>| {
        model.predict_proba(TEXTS).unwrap()
    });
    serde_forms_hold("refined_text", |model: &RefinedText<usize>| {
        model.predict_proba(TEXTS).unwrap()
    });
}

fn log_odds(model: &Classifier, record: impl Into<Record>) -> f64 {
    let probabilities = model.classify(record).unwrap().probabilities;
    (probabilities[1] / probabilities[0]).ln()
}

#[test]
fn a_refined_table_of_version_2_is_the_sum_of_its_cells() {
    let model = Classifier::load("tests/fixtures/v2/refined.json").unwrap();
    let fruit = Record::new().with("grams", 100).with("colour", "red").with("ripe", "yes");
    // The numbers of the file: the intercepts, three columns and two pairs.
    let intercepts = 1.472730325608154 - 1.2998584006777492;
    let cells = 2.0 * (1.811047 - 0.577117 - 0.252466 - 0.000019 - 0.001566);
    assert_close(&[log_odds(&model, fruit)], &[intercepts + cells]);
}

#[test]
fn a_refined_bag_of_version_2_weighs_six_multinomial_scores() {
    let mut file: Value =
        serde_json::from_slice(&fs::read("tests/fixtures/v2/refined_text.json").unwrap()).unwrap();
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
    assert_close(&[log_odds(&model, "free the free lunch")], &[expected]);
}

#[test]
fn the_score_of_mail_is_the_mean_log_odds_of_its_strong_words() {
    let mut mail = Mail::new();
    for (class, text) in [("ham", "agenda"), ("ham", "now"), ("spam", "prize"), ("spam", "prize")] {
        mail = mail.stream(class, "message", text.as_bytes()).unwrap();
    }
    mail = mail.stream("spam", "message", "now".as_bytes()).unwrap();
    let recipe = Recipe::new().kind(ModelKind::Robinson);
    let model = Classifier::train(&mut mail.input(ReadOptions::new()), &recipe).unwrap();
    // With α = 0.05, a word of n messages of one class has odds of (n + 0.025) / 0.025 for it.
    // "now" is in half of the ham and a third of the spam, which is not strong.
    let expected = (81_f64.ln() - 41_f64.ln()) / 2.0;
    assert_close(&[log_odds(&model, "prize agenda now")], &[expected]);
}

#[test]
fn a_released_refined_model_says_to_train_again_and_stays_whole() {
    let mut model = Classifier::load(fixture("refined_table.json")).unwrap();
    let mut rows = Input::open(fixture("tickets.csv"), ReadOptions::new()).unwrap();
    let before = probabilities(&model.clone().into());
    let error = model.learn(&mut rows).unwrap_err().to_string();
    assert!(error.contains("train it again"), "{error}");
    assert_eq!(probabilities(&model.into()), before);
}
