//! The files that commands read and write.

use std::{
    fs::File,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use indicatif::{ProgressBar, ProgressDrawTarget};
use linfa_tally::{
    Result,
    classifier::{Classifier, ModelFile, OutputFile},
    input::{Input, Mail, ReadOptions},
};
use same_file::Handle;

use crate::{
    options::ReadingOptions,
    terminal::{failed, is_standard_stream, refusal, say, showing},
};

const SPAMBASE: &[u8] = include_bytes!("../../../data/spambase.csv");

/// Where the rows are: in places that each have a class, in one file, or else embedded.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub file: Option<&'a Path>,
    pub classes: &'a [(String, PathBuf)],
    /// Whether `file` holds mail to predict.
    pub is_mail: bool,
    pub is_one_message: bool,
    /// Whether rows are printed as they are read, which a bar on the same screen would garble.
    pub is_printed: bool,
}

impl<'a> Data<'a> {
    pub fn new(file: &'a Option<PathBuf>, reading: &'a ReadingOptions) -> Self {
        Self {
            file: file.as_deref(),
            classes: &reading.classes,
            is_mail: false,
            is_one_message: reading.one_message,
            is_printed: false,
        }
    }

    /// A model as what an output is made from.
    pub fn of_model(path: &'a Path) -> Self {
        Self {
            file: Some(path),
            classes: &[],
            is_mail: false,
            is_one_message: false,
            is_printed: false,
        }
    }

    fn places(self) -> impl Iterator<Item = (&'a str, &'a Path)> {
        self.classes
            .iter()
            .map(|(class, path)| (class.as_str(), path.as_path()))
            .chain(self.file.map(|file| ("", file)))
    }

    fn mail(self) -> Result<Mail<'static>> {
        if self.places().filter(|(_, path)| is_standard_stream(path)).count() > 1 {
            return Err(refusal("-", "standard input can hold only one class"));
        }
        self.places().try_fold(Mail::new(), |mail, (class, path)| {
            match (is_standard_stream(path), self.is_one_message && !path.is_dir()) {
                (true, true) => mail.message(class, "standard input", io::stdin()),
                (true, false) => mail.stream(class, "standard input", io::stdin()),
                (false, true) => mail.message(
                    class,
                    path.display(),
                    File::open(path).map_err(failed(path.display()))?,
                ),
                (false, false) => mail.path(class, path),
            }
        })
    }

    fn open(self, options: ReadOptions, bar: &ProgressBar) -> Result<Input<'static>> {
        Ok(match self.file {
            _ if self.is_mail || !self.classes.is_empty() => self.mail()?.input(options),
            _ if self.is_one_message => {
                return Err(refusal("--one-message", "it is for mail, and this is a table"));
            }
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
            Some(path) if path.is_dir() => {
                return Err(refusal(
                    path.display(),
                    "this is a folder; give mail or documents as --class NAME=PATH, once for each class",
                ));
            }
            Some(path) => {
                let file = File::open(path).map_err(failed(path.display()))?;
                for metadata in file.metadata().iter().filter(|metadata| metadata.is_file()) {
                    bar.set_length(metadata.len());
                }
                Input::seekable(path.display(), bar.wrap_read(file), options)
            }
        })
    }

    /// Runs `work` on the rows. Then prints the notes, also after an error, since a wrong guess may
    /// explain it.
    pub fn read<T>(
        self,
        options: ReadOptions,
        work: impl FnOnce(&mut Input) -> Result<T>,
    ) -> Result<T> {
        self.read_with_bar(options, |input, _| work(input))
    }

    /// [`read`](Self::read) for work that goes on after reading, and shows that on the same bar.
    pub fn read_with_bar<T>(
        self,
        options: ReadOptions,
        work: impl FnOnce(&mut Input, &ProgressBar) -> Result<T>,
    ) -> Result<T> {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
        let mut input = self.open(options, &bar)?;
        let template = match bar.length() {
            Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
            None if self.is_mail || !self.classes.is_empty() => "{spinner} reading mail, {elapsed}",
            None => "{spinner} {bytes} read",
        };
        let is_typed =
            self.places().any(|(_, path)| is_standard_stream(path)) && io::stdin().is_terminal();
        let result = showing(
            &bar,
            template,
            !(is_typed || (self.is_printed && io::stdout().is_terminal())),
            || work(&mut input, &bar),
        );
        for note in input.notes().iter() {
            say("note", note);
        }
        result
    }

    /// A file that will be made from these rows. It fails now if it could not be written.
    pub fn output(self, path: &Path) -> Result<OutputFile> {
        expect_file(path)?;
        self.expect_apart_from(path)?;
        let output = OutputFile::new(path)?.private(!self.classes.is_empty());
        Ok(match self.file {
            Some(file) if is_standard_stream(file) => output.made_from("/dev/stdin"),
            Some(file) => output.made_from(file),
            None => output,
        })
    }

    /// The same for an option that may not be given.
    pub fn optional_output(self, path: &Option<PathBuf>) -> Result<Option<OutputFile>> {
        path.as_ref().map(|path| self.output(path)).transpose()
    }

    /// The same for a model, which may go to standard output: that is `None`.
    pub fn model_output(self, path: &Path) -> Result<Option<OutputFile>> {
        (!is_standard_stream(path)).then(|| self.output(path)).transpose()
    }

    pub fn expect_apart_from(self, output: &Path) -> Result<()> {
        // Opening a named pipe to compare it would block, or lose its rows.
        let handle = |path: &Path| {
            (path.is_file() && !is_standard_stream(path))
                .then(|| Handle::from_path(path).ok())
                .flatten()
        };
        let source =
            |(_, path)| if is_standard_stream(path) { Handle::stdin().ok() } else { handle(path) };
        match handle(output) {
            Some(same) if self.places().filter_map(source).any(|data| data == same) => {
                Err(refusal(output.display(), "the output would overwrite its own training data"))
            }
            _ => Ok(()),
        }
    }
}

pub fn load(path: &Path) -> Result<Classifier> {
    if is_standard_stream(path) {
        Classifier::read("standard input", io::stdin())
    } else {
        Classifier::load(path)
    }
}

pub fn open(path: &Path) -> Result<ModelFile> {
    if is_standard_stream(path) { load(path).map(ModelFile::from) } else { ModelFile::open(path) }
}

/// Other writers of the file wait while the model is made.
pub fn save(output: Option<OutputFile>, make: impl FnOnce() -> Result<Classifier>) -> Result<()> {
    let Some(output) = output else {
        return make()?.write(io::stdout().lock()).map_err(failed("standard output"));
    };
    let model = output.save(make)?.into();
    announce(output.path(), &model);
    // The process is about to end, which frees its words far sooner than one by one.
    std::mem::forget(model);
    Ok(())
}

pub fn write_text(output: &OutputFile, text: &str) -> Result<()> {
    output.write_text(text)?;
    say("wrote", output.path().display());
    Ok(())
}

pub fn announce(path: &Path, model: &ModelFile) {
    let kind =
        if model.is_refined() { "refined".into() } else { format!("plain {}", model.kind()) };
    let (rows, classes) = (model.rows(), model.classes().len());
    say(
        "wrote",
        format_args!("{}, a {kind} model of {rows} rows in {classes} classes", path.display()),
    );
}

pub fn expect_file(path: &Path) -> Result<()> {
    if is_standard_stream(path) {
        Err(refusal("-", "this command needs a file here, not a standard stream"))
    } else {
        Ok(())
    }
}
