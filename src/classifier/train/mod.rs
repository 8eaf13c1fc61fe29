//! From a stream of batches to a classifier.

mod census;
mod choice;
mod combine;
mod provenance;
mod recipe;
mod replay;
mod sieve;
mod units;

pub use census::Census;
pub use provenance::Provenance;
pub use recipe::Recipe;
pub(super) use recipe::{Blueprint, Choice, expect_to_split_flags};
use replay::Spool;
pub use replay::{Batches, Grouping, Legend, Replay};
pub use sieve::{Intent, Sieve};
use units::UnitCheck;

use super::{Classifier, Experiment, ModelKind, batches::count_like, check::expect_room_for_sum};
use crate::{
    error::{Error, Result},
    input::{
        Batch, Class, Features, Input, Names, Purpose, ReadOptions, Reader, Schema, locate, quoted,
    },
    model::Model,
    refine::Refinement,
    tally::{Field, Fields, Priors, Words},
    words::Tokens,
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
    /// To refine, it keeps the rows of a large file in temporary files, and heeds the
    /// [groups](crate::input::ReadOptions::group).
    ///
    /// # Errors
    ///
    /// If the input cannot be read or has no labelled row, or the recipe does not fit it.
    pub fn train(input: &mut Input, recipe: &Recipe) -> Result<Self> {
        if recipe.rule.false_positive_rate.is_some() {
            return Experiment::read(input, recipe)?.fit();
        }
        let mut hindsight = None;
        let shard = input.read(Purpose::Train(recipe.features()), |reader| {
            Self::train_once(reader, recipe, &mut hindsight)
        })?;
        let rule = shard.plain.checked_rule(&recipe.rule)?;
        let provenance = Some(recipe.provenance(&input.options));
        Ok(Self { rule, provenance, ..shard.refined(recipe.refinement(), &input.options)? })
    }

    fn train_once(
        reader: &mut Reader,
        recipe: &Recipe,
        hindsight: &mut Option<EarlierReading>,
    ) -> Result<Shard> {
        let schema = reader.schema.clone();
        let notes = reader.log.notes.len();
        let most = if schema.texts().is_empty() { FIRST_BATCHES } else { 1 };
        let first: Vec<Batch> = std::iter::from_fn(|| reader.next_batch().transpose())
            .take(most)
            .collect::<Result<_>>()?;
        let earlier = hindsight.take().filter(|earlier| earlier.schema == schema);
        let known = earlier.map_or_else(|| Census::new(&schema, &first), |earlier| earlier.census);
        let choice = Choice::new(recipe, &schema, &reader.typed, &known);
        reader.log.notes.splice(notes..notes, choice.notes(recipe, &reader.typed, &known));
        reader.schema.columns.clone_from(&choice.columns);
        let mut blueprint = recipe.blueprint(&choice, &reader.schema, reader.log)?;

        let is_open = recipe.kind.features() == Features::ByType || !schema.texts().is_empty();
        let mut census = is_open.then(|| known.recount());
        let mut spool = Spool::new();
        let mut sieve = Sieve::new(&blueprint.blank, Intent::Train);
        let counted = count_all(reader, first, &blueprint.blank, |batch| {
            sieve.sift(batch)?;
            if let Some(census) = &mut census {
                census.add(batch);
            }
            if recipe.is_refined() { spool.push(batch) } else { Ok(()) }
        })?;
        sieve.note(reader.log);
        let counted = counted.ok_or_else(|| reader.locate(&[], Error::NoRows))?;
        if let Some(census) = census {
            let better = Choice::new(recipe, &schema, &reader.typed, &census);
            let is_unsure = recipe.kind == ModelKind::Auto
                && better.kind == ModelKind::Mixed
                && census.needs_recount();
            reader.is_needed_again = better != choice || is_unsure;
            *hindsight = Some(EarlierReading { schema, census });
        }
        if let [only] = counted.classes[..] {
            reader.log.note(format!("every row has the label {:?}", reader.labels.names()[only]));
        }
        blueprint.spell_priors(&reader.labels);
        let model = blueprint.model(counted, reader.labels.names());
        Shard::new(reader, blueprint.kind, model, spool)
    }

    /// Trains a new model on a file with this one's columns, types and parameters, so that the
    /// two can be [merged](Self::merge) whatever the file would have been guessed to be.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn train_alike(&self, input: &mut Input) -> Result<Self> {
        let refinement = self
            .model
            .learned()?
            .map(|learned| Refinement { pairs: learned.tables.pairs, ..Refinement::default() });
        let shard = self
            .shard(input, Intent::Train)?
            .ok_or(Error::NoRows)?
            .refined(refinement, &input.options)?;
        Ok(Self { rule: self.rule.clone(), provenance: self.provenance.clone(), ..shard })
    }

    /// `None` if there are only messages that the model has learned.
    pub(crate) fn shard(&self, input: &mut Input, intent: Intent) -> Result<Option<Shard>> {
        let is_needed_again = self.model.learned()?.is_some() && intent != Intent::Forget;
        let priors =
            if intent == Intent::Train { self.model.priors().clone() } else { Priors::Frequencies };
        let like = &self.fields().all;
        let checks_units = intent == Intent::Learn && !input.options.force;
        input.read(Purpose::Update(self.known()), |reader| {
            let mut spool = Spool::new();
            let mut sieve = Sieve::new(like, intent);
            let mut census = Census::new(&self.schema, &[]);
            let mut units = checks_units.then(|| UnitCheck::new(self));
            let counted = count_all(reader, Vec::new(), like, |batch| {
                sieve.sift(batch)?;
                census.add_texts(batch);
                units.iter_mut().for_each(|units| units.add(batch));
                if is_needed_again { spool.push(batch) } else { Ok(()) }
            })?;
            units.map_or(Ok(()), |units| units.finish(reader.log))?;
            sieve.note(reader.log);
            reader.log.notes.extend(self.note_on_script(&census));
            let Some(counted) = counted else {
                return if sieve.has_met_messages() {
                    Ok(None)
                } else {
                    Err(reader.locate(&[], Error::NoRows))
                };
            };
            let class = |&code: &usize| Class::new(&reader.labels.names()[code]);
            let model =
                Model::unverified(counted.relabel(class), self.model.smoothing(), priors.clone());
            let mut shard = Shard::new(reader, self.kind, model, spool)?;
            if sieve.moved.rows() > 0 {
                shard.moved = Some(count_like(like, &sieve.moved)?.relabel(class));
            }
            Ok(Some(shard))
        })
    }

    /// A model cuts all texts alike, so it cannot take up the tokens that new ones would need.
    fn note_on_script(&self, census: &Census) -> Option<String> {
        let is_misread = |words: &&Words| {
            matches!(words.params.tokens, Tokens::Words | Tokens::Punctuated | Tokens::Alphanumeric)
                && census.tokens(words.text) == Tokens::Unicode
        };
        let words = self.fields().all.iter().filter_map(Field::words).find(is_misread)?;
        Some(format!(
            "the model cannot cut the script of the new texts in {} into their words; train again on all rows, with --tokens unicode",
            quoted(&self.schema.texts()[words.text].name)
        ))
    }

    /// The model's codes index `categories`.
    pub(crate) fn assemble(
        schema: Schema,
        kind: ModelKind,
        model: Model<Class>,
        categories: &[Names],
    ) -> Result<Self> {
        let mut classifier = Self::of(schema, kind, model);
        classifier.sort_categories(categories);
        classifier.expect_within_limits()?;
        classifier.model.verify()?;
        Ok(classifier)
    }

    /// Numbers the categories in use in the order of their names, and lists them in the schema, so
    /// that the same rows give the same classifier in whatever batches they came.
    fn sort_categories(&mut self, categories: &[Names]) {
        self.record_reader = Default::default();
        let Some(Field { tally, .. }) = self.model.fields().cells() else { return };
        let mut columns = Vec::new();
        let mut places = vec![Vec::new(); categories.len()];
        for (column, names) in categories.iter().enumerate() {
            if names.names().is_empty() {
                continue;
            }
            let used = tally.categories(column).into_iter().map(|code| code as usize);
            let own = &mut self.schema.columns[column];
            (own.categories, places[column]) = names.sorted(used, own.is_calendar());
            columns.push(column);
        }
        self.model.recode(&columns, &|column, code| places[column][code as usize] as f64);
    }
}

/// The plain model of some rows, and those rows if they will be needed again.
pub struct Shard {
    pub plain: Classifier,
    /// The counts of those that a model has learned under other classes.
    pub moved: Option<Fields<Class>>,
    spool: Spool,
    /// The names of the codes in the spool.
    classes: Vec<String>,
    categories: Vec<Names>,
}

impl Shard {
    fn new(reader: &Reader, kind: ModelKind, model: Model<Class>, spool: Spool) -> Result<Self> {
        Ok(Self {
            plain: Classifier::assemble(reader.schema.clone(), kind, model, &reader.categories)?,
            moved: None,
            spool,
            classes: reader.labels.names().to_vec(),
            categories: reader.categories.clone(),
        })
    }

    fn refined(self, refinement: Option<Refinement>, options: &ReadOptions) -> Result<Classifier> {
        let Self { mut plain, spool, classes, categories, .. } = self;
        if let Some(refinement) = refinement {
            let legend =
                Legend::new(&classes, &categories, &plain.schema.all_categories(), options);
            plain.model = plain
                .model
                .refine(&refinement, &mut Replay { batches: Batches::Spooled(spool), legend })?;
        }
        Ok(plain)
    }
}

impl Blueprint {
    /// The labels of `counted` index `classes`.
    pub fn model(&self, counted: Fields<usize>, classes: &[String]) -> Model<Class> {
        let counted = counted.relabel(|&code| Class::new(&classes[code]));
        Model::unverified(counted, self.smoothing, self.priors.clone())
    }
}

/// Counts the `first` batches and all that the reader has left, as `like` counts. `visit` may take
/// rows out of each first.
fn count_all(
    reader: &mut Reader,
    first: Vec<Batch>,
    like: &[Field],
    mut visit: impl FnMut(&mut Batch) -> Result<()> + Send,
) -> Result<Option<Fields<usize>>> {
    let mut total: Option<Fields<usize>> = None;
    let mut group = if first.is_empty() {
        Group::next(reader)
    } else {
        Group { batches: first, has_more: Ok(true) }
    };
    let log = reader.log.clone();
    let schema = reader.schema.clone();
    let mut count = |batches: &mut [Batch]| {
        for batch in batches {
            visit(batch)?;
            if batch.rows() == 0 {
                continue;
            }
            let part = count_like(like, batch)
                .map_err(|error| locate(&log, &schema, &batch.lines, error))?;
            match total.as_mut().filter(|total| !total.classes.is_empty()) {
                Some(total) => {
                    expect_room_for_sum(total, &part, 0)?;
                    total.absorb(&part);
                }
                None => total = Some(part),
            }
        }
        Ok(())
    };
    loop {
        let mut counted: Result<()> = Ok(());
        let mut next = None;
        if matches!(group.has_more, Ok(true)) && group.batches.len() > 1 {
            // Both steps have a serial part, which this hides behind the other.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| counted = count(&mut group.batches));
                next = Some(Group::next(reader));
            });
        } else {
            counted = count(&mut group.batches);
        }
        counted?;
        if !group.has_more? {
            break;
        }
        group = next.unwrap_or_else(|| Group::next(reader));
    }
    Ok(total.filter(|total| !total.classes.is_empty()))
}

/// Some batches that are counted together.
struct Group {
    batches: Vec<Batch>,
    /// Whether more may follow, or the error that came after them.
    has_more: Result<bool>,
}

impl Group {
    fn next(reader: &mut Reader) -> Self {
        let size = if reader.schema.texts().is_empty() { GROUP } else { 1 };
        let mut batches = Vec::new();
        while batches.len() < size {
            match reader.next_batch() {
                Ok(Some(batch)) => batches.push(batch),
                end => return Self { batches, has_more: end.map(|_| false) },
            }
        }
        Self { batches, has_more: Ok(true) }
    }
}
