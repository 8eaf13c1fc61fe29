//! The passes for the corrections of words. They can fit any labels, so held-out rows say how far
//! they hold.

use foldhash::{HashMap, HashSet};

use crate::{
    error::Result,
    refine::{
        Learned, Progress,
        examples::{Example, batches, units},
        learner::{Learner, softmax_gradient},
        shuffled::Shuffled,
    },
    tally::Field,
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
        learner.leaving_out(unit, |learner| {
            for example in *unit {
                let scores = learner.score(example).to_vec();
                let corrected = learner.of_word_corrections();
                for (loss, scale) in losses.iter_mut().zip(scales) {
                    let parts = scores.iter().zip(&corrected);
                    let scaled: Vec<f32> =
                        parts.map(|(all, part)| all + (scale - 1.0) * part).collect();
                    let own = softmax_gradient(&scaled, example.class, 1.0, &mut buffer).max(1e-7);
                    *loss -= f64::from(learner.relative_weight(example) * own.ln());
                }
            }
        });
    }
    let best = scales.into_iter().zip(losses).min_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(1.0, |(scale, _)| scale)
}

/// What the words say of each class of a row, as they would of a new one.
#[derive(Default)]
struct Said {
    /// From the row's last visit, when the weights had settled. The counts leave it out.
    by_counts: Vec<f32>,
    /// From its first visit, since the corrections remember it after that.
    by_corrections: Vec<f32>,
}

impl Said {
    fn update(&mut self, learner: &mut Learner, example: &Example) {
        let scores = learner.score_without_priors(example);
        let corrected = learner.of_word_corrections();
        self.by_counts =
            scores.iter().zip(&corrected).map(|(&all, part)| all as f32 - part).collect();
        if self.by_corrections.is_empty() {
            self.by_corrections = corrected;
        }
    }

    fn scores(&self, scale: f32) -> impl Iterator<Item = f32> {
        self.by_counts.iter().zip(&self.by_corrections).map(move |(a, b)| a + scale * b)
    }
}

/// Steps through all rows. `progress` is for each unit of weight.
///
/// Returns what the words say of each class, for each row of `sample` as if it were new.
pub fn fit(
    learned: &mut Learned,
    fields: &[Field],
    shuffled: &Shuffled,
    sample: &[Example],
    progress: &Progress,
) -> Result<Vec<f32>> {
    let progress = progress.part(1.0 / PASSES as f64);
    let mut said: HashMap<u64, Said> =
        sample.iter().map(|example| (example.key, Said::default())).collect();
    // A unit that had nothing to teach the words gets no second visit, unless the tables need its scores.
    let mut settled = HashSet::default();
    let mut revisit = |learner: &mut Learner, unit: &[Example]| {
        if settled.contains(&unit[0].unit) {
            return;
        }
        let has_taught = learner.revisit(unit, |learner, example| {
            said.entry(example.key).and_modify(|said| said.update(learner, example));
        });
        if !has_taught && sample.is_empty() {
            settled.insert(unit[0].unit);
        }
    };

    let held_out: Vec<&[Example]> =
        units(shuffled.first()).take(MOST_UNITS).skip(FOLDS - 1).step_by(FOLDS).collect();
    let is_held_out =
        |unit: &[Example]| held_out.binary_search_by_key(&unit[0].unit, |own| own[0].unit).is_ok();
    let mut learner = Learner::new(learned, fields);
    for _ in 0..PASSES {
        shuffled.pass(|examples| {
            batches(examples).try_for_each(|batch| {
                for unit in units(batch).filter(|unit| !is_held_out(unit)) {
                    revisit(&mut learner, unit);
                }
                progress.advance_by(batch)
            })
        })?;
        // From now on the corrections remember the rows, and would mislead the weights.
        learner.trains_weights = false;
    }
    let scale = best_scale(&mut learner, &held_out);
    for _ in 0..PASSES {
        held_out.iter().for_each(|unit| revisit(&mut learner, unit));
    }
    learner.finish();
    for correction in learned.bags.iter_mut().flat_map(|bag| &mut bag.corrections) {
        *correction *= scale;
    }
    // Beside columns a text may be mere noise, and later steps must not take that up.
    if !sample.is_empty() {
        learned.trust = scale.min(1.0);
    }
    Ok(sample.iter().flat_map(|example| said[&example.key].scores(scale)).collect())
}
