//! The column that orders the rows for a split by time.

use super::{
    cell::word::tidy,
    columns::{stats::ColumnStats, survey::Survey},
    format::{Format, Misfit},
    log::quoted,
    options::ReadOptions,
};

/// Each cell as a number or as the days since 1970, or else what is wrong with it.
pub fn times(cells: &[String], options: &ReadOptions) -> Vec<Result<f64, String>> {
    let cells: Vec<_> = cells.iter().map(|cell| tidy(cell)).collect();
    let stats = ColumnStats::of(cells.iter().map(|cell| (&**cell, 1)));
    let unit = stats.unit().into();
    let survey = Survey { columns: vec![stats], ..Survey::default() };
    let format = survey.formats(options)(0, &Format { unit, ..Format::default() });
    let time = |cell: &str| match (format.number(cell), format.moment(cell)) {
        (Ok(number), _) => Ok(number),
        (_, Ok(moment)) => Ok(moment.days()),
        (Err(misfit @ (Misfit::Unclear | Misfit::OtherWay)), _)
        | (_, Err(misfit @ (Misfit::Unclear | Misfit::OtherWay))) => Err(misfit.of_two_ways(cell)),
        _ => Err(format!(
            "{} is neither a number nor a date, so the rows cannot be ordered",
            quoted(cell)
        )),
    };
    cells.iter().map(|cell| time(cell)).collect()
}
