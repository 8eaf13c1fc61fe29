//! Mail as a source of rows: one for each message, labelled by the place that it is in.

mod decode;
mod disguise;
mod encoding;
mod folder;
mod head;
mod html;
mod mailbox;
mod part;

use std::{
    collections::{HashSet, VecDeque},
    fmt::Display,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

pub(crate) use decode::{MOST_BYTES, decode};
use folder::Folder;
pub(crate) use head::{header_name, is_continuation};
use mailbox::{Holds, RawMessage, RawMessages};
use rayon::prelude::*;

use super::{
    batch::Chunk,
    cell::word::tidy,
    log::{Log, counted, quoted},
    options::ReadOptions,
    schema::{ColumnType, Schema},
    source::{Chunks, Head, Request, Source},
};
use crate::error::{Error, Result};

/// The raw bytes and the messages of one batch.
const BATCH_BYTES: usize = 1 << 24;
const BATCH_MESSAGES: usize = 1 << 14;

/// Places that hold e-mail or plain documents, each of one class.
///
/// A path is an mbox, a Maildir, a folder with the folders within it, or one message. The rows
/// are in the order of the places, and then of the file names. The first mebibyte of each message
/// is read. Where options name a column to carry, group or order by, they name a header.
///
/// ```no_run
/// use linfa_tally::{classifier::{Classifier, Recipe}, input::{Mail, ReadOptions}};
///
/// let mail = Mail::new().path("ham", "inbox.mbox")?.path("spam", "Maildir/.Junk")?;
/// let filter = Classifier::train(&mut mail.input(ReadOptions::new()), &Recipe::new())?;
/// # Ok::<(), linfa_tally::NaiveBayesError>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Mail<'a> {
    places: VecDeque<Store<'a>>,
    /// The canonical paths of the places. One that lies within another keeps its own class.
    paths: HashSet<PathBuf>,
}

struct Store<'a> {
    class: String,
    name: String,
    /// A folder that has yet to be listed, for its `messages`.
    folder: Option<PathBuf>,
    messages: RawMessages<'a>,
    is_empty: bool,
}

impl<'a> Store<'a> {
    fn new(class: impl Display, name: impl Display, messages: RawMessages<'a>) -> Self {
        let (class, name) = (class.to_string(), name.to_string());
        Self { class, name, folder: None, messages, is_empty: true }
    }
}

impl<'a> Mail<'a> {
    /// No mail yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the messages at a path. To predict, the class may be empty.
    ///
    /// # Errors
    ///
    /// If the path cannot be opened.
    pub fn path(mut self, class: impl Display, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display();
        self.paths.extend(path.canonicalize());
        if !path.is_dir() {
            return self.stream(class, &name, File::open(path).map_err(Error::io(&name))?);
        }
        self.places.push_back(Store {
            folder: Some(path.into()),
            ..Store::new(class, name, Box::new(std::iter::empty()))
        });
        Ok(self)
    }

    /// Adds an mbox or one message from any stream. `name` stands for it in messages.
    ///
    /// # Errors
    ///
    /// If the stream fails at once.
    pub fn stream(
        mut self,
        class: impl Display,
        name: impl Display,
        stream: impl Read + 'a,
    ) -> Result<Self> {
        let messages = mailbox::in_stream(name.to_string(), stream, Holds::MessageOrMbox)?;
        self.places.push_back(Store::new(class, name, messages));
        Ok(self)
    }

    /// Adds one message, even if its body looks like an mbox.
    ///
    /// # Errors
    ///
    /// If the stream fails at once.
    pub fn message(
        mut self,
        class: impl Display,
        name: impl Display,
        stream: impl Read + 'a,
    ) -> Result<Self> {
        let messages = mailbox::in_stream(name.to_string(), stream, Holds::OneMessage)?;
        self.places.push_back(Store::new(class, name, messages));
        Ok(self)
    }

    fn list_folders(&mut self, log: &mut Log) -> Result<()> {
        for place in &mut self.places {
            let Some(path) = place.folder.take() else { continue };
            let folder = Folder::list(&path, &self.paths)?;
            if folder.left_out > 0 {
                log.note(format!(
                    "left out {} within {} (--class names each)",
                    counted(folder.left_out, "folder"),
                    quoted(&place.name)
                ));
            }
            place.messages = mailbox::in_folder(folder);
        }
        Ok(())
    }

    /// What stands for all the places in messages.
    pub(super) fn name(&self) -> String {
        self.places.iter().map(|place| &*place.name).collect::<Vec<_>>().join(", ")
    }
}

impl std::fmt::Debug for Mail<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.places.iter().map(|place| (&place.class, &place.name))).finish()
    }
}

impl Source for Mail<'_> {
    fn open<'s>(&'s mut self, request: Request<'s>, log: &mut Log) -> Result<(Head, Chunks<'s>)> {
        let Request { options, purpose } = request;
        let carried: Vec<String> = options.carried().cloned().collect();
        let for_mail = ReadOptions {
            ids: options.ids.clone(),
            group: options.group.clone(),
            order: options.order.clone(),
            keep_case: options.keep_case,
            all_columns: options.all_columns,
            ..ReadOptions::new()
        };
        if *options != for_mail {
            return Err(log.refusal("options for the columns of a table are set, but this is mail"));
        }
        let own = || Schema {
            keep_case: options.keep_case,
            ..Schema::of_columns("class", [("message".into(), ColumnType::Mail)].into_iter())
        };
        let schema = purpose.known().map_or_else(own, |known| known.schema.clone());
        if schema.only_text().is_none() {
            return Err(log.refusal("this is mail, and the model reads a table"));
        }
        if let Some(place) =
            self.places.iter().find(|place| purpose.reads_labels() && place.class.trim().is_empty())
        {
            return Err(log.refusal(format!(
                "the mail has no class; give it as --class NAME={}",
                place.name
            )));
        }
        self.list_folders(log)?;
        let head = Head { schema: schema.clone(), typed: Vec::new(), carried: carried.clone() };
        let (places, reads_labels) = (&mut self.places, purpose.reads_labels());
        let mut rows = MailRows {
            places,
            schema,
            carried,
            reads_labels,
            rows: 0,
            documents: 0,
            deleted: 0,
            binaries: 0,
        };
        Ok((head, Box::new(move |log| rows.next(log))))
    }
}

struct MailRows<'s, 'a> {
    places: &'s mut VecDeque<Store<'a>>,
    schema: Schema,
    carried: Vec<String>,
    reads_labels: bool,
    rows: u64,
    documents: u64,
    deleted: u64,
    binaries: u64,
}

impl MailRows<'_, '_> {
    /// The next messages, each after its class.
    fn next_raw(&mut self, log: &mut Log) -> Result<Vec<(String, RawMessage)>> {
        let mut raws = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES && raws.len() < BATCH_MESSAGES {
            let Some(place) = self.places.front_mut() else { break };
            let Some(raw) = place.messages.next().transpose()? else {
                if place.is_empty {
                    log.note(format!("{} holds no messages", quoted(&place.name)));
                }
                self.places.pop_front();
                continue;
            };
            place.is_empty = false;
            if raw.is_binary {
                self.binaries += 1;
            } else if raw.is_deleted && self.reads_labels {
                self.deleted += 1;
            } else {
                bytes += raw.bytes.len();
                raws.push((place.class.clone(), raw));
            }
        }
        Ok(raws)
    }

    fn note_at_end(&self, log: &mut Log) {
        if self.documents > 0 {
            log.note(format!(
                "read {} without mail headers as plain text",
                counted(self.documents, "file")
            ));
        }
        if self.binaries > 0 {
            log.note(format!(
                "left out {} of neither mail nor text",
                counted(self.binaries, "file")
            ));
        }
        if self.deleted > 0 {
            log.note(format!("left out {} marked as deleted", counted(self.deleted, "message")));
        }
    }

    fn next(&mut self, log: &mut Log) -> Result<Option<Chunk>> {
        let raws = self.next_raw(log)?;
        if raws.is_empty() {
            self.note_at_end(log);
            return Ok(None);
        }
        let Self { carried, schema, .. } = &*self;
        let read = |(_, raw): &(String, RawMessage)| decode(&raw.bytes, carried, schema);
        let decoded: Vec<_> = if raws.len() > 1 {
            raws.par_iter().map(read).collect()
        } else {
            raws.iter().map(read).collect()
        };
        let mut chunk = Chunk::new(schema, carried.len());
        for ((class, raw), message) in raws.into_iter().zip(decoded) {
            self.rows += 1;
            self.documents += u64::from(!message.is_mail);
            chunk.batch.lines.push(self.rows);
            chunk.batch.labels.extend(self.reads_labels.then(|| chunk.labels.add(&tidy(&class))));
            chunk.batch.texts[0].push(message.text);
            for (column, value) in message.headers.into_iter().enumerate() {
                let is_name = self.carried[column] == "message";
                chunk.batch.carried[column].push(if is_name { raw.name.clone() } else { value });
            }
        }
        Ok(Some(chunk))
    }
}
