//! The tree of a message's parts. mail-parser reads the values of their headers, but not the tree:
//! it copies a whole message for each one nested within, and has no limit on their number.

use std::borrow::Cow;

use mail_parser::{ContentType, parsers::MessageStream};

use super::{
    encoding::{from_base64, from_quoted_printable, text_in},
    head::{Sections, headers},
};

/// A part within so many others is read as plain text. No level is longer than the message, so this
/// bounds the bytes that are decoded, and the stack.
const MOST_DEPTH: usize = 32;
/// So many bytes of a type are read. mail-parser's time grows with the square of its parameters.
const LONGEST_TYPE: usize = 1 << 14;

/// What is found in a message, in its order.
pub enum Piece<'a> {
    /// The type, subtype, character set and encoding that a part declares.
    Declared([&'a str; 4]),
    Text(&'a str),
    Html(&'a str),
}

/// Visits a message and all parts within it.
pub fn for_each_piece(message: &[u8], visit: &mut dyn FnMut(Piece)) {
    walk(message, ("text", "plain"), 0, visit);
}

fn last_value(head: &[u8], name: &str) -> Vec<u8> {
    let last = headers(head).filter(|(own, _)| own.eq_ignore_ascii_case(name.as_bytes())).last();
    last.map_or_else(Vec::new, |(_, value)| {
        [&value[..value.len().min(LONGEST_TYPE)], b"\n"].concat()
    })
}

/// `usual` is the type and subtype of a part that declares none.
fn walk(part: &[u8], usual: (&str, &str), depth: usize, visit: &mut dyn FnMut(Piece)) {
    let Sections { head, stray, body } = Sections::of(part);
    let type_header = last_value(head, "content-type");
    let encoding_header = last_value(head, "content-transfer-encoding");
    let kind = MessageStream::new(&type_header).parse_content_type();
    let kind = kind.as_content_type();
    let subtype = kind.and_then(ContentType::subtype);
    let charset = kind.and_then(|kind| kind.attribute("charset"));
    // An encoding is read as a type is, which drops a comment.
    let encoding = MessageStream::new(&encoding_header).parse_content_type();
    let encoding = encoding.as_content_type().map(ContentType::ctype);
    let main_type = kind.map(ContentType::ctype);
    visit(Piece::Declared([main_type, subtype, charset, encoding].map(Option::unwrap_or_default)));
    if !stray.is_empty() {
        visit(Piece::Text(&text_in(charset, stray)));
    }

    let decoded = || match encoding {
        Some("base64") => Cow::Owned(from_base64(body)),
        Some("quoted-printable") => Cow::Owned(from_quoted_printable(body)),
        _ => Cow::Borrowed(body),
    };
    let boundary = kind.and_then(|kind| kind.attribute("boundary")).unwrap_or_default();
    match main_type.zip(subtype).unwrap_or(usual) {
        ("multipart", subtype) => {
            let parts = if depth < MOST_DEPTH { parts_of(body, boundary) } else { Vec::new() };
            let usual = if subtype == "digest" { ("message", "rfc822") } else { ("text", "plain") };
            // If its boundary never comes, a reader still sees the text.
            if parts.is_empty() {
                visit(Piece::Text(&text_in(charset, &decoded())));
            }
            for part in parts {
                walk(part, usual, depth + 1, visit);
            }
        }
        ("message", "rfc822" | "global") if depth < MOST_DEPTH => {
            walk(&decoded(), ("text", "plain"), depth + 1, visit)
        }
        ("text", "html") => visit(Piece::Html(&text_in(charset, &decoded()))),
        ("text", _) | ("message", "rfc822" | "global") => {
            visit(Piece::Text(&text_in(charset, &decoded())))
        }
        _ => {}
    }
}

/// What stands below each line that starts with `--` and the boundary, unless `--` follows.
fn parts_of<'a>(body: &'a [u8], boundary: &str) -> Vec<&'a [u8]> {
    if boundary.is_empty() {
        return Vec::new();
    }
    let delimiter = format!("--{boundary}");
    let mut starts: Vec<usize> = memchr::memmem::find_iter(body, &delimiter)
        .filter(|&at| at == 0 || body[at - 1] == b'\n')
        .collect();
    starts.push(body.len());
    starts
        .windows(2)
        .map(|ends| &body[ends[0] + delimiter.len()..ends[1]])
        .filter(|part| !part.starts_with(b"--"))
        .filter_map(|part| part.splitn(2, |&byte| byte == b'\n').nth(1))
        .collect()
}
