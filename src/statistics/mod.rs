//! The unsmoothed statistics that families count. Each adds, subtracts and checks itself.

mod categories;
mod count_table;
mod histograms;
mod moments;
mod sums;

pub use categories::CategoryTable;
pub use count_table::{ByColumn, CountTable};
pub use histograms::{Histogram, Histograms, MOST_KEYS};
pub use moments::MomentTable;
pub use sums::Sums;
