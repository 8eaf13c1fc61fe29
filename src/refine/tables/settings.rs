//! The settings of boosting. They follow from the shape of the table, without a jump.

/// Each setting goes from its value for so few rows to that for so many, evenly in their logarithms.
const FEW_ROWS: f64 = 4_000.0;
const MANY_ROWS: f64 = 40_000.0;

/// These keep memory, time and the file bounded, whatever the rows, columns and classes.
const MOST_ROWS: usize = 1 << 19;
const MOST_CELLS: usize = 1 << 25;
const MOST_PROBABILITIES: usize = 1 << 26;
const MOST_DRAWN_CELLS: usize = 1 << 22;
const MOST_VALUES_IN_A_TABLE: usize = 1 << 16;
pub const MOST_VALUES: usize = 1 << 22;

/// The rows that the tables are searched on. Any others are learned afterwards.
pub fn most_rows(columns: usize, classes: usize) -> usize {
    MOST_ROWS.min(MOST_CELLS / columns).min(MOST_PROBABILITIES / classes)
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// Whether a table may ask about several columns.
    pub pairs: bool,
    /// The most bins of a number. Their codes fit a byte.
    pub bins: usize,
    /// The fits that are averaged. Each holds out another of the folds.
    pub members: usize,
    pub folds: usize,
    /// The most cells of a table.
    pub cells: usize,
    /// About how many rows and columns are drawn for a search.
    pub drawn_rows: usize,
    pub drawn_columns: usize,
    /// The L2 penalty on a value.
    pub lambda: f32,
    pub learning_rate: f32,
}

impl Settings {
    pub fn new(rows: usize, columns: usize, classes: usize, pairs: bool) -> Self {
        let size = (rows as f64 / FEW_ROWS).log(MANY_ROWS / FEW_ROWS).clamp(0.0, 1.0);
        let between = |few: f64, many: f64| few * (many / few).powf(size);
        let whole = |few: f64, many: f64| between(few, many).round() as usize;
        let drawn_rows = ((rows as f64 * 0.4) as usize).clamp(500, 30_000);
        let drawn_columns = whole(0.4 * columns as f64, 0.8 * columns as f64);
        Self {
            pairs,
            bins: (rows / 4).min(MOST_VALUES / (columns * classes)).clamp(4, u8::MAX.into()),
            members: whole(5.0, 1.0).min(MOST_PROBABILITIES / (rows * classes)).max(1),
            folds: whole(5.0, 10.0),
            cells: (MOST_VALUES_IN_A_TABLE / classes).clamp(2, 1 << 13),
            drawn_rows,
            drawn_columns: drawn_columns.clamp(4, MOST_DRAWN_CELLS / drawn_rows),
            lambda: (between(2.0, 8.0) / classes as f64) as f32,
            // The values of two classes move apart, so each takes half the step.
            learning_rate: if classes == 2 { 0.125 } else { 0.25 },
        }
    }
}
