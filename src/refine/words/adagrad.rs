//! How far a step goes: AdaGrad, whose steps shrink with the root of the summed squares of the gradients.

/// What the sums of squares start from, so that a first small gradient makes no full step.
const WEIGHT_DAMPING: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct LearningRates {
    pub intercepts: f32,
    pub bag_weights: f32,
    pub words: f32,
    pub word_damping: f32,
    /// For the corrections of words, a row's class has to lead by this much more.
    pub margin: f32,
}

impl LearningRates {
    pub const USUAL: Self =
        Self { intercepts: 0.1, bag_weights: 0.05, words: 0.2, word_damping: 0.001, margin: 1.0 };
    /// Mail changes, and a filter has to follow one correction.
    pub const OF_MAIL: Self = Self { words: 0.5, word_damping: 0.01, margin: 2.0, ..Self::USUAL };
}

/// A number that gradient steps move, with the sum of its squared gradients. That sum slows AdaGrad
/// down, so learning goes on where it stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Adaptive {
    pub value: f32,
    #[cfg_attr(feature = "serde", serde(rename = "squares"))]
    pub squared_gradients: f32,
}

impl Adaptive {
    pub fn step(&mut self, gradient: f32, rate: f32) {
        self.squared_gradients += gradient * gradient;
        self.value -= rate * gradient / (self.squared_gradients + WEIGHT_DAMPING).sqrt();
    }

    /// A negative weight would let counts that leave a row out give that row's label away.
    pub fn step_weight(&mut self, gradient: f32, rate: f32) {
        self.step(gradient, rate);
        self.value = self.value.max(0.0);
    }

    /// Moves a `share` of the way to another.
    pub fn blend(&mut self, other: Self, share: f64) {
        self.value += share as f32 * (other.value - self.value);
        self.squared_gradients += share as f32 * (other.squared_gradients - self.squared_gradients);
    }
}
