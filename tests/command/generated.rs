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

/// Messages of which a fifth of the words are of their topic, a tenth of any topic, and the rest of none.
pub struct Topics<'a> {
    pub names: &'a [&'a str],
    pub length: usize,
}

impl Topics<'_> {
    pub fn text(&self, generator: &mut Generator, topic: &str) -> String {
        let random = &mut generator.0;
        let word = |_| match random.gen_range(0..10) {
            0 | 1 => format!("{topic}{}", random.gen_range(0..20)),
            2 => format!("{}{}", self.names.choose(random).unwrap(), random.gen_range(0..20)),
            _ => format!("any{}", random.gen_range(0..100)),
        };
        (0..self.length).map(word).collect::<Vec<_>>().join(" ")
    }

    /// Rows of a label and a text, of each of some topics by turns.
    pub fn rows(&self, generator: &mut Generator, topics: &[&str], count: usize) -> Vec<String> {
        let row = |topic: &&str| format!("{topic},{}", self.text(generator, topic));
        topics.iter().cycle().take(count).map(row).collect()
    }

    /// The accuracy of Bayes' rule on rows of equally common topics: that with most words wins.
    pub fn best_accuracy(&self, rows: &[String]) -> f64 {
        let is_right = |row: &&String| {
            let (label, text) = row.split_once(',').unwrap();
            *self.names.iter().max_by_key(|name| text.matches(*name).count()).unwrap() == label
        };
        rows.iter().filter(is_right).count() as f64 / rows.len() as f64
    }
}
