//! Mangled tables and model files give a result or an error, never a panic.

use std::cell::Cell;

use linfa_tally::{
    classifier::{
        Classifier, Experiment, MailFilter, ModelFile, ModelKind, PredictOptions, Recipe,
    },
    input::{Input, ReadOptions},
    validate::Folds,
};
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use crate::common::check;

const TABLES: [&str; 8] = [
    include_str!("../fixtures/fruit.csv"),
    include_str!("../fixtures/counts.csv"),
    include_str!("../fixtures/messages.tsv"),
    "sep=;\nTitle;;\nk;x;\"y\"\na;1,5;\"p\nq\"\nb;2;r\na;;r\n",
    "1 0 2.5\n0  1 0\n1 0 3\n",
    "y;cost;day\na;1.200,50 €;13/1/24 2:00 PM\nb;T;2-Feb-24\na;(7 €);-\nb;T;1/3/24\na;9 €;4/4/24\n\nEnd\n",
    "{\"y\": \"a\", \"x\": {\"u\": 1.125, \"v\": \"é\"}}\n{\"y\": \"b\", \"x\": {\"u\": 2}}\n",
    "[\n{\"y\": true, \"x\": 1},\n{\"y\": 0,\n \"x\": 5}\n]",
];

const JUNK: [&[u8]; 22] = [
    b"\"",
    b"\"\"",
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\n\n",
    b"\0",
    b"\xff",
    b"\xc3",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"-",
    b"1e999",
    b"1e308",
    b"NA",
    "é日".as_bytes(),
    b"yes",
    b",,,",
    b"|",
];

fn input(bytes: &[u8]) -> Input<'_> {
    Input::new("mangled", bytes, ReadOptions::new())
}

fn edits() -> impl Strategy<Value = Vec<(Index, usize, Option<&'static [u8]>)>> {
    let cut = prop_oneof![4 => Just(0_usize), 2 => 1..4_usize, 1 => 4..400_usize];
    prop::collection::vec(
        (any::<Index>(), cut, prop::option::of(prop::sample::select(&JUNK[..]))),
        1..5,
    )
}

fn mangle(text: impl AsRef<[u8]>, edits: Vec<(Index, usize, Option<&[u8]>)>) -> Vec<u8> {
    let mut bytes = text.as_ref().to_vec();
    for (at, cut, junk) in edits {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + cut), junk.unwrap_or_default().iter().copied());
    }
    bytes
}

/// Whatever a model gives for a file must be sound.
/// Returns the rows that were scored.
fn exercise(model: &Classifier, table: &[u8]) -> usize {
    let mut scored = 0;
    _ = model.predict(&mut input(table), &PredictOptions::new().reasons(2), |row| {
        scored += 1;
        assert!((row.probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{row:?}");
        Ok(())
    });
    let mut live = Input::live("mangled", table, ReadOptions::new(), |_| {});
    _ = model.write_predictions(&mut live, &PredictOptions::new(), std::io::sink());
    _ = (model.evaluate(&mut input(table)), model.describe(3).to_string());
    let mut updated = model.clone();
    _ = (updated.learn(&mut input(table)), updated.forget(&mut input(table)), updated.merge(model));
    let mut saved = Vec::new();
    updated.write(&mut saved).unwrap();
    assert_eq!(Classifier::read("saved", &saved[..]).unwrap(), updated);
    scored
}

#[test]
fn tables() {
    use ModelKind::*;
    let (clean, read) = (
        TABLES.map(|table| {
            Classifier::train(&mut input(table.as_bytes()), &Recipe::new().refine(false)).unwrap()
        }),
        Cell::new(0),
    );
    let scored = Cell::new(0);
    let kinds = prop::sample::select(
        &[
            Auto,
            Auto,
            Auto,
            Bernoulli,
            Gaussian,
            Multinomial,
            Complement,
            Categorical,
            Binned,
            Mixed,
        ][..],
    );
    check(
        2_400,
        (0..TABLES.len(), edits(), kinds, any::<bool>()),
        |(which, edits, kind, refine)| {
            let (bytes, recipe) = (
                mangle(TABLES[which], edits),
                Recipe::new().kind(kind).refine(refine && kind == Auto),
            );
            scored.set(scored.get() + exercise(&clean[which], &bytes));
            if let Ok(model) = Classifier::train(&mut input(&bytes), &recipe) {
                read.set(read.get() + 1);
                exercise(&model, &bytes);
            }
            _ = Experiment::read(&mut input(&bytes), &recipe.refine(false))
                .and_then(|experiment| experiment.cross_validate(&Folds::leave_one_out()));
            _ = input(&bytes).read_table();
        },
    );
    assert!((240..2_160).contains(&read.get()), "{read:?} tables were read");
    assert!(scored.get() > 1_600, "{scored:?} rows were scored");
}

fn model_files() -> Vec<String> {
    let folder = |version| {
        std::fs::read_dir(format!("{}/tests/fixtures/{version}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    let mut paths: Vec<_> =
        folder("v1").chain(folder("v2")).map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().unwrap() == "json");
    paths.sort();
    let mut files: Vec<String> =
        paths.into_iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    // Refined models have another form in today's version.
    for old in files.clone().iter().filter(|file| file.contains("\"refined\"")) {
        let mut saved = Vec::new();
        Classifier::read("old", old.as_bytes()).unwrap().write(&mut saved).unwrap();
        files.push(String::from_utf8(saved).unwrap());
    }
    files
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| pointers(field, format!("{here}/{name}"), all))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| pointers(item, format!("{here}/{index}"), all)),
        _ => {}
    }
    all.push(here);
}

#[test]
fn model_files_with_a_wrong_field() {
    let (files, opened) = (model_files(), Cell::new(0));
    let wrong = vec![
        json!(0),
        json!(1),
        json!(7),
        json!(-1),
        json!(0.5),
        json!(1e308),
        json!(1e-320),
        json!(u64::MAX),
        json!(4_000_000_000_u64),
        json!(null),
        json!([]),
        json!([0]),
        json!(""),
        json!("text"),
        json!("category"),
        json!(true),
    ];
    check(
        2_500,
        (0..files.len(), any::<Index>(), prop::sample::select(wrong), any::<bool>()),
        |(which, place, wrong, shortens)| {
            let (mut file, mut all) = (serde_json::from_str(&files[which]).unwrap(), Vec::new());
            pointers(&file, String::new(), &mut all);
            match file.pointer_mut(place.get(&all).as_str()).unwrap() {
                Value::Array(items) if shortens => drop(items.pop()),
                field => *field = wrong,
            }
            if let Ok(model) = Classifier::read("mangled", file.to_string().as_bytes()) {
                opened.set(opened.get() + 1);
                TABLES[..3].iter().for_each(|table| _ = exercise(&model, table.as_bytes()));
            }
        },
    );
    assert!((50..1_250).contains(&opened.get()), "{opened:?} files opened");
}

#[test]
fn model_files_with_wrong_bytes() {
    let files = model_files();
    check(500, (0..files.len(), edits()), |(which, edits)| {
        Classifier::read("mangled", &mangle(&files[which], edits)[..])
            .iter()
            .for_each(|model| _ = exercise(model, TABLES[0].as_bytes()));
    });
    for length in 0..files[0].trim_end().len() {
        let message =
            Classifier::read("cut", &files[0].as_bytes()[..length]).unwrap_err().to_string();
        assert!(message.contains("cut short"), "{message}");
    }
}

#[test]
fn mangled_mail_and_packed_models_change_no_byte_of_a_message() {
    let (packed, folder) =
        (include_bytes!("../fixtures/v2/mail.tally"), tempfile::tempdir().unwrap());
    let messages: Vec<&str> =
        include_str!("../fixtures/spam.mbox").split("2024\n").skip(1).collect();
    let (path, verdicts) = (folder.path().join("mail.tally"), Cell::new(0));
    check(
        600,
        (0..messages.len(), edits(), prop::option::of(edits())),
        |(which, edits, damage)| {
            let (message, mut output) = (mangle(messages[which], edits), Vec::new());
            let is_sound = damage.is_none();
            std::fs::write(&path, mangle(packed, damage.unwrap_or_default())).unwrap();
            let verdict = MailFilter::new().run(ModelFile::open(&path), &message[..], &mut output);
            assert!(verdict.is_ok() || !is_sound, "{verdict:?}");
            verdicts.set(verdicts.get() + usize::from(verdict.is_ok()));
            let lines = output.split_inclusive(|&byte| byte == b'\n');
            let (ours, theirs): (Vec<_>, Vec<_>) =
                lines.partition(|line| line.starts_with(b"X-Tally: "));
            assert_eq!((ours.len(), theirs.concat()), (usize::from(verdict.is_ok()), message));
        },
    );
    assert!((200..500).contains(&verdicts.get()), "{verdicts:?} verdicts");
}
