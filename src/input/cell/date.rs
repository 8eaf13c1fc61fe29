//! Dates as people write them: `2024-01-31T14:00Z`, `1/31/24 2:00 PM`, `31.01.2024` and `31-Jan-24`.

use jiff::{
    civil::{Date, DateTime, Time},
    fmt::{rfc2822, strtime::BrokenDownTime, temporal::Pieces},
    tz::Offset,
};

use super::readings::Readings;

/// The longer of two alike comes first.
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const SECONDS_A_DAY: f64 = 86_400.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    /// As the clocks showed it there.
    pub local: DateTime,
    offset: Offset,
}

impl Moment {
    /// Since 1970, in UTC.
    pub fn days(self) -> f64 {
        let local = self.local.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
        (local.as_secs_f64() - f64::from(self.offset.seconds())) / SECONDS_A_DAY
    }
}

/// A time without an offset is taken as UTC. One with the name of a zone is a date with no reading,
/// since that would need a database of zones.
pub fn read(cell: &str) -> Option<Readings<Moment>> {
    if !(6..=48).contains(&cell.len()) {
        return None;
    }
    match iso(cell) {
        Some(moment) => Some(Readings([Some(moment); 2])),
        None => by_parts(cell).or_else(|| Readings::new([of_mail(cell); 2])),
    }
}

fn iso(cell: &str) -> Option<Moment> {
    let pieces = (cell.as_bytes()[4] == b'-').then(|| Pieces::parse(cell).ok())??;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let unnamed = pieces.time_zone_annotation().is_none().then_some(Offset::UTC);
    Some(Moment { local, offset: pieces.to_numeric_offset().or(unnamed)? })
}

/// As the standard of mail says, with or without a zone.
pub fn of_mail(cell: &str) -> Option<Moment> {
    let parser = rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let parse = |text: &str| parser.parse_timestamp(text).ok();
    let moment =
        cell.contains(':').then(|| parse(cell).or_else(|| parse(&format!("{cell} +0000"))));
    Some(Moment { local: Offset::UTC.to_datetime(moment??), offset: Offset::UTC })
}

/// A run of letters and digits, and what follows the separators after it.
fn split_part(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start_matches(['-', '/', '.', ',', ' ']))
}

fn by_parts(cell: &str) -> Option<Readings<Moment>> {
    let (weekday, rest) = split_part(cell);
    let cell = if weekday.ends_with("day") { rest } else { cell };
    let (first, rest) = split_part(cell);
    let (second, rest) = split_part(rest);
    let (third, rest) = split_part(rest);
    let is_dotted = cell[first.len()..].starts_with('.');
    let is_year = first.len() == 4 && first.ends_with(|last: char| last.is_ascii_digit());
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    let [month_first, day_first] = [[third, first, second], [third, second, first]];
    let orders = match cell.as_bytes().get(first.len())? {
        _ if is_name(first) => [month_first; 2],
        _ if is_name(second) && !is_year => [day_first; 2],
        b' ' | b',' => return None,
        _ if is_year => [[first, second, third]; 2],
        // `1.2.10` is a version.
        _ if is_dotted && first.len() + second.len() + third.len() < 6 => return None,
        // No country puts the month first between points.
        _ if is_dotted => [day_first; 2],
        _ => [month_first, day_first],
    };
    let mut dates = Readings::new(orders.map(date))?;
    // Some countries write `24-01-31` with the year first, so that cell shows no order.
    if cell[first.len()..].starts_with('-') && third.len() == 2 {
        dates.0[0] = dates.0[0].or(date([first, second, third]));
    }
    let (time, offset) = time_of_day(rest)?;
    let moment = |date: Date| Some(Moment { local: date.to_datetime(time), offset: offset? });
    Some(Readings(dates.0.map(|date| moment(date?))))
}

fn date([year, month, day]: [&str; 3]) -> Option<Date> {
    let year = match (year.len(), year.parse().ok()?) {
        (2, year @ 0..50) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year @ 1000..) => year,
        _ => return None,
    };
    let small = |part: &str| part.parse().ok().filter(|_| part.len() <= 2);
    let named = |pattern| BrokenDownTime::parse(pattern, month).ok()?.month();
    let month = small(month).or_else(|| named("%b")).or_else(|| named("%B"))?;
    Date::new(year, month, small(day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']))?).ok()
}

fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    if text.is_empty() {
        return Some((Time::midnight(), Some(Offset::UTC)));
    }
    let mut patterns = TIMES.iter().skip(if text.contains(['M', 'm']) { 0 } else { 2 });
    let (time, end) = patterns.find_map(|time| BrokenDownTime::parse_prefix(time, text).ok())?;
    let zone = text[end..].trim_start().trim_start_matches("UTC").trim_start_matches("GMT");
    let offset = |pattern| BrokenDownTime::parse(pattern, zone).ok()?.offset();
    let offset = match zone {
        "" | "Z" => Some(Offset::UTC),
        _ if zone.contains(' ') => return None,
        _ => offset("%z").or_else(|| offset("%:::z")),
    };
    Some((time.to_time().ok()?, offset))
}

/// The number of a month or a weekday.
pub fn place_in_calendar(name: &str) -> Option<i8> {
    let parse = |pattern| BrokenDownTime::parse(pattern, name).ok();
    let weekday = || Some(parse("%A")?.weekday()?.to_monday_one_offset());
    parse("%B").map_or_else(weekday, |named| named.month())
}

/// Undoes [`Moment::days`], to the minute.
pub fn written_date(days: f64) -> String {
    match jiff::Timestamp::from_second((days * SECONDS_A_DAY).round() as i64) {
        Ok(moment) if days.fract() == 0.0 => moment.strftime("%Y-%m-%d").to_string(),
        Ok(moment) if !days.is_nan() => moment.strftime("%Y-%m-%d %H:%M").to_string(),
        _ => crate::numbers::short(days),
    }
}
