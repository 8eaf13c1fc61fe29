//! A sample from all over a file, of bounded size, to check the guesses from its start.

/// Rows are sampled in runs of about this many bytes.
pub const RUN_BYTES: usize = 1 << 12;
/// The sample is between half of this and this.
const MOST_BYTES: usize = 3 << 19;

/// Every `stride`-th run. The stride doubles whenever they grow too many.
#[derive(Default)]
pub struct Spread {
    runs: Vec<String>,
    bytes: usize,
    doublings: u32,
    offered: u64,
    last: String,
}

impl Spread {
    pub fn offer(&mut self, run: &str) {
        self.last.clear();
        if self.offered.trailing_zeros() >= self.doublings {
            self.runs.push(run.into());
            self.bytes += run.len();
        } else {
            self.last.push_str(run);
        }
        self.offered += 1;
        if self.bytes > MOST_BYTES && self.runs.len() > 30 {
            self.runs = std::mem::take(&mut self.runs).into_iter().step_by(2).collect();
            self.bytes = self.runs.iter().map(String::len).sum();
            self.doublings += 1;
        }
    }

    /// The runs in the order of the file, from its first to its last.
    pub fn runs(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().chain([&self.last]).map(String::as_str)
    }
}
