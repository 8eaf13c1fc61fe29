//! A program written against linfa-tally 0.1. It must compile and pass in every later release.

use linfa::{MultiClassModel, Platt, prelude::*};
use linfa_tally::classifier::{Classifier, Experiment, ModelKind, PredictOptions, Recipe};
use linfa_tally::input::{Class, ColumnType, Delimiter, Input, Quotes, ReadOptions, read_table};
use linfa_tally::text::{TextModel, Vectorizer};
use linfa_tally::validate::{Criterion, Folds, Grid, Split};
use linfa_tally::{
    Bernoulli, BernoulliNb, CategoricalNb, ComplementNb, Cutoff, GaussianNb, MixedNb, Multinomial,
    MultinomialNb, NaiveBayesError as E, Params, Priors, SparseRows, ValidParams, report, sprs,
};
use ndarray::{Array1, array};

type Outcome = std::result::Result<(), Box<dyn std::error::Error>>;

#[track_caller]
fn near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "found {found}, expected {expected}");
}

fn shared<T: Send + Sync + Clone + 'static>(_: &T) {}

#[test]
fn models() -> Outcome {
    let x = array![[1.0, 0.0], [1.0, f64::NAN], [0.0, 1.0], [0.0, 1.0]];
    let mail = Dataset::new(x, array!["spam", "spam", "ham", "ham"])
        .with_feature_names(vec!["free", "meeting"]);
    let params: Params<Bernoulli, &str> = BernoulliNb::params().alpha(1.0).binarize(Some(0.0));
    let checked: ValidParams<Bernoulli, &str> = params.clone().check()?;
    assert_eq!(
        (checked.alpha(), checked.binarize(), checked.priors()),
        (1.0, Some(0.0), &Priors::Frequencies)
    );
    let (mut model, query) = (params.fit(&mail)?, array![[1.0, 0.0]]);
    shared(&model);
    assert_eq!((model.classes(), model.class_weights()), (&["ham", "spam"][..], &[2.0, 2.0][..]));
    assert_eq!((model.n_features(), model.feature_names()[0].as_str()), (2, "free"));
    assert_eq!(model.feature_counts(), array![[0.0, 2.0], [2.0, 0.0]]);
    assert_eq!(model.predict(&query), array!["spam"]);
    assert_eq!(
        model.try_predict(array![[1f32, 0.0]])?,
        model.try_predict(array![[1usize, 0]].view())?
    );
    near(model.feature_probabilities()[(1, 1)], 1.0 / 3.0);
    near(model.feature_log_likelihood(&"spam", 0, 1.0)?.exp(), 0.75);
    near(model.predict_proba(&query)?[(0, 1)], 8.0 / 9.0);
    near(model.predict_log_proba(&query)?[(0, 0)].exp(), 1.0 / 9.0);
    near(model.predict_log_odds(&query, &"spam")?[0].exp(), 8.0);
    near(model.joint_log_likelihood(&query)?[(0, 1)].exp(), 0.25);
    let why = model.explain(&query, 0, &"spam", &"ham")?;
    near(why.prior + why.features.iter().map(|share| share.log_odds).sum::<f64>(), why.total);
    assert_eq!(
        (why.strongest(1)[0].name.as_str(), model.top_features(&"spam", 1)?[0].column),
        ("free", 0)
    );
    assert_eq!(
        model.predict_with_cutoff(&query, &Cutoff::from_probability("spam", 0.9)?)?[0],
        "ham"
    );
    near(Cutoff::from_log_odds("spam", 0.0)?.probability(), 0.5);
    let mut scorer = model.row_scorer();
    assert_eq!(
        (*scorer.predict(&[0.0, 1.0])?, *scorer.predict_sparse(&[0], &[1.0])?),
        ("ham", "spam")
    );
    near(scorer.predict_proba(&[1.0, 0.0])?[1], 8.0 / 9.0);
    let sparse = SparseRows::new(sprs::CsMat::new((1, 2), vec![0, 1], vec![0], vec![1.0]));
    assert_eq!((model.predict(&sparse), sparse.as_csr().nnz()), (array!["spam"], 1));
    assert!(matches!(
        model.try_predict(array![[1.0]]),
        Err(E::WrongWidth { expected: 2, found: 1, .. })
    ));
    assert!(matches!(model.try_predict(array![[f64::INFINITY, 0.0]]), Err(E::InvalidValue { .. })));
    assert!(matches!(model.top_features(&"eggs", 1), Err(E::UnknownClass { .. })));
    assert!(matches!(params.clone().alpha(-1.0).fit(&mail), Err(E::InvalidParameter { .. })));

    let more = Dataset::new(array![[1.0, 1.0]], array!["news"]).with_weights(array![3.0]);
    let mut merged = model.clone();
    merged.merge(&params.fit(&more)?)?;
    assert_eq!(merged, params.fit_with(Some(model.clone()), &more)?);
    model.learn(&more)?;
    assert_eq!((&model, model.class_weights()), (&merged, &[2.0, 3.0, 2.0][..]));
    model.forget(&more)?;
    assert_eq!(model, params.fit(&mail)?);
    assert!(matches!(model.forget(&more), Err(E::NeverLearned { .. })));
    model.set_params(params.alpha(0.5).priors(Priors::Given(vec![("ham", 0.9), ("spam", 0.1)])))?;
    near(model.class_priors()[0] + model.fitted_params().alpha(), 1.4);
    let loaded: BernoulliNb<String> = serde_json::from_str(&serde_json::to_string(&model)?)?;
    assert_eq!(loaded.predict_proba(&query)?, model.predict_proba(&query)?);

    let data = Dataset::new(
        array![[3.0, 0.0], [5.0, 1.0], [0.0, 4.0], [1.0, 6.0]],
        array![true, true, false, false],
    );
    let gaussian =
        GaussianNb::params().var_smoothing(1e-9).shared_variance_floor(true).fit(&data)?;
    assert_eq!(
        (gaussian.means(), gaussian.variances()),
        (array![[0.5, 5.0], [4.0, 0.5]], array![[0.25, 1.0], [1.0, 0.25]])
    );
    let counts = MultinomialNb::params().priors(Priors::Uniform).fit(&data)?;
    near(counts.feature_probabilities()[(1, 0)], 9.0 / 11.0);
    assert_eq!(ComplementNb::params().fit(&data)?.predict(&data), data.targets);
    assert_eq!(CategoricalNb::params().fit(&data)?.categories(0)?, [0.0, 1.0, 3.0, 5.0]);
    assert_eq!(MixedNb::params().multinomial([0, 1]).fit(&data)?.predict(&data), data.targets);
    assert_eq!(
        MixedNb::params().bernoulli([0]).categorical([1]).fit(&data)?.predict(&data),
        data.targets
    );
    assert_eq!(GaussianNb::params().for_ensemble().fit(&data)?.predict(&data), data.targets);
    let sides =
        [true, false].map(|class| (class, counts.clone().into_probability(&class).unwrap()));
    assert_eq!(MultiClassModel::from_iter(sides).predict(&data), data.targets);
    let calibrated: Array1<Pr> =
        Platt::params().fit_with(counts.into_log_odds(&true)?, &data)?.predict(&data);
    assert!(*calibrated[0] > 0.5 && *calibrated[3] < 0.5);
    Ok(())
}

#[test]
fn text() -> Outcome {
    let texts =
        array!["Win the free prize", "free cash prize", "See the agenda", "agenda for lunch"];
    let mail = DatasetBase::new(texts, array!["spam", "spam", "ham", "ham"]);
    let words = Vectorizer::params().lowercase(true).min_length(2).stop_words(["the"]).ngrams(1, 2);
    let params = MultinomialNb::params().on_text(words.clone().min_documents(1).presence(false));
    let mut filter = params.fit(&mail)?;
    shared(&filter);
    assert_eq!(
        (filter.try_predict(["a FREE prize"])?[0], filter.predict(&mail)),
        ("spam", mail.targets.clone())
    );
    assert!(
        filter.predict_proba(["agenda"])?[(0, 0)] > 0.7
            && filter.explain("free", &"spam", &"ham")?.total > 0.0
    );
    assert_eq!(filter.transform(["free prize"]).as_csr().nnz(), 3);
    assert!(filter.model().feature_names().contains(&"win free".to_string()));
    let more = DatasetBase::new(array!["weekly digest"], array!["news"]);
    let mut merged = filter.clone();
    merged.merge(&params.fit(&more)?)?;
    filter.learn(&more)?;
    assert_eq!(filter, merged);
    filter.forget(&more)?;
    let loaded: TextModel<Multinomial, String> =
        serde_json::from_str(&serde_json::to_string(&filter)?)?;
    assert_eq!(loaded.predict_proba(["free"])?, params.fit(&mail)?.predict_proba(["free"])?);
    assert_eq!(Folds::leave_one_out().cross_validate(&params, &mail)?.scores().correct(), 4);
    let (vectorizer, rows) = words.min_documents(2).fit_transform(mail.records())?;
    assert_eq!(vectorizer.vocabulary(), ["agenda", "free", "prize"]);
    assert_eq!(rows, vectorizer.transform(mail.records()));
    let fixed = Vectorizer::params().vocabulary(["prize", "free"]).fit(["other"])?;
    assert_eq!(fixed.transform(["free free"]).into_csr().to_dense(), array![[0.0, 2.0]]);
    Ok(())
}

fn validation(path: &str) -> Outcome {
    let mail = read_table(path)?.dataset;
    let (params, folds) = (BernoulliNb::params(), Folds::new(5).split(Split::Stratified).seed(1));
    let evaluation = folds.cross_validate(&params, &mail)?;
    let (scores, summary) = (evaluation.scores(), evaluation.summary());
    let mut refitted = 0;
    for (train, valid) in folds.datasets(&mail)? {
        refitted += params.fit(&train)?.evaluate(&valid)?.scores().correct();
    }
    assert_eq!(folds.indices(mail.targets.view())?[0][..4], [2, 3, 10, 16]);
    assert_eq!(
        (refitted, &summary.confusion),
        (4035, &vec![vec![2577.0, 211.0], vec![355.0, 1458.0]])
    );
    near(scores.brier(), 0.1030286);
    near(scores.log_loss(), 0.5197324);
    near(evaluation.roc_auc().unwrap(), 0.9461954);
    assert_eq!((scores.rows(), scores.correct(), scores.folds().len()), (4601, refitted, 5));
    assert!((scores.mean_accuracy() - scores.accuracy()).abs() < scores.standard_error());
    assert_eq!(
        evaluation.predictions().iter().filter(|row| row.label == row.predicted).count(),
        refitted
    );
    assert!(
        summary.absent_classes.is_empty()
            && summary.per_class[1].support == 1813.0
            && summary.per_class[1].f1 > 0.8
    );
    assert_eq!(serde_json::to_value(&summary)?["correct"], refitted);
    assert_eq!(evaluation.roc_curve(&1)?.last(), Some(&(1.0, 1.0)));
    near(evaluation.reliability(&1, 10)?.iter().map(|bin| bin.weight).sum(), 4601.0);
    let point = evaluation.cutoff(&1, 0.01)?;
    assert!(
        point.false_positive_rate <= 0.01 && point.recall > 0.0 && *point.cutoff.positive() == 1
    );
    assert_eq!(folds.repeats(2).cross_validate(&params, &mail)?.scores().rows(), 9202);
    let grid = Grid::new().alphas([0.1, 1.0]).thresholds([0.0, 0.3]).criterion(Criterion::Accuracy);
    let (sweep, nested) =
        (folds.sweep(&params, &grid, &mail)?, folds.nested(&params, &grid, &mail)?);
    assert_eq!(
        (sweep.trials().len(), sweep.best().setting.binarize, nested.chosen.len()),
        (4, Some(0.3), 5)
    );
    assert!(nested.evaluation.scores().accuracy() > scores.accuracy());
    assert!(!format!("{sweep}").is_empty() && !format!("{evaluation}").is_empty());
    let top = [(1, sweep.best_params().fit(&mail)?.top_features(&1, 3)?)];
    let figures = [
        report::sweep_figure(&sweep, report::Parameter::Binarize)?,
        report::confusion_figure(&summary)?,
        report::roc_figure(&evaluation)?,
        report::reliability_figure(&evaluation)?,
        report::features_figure(&top)?,
    ];
    assert!(figures.iter().all(|svg| svg.contains("<svg")));
    Ok(())
}

fn files(path: &str) -> Outcome {
    let table = read_table(path)?;
    assert_eq!(table.classes, ["Adelie", "Chinstrap", "Gentoo"]);
    assert_eq!(
        (table.columns[0].kind, table.columns[0].categories.len()),
        (ColumnType::Category, 3)
    );
    let model = table.mixed_params().fit(&table.named())?;
    let expected = model.predict_proba(table.dataset.records())?;
    let options = ReadOptions::new()
        .delimiter(Delimiter::Byte(b';'))
        .quotes(Quotes::Standard)
        .header(true)
        .skip_lines(1);
    let options = options
        .decimal_comma(true)
        .encoding("utf-8")
        .missing(["-"])
        .keep_case(true)
        .label("y")
        .ignore("z");
    let odd = "title\nx;z;y\n1,5;7;a\n-;8;A\n".as_bytes();
    let odd = Input::new("odd", odd, options.column_type("x", ColumnType::Number)).read_table()?;
    assert!(
        odd.dataset.records[(0, 0)] == 1.5
            && odd.dataset.records[(1, 0)].is_nan()
            && odd.classes.len() == 2
    );
    let mut sms = Input::new(
        "sms",
        "y,m\nspam,win a prize\nham,see you\n".as_bytes(),
        ReadOptions::new().text("m"),
    );
    assert_eq!(sms.read_messages()?.dataset.records[1], "see you");

    let open = || Input::open(path, ReadOptions::new());
    let recipe = Recipe::new().kind(ModelKind::Mixed).alpha(1.0).var_smoothing(1e-9);
    let birds = Classifier::train(&mut open()?, &recipe)?;
    shared(&birds);
    assert_eq!((birds.kind(), birds.rows(), birds.columns().len()), (ModelKind::Mixed, 344, 7));
    assert_eq!(
        (&birds.classes()[2], birds.describe(2)?.classes[0].rows),
        (&Class::new("Gentoo"), 152)
    );
    assert!(birds.evaluate(&mut open()?)?.scores.accuracy() > 0.95);
    let (options, mut seen) = (PredictOptions::new().id("year").reasons(1), 0);
    birds.predict(&mut open()?, &options, |row| {
        near(row.probabilities[0], expected[(seen, 0)]);
        assert!(
            row.line == seen as u64 + 2
                && row.id.is_some()
                && row.reasons.len() <= 1
                && birds.classes().contains(row.class)
        );
        seen += 1;
        Ok(())
    })?;
    let (mut csv, mut bytes) = (Vec::new(), Vec::new());
    birds.write_predictions(&mut open()?, &options, &mut csv)?;
    assert!(
        seen == 344 && csv.starts_with(b"year,prediction,p_Adelie,p_Chinstrap,p_Gentoo,reason_1\n")
    );
    birds.write(&mut bytes)?;
    assert_eq!(Classifier::read("memory", &bytes[..])?, birds);
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&bytes)?["format"], "linfa-tally");
    let folder = std::env::temp_dir().join(format!("released-api-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    let file = folder.join("birds.json");
    birds.save(&file)?;
    assert_eq!(Classifier::update(&file, |model| model.learn(&mut open()?))?.rows(), 688);
    let mut twice = Classifier::load(&file)?;
    twice.merge(&birds.train_alike(&mut open()?)?)?;
    twice.forget(&mut open()?)?;
    assert_eq!(
        (twice.rows(), Classifier::merge_files(&[&file], folder.join("all.json"))?.rows()),
        (688, 688)
    );
    let (experiment, folds) = (Experiment::read(&mut open()?, &recipe)?, Folds::new(5));
    let direct = folds.cross_validate(&table.mixed_params(), &table.dataset)?;
    assert_eq!(experiment.cross_validate(&folds)?.scores().correct(), direct.scores().correct());
    assert_eq!(
        (experiment.rows(), experiment.fit()?.rows(), experiment.class("gentoo")),
        (344, 344, Class::new("Gentoo"))
    );
    let tuning = experiment.tune(&folds, &Grid::new().alphas([0.5, 1.0]).var_smoothings([1e-9]))?;
    assert!(
        tuning.nested.is_some()
            && tuning.sweep.trials().len() == 2
            && tuning.classifier.rows() == 344
    );
    tuning.write_report(folder.join("report"))?;
    Ok(std::fs::remove_dir_all(folder)?)
}

#[test]
fn validation_on_spambase() -> Outcome {
    validation("data/spambase.csv")
}

#[test]
fn files_of_penguins() -> Outcome {
    files("data/penguins.csv")
}
