//! Figures from scikit-learn 1.9.1 and R's e1071 1.7-13. Row i is validated in fold i % 10.

use linfa::prelude::*;
use linfa_tally::{validate::*, *};

use crate::common::*;

#[track_caller]
fn assert_folds<F: Family>(
    params: &Params<F, usize>,
    data: &Data,
    correct: [usize; 10],
    mean: f64,
    brier: Option<f64>,
) {
    let evaluation = interleaved().cross_validate(params, data).unwrap();
    let scores = evaluation.scores();
    assert_eq!(scores.folds().iter().map(FoldScore::correct).collect::<Vec<_>>(), correct);
    assert_eq!(scores.correct(), correct.iter().sum::<usize>());
    assert_close(&[scores.mean_accuracy()], &[mean], 1e-9);
    brier.iter().for_each(|brier| assert_close(&[scores.brier()], [brier], 1e-9));
    for ((train, valid), correct) in interleaved().datasets(data).unwrap().zip(correct) {
        let predicted = params.fit(&train).unwrap().predict(&valid);
        assert_eq!(predicted.iter().zip(&valid.targets).filter(|(a, b)| a == b).count(), correct);
    }
}

#[test]
fn spambase_bernoulli() {
    let mail = table("spambase").dataset;
    assert_folds(
        &BernoulliNb::params(),
        &mail,
        [414, 401, 416, 402, 406, 383, 399, 402, 404, 410],
        0.877413468,
        Some(0.102972989),
    );
    let uniform = BernoulliNb::params().priors(Priors::Uniform);
    assert_folds(
        &uniform,
        &mail,
        [411, 402, 414, 404, 404, 383, 400, 401, 403, 406],
        0.875458361,
        Some(0.102687668),
    );

    let summary = interleaved().cross_validate(&BernoulliNb::params(), &mail).unwrap().summary();
    assert_eq!(summary.confusion, [[2582.0, 206.0], [358.0, 1455.0]]);
    assert_close(&[summary.scores.log_loss()], &[0.519959799], 1e-9);
    assert_close(&summary.roc_auc, &[0.94613], 5e-6);
    let spam = &summary.per_class[1];
    assert_close(
        &[spam.precision, spam.recall, spam.f1, spam.support],
        &[1455. / 1661., 1455. / 1813., 2910. / 3474., 1813.],
        1e-15,
    );
    assert_eq!(
        Folds::leave_one_out()
            .cross_validate(&BernoulliNb::params(), &mail)
            .unwrap()
            .scores()
            .correct(),
        4037
    );
}

#[test]
fn spambase_sweeps() {
    let mail = table("spambase").dataset;
    let sweep = |grid| interleaved().sweep(&BernoulliNb::params(), &grid, &mail).unwrap();
    let correct = |sweep: &Sweep<_, _>| {
        sweep.trials().iter().map(|trial| trial.scores.correct()).collect::<Vec<_>>()
    };
    let by_alpha = sweep(Grid::new());
    assert_eq!(
        correct(&by_alpha),
        [4039, 4038, 4038, 4038, 4038, 4038, 4038, 4038, 4039, 4037, 4034, 4030, 4020]
    );
    // 0.001 ties with 0.5, and the stronger smoothing wins.
    assert_eq!(by_alpha.best_params(), &BernoulliNb::params().alpha(0.5));
    let by_threshold =
        sweep(Grid::new().alphas([1.0]).thresholds([0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0]));
    assert_eq!(correct(&by_threshold), [4037, 4046, 4069, 4091, 4110, 4079, 3936]);
    assert_eq!(by_threshold.best_params(), &BernoulliNb::params().binarize(Some(0.3)));
    let by_priors = sweep(
        Grid::new()
            .alphas([1.0])
            .priors([Priors::Frequencies, Priors::Uniform])
            .criterion(Criterion::Brier),
    );
    assert_eq!(correct(&by_priors), [4037, 4028]);
    assert_eq!(by_priors.best().setting.priors, Priors::Uniform);
}

#[test]
fn spambase_other_families() {
    let mail = table("spambase").dataset;
    assert_folds(
        &MultinomialNb::params(),
        &mail,
        [399, 406, 408, 402, 408, 395, 407, 381, 401, 394],
        0.869594454,
        Some(0.110046508),
    );
    assert_folds(
        &ComplementNb::params(),
        &mail,
        [396, 404, 404, 401, 406, 392, 399, 381, 395, 390],
        0.862421956,
        Some(0.120032971),
    );
    let gaussian = GaussianNb::params().shared_variance_floor(true);
    assert_folds(
        &gaussian,
        &mail,
        [360, 387, 373, 380, 377, 362, 373, 360, 376, 365],
        0.80700415,
        Some(0.19175776),
    );
}

#[test]
fn penguins() {
    let penguins = table("penguins");
    assert_eq!(penguins.mixed_params::<usize>(), MixedNb::params().categorical([0, 5]));
    assert_eq!(penguins.columns[0].categories, ["Biscoe", "Dream", "Torgersen"]);
    assert_eq!(
        penguins.dataset.records.row(0).to_vec(),
        [2.0, 39.1, 18.7, 181.0, 3750.0, 1.0, 2007.0]
    );
    assert_folds(
        &penguins.mixed_params(),
        &penguins.dataset,
        [34, 35, 35, 33, 34, 34, 32, 34, 32, 31],
        0.970840336,
        None,
    );
}

#[test]
fn house_votes() {
    let votes = table("house_votes").dataset;
    assert_eq!(votes.records.iter().filter(|vote| vote.is_nan()).count(), 392);
    let correct = [40, 40, 38, 40, 42, 34, 38, 38, 40, 43];
    assert_folds(&BernoulliNb::params(), &votes, correct, 0.903382664, Some(0.088079287));
    assert_folds(&CategoricalNb::params(), &votes, correct, 0.903382664, Some(0.088079287));

    let e1071 = include_str!("../fixtures/house_votes_posteriors.csv")
        .lines()
        .skip(1)
        .flat_map(|line| line.split(','));
    let e1071: Vec<f64> = e1071.map(|cell| cell.parse().unwrap()).collect();
    assert_close(
        &BernoulliNb::params().fit(&votes).unwrap().predict_proba(&votes.records).unwrap(),
        &e1071,
        1e-12,
    );
    assert_close(
        &CategoricalNb::params().fit(&votes).unwrap().predict_proba(&votes.records).unwrap(),
        &e1071,
        1e-12,
    );
}
