//! What a classifier is and has learned.

use std::fmt::{self, Display};

use serde::Serialize;

use super::{Classifier, ModelKind};
use crate::{
    display::{TextTable, printable},
    engine::Role,
    error::Result,
    input::{Class, Column, ColumnType, listed},
    model::{
        Contribution,
        evidence::{keep_strongest, most_telling},
    },
    numbers::short,
    refine::Effect,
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
    /// Whether the model is refined. It then uses no smoothing.
    pub refined: bool,
    /// For a refined model: what its most important columns contribute across their ranges.
    pub effects: Vec<Effect>,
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
            refined: self.is_refined(),
            effects: self
                .refined
                .iter()
                .flat_map(|tables| tables.effects(|column, span| self.named_span(column, span)))
                .take(top)
                .collect(),
        })
    }

    /// For each class, from all fields.
    fn top_features(&self, top: usize) -> Vec<Vec<Contribution>> {
        let (mut all, weights) =
            (vec![Vec::new(); self.classes().len()], self.counted.class_weights());
        if let Some(tables) = &self.refined {
            let mut clues = vec![Vec::new(); all.len()];
            tables.for_each_clue(|evidence, value, shifts| {
                for (clues, &shift) in
                    clues.iter_mut().zip(shifts).filter(|(_, shift)| **shift > 1e-6)
                {
                    clues.push((evidence, value, shift));
                    (clues.len() / 4 > top).then(|| keep_strongest(clues, top, |clue| clue.2));
                }
            });
            clues.iter_mut().for_each(|clues| keep_strongest(clues, top, |clue| clue.2));
            let named = |(evidence, value, shift)| self.named_evidence(evidence, value, shift);
            return clues.into_iter().map(|clues| clues.into_iter().map(named).collect()).collect();
        }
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
        self.vectorizer.iter().try_for_each(|vectorizer| writeln!(f, "{vectorizer}"))?;
        let mut classes = TextTable::new(["class", "rows", "prior"]);
        self.classes.iter().for_each(|class| {
            classes.row(&class.class, [class.rows.to_string(), format!("{:.4}", class.prior)])
        });
        write!(f, "\n{classes}")?;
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
        for class in self.classes.iter().filter(|class| !class.top_features.is_empty()) {
            let mut table = TextTable::new([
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
