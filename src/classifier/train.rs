//! From a stream of batches to a classifier.

use std::sync::OnceLock;

use super::{
    Classifier, ModelKind, Recipe,
    census::Census,
    field::{Field, Fields},
    recipe::{Blueprint, Choice},
};
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Features, Input, Names, Purpose, Reader, Schema},
    model::Priors,
};

/// The batches that the first choice is made from.
const FIRST_BATCHES: usize = 8;

/// The batches of a table that are counted while the next ones are read.
const GROUP: usize = 8;

/// What a reading has found out about all rows, for the next reading of the same columns.
struct EarlierReading {
    schema: Schema,
    census: Census,
}

impl Classifier {
    /// Trains on a file. What the recipe leaves open is chosen, and told in the input's notes.
    /// To refine, it holds the file in memory.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or has no labelled row, or the recipe does not fit it.
    pub fn train(input: &mut Input, recipe: &Recipe) -> Result<Self> {
        if recipe.refinement.is_some() {
            return super::Experiment::read(input, recipe)?.fit();
        }
        let mut hindsight = None;
        input.read(Purpose::Train(recipe.features()), |reader| {
            Self::train_once(reader, recipe, &mut hindsight)
        })
    }

    fn train_once(
        reader: &mut Reader,
        recipe: &Recipe,
        hindsight: &mut Option<EarlierReading>,
    ) -> Result<Self> {
        let (schema, notes) = (reader.schema.clone(), reader.log.notes.len());
        let most = if schema.texts().is_empty() { FIRST_BATCHES } else { 1 };
        let first: Vec<Batch> = std::iter::from_fn(|| reader.next_batch().transpose())
            .take(most)
            .collect::<Result<_>>()?;
        let earlier = hindsight.take().filter(|earlier| earlier.schema == schema);
        let known = earlier.map_or_else(|| Census::new(&schema, &first), |earlier| earlier.census);
        let choice = Choice::new(recipe, &schema, &reader.typed, &known);
        reader.log.notes.splice(notes..notes, choice.notes(recipe, &reader.typed));
        reader.schema.columns.clone_from(&choice.columns);
        let mut blueprint = recipe.blueprint(&choice, &reader.schema, reader.log)?;

        let is_open = recipe.kind == ModelKind::Auto
            || recipe.features() == Features::ByType
            || !schema.texts().is_empty();
        let mut census = is_open.then(|| known.recount());
        let counted = count_all(reader, first, &blueprint.blank, |batch| {
            census.iter_mut().for_each(|census| census.add(batch))
        })?;
        if let Some(census) = census {
            let better = Choice::new(recipe, &schema, &reader.typed, &census);
            let is_unsure = recipe.kind == ModelKind::Auto
                && better.kind == ModelKind::Mixed
                && census.needs_recount();
            reader.objection = better
                .instead_of(&choice)
                .or_else(|| is_unsure.then(|| "use --model mixed".into()));
            *hindsight = Some(EarlierReading { schema, census });
        }
        if let [only] = counted.classes[..] {
            reader.log.note(format!("every row has the label {:?}", reader.labels.names()[only]));
        }
        blueprint.spell_priors(&reader.labels);
        Self::assemble(
            reader.schema.clone(),
            blueprint,
            counted,
            reader.labels.names(),
            &reader.categories,
        )
    }

    /// Trains a new model on a file with this one's columns, types and parameters, so that the
    /// two can be [merged](Self::merge) whatever the file would have been guessed to be.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn train_alike(&self, input: &mut Input) -> Result<Self> {
        self.shard(input, self.priors.clone())
    }

    pub(super) fn shard(&self, input: &mut Input, priors: Priors<Class>) -> Result<Self> {
        self.expect_plain()?;
        input.read(Purpose::Update(self.known()), |reader| {
            let counted = count_all(reader, Vec::new(), &self.counted, |_| {})?;
            let blank = Fields { classes: Vec::new(), fields: Vec::new() };
            let blueprint = Blueprint {
                kind: self.kind,
                blank,
                smoothing: self.smoothing,
                priors: priors.clone(),
                has_open_tokens: false,
                refinement: None,
            };
            Self::assemble(
                reader.schema.clone(),
                blueprint,
                counted,
                reader.labels.names(),
                &reader.categories,
            )
        })
    }

    pub(super) fn expect_plain(&self) -> Result<()> {
        let remedy = "a plain one, since a refined model cannot learn, forget or merge; train it again on all its rows with --refine";
        if self.is_refined() {
            Err(Error::parameter("model", "a refined one", remedy))
        } else {
            Ok(())
        }
    }

    /// The labels of `counted` index `classes`, and its codes `categories`.
    pub(super) fn assemble(
        schema: Schema,
        blueprint: Blueprint,
        counted: Fields<usize>,
        classes: &[String],
        categories: &[Names],
    ) -> Result<Self> {
        let Blueprint { kind, smoothing, priors, has_open_tokens, .. } = blueprint;
        let mut counted = counted.relabel(|&code| Class::new(&classes[code]));
        if let ([Field { words: Some(words), .. }], true) =
            (&mut counted.fields[..], has_open_tokens)
        {
            words.prefer_released_tokens();
        }
        let mut classifier = Self {
            schema,
            kind,
            counted,
            smoothing,
            priors,
            refined: None,
            scorers: OnceLock::new(),
        };
        classifier.counted.fields[0].sort_categories(&mut classifier.schema, categories);
        classifier.verify().map(|()| classifier)
    }
}

/// Counts the `first` batches and all that the reader has left, as `like` counts.
fn count_all<L: crate::Label>(
    reader: &mut Reader,
    first: Vec<Batch>,
    like: &Fields<L>,
    mut visit: impl FnMut(&Batch) + Send,
) -> Result<Fields<usize>> {
    let mut total = Fields { classes: Vec::new(), fields: Vec::new() };
    let (mut group, mut after) =
        if first.is_empty() { next_group(reader) } else { (first, Ok(true)) };
    loop {
        let (mut counted, mut next) = (Ok(()), None);
        let mut count = || {
            counted = group.iter().try_for_each(|batch| {
                visit(batch);
                let part = like.count_alike(batch).map_err(|error| (Some(batch), error))?;
                total
                    .expect_room_for(&part)
                    .map(|()| total.absorb(part))
                    .map_err(|error| (None, error))
            });
        };
        if matches!(after, Ok(true)) && group.len() > 1 {
            // Both steps have a serial part, which this hides behind the other.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| count());
                next = Some(next_group(reader));
            });
        } else {
            count();
        }
        counted.map_err(|(batch, error)| match batch {
            Some(batch) => reader.locate(&batch.lines, error),
            None => error,
        })?;
        if !after? {
            return if total.classes.is_empty() {
                Err(reader.locate(&[], Error::NoRows))
            } else {
                Ok(total)
            };
        }
        (group, after) = next.unwrap_or_else(|| next_group(reader));
    }
}

/// Some batches, and then whether more may follow, or the error that came after them.
fn next_group(reader: &mut Reader) -> (Vec<Batch>, Result<bool>) {
    let mut group = Vec::new();
    while group.len() < if reader.schema.texts().is_empty() { GROUP } else { 1 } {
        match reader.next_batch() {
            Ok(Some(batch)) => group.push(batch),
            end => return (group, end.map(|_| false)),
        }
    }
    (group, Ok(true))
}
