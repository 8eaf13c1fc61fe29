//! Files that are easy to misread, each with its right result.

use crate::sandbox::Sandbox;

fn correct(sandbox: &Sandbox, arguments: &str) -> u64 {
    sandbox.run(&format!("cv --json {arguments}")).json()["correct"].as_u64().unwrap()
}

#[test]
fn the_model_suits_the_columns() {
    let sandbox = Sandbox::new();
    // scikit-learn, with a model for each field, added up.
    assert_eq!(
        correct(
            &sandbox,
            "tickets.csv.gz --label queue --plain --ignore created --split interleaved"
        ),
        1_713
    );
    for (file, least) in [
        ("auto_bernoulli.csv", 398),
        ("rare_gap.csv", 99),
        ("zero_inflated.csv", 388),
        ("zero_variance.csv --label status", 40),
        ("zip.csv", 120),
        ("label_last.csv", 20),
        ("chinese_cv.csv", 60),
        ("dates_signal.csv", 195),
        ("dates_signal.csv --type day=number", 195),
        ("thousands.csv", 40),
    ] {
        for model in ["", "--plain"] {
            assert!(correct(&sandbox, &format!("{file} {model}")) >= least, "{file} {model}");
        }
    }
}

#[test]
fn rows_and_classes_are_counted_right() {
    let sandbox = Sandbox::new();
    for (file, note) in [
        ("quoted_break.csv", "201 rows"),
        ("label_dotted.csv --type code=category", "3 classes"),
        ("label_zeros.csv", "3 classes"),
        ("label_na.csv --missing NA", "\"NA\" counts as missing (--missing"),
        ("label_na.csv --missing=", "3 classes"),
        ("freq.csv --label admit --weight Freq", "200 rows"),
    ] {
        sandbox.run(&format!("train {file} -o m.json")).notes(note);
    }
    sandbox.run("cv weather.arff").fails(&["ARFF"]);
    sandbox.run("cv fasttext.txt").fails(&["fastText"]);
    let padded = [std::fs::read(sandbox.path("tickets.csv.gz")).unwrap(), vec![0; 512]].concat();
    sandbox.pipe(padded, "train - --label queue -o m.json").fails(&["gzip"]);
    sandbox.run("cv label_na.csv").fails(&["\"NA\" could be a class", "--missing"]);
}

#[test]
fn predict_writes_a_row_for_each_message() {
    let sandbox = Sandbox::new();
    sandbox.run("train blank_line.tsv --plain -o m.json").ok();
    for file in ["blank_line.txt", "blank_line.csv"] {
        let found = sandbox.run(&format!("predict m.json {file}")).numbers("p_spam");
        assert!(found.len() == 3 && (found[1] - 1.0 / 3.0).abs() < 1e-12, "{found:?}");
    }
    assert_eq!(sandbox.run("predict m.json onecol.csv").column("prediction").len(), 6);
    sandbox.run("predict m.json idbody.csv").fails(&["--text"]);
    assert_eq!(
        sandbox.pipe("id,text\n a ,win\ne\u{301},see\n", "predict m.json - --id id").column("id"),
        [" a ", "e\u{301}"]
    );
    assert_eq!(
        sandbox.pipe("id,text\n1,win\n,\n3,see\n,\n,\n", "predict m.json - --id id").column("id"),
        ["1", "", "3"]
    );
    sandbox.pipe("label\ttext\nSpma\twin now\n", "learn m.json -").notes("\"Spma\"");
}

#[test]
fn the_order_of_rows_does_not_matter() {
    let sandbox = Sandbox::new();
    let wide = "1000000000000000".repeat(6);
    for (head, early, late) in [
        (
            "y,x,z,w",
            format!("a,0,0,0.{wide}\nb,0,0,0\n"),
            "b,21.5,19,3\nc,25,20.5,4\nc,24,20,1\n".repeat(9_000),
        ),
        ("y,x,w", format!("a,1.{wide},\nb,2,\n"), "a,1,red\nb,3,blue\n".repeat(20)),
        (
            "y;x;z",
            format!("a;{};7\nb;12;9\n", format_args!("11{:95}", "")),
            "a;10,5;8\nb;13,5;9\n".repeat(20),
        ),
    ] {
        let early = early.repeat(11_000);
        let [sorted, turned] = [[&early, &late], [&late, &early]].map(|[first, second]| {
            sandbox.write("rows.csv", format!("{head}\n{first}{second}"));
            sandbox.run("train rows.csv -o m.json").ok();
            let model = sandbox.run("inspect m.json --json").json();
            (model["model"].clone(), model["columns"].clone(), model["rows"].clone())
        });
        assert_eq!(sorted, turned);
    }
    let stray = format!(
        "y,text\n{0}a,\"win it all\n{0}a,it is 5\"\n",
        "a,win some cash now\nb,see you at lunch\n".repeat(50)
    );
    sandbox.pipe(&stray, "train - -o m.json").fails(&["line 102", "--quotes line"]);
    let late = stray.replacen("\na,", &("\nb,see you at lunch".repeat(70_000) + "\na,"), 1);
    sandbox.pipe(late, "train - --plain -o m.json").fails(&["line 70102", "--quotes line"]);
}

#[test]
fn words_of_any_script() {
    let sandbox = Sandbox::new();
    for tokens in ["words", "unicode"] {
        sandbox
            .run(&format!("train indic.tsv --plain --text text --tokens {tokens} -o m.json"))
            .ok();
        assert_eq!(sandbox.run("inspect m.json --json").json()["features"], 8);
    }
    let predict = |name: &str, options: &str| {
        sandbox.run(&format!("train {name}.tsv --plain --text text {options} -o m.json")).ok();
        sandbox.run(&format!("predict m.json {name}.txt"))
    };
    for name in ["turkish", "invisible"] {
        let found = predict(name, "--tokens unicode").numbers("p_spam");
        assert!(
            found.len() > 2 && found[0] > 0.5 && found.iter().all(|&other| other == found[0]),
            "{name}: {found:?}"
        );
    }
    for name in ["emoji", "apostrophe"] {
        let found = predict(name, "--tokens unicode").column("prediction");
        assert_ne!(found[0], found[1]);
    }
    assert_eq!(predict("stopwords", "--stop-words don't,won't,The").numbers("p_a"), [0.5]);
}

#[test]
fn limits_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        let rows: String = (0..2_501).map(|class| format!("{name}{class},{class}\n")).collect();
        sandbox
            .pipe(
                format!("y,x\n{rows}"),
                &format!(
                    "train - --type y=category --type x=number --model gaussian -o {name}.json"
                ),
            )
            .ok();
    }
    let before = sandbox.read("a.json");
    sandbox.run("merge a.json b.json -o a.json").fails(&["classes"]);
    assert_eq!(sandbox.read("a.json"), before);
    sandbox.run("cv --repeats 65535").fails(&["repeats"]);
    let values = (1..=400).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
    sandbox.run(&format!("sweep --alphas {values} --thresholds {values}")).fails(&["settings"]);
    sandbox.run("sweep house_votes.csv --thresholds 0,2").fails(&["2"]);
}

#[cfg(unix)]
#[test]
fn a_model_is_written_where_and_as_it_should_be() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    symlink("target.json", sandbox.path("link.json")).unwrap();
    sandbox.run("train fruit.csv -o link.json").ok();
    assert!(sandbox.path("link.json").is_symlink());
    assert_eq!(sandbox.path("target.json").metadata().unwrap().permissions().mode() & 0o111, 0);
    let (before, data) =
        (sandbox.read("fruit.csv"), std::fs::File::open(sandbox.path("fruit.csv")).unwrap());
    assert!(
        !sandbox.command("train - -o fruit.csv").stdin(data).output().unwrap().status.success()
    );
    assert_eq!(sandbox.read("fruit.csv"), before);
}

#[test]
fn labels_stay_text() {
    let (sandbox, rows) = (
        Sandbox::new(),
        format!("y,x\n{}", "$5 off,1\n$5 off,2\n\x1b[2J,5\n\x1b[2J,7\n".repeat(5)),
    );
    let printed =
        sandbox.pipe(&rows, "cv - --false-positive-rate 0.1").prints("--positive '$5 off'").out;
    sandbox.pipe(&rows, "train - -o m.json").ok();
    assert!(!(printed + &sandbox.pipe(&rows, "predict m.json -").ok().out).contains('\x1b'));
}
