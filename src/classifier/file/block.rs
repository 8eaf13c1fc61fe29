//! A run of words with their counts and corrections, as a packed model stores it.
//!
//! An entry is the number of bytes that its word shares with the one before, the rest of the word,
//! and a body: the messages that hold the word, its number of classes, and each class with its
//! [`Count`]. In a bag of a refined model, each count has a [`Correction`] after it. The body then
//! has its length before it, and ends with the time at which the word was last learned, unless that is 0.

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result, require},
    math::counts::{CountTable, Counts, Sums},
    refine::words::{BagTerm, Recency},
    tally::Field,
    words::Vocabulary,
};

/// A block ends with the first word that takes it past this.
const BLOCK_BYTES: usize = 1 << 10;

/// Most counts are small and whole, and then take two bytes.
#[derive(Serialize, Deserialize)]
enum Count {
    Whole(u64),
    Other(f64),
}

/// The value and its squared gradients, unless both are 0.
type Correction = Option<(f32, f32)>;

#[inline]
fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(Error::model)?;
    *bytes = rest;
    Ok(value)
}

/// The value is a few numbers.
#[inline]
fn put(value: impl Serialize, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(postcard::to_slice(&value, &mut [0; 32]).expect("a few numbers fit"));
}

/// Visits each word of a field with its body.
pub fn for_each_body(field: &Field, bag: Option<&BagTerm>, mut visit: impl FnMut(&str, &[u8])) {
    let (Some(words), Some(sums)) = (field.words(), field.tally.sums()) else { return };
    let counts = sums.counts.by_column();
    let mut body = Vec::new();
    for (column, (word, documents)) in words.vocabulary.iter().enumerate() {
        body.clear();
        put((documents, counts.column(column).len()), &mut body);
        for (pair, &(class, count)) in (counts.starts[column]..).zip(counts.column(column)) {
            let is_whole = count as u64 as f64 == count;
            put(
                (class, if is_whole { Count::Whole(count as u64) } else { Count::Other(count) }),
                &mut body,
            );
            if let Some(bag) = bag {
                let correction: Correction =
                    Some((bag.corrections[pair], bag.squared_gradients[pair]));
                put(correction.filter(|&own| own != (0.0, 0.0)), &mut body);
            }
        }
        if let Some(time @ 1..) = bag.map(|bag| bag.recency.of(column)) {
            put(time, &mut body);
        }
        visit(word, &body);
    }
}

pub struct WordBlock {
    pub first_word: Vec<u8>,
    pub bytes: Vec<u8>,
}

/// Makes blocks of words that come in ascending order.
pub struct BlockWriter {
    pub blocks: Vec<WordBlock>,
    is_bag: bool,
    last: Vec<u8>,
    most_bytes: usize,
}

impl BlockWriter {
    pub fn new(is_bag: bool) -> Self {
        Self { blocks: Vec::new(), is_bag, last: Vec::new(), most_bytes: BLOCK_BYTES }
    }

    /// For the words of one block, which should be able to grow before it splits.
    pub fn for_rewriting(is_bag: bool, old_bytes: usize) -> Self {
        let most_bytes =
            if old_bytes < 3 * BLOCK_BYTES / 2 { 2 * BLOCK_BYTES } else { BLOCK_BYTES };
        Self { most_bytes, ..Self::new(is_bag) }
    }

    pub fn push(&mut self, word: &[u8], body: &[u8]) {
        if self.blocks.last().is_none_or(|block| block.bytes.len() >= self.most_bytes) {
            self.blocks.push(WordBlock {
                first_word: word.into(),
                bytes: Vec::with_capacity(BLOCK_BYTES + 256),
            });
            self.last.clear();
        }
        let open = self.blocks.len() - 1;
        let bytes = &mut self.blocks[open].bytes;
        let shared = self.last.iter().zip(word).take_while(|(a, b)| a == b).count();
        put((shared, word.len() - shared), bytes);
        bytes.extend(&word[shared..]);
        if self.is_bag {
            put(body.len(), bytes);
        }
        bytes.extend(body);
        word.clone_into(&mut self.last);
    }
}

/// Reads the entries of one block.
pub struct BlockReader<'a> {
    bytes: &'a [u8],
    is_bag: bool,
    /// That of the body that was read last.
    pub word: Vec<u8>,
}

impl<'a> BlockReader<'a> {
    pub fn new(bytes: &'a [u8], is_bag: bool) -> Self {
        Self { bytes, is_bag, word: Vec::with_capacity(64) }
    }

    pub fn next_body(&mut self) -> Result<Option<&'a [u8]>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let (shared, rest): (usize, &[u8]) = take(&mut self.bytes)?;
        self.word.truncate(shared);
        self.word.extend(rest);
        if self.is_bag {
            return take(&mut self.bytes).map(Some);
        }
        let start = self.bytes;
        let (_documents, classes): (u64, usize) = take(&mut self.bytes)?;
        for _ in 0..classes {
            take::<(u32, Count)>(&mut self.bytes)?;
        }
        Ok(Some(&start[..start.len() - self.bytes.len()]))
    }
}

/// Words in ascending order, on their way into a field.
#[derive(Default)]
pub struct Entries {
    is_bag: bool,
    words: Vec<String>,
    documents: Vec<u64>,
    /// For each class.
    pairs: Vec<Vec<(usize, f64)>>,
    corrections: Vec<f32>,
    squared_gradients: Vec<f32>,
    recency: Recency,
}

impl Entries {
    pub fn new(classes: usize, is_bag: bool) -> Self {
        Self { is_bag, pairs: vec![Vec::new(); classes], ..Self::default() }
    }

    /// Adds the words of a block: all, or only those that are `wanted`, in ascending order.
    pub fn decode(&mut self, block: &[u8], mut wanted: Option<&[String]>) -> Result<()> {
        let mut reader = BlockReader::new(block, self.is_bag);
        while let Some(body) = reader.next_body()? {
            if let Some(wanted) = &mut wanted {
                *wanted = &wanted
                    [wanted.iter().take_while(|next| next.as_bytes() < &reader.word[..]).count()..];
                let Some(next) = wanted.first() else { break };
                if next.as_bytes() != reader.word {
                    continue;
                }
            }
            self.push(&reader.word, body)?;
        }
        Ok(())
    }

    fn push(&mut self, word: &[u8], mut body: &[u8]) -> Result<()> {
        let (documents, classes): (u64, usize) = take(&mut body)?;
        for _ in 0..classes {
            let (class, count): (u32, Count) = take(&mut body)?;
            require((class as usize) < self.pairs.len(), "a count has no class")?;
            let count = match count {
                Count::Whole(count) => count as f64,
                Count::Other(count) => count,
            };
            self.pairs[class as usize].push((self.words.len(), count));
            if self.is_bag {
                let (correction, squared_gradients) =
                    take::<Correction>(&mut body)?.unwrap_or_default();
                self.corrections.push(correction);
                self.squared_gradients.push(squared_gradients);
            }
        }
        if !body.is_empty() {
            self.recency.set(self.words.len(), take(&mut body)?);
        }
        self.words.push(str::from_utf8(word).map_err(Error::model)?.into());
        self.documents.push(documents);
        Ok(())
    }

    /// Makes these the words of a field, and of its bag.
    pub fn fill(self, field: &mut Field, bag: Option<&mut BagTerm>) {
        let width = self.words.len();
        let counts = CountTable::from_pairs(width, self.pairs);
        field.tally.blocks = vec![Counts::Sums(Sums { counts, missing: None })];
        field.tally.width = width;
        if let Some(words) = field.words_mut() {
            words.vocabulary = Vocabulary::new(self.words, self.documents);
        }
        if let Some(bag) = bag {
            bag.corrections = self.corrections;
            bag.squared_gradients = self.squared_gradients;
            bag.recency.words = self.recency.words;
        }
    }
}
