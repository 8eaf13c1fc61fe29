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
