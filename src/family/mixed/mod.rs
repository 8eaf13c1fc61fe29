//! Mixed naive Bayes: each column has its own family, and their log-likelihoods add up.

mod parts;

use self::parts::{Part, Parts, each_part};
use super::{Bernoulli, Binned, Categorical, Gaussian, Multinomial};
use crate::{
    engine::{Domain, Engine, Family, Fault, LabelledRows, Role, Scorer, Source, Suspect},
    error::{Error, Result, expect_index},
    kernels::sum::{SumScorer, block_rows},
    rows::Tile,
};

/// The family of [`MixedNb`](crate::MixedNb).
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Mixed {
    // Each list is sorted. A column in none of them is Gaussian.
    pub(crate) bernoulli: Vec<usize>,
    pub(crate) categorical: Vec<usize>,
    pub(crate) multinomial: Vec<Vec<usize>>,
    pub(crate) presence: Bernoulli,
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) binned: Vec<usize>,
}

impl Mixed {
    fn named_groups(&self) -> impl Iterator<Item = &Vec<usize>> {
        [&self.bernoulli, &self.categorical, &self.binned].into_iter().chain(&self.multinomial)
    }

    fn named_columns(&self) -> Vec<usize> {
        let mut named: Vec<usize> = self.named_groups().flatten().copied().collect();
        named.sort_unstable();
        named
    }

    fn gaussian_columns(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        let named = self.named_columns();
        (0..width).filter(move |column| named.binary_search(column).is_err())
    }
}

impl Family for Mixed {}

impl Domain for Mixed {
    fn objection(&self, column: usize, value: f64) -> Option<&'static str> {
        match self.role(column) {
            Role::Presence(_) => self.presence.objection(column, value),
            Role::Count(_) => Multinomial {}.objection(column, value),
            Role::Number | Role::Category => Gaussian {}.objection(column, value),
        }
    }
}

impl Engine for Mixed {
    const NAME: &'static str = "mixed";
    const HAS_VARIANCE_FLOOR: bool = true;
    type Stats = Parts;

    fn check(&self, width: Option<usize>) -> Result<()> {
        let named = self.named_columns();
        if let Some(pair) = named.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::parameter(
                "columns",
                format!("column {} twice", pair[0]),
                "one family for each column",
            ));
        }
        if let Some(group) = self.named_groups().find(|group| !group.is_sorted()) {
            return Err(Error::parameter("columns", format!("{group:?}"), "ascending order"));
        }
        if let (Some(&last), Some(width)) = (named.last(), width) {
            expect_index("column", last, width)?;
        }
        self.presence.check(None)
    }

    fn threshold_mut(&mut self) -> Option<&mut Option<f64>> {
        self.presence.threshold_mut()
    }

    fn is_binned(&self, column: usize) -> bool {
        self.binned.binary_search(&column).is_ok()
    }

    fn role(&self, column: usize) -> Role {
        let is_in = |columns: &Vec<usize>| columns.binary_search(&column).is_ok();
        if is_in(&self.bernoulli) {
            self.presence.role(column)
        } else if is_in(&self.categorical) {
            Role::Category
        } else {
            self.multinomial.iter().position(is_in).map_or(Role::Number, Role::Count)
        }
    }

    fn empty(&self, classes: usize, width: usize) -> Parts {
        Parts {
            gaussian: Part::new(Gaussian {}, classes, self.gaussian_columns(width).collect()),
            bernoulli: Part::new(self.presence, classes, self.bernoulli.clone()),
            categorical: Part::new(Categorical {}, classes, self.categorical.clone()),
            binned: Part::binned(classes, self.binned.clone()),
            multinomial: self
                .multinomial
                .iter()
                .map(|columns| Part::new(Multinomial {}, classes, columns.clone()))
                .collect(),
        }
    }

    fn observe(&self, stats: &mut Parts, batch: LabelledRows) -> Suspect {
        let mut copy = Tile::default();
        let mut suspect = false;
        for (rows, tile) in
            batch.matrix.blocks(block_rows(batch.matrix, stats.bernoulli.stats.counts.shape().0))
        {
            let (mut upcoming, _) = tile.following();
            each_part!(self => &mut *stats, |family, part| if !part.columns.is_empty() {
                suspect |= family.observe(&mut part.stats, batch.part(rows.clone(), copy.gather_columns(tile, &part.columns, &mut upcoming)));
            });
        }
        suspect
    }

    fn verify(&self, stats: &Parts, weights: &[f64], width: usize) -> Result<(), Fault> {
        let named = [&stats.bernoulli.columns, &stats.categorical.columns, &stats.binned.columns]
            .into_iter()
            .chain(stats.multinomial.iter().map(|part| &part.columns));
        if !named.eq(self.named_groups())
            || !self.gaussian_columns(width).eq(stats.gaussian.columns.iter().copied())
        {
            return Err(Fault::Shape);
        }
        each_part!(self => stats, |family, part| {
            family.verify(&part.stats, weights, part.columns.len()).map_err(|fault| part.locate(fault))?
        });
        Ok(())
    }

    fn compile(&self, source: Source<Parts>) -> Box<dyn Scorer> {
        let weights = source.weights;
        let smoothing = source.smoothing;
        let mut parts = Vec::new();
        each_part!(self => source.stats, |family, part| if !part.columns.is_empty() {
            let source = Source { stats: &part.stats, weights, width: part.columns.len(), smoothing, kept: None };
            parts.push((part.columns.clone(), family.compile(source)));
        });
        Box::new(SumScorer::new(weights.len(), parts))
    }
}
