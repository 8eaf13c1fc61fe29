//! Results as they are serialised: the figures that their methods give, not their working sums.
//!
//! Fields are written one by one, since serde's `flatten` fails in formats such as bincode.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Comparison, Evaluation, FoldScore, Scores, Standing, Summary, Sweep};
use crate::tally::Label;

/// A value whose fields can stand among those of another.
pub trait SerializeFields {
    const COUNT: usize;

    fn write<S: SerializeStruct>(&self, to: &mut S) -> Result<(), S::Error>;
}

/// Implements `Serialize` as the fields of an optional inner value, and then those listed.
macro_rules! fields {
    ([$($generics:tt)*] $type:ty, |$own:ident| $(..$inner:ty = $part:expr;)? $($name:literal: $value:expr),+) => {
        impl<$($generics)*> $crate::validate::serialize::SerializeFields for $type {
            const COUNT: usize = [$($name),+].len() $(+ <$inner as $crate::validate::serialize::SerializeFields>::COUNT)?;

            fn write<S: serde::ser::SerializeStruct>(&self, to: &mut S) -> Result<(), S::Error> {
                let $own = self;
                $($crate::validate::serialize::SerializeFields::write(&$part, to)?;)?
                $(to.serialize_field($name, &$value)?;)+
                Ok(())
            }
        }

        impl<$($generics)*> serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::validate::serialize::as_struct(self, serializer)
            }
        }
    };
}
#[cfg(feature = "io")]
pub(crate) use fields;

pub fn as_struct<T: SerializeFields, S: Serializer>(
    value: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Fields", T::COUNT)?;
    value.write(&mut fields)?;
    fields.end()
}

fields!([] FoldScore, |fold|
    "rows": fold.rows(),
    "correct": fold.correct(),
    "accuracy": fold.accuracy(),
    "brier": fold.brier(),
    "log_loss": fold.log_loss()
);

fields!([] Scores, |scores| ..FoldScore = scores.total;
    "mean_accuracy": scores.mean_accuracy(),
    "standard_error": scores.standard_error(),
    "folds": scores.folds()
);

fields!([L: Serialize] Summary<L>, |summary| ..Scores = summary.scores;
    "classes": summary.classes,
    "majority_accuracy": summary.majority_accuracy,
    "balanced_accuracy": summary.balanced_accuracy,
    "roc_auc": summary.roc_auc,
    "average_precision": summary.average_precision,
    "confusion": summary.confusion,
    "per_class": summary.per_class,
    "absent_classes": summary.absent_classes,
    "positive": summary.positive,
    "mean_cost": summary.mean_cost,
    "top_accuracy": summary.top_accuracy,
    "answered": summary.answered,
    "answered_accuracy": summary.answered_accuracy
);

fields!([L: Label + Serialize] Evaluation<L>, |evaluation| ..Summary<L> = evaluation.summary();
    "predictions": evaluation.predictions()
);

fields!([P, L: Serialize] Sweep<P, L>, |sweep|
    "criterion": sweep.criterion,
    "best": sweep.best(),
    "at_edge": sweep.at_edge(),
    "trials": sweep.trials()
);

fields!([L: Serialize] Standing<L>, |standing| ..Summary<L> = standing.summary;
    "model": standing.model,
    "seconds": standing.seconds,
    "differing": standing.differing,
    "p_value": standing.p_value, "criterion_value": standing.criterion_value
);

fields!([L: Label + Serialize] Comparison<L>, |comparison| "models": comparison.standings());
