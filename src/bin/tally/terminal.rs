//! Results go to standard output; notes and progress go to standard error.

use std::{
    fmt::Display,
    fs::File,
    io::{self, IsTerminal, Write},
    path::Path,
    sync::mpsc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use linfa_tally::{
    NaiveBayesError, Result,
    input::{Input, ReadOptions},
};

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

const SPAMBASE: &[u8] = include_bytes!("../../../data/spambase.csv");

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn failed(file: impl Display) -> impl FnOnce(io::Error) -> NaiveBayesError {
    move |source| NaiveBayesError::Io { file: file.to_string(), source }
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
fn showing<T>(bar: &ProgressBar, template: &str, is_wanted: bool, work: impl FnOnce() -> T) -> T {
    let (done, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        if is_wanted && io::stderr().is_terminal() {
            scope.spawn(move || {
                if finished.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                    bar.set_style(
                        ProgressStyle::with_template(template)
                            .unwrap_or_else(|_| ProgressStyle::default_spinner()),
                    );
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

pub fn busy<T>(work: impl FnOnce() -> T) -> T {
    showing(&ProgressBar::hidden(), "{spinner} validating, {elapsed}", true, work)
}

/// Runs `work` on a file, standard input or, with no path, the embedded data. Then prints the
/// notes, also after an error, since a wrong guess may explain it. `prints` says that `work`
/// writes to standard output, which a bar on the same screen would garble.
pub fn reading<T>(
    path: Option<&Path>,
    options: ReadOptions,
    prints: bool,
    work: impl FnOnce(&mut Input) -> Result<T>,
) -> Result<T> {
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
    let mut input = match path {
        None => {
            say(
                "note",
                "no file was given, so this is the embedded Spambase (Hopkins, Reeber, Forman and Suermondt, 1999; CC BY 4.0)",
            );
            Input::new("Spambase", SPAMBASE, options)
        }
        Some(path) if is_standard_stream(path) => {
            Input::new("standard input", bar.wrap_read(io::stdin()), options)
        }
        Some(path) => {
            let file = File::open(path).map_err(failed(path.display()))?;
            file.metadata()
                .iter()
                .filter(|metadata| metadata.is_file())
                .for_each(|metadata| bar.set_length(metadata.len()));
            Input::seekable(path.display(), bar.wrap_read(file), options)
        }
    };
    let template = if bar.length().is_some() {
        "{wide_bar} {bytes} of {total_bytes}, {eta} left"
    } else {
        "{spinner} {bytes} read"
    };
    let is_typed = path.is_some_and(is_standard_stream) && io::stdin().is_terminal();
    let result =
        showing(&bar, template, !(is_typed || (prints && io::stdout().is_terminal())), || {
            work(&mut input)
        });
    input.notes().iter().for_each(|note| say("note", note));
    result
}

/// A word that is safe to show, and to paste into a shell.
pub fn for_shell(word: &str) -> String {
    if !word.contains(char::is_control) {
        return shell_words::quote(word).into();
    }
    format!("$'{}'", word.as_bytes().escape_ascii())
}
