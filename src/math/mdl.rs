//! Fayyad and Irani's rule for cutting a range of values into bins (IJCAI 1993).

use std::ops::Range;

/// w · log₂ w
fn information(weight: f64) -> f64 {
    if weight > 0.0 { weight * weight.log2() } else { 0.0 }
}

/// The weight of each class in some bins.
struct Side {
    classes: Vec<f64>,
    weight: f64,
    /// Σ [`information`] over the classes.
    of_classes: f64,
}

impl Side {
    fn of(counts: &[f64], classes: usize) -> Self {
        let mut side = Self { classes: vec![0.0; classes], weight: 0.0, of_classes: 0.0 };
        for bin in counts.chunks(classes) {
            for (sum, count) in side.classes.iter_mut().zip(bin) {
                *sum += count;
            }
        }
        side.weight = side.classes.iter().sum();
        side.of_classes = side.classes.iter().copied().map(information).sum();
        side
    }

    fn add(&mut self, bin: &[f64], sign: f64) {
        for (sum, &count) in self.classes.iter_mut().zip(bin).filter(|(_, count)| **count != 0.0) {
            self.of_classes += information(*sum + sign * count) - information(*sum);
            *sum += sign * count;
            self.weight += sign * count;
        }
    }

    /// The bits that it takes to give the class of every row.
    fn bits(&self) -> f64 {
        information(self.weight) - self.of_classes
    }

    /// The number of classes present, and that times the entropy.
    fn complexity(&self) -> (f64, f64) {
        let present = self.classes.iter().filter(|&&weight| weight > 0.0).count() as f64;
        (present, present * self.bits() / self.weight)
    }
}

/// The cut of `bins` that saves most bits, if it saves more than it takes to describe.
fn best_cut(counts: &[f64], classes: usize, bins: Range<usize>) -> Option<usize> {
    let side =
        |bins: Range<usize>| Side::of(&counts[bins.start * classes..bins.end * classes], classes);
    let whole = side(bins.clone());
    let mut left = side(0..0);
    let mut right = side(bins.clone());
    // Of cuts that differ by rounding alone, the first wins.
    let mut best = None::<(usize, f64)>;
    let rounding = 1e-12 * information(whole.weight).abs();
    for cut in bins.start + 1..bins.end {
        let bin = &counts[(cut - 1) * classes..][..classes];
        left.add(bin, 1.0);
        right.add(bin, -1.0);
        let bits = left.bits() + right.bits();
        if best.is_none_or(|(_, fewest)| bits < fewest - rounding) {
            best = Some((cut, bits));
        }
    }
    let (cut, bits) = best?;
    let [(present, all), (_, left), (_, right)] =
        [whole.complexity(), side(bins.start..cut).complexity(), side(cut..bins.end).complexity()];
    // log₂(3ᵏ − 2), in a form that does not overflow.
    let of_classes = present * 3_f64.log2() + (1.0 - 2.0 * 3_f64.powf(-present)).log2();
    let cost = (whole.weight - 1.0).max(1.0).log2() + of_classes - (all - left - right);
    (whole.bits() - bits > cost.max(0.0) + rounding).then_some(cut)
}

/// The bins that start a new group, in ascending order. `counts` has the weight of each class, bin
/// after bin.
pub fn cuts(counts: &[f64], classes: usize) -> Vec<usize> {
    let mut cuts = Vec::new();
    let mut open = Vec::from_iter(Some(0..counts.len() / classes.max(1)));
    while let Some(bins) = open.pop() {
        if let Some(cut) = best_cut(counts, classes, bins.clone()) {
            cuts.push(cut);
            open.extend([bins.start..cut, cut..bins.end]);
        }
    }
    cuts.sort_unstable();
    cuts
}
