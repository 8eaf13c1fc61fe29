//! Which column holds the classes.

use super::{
    stats::ColumnStats,
    survey::{ColumnNames, Survey},
};
use crate::{
    error::Result,
    input::{cell::word::is_one_of, log::Log, schema::ColumnType},
};

/// Whole numbers are taken for classes only if they are as few as grades are.
const MOST_GRADES: usize = 20;

fn could_hold_classes(stats: &ColumnStats) -> bool {
    let is_of_classes = match stats.kind(false) {
        ColumnType::Number => {
            !stats.has_fractions && (stats.distinct() <= MOST_GRADES || stats.is_padded())
        }
        kind => matches!(kind, ColumnType::Category | ColumnType::Flag),
    };
    is_of_classes && (stats.variety() <= 0.5 || stats.filled < MOST_GRADES as u64)
}

pub fn is_label_name(name: &str) -> bool {
    is_one_of(&["label", "labels", "class", "target", "y"], name.trim_start_matches(['#', ' ']))
}

/// The one of the `candidates` that is named so, or else the first or the last.
pub fn guess(
    candidates: &[usize],
    names: &ColumnNames,
    survey: &Survey,
    log: &Log,
) -> Result<Option<usize>> {
    let stats = &survey.columns;
    let could = |column: &usize| could_hold_classes(&stats[*column]);
    let kind = |column: usize| stats[column].kind(candidates.len() == 2);
    let is_end = |&end: &usize| !matches!(kind(end), ColumnType::Text | ColumnType::Date);
    let mut ends = candidates.iter().copied().filter(is_end);
    let Some(first) = ends.next().or(candidates.first().copied()) else { return Ok(None) };
    // A last column of years, or one with gaps, is a feature unless nothing else could be the label.
    let is_like_labels = |last: &ColumnStats| {
        let is_small = last.distinct() <= 2 || last.largest <= MOST_GRADES as f64;
        survey.header.is_some() && is_small && 50 * last.filled >= 49 * survey.rows as u64
    };
    // The start of a sorted file may have a single class.
    let recurs = |last: &ColumnStats| {
        last.variety() <= 0.5 && last.distinct() > usize::from(survey.is_whole)
    };
    let last = ends.next_back().filter(|last| could(last) && recurs(&stats[*last]));
    let last = last.filter(|&last| !could(&first) || is_like_labels(&stats[last]));

    let is_coordinate = |&column: &usize| {
        names[column].eq_ignore_ascii_case("y")
            && is_one_of(names, "x")
            && column != first
            && !could(&column)
    };
    let mut rivals = candidates.to_vec();
    rivals.retain(|column| is_label_name(&names[*column]) && !is_coordinate(column));
    if rivals.is_empty() {
        rivals.extend([first].into_iter().chain(last));
    }
    let otherwise = rivals[0];
    rivals.retain(could);
    if rivals.len() > 1 {
        let cause = format!(
            "each of {} could hold the labels; name one with --label",
            names.listed(rivals)
        );
        return Err(log.refusal(cause));
    }
    Ok(Some(rivals.pop().unwrap_or(otherwise)))
}

/// Refuses labels that are no classes. A part of a file may hold each of many classes once.
pub fn check(
    stats: &ColumnStats,
    name: &str,
    position: usize,
    is_whole_file: bool,
    log: &Log,
) -> Result<()> {
    let (distinct, rows) = (stats.distinct(), stats.filled);
    let is_varied = distinct > 2 && stats.variety() > 0.5;
    let is_numeric = stats.kind(false) == ColumnType::Number && !stats.is_padded();
    let is_many = distinct > 50 && 10 * distinct as u64 > rows;
    let is_fractions = stats.has_fractions && (distinct > MOST_GRADES || is_varied);
    let is_prose = is_varied && (distinct > 30 || stats.mean_words() >= 3.0);
    let what = match is_numeric {
        true if is_fractions || (is_whole_file && is_many) => "continuous numbers",
        false if is_whole_file && is_prose => "free text",
        _ => return Ok(()),
    };
    let cause = format!(
        "the labels look like {what} ({distinct} values in {rows} rows); choose the column of classes with --label, or keep this one with --type {position}=category"
    );
    Err(log.error(None, Some(name), cause))
}
