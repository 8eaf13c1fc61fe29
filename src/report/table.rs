//! Rows of text, aligned for a terminal or written as Markdown.

use std::fmt::{self, Display};

use unicode_width::UnicodeWidthStr;

/// The first column is aligned left and the others right.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "html", derive(serde::Serialize))]
pub struct TextTable(Vec<Vec<String>>);

/// A user's text with nothing in it that a terminal or an XML parser would act on.
pub fn printable(text: impl Display) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.to_string().replace(['\n', '\t'], " ").replace(is_unsafe, "\u{fffd}")
}

/// A user's text with nothing in it that Markdown would act on.
#[cfg(all(feature = "io", feature = "plot"))]
pub fn markdown(text: impl Display) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '!' | '~' | '$' | ':' | '@' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

impl TextTable {
    pub fn new(head: impl IntoIterator<Item = impl Display>) -> Self {
        Self(vec![head.into_iter().map(printable).collect()])
    }

    pub fn row(&mut self, name: impl Display, cells: impl IntoIterator<Item = impl Display>) {
        self.0
            .push([printable(name)].into_iter().chain(cells.into_iter().map(printable)).collect());
    }

    #[cfg(all(feature = "io", feature = "plot"))]
    pub fn to_markdown(&self) -> String {
        let line = |row: &Vec<String>| {
            format!("| {} |\n", row.iter().map(markdown).collect::<Vec<_>>().join(" | "))
        };
        let rule = format!("|---{}|\n", "|--:".repeat(self.0[0].len() - 1));
        [line(&self.0[0]), rule].into_iter().chain(self.0[1..].iter().map(line)).collect()
    }
}

impl Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // One very long name does not widen every row.
        let width = |column: usize| {
            self.0
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.width().min(60))
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for row in &self.0 {
            let cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if column == 0 { format!("{cell}{padding}") } else { format!("  {padding}{cell}") }
            };
            writeln!(
                f,
                "{}",
                row.iter().zip(&widths).enumerate().map(cell).collect::<String>().trim_end()
            )?;
        }
        Ok(())
    }
}
