//! Where the headers of a message or a part end, also if it breaks the standards.

/// The headers that say something of the sender. Others say more of the route or the time.
pub const OF_SENDER: [&str; 14] = [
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

/// The name of a header, if a line starts with one.
pub fn header_name(line: &[u8]) -> Option<&[u8]> {
    let name = line[..memchr::memchr(b':', line)?].trim_ascii_end();
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then_some(name)
}

/// Whether a line goes on with the header above it.
pub fn is_continuation(line: &[u8]) -> bool {
    matches!(line.first(), Some(b' ' | b'\t'))
}

/// Whether a line starts a header that mail has and prose has not.
pub fn is_mail_header(line: &[u8]) -> bool {
    let mut known = OF_SENDER.iter().chain(&["received", "date", "return-path"]);
    header_name(line)
        .is_some_and(|name| known.any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
}

/// The lines above the first blank one.
pub fn first_lines(raw: &[u8]) -> impl Iterator<Item = &[u8]> {
    raw.split_inclusive(|&byte| byte == b'\n').take_while(|line| !line.trim_ascii().is_empty())
}

pub fn is_mail(raw: &[u8]) -> bool {
    first_lines(raw).any(is_mail_header)
}

/// The name of each header, and its value with all its lines.
pub fn headers(head: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    head.chunk_by(|&byte, &next| byte != b'\n' || is_continuation(&[next])).filter_map(|header| {
        Some((header_name(header)?, &header[memchr::memchr(b':', header)? + 1..]))
    })
}

pub struct Sections<'a> {
    pub head: &'a [u8],
    /// The end of the head, from a line that is no header. Some programs show it as text.
    pub stray: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Sections<'a> {
    /// A line that is no header starts the body, unless headers of mail go on below it.
    pub fn of(raw: &'a [u8]) -> Self {
        let is_sound = |&(index, line): &(usize, &[u8])| {
            header_name(line).is_some() || (index > 0 && is_continuation(line))
        };
        let sound_lines = first_lines(raw).enumerate().take_while(is_sound);
        let sound = sound_lines.map(|(_, line)| line.len()).sum();
        let end = match is_mail(&raw[sound..]) {
            true => first_lines(raw).map(<[u8]>::len).sum(),
            false => sound,
        };
        let (head, rest) = raw.split_at(end);
        let body = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")).unwrap_or(rest);
        Self { head, stray: &head[sound..], body }
    }
}
