//! Memory follows the model and the output, never the input. The allocator counts one thread, so
//! the work runs on a pool of one.

#[path = "../command/base64.rs"]
mod base64;
mod mail;

use allocation_counter::measure;
use linfa::prelude::*;
use linfa_tally::{
    classifier::{Classifier, PredictOptions, Recipe},
    input::{Input, ReadOptions, Record},
    sprs::CsMat,
    *,
};
use ndarray::{Array1, Array2, Ix1, ShapeBuilder};

/// The most bytes in use at once, and those still in use at the end.
fn bytes<T>(work: impl FnOnce() -> T + Send) -> (u64, u64) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| {
        let mut result = None;
        let counted = measure(|| result = Some(work()));
        (counted.bytes_max, counted.bytes_current.max(0) as u64)
    })
}

fn table(rows: usize, width: usize, classes: usize, by_column: bool) -> Dataset<f32, usize, Ix1> {
    let records = Array2::from_shape_fn((rows, width).set_f(by_column), |(row, column)| {
        ((row + column) % 3) as f32
    });
    Dataset::new(records, (0..rows).map(|row| row % classes).collect())
}

macro_rules! for_each_family {
    ($check:ident) => {
        $check(BernoulliNb::params());
        $check(GaussianNb::params());
        $check(MultinomialNb::params());
        $check(ComplementNb::params());
        $check(CategoricalNb::params());
        $check(BinnedNb::params());
        $check(MixedNb::params().bernoulli([0]).categorical([1]).multinomial([2, 3]));
    };
}

#[test]
fn the_input_is_never_copied() {
    fn check<F: Family>(params: Params<F, usize>) {
        for by_column in [false, true] {
            let peak = |rows| {
                let data = table(rows, 64, 2, by_column);
                bytes(|| params.fit(&data).unwrap().predict(&data)).0
            };
            // The added rows are 2 MB, and their labels 64 kB.
            assert!(peak(16_384) < peak(8_192) + 200_000);
        }
    }
    for_each_family!(check);
}

#[test]
fn a_model_grows_with_classes_and_features_alone() {
    fn check<F: Family>(params: Params<F, usize>) {
        let size = |rows, width, classes| {
            let data = table(rows, width, classes, false);
            bytes(|| params.fit(&data).inspect(|model| drop(model.predict(&data))).unwrap()).1
        };
        let base = size(120, 50, 4);
        assert!(size(1_200, 50, 4) <= base + base / 10);
        assert!(size(120, 500, 4) <= 12 * base && size(120, 50, 40) <= 12 * base);
    }
    for_each_family!(check);
    let size = |code: f64| {
        bytes(|| {
            CategoricalNb::params()
                .fit(&Dataset::new(ndarray::array![[code]], ndarray::array![true]))
                .unwrap()
        })
        .0
    };
    assert!(size(1e15) < 4_000 && size(4e9) == size(1e15));
}

#[test]
fn sparse_rows_are_never_made_dense() {
    let (rows, width) = (5_000, 50_000);
    let records = SparseRows::new(CsMat::new(
        (rows, width),
        (0..=rows).collect(),
        (0..rows).collect(),
        vec![1.0; rows],
    ));
    let data = DatasetBase::new(records, Array1::from_iter((0..rows).map(|row| row % 2)));
    let peaks = [
        bytes(|| BernoulliNb::params().binarize(Some(-1.0)).fit(&data).unwrap().predict(&data)),
        bytes(|| MultinomialNb::params().fit(&data).unwrap().predict(&data)),
        bytes(|| ComplementNb::params().fit(&data).unwrap().predict(&data)),
    ];
    assert!(peaks.iter().all(|(peak, _)| *peak < 6_000_000), "{peaks:?}");
}

#[test]
fn scoring_one_row_allocates_nothing() {
    fn check<F: Family>(params: Params<F, usize>) {
        let data = table(300, 6, 3, false);
        check_scorer(params.fit(&data).unwrap().row_scorer());
        check_scorer(params.refined().fit(&data).unwrap().row_scorer());
    }
    fn check_scorer<F: Family>(mut scorer: RowScorer<F, usize>) {
        let counted = measure(|| {
            scorer.predict(&[1.0, 0.0, 2.0, 0.0, 1.0, 1.0]).unwrap();
            scorer.predict_proba(&[f32::NAN, 7.0, f32::NAN, 1e30, f32::NAN, 0.0]).unwrap();
            scorer.predict(&[1_usize; 6]).unwrap();
            scorer.predict_sparse(&[0, 1, 2, 3, 4, 5], &[f64::NAN; 6]).unwrap();
            scorer.predict_proba_sparse(&[3], &[2_usize]).unwrap();
        });
        assert_eq!(counted.count_total, 0);
    }
    for_each_family!(check);
}

#[test]
fn files_are_streamed() {
    let peaks = |rows: usize| {
        let pair =
            format!("a{}\nb{}\n", ",1.2500000000000".repeat(20), ",0.0000000000001".repeat(20));
        let file = pair.repeat(rows / 2);
        let input = || Input::new("rows", file.as_bytes(), ReadOptions::new());
        let mut model = None;
        let training =
            bytes(|| model = Classifier::train(&mut input(), &Recipe::new().refine(false)).ok()).0;
        [
            training,
            bytes(|| {
                model.unwrap().predict(&mut input(), &PredictOptions::new(), |_| Ok(())).unwrap()
            })
            .0,
        ]
    };
    // From 10 MB of text to 20 MB.
    let (short, long) = (peaks(32_000), peaks(64_000));
    assert!(long[0] < short[0] + 500_000 && long[1] < short[1] + 500_000, "{short:?} {long:?}");
}

#[test]
fn learning_one_message_does_not_copy_the_model() {
    let file: String =
        (0..20_000).map(|row| format!("c{}\tword{row} and other{row}\n", row % 3)).collect();
    let mut model = Classifier::train(
        &mut Input::new("texts", file.as_bytes(), ReadOptions::new().text("2")),
        &Recipe::new().refine(false),
    )
    .unwrap();
    let size = bytes(|| model.clone()).1;
    // The first new word makes the tables grow, with room for more.
    model.learn_one("first", "c0").unwrap();
    let peak = bytes(|| model.learn_one("word7 and a newcomer", "c1").unwrap()).0;
    assert!(peak < size / 4, "{peak} of {size}");
}

#[test]
fn learning_one_row_does_not_copy_the_tables() {
    let row = |row: usize| {
        let [x, y] = [row % 61, row % 67];
        format!("c{},{x},{y},t{}\n", (x / 8 + y / 8) % 3, row % 5)
    };
    let file = format!("class,x,y,town\n{}", (0..3_000).map(row).collect::<String>());
    let mut input = Input::new("rows", file.as_bytes(), ReadOptions::new());
    let mut model = Classifier::train(&mut input, &Recipe::new()).unwrap();
    let mut saved = Vec::new();
    model.write(&mut saved).unwrap();
    let size = bytes(|| Classifier::read("model", &saved[..]).unwrap()).1;
    let record = || Record::new().with("x", 3).with("y", 4).with("town", "a new one");
    model.classify(record()).unwrap();
    let peak = bytes(|| model.learn_one(record(), "c1").unwrap()).0;
    assert!(peak < size / 4, "{peak} of {size}");
}
