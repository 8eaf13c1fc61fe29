//! The bytes of mail to text, as a mail program would show it even if they break the standards.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use mail_parser::decoders::{
    base64::base64_decode, charsets::map::charset_decoder,
    quoted_printable::quoted_printable_decode_char,
};

use super::head::first_lines;

/// Text whose character set is not declared. `evidence` is all that is known to be in that set.
pub fn guessed_text<'a>(bytes: &'a [u8], evidence: &[u8]) -> Cow<'a, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(evidence, false);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

/// UTF-8 is what a program says when it does not know, and has no decoder here.
pub fn text_in<'a>(charset: Option<&str>, bytes: &'a [u8]) -> Cow<'a, str> {
    match charset.and_then(|name| charset_decoder(name.as_bytes())) {
        Some(decode) => decode(bytes).into(),
        None => guessed_text(bytes, bytes),
    }
}

/// Joins encoded words that follow each other in one character set and encoding, since a character
/// may lie across them.
pub fn join_encoded_words(head: &str) -> String {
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

/// Stray marks among the digits are skipped. A list's footer stays as it is: it starts at a blank
/// line, a ruled one, or one of several words.
pub fn from_base64(body: &[u8]) -> Vec<u8> {
    base64_decode(body).unwrap_or_else(|| {
        let body = body.trim_ascii_start();
        let is_encoded =
            |line: &&[u8]| !b"-_".contains(&line[0]) && !line.trim_ascii().contains(&b' ');
        let (encoded, footer) =
            body.split_at(first_lines(body).take_while(is_encoded).map(<[u8]>::len).sum());
        let mut digits = encoded.to_vec();
        digits.retain(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
        [&base64_decode(&digits).unwrap_or_default(), &b"\n"[..], footer].concat()
    })
}

/// A `=` that encodes nothing stays. mail-parser would give up the whole body for one `==`.
pub fn from_quoted_printable(body: &[u8]) -> Vec<u8> {
    let mut pieces = body.split(|&byte| byte == b'=');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let spaces = piece.iter().take_while(|byte| b" \t\r".contains(byte)).count();
        if let [high, low, rest @ ..] = piece
            && let Some(byte) = quoted_printable_decode_char(*high, *low)
        {
            bytes.push(byte);
            bytes.extend(rest);
        } else if let [b'\n', next_line @ ..] = &piece[spaces..] {
            bytes.extend(next_line);
        } else {
            bytes.push(b'=');
            bytes.extend(piece);
        }
    }
    bytes
}
