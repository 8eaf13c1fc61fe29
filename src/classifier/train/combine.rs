//! Adding and subtracting classifiers whose columns, classes and categories match by name.

use super::{Intent, Shard};
use crate::{
    classifier::{
        Classifier,
        check::{expect_classes, expect_room_for_sum},
    },
    error::{Error, Result, expect_same},
    input::{Class, Input, Names, ReadOptions, Record, Schema, listed, quoted},
    math::counts::Union,
    model::Model,
    tally::Field,
};

/// For each of our columns, which of theirs it is.
fn match_columns(ours: &Schema, theirs: &Schema) -> Result<Vec<Option<usize>>> {
    expect_same("whether they read text", &!ours.texts().is_empty(), &!theirs.texts().is_empty())?;
    expect_same("whether they keep case", &ours.keep_case, &theirs.keep_case)?;
    if ours.only_text().is_some() && theirs.only_text().is_some() {
        return Ok(vec![Some(0)]);
    }
    let [our_places, their_places] = [ours, theirs].map(|schema| {
        schema
            .columns
            .iter()
            .map(|column| &*column.name)
            .zip(0..)
            .collect::<std::collections::BTreeMap<&str, usize>>()
    });
    if !our_places.keys().eq(their_places.keys()) {
        let [ours, theirs] =
            [(&our_places, &their_places), (&their_places, &our_places)].map(|(these, those)| {
                let only = listed(these.keys().copied().filter(|name| !those.contains_key(name)));
                if only.is_empty() { "none".into() } else { only }
            });
        return Err(Error::Incompatible {
            what: "their columns",
            ours: format!("only the first has {ours},"),
            theirs: format!("only the second has {theirs}"),
        });
    }
    let place = |column: &crate::input::Column| {
        let place = their_places[&*column.name];
        let name = quoted(&column.name);
        let units = [column, &theirs.columns[place]].map(|column| &column.format.unit);
        if units.iter().all(|unit| !unit.is_empty()) {
            expect_same("the unit of a column", units[0], units[1])?;
        }
        match theirs.columns[place].kind {
            kind if kind == column.kind => Ok(Some(place)),
            kind => Err(Error::Incompatible {
                what: "the type of a column",
                ours: format!("{name} is a {}", column.kind),
                theirs: format!("a {kind}"),
            }),
        }
    };
    ours.columns.iter().map(place).collect()
}

impl Classifier {
    /// Adds the rows of a file. A refined model also steps toward them, in any order. The
    /// input's notes name each new class. The default model of mail skips a message that it has
    /// learned, and moves one that it has learned under another class.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or lacks a column, a column is plainly in
    /// [other units](ReadOptions::force), or the model would outgrow a limit. It is then unchanged.
    pub fn learn(&mut self, input: &mut Input) -> Result<()> {
        let shard = self.shard(input, Intent::Learn)?;
        shard.map_or(Ok(()), |shard| self.learn_shard(shard, &input.options))
    }

    /// [`learn`](Self::learn) for one row in memory. A plain model does not copy its counts of words,
    /// while a refined one makes a pass over them all.
    ///
    /// # Errors
    ///
    /// If the record names a column that the model lacks, or a value does not fit its column.
    pub fn learn_one(
        &mut self,
        record: impl Into<Record>,
        class: impl std::fmt::Display,
    ) -> Result<()> {
        self.learn(&mut Input::from_records([record.into().labelled(class)]))
    }

    /// Takes the rows of a file out again, as [`NaiveBayes::forget`](crate::NaiveBayes::forget) does.
    ///
    /// # Errors
    ///
    /// If the rows cannot have been learned or are all that the model has, or the model is a refined
    /// one of a table. It is then unchanged.
    pub fn forget(&mut self, input: &mut Input) -> Result<()> {
        self.model.learned_to_forget()?;
        self.subtract(self.shard(input, Intent::Forget)?.ok_or(Error::NoRows)?.plain)
    }

    /// Adds another model, matching columns, classes, categories and words by name. The smoothing
    /// and priors of `self` stay. Refined models add their counts, and are otherwise averaged by their rows.
    ///
    /// # Errors
    ///
    /// If the two differ in family, columns or how they count. The model is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.absorb(other.clone())
    }

    /// Drops the words that fewer than `min_documents` messages hold, for good. Messages that held
    /// them can then no longer be forgotten.
    ///
    /// # Errors
    ///
    /// If the model has no text, or has fixed terms.
    pub fn prune(&mut self, min_documents: u64) -> Result<()> {
        if !self.holds_words() {
            return Err(Error::parameter("model", "one without words", "one of text, to prune"));
        }
        self.model.prune(min_documents)
    }

    pub(crate) fn learn_shard(&mut self, shard: Shard, options: &ReadOptions) -> Result<()> {
        let aligned = self.align_within_limits(shard.plain)?;
        let mut rows = shard.rows.replay(&aligned.categories, options);
        let counts = aligned.model.fields();
        self.change_model(&aligned.categories, |model| {
            let Some(moved) = shard.moved else { return model.learn(counts, &mut rows) };
            // While its old counts still mislead the model, a message takes a longer step.
            let mut changed = model.clone();
            changed.learn(counts, &mut rows)?;
            changed.forget(moved).map(|()| *model = changed)
        })
    }

    pub(crate) fn absorb(&mut self, other: Self) -> Result<()> {
        self.model.learned().and(other.model.learned())?;
        let other = self.align_within_limits(other)?;
        self.change_model(&other.categories, |model| model.merge(&other.model))
    }

    pub(crate) fn subtract(&mut self, other: Self) -> Result<()> {
        let other = self.align(other)?;
        self.change_model(&other.categories, |model| model.forget(other.model.into_fields()))
    }

    /// The rule and the schema follow a `change`, after which the model's codes index `categories`.
    fn change_model(
        &mut self,
        categories: &[Names],
        change: impl FnOnce(&mut Model<Class>) -> Result<()>,
    ) -> Result<()> {
        let prior_log_odds = |model: &Model<Class>| {
            let classes: [Class; 2] = model.classes().to_vec().try_into().ok()?;
            let log_priors = model.log_priors();
            Some((classes, log_priors[1] - log_priors[0])).filter(|(_, own)| own.is_finite())
        };
        let before = prior_log_odds(&self.model);
        change(&mut self.model)?;
        if let Some(((classes, before), (now, after))) = before.zip(prior_log_odds(&self.model))
            && classes == now
        {
            self.rule.follow_priors(&classes, after - before);
        }
        self.sort_categories(categories);
        Ok(())
    }

    fn align_within_limits(&self, other: Self) -> Result<Aligned> {
        let aligned = self.align(other)?;
        expect_classes(Union::of(self.classes(), aligned.model.classes()).len)?;
        let categories = aligned.categories.iter().map(|names| names.names().len()).sum();
        expect_room_for_sum(self.fields(), aligned.model.fields(), categories)?;
        Ok(aligned)
    }

    fn align(&self, other: Self) -> Result<Aligned> {
        expect_same_family(&self.kind.to_string(), &other.kind.to_string())?;
        let columns = match_columns(&self.schema, &other.schema)?;
        let cells = self.schema.cells().len();

        let is_refined = other.is_refined();
        let mut model = self.with_our_classes(other.model)?;
        let fields = model.fields_mut();
        let our_column = |text| columns.iter().position(|&place| place == Some(cells + text));
        let place = |field: &Field| field.words().map(|words| our_column(words.text));
        if is_refined && !fields.all.is_sorted_by_key(place) {
            let order = |schema: &Schema| listed(schema.texts().iter().map(|text| &*text.name));
            return Err(Error::Incompatible {
                what: "the order of their texts",
                ours: order(&self.schema),
                theirs: order(&other.schema),
            });
        }
        fields.all.sort_by_key(place);
        expect_same("their number of fields", &self.fields().all.len(), &fields.all.len())?;
        for (ours, theirs) in self.fields().all.iter().zip(&fields.all) {
            expect_same_counting(ours, theirs)?;
        }

        let mut categories = self.schema.all_categories();
        if let Some((ours, theirs)) = self.fields().cells().zip(fields.cells()) {
            let mut codes = vec![Vec::new(); cells];
            for (column, &place) in columns[..cells].iter().flatten().enumerate() {
                expect_same(
                    "the family of a column",
                    &ours.tally.layout.role(column),
                    &theirs.tally.layout.role(place),
                )?;
                let names = &other.schema.columns[place].categories;
                codes[place] = names.iter().map(|name| categories[column].add(name, 0)).collect();
            }
            let places: Vec<usize> = (0..cells).filter(|&place| !codes[place].is_empty()).collect();
            model.recode(&places, &|place, code| codes[place][code as usize] as f64);
            model.reorder_cells(ours, &columns[..cells]);
        }
        Ok(Aligned { model, categories })
    }

    /// The model with each class that we have too in our spelling.
    fn with_our_classes(&self, model: Model<Class>) -> Result<Model<Class>> {
        let mut names = self.class_names();
        for class in model.classes() {
            names.add(class.as_str(), 0);
        }
        let model = model.relabel(|class| names.class(class.as_str()));
        if let Some(pair) = model.classes().windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Incompatible {
                what: "their classes",
                ours: format!("one class {:?}", pair[0]),
                theirs: "several spellings of it, kept apart".into(),
            });
        }
        Ok(model)
    }
}

/// Another model's counts under our classes, columns and codes.
struct Aligned {
    model: Model<Class>,
    /// The names of those codes.
    categories: Vec<Names>,
}

fn expect_same_family(ours: &str, theirs: &str) -> Result<()> {
    if ours == theirs {
        return Ok(());
    }
    Err(Error::Incompatible { what: "their family", ours: ours.into(), theirs: theirs.into() })
}

fn expect_same_counting(ours: &Field, theirs: &Field) -> Result<()> {
    let our_family = &ours.tally.layout;
    let their_family = &theirs.tally.layout;
    expect_same_family(our_family.name(), their_family.name())?;
    if let Some((ours, theirs)) = ours.words().zip(theirs.words()) {
        expect_same("their tokens", &ours.params.tokens, &theirs.params.tokens)?;
        expect_same("how they read text", &ours.params, &theirs.params)?;
    }
    expect_same(
        "their threshold",
        &our_family.threshold().flatten(),
        &their_family.threshold().flatten(),
    )
}
