//! One raw message to the text that its tokens are cut from. Nothing in it is fetched or opened.

use std::sync::LazyLock;

use mail_parser::{
    HeaderValue, Message, MessageParser, MimeHeaders, PartType, decoders::html::html_to_text,
};

use crate::words::FIELD_MARK;

/// Only so many bytes of a message are read, which bounds time and memory.
pub const MOST_BYTES: usize = 1 << 20;
/// Likewise for its parts, each of which may nest the next.
const MOST_PARTS: usize = 100;
/// Likewise for the decoded text.
const MOST_TEXT: usize = 1 << 18;

/// The headers that say something of the sender. Others say more of the route or the time.
const HEADERS: [&str; 14] = [
    "subject",
    "from",
    "to",
    "cc",
    "reply-to",
    "message-id",
    "x-mailer",
    "user-agent",
    "organization",
    "importance",
    "x-priority",
    "x-msmail-priority",
    "content-type",
    "content-transfer-encoding",
];

static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    MessageParser::new().with_mime_headers().with_date_headers().default_header_text()
});

/// The name of a header, if a line starts with one.
pub fn header_name(line: &[u8]) -> Option<&[u8]> {
    let name = line[..memchr::memchr(b':', line)?].trim_ascii_end();
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then_some(name)
}

/// Whether the lines before the first blank one hold a header that mail has and prose has not.
fn has_headers(raw: &[u8]) -> bool {
    let head = raw.split(|&byte| byte == b'\n').take_while(|line| !line.trim_ascii().is_empty());
    let is_known = |name: &[u8]| {
        HEADERS
            .iter()
            .chain(&["received", "date", "return-path"])
            .any(|known| known.as_bytes().eq_ignore_ascii_case(name))
    };
    head.clone().next().and_then(header_name).is_some()
        && head.filter_map(header_name).any(is_known)
}

pub struct Decoded {
    pub text: String,
    /// `false` for a plain document.
    pub is_mail: bool,
    /// The values of the headers that were asked for.
    pub headers: Vec<String>,
}

fn push_field(text: &mut String, name: &str, value: &str) {
    text.push(FIELD_MARK);
    text.extend([name, ":"]);
    text.extend(
        value.chars().map(|character| if character.is_control() { ' ' } else { character }),
    );
    text.push('\n');
}

/// `source` is what the links are looked for in, since HTML has them in its tags.
fn push_body(text: &mut String, source: &str, body: &str) {
    let room = MOST_TEXT.saturating_sub(text.len());
    text.extend(body[..body.floor_char_boundary(room)].split(FIELD_MARK));
    text.push('\n');
    let mut rest = source;
    while let Some((_, link)) = rest.split_once("://").filter(|_| text.len() < 2 * MOST_TEXT) {
        let end =
            link.find(|c: char| c.is_whitespace() || "\"'<>".contains(c)).unwrap_or(link.len());
        push_field(text, "url", &link[..end].replace(|c: char| !c.is_alphanumeric(), " "));
        rest = &link[end..];
    }
}

/// Returns whether some part had text.
fn push_parts(text: &mut String, message: &Message) -> bool {
    let mut has_text = false;
    for part in &message.parts {
        let kind = part.content_type();
        let about = [
            kind.map(|kind| kind.ctype()),
            kind.and_then(|kind| kind.subtype()),
            kind.and_then(|kind| kind.attribute("charset")),
            part.content_transfer_encoding(),
        ];
        push_field(text, "part", &about.map(Option::unwrap_or_default).join(" "));
        match &part.body {
            PartType::Text(body) => push_body(text, body, body),
            PartType::Html(html) => push_body(text, html, &html_to_text(html)),
            PartType::Message(inner) => has_text |= push_parts(text, inner),
            _ => {}
        }
        has_text |= matches!(&part.body, PartType::Text(body) | PartType::Html(body) if !body.trim().is_empty());
    }
    has_text
}

/// The start of a message that is read, without the line that a mailbox puts above it.
fn readable(raw: &[u8]) -> &[u8] {
    let raw = &raw[..raw.len().min(MOST_BYTES)];
    let raw = raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(raw);
    let after_envelope =
        raw.strip_prefix(b"From ").and_then(|rest| rest.splitn(2, |&byte| byte == b'\n').nth(1));
    let raw = after_envelope.filter(|rest| has_headers(rest)).unwrap_or(raw);
    let is_type = |&at: &usize| {
        raw.get(at.wrapping_sub(7)..at + 5)
            .is_some_and(|name| name.eq_ignore_ascii_case(b"content-type"))
    };
    &raw[..memchr::memchr_iter(b'-', raw).filter(is_type).nth(MOST_PARTS).unwrap_or(raw.len())]
}

pub fn decode(raw: &[u8], wanted: &[String]) -> Decoded {
    let raw = readable(raw);
    let mut text = String::new();
    let Some(message) = has_headers(raw)
        .then(|| PARSER.parse(raw))
        .flatten()
        .filter(|message| !message.parts.is_empty())
    else {
        let body = String::from_utf8_lossy(raw);
        push_body(&mut text, &body, &body);
        return Decoded { text, is_mail: false, headers: vec![String::new(); wanted.len()] };
    };
    let mut headers = vec![String::new(); wanted.len()];
    for header in message.headers() {
        let name = header.name().to_ascii_lowercase();
        let value = match header.value() {
            HeaderValue::Text(value) => value.clone(),
            HeaderValue::DateTime(date) => date.to_timestamp().to_string().into(),
            _ => String::from_utf8_lossy(
                raw.get(header.offset_start as usize..header.offset_end as usize)
                    .unwrap_or_default(),
            ),
        };
        if name == "received" {
            let hosts: Vec<&str> = value
                .split(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)))
                .filter(|word| word.contains('.'))
                .collect();
            push_field(&mut text, &name, &hosts.join(" "));
        } else if HEADERS.contains(&&*name) {
            push_field(&mut text, &name, &value);
        }
        for (cell, _) in headers
            .iter_mut()
            .zip(wanted)
            .filter(|(cell, wanted)| cell.is_empty() && wanted.eq_ignore_ascii_case(&name))
        {
            value.trim().clone_into(cell);
        }
    }
    // A multipart message whose boundary never comes has no parts, but its reader still sees text.
    let is_multipart =
        message.content_type().is_some_and(|kind| kind.ctype().eq_ignore_ascii_case("multipart"));
    if !push_parts(&mut text, &message) && is_multipart && message.parts.len() == 1 {
        let body = String::from_utf8_lossy(
            raw.get(message.root_part().offset_body as usize..).unwrap_or_default(),
        );
        push_body(&mut text, &body, &html_to_text(&body));
    }
    Decoded { text, is_mail: true, headers }
}

/// The days since 1970 of a date as mail writes it. Without a zone, it is taken as UTC.
pub fn days(date: &str) -> Option<f64> {
    let date = mail_parser::DateTime::parse_rfc822(&format!("{date} +0000\n"))
        .filter(mail_parser::DateTime::is_valid)?;
    Some(date.to_timestamp() as f64 / 86_400.0)
}
