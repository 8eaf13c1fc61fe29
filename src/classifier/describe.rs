//! What a classifier is and has learned.

use std::fmt::{self, Display};

use serde::Serialize;

use super::{Classifier, ModelKind};
use crate::{
    display::{Table, printable, short},
    engine::Role,
    error::Result,
    input::{Class, Column, ColumnType, listed},
    model::{
        Contribution,
        evidence::{keep_strongest, most_telling},
    },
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
    /// The features, with those of text last.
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
    ///
    /// # Errors
    ///
    /// None for a model that was trained or loaded.
    pub fn describe(&self, top: usize) -> Result<Description> {
        let (fields, weights) = (&self.counted.fields, self.counted.class_weights());
        let classes =
            self.classes().iter().zip(weights).zip(self.log_priors()?).zip(self.top_features(top));
        let describe =
            |(((class, rows), prior), top_features): (((&Class, &f64), f64), _)| ClassDescription {
                class: class.clone(),
                rows: rows.round() as u64,
                prior: prior.exp(),
                top_features,
            };
        Ok(Description {
            model: self.kind,
            rows: self.rows(),
            features: self.features(),
            parameters: Setting::of(
                fields.iter().map(|field| &*field.tally),
                self.smoothing,
                &self.priors,
            ),
            shared_variance_floor: self.smoothing.shared_variance_floor,
            vectorizer: fields.iter().find_map(|field| Some(field.words.as_ref()?.params.clone())),
            label: self.schema.label.clone(),
            columns: self.schema.columns.clone(),
            classes: classes.map(describe).collect(),
        })
    }

    /// For each class, from all fields.
    fn top_features(&self, top: usize) -> Vec<Vec<Contribution>> {
        let (mut all, weights) =
            (vec![Vec::new(); self.classes().len()], self.counted.class_weights());
        for (index, (field, scorer)) in self.counted.fields.iter().zip(self.scorers()).enumerate() {
            let of_classes =
                most_telling(&**scorer, field.tally.width(), weights, 0..weights.len(), top);
            for (features, clues) in all.iter_mut().zip(of_classes) {
                let relation =
                    |column| (field.tally.role(column) == Role::Number).then_some("near");
                features.extend(
                    clues.into_iter().map(|clue| self.named(index, clue, relation(clue.column))),
                );
            }
        }
        all.iter_mut()
            .for_each(|features| keep_strongest(features, top, |feature| feature.log_odds));
        all
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = if self.columns.iter().all(|column| column.kind.is_text()) {
            "words"
        } else {
            "features"
        };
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
        for kind in [
            ColumnType::Text,
            ColumnType::Number,
            ColumnType::Binned,
            ColumnType::Date,
            ColumnType::Count,
            ColumnType::Flag,
        ] {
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
