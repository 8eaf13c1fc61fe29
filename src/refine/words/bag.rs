//! A bag of words while it learns.

use super::{
    Adaptive, BagTerm,
    balance::{Balance, balances},
    counts_in_rows,
    evidence::{ALPHAS, is_robinson, of_count, rarity},
    mail::MailEvidence,
};
use crate::{
    kernels::vectors::add_times,
    math::counts::ByColumn,
    refine::{Learned, examples::Entry},
    tally::Field,
};

/// What a word has for one class.
#[derive(Clone, Copy)]
struct Holder {
    class: u32,
    /// In usual rows. While it is 0, the class does not hold the word.
    count: f32,
    evidence: [f32; 2],
    correction: f32,
    squares: f32,
}

impl Holder {
    fn set_count(&mut self, count: f32, balance: &Balance) {
        // What is left of a count that was taken out again is rounding.
        self.count = if count > 1e-4 * self.count { count } else { 0.0 };
        self.evidence = ALPHAS.map(|alpha| of_count(f64::from(self.count) * balance.scale, alpha));
    }
}

pub struct BagLearner {
    pub is_robinson: bool,
    is_balanced: bool,
    pub weights: [Adaptive; 2],
    /// Where the holders of each word start, and where the last end.
    starts: Vec<usize>,
    holders: Vec<Holder>,
    /// All counts of each word.
    of_words: Vec<f32>,
    /// For each class. They do not follow each row, but wait for [`balance`](Self::balance).
    balances: Vec<Balance>,
    /// Of the row that was scored last: each smoothing's score of each class, the rarity of each
    /// word, and the norm of those that are known.
    evidence: [Vec<f32>; 2],
    /// What the corrections gave each class in that row.
    pub corrected: Vec<f32>,
    rarities: Vec<f32>,
    norm: f32,
}

impl BagLearner {
    pub fn new(term: &BagTerm, fields: &[Field], learned: &Learned) -> Self {
        let field = &fields[term.field];
        let ByColumn { starts, entries } = counts_in_rows(field, learned.row_weight);
        let classes = field.tally.weights.len();
        let holder = |(at, (class, count)): (usize, (u32, f64))| Holder {
            class,
            count: count as f32,
            evidence: [0.0; 2],
            correction: term.corrections[at],
            squares: term.squares[at],
        };
        let holders: Vec<Holder> = entries.into_iter().enumerate().map(holder).collect();
        let total =
            |ends: &[usize]| holders[ends[0]..ends[1]].iter().map(|holder| holder.count).sum();
        let of_words: Vec<f32> = starts.windows(2).map(total).collect();
        let mut bag = Self {
            is_robinson: is_robinson(field),
            is_balanced: learned.is_balanced,
            weights: term.weights,
            starts,
            holders,
            of_words,
            balances: vec![Balance { scale: 1.0, of_any_word: [0.0; 2] }; classes],
            evidence: [vec![0.0; classes], vec![0.0; classes]],
            corrected: vec![0.0; classes],
            rarities: Vec::new(),
            norm: 1.0,
        };
        bag.balance();
        bag
    }

    /// Balances the classes by the counts as they stand. That of mail follows each row by itself.
    pub fn balance(&mut self) {
        if self.is_robinson {
            return;
        }
        let entries = self.holders.iter().map(|own| (own.class, own.count.into())).collect();
        let counts = ByColumn { starts: self.starts.clone(), entries };
        self.balances = balances(&counts, self.balances.len(), self.is_balanced);
        for holder in &mut self.holders {
            holder.set_count(holder.count, &self.balances[holder.class as usize]);
        }
    }

    /// Gives its term what has been learned.
    pub fn store(&self, term: &mut BagTerm) {
        term.weights = self.weights;
        term.corrections = self.holders.iter().map(|holder| holder.correction).collect();
        term.squares = self.holders.iter().map(|holder| holder.squares).collect();
    }

    fn holders_of(&self, word: u32) -> std::ops::Range<usize> {
        self.starts[word as usize]..self.starts[word as usize + 1]
    }

    /// `weight` is in usual rows, and negative to take a row out.
    pub fn count(&mut self, words: &[Entry], class: usize, weight: f32) {
        for &Entry { word, amount } in words {
            let range = self.holders_of(word);
            let holders = &mut self.holders[range];
            let Ok(own) = holders.binary_search_by_key(&(class as u32), |holder| holder.class)
            else {
                continue;
            };
            let before = holders[own].count;
            holders[own].set_count(before + weight * amount, &self.balances[class]);
            let change = holders[own].count - before;
            let is_known =
                holders[own].count > 0.0 || holders.iter().any(|holder| holder.count > 0.0);

            let total = &mut self.of_words[word as usize];
            *total = if is_known { (*total + change).max(f32::MIN_POSITIVE) } else { 0.0 };
        }
    }

    /// Adds to each class its evidence by its weights, and its corrections by the rarity of their
    /// words. `class_rows` are the usual rows that have been counted.
    pub fn score(&mut self, words: &[Entry], class_rows: &[f64], scores: &mut [f32]) {
        let rows = class_rows.iter().sum();
        self.rarities.clear();
        let mut size = 0.0;
        let mut squares = 0.0;
        // For each class: the multinomial evidence at each smoothing, and the corrections.
        let mut sums = vec![[0.0_f32; 3]; class_rows.len()];
        for &Entry { word, amount } in words {
            let count = self.of_words[word as usize];
            let rarity = rarity(count.into(), rows);
            self.rarities.push(rarity);
            if count > 0.0 {
                size += amount;
                squares += rarity * rarity;
            }
        }
        for (&Entry { word, amount }, &rarity) in words.iter().zip(&self.rarities) {
            for holder in &self.holders[self.holders_of(word)] {
                let sums = &mut sums[holder.class as usize];
                sums[0] += amount * holder.evidence[0];
                sums[1] += amount * holder.evidence[1];
                sums[2] += if holder.count > 0.0 { rarity * holder.correction } else { 0.0 };
            }
        }
        self.norm = f32::max(squares, 1.0).sqrt();
        if self.is_robinson {
            self.find_scores_of_mail(words, class_rows, size)
        } else {
            self.find_multinomial_scores(&sums, size)
        }
        for (class, sums) in sums.iter().enumerate() {
            let weighted = |term: usize| self.weights[term].value * self.evidence[term][class];
            self.corrected[class] = sums[2] / self.norm;
            scores[class] += weighted(0) + weighted(1) + self.corrected[class];
        }
    }

    /// They are over the root of the bag's size.
    fn find_multinomial_scores(&mut self, sums: &[[f32; 3]], size: f32) {
        let root = size.max(1.0).sqrt();
        for (smoothing, evidence) in self.evidence.iter_mut().enumerate() {
            let of_first = self.balances[0].of_any_word[smoothing];
            for (class, balance) in self.balances.iter().enumerate() {
                // Only differences between classes matter, and they keep more digits.
                let of_any = (balance.of_any_word[smoothing] - of_first) as f32;
                evidence[class] =
                    (sums[class][smoothing] - sums[0][smoothing] + size * of_any) / root;
            }
        }
    }

    /// Robinson's score is a mean, and the summed evidence is over the root of the bag's size.
    fn find_scores_of_mail(&mut self, words: &[Entry], class_rows: &[f64], size: f32) {
        let mut mail = MailEvidence::new(class_rows, self.is_balanced);
        let mut sums = vec![[0.0; 2]; class_rows.len()];
        let mut counts = vec![0.0; class_rows.len()];
        let mut terms = sums.clone();
        let mut strong = 0.0_f64;
        for entry in words.iter().filter(|entry| self.of_words[entry.word as usize] > 0.0) {
            counts.fill(0.0);
            for holder in &self.holders[self.holders_of(entry.word)] {
                counts[holder.class as usize] = holder.count.into();
            }
            strong += mail.of_word(&counts, &mut terms);
            add_times(sums.as_flattened_mut(), 1.0, terms.as_flattened());
        }
        for (class, [robinson, summed]) in sums.into_iter().enumerate() {
            self.evidence[0][class] = (robinson / strong.max(1.0)) as f32;
            self.evidence[1][class] = summed as f32 / size.max(1.0).sqrt();
        }
    }

    /// The slope along each weight, given that along each score of the row that was scored last.
    pub fn weight_slopes(&self, slopes: &[f32]) -> [f32; 2] {
        self.evidence
            .each_ref()
            .map(|evidence| evidence.iter().zip(slopes).map(|(a, b)| a * b).sum())
    }

    /// An AdaGrad step on the corrections of the row that was scored last. The row's own class is
    /// about to hold all its words.
    pub fn correct(
        &mut self,
        words: &[Entry],
        class: usize,
        slopes: &[f32],
        rate: f32,
        damping: f32,
    ) {
        for (entry, &rarity) in words.iter().zip(&self.rarities) {
            let share = (rarity / self.norm).min(1.0);
            let range = self.holders_of(entry.word);
            for holder in &mut self.holders[range] {
                let slope = slopes[holder.class as usize];
                if slope != 0.0 && (holder.count > 0.0 || holder.class as usize == class) {
                    holder.squares += (share * slope).powi(2);
                    holder.correction -= rate * share * slope / (holder.squares + damping).sqrt();
                }
            }
        }
    }

    /// Raises the corrections of those words of the row that was scored last which no other class has
    /// counted, each by its share in the score.
    pub fn raise_own_words(&mut self, words: &[Entry], class: usize, length: f32) {
        let is_own = |holder: &Holder| holder.class as usize == class;
        for (entry, &rarity) in words.iter().zip(&self.rarities) {
            let range = self.holders_of(entry.word);
            let holders = &mut self.holders[range];
            if holders.iter().all(|holder| is_own(holder) || holder.count == 0.0)
                && let Some(own) = holders.iter_mut().find(|holder| is_own(holder))
            {
                own.correction += length * (rarity / self.norm).min(1.0);
            }
        }
    }
}
