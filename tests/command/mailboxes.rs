//! Mail as it is really stored and sent, and a filter that is left running. All of it is invented.

use std::io::Write;

use crate::{base64::base64, generated::Generator, sandbox::*};

const ENVELOPE: &str = "From sender@example.org Mon Mar  3 10:00:00 2025\n";
const HAM: &str = "agenda minutes budget meeting draft summary schedule project";
const SPAM: &str = "winner prize casino bonus jackpot lottery pills discount";
const RUSSIAN: [&str; 2] = ["встреча отчёт проект завтра", "выигрыш скидка казино подарок деньги"];
const HTML: &str = "Content-Type: text/html\n";

fn message(headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("From: sender@example.org\nSubject: hello\n{headers}\n");
    [head.as_bytes(), body.as_ref(), b"\n"].concat()
}

fn mbox(messages: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    messages.into_iter().flat_map(|one| [ENVELOPE.as_bytes(), &one, b"\n"].concat()).collect()
}

fn drawn(words: &str, count: usize) -> Vec<Vec<u8>> {
    let mut generator = Generator::new(words.len() as u64);
    let one = |number| message(&format!("Message-ID: <{number}>\n"), generator.message(words, 8));
    (0..count).map(one).collect()
}

/// With `mail.tally`, a model of 30 messages of each class.
fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, english, russian) in [("good", HAM, RUSSIAN[0]), ("bad", SPAM, RUSSIAN[1])] {
        sandbox.write(name, mbox([drawn(english, 22), drawn(russian, 8)].concat()));
    }
    sandbox.run("train --class ham=good --class spam=bad -o mail.tally").notes("60 rows");
    sandbox
}

fn score(sandbox: &Sandbox, raw: &[u8]) -> f64 {
    sandbox.pipe(raw, "predict mail.tally -").numbers("p_spam")[0]
}

fn filtered(sandbox: &Sandbox, raw: &[u8], arguments: &str) -> Vec<u8> {
    sandbox.write("in.eml", raw);
    let input = std::fs::File::open(sandbox.path("in.eml")).unwrap();
    sandbox.command(arguments).stdin(input).output().unwrap().stdout
}

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_store_gives_its_messages_and_not_the_deleted_ones() {
    let sandbox = trained();
    let three = drawn("quarterly figures attached", 3);
    let write = |name: String, content: &[u8]| sandbox.write(&name, content);
    for (index, one) in three.iter().enumerate() {
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        zipped.write_all(one).unwrap();
        write(format!("zipped/cur/{index}"), &zipped.finish().unwrap());
        let list = b"<?xml version=\"1.0\"?>\n<plist><dict/></plist>\n";
        write(
            format!("apple/{index}.emlx"),
            &[format!("{:<10}\n", one.len()).as_bytes(), one, list].concat(),
        );
        write(format!("trashed/cur/{index}:2,{}", ["S", "RS", "ST"][index]), one);
        write(format!("nested/{}cur/{index}", ["", ".Work/", "Old/"][index]), one);
    }
    write("folder/inbox".into(), &mbox(three.clone()));
    write("marked".into(), &[b"\xef\xbb\xbf\n", &mbox(three.clone())[..]].concat());
    let flagged = three
        .iter()
        .zip([1, 3, 9])
        .map(|(one, bits)| [format!("X-Mozilla-Status: {bits:04x}\n").as_bytes(), one].concat());
    write("expunged".into(), &mbox(flagged));

    let learn = |place: &str| sandbox.run(&format!("learn mail.tally --class ham={place}"));
    learn("nested").notes("left out 2 folders").notes("61 rows");
    learn("trashed").notes("1 message marked as deleted").notes("62 rows");
    learn("expunged").notes("1 message marked as deleted").notes("62 rows");
    learn("folder").notes("63 rows");
    for place in ["zipped", "apple", "marked"] {
        learn(place).notes("3 messages already counted").notes("63 rows");
    }
    let prose = mbox([message("", "Hello.\n\nFrom Monday we meet upstairs.\nAgenda: the budget")]);
    sandbox.pipe(prose, "learn mail.tally --class ham=-").notes("64 rows");
    let quoted = mbox([message("", [b"The old one:\n\n", &mbox(drawn("old", 1))[..]].concat())]);
    sandbox.pipe(quoted, "learn mail.tally --class ham=- --one-message").notes("65 rows");
}

#[test]
fn only_messages_are_read_and_none_is_joined_to_another() {
    let sandbox = Sandbox::new();
    let three = drawn("quarterly figures attached", 3);
    let whole = String::from_utf8(mbox(three.clone())).unwrap();
    for (index, date) in ["1 Jan 2024", "2024-01-01T09:00:00Z", "1704099600", ""].iter().enumerate()
    {
        let envelope = format!("From x@example.org {date}\nX-Account: a\n b\n");
        sandbox.write(&format!("dated{index}"), whole.replace(ENVELOPE, &envelope));
    }
    sandbox.write(
        "imap",
        [mbox([message("X-IMAP: 1 3\n", "internal data")]), whole.clone().into()].concat(),
    );
    sandbox.write("wide", utf_16(&whole));
    sandbox.write("thunderbird/Inbox", &whole);
    sandbox.write("thunderbird/Inbox.msf", "// <!-- <mdb:mork:z v=\"1.4\"/> -->\n");
    sandbox.write("thunderbird/logo.png", b"\x89PNG\r\n\x1a\n\0\0");
    for (place, one) in ["2023", "2024/new", "old/cur"].iter().zip(&three) {
        sandbox.write(&format!("years/{place}/1"), one);
    }
    sandbox.write("years/old/.Junk/cur/1", message("", SPAM));
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", sandbox.path("years/2023/up")).unwrap();

    let model =
        |place: &str| sandbox.run(&format!("train --plain --class a={place} -o -")).ok().out;
    sandbox.write("plain", &whole);
    for place in ["dated0", "dated1", "dated2", "dated3", "imap", "wide", "thunderbird", "years"] {
        assert!(model(place) == model("plain"), "{place}");
    }
    for within in ["years/2023", "years/2023/1"] {
        sandbox.run(&format!("train --class ham=years --class spam={within} -o m.json")).ok();
        let classes = &sandbox.run("inspect m.json --json").json()["classes"];
        assert_eq!([&classes[0]["rows"], &classes[1]["rows"]], [2, 1]);
    }

    sandbox.write("narrow.txt", RUSSIAN[0]);
    sandbox.write("wide.txt", utf_16(RUSSIAN[0]));
    assert!(model("wide.txt") == model("narrow.txt"));
}

/// The stream of the first place is read after the Maildir is listed, and before its files are opened.
#[test]
fn a_maildir_may_change_while_it_is_learned() {
    let sandbox = trained();
    for (index, one) in drawn("quarterly figures attached", 3).iter().enumerate() {
        sandbox.write(&format!("box/new/{index}"), one);
    }
    std::fs::create_dir(sandbox.path("box/cur")).unwrap();
    let mut child =
        sandbox.command("learn mail.tally --class ham=- --class ham=box").spawn().unwrap();
    // More than a pipe and the buffers hold.
    child.stdin.as_mut().unwrap().write_all(&message("", "notes\n".repeat(100_000))).unwrap();
    std::fs::rename(sandbox.path("box/new/0"), sandbox.path("box/cur/0;2,S")).unwrap();
    std::fs::remove_file(sandbox.path("box/new/1")).unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(sandbox.run("inspect mail.tally --json").json()["rows"], 63);
}

#[test]
fn broken_and_disguised_messages_score_as_the_plain_one() {
    let sandbox = trained();
    let plain = score(&sandbox, &message("", SPAM));
    assert!(plain > 0.95);
    let with = |letters: &dyn Fn(char) -> String| SPAM.chars().map(letters).collect::<String>();
    let shifted = |first: u32| {
        with(&|own| {
            if own == ' ' {
                " ".into()
            } else {
                char::from_u32(first + own as u32 - 97).unwrap().into()
            }
        })
    };
    for alike in [
        format!("From: sender@example.org\nSubject: hello\n{SPAM}\n").into_bytes(),
        message("Date: 3 Mar 2025 10:00:00 UT\n", SPAM),
        message("", SPAM.replace('a', "а").replace('o', "о").replace('c', "с").replace('i', "і")),
        message("", SPAM.to_uppercase().replace('N', "Ν").replace('I', "Ι").replace('Y', "Υ")),
        message("", SPAM.replace('a', "ɑ")),
        message("", shifted(0x1d41a)),
        message("", shifted(0xff41)),
        message("", with(&|own| format!("{own}\u{ad}\u{200b}"))),
    ] {
        assert_eq!(score(&sandbox, &alike), plain, "{}", String::from_utf8_lossy(&alike));
    }
    let russian = score(&sandbox, &message("", RUSSIAN[1]));
    assert!(russian > 0.9);
    assert_eq!(score(&sandbox, &message("", RUSSIAN[1].replace('а', "a"))), russian);
    for encoding in [encoding_rs::KOI8_R, encoding_rs::WINDOWS_1251] {
        assert_eq!(score(&sandbox, &message("", encoding.encode(RUSSIAN[1]).0)), russian);
    }
    let footer =
        format!("{}\n\n-- \nTo leave, write to leave@example.org", base64(SPAM.as_bytes()));
    assert!(score(&sandbox, &message("Content-Transfer-Encoding: base64\n", footer)) > 0.9);
    let (start, end) = "выигрыш".as_bytes().split_at(7);
    let split = format!("Subject: =?utf-8?B?{}?=\n =?utf-8?B?{}?=\n\n", base64(start), base64(end));
    assert_eq!(sandbox.pipe(split, "predict mail.tally -").column("subject"), ["выигрыш"]);
}

#[test]
fn no_padding_and_no_slip_in_a_header_hides_the_body() {
    let sandbox = trained();
    let digits = base64(SPAM.as_bytes());
    let escaped: String = SPAM.bytes().map(|byte| format!("={byte:02X}")).collect();
    let multipart = "Content-Type: multipart/mixed; boundary=b\n";
    let empty_parts = "--b\nContent-Type: image/png\n\n".repeat(12_000);
    for raw in [
        message(&format!("X-Pad: {}\n", "content-type ".repeat(101)), SPAM),
        message(&"To: someone\n".repeat(40_000), SPAM),
        message(multipart, format!("{empty_parts}--b\n\n{SPAM}\n--b--")),
        message(multipart, format!("--b\n\n--b--\n--b\n\n{SPAM}")),
        message(multipart, SPAM),
        message("Content-Type: text\n", SPAM),
        message("Content-Transfer-Encoding: base64 (usual)\n", &digits),
        message("Content-Transfer-Encoding: (usual) BASE64\n", &digits),
        message("Content-Transfer-Encoding: 7bit (not base64)\n", SPAM),
        message("Content-Transfer-Encoding: base64\n", digits.replacen('l', "l!", 2)),
        message("Content-Transfer-Encoding: quoted-printable\n", format!("== =\n{escaped}")),
        message("broken\nContent-Transfer-Encoding: base64\n", &digits),
        [b"broken\n", &message("Content-Transfer-Encoding: base64\n", &digits)[..]].concat(),
        message(&format!("{SPAM}\nDate: today\n"), ""),
    ] {
        let score = score(&sandbox, &raw);
        assert!(score > 0.9, "{score}: {}", raw[..raw.len().min(200)].escape_ascii());
    }
}

#[test]
fn html_counts_as_its_reader_sees_it() {
    let sandbox = trained();
    let of_page = |page: &str| score(&sandbox, &message(HTML, page));
    let plain = of_page(&format!("<p>{SPAM}</p>"));
    let each = |tag: &str| SPAM.split(' ').map(|word| format!("<{tag}>{word}</{tag}>")).collect();
    let mut pages: Vec<String> = ["div", "td", "li"].map(each).into();
    pages.push(SPAM.replace("in", "<b>in</b>"));
    pages.push(format!("<html><head><title>{HAM}</title><body>{SPAM}"));
    pages.push(format!("<style type='text/css'>{HAM}</style><script>{HAM}</script>{SPAM}"));
    pages.push(format!("<p hidden>{HAM}<p>{SPAM}"));
    for style in ["DISPLAY: none !important", "color:red; display:none;"] {
        pages.push(format!("<div style='{style}'><p><b>{HAM}</b><br>{HAM}</p></div>{SPAM}"));
    }
    for page in pages {
        assert_eq!(of_page(&page), plain, "{page}");
    }
    assert!(of_page(&format!("<p>now < 5 days: {SPAM}</p>")) > 0.9);
}

/// Chromium 156 shows the text of each of these pages.
#[test]
fn text_that_a_browser_shows_is_never_taken_for_hidden() {
    let sandbox = trained();
    let deep = format!("{}<div hidden><b>{{}}", "<div>".repeat(600));
    let spaced = format!("{}{{}}", " ".repeat(300_000));
    for page in [
        "<svg><title/></svg><p>{}</p>",
        "<svg><style></svg>{}",
        "<svg width=900><text y=20><![CDATA[ {} ]]></text></svg>",
        "<div style='color:inherit;background:inherit;visibility:inherit'>{}</div>",
        "<style>.b{background:#036}</style><div class=b style='color:#fff'>{}</div>",
        "<div style='font-size:0'><span style='font:14px Arial'>{}</span></div>",
        "<div style='display:none;display:block'>{}</div>",
        "<div style='display:none;all:initial'>{}</div>",
        "<div style='/*;display:none;*/'>{}</div>",
        "<div hidden style='display:block'>{}</div>",
        "<div style='display:none'>{}</div><style>div{display:block!important}</style>",
        "<span hidden=until-found>{}</span>",
        "<p><span hidden><div>{}</div>",
        "<table hidden>{}</table>",
        "<td hidden>{}</td>",
        "<h1 hidden></h2>{}",
        "<body><title style='display:block'>{}</title>",
        "<noframes><style></noframes>{}",
        "<noscript><b>{}</b></noscript>",
        &deep,
        &spaced,
    ] {
        let score = score(&sandbox, &message(HTML, page.replace("{}", SPAM)));
        assert!(score > 0.9, "{score}: {}", page.trim());
    }
}

#[test]
fn every_script_is_cut_into_words_and_options_are_obeyed() {
    let sandbox = Sandbox::new();
    for (space, words) in [
        ("", ["ประชุม รายงาน พรุ่งนี้ หัวหน้า", "รางวัล โบนัส สมัคร เงินสด"]),
        (" ", ["கலந்துரையாடலுக்கு அலுவலகத்திலிருந்து", "வெற்றியாளர்களுக்கு தள்ளுபடிகளுக்கான"]),
    ] {
        let mut generator = Generator::new(1);
        for (name, words) in ["good", "bad"].into_iter().zip(words) {
            sandbox.write(
                name,
                mbox((0..8).map(|_| message("", generator.message(words, 8).replace(' ', space)))),
            );
        }
        for model in ["auto", "robinson"] {
            let scores = sandbox
                .run(&format!("cv --class a=good --class b=bad --folds 2 --json --model {model}"));
            assert_eq!(scores.json()["accuracy"], 1.0);
        }
    }
    sandbox.run("train --class a=good --class b=bad --ngrams 1 --min-length 2 -o m.json").ok();
    sandbox.run("inspect m.json").prints("2+ characters, n-grams 1 to 1");
    sandbox.run("sweep --class a=good --class b=bad --folds 2").notes("takes the plain model");
    sandbox.run("cv --class a=good --class b=bad --folds loo").notes("takes the plain model");
}

#[test]
fn a_long_word_is_measured_in_letters() {
    let sandbox = Sandbox::new();
    let (russian, thai) = ("высокопревосходительство", "สมัครสมาชิกรับโบนัสเงินสด");
    let code = "x".repeat(41);
    sandbox.write("long.eml", message("", format!("{russian} {code}")));
    sandbox.write(
        "long.csv",
        format!("label,text\na,{russian} {code}\nb,{thai} {}\n", "ж".repeat(50)),
    );
    let of_mail = sandbox.run("train --class a=long.eml -o -").prints(&format!("\"{russian}\""));
    assert!(!of_mail.out.contains(&code));
    let of_texts = sandbox.run("train long.csv --text text --tokens mail --plain -o -").ok().out;
    for word in [russian, thai, &"ж".repeat(40)] {
        assert!(of_texts.contains(&format!("\"{word}\"")), "{word}");
    }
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
