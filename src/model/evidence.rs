//! What the terms of a scorer say for one class against others.

use crate::{
    engine::Scorer,
    math::{
        posterior::{log_sum_exp_of_others, rounding},
        term::Term,
    },
    rows::Precision,
};

/// One value of one column, and its share of some log-odds.
#[derive(Clone, Copy, Debug)]
pub struct Clue {
    pub column: usize,
    pub value: f64,
    pub log_odds: f64,
}

/// For each cell of a row, its term for the first class of `pair` less that for the second.
pub fn differences(
    scorer: &dyn Scorer,
    cells: &[(usize, f64)],
    precision: Precision,
    pair: [usize; 2],
) -> Vec<Term> {
    let scale = scorer.scale(cells);
    let difference = |&(column, value): &(usize, f64)| {
        let [ours, theirs] = pair.map(|class| scorer.term(class, column, value, precision));
        (ours - theirs) * scale
    };
    cells.iter().map(difference).collect()
}

/// The share of the priors, and that of each of a row's [`differences`].
pub fn shares(log_priors: &[f64], pair: [usize; 2], terms: &[Term]) -> (f64, Vec<f64>) {
    let prior = if pair[0] == pair[1] { 0.0 } else { log_priors[pair[0]] - log_priors[pair[1]] };
    // Only the zero factors on the side that has more of them decide anything.
    let excess: f64 = terms.iter().map(|term| term.zeros).sum();
    let share = |term: &Term| {
        let decides =
            prior.is_finite() && excess.abs() > rounding(0.0) && term.zeros * excess > 0.0;
        if decides { term.limit() } else { term.log + 0.0 }
    };
    (prior, terms.iter().map(share).collect())
}

/// Keeps the `count` strongest clues. Of equal ones, the first stay.
pub fn keep_strongest<T>(clues: &mut Vec<T>, count: usize, strength: impl Fn(&T) -> f64) {
    clues.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    clues.truncate(count);
}

/// For each of `classes`, the `count` values with the greatest log-likelihood ratio between it and
/// the other classes, mixed by their `weights`.
pub fn most_telling(
    scorer: &dyn Scorer,
    width: usize,
    weights: &[f64],
    classes: std::ops::Range<usize>,
    count: usize,
) -> Vec<Vec<Clue>> {
    let mut all = vec![Vec::new(); classes.len()];
    if weights.len() < 2 || count == 0 {
        return all;
    }
    let (log_weights, mut of_others): (Vec<f64>, _) =
        (weights.iter().map(|weight| weight.ln()).collect(), Vec::new());
    log_sum_exp_of_others(&log_weights, &mut of_others);
    let (mut terms, mut weighted, mut rests) = (Vec::new(), Vec::new(), Vec::new());
    for column in 0..width {
        let tried: Vec<Vec<f64>> =
            classes.clone().map(|class| scorer.telling_values(class, column)).collect();
        // Classes mostly try the same values, and then share the sums over all classes.
        let mut first = 0;
        for alike in tried.chunk_by(|a, b| a == b) {
            for &value in &alike[0] {
                terms.clear();
                terms.extend(
                    (0..weights.len())
                        .map(|class| scorer.term(class, column, value, Precision::Double).limit()),
                );
                weighted.clear();
                weighted.extend(terms.iter().zip(&log_weights).map(|(term, weight)| term + weight));
                log_sum_exp_of_others(&weighted, &mut rests);
                for (class, clues) in
                    (classes.start + first..).zip(&mut all[first..first + alike.len()])
                {
                    let log_odds = terms[class] - (rests[class] - of_others[class]);
                    if log_odds > rounding(0.0) {
                        clues.push(Clue { column, value, log_odds });
                    }
                    if clues.len() / 4 > count {
                        keep_strongest(clues, count, |clue| clue.log_odds);
                    }
                }
            }
            first += alike.len();
        }
    }
    all.iter_mut().for_each(|clues| keep_strongest(clues, count, |clue| clue.log_odds));
    all
}
