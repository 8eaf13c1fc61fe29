//! Which pairs of columns get a table: those with the most mutual information given the class.

use super::sample::{CodedSample, SampleRow};

/// Screening counts at most this many cells, in at most the rows below.
const MOST_CELLS: usize = 1 << 26;
const MOST_ROWS: usize = 4_096;

/// n · ln n, for every count that screening can reach.
struct Entropies(Vec<f32>);

impl Entropies {
    /// Σ n ln n over the cells of a table, less half a nat for each that is filled. That is what
    /// chance alone adds to a sample's mutual information (Miller and Madow).
    fn of(&self, counts: &[u32]) -> f64 {
        f64::from(counts.iter().map(|&count| self.0[count as usize]).sum::<f32>())
    }
}

/// The best pairs first, by the `rows` of the sample at these places.
pub fn choose(sample: &CodedSample, training: &[usize]) -> Vec<[usize; 2]> {
    if sample.most_pairs[0] == 0 {
        return Vec::new();
    }
    let rows: Vec<(usize, SampleRow)> =
        training.iter().take(MOST_ROWS).map(|&at| (at, sample.rows[at])).collect();
    let entropy =
        |count: usize| if count == 0 { 0.0 } else { count as f32 * (count as f32).ln() - 0.5 };
    let (entropies, mut counts) = (Entropies((0..=rows.len()).map(entropy).collect()), Vec::new());
    // Of a table with the class on one side, and then of one with some groups as well.
    let mut information = |cells: &[u32], size: usize, groups: Option<(&[u8], usize)>| {
        counts.clear();
        counts.resize(size * groups.map_or(1, |(_, size)| size), 0);
        match groups {
            Some((groups, _)) => cells
                .iter()
                .zip(groups)
                .for_each(|(&cell, &group)| counts[usize::from(group) * size + cell as usize] += 1),
            None => cells.iter().for_each(|&cell| counts[cell as usize] += 1),
        }
        entropies.of(&counts)
    };
    let (classes, nothing): (Vec<u32>, _) =
        (rows.iter().map(|(_, row)| row.class as u32).collect(), vec![0; rows.len()]);
    let of_classes = information(&classes, sample.classes, None);
    let mut columns = Vec::new();
    for (index, column) in sample.columns.iter().enumerate() {
        let groups: Vec<u8> = rows
            .iter()
            .map(|&(at, _)| column.groups[0][usize::from(column.codes[at])] as u8)
            .collect();
        let size = groups.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let with_class = information(&classes, sample.classes, Some((&groups, size)));
        let alone = with_class - information(&nothing, 1, Some((&groups, size)));
        if groups.iter().any(|&group| group != groups[0]) {
            columns.push((index, groups, size, with_class, alone));
        }
    }
    // Too many columns for all their pairs: those that say most by themselves go on.
    columns.sort_by(|a, b| b.4.total_cmp(&a.4));
    columns.truncate((2 * MOST_CELLS / (rows.len() + 25 * sample.classes)).isqrt());
    let mut pairs = Vec::new();
    for (rank, (first, groups, size, with_class, _)) in columns.iter().enumerate() {
        let cells: Vec<u32> = groups
            .iter()
            .zip(&classes)
            .map(|(&group, class)| u32::from(group) * sample.classes as u32 + class)
            .collect();
        for (second, groups, other_size, other_with_class, _) in &columns[..rank] {
            let joint = information(&cells, size * sample.classes, Some((groups, *other_size)));
            pairs.push((
                joint + of_classes - with_class - other_with_class,
                [*first.min(second), *first.max(second)],
            ));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
        .into_iter()
        .take(sample.most_pairs[0])
        .filter(|&(information, _)| information > 0.0)
        .map(|(_, pair)| pair)
        .collect()
}
