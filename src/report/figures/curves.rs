//! The two figures on the unit square: ROC and reliability.

use std::fmt::Display;

use plotters::prelude::*;

use super::canvas::{
    COLOURS, Chart, Drawn, FAINT, Scale, chart, figure, label, legend, text_width,
};
use crate::{
    error::Result,
    tally::Label,
    validate::{Evaluation, ReliabilityBin},
};

/// The positive class of two, or else the commonest classes, as many as there are colours.
fn shown_classes<L: Label>(evaluation: &Evaluation<L>) -> Vec<L> {
    let mut classes = evaluation.summary().per_class;
    let mut is_known = (0..classes.len()).map(|class| evaluation.knows(class));
    classes.retain(|class| is_known.next() == Some(true) && class.support > 0.0);
    if classes.len() == 2 {
        classes.remove(1 - evaluation.positive().unwrap_or(1));
    }
    classes.sort_by(|a, b| b.support.total_cmp(&a.support));
    let mut shown: Vec<L> =
        classes.into_iter().take(COLOURS.len()).map(|class| class.class).collect();
    shown.sort();
    shown
}

fn names(classes: &[impl Display]) -> Vec<String> {
    classes.iter().map(|class| format!("class {}", label(class))).collect()
}

fn square(
    title: &str,
    axes: [&str; 2],
    diagonal: &str,
    lines: Vec<String>,
    draw: impl Fn(&mut Chart, usize, RGBColor) -> Drawn,
) -> Result<String> {
    let count = lines.len();
    let mut entries: Vec<_> = lines.into_iter().zip(COLOURS).collect();
    entries.push((diagonal.into(), FAINT));
    let key_width = entries.iter().map(|(name, _)| text_width(name)).max().unwrap_or(0) + 32;
    figure(title, (476 + key_width, 460), |area| {
        let (plot, key) = area.split_horizontally(460);
        let [x, y] = axes.map(|title| Scale {
            title,
            range: -0.03..1.03,
            ticks: 6,
            format: &|value| format!("{:.1}", value.abs()),
        });
        let mut chart = chart(&plot, x, y)?;
        chart.draw_series([PathElement::new([(0.0, 0.0), (1.0, 1.0)], FAINT)])?;
        for (class, colour) in (0..count).zip(COLOURS) {
            draw(&mut chart, class, colour)?;
        }
        legend(&key, &entries)
    })
}

/// The ROC curve of the positive one of two classes, or of up to six classes, each against the rest.
///
/// # Errors
///
/// If all rows have one label, or there are no probabilities.
pub fn roc_figure<L: Label + Display>(evaluation: &Evaluation<L>) -> Result<String> {
    let classes = shown_classes(evaluation);
    let mut curves =
        classes.iter().map(|class| evaluation.roc_curve(class)).collect::<Result<Vec<_>>>()?;
    // A point for each pixel is enough.
    for curve in curves.iter_mut() {
        curve.dedup_by_key(|&mut (x, y)| ((x * 400.0) as u32, (y * 400.0) as u32));
    }
    let title = format!(
        "ROC curve: {}area {:.3}",
        if classes.len() > 1 { "mean " } else { "" },
        evaluation.roc_auc().unwrap_or(f64::NAN)
    );
    square(
        &title,
        ["false positive rate", "true positive rate"],
        "chance",
        names(&classes),
        |chart, class, colour| {
            chart
                .draw_series([PathElement::new(curves[class].clone(), colour.stroke_width(2))])
                .map(drop)
        },
    )
}

/// How often a class turned out right against how sure the model was, in ten bins. The area of a
/// dot grows with its number of rows.
///
/// # Errors
///
/// If there are no probabilities.
pub fn reliability_figure<L: Label + Display>(evaluation: &Evaluation<L>) -> Result<String> {
    let classes = shown_classes(evaluation);
    let bins = classes
        .iter()
        .map(|class| evaluation.reliability(class, 10))
        .collect::<Result<Vec<_>>>()?;
    draw_reliability(names(&classes), &bins)
}

/// [`reliability_figure`] for the answers of all classes together.
#[cfg(feature = "html")]
pub(crate) fn confidence_figure<L: Label>(evaluation: &Evaluation<L>) -> Result<String> {
    draw_reliability(
        vec!["the answers".into()],
        &[evaluation.reliability_of(10, |row| row.predicted)],
    )
}

fn draw_reliability(lines: Vec<String>, bins: &[Vec<ReliabilityBin>]) -> Result<String> {
    let heaviest = bins.iter().flatten().map(|bin| bin.weight).fold(0.0, f64::max);
    square(
        "Reliability (larger dots hold more rows)",
        ["predicted probability", "observed share"],
        "calibrated",
        lines,
        |chart, class, colour| {
            let points = bins[class].iter().map(|bin| (bin.predicted, bin.observed));
            chart.draw_series([PathElement::new(
                points.clone().collect::<Vec<_>>(),
                colour.stroke_width(2),
            )])?;
            let radii = bins[class].iter().map(|bin| 2.5 + 7.0 * (bin.weight / heaviest).sqrt());
            chart
                .draw_series(
                    points
                        .zip(radii)
                        .map(|(point, radius)| Circle::new(point, radius, colour.filled())),
                )
                .map(drop)
        },
    )
}
