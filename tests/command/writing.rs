//! Writing files: no failure and no other writer loses anything, and no one gains access.

use std::io::Write;

use crate::sandbox::*;

const MAIL: &str = "--class ham=ham.mbox --class spam=spam.mbox";

fn many_rows(count: usize) -> String {
    format!("kind,free,meeting,prize\n{}", "spam,1,0,1\nham,0,1,0\n".repeat(count / 2))
}

fn files(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.path("")).unwrap().count()
}

#[test]
fn a_bad_row_halfway_leaves_the_old_model() {
    let sandbox = Sandbox::new();
    let (before, count) = (sandbox.read("bernoulli.json"), files(&sandbox));
    let rows = many_rows(200_000) + "spam,oops,0,1\nham,0,1,0\n";
    for command in ["learn bernoulli.json -", "train - --label kind -o bernoulli.json"] {
        sandbox.pipe(&rows, command).fails(&["line 200002, column \"free\"", "\"oops\""]);
        assert_eq!((sandbox.read("bernoulli.json"), files(&sandbox)), (before.clone(), count));
    }
}

/// A limit on file size fails a write as a full disk does. Unless it is ignored, its signal kills
/// the process in the middle of that write.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_while_writing_leaves_the_old_model() {
    let sandbox = Sandbox::new();
    sandbox.run("train spambase.csv --model gaussian -o model.json").ok();
    let (before, count) = (sandbox.read("model.json"), files(&sandbox));
    for (trap, code) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script =
            format!("{trap} ulimit -c 0; ulimit -f 2; exec \"$0\" learn model.json spambase.csv");
        let output = sandbox.shell(&script);
        assert_eq!((output.status.code(), sandbox.read("model.json")), (code, before.clone()));
    }
    assert!(files(&sandbox) > count);
    sandbox.run("learn model.json spambase.csv").notes("9202 rows");
    assert_eq!(files(&sandbox), count);
}

#[test]
fn a_kill_while_reading_leaves_the_old_model_and_no_lock() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command("learn bernoulli.json -").spawn().unwrap();
    // More than a pipe holds, so the command has the lock by the time this returns.
    child.stdin.as_mut().unwrap().write_all(many_rows(50_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.run("learn bernoulli.json counts.csv").notes("10 rows");
}

#[test]
fn updates_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", many_rows(10_000));
    let count = files(&sandbox);
    let commands = ["learn bernoulli.json rows.csv"; 6];
    let children = commands.map(|command| sandbox.command(command).spawn().unwrap());
    children
        .into_iter()
        .for_each(|child| assert!(child.wait_with_output().unwrap().status.success()));
    assert_eq!(
        (&sandbox.run("inspect bernoulli.json --json").json()["rows"], files(&sandbox)),
        (&60_005.into(), count)
    );
}

#[test]
fn learning_pruning_merging_and_filtering_at_once_lose_no_message() {
    let sandbox = &Sandbox::new();
    sandbox.run(&format!("train {MAIL} -o mail.tally")).notes("8 rows");
    let message = |name: &str, number: usize| format!("Subject: {name}\n\nabout {name}{number}\n");
    for number in 0..5 {
        let shard = format!("train --like mail.tally --class spam=- -o {number}.tally");
        sandbox.pipe(message("shard", number), &shard).ok();
    }
    let count = files(sandbox);
    let learn =
        |name, number| sandbox.pipe(message(name, number), "learn mail.tally --class ham=-");
    let filter = |number| {
        let raw = message("new", number);
        sandbox.pipe(&raw, "filter mail.tally").prints("X-Tally: ").prints(&raw)
    };
    let jobs: [(usize, &(dyn Fn(usize) -> Run + Sync)); 5] = [
        (15, &|number| learn("first", number)),
        (15, &|number| learn("second", number)),
        (30, &|_| sandbox.run("prune mail.tally -o mail.tally")),
        (5, &|number| sandbox.run(&format!("merge mail.tally {number}.tally -o mail.tally"))),
        (30, &filter),
    ];
    std::thread::scope(|scope| {
        for (times, job) in jobs {
            scope.spawn(move || (0..times).for_each(|number| _ = job(number).ok()));
        }
    });
    let classes = &sandbox.run("inspect mail.tally --json").json()["classes"];
    assert_eq!([&classes[0]["rows"], &classes[1]["rows"]], [4 + 30, 4 + 5]);
    assert_eq!(files(sandbox), count);
}

#[test]
fn what_is_learned_during_training_goes_into_the_new_model() {
    let sandbox = Sandbox::new();
    let mut training =
        sandbox.command("train - --like bernoulli.json -o bernoulli.json").spawn().unwrap();
    training.stdin.as_mut().unwrap().write_all(many_rows(50_000).as_bytes()).unwrap();
    let learning = sandbox.command("learn bernoulli.json counts.csv").spawn().unwrap();
    for child in [training, learning] {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(sandbox.run("inspect bernoulli.json --json").json()["rows"], 50_005);
}

/// The rows are never read, or the error would be about them.
#[test]
fn an_output_that_cannot_be_written_fails_before_the_work() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/file", "");
    for path in ["absent/out", "folder/file/out", "folder", "absent/"] {
        for command in [
            "train - -o",
            "sweep - -o",
            "cv - --predictions",
            "cv - --report",
            "compare - --report",
            "evaluate bernoulli.json - --report",
            "prune - -o",
            "merge fruit.csv -o",
        ] {
            sandbox.run(&format!("{command} {path}")).fails(&[&format!("{path}: ")]);
        }
    }
    sandbox.run("learn absent/m.json -").fails(&["absent/m.json: there is no such folder"]);
    sandbox.run("sweep - --report folder/file/out").fails(&["folder/file/out: "]);
    sandbox.run("cv fruit.csv --report out --predictions out").fails(&["would overwrite"]);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(sandbox: &Sandbox, name: &str) -> u32 {
        sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
        std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    #[track_caller]
    fn run(sandbox: &Sandbox, arguments: &str) {
        let output = sandbox.shell(&format!("umask 022; exec \"$0\" {arguments}"));
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
    }

    #[test]
    fn an_update_follows_a_link_and_keeps_permissions() {
        let sandbox = Sandbox::new();
        set_mode(&sandbox, "bernoulli.json", 0o600);
        symlink("bernoulli.json", sandbox.path("link.json")).unwrap();
        sandbox.run("learn link.json counts.csv").ok();
        assert_eq!(sandbox.run("inspect bernoulli.json --json").json()["rows"], 10);
        assert_eq!(mode(&sandbox, "bernoulli.json"), 0o600);

        set_mode(&sandbox, "text.json", 0o640);
        sandbox.run("prune text.json -o text.json").ok();
        assert_eq!(mode(&sandbox, "text.json"), 0o640);
    }

    #[test]
    fn a_new_file_has_no_more_readers_than_its_words_and_sources_allow() {
        let sandbox = Sandbox::new();
        for (name, mode) in [
            ("fruit.csv", 0o644),
            ("messages.tsv", 0o644),
            ("gaussian.json", 0o644),
            ("counts.csv", 0o640),
            ("penguins.csv", 0o600),
            ("bernoulli.json", 0o600),
        ] {
            set_mode(&sandbox, name, mode);
        }
        for (command, expected) in [
            ("train fruit.csv -o", 0o644),
            ("merge gaussian.json gaussian.json -o", 0o644),
            ("train counts.csv -o", 0o640),
            (&format!("train {MAIL} -o"), 0o600),
            (&format!("cv {MAIL} --folds 2 --predictions"), 0o600),
            (&format!("cv {MAIL} --folds 2 --report"), 0o600),
            ("train messages.tsv -o", 0o600),
            ("prune text.json -o", 0o600),
            ("merge bernoulli.json -o", 0o600),
            ("train counts.csv --like bernoulli.json -o", 0o600),
            ("inspect bernoulli.json --figure", 0o600),
            ("evaluate bernoulli.json counts.csv --report", 0o600),
            ("train --plain penguins.csv -o", 0o600),
            ("train --plain - < penguins.csv -o", 0o600),
        ] {
            run(&sandbox, &format!("{command} new"));
            assert_eq!(mode(&sandbox, "new"), expected, "{command}");
            std::fs::remove_file(sandbox.path("new")).unwrap();
        }
        run(&sandbox, "sweep penguins.csv --folds 2 --report new");
        assert_eq!(
            ["new/report.md", "new/features.svg"].map(|name| mode(&sandbox, name)),
            [0o600; 2]
        );
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn an_update_keeps_an_acl_and_inherits_none() {
        const OWN: &str = "system.posix_acl_access";
        // The kernel's form of `user::rw-, user:4242:r--, group::---, mask::r--, other::---`.
        let entries = [
            (1, 6, u32::MAX),
            (2, 4, 4242),
            (4, 0, u32::MAX),
            (16, 4, u32::MAX),
            (32, 0, u32::MAX),
        ];
        let mut acl = vec![2, 0, 0, 0];
        for (tag, rights, id) in entries {
            acl.extend([tag, 0, rights, 0].into_iter().chain(id.to_le_bytes()));
        }
        let sandbox = Sandbox::new();
        let acl_of = |name: &str| xattr::get(sandbox.path(name), OWN).unwrap();
        match xattr::set(sandbox.path("bernoulli.json"), OWN, &acl) {
            Err(error) if error.kind() == std::io::ErrorKind::Unsupported => return,
            set => set.unwrap(),
        }
        sandbox.run("learn bernoulli.json counts.csv").ok();
        assert_eq!(acl_of("bernoulli.json"), Some(acl.clone()));
        run(&sandbox, "merge bernoulli.json -o copy.json");
        assert_eq!(mode(&sandbox, "copy.json"), 0o600);

        xattr::set(sandbox.path(""), "system.posix_acl_default", &acl).unwrap();
        sandbox.run("learn gaussian.json counts.csv").ok();
        assert_eq!(acl_of("gaussian.json"), None);
    }

    #[test]
    fn an_open_descriptor_is_appended_to() {
        let sandbox = Sandbox::new();
        let cv = "cv fruit.csv --plain --folds 2 --predictions";
        let scores = sandbox.run(&format!("{cv} rows.csv")).ok().out;
        let rows = sandbox.read("rows.csv");
        for (ending, expected) in [
            ("/dev/stdout >> log", format!("old\n{rows}{scores}")),
            ("/dev/stdout > log", format!("{rows}{scores}")),
            ("/dev/fd/3 3>> log", format!("old\n{rows}")),
        ] {
            sandbox.write("log", "old\n");
            run(&sandbox, &format!("{cv} {ending}"));
            assert_eq!(sandbox.read("log"), expected, "{ending}");
        }
        sandbox.write("log", "old\n");
        run(&sandbox, "train fruit.csv -o /dev/stdout >> log");
        assert!(sandbox.read("log").starts_with("old\n{"));
    }
}
