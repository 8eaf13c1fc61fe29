//! Each command, and the manners of a Unix tool.

use std::io::Read;

use approx::assert_abs_diff_eq;
use serde_json::json;

use crate::sandbox::*;

#[test]
fn cv_gives_the_reference_figures() {
    let sandbox = Sandbox::new();
    let result = sandbox
        .run("cv --split interleaved --json")
        .notes("embedded Spambase")
        .notes("chose the bernoulli model")
        .json();
    assert_eq!(
        [&result["rows"], &result["classes"], &result["correct"]],
        [&json!(4601), &json!(["0", "1"]), &json!(4037)]
    );
    for (pointer, expected) in [
        ("/mean_accuracy", 0.877413468),
        ("/brier", 0.102972989),
        ("/log_loss", 0.519959799),
        ("/folds/0/accuracy", 414.0 / 461.0),
    ] {
        assert_abs_diff_eq!(
            result.pointer(pointer).unwrap().as_f64().unwrap(),
            expected,
            epsilon = 1e-9
        );
    }
    for (arguments, correct) in [
        ("--folds loo", 4037),
        ("--alpha 10", 4020),
        ("--binarize 0.3", 4110),
        ("--priors uniform", 4028),
        ("--priors 1.0=0.5,0=0.5", 4028),
        ("--model multinomial", 4001),
        ("--model complement", 3968),
        ("--model gaussian --shared-variance-floor", 3713),
        ("penguins.csv --label species --plain", 334),
        ("house_votes.csv --label 1 --plain", 393),
        ("house_votes.csv --model categorical", 393),
    ] {
        assert_eq!(
            sandbox.run(&format!("cv {arguments} --split interleaved --json")).json()["correct"],
            correct,
            "{arguments}"
        );
    }
    sandbox.run("cv --folds 2 --split contiguous").prints("mean accuracy  0.525");
    assert_ne!(
        sandbox.run("cv penguins.csv --seed 1").ok().out,
        sandbox.run("cv penguins.csv --seed 2").ok().out
    );
    sandbox.run("cv messages.tsv --folds loo").notes("chose the multinomial model").prints("of 4");
}

#[test]
fn a_threshold_from_cv_works_in_predict() {
    let sandbox = Sandbox::new();
    let point = &sandbox
        .run("cv house_votes.csv --false-positive-rate 0.02 --positive REPUBLICAN --json")
        .json()["operating_point"];
    assert!(point["false_positive_rate"].as_f64().unwrap() <= 0.02);
    sandbox.run("train house_votes.csv -o votes.json").ok();
    let predict = || {
        sandbox.run(&format!(
            "predict votes.json house_votes.csv --threshold-log-odds {}",
            point["cutoff"]["log_odds"]
        ))
    };
    let needed = point["cutoff"]["log_odds"].as_f64().unwrap();
    let expected = predict()
        .numbers("p_democrat")
        .into_iter()
        .map(|p| if ((1.0 - p) / p).ln() > needed { "republican" } else { "democrat" });
    assert_eq!(predict().column("prediction"), expected.collect::<Vec<_>>());
}

#[test]
fn sweep_names_the_best_and_writes_a_report() {
    let sandbox = Sandbox::new();
    sandbox.run("sweep --split interleaved --alpha 1 --thresholds 0,0.3 --report out/report -o best.json").prints("best by accuracy: alpha 1, binarize 0.3").prints("nested accuracy");
    let page = sandbox.read("out/report/report.md");
    for figure in ["binarize", "confusion", "roc", "reliability", "features"] {
        assert!(page.contains(&format!("({figure}.svg)")));
        roxmltree::Document::parse(&sandbox.read(&format!("out/report/{figure}.svg"))).unwrap();
    }
    assert!(page.contains("| 0.3 | 4110 |"), "{page}");
    assert_eq!(sandbox.run("inspect best.json --json").json()["parameters"]["binarize"], 0.3);
    assert_eq!(
        sandbox.run("sweep messages.tsv --folds 2 --both-priors --json").json()["trials"]
            .as_array()
            .unwrap()
            .len(),
        26
    );
}

#[test]
fn predict_writes_a_row_for_each_row_in_full_precision() {
    let sandbox = Sandbox::new();
    sandbox.run("train house_votes.csv --plain -o votes.json").notes("435 rows");
    let e1071 = sandbox.read("house_votes_posteriors.csv");
    let expected: Vec<f64> = e1071
        .lines()
        .skip(1)
        .map(|line| line.split(',').next().unwrap().parse().unwrap())
        .collect();
    let found = sandbox
        .run("predict votes.json house_votes.csv")
        .prints("prediction,p_democrat,p_republican\nrepublican,")
        .numbers("p_democrat");
    approx::assert_relative_eq!(found[..], expected[..], epsilon = 0.0, max_relative = 1e-12);

    sandbox.run("train counts.csv --model bernoulli -o model.json").ok();
    let predict = |options: &str| {
        sandbox.pipe(
            "ticket,free,meeting,prize\n007,0,0,1\nb,?,?,?\n",
            &format!("predict model.json - {options}"),
        )
    };
    assert_eq!(predict("--id ticket").column("ticket"), ["007", "b"]);
    // P(no meeting) is 4/5 against 1/4, and P(prize) is 3/5 against 1/3.
    assert_eq!(predict("--explain 2").column("reason_1"), ["meeting = 0 (+1.16)", ""]);
    assert_eq!(predict("--explain 2").column("reason_2"), ["prize = 1 (+0.59)", ""]);
    assert_eq!(predict("--threshold 0.7").column("prediction"), ["spam", "ham"]);
    assert_eq!(predict("--threshold 0.1 --positive HAM").column("prediction"), ["ham", "ham"]);
    predict("--threshold 0.5 --positive eggs").fails(&["unknown class \"eggs\""]);
    predict("--threshold 2").fails(&["threshold: found 2"]);
    assert_eq!(
        sandbox.pipe("free,meeting,prize\n", "predict model.json -").ok().out,
        "prediction,p_ham,p_spam\n"
    );
}

#[test]
fn evaluate_scores_a_saved_model() {
    let sandbox = Sandbox::new();
    let rows = "kind,free,meeting,prize\nSPAM,1,0,1\nham,1,0,1\nham,0,1,0\neggs,0,1,0\n";
    let result = sandbox.pipe(rows, "evaluate bernoulli.json - --json").json();
    assert_eq!(
        [&result["rows"], &result["correct"], &result["absent_classes"][0]["class"]],
        [&json!(4), &json!(2), &json!("eggs")]
    );
    assert_eq!(result["confusion"], json!([[0.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]));
    sandbox
        .pipe("free,meeting,prize\n1,0,1\n", "evaluate bernoulli.json -")
        .fails(&["label column \"kind\"", "--label"]);
}

#[test]
fn learn_merge_and_forget_equal_training() {
    let sandbox = Sandbox::new();
    let first = "k,colour,wet,size\na,red,y,s\na,red,n,m\nb,teal,y,s\n";
    let second = "size,k,wet,colour\nl,c,n,blue\ns,B,y,Red\ns,c,n,blue\n";
    let all = format!("{first}c,blue,n,l\nb,red,y,s\nc,blue,n,s\n");
    let messages = sandbox.read("messages.tsv");
    let (spam, ham) = messages.split_at(messages.find("ham").unwrap());
    for (first, second, all, label) in
        [(first, second, &*all, "--label k"), (spam, ham, &*messages, "--label 1")]
    {
        for (name, rows) in [("first", first), ("second", second), ("all", all)] {
            sandbox.write(name, rows);
            sandbox.run(&format!("train {name} {label} --plain -o {name}.json")).ok();
        }
        let before = sandbox.read("first.json");
        sandbox.run("merge first.json second.json -o merged.json").ok();
        sandbox.run("learn first.json second").ok();
        assert_eq!(
            [sandbox.read("merged.json"), sandbox.read("first.json")],
            [sandbox.read("all.json"), sandbox.read("all.json")]
        );
        sandbox.run("forget first.json second").ok();
        assert_eq!(sandbox.read("first.json"), before);
        sandbox.run("forget first.json second").fails(&["never learned"]);
        assert_eq!(sandbox.read("first.json"), before);
    }
}

#[test]
fn shards_that_would_be_guessed_apart_are_trained_alike() {
    let sandbox = Sandbox::new();
    sandbox.pipe("k,x\na,1.5\nb,2.5\na,1\n", "train - --plain -o one.json").notes("plain mixed");
    sandbox.write("zeros.csv", "k,x\na,0\nb,0\nb,3\n");
    sandbox.run("train zeros.csv --plain -o two.json").notes("plain bernoulli");
    sandbox.run("merge one.json two.json -o both.json").fails(&[
        "two.json",
        "mixed and bernoulli",
        "--like",
    ]);
    sandbox.run("train zeros.csv --like one.json -o two.json").ok();
    sandbox.run("merge one.json two.json -o one.json").notes("6 rows");
    sandbox.run("merge one.json mixed.json -o both.json").fails(&["\"x\"", "\"colour\""]);
    assert_eq!(sandbox.run("train zeros.csv --like one.json --alpha 2 -o two.json").code, Some(2));
}

#[test]
fn inspect_shows_what_was_learned() {
    let sandbox = Sandbox::new();
    let model = sandbox
        .run("inspect mixed.json")
        .prints("mixed model of fruit: 8 rows, 3 features")
        .prints("apple     4  0.5000");
    model
        .prints("colour: \"green\", \"red\", \"yellow\"")
        .prints("colour = yellow")
        .prints("grams near 105.1");
    let text = sandbox.run("inspect text.json --json --top 1").json();
    assert_eq!(
        [&text["classes"][0]["top_features"][0]["name"], &text["vectorizer"]["min_documents"]],
        [&json!("at"), &json!(2)]
    );
}

#[test]
fn errors_have_a_status_and_help_has_examples() {
    let sandbox = Sandbox::new();
    sandbox.run("cv absent.csv").fails(&["absent.csv"]);
    sandbox.run("cv fruit.csv --label weight").fails(&["no column \"weight\"", "\"grams\""]);
    sandbox.run("cv fruit.csv --folds 9").fails(&["found 9", "8 rows"]);
    sandbox.run("cv counts.csv --alpha -1").fails(&["alpha: found -1"]);
    sandbox
        .run("cv counts.csv --model gaussian --alpha 1")
        .fails(&["gaussian model does not use it"]);
    sandbox.run("cv counts.csv --ngrams 2").fails(&["--text"]);
    sandbox
        .run("cv fruit.csv --model gaussian")
        .fails(&["line 2, column \"colour\"", "--model mixed"]);
    sandbox
        .pipe("k,x\na,1\n\nb,-1\n", "train - --model multinomial -o m")
        .fails(&["line 4, column \"x\": found -1"]);
    sandbox.run("train fruit.csv -o fruit.csv").fails(&["overwrite its own training data"]);
    assert_eq!(sandbox.run("cv --model nonsense").code, Some(2));
    for command in
        ["", "cv", "sweep", "train", "predict", "evaluate", "learn", "forget", "merge", "inspect"]
    {
        sandbox.run(&format!("{command} --help")).prints("Example");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    sandbox.run("train spambase.csv -o model.json").ok();
    let mut child = sandbox.command("predict model.json spambase.csv").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn users_text_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("evil.csv", "k,@x\n=1+1,y\n=1+1,y\n-1,n\n-1,n\n<b>|*a*,y\n<b>|*a*,n\n");
    sandbox.run("sweep evil.csv --label k --folds 2 --report report -o model.json").ok();
    let page = sandbox.read("report/report.md");
    assert!(
        page.contains("&lt;b&gt;\\|\\*a\\*")
            && !page.contains("<b>")
            && !sandbox.read("report/confusion.svg").contains("<b>")
    );
    let predict =
        || sandbox.pipe("name,@x\n-cmd,y\n-2.5,n\n", "predict model.json - --id name --explain 1");
    assert_eq!(
        [predict().column("prediction"), predict().column("name")],
        [["'=1+1", "-1"], ["'-cmd", "-2.5"]]
    );
    assert!(predict().column("reason_1")[0].starts_with("'@x = yes"));
}

#[test]
fn no_command_accepts_an_option_that_it_would_ignore() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "y,x\na,1\nb,2\nc,3\na,1\nb,2\nc,3\n");
    sandbox.run("train t.csv -o three.json").ok();
    sandbox.run("train messages.tsv -o two.json").ok();
    for (command, named) in [
        ("predict three.json t.csv --weight x", "--weight"),
        ("predict three.json t.csv --cases x", "--cases"),
        ("predict three.json t.csv --label y", "--label"),
        ("predict two.json messages.tsv --positive spam", "--threshold"),
        ("evaluate three.json t.csv --all-columns", "--all-columns"),
        ("learn three.json t.csv --all-columns", "--all-columns"),
        ("train t.csv --like three.json --all-columns -o m.json", "--all-columns"),
        ("train t.csv --order x -o m.json", "--false-positive-rate"),
    ] {
        let run = sandbox.run(command);
        assert!(run.code == Some(2) && run.err.contains(named), "{command}: {}", run.err);
    }
    for (command, cause) in [
        ("cv t.csv --folds 2 --split interleaved --seed 1", "--seed"),
        ("cv t.csv --folds loo --seed 1", "--seed"),
        ("cv t.csv --split online --folds 2", "--folds"),
        ("cv t.csv --folds 2 --positive a", "3 classes and not two"),
        ("train t.csv --positive a -o m.json", "3 classes and not two"),
        ("evaluate three.json t.csv --positive a", "a model of two classes"),
        ("train t.csv --one-message -o m.json", "it is for mail"),
        ("train messages.tsv --no-pairs -o m.json", "does not use it"),
    ] {
        sandbox.run(command).fails(&[cause]);
    }
}

#[test]
fn help_leads_with_a_few_options_and_the_manual_shows_all() {
    let sandbox = Sandbox::new();
    let manual = [
        include_str!("../../docs/command.md"),
        include_str!("../../docs/files.md"),
        include_str!("../../docs/mail.md"),
    ];
    let flags = |text: &str| -> Vec<String> {
        let words = text.split(|letter: char| !(letter.is_ascii_lowercase() || letter == '-'));
        words.filter(|word| word.starts_with("--")).map(String::from).collect()
    };
    let shown = flags(&manual.concat());
    let commands =
        "cv compare sweep train predict filter evaluate learn forget merge prune inspect";
    for command in commands.split(' ') {
        let help = sandbox.run(&format!("{command} --help")).ok().out;
        for flag in flags(&help) {
            assert!(shown.contains(&flag), "the manual lacks {command} {flag}");
        }
        let first = help.split("\n\n").find(|part| part.starts_with("Options:")).unwrap();
        assert!(flags(first).len() <= 11, "{first}");
        assert_eq!(first.contains("--label"), help.contains("--label"), "{first}");
    }
}
