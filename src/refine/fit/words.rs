//! The passes for the corrections of words. They can fit any labels, so held-out rows say how far
//! they hold.

use super::{member::log_loss, revisit_all};
use crate::{
    error::Result,
    refine::{
        Progress,
        deck::Deck,
        examples::{Example, units},
        step::Learner,
    },
};

const PASSES: usize = 2;
/// One unit in so many is held out, of the first so many.
const FOLDS: usize = 10;
const MOST_UNITS: usize = 40_000;
/// The pull of the scale toward 1, in rows, so that a few cannot move it far.
const PENALTY: f64 = 1.0;

/// The factor on the corrections of words that gives the held-out units their least loss.
fn best_scale(learner: &mut Learner, held_out: &[&[Example]]) -> f32 {
    let scales: [f32; 26] = std::array::from_fn(|step| step as f32 / 20.0);
    let mut losses = scales.map(|scale| PENALTY * f64::from(scale - 1.0).powi(2));
    let mut buffer = Vec::new();
    for unit in held_out {
        learner.count(unit, -1.0);
        for example in *unit {
            let scores = learner.score(example).to_vec();
            let corrected = learner.of_word_corrections();
            let to_usual_rows = f64::from(learner.relative_weight(example)) / example.weight;
            for (loss, scale) in losses.iter_mut().zip(scales) {
                let scaled: Vec<f32> = scores
                    .iter()
                    .zip(&corrected)
                    .map(|(score, part)| score + (scale - 1.0) * part)
                    .collect();
                *loss += to_usual_rows * log_loss(example, &scaled, &mut buffer);
            }
        }
        learner.count(unit, 1.0);
    }
    scales
        .into_iter()
        .zip(losses)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(1.0, |(scale, _)| scale)
}

/// Steps through all rows, and gives the factor that the corrections of words should then get.
/// `progress` is for each unit of weight.
pub fn fit(learner: &mut Learner, deck: &Deck, progress: &Progress) -> Result<f32> {
    let progress = progress.part(1.0 / PASSES as f64);
    let held_out: Vec<&[Example]> =
        units(deck.first()).take(MOST_UNITS).skip(FOLDS - 1).step_by(FOLDS).collect();
    let is_held_out =
        |unit: &[Example]| held_out.binary_search_by_key(&unit[0].unit, |own| own[0].unit).is_ok();
    for _ in 0..PASSES {
        deck.pass(|examples| {
            revisit_all(learner, units(examples).filter(|unit| !is_held_out(unit)), &progress)
        })?;
        // From now on the corrections remember the rows, and would mislead the weights.

        learner.rates.bag_weights = 0.0;
    }
    let scale = best_scale(learner, &held_out);
    for _ in 0..PASSES {
        revisit_all(learner, held_out.iter().copied(), &progress)?;
    }
    Ok(scale)
}
