//! How far the steps of `learn` have pushed each class, which keeps any order of rows harmless.
//!
//! A step on a row moves every common word and cell toward the row's class. In a fit, rows of the
//! other classes push back. In a run of one class nothing does, so the push is bounded.

/// The surplus of a class looks back over the rows in which so many of its own are due.
const WINDOW: f32 = 8.0;
/// The share of the push against a class that each of its rows lifts, while it has a surplus.
const RELIEF: f32 = 0.2;
/// Beyond so many rows of a run, a class has less of the bound: half, if the others have so many rows.
/// What a model knows of few rows is soon overturned.
const SHORT_RUN: u8 = 2;
const FEW_ROWS: f32 = 300.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Push {
    /// What all steps have applied in favour of the class, as a share of the bound.
    sum: f32,
    /// How many more of the recent rows were of the class than its share of all rows would give.
    surplus: f32,
    /// The latest rows that were all of the class.
    run: u8,
}

impl Push {
    /// No row has pushed back against a new class yet, and its first steps would be the longest.
    pub const OF_NEW_CLASS: Self = Self { sum: 1.0, surplus: 0.0, run: 0 };

    /// How many rows of the class there is room for, if each adds a `share` of the bound. `of_others`
    /// are the usual rows of the other classes.
    pub fn room(self, share: f32, of_others: f32) -> f32 {
        let is_short = self.run <= SHORT_RUN;
        let limit = if is_short { 1.0 } else { of_others / (of_others + FEW_ROWS) };
        if self.sum >= limit {
            return 0.0;
        }
        // Among mixed rows a mistake gets its whole step, since others will soon push back.
        f32::max((limit - self.sum) / share, if is_short { 1.0 } else { 0.0 })
    }

    pub fn add(&mut self, share_of_bound: f32) {
        self.sum += share_of_bound;
    }

    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        self.sum.is_finite() && self.surplus.is_finite()
    }
}

/// Takes note of a row of `class`, whose `weight` is in usual rows.
///
/// A class that comes as often as is due has had its say. A push against it that still stands is then
/// what the rows teach, and no longer counts toward the bound of the others.
pub fn meet_row(pushes: &mut [Push], class: usize, weight: f32, class_weights: &[f64]) {
    if pushes[class].surplus > 0.0 && pushes[class].sum < 0.0 {
        let relief = -RELIEF * pushes[class].sum;
        let in_favour: f32 = pushes.iter().map(|push| push.sum.max(0.0)).sum();
        for push in pushes.iter_mut().filter(|push| push.sum > 0.0) {
            push.sum *= (1.0 - relief / in_favour).max(0.0);
        }
        pushes[class].sum += relief;
    }
    let total = class_weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    // Copies come as one heavy row, which must not fill the window alone.
    let rows = weight.min(WINDOW / 2.0);
    let run = pushes[class].run.saturating_add(1);
    for (push, class_weight) in pushes.iter_mut().zip(class_weights) {
        let due = rows * (class_weight / total) as f32;
        push.surplus = push.surplus * (1.0 - due / WINDOW) - due;
        push.run = 0;
    }
    pushes[class].surplus += rows;
    pushes[class].run = run;
}
