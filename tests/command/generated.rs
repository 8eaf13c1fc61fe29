//! Generated tables and messages with a known amount of signal.

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::SliceRandom};
use rand_distr::StandardNormal;

pub const NOISY_HEADER: &str = "y,a,b,c,d";

pub struct Generator(pub SmallRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn numbers(&mut self, means: &[f64], spread: f64) -> String {
        let cells: Vec<String> =
            means.iter().map(|mean| format!("{:.3}", mean + spread * self.normal())).collect();
        cells.join(",")
    }

    /// Rows in which `a`, `b` and `c` each lie 0.7 deviations apart for `p` and `q`. The best log
    /// loss that any model can have on them is 0.54.
    pub fn noisy(&mut self, count: usize) -> Vec<String> {
        let row = |_| {
            let is_q = self.0.gen_bool(0.5);
            let mean = if is_q { 0.7 } else { 0.0 };
            format!(
                "{},{}",
                if is_q { 'q' } else { 'p' },
                self.numbers(&[mean, mean, mean, 0.0], 1.0)
            )
        };
        (0..count).map(row).collect()
    }

    pub fn message(&mut self, words: &str, count: usize) -> String {
        let words: Vec<&str> = words.split(' ').collect();
        (0..count).map(|_| *words.choose(&mut self.0).unwrap()).collect::<Vec<_>>().join(" ")
    }

    /// Rows of a label and a message, ham and spam by turns.
    pub fn messages(&mut self, count: usize) -> Vec<String> {
        let kinds =
            [("ham", "meeting agenda lunch minutes"), ("spam", "winner lottery jackpot claim")];
        let row = |index: usize| {
            let (label, words) = kinds[index % 2];
            format!("{label},{}", self.message(&format!("{words} the your this please today"), 7))
        };
        (0..count).map(row).collect()
    }
}

pub fn table(header: &str, rows: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + row.as_ref() + "\n")
}
