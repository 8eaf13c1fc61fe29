//! Classifiers of several fields, rows in memory, and the way between files and linfa.

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, MixedNb, MultinomialNb, Rule, SparseRows,
    classifier::{Classifier, Experiment, PredictOptions, Recipe},
    input::{Class, Input, ReadOptions, Record},
    text::Vectorizer,
    validate::{Folds, Split},
};
use ndarray::{Array1, Array2, Axis, array};
use proptest::prelude::*;

use crate::common::*;

fn tickets() -> impl Strategy<Value = Vec<String>> {
    let text = || {
        prop::collection::vec(
            prop::sample::select(&["pay", "bug", "help", "seat", "late"][..]),
            1..4,
        )
        .prop_map(|words| words.join(" "))
    };
    let row = (text(), text(), 0..3_u8, 0..1_000_u32);
    let line = |(at, (subject, body, plan, size)): (usize, (String, String, u8, u32))| {
        format!("q{},{subject},{body},p{plan},{size}.{at}\n", at / 3 % 2)
    };
    prop::collection::vec(row, 24..36)
        .prop_map(move |rows| rows.into_iter().enumerate().map(line).collect())
}

fn file<'a>(rows: impl IntoIterator<Item = &'a String>) -> Input<'static> {
    let text =
        rows.into_iter().fold("queue,subject,body,plan,size\n".to_string(), |text, row| text + row);
    Input::new(
        "tickets",
        std::io::Cursor::new(text),
        ReadOptions::new().header(true).text("subject").text("body").all_columns(true),
    )
}

fn probabilities(model: &Classifier, mut input: Input) -> Vec<f64> {
    let mut all = Vec::new();
    model
        .predict(&mut input, &PredictOptions::new(), |row| {
            all.extend(row.probabilities);
            Ok(())
        })
        .unwrap();
    all
}

#[test]
fn the_laws_hold_for_several_fields() {
    check(16, tickets(), |rows| {
        let train = |rows: &[String]| {
            Classifier::train(&mut file(rows), &Recipe::new().refine(false)).unwrap()
        };
        let assert_same = |found: &Classifier, expected: &Classifier| {
            assert_close(
                &probabilities(found, file(&rows)),
                &probabilities(expected, file(&rows)),
                1e-7,
            )
        };
        let ((first, second), whole) = (rows.split_at(12), train(&rows));
        let (mut learned, mut merged, mut saved) = (train(first), train(second), Vec::new());
        merged.merge(&learned).unwrap();
        learned.learn(&mut file(second)).unwrap();
        whole.write(&mut saved).unwrap();
        for model in [&learned, &merged, &Classifier::read("saved", &saved[..]).unwrap()] {
            assert_same(model, &whole);
        }
        learned.forget(&mut file(second)).unwrap();
        assert_same(&learned, &train(first));

        let experiment = Experiment::read(&mut file(&rows), &Recipe::new().refine(false)).unwrap();
        for (folds, count) in
            [(Folds::new(3).split(Split::Interleaved), 3), (Folds::leave_one_out(), rows.len())]
        {
            for row in experiment.cross_validate(&folds).unwrap().predictions().iter().step_by(5) {
                let others: Vec<String> = (0..rows.len())
                    .filter(|other| other % count != row.fold)
                    .map(|other| rows[other].clone())
                    .collect();
                assert_close(
                    &row.probabilities,
                    &probabilities(&train(&others), file([&rows[row.row]])),
                    1e-7,
                );
            }
        }
    });
}

#[test]
fn a_string_is_one_message() {
    let mut model = Classifier::train(
        &mut Input::new(
            "texts",
            &b"label\ttext\na\twin cash\nb\tsee text\nb\tsee see\n"[..],
            ReadOptions::new().text("text"),
        ),
        &Recipe::new().refine(false),
    )
    .unwrap();
    let first = |model: &Classifier, text: &str| model.classify(text).unwrap().probabilities[0];
    // Of four words, `a` has 2 and `b` has 4: P(win) is 2/6 against 1/8, and P(text) 1/6 against 2/8.
    assert_close(
        &[first(&model, ""), first(&model, "unknown\nwin"), first(&model, "text")],
        &[1.0 / 3.0, 4.0 / 7.0, 0.25],
        1e-12,
    );
    model.learn_one("prize", "a").unwrap();
    assert_close(&[first(&model, ""), first(&model, "prize")], &[0.5, 9.0 / 13.0], 1e-12);
}

#[test]
fn a_second_file_gets_the_codes_of_the_first() {
    let (all, text) = (table("penguins"), include_str!("../../data/penguins.csv"));
    let rest: String = text.split_inclusive('\n').filter(|line| !line.contains("Adelie")).collect();
    let input = || Input::new("rest", rest.as_bytes(), ReadOptions::new());
    let second = input().read_table_like(&all).unwrap();
    assert_eq!((&second.classes, second.dataset.targets.first()), (&all.classes, Some(&2)));

    let categories =
        (0..all.columns.len()).filter(|&column| !all.columns[column].categories.is_empty());
    let model = MixedNb::params().categorical(categories).fit(&all.dataset).unwrap();
    let saved = Classifier::from_table_model(&model, &all).unwrap();
    assert_close(
        &probabilities(&saved, input()),
        &model.predict_proba(&second.dataset).unwrap(),
        1e-12,
    );
    assert_eq!(
        saved.classify(Record::new().with("island", "Torgersen")).unwrap().class.as_str(),
        "Adelie"
    );
    assert!(saved.classify(Record::new().with("isle", "Dream")).is_err());
    let names = saved.predictor().predict(&second.dataset);
    assert!(
        names
            .iter()
            .zip(model.predict(&second.dataset))
            .all(|(name, class)| name.as_str() == all.classes[class])
    );
}

#[test]
fn a_refined_model_keeps_its_answers_under_names_in_another_order() {
    // A classifier sorts "9" before "10", and numbers the categories from 0.
    let (classes, order) = (["9", "10", "11"], [2, 0, 1]);
    let cell =
        |(row, column): (usize, usize)| [row % 3 + 9, row / 3 % 2 + 9, row % 5][column] as f64;
    let label = |row: usize| {
        classes[if row.is_multiple_of(3) == (row % 6 < 3) { 0 } else { 1 + row % 5 / 3 }]
    };
    let data =
        Dataset::new(Array2::from_shape_fn((300, 3), cell), Array1::from_shape_fn(300, label))
            .with_feature_names(vec!["a", "b", "n"]);
    let model = MixedNb::params().categorical([0, 1]).refined().fit(&data).unwrap();
    let rows = data.records.rows().into_iter();
    let rows = rows.map(|row| Record::new().with("a", row[0]).with("b", row[1]).with("n", row[2]));
    let saved = Classifier::from_model(&model).unwrap();
    let expected = model.predict_proba(&data).unwrap().select(Axis(1), &order);
    assert_close(&probabilities(&saved, Input::from_records(rows)), &expected, 1e-9);

    let texts = Array1::from_shape_fn(60, |row| ["win cash", "see lunch", "cash lunch"][row % 3]);
    let mail = DatasetBase::new(texts.clone(), Array1::from_shape_fn(60, |row| classes[row % 3]));
    let model = MultinomialNb::params().on_text(Vectorizer::params()).refined().fit(&mail).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    Classifier::from_text_model(&model).unwrap().save(&path).unwrap();
    let expected = model.predict_proba(&texts).unwrap().select(Axis(1), &order);
    assert_close(
        &probabilities(&Classifier::load(&path).unwrap(), Input::from_records(texts)),
        &expected,
        1e-9,
    );
}

#[test]
fn many_classes_of_sparse_rows_equal_the_formula() {
    // Enough classes × words that only the pairs that occur are stored.
    let (classes, words) = (40, 16_000);
    let word = |row: usize, at: usize| (row * 37 + at * 4_001) % 4_000 + 4_000 * at;
    let (starts, columns) =
        ((0..=200).map(|row| 4 * row).collect(), (0..800).map(|at| word(at / 4, at % 4)).collect());
    let records = SparseRows::new(linfa_tally::sprs::CsMat::new(
        (200, words),
        starts,
        columns,
        vec![1.0; 800],
    ));
    let data = DatasetBase::new(records, Array1::from_shape_fn(200, |row| row % classes));
    let mut counts = Array2::from_elem((classes, words), 0.5);
    (0..800).for_each(|at| counts[(at / 4 % classes, word(at / 4, at % 4))] += 1.0);
    let found =
        MultinomialNb::params().alpha(0.5).fit(&data).unwrap().predict_proba(&data).unwrap();
    for row in [0, 77, 199] {
        // Every class has as many rows and words, so the priors and denominators cancel.
        let odds = Array1::from_shape_fn(classes, |class| {
            (0..4).map(|at| counts[(class, word(row, at))]).product::<f64>()
        });
        assert_close(found.row(row), &(&odds / odds.sum()), 1e-12);
    }
}

#[test]
fn valid_csv_is_read_as_the_csv_crate_reads_it() {
    let cell = || {
        prop::collection::vec(
            prop::sample::select(&["a", "b c", ",", "\"", "\n", "\r\n", " ", "x,y\nz,w", "é"][..]),
            0..5,
        )
        .prop_map(|parts| parts.concat())
    };
    let model = Classifier::train(
        &mut Input::new("rows", &b"y,x\na,1\na,2\nb,5\nb,7\n"[..], ReadOptions::new()),
        &Recipe::new().refine(false),
    )
    .unwrap();
    check(
        300,
        (prop::collection::vec((cell(), cell()), 1..12), any::<bool>()),
        |(rows, is_windows)| {
            let ending =
                if is_windows { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer = csv::WriterBuilder::new().terminator(ending).from_writer(Vec::new());
            writer.write_record(["first", "x", "last"]).unwrap();
            rows.iter().for_each(|(first, last)| writer.write_record([first, "1", last]).unwrap());
            let (bytes, mut found) = (writer.into_inner().unwrap(), Vec::new());
            let mut input =
                Input::new("cells", &bytes[..], ReadOptions::new().id("first").id("last"));
            model
                .predict(&mut input, &PredictOptions::new(), |row| {
                    found.push((row.ids[0].to_string(), row.ids[1].to_string()));
                    Ok(())
                })
                .unwrap();
            // A Windows line break is the same as any other, also within a cell.
            let plain = |cell: &String| cell.replace("\r\n", "\n");
            assert_eq!(
                found,
                rows.iter().map(|(first, last)| (plain(first), plain(last))).collect::<Vec<_>>()
            );
        },
    );
}

#[test]
fn a_plain_model_that_was_fitted_in_rust_is_a_classifier_and_a_predictor() {
    let bits = data(&[([1.0], "spam"), ([0.0], "ham")]).with_feature_names(vec!["free"]);
    let saved = Classifier::from_model(&BernoulliNb::params().fit(&bits).unwrap()).unwrap();
    let free = Record::new().with("free", 1);
    assert_close(&saved.classify(free.clone()).unwrap().probabilities, &[1. / 3., 2. / 3.], 1e-12);
    let mut file = Input::new("rows", &b"free,label\n0,ham\n3,spam\n"[..], ReadOptions::new());
    let table = saved.read_table(&mut file).unwrap();
    let [ham, spam] = ["ham", "spam"].map(Class::new);
    let found = saved.clone().predictor().try_predict(table.dataset.records()).unwrap();
    assert_eq!(found.to_vec(), [ham.clone(), spam.clone()]);

    // 1/3 × 3 outweighs 2/3.
    let careful = saved.with_rule(&Rule::new().cost(Class::new("HAM"), 3.0)).unwrap();
    assert!(careful.clone().with_rule(&Rule::new().cost(Class::new("eggs"), 3.0)).is_err());
    assert_eq!(careful.predictor().try_predict_records([free]).unwrap().to_vec(), [ham]);

    let mail = DatasetBase::new(array!["free prize", "the agenda"], array!["spam", "ham"]);
    let filter = MultinomialNb::params().on_text(Vectorizer::params()).fit(&mail).unwrap();
    let saved = Classifier::from_text_model(&filter).unwrap();
    assert_close(&saved.classify("free").unwrap().probabilities, &[1. / 3., 2. / 3.], 1e-12);
    assert_eq!(saved.predictor().predict(&array!["free"]).to_vec(), [spam]);
}
