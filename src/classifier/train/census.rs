//! What all rows together say about each column, in flat memory and in any order.

use crate::{
    input::{Batch, HUGE, Schema},
    kernels::vectorized,
    words::{Tokens, is_unspaced},
};

/// A class with this much weight in a column is expected to vary there.
const MANY_ROWS: f64 = 10.0;

/// Weights of rows, a list for each measure so that a row's update vectorises.
#[derive(Clone)]
pub struct Census {
    observed: Vec<f64>,
    zeros: Vec<f64>,
    ones: Vec<f64>,
    /// The value that was expected to be commonest, and its weight.
    candidates: Vec<f64>,
    of_candidate: Vec<f64>,
    /// Boyer and Moore's vote: the only value that can have a majority, and its lead.
    leaders: Vec<f64>,
    leads: Vec<f64>,
    /// For each class and column: the least value, the greatest, and the weight observed.
    classes: Vec<[Vec<f64>; 3]>,
    texts: Vec<TextCensus>,
}

#[derive(Clone, Default)]
struct TextCensus {
    bytes: usize,
    /// The bytes of scripts without spaces.
    unspaced: usize,
    rows: usize,
    /// The first text, and the rows that differ from it in nothing but their digits.
    first: String,
    renumbered: usize,
}

impl TextCensus {
    fn add(&mut self, text: &str) {
        if self.rows == 0 {
            self.first = text.into();
        }
        self.rows += 1;
        self.bytes += text.len();
        if !text.is_ascii() {
            self.unspaced += text
                .chars()
                .filter(|&character| is_unspaced(character))
                .map(char::len_utf8)
                .sum::<usize>();
        }
        let is_kept = |byte: &u8| !byte.is_ascii_digit();
        self.renumbered += usize::from(
            text != self.first
                && text.bytes().filter(is_kept).eq(self.first.bytes().filter(is_kept)),
        );
    }
}

/// One column of a [`Census`].
pub struct ColumnCensus {
    pub observed: f64,
    pub zeros: f64,
    pub is_negative: bool,
    /// Whether some number is too large for a variance.
    pub is_huge: bool,
    /// Whether it holds nothing but 0 and 1, and whether both.
    pub is_binary: bool,
    pub is_flag: bool,
    /// Whether nine rows in ten hold one value and some another. `None` takes a recount.
    pub is_lopsided: Option<bool>,
    /// Whether the column varies, but not within some class of many rows.
    pub has_flat_class: bool,
}

impl Census {
    /// A census of `batches`, which also show the values to look out for in later ones.
    pub fn new(schema: &Schema, batches: &[Batch]) -> Self {
        let mut vote = Self::looking_for(vec![0.0; schema.cells().len()]);
        for batch in batches.iter() {
            vote.add(batch);
        }
        if !vote.needs_recount() {
            return vote;
        }
        let mut census = vote.recount();
        for batch in batches.iter() {
            census.add(batch);
        }
        census
    }

    fn looking_for(candidates: Vec<f64>) -> Self {
        let [observed, zeros, ones, of_candidate, leaders, leads] =
            [(); 6].map(|()| vec![0.0; candidates.len()]);
        Self {
            observed,
            zeros,
            ones,
            candidates,
            of_candidate,
            leaders,
            leads,
            classes: Vec::new(),
            texts: Vec::new(),
        }
    }

    pub fn needs_recount(&self) -> bool {
        (0..self.observed.len()).any(|column| self.column(column).is_lopsided.is_none())
    }

    /// An empty census that is exact for the rows that this one has seen.
    pub fn recount(&self) -> Self {
        Self::looking_for(self.leaders.clone())
    }

    pub fn add_texts(&mut self, batch: &Batch) {
        self.texts.resize(batch.texts.len(), TextCensus::default());
        for (census, texts) in self.texts.iter_mut().zip(&batch.texts) {
            for text in texts {
                census.add(text);
            }
        }
    }

    pub fn add(&mut self, batch: &Batch) {
        self.add_texts(batch);
        let width = self.observed.len();
        let classes = batch.labels.iter().max().map_or(0, |last| last + 1).max(self.classes.len());
        self.classes.resize_with(classes, || {
            [f64::INFINITY, f64::NEG_INFINITY, 0.0].map(|start| vec![start; width])
        });
        vectorized!(_ => for (row, values) in batch.values.chunks(width.max(1)).enumerate() {
            let weight = batch.weights.get(row).map_or(1.0, |&weight| f64::from(weight));
            if weight > 0.0 {
                self.add_row(batch.labels[row], weight, values);
            }
        });
    }

    #[inline(always)]
    fn add_row(&mut self, class: usize, weight: f64, values: &[f64]) {
        let when = |holds: bool| if holds { weight } else { 0.0 };
        let [least, greatest, of_class] = &mut self.classes[class];
        for (((&value, least), greatest), of_class) in
            values.iter().zip(least).zip(greatest).zip(of_class)
        {
            *least = if value < *least { value } else { *least };
            *greatest = if value > *greatest { value } else { *greatest };
            *of_class += when(!value.is_nan());
        }
        for (((&value, observed), zeros), ones) in
            values.iter().zip(&mut self.observed).zip(&mut self.zeros).zip(&mut self.ones)
        {
            *observed += when(!value.is_nan());
            *zeros += when(value == 0.0);
            *ones += when(value == 1.0);
        }
        for ((&value, &candidate), total) in
            values.iter().zip(&self.candidates).zip(&mut self.of_candidate)
        {
            *total += when(value == candidate);
        }
        for ((&value, leader), lead) in values.iter().zip(&mut self.leaders).zip(&mut self.leads) {
            let next = *lead + if value == *leader { weight } else { -when(!value.is_nan()) };
            *leader = if next < 0.0 { value } else { *leader };
            *lead = next.abs();
        }
    }

    /// The tokens that suit a text.
    pub fn tokens(&self, text: usize) -> Tokens {
        let is_unspaced = self.texts.get(text).is_some_and(|text| 2 * text.unspaced > text.bytes);
        if is_unspaced { Tokens::Unicode } else { Tokens::Words }
    }

    /// Whether nearly all rows hold one text, each with a number of its own.
    pub fn is_numbered(&self, text: usize) -> bool {
        self.texts
            .get(text)
            .is_some_and(|text| text.rows >= 20 && 10 * text.renumbered >= 9 * text.rows)
    }

    pub fn column(&self, column: usize) -> ColumnCensus {
        let of_classes =
            || self.classes.iter().map(|class| class.each_ref().map(|measure| measure[column]));
        let least = of_classes().map(|[least, ..]| least).fold(f64::INFINITY, f64::min);
        let varies = of_classes().any(|[_, greatest, _]| greatest > least);
        let observed = self.observed[column];
        let zeros = self.zeros[column];
        let ones = self.ones[column];
        let is_binary = zeros + ones >= observed * (1.0 - 1e-12);
        // A value in nine rows of ten leads by eight.
        let could_be_lopsided = varies && 10.0 * self.leads[column] >= 8.0 * observed;
        let is_counted = self.leaders[column] == self.candidates[column];
        ColumnCensus {
            observed,
            zeros,
            is_negative: least < 0.0,
            is_huge: least < -HUGE || of_classes().any(|[_, greatest, _]| greatest > HUGE),
            is_binary,
            is_flag: is_binary && zeros > 0.0 && ones > 0.0,
            is_lopsided: match could_be_lopsided && !is_binary {
                true => is_counted.then(|| 10.0 * self.of_candidate[column] >= 9.0 * observed),
                false => Some(false),
            },
            has_flat_class: varies
                && of_classes()
                    .any(|[least, greatest, weight]| least == greatest && weight >= MANY_ROWS),
        }
    }
}
