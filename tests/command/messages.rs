//! Messages as they are really sent: broken, disguised, in HTML and in any script. All are invented.

use crate::{base64::base64, generated::Generator, invented_mail::*, sandbox::*};

const HTML: &str = "Content-Type: text/html\n";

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
