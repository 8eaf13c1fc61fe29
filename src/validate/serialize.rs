//! Results as they are serialised: the figures that their methods give, not their working sums.

use serde::{Serialize, Serializer};

use super::{Criterion, Evaluation, FoldScore, Prediction, Scores, Summary, Sweep, Trial};
use crate::tally::Label;

impl Serialize for FoldScore {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields {
            rows: usize,
            correct: usize,
            accuracy: f64,
            brier: f64,
            log_loss: f64,
        }
        Fields {
            rows: self.rows(),
            correct: self.correct(),
            accuracy: self.accuracy(),
            brier: self.brier(),
            log_loss: self.log_loss(),
        }
        .serialize(serializer)
    }
}

impl Serialize for Scores {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            total: &'a FoldScore,
            mean_accuracy: f64,
            standard_error: f64,
            folds: &'a [FoldScore],
        }
        Fields {
            total: &self.total,
            mean_accuracy: self.mean_accuracy(),
            standard_error: self.standard_error(),
            folds: self.folds(),
        }
        .serialize(serializer)
    }
}

impl<L: Label + Serialize> Serialize for Evaluation<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a, L> {
            #[serde(flatten)]
            summary: Summary<L>,
            predictions: &'a [Prediction<L>],
        }
        Fields { summary: self.summary(), predictions: &self.predictions() }.serialize(serializer)
    }
}

impl<P, L: Serialize> Serialize for Sweep<P, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a, L> {
            criterion: Criterion,
            best: &'a Trial<L>,
            trials: &'a [Trial<L>],
        }
        Fields { criterion: self.criterion, best: self.best(), trials: self.trials() }
            .serialize(serializer)
    }
}
