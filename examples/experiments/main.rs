//! Reruns the Spambase study, and rewrites the tables and figures of `docs/spambase.md`.
//! An argument names another folder that holds a copy of that page.

mod page;

use std::{fmt::Display, path::PathBuf};

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, CategoricalNb, ComplementNb, Family, GaussianNb, MixedNb, MultinomialNb, Params,
    Priors,
    input::read_table,
    report::{self, Parameter},
    validate::{Folds, Grid, Scores, Split},
};
use ndarray::{Array1, Ix1};
use page::{Page, table};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Label = &'static str;
type Mail = Dataset<f64, Label, Ix1>;

const THRESHOLDS: [f64; 7] = [0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0];
const MEASURES: &str = "Right | Accuracy | Squared loss | Log loss";

fn folds() -> Folds {
    Folds::new(10).split(Split::Interleaved)
}

fn accuracy(scores: &Scores) -> String {
    format!("{:.4} ± {:.4}", scores.mean_accuracy(), scores.standard_error())
}

fn row(name: impl Display, scores: &Scores) -> String {
    format!(
        "{name} | {} | {} | {:.4} | {:.3}",
        scores.correct(),
        accuracy(scores),
        scores.brier(),
        scores.log_loss()
    )
}

/// A table row with the scores, and McNemar's test against the plain model: of the e-mails that
/// only one of the two gets right, is the split further from even than chance would make it?
fn against_plain(
    name: impl Display,
    params: &Params<impl Family, Label>,
    mail: &Mail,
) -> Outcome<String> {
    let (plain, other) = (
        folds().cross_validate(&BernoulliNb::params(), mail)?,
        folds().cross_validate(params, mail)?,
    );
    let changes = plain
        .predictions()
        .into_iter()
        .zip(other.predictions())
        .filter(|(a, b)| a.predicted != b.predicted);
    let (gained, lost): (Vec<_>, Vec<_>) =
        changes.partition(|(_, other)| other.predicted == other.label);
    let (gained, lost) = (gained.len() as f64, lost.len() as f64);
    let verdict = if (gained - lost).abs() - 1.0 <= 1.96 * (gained + lost).sqrt() {
        "noise"
    } else if gained > lost {
        "better"
    } else {
        "worse"
    };
    let change = if gained + lost == 0.0 {
        "same labels".into()
    } else {
        format!("+{gained} −{lost}: {verdict}")
    };
    Ok(format!("{} | {change}", row(name, other.scores())))
}

fn parameters(page: &mut Page, mail: &Mail) -> Outcome {
    let plain = BernoulliNb::params;
    let mut fill = |name: &str, first: &str, rows: Vec<Outcome<String>>| {
        page.fill(
            name,
            &table(
                &format!("{first} | {MEASURES} | Against the plain model"),
                &rows.into_iter().collect::<Outcome<Vec<_>>>()?,
            ),
        )
    };
    let by_alpha = folds().sweep(&plain(), &Grid::new(), mail)?;
    let alphas = by_alpha.trials().iter().filter_map(|trial| trial.setting.alpha);
    fill(
        "alpha",
        "α",
        alphas.map(|alpha| against_plain(alpha, &plain().alpha(alpha), mail)).collect(),
    )?;
    fill(
        "threshold",
        "Threshold, %",
        THRESHOLDS.map(|cut| against_plain(cut, &plain().binarize(Some(cut)), mail)).into(),
    )?;
    let priors =
        [Priors::Frequencies, Priors::Uniform, Priors::Given(vec![("ham", 0.9), ("spam", 0.1)])];
    fill(
        "priors",
        "Priors",
        priors.map(|priors| against_plain(&priors, &plain().priors(priors.clone()), mail)).into(),
    )?;
    let families = vec![
        against_plain("Bernoulli", &plain(), mail),
        against_plain("multinomial", &MultinomialNb::params(), mail),
        against_plain("complement", &ComplementNb::params(), mail),
        against_plain("Gaussian", &GaussianNb::params(), mail),
        against_plain(
            "Gaussian, shared floor",
            &GaussianNb::params().shared_variance_floor(true),
            mail,
        ),
        against_plain("categorical: each frequency a category", &CategoricalNb::params(), mail),
        against_plain(
            "mixed: Gaussian where most e-mails have the word, else Bernoulli",
            &mixed(mail),
            mail,
        ),
    ];
    fill("families", "Family", families)?;
    page.figure("alpha", report::sweep_figure(&by_alpha, Parameter::Alpha)?)?;
    let by_threshold =
        folds().sweep(&plain(), &Grid::new().alphas([1.0]).thresholds(THRESHOLDS), mail)?;
    page.figure("threshold", report::sweep_figure(&by_threshold, Parameter::Binarize)?)
}

fn mixed(mail: &Mail) -> Params<linfa_tally::Mixed, Label> {
    let is_rare = |&word: &usize| {
        2 * mail.records.column(word).iter().filter(|&&share| share > 0.0).count() < mail.nsamples()
    };
    MixedNb::params().bernoulli((0..mail.nfeatures()).filter(is_rare))
}

fn splits(page: &mut Page, mail: &Mail) -> Outcome {
    let mut rows = Vec::new();
    for count in [2, 5, 10, 20] {
        let cell = |folds: Folds| {
            folds
                .cross_validate(&BernoulliNb::params(), mail)
                .map(|result| accuracy(result.scores()))
        };
        let plan = Folds::new(count);
        rows.push(format!(
            "{count} | {} | {} | {}",
            cell(plan.repeats(10))?,
            cell(plan.split(Split::Interleaved))?,
            cell(plan.split(Split::Contiguous))?
        ));
    }
    let single = Folds::leave_one_out().cross_validate(&BernoulliNb::params(), mail)?;
    let last = format!(
        "Leave-one-out gets {} right: {}.",
        single.scores().correct(),
        accuracy(single.scores())
    );
    page.fill(
        "folds",
        &format!(
            "{}\n\n{last}",
            table("Folds | Stratified, 10 shuffles | Interleaved | Contiguous", &rows)
        ),
    )
}

fn baselines(page: &mut Page, mail: &Mail) -> Outcome {
    let mut rows = Vec::new();
    let mut compare = |name: String,
                       theirs: &dyn Fn(&Mail, &Mail) -> Outcome<Array1<Label>>,
                       ours: &dyn Fn(&Mail, &Mail) -> Outcome<Array1<Label>>|
     -> Outcome {
        let same =
            |a: &Array1<Label>, b: &Array1<Label>| a.iter().zip(b).filter(|(a, b)| a == b).count();
        let (mut their_hits, mut our_hits, mut differing) = (0, 0, 0);
        for (train, valid) in folds().datasets(mail)? {
            let (theirs, ours) = (theirs(&train, &valid)?, ours(&train, &valid)?);
            their_hits += same(&theirs, &valid.targets);
            our_hits += same(&ours, &valid.targets);
            differing += ours.len() - same(&ours, &theirs);
        }
        rows.push(format!("{name} | {their_hits} | {our_hits} | {differing}"));
        Ok(())
    };
    macro_rules! predictions {
        ($params:expr) => {
            &|train, valid| Ok($params.fit(train)?.predict(valid))
        };
    }
    for (alpha, cut) in [(0.01, 0.0), (1.0, 0.0), (10.0, 0.0), (1.0, 0.3)] {
        let (theirs, ours) = (
            linfa_bayes::BernoulliNb::params().alpha(alpha).binarize(Some(cut)),
            BernoulliNb::params().alpha(alpha).binarize(Some(cut)),
        );
        compare(
            format!("Bernoulli, α {alpha}, threshold {cut}"),
            predictions!(theirs),
            predictions!(ours),
        )?;
    }
    for alpha in [0.01, 1.0, 10.0] {
        let (theirs, ours) = (
            linfa_bayes::MultinomialNb::params().alpha(alpha),
            MultinomialNb::params().alpha(alpha),
        );
        compare(format!("multinomial, α {alpha}"), predictions!(theirs), predictions!(ours))?;
    }
    for floor in [1e-9, 1e-5, 1e-2] {
        let ours = GaussianNb::params().var_smoothing(floor).shared_variance_floor(true);
        compare(
            format!("Gaussian, shared floor {floor:e}"),
            predictions!(linfa_bayes::GaussianNb::params().var_smoothing(floor)),
            predictions!(ours),
        )?;
    }
    page.fill(
        "baselines",
        &table("Model | linfa-bayes: right | linfa-tally: right | Labels that differ", &rows),
    )
}

/// A family's best setting on `train`: its name, its scores there, and its hits on `valid`.
fn tune(
    family: &str,
    params: Params<impl Family, Label>,
    grid: Grid<Label>,
    train: &Mail,
    valid: &Mail,
) -> Outcome<(String, Scores, usize)> {
    let sweep =
        folds().sweep(&params, &grid.priors([Priors::Frequencies, Priors::Uniform]), train)?;
    let hits = sweep.best_params().fit(train)?.evaluate(valid)?.scores().correct();
    Ok((format!("{family}, {}", sweep.best().setting), sweep.best().scores.clone(), hits))
}

/// The best family and setting. The choice of family is part of the tuning, so it is nested too.
fn tune_all(train: &Mail, valid: &Mail) -> Outcome<(String, Scores, usize)> {
    let tuned = [
        tune("Bernoulli", BernoulliNb::params(), Grid::new().thresholds(THRESHOLDS), train, valid)?,
        tune("multinomial", MultinomialNb::params(), Grid::new(), train, valid)?,
        tune("complement", ComplementNb::params(), Grid::new(), train, valid)?,
        tune("Gaussian", GaussianNb::params(), Grid::new(), train, valid)?,
        tune("categorical", CategoricalNb::params(), Grid::new(), train, valid)?,
        tune("mixed", mixed(train), Grid::new(), train, valid)?,
    ];
    Ok(tuned.into_iter().max_by_key(|(_, scores, _)| scores.correct()).ok_or("no family")?)
}

fn verdict(page: &mut Page, mail: &Mail) -> Outcome {
    let line = |name: &str, setting: &dyn Display, chosen: usize, nested: usize| {
        let share =
            |right: usize| format!("{right} ({:.4})", right as f64 / mail.nsamples() as f64);
        format!("{name} | {setting} | {} | **{}**", share(chosen), share(nested))
    };
    let mut rows = Vec::new();
    for (name, grid) in [
        ("Plain presence", Grid::new()),
        ("Presence above a threshold", Grid::new().thresholds(THRESHOLDS)),
    ] {
        let (sweep, nested) = (
            folds().sweep(&BernoulliNb::params(), &grid, mail)?,
            folds().nested(&BernoulliNb::params(), &grid, mail)?,
        );
        rows.push(line(
            name,
            &sweep.best().setting,
            sweep.best().scores.correct(),
            nested.evaluation.scores().correct(),
        ));
    }
    let (setting, scores, _) = tune_all(mail, mail)?;
    let nested = folds()
        .datasets(mail)?
        .map(|(train, valid)| Ok(tune_all(&train, &valid)?.2))
        .sum::<Outcome<usize>>()?;
    rows.push(line("Any family", &setting, scores.correct(), nested));
    page.fill(
        "verdict",
        &table(
            "Chosen among | Best setting | Right on the folds that chose it | Right, nested",
            &rows,
        ),
    )
}

fn mistakes(page: &mut Page, mail: &Mail) -> Outcome {
    let (evaluation, model) =
        (folds().cross_validate(&BernoulliNb::params(), mail)?, BernoulliNb::params().fit(mail)?);
    let mut rows = Vec::new();
    for rate in [0.05, 0.01, 0.001] {
        let point = evaluation.cutoff(&"spam", rate)?;
        rows.push(format!(
            "{:.1}% | {:.1} | {:.1}%",
            100.0 * rate,
            point.cutoff.log_odds(),
            100.0 * point.recall
        ));
    }
    page.fill(
        "cutoffs",
        &table("Good mail lost, at most | Log-odds needed for spam | Spam caught", &rows),
    )?;
    page.figure("confusion", report::confusion_figure(&evaluation.summary())?)?;
    page.figure("roc", report::roc_figure(&evaluation)?)?;
    page.figure("reliability", report::reliability_figure(&evaluation)?)?;
    page.figure(
        "features",
        report::features_figure(&[
            ("ham", model.top_features(&"ham", 8)?),
            ("spam", model.top_features(&"spam", 8)?),
        ])?,
    )
}

fn main() -> Outcome {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let mail = read_table(root.join("data/spambase.csv"))?
        .dataset
        .map_targets(|&label| ["ham", "spam"][label]);
    let mut page =
        Page::open(std::env::args_os().nth(1).map_or_else(|| root.join("docs"), PathBuf::from))?;
    for experiment in [parameters, splits, baselines, mistakes, verdict] {
        experiment(&mut page, &mail)?;
    }
    page.save()
}
