//! The passes for the corrections of words. They can fit any labels, so held-out rows say how far
//! they hold.

use foldhash::HashMap;

use crate::{
    error::Result,
    fields::Field,
    refine::{
        Learned, Progress,
        deck::Deck,
        examples::{Example, batches, units},
        learner::{Learner, slopes},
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
    let mut buffer = vec![0.0; learner.class_weights().len()];
    for unit in held_out {
        learner.count_fields(unit, -1.0);
        for example in *unit {
            let scores = learner.score(example).to_vec();
            let corrected = learner.of_word_corrections();
            for (loss, scale) in losses.iter_mut().zip(scales) {
                let parts = scores.iter().zip(&corrected);
                let scaled: Vec<f32> =
                    parts.map(|(all, part)| all + (scale - 1.0) * part).collect();
                let own = slopes(&scaled, example.class, 1.0, &mut buffer).max(1e-7);
                *loss -= f64::from(learner.relative_weight(example) * own.ln());
            }
        }
        learner.count_fields(unit, 1.0);
    }
    let best = scales.into_iter().zip(losses).min_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(1.0, |(scale, _)| scale)
}

/// Steps through all rows. `progress` is for each unit of weight.
///
/// Returns what the words said of each class before they had learned it, for each row of `sample`.
pub fn fit(
    learned: &mut Learned,
    fields: &[Field],
    deck: &Deck,
    sample: &[Example],
    progress: &Progress,
) -> Result<Vec<f32>> {
    let progress = progress.part(1.0 / PASSES as f64);
    let mut first_scores: HashMap<u64, Vec<f64>> =
        sample.iter().map(|example| (example.key, Vec::new())).collect();
    let mut revisit = |learner: &mut Learner, unit: &[Example]| {
        learner.revisit(unit, |learner, example| {
            if let Some(scores) = first_scores.get_mut(&example.key).filter(|own| own.is_empty()) {
                *scores = learner.score_without_priors(example);
            }
        });
    };

    let held_out: Vec<&[Example]> =
        units(deck.first()).take(MOST_UNITS).skip(FOLDS - 1).step_by(FOLDS).collect();
    let is_held_out =
        |unit: &[Example]| held_out.binary_search_by_key(&unit[0].unit, |own| own[0].unit).is_ok();
    let mut learner = Learner::new(learned, fields);
    for _ in 0..PASSES {
        deck.pass(|examples| {
            batches(examples).try_for_each(|batch| {
                for unit in units(batch).filter(|unit| !is_held_out(unit)) {
                    revisit(&mut learner, unit);
                }
                progress.advance_by(batch)
            })
        })?;
        // From now on the corrections remember the rows, and would mislead the weights.
        learner.rates.bag_weights = 0.0;
    }
    let scale = best_scale(&mut learner, &held_out);
    for _ in 0..PASSES {
        held_out.iter().for_each(|unit| revisit(&mut learner, unit));
    }
    learner.finish();
    for correction in learned.bags.iter_mut().flat_map(|bag| &mut bag.corrections) {
        *correction *= scale;
    }
    let scores = sample.iter().flat_map(|example| &first_scores[&example.key]);
    Ok(scores.map(|&score| score as f32).collect())
}
