//! The loops that find the cells of many rows in a table, and add up their values.

/// A first code, and the answer from there up to the next run.
pub type Run = (u32, Option<u32>);

/// Up to so many runs, comparing whole vectors of codes with each is quicker than looking them up.
const FEW_RUNS: usize = 6;
/// Up to so many codes, a list of the answer to each is soon made.
const FEW_CODES: u32 = 1 << 10;

/// The answer to a code. The first of `runs` starts at code 0.
#[inline]
pub fn answer(runs: &[Run], code: u32) -> Option<u32> {
    runs[runs.partition_point(|&(start, _)| start <= code) - 1].1
}

/// Gives each cell one more digit of base `answers`: the answer to its row's code, or 0 for none.
pub fn ask<C: Copy + Into<u32>>(runs: &[Run], answers: u32, codes: &[C], cells: &mut [u32]) {
    if runs.len() <= FEW_RUNS {
        return vectorized!(_ => compare(runs, answers, codes, cells));
    }
    if runs[runs.len() - 1].0 > FEW_CODES {
        for (cell, &code) in cells.iter_mut().zip(codes) {
            *cell = answers * *cell + answer(runs, code.into()).unwrap_or(0);
        }
        return;
    }
    let mut of_codes = Vec::new();
    for pair in runs.windows(2) {
        of_codes.resize(pair[1].0 as usize, pair[0].1.unwrap_or(0));
    }
    let of_later_codes = runs[runs.len() - 1].1.unwrap_or(0);
    for (cell, &code) in cells.iter_mut().zip(codes) {
        *cell = answers * *cell + of_codes.get(code.into() as usize).unwrap_or(&of_later_codes);
    }
}

#[inline(always)]
fn compare<C: Copy + Into<u32>>(runs: &[Run], answers: u32, codes: &[C], cells: &mut [u32]) {
    let answer = |run: Run| run.1.unwrap_or(0);
    let changes =
        runs.windows(2).map(|pair| (pair[1].0, answer(pair[1]).wrapping_sub(answer(pair[0]))));
    let mut changes = changes.filter(|&(_, change)| change != 0);
    let from = |start: u32, change: u32, code: C| if code.into() >= start { change } else { 0 };

    // Most questions have one change, and so take one pass.
    let (start, change) = changes.next().unwrap_or_default();
    let first = answer(runs[0]);
    for (cell, &code) in cells.iter_mut().zip(codes) {
        *cell =
            answers.wrapping_mul(*cell).wrapping_add(first).wrapping_add(from(start, change, code));
    }
    for (start, change) in changes {
        for (cell, &code) in cells.iter_mut().zip(codes) {
            *cell = cell.wrapping_add(from(start, change, code));
        }
    }
}

/// Adds to each row of `scores`, which is `stride` long, the `classes` values of its cell.
pub fn add_values(
    values: &[f32],
    classes: usize,
    cells: &[u32],
    scores: &mut [f64],
    stride: usize,
) {
    vectorized!(_ => match classes {
        2 => add_few::<2>(values, cells, scores, stride),
        3 => add_few::<3>(values, cells, scores, stride),
        4 => add_few::<4>(values, cells, scores, stride),
        _ => add_many(values, classes, cells, scores, stride),
    });
}

#[inline(always)]
fn add_few<const CLASSES: usize>(values: &[f32], cells: &[u32], scores: &mut [f64], stride: usize) {
    let values = values.as_chunks::<CLASSES>().0;
    for (scores, &cell) in scores.chunks_exact_mut(stride).zip(cells) {
        let own = values[cell as usize];
        for (score, value) in scores[..CLASSES].iter_mut().zip(own) {
            *score += f64::from(value);
        }
    }
}

/// Four classes at a time. The last four may reach into the next cell, and so into the padding of the
/// scores, which nothing reads.
#[inline(always)]
fn add_many(values: &[f32], classes: usize, cells: &[u32], scores: &mut [f64], stride: usize) {
    let padded = classes.next_multiple_of(4);
    for (scores, &cell) in scores.chunks_exact_mut(stride).zip(cells) {
        let own = &values[cell as usize * classes..];
        if let Some(own) = own.get(..padded) {
            for (scores, &own) in
                scores.as_chunks_mut::<4>().0.iter_mut().zip(own.as_chunks::<4>().0)
            {
                *scores = std::array::from_fn(|lane| scores[lane] + f64::from(own[lane]));
            }
        } else {
            for (score, &value) in scores.iter_mut().zip(own) {
                *score += f64::from(value);
            }
        }
    }
}
