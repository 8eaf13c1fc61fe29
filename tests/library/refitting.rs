//! Every shortcut of validation against really fitting again.

use linfa::prelude::*;
use linfa_tally::{Family, Params, Priors, text::Vectorizer, validate::*, *};
use ndarray::{Array1, Array2, Axis};
use proptest::prelude::*;

use crate::common::*;

fn plans() -> [Folds; 4] {
    [
        Folds::new(3).seed(5).repeats(2),
        Folds::new(2).split(Split::Interleaved),
        Folds::new(4).split(Split::Contiguous),
        Folds::leave_one_out(),
    ]
}

/// Whole weights would be dealt as copies of their rows, which `significance.rs` tests.
fn tables_of_whole_rows() -> impl Strategy<Value = Data> {
    tables().prop_map(|data| {
        let weights = &data.weights * 1.125;
        data.with_weights(weights)
    })
}

/// The classes of a refitted model, and its labels and probabilities for the held-out rows.
type Refit = (Vec<usize>, Array1<usize>, Array2<f64>);

/// `refit(training rows, held-out rows)` is the plain twin.
fn assert_equals_refit(
    evaluation: &Evaluation<usize>,
    folds: Folds,
    labels: &Array1<usize>,
    weights: &Array1<f32>,
    refit: impl Fn(&[usize], &[usize]) -> Refit,
) {
    let weight = |row: usize| f64::from(*weights.get(row).unwrap_or(&1.0));
    let mut held_out = folds.indices(labels.view()).unwrap();
    let (predictions, mut absent) = (evaluation.predictions(), Vec::new());
    held_out.retain(|rows| rows.iter().any(|&row| weight(row) > 0.0));
    assert_eq!(evaluation.scores().folds().len(), held_out.len());
    for (fold, rows) in held_out.iter().enumerate() {
        let training: Vec<usize> = (0..labels.len()).filter(|row| !rows.contains(row)).collect();
        let rows: Vec<usize> = rows.iter().copied().filter(|&row| weight(row) > 0.0).collect();
        let (classes, predicted, probabilities) = refit(&training, &rows);
        let found: Vec<_> =
            predictions.iter().filter(|prediction| prediction.fold == fold).collect();
        assert_eq!(found.iter().map(|prediction| prediction.row).collect::<Vec<_>>(), rows);
        for (at, prediction) in found.iter().enumerate() {
            let of_class = |class| {
                classes.binary_search(class).map_or(0.0, |column| probabilities[(at, column)])
            };
            assert_close(
                &prediction.probabilities,
                &evaluation.classes().iter().map(of_class).collect::<Vec<_>>(),
                1e-8,
            );
            assert_eq!(prediction.predicted, predicted[at]);
        }
        let right: f64 = rows
            .iter()
            .zip(&predicted)
            .filter(|(row, label)| labels[**row] == **label)
            .map(|(&row, _)| weight(row))
            .sum();
        assert_close(
            &[evaluation.scores().folds()[fold].accuracy()],
            &[right / rows.iter().map(|&row| weight(row)).sum::<f64>()],
            1e-12,
        );
        absent.extend(
            evaluation
                .classes()
                .iter()
                .filter(|class| !classes.contains(class))
                .map(|&class| (fold, class)),
        );
    }
    assert_eq!(
        evaluation
            .summary()
            .absent_classes
            .iter()
            .map(|absent| (absent.fold, absent.class))
            .collect::<Vec<_>>(),
        absent
    );
}

fn assert_table<F: Family>(params: &Params<F, usize>, data: &Data, folds: Folds) {
    let refit = |training: &[usize], rows: &[usize]| {
        let (model, records) = (
            params.fit(&select(data, training.to_vec())).unwrap(),
            data.records.select(Axis(0), rows),
        );
        (model.classes().to_vec(), model.predict(&records), model.predict_proba(&records).unwrap())
    };
    match folds.cross_validate(params, data) {
        Ok(dense) => {
            assert_equals_refit(&dense, folds, &data.targets, &data.weights, refit);
            assert_equals_refit(
                &folds.cross_validate(params, &as_sparse(data)).unwrap(),
                folds,
                &data.targets,
                &data.weights,
                refit,
            );
        }
        // All the weight lies in one fold.
        Err(NaiveBayesError::NoRows) => {
            assert!(folds.datasets(data).unwrap().any(|(train, _)| params.fit(&train).is_err()))
        }
        Err(error) => panic!("{error}"),
    }
}

fn validation_equals_refitting<F: Family>(all: &[Params<F, usize>]) {
    check(16, tables_of_whole_rows(), |data| {
        all.iter().for_each(|params| {
            plans().into_iter().for_each(|folds| assert_table(params, &data, folds))
        });
    });
}

fn an_outlier_leaves_no_trace<F: Family>(all: &[Params<F, usize>]) {
    check(12, (tables_of_whole_rows(), 0..6_usize), |(mut data, column)| {
        data.records[(1, column)] = 1e10 + 0.1;
        data.records[(1, 5)] = 1e10;
        for folds in [Folds::new(5), Folds::leave_one_out()] {
            all.iter().for_each(|params| assert_table(params, &data, folds));
        }
    });
}

fn many_folds_equal_refitting<F: Family>(all: &[Params<F, usize>]) {
    check(2, tables_of_whole_rows(), |data| {
        assert_table(
            &all[0],
            &select(&data, (0..90).map(|row| row * 7 % data.nsamples())),
            Folds::new(40),
        )
    });
}

fn grid<F: Family>() -> Grid<usize> {
    let grid = Grid::new()
        .priors([Priors::Frequencies, Priors::Given(vec![(1, 0.1), (3, 0.2), (5, 0.3), (8, 0.4)])]);
    let grid = if !is_among::<F>(&["Gaussian"]) { grid.alphas([0.0, 2.0]) } else { grid };
    if is_among::<F>(&["Gaussian", "Mixed"]) { grid.var_smoothings([1e-3, 0.5]) } else { grid }
}

fn a_sweep_equals_validating_each_setting<F: Family>(all: &[Params<F, usize>]) {
    check(6, tables_of_whole_rows(), |data| {
        // Smoothings above 0 may share one scorer.
        let smoothed = if !is_among::<F>(&["Gaussian"]) {
            grid::<F>().alphas([0.1, 1.0, 7.0])
        } else {
            grid::<F>()
        };
        for (folds, grid) in [
            (Folds::new(5), grid::<F>()),
            (Folds::new(3), smoothed),
            (Folds::leave_one_out(), grid::<F>()),
        ] {
            let sweep = folds.sweep(&all[0], &grid, &data).unwrap();
            for trial in sweep.trials() {
                let setting = &trial.setting;
                let mut only = Grid::new().priors([setting.priors.clone()]);
                only = setting.alpha.into_iter().fold(only, |only, alpha| only.alphas([alpha]));
                only = setting
                    .var_smoothing
                    .into_iter()
                    .fold(only, |only, floor| only.var_smoothings([floor]));
                let params = folds.sweep(&all[0], &only, &data).unwrap().best_params().clone();
                assert_table(&params, &data, folds);
                assert_eq!(folds.cross_validate(&params, &data).unwrap().scores(), &trial.scores);
                assert!(trial.scores.accuracy() <= sweep.best().scores.accuracy());
            }
        }
    });
}

fn nesting_equals_tuning_in_each_fold<F: Family>(all: &[Params<F, usize>]) {
    check(6, tables_of_whole_rows(), |data| {
        let (data, folds) = (data.with_weights(Array1::zeros(0)), Folds::new(3));
        let nested = folds.nested(&all[0], &grid::<F>(), &data).unwrap();
        assert_equals_refit(
            &nested.evaluation,
            folds,
            &data.targets,
            &data.weights,
            |training, rows| {
                let (train, records) =
                    (select(&data, training.to_vec()), data.records.select(Axis(0), rows));
                let sweep = folds.sweep(&all[0], &grid::<F>(), &train).unwrap();
                assert!(nested.chosen.contains(&sweep.best().setting));
                let model = sweep.best_params().fit(&train).unwrap();
                (
                    model.classes().to_vec(),
                    model.predict(&records),
                    model.predict_proba(&records).unwrap(),
                )
            },
        );
    });
}

for_every_family!(
    validation_equals_refitting,
    an_outlier_leaves_no_trace,
    many_folds_equal_refitting,
    a_sweep_equals_validating_each_setting,
    nesting_equals_tuning_in_each_fold
);

/// The twin learns a plain `Vectorizer` on the training messages alone.
macro_rules! text_equals_refitting {
    ($($name:ident: $all:expr;)*) => {$(
        #[test]
        fn $name() {
            let word = prop_oneof![4 => "[a-c]x", 1 => "[d-k]y"];
            let message = (prop::collection::vec(word, 0..6), prop_oneof![4 => 0..2_usize, 1 => Just(2)], 0..3_u8);
            check(10, (prop::collection::vec(message, 8..16), any::<bool>(), 1..=2_usize), |(rows, is_weighted, fewest)| {
                let weights = rows.iter().zip(0..).filter(|_| is_weighted).map(|(row, at)| 1.125 * f32::from(row.2 + u8::from(at % 2 == 0 || at == 1))).collect();
                let labels: Array1<usize> = rows.iter().map(|row| row.1).collect();
                let mail = DatasetBase::new(rows.iter().map(|row| row.0.join(" ")).collect::<Array1<_>>(), labels).with_weights(weights);
                let words = Vectorizer::params().min_documents(fewest).ngrams(1, fewest);
                for (params, folds) in $all.into_iter().flat_map(|params| [Folds::new(4), Folds::leave_one_out()].map(|folds| (params.clone(), folds))) {
                    let evaluation = folds.cross_validate(&params.clone().on_text(words.clone()), &mail).unwrap();
                    assert_equals_refit(&evaluation, folds, &mail.targets, &mail.weights, |training, rows| {
                        let training: Vec<usize> = training.iter().copied().filter(|&row| mail.weight_for(row) > 0.0).collect();
                        let (vectorizer, counts) = words.fit_transform(&mail.records.select(Axis(0), &training)).unwrap();
                        let train = DatasetBase::new(counts, mail.targets.select(Axis(0), &training));
                        let model = params.fit(&train.with_weights(training.iter().map(|&row| mail.weight_for(row)).collect())).unwrap();
                        let records = vectorizer.transform(&mail.records.select(Axis(0), rows));
                        (model.classes().to_vec(), model.predict(&records), model.predict_proba(&records).unwrap())
                    });
                }
            });
        }
    )*};
}

text_equals_refitting! {
    bernoulli_text: [BernoulliNb::params(), BernoulliNb::params().alpha(0.0), BernoulliNb::params().binarize(Some(1.0))];
    multinomial_text: [MultinomialNb::params(), MultinomialNb::params().alpha(0.0)];
    complement_text: [ComplementNb::params(), ComplementNb::params().alpha(0.0)];
    gaussian_text: [GaussianNb::params().var_smoothing(1e-2).shared_variance_floor(true)];
    categorical_text: [CategoricalNb::params()];
}
