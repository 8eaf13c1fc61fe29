//! What must hold for every family.

use linfa::prelude::*;
use linfa_tally::{Family, NaiveBayes, NaiveBayesError, Params};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use proptest::prelude::*;

use crate::common::*;

type All<F> = [Params<F, usize>];

fn for_tables<F: Family>(all: &All<F>, law: impl Fn(&Params<F, usize>, &Data, usize)) {
    check(48, (tables(), any::<prop::sample::Index>()), |(data, cut)| {
        all.iter().for_each(|params| law(params, &data, 1 + cut.index(data.nsamples() - 1)));
    });
}

#[track_caller]
fn assert_same<F: Family>(
    found: &NaiveBayes<F, usize>,
    expected: &NaiveBayes<F, usize>,
    queries: &Array2<f64>,
) {
    assert_eq!(found.classes(), expected.classes());
    assert_eq!(found.class_weights(), expected.class_weights());
    assert_close(
        &found.predict_proba(queries).unwrap(),
        &expected.predict_proba(queries).unwrap(),
        1e-8,
    );
}

fn batches_and_merges_equal_one_fit<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let (whole, first, second) =
            (params.fit(data).unwrap(), select(data, 0..cut), select(data, cut..data.nsamples()));
        let (mut learned, mut merged) = (params.fit(&first).unwrap(), params.fit(&second).unwrap());
        merged.merge(&learned).unwrap();
        assert_same(
            &params.fit_with(Some(learned.clone()), &second).unwrap(),
            &whole,
            &data.records,
        );
        (cut..data.nsamples()).for_each(|row| learned.learn(&select(data, [row])).unwrap());
        assert_same(&learned, &whole, &data.records);
        assert_same(&merged, &whole, &data.records);
    });
}

fn forget_undoes_learn<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let (before, whole) = (select(data, 0..cut), params.fit(data).unwrap());
        let mut model = whole.clone();
        let Err(error) = model.forget(&select(data, cut..data.nsamples())) else {
            return assert_same(&model, &params.fit(&before).unwrap(), &data.records);
        };
        // A Gaussian column that is left constant cannot be told from one that lost its digits.
        let is_constant = |column: usize| {
            let values = (0..cut)
                .filter(|&row| before.weight_for(row) > 0.0)
                .map(|row| before.records[(row, column)]);
            values.clone().fold(NAN, f64::min) == values.fold(NAN, f64::max)
        };
        assert!(
            matches!(error, NaiveBayesError::PrecisionLost { .. })
                && is_among::<F>(&["Gaussian", "Mixed"]),
            "{error}"
        );
        assert!((0..data.nfeatures()).any(is_constant));
        assert_eq!(model, whole);
    });
}

fn weight_is_repetition<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, _| {
        let copies = (0..data.nsamples())
            .flat_map(|row| std::iter::repeat_n(row, data.weight_for(row) as usize));
        let repeated = select(data, copies).with_weights(Array1::zeros(0));
        assert_same(&params.fit(data).unwrap(), &params.fit(&repeated).unwrap(), &data.records);
    });
}

fn row_order_does_not_matter<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let (model, other) = (
            params.fit(data).unwrap(),
            params.fit(&select(data, (cut..data.nsamples()).chain((0..cut).rev()))).unwrap(),
        );
        assert_same(&other, &model, &data.records);
        assert_eq!(other.predict(data), model.predict(data));
    });
}

fn sparse_equals_dense<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, row| {
        let (model, rows) = (params.fit(data).unwrap(), sparse(&data.records));
        let expected = model.predict_proba(&data.records).unwrap();
        assert_same(&params.fit(&as_sparse(data)).unwrap(), &model, &data.records);
        assert_close(&model.predict_proba(&rows).unwrap(), &expected, 1e-12);
        assert_eq!(model.predict(&rows), model.predict(data));

        let (mut scorer, stored) = (model.row_scorer(), rows.as_csr().outer_view(row).unwrap());
        assert_eq!(
            scorer.predict_proba(&data.records.row(row).to_vec()).unwrap(),
            expected.row(row).to_vec()
        );
        assert_close(
            scorer.predict_proba_sparse(stored.indices(), stored.data()).unwrap(),
            expected.row(row),
            1e-12,
        );
    });
}

fn wider_sparse_rows_add_columns_of_zeros<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let mut data = data.clone();
        data.records.slice_mut(s![..cut, 5..]).fill(0.0);
        let mut first = select(&data, 0..cut);
        first.records = first.records.slice_move(s![.., ..5]);
        let mut model = params.fit(&as_sparse(&first)).unwrap();
        model.learn(&as_sparse(&select(&data, cut..data.nsamples()))).unwrap();
        assert_same(&model, &params.fit(&data).unwrap(), &data.records);
    });
}

fn a_missing_column_is_no_column<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, _| {
        let with_column = |value: f64| {
            concatenate![Axis(1), data.records, Array2::from_elem((data.nsamples(), 1), value)]
        };
        let wider = params
            .fit(&data.clone().with_records(with_column(NAN)).with_weights(data.weights.clone()))
            .unwrap();
        let expected = params.fit(data).unwrap().predict_proba(&data.records).unwrap();
        assert_close(&wider.predict_proba(with_column(NAN)).unwrap(), &expected, 1e-10);
        assert_close(&wider.predict_proba(with_column(2.0)).unwrap(), &expected, 1e-10);
    });
}

fn explanations_sum_to_the_log_odds<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let model = params.fit(&select(data, 0..cut)).unwrap();
        let (logs, best) = (model.predict_log_proba(&data.records).unwrap(), model.predict(data));
        for row in 0..data.nsamples() {
            let (winner, rival) =
                (model.classes().binary_search(&best[row]).unwrap(), row % model.classes().len());
            let explanation =
                model.explain(&data.records, row, &best[row], &model.classes()[rival]).unwrap();
            let sum = explanation.prior
                + explanation.features.iter().map(|share| share.log_odds).sum::<f64>();
            assert_eq!(explanation.features.len(), data.nfeatures());
            assert_close(
                &[sum, explanation.total],
                &[logs[(row, winner)] - logs[(row, rival)]; 2],
                1e-6,
            );
        }
    });
}

fn probabilities_are_finite_and_sum_to_one<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, cut| {
        let model = params.fit(&select(data, 0..cut)).unwrap();
        for scale in [1.0, 1e-300, 1e300] {
            let queries = &data.records * scale;
            let (probabilities, labels) =
                (model.predict_proba(&queries).unwrap(), model.predict(&queries));
            assert!(
                probabilities.iter().all(|probability| (0.0..=1.0).contains(probability)),
                "{probabilities}"
            );
            assert_close(&probabilities.sum_axis(Axis(1)), &Array1::ones(data.nsamples()), 1e-14);
            for (row, label) in probabilities.rows().into_iter().zip(labels) {
                let first_best = row
                    .iter()
                    .position(|&probability| row.iter().all(|&other| other <= probability));
                assert_eq!(model.classes()[first_best.unwrap()], label);
            }
        }
    });
}

fn a_serde_round_trip_changes_nothing<F: Family>(all: &All<F>) {
    for_tables(all, |params, data, _| {
        let model = params.fit(data).unwrap();
        let loaded: NaiveBayes<F, usize> =
            serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        assert_eq!(loaded, model);
        assert_eq!(
            loaded.predict_log_proba(&data.records).unwrap(),
            model.predict_log_proba(&data.records).unwrap()
        );
        assert_eq!(
            &serde_json::from_str::<Params<F, usize>>(&serde_json::to_string(params).unwrap())
                .unwrap(),
            params
        );
    });
}

for_every_family!(
    batches_and_merges_equal_one_fit,
    forget_undoes_learn,
    weight_is_repetition,
    row_order_does_not_matter,
    sparse_equals_dense,
    wider_sparse_rows_add_columns_of_zeros,
    a_missing_column_is_no_column,
    explanations_sum_to_the_log_odds,
    probabilities_are_finite_and_sum_to_one,
    a_serde_round_trip_changes_nothing
);
