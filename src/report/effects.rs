//! What the columns of a refined model contribute across their ranges.

use std::{fmt::Display, ops::Range};

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{Area, COLOURS, Drawn, FAINT, INK, figure, label, legend, text, text_width};
use crate::{
    error::{Error, Result},
    tally::Effect,
};

const MOST_COLUMNS: usize = 6;
/// Sixteen bins, and the gaps.
const MOST_VALUES: usize = 17;
const LINE: i32 = 21;
const HALF: i32 = 110;

/// The values to show: evenly spread over all, which are in the order of the column's range.
fn shown(effect: &Effect) -> impl Iterator<Item = usize> {
    let all = effect.values.len();
    let count = effect.values.len().min(MOST_VALUES);
    (0..count).map(move |at| at * (all - 1) / (count - 1).max(1))
}

/// A panel for each of the first six [`effects`](crate::Refined::effects): what up to 17 of its
/// values add to the log-odds of the larger of two classes, or of up to six classes.
///
/// # Errors
///
/// If there are no effects, as for a model that is not refined or has only text.
pub fn effects_figure<L: Display>(classes: &[L], effects: &[Effect]) -> Result<String> {
    let effects = &effects[..effects.len().min(MOST_COLUMNS)];
    if effects.is_empty() {
        return Err(Error::parameter("model", "one without effects", "a refined model of a table"));
    }
    let drawn = usize::from(classes.len() == 2)..classes.len().min(COLOURS.len());
    let key: Vec<_> = classes[drawn.clone()]
        .iter()
        .map(|class| format!("log-odds added to class {}", label(class)))
        .zip(COLOURS)
        .collect();
    let values =
        || effects.iter().flat_map(|effect| shown(effect).map(move |value| (effect, value)));
    let odds = values().flat_map(|(effect, value)| effect.log_odds[value].iter().take(drawn.end));
    let reach = (odds.fold(0.5, |most, odds| odds.abs().max(most)) * 2.0).ceil() / 2.0;
    let left = values()
        .map(|(effect, value)| text_width(&label(&effect.values[value])))
        .max()
        .unwrap_or(0) as i32
        + 24;
    let lines = effects.iter().map(|effect| shown(effect).count()).max().unwrap_or(0) as i32;
    let across = effects.len().min(2);
    let width = left + 2 * HALF + 40;
    let height = (lines + 3) * LINE;
    let bottom = effects.len().div_ceil(across) as i32 * height;
    let size = (
        (across as i32 * width + 16).max(500) as u32,
        (bottom + 22 * key.len() as i32 + 64) as u32,
    );
    figure("What each column contributes", size, |area| {
        for (panel, effect) in effects.iter().enumerate() {
            let zero = (panel % across) as i32 * width + left + HALF;
            let top = (panel / across) as i32 * height + LINE / 2;
            draw_panel(area, effect, drawn.clone(), reach, zero, top)?;
        }
        legend(&area.margin(bottom - 16, 0, 16, 0), &key)
    })
}

/// `zero` and `top` place the panel, whose axis goes from −`reach` to `reach`.
fn draw_panel(
    area: &Area,
    effect: &Effect,
    drawn: Range<usize>,
    reach: f64,
    zero: i32,
    top: i32,
) -> Drawn {
    let x = |odds: f64| zero + (odds / reach * f64::from(HALF)) as i32;
    let end = top + LINE * shown(effect).count() as i32 + LINE / 2;
    area.draw_text(&label(&effect.name), &text(HPos::Center), (zero, top))?;
    for tick in [-reach, 0.0, reach] {
        area.draw(&PathElement::new(
            [(x(tick), top + LINE / 2), (x(tick), end)],
            if tick == 0.0 { INK } else { FAINT },
        ))?;
        area.draw_text(&tick.to_string(), &text(HPos::Center), (x(tick), end + 12))?;
    }
    for (value, y) in shown(effect).zip((top + LINE..).step_by(LINE as usize)) {
        area.draw_text(&label(&effect.values[value]), &text(HPos::Right), (zero - HALF - 12, y))?;
        for (&odds, colour) in
            effect.log_odds[value].iter().skip(drawn.start).zip(&COLOURS[..drawn.len()])
        {
            area.draw(&PathElement::new([(zero, y), (x(odds), y)], colour.mix(0.4)))?;
            area.draw(&Circle::new((x(odds), y), 4, colour.filled()))?;
        }
    }
    Ok(())
}
