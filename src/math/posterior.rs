//! From one row of scores to a winner or to probabilities.

/// Scores this close are equal: the same terms added in another order differ by as much.
#[inline(always)]
pub fn rounding(score: f64) -> f64 {
    64.0 * f64::EPSILON * (score.abs() + 16.0)
}

/// Whether a score is as good as the best.
#[inline(always)]
fn ties(score: f64, best: f64) -> bool {
    score >= best - rounding(best)
}

/// By how much `second` is ahead of `first`: 0 if they tie.
#[inline(always)]
pub fn lead(first: f64, second: f64) -> f64 {
    let (worse, best) = if first > second { (second, first) } else { (first, second) };
    if ties(worse, best) { 0.0 } else { second - first }
}

#[inline(always)]
fn maximum(scores: &[f64]) -> f64 {
    scores.iter().fold(f64::NEG_INFINITY, |best, &score| if score > best { score } else { best })
}

/// The first of the best scores.
#[inline(always)]
pub fn winner(scores: &[f64]) -> usize {
    let best = maximum(scores);
    // Backwards and to the end, because a branch on the data would be mispredicted.
    let classes = scores.iter().enumerate().rev();
    classes.fold(0, |winner, (class, &score)| {
        std::hint::select_unpredictable(ties(score, best), class, winner)
    })
}

/// Shifts the best score to 0, along with those that tie with it.
#[inline(always)]
fn shift(scores: &mut [f64]) {
    let best = maximum(scores);
    for score in scores {
        *score = if ties(*score, best) { 0.0 } else { *score - best };
    }
}

/// Turns scores into probabilities.
#[inline(always)]
pub fn normalize(scores: &mut [f64]) {
    shift(scores);
    if let [first, second] = scores {
        // One of the two is 0, so one exponential serves both.
        let odds = (*first + *second).exp();
        let small = odds / (1.0 + odds);
        let large = 1.0 / (1.0 + odds);
        (*first, *second) =
            std::hint::select_unpredictable(*first == 0.0, (large, small), (small, large));
        return;
    }
    for score in scores.iter_mut() {
        *score = score.exp();
    }
    let total: f64 = scores.iter().sum();
    for score in scores.iter_mut() {
        *score /= total;
    }
}

/// Turns scores into logarithms of probabilities.
#[inline(always)]
pub fn log_normalize(scores: &mut [f64]) {
    shift(scores);
    let log_total = if let [first, second] = scores {
        (*first + *second).exp().ln_1p()
    } else {
        let best = winner(scores);
        others(scores, best).map(f64::exp).sum::<f64>().ln_1p()
    };
    for score in scores.iter_mut() {
        *score -= log_total;
    }
}

fn others(scores: &[f64], class: usize) -> impl Iterator<Item = f64> + Clone {
    scores[..class].iter().chain(&scores[class + 1..]).copied()
}

/// ln Σ exp(score)
pub fn log_sum_exp(scores: impl Iterator<Item = f64> + Clone) -> f64 {
    let best = scores.clone().fold(f64::NEG_INFINITY, f64::max);
    if best.is_infinite() {
        return best;
    }
    best + scores.map(|score| (score - best).exp()).sum::<f64>().ln()
}

/// [`log_sum_exp`] of all scores but one, for each of them, in one pass.
pub fn log_sum_exp_of_others(scores: &[f64], sums: &mut Vec<f64>) {
    let best = maximum(scores);
    let top = scores.iter().position(|&score| score == best).unwrap_or(0);
    sums.clear();
    sums.extend(scores.iter().map(|score| (score - best).exp()));
    // The best score adds 1 to the total, so taking any other out of it loses nothing.
    let total: f64 = sums.iter().sum();
    for sum in &mut *sums {
        *sum = if best.is_finite() && scores.len() > 2 { best + (total - *sum).ln() } else { best };
    }
    sums[top] = log_sum_exp(others(scores, top));
}

/// The log-odds of one class against all others, which keeps its precision where the
/// probability has rounded to 0 or 1.
pub fn log_odds(log_probabilities: &[f64], class: usize) -> f64 {
    let own = log_probabilities[class];
    // Below one half, 1 − p is precise, and takes no pass over the other classes.
    if log_probabilities.len() > 2 && own < -std::f64::consts::LN_2 {
        return own - (-own.exp()).ln_1p();
    }
    own - log_sum_exp(others(log_probabilities, class))
}
