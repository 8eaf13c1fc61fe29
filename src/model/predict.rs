//! Labels and probabilities, all from one pass of scores. Rows come as a matrix for each field.

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::{Model, Rule};
use crate::{
    error::Result,
    kernels::{ScoreBuffer, rows::Matrix},
    math::posterior::{log_normalize, log_odds, normalize, winner},
    tally::{CHUNK_CELLS, Label},
};

/// More chunks than this would only add work for the threads.
const MOST_CHUNKS: usize = 128;

/// The rows to score at a time, so that their scores stay in the cache.
fn block_rows(matrix: Matrix, stride: usize) -> usize {
    let most = if matrix.is_column_major() { 2048 } else { 256 };
    ((1 << 18) / stride).clamp(1, most)
}

impl<L: Label> Model<L> {
    /// Scores a block of rows, the first of which the caller knows as `first`.
    pub fn score_block(
        &self,
        block: &[Matrix],
        first: usize,
        buffer: &mut ScoreBuffer,
    ) -> Result<()> {
        if self.scorer().score(block, buffer) {
            self.fields.find_invalid(block, &|row| Some(first + row))?;
        }
        Ok(())
    }

    /// The scores of a single row, with their priors. Each thread keeps its buffers for the next.
    #[cfg(feature = "io")]
    pub fn scores_of_one(&self, row: &[Matrix]) -> Result<Vec<f64>> {
        thread_local!(static BUFFER: std::cell::Cell<ScoreBuffer> = Default::default());
        let mut buffer = BUFFER.take();
        self.score_block(row, 0, &mut buffer)?;
        let scorer = self.scorer();
        let scores = scorer.lanes().with_priors(&mut buffer.scores, scorer.offsets()).to_vec();
        BUFFER.set(buffer);
        Ok(scores)
    }

    /// Scores every row, and has `finish` turn each block of scores into its `per_row` outputs.
    fn score_blocks<T: Send>(
        &self,
        rows: &[Matrix],
        output: &mut [T],
        per_row: usize,
        finish: &(dyn Fn(&mut [f64], &mut [T]) + Sync),
    ) -> Result<()> {
        let stride = self.scorer().lanes().stride();
        let size = block_rows(rows[0], stride);
        let run = |first: usize, output: &mut [T]| -> Result<()> {
            let mut buffer = ScoreBuffer::default();
            let mut block = Vec::with_capacity(rows.len());
            for (start, output) in (first..).step_by(size).zip(output.chunks_mut(size * per_row)) {
                block.clear();
                block.extend(
                    rows.iter().map(|all| all.slice(start..start + output.len() / per_row)),
                );
                self.score_block(&block, start, &mut buffer)?;
                finish(&mut buffer.scores, output);
            }
            Ok(())
        };
        let count = rows[0].rows();
        let cells: usize = rows.iter().map(Matrix::cells).sum();
        let work = cells.saturating_mul(stride / 4 * self.scorer().cost_of_a_cell());
        let chunks = (work / CHUNK_CELLS).min(MOST_CHUNKS);
        if chunks < 2 || count == 1 {
            return run(0, output);
        }
        let chunk = count.div_ceil(chunks);
        let chunk = if count >= 4 * size { chunk.next_multiple_of(size) } else { chunk };
        let outputs = output.par_chunks_mut(chunk * per_row).enumerate();
        outputs.find_map_first(|(at, output)| run(at * chunk, output).err()).map_or(Ok(()), Err)
    }

    /// Fills `output` with `finish(scores with priors, a row's outputs)`.
    fn fill<T: Send>(
        &self,
        rows: &[Matrix],
        output: &mut [T],
        per_row: usize,
        finish: impl Fn(&mut [f64], &mut [T]) + Sync,
    ) -> Result<()> {
        let lanes = self.scorer().lanes();
        let offsets = self.scorer().offsets();
        self.score_blocks(rows, output, per_row, &|scores, output| {
            let outputs = output.chunks_exact_mut(per_row);
            // The same loop twice: with two classes as a constant, it unrolls.
            if let &[first, second] = offsets
                && !lanes.has_zeros
            {
                for (row, output) in scores.as_chunks::<4>().0.iter().zip(outputs) {
                    finish(&mut [row[0] + first, row[1] + second], output);
                }
            } else {
                for (row, output) in scores.chunks_exact_mut(lanes.stride()).zip(outputs) {
                    finish(lanes.with_priors(row, offsets), output);
                }
            }
        })
    }

    /// The scores with their priors, a column for each class, after `transform` of each row.
    pub fn per_class(
        &self,
        rows: &[Matrix],
        transform: impl Fn(&mut [f64]) + Sync,
    ) -> Result<Array2<f64>> {
        let classes = self.classes().len();
        let mut output = Array2::zeros((rows[0].rows(), classes));
        self.fill(
            rows,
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

    pub fn probabilities(&self, rows: &[Matrix]) -> Result<Array2<f64>> {
        self.per_class(rows, normalize)
    }

    pub fn log_probabilities(&self, rows: &[Matrix]) -> Result<Array2<f64>> {
        self.per_class(rows, log_normalize)
    }

    /// `labels` has a place for each row.
    pub fn fill_labels(&self, rows: &[Matrix], labels: &mut [L]) -> Result<()> {
        let classes = self.classes();
        self.fill(
            rows,
            labels,
            1,
            #[inline(always)]
            |scores, label| label[0].clone_from(&classes[winner(scores)]),
        )
    }

    pub fn labels(&self, rows: &[Matrix]) -> Result<Array1<L>> {
        let mut labels = vec![L::default(); rows[0].rows()];
        self.fill_labels(rows, &mut labels)?;
        Ok(labels.into())
    }

    /// `None` where the rule gives no answer.
    pub fn answers(&self, rows: &[Matrix], rule: &Rule<L>) -> Result<Array1<Option<L>>> {
        let classes = self.classes();
        rule.check_settled(classes)?;
        let mut answers = vec![None; rows[0].rows()];
        self.fill(rows, &mut answers, 1, |scores, answer| {
            let (class, is_sure) = rule.answer(classes, scores);
            answer[0] = is_sure.then(|| classes[class].clone());
        })?;
        Ok(answers.into())
    }

    /// The answers of a rule, sure or not.
    pub fn labels_by(&self, rows: &[Matrix], rule: Rule<L>) -> Result<Array1<L>> {
        let answers = self.answers(rows, &Rule { min_probability: None, ..rule })?;
        Ok(answers.into_iter().flatten().collect())
    }

    pub fn log_odds(&self, rows: &[Matrix], class: &L) -> Result<Array1<f64>> {
        let class = self.class_index(class)?;
        let mut output = vec![0.0; rows[0].rows()];
        self.fill(rows, &mut output, 1, |scores, output| {
            log_normalize(scores);
            output[0] = log_odds(scores, class);
        })?;
        Ok(output.into())
    }

    /// The scores with their priors, and with each zero factor at its face value.
    pub fn joint_log_likelihood(&self, rows: &[Matrix]) -> Result<Array2<f64>> {
        let lanes = self.scorer().lanes();
        let priors = self.scorer().offsets();
        let mut output = Array2::zeros((rows[0].rows(), lanes.classes));
        let cells = output.as_slice_mut().expect("a new array is contiguous");
        self.score_blocks(rows, cells, lanes.classes, &|scores, output| {
            let outputs = output.chunks_exact_mut(lanes.classes);
            for (row, output) in scores.chunks_exact(lanes.stride()).zip(outputs) {
                for (class, &prior) in priors.iter().enumerate() {
                    let likelihood =
                        if prior.is_finite() { lanes.get(row, class).limit() } else { 0.0 };
                    output[class] = prior + likelihood;
                }
            }
        })?;
        Ok(output)
    }
}
