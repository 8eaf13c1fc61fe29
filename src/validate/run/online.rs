//! Validating a refined model that scores each row, and then learns it.

use super::Splits;
use crate::{
    error::Result, kernels::rows::Matrix, model::Design, refine::Learned, tally::Label,
    validate::outcome::Outcome,
};

impl<L: Label> Splits<'_, L> {
    /// A model with tables is fitted again whenever the rows have doubled, and learns in between.
    pub(super) fn online(&self, design: &Design<L>, matrices: &[Matrix]) -> Result<Outcome> {
        let order = &self.partitions[0].rows;
        let progress = design.refinement.clone().unwrap_or_default().progress;
        let unwatched = design.for_share(0.0);
        let mut outcome = Outcome::default();
        outcome.push_guess(&self.truth, order[0]);
        let mut scores = vec![0.0; self.truth.classes.len()];
        let mut start = 1;
        while start < order.len() {
            let mut earlier = self.subset(design, matrices, &order[..start]);
            let model = unwatched.fit(earlier.count()?, &mut earlier)?;
            let has_tables = model.learned()?.is_some_and(Learned::has_columns);
            let end = if has_tables { order.len().min(2 * start) } else { order.len() };
            let mut later = self.subset(design, matrices, &order[start..end]);
            model.score_online(&later.count()?, &mut later, |known| {
                let row = order[start];
                start += 1;
                // A model of one class has nothing to tell apart, and no opinion.
                if known.len() < 2 {
                    outcome.push_guess(&self.truth, row);
                } else {
                    scores.fill(f64::NEG_INFINITY);
                    for &(label, score) in known {
                        scores[self.truth.classes.partition_point(|class| class < label)] = score;
                    }
                    outcome.push_fold(&self.truth, &[row], &mut scores, None);
                }
                progress.advance(1.0 / (order.len() - 1) as f64)
            })?;
        }
        Ok(outcome)
    }
}
