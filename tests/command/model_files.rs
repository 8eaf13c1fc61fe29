//! The model file: old versions open, and damage is named.

use crate::sandbox::*;

fn share(ours: f64, theirs: f64) -> f64 {
    ours / (ours + theirs)
}

fn normal(value: f64, mean: f64, variance: f64) -> f64 {
    (-(value - mean).powi(2) / (2.0 * variance)).exp() / variance.sqrt()
}

#[test]
fn version_1_files_open_with_their_meaning() {
    let sandbox = Sandbox::new();
    let only_free = "free,meeting,prize\n1,,\n";
    for (model, rows, class, expected) in [
        ("bernoulli", only_free, "spam", share(3. * 3. / 5., 2. * 2. / 4.)),
        ("multinomial", only_free, "spam", share(3. * 4. / 10., 2. * 2. / 7.)),
        ("complement", only_free, "spam", share(7. / 2., 10. / 4.)),
        ("categorical", only_free, "spam", share(3. * 2. / 6., 2. * 2. / 5.)),
        (
            "gaussian",
            only_free,
            "spam",
            share(3. * normal(1., 1., 2. / 3.), 2. * normal(1., 0.5, 0.25)),
        ),
        (
            "mixed",
            "grams,colour,ripe\n,red,yes\n",
            "apple",
            share(4. / 7. * 4. / 6., 1. / 7. * 2. / 5.),
        ),
        // Five words are in two messages: at, free, meeting, now, win. Each class has five of them.
        ("text", "A free prize\n", "spam", share(0.25 * 3. / 10., 0.75 * 1. / 10.)),
    ] {
        let found =
            sandbox.pipe(rows, &format!("predict {model}.json -")).numbers(&format!("p_{class}"));
        assert!(
            found.len() == 1 && (found[0] - expected).abs() < 1e-8,
            "{model}: {found:?}, expected {expected}"
        );
        sandbox.run(&format!("merge {model}.json {model}.json -o twice.json")).ok();
    }
}

#[test]
fn version_2_files_open_with_their_meaning() {
    let (sandbox, fruit) = (Sandbox::new(), "grams,colour,ripe\n150,red,yes\n");
    for (model, rows, class, expected) in [
        (
            "binned.json",
            fruit,
            "apple",
            share(4. / 5. * 4. / 7. * 4. / 6., 1. / 6. * 1. / 7. * 2. / 5.),
        ),
        (
            "fields.json",
            "subject,body,size\npay,fee,\n",
            "a",
            share(3. / 7. * 3. / 9., 1. / 7. * 1. / 8.),
        ),
        // These are what the files gave when they were saved.
        ("unicode.json", "A free prize\n", "spam", 0.951940783534934),
        ("refined.json", fruit, "apple", 0.9917203303733336),
        ("refined_text.json", "A free prize\n", "spam", 0.9932543948375198),
        ("mail.tally", "Subject: winner\n\nfree prize\n", "spam", 0.9900150321574155),
    ] {
        let found =
            sandbox.pipe(rows, &format!("predict {model} -")).numbers(&format!("p_{class}"));
        // A refined model keeps its terms in `f32`.
        let tolerance = if model.starts_with("refined") { 1e-7 } else { 1e-9 };
        assert!((found[0] - expected).abs() < tolerance, "{model}: {found:?}");
    }
}

#[test]
fn the_documented_example_opens() {
    let page = include_str!("../../docs/model-file.md");
    let example = page.split("```").nth(1).unwrap().trim_start_matches("json");
    let sandbox = Sandbox::new();
    sandbox.write("example.json", example);
    let found = sandbox.pipe("free\n1\n", "predict example.json -").numbers("p_spam");
    approx::assert_abs_diff_eq!(found[0], share(3. * 3. / 5., 2. * 2. / 4.), epsilon = 1e-12);
}

#[test]
fn a_model_reloads_to_the_same_bits() {
    let sandbox = Sandbox::new();
    let written = sandbox.run("train penguins.csv -o -").ok().out;
    sandbox.write("model.json", &written);
    sandbox.run("merge model.json -o copy.json").ok();
    assert_eq!(sandbox.read("copy.json"), written);
}

#[test]
fn damage_is_named() {
    let sandbox = Sandbox::new();
    let model = sandbox.read("mixed.json");
    let changed = |from: &str, to: &str| {
        assert!(model.contains(from), "{from}");
        model.replace(from, to)
    };
    for (content, words) in [
        (String::new(), "cut short"),
        (model[..model.len() / 2].into(), "cut short"),
        (sandbox.read("fruit.csv"), "not a model file"),
        ("{\"some\": \"json\"}".into(), "not a model file"),
        (
            changed("\"version\":1", "\"version\":5,\"news\":[]"),
            "version 5, and this release reads up to 4",
        ),
        (changed("\"features\":3", "\"features\":1000000000000000"), "damaged"),
        (changed("\"class_weights\":[4.0,4.0]", "\"class_weights\":[4.0,1.0]"), "impossible"),
        (changed(",\"yellow\"", ""), "categories differ"),
        (changed("\"type\":\"flag\"", "\"type\":\"category\""), "do not fit"),
        (changed("\"label_position\":1", "\"label_position\":0"), "positions"),
    ] {
        sandbox.write("bad.json", content);
        sandbox.run("inspect bad.json").fails(&["bad.json", words]);
    }
}

#[test]
fn learning_does_not_carry_on_a_damaged_block() {
    let sandbox = Sandbox::new();
    sandbox.run("train --class ham=ham.mbox --class spam=spam.mbox -o mail.tally").ok();
    let sound = std::fs::read(sandbox.path("mail.tally")).unwrap();
    // The last block holds the digests, which every update reads.
    for back in (400..8_000).step_by(900) {
        let mut damaged = sound.clone();
        damaged[sound.len() - back] ^= 1;
        sandbox.write("mail.tally", &damaged);
        sandbox.pipe("zzz", "learn mail.tally --class ham=-").fails(&["mail.tally", "damaged"]);
        sandbox.run("learn mail.tally --class ham=ham.mbox").fails(&["mail.tally", "damaged"]);
        assert!(std::fs::read(sandbox.path("mail.tally")).unwrap() == damaged);
    }
}
