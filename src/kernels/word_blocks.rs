//! What each word has for each class, four classes to a cache line. With many classes, a word has only
//! the blocks in which some class holds it.

use std::ops::Range;

use fearless_simd::{f32x4, f32x8, prelude::*};

use super::prefetch;
use crate::math::counts::ByColumn;

/// The classes of a group, which share a block.
pub const LANES: usize = 4;
/// With no more groups, every word has all blocks, which are then found without a look-up.
const FEW_GROUPS: usize = 2;
/// Memory is asked for so many words ahead.
const AHEAD: usize = 16;

type Quad = [f32; LANES];

/// A lane for each class of a group.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block {
    /// At each smoothing.
    pub evidence: [Quad; 2],
    pub corrections: Quad,
    /// While one is 0, its class does not hold the word.
    pub counts: Quad,
}

/// A word of a row.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "io", derive(serde::Serialize, serde::Deserialize))]
pub struct Entry {
    pub word: u32,
    pub amount: f32,
}

/// Where the blocks of each word are, in a list of all.
pub struct Places {
    all_groups: Vec<u32>,
    /// Where the blocks of each word start, and where the last end.
    starts: Vec<usize>,
    /// That of each block. Those of a word are in ascending order.
    groups: Vec<u32>,
}

impl Places {
    /// The places for some pairs of word and class. Those of a word are in the order of their classes.
    pub fn new<T>(pairs: &ByColumn<T>, classes: usize) -> Self {
        let all_groups: Vec<u32> = (0..classes.div_ceil(LANES) as u32).collect();
        let mut starts = vec![0];
        let mut groups = Vec::new();
        let group = |&(class, _): &(u32, T)| class / LANES as u32;
        for word in 0..pairs.starts.len() - 1 {
            let held = pairs.column(word).chunk_by(|a, b| group(a) == group(b));
            // Where half of the blocks are needed, it is quicker to have all.
            if all_groups.len() <= FEW_GROUPS.max(2 * held.clone().count()) {
                groups.extend(&all_groups);
            } else {
                groups.extend(held.map(|pairs| group(&pairs[0])));
            }
            starts.push(groups.len());
        }
        Self { all_groups, starts, groups }
    }

    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// The blocks of a word, and their groups.
    #[inline(always)]
    pub fn of(&self, word: usize) -> (Range<usize>, &[u32]) {
        let all = self.all_groups.len();
        if all <= FEW_GROUPS {
            return (word * all..word * all + all, &self.all_groups);
        }
        let blocks = self.starts[word]..self.starts[word + 1];
        (blocks.clone(), if blocks.len() == all { &self.all_groups } else { &self.groups[blocks] })
    }

    /// The block in which a word has the lane of a class.
    #[inline(always)]
    pub fn find(&self, word: usize, class: usize) -> Option<usize> {
        let ((blocks, groups), group) = (self.of(word), class / LANES);
        if groups.len() == self.all_groups.len() {
            return Some(blocks.start + group);
        }
        groups.binary_search(&(group as u32)).ok().map(|place| blocks.start + place)
    }

    /// The block of each of the pairs that these places are for.
    pub fn of_pairs<T>(&self, pairs: &ByColumn<T>) -> impl Iterator<Item = usize> {
        (0..pairs.starts.len() - 1).flat_map(move |word| {
            let block = move |&(class, _): &(u32, T)| self.find(word, class as usize);
            pairs.column(word).iter().filter_map(block)
        })
    }

    /// Asks for the `items` of a word that is soon to come. They are far from the processor.
    #[inline(always)]
    pub fn fetch<T>(&self, word: usize, items: &[T]) {
        let (blocks, groups) = self.of(word);
        // A loop by the number of blocks would be mispredicted. The processor follows on by itself.
        let first = items.as_ptr().wrapping_add(blocks.start);
        prefetch::line(groups.as_ptr());
        prefetch::line(first);
        prefetch::line(first.wrapping_add(blocks.len().saturating_sub(1)));
    }
}

pub struct WordBlocks {
    pub places: Places,
    pub blocks: Vec<Block>,
    /// For each block.
    pub squared_gradients: Vec<Quad>,
}

impl WordBlocks {
    /// Zeros for some pairs of word and class.
    pub fn new(pairs: &ByColumn, classes: usize) -> Self {
        let places = Places::new(pairs, classes);
        let blocks = vec![Block::default(); places.len()];
        Self { squared_gradients: vec![Quad::default(); places.len()], blocks, places }
    }

    /// Each class that holds a word, with its count.
    pub fn counts(&self, word: usize) -> impl Iterator<Item = (usize, f32)> {
        let (blocks, groups) = self.places.of(word);
        let of_block =
            |(block, &group): (&Block, &u32)| (LANES * group as usize..).zip(block.counts);
        self.blocks[blocks].iter().zip(groups).flat_map(of_block).filter(|&(_, count)| count > 0.0)
    }

    /// A digest of a word's counts and of `start`.
    #[inline(always)]
    pub fn digest(&self, word: usize, start: u64) -> u64 {
        let (blocks, groups) = self.places.of(word);
        self.blocks[blocks].iter().zip(groups).fold(start, |digest, (block, &group)| {
            let [a, b, c, d] = block.counts.map(|count| u64::from(count.to_bits()));
            // The constants have sign bits, which no count has, so that neither factor is 0.
            let low = (a << 32 | b) ^ digest ^ 0x9E37_79B9_7F4A_7C15;
            let high = (c << 32 | d) ^ u64::from(group) ^ 0xBF58_476D_1CE4_E5B9;
            let product = u128::from(low) * u128::from(high);
            (product >> 64) as u64 ^ product as u64
        })
    }

    /// Overwrites the count and the correction that each word has in one class.
    pub fn gather(
        &self,
        words: &[Entry],
        class: usize,
        counts: &mut [f32],
        corrections: &mut [f32],
    ) {
        let lane = class % LANES;
        for ((entry, count), correction) in words.iter().zip(counts).zip(corrections) {
            let block = self.places.find(entry.word as usize, class).map(|at| &self.blocks[at]);
            (*count, *correction) =
                block.map_or((0.0, 0.0), |own| (own.counts[lane], own.corrections[lane]));
        }
    }

    /// Overwrites the `sums` of each group over some words: of the evidence by their amounts, and of the
    /// corrections of the classes that hold them by their `rarities`.
    pub fn add_up(&self, words: &[Entry], rarities: &[f32], sums: &mut [Block]) {
        sums.fill(Block::default());
        vectorized!(simd => add_up(simd, &self.places, &self.blocks, words, rarities, sums));
    }

    /// A step on the corrections of some words.
    pub fn step(&mut self, words: &[Entry], shares: &[f32], step: Step) {
        let Self { places, blocks, squared_gradients } = self;
        let mut of_groups = vec![GroupStep::default(); places.all_groups.len()];
        for (class, &gradient) in step.gradients.iter().enumerate() {
            of_groups[class / LANES].gradients[class % LANES] = gradient;
            of_groups[class / LANES].moves |= gradient != 0.0;
        }
        of_groups[step.class / LANES].least_counts[step.class % LANES] = -1.0;
        let words = words.iter().map(|entry| entry.word as usize).zip(shares.iter().copied());
        words.clone().for_each(|(word, _)| places.fetch(word, squared_gradients));
        vectorized!(simd => step_each(simd, places, blocks, squared_gradients, words, &of_groups, step));
    }
}

#[inline(always)]
fn add_up<S: Simd>(
    simd: S,
    places: &Places,
    blocks: &[Block],
    words: &[Entry],
    rarities: &[f32],
    sums: &mut [Block],
) {
    let load = |quad: &Quad| f32x4::load_array_ref(simd, quad);
    let load_both = |both: &[Quad; 2]| f32x8::from_slice(simd, both.as_flattened());
    words.iter().take(AHEAD).for_each(|entry| places.fetch(entry.word as usize, blocks));
    for (index, (entry, &rarity)) in words.iter().zip(rarities).enumerate() {
        if let Some(upcoming) = words.get(index + AHEAD) {
            places.fetch(upcoming.word as usize, blocks);
        }
        let (own, groups) = places.of(entry.word as usize);
        for (block, &group) in blocks[own].iter().zip(groups) {
            let sums = &mut sums[group as usize];
            let evidence = load_both(&sums.evidence) + load_both(&block.evidence) * entry.amount;
            evidence.store_slice(sums.evidence.as_flattened_mut());
            let is_held = load(&block.counts).simd_gt(0.0);
            let held = is_held.select(load(&block.corrections), f32x4::splat(simd, 0.0));
            (load(&sums.corrections) + held * rarity).store_array(&mut sums.corrections);
        }
    }
}

/// One of AdaGrad, in which each word has a share of the gradient of each class. It moves the classes
/// that hold the word, and `class`.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub class: usize,
    pub gradients: &'a [f32],
    pub rate: f32,
    pub damping: f32,
}

#[derive(Clone, Default)]
struct GroupStep {
    gradients: Quad,
    /// A class moves if its count is above this.
    least_counts: Quad,
    moves: bool,
}

#[inline(always)]
fn step_each<S: Simd>(
    simd: S,
    places: &Places,
    blocks: &mut [Block],
    squares: &mut [Quad],
    words: impl Iterator<Item = (usize, f32)>,
    of_groups: &[GroupStep],
    Step { rate, damping, .. }: Step,
) {
    let load = |quad: &Quad| f32x4::load_array_ref(simd, quad);
    for (word, share) in words {
        let (own, groups) = places.of(word);
        let own = blocks[own.clone()].iter_mut().zip(&mut squares[own]);
        for ((block, squares), &group) in own.zip(groups) {
            let GroupStep { gradients, least_counts, moves: true } = &of_groups[group as usize]
            else {
                continue;
            };
            let is_moved = load(&block.counts).simd_gt(load(least_counts));
            let gradient = is_moved.select(load(gradients), f32x4::splat(simd, 0.0)) * share;
            let sum = load(squares) + gradient * gradient;
            let moved = load(&block.corrections) - gradient * rate / (sum + damping).sqrt();
            moved.store_array(&mut block.corrections);
            sum.store_array(squares);
        }
    }
}
