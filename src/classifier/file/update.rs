//! Learning and forgetting a few messages in a model file, by rewriting only the blocks of their words.

use std::path::Path;

use super::{ModelFile, OutputFile, open::MOST_WORDS_IN_PART};
use crate::{
    classifier::{
        Classifier,
        train::{Intent, Shard},
    },
    error::Result,
    input::{Class, Input},
    tally::{Field, Fields},
};

/// Whether a change leaves the classes as they are. The blocks know a class by its place.
fn keeps_classes(model: &Classifier, shard: &Shard, intent: Intent) -> bool {
    let place = |class: &Class| model.classes().binary_search(class).ok();
    let outlasts = |gone: &Fields<Class>| {
        let stays = |(class, &weight): (&Class, &f64)| {
            place(class).is_some_and(|own| model.fields().class_weights()[own] > weight)
        };
        gone.classes.iter().zip(gone.class_weights()).all(stays)
    };
    match intent {
        Intent::Forget => outlasts(shard.plain.fields()),
        _ => {
            shard.plain.classes().iter().all(|class| place(class).is_some())
                && shard.moved.iter().all(outlasts)
        }
    }
}

/// Whether no field outgrows its limit, which takes all its words to mend. A field has `others` beside
/// those of the shard.
fn keeps_words(model: &Classifier, shard: &Shard, others: &[usize]) -> bool {
    let fields = shard.plain.fields().all.iter().zip(others);
    let most = model.model.refined().map_or(usize::MAX, |learned| learned.most_words);
    fields
        .filter(|(field, _)| !field.is_ledger())
        .all(|(field, &others)| others.saturating_add(field.tally.width) <= most)
}

/// Combines a number for each field with its number of words in a model.
fn with_widths(numbers: &[usize], model: &Classifier, by: fn(usize, usize) -> usize) -> Vec<usize> {
    let combined = |(&number, field): (&usize, &Field)| by(number, field.tally.width);
    numbers.iter().zip(&model.fields().all).map(combined).collect()
}

impl ModelFile {
    /// [`Classifier::learn`] within [`Classifier::update`]. It rewrites only the words that change.
    ///
    /// # Errors
    ///
    /// As those two. The file is then untouched.
    pub fn learn(path: impl AsRef<Path>, input: &mut Input) -> Result<Self> {
        Self::update(path.as_ref(), input, Intent::Learn)
    }

    /// [`Classifier::forget`] within [`Classifier::update`]. It rewrites only the words that change.
    ///
    /// # Errors
    ///
    /// As those two. The file is then untouched.
    pub fn forget(path: impl AsRef<Path>, input: &mut Input) -> Result<Self> {
        Self::update(path.as_ref(), input, Intent::Forget)
    }

    fn update(path: &Path, input: &mut Input, intent: Intent) -> Result<Self> {
        let output = OutputFile::to_update(path)?;
        let turn = output.lock()?;
        let (mut model, mut file) = Self::read(path)?.into_parts();
        if intent == Intent::Forget {
            model.model.learned_to_forget()?;
        }
        if let Some(file) = &mut file {
            file.check_blocks()?;
            model =
                file.load(&model, |field| (!model.fields().all[field].is_ledger()).then_some(&[]))?;
        }
        let Some(shard) = model.shard(input, intent)? else { return Self::open(path) };
        let change = |model: &mut Classifier, shard: Shard| match intent {
            Intent::Forget => model.subtract(shard.plain),
            _ => model.learn_shard(shard, &input.options),
        };
        if let Some(mut file) = file {
            let names: Vec<_> =
                shard.plain.fields().all.iter().map(|field| field.names().clone()).collect();
            let words: Vec<&[String]> = names.iter().map(|names| &names[..]).collect();
            let is_small = shard.plain.fields().width() <= MOST_WORDS_IN_PART;
            let can_patch =
                is_small && turn.is_for_packed() && keeps_classes(&model, &shard, intent);
            if let Some(widths) = file.widths.clone().filter(|_| can_patch) {
                let mut part = file.load(&model, |field| Some(words[field]))?;
                let others = with_widths(&widths, &part, usize::saturating_sub);
                if keeps_words(&model, &shard, &others) {
                    change(&mut part, shard)?;
                    let widths = with_widths(&others, &part, usize::saturating_add);
                    file.patch(&part, &words, &widths, turn)?;
                    return Self::open(path);
                }
            }
            model = file.load(&model, |_| None)?;
        }
        change(&mut model, shard)?;
        turn.save(&model).map(|()| model.into())
    }
}
