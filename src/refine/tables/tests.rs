//! The plain twins of the search, of the loops of boosting, and of scoring in blocks.

use ndarray::Array2;
use rand::{Rng, SeedableRng, rngs::SmallRng};

use super::{
    draw::{Candidate, Drawn},
    sample::Sample,
    search::Search,
    settings::Settings,
    *,
};
use crate::{
    kernels::{
        Scratch,
        residuals::{Predicted, padded, update},
        rows::sealed::Rows,
    },
    math::random::SplitMix,
};

/// A number with gaps, a rare flag, one of 40 categories, and a number without gaps.
fn cells(random: &mut SmallRng) -> Vec<f64> {
    let number = if random.gen_bool(0.1) { f64::NAN } else { random.gen_range(0.0..9.0) };
    let flag = f64::from(random.gen_bool(0.1));
    vec![number, flag, random.gen_range(0..40).into(), random.gen_range(0.0..9.0)]
}

fn sample(classes: usize, random: &mut SmallRng) -> Sample {
    let example = |unit: u64| {
        let cells = cells(random);
        let sum = cells[0].max(0.0) + cells[2] / 9.0 + cells[3] * random.r#gen::<f64>() / 4.0;
        let class = (sum / 16.0 * classes as f64) as usize;
        let weight = random.gen_range(1.0..3.0);
        Example { unit, key: unit, class, weight, cells, bags: Vec::new() }
    };
    let examples: Vec<Example> = (0..600).map(example).collect();
    let coding = |place: usize| {
        let values = examples.iter().map(|example| example.cells[place]);
        match place {
            2 => (place, binning::of_categories(values, (0..40).map(f64::from).collect())),
            _ => (place, binning::of_numbers(values, 50)),
        }
    };
    Sample::new(&examples, classes, 5, (0..4).map(coding).collect())
}

/// Any probabilities, padded.
fn probabilities(sample: &Sample, random: &mut SmallRng) -> Vec<f32> {
    let mut all = vec![0.0; sample.rows() * padded(sample.classes)];
    for row in all.chunks_mut(padded(sample.classes)) {
        row[..sample.classes].fill_with(|| random.gen_range(0.1..1.0));
        let total: f32 = row.iter().sum();
        row.iter_mut().for_each(|odds| *odds /= total);
    }
    all
}

fn predicted<'a>(sample: &'a Sample, probabilities: &'a [f32]) -> Predicted<'a> {
    let Sample { labels, weights, .. } = sample;
    Predicted { stride: padded(sample.classes), probabilities, labels, weights }
}

/// Σ G² / (H + λ) over the cells of some questions, with each row put in its cell afresh.
fn gain<const N: usize>(
    sample: &Sample,
    drawn: &Drawn<N>,
    questions: &[Question],
    lambda: f32,
) -> f64 {
    let mut sums = std::collections::BTreeMap::new();
    for (&row, gradient) in drawn.rows.iter().zip(&drawn.gradients) {
        let answer = |own: &Question| own.answer(sample.codes[own.column][row as usize]);
        let sum = sums.entry(questions.iter().map(answer).collect::<Vec<_>>()).or_insert([0.0; N]);
        sum.iter_mut().zip(gradient).for_each(|(sum, &part)| *sum += f64::from(part));
    }
    let squares = |sum: &[f64; N]| sum[1..].iter().map(|part| part * part).sum::<f64>();
    sums.values().map(|sum| squares(sum) / (sum[0] + f64::from(lambda))).sum()
}

fn each_question_is_the_best<const N: usize>(classes: usize, seed: u64) {
    let random = &mut SmallRng::seed_from_u64(seed);
    let sample = sample(classes, random);
    let probabilities = probabilities(&sample, random);
    let settings = Settings::new(sample.rows(), 4, classes, true);
    let drawn =
        Drawn::<N>::new(predicted(&sample, &probabilities), classes, 1.0, &mut SplitMix(seed));
    let search = Search::new(&sample, &drawn, &settings, &mut SplitMix(seed));
    let thresholds = |candidate: &Candidate| -> Vec<Question> {
        let question =
            |last: usize| candidate.question(2, |group| u32::from(usize::from(group) > last));
        (0..candidate.groups - 1).map(question).collect()
    };
    let all: Vec<Question> = search.candidates.iter().flat_map(thresholds).collect();
    let (found, _) = search.tree();
    assert!(all.len() > 30 && found.len() >= 4);
    for asked in 0..found.len() {
        let with = |next: &Question| {
            let questions = [&found[..asked], std::slice::from_ref(next)].concat();
            gain(&sample, &drawn, &questions, settings.lambda)
        };
        let best = all.iter().map(with).fold(0.0, f64::max);
        assert!(with(&found[asked]) > (1.0 - 1e-5) * best, "{classes} classes, question {asked}");
    }
}

#[test]
fn the_search_finds_the_question_that_trying_all_does() {
    for seed in 0..4 {
        each_question_is_the_best::<2>(2, seed);
        each_question_is_the_best::<4>(3, seed);
        each_question_is_the_best::<4>(11, seed);
    }
}

#[test]
fn the_loops_of_boosting_equal_their_formulas() {
    for classes in [2, 3, 5, 11] {
        let random = &mut SmallRng::seed_from_u64(1);
        let (sample, stride) = (sample(classes, random), padded(classes));
        let [before, factors] = [(); 2].map(|()| probabilities(&sample, random));
        let cells: Vec<u32> = (0..sample.rows()).map(|_| random.gen_range(0..7)).collect();
        let sums = predicted(&sample, &before).sum_by_cell(&cells, 7);
        let mut after = before.clone();
        update(stride, &mut after, &factors, &cells);

        let mut derivatives = vec![0.0; 14 * stride];
        for (row, &cell) in cells.iter().enumerate() {
            let (weight, cell) = (sample.weights[row], cell as usize);
            let odds = |class: usize| before[row * stride + class] * factors[cell * stride + class];
            for class in 0..classes {
                let own = before[row * stride + class];
                let truth = f32::from(sample.labels[row] as usize == class);
                derivatives[2 * cell * stride + class] += weight * (truth - own);
                derivatives[(2 * cell + 1) * stride + class] += weight * own * (1.0 - own);
                let expected = odds(class) / (0..classes).map(odds).sum::<f32>();
                assert!((after[row * stride + class] - expected).abs() < 1e-6);
            }
        }
        assert_eq!(sums.derivatives, derivatives);
    }
}

#[test]
fn asking_many_rows_equals_asking_each() {
    let random = &mut SmallRng::seed_from_u64(2);
    for (runs, step) in [(1, 1), (2, 9), (6, 3), (7, 1), (90, 2), (90, 50)] {
        let run = |place: u32| (place * step, Some(random.gen_range(0..4)).filter(|&own| own < 3));
        let question = Question { column: 0, answers: 3, runs: (0..runs).map(run).collect() };
        let codes: Vec<u32> = (0..300).map(|_| random.gen_range(0..runs * step + 5)).collect();
        let mut cells = vec![2; codes.len()];
        question.ask(&codes, &mut cells);
        let expected =
            |&code: &u32| 6 + question.runs[(code / step).min(runs - 1) as usize].1.unwrap_or(0);
        assert_eq!(cells, codes.iter().map(expected).collect::<Vec<_>>());
    }
}

#[test]
fn a_block_has_the_bits_of_its_rows() {
    for classes in [2, 3, 4, 11] {
        let random = &mut SmallRng::seed_from_u64(3);
        let sample = sample(classes, random);
        let settings = Settings::new(sample.rows(), 4, classes, true);
        let start = probabilities(&sample, random);
        let column = |place: usize| sample.column(place, &sample.count(place, 0..sample.rows()));
        let tables = Tables {
            usual_cells: 4,
            columns: (0..4).map(column).collect(),
            tables: boost::fit(&sample, &start, &settings, &Default::default()).unwrap(),
            ..Tables::default()
        };
        assert!(tables.tables.len() > 10);
        let mut rows =
            Array2::from_shape_vec((99, 4), (0..99).flat_map(|_| cells(random)).collect()).unwrap();
        rows.iter_mut().step_by(11).for_each(|value| *value = f64::NAN);
        let mut quick = vec![0.0; 99 * 12];
        Scorer::new(&tables).score(&tables, rows.matrix(), &mut Scratch::default(), &mut quick, 12);
        for (values, quick) in rows.rows().into_iter().zip(quick.chunks(12)) {
            let (mut codes, mut plain) = (Vec::new(), vec![0.0; classes]);
            tables.code(&values.to_vec(), Precision::Double, &mut codes);
            tables.score(&codes, tables.cells(&codes), &mut Vec::new(), &mut plain);
            assert_eq!(quick[..classes], plain);
        }
    }
}

/// Two flags. Its cells have 3, 1, 2 and 2 rows, and favour the second class by 0, 4, 1 and 3.
fn two_flags() -> Tables {
    let flag =
        |index| Column { weight: 0.0, ..Column::new(index, Coding::Presence(0.0), &[1.0; 6]) };
    let question = |column| Question::new(column, 2, [(GAP, None), (1, Some(0)), (2, Some(1))]);
    let table = Table {
        questions: vec![question(0), question(1)],
        rows: vec![3.0, 1.0, 2.0, 2.0],
        values: vec![0.0, 0.0, 0.0, 4.0, 0.0, 1.0, 0.0, 3.0],
    };
    Tables { columns: vec![flag(0), flag(1)], tables: vec![table], ..Tables::default() }
}

#[test]
fn each_question_gets_the_change_in_the_mean() {
    let tables = two_flags();
    let credit = Credit::new(&tables);
    // The mean of all is 12 / 8, that without the first flag 4 / 4, and that with the second 10 / 3.
    for (codes, expected) in [([1, 2], [1.5, -0.5, 3.0]), ([GAP, 2], [1.5, 0.0, 10.0 / 3.0 - 1.5])]
    {
        let (common, shares) = credit.of_row(&tables, &codes, [1, 0]);
        let found = [common, shares[0], shares[1]];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }
    // One row with the second flag gains 3 by it, and two gain 1.
    assert!((credit.of_codes(&tables, 1)[2 * 2 + 1] - 5.0 / 3.0).abs() < 1e-5);
}

#[test]
fn many_classes_of_few_rows_get_evidence_from_a_number() {
    // Each of 16 bins has the only rows of two classes.
    let count = |place: usize| f64::from(place / 32 == 1 + place % 32 / 2);
    let cuts = crate::math::cuts::Cuts::new((1..16).map(f64::from).collect());
    let counts: Vec<f64> = (0..17 * 32).map(|place| count(place) / 10.0).collect();
    let evidence: Vec<f64> = Column::new(0, Coding::Cuts(cuts), &counts).evidence(1).collect();
    // In the first of 8 pools, the first class has 0.1 of a row, and the last none.
    assert!((evidence[0] - evidence[31] - 1.1_f64.ln()).abs() < 1e-12);
}

#[test]
fn a_step_moves_the_cell_of_its_row_alone() {
    let mut tables = two_flags();
    tables.step(&[Some(1)], 2.0, &[0.5, -0.5]);
    // The cell has 3 rows now, so the step is 2 × 0.7 / 33, over 1 and a third of that.
    let moved = 0.5 * 1.4 / (33.0 + 1.4 / 3.0);
    let expected = [0.0, 0.0, -moved, 4.0 + moved, 0.0, 1.0, 0.0, 3.0];
    let Table { rows, values, .. } = &tables.tables[0];
    assert_eq!(rows, &[3.0, 3.0, 2.0, 2.0]);
    assert!(values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{values:?}");
}
