//! The accuracy of each contender, with its uncertainty.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{COLOURS, FAINT, INK, figure, label, legend, text, text_width};
use crate::{
    error::{Error, Result},
    tally::Label,
    validate::{Comparison, Standing},
};

const LINE: i32 = 28;
const PLOT: i32 = 380;

/// Each contender's accuracy, give or take two standard errors, best first.
///
/// # Errors
///
/// If there is no contender.
pub fn comparison_figure<L: Label>(comparison: &Comparison<L>) -> Result<String> {
    let standings = comparison.standings();
    let range = |standing: &Standing<L>| {
        let accuracy = standing.summary.scores.accuracy();
        let error = standing.summary.scores.standard_error();
        [(accuracy - 2.0 * error).max(0.0), accuracy, (accuracy + 2.0 * error).min(1.0)]
    };
    let ends = || standings.iter().flat_map(range);
    let Some((least, most)) = ends().reduce(f64::min).zip(ends().reduce(f64::max)) else {
        return Err(Error::parameter("comparison", "an empty one", "at least one contender"));
    };
    let step = [0.005, 0.01, 0.02, 0.05, 0.1]
        .into_iter()
        .find(|step| most - least <= 4.0 * step)
        .unwrap_or(0.2);
    let last = (most / step).ceil().max(1.0) as i32;
    let first = ((least / step).floor() as i32).min(last - 1);
    let left =
        standings.iter().map(|standing| text_width(&label(&standing.model))).max().unwrap_or(0)
            as i32
            + 32;
    let x = |value: f64| {
        left + ((value / step - f64::from(first)) / f64::from(last - first) * f64::from(PLOT))
            as i32
    };
    let bottom = LINE * standings.len() as i32 + 4;
    figure(
        "Held-out accuracy, ± 2 standard errors",
        ((left + PLOT + 100) as u32, bottom as u32 + 140),
        |area| {
            for tick in (first..=last).map(|tick| f64::from(tick) * step) {
                area.draw(&PathElement::new([(x(tick), 0), (x(tick), bottom)], FAINT.mix(0.4)))?;
                area.draw_text(
                    &crate::numbers::short(tick),
                    &text(HPos::Center),
                    (x(tick), bottom + 14),
                )?;
            }
            for (standing, y) in standings.iter().zip((LINE / 2..).step_by(LINE as usize)) {
                let [low, accuracy, high] = range(standing);
                let colour = match standing.p_value.is_nan() {
                    true => FAINT,
                    false => COLOURS[usize::from(!standing.is_within_noise())],
                };
                area.draw_text(&label(&standing.model), &text(HPos::Right), (left - 16, y))?;
                area.draw(&PathElement::new([(x(low), y), (x(high), y)], INK))?;
                area.draw(&Circle::new((x(accuracy), y), 5, colour.filled()))?;
                area.draw_text(
                    &format!("{accuracy:.4}"),
                    &text(HPos::Left),
                    (left + PLOT + 16, y),
                )?;
            }
            let key = ["the best, or within noise of it", "worse (p < 0.05)"].map(String::from);
            legend(
                &area.margin(bottom + 24, 0, left, 0),
                &key.into_iter().zip(COLOURS).collect::<Vec<_>>(),
            )
        },
    )
}
