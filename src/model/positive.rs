//! Which of two classes a user means by the positive one.

use std::fmt::Debug;

/// Whether a label reads as yes or as no. Labels of any type print as people wrote them.
fn flag(label: &str) -> Option<bool> {
    match (label, label.parse()) {
        ("true" | "t" | "yes" | "y", _) | (_, Ok(1.0)) => Some(true),
        ("false" | "f" | "no" | "n", _) | (_, Ok(0.0 | -1.0)) => Some(false),
        _ => None,
    }
}

/// Whether a label is a usual name for spam.
pub fn is_spam(label: &str) -> bool {
    ["spam", "junk"].contains(&&*label.to_lowercase())
}

/// The place of the positive class, given the weight of each of the two: the yes of two flags, or spam,
/// or else the rarer. Of two that are equally common, it is the second.
pub fn usual_positive<L: Debug>(classes: [&L; 2], weights: [f64; 2]) -> usize {
    let labels = classes.map(|class| format!("{class:?}").trim_matches(['"', '\'']).to_lowercase());
    let is_spam = labels.each_ref().map(|label| is_spam(label));
    match labels.each_ref().map(|label| flag(label)) {
        [Some(first), Some(second)] if first != second => usize::from(second),
        _ if is_spam[0] != is_spam[1] => usize::from(is_spam[1]),
        _ => usize::from(weights[1] <= weights[0]),
    }
}
