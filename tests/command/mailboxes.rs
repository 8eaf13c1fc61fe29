//! Mail as it is really stored. All of it is invented.

use std::io::Write;

use crate::{invented_mail::*, sandbox::*};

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
