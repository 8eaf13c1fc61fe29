//! Mail as a source of rows: one for each message, labelled by the place that it is in.

mod decode;
mod disguise;
mod encoding;
mod folder;
mod head;
mod html;
mod mailbox;
mod part;

use std::{collections::VecDeque, fmt::Display, fs::File, io::Read, path::Path};

pub(crate) use decode::{MOST_BYTES, decode};
use folder::Folder;
pub(crate) use head::header_name;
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
/// A path is an mbox, a Maildir, a folder with a message in each file, or one message. The rows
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
    notes: Vec<String>,
}

struct Store<'a> {
    class: String,
    name: String,
    messages: RawMessages<'a>,
    is_empty: bool,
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
        if !path.is_dir() {
            return self.stream(class, &name, File::open(path).map_err(Error::io(&name))?);
        }
        let folder = Folder::list(path).map_err(Error::io(&name))?;
        if folder.left_out > 0 {
            self.notes.push(format!(
                "left out {} within {} (--class names each)",
                counted(folder.left_out, "folder"),
                quoted(&name.to_string())
            ));
        }
        Ok(self.with(class, name, mailbox::in_folder(folder)))
    }

    /// Adds an mbox or one message from any stream. `name` stands for it in messages.
    ///
    /// # Errors
    ///
    /// If the stream fails at once.
    pub fn stream(
        self,
        class: impl Display,
        name: impl Display,
        stream: impl Read + 'a,
    ) -> Result<Self> {
        let messages = mailbox::in_stream(name.to_string(), stream, Holds::MessageOrMbox)?;
        Ok(self.with(class, name, messages))
    }

    /// Adds one message, even if its body looks like an mbox.
    ///
    /// # Errors
    ///
    /// If the stream fails at once.
    pub fn message(
        self,
        class: impl Display,
        name: impl Display,
        stream: impl Read + 'a,
    ) -> Result<Self> {
        let messages = mailbox::in_stream(name.to_string(), stream, Holds::OneMessage)?;
        Ok(self.with(class, name, messages))
    }

    fn with(mut self, class: impl Display, name: impl Display, messages: RawMessages<'a>) -> Self {
        self.places.push_back(Store {
            class: class.to_string(),
            name: name.to_string(),
            messages,
            is_empty: true,
        });
        self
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
        log.notes.append(&mut self.notes);
        let head = Head { schema: schema.clone(), typed: Vec::new(), carried: carried.clone() };
        let (places, reads_labels) = (&mut self.places, purpose.reads_labels());
        let mut rows =
            MailRows { places, schema, carried, reads_labels, rows: 0, documents: 0, deleted: 0 };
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
            if raw.is_deleted && self.reads_labels {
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
