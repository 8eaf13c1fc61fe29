//! Accuracy and losses, which add up over rows and folds.

/// The most that one row adds to the log loss, −ln ε, as in scikit-learn. It keeps the mean finite.
const LARGEST_LOG_LOSS: f64 = 52.0 * std::f64::consts::LN_2;

/// The scores of one fold. Counts are of rows; rates and losses are weighted means.
/// The losses of a model that gave no probabilities are NaN, which JSON writes as `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FoldScore {
    rows: usize,
    correct: usize,
    weight: f64,
    correct_weight: f64,
    squared_loss: f64,
    log_loss: f64,
    lacks_probabilities: bool,
}

impl FoldScore {
    /// The rows that were scored. A row of weight 0 is not. Cases count as rows, as do whole
    /// weights in a model's `evaluate`.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that got their own label.
    pub fn correct(&self) -> usize {
        self.correct
    }

    /// The share of the weight that got its own label.
    pub fn accuracy(&self) -> f64 {
        self.correct_weight / self.weight
    }

    /// The squared loss. With two classes it is the mean of (P(either class) − outcome)²; with
    /// more, those squares are summed over the classes.
    pub fn brier(&self) -> f64 {
        self.mean_loss(self.squared_loss)
    }

    /// The mean of −ln P(own label), with that probability taken as at least 2⁻⁵².
    pub fn log_loss(&self) -> f64 {
        self.mean_loss(self.log_loss)
    }

    pub(super) fn count_weights_as_rows(&mut self) {
        self.rows = self.weight as usize;
        self.correct = self.correct_weight as usize;
    }

    fn mean_loss(&self, sum: f64) -> f64 {
        if self.lacks_probabilities { f64::NAN } else { sum / self.weight }
    }

    /// One row as a fold. `predicted` and `truth` are places among the `log_probabilities`.
    #[inline(always)]
    pub(super) fn of_row(
        predicted: usize,
        truth: usize,
        weight: f64,
        log_probabilities: &[f64],
    ) -> Self {
        let probability = |class: usize| log_probabilities[class].exp();
        Self::of_probabilities(predicted, truth, weight, log_probabilities, probability)
    }

    /// The same, if each `probability` is at hand. This is the one place where losses are defined.
    #[inline(always)]
    pub(super) fn of_probabilities(
        predicted: usize,
        truth: usize,
        weight: f64,
        log_probabilities: &[f64],
        probability: impl Fn(usize) -> f64,
    ) -> Self {
        let error =
            |class: usize| (probability(class) - f64::from(u8::from(class == truth))).powi(2);
        let squared_loss = match log_probabilities.len() {
            2 => error(1 - (truth & 1)),
            classes => (0..classes).map(error).sum(),
        };
        let is_correct = predicted == truth;
        let log_probability = log_probabilities[truth];
        Self {
            rows: 1,
            lacks_probabilities: false,
            correct: usize::from(is_correct),
            weight,
            correct_weight: weight * f64::from(u8::from(is_correct)),
            squared_loss: weight * squared_loss,
            log_loss: weight
                * if -log_probability < LARGEST_LOG_LOSS {
                    -log_probability
                } else {
                    LARGEST_LOG_LOSS
                },
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        self.lacks_probabilities |= other.lacks_probabilities;
        self.rows = self.rows.saturating_add(other.rows);
        self.correct = self.correct.saturating_add(other.correct);
        self.weight += other.weight;
        self.correct_weight += other.correct_weight;
        self.squared_loss += other.squared_loss;
        self.log_loss += other.log_loss;
    }
}

/// The scores of all folds. With repeats, a row counts once in each.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    folds: Vec<FoldScore>,
    pub(super) total: FoldScore,
    repeats: usize,
}

impl Scores {
    pub(super) fn new(folds: Vec<FoldScore>, repeats: usize) -> Self {
        let mut total = FoldScore::default();
        for fold in folds.iter() {
            total.add(fold);
        }
        Self { folds, total, repeats }
    }

    /// Whether the model gave probabilities. Without them there are no losses, areas or curves.
    pub fn has_probabilities(&self) -> bool {
        !self.total.lacks_probabilities
    }

    pub(super) fn without_probabilities(mut self) -> Self {
        for fold in self.folds.iter_mut().chain([&mut self.total]) {
            fold.lacks_probabilities = true;
        }
        self
    }

    /// Adds the one fold of `other` to ours. `classes` are the numbers of ours, of theirs and of both.
    #[cfg(feature = "io")]
    pub(super) fn add_to_only_fold(&mut self, [ours, theirs, both]: [usize; 3], other: &Self) {
        let mut total = FoldScore::default();
        for (mut part, classes) in [(self.total, ours), (other.total, theirs)] {
            // Of two classes, the squared loss counts only one.
            if classes == 2 && both > 2 {
                part.squared_loss *= 2.0;
            }
            total.add(&part);
        }
        *self = Self::new(vec![total], 1);
    }

    /// Each fold, one repeat after another.
    pub fn folds(&self) -> &[FoldScore] {
        &self.folds
    }

    /// [`FoldScore::rows`] over all folds.
    pub fn rows(&self) -> usize {
        self.total.rows()
    }

    /// [`FoldScore::correct`] over all folds.
    pub fn correct(&self) -> usize {
        self.total.correct()
    }

    /// [`FoldScore::accuracy`] over all rows together.
    pub fn accuracy(&self) -> f64 {
        self.total.accuracy()
    }

    /// [`FoldScore::brier`] over all rows together.
    pub fn brier(&self) -> f64 {
        self.total.brier()
    }

    /// [`FoldScore::log_loss`] over all rows together.
    pub fn log_loss(&self) -> f64 {
        self.total.log_loss()
    }

    /// The mean of the folds' accuracies.
    pub fn mean_accuracy(&self) -> f64 {
        self.spread(FoldScore::accuracy).0
    }

    /// The standard error of [`mean_accuracy`](Self::mean_accuracy): the folds' standard deviation
    /// over √k. Repeats reuse the rows, so they do not shrink it. It is 0 for a single fold.
    pub fn standard_error(&self) -> f64 {
        self.spread(FoldScore::accuracy).1
    }

    /// The mean of a measure over the folds, and its standard error.
    pub(crate) fn spread(&self, measure: impl Fn(&FoldScore) -> f64) -> (f64, f64) {
        self.spread_of(&self.folds.iter().map(measure).collect::<Vec<_>>())
    }

    /// The same for a value of each fold.
    pub(super) fn spread_of(&self, values: &[f64]) -> (f64, f64) {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (mean, (squares / (count - 1.0).max(1.0) / (count / self.repeats as f64)).sqrt())
    }
}
