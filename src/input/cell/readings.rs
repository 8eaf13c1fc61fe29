//! Numbers and dates are written in two ways, and a cell does not always show which.

/// What a cell means with a decimal point or the month first, and with a comma or the day first.
#[derive(Clone, Copy)]
pub struct Readings<T>(pub [Option<T>; 2]);

impl<T: Copy + PartialEq> Readings<T> {
    /// `None` if the cell is readable in neither way.
    pub fn new(readings: [Option<T>; 2]) -> Option<Self> {
        readings.iter().any(Option::is_some).then_some(Self(readings))
    }

    /// Whether it means one thing in each way, as `1,234` and `1/2/2024` do.
    pub fn is_unclear(self) -> bool {
        matches!(self.0, [Some(first), Some(second)] if first != second)
    }

    /// If it is readable in one way only, whether that is the second.
    pub fn only_way(self) -> Option<bool> {
        let [first, second] = self.0.map(|reading| reading.is_some());
        (first != second).then_some(second)
    }

    /// Its meaning in a column that is written in the second way, or is not, or may be.
    pub fn under(self, is_second: Option<bool>) -> Option<T> {
        match is_second {
            Some(is_second) => self.0[usize::from(is_second)],
            None if self.is_unclear() => None,
            None => self.0[0].or(self.0[1]),
        }
    }
}

/// How the cells of a column are written.
#[derive(Clone, Default)]
pub struct Votes {
    /// The cells that are readable only in the first way, less those only in the second.
    lead: i64,
    /// Whether the second way leads. A tie leaves the earlier leader.
    pub winner: Option<bool>,
    pub unclear: u64,
}

impl Votes {
    pub fn add<T: Copy + PartialEq>(&mut self, readings: Readings<T>) {
        self.unclear += u64::from(readings.is_unclear());
        if let Some(is_second) = readings.only_way() {
            self.lead += if is_second { -1 } else { 1 };
            if self.lead != 0 {
                self.winner = Some(self.lead < 0);
            }
        }
    }
}
