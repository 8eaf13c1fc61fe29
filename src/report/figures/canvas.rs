//! The look that all figures share.

use std::{fmt::Display, ops::Range};

use plotters::{
    coord::{Shift, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{
    error::{Error, Result},
    report::table::printable,
};

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub const INK: RGBColor = RGBColor(40, 40, 40);
pub const FAINT: RGBColor = RGBColor(175, 175, 175);
/// Okabe and Ito's colours, which stay apart under colour blindness.
pub const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

const TEXT_SIZE: u32 = 16;

/// Text that is anchored at its left, centre or right, and halfway up.
pub fn text(anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", TEXT_SIZE).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

/// Room enough for a text in any common font: an SVG cannot measure it.
pub fn text_width(text: &str) -> u32 {
    let width = |c: char| {
        if !c.is_ascii() || "MWmw@%".contains(c) {
            13
        } else if c.is_ascii_uppercase() {
            10
        } else {
            8
        }
    };
    text.chars().map(width).sum()
}

/// A user's text. A figure grows to hold any name, so only a whole paragraph is cut.
pub fn label(name: impl Display) -> String {
    const LONGEST: usize = 120;
    let name = printable(name);
    name.char_indices().nth(LONGEST).map_or(name.clone(), |(end, _)| format!("{}…", &name[..end]))
}

/// Draws a figure under its title.
pub fn figure(
    title: &str,
    (width, height): (u32, u32),
    draw: impl FnOnce(&Area) -> Drawn,
) -> Result<String> {
    let mut svg = String::new();
    let width = width.max(text_width(title) * 5 / 4 + 24);
    let paint = |svg: &mut String| -> Drawn {
        let root = SVGBackend::with_string(svg, (width, height)).into_drawing_area();
        root.fill(&WHITE)?;
        let style =
            ("sans-serif", 20).into_font().color(&INK).pos(Pos::new(HPos::Center, VPos::Center));
        root.draw_text(title, &style, (width as i32 / 2, 24))?;
        draw(&root.margin(44, 8, 8, 8))?;
        root.present()
    };
    paint(&mut svg).map_err(|error| Error::Figure { reason: error.to_string() })?;
    Ok(svg)
}

/// One axis of a chart.
pub struct Scale<'a> {
    pub title: &'a str,
    pub range: Range<f64>,
    pub ticks: usize,
    pub format: &'a dyn Fn(&f64) -> String,
}

pub fn chart<'a, 'b>(area: &'a Area<'b>, x: Scale, y: Scale) -> Drawn<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .margin_right(24)
        .x_label_area_size(46)
        .y_label_area_size(72)
        .build_cartesian_2d(x.range, y.range)?;
    let font = ("sans-serif", TEXT_SIZE).into_font().color(&INK);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(232, 232, 232))
        .axis_style(INK)
        .label_style(font.clone())
        .axis_desc_style(font)
        .x_desc(x.title)
        .y_desc(y.title)
        .x_labels(x.ticks)
        .y_labels(y.ticks)
        .x_label_formatter(x.format)
        .y_label_formatter(y.format)
        .draw()?;
    Ok(chart)
}

/// A key with a line for each entry, from the top left of `area`.
pub fn legend(area: &Area, entries: &[(String, RGBColor)]) -> Drawn {
    for ((name, colour), line) in entries.iter().zip(0..) {
        let y = 20 + 22 * line;
        area.draw(&Rectangle::new([(0, y - 3), (18, y + 3)], colour.filled()))?;
        area.draw_text(name, &text(HPos::Left), (26, y))?;
    }
    Ok(())
}
