//! A spam filter small enough to check by hand: six e-mails and six words.

use linfa::prelude::*;
use linfa_tally::{BernoulliNb, Result, text::Vectorizer};
use ndarray::array;

fn main() -> Result<()> {
    let mail = DatasetBase::new(
        array![
            "send us your password",
            "review us",
            "send your password",
            "send us your account",
            "send us a review",
            "review your account"
        ],
        array!["spam", "spam", "spam", "spam", "ham", "ham"],
    );
    let words = ["password", "review", "send", "us", "your", "account"];

    for alpha in [0.0, 1.0] {
        let filter = BernoulliNb::params()
            .alpha(alpha)
            .on_text(Vectorizer::params().vocabulary(words))
            .fit(&mail)?;
        let model = filter.model();
        println!("== alpha = {alpha} ==\n\nP(word | class)    ham   spam");
        for (word, rates) in words.iter().zip(model.feature_probabilities().columns()) {
            println!("{word:<15} {:>6.3} {:>6.3}", rates[0], rates[1]);
        }

        // "now" is not in the vocabulary, so it is skipped. The four absent words do count.
        println!("\n{}\n", filter.explain("review us now", &"ham", &"spam")?);
        // No ham holds "password". Without smoothing, that one word rules ham out.
        for message in ["review us now", "review us password"] {
            println!("P(ham | {message:?}) = {:.3}", filter.predict_proba([message])?[(0, 0)]);
        }

        // Not knowing whether a word is there is not the same as its absence: it is left out.
        let unknown_password = array![[f64::NAN, 1.0, 0.0, 1.0, 0.0, 0.0]];
        let probability = model.predict_proba(&unknown_password)?[(0, 0)];
        println!("P(ham | \"review us\", and \"password\" unknown) = {probability:.3}\n");
    }
    Ok(())
}
