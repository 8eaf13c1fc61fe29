//! Between classifiers and linfa: typed models become classifiers, and classifiers predictors.

use std::fmt::Display;

use linfa::traits::PredictInplace;
use ndarray::{Array1, ArrayBase, Data, Ix1, Ix2};

use super::{
    Classifier, PredictOptions,
    field::{Field, Fields, Words},
    recipe::Blueprint,
};
use crate::{
    engine::{Family, Role},
    error::{Error, Result, expect_length, expect_same, expect_width},
    input::{Class, ColumnType, Input, Names, Record, Schema, Table},
    math::posterior::winner,
    model::{NaiveBayes, Priors, or_panic},
    rows::{Element, sealed::Rows as _},
    tally::{AnyTally, Label},
    text::TextModel,
};

impl Classifier {
    /// A model that was fitted in Rust, to save for the command. Its columns are named as its
    /// features were, the label `label`, and each class and category code as it prints.
    ///
    /// # Errors
    ///
    /// If two features or two classes have one name.
    pub fn from_model<F: Family, L: Label + Display>(model: &NaiveBayes<F, L>) -> Result<Self> {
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
        Self::of_typed(model, schema, None, L::to_string, |_, code| Some(code.to_string()))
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
        Self::of_typed(model, schema, None, class, category)
    }

    /// A model of text that was fitted in Rust. Its columns are named `label` and `text`.
    ///
    /// # Errors
    ///
    /// If two classes have one name, or the tokenizer is a function of your own.
    pub fn from_text_model<F: Family, L: Label + Display>(model: &TextModel<F, L>) -> Result<Self> {
        if model.vectorizer.custom.is_some() {
            return Err(Error::parameter(
                "tokenizer",
                "a function",
                "one of `Tokens`, which can be saved",
            ));
        }
        let schema = Schema::of_columns("label", [("text".into(), ColumnType::Text)].into_iter());
        let words = Words {
            text: 0,
            params: model.vectorizer.clone(),
            vocabulary: model.vocabulary.clone(),
        };
        Self::of_typed(model.model(), schema, Some(words), L::to_string, |_, _| None)
    }

    fn of_typed<F: Family, L: Label>(
        model: &NaiveBayes<F, L>,
        mut schema: Schema,
        words: Option<Words>,
        class: impl Fn(&L) -> String,
        category: impl Fn(usize, f64) -> Option<String>,
    ) -> Result<Self> {
        let (params, classes) =
            (&model.params, model.classes().iter().map(&class).collect::<Vec<_>>());
        let mut tally = <dyn AnyTally>::new(params.family.clone(), model.tally.counts.clone());
        let mut categories = Vec::new();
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
        let counted =
            Fields { classes: (0..classes.len()).collect(), fields: vec![Field { words, tally }] };
        let blueprint = Blueprint {
            kind: F::NAME.parse()?,
            blank: Fields { classes: Vec::new(), fields: Vec::new() },
            smoothing: params.smoothing,
            priors,
            has_open_tokens: false,
            refinement: None,
        };
        let classifier = Self::assemble(schema, blueprint, counted, &classes, &categories)?;
        classifier.check().map(|()| classifier)
    }

    /// Reads a labelled file as linfa records for the [`predictor`](Self::predictor): with the
    /// model's columns, the codes of its categories, and its classes first.
    ///
    /// # Errors
    ///
    /// If the input cannot be read or lacks a column, or the model has a text.
    pub fn read_table(&self, input: &mut Input) -> Result<Table> {
        self.expect_no_text().and_then(|()| input.read_table_for(self.known()))
    }

    fn expect_no_text(&self) -> Result<()> {
        let refuse = |text: &crate::input::Column| {
            Err(Error::parameter(
                "records",
                "numbers",
                format!("`Record`s, since {:?} is text", text.name),
            ))
        };
        self.schema.texts().first().map_or(Ok(()), refuse)
    }

    /// The classifier behind linfa's `Predict`.
    pub fn predictor(self) -> Predictor {
        Predictor(self)
    }
}

/// A [`Classifier`] as a linfa predictor. It takes an array of strings or [`Record`]s, or a matrix
/// from [`Classifier::read_table`].
#[derive(Clone, Debug, PartialEq)]
pub struct Predictor(pub Classifier);

impl Predictor {
    /// linfa's `predict` on a matrix, with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// On the wrong width or an invalid value, or if the model has a text.
    pub fn try_predict<N: Element>(
        &self,
        records: &ArrayBase<impl Data<Elem = N>, Ix2>,
    ) -> Result<Array1<Class>> {
        self.0.expect_no_text()?;
        expect_width(self.0.columns().len(), records.ncols())?;
        let scores = self.0.score(&[records.matrix()])?;
        Ok(scores
            .rows()
            .into_iter()
            .map(|row| self.0.classes()[winner(&row.to_vec())].clone())
            .collect())
    }

    /// linfa's `predict` on strings or records, with an error in place of a panic.
    ///
    /// # Errors
    ///
    /// As [`Classifier::classify`].
    pub fn try_predict_records(
        &self,
        records: impl IntoIterator<Item = impl Into<Record>>,
    ) -> Result<Array1<Class>> {
        let mut classes = Vec::new();
        self.0.predict(&mut Input::from_records(records), &PredictOptions::new(), |row| {
            classes.push(row.class.clone());
            Ok(())
        })?;
        Ok(classes.into())
    }
}

/// # Panics
///
/// Where [`Predictor::try_predict`] returns an error.
impl<N: Element, D: Data<Elem = N>> PredictInplace<ArrayBase<D, Ix2>, Array1<Class>> for Predictor {
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<Class>) {
        *targets = or_panic(self.try_predict(records));
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<Class> {
        Array1::default(records.nrows())
    }
}

/// # Panics
///
/// Where [`Predictor::try_predict_records`] returns an error.
impl<D: Data<Elem: Clone + Into<Record>>> PredictInplace<ArrayBase<D, Ix1>, Array1<Class>>
    for Predictor
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix1>, targets: &mut Array1<Class>) {
        *targets = or_panic(self.try_predict_records(records.iter().cloned()));
    }

    fn default_target(&self, records: &ArrayBase<D, Ix1>) -> Array1<Class> {
        Array1::default(records.len())
    }
}
