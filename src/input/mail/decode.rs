//! One raw message to the text that its tokens are cut from. Nothing in it is fetched or opened.

use std::borrow::Cow;

use mail_parser::{Header, HeaderValue};

use super::{
    disguise::undisguised,
    encoding::{guessed_text, join_encoded_words},
    head::{OF_SENDER, Sections, is_mail},
    html::Page,
    part::{Piece, for_each_piece, headers},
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
fn fitting<'a>(text: &'a str, taken: &mut usize) -> &'a str {
    let start = &text[..text.floor_char_boundary(MOST_TEXT.saturating_sub(*taken))];
    *taken += text.len();
    start
}

fn field(name: &str, value: &str) -> String {
    format!("{FIELD_MARK}{name}:{}\n", value.replace(char::is_control, " "))
}

impl Text {
    fn push_field(&mut self, name: &str, value: &str) {
        if self.of_fields < MOST_TEXT {
            self.of_fields += name.len();
            self.text += &field(name, fitting(value, &mut self.of_fields));
        }
    }

    /// `source` is what the links are looked for in, since HTML has them in its tags.
    fn push_body(&mut self, source: &str, body: &str) {
        // A reader sees any run of spaces as one.
        for word in body.split_ascii_whitespace() {
            if self.of_words < MOST_TEXT {
                self.text.extend(fitting(word, &mut self.of_words).split(FIELD_MARK).chain([" "]));
                self.of_words += 1;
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

fn header_value<'a>(header: &'a Header, head: &'a str) -> Cow<'a, str> {
    let seconds = |date: &str| Some(format!("{:.0}", days(date)? * 86_400.0));
    match header.value() {
        HeaderValue::Text(value) if header.name().eq_ignore_ascii_case("date") => {
            seconds(value).map_or(value.clone(), Cow::Owned)
        }
        HeaderValue::Text(value) => value.clone(),
        _ => {
            let value = head.get(header.offset_start as usize..header.offset_end as usize);
            value.unwrap_or_default().into()
        }
    }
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
    let headers = headers(head.as_bytes());

    let mut text = Text::default();
    for header in &headers {
        text.push_header(&header.name().to_ascii_lowercase(), &header_value(header, &head));
    }
    if is_mail {
        for_each_piece(raw, &mut |piece| text.push(piece));
    } else {
        text.push(Piece::Text(&guessed_text(raw, raw)));
    }
    let mut text = text.text;

    // A model of other texts has learned its words as they were spelled, and keeps no digests.
    if schema.is_mail() {
        let date = headers.iter().rfind(|header| header.name().eq_ignore_ascii_case("date"));
        let digest = digest(&text, date.and_then(|date| date.value().as_text()).unwrap_or(""));
        text = undisguised(text) + &field(DIGEST_FIELD, &digest);
    }
    let first_value = |name: &String| {
        let named = headers.iter().filter(|header| header.name().eq_ignore_ascii_case(name));
        let mut values = named.map(|header| header_value(header, &head).trim().to_owned());
        values.find(|value| !value.is_empty()).unwrap_or_default()
    };
    Decoded { text, is_mail, headers: wanted.iter().map(first_value).collect() }
}

/// The days since 1970 of a date as mail programs write it. Without a zone, it is taken as UTC.
pub fn days(date: &str) -> Option<f64> {
    date::of_mail(date.trim()).map(Moment::days).or_else(|| {
        let lenient = mail_parser::DateTime::parse_rfc822(&format!("{date} +0000\n"))?;
        lenient.is_valid().then(|| lenient.to_timestamp() as f64 / 86_400.0)
    })
}
