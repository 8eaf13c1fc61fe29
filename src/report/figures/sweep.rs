//! Scores against one parameter.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{Area, COLOURS, Drawn, FAINT, Scale, chart, figure, text};
use crate::{
    error::{Error, Result},
    numbers::short,
    validate::{FoldScore, Scores, Setting, Sweep},
};

/// With more folds than this, only their standard error is drawn.
const MOST_FOLD_LINES: usize = 30;

/// A parameter that a sweep can vary along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parameter {
    /// The additive smoothing, on a log axis.
    Alpha,
    /// The variance floor, on a log axis.
    VarSmoothing,
    /// The threshold for presence.
    Binarize,
}

impl Parameter {
    pub(crate) fn of<L>(self, setting: &Setting<L>) -> Option<f64> {
        match self {
            Self::Alpha => setting.alpha,
            Self::VarSmoothing => setting.var_smoothing,
            Self::Binarize => setting.binarize,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Alpha => "α",
            Self::VarSmoothing => "variance floor",
            Self::Binarize => "threshold",
        }
    }
}

/// The trials along the axis, each at its position.
struct Line<'a> {
    points: Vec<(f64, &'a Scores)>,
    best: (f64, &'a Scores),
    title: String,
    format: &'a dyn Fn(&f64) -> String,
}

/// Accuracy and squared loss against a parameter, with the others as in the best setting.
///
/// It shows each fold, their mean with one standard error, and the best setting. On a log axis, a
/// value of 0 stands apart at the left.
///
/// # Errors
///
/// If the family lacks the parameter.
pub fn sweep_figure<P, L: PartialEq>(sweep: &Sweep<P, L>, parameter: Parameter) -> Result<String> {
    let best = sweep.best();
    let chosen = parameter.of(&best.setting).ok_or_else(|| {
        Error::parameter("parameter", parameter.name(), "one that the family has")
    })?;
    let values = through_best(sweep, parameter);

    let is_log = parameter != Parameter::Binarize;
    let zero = values
        .iter()
        .map(|point| point.0)
        .find(|&value| value > 0.0)
        .map_or(0.0, |least| least.log10().floor() - 1.0);
    let position = |value: f64| {
        if !is_log {
            value.clamp(-1e300, 1e300)
        } else if value > 0.0 {
            value.log10()
        } else {
            zero
        }
    };
    let format = |&at: &f64| match at - zero {
        _ if !is_log => short((at * 1e9).round() / 1e9),
        gap if values[0].0 == 0.0 && gap < 0.99 => if gap.abs() < 1e-6 { "0" } else { "" }.into(),
        _ => short(format!("{:.1e}", 10_f64.powf(at)).parse().unwrap_or(f64::NAN)),
    };
    let line = Line {
        points: values.iter().map(|&(value, scores)| (position(value), scores)).collect(),
        best: (position(chosen), &best.scores),
        title: format!("{}{}", parameter.name(), if is_log { " (log scale)" } else { "" }),
        format: &format,
    };
    figure(
        &format!(
            "Cross-validated scores against {}",
            if is_log && parameter == Parameter::Alpha {
                "α".into()
            } else {
                format!("the {}", parameter.name())
            }
        ),
        (880, 420),
        |area| {
            let (charts, key) = area.split_vertically(340);
            let (left, right) = charts.split_horizontally(432);
            panel(&left, &line, "accuracy", FoldScore::accuracy)?;
            panel(&right, &line, "squared loss", FoldScore::brier)?;
            draw_key(&key, parameter, chosen, &best.scores)
        },
    )
}

/// The scores of the settings that differ from the best in this parameter alone, by its value.
fn through_best<P, L: PartialEq>(sweep: &Sweep<P, L>, parameter: Parameter) -> Vec<(f64, &Scores)> {
    let best = sweep.best();
    let others = [Parameter::Alpha, Parameter::VarSmoothing, Parameter::Binarize]
        .into_iter()
        .filter(|&other| other != parameter);
    let is_on_line = |setting: &Setting<L>| {
        setting.priors == best.setting.priors
            && others.clone().all(|other| other.of(setting) == other.of(&best.setting))
    };
    let mut values: Vec<(f64, &Scores)> = sweep
        .trials()
        .iter()
        .filter(|trial| is_on_line(&trial.setting))
        .filter_map(|trial| Some((parameter.of(&trial.setting)?, &trial.scores)))
        .collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    values
}

fn draw_key(key: &Area, parameter: Parameter, chosen: f64, best: &Scores) -> Drawn {
    if best.folds().len() <= MOST_FOLD_LINES {
        key.draw(&PathElement::new([(80, 14), (104, 14)], FAINT))?;
        key.draw_text("one fold", &text(HPos::Left), (112, 14))?;
    }
    key.draw(&Rectangle::new([(210, 7), (234, 21)], COLOURS[0].mix(0.2).filled()))?;
    key.draw(&PathElement::new([(210, 14), (234, 14)], COLOURS[0].stroke_width(2)))?;
    key.draw_text("mean ± standard error", &text(HPos::Left), (242, 14))?;
    key.draw(&Circle::new((450, 14), 7, COLOURS[1].stroke_width(3)))?;
    let verdict = format!(
        "best: {} = {}, accuracy {:.4}",
        parameter.name(),
        short(chosen),
        best.mean_accuracy()
    );
    key.draw_text(&verdict, &text(HPos::Left), (466, 14))
}

fn padded(values: impl Iterator<Item = f64>, least_margin: f64) -> std::ops::Range<f64> {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    let margin = if high - low > 1e-6 * high.abs().max(1.0) {
        0.05 * (high - low)
    } else {
        least_margin * high.abs().max(1.0)
    };
    low - margin..high + margin
}

fn panel(area: &Area, line: &Line, name: &str, measure: fn(&FoldScore) -> f64) -> Drawn {
    let edge = |side: f64| -> Vec<(f64, f64)> {
        line.points
            .iter()
            .map(|&(x, scores)| (x, scores.spread(measure)))
            .map(|(x, (mean, error))| (x, mean + side * error))
            .collect()
    };
    let upper = edge(1.0);
    let means = edge(0.0);
    let lower = edge(-1.0);
    let folds =
        Some(line.best.1.folds().len()).filter(|&folds| folds <= MOST_FOLD_LINES).unwrap_or(0);
    let folds: Vec<Vec<(f64, f64)>> = (0..folds)
        .map(|fold| {
            line.points.iter().map(|&(x, scores)| (x, measure(&scores.folds()[fold]))).collect()
        })
        .collect();
    let heights =
        padded(folds.iter().flatten().chain(&upper).chain(&lower).map(|point| point.1), 0.01);
    let decimals = (1.0 - (heights.end - heights.start).log10()).ceil().clamp(1.0, 5.0) as usize;
    let x = Scale {
        title: &line.title,
        range: padded(means.iter().map(|point| point.0), 1.0),
        ticks: 7,
        format: line.format,
    };
    let mut chart = chart(
        area,
        x,
        Scale {
            title: name,
            range: heights,
            ticks: 8,
            format: &|value| format!("{value:.decimals$}"),
        },
    )?;
    chart.draw_series(folds.into_iter().map(|fold| PathElement::new(fold, FAINT)))?;
    chart.draw_series([Polygon::new(
        upper.into_iter().chain(lower.into_iter().rev()).collect::<Vec<_>>(),
        COLOURS[0].mix(0.2),
    )])?;
    chart.draw_series(means.iter().map(|&point| Circle::new(point, 3, COLOURS[0].filled())))?;
    chart.draw_series([PathElement::new(means, COLOURS[0].stroke_width(2))])?;
    chart.draw_series([Circle::new(
        (line.best.0, line.best.1.spread(measure).0),
        7,
        COLOURS[1].stroke_width(3),
    )])?;
    Ok(())
}
