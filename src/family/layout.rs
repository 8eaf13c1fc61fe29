//! Which distribution each column has. Mixed naive Bayes has several, whose log-likelihoods add up.

use super::{Distribution, Family};
use crate::{
    error::{Error, Result, expect_index},
    kernels::rows::Matrix,
    math::smoothing::Smoothing,
};

/// The family of [`MixedNb`](crate::MixedNb).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mixed;

impl Family for Mixed {
    fn layout() -> Layout {
        let named = [Distribution::BERNOULLI, Distribution::Categorical, Distribution::Binned];
        Layout { main: Distribution::Gaussian, named: named.map(|own| (own, Vec::new())).into() }
    }
}

/// What the values of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Number,
    Category,
    /// Present above this threshold.
    Presence(f64),
    /// A count in the bag of this block.
    Count(usize),
}

/// The parameters that shape a tally. Its columns fall in *blocks*: the main one, then those named.
#[derive(Clone, PartialEq)]
pub struct Layout {
    /// That of every column that is not named.
    pub main: Distribution,
    /// Only a mixed model has these, each with its columns in ascending order: the Bernoulli,
    /// categorical and binned ones, and then each bag of counts.
    pub named: Vec<(Distribution, Vec<usize>)>,
}

impl From<Distribution> for Layout {
    fn from(main: Distribution) -> Self {
        Self { main, named: Vec::new() }
    }
}

impl Layout {
    pub fn is_mixed(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn name(&self) -> &'static str {
        if self.is_mixed() { "mixed" } else { self.main.name() }
    }

    /// That of each block.
    pub fn distributions(&self) -> impl Iterator<Item = Distribution> {
        [self.main].into_iter().chain(self.named.iter().map(|block| block.0))
    }

    /// The number of columns in each block.
    pub fn widths(&self, width: usize) -> impl Iterator<Item = usize> {
        let named = || self.named.iter().map(|(_, columns)| columns.len());
        [width.saturating_sub(named().sum())].into_iter().chain(named())
    }

    /// The columns of each block.
    pub fn columns(&self, width: usize) -> Vec<Vec<usize>> {
        let mut is_named = vec![false; width];
        for &column in self.named.iter().flat_map(|(_, columns)| columns) {
            is_named[column] = true;
        }
        let main = (0..width).filter(|&column| !is_named[column]).collect();
        [main].into_iter().chain(self.named.iter().map(|(_, columns)| columns.clone())).collect()
    }

    /// The block of a column, and its place there.
    pub fn locate(&self, column: usize) -> (usize, usize) {
        let mut named_before = 0;
        for (block, (_, columns)) in (1..).zip(&self.named) {
            match columns.binary_search(&column) {
                Ok(place) => return (block, place),
                Err(before) => named_before += before,
            }
        }
        (0, column - named_before)
    }

    pub fn distribution(&self, column: usize) -> Distribution {
        self.locate(column).0.checked_sub(1).map_or(self.main, |named| self.named[named].0)
    }

    pub fn role(&self, column: usize) -> Role {
        match self.distribution(column) {
            Distribution::Bernoulli { threshold } => Role::Presence(threshold.unwrap_or(0.0)),
            Distribution::Robinson => Role::Presence(0.0),
            Distribution::Multinomial | Distribution::Complement => {
                Role::Count(self.locate(column).0)
            }
            Distribution::Categorical => Role::Category,
            Distribution::Gaussian | Distribution::Binned => Role::Number,
        }
    }

    /// The layout once the columns have moved, given the old one that each is. Also, for each block,
    /// the old place there of each of its columns. New columns join the main block.
    pub fn rearranged(&self, columns: &[Option<usize>]) -> (Self, Vec<Vec<Option<usize>>>) {
        let mut named: Vec<_> = self.named.iter().map(|block| (block.0, Vec::new())).collect();
        let mut places = vec![Vec::new(); 1 + named.len()];
        for (new, old) in columns.iter().enumerate() {
            let (block, place) = old.map(|old| self.locate(old)).unzip();
            places[block.unwrap_or(0)].push(place);
            if let Some(block @ 1..) = block {
                named[block - 1].1.push(new);
            }
        }
        (Self { main: self.main, named }, places)
    }

    /// Gives some columns of a mixed model another distribution. Counts make a bag of their own.
    pub fn name_columns(
        &mut self,
        distribution: Distribution,
        columns: impl IntoIterator<Item = usize>,
    ) {
        let mut columns: Vec<usize> = columns.into_iter().collect();
        columns.sort_unstable();
        let is_bag = |block: &(Distribution, Vec<usize>)| block.0 == Distribution::Multinomial;
        match self.named.iter_mut().find(|own| !is_bag(own) && own.0.name() == distribution.name())
        {
            Some((_, own)) => {
                own.extend(columns);
                own.sort_unstable();
            }
            None if columns.is_empty() => {}
            None => {
                let place = self.named.partition_point(|own| !is_bag(own) || own.1 < columns);
                self.named.insert(place, (distribution, columns));
            }
        }
    }

    /// The threshold for presence, in a family that takes one.
    pub fn threshold(&self) -> Option<Option<f64>> {
        self.distributions().find_map(|own| match own {
            Distribution::Bernoulli { threshold } => Some(threshold),
            _ => None,
        })
    }

    /// Does nothing in a family without one.
    pub fn set_threshold(&mut self, threshold: Option<f64>) {
        for own in self.named.iter_mut().map(|block| &mut block.0).chain([&mut self.main]) {
            if let Distribution::Bernoulli { .. } = own {
                *own = Distribution::Bernoulli { threshold };
            }
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.distributions().any(|own| own != Distribution::Gaussian)
    }

    pub fn has_variance_floor(&self) -> bool {
        self.main == Distribution::Gaussian
    }

    pub fn default_smoothing(&self) -> Smoothing {
        match self.main {
            Distribution::Robinson => {
                Smoothing { alpha: super::robinson::ALPHA, ..Smoothing::default() }
            }
            _ => Smoothing::default(),
        }
    }

    pub fn has_uniform_priors(&self) -> bool {
        matches!(self.main, Distribution::Complement | Distribution::Robinson)
    }

    /// Checks the parameters, against the number of columns once that is known.
    pub fn check(&self, width: Option<usize>) -> Result<()> {
        let mut named: Vec<usize> = self.named.iter().flat_map(|(_, own)| own).copied().collect();
        named.sort_unstable();
        if let Some(pair) = named.windows(2).find(|pair| pair[0] == pair[1]) {
            let twice = format!("column {} twice", pair[0]);
            return Err(Error::parameter("columns", twice, "one family for each column"));
        }
        if let Some((_, columns)) = self.named.iter().find(|(_, columns)| !columns.is_sorted()) {
            return Err(Error::parameter("columns", format!("{columns:?}"), "ascending order"));
        }
        if let (Some(&last), Some(width)) = (named.last(), width) {
            expect_index("column", last, width)?;
        }
        match self.threshold().flatten() {
            Some(threshold) if !threshold.is_finite() => {
                Err(Error::parameter("binarize", threshold, "a finite threshold"))
            }
            _ => Ok(()),
        }
    }

    /// Finds the first invalid value after a suspect pass. `row_number` gives the number that the
    /// caller knows a row by, or `None` for a row that does not count.
    pub fn find_invalid(
        &self,
        matrix: Matrix,
        row_number: &dyn Fn(usize) -> Option<usize>,
    ) -> Result<()> {
        for index in 0..matrix.rows() {
            let Some(row) = row_number(index) else { continue };
            let mut first = None;
            matrix.for_each_in_row(index, |column, value| {
                if let (None, Some(expected)) = (&first, self.distribution(column).objection(value))
                {
                    first = Some(Error::InvalidValue { row, column, value, expected });
                }
            });
            first.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}

/// As it stands in the error of a merge.
impl std::fmt::Debug for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.main)?;
        self.named.iter().try_for_each(|(own, columns)| write!(f, ", {own:?} in {columns:?}"))
    }
}
