//! Messages that break the standards, as a mail program would still show them.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use mail_parser::{
    MessagePart, MimeHeaders,
    decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode},
};

/// The name of a header, if a line starts with one.
pub fn header_name(line: &[u8]) -> Option<&[u8]> {
    let name = line[..memchr::memchr(b':', line)?].trim_ascii_end();
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then_some(name)
}

/// Text whose character set is not declared. `evidence` is all that is known to be in that set.
pub fn guessed_text<'a>(bytes: &'a [u8], evidence: &[u8]) -> Cow<'a, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(evidence, false);
    detector.guess(None, Utf8Detection::Allow).decode_without_bom_handling(bytes).0
}

/// Joins encoded words that follow each other in one character set and encoding, since a character
/// may lie across them.
fn join_encoded_words(head: &str) -> String {
    let mut joined = String::with_capacity(head.len());
    let mut open = "";
    for (index, piece) in head.split("=?").enumerate() {
        let prefix = piece.match_indices('?').nth(1).map_or("", |(end, _)| &piece[..=end]);
        let before = joined.trim_end().strip_suffix("?=").map(str::len);
        // `=?=`, the padding of base64 and the end of its word, starts no word.
        if index == 0 || piece.starts_with('=') {
            joined.extend([if index == 0 { "" } else { "=?" }, piece]);
        } else if let Some(length) = before.filter(|_| prefix.eq_ignore_ascii_case(open)) {
            joined.truncate(length);
            joined.push_str(&piece[prefix.len()..]);
        } else {
            joined.extend(["=?", piece]);
            open = prefix;
        }
    }
    joined
}

/// The message with its headers in UTF-8, and a blank line before the first line that is no header.
pub fn with_sound_head(raw: &[u8]) -> Vec<u8> {
    let is_header = |line: &&[u8]| {
        header_name(line).is_some()
            || (matches!(line[0], b' ' | b'\t') && !line.trim_ascii().is_empty())
    };
    let length =
        raw.split_inclusive(|&byte| byte == b'\n').take_while(is_header).map(<[u8]>::len).sum();
    let (head, body) = raw.split_at(length);
    let has_blank_line = body.starts_with(b"\n") || body.starts_with(b"\r\n");
    let head = join_encoded_words(&guessed_text(head, raw));
    let end = if head.ends_with('\n') { "" } else { "\n" };
    [head.as_bytes(), end.as_bytes(), if has_blank_line { b"" } else { b"\n" }, body].concat()
}

/// The lines of base64 decoded, and after them any others, such as a list's footer.
fn from_base64(body: &[u8]) -> Vec<u8> {
    let is_encoded = |line: &&[u8]| {
        line.trim_ascii().iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
    };
    let length =
        body.split_inclusive(|&byte| byte == b'\n').take_while(is_encoded).map(<[u8]>::len).sum();
    [&base64_decode(&body[..length]).unwrap_or_default(), &b"\n"[..], &body[length..]].concat()
}

/// The text of a part that mail-parser could not decode. `raw` is the message that it is in.
pub fn recovered_text(part: &MessagePart, raw: &[u8]) -> String {
    let body = raw.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
    let bytes = match part.content_transfer_encoding().map(str::to_ascii_lowercase).as_deref() {
        Some("base64") => from_base64(body),
        Some("quoted-printable") => quoted_printable_decode(body).unwrap_or_else(|| body.to_vec()),
        _ => body.to_vec(),
    };
    // ASCII and UTF-8 are what a program says when it does not know.
    let charset = part.content_type().and_then(|kind| kind.attribute("charset"));
    let charset = charset.filter(|name| !name.to_ascii_lowercase().contains("ascii"));
    match charset.and_then(|name| Encoding::for_label_no_replacement(name.as_bytes())) {
        Some(encoding) if encoding != UTF_8 => {
            encoding.decode_without_bom_handling(&bytes).0.into()
        }
        _ => guessed_text(&bytes, &bytes).into(),
    }
}
