//! Every public model has the same methods, and they agree with each other.

use linfa::prelude::*;
use linfa_tally::{
    Cutoff, GaussianNb, MultinomialNb, NaiveBayesError, Rule,
    classifier::{Classified, Classifier, Recipe},
    input::{ColumnType, Input, ReadOptions, Record},
    text::Vectorizer,
};
use ndarray::{Array1, Array2};

use crate::common::*;

fn labels() -> Array1<bool> {
    Array1::from_shape_fn(120, |row| row % 3 == 0)
}

/// The first column is larger for `true`.
fn named(names: [&str; 2]) -> DatasetBase<Array2<f64>, Array1<bool>> {
    let value = |(row, column)| (row % 7 + 4 * usize::from(column == 0 && row % 3 == 0)) as f64;
    DatasetBase::new(Array2::from_shape_fn((120, 2), value), labels())
        .with_feature_names(names.to_vec())
}

macro_rules! check_shared_methods {
    ($model:expr, $records:expr, $dataset:expr, $telling:expr) => {{
        let probabilities = $model.predict_proba($records).unwrap();
        let of_true = probabilities.column(1);
        let logistic = $model
            .predict_log_odds($records, &true)
            .unwrap()
            .mapv(|odds| 1.0 / (1.0 + (-odds).exp()));
        assert_close(&logistic, of_true, 1e-12);
        let cutoff = Cutoff::from_probability(true, 0.2).unwrap();
        assert_eq!(
            $model.predict_with_cutoff($records, &cutoff).unwrap(),
            of_true.mapv(|p| p > 0.2)
        );
        assert_eq!(
            $model.predict_with_rule($records, &Rule::new().cost(true, 4.0)).unwrap(),
            of_true.mapv(|p| Some(4.0 * p > 1.0 - p))
        );
        let correct =
            of_true.iter().zip(labels()).filter(|&(&p, label)| (p > 0.5) == label).count();
        assert_eq!($model.evaluate($dataset).unwrap().scores().correct(), correct);
        assert_close(&$model.class_priors(), &[2.0 / 3.0, 1.0 / 3.0], 1e-12);
        assert!($model.top_features(&true, 1).unwrap()[0].name.contains($telling));
    }};
}

macro_rules! check_model_of_rows {
    ($params:expr) => {{
        let data = named(["size", "age"]);
        let model = $params.fit(&data).unwrap();
        check_shared_methods!(model, &data, &data, "size");
        assert_eq!(model.n_features(), 2);
        let row = data.records.row(5).to_vec();
        assert_close(
            model.row_scorer().predict_proba(&row).unwrap(),
            model.predict_proba(&data).unwrap().row(5),
            1e-12,
        );

        let swapped = named(["age", "size"]);
        let cutoff = Cutoff::from_probability(true, 0.2).unwrap();
        for error in [
            model.try_predict(&swapped).err(),
            model.predict_proba(&swapped).err(),
            model.predict_log_proba(&swapped).err(),
            model.predict_log_odds(&swapped, &true).err(),
            model.predict_with_cutoff(&swapped, &cutoff).err(),
            model.explain(&swapped, 0, &true, &false).err(),
            model.evaluate(&swapped).err(),
        ] {
            assert!(matches!(error, Some(NaiveBayesError::Incompatible { .. })), "{error:?}");
        }
    }};
}

#[test]
fn models_of_rows_share_their_methods_and_refuse_swapped_columns() {
    check_model_of_rows!(GaussianNb::params());
    check_model_of_rows!(GaussianNb::params().refined());
}

#[test]
fn models_of_messages_share_their_methods() {
    let text = |row: usize| {
        format!("{} item{}", if row.is_multiple_of(3) { "win" } else { "see" }, row % 7)
    };
    let data = DatasetBase::new(Array1::from_shape_fn(120, text), labels());
    let params = MultinomialNb::params().on_text(Vectorizer::params());
    let plain = params.fit(&data).unwrap();
    check_shared_methods!(plain, &data.records, &data, "win");
    let refined = params.refined().fit(&data).unwrap();
    check_shared_methods!(refined, &data.records, &data, "win");
}

fn fruit() -> Vec<Record> {
    let rows = [
        ("apple", 150, "red"),
        ("apple", 170, "green"),
        ("lemon", 90, "yellow"),
        ("lemon", 110, "green"),
    ];
    rows.map(|(name, grams, colour)| {
        Record::new().with("grams", grams).with("colour", colour).labelled(name)
    })
    .into()
}

#[test]
fn records_train_the_classifier_of_the_same_rows_in_a_file() {
    let file =
        "label,grams,colour\napple,150,red\napple,170,green\nlemon,90,yellow\nlemon,110,green\n";
    let train = |mut input: Input| Classifier::train(&mut input, &Recipe::new().refine(false));
    assert_eq!(
        train(Input::from_records(fruit())).unwrap(),
        train(Input::new("file", file.as_bytes(), ReadOptions::new())).unwrap()
    );

    let messages = [
        Record::from("win \"cash\",\nnow").labelled("spam"),
        Record::from("lunch now").labelled("ham"),
    ];
    let filter = train(Input::from_records(messages)).unwrap();
    // With α = 1 and four words: 2/7 against 1/6.
    assert_close(&filter.classify("cash").unwrap().probabilities[1..], &[12.0 / 19.0], 1e-12);

    let mut rows = fruit();
    rows.insert(0, Record::new().with("colour", "red\nand green").labelled("apple"));
    rows.push(Record::new().with("grams", "heavy").labelled("apple"));
    let options = ReadOptions::new().column_type("grams", ColumnType::Number);
    let error = train(Input::from_records(rows).with_options(options)).unwrap_err().to_string();
    assert!(error.contains("line 6") && error.contains("heavy"), "{error}");
}

#[test]
fn records_and_answers_go_through_serde_and_name_what_is_unseen() {
    let model = Classifier::train(&mut Input::from_records(fruit()), &Recipe::new()).unwrap();
    let record: Record = serde_json::from_str(r#"{"grams": 100, "colour": "blue"}"#).unwrap();
    assert_eq!(record, Record::new().with("grams", 100).with("colour", "blue"));
    let answer = model.classify(record).unwrap();
    let json = serde_json::to_value(&answer).unwrap();
    assert_eq!(json["unseen"], serde_json::json!([{"column": "colour", "value": "blue"}]));
    assert_eq!(serde_json::from_value::<Classified>(json).unwrap(), answer);
    assert!(model.classify(Record::new().with("colour", "NA")).unwrap().unseen.is_empty());

    let message = Record::from("hello").with("plan", 1).labelled("ham");
    assert_eq!(message, serde_json::from_str(&serde_json::to_string(&message).unwrap()).unwrap());
    assert_eq!(message, bincode::deserialize(&bincode::serialize(&message).unwrap()).unwrap());
    assert!(serde_json::from_str::<Record>(r#"{"a": [1]}"#).is_err());
}

#[test]
fn a_text_of_unknown_words_is_named_as_it_was_given() {
    let messages =
        [Record::from("win cash").labelled("spam"), Record::from("lunch").labelled("ham")];
    let model = Classifier::train(&mut Input::from_records(messages), &Recipe::new()).unwrap();
    assert_eq!(model.classify(" cafe\u{301} ").unwrap().unseen[0].value, " cafe\u{301} ");
}
