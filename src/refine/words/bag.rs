//! A bag of words while it learns.

use super::{
    Adaptive, BagTerm,
    balance::{Balance, balances},
    counts_in_rows,
    evidence::{ALPHAS, is_robinson, of_count, rarity},
    mail::MailEvidence,
};
use crate::{
    kernels::{
        memo::Memo,
        vectors::{sum_by, update},
        word_blocks::{Block, Entry, LANES, Step, WordBlocks},
    },
    math::{counts::ByColumn, random::Digest},
    refine::Learned,
    tally::Field,
};

/// A row to score, whose class has counted it with this weight. It must not meet those counts.
#[derive(Clone, Copy)]
pub struct ScoredRow<'a> {
    pub words: &'a [Entry],
    pub class: usize,
    pub counted: f32,
}

/// A count after a change. What is left of one that was taken out again is rounding.
#[inline(always)]
fn changed(count: f32, change: f32) -> f32 {
    if count + change > 1e-4 * count { count + change } else { 0.0 }
}

#[inline(always)]
fn if_any(count: f32, term: f32) -> f32 {
    if count > 0.0 { term } else { 0.0 }
}

/// A number for each word of a row.
#[derive(Default)]
struct OfWords {
    amounts: Vec<f32>,
    /// Its counts without the row: in the row's class, and in all.
    counts: Vec<f32>,
    totals: Vec<f32>,
    /// Its correction in the row's class.
    corrections: Vec<f32>,
    rarities: Vec<f32>,
}

pub struct BagLearner {
    pub is_robinson: bool,
    is_balanced: bool,
    pub weights: [Adaptive; 2],
    /// Counts are in usual rows.
    words: WordBlocks,
    /// The block of each pair of word and class that the field has counted.
    pairs: ByColumn<usize>,
    /// All counts of each word.
    totals: Vec<f32>,
    /// For each class. They do not follow each row, but wait for [`balance`](Self::balance).
    balances: Vec<Balance>,
    /// The evidence of mail for a word's counts, which most words share with many others.
    of_counts: Memo,
    /// Of the row that was scored last: each smoothing's score of each class.
    evidence: [Vec<f32>; 2],
    /// What the corrections gave each class in that row.
    pub corrected: Vec<f32>,
    row: OfWords,
    /// Its sums, for each group of classes.
    sums: Vec<Block>,
    /// Of the rarities of its words that are known.
    norm: f32,
}

impl BagLearner {
    pub fn new(term: &BagTerm, fields: &[Field], learned: &Learned) -> Self {
        let field = &fields[term.field];
        let counts = counts_in_rows(field, learned.row_weight);
        let classes = field.tally.weights.len();
        let mut words = WordBlocks::new(&counts, classes);
        let classes_of_pairs = counts.entries.iter().map(|&(class, _)| class);
        let entries: Vec<_> = classes_of_pairs.zip(words.places.of_pairs(&counts)).collect();
        for (pair, &(class, block)) in entries.iter().enumerate() {
            let lane = class as usize % LANES;
            words.blocks[block].counts[lane] = counts.entries[pair].1 as f32;
            words.blocks[block].corrections[lane] = term.corrections[pair];
            words.squared_gradients[block][lane] = term.squared_gradients[pair];
        }
        let total = |word: usize| counts.column(word).iter().map(|&(_, count)| count as f32).sum();
        let is_robinson = is_robinson(field);
        let mut bag = Self {
            is_robinson,
            is_balanced: learned.is_balanced,
            weights: term.weights,
            words,
            totals: (0..field.tally.width).map(total).collect(),
            pairs: ByColumn { starts: counts.starts, entries },
            balances: vec![Balance { scale: 1.0, of_any_word: [0.0; 2] }; classes],
            of_counts: Memo::new(1 + 2 * classes, if is_robinson { field.tally.width } else { 0 }),
            evidence: [vec![0.0; classes], vec![0.0; classes]],
            corrected: vec![0.0; classes],
            row: OfWords::default(),
            sums: vec![Block::default(); classes.div_ceil(LANES)],
            norm: 1.0,
        };
        bag.balance();
        bag
    }

    /// The block and the lane of each pair.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pairs.entries.iter().map(|&(class, block)| (block, class as usize % LANES))
    }

    /// Balances the classes by the counts as they stand. That of mail follows each row by itself.
    pub fn balance(&mut self) {
        if self.is_robinson {
            return;
        }
        let counts =
            self.places().map(|(block, lane)| self.words.blocks[block].counts[lane].into());
        let entries = self.pairs.entries.iter().map(|&(class, _)| class).zip(counts).collect();
        let counts = ByColumn { starts: self.pairs.starts.clone(), entries };
        self.balances = balances(&counts, self.balances.len(), self.is_balanced);
        for (&(class, block), (_, count)) in self.pairs.entries.iter().zip(counts.entries) {
            let class = class as usize;
            set_count(&mut self.words.blocks[block], class, count as f32, &self.balances[class]);
        }
    }

    /// Gives its term what has been learned.
    pub fn store(&self, term: &mut BagTerm) {
        let WordBlocks { blocks, squared_gradients, .. } = &self.words;
        term.weights = self.weights;
        (term.corrections, term.squared_gradients) = self
            .places()
            .map(|(block, lane)| (blocks[block].corrections[lane], squared_gradients[block][lane]))
            .unzip();
    }

    /// `weight` is in usual rows, and negative to take a row out.
    pub fn count(&mut self, words: &[Entry], class: usize, weight: f32) {
        for &Entry { word, amount } in words {
            let Some(block) = self.words.places.find(word as usize, class) else { continue };
            let block = &mut self.words.blocks[block];
            let before = block.counts[class % LANES];
            let count = changed(before, weight * amount);
            set_count(block, class, count, &self.balances[class]);

            let is_known = count > 0.0 || self.words.counts(word as usize).next().is_some();
            let total = &mut self.totals[word as usize];
            *total =
                if is_known { (*total + (count - before)).max(f32::MIN_POSITIVE) } else { 0.0 };
        }
    }

    /// Finds what the words of a row would have without it, and their sums. `rows` are all other rows.
    fn read(&mut self, ScoredRow { words, class, counted }: ScoredRow, rows: f32) {
        let OfWords { amounts, counts, totals, corrections, rarities } = &mut self.row;
        for numbers in [&mut *amounts, counts, totals, corrections, rarities] {
            numbers.resize(words.len(), 0.0);
        }
        for ((entry, amount), total) in words.iter().zip(&mut *amounts).zip(&mut *totals) {
            (*amount, *total) = (entry.amount, self.totals[entry.word as usize]);
        }
        let without_row = move |count, [amount]: [f32; 1]| changed(count, -counted * amount);
        update(totals, [amounts], without_row);
        update(rarities, [totals], move |_, [total]| rarity(total, rows));
        self.words.add_up(words, rarities, &mut self.sums);

        // The blocks still count the row in its own class, so that class gets its sums apart.
        self.words.gather(words, class, counts, corrections);
        update(counts, [amounts], without_row);
        let (own, lane) = (&mut self.sums[class / LANES], class % LANES);
        own.corrections[lane] =
            sum_by([counts, rarities, corrections], |[count, rarity, correction]| {
                if_any(count, rarity * correction)
            });
        let scale = self.balances[class].scale as f32;
        for (evidence, alpha) in own.evidence.iter_mut().zip(ALPHAS).filter(|_| !self.is_robinson) {
            evidence[lane] = sum_by([counts, amounts], move |[count, amount]| {
                amount * of_count(scale * count, alpha)
            });
        }
    }

    /// Adds to each class its evidence by its weights, and its corrections by the rarity of their
    /// words. `class_rows` are the usual rows that have been counted, without this one.
    pub fn score(&mut self, row: ScoredRow, class_rows: &[f64], scores: &mut [f32]) {
        self.read(row, class_rows.iter().sum::<f64>() as f32);
        let OfWords { amounts, totals, rarities, .. } = &self.row;
        let size = sum_by([totals, amounts], |[total, amount]| if_any(total, amount));
        let squares = sum_by([totals, rarities], |[total, rarity]| if_any(total, rarity * rarity));
        self.norm = squares.max(1.0).sqrt();
        if self.is_robinson {
            self.find_scores_of_mail(row, class_rows, size)
        } else {
            self.find_multinomial_scores(size)
        }
        for (class, score) in scores.iter_mut().enumerate() {
            let weighted = |term: usize| self.weights[term].value * self.evidence[term][class];
            self.corrected[class] = self.sums[class / LANES].corrections[class % LANES] / self.norm;
            *score += weighted(0) + weighted(1) + self.corrected[class];
        }
    }

    /// They are over the root of the bag's size.
    fn find_multinomial_scores(&mut self, size: f32) {
        let root = size.max(1.0).sqrt();
        for (smoothing, evidence) in self.evidence.iter_mut().enumerate() {
            let sum = |class: usize| self.sums[class / LANES].evidence[smoothing][class % LANES];
            let of_first = self.balances[0].of_any_word[smoothing];
            for (class, balance) in self.balances.iter().enumerate() {
                // Only differences between classes matter, and they keep more digits.
                let of_any = (balance.of_any_word[smoothing] - of_first) as f32;
                evidence[class] = (sum(class) - sum(0) + size * of_any) / root;
            }
        }
    }

    /// Robinson's score is a mean, and the summed evidence is over the root of the bag's size.
    fn find_scores_of_mail(&mut self, row: ScoredRow, class_rows: &[f64], size: f32) {
        let of_rows = class_rows.iter().map(|rows| rows.to_bits());
        let of_rows = of_rows.fold(Digest::default().with(row.class as u64), Digest::with).0;
        let mut known = Vec::with_capacity(row.words.len());
        for ((entry, &own), &total) in row.words.iter().zip(&self.row.counts).zip(&self.row.totals)
        {
            if total > 0.0 {
                let start = Digest(of_rows).with(own.to_bits().into()).0;
                let word = entry.word as usize;
                known.push(((word, own), self.words.digest(word, start)));
            }
        }
        let mut mail = MailEvidence::new(class_rows, self.is_balanced);
        let mut counts = vec![0.0; class_rows.len()];
        let mut terms = vec![[0.0; 2]; class_rows.len()];
        // The weight of the strong words, and then both scores of each class.
        let sums = self.of_counts.sum(&known, |(word, own), of_word| {
            counts.fill(0.0);
            self.words.counts(word).for_each(|(class, count)| counts[class] = count.into());
            counts[row.class] = own.into();
            of_word[0] = mail.of_word(&counts, &mut terms) as f32;
            of_word[1..]
                .iter_mut()
                .zip(terms.as_flattened())
                .for_each(|(to, &term)| *to = term as f32);
        });
        for class in 0..class_rows.len() {
            self.evidence[0][class] = sums[1 + 2 * class] / sums[0].max(1.0);
            self.evidence[1][class] = sums[2 + 2 * class] / size.max(1.0).sqrt();
        }
    }

    /// The gradient along each weight, given that along each score of the row that was scored last.
    pub fn weight_gradients(&self, gradients: &[f32]) -> [f32; 2] {
        self.evidence
            .each_ref()
            .map(|evidence| evidence.iter().zip(gradients).map(|(a, b)| a * b).sum())
    }

    /// That of each word of the row that was scored last, in its score.
    fn shares(&self) -> Vec<f32> {
        self.row.rarities.iter().map(|rarity| (rarity / self.norm).min(1.0)).collect()
    }

    /// An AdaGrad step on the corrections of the row that was scored last. The row's own class is
    /// about to hold all its words.
    pub fn correct(
        &mut self,
        words: &[Entry],
        class: usize,
        gradients: &[f32],
        rate: f32,
        damping: f32,
    ) {
        self.words.step(words, &self.shares(), Step { class, gradients, rate, damping });
    }

    /// Raises the corrections of those words of the row that was scored last which no other class has
    /// counted, each by its share in the score.
    pub fn raise_own_words(&mut self, words: &[Entry], class: usize, length: f32) {
        for (entry, share) in words.iter().zip(self.shares()) {
            if self.words.counts(entry.word as usize).all(|(holder, _)| holder == class)
                && let Some(block) = self.words.places.find(entry.word as usize, class)
            {
                self.words.blocks[block].corrections[class % LANES] += length * share;
            }
        }
    }
}

fn set_count(block: &mut Block, class: usize, count: f32, balance: &Balance) {
    block.counts[class % LANES] = count;
    for (evidence, alpha) in block.evidence.iter_mut().zip(ALPHAS) {
        evidence[class % LANES] = of_count(balance.scale as f32 * count, alpha);
    }
}
