//! The same bits on any number of threads, on input large enough to be cut into chunks.

use linfa::prelude::*;
use linfa_tally::{Family, Params, text::Vectorizer, validate::Folds};
use ndarray::{Array1, Array2};
use rand::{Rng, SeedableRng, rngs::SmallRng};

use crate::common::*;

fn on_1_2_and_7_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) -> T {
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
    });
    assert!(one == two && one == seven);
    one
}

/// Sorted by label, so that chunks differ in their classes.
fn large() -> Data {
    let mut random = SmallRng::seed_from_u64(3);
    let records = Array2::from_shape_simple_fn((11_000, 100), || {
        [0.0, 0.1, 0.7, 1.3, 2.9, NAN][random.gen_range(0..6)]
    });
    let weights = Array1::from_shape_simple_fn(11_000, || random.gen_range(0.0..2.0));
    Dataset::new(records, (0..11_000).map(|row| row / 4_000).collect()).with_weights(weights)
}

fn fit_and_predict<F: Family>(all: &[Params<F, usize>]) {
    let data = large();
    let (model, probabilities) = on_1_2_and_7_threads(|| {
        let model = all[0].fit(&data).unwrap();
        let probabilities = model.predict_proba(&data.records).unwrap();
        (model, probabilities)
    });
    // Batches that are too small to be cut are the plain twin.
    let mut plain = all[0].fit(&select(&data, 0..1_000)).unwrap();
    (1..11)
        .for_each(|batch| plain.learn(&select(&data, 1_000 * batch..1_000 * (batch + 1))).unwrap());
    let some = select(&data, (0..11_000).step_by(97));
    assert_eq!(model.classes(), plain.classes());
    assert_close(
        probabilities.slice(ndarray::s![..;97, ..]),
        &plain.predict_proba(&some.records).unwrap(),
        1e-9,
    );
}
for_every_family!(fit_and_predict);

#[test]
fn validation() {
    let (weighted, params) = (large(), linfa_tally::BernoulliNb::params());
    on_1_2_and_7_threads(|| Folds::new(5).cross_validate(&params, &weighted).unwrap());
    let plain = weighted.with_weights(Array1::zeros(0));
    let predictions =
        on_1_2_and_7_threads(|| Folds::leave_one_out().cross_validate(&params, &plain).unwrap())
            .predictions();
    let without_last = params.fit(&select(&plain, 0..10_999)).unwrap();
    assert_close(
        &predictions[10_999].probabilities,
        &without_last.predict_proba(select(&plain, [10_999]).records).unwrap(),
        1e-10,
    );
}

#[test]
fn the_first_invalid_value_is_the_one_reported() {
    let mut data = large().with_weights(Array1::zeros(0));
    let model = linfa_tally::BernoulliNb::params().fit(&data).unwrap();
    [6_000, 9_000, 10_999].into_iter().for_each(|row| data.records[(row, 7)] = f64::INFINITY);
    let messages = on_1_2_and_7_threads(|| {
        [
            model.clone().learn(&data).unwrap_err().to_string(),
            model.try_predict(&data.records).unwrap_err().to_string(),
        ]
    });
    assert!(
        messages.iter().all(|message| message.starts_with("row 6000, column 7")),
        "{messages:?}"
    );
}

#[test]
fn text() {
    let messages: Vec<String> = (0..20_000)
        .map(|row| format!("w{} and w{} and again", row % 977, row * 31 % 5_003))
        .collect();
    let (vectorizer, rows) =
        on_1_2_and_7_threads(|| Vectorizer::params().fit_transform(&messages).unwrap());
    assert_eq!(vectorizer.vocabulary().len(), 5_003 + 2);
    assert_eq!(on_1_2_and_7_threads(|| vectorizer.transform(&messages)), rows);
    assert_eq!(rows.as_csr().data().iter().sum::<f64>(), 5.0 * 20_000.0);
}

/// It fails to compile otherwise.
const _MODELS_CAN_BE_SHARED: fn() = || {
    fn shared<T: Send + Sync + std::panic::RefUnwindSafe>() {}
    shared::<linfa_tally::BernoulliNb<usize>>();
    shared::<linfa_tally::Refined<linfa_tally::Mixed, usize>>();
    shared::<linfa_tally::text::TextModel<linfa_tally::Multinomial, usize>>();
    shared::<linfa_tally::RefinedText<usize>>();
    shared::<linfa_tally::classifier::Classifier>();
    shared::<linfa_tally::classifier::ModelFile>();
};
