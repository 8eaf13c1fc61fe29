//! Rules against arithmetic on the probabilities, JSON lines, the report, and notes on new data.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::{generated::*, sandbox::*};

/// With `rows.csv` and its model. Gives whether each row is `q`, and its probability of that.
fn trained() -> (Sandbox, Vec<(bool, f64)>) {
    let sandbox = Sandbox::new();
    let rows = Generator::new(1).noisy(300);
    sandbox.write("rows.csv", table(NOISY_HEADER, &rows));
    sandbox.run("train rows.csv --plain -o plain.json").ok();
    let of_q = sandbox.run("predict plain.json rows.csv").numbers("p_q");
    (sandbox, rows.iter().map(|row| row.starts_with('q')).zip(of_q).collect())
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} against {expected}");
}

#[test]
fn costs_and_abstention_are_stored_followed_and_overridden() {
    let (sandbox, rows) = trained();
    sandbox.run("train rows.csv --plain --cost Q=4 --min-probability 0.3 -o m.json").ok();
    sandbox
        .run("inspect m.json")
        .prints("rule: missing q costs 4, no answer below a probability of 0.3");
    let is_q = |of_q: f64| 4.0 * of_q > 1.0 - of_q;
    let answer = |&(_, of_q): &(bool, f64)| {
        if !is_q(of_q) {
            "p"
        } else if of_q >= 0.3 {
            "q"
        } else {
            ""
        }
    };
    let predict = |options: &str| sandbox.run(&format!("predict m.json rows.csv {options}"));
    assert_eq!(predict("").column("prediction"), rows.iter().map(answer).collect::<Vec<_>>());
    assert_eq!(predict("").numbers("p_q"), rows.iter().map(|row| row.1).collect::<Vec<_>>());
    assert_eq!(predict("--cost q=1").out, sandbox.run("predict plain.json rows.csv").out);

    let count =
        |holds: &dyn Fn(&(bool, f64)) -> bool| rows.iter().filter(|row| holds(row)).count() as f64;
    let cost = 4.0 * count(&|row| row.0 && !is_q(row.1)) + count(&|row| !row.0 && is_q(row.1));
    let answered = count(&|row| !answer(row).is_empty());
    let scores = sandbox.run("evaluate m.json rows.csv --json").json();
    assert_near(&scores["mean_cost"], cost / 300.0);
    assert_near(&scores["answered"], answered / 300.0);
    assert_near(
        &scores["answered_accuracy"],
        count(&|row| answer(row) == if row.0 { "q" } else { "p" }) / answered,
    );
    for wrong in ["--cost r=2", "--cost q=-1", "--top 0"] {
        predict(wrong).fails(&[]);
    }
}

#[test]
fn a_stored_threshold_is_the_one_that_validation_finds() {
    let (sandbox, rows) = trained();
    for split in ["", "--order d", "--group d"] {
        let options = format!("rows.csv --plain --false-positive-rate 0.1 --positive p {split}");
        let found = &sandbox.run(&format!("cv {options} --json")).json()["operating_point"];
        sandbox.run(&format!("train {options} -o m.json")).ok();
        assert_eq!(sandbox.run("inspect m.json --json").json()["rule"]["cutoff"], found["cutoff"]);
        if split.is_empty() {
            let threshold = found["cutoff"]["log_odds"].as_f64().unwrap();
            let answer = |&(_, of_q): &(bool, f64)| {
                if ((1.0 - of_q) / of_q).ln() > threshold { "p" } else { "q" }
            };
            assert_eq!(
                sandbox.run("predict m.json rows.csv").column("prediction"),
                rows.iter().map(answer).collect::<Vec<_>>()
            );
        }
    }
}

#[test]
fn the_top_classes_are_the_most_probable() {
    let sandbox = Sandbox::new();
    // With one town, the probabilities are the shares: 3, 2 and 1 in 6.
    sandbox.write("t.csv", "y,town\nc,u\nc,u\nc,u\na,u\na,u\nb,u\n");
    sandbox.run("train t.csv -o m.json").ok();
    let top = || {
        sandbox
            .run("predict m.json t.csv --top 2")
            .prints("prediction,class_1,probability_1,class_2,probability_2\nc,c,0.5")
    };
    assert_eq!(top().column("class_2"), ["a"; 6]);
    assert_near(
        &sandbox.run("evaluate m.json t.csv --top 2 --json").json()["top_accuracy"],
        5.0 / 6.0,
    );
    let held_out = sandbox.run("cv t.csv --top 2 --cost a=3 --folds loo --json").json();
    assert_near(&held_out["top_accuracy"], 5.0 / 6.0);
    // Without itself a row of `a` has 3 × 1 against 3, and wins the tie; all others get `a` too.
    assert!(held_out["mean_cost"].as_f64().unwrap() >= 4.0 / 6.0);
}

#[test]
fn json_lines_are_a_table() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "y,size,town,paid\np,1.5,\"a\nb\",true\nq,,Ely,false\np,2,,true\nq,7,Ely,\n",
    );
    let lines = [
        json!({"y": "p", "size": 1.5, "town": "a\nb", "paid": true}),
        json!({"y": "q", "size": null, "town": "Ely", "paid": false}),
        json!({"y": "p", "size": 2, "paid": true}),
        json!({"y": "q", "size": "7", "town": "Ely"}),
    ];
    sandbox.write("t.jsonl", lines.iter().map(|line| format!("{line}\r\n\n")).collect::<String>());
    let predictions =
        [("t.csv", "t.csv"), ("t.csv", "t.jsonl"), ("t.jsonl", "t.csv")].map(|(training, new)| {
            sandbox.run(&format!("train {training} --label y --plain -o m.json")).ok();
            sandbox.run(&format!("predict m.json {new}")).numbers("p_q")
        });
    for found in &predictions {
        assert!(
            found.len() == 4
                && found.iter().zip(&predictions[0]).all(|(a, b)| (a - b).abs() < 1e-12)
        );
    }
    sandbox
        .pipe("{\"size\": 1}\n{\"size\": [1]}\n", "predict m.json -")
        .fails(&["line 2, column \"size\"", "\"[1]\" is not a finite number"]);
    sandbox.pipe(table("y,text", Generator::new(2).messages(20)), "train - -o m.json").ok();
    let run = sandbox.pipe(
        "{\"text\": \"the agenda\", \"folder\": \"winner lottery jackpot\"}\n",
        "predict m.json -",
    );
    assert_eq!(run.column("prediction"), ["ham"]);
}

#[test]
fn another_process_gets_each_answer_before_it_sends_the_next_line() {
    let (sandbox, _) = trained();
    let mut child = sandbox
        .command("predict plain.json - --stream --json --explain 1 --id ticket")
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |line: &str| -> Value {
        writeln!(child.stdin.as_mut().unwrap(), "{line}").unwrap();
        serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap()
    };
    assert!(ask("{\"a\": ")["error"].as_str().unwrap().contains("line 1"));
    let answer = ask(r#"{"a": 3, "ticket": "=1", "other": {}}"#);
    assert_eq!(
        [&answer["prediction"], &answer["ids"]["ticket"], &answer["reasons"][0]["name"]],
        ["q", "=1", "a = 3"]
    );
    assert!(answer["probabilities"]["q"].as_f64().unwrap() > 0.5);
    assert!(ask(r#"{"a": "high"}"#)["error"].as_str().unwrap().contains("\"high\""));
    assert!(ask("nonsense")["error"].is_string());
    assert_eq!(ask(r#"{"b": -3}"#)["prediction"], "p");
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_stream_is_answered_by_the_newest_model() {
    let sandbox = Sandbox::new();
    let rows = |rows: &str| format!("label,colour\n{rows}");
    sandbox.pipe(rows("pear,green\nplum,red\n"), "train - --model categorical -o m.json").ok();
    let mut children = ["", "--json"].map(|option| {
        sandbox.command(&format!("predict m.json - --stream {option}")).spawn().unwrap()
    });
    let mut answers = children.each_mut().map(|child| {
        writeln!(child.stdin.as_mut().unwrap(), "colour").unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap)
    });
    assert_eq!(answers[0].next().unwrap(), "prediction,p_pear,p_plum");
    let mut ask = |line: &str| {
        [0, 1].map(|at| {
            writeln!(children[at].stdin.as_mut().unwrap(), "{line}").unwrap();
            answers[at].next().unwrap()
        })
    };
    assert!(ask("red")[0].starts_with("plum,"));

    // The new class and colour come first in their orders, so every code changes.
    sandbox.pipe(rows("berry,blue\n"), "learn m.json -").ok();
    let [cells, object] = ask("blue");
    let cells: Vec<&str> = cells.split(',').collect();
    assert_eq!((cells[0], cells.len()), ("berry", 3));
    assert_near(&cells[2].parse::<f64>().unwrap().into(), 0.25);
    assert_near(&serde_json::from_str::<Value>(&object).unwrap()["probabilities"]["berry"], 0.5);
    assert!(ask("green")[0].starts_with("pear,"));

    let sound = sandbox.read("m.json");
    sandbox.run("train fruit.csv -o m.json").ok();
    assert!(ask("red")[1].contains("other columns"));
    sandbox.write("m.json", sound);
    assert!(ask("red")[0].starts_with("plum,"));
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
}

#[test]
fn a_report_opens_with_the_answer_and_keeps_text_as_text() {
    let sandbox = Sandbox::new();
    let rows = Generator::new(3).noisy(60).into_iter().map(|row| row.replace('q', "<script>&"));
    sandbox.write("t.csv", table("y,<img src=x>,b,c,d", rows));
    sandbox.run("train t.csv --refine -o m.json").ok();
    for command in ["cv t.csv", "evaluate m.json t.csv", "compare t.csv --folds 2"] {
        let scores = sandbox.run(&format!("{command} --report r.html --json")).json();
        let accuracy =
            scores.get("models").map_or(&scores, |models| &models[0])["accuracy"].as_f64().unwrap();
        let page = sandbox.read("r.html");
        for expected in [
            &format!("right on {:.1}% of 60 rows", 100.0 * accuracy),
            "&lt;script&gt;&amp;",
            "<svg",
            command,
            "mislabelled",
        ] {
            assert!(page.contains(expected), "{command}: {expected}");
        }
        assert!(!["<script", "<img", "http"].iter().any(|unwanted| page.contains(unwanted)));
    }
}

#[test]
fn new_rows_that_are_unlike_the_training_rows_name_their_column() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(4);
    let mut rows = |scale: f64, town: &str, words: &str| {
        let row = |index: usize| {
            let amount = scale * (3.0 + generator.normal()).exp();
            format!("{},{amount:.3},{town},{}", index % 2, generator.message(words, 4))
        };
        table("y,amount,town,note", (0..200).map(row))
    };
    let usual = "paid late by card in full";
    sandbox.pipe(rows(1.0, "Ayr", usual), "train - --text note --all-columns -o m.json").ok();
    for command in ["predict m.json -", "evaluate m.json -"] {
        assert!(!sandbox.pipe(rows(1.0, "Ayr", usual), command).ok().err.contains("unlike"));
        for (changed, column) in [
            (rows(100.0, "Ayr", usual), "amount"),
            (rows(0.01, "Ayr", usual), "amount"),
            (rows(1.0, "", usual), "town"),
            (rows(1.0, "Ely", usual), "town"),
            (rows(1.0, "Ayr", "payé en retard"), "note"),
        ] {
            let run =
                sandbox.pipe(changed, command).notes(&format!("column \"{column}\" is unlike"));
            assert_eq!(run.err.matches("unlike").count(), 1);
        }
    }
}

#[test]
fn a_model_says_how_it_was_trained_and_when_it_is_too_sure() {
    let sandbox = Sandbox::new();
    let copied =
        Generator::new(5).noisy(300).into_iter().map(|row| format!("{row}{}", row[1..].repeat(7)));
    sandbox.write("t.csv", copied.map(|row| row + "\n").collect::<String>());
    sandbox.run("cv t.csv --plain").notes("far too sure of itself");
    assert!(!sandbox.run("cv t.csv").ok().err.contains("warning"));
    sandbox.run("train t.csv --model gaussian -o a.json").ok();
    sandbox.pipe(sandbox.read("t.csv"), "train - --model gaussian -o b.json").ok();
    assert_eq!(sandbox.read("a.json"), sandbox.read("b.json"));
    let version = env!("CARGO_PKG_VERSION");
    sandbox
        .run("inspect a.json")
        .prints("300 rows")
        .prints(&format!("{version}, with --model gaussian"));
}

#[test]
fn inspect_lists_every_option_for_the_model() {
    let sandbox = Sandbox::new();
    for options in [
        "--priors uniform --ngrams 2",
        "--tokens unicode --min-length 3 --max-words 50 --min-documents 2 --stop-words a,the --presence",
    ] {
        sandbox.run(&format!("train messages.tsv {options} -o m.json")).ok();
        sandbox.run("inspect m.json").prints(&format!(", with {options}\n"));
    }
}

/// Of 100 rows, the 20 with `a` hold 16 of the 20 that are `yes`.
fn offers(sandbox: &Sandbox) {
    let kinds = [("yes,a", 16), ("no,a", 4), ("yes,b", 4), ("no,b", 76)];
    let rows = kinds.into_iter().flat_map(|(row, count)| vec![row.to_string(); count]);
    sandbox.write("offers.csv", table("bought,group", rows));
    sandbox.run("train offers.csv --label bought --plain -o m.json").ok();
}

fn table_row(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("<td>{cell}</td>")).collect()
}

#[test]
fn under_a_rule_the_scores_stand_beside_those_of_no_model() {
    let sandbox = Sandbox::new();
    offers(&sandbox);
    // The model misses 4 at 5 each and has 4 false alarms. Always `yes` has 80, and always `no` costs 100.
    let run = "evaluate m.json offers.csv --cost yes=5";
    sandbox.run(run).prints("baseline cost  0.8000 (no model: always answering yes)");
    let scores = sandbox.run(&format!("{run} --json --report r.html")).json();
    assert_eq!([&scores["mean_cost"], &scores["baseline_cost"]], [0.24, 0.8]);
    let page = sandbox.read("r.html");
    for expected in [
        "whether the column “bought” is “no” or “yes”, from 1 other column.",
        "<p class=\"answer\">The rule is for a low cost: missing “yes” costs 5,",
        "a row costs 0.240 on average. With no model, the best is to always answer “yes”, at 0.800",
        &format!("<tr class=\"chosen\">{}", table_row(&["0.167", "5", "80.0%", "5.0%", "80.0%"])),
        // Nothing is above this threshold, so it has no precision.
        &table_row(&["0.990", "0.01", "0.0%", "0.0%", "-", "80.0%", "1.000"]),
        &table_row(&["5%", "20.0%", "80.0%", "4.0"]),
        &table_row(&["20%", "80.0%", "80.0%", "4.0"]),
    ] {
        assert!(page.contains(expected), "{expected}");
    }
    assert!(!page.contains("Guessing"));

    for (rule, expected) in [
        (
            "--threshold 0.5",
            "finds 80.0% of them, with false alarms on 5.0%. With no model, as many false alarms would find 5.0%.",
        ),
        ("--min-probability 0.9", "It answers 80.0% of the rows, and 95.0% of those rightly."),
        ("--top 1", "hold the label of 92.0% of the rows. The commonest would hold 80.0%."),
    ] {
        sandbox.run(&format!("evaluate m.json offers.csv {rule} --report r.html")).ok();
        assert!(sandbox.read("r.html").contains(expected), "{rule}");
    }
    let cv = "cv offers.csv --label bought --plain --folds 4";
    let rate = "--false-positive-rate 0.1 --positive YES";
    sandbox.run(&format!("{cv} {rate} --report r.html")).prints("with no model");
    assert!(sandbox.read("r.html").contains("with false alarms on at most 10% of the others"));
    sandbox
        .run(&format!("{cv} --cost YES=100 --report r.html"))
        .notes("does not beat the 0.8000 of always");
    sandbox.run("evaluate m.json offers.csv --threshold 0.99").prints("yes            -  0.0000");
}

#[test]
fn compare_ranks_by_the_costs_that_it_is_given() {
    let sandbox = Sandbox::new();
    offers(&sandbox);
    let compare = "compare offers.csv --label bought --folds 4 --cost yes=5";
    let found = sandbox.run(&format!("{compare} --json --report r.html")).json();
    let models = found["models"].as_array().unwrap();
    let (best, last) = (&models[0], &models[models.len() - 1]);
    assert_eq!([&best["criterion_value"], &last["criterion_value"]], [0.24, 0.8]);
    assert!(last["model"] == "majority" && last["p_value"].as_f64().unwrap() < 1e-3);
    assert!(found["train"].as_str().unwrap().contains("--cost=yes=5"));
    assert!(sandbox.read("r.html").contains("Held-out cost of a row"));
    let found = sandbox.run(&format!("{compare} --json --criterion accuracy")).json();
    assert_eq!(found["models"][0]["criterion_value"], 0.92);
    sandbox
        .run("sweep offers.csv --label bought --criterion cost")
        .fails(&["a sweep has no costs"]);
}

#[test]
fn a_report_shows_whole_labels_no_folder_and_flags_only_at_its_end() {
    let sandbox = Sandbox::new();
    let long = "paid by a transfer from the bank at the end of each month";
    let row = |row: usize| [format!("yes,{long}"), "no,cash".into()][row % 2].clone();
    std::fs::create_dir(sandbox.path("secret")).unwrap();
    sandbox.write("secret/t.csv", table("y,paid", (0..80).map(row)));
    let options = "--type paid=category --folds 2";
    sandbox.run(&format!("cv ./secret/t.csv {options} --report=secret/r.html")).ok();
    let page = sandbox.read("secret/r.html");
    let (body, end) = page.split_once("How this page was made").unwrap();
    assert!(body.contains("gives the label away</li>") && !body.contains("--"));
    assert!(end.contains(&format!("cv t.csv {options} --report=r.html")));
    assert!(end.contains("train with --ignore"));
    assert!(body.contains(&format!("\n{long}\n</text>")) && !page.contains("secret"));
    sandbox.run(&format!("sweep secret/t.csv {options} --report secret/tuning")).ok();
    assert!(!sandbox.read("secret/tuning/report.md").contains("secret"));

    for (name, body) in [("a", "lunch today"), ("b", "cheap pills")] {
        sandbox.write(&format!("secret/{name}.eml"), format!("Subject: {name}\n\n{body}\n"));
    }
    sandbox.write("texts.csv", "label,text\nham,lunch today\nspam,cheap pills\n");
    sandbox.run("train texts.csv --text text -o text.json").ok();
    sandbox.run("train --class ham=secret/a.eml --class spam=secret/b.eml -o mail.json").ok();
    for model in ["text.json", "mail.json"] {
        let swapped = "--class spam=secret/a.eml --class=ham=secret/b.eml";
        sandbox.run(&format!("evaluate {model} {swapped} --report r.html")).ok();
        let page = sandbox.read("r.html");
        assert!(page.contains("Report on a.eml, b.eml") && !page.contains("secret"), "{model}");
    }
}
