//! The model file: versioned JSON, checked when it is read, and replaced in one step.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::File,
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{AnyBody, Body, Classifier, ModelKind, body::each_body, check_size};
use crate::{
    engine::Statistics,
    error::{Error, Result},
    input::{ColumnType, MOST_CLASSES, MOST_COLUMNS, Schema, mixed_params},
};

const FORMAT: &str = "linfa-tally";
const VERSION: u64 = 1;

/// What every version of the file starts with.
#[derive(Deserialize)]
struct Head {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents<Format, Version, Columns, Model> {
    format: Format,
    version: Version,
    schema: Columns,
    model: Model,
}

impl Classifier {
    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display();
        Self::read(&name, File::open(&path).map_err(Error::io(&name))?)
    }

    /// Reads a model file from any stream. `name` stands for it in messages.
    pub fn read(name: impl Display, stream: impl Read) -> Result<Self> {
        let invalid = |cause: String| Error::InvalidFile {
            file: name.to_string(),
            line: None,
            column: None,
            cause,
        };
        let not_a_model = || invalid("this is not a model file".into());

        // A table that is given by mistake can be huge, so look before reading it all.
        let (mut stream, mut bytes) = (BufReader::new(stream), Vec::new());
        let without_mark =
            |bytes: &[u8]| if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let start = stream.fill_buf().map_err(Error::io(&name))?;
        if start[without_mark(start)..].trim_ascii_start().first().is_some_and(|&byte| byte != b'{')
        {
            return Err(not_a_model());
        }
        stream.read_to_end(&mut bytes).map_err(Error::io(&name))?;
        let json = &bytes[without_mark(&bytes)..];
        let damaged = |error: serde_json::Error| {
            let is_cut = error.is_eof() || !json.trim_ascii_end().ends_with(b"}");
            invalid(format!(
                "the model file is {}: {error}",
                if is_cut { "cut short" } else { "damaged" }
            ))
        };
        let head: Head = serde_json::from_slice(json).map_err(damaged)?;
        match head.version.filter(|_| head.format.as_deref() == Some(FORMAT)) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(invalid(format!(
                    "the model file has version {newer}, and this release reads up to {VERSION}; upgrade linfa-tally"
                )));
            }
            _ => return Err(not_a_model()),
        }
        let Contents::<IgnoredAny, IgnoredAny, Schema, AnyBody> { schema, model, .. } =
            serde_json::from_slice(json).map_err(damaged)?;
        let classifier = Self { schema, body: model };
        classifier
            .check()
            .map_err(|error| invalid(format!("the model file is damaged: {error}")))?;
        Ok(classifier)
    }

    /// Writes the model file to any stream.
    pub fn write(&self, stream: impl Write) -> std::io::Result<()> {
        let mut stream = BufWriter::new(stream);
        serde_json::to_writer(
            &mut stream,
            &Contents { format: FORMAT, version: VERSION, schema: &self.schema, model: &self.body },
        )?;
        stream.write_all(b"\n")?;
        stream.flush()
    }

    /// Writes the model file in one step: whatever fails, a file that was there stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Self::replace(path, || Ok(self)).map(drop)
    }

    /// Loads a model file, changes the model and saves it. Other updates of the file wait their
    /// turn, in any process, so none is lost. If `change` fails, the file is untouched.
    pub fn update(
        path: impl AsRef<Path>,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        Self::replace(&path, || {
            let mut classifier = Self::load(&path)?;
            change(&mut classifier).map(|()| classifier)
        })
    }

    /// Merges model files into `output`, which may be one of them: it is locked as in
    /// [`update`](Self::update) before any is read.
    pub fn merge_files(paths: &[impl AsRef<Path>], output: impl AsRef<Path>) -> Result<Self> {
        let (first, others) = paths
            .split_first()
            .ok_or_else(|| Error::parameter("models to merge", "none", "at least one"))?;
        Self::replace(output, || {
            others.iter().try_fold(Self::load(first)?, |mut merged, path| {
                let named = |error| {
                    let cause = format!("{error}; train shards with --like, so that they agree");
                    Error::InvalidFile {
                        file: path.as_ref().display().to_string(),
                        line: None,
                        column: None,
                        cause,
                    }
                };
                merged.merge(&Self::load(path)?).map_err(named).map(|()| merged)
            })
        })
    }

    fn replace<C: std::borrow::Borrow<Self>>(
        path: impl AsRef<Path>,
        make: impl FnOnce() -> Result<C>,
    ) -> Result<C> {
        let name = path.as_ref().display();
        // Through a link, it is the file behind that is locked and replaced.
        let path = std::fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().to_owned());
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Error::io(name)(std::io::Error::other(
                "a model can only be saved as a regular file",
            )));
        }
        let _lock = Lock::take(&path).map_err(Error::io(&name))?;
        let classifier = make()?;
        let write = |mut file: AtomicWriteFile| {
            classifier.borrow().write(&mut file).and_then(|()| file.commit())
        };
        AtomicWriteFile::open(&path).and_then(write).map_err(Error::io(&name))?;
        Ok(classifier)
    }

    /// Checks that the schema and the model, each sound in itself, belong together.
    fn check(&self) -> Result<()> {
        let Schema { columns, label_position, file_columns, .. } = &self.schema;
        let require = |holds: bool, otherwise: &str| {
            if holds { Ok(()) } else { Err(Error::model(otherwise)) }
        };
        let positions: BTreeSet<usize> =
            columns.iter().map(|column| column.position).chain([*label_position]).collect();
        let are_placed = positions.len() == columns.len() + 1
            && positions.iter().all(|position| (1..=*file_columns).contains(position));
        require(
            are_placed && !columns.is_empty() && *file_columns <= MOST_COLUMNS,
            "the positions of the columns are impossible",
        )?;
        require(
            columns.iter().map(|column| &column.name).collect::<BTreeSet<_>>().len()
                == columns.len(),
            "two columns have one name",
        )?;
        require(
            self.class_names().names().len() == self.classes().len(),
            "two classes have one name",
        )?;
        require(self.classes().len() <= MOST_CLASSES, "there are too many classes")?;
        let is_category = |kind| kind == ColumnType::Category;
        let fits_family = match &self.body {
            _ if self.schema.is_text() => columns.len() == 1 && columns[0].categories.is_empty(),
            AnyBody::Mixed(body) => {
                body.model().params.family == mixed_params::<()>(columns).0.family
            }
            body => columns
                .iter()
                .all(|column| is_category(column.kind) == (body.kind() == ModelKind::Categorical)),
        };
        require(fits_family, "the types of the columns do not fit the family")?;
        each_body!(&self.body, body => {
            check_size(self.classes().len(), body.model().n_features(), columns)?;
            require(body.vectorizer().is_some() == self.schema.is_text(), "only one of the schema and the model is for text")?;
            let Body::Table(model) = body else { return Ok(()) };
            require(model.names == self.schema.feature_names(), "the schema and the model name different columns")?;
            for (index, column) in columns.iter().enumerate() {
                let codes = (0..self.schema.categories(index).names().len()).map(|code| code as f64);
                let used = model.tally.counts.stats.categories(index);
                require(used.len() == column.categories.len() && codes.eq(used), "the categories differ from those that were counted")?;
            }
            Ok(())
        })
    }
}

/// An exclusive lock on a file beside the model, which is itself replaced and so cannot hold one.
struct Lock {
    path: PathBuf,
    _held: same_file::Handle,
}

impl Lock {
    fn take(model: &Path) -> std::io::Result<Self> {
        let mut name = std::ffi::OsString::from(".");
        name.extend([model.file_name().unwrap_or_default(), ".lock".as_ref()]);
        let path = model.with_file_name(name);
        loop {
            let file = File::options().create(true).write(true).truncate(false).open(&path)?;
            file.lock()?;
            // The last holder has removed the file that we waited on: start again with a new one.
            let held = same_file::Handle::from_file(file)?;
            if same_file::Handle::from_path(&path).is_ok_and(|current| current == held) {
                return Ok(Self { path, _held: held });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that is left behind locks nothing.
        _ = std::fs::remove_file(&self.path);
    }
}
