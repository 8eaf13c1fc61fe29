//! Files that would pass for a table of nonsense.

/// What a file is and what to do with it, if its first lines are in another format.
pub fn other_format(sample: &str) -> Option<&'static str> {
    let lines: Vec<&str> = sample
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('%'))
        .take(20)
        .collect();
    let is_pair = |cell: &str| {
        cell.split_once(':').is_some_and(|(index, value)| {
            index.parse::<u32>().is_ok() && value.parse::<f64>().is_ok()
        })
    };
    let is_libsvm =
        |line: &&str| line.split(' ').count() > 2 && line.split_whitespace().skip(1).all(is_pair);
    let first = lines.first()?.to_lowercase();
    if first.starts_with("@relation") {
        Some(
            "this is an ARFF file; save it as CSV, or read the rows below @data with --skip and --no-header",
        )
    } else if lines.iter().all(|line| line.starts_with("__label__") && !line.contains('\t')) {
        Some("this is a fastText file; save it as lines of one label, a tab and the text")
    } else if first.starts_with("{\"") || first.starts_with("[{") || first == "[" || first == "{" {
        Some("this is a JSON document; save it as CSV, or as JSON lines with a flat object on each")
    } else {
        lines.iter().all(is_libsvm).then_some("this is a LIBSVM file; save it as CSV")
    }
}
