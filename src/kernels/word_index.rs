//! A number for each word. Most words are short, and are kept in the table itself, so that finding
//! one follows no pointer and calls no `memcmp`.

use foldhash::HashMap;

/// The bytes of a word that a key holds.
const SHORT: usize = 15;

/// The first bytes of a word, padded with zeros, and then its length, or 16 for any longer one.
/// Keys are in the order of their words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64, u64);

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(self.number());
    }
}

/// Up to 8 bytes as a big-endian number. Loads that overlap are quicker than a copy of any length.
#[inline(always)]
fn padded(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        let [first, last] = [first, last].map(|four| u64::from(u32::from_be_bytes(*four)));
        return first << 32 | last << (64 - 8 * length);
    }
    let placed = |at: usize| u64::from(bytes[at]) << (56 - 8 * at);
    if length == 0 { 0 } else { placed(0) | placed(length / 2) | placed(length - 1) }
}

/// A word of up to four bytes, padded with zeros, unless it ends with one.
#[inline(always)]
fn tiny_key(word: &str) -> Option<u32> {
    (word.len() <= 4 && !word.ends_with('\0')).then(|| (padded(word.as_bytes()) >> 32) as u32)
}

impl Key {
    #[inline(always)]
    fn of(word: &str) -> Self {
        let length = word.len().min(SHORT + 1) as u64;
        let start = &word.as_bytes()[..word.len().min(SHORT)];
        match start.split_first_chunk() {
            Some((first, rest)) => Self(u64::from_be_bytes(*first), padded(rest) | length),
            None => Self(padded(start), length),
        }
    }

    fn number(self) -> u128 {
        u128::from(self.0) << 64 | u128::from(self.1)
    }
}

/// A word that is compared by its key, and by its bytes only where that ties.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyedWord {
    key: Key,
    long: Option<Box<str>>,
}

impl KeyedWord {
    pub fn append_to(&self, text: &mut String) {
        let bytes = self.key.number().to_be_bytes();
        let short =
            || str::from_utf8(&bytes[..usize::from(bytes[SHORT])]).expect("it is a whole word");
        text.push_str(self.long.as_deref().unwrap_or_else(short));
    }
}

#[derive(Clone, Debug, Default)]
pub struct WordIndex {
    /// Runs of characters are most of what is looked up. With these keys, their table fits the cache.
    tiny: HashMap<u32, u32>,
    short: HashMap<Key, u32>,
    long: HashMap<Box<str>, u32>,
}

impl WordIndex {
    pub fn len(&self) -> usize {
        self.tiny.len() + self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub fn get(&self, word: &str) -> Option<u32> {
        match tiny_key(word) {
            Some(key) => self.tiny.get(&key),
            None if word.len() <= SHORT => self.short.get(&Key::of(word)),
            None => self.long.get(word),
        }
        .copied()
    }

    pub fn insert(&mut self, word: &str, number: u32) {
        match tiny_key(word) {
            Some(key) => self.tiny.insert(key, number),
            None if word.len() <= SHORT => self.short.insert(Key::of(word), number),
            None => self.long.insert(word.into(), number),
        };
    }

    /// The number of a word. A new one gets the next.
    #[inline(always)]
    pub fn number(&mut self, word: &str) -> u32 {
        self.get(word).unwrap_or_else(|| {
            let next = self.len() as u32;
            self.insert(word, next);
            next
        })
    }

    pub fn renumber(&mut self, new: impl Fn(u32) -> u32) {
        for number in
            self.tiny.values_mut().chain(self.short.values_mut()).chain(self.long.values_mut())
        {
            *number = new(*number);
        }
    }

    /// The words in ascending order, each with its number.
    pub fn into_sorted(self) -> Vec<(KeyedWord, u32)> {
        let widened =
            |tiny: u32| Key(u64::from(tiny) << 32, (4 - tiny.trailing_zeros() / 8).into());
        let tiny = self.tiny.into_iter().map(|(key, own)| (widened(key), own));
        let short = tiny.chain(self.short).map(|(key, own)| (KeyedWord { key, long: None }, own));
        let long = self.long.into_iter();
        let long =
            long.map(|(word, own)| (KeyedWord { key: Key::of(&word), long: Some(word) }, own));
        let mut words: Vec<_> = short.chain(long).collect();
        words.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        words
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::math::random::SplitMix;

    #[test]
    fn numbers_and_sorts_as_a_map_of_strings_does() {
        let mut random = SplitMix(1);
        let mut index = WordIndex::default();
        let mut plain = BTreeMap::new();
        for _ in 0..5_000 {
            // Words of every length that share long starts, with the byte that keys are padded with.
            let mut word = "a".repeat(random.below(18));
            word.extend((0..random.below(4)).map(|_| ['\0', 'a', 'b', 'é', '語'][random.below(5)]));
            assert_eq!(index.get(&word), plain.get(&word).copied());
            let next = plain.len() as u32;
            assert_eq!(index.number(&word), *plain.entry(word).or_insert(next));
        }
        let sorted = index.into_sorted().into_iter().map(|(word, number)| {
            let mut text = String::new();
            word.append_to(&mut text);
            (text, number)
        });
        assert!(sorted.eq(plain));
    }
}
