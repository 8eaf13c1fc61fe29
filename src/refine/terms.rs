//! The counted terms: for each cell of a table and each class, ln((count + 1) / (expected + 1)).
//!
//! A column's expected count is that of a column that says nothing of the class. A pair's is that
//! of two columns that are independent within the class. A training row gets the terms of the
//! counts without it, or every table would look better than it is.

use super::{
    bag,
    lanes::{LaneBlock, at, blocks, get},
    sample::{CodedSample, SampleColumn, SampleRow, for_each_chosen, runs},
};
use crate::math::{mdl, moments::Moments};

/// A column's codes, in groups.
#[derive(Clone, PartialEq)]
pub struct View {
    pub column: usize,
    pub groups: Vec<u16>,
}

impl View {
    pub fn size(&self) -> usize {
        self.groups.last().map_or(0, |&gap| usize::from(gap) + 1)
    }

    #[inline(always)]
    pub fn group(&self, code: u16) -> usize {
        usize::from(self.groups[usize::from(code)])
    }
}

pub enum Kind {
    Single(View),
    /// A bell curve for each class over the centres of a column's bins, with the variance of that
    /// class or of all.
    Bell {
        column: usize,
        is_pooled: bool,
    },
    /// The level is the index into [`SampleColumn::groups`].
    Pair {
        views: [View; 2],
        level: usize,
    },
    /// Its table has a cell for each row.
    Bag {
        bag: usize,
        term: usize,
    },
}

pub struct CountedTerm {
    pub kind: Kind,
    /// Where its cells start in the table of all.
    pub start: usize,
}

/// All terms of one member, with those of pairs last, and each row's cells.
pub struct Terms {
    pub classes: usize,
    pub terms: Vec<CountedTerm>,
    pub singles: usize,
    /// [`blocks`] for each cell, centred over the classes.
    pub table: Vec<LaneBlock>,
    /// Row after row: the first block of its cell in each term.
    pub slots: Vec<u32>,
    /// Row after row: what each term of its own class changes by without the row. With two classes
    /// it includes the lead of that class over the other, so that the table need not be read.
    pub own: Vec<f32>,
    /// The root mean square of each term over the training rows.
    pub sizes: Vec<f32>,
}

/// The weight of each class in each cell.
struct CellCounts {
    classes: usize,
    weights: Vec<f64>,
}

impl CellCounts {
    fn new(cells: usize, classes: usize) -> Self {
        Self { classes, weights: vec![0.0; cells * classes] }
    }

    fn cells(&self) -> std::slice::Chunks<'_, f64> {
        self.weights.chunks(self.classes)
    }

    #[inline(always)]
    fn add(&mut self, cell: usize, row: &SampleRow) {
        self.weights[cell * self.classes + row.class] += f64::from(row.weight);
    }

    fn grouped(&self, size: usize, group: impl Fn(usize) -> usize) -> Self {
        let mut grouped = Self::new(size, self.classes);
        for (cell, weights) in self.cells().enumerate() {
            grouped.weights[group(cell) * self.classes..]
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += weight);
        }
        grouped
    }
}

/// A term's table, and what a row of some weight in some cell and class changes its own term by.
type Counted<'a> = (Vec<f64>, Box<dyn Fn(usize, usize, f64) -> f64 + 'a>);

fn ratio(count: f64, expected: f64) -> f64 {
    if count == expected {
        0.0
    } else {
        f64::from((((count + 1.0) / (expected + 1.0)) as f32).ln())
    }
}

fn single(counts: CellCounts) -> Counted<'static> {
    let of_classes = counts.grouped(1, |_| 0).weights;
    let total: f64 = of_classes.iter().sum();
    let terms = counts.cells().flat_map(|cell| {
        let share = cell.iter().sum::<f64>() / total.max(f64::MIN_POSITIVE);
        cell.iter().zip(&of_classes).map(move |(&count, of_class)| ratio(count, share * of_class))
    });
    (
        terms.collect(),
        Box::new(move |cell, class, weight| {
            let count = counts.weights[cell * counts.classes + class];
            ratio((count - weight).max(0.0), count)
        }),
    )
}

fn pair(counts: CellCounts, [first, second]: [usize; 2]) -> Counted<'static> {
    let margins = [
        counts.grouped(first, |cell| cell / second),
        counts.grouped(second, |cell| cell % second),
        counts.grouped(1, |_| 0),
    ];
    let classes = counts.classes;
    let term = move |cell: usize, class: usize, less: f64| {
        let left = |counts: &CellCounts, cell: usize| {
            (counts.weights[cell * classes + class] - less).max(0.0)
        };
        let expected = left(&margins[0], cell / second) * left(&margins[1], cell % second)
            / left(&margins[2], 0).max(1e-9);
        ratio(left(&counts, cell), expected)
    };
    let terms: Vec<f64> = (0..first * second)
        .flat_map(|cell| (0..classes).map(move |class| (cell, class)))
        .map(|(cell, class)| term(cell, class, 0.0))
        .collect();
    (
        terms.clone(),
        Box::new(move |cell, class, weight| {
            term(cell, class, weight) - terms[cell * classes + class]
        }),
    )
}

fn bell<'a>(counts: &CellCounts, centres: &'a [f64], is_pooled: bool) -> Counted<'a> {
    /// A far value counts as no less likely than this, in nats below the peak.
    const FARTHEST: f64 = 12.0;
    let of_class = |class: usize| {
        counts
            .cells()
            .zip(centres)
            .map(|(cell, &mean)| Moments { weight: cell[class], mean, squares: 0.0 })
            .fold(Moments::default(), Moments::merge)
    };
    let classes: Vec<Moments> = (0..counts.classes).map(of_class).collect();
    let all = classes.iter().copied().fold(Moments::default(), Moments::merge);
    let (overall, within) = (
        all.variance().max(f64::MIN_POSITIVE),
        classes.iter().map(|class| class.squares).sum::<f64>(),
    );
    // One more row, with the column's mean and variance, keeps every class's curve sound.
    let term = move |cell: usize, class: usize, less: f64| {
        let (Some(&value), own) = (centres.get(cell), classes[class]) else { return 0.0 };
        let rest = (own.weight - less).max(0.0);
        let mean = all.mean
            + (own.weight * (own.mean - all.mean) - less * (value - all.mean)) / (rest + 1.0);
        let squares = (own.squares - less * (value - own.mean) * (value - mean)).max(0.0);
        let variance = if is_pooled {
            (within + overall) / (all.weight + 1.0)
        } else {
            (squares + overall) / (rest + 1.0)
        };
        let distance = (value - mean).powi(2) / (2.0 * variance);
        -0.5 * (variance / overall).ln()
            - if distance > FARTHEST {
                2.0 * FARTHEST - FARTHEST * FARTHEST / distance
            } else {
                distance
            }
    };
    let size = counts.classes;
    let terms: Vec<f64> =
        (0..counts.weights.len()).map(|index| term(index / size, index % size, 0.0)).collect();
    (
        terms.clone(),
        Box::new(move |cell, class, weight| term(cell, class, weight) - terms[cell * size + class]),
    )
}

/// The terms of one column: its codes in few groups, in more, and where the classes change.
fn kinds_of(index: usize, column: &SampleColumn, counts: &CellCounts) -> Vec<Kind> {
    let bins = column.coding.codes() - 1;
    let mut all = vec![(0..=bins as u16).collect()];
    if bins > 2 && !column.centres.is_empty() {
        let cuts = mdl::cuts(&counts.weights[..bins * counts.classes], counts.classes);
        all = column.groups.to_vec();
        all.dedup();
        all.extend(
            Some(runs(&cuts, bins)).filter(|groups| !cuts.is_empty() && !all.contains(groups)),
        );
    }
    let bells = [false, true].into_iter().filter(|_| bins > 2 && !column.centres.is_empty());
    all.into_iter()
        .map(|groups| Kind::Single(View { column: index, groups }))
        .chain(bells.map(|is_pooled| Kind::Bell { column: index, is_pooled }))
        .collect()
}

impl Terms {
    /// Counts the sample's rows at the places `training`, and all rows outside the sample.
    pub fn count(sample: &CodedSample, training: &[usize], pairs: &[[usize; 2]]) -> Self {
        let (classes, columns) = (sample.classes, &sample.columns);
        let views = |pair: &[usize; 2], level: usize| {
            pair.map(|column| View { column, groups: columns[column].groups[level].clone() })
        };
        let finer =
            pairs.iter().take(sample.most_pairs[1]).filter(|pair| views(pair, 0) != views(pair, 1));
        let pairs: Vec<([View; 2], usize)> = pairs
            .iter()
            .map(|pair| (views(pair, 0), 0))
            .chain(finer.map(|pair| (views(pair, 1), 1)))
            .collect();
        let (of_columns, of_pairs) = count(sample, training, &pairs);

        let mut kinds: Vec<Kind> = (0..columns.len())
            .flat_map(|index| kinds_of(index, &columns[index], &of_columns[index]))
            .collect();
        kinds.extend(
            (0..sample.bags.len())
                .flat_map(|bag| (0..bag::TERMS).map(move |term| Kind::Bag { bag, term })),
        );
        let singles = kinds.len();
        kinds.extend(pairs.into_iter().map(|(views, level)| Kind::Pair { views, level }));
        let cells = sample.rows.len() * kinds.len();
        let mut all = Self {
            classes,
            terms: Vec::new(),
            singles,
            table: Vec::new(),
            slots: vec![0; cells],
            own: vec![0.0; cells],
            sizes: Vec::new(),
        };
        let mut is_training = vec![false; sample.rows.len()];
        training.iter().for_each(|&at| is_training[at] = true);
        let (count, mut of_pairs, mut pending) = (kinds.len(), of_pairs.into_iter(), Vec::new());
        for kind in kinds {
            let (counted, cells): (Counted, Vec<u32>) = match &kind {
                Kind::Single(view) => (
                    single(
                        of_columns[view.column]
                            .grouped(view.size(), |code| view.group(code as u16)),
                    ),
                    columns[view.column]
                        .codes
                        .iter()
                        .map(|&code| view.group(code) as u32)
                        .collect(),
                ),
                &Kind::Bell { column, is_pooled } => (
                    bell(&of_columns[column], &columns[column].centres, is_pooled),
                    columns[column].codes.iter().map(|&code| code.into()).collect(),
                ),
                Kind::Pair { views, .. } => (
                    pair(
                        of_pairs.next().expect("each pair was counted"),
                        views.each_ref().map(View::size),
                    ),
                    cells_of_pair(sample, views).collect(),
                ),
                &Kind::Bag { bag, term } => {
                    let terms =
                        sample.bags[bag].1.chunks(classes).skip(term).step_by(bag::TERMS).flatten();
                    (
                        (terms.map(|&term| term.into()).collect(), Box::new(|_, _, _| 0.0)),
                        (0..sample.rows.len() as u32).collect(),
                    )
                }
            };
            pending.push(all.push(kind, counted, cells, &sample.rows, &is_training));
            // Terms are made one at a time and read a row at a time. A cache line of them turns at once.
            if pending.len() == 16 || all.terms.len() == count {
                let first = all.terms.len() - pending.len();
                for (row, (slots, own)) in
                    all.slots.chunks_mut(count).zip(all.own.chunks_mut(count)).enumerate()
                {
                    for ((slot, own), term) in
                        slots[first..].iter_mut().zip(&mut own[first..]).zip(&pending)
                    {
                        (*slot, *own) = term[row];
                    }
                }
                pending.clear();
            }
        }
        all
    }

    /// Adds a term, and gives each row's slot and own change.
    fn push(
        &mut self,
        kind: Kind,
        (terms, without): Counted,
        cells: Vec<u32>,
        rows: &[SampleRow],
        is_training: &[bool],
    ) -> Vec<(u32, f32)> {
        let (classes, stride, start) = (self.classes, blocks(self.classes), self.table.len());
        self.table.resize(start + terms.len() / classes * stride, LaneBlock::default());
        let mut squares = Vec::new();
        for (terms, cell) in terms.chunks(classes).zip(self.table[start..].chunks_mut(stride)) {
            let mean = terms.iter().sum::<f64>() / classes as f64;
            terms
                .iter()
                .enumerate()
                .for_each(|(class, term)| *at(cell, class) = (term - mean) as f32);
            squares.push(terms.iter().map(|term| (term - mean).powi(2)).sum::<f64>() as f32);
        }
        let lead = |cell: usize, class: usize| {
            if classes == 2 { get(&self.table[start + cell..], class) * 2.0 } else { 0.0 }
        };
        // Most rows weigh 1, and share their change with others of their cell and class.
        let (mut changes, mut total) = (vec![f32::NAN; terms.len()], 0.0);
        let entries =
            cells.iter().zip(rows).zip(is_training).map(|((&cell, row), &is_training)| {
                let (cell, slot) = (cell as usize, (start + cell as usize * stride) as u32);
                if !is_training {
                    return (slot, lead(cell, row.class));
                }
                total += squares[cell];
                let known = &mut changes[cell * classes + row.class];
                let change = if row.weight == 1.0 && !known.is_nan() {
                    *known
                } else {
                    lead(cell, row.class) + without(cell, row.class, row.weight.into()) as f32
                };
                *known = if row.weight == 1.0 { change } else { *known };
                (slot, change)
            });
        let entries: Vec<_> = entries.collect();
        self.sizes.push((total / rows.len() as f32 / classes as f32).sqrt());
        self.terms.push(CountedTerm { kind, start });
        entries
    }

    /// The slots of a row, and its own changes.
    #[inline(always)]
    pub fn row(&self, at: usize, terms: usize) -> (&[u32], &[f32]) {
        (&self.slots[at * self.terms.len()..][..terms], &self.own[at * self.terms.len()..][..terms])
    }
}

fn cells_of_pair<'a>(
    sample: &'a CodedSample,
    [first, second]: &'a [View; 2],
) -> impl Iterator<Item = u32> + 'a {
    let (codes, size) = (
        sample.columns[first.column].codes.iter().zip(&sample.columns[second.column].codes),
        second.size(),
    );
    codes.map(move |(&a, &b)| (first.group(a) * size + second.group(b)) as u32)
}

/// The counts of each column's codes, and of each pair's cells.
fn count(
    sample: &CodedSample,
    training: &[usize],
    pairs: &[([View; 2], usize)],
) -> (Vec<CellCounts>, Vec<CellCounts>) {
    let columns = &sample.columns;
    let mut of_columns: Vec<CellCounts> = columns
        .iter()
        .map(|column| CellCounts::new(column.coding.codes(), sample.classes))
        .collect();
    let mut of_pairs: Vec<CellCounts> = pairs
        .iter()
        .map(|([a, b], _)| CellCounts::new(a.size() * b.size(), sample.classes))
        .collect();
    let mut add = |rows: &[SampleRow], codes: &[Vec<u16>]| {
        for (counts, codes) in of_columns.iter_mut().zip(codes) {
            rows.iter().zip(codes).for_each(|(row, &code)| counts.add(code.into(), row));
        }
        for (counts, ([first, second], _)) in of_pairs.iter_mut().zip(pairs) {
            let size = second.size();
            for ((row, &a), &b) in rows.iter().zip(&codes[first.column]).zip(&codes[second.column])
            {
                counts.add(first.group(a) * size + second.group(b), row);
            }
        }
    };
    let codes: Vec<Vec<u16>> = columns
        .iter()
        .map(|column| training.iter().map(|&at| column.codes[at]).collect())
        .collect();
    add(&training.iter().map(|&at| sample.rows[at]).collect::<Vec<_>>(), &codes);
    let (indices, precision): (Vec<usize>, _) =
        (columns.iter().map(|column| column.index).collect(), sample.matrix.precision);
    for rows in sample.others.chunks(1 << 10).filter(|_| !columns.is_empty()) {
        let mut codes: Vec<Vec<u16>> = columns
            .iter()
            .map(|column| vec![column.coding.code(0.0, precision); rows.len()])
            .collect();
        for (at, row) in rows.iter().enumerate() {
            for_each_chosen(sample.matrix, row.index, &indices, |column, value| {
                codes[column][at] = columns[column].coding.code(value, precision)
            });
        }
        add(rows, &codes);
    }
    (of_columns, of_pairs)
}
