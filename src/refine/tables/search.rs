//! The search for the questions of one table.

use rayon::prelude::*;

use super::{
    draw::{Candidate, Drawn},
    sample::Sample,
    settings::Settings,
    table::Question,
};
use crate::{
    kernels::splits::{Cells, Gradient},
    math::random::SplitMix,
};

/// So many questions are asked even if they gain nothing, since columns may only tell together.
const FEWEST_QUESTIONS: usize = 4;
const MOST_QUESTIONS: usize = 10;
/// A further one must gain this share of the noise. One that tells nothing would gain about all of it.
const LEAST_GAIN: f32 = 0.6;
/// A crossing has up to so many columns, and tries so many for each place.
const MOST_CROSSED: usize = 3;
const MOST_PARTNERS: usize = 8;
/// A thread takes at least so many drawn cells at a time.
const THREAD_CELLS: usize = 1 << 15;

/// The drawn rows in the cells of some questions.
struct Partition<const N: usize> {
    /// For each row.
    cells: Vec<u32>,
    /// For each cell: the sum of its gradients, and of their squares.
    sums: Vec<(Gradient<N>, f32)>,
    /// Σ G² / (H + λ) over the cells, which is twice what a Newton step would take off the loss.
    gain: f32,
    /// What that would be if the gradients had random signs.
    noise: f32,
}

fn squared_length<const N: usize>(gradient: &Gradient<N>) -> f32 {
    gradient[1..].iter().map(|part| part * part).sum()
}

impl<const N: usize> Partition<N> {
    fn new(cells: Vec<u32>, count: usize, gradients: &[Gradient<N>], lambda: f32) -> Self {
        let mut sums = vec![([0.0; N], 0.0); count];
        for (&cell, gradient) in cells.iter().zip(gradients) {
            let (sum, squares) = &mut sums[cell as usize];
            *sum = std::array::from_fn(|lane| sum[lane] + gradient[lane]);
            *squares += squared_length(gradient);
        }
        let [mut gain, mut noise] = [0.0; 2];
        for (sum, squares) in &sums {
            let shrinkage = 1.0 / (sum[0] + lambda);
            gain += shrinkage * squared_length(sum);
            noise += shrinkage * squares;
        }
        Self { cells, sums, gain, noise }
    }

    /// The gain beyond noise, times its share of all gain: what is left of it on new rows.
    fn worth(&self) -> f32 {
        (self.gain - self.noise).max(0.0).powi(2) / self.gain.max(f32::MIN_POSITIVE)
    }
}

pub struct Search<'a, const N: usize> {
    gradients: &'a [Gradient<N>],
    /// In a random order.
    pub(super) candidates: Vec<Candidate<'a>>,
    settings: &'a Settings,
}

impl<'a, const N: usize> Search<'a, N> {
    /// Draws the columns.
    pub fn new(
        sample: &'a Sample,
        drawn: &'a Drawn<N>,
        settings: &'a Settings,
        random: &mut SplitMix,
    ) -> Self {
        let mut columns = sample.varying.clone();
        random.shuffle(&mut columns);
        columns.truncate(settings.drawn_columns);
        let seed = random.next();
        let candidate = |column: usize| {
            let random = SplitMix(seed ^ column as u64);
            Candidate::new(column, &sample.binned[column], drawn, settings.lambda, random)
        };
        let columns = columns.into_par_iter().with_min_len(columns_for_a_thread(&drawn.gradients));
        Self { gradients: &drawn.gradients, candidates: columns.map(candidate).collect(), settings }
    }

    /// Those of a tree or of a crossing, whichever is worth more.
    pub fn questions(&self) -> Vec<Question> {
        let (tree, worth) = self.tree();
        self.crossing(worth).unwrap_or(tree)
    }

    /// The partition with one more question, given each row's answer.
    fn parted(
        &self,
        by: &Partition<N>,
        answers: usize,
        of_rows: impl Iterator<Item = u32>,
    ) -> Partition<N> {
        let cells =
            by.cells.iter().zip(of_rows).map(|(cell, answer)| cell * answers as u32 + answer);
        Partition::new(
            cells.collect(),
            by.sums.len() * answers,
            self.gradients,
            self.settings.lambda,
        )
    }

    fn whole(&self) -> Partition<N> {
        Partition::new(vec![0; self.gradients.len()], 1, self.gradients, self.settings.lambda)
    }

    /// The yes-or-no question with the largest gain: that gain, its place among `candidates`, and the
    /// last group that it answers with no.
    fn best_question(
        &self,
        of: &Partition<N>,
        candidates: &[Candidate],
    ) -> Option<(f32, usize, u8)> {
        let most_groups = candidates.iter().map(|candidate| candidate.groups).max()?;
        let cells =
            Cells::new(self.gradients, &of.cells, of.sums.iter().map(|sums| sums.0), most_groups);
        let best = |(place, candidate): (usize, &Candidate)| {
            let (gain, threshold) =
                cells.best_threshold(&candidate.sparse, self.settings.lambda)?;
            Some((gain, place, threshold as u8))
        };
        let candidates = candidates.par_iter().with_min_len(columns_for_a_thread(self.gradients));
        candidates.enumerate().filter_map(best).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Yes-or-no questions, each the best after those before it, and their worth.
    pub(super) fn tree(&self) -> (Vec<Question>, f32) {
        let mut partition = self.whole();
        let mut candidates = &self.candidates[..];
        let mut chosen = Vec::new();
        while chosen.len() < MOST_QUESTIONS.min(self.settings.cells.ilog2() as usize)
            && let Some((gain, place, threshold)) = self.best_question(&partition, candidates)
        {
            let candidate = &candidates[place];
            let answer = |group: u8| u32::from(group > threshold);
            let question = candidate.question(2, answer);
            let is_noise = gain - partition.gain < LEAST_GAIN * partition.noise;
            if chosen.contains(&question) || (is_noise && chosen.len() >= FEWEST_QUESTIONS) {
                break;
            }
            chosen.push(question);
            partition =
                self.parted(&partition, 2, candidate.of_rows.iter().map(|&group| answer(group)));
            if !self.settings.pairs {
                candidates = &candidates[place..=place];
            }
        }
        (chosen, partition.worth())
    }

    /// All groups of a random column, crossed with those of its best partners, if that is worth more
    /// than `least`. No single threshold shows what happened on one day of one month.
    fn crossing(&self, least: f32) -> Option<Vec<Question>> {
        let (first, others) = self.candidates.split_first()?;
        if !self.settings.pairs || first.groups <= 2 {
            return None;
        }
        let crossed = |by: &Partition<N>, with: &Candidate| {
            self.parted(by, with.groups, with.of_rows.iter().map(|&group| group.into()))
        };
        let mut partition = crossed(&self.whole(), first);
        let mut chosen = vec![first];
        let mut partners: Vec<&Candidate> = others.iter().take(MOST_PARTNERS).collect();
        while chosen.len() < MOST_CROSSED {
            partners.retain(|partner| partition.sums.len() * partner.groups <= self.settings.cells);
            let tried = partners.par_iter().with_min_len(columns_for_a_thread(self.gradients));
            let tried = tried.map(|partner| crossed(&partition, partner)).enumerate();
            match tried.max_by(|a, b| a.1.worth().total_cmp(&b.1.worth())) {
                Some((place, best)) if best.worth() > partition.worth() => {
                    chosen.push(partners.remove(place));
                    partition = best;
                }
                _ => break,
            }
        }
        let questions = chosen.iter().map(|own| own.question(own.groups, u32::from));
        (partition.worth() > least && partition.sums.len() <= self.settings.cells)
            .then(|| questions.collect())
    }
}

fn columns_for_a_thread<T>(rows: &[T]) -> usize {
    THREAD_CELLS / (rows.len() + 1) + 1
}
