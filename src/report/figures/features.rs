//! The most telling features.

use std::fmt::Display;

use super::{
    canvas::{COLOURS, label},
    rows::{Mark, Panel, Row, RowChart},
};
use crate::{error::Result, model::Contribution};

/// A line for each of the [`top_features`](crate::NaiveBayes::top_features) of up to six classes.
///
/// # Errors
///
/// If the figure cannot be drawn.
pub fn features_figure<L: Display>(classes: &[(L, Vec<Contribution>)]) -> Result<String> {
    let mut title = "Most telling features, by log-likelihood ratio".to_string();
    if classes.len() > COLOURS.len() {
        title += &format!(": the first {} of {} classes", COLOURS.len(), classes.len());
    }
    let mut panels = Vec::new();
    let mut strongest = 1.0;
    for ((class, features), colour) in classes.iter().zip(COLOURS) {
        let mut rows = Vec::new();
        for &Contribution { ref name, log_odds: dot, .. } in features {
            let note = if dot < 1e4 { format!("{dot:.2}") } else { format!("{dot:.1e}") };
            rows.push(Row { name, marks: vec![Mark { dot, line: [0.0, dot], colour }], note });
            if dot.is_finite() {
                strongest = dot.max(strongest);
            }
        }
        panels.push(Panel { title: Some(format!("for class {}", label(class))), rows });
    }
    RowChart {
        title: &title,
        panels,
        across: 1,
        ticks: vec![0.0, strongest.ceil()],
        axis_width: 260,
        key: Vec::new(),
    }
    .draw()
}
