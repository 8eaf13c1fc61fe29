//! Trains a spam filter on a few invented messages, explains two verdicts, and filters a message.

use linfa_tally::{
    Result,
    classifier::{Classifier, MailFilter, PredictOptions, Recipe},
    input::{Mail, ReadOptions},
};

/// An mbox of messages, each given as its sender, subject and body, and sent on several `days`.
fn mailbox(messages: &[[&str; 3]], days: usize) -> String {
    let mut mailbox = String::new();
    for day in 1..=days {
        for [from, subject, body] in messages {
            mailbox += &format!(
                "From {from} Mon Jan  1 09:00:00 2024\nDate: {day} Jan 2024 09:00 +0000\n"
            );
            mailbox += &format!("From: {from}\nSubject: {subject}\n\n{body}\n\n");
        }
    }
    mailbox
}

fn main() -> Result<()> {
    // A verdict of spam needs twenty messages of each class.
    let week = |messages: &[[&str; 3]]| mailbox(messages, 7);
    let ham = week(&[
        ["office@example.org", "Agenda for Monday", "The project meeting is at ten."],
        ["office@example.org", "Minutes", "Notes from the project meeting are attached."],
        ["home@example.net", "Dinner on Friday?", "We could try the new place."],
    ]);
    let spam = week(&[
        ["offers@prize.example", "You are a winner!", "Claim your free prize now!"],
        [
            "offers@prize.example",
            "Last chance",
            "Your free prize expires: http://prize.example/claim",
        ],
        ["loans@cash.example", "Cheap loans", "Get $5000 today, with no questions."],
    ]);
    let labelled = Mail::new().stream("ham", "inbox", ham.as_bytes())?.stream(
        "spam",
        "junk",
        spam.as_bytes(),
    )?;
    let model = Classifier::train(&mut labelled.input(ReadOptions::new()), &Recipe::new())?;

    let new = [
        ["office@example.org", "Monday", "Can we move the project meeting?"],
        ["deals@prize.example", "A winner!", "Claim a free prize today."],
    ];
    let all = mailbox(&new, 1);
    let last = mailbox(&new[1..], 1);
    let mut input = Mail::new().stream("", "new", all.as_bytes())?.input(ReadOptions::new());
    model.predict(&mut input, &PredictOptions::new().reasons(3), |row| {
        let reasons: Vec<&str> = row.reasons.iter().map(|reason| &*reason.name).collect();
        println!(
            "{:<4} {:.3}  {:?}, because of {reasons:?}",
            row.class, row.probabilities[1], row.ids[1]
        );
        Ok(())
    })?;

    println!("\nThrough the filter:");
    MailFilter::new().run(Ok(model.into()), last.as_bytes(), std::io::stdout()).map(drop)
}
