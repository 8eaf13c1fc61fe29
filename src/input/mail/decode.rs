//! One raw message to the text that its tokens are cut from. Nothing in it is fetched or opened.

use std::{borrow::Cow, sync::LazyLock};

use mail_parser::{
    Header, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};

use super::{
    disguise::undisguised,
    html::Page,
    mend::{self, header_name},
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

/// mail-parser's reader of dates takes the line after a zone such as `UT` with it.
static PARSER: LazyLock<MessageParser> =
    LazyLock::new(|| MessageParser::new().with_mime_headers().default_header_text());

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

fn push_html(text: &mut String, html: &str) {
    let page = Page::read(html);
    push_body(text, &(page.links + &page.text), &page.text);
}

/// The text of a part, if it has one, and whether that is HTML.
fn content<'a>(part: &'a MessagePart, message: &Message) -> Option<(Cow<'a, str>, bool)> {
    let (PartType::Text(body) | PartType::Html(body)) = &part.body else { return None };
    let is_html = matches!(part.body, PartType::Html(_));
    if !(part.is_encoding_problem || body.contains('\u{fffd}')) {
        return Some((Cow::Borrowed(body), is_html));
    }
    let is_text =
        part.content_type().is_none_or(|kind| ["text", "multipart"].contains(&kind.ctype()));
    is_text.then(|| {
        (
            mend::recovered_text(part, &message.raw_message).into(),
            part.is_content_type("text", "html"),
        )
    })
}

/// Returns whether some part had text. `depth` counts the messages around this one.
fn push_parts(text: &mut String, message: &Message, depth: usize) -> bool {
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
        if let Some((body, is_html)) = content(part, message) {
            if is_html {
                push_html(text, &body)
            } else {
                push_body(text, &body, &body)
            }
            has_text |= !body.trim().is_empty();
        } else if let Some(inner) = part.message().filter(|_| depth < MOST_PARTS) {
            has_text |= push_parts(text, inner, depth + 1);
        }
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

fn header_value<'a>(header: &'a Header, raw: &'a [u8]) -> Cow<'a, str> {
    let seconds = |date: &str| Some(format!("{:.0}", days(date)? * 86_400.0));
    match header.value() {
        HeaderValue::Text(value) if header.name().eq_ignore_ascii_case("date") => {
            seconds(value).map_or(value.clone(), Cow::Owned)
        }
        HeaderValue::Text(value) => value.clone(),
        _ => String::from_utf8_lossy(
            raw.get(header.offset_start as usize..header.offset_end as usize).unwrap_or_default(),
        ),
    }
}

/// Returns the values of the `wanted` headers.
fn push_headers(text: &mut String, message: &Message, wanted: &[String]) -> Vec<String> {
    let mut values = vec![String::new(); wanted.len()];
    for header in message.headers() {
        let name = header.name().to_ascii_lowercase();
        let value = header_value(header, &message.raw_message);
        if name == "received" {
            let words = value.split(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)));
            let hosts: Vec<&str> = words.filter(|word| word.contains('.')).collect();
            push_field(text, &name, &hosts.join(" "));
        } else if HEADERS.contains(&&*name) {
            push_field(text, &name, &value);
        }
        for (cell, wanted) in values.iter_mut().zip(wanted) {
            if cell.is_empty() && wanted.eq_ignore_ascii_case(&name) {
                value.trim().clone_into(cell);
            }
        }
    }
    values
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

fn decode_here(raw: &[u8], wanted: &[String], schema: &Schema) -> Decoded {
    let mended = has_headers(raw).then(|| mend::with_sound_head(raw));
    let raw = mended.as_deref().unwrap_or(raw);
    let message = has_headers(raw).then(|| PARSER.parse(raw)).flatten();
    let as_text = |bytes| mend::guessed_text(bytes, bytes);
    let mut text = String::new();
    let mut headers = vec![String::new(); wanted.len()];
    let mut date = "";
    let message = message.as_ref().filter(|message| !message.parts.is_empty());
    if let Some(message) = message {
        headers = push_headers(&mut text, message, wanted);
        date = message.header("date").and_then(HeaderValue::as_text).unwrap_or_default();
        // A multipart message whose boundary never comes has no parts, but its reader still sees text.
        let is_multipart = message
            .content_type()
            .is_some_and(|kind| kind.ctype().eq_ignore_ascii_case("multipart"));
        if !push_parts(&mut text, message, 0) && is_multipart && message.parts.len() == 1 {
            let body = raw.get(message.root_part().offset_body as usize..).unwrap_or_default();
            push_html(&mut text, &as_text(body));
        }
    } else {
        let body = as_text(raw);
        push_body(&mut text, &body, &body);
    }
    // A model of other texts has learned its words as they were spelled, and keeps no digests.
    if schema.is_mail() {
        let digest = digest(&text, date);
        text = undisguised(text);
        push_field(&mut text, DIGEST_FIELD, &digest);
    }
    Decoded { text, is_mail: message.is_some(), headers }
}

/// Decodes a message as a model with this schema takes it.
pub fn decode(raw: &[u8], wanted: &[String], schema: &Schema) -> Decoded {
    /// mail-parser copies and drops nested messages by recursion, and a few bytes make a level.
    const STACK_FOR_A_BYTE: usize = 256;
    let raw = readable(raw);
    let decode = || decode_here(raw, wanted, schema);
    // A folded header can part a subtype from its type, so the subtype alone is looked for.
    let lower = raw.to_ascii_lowercase();
    if ["rfc822", "global", "digest"]
        .iter()
        .all(|subtype| memchr::memmem::find(&lower, subtype.as_bytes()).is_none())
    {
        return decode();
    }
    std::thread::scope(|scope| {
        let roomy =
            std::thread::Builder::new().stack_size((1 << 21) + STACK_FOR_A_BYTE * raw.len());
        let decoded = roomy.spawn_scoped(scope, decode).ok().and_then(|thread| thread.join().ok());
        decoded.unwrap_or_else(|| decode_here(&[], wanted, schema))
    })
}

/// The days since 1970 of a date as mail programs write it. Without a zone, it is taken as UTC.
pub fn days(date: &str) -> Option<f64> {
    date::of_mail(date.trim()).map(Moment::days).or_else(|| {
        let lenient = mail_parser::DateTime::parse_rfc822(&format!("{date} +0000\n"))?;
        lenient.is_valid().then(|| lenient.to_timestamp() as f64 / 86_400.0)
    })
}
