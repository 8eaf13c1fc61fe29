//! What a user gets who gives no option: the model, the positive class, and the folds of weighted rows.

use rand::Rng;

use crate::{generated::*, sandbox::*};

#[test]
fn the_model_is_refined_unless_something_plain_is_asked_for() {
    let sandbox = Sandbox::new();
    for (options, kind) in [
        ("", "refined"),
        ("--priors uniform --no-pairs", "refined"),
        ("--plain", "plain mixed"),
        ("--model auto", "plain mixed"),
        ("--model binned", "plain binned"),
        ("--alpha 0.5", "plain mixed"),
        ("--var-smoothing 0.1", "plain mixed"),
        ("--model binned --refine", "refined"),
    ] {
        let wrote = format!("a {kind} model of 344 rows");
        sandbox.run(&format!("train penguins.csv {options} -o m.json")).notes(&wrote);
        let validated = sandbox.run(&format!("cv penguins.csv {options} --folds 2 --json")).json();
        assert_eq!(validated["refined"], kind == "refined", "{options}");
    }
    assert_eq!(sandbox.run("cv penguins.csv --plain --refine").code, Some(2));
    let mail = "--class ham=ham.mbox --class spam=spam.mbox";
    sandbox.run(&format!("train {mail} --plain -o m.json")).notes("a plain robinson model");
}

#[test]
fn the_default_uses_every_column() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(1);
    let row = |index: usize| {
        let note = generator.message("call back about the order today", 6);
        format!("{},{note},{}", ["p", "q"][index % 2], ["Ayr", "Ely"][index % 2])
    };
    sandbox.write("t.csv", table("y,note,town", (0..100).map(row)));
    assert_eq!(sandbox.run("cv t.csv --folds 2 --json").json()["accuracy"], 1.0);
}

#[test]
fn sweeps_leave_one_out_and_spambase_are_plain() {
    let sandbox = Sandbox::new();
    let left_out = sandbox.run("cv penguins.csv --folds loo --json").notes("takes the plain model");
    assert_eq!(left_out.json(), sandbox.run("cv penguins.csv --folds loo --plain --json").json());
    sandbox.run("cv penguins.csv --folds loo --refine").fails(&["leave-one-out"]);
    sandbox.run("sweep penguins.csv -o m.json").notes("takes the plain model").notes("plain mixed");
    let spambase = sandbox.run("cv --json").json();
    assert_eq!((&spambase["model"], &spambase["refined"]), (&"bernoulli".into(), &false.into()));
}

#[test]
fn the_positive_class_is_the_yes_the_spam_or_the_rarer_in_training() {
    let sandbox = Sandbox::new();
    for (common, rare, positive) in [
        ("legit", "fraud", "fraud"),
        ("active", "left", "left"),
        ("1", "0", "1"),
        ("1.0", "-1", "1"),
        ("1", "2", "2"),
        ("2", "1", "1"),
        ("Yes", "No", "Yes"),
        ("TRUE", "FALSE", "TRUE"),
        ("spam", "ham", "spam"),
    ] {
        let rows = |[first, second]: [&str; 2]| {
            let row = |at: usize| format!("{},{}.5", if at < 30 { first } else { second }, at % 7);
            table("y,x", (0..40).map(row))
        };
        sandbox.write("train.csv", rows([common, rare]));
        sandbox.write("other.csv", rows([rare, common]));
        sandbox.run("train train.csv --plain -o m.json").ok();
        for command in ["cv train.csv --plain", "evaluate m.json other.csv"] {
            let found = sandbox.run(&format!("{command} --json")).json();
            assert!(found["positive"].as_str().unwrap().starts_with(positive), "{common} {rare}");
        }
        let answers = sandbox.run("predict m.json other.csv --threshold 0").column("prediction");
        assert!(answers.iter().all(|answer| answer.starts_with(positive)), "{common} {rare}");
    }
}

#[test]
fn a_weighted_row_stays_in_one_fold() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(2);
    let row = |_| {
        let label = if generator.0.gen_bool(0.5) { "p" } else { "q" };
        format!("{label},{},{}", generator.numbers(&[0.0; 3], 1.0), generator.0.gen_range(10..50))
    };
    sandbox.write("t.csv", table("y,a,b,c,w", (0..300).map(row)));
    let run = sandbox.run("cv t.csv --weight w --folds 3 --predictions held.csv --json").json();
    // The labels are tosses of a coin, and this is three standard errors.
    assert!((run["accuracy"].as_f64().unwrap() - 0.5).abs() < 0.095, "{}", run["accuracy"]);
    assert_eq!(sandbox.read("held.csv").lines().count(), 1 + 300);

    sandbox.write("half.csv", "y,a,n\np,1,3\nq,2,2.5\n");
    sandbox.run("cv half.csv --cases n").fails(&["line 3", "\"n\"", "\"2.5\"", "whole"]);
}
