//! Three ways in which "the features are independent" goes wrong. The data is made up.

use linfa::prelude::*;
use linfa_tally::{BernoulliNb, MultinomialNb, Result, text::Vectorizer};
use ndarray::{Array2, Axis, array};

fn main() -> Result<()> {
    println!(
        "1. Crossed classes. The class is whether two features differ, so neither says anything alone."
    );
    let crossed = Dataset::new(
        array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]],
        array!["same", "same", "differ", "differ"],
    );
    let model = BernoulliNb::params().fit(&crossed)?;
    println!(
        "   P(differ) for its four training rows: {:.2}",
        model.predict_proba(crossed.records())?.column(0)
    );

    println!(
        "\n2. Copied columns. One clue, right three times in four, is counted once for each copy."
    );
    let clue: Array2<f64> = array![[1.0], [1.0], [1.0], [0.0], [0.0], [0.0], [0.0], [1.0]];
    let labels = array![true, true, true, true, false, false, false, false];
    for copies in [1, 2, 5, 10] {
        let copied = Dataset::new(clue.select(Axis(1), &vec![0; copies]), labels.clone());
        let model = BernoulliNb::params().alpha(0.0).fit(&copied)?;
        println!(
            "   {copies:>2} × the clue: P = {:.5}",
            model.predict_proba(copied.records())?[(0, 1)]
        );
    }

    println!("\n3. Innocent words. Each word adds its evidence, so a spammer can pad a message.");
    let mail = DatasetBase::new(
        array![
            "win a free prize now",
            "claim your free prize",
            "agenda for the project meeting",
            "project meeting notes attached"
        ],
        array!["spam", "spam", "ham", "ham"],
    );
    let filter = MultinomialNb::params().on_text(Vectorizer::params()).fit(&mail)?;
    for message in ["claim free prize", "claim free prize project meeting agenda notes attached"] {
        let (label, spam) =
            (filter.try_predict([message])?[0], filter.predict_proba([message])?[(0, 1)]);
        println!("   {label:<4} P(spam) = {spam:.3}  {message:?}");
    }
    Ok(())
}
