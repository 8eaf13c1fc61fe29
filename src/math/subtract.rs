//! Taking a part out of a floating-point sum, or saying why that cannot be done.

/// Why statistics cannot be what they are asked to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// More was taken out than was put in.
    Negative,
    /// What is left is mostly rounding error.
    Imprecise,
    /// Not a finite number.
    Overflow,
}

/// Below this, a sum of whole numbers is exact and a fraction in it would show.
const EXACT_UP_TO: f64 = (1u64 << 44) as f64;
/// A remainder this much smaller than its sum keeps about ten digits.
const MOST_CANCELLATION: f64 = 1e6;
/// The share of a sum that rounding may have added.
const RESIDUE: f64 = 1e-12;
/// The share by which a part may exceed its sum, after many updates, before it is an error.
pub const SLACK: f64 = 1e-8;

fn is_exact(total: f64, part: f64) -> bool {
    let is_whole = |value: f64| value as i64 as f64 == value;
    part == 0.0 || (total < EXACT_UP_TO && is_whole(total) && is_whole(part))
}

/// `total - part`, with a residue of rounding taken as the 0 that it stands for.
#[inline]
pub fn remainder(total: f64, part: f64) -> f64 {
    let rest = total - part;
    if rest > RESIDUE * total || (rest > 0.0 && is_exact(total, part)) { rest } else { 0.0 }
}

/// `total - part`, if it is precise on the scale of itself plus `scale`.
#[inline]
pub fn precise_remainder(total: f64, part: f64, scale: f64) -> Option<f64> {
    let rest = (total - part).max(0.0);
    (total <= MOST_CANCELLATION * (rest + scale) || is_exact(total, part)).then_some(rest)
}

/// Takes `part` out of a count for good.
pub fn subtract(total: &mut f64, part: f64) -> Result<(), Flaw> {
    let slack = if is_exact(*total, part) { 0.0 } else { SLACK * *total };
    if part > *total + slack {
        return Err(Flaw::Negative);
    }
    precise_remainder(*total, part, 1.0).ok_or(Flaw::Imprecise)?;
    *total = remainder(*total, part);
    Ok(())
}

/// Checks that a count is finite and lies between 0 and `most`, give or take rounding.
#[inline]
pub fn check_count(count: f64, most: f64) -> Result<(), Flaw> {
    if !count.is_finite() {
        Err(Flaw::Overflow)
    } else if count < 0.0 || count > most * (1.0 + SLACK) {
        Err(Flaw::Negative)
    } else {
        Ok(())
    }
}
