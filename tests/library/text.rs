//! The vectorizer, and models that keep their vocabulary.

use std::collections::BTreeMap;

use linfa::prelude::*;
use linfa_tally::{
    BernoulliNb, MultinomialNb, NaiveBayesError,
    text::{TextModel, Tokens, Vectorizer, VectorizerParams},
};
use ndarray::{Array1, array};
use proptest::prelude::*;

use crate::common::*;

fn counts(params: &VectorizerParams, text: &str) -> Vec<(String, f64)> {
    let (vectorizer, rows) = params.fit_transform([text]).unwrap();
    assert_eq!(vectorizer.transform([text]), rows);
    vectorizer.vocabulary().iter().cloned().zip(rows.as_csr().to_dense()).collect()
}

#[track_caller]
fn assert_counts(params: VectorizerParams, text: &str, expected: &[(&str, f64)]) {
    assert_eq!(
        counts(&params, text).iter().map(|(word, count)| (&**word, *count)).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn options() {
    let params = Vectorizer::params;
    assert_counts(
        params(),
        "Ünï-code: I'm 42_x, ünï é",
        &[("42_x", 1.0), ("code", 1.0), ("ünï", 2.0)],
    );
    assert_counts(params().presence(true), "go go", &[("go", 1.0)]);
    assert_counts(params().lowercase(false).min_length(1), "a A", &[("A", 1.0), ("a", 1.0)]);
    assert_counts(
        params().stop_words(["The"]).ngrams(1, 2),
        "win the prize",
        &[("prize", 1.0), ("win", 1.0), ("win prize", 1.0)],
    );
    assert_counts(params().ngrams(3, 3), "too short", &[]);
    assert_counts(
        params().vocabulary(["zoo", "Ant", "bee"]),
        "ant zoo zoo cat",
        &[("zoo", 2.0), ("Ant", 1.0), ("bee", 0.0)],
    );
    for invalid in [
        params().ngrams(2, 1),
        params().ngrams(0, 1),
        params().min_documents(0),
        params().vocabulary(["a", "A"]),
    ] {
        assert!(matches!(invalid.fit([""]), Err(NaiveBayesError::InvalidParameter { .. })));
    }
}

#[test]
fn the_tokenizer_equals_a_plain_split() {
    check(
        300,
        prop_oneof!["[abAB_1 .]{0,200}", "[ab]{60,70} ?[ab]{0,70}", "[aÉé日 ,]{0,40}"],
        |text| {
            let mut expected = BTreeMap::new();
            for word in text
                .to_lowercase()
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| word.chars().count() >= 2)
            {
                *expected.entry(word.to_string()).or_insert(0.0) += 1.0;
            }
            assert_eq!(
                counts(&Vectorizer::params(), &text),
                expected.into_iter().collect::<Vec<_>>()
            );
        },
    );
}

#[test]
fn a_vocabulary_grows_at_its_end_and_a_model_with_it() {
    let mut vectorizer = Vectorizer::params().min_documents(2).fit(["zoo zoo ant", "zoo"]).unwrap();
    let mut model = MultinomialNb::params()
        .fit(&DatasetBase::new(vectorizer.transform(["zoo"]), array!["a"]))
        .unwrap();
    assert_eq!(vectorizer.vocabulary(), ["zoo"]);
    vectorizer = serde_json::from_str(&serde_json::to_string(&vectorizer).unwrap()).unwrap();
    vectorizer.learn(["ant bee"]);
    assert_eq!(vectorizer.vocabulary(), ["zoo", "ant"]);
    model.learn(&DatasetBase::new(vectorizer.transform(["ant bee"]), array!["b"])).unwrap();
    assert_eq!(model.feature_counts(), array![[1.0, 0.0], [0.0, 1.0]]);
}

#[test]
fn text_models_learn_merge_and_forget_by_word() {
    let message = ("([a-h]x ){0,5}", 0..3_usize);
    check(
        60,
        (
            prop::collection::vec(message.clone(), 1..8),
            prop::collection::vec(message, 1..8),
            1..3_usize,
        ),
        |(first, second, fewest)| {
            let dataset = |rows: &[(String, usize)]| {
                DatasetBase::new(
                    rows.iter().map(|row| row.0.clone()).collect::<Array1<_>>(),
                    rows.iter().map(|row| row.1).collect::<Array1<_>>(),
                )
            };
            let (all, first, second) =
                (dataset(&[&first[..], &second].concat()), dataset(&first), dataset(&second));
            let words = Vectorizer::params().min_documents(fewest);
            let params = BernoulliNb::params().on_text(words.clone());
            let (whole, before) = (params.fit(&all).unwrap(), params.fit(&first).unwrap());
            let (mut learned, mut merged) = (before.clone(), params.fit(&second).unwrap());
            learned.learn(&second).unwrap();
            merged.merge(&before).unwrap();
            assert_eq!(
                (&learned, &merged, &params.fit_with(Some(before.clone()), &second).unwrap()),
                (&whole, &whole, &whole)
            );
            learned.forget(&second).unwrap();
            assert_eq!(learned, before);
            assert_eq!(
                serde_json::from_str::<TextModel<_, usize>>(
                    &serde_json::to_string(&whole).unwrap()
                )
                .unwrap(),
                whole
            );

            let rows = words.fit_transform(&all.records).unwrap().1;
            let plain = BernoulliNb::params().fit(&DatasetBase::new(&rows, &all.targets)).unwrap();
            assert_close(
                &whole.predict_proba(&all.records).unwrap(),
                &plain.predict_proba(&rows).unwrap(),
                1e-12,
            );
        },
    );
}

#[test]
fn text_models_refuse_what_does_not_fit() {
    let mail = |text| DatasetBase::new(array![text, "lunch today"], array!["spam", "ham"]);
    let fit = |words| MultinomialNb::params().on_text(words).fit(&mail("free prize")).unwrap();
    let mut model = fit(Vectorizer::params());
    assert!(
        model.forget(&mail("free money")).unwrap_err().to_string().contains("the word \"money\"")
    );
    assert!(matches!(
        model.merge(&fit(Vectorizer::params().ngrams(1, 2))),
        Err(NaiveBayesError::Incompatible { .. })
    ));
    assert_eq!(model, fit(Vectorizer::params()));
    assert_eq!(
        model
            .explain("FREE!", &"spam", &"ham")
            .unwrap()
            .strongest(9)
            .iter()
            .map(|share| &*share.name)
            .collect::<Vec<_>>(),
        ["free"]
    );
}

#[test]
fn each_kind_of_tokens_cuts_as_documented() {
    let cut = |params: VectorizerParams, text| params.fit([text]).unwrap().vocabulary().to_vec();
    let by = |tokens| Vectorizer::params().tokens(tokens);
    assert_eq!(cut(by(Tokens::Words), "Nai\u{308}ve, a test"), ["nai\u{308}ve", "test"]);
    assert_eq!(cut(by(Tokens::Alphanumeric), "Nai\u{308}ve, a test"), ["nai", "test", "ve"]);
    assert_eq!(cut(by(Tokens::Chars), "abc"), ["a", "ab", "abc", "b", "bc", "c"]);
    assert_eq!(cut(by(Tokens::Unicode), "Don't ＧＯ 東京"), ["don't", "go", "京", "東", "東京"]);
    assert_eq!(cut(by(Tokens::Mail), "$5 prize!"), ["$5", "$5 prize!", "prize!"]);
    let commonest = Vectorizer::params().max_words(1).fit(["rare word", "word"]).unwrap();
    assert_eq!(commonest.vocabulary(), ["word"]);
}

#[test]
fn a_text_model_is_pruned_and_smoothed_again() {
    let texts = array!["free prize", "free cash", "the agenda", "the minutes"];
    let mail = DatasetBase::new(texts, array![true, true, false, false]);
    let params = MultinomialNb::params().on_text(Vectorizer::params().tokens(Tokens::Unicode));
    assert_eq!(params, serde_json::from_str(&serde_json::to_string(&params).unwrap()).unwrap());
    let mut filter = params.fit(&mail).unwrap();
    filter.prune(2).unwrap();
    assert_eq!(filter.model().feature_names(), ["free", "the"]);
    filter.set_params(MultinomialNb::params().alpha(0.5)).unwrap();
    assert_eq!(filter.model().fitted_params().alpha(), 0.5);
    assert_close(filter.predict_proba(["FREE"]).unwrap().column(1), &[2.5 / 3.0], 1e-12);
}

#[test]
fn a_length_that_is_set_holds_whether_the_tokens_come_before_it_or_after() {
    let words = |params: linfa_tally::text::VectorizerParams| {
        params.fit(["ab c"]).unwrap().vocabulary().to_vec()
    };
    let params = Vectorizer::params;
    assert_eq!(words(params().ngrams(1, 1).tokens(Tokens::Chars)), [" ", "a", "b", "c"]);
    assert_eq!(words(params().tokens(Tokens::Chars).ngrams(1, 1)), [" ", "a", "b", "c"]);
    assert_eq!(words(params().min_length(2).tokens(Tokens::Unicode)), ["ab"]);
    assert_eq!(
        words(params().min_length(2).tokenizer(|text, token| text.split(' ').for_each(token))),
        ["ab"]
    );
}

#[test]
fn a_fit_a_validation_and_learning_each_cut_a_text_once() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static CUTS: AtomicUsize = AtomicUsize::new(0);
    let params = MultinomialNb::params()
        .on_text(Vectorizer::params().tokenizer(|text, token| {
            CUTS.fetch_add(1, Relaxed);
            text.split(' ').for_each(token)
        }))
        .refined();
    let texts: Array1<String> = (0..600).map(|row| format!("a{} b{row}", row % 2)).collect();
    let mail = DatasetBase::new(texts, (0..600).map(|row| row % 2).collect::<Array1<usize>>());
    let mut model = params.fit(&mail).unwrap();
    assert_eq!(CUTS.swap(0, Relaxed), 600);
    linfa_tally::validate::Folds::new(3).cross_validate(&params, &mail).unwrap();
    assert_eq!(CUTS.swap(0, Relaxed), 600);
    model.learn(&mail).unwrap();
    assert_eq!(CUTS.swap(0, Relaxed), 600);
}
