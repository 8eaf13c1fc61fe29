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
struct WordInClass {
    class: u32,
    /// In usual rows. While it is 0, the class does not hold the word.
    count: f32,
    evidence: [f32; 2],
    correction: f32,
    squared_gradients: f32,
}

impl WordInClass {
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
    /// Where the pairs of each word start, and where the last end.
    starts: Vec<usize>,
    pairs: Vec<WordInClass>,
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
        let ByColumn { starts, entries: counts } = counts_in_rows(field, learned.row_weight);
        let classes = field.tally.weights.len();
        let pair = |(at, (class, count)): (usize, (u32, f64))| WordInClass {
            class,
            count: count as f32,
            evidence: [0.0; 2],
            correction: term.corrections[at],
            squared_gradients: term.squared_gradients[at],
        };
        let pairs: Vec<WordInClass> = counts.into_iter().enumerate().map(pair).collect();
        let total = |ends: &[usize]| pairs[ends[0]..ends[1]].iter().map(|pair| pair.count).sum();
        let of_words: Vec<f32> = starts.windows(2).map(total).collect();
        let mut bag = Self {
            is_robinson: is_robinson(field),
            is_balanced: learned.is_balanced,
            weights: term.weights,
            starts,
            pairs,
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
        let entries = self.pairs.iter().map(|own| (own.class, own.count.into())).collect();
        let counts = ByColumn { starts: self.starts.clone(), entries };
        self.balances = balances(&counts, self.balances.len(), self.is_balanced);
        for pair in &mut self.pairs {
            pair.set_count(pair.count, &self.balances[pair.class as usize]);
        }
    }

    /// Gives its term what has been learned.
    pub fn store(&self, term: &mut BagTerm) {
        term.weights = self.weights;
        term.corrections = self.pairs.iter().map(|pair| pair.correction).collect();
        term.squared_gradients = self.pairs.iter().map(|pair| pair.squared_gradients).collect();
    }

    fn pairs_of(&self, word: u32) -> std::ops::Range<usize> {
        self.starts[word as usize]..self.starts[word as usize + 1]
    }

    /// `weight` is in usual rows, and negative to take a row out.
    pub fn count(&mut self, words: &[Entry], class: usize, weight: f32) {
        for &Entry { word, amount } in words {
            let range = self.pairs_of(word);
            let pairs = &mut self.pairs[range];
            let Ok(own) = pairs.binary_search_by_key(&(class as u32), |pair| pair.class) else {
                continue;
            };
            let before = pairs[own].count;
            pairs[own].set_count(before + weight * amount, &self.balances[class]);
            let change = pairs[own].count - before;
            let is_known = pairs[own].count > 0.0 || pairs.iter().any(|pair| pair.count > 0.0);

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
            for pair in &self.pairs[self.pairs_of(word)] {
                let sums = &mut sums[pair.class as usize];
                sums[0] += amount * pair.evidence[0];
                sums[1] += amount * pair.evidence[1];
                sums[2] += if pair.count > 0.0 { rarity * pair.correction } else { 0.0 };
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
            for pair in &self.pairs[self.pairs_of(entry.word)] {
                counts[pair.class as usize] = pair.count.into();
            }
            strong += mail.of_word(&counts, &mut terms);
            add_times(sums.as_flattened_mut(), 1.0, terms.as_flattened());
        }
        for (class, [robinson, summed]) in sums.into_iter().enumerate() {
            self.evidence[0][class] = (robinson / strong.max(1.0)) as f32;
            self.evidence[1][class] = summed as f32 / size.max(1.0).sqrt();
        }
    }

    /// The gradient along each weight, given that along each score of the row that was scored last.
    pub fn weight_gradients(&self, gradients: &[f32]) -> [f32; 2] {
        self.evidence
            .each_ref()
            .map(|evidence| evidence.iter().zip(gradients).map(|(a, b)| a * b).sum())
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
        for (entry, &rarity) in words.iter().zip(&self.rarities) {
            let share = (rarity / self.norm).min(1.0);
            let range = self.pairs_of(entry.word);
            for pair in &mut self.pairs[range] {
                let gradient = gradients[pair.class as usize];
                if gradient != 0.0 && (pair.count > 0.0 || pair.class as usize == class) {
                    pair.squared_gradients += (share * gradient).powi(2);
                    pair.correction -=
                        rate * share * gradient / (pair.squared_gradients + damping).sqrt();
                }
            }
        }
    }

    /// Raises the corrections of those words of the row that was scored last which no other class has
    /// counted, each by its share in the score.
    pub fn raise_own_words(&mut self, words: &[Entry], class: usize, length: f32) {
        let is_own = |pair: &WordInClass| pair.class as usize == class;
        for (entry, &rarity) in words.iter().zip(&self.rarities) {
            let range = self.pairs_of(entry.word);
            let pairs = &mut self.pairs[range];
            if pairs.iter().all(|pair| is_own(pair) || pair.count == 0.0)
                && let Some(own) = pairs.iter_mut().find(|pair| is_own(pair))
            {
                own.correction += length * (rarity / self.norm).min(1.0);
            }
        }
    }
}
