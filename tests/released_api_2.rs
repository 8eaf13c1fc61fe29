//! A program written against what release 0a39f31 added. It must compile and pass in every later one.
//!
//! Plain models are held to exact results. Newly fitted refined and mail models are held only to
//! loose facts, since a later release may fit them better.

use std::io::Cursor;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::{Arc, Mutex};

use linfa::prelude::*;
use linfa_tally::classifier::{
    Classified, Classifier, Experiment, MailFilter, ModelFile, ModelKind, PredictOptions,
    Predictor, Recipe, Verdict,
};
use linfa_tally::input::{Class, ColumnType, Input, Mail, ReadOptions, Record, read_table};
use linfa_tally::text::{TextParams, Tokens, Vectorizer, VectorizerParams};
use linfa_tally::validate::{
    Answers, Comparison, Criterion, Evaluation, Folds, Grid, Split, Standing,
};
use linfa_tally::{
    BernoulliNb, BernoulliNbParams, BernoulliNbValidParams, Binned, BinnedNb, Cutoff, Effect,
    Element, Family, GaussianNb, GaussianNbParams, GaussianNbValidParams, Mixed, MixedNb,
    Multinomial, MultinomialNb, MultinomialNbParams, MultinomialNbValidParams,
    NaiveBayesError as E, Params, Refined, RefinedParams, RefinedText, Robinson, RobinsonNb,
    SparseRows, report, sprs,
};
use ndarray::{Array1, Array2, Axis, array};

type Outcome<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[track_caller]
fn near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "found {found}, expected {expected}");
}

#[track_caller]
fn rows_sum_to_one(probabilities: &Array2<f64>) {
    probabilities.sum_axis(Axis(1)).for_each(|&sum| near(sum, 1.0));
}

fn shareable<T: Send + Sync + UnwindSafe + RefUnwindSafe + std::fmt::Debug + 'static>(_: &T) {}

fn value<
    T: Clone + PartialEq + Send + Sync + UnwindSafe + RefUnwindSafe + std::fmt::Debug + 'static,
>(
    it: &T,
) {
    assert_eq!(&it.clone(), it);
}

fn csv(text: &str, options: ReadOptions) -> Input<'_> {
    Input::new("rows", text.as_bytes(), options)
}

fn reloaded(model: &Classifier) -> Outcome<Classifier> {
    let mut bytes = Vec::new();
    model.write(&mut bytes)?;
    Ok(Classifier::read("memory", &bytes[..])?)
}

fn families() -> Outcome {
    fn is_family<F: Family + Copy + Default + PartialEq + std::fmt::Debug>() {}
    let _ = (is_family::<Binned>, is_family::<Robinson>);

    // The middle third is one class, so there are three bins of 30 rows.
    let sizes = Array2::from_shape_fn((90, 1), |(row, _)| row as f64);
    let data = Dataset::new(sizes, Array1::from_shape_fn(90, |row| row / 30 == 1));
    let params: Params<Binned, bool> = BinnedNb::params().alpha(2.0);
    let binned = params.fit(&data)?;
    assert_eq!(
        (binned.predict(&data), binned.fitted_params().alpha()),
        (data.targets.clone(), 2.0)
    );
    let (middle, outer) = (32.0 / 36.0 / 3.0, 2.0 / 66.0 * 2.0 / 3.0);
    near(binned.predict_proba(array![[44.5]])?[(0, 1)], middle / (middle + outer));
    let mixed = MixedNb::params().binned([0]).alpha(2.0).fit(&data)?;
    near(mixed.predict_proba(array![[44.5]])?[(0, 1)], middle / (middle + outer));
    let mut twice: BinnedNb<bool> = serde_json::from_str(&serde_json::to_string(&binned)?)?;
    twice.merge(&binned)?;
    twice.forget(&data)?;
    assert_eq!(twice, binned);

    let mail =
        Dataset::new(array![[1.0, 0.0], [2.0, 0.0], [0.0, 1.0]], array!["spam", "spam", "ham"]);
    let defaults = RobinsonNb::params().fit(&mail)?;
    assert_eq!((defaults.fitted_params().alpha(), defaults.class_priors()[0]), (0.05, 0.5));
    let params: Params<Robinson, &str> = RobinsonNb::params().alpha(0.1);
    let robinson = params.fit(&mail)?;
    near(robinson.predict_proba(array![[1.0, 0.0]])?[(0, 1)], 2.05 / 2.1);
    let loaded: RobinsonNb<String> = serde_json::from_str(&serde_json::to_string(&robinson)?)?;
    assert_eq!(loaded.predict_proba(&mail)?, robinson.predict_proba(&mail)?);

    let texts = DatasetBase::new(array!["free prize", "the agenda"], array!["spam", "ham"]);
    assert_eq!(params.on_text(Vectorizer::params()).fit(&texts)?.predict(&texts), texts.targets);
    assert_eq!(
        BinnedNb::params().on_text(Vectorizer::params()).fit(&texts)?.model().n_features(),
        4
    );
    Ok(())
}

fn records_and_aliases() -> Outcome {
    fn second_feature_wins<N: Element>(off: N, on: N) -> Outcome {
        let data = DatasetBase::new(array![[on, off], [off, on]], array!["first", "second"]);
        let model = BernoulliNb::params().fit(&data)?;
        near(model.predict_proba(&data)?[(1, 1)], 0.8); // a dataset stands for its records
        assert!(model.explain(&data, 1, &"second", &"first")?.total > 0.0);
        assert_eq!(model.try_predict(&data)?, data.targets);
        Ok(())
    }
    second_feature_wins(false, true)?;
    second_feature_wins(0u8, 1)?;
    second_feature_wins(0u16, 1)?;
    second_feature_wins(0u32, 1)?;
    second_feature_wins(-1i32, 1)?;

    let bernoulli: BernoulliNbValidParams<bool> = BernoulliNbParams::new().alpha(0.5).check()?;
    let multinomial: MultinomialNbValidParams<bool> = MultinomialNbParams::new().check()?;
    let gaussian: GaussianNbValidParams<bool> = GaussianNbParams::new().check()?;
    assert_eq!(
        (bernoulli.alpha(), multinomial.alpha(), gaussian.var_smoothing()),
        (0.5, 1.0, 1e-9)
    );

    let cutoff = Cutoff::from_probability("spam".to_string(), 0.9)?;
    assert_eq!(serde_json::from_str::<Cutoff<String>>(&serde_json::to_string(&cutoff)?)?, cutoff);
    Ok(())
}

fn text() -> Outcome {
    let cut = |params: VectorizerParams, text: &str| -> Outcome<Vec<String>> {
        Ok(params.fit([text])?.vocabulary().to_vec())
    };
    let by = |tokens| Vectorizer::params().tokens(tokens);
    assert_eq!(cut(by(Tokens::Words), "Nai\u{308}ve, a test")?, ["nai\u{308}ve", "test"]);
    assert_eq!(cut(by(Tokens::Alphanumeric), "Nai\u{308}ve, a test")?, ["nai", "test", "ve"]);
    assert_eq!(cut(by(Tokens::Chars), "abc")?, ["a", "ab", "abc", "b", "bc", "c"]);
    assert_eq!(cut(by(Tokens::Unicode), "Don't ＧＯ 東京")?, ["don't", "go", "京", "東", "東京"]);
    assert!(cut(by(Tokens::Mail), "free prize")?.iter().any(|word| word.contains("prize")));
    let tags = Vectorizer::params().tokenizer(|text, token| text.split(',').for_each(token));
    assert_eq!(cut(tags, "C++,F#")?, ["c++", "f#"]);
    assert_eq!(
        Vectorizer::params().max_words(1).fit(["rare word", "word"])?.vocabulary(),
        ["word"]
    );
    assert_eq!(Vectorizer::params().vocabulary(["c++", "rust"]).unmatchable(), ["c++"]);
    value(&Tokens::default());
    assert_eq!((Tokens::default(), "chars".parse::<Tokens>()?), (Tokens::Words, Tokens::Chars));
    assert_eq!(
        (Tokens::Unicode.to_string(), serde_json::to_value(Tokens::Mail)?),
        ("unicode".into(), "mail".into())
    );
    assert_eq!(serde_json::from_str::<Tokens>("\"alphanumeric\"")?, Tokens::Alphanumeric);

    let texts = array!["free prize", "free cash", "the agenda", "the minutes"];
    let mail = DatasetBase::new(texts, array![true, true, false, false]);
    let params = MultinomialNb::<bool>::params().on_text(by(Tokens::Unicode));
    let params: TextParams<Multinomial, bool> =
        serde_json::from_str(&serde_json::to_string(&params)?)?;
    let mut filter = params.fit(&mail)?;
    assert_eq!(filter.evaluate(&mail)?.scores().correct(), 4);
    filter.prune(2)?;
    assert_eq!(filter.model().feature_names(), ["free", "the"]);
    filter.set_params(MultinomialNb::params().alpha(0.5))?;
    near(filter.predict_proba(["FREE"])?[(0, 1)], 2.5 / 3.0);

    let mut saved = reloaded(&Classifier::from_text_model(&params.fit(&mail)?)?)?;
    near(saved.classify("free")?.probabilities[1], 0.75);
    saved.prune(2)?;
    assert_eq!(
        (saved.describe(1)?.features, saved.classify("the".to_string())?.class),
        (2, Class::new("false"))
    );
    assert_eq!(saved.predictor().predict(&array!["free"]), array![Class::new("true")]);
    Ok(())
}

fn refinement(data: &Path) -> Outcome {
    let table = read_table(data.join("penguins.csv"))?;
    let birds = table.named();
    let params: RefinedParams<Params<Mixed, &str>> = table.mixed_params().refined();
    let model: Refined<Mixed, &str> = params.fit(&birds)?;
    assert_eq!(
        (model.classes(), model.feature_names()[0].as_str()),
        (&["Adelie", "Chinstrap", "Gentoo"][..], "island")
    );
    let (probabilities, logarithms) =
        (model.predict_proba(&birds)?, model.predict_log_proba(&birds)?);
    rows_sum_to_one(&probabilities);
    near(logarithms[(0, 0)].exp(), probabilities[(0, 0)]);
    assert_eq!(model.predict(&birds), model.try_predict(birds.records())?);
    assert!(matches!(
        model.try_predict(array![[1.0]]),
        Err(E::WrongWidth { expected: 7, found: 1, .. })
    ));
    let why = model.explain(&birds, 0, &"Adelie", &"Chinstrap")?;
    near(why.prior + why.features.iter().map(|share| share.log_odds).sum::<f64>(), why.total);
    assert!(
        (why.total - (logarithms[(0, 0)] - logarithms[(0, 1)])).abs() < 1e-3 && why.total > 0.0
    );
    assert!(Folds::new(3).cross_validate(&params.pairs(false), &birds)?.scores().accuracy() > 0.9);

    let effects: Vec<Effect> = model.effects();
    value(&effects[0]);
    assert!(effects.windows(2).all(|pair| pair[0].importance >= pair[1].importance));
    for Effect { column, name, values, shares, log_odds, .. } in &effects {
        assert_eq!((name, shares.len()), (&model.feature_names()[*column], values.len()));
        assert_eq!((log_odds.len(), log_odds[0].len()), (values.len(), 3));
    }
    assert_eq!(serde_json::to_value(&effects[0])?["name"], effects[0].name);
    assert!(report::effects_figure(model.classes(), &effects)?.contains("<svg"));
    let loaded: Refined<Mixed, String> = serde_json::from_str(&serde_json::to_string(&model)?)?;
    value(&loaded);
    assert_eq!(loaded.predict_proba(&birds)?, probabilities);

    let open = || Input::open(data.join("penguins.csv"), ReadOptions::new());
    let converted = reloaded(&Classifier::from_refined_model(&model, Some(&table))?)?;
    let trained = Classifier::train(&mut open()?, &Recipe::new().refine(true))?;
    let unpaired = Classifier::train(&mut open()?, &Recipe::new().refine_pairs(false))?;
    for refined in [converted, trained, unpaired] {
        let description = refined.describe(3)?;
        assert!(refined.is_refined() && description.refined && !description.effects.is_empty());
        assert!(refined.evaluate(&mut open()?)?.scores.accuracy() > 0.9);
    }

    // The class is whether two features differ, which takes a pair.
    let bits = Array2::from_shape_fn((400, 2), |(row, bit)| row >> bit & 1);
    let differ = Array1::from_shape_fn(400, |row| bits[(row, 0)] != bits[(row, 1)]);
    let params = BernoulliNb::params().refined().pairs(true);
    value(&params);
    let model = params.fit(&DatasetBase::new(bits, differ))?;
    let sparse =
        SparseRows::new(sprs::CsMat::new((2, 2), vec![0, 1, 3], vec![1, 0, 1], vec![1.0; 3]));
    assert_eq!(model.predict(&sparse), array![true, false]);
    assert!(Classifier::from_refined_model(&model, None)?.is_refined());

    let message =
        |row: usize| format!("{} item{}", ["free prize now", "project agenda"][row % 2], row % 7);
    let mail = DatasetBase::new(
        Array1::from_shape_fn(80, message),
        Array1::from_shape_fn(80, |row| row % 2 == 0),
    );
    let params = MultinomialNb::params().on_text(Vectorizer::params()).refined();
    let filter: RefinedText<bool> = params.fit(&mail)?;
    value(&filter);
    assert_eq!(
        (filter.classes(), filter.try_predict(["a free prize"])?),
        (&[false, true][..], array![true])
    );
    assert_eq!(filter.predict(&array!["the project agenda"]), array![false]);
    rows_sum_to_one(&filter.predict_proba(["free", "unheard of", ""])?);
    assert!(filter.explain("free prize", &true, &false)?.total > 0.0);
    assert!(Folds::new(2).cross_validate(&params, &mail)?.scores().accuracy() > 0.8);
    let loaded: RefinedText<bool> = serde_json::from_str(&serde_json::to_string(&filter)?)?;
    assert_eq!(loaded.predict_proba(["free"])?, filter.predict_proba(["free"])?);
    let saved = reloaded(&Classifier::from_refined_text(&filter)?)?;
    near(saved.classify("free")?.probabilities[1], filter.predict_proba(["free"])?[(0, 1)]);
    Ok(())
}

fn folds() -> Outcome {
    let data = Dataset::new(
        Array2::from_shape_fn((6, 1), |(row, _)| (row % 2) as f64),
        array![0usize, 1, 0, 1, 0, 1],
    );
    let grouped: Folds<Vec<usize>> =
        Folds::new(3).groups(["a", "b", "c", "a", "b", "c"]).seed(1).repeats(2);
    let dealt = grouped.indices(data.targets.view())?;
    assert!(dealt.len() == 6 && dealt.iter().all(|fold| fold.len() == 2 && fold[0] + 3 == fold[1]));
    assert_eq!(grouped.cross_validate(&BernoulliNb::params(), &data)?.scores().correct(), 12);
    assert_eq!(Folds::new(2).split(Split::Time).indices(data.targets.view())?, [[2, 3], [4, 5]]);
    let timed = Folds::new(2).times([6.0, 5.0, 4.0, 3.0, 2.0, 1.0])?;
    assert_eq!(timed.indices(data.targets.view())?, [[2, 3], [0, 1]]);
    assert_eq!(
        timed.datasets(&data)?.map(|(train, _)| train.nsamples()).collect::<Vec<_>>(),
        [2, 4]
    );
    assert!(Folds::new(2).times([1.0, f64::NAN]).is_err());
    assert!(Folds::new(5).to_string().contains('5') && "time".parse::<Split>()? == Split::Time);
    Ok(())
}

fn answers() -> Outcome {
    let (labels, spam) = (array![false, false, false, true], array![0.1, 0.2, 0.7, 0.6]);
    let both = Array2::from_shape_fn((4, 2), |(row, class)| [1.0 - spam[row], spam[row]][class]);
    let forms: [Answers<bool>; 3] = [
        Answers::probability_of(true, spam.clone()),
        Answers::probabilities(&[false, true], both.clone()),
        Answers::log_probabilities(&[false, true], both.mapv(f64::ln)),
    ];
    for answers in forms {
        value(&answers);
        let summary = Evaluation::from_predictions(labels.view(), answers)?.summary();
        near(summary.scores.brier(), 0.175);
        near(summary.majority_accuracy, 0.75);
        near(summary.balanced_accuracy, 5.0 / 6.0);
        near(summary.average_precision.unwrap(), 0.5);
        assert!(summary.scores.has_probabilities() && !summary.beats_majority());
    }
    let overruled = Answers::probability_of(true, spam).with_labels(labels.clone());
    assert!(Evaluation::from_predictions(labels.view(), overruled)?.summary().beats_majority());
    let bare = Evaluation::from_predictions(labels.view(), Answers::from(labels.clone()))?;
    assert!(
        !bare.scores().has_probabilities()
            && bare.roc_auc().is_none()
            && bare.scores().correct() == 4
    );
    Ok(())
}

fn comparison(data: &Path) -> Outcome {
    let mail = read_table(data.join("spambase.csv"))?.dataset;
    let (params, folds) = (BernoulliNb::params(), Folds::new(5).seed(1));
    assert!(Comparison::<usize>::default().standings().is_empty());
    let comparison = Comparison::new()
        .with("plain", || folds.cross_validate(&params, &mail))?
        .with("refined", || folds.cross_validate(&params.clone().refined(), &mail))?
        .with("linfa-bayes", || {
            folds.cross_validate_linfa(&linfa_bayes::BernoulliNb::params(), &mail)
        })?
        .with("gaussian", || {
            folds.cross_validate_with(&mail, |train, held_out| {
                let model = GaussianNb::params().fit(&train)?;
                Ok(Answers::probabilities(model.classes(), model.predict_proba(held_out)?))
            })
        })?;
    value(&comparison);
    let correct =
        |name| comparison.evaluation(name).map(|evaluation| evaluation.scores().correct());
    assert_eq!(
        (correct("plain"), correct("linfa-bayes"), correct("absent")),
        (Some(4035), Some(4035), None)
    );
    assert_eq!(
        correct("gaussian"),
        Some(folds.cross_validate(&GaussianNb::params(), &mail)?.scores().correct())
    );
    let standings: Vec<Standing<usize>> = comparison.standings();
    let (best, last) = (&standings[0], &standings[3]);
    value(best);
    assert!(best.model == "refined" && best.summary.scores.accuracy() > 0.9 && best.seconds > 0.0);
    assert!(best.differing == 0 && best.is_within_noise());
    assert!(last.differing > 100 && last.p_value < 0.05 && !last.is_within_noise());
    assert_eq!(serde_json::to_value(&comparison)?["models"][3], serde_json::to_value(last)?);
    assert!(
        comparison.to_string().contains("linfa-bayes")
            && report::comparison_figure(&comparison)?.contains("<svg")
    );
    let failed =
        folds.cross_validate_with(&mail, |_, _| Err::<Array1<usize>, _>("out of order".into()));
    assert!(
        matches!(failed, Err(E::FoldFailed { fold: 0, reason, .. }) if reason.contains("out of order"))
    );

    let summary = comparison.evaluation("plain").unwrap().summary();
    for (criterion, expected) in [
        (Criterion::BalancedAccuracy, (2577.0 / 2788.0 + 1458.0 / 1813.0) / 2.0),
        (Criterion::F1, 2916.0 / (2916.0 + 211.0 + 355.0)),
        (Criterion::Auc, summary.roc_auc.unwrap()),
    ] {
        let sweep =
            folds.sweep(&params, &Grid::new().alphas([1.0, 1000.0]).criterion(criterion), &mail)?;
        near(sweep.best().criterion_value, expected);
        assert_eq!(sweep.at_edge(), ["alpha"]);
    }
    Ok(())
}

fn classifiers(data: &Path) -> Outcome {
    let path = data.join("penguins.csv");
    let open = |options| Input::open(&path, options);
    let table = read_table(&path)?;
    let typed = table.mixed_params().fit(&table.named())?;
    let mut model = Classifier::from_table_model(&typed, &table)?;
    assert!(!model.is_refined() && !model.reads_mail() && model.describe(1)?.effects.is_empty());

    let bird = Record::new().with("island", "Biscoe").with("body_mass_g", 5400);
    value(&bird);
    let gap = f64::NAN;
    let expected = typed.predict_proba(array![[0.0, gap, gap, gap, 5400.0, gap, gap]])?;
    let answer: Classified = model.classify(bird.clone())?;
    value(&answer);
    assert_eq!(answer.class.as_str(), "Gentoo");
    near(answer.probabilities[0], expected[(0, 0)]);
    near(model.classify(Record::default())?.probabilities[0], 152.0 / 344.0);
    assert!(model.classify(Record::new().with("wingspan", 1)).is_err());

    let (options, mut sure) =
        (PredictOptions::new().log_odds(true).min_probability(0.9), Vec::new());
    model.predict(&mut Input::from_records([bird.clone(), Record::new()]), &options, |row| {
        near(1.0 / (1.0 + (-row.log_odds[0]).exp()), row.probabilities[0]);
        sure.push(row.is_sure);
        Ok(())
    })?;
    assert_eq!(sure, [true, false]);
    model.predict(
        &mut open(ReadOptions::new().id("year").id("island"))?,
        &PredictOptions::new(),
        |row| {
            assert!(row.ids.len() == 2 && (row.line > 2 || row.ids == ["2007", "Torgersen"]));
            Ok(())
        },
    )?;
    let (lines, mut streamed, mut written) = (std::fs::read(&path)?, Vec::new(), Vec::new());
    model.stream_predictions(&lines[..], &ReadOptions::new(), &options, &mut streamed)?;
    model.write_predictions(
        &mut Input::seekable("birds", Cursor::new(&lines), ReadOptions::new()),
        &options,
        &mut written,
    )?;
    assert_eq!(streamed, written);

    let reread = model.read_table(&mut open(ReadOptions::new())?)?;
    let predictor: Predictor = model.clone().predictor();
    value(&predictor);
    let labels = predictor.try_predict(reread.dataset.records())?;
    assert_eq!(
        (&predictor.0, predictor.predict(reread.dataset.records())),
        (&model, labels.clone())
    );
    assert_eq!(labels, typed.predict(table.dataset.records()).mapv(Class::new));
    assert_eq!(
        Predictor(model.clone()).try_predict_records([bird.clone()])?,
        predictor.predict(&array![bird.clone()])
    );

    model.learn_one(bird.clone(), "Gentoo")?;
    assert_eq!(model.rows(), 345);
    assert_eq!(
        model.evaluate(&mut Input::from_records([bird.labelled("Gentoo")]))?.scores.correct(),
        1
    );

    let first = csv("y,colour\na,blue\nb,red\n", ReadOptions::new().header(true)).read_table()?;
    let second =
        csv("colour,y\nred,b\n", ReadOptions::new().header(true)).read_table_like(&first)?;
    assert_eq!((second.dataset.records[(0, 0)], second.dataset.targets[0]), (1.0, 1));

    let mail = read_table(data.join("spambase.csv"))?.dataset;
    let (typed, cutoff) = (BernoulliNb::params().fit(&mail)?, Cutoff::from_probability(1, 0.999)?);
    let mut file = Input::open(data.join("spambase.csv"), ReadOptions::new().label("spam"))?;
    let careful = Classifier::from_model(&typed)?
        .evaluate_with_cutoff(&mut file, Cutoff::from_probability(Class::new("1"), 0.999)?)?;
    near(
        careful.confusion[0][1] + careful.confusion[1][1],
        typed.predict_with_cutoff(mail.records(), &cutoff)?.sum() as f64,
    );
    Ok(())
}

fn columns() -> Outcome {
    let tickets = "team,note,plan,opened,cost,n\n\
        billing,refund my card,basic,2024-01-31,5.5,3\n\
        support,cannot log in,pro,1970-01-03,7.5,1\n";
    let train = |options, recipe: Recipe| Classifier::train(&mut csv(tickets, options), &recipe);
    let texts = || ReadOptions::new().text("note").weight("n");
    let model = train(texts(), Recipe::new().tokens(Tokens::Chars))?;
    near(model.classify("")?.probabilities[0], 0.75);
    assert_eq!(model.describe(1)?.vectorizer, Some(Vectorizer::params().tokens(Tokens::Chars)));
    assert_eq!(
        train(texts(), Recipe::new().kind(ModelKind::Robinson))?.kind(),
        ModelKind::Robinson
    );

    let typed = |options: ReadOptions| {
        options.column_type("opened", ColumnType::Date).column_type("cost", ColumnType::Binned)
    };
    let model = reloaded(&train(typed(texts()).all_columns(true), Recipe::new())?)?;
    let kinds: Vec<_> = model.columns().iter().map(|column| column.kind).collect();
    assert_eq!(
        kinds,
        [ColumnType::Category, ColumnType::Date, ColumnType::Binned, ColumnType::Text]
    );
    assert_eq!(
        model
            .classify(Record::new().with("note", "cannot log in").with("plan", "pro"))?
            .class
            .as_str(),
        "support"
    );
    let cells = || typed(ReadOptions::new().ignore("note"));
    assert_eq!(csv(tickets, cells()).read_table()?.dataset.records[(1, 1)], 2.0);
    assert_eq!(train(cells(), Recipe::new().kind(ModelKind::Binned))?.kind(), ModelKind::Binned);
    Ok(())
}

fn experiments(data: &Path) -> Outcome {
    let read = |options, recipe: Recipe| {
        Experiment::read(&mut Input::open(data.join("penguins.csv"), options)?, &recipe)
    };
    let grouped = read(ReadOptions::new().group("year").id("sex"), Recipe::new())?;
    let evaluation = grouped.cross_validate(&Folds::new(3))?;
    let mut sizes: Vec<usize> =
        evaluation.scores().folds().iter().map(|fold| fold.rows()).collect();
    sizes.sort();
    assert_eq!(sizes, [110, 114, 120]);
    let mut sheet = Vec::new();
    grouped.write_predictions(&evaluation, &mut sheet)?;
    assert!(sheet.starts_with(
        b"line,sex,label,prediction,p_Adelie,p_Chinstrap,p_Gentoo,fold\n2,male,Adelie,Adelie,"
    ));
    let timed = read(ReadOptions::new().order("year"), Recipe::new())?
        .cross_validate(&Folds::new(2).split(Split::Time))?;
    assert_eq!(timed.scores().rows(), 114 + 120);

    let rows: String = (0..200).map(|row| ["yes,won\n", "no,lost\n"][row % 2]).collect();
    let leaky = Experiment::read(
        &mut csv(&format!("label,outcome\n{rows}"), ReadOptions::new()),
        &Recipe::new(),
    )?;
    assert!(
        leaky
            .cautions(&leaky.cross_validate(&Folds::new(2))?)
            .iter()
            .any(|note| note.contains("outcome"))
    );

    let done = Arc::new(Mutex::new(0.0));
    let progress = Arc::clone(&done);
    let refined = read(ReadOptions::new(), Recipe::new().refine(true))?
        .on_progress(move |share| *progress.lock().unwrap() += share);
    assert!(refined.fit()?.is_refined() && *done.lock().unwrap() > 0.0);

    let (birds, folds) =
        (read(ReadOptions::new(), Recipe::new().kind(ModelKind::Mixed))?, Folds::new(3));
    let comparison = birds.compare(&folds)?;
    let scores = |name| comparison.evaluation(name).unwrap().scores();
    assert_eq!(
        (scores("mixed"), scores("majority").correct()),
        (birds.cross_validate(&folds)?.scores(), 152)
    );
    assert!(scores("refined").accuracy() > 0.9 && scores("binned").accuracy() > 0.9);
    let mut tuning = birds.tune(&folds, &Grid::new().alphas([0.5, 1.0]).var_smoothings([1e-9]))?;
    assert!(
        tuning.edge_note().is_some_and(|note| note.contains("alpha"))
            && !tuning.provenance.is_empty()
    );
    tuning.provenance.push("Measured on a Tuesday".into());
    Ok(())
}

/// An mbox of invented messages that differ only in a number.
fn mailbox(sender: &str, words: &str, count: usize) -> String {
    let message = |number| {
        format!(
            "From {sender} Mon Jan  1 09:00:00 2024\nFrom: {sender}\nSubject: {words}\n\n{words}, number {number}.\n\n"
        )
    };
    (0..count).map(message).collect()
}

fn mail(folder: &Path) -> Outcome {
    let ham = |count| mailbox("office@example.org", "Agenda of the project meeting", count);
    let spam = |count| mailbox("offers@example.com", "Claim your free prize now", count);
    let (inbox, junk, new) =
        (folder.join("inbox.mbox"), spam(20), spam(1).replace("number 0", "number 99"));
    std::fs::write(&inbox, ham(20))?;
    let labelled: Mail =
        Mail::new().path("ham", &inbox)?.stream("spam", "junk", junk.as_bytes())?;
    let model = Classifier::train(&mut labelled.input(ReadOptions::new()), &Recipe::new())?;
    assert!(
        model.reads_mail() && model.rows() == 40 && model.columns()[0].kind == ColumnType::Mail
    );

    let packed = folder.join("mail.tally");
    model.save(&packed)?;
    let file = ModelFile::open(&packed)?;
    shareable(&file);
    assert_eq!(
        (file.kind(), file.classes(), file.rows(), file.reads_mail()),
        (model.kind(), model.classes(), 40, true)
    );
    let one = |class| {
        Mail::default()
            .stream(class, "new", new.as_bytes())
            .map(|mail| mail.input(ReadOptions::new()))
    };
    let (options, mut seen) = (PredictOptions::new().reasons(3), 0);
    file.predict(&mut one("")?, &options, |row| {
        near(row.probabilities.iter().sum(), 1.0);
        assert!(
            row.class.as_str() == "spam"
                && row.ids[1] == "Claim your free prize now"
                && !row.reasons.is_empty()
        );
        seen += 1;
        Ok(())
    })?;
    let mut sheet = Vec::new();
    file.write_predictions(&mut one("")?, &options, &mut sheet)?;
    assert!(seen == 1 && String::from_utf8(sheet)?.contains("prediction,p_ham,p_spam,reason_1"));
    assert_eq!(ModelFile::learn(&packed, &mut one("spam")?)?.rows(), 41);
    assert_eq!(ModelFile::forget(&packed, &mut one("spam")?)?.rows(), 40);
    assert_eq!(Classifier::load(&packed)?.rows(), 40);

    let verdict = |filter: MailFilter, message: &str| -> Outcome<Verdict> {
        let mut output = Vec::new();
        let verdict =
            filter.run(Ok(ModelFile::from(model.clone())), message.as_bytes(), &mut output)?;
        let output = String::from_utf8(output)?;
        let (ours, theirs): (Vec<_>, Vec<_>) =
            output.split_inclusive('\n').partition(|line| line.starts_with("X-Tally:"));
        assert!(
            ours.len() == 1
                && ours[0].starts_with(&format!("X-Tally: {verdict} score="))
                && theirs.concat() == message
        );
        Ok(verdict)
    };
    assert_eq!(verdict(MailFilter::new().unsure(0.5, 0.5), &new)?, Verdict::Spam);
    assert_eq!(verdict(MailFilter::new().unsure(0.0, 1.0), &new)?, Verdict::Unsure);
    assert_eq!(verdict(MailFilter::default(), &ham(1))?, Verdict::Ham);
    assert_eq!(verdict(MailFilter::new().spam_class("ham"), &new)?, Verdict::Ham);
    value(&(MailFilter::new(), Verdict::Unsure));
    assert_eq!("unsure".parse::<Verdict>()?, Verdict::Unsure);
    let mut output = Vec::new();
    assert!(
        MailFilter::new()
            .run(ModelFile::open(folder.join("absent.tally")), new.as_bytes(), &mut output)
            .is_err()
    );
    assert_eq!(output, new.as_bytes());
    Ok(())
}

#[test]
fn the_released_program_holds() -> Outcome {
    let data = Path::new("data");
    families()?;
    records_and_aliases()?;
    text()?;
    refinement(data)?;
    folds()?;
    answers()?;
    comparison(data)?;
    classifiers(data)?;
    columns()?;
    experiments(data)?;
    mail(tempfile::tempdir()?.path())
}
