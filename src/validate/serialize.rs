//! Results as they are serialised: the figures that their methods give, not their working sums.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Comparison, Evaluation, FoldScore, Prediction, Scores, Summary, Sweep};
use crate::tally::Label;

impl Serialize for FoldScore {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("FoldScore", 5)?;
        fields.serialize_field("rows", &self.rows())?;
        fields.serialize_field("correct", &self.correct())?;
        fields.serialize_field("accuracy", &self.accuracy())?;
        fields.serialize_field("brier", &self.brier())?;
        fields.serialize_field("log_loss", &self.log_loss())?;
        fields.end()
    }
}

impl Serialize for Scores {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Figures<'a> {
            #[serde(flatten)]
            total: FoldScore,
            mean_accuracy: f64,
            standard_error: f64,
            folds: &'a [FoldScore],
        }
        let figures = Figures {
            total: self.total,
            mean_accuracy: self.mean_accuracy(),
            standard_error: self.standard_error(),
            folds: self.folds(),
        };
        figures.serialize(serializer)
    }
}

impl<L: Label + Serialize> Serialize for Evaluation<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Figures<L> {
            #[serde(flatten)]
            summary: Summary<L>,
            predictions: Vec<Prediction<L>>,
        }
        Figures { summary: self.summary(), predictions: self.predictions() }.serialize(serializer)
    }
}

impl<P, L: Serialize> Serialize for Sweep<P, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Sweep", 4)?;
        fields.serialize_field("criterion", &self.criterion)?;
        fields.serialize_field("best", self.best())?;
        fields.serialize_field("at_edge", &self.at_edge())?;
        fields.serialize_field("trials", self.trials())?;
        fields.end()
    }
}

impl<L: Label + Serialize> Serialize for Comparison<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Comparison", 1)?;
        fields.serialize_field("models", &self.standings())?;
        fields.end()
    }
}
