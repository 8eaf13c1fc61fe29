//! The header of a verdict, and its place in a message.

use std::io::{self, BufRead, Read, Write};

use super::Verdict;
use crate::input::mail::{header_name, is_continuation};

const HEADER: &str = "X-Tally";
/// A class of more bytes is folded, to keep each line within the 76 that RFC 2047 allows.
const LONGEST_CLASS: usize = 40;
const LONGEST_WORD: usize = 60;

/// The lines of our header.
pub struct Stamp(Vec<String>);

impl Stamp {
    pub fn new(verdict: Verdict, score: f64, class: &str) -> Self {
        let start = format!("{HEADER}: {verdict} score={score:.4}");
        let last = format!("class={class}");
        let is_plain =
            class.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !last.contains("=?");
        if is_plain && class.len() <= LONGEST_CLASS {
            return Self(vec![format!("{start} {last}")]);
        }
        let folded = encoded_words(&last).into_iter().map(|word| format!(" =?utf-8?q?{word}?="));
        Self([start].into_iter().chain(folded).collect())
    }
}

/// A text in RFC 2047's Q encoding, which mail programs and Ledger decode. No character is split.
fn encoded_words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for character in text.chars() {
        let encoded: String = match character.is_ascii_alphanumeric() {
            true => character.into(),
            false => character.to_string().bytes().map(|byte| format!("={byte:02X}")).collect(),
        };
        match words.last_mut().filter(|word| word.len() + encoded.len() <= LONGEST_WORD) {
            Some(word) => word.push_str(&encoded),
            None => words.push(encoded),
        }
    }
    words
}

/// Copies a message without the verdicts that it came with. The stamp goes first, but below the `From `
/// line of a mailbox, and below any lines that would go on with it.
pub fn copy(
    mut message: impl BufRead,
    mut stamp: Option<&Stamp>,
    mut output: impl Write,
) -> io::Result<()> {
    let mut line = Vec::new();
    let mut is_line_start = true;
    let mut is_forged = false;
    let mut is_first = true;
    // Among lines that end in LF alone, a line of CRLF does not end the headers for every reader.
    let mut has_bare_feed = false;
    loop {
        line.clear();
        (&mut message).take(1 << 16).read_until(b'\n', &mut line)?;
        let is_envelope =
            std::mem::take(&mut is_first) && line.starts_with(b"From ") && line.ends_with(b"\n");
        let starts_field = is_line_start && !is_continuation(&line);
        if let Some(stamp) = stamp.take_if(|_| (starts_field && !is_envelope) || line.is_empty()) {
            let end = if line.ends_with(b"\r\n") { "\r\n" } else { "\n" };
            write!(output, "{}{}{end}", if is_line_start { "" } else { end }, stamp.0.join(end))?;
        }
        if starts_field {
            is_forged =
                header_name(&line).is_some_and(|name| name.eq_ignore_ascii_case(HEADER.as_bytes()));
        }
        output.write_all(if is_forged { &[] } else { &line })?;
        let is_blank = line == b"\n" || (line == b"\r\n" && !has_bare_feed);
        if line.is_empty() || (is_line_start && is_blank) {
            return io::copy(&mut message, &mut output).and_then(|_| output.flush());
        }
        is_line_start = line.ends_with(b"\n");
        has_bare_feed |=
            is_line_start && !is_envelope && line.len() > 1 && !line.ends_with(b"\r\n");
    }
}
