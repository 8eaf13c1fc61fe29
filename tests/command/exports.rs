//! Tables as real programs export them. All rows are generated, and each file is compared with a clean
//! one that holds the same values.

use rand::{Rng, seq::SliceRandom};
use serde_json::{Value, json};

use crate::{
    generated::{Generator, table},
    sandbox::{Run, Sandbox},
};

const HEADER: &str = "label,spend,calls,plan";

/// Only `spend` tells much.
struct Customer {
    label: &'static str,
    spend: u32,
    calls: u32,
    plan: &'static str,
}

fn customers(count: usize) -> Vec<Customer> {
    let mut generator = Generator::new(1);
    let customer = |_| {
        let (label, mean) = *[("stay", 1500.0), ("leave", 900.0)].choose(&mut generator.0).unwrap();
        let spend = (mean + 250.0 * generator.normal()).max(100.0) as u32;
        let plan = *["basic", "plus", "pro"].choose(&mut generator.0).unwrap();
        Customer { label, spend, calls: generator.0.gen_range(0..8), plan }
    };
    (0..count).map(customer).collect()
}

fn file(header: &str, row: impl Fn(usize, &Customer) -> String) -> String {
    table(header, customers(200).iter().enumerate().map(|(index, customer)| row(index, customer)))
}

/// The clean file with `spend` written in another way.
fn spelled(delimiter: &str, spend: impl Fn(usize, u32) -> String) -> String {
    file(&HEADER.replace(',', delimiter), |index, own| {
        let spend = format!("\"{}\"", spend(index, own.spend));
        [own.label, &spend, &own.calls.to_string(), own.plan].join(delimiter)
    })
}

fn clean() -> String {
    file(HEADER, |_, own| format!("{},{},{},{}", own.label, own.spend, own.calls, own.plan))
}

fn grouped(number: u32, separator: &str) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{}{separator}{:03}", number / 1000, number % 1000),
    }
}

fn json_lines(object: impl Fn(usize, &Customer) -> Value) -> String {
    file("", |index, own| object(index, own).to_string()).trim_start().into()
}

thread_local!(static SANDBOX: Sandbox = Sandbox::new());

fn run(file: impl AsRef<[u8]>, arguments: &str) -> Run {
    SANDBOX.with(|sandbox| sandbox.pipe(file, arguments))
}

fn cv(file: impl AsRef<[u8]>, options: &str) -> Run {
    run(file, &format!("cv - --folds 4 --json {options}"))
}

/// The log loss depends on every value of every row.
#[track_caller]
fn loss(file: impl AsRef<[u8]>, options: &str) -> f64 {
    cv(file, &format!("--model mixed {options}")).json()["log_loss"].as_f64().unwrap()
}

#[track_caller]
fn assert_same(file: impl AsRef<[u8]>, expected: &str) {
    approx::assert_relative_eq!(loss(file, ""), loss(expected, ""), max_relative = 1e-9);
}

#[track_caller]
fn accuracy(file: &str, options: &str) -> f64 {
    cv(file, options).json()["accuracy"].as_f64().unwrap()
}

#[track_caller]
fn schema(file: impl AsRef<[u8]>, options: &str) -> Value {
    run(file, &format!("train - -o - {options}")).json()["schema"].take()
}

/// Each feature as `name: type`.
#[track_caller]
fn columns(file: &str, options: &str) -> Vec<String> {
    let describe = |column: &Value| {
        let [name, kind] = ["name", "type"].map(|field| column[field].as_str().unwrap());
        format!("{name}: {kind}")
    };
    schema(file, options)["columns"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_clean_file_prints_no_note() {
    let messages = table("label,text", Generator::new(1).messages(40));
    let objects = json_lines(|_, own| json!({"label": own.label, "spend": own.spend}));
    for file in [clean(), messages, objects, spelled(",", |_, spend| format!("${spend}"))] {
        assert_eq!(cv(&file, "").ok().err, "");
        assert!(run(&file, "train - -o m.json").ok().err.starts_with("wrote"));
        for command in ["evaluate m.json -", "predict m.json -", "predict m.json - --stream"] {
            assert_eq!(run(&file, command).ok().err, "", "{command}");
        }
    }
}

#[test]
fn the_label_is_named_so_or_is_the_only_end_that_could_be() {
    let label_of = |header: &str, first: fn(usize) -> String| {
        let rows =
            file(header, |index, own| format!("{},{},{}", first(index), own.spend, own.label));
        run(rows.trim_start(), "train - --plain -o -")
    };
    let gender = |index: usize| ["F", "M"][index % 2].to_string();
    for name in ["label", "Class", "TARGET", "y"] {
        assert_eq!(
            label_of(&format!("gender,spend,{name}"), gender).json()["schema"]["label"],
            name
        );
    }
    label_of("gender,spend,Churn", gender).fails(&["\"gender\", \"Churn\"", "--label"]);
    label_of("class,spend,target", gender).fails(&["\"class\", \"target\"", "--label"]);
    let age = |index: usize| (20 + index % 50).to_string();
    assert_eq!(label_of("age,spend,Churn", age).json()["schema"]["label"], "Churn");
    assert_eq!(label_of("", age).json()["schema"]["label_position"], 3);
    assert_eq!(label_of("", gender).json()["schema"]["label_position"], 1);

    let points = file("kind,x,y", |index, own| format!("{},{},{index}.5", own.label, own.spend));
    assert_eq!(schema(points, "--plain")["label"], "kind");
    let measured = file("kind,target", |index, own| format!("{},{index}.5", own.label));
    cv(measured, "").fails(&["\"target\"", "continuous"]);
}

#[test]
fn every_column_is_used_unless_a_text_is_named() {
    let noted = file("label,spend,note", |index, own| {
        format!("{},{},we rang and left a message for number {index}", own.label, own.spend)
    });
    let titled = file("label,title,calls", |index, own| {
        format!("{0},word{index} {0}{1},{2}", own.label, index % 5, own.calls)
    });
    let planned = noted
        .replace("label,", "label,plan,")
        .replace("stay,", "stay,pro,")
        .replace("leave,", "leave,pro,");
    cv(&planned, "--model bernoulli").ok();
    cv(&planned, "--model gaussian").fails(&["line 2, column \"plan\"", "--model mixed"]);
    for model in ["", "--plain"] {
        assert_eq!(columns(&noted, model), ["spend: number", "note: text"]);
        assert_eq!(columns(&noted, &format!("{model} --text note")), ["note: text"]);
        assert_eq!(columns(&noted, &format!("{model} --text note --all-columns")).len(), 2);
        assert!(accuracy(&noted, model) > 0.8 && accuracy(&titled, model) > 0.95);
    }
}

#[test]
fn ids_and_codes_are_told_from_amounts() {
    let header = "label,AMOUNT_PAID,customerID,phone,zip_code,branch,one_padded";
    let rows = file(header, |index, own| {
        let [paid, id] = [1000 * own.spend as usize + index, 7 * index];
        let (zip, branch) = (10001 + 137 * (index % 20), 60 * (index % 20));
        let padded = format!("{}{}", if index == 9 { "0" } else { "" }, own.spend);
        format!("{},{paid},{id},555.010.{},{zip},{branch:04},{padded}", own.label, 1000 + index)
    });
    let expected =
        ["AMOUNT_PAID: number", "zip_code: category", "branch: category", "one_padded: number"];
    assert_eq!(columns(&rows, "--plain"), expected);
    cv(rows, "").notes("left out as an id or index: \"customerID\", \"phone\"");
}

/// The label follows the year.
fn dated(written: impl Fn(usize, usize, usize) -> String) -> String {
    file("label,signup,calls", |index, own| {
        let year = 2022 + usize::from(own.label == "stay");
        format!("{},\"{}\",{}", own.label, written(year, 1 + index % 12, 1 + index % 25), own.calls)
    })
}

#[test]
fn a_date_is_the_same_moment_in_any_form() {
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let iso = dated(|year, month, day| format!("{year}-{month:02}-{day:02}"));
    assert!(accuracy(&iso, "") > 0.95 && accuracy(&iso, "--plain") > 0.9);
    let forms: [fn(usize, usize, usize) -> String; 11] = [
        |year, month, day| format!("{month}/{day}/{year}"),
        |year, month, day| format!("{day:02}/{month:02}/{}", year - 2000),
        |year, month, day| format!("{day:02}.{month:02}.{year}"),
        |year, month, day| format!("{year}/{month}/{day}"),
        |year, month, day| format!("Friday, {day}th {} {year}", MONTHS[month - 1]),
        |year, month, day| format!("{day:02}-{}-{}", MONTHS[month - 1], year - 2000),
        |year, month, day| format!("{} {day}, {year}", MONTHS[month - 1]),
        |year, month, day| format!("{year}-{month:02}-{day:02} 02:00:00 +0200"),
        |year, month, day| format!("{year}-{month:02}-{day:02} 00:00:00 UTC"),
        |year, month, day| format!("{month}/{day}/{year} 0:00:00"),
        |year, month, day| format!("{month}/{day}/{year} 12:00 AM"),
    ];
    for form in forms {
        assert_same(dated(form), &iso);
        assert_eq!(loss(dated(form), "--order signup"), loss(&iso, "--order signup"));
    }
}

#[test]
fn an_unclear_date_is_refused_until_an_option_or_the_model_settles_it() {
    let unclear = dated(|year, month, day| format!("{}/{month}/{year}", 1 + day % 12));
    for options in ["", "--order signup"] {
        cv(&unclear, options).fails(&["line 2, column \"signup\"", "\"2/1/202", "--dates dmy"]);
    }
    let iso = dated(|year, month, day| format!("{year}-{month:02}-{:02}", 1 + day % 12));
    assert_eq!(loss(&unclear, "--dates dmy"), loss(&iso, ""));
    run(&unclear, "train - --dates dmy -o m.json").ok();
    assert_eq!(run(&unclear, "predict m.json -").ok().out, run(&iso, "predict m.json -").ok().out);
    let short = dated(|year, month, day| format!("{}-{month:02}-{day:02}", year - 2000));
    cv(short, "").fails(&["line 2", "--dates"]);
    let zoned = dated(|year, month, day| format!("{year}-{month:02}-{day:02} 10:00 PST"));
    cv(zoned, "").fails(&["line 2", "time zone as an offset"]);
    let mixed = "label,day\na,13/1/2024\nb,14/1/2024\na,1/15/2024\n";
    cv(mixed, "").fails(&["line 4", "another order"]);
}

#[test]
fn a_refined_model_uses_the_weekday_and_the_hour_where_they_tell() {
    // 1 July 2024 was a Monday.
    let row = |index: usize, is_busy: fn(usize, usize) -> bool| {
        let (day, hour) = (index % 31, index % 24);
        let label = if is_busy(day % 7, hour) { "busy" } else { "calm" };
        format!("{label},2024-07-{:02} {hour:02}:30 +0900", day + 1)
    };
    let weekends = table("label,at", (0..300).map(|index| row(index, |weekday, _| weekday >= 5)));
    let evenings = table("label,at", (0..300).map(|index| row(index, |_, hour| hour >= 18)));
    for (rows, reason) in [(weekends, "at (weekday) = Sunday"), (evenings, "at (hour)")] {
        assert!(accuracy(&rows, "") > 0.98);
        run(&rows, "train - -o m.json").ok();
        run(&rows, "predict m.json - --explain 1").prints(reason);
        assert_eq!(run(rows.replace("2024-07", "2025-08"), "predict m.json -").ok().err, "");
        assert_eq!(schema(&rows, "")["columns"][1]["categories"][0], "Monday");
        assert_eq!(columns(&rows, "--plain"), ["at: date"]);
        // `compare` reads once, and still gives a plain model its own columns.
        let models = run(&rows, "compare - --folds 4 --json").json()["models"].take();
        let mixed = models.as_array().unwrap().iter().find(|own| own["model"] == "mixed").unwrap();
        assert_eq!(mixed["log_loss"], loss(&rows, ""));
    }
}

#[test]
fn a_number_is_read_in_any_dress() {
    type Dress = fn(u32) -> String;
    let dresses: [(&str, Dress); 9] = [
        (",", |spend| format!("${}.00", grouped(spend, ","))),
        (";", |spend| format!("{},00 €", grouped(spend, "."))),
        (",", |spend| format!("CHF {}", grouped(spend, "'"))),
        (",", |spend| format!("{spend} kWh")),
        (",", |spend| format!("{}%", 100 * spend)),
        (",", |spend| grouped(spend, ",")),
        (";", |spend| grouped(spend, ".")),
        (",", |spend| grouped(spend, ".")),
        (";", |spend| grouped(spend, "\u{202f}")),
    ];
    run(clean(), "train - -o clean.json").ok();
    let expected = run(clean(), "predict clean.json -").ok().out;
    for (delimiter, dress) in dresses {
        let rows = spelled(delimiter, |_, spend| dress(spend));
        run(&rows, "train - -o m.json").ok();
        assert_eq!(run(&rows, "predict m.json -").ok().out, expected, "{}", dress(1234));
        assert_eq!(run(&rows, "predict m.json - --stream").ok().out, expected, "{}", dress(1234));
        if !rows.contains("kWh") {
            assert_eq!(run(&rows, "predict clean.json -").ok().out, expected, "{}", dress(1234));
        }
    }
    let debts = |written: Dress| spelled(",", |_, spend| written(spend));
    let expected = schema(debts(|spend| format!("-${spend}")), "--plain");
    assert_eq!(schema(debts(|spend| format!("(${spend})")), "--plain"), expected);
    run(debts(|spend| format!("(${spend})")), "train - --plain -o m.json").ok();
    run("spend,calls,plan\n-900,1,pro\n", "predict m.json -").prints("\nleave,");
}

#[test]
fn an_unclear_number_is_refused_and_the_model_remembers_the_option() {
    let german = spelled(";", |_, spend| grouped(1000 + spend, "."));
    cv(&german, "").fails(&["line 2, column \"spend\"", "fraction or thousands", "--decimal"]);
    run(&german, "train - --decimal , -o m.json").ok();
    let plain = spelled(",", |_, spend| (1000 + spend).to_string());
    let expected = run(&plain, "evaluate m.json -").ok().out;
    assert_eq!(run(&german, "evaluate m.json -").ok().out, expected);
    // A number of JSON has no thousands, whatever the model was trained on.
    let answer =
        |spend: Value| run(json!({"spend": spend}).to_string(), "predict m.json -").ok().out;
    assert_eq!(answer(json!("2.500")), answer(json!(2500)));
    assert_eq!(answer(json!(2.501)), answer(json!("2,501")));

    let units =
        spelled(",", |index, spend| format!("{spend} {}", if index == 7 { "g" } else { "kg" }));
    cv(units, "").fails(&["line 9", "unit, \"kg\""]);
    let shortened =
        spelled(",", |index, spend| format!("{spend}{}", if index < 50 { "" } else { "k" }));
    cv(shortened, "").fails(&["line 52", "k\" is not a finite number"]);
}

#[test]
fn errors_and_placeholders_among_numbers_are_gaps() {
    let with = |gap: &str| {
        spelled(",", |index, spend| if index % 5 < 3 { gap.into() } else { spend.to_string() })
    };
    for gap in ["#DIV/0!", "#VALUE!", "-", "—", ".", "unknown"] {
        assert_same(with(gap), &with(""));
    }
    let names = clean().replace("basic", "unknown").replace("plus", "-");
    assert_eq!(schema(names, "")["columns"][2]["categories"], json!(["-", "pro", "unknown"]));
}

#[test]
fn a_word_that_recurs_among_numbers_is_a_value_and_a_stray_one_an_error() {
    // Only the word tells.
    let rain = file("label,rain", |index, own| match own.label {
        "stay" => "stay,T".into(),
        _ => format!("leave,0.{index}1"),
    });
    for model in ["", "--plain"] {
        assert_eq!(columns(&rain, model), ["rain: number", "rain is T: flag"]);
        assert_eq!(accuracy(&rain, model), 1.0);
    }
    run(&rain, "train - -o m.json").notes("\"T\" as a value of its own");
    assert_eq!(run("t\n0.5\n", "predict m.json -").column("prediction"), ["stay", "leave"]);
    assert_eq!(
        columns(&clean().replace(",7,", ",7+,"), "")[1..3],
        ["calls: number", "calls is 7+: flag"]
    );
    cv(clean() + "stay,12O4,1,pro\n", "").fails(&["line 202, column \"spend\"", "\"12O4\""]);
}

#[test]
fn one_run_names_every_column_that_needs_settling() {
    let row = |index: usize| {
        let [size, depth] = [(5, "big"), (90_000, "deep")].map(|(at, word)| match index == at {
            true => word.into(),
            false => format!("{}.25", index % 97),
        });
        format!("{},{size},1/{}/2024,{depth}", ["p", "q"][index % 2], 1 + index % 12)
    };
    cv(table("label,size,day,depth", (0..100_000).map(row)), "--plain").fails(&[
        "line 3, column \"day\"",
        "line 7, column \"size\": \"big\"",
        "line 90002, column \"depth\": \"deep\"",
    ]);
}

#[test]
fn late_rows_change_the_guess_in_a_pipe_as_in_a_file() {
    let padding = "x".repeat(1_000);
    for (early, late, expected) in [
        (
            (|index| format!("1/{}/2024", 1 + index % 12)) as fn(usize) -> String,
            (|index| format!("{}/1/2024", 13 + index % 9)) as fn(usize) -> String,
            vec!["x: date"],
        ),
        (|index| format!("{}.5", index % 50), |_| "T".into(), vec!["x: number", "x is T: flag"]),
        (|_| "none".into(), |index| format!("{index}.5"), vec!["x: number", "x is none: flag"]),
        (
            |index| format!("9{:04}", index % 50),
            |index| format!("0{:04}", index % 50),
            vec!["x: category"],
        ),
    ] {
        let row = |index: usize| {
            let cell = if index < 1_600 { early(index) } else { late(index) };
            format!("{},{cell},{padding}", ["p", "q"][index % 2])
        };
        let rows = table("label,x,padding", (0..1_700).map(row));
        assert_eq!(columns(&rows, "--plain --ignore padding"), expected);
    }
    let late_key = format!(
        "{}{}\n",
        format!("{{\"y\":1,\"x\":2,\"pad\":\"{padding}\"}}\n").repeat(1_600),
        json!({"y": 0, "z": 3})
    );
    assert_eq!(columns(&late_key, "--plain --ignore pad"), ["x: number", "z: number"]);
}

#[test]
fn the_encoding_is_what_chardetng_says() {
    let cities = ["Białystok", "Gdańsk", "Wrocław", "Łódź"];
    let rows = file("label,city", |index, own| format!("{},{}", own.label, cities[index % 4]));
    let polish = encoding_rs::WINDOWS_1250.encode(&rows).0;
    assert_eq!(schema(polish, "")["columns"][0]["categories"], json!(cities));
}

#[test]
fn titles_footers_and_totals_are_no_data() {
    let spend: u32 = customers(200).iter().map(|own| own.spend).sum();
    for (above, below) in [
        ("2024,,,\n", String::new()),
        ("Who,Use,,\n", String::new()),
        ("# made by the shop, in May, for us, alone\n", String::new()),
        ("", "\nReport made on 1 May 2024\n".into()),
        ("", "Source: the shop,,,\n,,,\n".into()),
        ("", "\nRows,200\n".into()),
        ("", format!("Total,{spend},3.5,\n\nAll figures in dollars\n")),
    ] {
        let rows = format!("{above}{}{below}", clean());
        assert_same(&rows, &clean());
        cv(rows, "").notes("skipped");
    }
    let hash = file("# of calls,spend,label", |_, own| {
        format!("{},{},{}", own.calls, own.spend, own.label)
    });
    assert_eq!(columns(&hash, ""), ["# of calls: number", "spend: number"]);
    let ticked = file("name,a,b,c,d,e,label", |index, own| {
        format!("n{index},{0}x{1},{2}", &",,,,"[..index % 5], &",,,,"[index % 5..], own.label)
    });
    assert_eq!(cv(ticked, "").json()["rows"], 200);
    // These are rows that were cut short, or that stand within the table.
    cv(clean() + "stay,12\n", "").fails(&["line 202", "found 2"]);
    cv(clean() + "Second page\nstay,900,1,pro\n", "").fails(&["line 202", "found 1"]);
}

#[test]
fn a_whole_sheet_of_empty_rows_below_the_table_is_not_scored() {
    run(clean(), "train - --plain -o m.json").ok();
    let sheet = clean() + &format!("{}\n", ",".repeat(19)).repeat(1_000_000);
    assert_eq!(run(sheet, "predict m.json -").column("prediction").len(), 200);
}

#[test]
fn a_bad_quote_costs_no_row() {
    let note = |index: usize| {
        format!("{},\"first line of {index}\nsecond, of it\"", ["p", "q"][index % 2])
    };
    let notes = table("label,text", (0..40).map(note));
    let found = cv(notes.clone() + "p,\"she said \"hi\" to me\"\n", "").json();
    assert_eq!([&found["rows"], &found["classes"]], [&json!(41), &json!(["p", "q"])]);
    cv(notes + "p,\"first line\nthen, she said \"hi\" to me\"\n", "").fails(&["line 82", "quote"]);
}

#[test]
fn json_is_a_table_in_any_form() {
    let flat = |_, own: &Customer| json!({"label": own.label, "calls": own.calls, "plan": own.plan, "spend": own.spend});
    let lines = json_lines(flat);
    let objects: Vec<Value> =
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let nested = json_lines(
        |_, own| json!({"label": own.label, "plan": own.plan, "usage": {"calls": own.calls, "spend": own.spend}}),
    );
    let truths = json_lines(|index, own| {
        let mut object = flat(index, own);
        let stays = own.label == "stay";
        object["label"] = if index % 2 == 0 { json!(stays) } else { json!(u8::from(stays)) };
        object
    });
    for rows in [
        serde_json::to_string_pretty(&objects).unwrap(),
        serde_json::to_string(&objects).unwrap(),
        format!("// exported\n{lines}"),
        nested.clone(),
        truths,
    ] {
        assert_same(rows, &clean());
    }
    assert_eq!(columns(&nested, "")[2], "usage.spend: number");
    let cased = json_lines(|_, own| json!({"label": own.label, "T": own.spend, "t": own.calls}));
    assert_eq!(columns(&cased, ""), ["T: number", "t: number"]);
    cv(lines.replacen("\"basic\"", "NaN", 1), "").fails(&["null in place of NaN"]);
    cv(&lines[..lines.len() - 9], "").fails(&["line 200", "not a JSON object"]);
}

#[test]
fn a_key_that_the_model_does_not_know_is_named() {
    let with_id = json_lines(
        |index, own| json!({"id": index, "label": own.label, "spend": own.spend, "calls": own.calls}),
    );
    run(with_id, "train - -o m.json").ok();
    let rows = "{\"id\": 7, \"calls\": 1}\n{\"spend_usd\": 900, \"calls\": 1}\n{\"SPEND\": 900, \"calls\": 1, \"more\": 2}\n";
    run(rows, "predict m.json -").fails(&["line 2", "\"spend_usd\"", "\"SPEND\" is absent"]);
    let answers =
        run(rows, "predict m.json - --stream").notes("\"spend_usd\"").column("prediction");
    assert!(!answers[0].is_empty() && answers[1..] == ["", "leave"], "{answers:?}");
    run(rows, "predict m.json - --ignore spend_usd").ok();
    run(clean(), "learn m.json -").notes("does not use \"plan\"");
}

#[test]
fn a_later_file_does_not_change_its_mind_about_a_cell() {
    run(dated(|year, month, day| format!("{month}/{day}/{year}")), "train - -o m.json").ok();
    let answers = |rows: &str| run(format!("signup,calls\n{rows}"), "predict m.json - --stream");
    let expected = answers("2022-01-13,1\n2023-02-01,1\n").ok().out;
    assert_eq!(answers("13/1/2022,1\n1/2/2023,1\n").ok().out, expected);
    // The first was answered as the model's own dates are written.
    let late = answers("1/2/2023,1\n13/1/2022,1\n").notes("--dates");
    assert_eq!(late.column("prediction"), ["stay", ""]);
}
