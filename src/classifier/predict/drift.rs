//! Noticing new rows that are unlike those that a model has counted.

use crate::{
    classifier::{Classifier, new_values::NewValues},
    input::{Batch, Column, ColumnType, quoted},
    math::counts::Usual,
    numbers::short,
    tally::Field,
};

/// Fewer rows can be odd by chance.
const FEWEST_ROWS: f64 = 20.0;
/// Only the first rows, and the first texts, are looked at.
const MOST_ROWS: f64 = 20_000.0;
const MOST_TEXTS: usize = 500;
const MOST_NOTES: usize = 8;

pub struct Drift<'m> {
    model: &'m Classifier,
    rows: f64,
    /// These two are for each column that is not text.
    usual: Vec<Usual>,
    values: Vec<NewValues>,
    /// The unseen categories of each, in the rows that were looked at.
    unseen: Vec<u64>,
    texts: Vec<Vec<String>>,
}

/// The share of a text's words that the field lacks, and the share to expect: that of the words that
/// were seen only once, as Good and Turing found.
fn unknown_words(field: &Field, texts: &[String]) -> Option<(f64, f64)> {
    let known = field.words().filter(|words| words.params.word_rule().is_some())?;
    let (new, _) = known.count_anew(&known.cut(&crate::words::as_strs(texts)), None);
    let share = |words: &crate::words::Vocabulary, is_part: &dyn Fn(&String, u64) -> bool| {
        let single = || words.iter().filter(|(word, _)| !word.contains(' '));
        let part: u64 =
            single().filter(|&(word, count)| is_part(word, count)).map(|(_, count)| count).sum();
        part as f64 / single().map(|(_, count)| count).sum::<u64>() as f64
    };
    let unknown =
        share(&new.vocabulary, &|word, _| known.vocabulary.words.binary_search(word).is_err());
    (unknown > 0.5).then(|| (unknown, share(&known.vocabulary, &|_, count| count == 1)))
}

impl<'m> Drift<'m> {
    pub fn new(model: &'m Classifier) -> Self {
        let cells = model.schema.cells().len();
        Self {
            model,
            rows: 0.0,
            usual: (0..cells).map(|column| model.fields().main().tally.usual(column)).collect(),
            values: vec![NewValues::default(); cells],
            unseen: vec![0; cells],
            texts: vec![Vec::new(); model.schema.texts().len()],
        }
    }

    /// `unseen` counts the unseen categories of each column so far, which are gaps in the batch.
    pub fn add(&mut self, batch: &Batch, unseen: &[u64]) {
        if self.rows >= MOST_ROWS {
            return;
        }
        self.rows += batch.rows() as f64;
        self.unseen.copy_from_slice(unseen);
        for row in batch.values.chunks(self.usual.len().max(1)) {
            for ((&value, usual), new) in row.iter().zip(&self.usual).zip(&mut self.values) {
                new.add(value, usual);
            }
        }
        for (kept, texts) in self.texts.iter_mut().zip(&batch.texts) {
            kept.extend(texts.iter().take(MOST_TEXTS - kept.len()).cloned());
        }
    }

    fn of_cells(&self, column: usize) -> Option<String> {
        let Usual { observed, mean, range, .. } = self.usual[column];
        let new = &self.values[column];
        let unseen = self.unseen[column] as f64;
        let filled = new.filled + unseen;
        let filled_before = observed / self.model.fields().class_weights().iter().sum::<f64>();
        // Where nearly every row had a category of its own, new ones are no news.
        let categories = self.model.columns()[column].categories.len() as f64;
        // New rows have later dates.
        let is_date = self.model.columns()[column].kind == ColumnType::Date;
        if filled < 0.25 * filled_before * self.rows
            && filled_before * self.rows >= FEWEST_ROWS / 2.0
        {
            Some(format!(
                "it is blank in {:.0}% of the rows, and was in {:.0}%",
                100.0 * (1.0 - filled / self.rows),
                100.0 * (1.0 - filled_before).max(0.0)
            ))
        } else if filled < FEWEST_ROWS / 2.0 || observed < FEWEST_ROWS || is_date {
            None
        } else if unseen / filled > 0.5 + 0.5 * categories / observed {
            Some(format!(
                "{:.0}% of its values are categories that the model has not seen",
                100.0 * unseen / filled
            ))
        } else if new.outside > 0.4 * filled {
            let (low, high) = range?;
            Some(format!(
                "{:.0}% of its values lie outside {} to {}; has its unit changed?",
                100.0 * new.outside / filled,
                short(low),
                short(high)
            ))
        } else {
            let mean =
                mean.filter(|mean| new.nonzero > 0.5 * filled && new.largest < mean.abs() / 4.0)?;
            Some(format!(
                "its largest value is {}, and its mean was {}; has its unit changed?",
                short(new.largest),
                short(mean)
            ))
        }
    }

    fn of_text(&self, text: usize) -> Option<String> {
        let texts = &self.texts[text];
        let field = self
            .model
            .fields()
            .all
            .iter()
            .find(|field| field.words().is_some_and(|words| words.text == text))?;
        if texts.iter().all(|text| text.trim().is_empty()) {
            let words: u64 = field.words()?.vocabulary.documents.0.iter().sum();
            return (words > self.model.rows()).then(|| "it is blank in every row".into());
        }
        let (unknown, expected) = unknown_words(field, texts)?;
        (unknown > 0.5 + 0.5 * expected)
            .then(|| format!("{:.0}% of its words are unknown to the model", 100.0 * unknown))
    }

    pub fn notes(&self) -> Vec<String> {
        if self.rows < FEWEST_ROWS {
            return Vec::new();
        }
        let note = |(index, column): (usize, &Column)| {
            let cause = match index.checked_sub(self.usual.len()) {
                _ if column.part_of.is_some() => None,
                None => self.of_cells(index),
                Some(text) => self.of_text(text),
            };
            Some(format!("column {} is unlike the training data: {}", quoted(&column.name), cause?))
        };
        self.model.columns().iter().enumerate().filter_map(note).take(MOST_NOTES).collect()
    }
}
