//! The layout of a file for a model of one text: its columns, or else a message on each line.

use super::{layout::Layout, sample::rows};
use crate::{
    error::Result,
    input::{
        cell::word::is_one_of,
        log::{Log, quoted},
        names::{Class, Names},
        options::{Delimiter, Quotes, ReadOptions},
        schema::Known,
    },
};

/// What people call a column of messages.
const TEXT_NAMES: [&str; 9] =
    ["text", "message", "body", "content", "comment", "review", "sentence", "sms", "tweet"];

fn is_name(cell: &str) -> bool {
    cell.starts_with(char::is_alphabetic) && cell.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Whether the header names the text, or most rows have a class where the training file had.
fn has_columns(layout: &Layout, sample: &str, Known { schema, classes }: Known) -> bool {
    let classes = Names::new(schema.keep_case, classes.iter().map(Class::as_str));
    let rows = rows(layout.dialect, &sample[layout.body_start..]).take(200);
    let is_labelled: Vec<bool> =
        rows.map(|row| classes.get(row.cell(schema.label_position - 1)).is_some()).collect();
    let labelled = is_labelled.iter().filter(|&&is_labelled| is_labelled).count();
    let names_text =
        layout.header.as_ref().is_some_and(|names| is_one_of(names, &schema.columns[0].name));
    layout.width > 1
        && (names_text || (layout.width >= schema.file_columns && 2 * labelled > is_labelled.len()))
}

pub fn sniff(sample: &str, options: &ReadOptions, known: Known, log: &mut Log) -> Result<Layout> {
    let own = &known.schema.columns[0].name;
    let mut trial = log.clone();
    let layout = Layout::sniff(sample, options, Some(known), &mut trial);
    let is_laid_out =
        options.delimiter.is_some() || !options.types.is_empty() || !options.ids.is_empty();
    let is_table = |layout: &Layout| layout.json.is_some() || has_columns(layout, sample, known);
    if is_laid_out || layout.as_ref().is_ok_and(is_table) {
        *log = trial;
        return layout;
    }

    let first = sample.lines().nth(options.skip_lines.unwrap_or(0)).unwrap_or_default().trim();
    if let Ok(Layout { dialect, header: Some(names), width: 2.., .. }) = &layout
        && matches!(dialect.delimiter, Delimiter::Byte(_))
        && names.iter().all(|name| name.is_empty() || is_name(name))
        && !first.contains(", ")
    {
        return Err(log.refusal(format!(
            "the file lacks the model's column {}; --text names another, and --delimiter none reads each line as a message",
            quoted(own)
        )));
    }
    let first = first.trim_matches('"');
    let is_header = own.eq_ignore_ascii_case(first) || is_one_of(&TEXT_NAMES, first);
    let is_csv = log.file.to_lowercase().trim_end_matches(".gz").ends_with(".csv");
    if options.header.is_none() && is_csv && !is_header && is_name(first) {
        let cause = format!(
            "{} could be a message or the name of the column; say which with --no-header, or with --header or --text",
            quoted(first)
        );
        return Err(log.error(Some(1), None, cause));
    }
    if options.header.is_none() && is_header && !is_csv {
        let first = quoted(first);
        log.note(format!("the first line, {first}, is taken for a header (--no-header scores it)"));
    }
    let mut lines = options.clone().delimiter(Delimiter::None);
    lines.header.get_or_insert(is_header);
    if !is_csv && !is_header {
        lines.quotes.get_or_insert(Quotes::Line);
    }
    Layout::sniff(sample, &lines, Some(known), log)
}
