//! Scores and readings that must not be wrong in silence.

use crate::{generated::*, sandbox::*};

#[test]
fn a_column_of_counts_gives_the_scores_of_the_rows_written_out() {
    let sandbox = Sandbox::new();
    let counts = [("p,red", 90), ("q,red", 10), ("p,blue", 10), ("q,blue", 90)];
    sandbox.write("counted.csv", table("y,colour,n", counts.map(|(row, n)| format!("{row},{n}"))));
    sandbox.write("rows.csv", table("y,colour", counts.iter().flat_map(|&(row, n)| vec![row; n])));
    let both = |command: &str| {
        ["counted.csv --cases n", "rows.csv"]
            .map(|file| sandbox.run(&format!("{command} {file} --json")).json())
    };
    let [counted, written] = both("cv --plain --false-positive-rate 0.2");
    assert_eq!((&counted, &counted["accuracy"]), (&written, &0.9.into()));
    let [counted, written] = both("compare --folds 2")
        .map(|all| all["models"].as_array().unwrap().last().cloned().unwrap());
    assert_eq!((&counted["model"], &counted["p_value"]), (&"majority".into(), &written["p_value"]));
    assert!(counted["p_value"].as_f64().unwrap() < 1e-4);
    sandbox.run("train rows.csv -o m.json").ok();
    let [counted, written] = both("evaluate m.json");
    assert_eq!([&counted["rows"], &counted["correct"]], [&written["rows"], &written["correct"]]);

    sandbox.write("zeros.csv", "y,a,n\np,1,0\nq,2,0\np,3,0\nq,4,0\n");
    for command in ["cv --folds 2", "train -o m.json"] {
        sandbox.run(&format!("{command} zeros.csv --weight n")).fails(&["weight of every row"]);
    }
}

#[test]
fn a_time_is_read_whole_or_refused() {
    let sandbox = Sandbox::new();
    // In UTC these are 09:00, 08:00, 11:00 and 10:00.
    let times = ["13T01:00-08:00", "13T17:00+09:00", "13T11:00Z", "13 10:00"];
    let rows =
        times.iter().zip(["p", "q", "p", "q"]).map(|(time, y)| format!("{y},u,2024-01-{time}"));
    sandbox.write("t.csv", table("y,a,when", rows));
    sandbox.run("cv t.csv --order when --folds 3 --predictions out.csv").ok();
    let folds: Vec<String> = sandbox
        .read("out.csv")
        .lines()
        .skip(1)
        .map(|line| format!("{}{}", &line[..1], &line[line.len() - 1..]))
        .collect();
    assert_eq!(folds, ["21", "43", "52"]);
    sandbox.run("train t.csv --type when=date -o m.json").ok();
    let same = sandbox
        .pipe("a,when\nu,2024-01-13T09:00Z\nu,2024-01-13T18:00+09:00\n", "predict m.json -")
        .numbers("p_p");
    assert_eq!(same[0], same[1]);
    for cell in ["01/02/2024 02:00:00 PM", "2024-01-13 02:00 PST", "2024-01-13T02:00[Asia/Tokyo]"] {
        sandbox.write("t.csv", format!("y,a,when\np,u,{cell}\nq,v,{cell}\np,u,{cell}\n"));
        sandbox.run("cv t.csv --order when --folds 2").fails(&["line 2", cell]);
    }
}

#[test]
fn the_positive_class_and_unknown_labels_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", table(NOISY_HEADER, Generator::new(1).noisy(100)));
    sandbox.run("train f.csv -o m.json").ok();
    for command in [
        "predict m.json f.csv --threshold 0.2",
        "cv f.csv --false-positive-rate 0.1",
        "train f.csv --false-positive-rate 0.1 -o other.json",
        "sweep f.csv --criterion f1 --folds 2",
        "compare f.csv --criterion f1 --folds 2",
    ] {
        sandbox.run(command).notes("class \"q\" (--positive");
        assert!(!sandbox.run(&format!("{command} --positive p")).ok().err.contains("--positive"));
    }
    sandbox.run("evaluate m.json f.csv").prints("(of class q)");
    let models =
        &sandbox.run("compare f.csv --criterion f1 --positive p --folds 2 --json").json()["models"];
    assert_eq!(models[0]["criterion_value"], models[0]["per_class"][0]["f1"]);
    let run = sandbox.pipe("y,a,b,c,d\n0,1,1,1,1\n1,2,2,2,2\n", "evaluate m.json -");
    assert!(!run.notes("does not know the labels \"0\", \"1\"").err.contains("warning"));
}

#[test]
fn compare_names_models_and_files_as_they_can_be_used() {
    let sandbox = Sandbox::new();
    let row = |index: usize| {
        format!(
            "{},{},{}",
            index % 2,
            1 + index % 7,
            if index.is_multiple_of(25) { index } else { 0 }
        )
    };
    sandbox.write("may{1,2}.csv", table("y,a,b", (0..100).map(row)));
    sandbox.run("cv may{1,2}.csv --plain").notes("chose the auto model");
    sandbox
        .run("compare may{1,2}.csv --folds 2")
        .notes("untuned")
        .prints("\nauto ")
        .prints("tally train 'may{1,2}.csv'");
}

#[cfg(target_os = "linux")]
fn limited(sandbox: &Sandbox, limits: &str, arguments: &str) -> String {
    let script = format!("{limits}; RAYON_NUM_THREADS=2 {TALLY} {arguments}");
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &script]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_keeps_the_old_file_and_too_little_memory_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.run("train penguins.csv -o m.json").ok();
    for command in
        ["cv penguins.csv --predictions", "cv penguins.csv --report", "inspect m.json --figure"]
    {
        sandbox.write("old", "old");
        assert!(
            limited(&sandbox, "trap '' XFSZ; ulimit -f 2", &format!("{command} old"))
                .contains("too large")
        );
        assert_eq!(sandbox.read("old"), "old");
    }
    let header = (0..200).fold("y".to_string(), |header, column| format!("{header},x{column}"));
    sandbox.write(
        "many.csv",
        table(
            &header,
            (0..1_500)
                .map(|row| format!("c{}{}", row % 500, format!(",{}.5", row % 9).repeat(200))),
        ),
    );
    assert!(
        limited(&sandbox, "ulimit -v 4000000", "train many.csv --model binned -o m.json")
            .contains("memory")
    );
}

#[test]
fn a_guess_from_the_first_rows_gives_way_to_the_whole_file() {
    let sandbox = Sandbox::new();
    let padding = "x".repeat(6_000);
    let dose = |row: usize| {
        format!("c{},{},{padding}", row % 100, if row == 900 { "Steady" } else { "No" })
    };
    sandbox.write("late.csv", table("y,dose,padding", (0..1_000).map(dose)));
    sandbox.run("train late.csv --ignore padding -o m.json").notes("100 classes");
    sandbox.run("inspect m.json").prints("category column dose: \"No\", \"Steady\"");
    sandbox.write(
        "free.csv",
        table("y,a,padding", (0..400).map(|row| format!("one of {row},{},{padding}", row % 3))),
    );
    sandbox
        .run("train free.csv --label y --ignore padding -o m.json")
        .fails(&["free text", "400 values"]);
}

#[test]
fn what_cannot_be_read_well_gets_a_message() {
    let sandbox = Sandbox::new();
    let mut rows = Generator::new(2).noisy(40);
    rows[9] = "q,1e160,0,0,0".into();
    sandbox.write("huge.csv", table(NOISY_HEADER, rows));
    for command in ["train --plain -o m.json", "cv --plain", "compare --folds 2"] {
        sandbox.run(&format!("{command} huge.csv")).fails(&["line 11, column \"a\"", "too large"]);
    }
    sandbox.run("train huge.csv -o m.json").ok();

    sandbox
        .pipe(b"y,x\nma\xb3y,1\ndu\xbfy,2\n", "train - -o m.json")
        .notes("only a guess")
        .notes("--encoding");
    let tags = ["soup", "wine", "\"soup,wine\"", "\"wine,soup\""]
        .map(|tags| format!("{tags},how to make it"));
    sandbox.pipe(table("tags,text", tags), "train - -o m.json").notes("look like lists");

    sandbox.pipe(table("y,text", Generator::new(3).messages(10)), "train - -o m.json").ok();
    sandbox.pipe("y,text\nspam,इनाम मुफ़्त\n", "learn m.json -").ok();
    assert!(sandbox.read("m.json").contains("मुफ़्त"));
    sandbox.pipe("y,text\nspam,中奖免费领取现金\n", "learn m.json -").notes("train again");
}

#[test]
fn a_stream_is_read_as_a_file_is_and_goes_on_after_a_bad_row() {
    let sandbox = Sandbox::new();
    let sizes = "y,size,town\np,1.0,u\np,1.2,v\nq,2.0,u\nq,1.9,v\n";
    sandbox.pipe(sizes, "train - -o m.json").ok();
    for (text, options) in [
        ("size\ttown\n1,5\tu\n1,250\tu\n2,0\tv\n", ""),
        ("size;town\r\n2;u\r\n1,5;u\r\n", ""),
        ("Sizes of May\nsize,town\n1.0,u\n2.0,v\n", "--skip 1"),
        ("\u{feff}town,id,size\ru,\"a\rb\",1.0\rv,c,2.0", "--id id"),
        ("1.0,u\n2.0,v\n", ""),
    ] {
        let [file, stream] = ["", "--stream"]
            .map(|how| sandbox.pipe(text, &format!("predict m.json - {options} {how}")).ok().out);
        assert_eq!(file, stream);
    }
    for text in [
        &b"size,town\n1.0,u\n1.2x,u\n2.0,v\n"[..],
        b"size;town\n1,1;u\n1.25;u\n2,0;v\n",
        b"size,town\n1.0,u\n\"1,u\n2.0,v\n",
        b"size,town\n1.0,u\n1,\xb3\n2.0,v\n",
    ] {
        let run = sandbox.pipe(text, "predict m.json - --stream").notes("line 3");
        assert_eq!(run.column("prediction"), ["p", "", "q"]);
    }
    sandbox
        .pipe("y,text\nham,środę późno tak\nspam,wyślij pieniądze już\n", "train - -o m.json")
        .ok();
    let polish = b"wy\x9clij pieni\xb9dze\n";
    assert_eq!(
        sandbox.pipe(polish, "predict m.json - --stream").notes("--encoding").column("prediction"),
        [""]
    );
    assert_eq!(
        sandbox
            .pipe(polish, "predict m.json - --stream --encoding windows-1250")
            .column("prediction"),
        ["spam"]
    );
}
