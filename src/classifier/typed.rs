//! Models that were fitted in Rust, as classifiers.

use std::fmt::Display;

use super::{
    Classifier,
    field::{Field, Fields, Words},
    recipe::Blueprint,
};
use crate::{
    engine::{Family, Role},
    error::{Error, Result, expect_length, expect_same, expect_width},
    input::{Class, ColumnType, Names, Schema, Table},
    model::{NaiveBayes, Priors},
    refine::{Refined, RefinedText, Tables},
    tally::{AnyTally, Label},
    text::TextModel,
};

fn field<F: Family, L: Label>(model: &NaiveBayes<F, L>, words: Option<Words>) -> Field {
    Field {
        words,
        tally: <dyn AnyTally>::new(model.params.family.clone(), model.tally.counts.clone()),
    }
}

impl Classifier {
    /// A model that was fitted in Rust, to save for the command. Its columns are named as its
    /// features were, the label `label`, and each class and category code as it prints.
    ///
    /// # Errors
    ///
    /// If two features or two classes have one name.
    pub fn from_model<F: Family, L: Label + Display>(model: &NaiveBayes<F, L>) -> Result<Self> {
        Self::of_matrix(model, None)
    }

    /// A model that was fitted on rows of `table`, with the names of the table's columns,
    /// categories and classes. Its labels are indices, or the names that [`Table::named`] gives.
    ///
    /// # Errors
    ///
    /// If the model has other columns, or takes categories for numbers.
    pub fn from_table_model<F: Family, L: Label + Display>(
        model: &NaiveBayes<F, L>,
        table: &Table,
    ) -> Result<Self> {
        Self::of_table(model, None, table)
    }

    /// A model of text that was fitted in Rust. Its columns are named `label` and `text`.
    ///
    /// # Errors
    ///
    /// If two classes have one name, or the tokenizer is a function of your own.
    pub fn from_text_model<F: Family, L: Label + Display>(model: &TextModel<F, L>) -> Result<Self> {
        Self::of_text(std::slice::from_ref(model), None)
    }

    /// [`from_model`](Self::from_model) for a refined model or, with the table that it was fitted
    /// on, [`from_table_model`](Self::from_table_model).
    ///
    /// # Errors
    ///
    /// As those.
    pub fn from_refined_model<F: Family, L: Label + Display>(
        model: &Refined<F, L>,
        table: Option<&Table>,
    ) -> Result<Self> {
        match table {
            Some(table) => Self::of_table(&model.plain, Some(&model.tables), table),
            None => Self::of_matrix(&model.plain, Some(&model.tables)),
        }
    }

    /// [`from_text_model`](Self::from_text_model) for a refined model.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn from_refined_text<L: Label + Display>(model: &RefinedText<L>) -> Result<Self> {
        Self::of_text(&model.fields, Some(&model.tables))
    }

    fn of_matrix<F: Family, L: Label + Display>(
        model: &NaiveBayes<F, L>,
        refined: Option<&Tables>,
    ) -> Result<Self> {
        let name = |column: usize| {
            model
                .feature_names()
                .get(column)
                .cloned()
                .unwrap_or_else(|| format!("column {}", column + 2))
        };
        let kind = |column| match model.params.family.role(column) {
            Role::Category => ColumnType::Category,
            _ => ColumnType::Number,
        };
        let mut schema = Schema::of_columns(
            "label",
            (0..model.n_features()).map(|column| (name(column), kind(column))),
        );
        schema.has_header = !model.feature_names().is_empty();
        Self::of_typed(model, schema, vec![field(model, None)], refined, L::to_string, |_, code| {
            Some(code.to_string())
        })
    }

    fn of_table<F: Family, L: Label + Display>(
        model: &NaiveBayes<F, L>,
        refined: Option<&Tables>,
        table: &Table,
    ) -> Result<Self> {
        let mut schema = table.schema.clone();
        expect_width(model.n_features(), schema.columns.len())?;
        model.joint_names(&schema.feature_names(), 0)?;
        for (index, column) in schema.columns.iter_mut().enumerate() {
            match (column.kind, model.params.family.role(index)) {
                (ColumnType::Category, role) => {
                    expect_same("what a column of categories is taken for", &Role::Category, &role)?
                }
                (_, Role::Category) => column.kind = ColumnType::Category,
                _ => {}
            }
        }
        let is_index = std::any::type_name::<L>() == std::any::type_name::<usize>();
        let class = |label: &L| {
            let name = label.to_string();
            name.parse()
                .ok()
                .and_then(|index: usize| table.classes.get(index))
                .filter(|_| is_index)
                .map_or(name, String::clone)
        };
        let category = |column: usize, code: f64| match table.schema.columns[column].kind {
            ColumnType::Category => {
                table.schema.columns[column].categories.get(code as usize).cloned()
            }
            ColumnType::Flag => Some(if code > 0.0 { "yes" } else { "no" }.into()),
            _ => Some(code.to_string()),
        };
        Self::of_typed(model, schema, vec![field(model, None)], refined, class, category)
    }

    /// Each of `models` cuts the same text in its own way.
    fn of_text<F: Family, L: Label + Display>(
        models: &[TextModel<F, L>],
        refined: Option<&Tables>,
    ) -> Result<Self> {
        if models.iter().any(|model| model.vectorizer.custom.is_some()) {
            return Err(Error::parameter(
                "tokenizer",
                "a function",
                "one of `Tokens`, which can be saved",
            ));
        }
        let schema = Schema::of_columns("label", [("text".into(), ColumnType::Text)].into_iter());
        let fields = models.iter().map(|TextModel { vectorizer, vocabulary, model }| {
            field(
                model,
                Some(Words { text: 0, params: vectorizer.clone(), vocabulary: vocabulary.clone() }),
            )
        });
        Self::of_typed(
            models[0].model(),
            schema,
            fields.collect(),
            refined,
            L::to_string,
            |_, _| None,
        )
    }

    /// `class` and `category` give the names, and `model` the classes and the parameters.
    fn of_typed<F: Family, L: Label>(
        model: &NaiveBayes<F, L>,
        mut schema: Schema,
        mut fields: Vec<Field>,
        refined: Option<&Tables>,
        class: impl Fn(&L) -> String,
        category: impl Fn(usize, f64) -> Option<String>,
    ) -> Result<Self> {
        let (params, classes) =
            (&model.params, model.classes().iter().map(&class).collect::<Vec<_>>());
        let (tally, mut categories) = (&mut fields[0].tally, Vec::new());
        for column in 0..schema.cells().len() {
            let codes = tally.categories(column);
            let names: Vec<String> =
                codes.iter().filter_map(|&code| category(column, code)).collect();
            categories.push(Names::new(schema.keep_case, names.iter().map(String::as_str)));
            expect_length("names of categories", codes.len(), categories[column].names().len())?;
            tally.recode(column, &|code| codes.partition_point(|&known| known < code) as f64);
            schema.columns[column].categories.clear();
        }
        schema.keep_case |=
            Names::new(false, classes.iter().map(String::as_str)).names().len() < classes.len();
        let priors = match &params.priors {
            Priors::Frequencies => Priors::Frequencies,
            Priors::Uniform => Priors::Uniform,
            Priors::Given(priors) => Priors::Given(
                priors.iter().map(|(label, prior)| (Class::new(&class(label)), *prior)).collect(),
            ),
        };
        let counted = Fields { classes: (0..classes.len()).collect(), fields };
        let blueprint = Blueprint {
            kind: F::NAME.parse()?,
            blank: Fields { classes: Vec::new(), fields: Vec::new() },
            smoothing: params.smoothing,
            priors,
            has_open_tokens: false,
            refinement: None,
        };
        let mut classifier = Self::assemble(schema, blueprint, counted, &classes, &categories)?;
        if let Some(tables) = refined {
            let mut order: Vec<usize> = (0..classes.len()).collect();
            order.sort_by_cached_key(|&old| Class::new(&classes[old]));
            let names: Vec<Names> =
                (0..categories.len()).map(|column| classifier.schema.categories(column)).collect();
            let code = |column: usize, old| {
                category(column, old)
                    .and_then(|name| names[column].get(&name))
                    .map_or(f64::NAN, |code| code as f64)
            };
            classifier.refined = Some(tables.renumbered(&order, code).into());
        }
        classifier.check().map(|()| classifier)
    }
}
