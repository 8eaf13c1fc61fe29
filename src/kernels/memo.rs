//! Adding up the results of a costly function, for arguments that come again and again.

use super::prefetch;

/// Results take about this many numbers in all, so that they stay in the cache.
const MOST_NUMBERS: usize = 1 << 19;
const LANES: usize = 8;

/// The latest results. Each digest of arguments has one place, which it shares with others.
pub struct Memo {
    /// Of a result, in vectors.
    width: usize,
    /// A power of two of them. The lowest bit is set where the place is taken.
    digests: Vec<u64>,
    results: Vec<[f32; LANES]>,
}

impl Memo {
    /// For results of so many numbers, of which about `expected` differ.
    pub fn new(numbers: usize, expected: usize) -> Self {
        let width = numbers.div_ceil(LANES);
        let places = expected.min(MOST_NUMBERS / LANES / width).next_power_of_two();
        Self { width, digests: vec![0; places], results: vec![[0.0; LANES]; places * width] }
    }

    /// The sum of the results for some arguments, each with its digest. `work_out` writes one that is
    /// not at hand. Zeros follow the numbers.
    pub fn sum<A: Copy>(
        &mut self,
        arguments: &[(A, u64)],
        mut work_out: impl FnMut(A, &mut [f32]),
    ) -> Vec<f32> {
        let last = self.digests.len() - 1;
        let place = |digest: u64| (digest >> 1) as usize & last;
        for &(_, digest) in arguments {
            prefetch::line(self.digests.as_ptr().wrapping_add(place(digest)));
            prefetch::line(self.results.as_ptr().wrapping_add(place(digest) * self.width));
        }
        let mut sums = vec![[0.0; LANES]; self.width];
        for &(argument, digest) in arguments {
            let result = &mut self.results[place(digest) * self.width..][..self.width];
            if std::mem::replace(&mut self.digests[place(digest)], digest | 1) != digest | 1 {
                work_out(argument, result.as_flattened_mut());
            }
            for (sums, result) in sums.iter_mut().zip(result) {
                *sums = std::array::from_fn(|lane| sums[lane] + result[lane]);
            }
        }
        sums.into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use crate::math::random::{Digest, SplitMix};

    #[test]
    fn equals_the_plain_sum_when_arguments_share_places() {
        let mut random = SplitMix(1);
        let mut memo = super::Memo::new(9, 16);
        let result = |argument: usize, number: usize| (argument * 10 + number) as f32;
        let mut calls = 0;
        for _ in 0..20 {
            let with_digest =
                |argument: usize| (argument, Digest::default().with(argument as u64).0);
            let arguments: Vec<_> = (0..50).map(|_| with_digest(random.below(24))).collect();
            let sums = memo.sum(&arguments, |argument, numbers| {
                calls += 1;
                (0..9).for_each(|number| numbers[number] = result(argument, number));
            });
            let plain = |number| arguments.iter().map(|own| result(own.0, number)).sum::<f32>();
            assert_eq!(sums[..9], (0..9).map(plain).collect::<Vec<_>>());
        }
        assert!((25..1000).contains(&calls), "{calls}");
    }
}
