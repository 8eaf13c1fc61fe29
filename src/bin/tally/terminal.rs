//! Results go to standard output; notes and progress go to standard error.

use std::{
    ffi::OsString,
    fmt::Display,
    io::{self, IsTerminal, Write},
    ops::ControlFlow,
    path::Path,
    sync::{Once, mpsc},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use linfa_tally::{NaiveBayesError, Result};

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn failed(file: impl Display) -> impl FnOnce(io::Error) -> NaiveBayesError {
    move |source| NaiveBayesError::Io { file: file.to_string(), source }
}

pub fn refusal(subject: impl Display, reason: impl Into<String>) -> NaiveBayesError {
    failed(subject)(io::Error::other(reason.into()))
}

/// Unlike `eprintln!`, this does not panic on a closed pipe.
pub fn say(kind: &str, message: impl Display) {
    let message = message.to_string().replace(char::is_control, "\u{fffd}");
    _ = writeln!(io::stderr(), "{kind}: {message}");
}

pub fn print(result: impl Display) -> Result<()> {
    io::stdout().write_all(format!("{result}\n").as_bytes()).map_err(failed("standard output"))
}

pub fn print_as(json: bool, text: impl Display, fields: impl serde::Serialize) -> Result<()> {
    if json {
        print(
            serde_json::to_string_pretty(&fields)
                .map_err(|error| failed("standard output")(error.into()))?,
        )
    } else {
        print(text)
    }
}

/// Runs `work`, and shows `bar` if that takes a while and standard error is a terminal.
pub fn showing<T>(
    bar: &ProgressBar,
    template: &str,
    is_wanted: bool,
    work: impl FnOnce() -> T,
) -> T {
    set_template(bar, template);
    let (done, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        if is_wanted && io::stderr().is_terminal() {
            scope.spawn(move || {
                if finished.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while finished.recv_timeout(Duration::from_millis(100))
                        == Err(mpsc::RecvTimeoutError::Timeout)
                    {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            });
        }
        let result = work();
        drop(done);
        result
    })
}

/// Runs `work` with a spinner, which turns into a bar once that is [advanced](advancing).
pub fn validating<T>(bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    showing(bar, "{spinner} validating, {elapsed}", true, work)
}

fn set_template(bar: &ProgressBar, template: &str) {
    bar.set_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()),
    );
}

/// Shows the progress of refinement on a bar, whatever that has shown so far.
pub fn advancing(bar: &ProgressBar) -> impl Fn(f64) -> ControlFlow<()> + Send + Sync + use<> {
    const STEPS: f64 = 1e9;
    let bar = bar.clone();
    let start = Once::new();
    move |share| {
        start.call_once(|| {
            set_template(&bar, "refining {wide_bar} {percent}%, {elapsed}");
            bar.set_length(STEPS as u64);
            bar.set_position(0);
        });
        bar.inc((share * STEPS) as u64);
        ControlFlow::Continue(())
    }
}

/// A word that is safe to show, and to paste into a shell. shell-words leaves braces and `!` bare.
pub fn for_shell(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-./=:,+@%".contains(letter);
    if word.contains(char::is_control) {
        format!("$'{}'", word.as_bytes().escape_ascii())
    } else if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A word of the command with any path in it cut to its last name. That may follow an `=`.
fn without_folders(word: &str) -> String {
    let mut starts = [0].into_iter().chain(word.match_indices('=').map(|(at, _)| at + 1));
    let shortened = starts.find_map(|start| {
        let path = Path::new(&word[start..]);
        let is_in_folder = path.starts_with("~") || path.parent()?.is_dir();
        Some(format!("{}{}", &word[..start], path.file_name().filter(|_| is_in_folder)?.display()))
    });
    shortened.unwrap_or_else(|| word.into())
}

/// The command that is running, for a report. It shows no folder of this machine.
pub fn own_command() -> String {
    let shown = |word: OsString| for_shell(&without_folders(&word.to_string_lossy()));
    format!("tally {}", std::env::args_os().skip(1).map(shown).collect::<Vec<_>>().join(" "))
}
