//! The saved form of a layout and of its counts, as docs/model-file.md has it.
//!
//! Neither names its family, so each is read by a layout that has the same one.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Tally;
use crate::{
    error::{Error, Result},
    family::{Distribution, Layout},
    math::counts::{CategoryTable, Counts, Histograms, MomentTable, Sums},
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NoParameters {}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Presence {
    threshold: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NamedColumns {
    bernoulli: Vec<usize>,
    categorical: Vec<usize>,
    multinomial: Vec<Vec<usize>>,
    presence: Presence,
    #[serde(default)]
    binned: Vec<usize>,
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(threshold) = self.threshold() else {
            return NoParameters {}.serialize(serializer);
        };
        let presence = Presence { threshold };
        let mut named = self.named.iter().map(|(_, columns)| columns.clone());
        let (Some(bernoulli), Some(categorical), Some(binned)) =
            (named.next(), named.next(), named.next())
        else {
            return presence.serialize(serializer);
        };
        NamedColumns { bernoulli, categorical, multinomial: named.collect(), presence, binned }
            .serialize(serializer)
    }
}

/// A layout of the same family as `like`. It has not been checked.
pub fn read_layout<'de, D: Deserializer<'de>>(like: &Layout, from: D) -> Result<Layout, D::Error> {
    if like.threshold().is_none() {
        return NoParameters::deserialize(from).map(|_| like.clone());
    }
    if !like.is_mixed() {
        let Presence { threshold } = Presence::deserialize(from)?;
        return Ok(Distribution::Bernoulli { threshold }.into());
    }
    let columns = NamedColumns::deserialize(from)?;
    let mut named = vec![
        (Distribution::Bernoulli { threshold: columns.presence.threshold }, columns.bernoulli),
        (Distribution::Categorical, columns.categorical),
        (Distribution::Binned, columns.binned),
    ];
    named.extend(columns.multinomial.into_iter().map(|bag| (Distribution::Multinomial, bag)));
    Ok(Layout { main: like.main, named })
}

/// One block of a mixed model.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Block<C> {
    columns: Vec<usize>,
    stats: C,
}

impl<C> Block<C> {
    fn into_counts(self, counts: fn(C) -> Counts) -> (Vec<usize>, Counts) {
        (self.columns, counts(self.stats))
    }
}

/// It is written from borrowed [`Counts`], and read as the kind of counts that each block has.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Blocks<M, S, C, H> {
    gaussian: Block<M>,
    bernoulli: Block<S>,
    categorical: Block<C>,
    multinomial: Vec<Block<S>>,
    #[serde(default, bound(deserialize = "H: Default + Deserialize<'de>"))]
    binned: Block<H>,
}

/// Only the counts. The layout, the weights and the width are saved beside them.
impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [counts] = &self.blocks[..] {
            return counts.serialize(serializer);
        }
        let columns = self.layout.columns(self.width);
        let block =
            |block: usize| Block { columns: columns[block].clone(), stats: &self.blocks[block] };
        let [gaussian, bernoulli, categorical, binned] = [0, 1, 2, 3].map(block);
        let multinomial = (4..self.blocks.len()).map(block).collect();
        Blocks { gaussian, bernoulli, categorical, multinomial, binned }.serialize(serializer)
    }
}

/// The counts of each block, with the columns that a mixed model says they are of.
pub struct SavedCounts(Vec<(Vec<usize>, Counts)>);

impl From<Counts> for SavedCounts {
    fn from(counts: Counts) -> Self {
        Self(vec![(Vec::new(), counts)])
    }
}

impl SavedCounts {
    /// Counts of the same family as `like`.
    pub fn read<'de, D: Deserializer<'de>>(like: &Layout, from: D) -> Result<Self, D::Error> {
        if like.is_mixed() {
            let Blocks { gaussian, bernoulli, categorical, multinomial, binned } =
                Blocks::deserialize(from)?;
            let mut blocks = vec![
                gaussian.into_counts(Counts::Moments),
                bernoulli.into_counts(Counts::Sums),
                categorical.into_counts(Counts::Categories),
                binned.into_counts(Counts::Histograms),
            ];
            blocks.extend(multinomial.into_iter().map(|bag| bag.into_counts(Counts::Sums)));
            return Ok(Self(blocks));
        }
        let counts = match like.main.empty(0, 0) {
            Counts::Sums(_) => Counts::Sums(Sums::deserialize(from)?),
            Counts::Moments(_) => Counts::Moments(MomentTable::deserialize(from)?),
            Counts::Categories(_) => Counts::Categories(CategoryTable::deserialize(from)?),
            Counts::Histograms(_) => Counts::Histograms(Histograms::deserialize(from)?),
        };
        Ok(counts.into())
    }

    /// Checks that the counts are those of the layout's columns. They have yet to be verified.
    pub fn into_tally(self, layout: Layout, weights: Vec<f64>, width: usize) -> Result<Tally> {
        layout.check(Some(width))?;
        let (columns, blocks): (Vec<_>, Vec<_>) = self.0.into_iter().unzip();
        // The lengths go first, since a damaged width could be too large to list its columns.
        let has_widths = || columns.iter().map(Vec::len).eq(layout.widths(width));
        if layout.is_mixed() && !(has_widths() && columns == layout.columns(width)) {
            return Err(Error::model("a table does not match the classes and columns"));
        }
        Ok(Tally { layout, weights, width, blocks })
    }
}
