//! Models that were fitted in Rust, as classifiers.

use std::fmt::Display;

use super::Classifier;
use crate::{
    error::{Error, Result, expect_length, expect_same, expect_width},
    family::{Family, Role},
    input::{Class, ColumnType, Names, Schema, Table},
    model::{Model, NaiveBayes, TextModel},
    tally::{Columns, Field, Label},
};

impl Classifier {
    /// A model that was fitted in Rust, plain or refined, to save for the command. Its columns are named as its
    /// features were, the label `label`, and each class and category code as it prints.
    ///
    /// # Errors
    ///
    /// If two features or two classes have one name.
    pub fn from_model<F: Family, L: Label + Display, const REFINED: bool>(
        model: &NaiveBayes<F, L, REFINED>,
    ) -> Result<Self> {
        let model = &model.model;
        let field = model.fields().main();
        let name = |column: usize| {
            field.names().get(column).cloned().unwrap_or_else(|| format!("column {}", column + 2))
        };
        let kind = |column| match field.tally.layout.role(column) {
            Role::Category => ColumnType::Category,
            _ => ColumnType::Number,
        };
        let mut schema = Schema::of_columns(
            "label",
            (0..field.tally.width).map(|column| (name(column), kind(column))),
        );
        schema.has_header = !field.names().is_empty();
        Self::of_typed(model, schema, L::to_string, |_, code| Some(code.to_string()))
    }

    /// A model that was fitted on rows of `table`, with the names of the table's columns,
    /// categories and classes. Its labels are indices, or the names that [`Table::named`] gives.
    ///
    /// # Errors
    ///
    /// If the model has other columns, or takes categories for numbers.
    pub fn from_table_model<F: Family, L: Label + Display, const REFINED: bool>(
        model: &NaiveBayes<F, L, REFINED>,
        table: &Table,
    ) -> Result<Self> {
        let model = &model.model;
        let field = model.fields().main();
        let mut schema = table.schema.clone();
        expect_width(field.tally.width, schema.columns.len())?;
        field.expect_names(&schema.feature_names())?;
        for (index, column) in schema.columns.iter_mut().enumerate() {
            match (column.kind, field.tally.layout.role(index)) {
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
        Self::of_typed(model, schema, class, category)
    }

    /// A model of text that was fitted in Rust. Its columns are named `label` and `text`.
    ///
    /// # Errors
    ///
    /// If two classes have one name, or the tokenizer is a function of your own.
    pub fn from_text_model<F: Family, L: Label + Display, const REFINED: bool>(
        model: &TextModel<F, L, REFINED>,
    ) -> Result<Self> {
        let model = &model.of_words.model;
        if model
            .fields()
            .all
            .iter()
            .filter_map(Field::words)
            .any(|words| words.params.custom.is_some())
        {
            return Err(Error::parameter(
                "tokenizer",
                "a function",
                "one of `Tokens`, which can be saved",
            ));
        }
        let schema = Schema::of_columns("label", [("text".into(), ColumnType::Text)].into_iter());
        Self::of_typed(model, schema, L::to_string, |_, _| None)
    }

    /// `class` and `category` give the names.
    fn of_typed<L: Label>(
        typed: &Model<L>,
        mut schema: Schema,
        class: impl Fn(&L) -> String,
        category: impl Fn(usize, f64) -> Option<String>,
    ) -> Result<Self> {
        let classes: Vec<String> = typed.classes().iter().map(&class).collect();
        schema.keep_case |=
            Names::new(false, classes.iter().map(String::as_str)).names().len() < classes.len();
        let mut model = typed.clone().relabel(|label| Class::new(&class(label)));
        let mut categories = Vec::new();
        let mut codes = Vec::new();
        for column in 0..schema.cells().len() {
            let own = typed.fields().main().tally.categories(column);
            let names: Vec<String> =
                own.iter().filter_map(|&code| category(column, code)).collect();
            categories.push(Names::new(schema.keep_case, names.iter().map(String::as_str)));
            expect_length("names of categories", own.len(), categories[column].names().len())?;
            schema.columns[column].categories.clear();
            codes.push(own);
        }
        let coded: Vec<usize> =
            (0..codes.len()).filter(|&column| !codes[column].is_empty()).collect();
        model.recode(&coded, &|column, code| {
            codes[column].partition_point(|&known| known < code) as f64
        });
        if let Some(cells) = model.fields_mut().cells_mut() {
            cells.columns = Columns::named(schema.cell_names());
        }
        let kind = model.fields().main().tally.layout.name().parse()?;
        let classifier = Self::assemble(schema, kind, model, &categories)?;
        classifier.check()?;
        Ok(classifier)
    }
}
