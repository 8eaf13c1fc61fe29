use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::Value;

pub const TALLY: &str = env!("CARGO_BIN_EXE_tally");

/// A temporary folder that holds the data sets and the fixtures.
pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for folder in [
            "data",
            "tests/fixtures",
            "tests/fixtures/faults",
            "tests/fixtures/v1",
            "tests/fixtures/v2",
        ] {
            let entries =
                std::fs::read_dir(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
            for entry in entries.map(Result::unwrap).filter(|entry| entry.path().is_file()) {
                std::fs::copy(entry.path(), sandbox.0.path().join(entry.file_name())).unwrap();
            }
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(TALLY);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // The command may stop reading at an error.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        Run {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// In the script, `$0` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> std::process::Output {
        Command::new("sh").args(["-c", script, TALLY]).current_dir(self.0.path()).output().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe("", arguments)
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self
    }

    #[track_caller]
    pub fn notes(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{:?} does not say {words:?}", self.err);
        self.ok()
    }

    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(self.out.contains(words), "{:?} does not say {words:?}; {}", self.out, self.err);
        self.ok()
    }

    #[track_caller]
    pub fn fails(self, phrases: &[&str]) {
        assert_eq!((self.code, &*self.out), (Some(1), ""), "{}", self.err);
        let error = self.err.lines().last().unwrap();
        phrases
            .iter()
            .for_each(|words| assert!(error.contains(words), "{error:?} does not say {words:?}"));
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().out).unwrap()
    }

    /// One column of CSV output, without its header.
    #[track_caller]
    pub fn column(self, name: &str) -> Vec<String> {
        let out = self.ok().out;
        let mut reader = csv::Reader::from_reader(out.as_bytes());
        let place = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
        reader.records().map(|record| record.unwrap()[place].to_string()).collect()
    }

    #[track_caller]
    pub fn numbers(self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

/// Rewrites each line of a table, given its index and its cells.
pub fn map_rows(table: &str, row: impl Fn(usize, Vec<&str>) -> String) -> String {
    table
        .lines()
        .enumerate()
        .map(|(index, line)| row(index, line.split(',').collect()) + "\n")
        .collect()
}
