//! Finding the table in the start of a file: its kind, its titles, its header and its width.

use super::{
    dialect::{guess_delimiter, has_long_cells, overflowing_text},
    header::header_in,
    json::Json,
    margins::{MOST_REMARKS, count_titles},
    sample::{Row, rows, usual_width},
    split::Dialect,
};
use crate::{
    error::{Error, Result},
    input::{
        log::{Log, counted, quoted},
        options::{Delimiter, Quotes, ReadOptions},
        schema::Known,
    },
};

/// Rows that the titles, the header and the width are judged on.
const JUDGED_ROWS: usize = 1_000;

pub struct Layout {
    pub dialect: Dialect,
    pub json: Option<Json>,
    /// Its cells may be empty.
    pub header: Option<Vec<String>>,
    /// The usual number of cells in a row, with any empty ones at the end.
    pub width: usize,
    /// The byte of the sample where the rows of data start.
    pub body_start: usize,
}

fn length_of_lines(text: &str, count: usize) -> usize {
    text.split_inclusive('\n').take(count).map(str::len).sum()
}

/// The delimiter that a spreadsheet's `sep=;` line announces.
pub fn announced(text: &str) -> Option<Delimiter> {
    let (start, rest) = text.trim_start_matches('"').split_at_checked(4)?;
    rest.get(..1).filter(|_| start.eq_ignore_ascii_case("sep="))?.parse().ok()
}

impl Layout {
    pub fn sniff(
        sample: &str,
        options: &ReadOptions,
        known: Option<Known>,
        log: &mut Log,
    ) -> Result<Self> {
        let mut start = length_of_lines(sample, options.skip_lines.unwrap_or(0));
        if let Some((json, above)) =
            find_json(&sample[start..]).filter(|_| options.delimiter.is_none())
        {
            let (dialect, json) = (Dialect::new(Delimiter::None, Some(Quotes::None)), Some(json));
            return Ok(Self { dialect, json, header: None, width: 0, body_start: start + above });
        }
        let is_laid_out = options.skip_lines.is_some() || options.delimiter.is_some();
        if let Some(cause) = other_format(sample).filter(|_| !is_laid_out) {
            return Err(log.refusal(cause));
        }
        let announced = announced(&sample[start..]);
        start += length_of_lines(&sample[start..], usize::from(announced.is_some()));
        let text = &sample[start..];

        let delimiter = options.delimiter.or(announced).unwrap_or_else(|| guess_delimiter(text));
        if let Delimiter::Byte(byte @ (b'"' | b'\n' | b'\r' | b' ' | 128..)) = delimiter {
            let expected = "an ASCII character that is no quote, space or line end";
            return Err(Error::parameter("delimiter", byte.escape_ascii(), expected));
        }
        let mut dialect = Dialect::new(delimiter, options.quotes);
        // Beside sound cells of several lines, a bad quote cannot be taken to end with its line.
        if options.quotes.is_none() && has_long_cells(dialect, text) {
            dialect.quotes = Some(Quotes::Standard);
        }
        let mut all: Vec<Row> = rows(dialect, text).take(JUDGED_ROWS).collect();
        dialect.last_text = overflowing_text(delimiter, &all);
        if dialect.last_text.is_some() {
            all = rows(dialect, text).take(JUDGED_ROWS).collect();
        }
        let width = usual_width(&all).0;
        let titles =
            if options.skip_lines.is_none() { count_titles(&all, width, delimiter) } else { 0 };
        if titles > 0 {
            let (count, first) = (counted(titles, "title row"), quoted(all[0].source.trim()));
            log.note(format!(
                "skipped {count} above the table, from {first} (--skip sets how many lines)"
            ));
        }
        let header = header_in(&all[titles..], options, known, log);
        let (width, above) = match &header {
            Some(names) => (names.len(), all[titles].end()),
            None => (width, if titles > 0 { all[titles].start } else { 0 }),
        };
        Ok(Self { dialect, json: None, header, width, body_start: start + above })
    }
}

/// The kind of JSON, and the byte where it starts. Comments or a title may stand above it.
fn find_json(text: &str) -> Option<(Json, usize)> {
    let (mut start, mut titles) = (0, 0);
    for line in text.split_inclusive('\n').take(MOST_REMARKS) {
        if let Some(json) = Json::of(text[start..].trim_start_matches([' ', '\t'])) {
            return Some((json, start));
        }
        titles += usize::from(!(line.trim().is_empty() || line.starts_with(['/', '#'])));
        // A quote may open a cell that holds JSON.
        start = Some(start + line.len()).filter(|_| titles <= 1 && !line.contains('"'))?;
    }
    None
}

/// What a file is and what to do with it, if it would pass for a table of nonsense.
fn other_format(sample: &str) -> Option<&'static str> {
    let lines = sample.lines().map(str::trim);
    let lines: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !line.starts_with('%')).take(20).collect();
    let is_pair = |cell: &str| {
        let (index, value) = cell.split_once(':').unwrap_or_default();
        index.parse::<u32>().is_ok() && value.parse::<f64>().is_ok()
    };
    let is_libsvm =
        |line: &&str| line.split(' ').count() > 2 && line.split_whitespace().skip(1).all(is_pair);
    if lines.first()?.to_lowercase().starts_with("@relation") {
        Some(
            "this is an ARFF file; save it as CSV, or read the rows below @data with --skip and --no-header",
        )
    } else if lines.iter().all(|line| line.starts_with("__label__") && !line.contains('\t')) {
        Some("this is a fastText file; save it as lines of one label, a tab and the text")
    } else {
        lines.iter().all(is_libsvm).then_some("this is a LIBSVM file; save it as CSV")
    }
}
