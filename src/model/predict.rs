//! Labels and probabilities, all from one pass of scores.

use linfa::traits::{Predict, PredictInplace};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::NaiveBayes;
use crate::{
    engine::{Domain, Family, Scorer, Scratch, find_invalid},
    error::{Result, expect_length, expect_width},
    math::{
        lanes::Lanes,
        posterior::{log_normalize, log_odds, normalize, weigh, winner},
    },
    rows::{Element, Matrix, Rows, SparseRows},
    tally::{CHUNK_CELLS, Label},
};

/// For linfa's traits, which cannot return an error.
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The rows to score at a time, so that their scores stay in the cache.
fn block_rows(matrix: Matrix, lanes: Lanes) -> usize {
    let most = if matrix.is_column_major() { 2048 } else { 256 };
    ((1 << 18) / lanes.stride()).clamp(1, most)
}

/// Scores every row, and has `finish` turn each block of scores into its `per_row` outputs.
pub fn score_blocks<T: Send>(
    scorer: &dyn Scorer,
    domain: &dyn Domain,
    matrix: Matrix,
    (output, per_row): (&mut [T], usize),
    finish: &(dyn Fn(&mut [f64], &mut [T]) + Sync),
) -> Result<()> {
    let (block, stride) = (block_rows(matrix, scorer.lanes()), scorer.lanes().stride());
    let run = |first: usize, output: &mut [T]| -> Result<()> {
        let (mut scratch, mut scores) = (Scratch::default(), Vec::new());
        for (rows, matrix) in matrix.slice(first..first + output.len() / per_row).blocks(block) {
            scores.resize(rows.len() * stride, 0.0);
            if scorer.score(matrix, &mut scratch, &mut scores) {
                find_invalid(domain, matrix, &|row| Some(first + rows.start + row))?;
            }
            finish(&mut scores, &mut output[rows.start * per_row..rows.end * per_row]);
        }
        Ok(())
    };
    let chunks = (matrix.cells().saturating_mul(stride / 4) / CHUNK_CELLS).min(128);
    if chunks < 2 || matrix.rows() == 1 {
        return run(0, output);
    }
    let rows = matrix.rows().div_ceil(chunks);
    let rows = if matrix.rows() >= 4 * block { rows.next_multiple_of(block) } else { rows };
    let chunks = output.par_chunks_mut(rows * per_row).enumerate();
    chunks.find_map_first(|(chunk, output)| run(chunk * rows, output).err()).map_or(Ok(()), Err)
}

impl<F: Family, L: Label> NaiveBayes<F, L> {
    /// Fills `output` with `finish(scores with priors, a row's outputs)`.
    pub(super) fn fill<T: Send>(
        &self,
        matrix: Matrix,
        output: &mut [T],
        per_row: usize,
        finish: impl Fn(&mut [f64], &mut [T]) + Sync,
    ) -> Result<()> {
        expect_width(self.n_features(), matrix.width())?;
        let (scorer, priors) = (self.scorer(), &self.log_priors[..]);
        let lanes = scorer.lanes();
        let finish_block = |scores: &mut [f64], output: &mut [T]| {
            // The same loop twice: with two classes as a constant, it unrolls.
            if let (&[first, second], false) = (priors, lanes.has_zeros) {
                for (row, output) in
                    scores.as_chunks::<4>().0.iter().zip(output.chunks_exact_mut(per_row))
                {
                    finish(&mut [row[0] + first, row[1] + second], output);
                }
            } else {
                for (row, output) in
                    scores.chunks_exact_mut(lanes.stride()).zip(output.chunks_exact_mut(per_row))
                {
                    finish(weigh(lanes, row, priors), output);
                }
            }
        };
        score_blocks(scorer, &self.params.family, matrix, (output, per_row), &finish_block)
    }

    fn per_class(
        &self,
        matrix: Matrix,
        transform: impl Fn(&mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        let classes = self.classes().len();
        let mut output = Array2::zeros((matrix.rows(), classes));
        self.fill(
            matrix,
            output.as_slice_mut().expect("a new array is contiguous"),
            classes,
            #[inline(always)]
            |scores, output| {
                transform(scores);
                output[..scores.len()].copy_from_slice(scores);
            },
        )?;
        Ok(output)
    }

    fn fill_labels(&self, matrix: Matrix, labels: &mut [L]) -> Result<()> {
        expect_length("targets", matrix.rows(), labels.len())?;
        let classes = self.classes();
        self.fill(
            matrix,
            labels,
            1,
            #[inline(always)]
            |scores, label| label[0].clone_from(&classes[winner(scores)]),
        )
    }

    /// The most probable class of each row; of equally probable ones, the smallest label.
    /// This is linfa's `predict` with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// If the records have another width than the model, or hold a value that its family does not
    /// take.
    pub fn try_predict(&self, records: impl Rows) -> Result<Array1<L>> {
        let mut labels = vec![L::default(); records.nsamples()];
        self.fill_labels(records.matrix(), &mut labels)?;
        Ok(labels.into())
    }

    /// The probability of each class, a row per record and a column per [class](Self::classes).
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict), and if a dataset names its features otherwise.
    pub fn predict_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.joint_names(records.column_names(), 0)?;
        self.per_class(records.matrix(), normalize)
    }

    /// The logarithm of [`predict_proba`](Self::predict_proba), precise where that rounds to 0 or 1.
    ///
    /// # Errors
    ///
    /// As [`predict_proba`](Self::predict_proba).
    pub fn predict_log_proba(&self, records: impl Rows) -> Result<Array2<f64>> {
        self.joint_names(records.column_names(), 0)?;
        self.per_class(records.matrix(), log_normalize)
    }

    /// The log-odds of one class against all others, for each row.
    ///
    /// # Errors
    ///
    /// If the model lacks a class, or the records do not fit it.
    pub fn predict_log_odds(&self, records: impl Rows, class: &L) -> Result<Array1<f64>> {
        let class = self.class_index(class)?;
        let mut output = vec![0.0; records.nsamples()];
        self.fill(records.matrix(), &mut output, 1, |scores, output| {
            log_normalize(scores);
            output[0] = log_odds(scores, class);
        })?;
        Ok(output.into())
    }

    /// ln P(class) + ln P(row | class), a column per class. With α = 0 it can be infinite for every
    /// class of a row; the probabilities are defined even then.
    ///
    /// # Errors
    ///
    /// As [`try_predict`](Self::try_predict).
    pub fn joint_log_likelihood(&self, records: impl Rows) -> Result<Array2<f64>> {
        expect_width(self.n_features(), records.nfeatures())?;
        let lanes = self.scorer().lanes();
        let mut output = Array2::zeros((records.nsamples(), lanes.classes));
        let finish = |scores: &mut [f64], output: &mut [f64]| {
            for (row, output) in
                scores.chunks_exact(lanes.stride()).zip(output.chunks_exact_mut(lanes.classes))
            {
                for (class, (output, &prior)) in output.iter_mut().zip(&self.log_priors).enumerate()
                {
                    *output = if prior.is_finite() {
                        prior + lanes.get(row, class).limit()
                    } else {
                        prior
                    };
                }
            }
        };
        let cells = output.as_slice_mut().expect("a new array is contiguous");
        score_blocks(
            self.scorer(),
            &self.params.family,
            records.matrix(),
            (cells, lanes.classes),
            &finish,
        )?;
        Ok(output)
    }
}

/// # Panics
///
/// On records of the wrong width or with an invalid value, or targets of the wrong length.
/// [`NaiveBayes::try_predict`] returns an error instead.
impl<F: Family, L: Label, R: Rows> PredictInplace<R, Array1<L>> for NaiveBayes<F, L> {
    fn predict_inplace(&self, records: &R, targets: &mut Array1<L>) {
        if !targets.is_standard_layout() {
            *targets = targets.iter().cloned().collect();
        }
        or_panic(
            self.fill_labels(
                records.matrix(),
                targets.as_slice_mut().expect("it is contiguous now"),
            ),
        );
    }

    fn default_target(&self, records: &R) -> Array1<L> {
        vec![L::default(); records.nsamples()].into()
    }
}

/// # Panics
///
/// Where [`NaiveBayes::try_predict`] returns an error.
impl<F: Family, L: Label, N: Element> Predict<&SparseRows<N>, Array1<L>> for NaiveBayes<F, L> {
    fn predict(&self, records: &SparseRows<N>) -> Array1<L> {
        or_panic(self.try_predict(records))
    }
}
