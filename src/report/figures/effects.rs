//! What the columns of a refined model contribute across their ranges.

use std::{fmt::Display, ops::Range};

use super::{
    canvas::{COLOURS, label},
    rows::{Mark, Panel, Row, RowChart},
};
use crate::{
    error::{Error, Result},
    tally::Effect,
};

const MOST_COLUMNS: usize = 6;
/// Sixteen bins, and the gaps.
const MOST_VALUES: usize = 17;

/// The values to show: evenly spread over all, which are in the order of the column's range.
fn shown(effect: &Effect) -> impl Iterator<Item = usize> {
    let all = effect.values.len();
    let count = effect.values.len().min(MOST_VALUES);
    (0..count).map(move |at| at * (all - 1) / (count - 1).max(1))
}

/// A panel for each of the first six [`effects`](crate::NaiveBayes::effects): what up to 17 of its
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
    let panel = |effect| panel(effect, drawn.clone());
    let panels: Vec<Panel> = effects.iter().map(panel).collect();
    let marks = panels.iter().flat_map(|panel| &panel.rows).flat_map(|row| &row.marks);
    let reach = (marks.fold(0.5, |most, mark| mark.dot.abs().max(most)) * 2.0).ceil() / 2.0;
    let key =
        classes[drawn].iter().map(|class| format!("log-odds added to class {}", label(class)));
    let chart = RowChart {
        title: "What each column contributes",
        panels,
        across: 2,
        ticks: vec![-reach, 0.0, reach],
        axis_width: 220,
        key: key.zip(COLOURS).collect(),
    };
    chart.draw()
}

fn panel(effect: &Effect, classes: Range<usize>) -> Panel<'_> {
    let row = |value: usize| {
        let odds = effect.log_odds[value].iter().take(classes.end).skip(classes.start);
        let mark = |(&dot, colour)| Mark { dot, line: [0.0, dot], colour };
        // The panel's title names the column.
        let whole = &effect.values[value];
        let rest = whole
            .strip_prefix(&effect.name)
            .and_then(|rest| rest.strip_prefix(" = ").or(rest.strip_prefix(' ')));
        Row {
            name: rest.unwrap_or(whole),
            marks: odds.zip(COLOURS).map(mark).collect(),
            note: String::new(),
        }
    };
    Panel { title: Some(label(&effect.name)), rows: shown(effect).map(row).collect() }
}
