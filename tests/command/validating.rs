//! Comparing, refining, and scores that cannot mislead.

use std::io::{BufRead, BufReader, Write};

use crate::sandbox::Sandbox;

#[test]
fn compare_ends_with_the_command_that_trains_the_winner() {
    let sandbox = Sandbox::new();
    let found = sandbox.run("compare penguins.csv --folds 3 --ignore year --json").json();
    let models = found["models"].as_array().unwrap();
    let named = |name: &str| models.iter().find(|model| model["model"] == name).unwrap();
    assert!(models.is_sorted_by(|a, b| a["correct"].as_u64() >= b["correct"].as_u64()));
    assert_eq!(named("majority")["correct"], 152);
    for (name, option) in
        [("refined", "--refine"), ("mixed", "--model mixed"), ("binned", "--model binned")]
    {
        assert_eq!(
            named(name)["log_loss"],
            sandbox.run(&format!("cv penguins.csv --folds 3 --ignore year --json {option}")).json()
                ["log_loss"]
        );
    }
    sandbox.run(found["train"].as_str().unwrap().strip_prefix("tally ").unwrap()).ok();
    assert!(!sandbox.run("inspect model.json").ok().out.contains("year"));
}

#[test]
fn misleading_scores_get_a_note() {
    let sandbox = Sandbox::new();
    sandbox.run("cv zero_variance.csv --label status").notes("guessing the commonest class");
    sandbox.run("cv duplicates.csv").notes("copy in another fold");
    sandbox.run("cv leak.csv").notes("\"status\" alone gives the label away");
    sandbox.run("cv leak_id.csv").notes("\"customer_no\" alone gives the label away");
    sandbox.run("train leak.csv -o leak.json").ok();
    sandbox.run("evaluate leak.json leak.csv").notes("\"status\" alone gives the label away");
    let notes = sandbox.run("cv penguins.csv").ok().err;
    assert!(["warning", "copy", "away"].iter().all(|word| !notes.contains(word)), "{notes}");
    sandbox
        .run("sweep house_votes.csv --alphas 100,1000 --seed 7 --criterion f1 --report report")
        .notes("edge of the grid");
    assert!(
        ["house\\_votes.csv", "seed 7", "--alphas 100,1000"]
            .iter()
            .all(|words| sandbox.read("report/report.md").contains(words))
    );
}

#[test]
fn held_out_predictions_keep_groups_and_times() {
    let sandbox = Sandbox::new();
    let rows: String = (0..24)
        .map(|row| {
            format!(
                "c{},{}.5,g{},2024-01-{:02},=n{row}\n",
                row % 2,
                row % 2 * 9 + row % 5,
                row / 4,
                24 - row
            )
        })
        .collect();
    sandbox.write("rows.csv", format!("y,x,who,day,name\n{rows}"));
    let held_out = |options: &str| -> Vec<Vec<String>> {
        sandbox
            .run(&format!("cv rows.csv --folds 3 --id name --predictions out.csv {options}"))
            .ok();
        sandbox
            .read("out.csv")
            .lines()
            .map(|line| line.split(',').map(String::from).collect())
            .collect()
    };
    let grouped = held_out("--group who --ignore day");
    assert_eq!(grouped[0], ["line", "name", "label", "prediction", "p_c0", "p_c1", "fold"]);
    assert_eq!(grouped[1][..4], ["2", "'=n0", "c0", "c0"]);
    assert!(grouped[1..].chunks(4).all(|group| group.iter().all(|row| row[6] == group[0][6])));
    let folds =
        |rows: Vec<Vec<String>>| rows[1..].iter().map(|row| row[6].clone()).collect::<String>();
    assert_eq!(folds(held_out("--order day --ignore who")), "333333222222111111");
    assert_eq!(folds(held_out("--split time --ignore who --ignore day")), "111111222222333333");
    sandbox.run("cv rows.csv --order who").fails(&["line 2", "\"g0\""]);
    sandbox.run("cv rows.csv --predictions rows.csv").fails(&["overwrite"]);
}

#[test]
fn thresholds_and_log_odds() {
    let sandbox = Sandbox::new();
    sandbox.run("train house_votes.csv -o m.json").ok();
    let predict =
        || sandbox.run("predict m.json house_votes.csv --min-probability 0.99 --log-odds");
    let (shares, odds) =
        (predict().numbers("p_republican"), predict().numbers("log_odds_republican"));
    for ((share, odds), label) in shares.iter().zip(odds).zip(predict().column("prediction")) {
        assert!((share - 1.0 / (1.0 + (-odds).exp())).abs() < 1e-12);
        assert_eq!(label.is_empty(), (0.01..0.99).contains(share));
    }
    let confusion = &sandbox.run("evaluate m.json house_votes.csv --threshold 0.999 --json").json()
        ["confusion"];
    assert_eq!(
        confusion[0][1].as_f64().unwrap() + confusion[1][1].as_f64().unwrap(),
        shares.iter().filter(|&&share| share > 0.999).count() as f64
    );
}

#[test]
fn a_refined_model_is_saved_and_explained() {
    let sandbox = Sandbox::new();
    for (file, options) in [
        ("penguins.csv", ""),
        ("messages.tsv", ""),
        ("tickets.csv.gz", "--label queue --text subject --all-columns --ignore body --no-pairs"),
    ] {
        let [json, packed] = ["m.json", "m.tally"].map(|model| {
            sandbox.run(&format!("train {file} --refine {options} -o {model}")).ok();
            sandbox.run(&format!("predict {model} {file} --explain 2")).ok().out
        });
        assert_eq!(json, packed);
        sandbox.run("inspect m.json --figure m.svg").notes("m.svg");
    }
}

#[test]
fn a_stream_is_answered_line_by_line() {
    let sandbox = Sandbox::new();
    sandbox.run("train blank_line.tsv -o m.json").ok();
    let expected = sandbox.run("predict m.json blank_line.txt").ok().out;
    let mut child = sandbox.command("predict m.json - --stream").spawn().unwrap();
    let (mut stdin, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines().skip(1));
    for (line, expected) in sandbox.read("blank_line.txt").lines().zip(expected.lines().skip(1)) {
        writeln!(stdin, "{line}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), expected);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_class_that_the_model_lacks_has_no_part_in_the_area_with_or_without_a_report() {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", "y,x\na,0\na,1\na,2\nb,10\nb,11\nb,12\n");
    sandbox.write("new.csv", "y,x\na,0\na,1\nb,4\nc,5\nb,12\n");
    sandbox.run("train old.csv --model gaussian -o m.json").ok();
    for report in ["", "--report page.html"] {
        let found = sandbox.run(&format!("evaluate m.json new.csv --json {report}")).json();
        // Both rows of `a` lead all others, and those of `b` lead in five pairs of six.
        assert!((found["roc_auc"].as_f64().unwrap() - 11.0 / 12.0).abs() < 1e-12, "{report}");
    }
}

#[test]
fn a_file_too_long_for_an_area_gets_the_other_figures_with_a_class_that_comes_last() {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", "y,x\na,0\nb,1\n");
    sandbox.write(
        "new.csv",
        format!("y,x\n{}{}", "a,0\nb,0\n".repeat(150_000), "ab,1\n".repeat(100_000)),
    );
    sandbox.run("train old.csv --model bernoulli -o m.json").ok();
    let found = sandbox.run("evaluate m.json new.csv --json").json();
    assert!(found["roc_auc"].is_null());
    let confusion = [[150e3, 0.0, 0.0], [0.0, 0.0, 100e3], [150e3, 0.0, 0.0]];
    assert_eq!(found["confusion"], serde_json::json!(confusion));
    assert_eq!(found["absent_classes"], serde_json::json!([{"class": "ab", "fold": 0}]));
    // Each answer has a probability of 2/3, so the three kinds of row lose 2/9, 8/9 and 14/9.
    let brier = (150.0 * 2.0 + 150.0 * 8.0 + 100.0 * 14.0) / 9.0 / 400.0;
    assert!((found["brier"].as_f64().unwrap() - brier).abs() < 1e-9);
}

#[test]
fn a_nested_score_tunes_for_the_positive_class() {
    let sandbox = Sandbox::new();
    let rows = [("no,0\n", 500), ("no,1\n", 200), ("yes,1\n", 150), ("yes,2\n", 150)];
    sandbox.write(
        "t.csv",
        rows.iter().fold("y,x\n".to_string(), |all, row| all + &row.0.repeat(row.1)),
    );
    // The lower threshold has an F1 of 0.75 for yes and 0.83 for no, and the higher 0.67 and 0.90.
    for (positive, correct) in [("yes", 800), ("no", 850)] {
        let grid = "--model bernoulli --alphas 1 --thresholds 0.5,1.5 --criterion f1";
        let found = sandbox.run(&format!("sweep t.csv {grid} --positive {positive} --json")).json();
        assert_eq!(found["best"]["scores"]["correct"], correct);
        assert_eq!(found["nested"]["correct"], correct);
    }
}

#[test]
fn a_sweep_leaves_one_group_out() {
    let sandbox = Sandbox::new();
    let found = sandbox.run("sweep penguins.csv --group year --folds loo --json").json();
    // The birds of 2007, 2008 and 2009.
    for scores in [&found["best"]["scores"], &found["nested"]] {
        let rows: Vec<_> =
            scores["folds"].as_array().unwrap().iter().map(|fold| &fold["rows"]).collect();
        assert_eq!(rows, [110, 114, 120]);
    }
    // One sex is left to train on, and cannot be split again.
    sandbox.write("t.csv", sandbox.read("penguins.csv").replace(",NA,2", ",male,2"));
    sandbox.run("sweep t.csv --group sex --folds loo").prints("too few rows or groups");
}
