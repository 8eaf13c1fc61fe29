//! A file as people really save it gives the model of a clean one, or a message that says why not.

use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::*;

const FRUIT: &str = include_str!("../fixtures/fruit.csv");

thread_local!(static SANDBOX: Sandbox = Sandbox::new());

fn train(file: impl AsRef<[u8]>, options: &str) -> Run {
    SANDBOX.with(|sandbox| sandbox.pipe(file, &format!("train - --plain -o - {options}")))
}

/// The saved model without the schema's positions.
#[track_caller]
fn model(run: Run) -> Value {
    let file = run.json();
    let columns: Vec<_> = file["schema"]["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| json!([column["type"], column["categories"]]))
        .collect();
    let body = file["model"].as_object().unwrap().values().next().unwrap();
    body.get("table")
        .or(body["text"].get("model"))
        .map(|model| {
            let mut model = model.clone();
            model["columns"] = columns.into();
            model
        })
        .unwrap()
}

#[track_caller]
fn assert_is_fruit(run: Run) {
    assert_eq!(model(run), model(train(FRUIT, "")));
}

#[test]
fn the_clean_file() {
    let fruit = model(train(FRUIT, ""));
    assert_eq!(
        [&fruit["classes"], &fruit["class_weights"], &fruit["feature_names"]],
        [&json!(["apple", "lemon"]), &json!([4.0, 4.0]), &json!(["grams", "colour", "ripe"])]
    );
    assert_eq!(
        fruit["columns"],
        json!([["number", []], ["category", ["green", "red", "yellow"]], ["flag", []]])
    );
    assert_eq!(
        [
            &fruit["tally"]["gaussian"]["stats"]["means"],
            &fruit["tally"]["bernoulli"]["stats"]["counts"]
        ],
        [&json!([[160.25], [105.125]]), &json!([[3.0], [1.0]])]
    );
}

#[test]
fn delimiters_quotes_and_gzip() {
    for delimiter in [";", "\t", "|", ", ", " ; "] {
        assert_is_fruit(train(FRUIT.replace(',', delimiter), ""));
    }
    assert_is_fruit(train(
        FRUIT.replace(",\n", ",NA\n").replace(',', "   ").replace('\n', " \n "),
        "",
    ));
    assert_is_fruit(train(map_rows(FRUIT, |_, cells| format!("\"{}\"", cells.join("\",\""))), ""));
    assert_is_fruit(train(FRUIT.replace(',', ":"), "--delimiter :"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(FRUIT.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_is_fruit(train(&gzip, ""));
    train(&gzip[..gzip.len() - 12], "").fails(&["standard input"]);
}

#[test]
fn spambase_with_and_without_its_header() {
    let spambase = include_str!("../../data/spambase.csv");
    let (clean, body) = (model(train(spambase, "")), spambase.split_once('\n').unwrap().1);
    assert_eq!(
        [&clean["feature_names"][22], &clean["feature_names"][27], &clean["class_weights"]],
        [&json!("000"), &json!("650"), &json!([2788.0, 1813.0])]
    );
    assert_eq!(model(train(body.replace(',', " "), ""))["tally"], clean["tally"]);
    for first in [0, 1] {
        let numbered = (first..first + 49)
            .map(|number: usize| number.to_string())
            .collect::<Vec<_>>()
            .join(",");
        assert_eq!(
            model(train(format!("{numbered}\n{body}"), "").notes("--no-header"))["tally"],
            clean["tally"]
        );
    }
    assert_eq!(
        model(train("1,2,3\n0,5,5\n1,6,7\n", "--no-header"))["class_weights"],
        json!([1.0, 2.0])
    );
    assert_eq!(model(train("7,8\n0,5\n1,6\n", "--header"))["feature_names"], json!(["8"]));
    assert_eq!(
        model(train("class,2019,2020\na,1,5\nb,2,6\na,3,7\nb,4,9\n", ""))["classes"],
        json!(["a", "b"])
    );
}

#[test]
fn encodings_and_line_endings() {
    for text in [
        format!("\u{feff}{FRUIT}"),
        FRUIT.replace('\n', "\r\n"),
        FRUIT.replace('\n', "\r"),
        FRUIT.trim_end().into(),
    ] {
        assert_is_fruit(train(text, ""));
    }
    let accented = FRUIT.replace("lemon", "limón €");
    let clean = model(train(&accented, ""));
    for (mark, order) in
        [("\u{feff}", u16::to_le_bytes as fn(u16) -> _), ("\u{feff}", u16::to_be_bytes)]
    {
        assert_eq!(
            model(train(
                format!("{mark}{accented}").encode_utf16().flat_map(order).collect::<Vec<_>>(),
                ""
            )),
            clean
        );
    }
    let unmarked: Vec<u8> = accented.encode_utf16().flat_map(u16::to_le_bytes).collect();
    train(&unmarked, "").fails(&["line 1", "--encoding", "utf-16le"]);
    assert_eq!(model(train(&unmarked, "--encoding utf-16le")), clean);
    let western = encoding_rs::WINDOWS_1252.encode(&accented).0;
    assert_eq!(model(train(&western, "").notes("Windows-1252")), clean);
    assert_eq!(model(train(accented.replacen('ó', "o\u{301}", 3), "")), clean);
    train(&western, "--encoding utf-8").fails(&["line 6", "--encoding"]);
    train([accented.as_bytes(), b"lim\xf3n,1,red,no\n"].concat(), "")
        .fails(&["line 10", "--encoding"]);
    train(b"PK\x03\x04", "").fails(&["save the table as CSV"]);
}

#[test]
fn the_empty_row_under_a_title_is_not_scored() {
    let sandbox = Sandbox::new();
    sandbox.pipe(FRUIT, "train - -o fruit.json").ok();
    let rows = FRUIT.split_once('\n').unwrap().1;
    let predict = |file: &str| sandbox.pipe(file, "predict fruit.json -").ok().out;
    assert_eq!(predict(&format!("Fruit survey,,,\n,,,\n{rows}")), predict(rows));
}

#[test]
fn titles_blank_rows_and_margins() {
    assert_is_fruit(
        train(format!("Fruit survey\nExported 2024-01-02, by the shop\n\n{FRUIT}"), "")
            .notes("skipped 2 title rows"),
    );
    assert_is_fruit(
        train(format!("Fruit survey,,,\n,,,\n{FRUIT},,,\n\n"), "").notes("skipped 1 title row"),
    );
    assert_is_fruit(train(format!("sep=;\n{}", FRUIT.replace(',', ";")), ""));
    assert_is_fruit(train(FRUIT.replace('\n', ",,\n\n"), ""));
    assert_is_fruit(train(format!("a,b,c,d\n{FRUIT}"), "--skip 1"));
    assert_is_fruit(
        train(FRUIT.replace("lemon,100", "fruit,grams,colour,ripe\nlemon,100"), "")
            .notes("repeating the header, first on line 6"),
    );
    train(format!("{}Total,901,,\n", FRUIT.repeat(3)), "")
        .notes("class \"Total\" has a single row, on line 28");
}

#[test]
fn numbers_missing_values_and_flags() {
    assert_is_fruit(train(FRUIT.replace(',', ";").replace('.', ","), ""));
    assert_is_fruit(train(
        FRUIT.replace("170", " 1.7e2 ").replace("100", "+100.").replace("90", "90000e-3"),
        "",
    ));
    for marker in ["", "N/A", "NaN", "?", "null", "na"] {
        assert_is_fruit(train(FRUIT.replace("NA", marker), ""));
    }
    assert_is_fruit(train(FRUIT.replace("NA", "999"), "--missing 999"));
    assert_eq!(
        model(train(FRUIT.replace("green", "None"), ""))["columns"][1][1],
        json!(["None", "red", "yellow"])
    );
    for (yes, no) in [("Y", "n"), ("TRUE", "False"), ("YES", "NO"), ("1", "0")] {
        assert_is_fruit(train(FRUIT.replace("yes", yes).replace(",no", &format!(",{no}")), ""));
    }
    train("k,x\na,\"1,234\"\nb,\"5,678\"\n", "").fails(&["line 2, column \"x\"", "--decimal"]);
    assert_eq!(
        model(train("k,x\na,$12\nb,$15\na,$12\n", "")),
        model(train("k,x\na,12\nb,15\na,12\n", ""))
    );
}

/// Rust's own parser is the plain twin of the short cut for numbers.
#[test]
fn numbers_are_read_to_the_last_bit() {
    let cells: Vec<String> = (1..3_000_u64)
        .map(|n| format!("{:.*}", n as usize % 17, (n * 2_654_435_761 % 1_000_003) as f64 / 997.0))
        .collect();
    let file: String = cells.iter().map(|cell| format!("a,{cell}\n")).collect();
    let table = linfa_tally::input::Input::new("numbers", file.as_bytes(), Default::default())
        .read_table()
        .unwrap();
    assert_eq!(
        table.dataset.records.column(0).to_vec(),
        cells.iter().map(|cell| cell.parse::<f64>().unwrap()).collect::<Vec<_>>()
    );
}

#[test]
fn spellings_of_one_value() {
    let spelled = FRUIT
        .replacen("apple", "Apple", 1)
        .replacen("lemon", "LEMON ", 1)
        .replacen("red", "RED", 1);
    assert_is_fruit(
        train(&spelled, "")
            .notes("read \"Apple\" as \"apple\"")
            .notes("\"RED\" as \"red\" (--keep-case"),
    );
    assert_eq!(
        model(train(&spelled, "--keep-case"))["classes"],
        json!(["Apple", "apple", "LEMON", "lemon"])
    );
    assert_eq!(
        model(train("k,x\n10,1\n1.0,2\n1,3\n2,5\n1.0,4\n", "").notes("\"1.0\" as \"1\""))["classes"],
        json!(["1", "2", "10"])
    );
    train(FRUIT.replacen("red", "red.", 1), "").notes("\"red.\" and \"red\" are kept apart");
}

#[test]
fn a_bad_cell_or_row_is_named() {
    train(FRUIT.replace("170", "\"12,5x\""), "").fails(&[
        "standard input, line 3, column \"grams\"",
        "\"12,5x\"",
        "--type 2=category",
    ]);
    train(FRUIT.replace("170", "inf"), "").fails(&["line 3", "\"inf\" is not a finite number"]);
    assert_eq!(
        model(train(FRUIT.replace("170", "12x"), "--type grams=category"))["columns"][0][0],
        "category"
    );
    train(FRUIT.replace("170,", ""), "").fails(&["line 3", "expected 4 cells, found 3"]);
    train(FRUIT.replace("170", "17,0"), "").fails(&["line 3", "expected 4 cells, found 5"]);
    train(FRUIT.replace("170", "\"170"), "--quotes standard").fails(&["line 3", "never closes"]);
    train("", "").fails(&["no rows"]);
}

#[test]
fn a_row_without_a_label_is_counted() {
    let file = format!("{FRUIT},1,red,no\nNA,2,red,no\n");
    assert_is_fruit(train(&file, "").notes("skipped 2 rows without a label, first on line 10"));
    assert_eq!(
        SANDBOX
            .with(|sandbox| sandbox.pipe(&file, "predict mixed.json -"))
            .column("prediction")
            .len(),
        10
    );
}

#[test]
fn ids_and_indexes_are_left_out() {
    for name in ["id,", "Unnamed: 0,", ",", "\"\",", ""] {
        let indexed = map_rows(
            FRUIT,
            |row, cells| if row == 0 { name.into() } else { format!("{row},") } + &cells.join(","),
        );
        assert_is_fruit(train(indexed, "").notes("left out as an id or index"));
    }
    let with_id = map_rows(FRUIT, |row, cells| {
        format!(
            "{},{}",
            cells.join(","),
            if row == 0 { "user_id".into() } else { format!("u{row}") }
        )
    });
    assert_is_fruit(train(&with_id, "").notes("\"user_id\""));
    assert_eq!(
        model(train(&with_id, "--type user_id=category --ignore 2"))["feature_names"],
        json!(["colour", "ripe", "user_id"])
    );
}

#[test]
fn messages_with_quotes_and_commas() {
    let lines = [
        ("spam", "\"Win a prize, call now"),
        ("ham", "see you at lunch"),
        ("ham", "he said, well, \"no thanks\""),
        ("spam", "free money now"),
    ];
    let file = |head: &str, line: fn(&str, &str) -> String| {
        lines.iter().fold(head.to_string(), |file, (label, text)| file + &line(label, text) + "\n")
    };
    let clean = model(train(
        file("label,text\n", |label, text| format!("{label},\"{}\"", text.replace('"', "\"\""))),
        "",
    ));
    assert_eq!([&clean["class_weights"], &clean["features"]], [&json!([2.0, 2.0]), &json!(15)]);
    assert_eq!(model(train(file("", |label, text| format!("{label}\t{text}")), "")), clean);
    assert_eq!(
        model(train(file("text\tlabel\n", |label, text| format!("{text}\t{label}")), "")),
        clean
    );
    assert_eq!(
        model(
            train(file("label,text\n", |label, text| format!("{label},{text}")), "")
                .notes("2 messages whole")
        ),
        clean
    );
    assert_eq!(model(train(file("", |label, text| format!("{label},{text}")), "")), clean);
    assert_eq!(
        model(train(
            file("v1,v2,,\n", |label, text| format!("{label},{},,", text.replace('"', ""))),
            ""
        )),
        clean
    );
    for delimiter in [",", "\t"] {
        let broken = file("", |label, text| {
            format!("{label}|\"{}\"", text.replace('"', "").replacen(' ', "\n", 2))
        });
        assert_eq!(model(train(broken.replace('|', delimiter), "")), clean);
    }
    // These two quotes pair up, which is valid CSV but may be an accident.
    let paired = "spam,\"win a prize\nham,see you at five\"\nham,lunch is at noon\nspam,free money for you\n";
    assert_eq!(model(train(paired, "").notes("--quotes line"))["class_weights"], json!([1.0, 2.0]));
    assert_eq!(model(train(paired, "--quotes line"))["class_weights"], json!([2.0, 2.0]));
    train("text,label\nhello there, my friend,ham\nwin a prize,spam\nsee you soon,ham\n", "")
        .fails(&["line 2", "found 3"]);
}

#[test]
fn a_wordy_column_does_not_swallow_the_next() {
    let rows = "a,New York,\nb,Los Angeles,5\na,New York,7\nb,Los Angeles,6\nb,New York,2\n";
    for head in ["", "k,home town,size\n", "Towns, and their sizes\nk,town,size\n"] {
        let columns = &model(train(format!("{head}{rows}"), ""))["columns"];
        assert_eq!(
            columns,
            &json!([["category", ["Los Angeles", "New York"]], ["number", []]]),
            "{head}"
        );
    }
}

#[test]
fn quoted_lines_survive_the_cuts_between_chunks() {
    let file = format!("k,note,x\r\n{}", "a,\"one,\r\n\"\"two\"\"\",1\r\nb,é,2\r\n".repeat(60_000));
    let learned = model(train(&file, "--label k"));
    assert_eq!(
        [&learned["class_weights"], &learned["columns"][0][1]],
        [&json!([60_000.0, 60_000.0]), &json!(["one,\n\"two\"", "é"])]
    );
    train(file + "b,é,x\r\n", "--label k").fails(&["line 180002"]);
}

#[test]
fn scoring_matches_columns_by_name() {
    let predict = |file: &str, options: &str| {
        SANDBOX.with(|sandbox| sandbox.pipe(file, &format!("predict mixed.json - {options}")))
    };
    let expected = predict(FRUIT, "").ok().out;
    for file in [
        map_rows(FRUIT, |_, cells| [cells[3], cells[0], "extra", cells[2], cells[1]].join(";")),
        map_rows(FRUIT, |_, cells| cells[1..].join(",").to_uppercase()),
        FRUIT.split_once('\n').unwrap().1.into(),
        map_rows(FRUIT.split_once('\n').unwrap().1, |_, cells| cells[1..].join(",")),
    ] {
        assert_eq!(predict(&file, "").ok().out, expected, "{file}");
    }
    predict("grams,ripe\n100,yes\n", "")
        .fails(&["lacks the model's column \"colour\"", "--ignore"]);
    let missing = predict("grams,colour,ripe\n130,,yes\n", "").ok().out;
    assert_eq!(predict("grams,ripe\n130,yes\n", "--ignore colour").ok().out, missing);
    assert_eq!(
        predict("grams,colour,ripe\n130,mauve,yes\n", "")
            .notes("1 cell with a category that the model has not seen")
            .out,
        missing
    );
}

#[test]
fn messages_to_score_need_no_label() {
    let predict = |file: &str, options: &str| {
        SANDBOX
            .with(|sandbox| sandbox.pipe(file, &format!("predict text.json - {options}")))
            .numbers("p_spam")
    };
    let expected = predict("spam\tfree, free, win\nham\t\"meeting at two\n", "");
    assert!(expected[0] > 0.5 && expected[1] < 0.5);
    assert_eq!(predict("free, free, win\n\"meeting at two\n", ""), expected);
    assert_eq!(
        predict("n,body\n1,\"free, free, win\"\n2,meeting at two\n", "--text body"),
        expected
    );
}

#[test]
fn labels_that_are_no_classes() {
    let penguins = include_str!("../../data/penguins.csv");
    train(penguins, "--label bill_length_mm").fails(&[
        "column \"bill_length_mm\"",
        "continuous numbers",
        "--label",
    ]);
    train(penguins, "--label body_mass_g").fails(&["--label"]);
    train("0.31,1\n2.75,0\n1.5,1\n", "").fails(&["--label"]);
    assert_eq!(model(train(penguins, "--label year"))["classes"], json!(["2007", "2008", "2009"]));
}

#[test]
fn limits() {
    train("a".repeat(17 << 20), "").fails(&["line 1", "limit of 16 MiB"]);
    train(format!("a{}\n", ",1".repeat(100_000)), "").fails(&["100001 columns", "limit is 100000"]);
    train(format!("a{}\n", ",1".repeat(150_000)), "").fails(&["150001 columns"]);
    let classes: String = (0..5_001).map(|class| format!("c{class},1\n").repeat(3)).collect();
    train(classes, "").fails(&["over 5000 classes", "--label"]);
}
