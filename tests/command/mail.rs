//! Mail, with invented messages.

use crate::sandbox::Sandbox;

const SPAM: &str = "From: offers@prize.example\nSubject: A winner!\n\nClaim your free prize now!\n";

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .run("train --class ham=ham.mbox --class spam=spam.mbox -o mail.tally")
        .notes("refined model of 8 rows");
    sandbox
}

#[test]
fn an_mbox_a_maildir_and_a_folder_give_one_model() {
    let sandbox = trained();
    for (folder, place) in [("maildir", "maildir/cur"), ("folder", "folder")] {
        std::fs::create_dir_all(sandbox.path(place)).unwrap();
        for (number, message) in
            format!("\n{}", sandbox.read("spam.mbox")).split("\nFrom ").skip(1).enumerate()
        {
            sandbox.write(&format!("{place}/{number}"), message.split_once('\n').unwrap().1);
        }
        sandbox
            .run(&format!("train --class ham=ham.mbox --class spam={folder} -o other.json"))
            .ok();
        let predict =
            |model: &str| sandbox.run(&format!("predict {model} spam.mbox --explain 3")).ok().out;
        assert_eq!(predict("other.json"), predict("mail.tally"));
    }
    assert_eq!(sandbox.pipe(SPAM, "predict mail.tally -").column("subject"), ["A winner!"]);
    assert_eq!(sandbox.run("predict mail.tally ham.mbox").column("prediction"), ["ham"; 4]);
    assert_eq!(
        sandbox.run("cv --class ham=ham.mbox --class spam=folder --folds 2 --json").json()["rows"],
        8
    );
    sandbox.run("cv folder").fails(&["--class"]);
}

#[test]
fn the_filter_adds_one_header_and_never_loses_a_message() {
    let sandbox = trained();
    let forged = format!("x-tally: ham\n score=0\n{SPAM}X-Tally: in the body\n");
    let filtered = sandbox.pipe(forged, "filter mail.tally").notes("too few examples").out;
    let (header, rest) = filtered.split_once('\n').unwrap();
    assert!(header.starts_with("X-Tally: unsure score=0.9"), "{header}");
    assert_eq!(rest, format!("{SPAM}X-Tally: in the body\n"));
    assert_eq!(sandbox.pipe(SPAM, "filter mail.tally --exit-codes --unsure 0,1").code, Some(2));
    assert_eq!(sandbox.pipe(SPAM, "filter mail.tally --exit-codes --unsure 1,1").code, Some(1));
    for arguments in [
        "filter absent.tally",
        "filter fruit.csv",
        "filter mail.tally --unsrue",
        "filter mail.tally --unsure 0.9,0.1",
        "filter",
    ] {
        let run = sandbox.pipe(SPAM, arguments);
        assert_eq!((run.code, &*run.out), (Some(3), SPAM), "{arguments}");
    }
}

#[test]
fn the_plain_model_learns_and_forgets_one_message_exactly() {
    let sandbox = Sandbox::new();
    sandbox
        .run("train --class ham=ham.mbox --class spam=spam.mbox --model robinson -o mail.tally")
        .ok();
    let model = |name: &str| sandbox.run(&format!("inspect {name} --json --top 1000")).json();
    let before = model("mail.tally");
    sandbox.write("new.eml", SPAM);
    sandbox.pipe(SPAM, "learn mail.tally --class spam=-").notes("9 rows");
    sandbox
        .run("train --class ham=ham.mbox --class spam=spam.mbox --class spam=new.eml --model robinson -o all.json")
        .ok();
    assert_eq!(model("mail.tally"), model("all.json"));
    sandbox.pipe(SPAM, "forget mail.tally --class ham=-").fails(&[]);
    sandbox.pipe(SPAM, "forget mail.tally --class spam=-").ok();
    assert_eq!(model("mail.tally"), before);
    sandbox.run("prune mail.tally -o small.tally").ok();
    assert!(model("small.tally")["features"].as_u64() < before["features"].as_u64());
}

#[test]
fn mail_is_ordered_by_its_date() {
    let sandbox = Sandbox::new();
    let mailbox = |dates: [&str; 3]| {
        dates.map(|date| format!("From a Mon Jan  1 09:00:00 2024\nFrom: a@example.org\nDate: {date}\n\nhello\n\n")).concat()
    };
    sandbox.write(
        "a",
        mailbox(["Fri, 5 Jan 2024 09:00:00 +0000", "soon", "Tue, 2 Jan 2024 09:00:00"]),
    );
    sandbox.write(
        "b",
        mailbox([
            "1 Jan 2024 09:00 GMT",
            "Wed, 3 Jan 2024 10:00:00 +0200",
            "Wed, 3 Jan 2024 09:00:00 -0000",
        ]),
    );
    sandbox
        .run("cv --class a=a --class b=b --order date --folds 5 --predictions out.csv")
        .notes("1 message without");
    assert_eq!(
        sandbox
            .read("out.csv")
            .lines()
            .skip(1)
            .map(|line| &line[line.len() - 1..])
            .collect::<String>(),
        "52134"
    );
}

#[test]
fn the_digest_of_a_message_is_no_word_however_that_is_cut() {
    let sandbox = Sandbox::new();
    for (options, model) in [("--model multinomial", "plain.json"), ("", "refined.json")] {
        let classes = "--class ham=ham.mbox --class spam=spam.mbox";
        sandbox.run(&format!("train {classes} {options} --tokens words -o {model}")).ok();
        let saved = sandbox.read(model);
        assert!(saved.contains("\"prize\"") && !saved.contains("\"digest\""), "{model}");
    }
}

#[test]
fn a_model_of_texts_reads_mail_as_its_reader_sees_it() {
    let sandbox = Sandbox::new();
    sandbox.run("train messages.tsv -o texts.json").ok();
    let header = |body: &str| {
        let message = format!("Content-Type: text/html\n\n{body}\n");
        sandbox.pipe(message, "filter texts.json").ok().out.lines().next().unwrap().to_string()
    };
    assert_eq!(header("<p>free prize<p hidden>meeting at noon"), header("free prize"));
    assert_ne!(header("<p>free prize<p>meeting at noon"), header("free prize"));
}
