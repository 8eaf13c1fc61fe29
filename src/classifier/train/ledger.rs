//! Letting each message count once, by the digests that a model of mail keeps.

use foldhash::HashMap;

use crate::{
    error::{Error, Result},
    input::{Batch, Log, counted},
    math::counts::ByColumn,
    tally::Field,
    words::digest_of,
};

/// What some rows are read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// A new model, which has learned none of them.
    Train,
    Learn,
    Forget,
}

/// Takes out of each batch the messages that must not be counted.
pub struct Ledger<'a> {
    intent: Intent,
    /// The digests in ascending order, and the classes of each. `None` if the model keeps none.
    digests: Option<(&'a [String], ByColumn)>,
    /// The class of each message that has come by.
    seen: HashMap<String, usize>,
    known: usize,
    contradicted: usize,
    /// The messages that were learned under another class, with that class.
    pub moved: Batch,
}

fn retain<T>(items: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    items.retain(|_| is_kept.next() == Some(&true));
}

impl<'a> Ledger<'a> {
    /// The labels of the batches start with the classes of `fields`.
    pub fn new(fields: &'a [Field], intent: Intent) -> Self {
        let field = fields.iter().find(|field| field.is_ledger());
        Self {
            intent,
            digests: field.and_then(|field| {
                Some((&field.names()[..], field.tally.sums()?.counts.by_column()))
            }),
            seen: HashMap::default(),
            known: 0,
            contradicted: 0,
            moved: Batch { texts: vec![Vec::new()], ..Batch::default() },
        }
    }

    fn learned_classes(&self, digest: &str) -> Vec<usize> {
        let Some((digests, classes)) =
            self.digests.as_ref().filter(|_| self.intent != Intent::Train)
        else {
            return Vec::new();
        };
        let place = digests.binary_search_by(|own| own.as_str().cmp(digest));
        place
            .map_or(&[][..], |place| classes.column(place))
            .iter()
            .map(|&(class, _)| class as usize)
            .collect()
    }

    fn counts(&mut self, text: &str, class: usize, line: u64) -> Result<bool> {
        let Some(digest) = digest_of(text) else { return Ok(true) };
        if let Some(&first) = self.seen.get(digest) {
            self.known += usize::from(first == class);
            self.contradicted += usize::from(first != class);
            return Ok(false);
        }
        self.seen.insert(digest.into(), class);
        let learned = self.learned_classes(digest);
        match (self.intent, learned.contains(&class)) {
            (Intent::Forget, true) => {}
            (Intent::Forget, false) => {
                return Err(Error::NeverLearned {
                    place: format!("message {line} under this class"),
                });
            }
            (_, true) => {
                self.known += 1;
                return Ok(false);
            }
            (_, false) => {
                for old in learned {
                    self.moved.lines.push(line);
                    self.moved.labels.push(old);
                    self.moved.texts[0].push(text.into());
                }
            }
        }
        Ok(true)
    }

    pub fn skip_known(&mut self, batch: &mut Batch) -> Result<()> {
        if self.digests.is_none() {
            return Ok(());
        }
        let counts =
            |row: usize| self.counts(&batch.texts[0][row], batch.labels[row], batch.lines[row]);
        let is_kept = (0..batch.rows()).map(counts).collect::<Result<Vec<bool>>>()?;
        retain(&mut batch.lines, &is_kept);
        retain(&mut batch.labels, &is_kept);
        retain(&mut batch.weights, &is_kept);
        for cells in batch.texts.iter_mut().chain(&mut batch.carried) {
            retain(cells, &is_kept);
        }
        Ok(())
    }

    pub fn has_met_messages(&self) -> bool {
        !self.seen.is_empty()
    }

    pub fn note(&self, log: &mut Log) {
        for (count, what) in [
            (self.known, "already counted, and skipped"),
            (self.contradicted, "given under two classes, and counted under the first"),
            (self.moved.rows(), "moved from another class"),
        ] {
            if count > 0 {
                log.note(format!("{} {what}", counted(count, "message")));
            }
        }
    }
}
