//! `learn` as people use it: one class at a time, only the mistakes, or a class that is new.
//! Each model is held against Bayes' rule for the distribution that generated its rows.

use rand::Rng;

use crate::{generated::*, sandbox::*};

const MAIL: Topics = Topics { names: &["ham", "spam"], length: 40 };
const TICKETS: Topics = Topics { names: &["bill", "ship", "tech", "jobs"], length: 12 };

fn figure(sandbox: &Sandbox, rows: &str, name: &str) -> f64 {
    sandbox.run(&format!("evaluate m.tally {rows} --json")).json()[name].as_f64().unwrap()
}

#[track_caller]
fn assert_near(sandbox: &Sandbox, rows: &str, best: f64, gap: f64) {
    let found = figure(sandbox, rows, "accuracy");
    assert!(found > best - gap, "{found} where {best} is possible");
}

fn message(row: &str) -> String {
    format!("Subject: news\n\n{}\n\n", row.split_once(',').unwrap().1)
}

/// Writes a mailbox of one class, and returns its rows.
fn mailbox(sandbox: &Sandbox, generator: &mut Generator, name: &str, count: usize) -> Vec<String> {
    let rows = MAIL.rows(generator, &[name.split('.').next().unwrap()], count);
    let entry =
        |row: &String| format!("From a@example.org Mon Jan  1 00:00:00 2024\n{}", message(row));
    sandbox.write(name, rows.iter().map(entry).collect::<String>());
    rows
}

const NEW_MAIL: &str = "--class ham=ham.new --class spam=spam.new";

/// A sandbox with [`NEW_MAIL`], and the best accuracy on that.
fn with_new_mail(generator: &mut Generator) -> (Sandbox, f64) {
    let sandbox = Sandbox::new();
    let rows = ["ham.new", "spam.new"].map(|name| mailbox(&sandbox, generator, name, 200));
    (sandbox, MAIL.best_accuracy(&rows.concat()))
}

#[test]
fn a_filter_learns_one_class_and_then_the_other() {
    let mut generator = Generator::new(1);
    let (sandbox, best) = with_new_mail(&mut generator);
    for [first, second] in [["ham", "spam"], ["spam", "ham"]] {
        for name in [first, second] {
            mailbox(&sandbox, &mut generator, &format!("{name}.old"), 200);
        }
        sandbox.run(&format!("train --class {first}={first}.old -o m.tally")).ok();
        sandbox.run(&format!("learn m.tally --class {second}={second}.old")).ok();
        assert_near(&sandbox, NEW_MAIL, best, 0.04);
    }
}

#[test]
fn a_filter_that_is_only_told_of_spam_keeps_the_good_mail() {
    let mut generator = Generator::new(2);
    let (sandbox, best) = with_new_mail(&mut generator);
    for name in ["ham.old", "spam.old"] {
        mailbox(&sandbox, &mut generator, name, 60);
    }
    sandbox.run("train --class ham=ham.old --class spam=spam.old -o m.tally").ok();
    for row in MAIL.rows(&mut generator, &["spam"], 30) {
        sandbox.pipe(message(&row), "learn m.tally --class spam=-").ok();
    }
    assert_near(&sandbox, NEW_MAIL, best, 0.08);
    mailbox(&sandbox, &mut generator, "spam.more", 300);
    sandbox.run("learn m.tally --class spam=spam.more").ok();
    // The priors are now 6.5 to 1 for spam, and the new mail is half and half.
    assert_near(&sandbox, NEW_MAIL, best, 0.12);
}

#[test]
fn a_text_model_learns_a_new_class_and_forgets_a_run_of_an_old_one() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(3);
    let mut write = |name: &str, topics: &[&str], count: usize| {
        let rows = TICKETS.rows(&mut generator, topics, count);
        sandbox.write(name, table("y,text", &rows));
        rows
    };
    write("old.csv", &TICKETS.names[..3], 900);
    write("jobs.csv", &["jobs"], 300);
    write("bills.csv", &["bill"], 900);
    let best = TICKETS.best_accuracy(&write("new.csv", TICKETS.names, 1_000));
    sandbox.run("train old.csv -o m.tally").ok();
    sandbox.run("learn m.tally jobs.csv").notes("a new class");
    assert_near(&sandbox, "new.csv", best, 0.05);
    sandbox.run("learn m.tally bills.csv").ok();
    assert_near(&sandbox, "new.csv", best, 0.1);
    sandbox.run("forget m.tally bills.csv").ok();
    assert_near(&sandbox, "new.csv", best, 0.05);
}

#[test]
fn a_correction_sticks_even_after_a_run_of_its_class() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(4);
    sandbox.write("old.csv", table("y,text", TICKETS.rows(&mut generator, TICKETS.names, 400)));
    sandbox.write("bills.csv", table("y,text", TICKETS.rows(&mut generator, &["bill"], 200)));
    sandbox.run("train old.csv -o m.tally").ok();
    sandbox.run("learn m.tally bills.csv").ok();
    let answer =
        |text: &str| sandbox.pipe(text, "predict m.tally -").column("prediction").remove(0);
    let texts = std::iter::repeat_with(|| TICKETS.text(&mut generator, "ship"));
    for text in texts.filter(|text| answer(text) == "ship").take(10) {
        sandbox.pipe(format!("y,text\nbill,{text}\n"), "learn m.tally -").ok();
        assert_eq!(answer(&text), "bill", "{text}");
    }
}

/// Each class is a standard normal around its centre.
const CENTRES: [(&str, [f64; 2]); 3] =
    [("legit", [0.0, 0.0]), ("fraud", [1.5, 1.0]), ("refund", [-1.0, 2.5])];

/// Writes so many payments of each class, and returns their rows.
fn payments(sandbox: &Sandbox, name: &str, seed: u64, counts: [usize; 3]) -> Vec<String> {
    let mut generator = Generator::new(seed);
    let classes = CENTRES.iter().zip(counts).flat_map(|(class, count)| vec![class; count]);
    let rows: Vec<String> = classes
        .map(|(name, centre)| format!("{name},{}", generator.numbers(centre, 1.0)))
        .collect();
    sandbox.write(name, table("y,a,b", &rows));
    rows
}

/// The accuracy of Bayes' rule, under priors in proportion to some counts.
fn best_accuracy(rows: &[String], counts: [usize; 3]) -> f64 {
    let is_right = |row: &&String| {
        let cells: Vec<&str> = row.split(',').collect();
        let score = |class: usize| {
            let off = |at: usize| cells[1 + at].parse::<f64>().unwrap() - CENTRES[class].1[at];
            (counts[class] as f64).ln() - (off(0).powi(2) + off(1).powi(2)) / 2.0
        };
        CENTRES[(0..3).max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap()].0 == cells[0]
    };
    rows.iter().filter(is_right).count() as f64 / rows.len() as f64
}

#[test]
fn a_table_learns_one_class_or_mostly_one() {
    let sandbox = Sandbox::new();
    payments(&sandbox, "old.csv", 1, [1_800, 200, 0]);
    let new = payments(&sandbox, "new.csv", 2, [2_700, 300, 0]);
    for legit in [0, 60] {
        payments(&sandbox, "more.csv", 3, [legit, 600, 0]);
        sandbox.run("train old.csv -o m.tally").ok();
        sandbox.run("learn m.tally more.csv").ok();
        assert_near(&sandbox, "new.csv", best_accuracy(&new, [1_800 + legit, 800, 0]), 0.03);
    }
}

#[test]
fn a_table_learns_a_class_that_its_fit_hardly_met() {
    let sandbox = Sandbox::new();
    let new = payments(&sandbox, "new.csv", 4, [1_000; 3]);
    for old in [[500, 500, 0], [500, 500, 2], [500, 0, 0]] {
        payments(&sandbox, "old.csv", 5, old);
        payments(&sandbox, "more.csv", 6, old.map(|count| 500 - count));
        sandbox.run("train old.csv -o m.tally").ok();
        sandbox.run("learn m.tally more.csv").ok();
        assert_near(&sandbox, "new.csv", best_accuracy(&new, [500; 3]), 0.02);
    }
}

#[test]
fn a_text_of_noise_beside_columns_stays_out_of_what_is_learned() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(7);
    for name in ["old.csv", "more.csv", "new.csv"] {
        let note = |row: String| {
            let text = TICKETS.text(&mut generator, "any");
            format!("{row},{text} ref {}", generator.0.gen_range(0..1_000_000))
        };
        let rows = Generator::new(name.len() as u64 + u64::from(name.as_bytes()[0])).noisy(1_500);
        sandbox.write(name, table("y,a,b,c,d,note", rows.into_iter().map(note)));
    }
    sandbox.run("train old.csv -o m.tally").ok();
    let before = figure(&sandbox, "new.csv", "log_loss");
    sandbox.run("learn m.tally more.csv").ok();
    let after = figure(&sandbox, "new.csv", "log_loss");
    assert!(after < before + 0.002 && after < 0.58, "{after} after {before}");
}

#[test]
fn a_column_in_other_units_is_refused_and_one_class_is_not() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(8);
    let mut write = |name: &str, classes: &[(&str, f64)], unit: f64| {
        let row = |&(class, mean): &(&str, f64)| {
            format!("{class},{:.3}", unit * mean * (1.0 + 0.2 * generator.normal()))
        };
        sandbox.write(name, table("y,spend", classes.iter().cycle().take(100).map(row)));
    };
    let both = [("small", 10.0), ("large", 5_000.0)];
    write("old.csv", &both, 1.0);
    write("cents.csv", &both[1..], 100.0);
    write("thousands.csv", &both[..1], 0.001);
    write("small.csv", &both[..1], 1.0);
    write("large.csv", &both[1..], 1.0);
    write("huge.csv", &[("huge", 1e7)], 1.0);
    for model in ["", "--plain", "--model binned"] {
        sandbox.run(&format!("train old.csv {model} -o m.json")).ok();
        let before = sandbox.read("m.json");
        for file in ["cents.csv", "thousands.csv"] {
            sandbox.run(&format!("learn m.json {file}")).fails(&[file, "\"spend\"", "--force"]);
        }
        assert_eq!(sandbox.read("m.json"), before);
        for file in ["small.csv", "large.csv", "cents.csv --force", "huge.csv"] {
            sandbox.run(&format!("learn m.json {file}")).ok();
        }
        sandbox.run("inspect m.json").prints("500 rows");
    }
}

#[test]
fn a_change_of_the_priors_does_not_move_the_rate_of_false_positives() {
    let sandbox = Sandbox::new();
    payments(&sandbox, "old.csv", 9, [1_800, 200, 0]);
    payments(&sandbox, "frauds.csv", 10, [0, 600, 0]);
    payments(&sandbox, "legit.csv", 11, [4_000, 0, 0]);
    for model in ["", "--plain"] {
        sandbox.run(&format!("train old.csv {model} --false-positive-rate 0.02 -o m.tally")).ok();
        sandbox.run("train frauds.csv --like m.tally -o frauds.tally").ok();
        let mut changes = vec!["learn m.tally frauds.csv"];
        if model == "--plain" {
            changes.extend(["merge m.tally frauds.tally -o m.tally", "forget m.tally frauds.csv"]);
        }
        for change in changes {
            sandbox.run(change).ok();
            let rate = 1.0 - figure(&sandbox, "legit.csv", "accuracy");
            assert!((0.008..0.04).contains(&rate), "{rate} after {change} {model}");
        }
    }
    sandbox.run("inspect m.tally").prints("0.02 on the rows that it was found on");
}
