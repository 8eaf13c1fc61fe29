//! Invented messages, and a model of them.

use crate::{generated::Generator, sandbox::Sandbox};

pub const ENVELOPE: &str = "From sender@example.org Mon Mar  3 10:00:00 2025\n";
pub const HAM: &str = "agenda minutes budget meeting draft summary schedule project";
pub const SPAM: &str = "winner prize casino bonus jackpot lottery pills discount";
pub const RUSSIAN: [&str; 2] =
    ["встреча отчёт проект завтра", "выигрыш скидка казино подарок деньги"];

pub fn message(headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("From: sender@example.org\nSubject: hello\n{headers}\n");
    [head.as_bytes(), body.as_ref(), b"\n"].concat()
}

pub fn mbox(messages: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    messages.into_iter().flat_map(|one| [ENVELOPE.as_bytes(), &one, b"\n"].concat()).collect()
}

pub fn drawn(words: &str, count: usize) -> Vec<Vec<u8>> {
    let mut generator = Generator::new(words.len() as u64);
    let one = |number| message(&format!("Message-ID: <{number}>\n"), generator.message(words, 8));
    (0..count).map(one).collect()
}

/// With `mail.tally`, a model of 30 messages of each class.
pub fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, english, russian) in [("good", HAM, RUSSIAN[0]), ("bad", SPAM, RUSSIAN[1])] {
        sandbox.write(name, mbox([drawn(english, 22), drawn(russian, 8)].concat()));
    }
    sandbox.run("train --class ham=good --class spam=bad -o mail.tally").notes("60 rows");
    sandbox
}

pub fn score(sandbox: &Sandbox, raw: &[u8]) -> f64 {
    sandbox.pipe(raw, "predict mail.tally -").numbers("p_spam")[0]
}
