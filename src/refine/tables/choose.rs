//! Which columns the model gets.

use crate::{
    error::{Result, expect_room},
    math::random::Digest,
    refine::examples::Passes,
    tally::Field,
};

pub const MOST_COLUMNS: usize = 1024;
/// Of the columns that are found to tell, about this share may not.
const FALSE_DISCOVERIES: f64 = 0.1;
/// The most classes × categories, and about the memory that a fit takes for each.
const MOST_COUNTS: usize = 1 << 25;
const BYTES_A_COUNT: usize = 96;

/// The indices of all columns, or of [`MOST_COLUMNS`] of them, in ascending order.
///
/// Those that clearly tell come first, by the rule of Benjamini and Hochberg. The others are drawn by
/// lot: chosen by their luck with these labels, they would fool the held-out rows too.
pub fn choose(field: &Field, rows: &mut dyn Passes) -> Result<Vec<usize>> {
    let mut indices: Vec<usize> = (0..field.tally.width).collect();
    if indices.len() > MOST_COLUMNS {
        let surprises = surprises(field, rows)?;
        // NaN is a column that does not vary.
        indices.sort_by(|&a, &b| surprises[b].max(-1.0).total_cmp(&surprises[a].max(-1.0)));
        let least = |rank: usize| (surprises.len() as f64 / (FALSE_DISCOVERIES * rank as f64)).ln();
        let telling = (1..=MOST_COLUMNS).rfind(|&rank| surprises[indices[rank - 1]] > least(rank));
        indices[telling.unwrap_or(0)..]
            .sort_by_key(|&index| (surprises[index].is_nan(), Digest(0).with(index as u64).0));
        indices.truncate(MOST_COLUMNS);
        indices.sort_unstable();
    }
    let categories: usize = indices.iter().map(|&index| field.tally.categories(index).len()).sum();
    let counts = categories.saturating_mul(field.tally.weights.len());
    let bytes = counts.saturating_mul(BYTES_A_COUNT);
    expect_room(
        "number of classes × categories to refine (--plain takes more)",
        counts,
        MOST_COUNTS,
        bytes,
    )?;
    Ok(indices)
}

/// For each column: at most −ln of the chance that its class means would differ so much by luck.
fn surprises(field: &Field, rows: &mut dyn Passes) -> Result<Vec<f64>> {
    let width = field.tally.width;
    let class_weights = &field.tally.weights;
    // For each class and column: the weight of its values, and their sum.
    let mut sums: Vec<_> = class_weights.iter().map(|&weight| vec![[weight, 0.0]; width]).collect();
    let mut squares = vec![0.0; width];
    let mut count = 0;
    rows.pass(&mut |labelled| {
        count += labelled.rows.len();
        for &row in labelled.rows {
            let weight = labelled.weights.map_or(1.0, |weights| f64::from(weights[row]));
            let sums = &mut sums[labelled.classes[row] as usize];
            labelled.matrices[0].for_each_in_row(row, |column, value| {
                if value.is_nan() {
                    sums[column][0] -= weight;
                } else {
                    sums[column][1] += weight * value;
                    squares[column] += weight * value * value;
                }
            });
        }
        Ok(())
    })?;
    let row_weight = class_weights.iter().sum::<f64>() / count as f64;
    let surprise = |column: usize| {
        let of_classes = || sums.iter().map(|sums| sums[column]).filter(|own| own[0] > 0.0);
        let [weight, sum] = [0, 1].map(|part| of_classes().map(|own| own[part]).sum::<f64>());
        let between: f64 = of_classes().map(|[weight, sum]| sum * sum / weight).sum();
        let common = sum * sum / weight;
        let chi_square = weight / row_weight * (between - common) / (squares[column] - common);
        // Chernoff's bound on its tail.
        let freedom = class_weights.len() as f64 - 1.0;
        let excess = (chi_square / freedom).clamp(1.0, f64::MAX);
        freedom / 2.0 * (excess - 1.0 - excess.ln())
    };
    Ok((0..width).map(surprise).collect())
}
