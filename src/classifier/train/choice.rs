//! What a recipe leaves for the rows to decide: the family, and the types of the numbers.

use super::{
    Recipe,
    census::{Census, ColumnCensus},
};
use crate::{
    classifier::ModelKind,
    input::{Column, ColumnType, Features, Schema, counted, listed, quoted},
    words::Tokens,
};

/// What a recipe leaves for the rows to decide.
#[derive(Clone, PartialEq)]
pub(crate) struct Choice {
    pub kind: ModelKind,
    /// The schema's columns, with their final types.
    pub columns: Vec<Column>,
    /// For each text.
    pub tokens: Vec<Tokens>,
}

/// Whether presence says most of what there is to say about a table.
fn is_presence(columns: &[Column], counts: &[ColumnCensus]) -> bool {
    let total = |of: fn(&ColumnCensus) -> f64| counts.iter().map(of).sum::<f64>();
    // Presence would make a constant of such a column. Among hundreds of words, a few are like that.
    let is_measurement =
        |count: &&ColumnCensus| !count.is_binary && 10.0 * count.zeros < count.observed;
    columns.iter().all(|column| matches!(column.kind, ColumnType::Number | ColumnType::Flag))
        && counts.iter().all(|count| !count.is_negative)
        && 2.0 * total(|count| count.zeros) > total(|count| count.observed)
        && 200 * counts.iter().filter(is_measurement).count() < counts.len()
}

impl Choice {
    /// `typed` names the columns whose type the user set.
    pub fn new(recipe: &Recipe, schema: &Schema, typed: &[String], census: &Census) -> Self {
        let counts: Vec<ColumnCensus> =
            (0..schema.cells().len()).map(|column| census.column(column)).collect();
        let kind = match recipe.kind {
            ModelKind::Auto if recipe.binarize.is_some() => ModelKind::Bernoulli,

            // Refined text is weighed in one way, so no other family's name would be true.
            _ if recipe.is_refined() && schema.is_mail() => ModelKind::Robinson,
            _ if recipe.is_refined() && counts.is_empty() && recipe.binarize.is_none() => {
                ModelKind::Multinomial
            }
            ModelKind::Auto if recipe.is_refined() => ModelKind::Mixed,
            ModelKind::Auto if schema.is_mail() => ModelKind::Robinson,
            ModelKind::Auto if counts.is_empty() => ModelKind::Multinomial,
            ModelKind::Auto if is_presence(&schema.columns, &counts) => ModelKind::Bernoulli,
            ModelKind::Auto => ModelKind::Mixed,
            kind => kind,
        };
        let mut columns = schema.columns.clone();
        let is_by_type = kind.of_cells(schema).features() == Features::ByType;
        for (column, count) in columns.iter_mut().zip(&counts) {
            let is_open =
                is_by_type && column.kind == ColumnType::Number && !typed.contains(&column.name);
            let fits_no_gaussian = if recipe.is_refined() {
                count.is_huge
            } else {
                recipe.kind == ModelKind::Auto
                    && (count.is_lopsided != Some(false) || count.has_flat_class)
            };
            if is_open && count.is_flag {
                column.kind = ColumnType::Flag;
            } else if (column.kind == ColumnType::Number && kind == ModelKind::Binned)
                || (is_open && fits_no_gaussian)
            {
                column.kind = ColumnType::Binned;
            }
        }
        let tokens = (0..schema.texts().len())
            .map(|text| {
                recipe.set_tokens().unwrap_or_else(|| {
                    if schema.is_mail() { Tokens::Mail } else { census.tokens(text) }
                })
            })
            .collect();
        Self { kind, columns, tokens }
    }

    /// What was chosen, and why.
    pub fn notes(&self, recipe: &Recipe, typed: &[String], census: &Census) -> Vec<String> {
        let mut notes = self.notes_on_family(recipe, typed);
        notes.extend(self.notes_on_text(recipe, census));
        notes
    }

    fn notes_on_family(&self, recipe: &Recipe, typed: &[String]) -> Vec<String> {
        let count = |(kind, noun)| {
            Some(self.columns.iter().filter(|column| column.kind == kind).count())
                .filter(|&count| count > 0)
                .map(|count| counted(count, noun))
        };
        let kinds = [
            (ColumnType::Number, "Gaussian column"),
            (ColumnType::Binned, "binned column"),
            (ColumnType::Date, "Gaussian date"),
            (ColumnType::Flag, "Bernoulli column"),
            (ColumnType::Category, "categorical column"),
            (ColumnType::Count, "count column"),
            (ColumnType::Text, "multinomial text"),
        ];
        let reason = match self.kind {
            _ if recipe.binarize.is_some() => "since a threshold is set".into(),
            ModelKind::Multinomial => "since the feature is text".into(),
            ModelKind::Robinson => "since the rows are mail".into(),
            ModelKind::Bernoulli => "since the table is mostly zeros and never negative".into(),
            _ => format!(
                "with {}",
                kinds.into_iter().filter_map(count).collect::<Vec<_>>().join(", ")
            ),
        };
        let mut notes = Vec::new();
        if recipe.kind == ModelKind::Auto && !recipe.is_refined() {
            let binned = self.columns.iter().filter(|column| {
                column.kind == ColumnType::Binned && !typed.contains(&column.name)
            });
            let binned = listed(binned.map(|column| &*column.name));
            if binned.is_empty() {
                notes.push(format!(
                    "chose the {} model, {reason} (--model sets another)",
                    self.kind
                ));
            } else {
                notes.push(format!(
                    "chose the auto model, {reason} (--model mixed bins none, and so is another)"
                ));
                notes.push(format!("binned {binned}: no Gaussian fits where nine rows in ten hold one value, or a class has no spread (--type COL=number insists)"));
            }
        }
        if ![ModelKind::Auto, self.kind].contains(&recipe.kind) {
            notes.push(format!(
                "refined text is weighed by its {} counts, so that is the model, not {}",
                self.kind, recipe.kind
            ));
        }
        notes
    }

    fn notes_on_text(&self, recipe: &Recipe, census: &Census) -> Vec<String> {
        let mut notes = Vec::new();
        for (text, column) in self.columns.iter().filter(|column| column.kind.is_text()).enumerate()
        {
            if recipe.is_refined() && census.is_numbered(text) {
                notes.push(format!("the texts of {} differ only in their numbers, as names of rows do; a model could learn the order of the file from them (--ignore leaves the column out)", quoted(&column.name)));
            }
        }
        if recipe.set_tokens().is_none() && self.tokens.contains(&Tokens::Unicode) {
            notes.push("the text is mostly in a script without spaces, so it is cut into characters and pairs (--tokens unicode; --tokens sets another)".into());
        }
        let unmatchable = self
            .tokens
            .first()
            .map(|&tokens| listed(recipe.words(tokens).unmatchable()))
            .unwrap_or_default();
        if !unmatchable.is_empty() {
            notes.push(format!("these stop words or fixed words can never match, since no text is cut into them: {unmatchable}"));
        }
        notes
    }
}
