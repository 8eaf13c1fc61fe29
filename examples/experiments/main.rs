//! Reruns the Spambase study, and rewrites the tables and figures of `docs/spambase.md`.
//! An argument names another folder that holds a copy of that page.

mod page;

use std::{fmt::Display, path::PathBuf};

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, BinnedNb, CategoricalNb, ComplementNb, Family, GaussianNb, MixedNb, MultinomialNb,
    Params, Priors,
    input::read_table,
    report::{self, Parameter},
    validate::{Comparison, Estimator, Evaluation, Folds, Grid, Scores, Split},
};
use ndarray::{Array2, Ix1};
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

/// The rows on which two evaluations differ, and whether the test takes that for noise.
fn difference(first: &Evaluation<Label>, second: &Evaluation<Label>) -> Outcome<(usize, bool)> {
    let both = Comparison::new()
        .with("first", || Ok(first.clone()))?
        .with("second", || Ok(second.clone()))?;
    let worse = &both.standings()[1];
    Ok((worse.differing, worse.is_within_noise()))
}

/// A table row with the scores, and how they stand against those of the plain model.
fn against_plain(
    name: impl Display,
    params: &impl Estimator<Array2<f64>, Label>,
    mail: &Mail,
) -> Outcome<String> {
    let plain = folds().cross_validate(&BernoulliNb::params(), mail)?;
    let other = folds().cross_validate(params, mail)?;
    let change = match difference(&plain, &other)? {
        (0, _) => "same labels".into(),
        (differing, true) => format!("{differing} differ: noise"),
        (differing, _) if other.scores().correct() > plain.scores().correct() => {
            format!("{differing} differ: better")
        }
        (differing, _) => format!("{differing} differ: worse"),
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
        against_plain("binned", &BinnedNb::params(), mail),
        against_plain("categorical: each frequency a category", &CategoricalNb::params(), mail),
        against_plain(
            "mixed: Gaussian where most e-mails have the word, else Bernoulli",
            &mixed(mail),
            mail,
        ),
    ];
    fill("families", "Family", families)?;
    let refined = vec![
        against_plain("plain", &plain(), mail),
        against_plain("refined, on presence, without pairs", &plain().refined().pairs(false), mail),
        against_plain("refined, on presence", &plain().refined(), mail),
        against_plain("refined, on the frequencies", &MixedNb::params().refined(), mail),
    ];
    fill("refined", "Model", refined)?;
    let model = MixedNb::params().refined().fit(mail)?;
    page.figure("effects", report::effects_figure(model.classes(), &model.effects())?)?;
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
    let mut compare =
        |name: String, theirs: Evaluation<Label>, ours: Evaluation<Label>| -> Outcome {
            let differing = difference(&theirs, &ours)?.0;
            rows.push(format!(
                "{name} | {} | {} | {differing}",
                theirs.scores().correct(),
                ours.scores().correct()
            ));
            Ok(())
        };
    for (alpha, cut) in [(0.01, 0.0), (1.0, 0.0), (10.0, 0.0), (1.0, 0.3)] {
        let theirs = linfa_bayes::BernoulliNb::params().alpha(alpha).binarize(Some(cut));
        let ours = BernoulliNb::params().alpha(alpha).binarize(Some(cut));
        compare(
            format!("Bernoulli, α {alpha}, threshold {cut}"),
            folds().cross_validate_linfa(&theirs, mail)?,
            folds().cross_validate(&ours, mail)?,
        )?;
    }
    for alpha in [0.01, 1.0, 10.0] {
        let theirs = linfa_bayes::MultinomialNb::params().alpha(alpha);
        let ours = MultinomialNb::params().alpha(alpha);
        compare(
            format!("multinomial, α {alpha}"),
            folds().cross_validate_linfa(&theirs, mail)?,
            folds().cross_validate(&ours, mail)?,
        )?;
    }
    for floor in [1e-9, 1e-5, 1e-2] {
        let ours = GaussianNb::params().var_smoothing(floor).shared_variance_floor(true);
        compare(
            format!("Gaussian, shared floor {floor:e}"),
            folds().cross_validate_linfa(
                &linfa_bayes::GaussianNb::params().var_smoothing(floor),
                mail,
            )?,
            folds().cross_validate(&ours, mail)?,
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
        tune("binned", BinnedNb::params(), Grid::new(), train, valid)?,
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
        let sweep = folds().sweep(&BernoulliNb::params(), &grid, mail)?;
        let nested = folds().nested(&BernoulliNb::params(), &grid, mail)?;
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
    let evaluation = folds().cross_validate(&BernoulliNb::params(), mail)?;
    let model = BernoulliNb::params().fit(mail)?;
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
