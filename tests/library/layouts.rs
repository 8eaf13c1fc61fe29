//! A generated table, written in random layouts and formats, reads back as the same values.

use linfa_tally::{
    classifier::{Classifier, PredictOptions, PredictedRow, Recipe},
    input::{Input, ReadOptions, Record},
};
use proptest::prelude::*;
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::SliceRandom};

use crate::common::check;

const NAMES: [&str; 5] = ["label", "amount", "day", "town", "paid"];
/// In the order of their codes.
const CLASSES: [&str; 3] = ["gold", "no, thanks", "silver"];
const TOWNS: [&str; 4] = ["Ayr; Bute", "Café \"Zoë\"", "St. Ives|Ely", "Two\nLines"];
/// The days of 2023 before each month, and those from 1970 to that year.
const BEFORE: [u32; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
const EPOCH: u32 = 19_358;
const MONTHS: &str =
    "January February March April May June July August September October November December";

struct Row {
    class: usize,
    cents: Option<i64>,
    /// The month, day and hour.
    day: Option<[u32; 3]>,
    town: usize,
    paid: bool,
}

impl Row {
    fn random(index: usize, random: &mut SmallRng) -> Self {
        // The first rows show which is the day and which the decimal mark.
        let is_given = |random: &mut SmallRng| index < 3 || random.gen_bool(0.9);
        let size = 10_i64.pow(random.gen_range(2..10));
        let day = [
            random.gen_range(1..=12),
            random.gen_range(if index < 3 { 13 } else { 1 }..=28),
            random.gen_range(0..24),
        ];
        Self {
            class: index % 3,
            cents: is_given(random).then(|| random.gen_range(-size..size)),
            day: is_given(random).then_some(day),
            town: index % 4,
            paid: random.r#gen(),
        }
    }

    fn values(&self) -> [f64; 4] {
        let days = |[month, day, hour]: [u32; 3]| {
            f64::from((EPOCH + BEFORE[month as usize - 1] + day - 1) * 24 + hour) / 24.0
        };
        let amount = self.cents.map_or(f64::NAN, |cents| cents as f64 / 100.0);
        [amount, self.day.map_or(f64::NAN, days), self.town as f64, f64::from(self.paid)]
    }
}

struct Formats {
    marks: (&'static str, &'static str),
    /// `#` stands for the digits, without and with a minus.
    dress: (&'static str, &'static str),
    date: usize,
    flags: [&'static str; 2],
    gap: &'static str,
}

impl Formats {
    fn random(random: &mut SmallRng) -> Self {
        let marks = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{a0}")];
        let dresses =
            [("#", "-#"), ("$#", "-$#"), ("£#", "(£#)"), ("# €", "−# €"), ("# kg", "-# kg")];
        Self {
            marks: *marks.choose(random).unwrap(),
            dress: *dresses.choose(random).unwrap(),
            date: random.gen_range(0..7),
            flags: *[["no", "yes"], ["FALSE", "TRUE"], ["N", "Y"], ["0", "1"]]
                .choose(random)
                .unwrap(),
            gap: ["", "NA", "#N/A", "-", "null", "#DIV/0!"].choose(random).unwrap(),
        }
    }

    fn amount(&self, cents: i64) -> String {
        let (decimal, group) = self.marks;
        let mut digits = (cents.abs() / 100).to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert_str(at, group);
        }
        let dress = if cents < 0 { self.dress.1 } else { self.dress.0 };
        dress.replace('#', &format!("{digits}{decimal}{:02}", cents.abs() % 100))
    }

    fn date(&self, [month, day, hour]: [u32; 3]) -> String {
        let name = MONTHS.split(' ').nth(month as usize - 1).unwrap();
        let clock = format!("{}:00 {}", (hour + 11) % 12 + 1, if hour < 12 { "AM" } else { "PM" });
        match self.date {
            0 => format!("2023-{month:02}-{day:02}T{hour:02}:00:00Z"),
            1 => format!("2023-{month:02}-{day:02} {hour:02}:30:00 +0030"),
            2 => format!("{month}/{day}/2023 {clock}"),
            3 => format!("{day:02}/{month:02}/23 {hour}:00"),
            4 => format!("{day}.{month}.2023 {hour:02}:00:00"),
            5 => format!("{day}-{}-23 {hour}:00 UTC", &name[..3]),
            _ => format!("{name} {day}, 2023 {clock}"),
        }
    }

    fn cells(&self, row: &Row) -> [String; 5] {
        [
            CLASSES[row.class].into(),
            row.cents.map_or(self.gap.into(), |cents| self.amount(cents)),
            row.day.map_or(self.gap.into(), |day| self.date(day)),
            TOWNS[row.town].into(),
            self.flags[usize::from(row.paid)].into(),
        ]
    }
}

/// The label is in a random place. `is_bare` leaves out what a live stream cannot have.
fn delimited(rows: &[[String; 5]], is_bare: bool, random: &mut SmallRng) -> String {
    let delimiter = *b",;\t|".choose(random).unwrap();
    let styles = [csv::QuoteStyle::Necessary, csv::QuoteStyle::Always, csv::QuoteStyle::NonNumeric];
    let mut writer = csv::WriterBuilder::new();
    let mut writer = writer
        .delimiter(delimiter)
        .quote_style(*styles.choose(random).unwrap())
        .from_writer(Vec::new());
    let (label_place, margin) = (random.gen_range(0..5), random.gen_range(0..3));
    for mut row in [NAMES.map(String::from)].into_iter().chain(rows.iter().cloned()) {
        row[..=label_place].rotate_left(1);
        writer.write_record(row.into_iter().chain(vec![String::new(); margin])).unwrap();
    }
    let table = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    let empty = char::from(delimiter).to_string().repeat(4 + margin);
    let titles = [String::new(), "Sales of 2023\n\n".into(), format!("2023{empty}\n{empty}\n")];
    let footers = [String::new(), "\nMade on 1 May 2024\n".into(), format!("{empty}\n{empty}\n")];
    let [title, footer] = [titles, footers]
        .map(|some| some[if is_bare { 0 } else { random.gen_range(0..3) }].clone());
    title + &table + &footer
}

fn json(rows: &[[String; 5]], is_array: bool) -> String {
    let object = |row: &[String; 5]| {
        let entry =
            |(name, cell): (&&str, &String)| format!("{name:?}: {}", serde_json::json!(cell));
        format!("{{{}}}", NAMES.iter().zip(row).map(entry).collect::<Vec<_>>().join(", "))
    };
    let objects: Vec<String> = rows.iter().map(object).collect();
    if is_array { format!("[\n{}\n]", objects.join(",\n")) } else { objects.join("\n") }
}

fn saved(text: &str, random: &mut SmallRng) -> Vec<u8> {
    let text = text.replace('\n', ["\n", "\r\n", "\r"].choose(random).unwrap());
    match random.gen_range(0..3) {
        0 => text.into(),
        1 => format!("\u{feff}{text}").into(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    }
}

fn record(cells: &[String; 5]) -> Record {
    let values = NAMES.iter().zip(cells).skip(1);
    values.fold(Record::new(), |record, (name, cell)| record.with(*name, cell)).labelled(&cells[0])
}

fn written(rows: &[Row], random: &mut SmallRng) -> Vec<[String; 5]> {
    let formats = Formats::random(random);
    rows.iter().map(|row| formats.cells(row)).collect()
}

fn table(random: &mut SmallRng) -> Vec<Row> {
    (0..random.gen_range(24..60)).map(|index| Row::random(index, random)).collect()
}

#[test]
fn a_table_reads_back_in_any_layout_and_format() {
    check(400, any::<u64>(), |seed| {
        let random = &mut SmallRng::seed_from_u64(seed);
        let rows = table(random);
        let cells = written(&rows, random);
        let text = match random.gen_range(0..6) {
            kind @ 0..2 => json(&cells, kind == 0),
            _ => delimited(&cells, false, random),
        };
        let bytes = saved(&text, random);
        let inputs = [
            Input::new("file", &bytes[..], ReadOptions::new()),
            Input::from_records(cells.iter().map(record)),
        ];
        for mut input in inputs {
            let found = input.read_table().unwrap_or_else(|error| panic!("{error}\n{text}"));
            assert_eq!(found.classes, CLASSES, "{text}");
            assert_eq!(found.dataset.feature_names(), &NAMES[1..], "{text}");
            assert_eq!(found.columns[2].categories, TOWNS, "{text}");
            assert_eq!(
                found.dataset.targets.to_vec(),
                rows.iter().map(|row| row.class).collect::<Vec<_>>()
            );
            for (found, expected) in
                found.dataset.records.iter().zip(rows.iter().flat_map(Row::values))
            {
                assert!(
                    *found == expected || (found.is_nan() && expected.is_nan()),
                    "{found} for {expected}\n{text}"
                );
            }
        }
    });
}

#[test]
fn a_file_a_stream_json_and_records_get_the_same_answers() {
    check(100, any::<u64>(), |seed| {
        let random = &mut SmallRng::seed_from_u64(seed);
        let rows = table(random);
        let cells = written(&rows, random);
        let file = delimited(&cells, true, random);
        let options = || ReadOptions::new().quotes("standard".parse().unwrap());
        let open = || Input::new("file", file.as_bytes(), ReadOptions::new());
        let model = Classifier::train(&mut open(), &Recipe::new().refine(false)).unwrap();
        let answers = |mut input: Input| {
            let mut all = Vec::new();
            let keep = |row: PredictedRow| {
                all.push(row.probabilities.to_vec());
                Ok(())
            };
            model.predict(&mut input, &PredictOptions::new(), keep).map(|()| all).unwrap()
        };
        let expected = answers(open());
        assert_eq!(expected.len(), rows.len());
        let lines = json(&cells, false);
        assert_eq!(answers(Input::new("json", lines.as_bytes(), ReadOptions::new())), expected);
        assert_eq!(answers(Input::from_records(cells.iter().map(record))), expected);
        for text in [&file, &lines] {
            let live = Input::live("stream", text.as_bytes(), options(), |error| panic!("{error}"));
            assert_eq!(answers(live), expected);
        }
        for (cells, expected) in cells.iter().zip(&expected) {
            let found = model.classify(record(cells)).unwrap().probabilities;
            approx::assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-9);
        }

        // A colleague writes the same amounts and days in another way.
        let dress = Formats { dress: ("#", "-#"), ..Formats::random(random) };
        let theirs =
            delimited(&rows.iter().map(|row| dress.cells(row)).collect::<Vec<_>>(), false, random);
        assert_eq!(answers(Input::new("theirs", theirs.as_bytes(), ReadOptions::new())), expected);
    });
}

/// Bare cells take the short cut for rows, quoted ones that for cells, and padded ones neither.
#[test]
fn the_short_cuts_read_what_the_general_path_does() {
    check(100, any::<u64>(), |seed| {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (delimiter, mark) = *[(",", "."), (";", "."), (";", ",")].choose(random).unwrap();
        let mut rows = vec![["label", "x", "town", "paid", "y"].map(String::from)];
        rows.extend((0..80).map(|_| {
            let places = random.gen_range(0..6);
            let numbers = [(); 2].map(|()| format!("{:.places$}", random.gen_range(-2e3..2e3)));
            let [x, y] = numbers.map(|number| number.replace('.', mark));
            let cells = [
                &["a", "b", ""][..],
                &[&x, "0", ""],
                &["Ely", "ely", "NA", "0"],
                &["y", "N", ""],
                &[&y],
            ];
            cells.map(|some| some.choose(random).unwrap().to_string())
        }));
        rows.insert(40, rows[0].clone());
        let [bare, quoted, padded] = ["{}", "\"{}\"", " {} "].map(|dress| {
            let line = |row: &[String; 5]| {
                row.each_ref().map(|cell| dress.replace("{}", cell)).join(delimiter) + "\n"
            };
            let text: String = rows.iter().map(line).collect();
            let table =
                Input::new("rows", text.as_bytes(), ReadOptions::new()).read_table().unwrap();
            (
                table.dataset.records.mapv(f64::to_bits),
                table.dataset.targets,
                table.columns,
                table.notes,
            )
        });
        assert_eq!(bare, padded);
        assert_eq!(quoted, padded);
    });
}
