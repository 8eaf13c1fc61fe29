//! The options of the commands that validate: the file and its folds.

use std::{num::ParseIntError, path::PathBuf};

use clap::Args;
use linfa_tally::{
    input::ReadOptions,
    validate::{Folds, Split},
};

use crate::{
    options::{TrainingOptions, set},
    terminal::refusal,
};

#[derive(Args)]
pub struct StudyOptions {
    /// Labelled rows [default: the embedded Spambase]
    #[arg(conflicts_with = "classes")]
    pub file: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// A column that names the rows and is no feature (repeatable)
    #[arg(long, value_name = "COL")]
    pub id: Vec<String>,
    /// The number of folds, or loo for leave-one-out [default: 10]
    #[arg(long, value_name = "K|loo", value_parser = folds)]
    folds: Option<Folds>,
    /// How rows are dealt: stratified, interleaved, contiguous, time to train only on earlier rows, or online to score each row and then learn it [default: stratified]
    #[arg(long, help_heading = "Folds")]
    split: Option<Split>,
    /// Keep the rows that share a value of this column in one fold
    #[arg(long, value_name = "COL", help_heading = "Folds")]
    pub group: Option<String>,
    /// Split by time or online, in the order of this column of numbers or dates [default: the file's order]
    #[arg(long, value_name = "COL", conflicts_with = "group", help_heading = "Folds")]
    pub order: Option<String>,
    /// The seed of the stratified shuffle [default: 0]
    #[arg(long, help_heading = "Folds")]
    seed: Option<u64>,
    /// How often to repeat the stratified split
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), help_heading = "Folds")]
    repeats: u16,
    #[command(flatten)]
    pub training: TrainingOptions,
}

fn folds(text: &str) -> Result<Folds, ParseIntError> {
    if text.eq_ignore_ascii_case("loo") {
        Ok(Folds::leave_one_out())
    } else {
        text.parse().map(Folds::new)
    }
}

impl StudyOptions {
    fn split(&self) -> Split {
        self.split.unwrap_or(if self.order.is_some() { Split::Time } else { Split::Stratified })
    }

    pub fn folds(&self) -> Folds {
        let folds = self.folds.unwrap_or(Folds::new(10)).split(self.split());
        set(folds, self.seed, Folds::seed).repeats(self.repeats.into())
    }

    pub fn is_embedded(&self) -> bool {
        self.file.is_none() && self.training.reading.classes.is_empty()
    }

    pub fn leaves_one_out(&self) -> bool {
        self.folds == Some(Folds::leave_one_out())
    }

    /// Fails if an option has no part in the split.
    pub fn options(&self) -> linfa_tally::Result<ReadOptions> {
        let split = self.split();
        if self.order.is_some() && !matches!(split, Split::Time | Split::Online) {
            return Err(refusal(
                "--order",
                format!("it is for --split time or online, not {split}"),
            ));
        }
        if self.seed.is_some() && (split != Split::Stratified || self.leaves_one_out()) {
            return Err(refusal("--seed", "only a number of stratified folds is shuffled"));
        }
        if self.folds.is_some() && split == Split::Online {
            return Err(refusal("--folds", "online, every row is a fold of its own"));
        }
        let options = self.id.iter().fold(self.training.options(), ReadOptions::id);
        Ok(set(
            set(options, self.group.as_ref(), ReadOptions::group),
            self.order.as_ref(),
            ReadOptions::order,
        ))
    }
}
