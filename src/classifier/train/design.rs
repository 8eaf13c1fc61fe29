//! From a recipe and what the rows have decided to a design, with nothing left open.

use super::{Choice, Recipe};
use crate::{
    classifier::ModelKind,
    error::{Error, Result},
    family::Layout,
    input::{Class, ColumnType, Log, Schema},
    math::smoothing::Smoothing,
    model::Design,
    tally::{Columns, Field, Priors, Words},
    words::{Tokens, VectorizerParams},
};

impl Recipe {
    /// The schema has the columns of the choice.
    pub(crate) fn design(
        &self,
        &Choice { kind, ref tokens, .. }: &Choice,
        schema: &Schema,
        log: &Log,
    ) -> Result<Design<Class>> {
        let has_words =
            self.vectorizer.as_ref().is_some_and(|words| *words != VectorizerParams::default());
        if (has_words || self.tokens.is_some()) && schema.texts().is_empty() {
            return Err(log.error(
                None,
                None,
                "options for text are set, but no column is read as text; name one with --text",
            ));
        }
        let mut fields = self.blank_fields(kind, tokens, schema)?;
        let families: Vec<Layout> = fields.iter().map(|field| field.tally.layout.clone()).collect();
        self.expect_all_used(kind, schema, &families)?;
        if let Some(threshold) = self.binarize {
            expect_to_split_flags(threshold, schema, log)?;
        }
        for field in &mut fields {
            if let Some(threshold) = self.binarize.or(self.flag_threshold) {
                field.tally.layout.set_threshold(Some(threshold));
            }
            field.tally.layout.check(Some(schema.columns.len()))?;
        }
        let last = &families[families.len() - 1];
        let defaults = last.default_smoothing();
        let smoothing = Smoothing {
            alpha: self.alpha.unwrap_or(defaults.alpha),
            var_smoothing: self.var_smoothing.unwrap_or(defaults.var_smoothing),
            shared_variance_floor: self.shared_variance_floor,
        };
        let priors = self.priors.clone().unwrap_or(
            if last.has_uniform_priors() && !(schema.is_mail() && self.is_refined()) {
                Priors::Uniform
            } else {
                Priors::Frequencies
            },
        );
        smoothing.check().and(priors.check())?;
        Ok(Design { fields, smoothing, priors, refinement: self.refinement() })
    }

    /// `tokens` are those of each text.
    fn blank_fields(
        &self,
        kind: ModelKind,
        tokens: &[Tokens],
        schema: &Schema,
    ) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        if !schema.cells().is_empty() {
            let layout = kind.of_cells(schema).layout(schema.cells());
            fields.push(Field::blank(Columns::named(schema.cell_names()), &layout));
        }
        let is_refined_mail = self.is_refined() && schema.is_mail();
        let family = if self.is_refined() && kind != ModelKind::Bernoulli && !is_refined_mail {
            ModelKind::Multinomial
        } else {
            kind.of_texts(schema)
        };
        for (text, &tokens) in tokens.iter().enumerate() {
            let words = self.words(tokens);
            words.check()?;
            let cuts = match self.is_refined() {
                true if is_refined_mail => words.for_refined_mail(),
                true => words.for_refinement(),
                false => vec![words],
            };
            for params in cuts {
                let columns = Columns::Words(Words::new(text, params));
                fields.push(Field::blank(columns, &family.layout(&[])));
            }
        }
        Ok(fields)
    }

    fn expect_all_used(&self, kind: ModelKind, schema: &Schema, families: &[Layout]) -> Result<()> {
        let has_alpha = !self.is_refined() && families.iter().any(Layout::has_alpha);
        let has_floor = !self.is_refined() && families.iter().any(Layout::has_variance_floor);
        let name_of_model =
            if self.is_refined() { format!("refined {kind}") } else { kind.to_string() };
        let text = |value: Option<f64>| value.map(|value| value.to_string());
        for (name, value, is_used) in [
            ("alpha", text(self.alpha), has_alpha),
            ("var_smoothing", text(self.var_smoothing), has_floor),
            ("shared_variance_floor", self.shared_variance_floor.then(|| "true".into()), has_floor),
            ("pairs", self.no_pairs.then(|| "false".into()), !schema.cells().is_empty()),
            ("binarize", text(self.binarize), kind == ModelKind::Bernoulli),
        ] {
            if let (Some(value), false) = (value, is_used) {
                return Err(Error::parameter(
                    name,
                    value,
                    format!("none, since the {name_of_model} model does not use it"),
                ));
            }
        }
        Ok(())
    }
}

pub(crate) fn expect_to_split_flags(threshold: f64, schema: &Schema, log: &Log) -> Result<()> {
    match schema.columns.iter().find(|column| column.kind == ColumnType::Flag) {
        Some(flag) if !(0.0..1.0).contains(&threshold) => Err(log.error(
            None,
            Some(&flag.name),
            format!("--binarize {threshold} cannot tell yes (1) from no (0)"),
        )),
        _ => Ok(()),
    }
}
