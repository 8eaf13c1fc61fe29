use ndarray::Array2;

use super::{learner::Learner, shuffled::Shuffled, words::LearningRates, *};
use crate::{
    family::Distribution,
    kernels::rows::{Matrix, sealed::Rows},
    tally::{Columns, Field, Tally, Words},
    words::VectorizerParams,
};

impl Passes for Labelled<'_, '_> {
    fn pass(&mut self, visit: &mut dyn FnMut(Labelled) -> crate::Result<()>) -> crate::Result<()> {
        visit(*self)
    }
}

/// Runs a test on 150 rows of two numbers and a text, whose words count as `family` does.
fn with_model(classes: usize, family: Distribution, test: impl Fn(&Learned, &[Field], Labelled)) {
    let labels: Vec<usize> =
        (0..150).map(|row| (row % 5 * (row % 7) + row / 140) % classes).collect();
    let cells = Array2::from_shape_fn((150, 2), |(row, column)| (row % [5, 7][column]) as f64);
    let texts: Vec<String> = (0..150)
        .map(|row| {
            format!(
                "a{} b{} c{} d{} e{} only{row}",
                row % 11,
                row % 13,
                labels[row] * (row % 2),
                row % 3,
                row % 4
            )
        })
        .collect();
    let words = Words::new(0, VectorizerParams::default());
    let (words, bags) = words.count_anew(&words.cut(&crate::words::as_strs(&texts)), None);
    let matrices: [Matrix; 2] = [cells.matrix(), bags.matrix()];
    let field = |columns, family: Distribution, matrix| Field {
        columns,
        tally: Tally::count(&family.into(), matrix, ndarray::aview1(&labels), None).unwrap().1,
    };
    let fields = [
        field(Columns::named(Vec::new()), Distribution::Gaussian, matrices[0]),
        field(Columns::Words(words), family, matrices[1]),
    ];
    let mut rows = Labelled {
        matrices: &matrices,
        rows: &(0..150).collect::<Vec<_>>(),
        classes: &labels.iter().map(|&class| class as u32).collect::<Vec<_>>(),
        weights: None,
        groups: None,
    };
    let learned = Refinement::default().fit(&fields, false, &mut rows).unwrap();
    assert!(learned.tables.tables.iter().any(|table| table.questions.len() > 1));
    test(&learned, &fields, rows);
}

fn for_each_model(test: impl Fn(&Learned, &[Field], Labelled)) {
    for classes in [2, 3, 11] {
        with_model(classes, Distribution::Multinomial, &test);
    }
    for classes in [2, 11] {
        with_model(classes, Distribution::Robinson, &test);
    }
}

/// Every number of the words that a step moves.
fn numbers(learned: &mut Learned) -> Vec<&mut f32> {
    let mut all: Vec<_> = learned.intercepts.iter_mut().map(|own| &mut own.value).collect();
    for bag in &mut learned.bags {
        all.extend(bag.weights.iter_mut().map(|own| &mut own.value).chain(&mut bag.corrections));
    }
    all
}

#[test]
fn the_gradient_equals_finite_differences() {
    for_each_model(|learned, fields, rows| {
        let mut start = learned.clone();
        // The tables are so sure of the row that every gradient would be 0.
        start.tables = Default::default();
        start.trust = 1.0;
        for number in numbers(&mut start) {
            *number = 0.05;
        }
        // With so large a sum of squares, AdaGrad is plain descent, here at a rate of 0.01.
        start.change_words(|_, squares| *squares = 1e8);
        let example = learned.reader(fields).read(rows, 17);
        let mut stepped = start.clone();
        let mut learner = Learner::new(&mut stepped, fields);
        learner.rates = LearningRates {
            intercepts: 100.0,
            bag_weights: 100.0,
            words: 100.0,
            margin: 0.0,
            ..learner.rates
        };
        learner.score(&example);
        learner.step(&example, 1.0);
        learner.finish();
        let found: Vec<f32> =
            numbers(&mut stepped).into_iter().map(|after| (0.05 - *after) / 0.01).collect();
        assert!(found.iter().filter(|gradient| gradient.abs() > 0.01).count() > 10);

        let checked = (0..found.len()).filter(|&index| found[index] != 0.0 || index % 50 == 0);
        for index in checked {
            let [below, above] = [0.04, 0.06].map(|value| {
                let mut nudged = start.clone();
                *numbers(&mut nudged)[index] = value;
                let scores = Learner::new(&mut nudged, fields).score(&example).to_vec();
                scores.iter().map(|score| score.exp()).sum::<f32>().ln() - scores[example.class]
            });
            let expected = (above - below) / 0.02;
            assert!(
                (found[index] - expected).abs() < 2e-3,
                "{index}: {} against {expected}",
                found[index]
            );
        }
    });
}

#[test]
fn the_look_up_tables_give_the_scores_of_the_step() {
    use crate::{kernels::ScoreBuffer, tally::Priors};
    for_each_model(|learned, fields, rows| {
        let log_priors = Priors::<usize>::Frequencies.logs(&[], &fields[0].tally.weights).unwrap();
        let lookup = Lookup::new(learned.clone().into(), fields, &log_priors);
        let mut buffer = ScoreBuffer::default();
        lookup.score(rows.matrices, &mut buffer);
        let mut copy = learned.clone();
        let mut learner = Learner::new(&mut copy, fields);
        for (row, quick) in buffer.scores.chunks(lookup.lanes().stride()).enumerate() {
            let plain = learner.score(&learned.reader(fields).read(rows, row));
            let with_prior = |class: usize| quick[class] + lookup.offsets()[class];
            for class in 1..learned.intercepts.len() {
                let lead = with_prior(class) - with_prior(0);
                assert!((lead - f64::from(plain[class] - plain[0])).abs() < 1e-3);
            }
        }
    });
}

#[test]
fn a_row_that_is_passed_over_scores_as_one_that_is_taken_out() {
    for_each_model(|learned, fields, rows| {
        for row in (0..150).step_by(7) {
            let unit = [learned.reader(fields).read(rows, row)];
            let mut quick = Vec::new();
            Learner::new(&mut learned.clone(), fields)
                .leaving_out(&unit, |learner| quick = learner.score(&unit[0]).to_vec());
            let mut copy = learned.clone();
            let mut learner = Learner::new(&mut copy, fields);
            let with_row = learner.score(&unit[0]).to_vec();
            learner.count_fields(&unit, -1.0);
            let plain = learner.score(&unit[0]);
            approx::assert_abs_diff_eq!(quick[..], plain[..], epsilon = 1e-5);
            approx::assert_abs_diff_ne!(with_row[..], plain[..], epsilon = 1e-3);
        }
    });
}

#[test]
#[cfg(feature = "io")]
fn spilled_examples_come_back_as_those_in_memory() {
    with_model(2, Distribution::Multinomial, |learned, fields, rows| {
        let twice: Vec<usize> = (0..150).chain(0..70).collect();
        let [held, spilled] = [usize::MAX, 4_000].map(|bytes| {
            let shuffled = Shuffled::within(
                bytes,
                &learned.reader(fields),
                &mut Labelled { rows: &twice, ..rows },
            )
            .unwrap();
            assert_eq!(shuffled.is_in_memory(), bytes > 4_000);
            let mut all = Vec::new();
            shuffled
                .pass(|examples| {
                    all.extend(examples.iter().map(|example| format!("{example:?}")));
                    Ok(())
                })
                .unwrap();
            all
        });
        assert!(held.len() == 150 && held == spilled);
    });
}
