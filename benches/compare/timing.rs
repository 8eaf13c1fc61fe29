//! Timing in turns, so that a noisy moment hits every contestant alike.

use std::{error::Error, hint::black_box, time::Instant};

use rayon::prelude::*;

use crate::{Outcome, python::Run};

/// The result of `work`, and the seconds that it took.
pub fn once<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// The best of three tries of a Rust peer.
pub fn peer<M, E: Error + 'static, A: IntoIterator<Item = usize>>(
    fit: impl Fn() -> Result<M, E>,
    predict: impl Fn(&M) -> A,
) -> Outcome<Run> {
    let mut best = Run { fit: f64::INFINITY, predict: f64::INFINITY, answers: Vec::new() };
    for _ in 0..3 {
        let (model, fitting) = once(&fit);
        let model = model?;
        let (answers, predicting) = once(|| predict(&model));
        best = Run {
            fit: best.fit.min(fitting),
            predict: best.predict.min(predicting),
            answers: answers.into_iter().collect(),
        };
    }
    Ok(best)
}

/// Work for [`race`], which throws its result away after the clock has stopped.
pub fn job<'a, T>(work: impl Fn() -> T + Sync + 'a) -> Box<dyn Fn() -> f64 + Sync + 'a> {
    Box::new(move || once(&work).1)
}

/// The best time of each job, over 3 to 100 turns that take about three seconds.
pub fn race<const N: usize>(jobs: &[Box<dyn Fn() -> f64 + Sync + '_>; N]) -> [f64; N] {
    race_for(3.0, jobs)
}

pub fn race_for<const N: usize>(
    seconds: f64,
    jobs: &[Box<dyn Fn() -> f64 + Sync + '_>; N],
) -> [f64; N] {
    let start = Instant::now();
    let mut best = [f64::INFINITY; N];
    for turn in 0..100 {
        if turn >= 3 && start.elapsed().as_secs_f64() > seconds {
            break;
        }
        for (best, job) in best.iter_mut().zip(jobs) {
            *best = best.min(job());
        }
    }
    best
}

/// [`race`] on a single thread.
pub fn race_alone<const N: usize>(jobs: &[Box<dyn Fn() -> f64 + Sync + '_>; N]) -> [f64; N] {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a thread can start")
        .install(|| race(jobs))
}

/// The yardstick: every value is loaded and added once, with vector instructions, on all threads.
pub fn read<N: linfa::Float>(values: &[N]) -> N {
    #[inline(always)]
    fn sum<N: linfa::Float>(values: &[N]) -> N {
        let mut sums = [N::zero(); 32];
        let (groups, rest) = values.as_chunks::<32>();
        for group in groups {
            for lane in 0..32 {
                sums[lane] += group[lane];
            }
        }
        sums.iter().chain(rest).copied().sum()
    }
    values
        .par_chunks(1 << 18)
        .map(|chunk| fearless_simd::dispatch!(fearless_simd::Level::new(), _ => sum(chunk)))
        .sum()
}

/// Prints the head of a Markdown table.
pub fn head(columns: &[&str]) {
    println!("| {} |\n|---{}|", columns.join(" | "), "|--:".repeat(columns.len() - 1));
}

pub fn ms(seconds: f64) -> String {
    format!("{:.*}", if seconds < 0.1 { 1 } else { 0 }, seconds * 1e3)
}

/// Stops the run unless a peer agrees on all but one row in a thousand, which allows for peers
/// that add up in `f32`. Returns the rows that differ.
pub fn expect_agreement<'a>(
    peer: &str,
    ours: impl IntoIterator<Item = &'a usize>,
    theirs: &[usize],
) -> crate::Outcome<usize> {
    let ours: Vec<usize> = ours.into_iter().copied().collect();
    let differing = ours.iter().zip(theirs).filter(|(ours, theirs)| ours != theirs).count();
    if ours.len() != theirs.len() || differing * 1000 > ours.len() {
        return Err(format!("{peer} differs on {differing} of {} rows", ours.len()).into());
    }
    Ok(differing)
}
