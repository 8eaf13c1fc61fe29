//! A saved model that reads only the words that it needs.

use std::{
    fs::{File, Metadata},
    io::{Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use same_file::Handle;

use super::packed::{MAGIC, Packed, is_packed};
use crate::{
    classifier::{Classifier, ModelKind, PredictOptions, PredictedRow, batches::samples},
    error::{Error, Result},
    family::Distribution,
    input::{Batch, Class, Input},
    tally::Field,
};

/// For more bytes of text or more words than this, it is quicker to read the whole model.
const MOST_TEXT: usize = 1 << 19;
pub(super) const MOST_WORDS_IN_PART: usize = 1 << 16;

/// An open model file, for scoring or learning a few messages in a short-lived process.
///
/// Of a packed model of the Robinson family, which is that of mail, it reads only the words that
/// the messages hold. Any other model is loaded whole. The results are those of a [`Classifier`].
pub struct ModelFile {
    /// Without its words, if there is a `rest`.
    pub(in crate::classifier) head: Arc<Classifier>,
    rest: Option<Mutex<Rest>>,
    source: Option<(PathBuf, Version)>,
}

/// What tells a file from one that has taken its place, or been copied over it.
#[derive(PartialEq)]
struct Version(Handle, Option<SystemTime>, u64);

impl Version {
    fn at(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        Some(Self(Handle::from_path(path).ok()?, metadata.modified().ok(), metadata.len()))
    }
}

struct Rest {
    file: Packed<File>,
    whole: Option<Arc<Classifier>>,
}

/// Whether a word's part in a score needs nothing of the other words.
fn can_be_read_in_part(model: &Classifier) -> bool {
    let is_independent = |field: &Field| {
        is_packed(field)
            && field.tally.layout.main == Distribution::Robinson
            && field.words().is_some_and(|words| words.params.max_words.is_none())
    };
    model.schema.only_text().is_some()
        && model.model.learned().is_ok()
        && model.fields().all.iter().all(is_independent)
}

impl From<Classifier> for ModelFile {
    fn from(classifier: Classifier) -> Self {
        Self { head: classifier.into(), rest: None, source: None }
    }
}

impl ModelFile {
    /// Opens a model file. Later updates of the file reach only the predictions of a
    /// [live](Input::live) stream, whose every row is answered by the newest model.
    ///
    /// # Errors
    ///
    /// As [`Classifier::load`]. Damage to words shows when they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = Version::at(path).map(|version| (path.into(), version));
        Ok(Self { source, ..Self::read(path)? })
    }

    /// The model that has taken this one's place, if any has.
    pub(in crate::classifier) fn reopened(&self) -> Option<Result<Self>> {
        let (path, version) = self.source.as_ref()?;
        (Version::at(path)? != *version).then(|| Self::open(path))
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(Error::io(&name))?;
        let mut start = Vec::new();
        (&file).take(MAGIC.len() as u64).read_to_end(&mut start).map_err(Error::io(&name))?;
        if start != MAGIC || !path.is_file() {
            return Classifier::read(name, start.chain(file)).map(Self::from);
        }
        let (mut file, hollow) = Packed::open(name, file)?;
        if !can_be_read_in_part(&hollow) {
            return file.load(&hollow, |_| None).map(Self::from);
        }
        Ok(Self {
            head: file.load(&hollow, |_| Some(&[]))?.into(),
            rest: Some(Mutex::new(Rest { file, whole: None })),
            source: None,
        })
    }

    /// The model, and the file that has its words if it lacks them.
    pub(super) fn into_parts(self) -> (Classifier, Option<Packed<File>>) {
        let file = self.rest.and_then(|rest| rest.into_inner().ok()).map(|rest| rest.file);
        (Arc::unwrap_or_clone(self.head), file)
    }

    /// See [`Classifier::kind`].
    pub fn kind(&self) -> ModelKind {
        self.head.kind()
    }

    /// See [`Classifier::is_refined`].
    pub fn is_refined(&self) -> bool {
        self.head.is_refined()
    }

    /// See [`Classifier::classes`].
    pub fn classes(&self) -> &[Class] {
        self.head.classes()
    }

    /// See [`Classifier::rows`].
    pub fn rows(&self) -> u64 {
        self.head.rows()
    }

    /// See [`Classifier::rule`].
    pub fn rule(&self) -> &crate::model::Rule<Class> {
        self.head.rule()
    }

    /// See [`Classifier::positive_class`].
    pub fn positive_class(&self) -> Option<Class> {
        self.head.positive_class()
    }

    /// See [`Classifier::reads_mail`].
    pub fn reads_mail(&self) -> bool {
        self.head.reads_mail()
    }

    /// A model that scores a batch as the whole one does.
    pub(in crate::classifier) fn for_batch(&self, batch: &Batch) -> Result<Arc<Classifier>> {
        let Some(rest) = &self.rest else { return Ok(self.head.clone()) };
        let Rest { file, whole } = &mut *rest.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes: usize = batch.texts[0].iter().map(String::len).sum();
        // No single message may make a filter hold the whole model.
        if whole.is_none() && batch.rows() > 1 && bytes > MOST_TEXT {
            *whole = Some(file.load(&self.head, |_| None)?.into());
        }
        if let Some(whole) = whole {
            return Ok(whole.clone());
        }
        let texts = samples(batch).cut(&self.head.fields().all);
        let words: Vec<Vec<String>> =
            texts.iter().map(|own| own.words().map(Into::into).collect()).collect();
        file.load(&self.head, |field| Some(&words[field])).map(Arc::new)
    }

    /// The options, with no more reasons than the model can give.
    pub(in crate::classifier) fn fitted(&self, options: &PredictOptions) -> Result<PredictOptions> {
        let fitted = self.head.fitted(options)?;
        Ok(if self.rest.is_some() {
            fitted.reasons(options.reasons.min(MOST_WORDS_IN_PART))
        } else {
            fitted
        })
    }

    /// See [`Classifier::predict`].
    ///
    /// # Errors
    ///
    /// Also if the words that are needed are damaged.
    pub fn predict(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        mut visit: impl FnMut(PredictedRow) -> Result<()>,
    ) -> Result<()> {
        self.head.predict_all(input, options, Some(self), &mut visit)
    }

    /// See [`Classifier::write_predictions`].
    ///
    /// # Errors
    ///
    /// Also if the words that are needed are damaged.
    pub fn write_predictions(
        &self,
        input: &mut Input,
        options: &PredictOptions,
        output: impl Write,
    ) -> Result<()> {
        self.head.write_sheet(input, options, Some(self), output)
    }
}

impl std::fmt::Debug for ModelFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelFile")
            .field("kind", &self.kind())
            .field("classes", &self.classes())
            .finish_non_exhaustive()
    }
}
