//! A run of words with their counts, as a packed model stores it.

use serde::{Deserialize, Serialize};

use crate::{
    classifier::check::require,
    error::{Error, Result},
    fields::Field,
    statistics::{CountTable, Sums},
    tally::SavedStatistics,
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

/// The bytes that a word shares with the one before, the rest of it, the messages that hold it, and
/// the number of (class, [`Count`]) pairs that follow.
type Entry<'a> = (usize, &'a [u8], u64, usize);

pub struct WordBlock {
    pub first_word: String,
    pub bytes: Vec<u8>,
}

/// The blocks of a field's words. A new one starts at each of the ascending `breaks`.
pub fn encode(field: &Field, breaks: &[&str]) -> postcard::Result<Vec<WordBlock>> {
    let (Some(words), Some(sums)) = (field.words(), field.tally.sums()) else {
        return Ok(Vec::new());
    };
    let counts = sums.counts.by_column();
    let mut breaks = breaks.iter().peekable();
    let mut blocks = Vec::<WordBlock>::new();
    let mut last = "";
    for (column, (word, documents)) in words.vocabulary.iter().enumerate() {
        let is_break =
            std::iter::from_fn(|| breaks.next_if(|first| **first <= word.as_str())).count() > 0;
        if is_break || blocks.last().is_none_or(|block| block.bytes.len() >= BLOCK_BYTES) {
            blocks.push(WordBlock {
                first_word: word.clone(),
                bytes: Vec::with_capacity(BLOCK_BYTES + 64),
            });
            last = "";
        }
        let open = blocks.len() - 1;
        let pairs = counts.column(column);
        let shared = last.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count();
        let entry: Entry = (shared, &word.as_bytes()[shared..], documents, pairs.len());
        postcard::to_io(&entry, &mut blocks[open].bytes)?;
        for &(class, count) in pairs {
            let count = if count as u64 as f64 == count {
                Count::Whole(count as u64)
            } else {
                Count::Other(count)
            };
            postcard::to_io(&(class, count), &mut blocks[open].bytes)?;
        }
        last = word;
    }
    Ok(blocks)
}

/// Words in ascending order, on their way into a field.
pub struct Entries {
    words: Vec<String>,
    documents: Vec<u64>,
    /// For each class.
    pairs: Vec<Vec<(usize, f64)>>,
}

impl Entries {
    pub fn new(classes: usize) -> Self {
        Self { words: Vec::new(), documents: Vec::new(), pairs: vec![Vec::new(); classes] }
    }

    /// Adds the words of a block: all, or only those that are `wanted`, in ascending order.
    pub fn decode(&mut self, mut bytes: &[u8], mut wanted: Option<&[String]>) -> Result<()> {
        let mut word = Vec::new();
        while !bytes.is_empty() && wanted.is_none_or(|wanted| !wanted.is_empty()) {
            let ((shared, rest, documents, pairs), after): (Entry, _) =
                postcard::take_from_bytes(bytes).map_err(Error::model)?;
            word.truncate(shared);
            word.extend_from_slice(rest);
            bytes = after;
            let is_wanted = wanted.as_mut().is_none_or(|wanted| {
                *wanted =
                    &wanted[wanted.iter().take_while(|next| next.as_bytes() < &word[..]).count()..];
                wanted.first().is_some_and(|next| next.as_bytes() == word)
            });
            for _ in 0..pairs {
                let ((class, count), after): ((u32, Count), _) =
                    postcard::take_from_bytes(bytes).map_err(Error::model)?;
                require((class as usize) < self.pairs.len(), "a count has no class")?;
                bytes = after;
                if is_wanted {
                    let count = match count {
                        Count::Whole(count) => count as f64,
                        Count::Other(count) => count,
                    };
                    self.pairs[class as usize].push((self.words.len(), count));
                }
            }
            if is_wanted {
                self.words.push(String::from_utf8(word.clone()).map_err(Error::model)?);
                self.documents.push(documents);
            }
        }
        Ok(())
    }

    /// Makes these the words of a field that has none.
    pub fn fill(self, field: &mut Field) -> Result<()> {
        let width = self.words.len();
        let tally = &field.tally;
        let statistics = SavedStatistics::Sums(Sums {
            counts: CountTable::from_pairs(width, self.pairs),
            missing: None,
        });
        let filled = tally.counting_json().and_then(|counting| {
            tally.loaded(&counting, statistics, tally.weights().to_vec(), width)
        });
        field.tally = filled.map_err(Error::model)?;
        if let Some(words) = field.words_mut() {
            words.vocabulary = Vocabulary::new(self.words, self.documents);
        }
        Ok(())
    }
}
