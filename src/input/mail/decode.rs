//! One raw message to the text that its tokens are cut from. Nothing in it is fetched or opened.

use std::borrow::Cow;

use mail_parser::parsers::MessageStream;

use super::{
    disguise::undisguised,
    encoding::{guessed_text, join_encoded_words},
    head::{OF_SENDER, Sections, headers, is_mail},
    html::Page,
    part::{Piece, for_each_piece},
};
use crate::{
    input::{
        cell::date::{self, Moment},
        schema::Schema,
    },
    math::random::Digest,
    words::{DIGEST_FIELD, FIELD_MARK},
};

/// Only so many bytes of a message are read, which bounds time and memory.
pub const MOST_BYTES: usize = 1 << 20;
/// Likewise for its decoded words, and apart from them for its fields, so that no padding of
/// headers, parts or links takes the room of the words.
const MOST_TEXT: usize = 1 << 18;

pub struct Decoded {
    pub text: String,
    /// `false` for a plain document.
    pub is_mail: bool,
    /// The values of the headers that were asked for.
    pub headers: Vec<String>,
}

/// The text of a message as it grows, and the bytes that its words and its fields have taken.
#[derive(Default)]
struct Text {
    text: String,
    of_words: usize,
    of_fields: usize,
}

/// As much of a text as there is still room for.
fn fitting(text: &str, taken: usize) -> &str {
    &text[..text.floor_char_boundary(MOST_TEXT - taken)]
}

fn field(name: &str, value: &str) -> String {
    format!("{FIELD_MARK}{name}:{}\n", value.replace(char::is_control, " "))
}

impl Text {
    fn push_field(&mut self, name: &str, value: &str) {
        if self.of_fields < MOST_TEXT {
            let field = field(name, fitting(value, self.of_fields));
            self.of_fields += field.len();
            self.text += &field;
        }
    }

    /// `source` is what the links are looked for in, since HTML has them in its tags.
    fn push_body(&mut self, source: &str, body: &str) {
        // A reader sees any run of spaces as one.
        for word in body.replace(FIELD_MARK, "").split_ascii_whitespace() {
            if self.of_words < MOST_TEXT {
                self.text.extend([fitting(word, self.of_words), " "]);
                self.of_words += word.len() + 1;
            }
        }
        let mut rest = source;
        while let Some((_, link)) = rest.split_once("://") {
            let end = link.find(|c: char| c.is_whitespace() || "\"'<>".contains(c));
            let (link, after) = link.split_at(end.unwrap_or(link.len()));
            self.push_field("url", &link.replace(|c: char| !c.is_alphanumeric(), " "));
            rest = after;
        }
    }

    fn push(&mut self, piece: Piece) {
        match piece {
            Piece::Declared(about) => self.push_field("part", &about.join(" ")),
            Piece::Text(body) => self.push_body(body, body),
            Piece::Html(html) => {
                let page = Page::read(html);
                self.push_body(&(page.links + &page.text), &page.text);
            }
        }
    }

    fn push_header(&mut self, name: &str, value: &str) {
        if name == "received" {
            let words = value.split(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)));
            let hosts: Vec<&str> = words.filter(|word| word.contains('.')).collect();
            self.push_field(name, &hosts.join(" "));
        } else if OF_SENDER.contains(&name) {
            self.push_field(name, value);
        }
    }
}

/// The start of a message that is read, without the line that a mailbox puts above it.
fn readable(raw: &[u8]) -> &[u8] {
    let raw = &raw[..raw.len().min(MOST_BYTES)];
    let raw = raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(raw);
    let after_envelope =
        raw.strip_prefix(b"From ").and_then(|rest| rest.splitn(2, |&byte| byte == b'\n').nth(1));
    after_envelope.filter(|rest| is_mail(rest)).unwrap_or(raw)
}

/// The value of a header without its folds and encoded words.
fn header_text<'a>(name: &str, value: &'a [u8]) -> Cow<'a, str> {
    if name == "content-type" {
        return String::from_utf8_lossy(value);
    }
    MessageStream::new(value).parse_unstructured().into_text().unwrap_or_default()
}

/// A header's text as a cell of a row. A date is in seconds, so that it sorts.
fn cell(name: &str, text: &str) -> String {
    let days = (name == "date").then(|| days(text)).flatten();
    days.map_or_else(|| text.trim().into(), |days| format!("{:.0}", days * 86_400.0))
}

/// The same for a message wherever it is stored: it skips the headers that filters and mail programs
/// add, the ends of lines, and the `>` that an mbox puts before `From`.
fn digest(text: &str, date: &str) -> String {
    let kept: Vec<u8> = text
        .bytes()
        .chain(date.bytes())
        .filter(|byte| !byte.is_ascii_whitespace() && *byte != b'>')
        .collect();
    format!("{:016x}", Digest::of_bytes(&kept))
}

/// Decodes a message as a model with this schema takes it.
pub fn decode(raw: &[u8], wanted: &[String], schema: &Schema) -> Decoded {
    let raw = readable(raw);
    let is_mail = is_mail(raw);
    let head = if is_mail { Sections::of(raw).head } else { &[] };
    let head = join_encoded_words(&guessed_text(head, raw)) + "\n";

    let mut text = Text::default();
    let mut cells = vec![String::new(); wanted.len()];
    let mut date = Cow::default();
    for (name, value) in headers(head.as_bytes()) {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        let value = header_text(&name, value);
        text.push_header(&name, &value);
        for (own, wanted) in cells.iter_mut().zip(wanted) {
            if own.is_empty() && wanted.eq_ignore_ascii_case(&name) {
                *own = cell(&name, &value);
            }
        }
        if name == "date" {
            date = value;
        }
    }
    if is_mail {
        for_each_piece(raw, &mut |piece| text.push(piece));
    } else {
        text.push(Piece::Text(&guessed_text(raw, raw)));
    }
    let mut text = text.text;

    // A model of other texts has learned its words as they were spelled, and keeps no digests.
    if schema.is_mail() {
        let digest = digest(&text, &date);
        text = undisguised(text) + &field(DIGEST_FIELD, &digest);
    }
    Decoded { text, is_mail, headers: cells }
}

/// The days since 1970 of a date as mail programs write it. Without a zone, it is taken as UTC.
pub fn days(date: &str) -> Option<f64> {
    date::of_mail(date.trim()).map(Moment::days).or_else(|| {
        let lenient = mail_parser::DateTime::parse_rfc822(&format!("{date} +0000\n"))?;
        lenient.is_valid().then(|| lenient.to_timestamp() as f64 / 86_400.0)
    })
}
