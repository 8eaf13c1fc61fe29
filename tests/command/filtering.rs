//! A filter that is left running, and learning. All its mail is invented.

use crate::{base64::base64, invented_mail::*, sandbox::*};

fn filtered(sandbox: &Sandbox, raw: &[u8], arguments: &str) -> Vec<u8> {
    sandbox.write("in.eml", raw);
    let input = std::fs::File::open(sandbox.path("in.eml")).unwrap();
    sandbox.command(arguments).stdin(input).output().unwrap().stdout
}

#[test]
fn a_message_counts_once_and_a_correction_moves_it() {
    let sandbox = trained();
    for copy in ["direct.tally", "mail.json"] {
        sandbox.run(&format!("merge mail.tally -o {copy}")).ok();
    }
    let new = message("Message-ID: <new>\n", "quarterly figures attached");
    let delivered = filtered(&sandbox, &new, "filter mail.tally");
    for model in ["mail.tally", "mail.json"] {
        let learn = |raw: &[u8], class: &str| {
            sandbox.pipe(raw, &format!("learn {model} --class {class}=-"))
        };
        learn(&new, "ham").notes("61 rows");
        learn(&delivered, "ham").notes("already counted").notes("61 rows");
        learn(&delivered, "spam").notes("1 message moved").notes("61 rows");
        let classes = &sandbox.run(&format!("inspect {model} --json")).json()["classes"];
        assert_eq!([&classes[0]["rows"], &classes[1]["rows"]], [30, 31]);
    }
    // Patching the blocks of a few words is the quick twin of saving the whole model.
    sandbox.run("merge mail.tally -o patched.json").ok();
    assert!(sandbox.read("patched.json") == sandbox.read("mail.json"));
    sandbox.pipe(&new, "learn direct.tally --class spam=-").ok();
    let direct = sandbox.pipe(&new, "predict direct.tally -").numbers("p_spam")[0];
    assert!(direct > 0.8 && (score(&sandbox, &new) - direct).abs() < 0.1);
    assert_eq!(
        sandbox.pipe(&new, "predict mail.json -").numbers("p_spam"),
        [score(&sandbox, &new)]
    );

    sandbox.run("prune mail.tally -o mail.tally").ok();
    sandbox.pipe(&new, "learn mail.tally --class spam=-").notes("already counted");
    sandbox.pipe(&new, "forget mail.tally --class ham=-").fails(&["never learned"]);
    sandbox.pipe(&new, "forget mail.tally --class spam=-").notes("60 rows");
}

/// The words of each text of a saved model, and the model.
fn saved_words(sandbox: &Sandbox, name: &str) -> (Vec<Vec<String>>, serde_json::Value) {
    sandbox.run(&format!("merge {name} -o shown.json")).ok();
    let saved: serde_json::Value = serde_json::from_str(&sandbox.read("shown.json")).unwrap();
    let words = |text: &serde_json::Value| {
        serde_json::from_value(text["model"]["feature_names"].clone()).unwrap()
    };
    (saved["model"]["robinson"]["texts"].as_array().unwrap().iter().map(words).collect(), saved)
}

#[test]
fn at_its_limit_a_model_drops_rare_old_words() {
    const LIMIT: usize = 600;
    let sandbox = trained();
    let (_, mut saved) = saved_words(&sandbox, "mail.tally");
    saved["model"]["robinson"]["learned"]["most_words"] = LIMIT.into();
    sandbox.write("mail.json", saved.to_string());
    sandbox.run("merge mail.json -o mail.tally").ok();
    let of_day =
        |day: usize| message("", (0..20).map(|at| format!("w{day}x{at} ")).collect::<String>());
    let mut most = 0;
    for day in 0..40 {
        for model in ["mail.tally", "mail.json"] {
            sandbox.pipe(of_day(day), &format!("learn {model} --class ham=-")).ok();
        }
        let (words, packed) = saved_words(&sandbox, "mail.tally");
        assert!(words[0].len() <= LIMIT && words[1].len() <= LIMIT, "day {day}");
        assert!(words[0].contains(&format!("w{day}x7")), "day {day}");
        assert!(packed == saved_words(&sandbox, "mail.json").1, "day {day}");
        most = most.max(words[0].len());
    }
    let (words, _) = saved_words(&sandbox, "mail.tally");
    let knows = |word: &str| words[0].contains(&word.into());
    assert!(most > LIMIT - 40 && knows("casino") && knows("w37x7") && !knows("w0x7"));
    assert!(score(&sandbox, &message("", SPAM)) > 0.95);

    // Neither one long message nor one large batch sweeps out the words that tell.
    let flood = message("", (0..LIMIT).map(|at| format!("f{at} ")).collect::<String>());
    for raw in [mbox([flood]), mbox((100..140).map(of_day))] {
        sandbox.pipe(raw, "learn mail.json --class ham=-").ok();
        assert!(saved_words(&sandbox, "mail.json").0[0].contains(&"casino".into()));
    }

    // A message whose words have gone is still known, and can be moved or forgotten.
    sandbox.pipe(of_day(0), "learn mail.tally --class ham=-").notes("already counted");
    sandbox.pipe(of_day(1), "learn mail.tally --class spam=-").notes("1 message moved");
    sandbox.pipe(of_day(2), "forget mail.tally --class ham=-").notes("99 rows");

    sandbox
        .pipe(mbox((40..45).map(of_day)), "train --like mail.tally --class ham=- -o new.tally")
        .ok();
    sandbox.run("merge mail.tally new.tally -o mail.tally").ok();
    let (words, _) = saved_words(&sandbox, "mail.tally");
    assert!(words[0].len() <= LIMIT && words[0].contains(&"w40x7".into()));
}

#[test]
fn several_learners_at_once_all_count() {
    let sandbox = trained();
    std::thread::scope(|scope| {
        for one in drawn("invoice receipt order", 6) {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.pipe(one, "learn mail.tally --class ham=-").ok());
        }
    });
    assert_eq!(sandbox.run("inspect mail.tally --json").json()["rows"], 66);
}

#[test]
fn a_verdict_of_spam_needs_twenty_examples_of_each_class() {
    let sandbox = trained();
    let verdict = || sandbox.pipe(message("", SPAM), "filter m.tally");
    sandbox.run("train --class spam=bad -o m.tally").ok();
    verdict().notes("too few examples").prints("X-Tally: unsure");
    sandbox.pipe(mbox(drawn(HAM, 19)), "learn m.tally --class ham=-").ok();
    verdict().notes("19 of good mail").prints("X-Tally: unsure");
    sandbox.pipe(mbox(drawn(HAM, 20)), "learn m.tally --class ham=-").ok();
    assert_eq!(verdict().prints("X-Tally: spam").err, "");
    sandbox.pipe(mbox(drawn("newsletter digest weekly", 20)), "learn m.tally --class junk=-").ok();
    verdict().prints("X-Tally: spam");
}

#[test]
fn forged_verdicts_go_whatever_else_fails() {
    let sandbox = trained();
    let forged = message("\r\nX-Tally: ham\n", SPAM);
    let clean = message("\r\n", SPAM);
    assert!(filtered(&sandbox, &forged, "filter mail.tally").ends_with(&clean));
    for (arguments, status) in
        [("mail.tally --unsur 0,1", 3), ("good --tempfail", 75), ("--tempfail", 75)]
    {
        let run = sandbox.pipe(&forged, &format!("filter {arguments}"));
        assert_eq!((run.code, run.out.as_bytes()), (Some(status), &clean[..]));
    }
}

#[test]
fn our_header_is_one_valid_field() {
    let sandbox = trained();
    let indented =
        sandbox.pipe(format!(" stray\nSubject: a\n\n{SPAM}\n"), "filter mail.tally").ok().out;
    let starts: Vec<_> = indented.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(starts, [" stray", "X-Tally", "Subject", "", SPAM]);

    for class in ["Käufe", &"счёт".repeat(40), &"a".repeat(1_000)] {
        sandbox.run(&format!("train --class ham=good --class {class}=bad -o named.tally")).ok();
        let raw = format!("Subject: a\r\n\r\n{SPAM}\r\n");
        let out = sandbox.pipe(&raw, "filter named.tally").ok().out;
        let field = out.strip_suffix(&raw).unwrap();
        assert!(
            field.is_ascii()
                && field.split("\r\n").all(|line| line.len() <= 76 && !line.contains('\n')),
            "{field}"
        );
        // mail-parser decodes the field as a mail program would.
        let decoded = sandbox.pipe(&out, "predict mail.tally - --id x-tally").column("x-tally");
        assert!(decoded[0].ends_with(&format!(" class={class}")), "{decoded:?}");
    }
}

const LAYER: &str = "Content-Type: message/rfc822\n";

fn encoded(inner: &[u8]) -> Vec<u8> {
    message(&format!("{LAYER}Content-Transfer-Encoding: base64\n"), base64(inner))
}

#[track_caller]
fn assert_has_verdict_and_is_whole(out: &[u8], raw: &[u8]) {
    let (header, rest) = out.split_at(out.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    assert!(header.starts_with(b"X-Tally: ") && rest == raw, "{}", raw.escape_ascii());
}

/// On a small stack, a few thousand layers are as deep as any number is on the usual one.
#[cfg(unix)]
#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let sandbox = trained();
    let raw = encoded(format!("{}{SPAM}", format!("{LAYER}\n").repeat(5_000)).as_bytes());
    sandbox.write("deep.eml", &raw);
    let output = sandbox.shell("ulimit -s 1024; exec \"$0\" filter mail.tally < deep.eml");
    assert_has_verdict_and_is_whole(&output.stdout, &raw);
}
