//! A correction for each word and each class that has it, as `correct` gives one to each cell.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    bag::Bag,
    correct::descend,
    lanes::{LaneBlock, at, blocks, get, loss, slopes},
    member::HeldOutSplit,
    sample::{CodedSample, Examples, SampleRow},
    weigh::SETTLED,
};

/// The holders of all words of all bags in one list, and the words of each row of a sample.
pub struct WordCorrections {
    classes: Vec<u32>,
    /// Each word of each row: its holders, and its share.
    rows: Vec<Vec<(Range<u32>, f32)>>,
}

impl WordCorrections {
    pub fn new(examples: &Examples, sample: &CodedSample) -> Self {
        let (mut classes, mut starts) = (Vec::new(), Vec::new());
        for (bag, _) in &sample.bags {
            let mut own = vec![classes.len() as u32];
            for holders in &bag.counts {
                classes.extend(holders.iter().map(|holder| holder.0));
                own.push(classes.len() as u32);
            }
            starts.push(own);
        }
        let of_row = |row: &SampleRow| {
            let mut found = Vec::new();
            for ((bag, _), starts) in sample.bags.iter().zip(&starts) {
                let (words, size) = bag.words_of(examples.fields[bag.field].matrix, row.index);
                found.extend(words.into_iter().map(|(word, amount)| {
                    (starts[word]..starts[word + 1], Bag::share(amount, size) as f32)
                }));
            }
            found
        };
        let rows = if classes.is_empty() {
            Vec::new()
        } else {
            sample.rows.par_iter().map(of_row).collect()
        };
        Self { classes, rows }
    }

    /// Visits each holder of each word of a row, with its class and the word's share.
    #[inline(always)]
    fn for_each_holder(&self, place: usize, mut visit: impl FnMut(usize, usize, f32)) {
        for (holders, share) in &self.rows[place] {
            holders.clone().for_each(|holder| {
                visit(holder as usize, self.classes[holder as usize] as usize, *share)
            });
        }
    }

    /// The correction of each holder. `scores` are those of all rows so far.
    pub fn correct(&self, classes: usize, split: &HeldOutSplit, scores: &[LaneBlock]) -> Vec<f32> {
        if self.classes.is_empty() {
            return Vec::new();
        }
        // A holder that only held-out rows brought stays 0, as for a new row it would not be there.
        let (mut is_learned, mut work) = (vec![false; self.classes.len()], 0);
        for &place in &split.training {
            self.for_each_holder(place, |holder, class, _| {
                is_learned[holder] |= class == split.rows[place].class;
                work += 2;
            });
        }
        let stride = blocks(classes);
        let (mut row_scores, mut is_settled) =
            (vec![LaneBlock::default(); stride], vec![false; split.rows.len()]);
        descend(vec![0.0; is_learned.len()], split, work, |table, places, rate| {
            let mut total = 0.0;
            for &place in places {
                if is_settled[place] {
                    continue;
                }
                let row = split.rows[place];
                row_scores.copy_from_slice(&scores[place * stride..][..stride]);
                self.for_each_holder(place, |holder, class, share| {
                    *at(&mut row_scores, class) += share * table[holder]
                });
                let probability = slopes(&mut row_scores, classes, row.class);
                if rate == 0.0 {
                    total += f64::from(row.weight) * loss(probability);
                    continue;
                }
                is_settled[place] = probability > SETTLED;
                // A longer step than this would overshoot the row's own optimum.
                let squares: f32 = self.rows[place].iter().map(|(_, share)| share * share).sum();
                let step = (rate * row.weight).min(4.0) / squares.max(1.0);
                self.for_each_holder(place, |holder, class, share| {
                    table[holder] -=
                        f32::from(is_learned[holder]) * step * share * get(&row_scores, class);
                });
            }
            total
        })
    }
}
