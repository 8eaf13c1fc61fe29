//! The accuracy of each contender, with its uncertainty.

use super::{
    canvas::{COLOURS, FAINT},
    rows::{Mark, Panel, Row, RowChart},
};
use crate::{
    error::{Error, Result},
    tally::Label,
    validate::{Comparison, Standing},
};

/// Each contender's accuracy, give or take two standard errors, best first.
///
/// # Errors
///
/// If there is no contender.
pub fn comparison_figure<L: Label>(comparison: &Comparison<L>) -> Result<String> {
    let standings = comparison.standings();
    let rows: Vec<Row> = standings.iter().map(row).collect();
    let ends = || rows.iter().flat_map(|row| row.marks[0].line);
    let Some((least, most)) = ends().reduce(f64::min).zip(ends().reduce(f64::max)) else {
        return Err(Error::parameter("comparison", "an empty one", "at least one contender"));
    };
    let step = [0.005, 0.01, 0.02, 0.05, 0.1]
        .into_iter()
        .find(|step| most - least <= 4.0 * step)
        .unwrap_or(0.2);
    let last = (most / step).ceil().max(1.0) as i32;
    let first = ((least / step).floor() as i32).min(last - 1);
    let key = ["the best, or within noise of it", "worse (p < 0.05)"].map(String::from);
    let chart = RowChart {
        title: "Held-out accuracy, ± 2 standard errors",
        panels: vec![Panel { title: None, rows }],
        across: 1,
        ticks: (first..=last).map(|tick| f64::from(tick) * step).collect(),
        axis_width: 380,
        key: key.into_iter().zip(COLOURS).collect(),
    };
    chart.draw()
}

fn row<L>(standing: &Standing<L>) -> Row<'_> {
    let dot = standing.summary.scores.accuracy();
    let reach = 2.0 * standing.summary.scores.standard_error();
    let is_tested = !standing.p_value.is_nan();
    let colour = if is_tested { COLOURS[usize::from(!standing.is_within_noise())] } else { FAINT };
    let line = [(dot - reach).max(0.0), (dot + reach).min(1.0)];
    Row {
        name: &standing.model,
        marks: vec![Mark { dot, line, colour }],
        note: format!("{dot:.4}"),
    }
}
