//! Telling the copies of one case from distinct cases that look alike.
//!
//! Copies must be left out together, or a fit learns to trust memory. But where columns are few,
//! distinct people share a row, and so will new ones. Leaving all those out would hide all that is
//! known of their kind.

use foldhash::HashMap;

use super::Example;
use crate::{math::random::Digest, refine::examples::units};

/// Equal rows are lookalikes if independent columns would give them at least this often, among all rows.
const LEAST_EXPECTED: f64 = 0.05;
/// Or if the distinct rows are too few to learn from: they have one part in so many of all weight, and
/// that is as many cases as there are distinct rows, or as this.
const FEW_ROWS: f64 = 64.0;
/// Among so many distinct rows, a fraction that only one has is a measurement of one case.
const MANY_VALUES: f64 = 16.0;
/// They are parted into about this many cases in all, but each into at least the number below.
const MOST_CASES: f64 = 65_536.0;
const FEWEST_CASES: f64 = 16.0;

pub struct Lookalikes {
    /// For each column, the share of the weight that has each value, and the examples that do.
    shares: Vec<HashMap<u64, (f64, usize)>>,
    distinct_rows: f64,
    total: f64,
}

impl Lookalikes {
    /// `total` is the weight of all rows, of which these are a sample.
    pub fn new(sample: &[Example], total: f64) -> Self {
        let weight: f64 = sample.iter().map(|example| example.weight).sum();
        let has_copies = sample.iter().any(|example| example.weight >= 1.5);
        let width = sample.first().filter(|_| has_copies).map_or(0, |example| example.cells.len());
        let mut shares = vec![HashMap::default(); width];
        for (column, shares) in shares.iter_mut().enumerate() {
            for example in sample {
                let (share, count) =
                    shares.entry(example.cells[column].to_bits()).or_insert((0.0, 0));
                *share += example.weight / weight;
                *count += 1;
            }
            // Values of a single row are the most, and say no more than their absence.
            shares.retain(|_, (_, count)| *count > 1);
            shares.shrink_to_fit();
        }
        Self { shares, distinct_rows: units(sample).count() as f64 * total / weight, total }
    }

    fn are_lookalikes(&self, unit: &[Example]) -> bool {
        let weight: f64 = unit.iter().map(|example| example.weight).sum();
        let own_share = weight / self.total;
        let has_words = unit[0].bags.iter().any(|words| !words.is_empty());
        let mut expected =
            if has_words || self.shares.is_empty() { 0.0 } else { self.distinct_rows };
        for (shares, value) in self.shares.iter().zip(&unit[0].cells) {
            match shares.get(&value.to_bits()) {
                Some((share, _)) => expected *= share.max(own_share),
                None if value.fract().abs() > 0.0 && self.distinct_rows >= MANY_VALUES => {
                    return false;
                }
                None => expected *= own_share,
            }
        }
        let is_large = own_share * FEW_ROWS >= 1.0 && weight >= self.distinct_rows.min(FEW_ROWS);
        is_large || expected >= LEAST_EXPECTED
    }

    /// Makes each lookalike a unit of its own. Groups stay whole.
    pub fn part(&self, examples: &mut Vec<Example>) {
        let mut are_lookalikes = Vec::with_capacity(examples.len());
        for unit in units(examples) {
            let is_several = unit.len() > 1 || unit[0].weight >= 1.5;
            let is_group = unit[0].unit != unit[0].key;
            are_lookalikes.extend(std::iter::repeat_n(
                is_several && !is_group && self.are_lookalikes(unit),
                unit.len(),
            ));
        }
        for index in (0..are_lookalikes.len()).filter(|&index| are_lookalikes[index]) {
            let example = &mut examples[index];
            let most = (MOST_CASES * example.weight / self.total).max(FEWEST_CASES);
            let cases = example.weight.min(most).round().max(1.0);
            let kind = Digest(example.key).with(example.class as u64);
            example.weight /= cases;
            example.unit = kind.with(0).0;
            for case in 1..cases as u64 {
                examples.push(Example { unit: kind.with(case).0, ..examples[index].clone() });
            }
        }
        examples.sort_by_key(|example| example.unit);
    }
}
