//! The packed model file: the JSON of the model without its words and refined tables, an index, those
//! tables, and the words in blocks that can be read one at a time. postcard encodes the parts, and each
//! has a checksum.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    block::{BlockReader, BlockWriter, Entries, WordBlock, for_each_body},
    invalid, json,
    output::Turn,
    saved::{SavedHead, VERSION},
};
use crate::{
    classifier::Classifier,
    error::{Error, Result},
    math::counts::gallop,
    model::Model,
    refine::tables::Tables,
    tally::{Field, Fields},
};

/// As in PNG, these bytes show a file that was sent as text.
pub const MAGIC: &[u8; 10] = b"\x89tally\r\n\x1a\n";
/// The magic, and the length and checksum of the head.
const PREFIX: usize = MAGIC.len() + 8;
/// So many are checked for each call to read.
const BLOCKS_AT_ONCE: usize = 64;

/// Under the same checksum there follow the number of words of each field, and any refined tables,
/// deflated.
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
#[derive(Clone)]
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
    /// The number of words of each field. Earlier versions do not say.
    pub widths: Option<Vec<usize>>,
}

/// Whether a field's words go into blocks.
pub fn is_packed(field: &Field) -> bool {
    field.tally.sums().is_some_and(|sums| sums.missing.is_none())
        && field.words().is_some_and(|words| words.params.word_rule().is_some())
}

/// The model without the words that go into blocks.
fn hollow(classifier: &Classifier) -> Classifier {
    let hollow = |field: &Field| match field.words().filter(|_| is_packed(field)) {
        Some(words) => {
            Field { columns: words.without_vocabulary(), tally: field.tally.with_columns(&[]) }
        }
        None => field.clone(),
    };
    let Classifier { schema, kind, model, rule, provenance, .. } = classifier;
    let fields = Fields {
        classes: model.classes().to_vec(),
        all: model.fields().all.iter().map(hollow).collect(),
    };
    let hollow = Model::unverified(fields, model.smoothing(), model.priors().clone());
    let mut hollow = hollow.with_refinement(model.refined().cloned());
    for index in 0..model.fields().all.len() {
        if let (field, Some(bag)) = hollow.field_and_bag(index)
            && is_packed(field)
        {
            bag.corrections = Vec::new();
            bag.squared_gradients = Vec::new();
            bag.recency.words = Vec::new();
        }
    }
    Classifier {
        rule: rule.clone(),
        provenance: provenance.clone(),
        ..Classifier::of(schema.clone(), *kind, hollow)
    }
}

/// A block to write.
enum BlockSource<'a> {
    New(WordBlock),
    /// Its first word, and its place in the file that is being replaced.
    Kept(&'a [u8], &'a BlockPlace),
}

impl BlockSource<'_> {
    fn listed(&self) -> Listed<'_> {
        match self {
            Self::New(block) => {
                (&block.first_word, block.bytes.len() as u32, crc32fast::hash(&block.bytes))
            }
            Self::Kept(first_word, place) => (first_word, place.length() as u32, place.checksum),
        }
    }
}

impl BlockPlace {
    fn length(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// `fields` has the blocks of each field, `widths` its number of words, and `old` the bytes of
/// those that are kept.
fn write_blocks(
    model: &Classifier,
    fields: &[Vec<BlockSource>],
    widths: &[usize],
    old: impl Read + Seek,
    stream: impl Write,
) -> io::Result<()> {
    let mut hollow = hollow(model);
    let tables = hollow.model.parts_mut().1.map(|learned| std::mem::take(&mut learned.tables));
    let mut json = Vec::new();
    json::write(&hollow, &mut json)?;
    let blocks =
        fields.iter().map(|blocks| blocks.iter().map(BlockSource::listed).collect()).collect();
    let head = PackedHead { json: &String::from_utf8_lossy(&json), blocks };
    let mut head = postcard::to_stdvec(&(head, widths)).map_err(io::Error::other)?;
    if let Some(tables) = tables.filter(|tables| *tables != Tables::default()) {
        let mut deflated = DeflateEncoder::new(&mut head, Compression::fast());
        deflated.write_all(&postcard::to_stdvec(&tables).map_err(io::Error::other)?)?;
        deflated.finish()?;
    }
    let length = u32::try_from(head.len()).map_err(io::Error::other)?;
    let mut stream = io::BufWriter::with_capacity(1 << 18, stream);
    for bytes in [&MAGIC[..], &length.to_le_bytes(), &crc32fast::hash(&head).to_le_bytes(), &head] {
        stream.write_all(bytes)?;
    }
    let mut old = io::BufReader::with_capacity(1 << 18, old);
    let mut position = old.seek(SeekFrom::Start(0))?;
    let mut kept = Vec::new();
    for block in fields.iter().flatten() {
        match block {
            BlockSource::New(block) => stream.write_all(&block.bytes)?,
            BlockSource::Kept(_, place) => {
                old.seek_relative((place.bytes.start - position) as i64)?;
                kept.resize(place.length() as usize, 0);
                old.read_exact(&mut kept)?;
                stream.write_all(&kept)?;
                position = place.bytes.end;
            }
        }
    }
    stream.flush()
}

pub fn write(model: &Classifier, stream: impl Write) -> io::Result<()> {
    let mut fields = Vec::new();
    for (index, field) in model.fields().all.iter().enumerate() {
        let bag = model.model.bag(index);
        let mut writer = BlockWriter::new(bag.is_some());
        if is_packed(field) {
            for_each_body(field, bag, |word, body| writer.push(word.as_bytes(), body));
        }
        fields.push(writer.blocks.into_iter().map(BlockSource::New).collect());
    }
    let widths: Vec<_> = model.fields().all.iter().map(|field| field.tally.width).collect();
    write_blocks(model, &fields, &widths, io::empty(), stream)
}

impl<R: Read + Seek> Packed<R> {
    /// The file, and its model without the words.
    pub fn open(name: String, mut stream: R) -> Result<(Self, Classifier)> {
        let length = stream.seek(SeekFrom::End(0)).map_err(Error::io(&name))?;
        let mut file = Self { name, stream, head: Vec::new(), places: Vec::new(), widths: None };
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
        let (PackedHead { json, blocks }, mut deflated) =
            postcard::take_from_bytes(&file.head).map_err(|error| file.damaged(error))?;
        let mut model = json::read_unchecked(&file.name, json.as_bytes())?;
        if serde_json::from_str(json).is_ok_and(|head: SavedHead| head.version == Some(VERSION)) {
            let widths;
            (widths, deflated) =
                postcard::take_from_bytes(deflated).map_err(|error| file.damaged(error))?;
            file.widths = Some(widths);
        }
        if let Some(learned) = model.model.parts_mut().1.filter(|_| !deflated.is_empty()) {
            let mut bytes = Vec::new();
            DeflateDecoder::new(deflated)
                .read_to_end(&mut bytes)
                .map_err(|error| file.damaged(error))?;
            learned.tables = postcard::from_bytes(&bytes).map_err(|error| file.damaged(error))?;
        }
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
        let fields = &model.fields().all;
        if length > end
            || file.places.len() != fields.len()
            || file.widths.as_ref().is_some_and(|widths| widths.len() != fields.len())
            || fields.iter().any(|field| field.tally.weights.len() != model.classes().len())
        {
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

    /// The bytes of a block, checked. A field without words has one block of none.
    fn read_block(&mut self, field: usize, block: usize) -> Result<Vec<u8>> {
        let Some(BlockPlace { bytes, checksum, .. }) = self.places[field].get(block).cloned()
        else {
            return Ok(Vec::new());
        };
        let bytes = self.read(bytes)?;
        self.check(&bytes, checksum).map(|()| bytes)
    }

    /// An update copies most blocks unread, and must not carry on their damage.
    pub fn check_blocks(&mut self) -> Result<()> {
        let places: Vec<BlockPlace> = self.places.concat();
        for some in places.chunks(BLOCKS_AT_ONCE) {
            let bytes = self.read(some[0].bytes.start..some[some.len() - 1].bytes.end)?;
            let mut rest = &bytes[..];
            for place in some {
                let block = rest.split_off(..place.length() as usize).unwrap_or_default();
                self.check(block, place.checksum)?;
            }
        }
        Ok(())
    }

    fn first_word(&self, place: &BlockPlace) -> &[u8] {
        &self.head[place.first_word.clone()]
    }

    /// Each block of a field that some of the ascending `words` are in or would go into, with those.
    fn blocks_of<'w>(&self, field: usize, mut words: &'w [String]) -> Vec<(usize, &'w [String])> {
        let places = &self.places[field];
        let mut blocks = Vec::new();
        let mut next = 0;
        while let Some(first) = words.first() {
            next += gallop(&places[next..], |place| self.first_word(place) <= first.as_bytes());
            let block = next.saturating_sub(1);
            let is_within = |word: &&String| {
                places.get(block + 1).is_none_or(|place| word.as_bytes() < self.first_word(place))
            };
            let count = words.iter().take_while(is_within).count().max(1);
            blocks.push((block, words.split_off(..count).unwrap_or_default()));
        }
        blocks
    }

    fn as_damage(&self, error: Error) -> Error {
        match error {
            Error::Io { .. } | Error::InvalidFile { .. } => error,
            other => self.damaged(other),
        }
    }

    /// The model of this file with some of its words. `wanted` gives those of a field in ascending
    /// order, or `None` for all. `like` is the model with any words.
    pub fn load<'w>(
        &mut self,
        like: &Classifier,
        wanted: impl Fn(usize) -> Option<&'w [String]>,
    ) -> Result<Classifier> {
        let mut model = hollow(like);
        for field in (0..self.places.len()).filter(|&field| is_packed(&like.fields().all[field])) {
            self.fill(&mut model, field, wanted(field)).map_err(|error| self.as_damage(error))?;
        }
        model.check().map_err(|error| self.as_damage(error))?;
        Ok(model)
    }

    fn fill(
        &mut self,
        model: &mut Classifier,
        field: usize,
        wanted: Option<&[String]>,
    ) -> Result<()> {
        let mut entries = Entries::new(model.classes().len(), model.model.bag(field).is_some());
        if let Some(words) = wanted {
            for (block, words) in self.blocks_of(field, words) {
                entries.decode(&self.read_block(field, block)?, Some(words))?;
            }
        } else {
            for block in 0..self.places[field].len() {
                entries.decode(&self.read_block(field, block)?, None)?;
            }
        }
        let (field, bag) = model.model.field_and_bag(field);
        entries.fill(field, bag);
        Ok(())
    }

    /// The blocks that take the place of one, in which `words` get their `bodies` or else go.
    fn rewritten(
        &mut self,
        field: usize,
        block: usize,
        words: &[String],
        bodies: &HashMap<String, Vec<u8>>,
        is_bag: bool,
    ) -> Result<Vec<WordBlock>> {
        let bytes = self.read_block(field, block)?;
        let mut reader = BlockReader::new(&bytes, is_bag);
        let mut writer = BlockWriter::for_rewriting(is_bag, bytes.len());
        let mut old = reader.next_body()?;
        for word in words {
            while let Some(body) = old.filter(|_| &reader.word[..] <= word.as_bytes()) {
                if reader.word != word.as_bytes() {
                    writer.push(&reader.word, body);
                }
                old = reader.next_body()?;
            }
            if let Some(body) = bodies.get(word) {
                writer.push(word.as_bytes(), body);
            }
        }
        while let Some(body) = old {
            writer.push(&reader.word, body);
            old = reader.next_body()?;
        }
        Ok(writer.blocks)
    }

    /// Replaces the file by one in which some `words` of each field are as in `part`, which has the
    /// same classes. The fields then have `widths` words.
    pub fn patch(
        mut self,
        part: &Classifier,
        words: &[&[String]],
        widths: &[usize],
        turn: Turn,
    ) -> Result<()> {
        let mut changed = Vec::new();
        for (field, words) in words.iter().enumerate() {
            let bag = part.model.bag(field);
            let mut bodies = HashMap::default();
            for_each_body(&part.fields().all[field], bag, |word, body| {
                _ = bodies.insert(word.into(), body.into())
            });
            let mut blocks = HashMap::default();
            for (block, words) in self.blocks_of(field, words) {
                let new = self.rewritten(field, block, words, &bodies, bag.is_some());
                blocks.insert(block, new.map_err(|error| self.as_damage(error))?);
            }
            changed.push(blocks);
        }
        let mut fields = Vec::new();
        for (places, mut changed) in self.places.iter().zip(changed) {
            let mut blocks = Vec::new();
            for block in 0..places.len().max(1) {
                match changed.remove(&block) {
                    Some(new) => blocks.extend(new.into_iter().map(BlockSource::New)),
                    None => blocks.extend(places.get(block).map(|place| {
                        BlockSource::Kept(&self.head[place.first_word.clone()], place)
                    })),
                }
            }
            fields.push(blocks);
        }
        turn.save_with(part, |stream| write_blocks(part, &fields, widths, &mut self.stream, stream))
    }
}
