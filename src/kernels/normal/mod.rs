//! Measurements that are normally distributed.

mod count;
mod score;

pub use count::count;
pub use score::NormalScorer;
