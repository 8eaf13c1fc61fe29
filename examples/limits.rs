//! Three ways in which "the features are independent" goes wrong, and which of them refinement
//! mends. The data is made up, and repeated so that refinement has rows to learn from.

use linfa::prelude::*;
use linfa_tally::{BernoulliNb, MultinomialNb, Result, text::Vectorizer};
use ndarray::{Axis, array};

/// The numbers of `rows` rows, 50 times over.
fn repeated(rows: usize) -> Vec<usize> {
    (0..50 * rows).map(|row| row % rows).collect()
}

fn main() -> Result<()> {
    println!(
        "1. Crossed classes: the class is whether two features differ. A table of both mends this."
    );
    let cases = array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
    let rows = repeated(4);
    let crossed = Dataset::new(
        cases.select(Axis(0), &rows),
        array!["same", "same", "differ", "differ"].select(Axis(0), &rows),
    );
    let plain = BernoulliNb::params().fit(&crossed)?;
    let refined = BernoulliNb::params().refined().fit(&crossed)?;
    println!("   P(differ), plain:   {:.2}", plain.predict_proba(&cases)?.column(0));
    println!("   P(differ), refined: {:.2}", refined.predict_proba(&cases)?.column(0));

    println!(
        "\n2. Copied columns: a clue that is right 3 times in 4 counts once for each copy. Refinement mends this."
    );
    let clue = array![[1.0], [1.0], [1.0], [0.0], [0.0], [0.0], [0.0], [1.0]]
        .select(Axis(0), &repeated(8));
    let labels =
        array![true, true, true, true, false, false, false, false].select(Axis(0), &repeated(8));
    for copies in [1, 2, 5, 10] {
        let copied = Dataset::new(clue.select(Axis(1), &vec![0; copies]), labels.clone());
        let plain = BernoulliNb::params().alpha(0.0).fit(&copied)?.predict_proba(&copied)?[(0, 1)];
        let refined = BernoulliNb::params().refined().fit(&copied)?.predict_proba(&copied)?[(0, 1)];
        println!("   {copies:>2} × the clue: P = {plain:.5} plain, {refined:.2} refined");
    }

    println!(
        "\n3. Innocent words: each adds its evidence, so a spammer can pad a message. Nothing mends this."
    );
    let texts = array![
        "win a free prize now",
        "claim your free prize",
        "agenda for the project meeting",
        "project meeting notes attached"
    ];
    let mail = DatasetBase::new(
        texts.select(Axis(0), &rows),
        array!["spam", "spam", "ham", "ham"].select(Axis(0), &rows),
    );
    let params = MultinomialNb::params().on_text(Vectorizer::params());
    let plain = params.fit(&mail)?;
    let refined = params.refined().fit(&mail)?;
    for message in ["claim free prize", "claim free prize project meeting agenda notes attached"] {
        let label = plain.try_predict([message])?[0];
        let spam = plain.predict_proba([message])?[(0, 1)];
        println!(
            "   {label:<4} P(spam) = {spam:.3} plain, {:.3} refined  {message:?}",
            refined.predict_proba([message])?[(0, 1)]
        );
    }
    Ok(())
}
