//! What a classifier is and has learned.

use std::fmt::{self, Display};

use serde::Serialize;

use super::{
    Classifier, ModelKind,
    body::{Body, Member, each_body},
};
use crate::{
    display::{Table, printable, short},
    error::Result,
    input::{Class, Column, ColumnType, listed},
    model::Contribution,
    text::VectorizerParams,
    validate::Setting,
};

/// A classifier's parameters, columns and classes. It prints as tables.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The family.
    pub model: ModelKind,
    /// The number of rows that it has learned.
    pub rows: u64,
    /// The number of features, or of words.
    pub features: usize,
    /// The smoothing, threshold and priors.
    pub parameters: Setting<Class>,
    /// Whether all Gaussian columns get the floor of the one with the largest variance.
    pub shared_variance_floor: bool,
    /// How text is cut into words, in a model of text.
    pub vectorizer: Option<VectorizerParams>,
    /// The name of the label column.
    pub label: String,
    /// The features, or the one column of text.
    pub columns: Vec<Column>,
    /// Each class.
    pub classes: Vec<ClassDescription>,
}

/// One class of a [`Description`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassDescription {
    /// Its label.
    pub class: Class,
    /// The number of its rows.
    pub rows: u64,
    /// Its prior probability.
    pub prior: f64,
    /// Its [`top_features`](crate::NaiveBayes::top_features), with their values in their names.
    pub top_features: Vec<Contribution>,
}

impl Classifier {
    /// Describes the model, with up to `top` telling features for each class.
    pub fn describe(&self, top: usize) -> Result<Description> {
        each_body!(&self.body, body => self.describe_body(body, top))
    }

    fn describe_body<F: Member>(&self, body: &Body<F>, top: usize) -> Result<Description> {
        let model = body.model();
        let named = |feature: Contribution| {
            let is_gaussian = match self.kind() {
                ModelKind::Mixed => self.schema.columns[feature.column].kind == ColumnType::Number,
                kind => kind == ModelKind::Gaussian,
            };
            self.with_value(feature, Some(if is_gaussian { "near" } else { "" }))
        };
        let describe = |((class, &rows), prior): ((&Class, &f64), f64)| {
            let top_features = model.top_features(class, top)?.into_iter().map(named).collect();
            Ok(ClassDescription { class: class.clone(), rows: rows as u64, prior, top_features })
        };
        Ok(Description {
            model: self.kind(),
            rows: self.rows(),
            features: model.n_features(),
            parameters: Setting::of(&model.params.clone().into()),
            shared_variance_floor: model.params.smoothing.shared_variance_floor,
            vectorizer: body.vectorizer().cloned(),
            label: self.schema.label.clone(),
            columns: self.schema.columns.clone(),
            classes: model
                .classes()
                .iter()
                .zip(model.class_weights())
                .zip(model.class_priors())
                .map(describe)
                .collect::<Result<_>>()?,
        })
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = if self.vectorizer.is_some() { "words" } else { "features" };
        writeln!(
            f,
            "{} model of {}: {} rows, {} {features}",
            self.model,
            printable(&self.label),
            self.rows,
            self.features
        )?;
        writeln!(
            f,
            "{}{}",
            printable(&self.parameters),
            if self.shared_variance_floor { ", shared variance floor" } else { "" }
        )?;
        self.vectorizer.iter().try_for_each(|vectorizer| writeln!(f, "{vectorizer}"))?;
        let mut classes = Table::new(["class", "rows", "prior"]);
        self.classes.iter().for_each(|class| {
            classes.row(&class.class, [class.rows.to_string(), format!("{:.4}", class.prior)])
        });
        write!(f, "\n{classes}")?;
        for kind in [ColumnType::Text, ColumnType::Number, ColumnType::Count, ColumnType::Flag] {
            let names: Vec<String> = self
                .columns
                .iter()
                .filter(|column| column.kind == kind)
                .map(|column| printable(&column.name))
                .collect();
            if !names.is_empty() {
                write!(f, "\n{kind} columns ({}): {}", names.len(), names.join(", "))?;
            }
        }
        for column in self.columns.iter().filter(|column| column.kind == ColumnType::Category) {
            write!(
                f,
                "\ncategory column {}: {}",
                printable(&column.name),
                listed(column.categories.iter().map(String::as_str))
            )?;
        }
        for class in self.classes.iter().filter(|class| !class.top_features.is_empty()) {
            let mut table = Table::new([
                format!("most telling for {}", class.class),
                "log-likelihood ratio".into(),
            ]);
            let number = |odds: f64| if odds < 1e4 { format!("{odds:.2}") } else { short(odds) };
            class
                .top_features
                .iter()
                .for_each(|feature| table.row(&feature.name, [number(feature.log_odds)]));
            write!(f, "\n\n{}", table.to_string().trim_end())?;
        }
        Ok(())
    }
}
