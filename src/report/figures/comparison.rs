//! The accuracy or the cost of each contender, with its uncertainty.

use super::{
    canvas::{COLOURS, FAINT},
    rows::{Mark, Panel, Row, RowChart},
};
use crate::{
    error::{Error, Result},
    tally::Label,
    validate::{Comparison, Criterion, Standing},
};

/// Each contender's accuracy, or its cost if that ranks them, give or take two standard errors, best first.
///
/// # Errors
///
/// If there is no contender.
pub fn comparison_figure<L: Label>(comparison: &Comparison<L>) -> Result<String> {
    let standings = comparison.standings();
    let rows: Vec<Row> = standings.iter().map(|standing| row(standing, comparison)).collect();
    let ends = || rows.iter().flat_map(|row| row.marks[0].line);
    let Some((least, most)) = ends().reduce(f64::min).zip(ends().reduce(f64::max)) else {
        return Err(Error::parameter("comparison", "an empty one", "at least one contender"));
    };
    let mut steps =
        (-2..f64::MAX_10_EXP).flat_map(|power| [0.5, 1.0, 2.0].map(|own| own * 10_f64.powi(power)));
    let step = steps.find(|step| most - least <= 5.0 * step).unwrap_or(f64::MAX);
    let measure =
        if comparison.criterion == Criterion::Cost { "cost of a row" } else { "accuracy" };
    let last = (most / step).ceil().max(1.0) as i32;
    let first = ((least / step).floor() as i32).min(last - 1);
    let key = ["the best, or within noise of it", "worse (p < 0.05)"].map(String::from);
    let chart = RowChart {
        title: &format!("Held-out {measure}, ± 2 standard errors"),
        panels: vec![Panel { title: None, rows }],
        across: 1,
        ticks: (first..=last).map(|tick| f64::from(tick) * step).collect(),
        axis_width: 380,
        key: key.into_iter().zip(COLOURS).collect(),
    };
    chart.draw()
}

fn row<'a, L: Label>(standing: &'a Standing<L>, comparison: &Comparison<L>) -> Row<'a> {
    let scores = &standing.summary.scores;
    let by_cost =
        comparison.evaluation(&standing.model).filter(|_| comparison.criterion == Criterion::Cost);
    let ((dot, error), most) = match by_cost {
        Some(rows) => (rows.mean_cost(), f64::MAX),
        None => ((scores.accuracy(), scores.standard_error()), 1.0),
    };
    let is_tested = !standing.p_value.is_nan();
    let colour = if is_tested { COLOURS[usize::from(!standing.is_within_noise())] } else { FAINT };
    let line = [(dot - 2.0 * error).max(0.0), (dot + 2.0 * error).min(most)];
    Row {
        name: &standing.model,
        marks: vec![Mark { dot, line, colour }],
        note: format!("{dot:.4}"),
    }
}
