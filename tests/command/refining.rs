//! Refined models of files: what must not fool them, and how they go on learning.

use rand::Rng;

use crate::{generated::*, sandbox::*};

fn loss(sandbox: &Sandbox, training: &str, test: &str) -> f64 {
    sandbox.run(&format!("train {training} -o m.json")).ok();
    sandbox.run(&format!("evaluate m.json {test} --json")).json()["log_loss"].as_f64().unwrap()
}

fn largest_gap(ours: &[f64], theirs: &[f64]) -> f64 {
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn copies_weights_and_order_change_next_to_nothing() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(1);
    let rows = generator.noisy(300);
    sandbox.write("fresh.csv", table(NOISY_HEADER, generator.noisy(1_000)));
    sandbox.write("once.csv", table(NOISY_HEADER, &rows));
    sandbox.write("reversed.csv", table(NOISY_HEADER, rows.iter().rev()));
    sandbox.write("twice.csv", table(NOISY_HEADER, rows.iter().chain(&rows)));
    sandbox.write("weights.csv", table("y,a,b,c,d,n", rows.iter().map(|row| format!("{row},2"))));
    let [once, reversed, twice, weighted] =
        ["once.csv", "reversed.csv", "twice.csv", "weights.csv --weight n"].map(|file| {
            assert!(loss(&sandbox, file, "fresh.csv") < 0.6, "{file}");
            sandbox.run("predict m.json fresh.csv").numbers("p_q")
        });
    assert_eq!(once, reversed);
    assert_eq!(twice, weighted);
    assert!(largest_gap(&once, &twice) < 0.01);
}

#[test]
fn near_copies_of_a_group_are_not_memorised() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(2);
    let mut visits = Vec::new();
    for (patient, row) in generator.noisy(120).iter().enumerate() {
        let means: Vec<f64> = row[2..].split(',').map(|cell| cell.parse().unwrap()).collect();
        for _ in 0..4 {
            visits.push(format!("{},{},p{patient}", &row[..1], generator.numbers(&means, 0.02)));
        }
    }
    sandbox.write("first.csv", table("y,a,b,c,d,patient", visits.iter().step_by(4)));
    sandbox.write("visits.csv", table("y,a,b,c,d,patient", visits));
    sandbox.write("fresh.csv", table(NOISY_HEADER, generator.noisy(1_000)));
    let of_first_visits = loss(&sandbox, "first.csv --ignore patient", "fresh.csv");
    let grouped = loss(&sandbox, "visits.csv --group patient", "fresh.csv");
    assert!(grouped < of_first_visits + 0.05, "{grouped} beside {of_first_visits}");
    assert!(loss(&sandbox, "visits.csv --ignore patient", "fresh.csv") > 0.8);
    let validated = sandbox.run("cv visits.csv --group patient --folds 3 --json").json();
    assert!(validated["log_loss"].as_f64().unwrap() < 0.69);
}

#[test]
fn people_who_share_a_row_are_not_taken_for_copies() {
    let sandbox = Sandbox::new();
    sandbox.write("counts.csv", "y,colour,n\np,red,90\nq,red,10\np,blue,30\nq,blue,70\n");
    sandbox.run("train counts.csv --weight n -o m.json").ok();
    let found = sandbox.pipe("colour\nred\nblue\n", "predict m.json -").numbers("p_q");
    assert!(largest_gap(&found, &[0.1, 0.7]) < 0.05, "{found:?}");
}

#[test]
fn every_rare_category_is_learned() {
    let sandbox = Sandbox::new();
    let row = |index: usize| format!("{},s{}", ["p", "q"][index % 2], index % 1_000);
    sandbox.write("sellers.csv", table("y,seller", (0..3_000).map(row)));
    sandbox.run("train sellers.csv -o m.json").ok();
    assert_eq!(sandbox.run("evaluate m.json sellers.csv --json").json()["accuracy"], 1.0);
}

#[test]
fn gaps_cost_no_more_than_in_the_plain_model() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(3);
    let mut row = |class: usize, blank: f64| {
        let shared = 2.0 * class as f64 + 0.5 * generator.normal();
        let cell = |_| {
            if generator.0.gen_bool(blank) {
                String::new()
            } else {
                generator.numbers(&[shared], 0.5)
            }
        };
        format!("{},{}", ["a", "b", "c"][class], (0..6).map(cell).collect::<Vec<_>>().join(","))
    };
    let class = |index: usize| [0, 0, 0, 0, 0, 0, 1, 1, 1, 2][index % 10];
    let header = "y,u,v,w,x,z,t";
    sandbox.write("full.csv", table(header, (0..600).map(|index| row(class(index), 0.0))));
    sandbox.write("blanks.csv", table(header, (0..600).map(|index| row(class(index), 0.7))));
    let plain = loss(&sandbox, "full.csv --model binned", "blanks.csv");
    assert!(loss(&sandbox, "full.csv", "blanks.csv") < plain + 0.02);
    let empty = sandbox.pipe("u,v,w,x,z,t\n,,,,,\n1,,,,,\n", "predict m.json -").numbers("p_a");
    assert!((empty[0] - 0.6).abs() < 1e-9);

    // Dream has 56 Adelie, 68 Chinstrap and no Gentoo.
    sandbox.run("train penguins.csv -o m.json").ok();
    let header = sandbox.read("penguins.csv").lines().next().unwrap().to_string();
    let dream = format!("{header}\n,Dream,,,,,,\n");
    for (class, share) in [("p_Adelie", 0.45), ("p_Chinstrap", 0.55), ("p_Gentoo", 0.0)] {
        assert!(
            largest_gap(&sandbox.pipe(&dream, "predict m.json -").numbers(class), &[share]) < 0.1
        );
    }
}

#[test]
fn reasons_are_dates_words_and_categories_with_their_columns() {
    let sandbox = Sandbox::new();
    let day = |index: usize| {
        let (label, year) = [("p", 2023), ("q", 2024)][index / 150];
        format!("{label},{year}-{:02}-{:02}", 1 + index % 12, 1 + index % 25)
    };
    sandbox.write("days.csv", table("y,day", (0..300).map(day)));
    sandbox.run("train days.csv -o m.json").ok();
    sandbox.run("predict m.json days.csv --explain 1").prints("day 2024-");

    sandbox.write("mail.csv", table("y,text", Generator::new(4).messages(100)));
    sandbox.run("train mail.csv --refine --model complement -o m.json").notes("multinomial");
    let run = sandbox.pipe("claim your lottery jackpot today", "predict m.json - --explain 5");
    assert!(!run.prints("jackpot (+").out.contains('‹'));

    let either = |index: usize| {
        let switches = [index.is_multiple_of(5), (index / 5).is_multiple_of(5)].map(usize::from);
        format!(
            "{},{},{}",
            ["p", "q"][switches[0] ^ switches[1]],
            ["u", "v"][switches[0]],
            ["s", "t"][switches[1]]
        )
    };
    sandbox.write("either.csv", table("y,a,b", (0..500).map(either)));
    sandbox.run("train either.csv -o m.json").ok();
    let both = || sandbox.pipe("a,b\nv,t\n", "predict m.json - --explain 3");
    let mut names = ["reason_1", "reason_2"].map(|name| both().column(name)[0][..5].to_string());
    names.sort();
    assert_eq!(names, ["a = v", "b = t"]);
    assert!(!both().out.contains("reason_3"));
}

#[test]
fn names_of_rows_get_a_note() {
    let sandbox = Sandbox::new();
    let rows = Generator::new(5).noisy(60);
    let named = rows.iter().enumerate().map(|(index, row)| format!("{row},scan of row{index}"));
    sandbox.write("names.csv", table("y,a,b,c,d,name", named));
    sandbox.run("train names.csv -o m.json").notes("\"name\" differ only in their numbers");
}

#[test]
fn a_saved_table_learns_new_categories_and_classes_but_does_not_forget() {
    let sandbox = Sandbox::new();
    let rows = |class: &str, town: &str| vec![format!("{class},{town}"); 30];
    sandbox.write("first.csv", table("y,town", [rows("p", "Ayr"), rows("q", "Ely")].concat()));
    sandbox.write("later.csv", table("y,town", [rows("n", "Bath"), rows("q", "Deal")].concat()));
    for model in ["m.json", "m.tally"] {
        sandbox.run(&format!("train first.csv -o {model}")).ok();
        sandbox.run(&format!("learn {model} later.csv")).notes("a new class");
        let run = sandbox.pipe("town\nAyr\nBath\nDeal\nEly\n", &format!("predict {model} -"));
        assert_eq!(run.column("prediction"), ["p", "n", "q", "q"]);
    }
    sandbox.run("forget m.json later.csv").fails(&["refined", "--plain"]);
}

#[test]
fn refined_tables_merge_whatever_the_order_of_their_columns_and_categories() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(7);
    // No column tells by itself: the sign of x means the opposite in every other town.
    let mut rows = |towns: &[&'static str]| -> Vec<(&str, &str, f64)> {
        let row = |index: usize| {
            let (town, x) = (towns[index % towns.len()], generator.normal());
            (if (x > 0.0) == (town.len() == 3) { "p" } else { "q" }, town, x)
        };
        (0..600).map(row).collect()
    };
    let in_order = |(y, town, x)| format!("{y},{town},{x:.3}");
    let turned = |(y, town, x)| format!("{y},{x:.3},{town}");
    sandbox.write(
        "north.csv",
        table("y,town,x", rows(&["Ely", "Bath", "Deal", "Rye"]).into_iter().map(in_order)),
    );
    sandbox.write(
        "south.csv",
        table("y,x,town", rows(&["Ayr", "Bath", "Ely", "York"]).into_iter().map(turned)),
    );
    let all = ["Ayr", "Bath", "Deal", "Ely", "Rye", "York"];
    sandbox.write("all.csv", table("y,town,x", rows(&all).into_iter().map(in_order)));
    let accuracy = |model: &str| {
        sandbox.run(&format!("evaluate {model} all.csv --json")).json()["accuracy"]
            .as_f64()
            .unwrap()
    };
    sandbox.run("train north.csv -o north.tally").ok();
    for options in ["", "--like north.tally"] {
        sandbox.run(&format!("train south.csv {options} -o south.json")).ok();
        sandbox.run("merge north.tally south.json -o both.tally").notes("1200 rows");
        // Each shard can only guess in two towns of the six.
        assert!(accuracy("north.tally").max(accuracy("south.json")) < 0.9);
        assert!(accuracy("both.tally") > 0.96, "{}", accuracy("both.tally"));
    }
    sandbox.run("learn both.tally all.csv").notes("1800 rows");
}

#[test]
fn a_text_beside_columns_has_one_reason() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(8);
    let rows =
        generator.messages(200).into_iter().map(|row| format!("{row},{:.2}", generator.normal()));
    sandbox.write("notes.csv", table("y,note,x", rows));
    sandbox.run("train notes.csv -o m.json").ok();
    let run = || sandbox.pipe("note,x\nthe lottery jackpot,1\n", "predict m.json - --explain 5");
    let reason = &run().column("reason_1")[0];
    assert!(["note: ", "lottery", "jackpot"].iter().all(|part| reason.contains(part)), "{reason}");
    assert_eq!(run().column("reason_3"), [""]);
}

#[test]
fn no_bin_straddles_the_gap_between_two_classes() {
    let sandbox = Sandbox::new();
    let mut generator = Generator::new(9);
    let row = |index: usize| {
        format!(
            "{},{:.3}",
            ["a", "b"][index % 2],
            (index % 2 * 10) as f64 + generator.0.r#gen::<f64>()
        )
    };
    sandbox.write("apart.csv", table("y,x", (0..60).map(row)));
    assert_eq!(sandbox.run("cv apart.csv --json").json()["accuracy"], 1.0);
}

#[test]
fn refined_texts_merge_forget_and_prune() {
    let sandbox = Sandbox::new();
    sandbox.write("first.csv", table("y,text", Generator::new(6).messages(60)));
    let bills =
        (0..20).flat_map(|n| [format!("bill,invoice due number{n}"), format!("ham,lunch {n}")]);
    sandbox.write("second.csv", table("y,text", bills));
    let predict = |model: &str| {
        sandbox
            .pipe("invoice due\nlottery winner\n", &format!("predict {model} -"))
            .column("prediction")
    };
    let features = |model: &str| {
        sandbox.run(&format!("inspect {model} --json")).json()["features"].as_u64().unwrap()
    };
    sandbox.run("train first.csv -o first.tally").ok();
    sandbox.run("train second.csv --like first.tally -o second.json").ok();
    sandbox.run("merge first.tally second.json -o both.tally").ok();
    assert_eq!(predict("both.tally"), ["bill", "spam"]);
    sandbox.run("prune both.tally -o small.json").ok();
    assert!(features("small.json") < features("both.tally"));
    assert_eq!(predict("small.json"), ["bill", "spam"]);
    for model in ["both.tally", "small.json"] {
        sandbox.run(&format!("forget {model} second.csv")).notes("60 rows in 2 classes");
        assert_eq!(predict(model)[1], "spam");
    }
    assert_eq!(features("both.tally"), features("first.tally"));
}

#[test]
fn an_online_split_scores_each_row_by_the_earlier_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "y,town,when\np,Ayr,3\np,Ayr,1\nq,Ely,2\nq,Ely,4\n");
    sandbox.run("cv rows.csv --plain --split online --order when --predictions held.csv").ok();
    // The third in time has met one row of each class: (1 + 1) / (1 + 2) against 1 / (1 + 2).
    let held = sandbox.read("held.csv");
    let of_p: Vec<f64> =
        held.lines().skip(1).map(|line| line.split(',').nth(3).unwrap().parse().unwrap()).collect();
    assert!(largest_gap(&of_p[..3], &[2.0 / 3.0, 0.5, 1.0]) < 1e-12, "{held}");
}
