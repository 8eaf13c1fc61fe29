//! smartcore as a peer. It is behind a feature, since cargo builds every dev-dependency for any example.

use std::fmt::{Debug, Display};

use linfa::Float;
use smartcore::{
    linalg::basic::matrix::DenseMatrix,
    naive_bayes::{bernoulli::BernoulliNB, categorical::CategoricalNB, multinomial::MultinomialNB},
};

use crate::{
    Outcome,
    data::{self, Table},
    python::Run,
    timing::peer,
};

/// The table in the same layout.
fn matrix<N: Float, T: Debug + Display + Copy>(
    table: &Table<N>,
    convert: impl Fn(N) -> T,
) -> Outcome<DenseMatrix<T>> {
    let records = &table.records;
    let values = records.as_slice_memory_order().ok_or("the table is not contiguous")?;
    let values = values.iter().copied().map(convert).collect();
    Ok(DenseMatrix::new(records.nrows(), records.ncols(), values, !records.is_standard_layout())?)
}

/// `None` where it has no such model. Its counting models take only whole numbers, and in 0.7 its
/// Gaussian fit takes minutes on the wide table and has no variance floor.
pub fn run<N: Float>(family: &str, table: &Table<N>) -> Outcome<Option<Run>> {
    let labels = table.targets.to_vec();
    let run = match family {
        "bernoulli" => {
            let rows = matrix(table, |value| value.to_f64().unwrap_or(f64::NAN))?;
            let fit = || BernoulliNB::fit(&rows, &labels, Default::default());
            peer(fit, |model| model.predict(&rows).unwrap_or_default())
        }
        "multinomial" if data::is_whole(table) => {
            let rows: DenseMatrix<usize> = matrix(table, |value| value.as_())?;
            let fit = || MultinomialNB::fit(&rows, &labels, Default::default());
            peer(fit, |model| model.predict(&rows).unwrap_or_default())
        }
        "categorical" => {
            let rows: DenseMatrix<usize> = matrix(table, |value| value.as_())?;
            let fit = || CategoricalNB::fit(&rows, &labels, Default::default());
            peer(fit, |model| model.predict(&rows).unwrap_or_default())
        }
        _ => return Ok(None),
    };
    run.map(Some)
}
