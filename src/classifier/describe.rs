//! What a classifier is and has learned.

use std::fmt::{self, Display};

use serde::Serialize;

use super::{
    Classifier, ModelKind, Provenance,
    naming::{Number, span_in_words},
};
use crate::{
    input::{Class, Column, ColumnType, listed},
    model::{Contribution, Rule},
    numbers::short,
    report::table::{TextTable, printable},
    tally::{Effect, Field},
    validate::Setting,
    words::VectorizerParams,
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
    /// Whether the model is refined. It then uses no smoothing.
    pub refined: bool,
    /// For a refined model: what its most important columns contribute across their ranges.
    pub effects: Vec<Effect>,
    /// How it decides.
    pub rule: Rule<Class>,
    /// How it was trained, if the model says.
    pub trained: Option<Provenance>,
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
    pub fn describe(&self, top: usize) -> Description {
        let scorer = self.model.scorer();
        let telling = scorer.most_telling(0..self.classes().len(), top);
        let priors = self.model.class_priors();
        let describe = |(index, class): (usize, &Class)| ClassDescription {
            class: class.clone(),
            rows: self.fields().class_weights()[index].round() as u64,
            prior: priors[index],
            top_features: self.named(&telling[index], Number::Telling),
        };
        let name = |column: usize| self.schema.columns[column].name.clone();
        let mut effects = scorer.effects(&name, &|span| span_in_words(&self.schema, span));
        effects.truncate(top);
        let fields = &self.fields().all;
        let smoothing = self.model.smoothing();
        Description {
            model: self.kind,
            rows: self.rows(),
            features: self.fields().width(),
            parameters: Setting::of(&self.model.design()),
            shared_variance_floor: smoothing.shared_variance_floor,
            vectorizer: fields.iter().find_map(Field::words).map(|words| words.params.clone()),
            label: self.schema.label.clone(),
            columns: self.schema.columns.clone(),
            classes: self.classes().iter().enumerate().map(describe).collect(),
            refined: self.is_refined(),
            rule: self.rule.clone(),
            trained: self.provenance.clone(),
            effects,
        }
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_head(f)?;
        self.write_columns(f)?;
        self.write_telling_features(f)?;
        self.write_effects(f)
    }
}

impl Description {
    fn write_head(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = if self.columns.iter().all(|column| column.kind.is_text()) {
            "words"
        } else {
            "features"
        };
        writeln!(
            f,
            "{}{} model of {}: {} rows, {} {features}",
            if self.refined { "refined " } else { "" },
            self.model,
            printable(&self.label),
            self.rows,
            self.features
        )?;
        writeln!(
            f,
            "{}{}",
            if self.refined {
                printable(format_args!("priors {}", self.parameters.priors))
            } else {
                printable(&self.parameters)
            },
            if self.shared_variance_floor { ", shared variance floor" } else { "" }
        )?;
        if let Some(vectorizer) = &self.vectorizer {
            writeln!(f, "{vectorizer}")?;
        }
        if let Some(Provenance { version, options }) = &self.trained {
            // A file of an earlier release lists only some options, so none does not mean the defaults.
            let options = if options.is_empty() {
                String::new()
            } else {
                format!(", with {}", options.join(" "))
            };
            writeln!(
                f,
                "{}",
                printable(format_args!("trained by linfa-tally version {version}{options}"))
            )?;
        }
        if self.rule != Rule::new() {
            writeln!(f, "rule: {}", printable(&self.rule))?;
        }
        let mut classes = TextTable::new(["class", "rows", "prior"]);
        for class in &self.classes {
            classes.row(&class.class, [class.rows.to_string(), format!("{:.4}", class.prior)]);
        }
        write!(f, "\n{classes}")
    }

    fn write_columns(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for kind in [
            ColumnType::Text,
            ColumnType::Mail,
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
        Ok(())
    }

    fn write_telling_features(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for class in self.classes.iter().filter(|class| !class.top_features.is_empty()) {
            let mut table = TextTable::new([
                format!("most telling for {}", class.class),
                "log-likelihood ratio".into(),
            ]);
            let number = |odds: f64| if odds < 1e4 { format!("{odds:.2}") } else { short(odds) };
            for feature in &class.top_features {
                table.row(&feature.name, [number(feature.log_odds)]);
            }
            write!(f, "\n\n{}", table.to_string().trim_end())?;
        }
        Ok(())
    }

    fn write_effects(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Of two classes, one says it all. Of many, the table would not fit a screen.
        let shown = if self.classes.len() == 2 { 1..2 } else { 0..self.classes.len().min(8) };
        for effect in &self.effects {
            let classes = self.classes[shown.clone()]
                .iter()
                .map(|class| format!("log-odds of {}", class.class));
            let mut table = TextTable::new(
                [format!("{} (importance {:.2})", effect.name, effect.importance), "rows".into()]
                    .into_iter()
                    .chain(classes),
            );
            for ((value, share), log_odds) in
                effect.values.iter().zip(&effect.shares).zip(&effect.log_odds).take(30)
            {
                table.row(
                    value,
                    [format!("{:.0}%", 100.0 * share)]
                        .into_iter()
                        .chain(log_odds[shown.clone()].iter().map(|odds| format!("{odds:+.2}"))),
                );
            }
            write!(f, "\n\n{}", table.to_string().trim_end())?;
        }
        Ok(())
    }
}
