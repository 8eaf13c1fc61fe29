//! The words of e-mail, in which `$5`, `free!` and `example.com` say more than their letters.

use std::ops::Range;

/// In characters. A longer run of ASCII is encoded data, and of any other the start counts.
const LONGEST_WORD: usize = 40;

/// Marks a line of a decoded message that is not its body: the mark, a name, a colon and a value.
pub const FIELD_MARK: char = '\u{1e}';

/// The field that tells a message from all others. It is the last, and holds no words.
pub const DIGEST_FIELD: &str = "digest";
/// The characters that runs are taken from.
const OPENING: usize = 3_000;

pub fn digest_of(text: &str) -> Option<&str> {
    let (_, last) = text.rsplit_once(FIELD_MARK)?;
    Some(last.strip_prefix(DIGEST_FIELD)?.strip_prefix(':')?.trim_end())
}

/// All that holds words, whichever way they are cut.
pub fn without_digest(text: &str) -> &str {
    let split = text.rsplit_once(FIELD_MARK).filter(|_| digest_of(text).is_some());
    split.map_or(text, |(words, _)| words)
}

/// The start of the sender, the subject and the body of a decoded message.
pub fn opening(text: &str) -> String {
    let shown = parts(text).filter(|(name, _)| ["from:", "subject:", ""].contains(name));
    let words = shown.flat_map(|(_, text)| text.split_whitespace());
    words.flat_map(|word| word.chars().chain([' '])).take(OPENING).collect()
}

/// Appends the words of a text. A word may start with `$`, hold `'`, `.` and `-`, and end in `!`
/// or `%`. Each ideograph is a word, since no space parts them.
pub fn cut(text: &str, min_length: usize, words: &mut Vec<Range<usize>>) {
    let is_ideograph = |character: char| matches!(character, '\u{3040}'..='\u{9fff}');
    let is_letter = |character: char| {
        character.is_ascii_alphanumeric()
            || (!character.is_ascii()
                && !is_ideograph(character)
                && (character.is_alphanumeric() || super::letters::is_mark(character)))
    };
    let mut at = 0;
    while let Some((skipped, first)) =
        text[at..].char_indices().find(|&(_, c)| is_letter(c) || c == '$' || is_ideograph(c))
    {
        let start = at + skipped;
        at = start + first.len_utf8();
        if !is_ideograph(first) {
            let run = text[at..]
                .find(|c| !(is_letter(c) || matches!(c, '\'' | '.' | '-' | '_')))
                .unwrap_or(text.len() - at);
            at += text[at..at + run].trim_end_matches(['\'', '.', '-', '_']).len();
            at += usize::from(text[at..].starts_with(['!', '%']));
        }
        let word = &text[start..at];
        match word.char_indices().nth(LONGEST_WORD) {
            Some(_) if word.is_ascii() => {}
            Some((end, _)) => words.push(start..start + end),
            None if is_ideograph(first) || word.chars().take(min_length).count() == min_length => {
                words.push(start..at)
            }
            None => {}
        }
    }
}

/// The parts of a decoded message: each field with its name, and the runs of the body with none.
pub fn parts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut pieces = text.split(FIELD_MARK);
    let body = pieces.next().map(|body| ("", body));
    body.into_iter().chain(pieces.flat_map(|piece| {
        let (field, body) = piece.split_once('\n').unwrap_or((piece, ""));
        [field.split_at(field.find(':').map_or(0, |colon| colon + 1)), ("", body)]
    }))
}
