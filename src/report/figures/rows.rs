//! A chart of labelled rows, each with marks along one axis, in one panel or several.

use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{Area, Drawn, FAINT, INK, figure, label, legend, text, text_width};
use crate::{error::Result, numbers::short};

const LINE: i32 = 23;
/// The room between a panel's axis and the texts beside it.
const GAP: i32 = 14;

/// A dot on a line.
pub struct Mark {
    pub dot: f64,
    pub line: [f64; 2],
    pub colour: RGBColor,
}

pub struct Row<'a> {
    pub name: &'a str,
    pub marks: Vec<Mark>,
    /// It stands to the right of the axis.
    pub note: String,
}

pub struct Panel<'a> {
    pub title: Option<String>,
    pub rows: Vec<Row<'a>>,
}

impl Panel<'_> {
    /// With its ticks, and a gap below those.
    fn height(&self) -> i32 {
        LINE * (i32::from(self.title.is_some()) + self.rows.len() as i32 + 2)
    }
}

pub struct RowChart<'a> {
    pub title: &'a str,
    pub panels: Vec<Panel<'a>>,
    /// The most panels that stand side by side.
    pub across: usize,
    /// In ascending order. The axis of every panel goes from the first to the last.
    pub ticks: Vec<f64>,
    pub axis_width: i32,
    pub key: Vec<(String, RGBColor)>,
}

fn widest(texts: impl Iterator<Item = String>) -> i32 {
    texts.map(|text| text_width(&text) as i32).max().unwrap_or(0)
}

impl RowChart<'_> {
    pub fn draw(&self) -> Result<String> {
        let rows = || self.panels.iter().flat_map(|panel| &panel.rows);
        let overhang = (widest(self.panels.iter().filter_map(|panel| panel.title.clone()))
            - self.axis_width)
            / 2;
        let left = widest(rows().map(|row| label(row.name))).max(overhang) + 2 * GAP;
        let right = widest(rows().map(|row| row.note.clone())).max(overhang) + 2 * GAP;
        let panel_width = left + self.axis_width + right;
        let bands = || self.panels.chunks(self.across);
        let height = |band: &[Panel]| band.iter().map(Panel::height).max().unwrap_or(0);
        let bottom: i32 = bands().map(height).sum();
        let key_width = widest(self.key.iter().map(|entry| entry.0.clone())) + 4 * GAP;
        let width = (self.across.min(self.panels.len()) as i32 * panel_width).max(key_width) + 16;
        figure(
            self.title,
            (width as u32, (bottom + 22 * self.key.len() as i32 + 52) as u32),
            |area| {
                let mut top = 0;
                for band in bands() {
                    for (panel, start) in band.iter().zip((left..).step_by(panel_width as usize)) {
                        self.draw_panel(area, panel, start, top)?;
                    }
                    top += height(band);
                }
                legend(&area.margin(bottom - LINE, 0, GAP, 0), &self.key)
            },
        )
    }

    /// `start` is where its axis starts.
    fn draw_panel(&self, area: &Area, panel: &Panel, start: i32, mut top: i32) -> Drawn {
        let (least, most) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        let share = |value: f64| ((value - least) / (most - least)).clamp(0.0, 1.0);
        let x = |value: f64| start + (share(value) * f64::from(self.axis_width)) as i32;
        if let Some(title) = &panel.title {
            area.draw_text(
                title,
                &text(HPos::Center),
                (start + self.axis_width / 2, top + LINE / 2),
            )?;
            top += LINE;
        }
        let end = top + LINE * panel.rows.len() as i32;
        for &tick in &self.ticks {
            let colour = if tick == 0.0 { INK } else { FAINT };
            area.draw(&PathElement::new([(x(tick), top), (x(tick), end)], colour))?;
            area.draw_text(&short(tick), &text(HPos::Center), (x(tick), end + LINE / 2))?;
        }
        for (row, y) in panel.rows.iter().zip((top + LINE / 2..).step_by(LINE as usize)) {
            area.draw_text(&label(row.name), &text(HPos::Right), (start - GAP, y))?;
            for Mark { dot, line, colour } in &row.marks {
                area.draw(&PathElement::new(
                    line.map(|end| (x(end), y)),
                    colour.mix(0.5).stroke_width(2),
                ))?;
                area.draw(&Circle::new((x(*dot), y), 4, colour.filled()))?;
            }
            if !row.note.is_empty() {
                area.draw_text(&row.note, &text(HPos::Left), (start + self.axis_width + GAP, y))?;
            }
        }
        Ok(())
    }
}
