//! The most telling features as bars.

use std::fmt::Display;

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{COLOURS, INK, figure, label, text, text_width};
use crate::{error::Result, model::Contribution};

const LINE: i32 = 21;
const LONGEST_BAR: i32 = 260;

/// A bar for each of the [`top_features`](crate::NaiveBayes::top_features) of up to six classes.
///
/// # Errors
///
/// If the figure cannot be drawn.
pub fn features_figure<L: Display>(classes: &[(L, Vec<Contribution>)]) -> Result<String> {
    let title = match classes.len() {
        all if all > COLOURS.len() => {
            format!("Most telling features: the first {} of {all} classes", COLOURS.len())
        }
        _ => "Most telling features".into(),
    };
    let classes = &classes[..classes.len().min(COLOURS.len())];
    let features = || classes.iter().flat_map(|(_, features)| features);
    let heading = |class: &L| format!("for class {}", label(class));
    let left = features()
        .map(|feature| text_width(&label(&feature.name)) as i32)
        .max()
        .unwrap_or(0)
        .max(60)
        + 20;
    let right = classes
        .iter()
        .map(|(class, _)| text_width(&heading(class)) as i32 + 16)
        .max()
        .unwrap_or(0)
        .max(LONGEST_BAR + 90);
    let strongest = features()
        .map(|feature| feature.log_odds)
        .filter(|odds| odds.is_finite())
        .fold(f64::MIN_POSITIVE, f64::max);
    let lines = (features().count() + 2 * classes.len()) as i32;
    figure(&title, ((left + right + 16) as u32, (lines * LINE + 72) as u32), |area| {
        let mut y = LINE / 2;
        for ((class, features), colour) in classes.iter().zip(COLOURS) {
            area.draw_text(&heading(class), &text(HPos::Left), (left, y))?;
            area.draw(&PathElement::new(
                [(left, y + LINE / 2), (left, y + LINE / 2 + LINE * features.len() as i32)],
                INK,
            ))?;
            for feature in features {
                y += LINE;
                let end = left
                    + ((feature.log_odds / strongest).clamp(0.0, 1.0) * f64::from(LONGEST_BAR))
                        as i32;
                let number = if feature.log_odds < 1e4 {
                    format!("{:.2}", feature.log_odds)
                } else {
                    format!("{:.1e}", feature.log_odds)
                };
                area.draw_text(&label(&feature.name), &text(HPos::Right), (left - 8, y))?;
                area.draw(&Rectangle::new([(left + 1, y - 7), (end + 1, y + 7)], colour.filled()))?;
                area.draw_text(&number, &text(HPos::Left), (end + 7, y))?;
            }
            y += 2 * LINE;
        }
        area.draw_text(
            "log-likelihood ratio against the other classes",
            &text(HPos::Left),
            (left, y - LINE / 2),
        )
    })
}
