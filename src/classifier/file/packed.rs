//! The packed model file: the JSON of the model without its words, an index, and the words in
//! blocks that can be read one at a time. postcard encodes the parts, and each has a checksum.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use serde::{Deserialize, Serialize};

use super::{
    block::{self, Entries, WordBlock},
    invalid, json,
};
use crate::{
    classifier::Classifier,
    error::{Error, Result},
    fields::{Columns, Field, Fields, Words},
    model::Model,
};

/// As in PNG, these bytes show a file that was sent as text.
pub const MAGIC: &[u8; 10] = b"\x89tally\r\n\x1a\n";
/// The magic, and the length and checksum of the head.
const PREFIX: usize = MAGIC.len() + 8;

#[derive(Serialize, Deserialize)]
struct PackedHead<'a> {
    json: &'a str,
    /// For each field.
    #[serde(borrow)]
    blocks: Vec<Vec<Listed<'a>>>,
}

/// The first word of a block, its length and its checksum.
type Listed<'a> = (&'a [u8], u32, u32);

/// Where a block's first word is in the head, where the block is in the file, and its checksum.
struct BlockPlace {
    first_word: Range<usize>,
    bytes: Range<u64>,
    checksum: u32,
}

/// An open packed file.
pub struct Packed<R> {
    name: String,
    stream: R,
    head: Vec<u8>,
    /// For each field.
    places: Vec<Vec<BlockPlace>>,
}

/// Whether a field's words go into blocks.
fn is_packed(field: &Field) -> bool {
    field.tally.sums().is_some_and(|sums| sums.missing.is_none())
        && field.words().is_some_and(|words| words.params.word_rule().is_some())
}

/// The model without the words that go into blocks.
fn hollow(classifier: &Classifier) -> Classifier {
    let hollow = |field: &Field| match field.words().filter(|_| is_packed(field)) {
        Some(words) => Field {
            columns: Columns::Words(Words::new(words.text, words.params.clone())),
            tally: field.tally.with_columns(&[]),
        },
        None => field.clone(),
    };
    let Classifier { schema, kind, model } = classifier;
    let fields = Fields {
        classes: model.classes().to_vec(),
        all: model.fields().all.iter().map(hollow).collect(),
    };
    let hollow = Model::unverified(fields, model.smoothing(), model.priors().clone());
    Classifier {
        schema: schema.clone(),
        kind: *kind,
        model: hollow.with_refinement(model.refined().cloned()),
    }
}

/// For each field, the first word and the bytes of each block.
fn write_blocks(
    model: &Classifier,
    fields: &[Vec<(&[u8], &[u8])>],
    mut stream: impl Write,
) -> io::Result<()> {
    let mut json = Vec::new();
    json::write(&hollow(model), &mut json)?;
    let blocks = fields.iter().map(|blocks| {
        blocks
            .iter()
            .map(|&(first, bytes)| (first, bytes.len() as u32, crc32fast::hash(bytes)))
            .collect()
    });
    let head = postcard::to_stdvec(&PackedHead {
        json: &String::from_utf8_lossy(&json),
        blocks: blocks.collect(),
    })
    .map_err(io::Error::other)?;
    let length = u32::try_from(head.len()).map_err(io::Error::other)?;
    let start = [&MAGIC[..], &length.to_le_bytes(), &crc32fast::hash(&head).to_le_bytes(), &head];
    let mut stream = io::BufWriter::with_capacity(1 << 18, &mut stream);
    for bytes in start.into_iter().chain(fields.iter().flatten().map(|&(_, bytes)| bytes)) {
        stream.write_all(bytes)?;
    }
    stream.flush()
}

fn parts(block: &WordBlock) -> (&[u8], &[u8]) {
    (block.first_word.as_bytes(), &block.bytes)
}

pub fn write(model: &Classifier, stream: impl Write) -> io::Result<()> {
    let blocks = |field| if is_packed(field) { block::encode(field, &[]) } else { Ok(Vec::new()) };
    let fields = model
        .fields()
        .all
        .iter()
        .map(blocks)
        .collect::<postcard::Result<Vec<_>>>()
        .map_err(io::Error::other)?;
    write_blocks(
        model,
        &fields.iter().map(|blocks| blocks.iter().map(parts).collect()).collect::<Vec<_>>(),
        stream,
    )
}

impl<R: Read + Seek> Packed<R> {
    /// The file, and its model without the words.
    pub fn open(name: String, mut stream: R) -> Result<(Self, Classifier)> {
        let length = stream.seek(SeekFrom::End(0)).map_err(Error::io(&name))?;
        let mut file = Self { name, stream, head: Vec::new(), places: Vec::new() };
        let expect = |file: &Self, needed: u64| {
            if length < needed {
                Err(invalid(&file.name, "the model file is cut short"))
            } else {
                Ok(())
            }
        };
        expect(&file, PREFIX as u64)?;
        let prefix = file.read(0..PREFIX as u64)?;
        let [head_length, checksum] = [0, 4].map(|at| {
            u32::from_le_bytes(std::array::from_fn(|byte| prefix[MAGIC.len() + at + byte]))
        });
        let mut end = PREFIX as u64 + u64::from(head_length);
        expect(&file, end)?;
        file.head = file.read(PREFIX as u64..end)?;
        file.check(&file.head, checksum)?;
        let PackedHead { json, blocks } =
            postcard::from_bytes(&file.head).map_err(|error| file.damaged(error))?;
        let model = json::read_unchecked(&file.name, json.as_bytes())?.0;
        let mut place = |(first_word, length, checksum): Listed| {
            let at = first_word.as_ptr().addr() - file.head.as_ptr().addr();
            end += u64::from(length);
            BlockPlace {
                first_word: at..at + first_word.len(),
                bytes: end - u64::from(length)..end,
                checksum,
            }
        };
        file.places =
            blocks.into_iter().map(|blocks| blocks.into_iter().map(&mut place).collect()).collect();
        expect(&file, end)?;
        if length > end || file.places.len() != model.fields().all.len() {
            return Err(file.damaged("the index does not fit the file"));
        }
        Ok((file, model))
    }

    fn damaged(&self, reason: impl std::fmt::Display) -> Error {
        invalid(&self.name, format!("the model file is damaged: {reason}"))
    }

    fn check(&self, bytes: &[u8], checksum: u32) -> Result<()> {
        if crc32fast::hash(bytes) == checksum {
            Ok(())
        } else {
            Err(self.damaged("a checksum is wrong"))
        }
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let read = self
            .stream
            .seek(SeekFrom::Start(range.start))
            .and_then(|_| self.stream.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(Error::io(&self.name))
    }

    /// The bytes of some blocks of a field that follow each other, checked.
    fn read_blocks(&mut self, field: usize, blocks: Range<usize>) -> Result<Vec<u8>> {
        let places = &self.places[field][blocks.clone()];
        let bytes = self.read(
            places
                .first()
                .zip(places.last())
                .map_or(0..0, |(first, last)| first.bytes.start..last.bytes.end),
        )?;
        for (place, block) in self.split(field, blocks, &bytes) {
            self.check(block, place.checksum)?;
        }
        Ok(bytes)
    }

    fn split<'a>(
        &'a self,
        field: usize,
        blocks: Range<usize>,
        mut bytes: &'a [u8],
    ) -> impl Iterator<Item = (&'a BlockPlace, &'a [u8])> {
        self.places[field][blocks].iter().map(move |place| {
            (
                place,
                bytes
                    .split_off(..(place.bytes.end - place.bytes.start) as usize)
                    .unwrap_or_default(),
            )
        })
    }

    fn first_word(&self, place: &BlockPlace) -> &[u8] {
        &self.head[place.first_word.clone()]
    }

    /// The block of the first field that a word is in, or would go into.
    fn block_of(&self, word: &str) -> usize {
        self.places[0]
            .partition_point(|place| self.first_word(place) <= word.as_bytes())
            .saturating_sub(1)
    }

    fn checked(&self, model: Result<Classifier>) -> Result<Classifier> {
        model.and_then(|model| model.check().map(|()| model)).map_err(|error| match error {
            Error::Io { .. } | Error::InvalidFile { .. } => error,
            other => self.damaged(other),
        })
    }

    /// The `hollow` model with all its words.
    pub fn whole(&mut self, hollow: &Classifier) -> Result<Classifier> {
        let mut model = hollow.clone();
        let filled =
            model.model.fields_mut().all.iter_mut().enumerate().try_for_each(|(index, field)| {
                let all = 0..self.places[index].len();
                let mut entries = Entries::new(hollow.classes().len());
                let bytes = self.read_blocks(index, all.clone())?;
                for (_, block) in self.split(index, all, &bytes) {
                    entries.decode(block, None)?;
                }
                if bytes.is_empty() { Ok(()) } else { entries.fill(field) }
            });
        self.checked(filled.map(|()| model))
    }

    /// Whether the model has one field, with blocks.
    pub fn has_one_vocabulary(&self) -> bool {
        matches!(&self.places[..], [blocks] if !blocks.is_empty())
    }

    /// The `hollow` model of one field with those of the ascending `words` that it knows, or with
    /// all words of their blocks.
    pub fn part(
        &mut self,
        hollow: &Classifier,
        words: &[String],
        has_neighbours: bool,
    ) -> Result<Classifier> {
        let mut model = hollow.clone();
        let mut entries = Entries::new(hollow.classes().len());
        let located: Vec<usize> = words.iter().map(|word| self.block_of(word)).collect();
        let mut rest = words;
        let read = located.chunk_by(|a, b| a == b).try_for_each(|run| {
            let wanted = rest.split_off(..run.len()).filter(|_| !has_neighbours);
            entries.decode(&self.read_blocks(0, run[0]..run[0] + 1)?, wanted)
        });
        self.checked(
            read.and_then(|()| entries.fill(&mut model.model.fields_mut().all[0])).map(|()| model),
        )
    }

    /// Writes the file with the blocks of `words` replaced by the words of a [`part`](Self::part)
    /// that has their neighbours and the same classes.
    pub fn patched(
        &mut self,
        part: &Classifier,
        words: &[String],
    ) -> Result<impl FnOnce(&mut std::fs::File) -> io::Result<()>> {
        let all = 0..self.places[0].len();
        let bytes = self.read_blocks(0, all.clone())?;
        let mut touched: Vec<usize> = words.iter().map(|word| self.block_of(word)).collect();
        touched.dedup();
        let breaks: Vec<&str> = touched
            .iter()
            .filter_map(|&block| str::from_utf8(self.first_word(&self.places[0][block])).ok())
            .collect();
        let new =
            block::encode(part.fields().main(), &breaks).map_err(|error| self.damaged(error))?;
        let file = &*self;
        Ok(move |stream: &mut std::fs::File| {
            let kept = file
                .split(0, all, &bytes)
                .enumerate()
                .filter(|(block, _)| touched.binary_search(block).is_err());
            let mut blocks: Vec<_> = kept
                .map(|(_, (place, bytes))| (file.first_word(place), bytes))
                .chain(new.iter().map(parts))
                .collect();
            blocks.sort_by_key(|&(first_word, _)| first_word);
            write_blocks(part, &[blocks], stream)
        })
    }
}
