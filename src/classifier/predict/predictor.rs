//! A classifier as a linfa predictor.

use linfa::traits::PredictInplace;
use ndarray::{Array1, ArrayBase, Data, Ix1, Ix2};

use super::PredictOptions;
use crate::{
    classifier::Classifier,
    error::{Error, Result, expect_width},
    input::{Class, Input, Record, Table},
    kernels::rows::{Element, sealed::Rows as _},
    model::or_panic,
};

impl Classifier {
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
pub struct Predictor(Classifier);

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
        self.0.model.labels_by(&[records.matrix()], self.0.fitting_rule())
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
