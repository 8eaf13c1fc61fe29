//! From a stream of batches to a classifier.

mod census;
mod choice;
mod combine;
mod count;
mod design;
mod ledger;
mod provenance;
mod recipe;
mod replay;
mod units;

pub use census::Census;
pub(super) use choice::Choice;
use count::count_all;
pub(super) use design::expect_to_split_flags;
pub use ledger::{Intent, Ledger};
pub use provenance::Provenance;
pub use recipe::Recipe;
use replay::Spool;
pub use replay::{Batches, Grouping, KeptRows};
use units::UnitCheck;

use super::{Classifier, Experiment, ModelKind, batches::count_like};
use crate::{
    error::{Error, Result},
    input::{Batch, Class, Features, Input, Names, Purpose, ReadOptions, Reader, Schema, quoted},
    model::{Design, Model, Rule},
    refine::Refinement,
    tally::{Field, Fields, Priors, Words},
    words::Tokens,
};

/// The batches that the first choice is made from.
const FIRST_BATCHES: usize = 8;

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
        rule.expect_use_of_positive(shard.plain.classes().len())?;
        shard.trained_by(recipe, rule, &input.options)
    }

    fn train_once(
        reader: &mut Reader,
        recipe: &Recipe,
        hindsight: &mut Option<EarlierReading>,
    ) -> Result<Shard<'static>> {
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
        let design = recipe.design(&choice, &reader.schema, reader.log)?;

        let is_open = recipe.kind.features() == Features::ByType || !schema.texts().is_empty();
        let mut census = is_open.then(|| known.recount());
        let mut spool = Spool::new();
        let mut ledger = Ledger::new(&design.fields, Intent::Train);
        let kept = recipe.is_refined().then_some(&mut spool);
        let counted = count_all(reader, first, &design.fields, kept, |batch| {
            ledger.skip_known(batch)?;
            if let Some(census) = &mut census {
                census.add(batch);
            }
            Ok(())
        })?;
        ledger.note(reader.log);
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
        let rows = KeptRows::spooled(spool, reader);
        Shard::new(reader.schema.clone(), choice.kind, &design, counted, rows)
    }

    /// Trains a new model on a file with this one's columns, types and parameters, so that the
    /// two can be [merged](Self::merge) whatever the file would have been guessed to be.
    ///
    /// # Errors
    ///
    /// If the input cannot be read, lacks a column or has no labelled row.
    pub fn train_alike(&self, input: &mut Input) -> Result<Self> {
        let shard = self.shard(input, Intent::Train)?.ok_or(Error::NoRows)?;
        let shard = shard.refined(self.model.design().refinement, &input.options)?;
        Ok(Self { rule: self.rule.clone(), provenance: self.provenance.clone(), ..shard })
    }

    /// `None` if there are only messages that the model has learned.
    pub(crate) fn shard(
        &self,
        input: &mut Input,
        intent: Intent,
    ) -> Result<Option<Shard<'static>>> {
        let is_needed_again = self.model.learned()?.is_some() && intent != Intent::Forget;
        let mut design = self.model.design();
        if intent != Intent::Train {
            // Ours may be 0 for all classes of these rows.
            design.priors = Priors::Frequencies;
        }
        let like = &self.fields().all;
        let checks_units = intent == Intent::Learn && !input.options.force;
        input.read(Purpose::Update(self.known()), |reader| {
            let mut spool = Spool::new();
            let mut ledger = Ledger::new(like, intent);
            let mut census = Census::new(&self.schema, &[]);
            let mut units = checks_units.then(|| UnitCheck::new(self));
            let kept = is_needed_again.then_some(&mut spool);
            let counted = count_all(reader, Vec::new(), like, kept, |batch| {
                ledger.skip_known(batch)?;
                census.add_texts(batch);
                units.iter_mut().for_each(|units| units.add(batch));
                Ok(())
            })?;
            units.map_or(Ok(()), |units| units.finish(reader.log))?;
            ledger.note(reader.log);
            reader.log.notes.extend(self.note_on_script(&census));
            let Some(counted) = counted else {
                return if ledger.has_met_messages() {
                    Ok(None)
                } else {
                    Err(reader.locate(&[], Error::NoRows))
                };
            };
            let rows = KeptRows::spooled(spool, reader);
            let mut shard = Shard::new(reader.schema.clone(), self.kind, &design, counted, rows)?;
            if ledger.moved.rows() > 0 {
                shard.moved = Some(shard.rows.named(count_like(like, &ledger.moved)?.0));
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
pub struct Shard<'a> {
    pub plain: Classifier,
    /// The counts of those that a model has learned under other classes.
    pub moved: Option<Fields<Class>>,
    rows: KeptRows<'a>,
}

impl<'a> Shard<'a> {
    /// `counted` are the counts of the rows, under their codes.
    pub fn new(
        schema: Schema,
        kind: ModelKind,
        design: &Design<Class>,
        counted: Fields<usize>,
        rows: KeptRows<'a>,
    ) -> Result<Self> {
        let names = Names::new(schema.keep_case, rows.classes.iter().map(String::as_str));
        let priors = design.priors.relabelled(|class| names.class(class.as_str()));
        let model = Model::unverified(rows.named(counted), design.smoothing, priors);
        Ok(Self {
            plain: Classifier::assemble(schema, kind, model, &rows.categories)?,
            moved: None,
            rows,
        })
    }

    /// The last step of all training, from a stream or from memory.
    pub fn trained_by(
        self,
        recipe: &Recipe,
        rule: Rule<Class>,
        options: &ReadOptions,
    ) -> Result<Classifier> {
        let provenance = Some(recipe.provenance(options));
        Ok(Classifier { rule, provenance, ..self.refined(recipe.refinement(), options)? })
    }

    fn refined(self, refinement: Option<Refinement>, options: &ReadOptions) -> Result<Classifier> {
        let Self { mut plain, rows, .. } = self;
        if let Some(refinement) = refinement {
            let mut rows = rows.replay(&plain.schema.all_categories(), options);
            plain.model = plain.model.refine(&refinement, &mut rows)?;
        }
        Ok(plain)
    }
}
