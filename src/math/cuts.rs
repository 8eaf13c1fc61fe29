//! Finding the bin of a number.

/// The bits of a number, arranged to sort as the numbers do. −0 is 0.
#[inline(always)]
pub fn ordered_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// Undoes [`ordered_bits`]. What is no finite number becomes the nearest that is.
pub fn from_ordered_bits(bits: u64) -> f64 {
    let bits = bits.clamp(ordered_bits(f64::MIN), ordered_bits(f64::MAX));
    f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits })
}

/// A cut from `below` up to but not at `above`: near the middle, with as few digits as will do.
pub fn cut_between(below: f64, above: f64) -> f64 {
    let middle = below.midpoint(above);
    let reach = above / 8.0 - below / 8.0;
    // Whole numbers times or over an exact power of ten round as their decimal form does.
    let rounded = |exponent: i32| {
        let power = (0..exponent.abs()).fold(1.0, |power: f64, _| 10.0 * power);
        if exponent < 0 {
            (middle * power).round() / power
        } else {
            (middle / power).round() * power
        }
    };
    let finest = reach.log10().floor().clamp(-400.0, 400.0) as i32;
    let is_near = |&cut: &f64| (cut - middle).abs() <= reach && (below..above).contains(&cut);
    (finest..finest + 3)
        .rev()
        .map(rounded)
        .chain([middle])
        .find(is_near)
        .map_or(below, |cut| cut + 0.0)
}

/// Ascending cuts. A value on a cut belongs to the bin below.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Vec<f64>", into = "Vec<f64>")
)]
pub struct Cuts {
    /// With ∞ after the last.
    cuts: Vec<f64>,
    /// For equal steps of [`ordered_bits`] from the first cut on: the cuts below each step.
    guide: Vec<u16>,
    first: u64,
    shift: u32,
}

impl Cuts {
    pub fn new(mut cuts: Vec<f64>) -> Self {
        let [first, last] =
            [cuts.first(), cuts.last()].map(|cut| cut.map_or(0, |&cut| ordered_bits(cut)));
        let steps = (8 * cuts.len()).next_power_of_two().min(1 << 12);
        let shift = (u64::BITS - (last.saturating_sub(first)).leading_zeros())
            .saturating_sub(steps.ilog2())
            .min(63);
        let step_of = |cut: f64| (ordered_bits(cut).saturating_sub(first) >> shift) as usize;
        let guide = (0..=steps)
            .map(|step| cuts.partition_point(|&cut| step_of(cut) < step) as u16)
            .collect();
        cuts.push(f64::INFINITY);
        Self { cuts, guide, first, shift }
    }

    pub fn as_slice(&self) -> &[f64] {
        &self.cuts[..self.cuts.len() - 1]
    }

    pub fn bins(&self) -> usize {
        self.cuts.len()
    }

    /// The bin of a value, or [`bins`](Self::bins) for NaN.
    #[inline(always)]
    pub fn find(&self, value: f64) -> usize {
        let step = ((ordered_bits(value).saturating_sub(self.first) >> self.shift) as usize)
            .min(self.guide.len() - 2);
        let low = self.guide[step] as usize;
        let high = self.guide[step + 1] as usize;
        let bin = if high - low <= 1 {
            low + usize::from(value > self.cuts[low])
        } else {
            low + self.cuts[low..high].partition_point(|&cut| cut < value)
        };
        if value.is_nan() { self.bins() } else { bin }
    }

    /// The cuts below the first of some bins and above the last, or ±∞.
    pub fn edges(&self, first: usize, last: usize) -> (f64, f64) {
        (first.checked_sub(1).map_or(f64::NEG_INFINITY, |below| self.cuts[below]), self.cuts[last])
    }

    /// A value in a bin.
    pub fn inside(&self, bin: usize) -> f64 {
        if bin + 1 < self.bins() {
            self.cuts[bin]
        } else {
            self.as_slice().last().map_or(0.0, |last| last.next_up().min(f64::MAX))
        }
    }
}

impl TryFrom<Vec<f64>> for Cuts {
    type Error = &'static str;

    fn try_from(cuts: Vec<f64>) -> Result<Self, Self::Error> {
        let is_sound = cuts.len() < 1 << 16
            && cuts.is_sorted_by(|a, b| a < b)
            && cuts.iter().all(|cut| cut.is_finite());
        is_sound
            .then(|| Self::new(cuts))
            .ok_or("the cuts are too many, or not finite and in ascending order")
    }
}

impl From<Cuts> for Vec<f64> {
    fn from(cuts: Cuts) -> Self {
        cuts.as_slice().to_vec()
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn the_guide_equals_a_plain_search() {
        let mut random = SmallRng::seed_from_u64(1);
        for count in 0..200 {
            let offset = [0.0, 1e9, -3.0][count % 3];
            let scale = [1.0, 1e-200, 1e300, 0.1][count % 4];
            let mut number = || offset + scale * f64::from(random.gen_range(-300..300));
            let mut cuts: Vec<f64> = (0..count).map(|_| number()).collect();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            let guided = super::Cuts::new(cuts.clone());
            for value in (0..300).map(|_| number()).chain([f64::MIN, -0.0, f64::MAX]) {
                assert_eq!(guided.find(value), cuts.iter().filter(|&&cut| cut < value).count());
            }
            assert_eq!(guided.find(f64::NAN), cuts.len() + 1);
        }
    }
}
