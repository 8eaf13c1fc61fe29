//! The confusion matrix as a grid of shaded cells.

use std::fmt::Display;

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{COLOURS, FAINT, figure, label, text, text_width};
use crate::{error::Result, numbers::short, validate::Summary};

const MOST_CLASSES: usize = 25;

fn commonest_classes<L>(summary: &Summary<L>) -> Vec<usize> {
    let support = |class: usize| summary.per_class[class].support;
    let mut classes: Vec<usize> = (0..summary.classes.len()).collect();
    classes.sort_by(|&a, &b| support(b).total_cmp(&support(a)));
    classes.truncate(MOST_CLASSES);
    classes.sort_unstable();
    classes
}

/// The confusion matrix, with each cell shaded by its share of its true class. Of more than 25
/// classes, it shows the commonest.
///
/// # Errors
///
/// If the figure cannot be drawn.
pub fn confusion_figure<L: Display>(summary: &Summary<L>) -> Result<String> {
    let support = |class: usize| summary.per_class[class].support;
    let shown = commonest_classes(summary);
    let names: Vec<String> = shown.iter().map(|&class| label(&summary.classes[class])).collect();
    let name_width = names.iter().map(|name| text_width(name) as i32).max().unwrap_or(0);
    let number_width = summary
        .confusion
        .iter()
        .flatten()
        .map(|&weight| text_width(&short(weight)) as i32)
        .max()
        .unwrap_or(0);
    let cell = (260 / shown.len() as i32).max(number_width + 12).max(30);
    let side = cell * shown.len() as i32;
    let stands_upright = name_width + 6 > cell;
    let left = name_width + 44;
    let below = if stands_upright { name_width + 12 } else { 28 };
    let title = match summary.classes.len() {
        all if all > shown.len() => {
            format!("Confusion matrix: the {} commonest of {all} classes", shown.len())
        }
        _ => "Confusion matrix".into(),
    };
    figure(&title, ((left + side + 40) as u32, (side + below + 84) as u32), |area| {
        for ((&truth, name), row) in shown.iter().zip(&names).zip(0..) {
            let middle = row * cell + cell / 2;
            area.draw_text(name, &text(HPos::Right), (left - 8, middle))?;
            if stands_upright {
                area.draw_text(
                    name,
                    &text(HPos::Right).transform(FontTransform::Rotate270),
                    (left + middle, side + 8),
                )?;
            } else {
                area.draw_text(name, &text(HPos::Center), (left + middle, side + 16))?;
            }
            for (&predicted, column) in shown.iter().zip(0..) {
                let weight = summary.confusion[truth][predicted];
                let share = weight / support(truth).max(f64::MIN_POSITIVE);
                let corners = [
                    (left + column * cell, row * cell),
                    (left + (column + 1) * cell, (row + 1) * cell),
                ];
                area.draw(&Rectangle::new(corners, COLOURS[0].mix(share).filled()))?;
                area.draw(&Rectangle::new(corners, FAINT))?;
                let style =
                    if share > 0.7 { text(HPos::Center).color(&WHITE) } else { text(HPos::Center) };
                area.draw_text(&short(weight), &style, (left + column * cell + cell / 2, middle))?;
            }
        }
        area.draw_text(
            "true class",
            &text(HPos::Center).transform(FontTransform::Rotate270),
            (14, side / 2),
        )?;
        area.draw_text("predicted class", &text(HPos::Center), (left + side / 2, side + below + 14))
    })
}
