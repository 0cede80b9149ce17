//! The median and the 90th percentile of any number of durations, in bounded memory.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::view::Durations;

/// Up to this many different durations are kept exactly.
const MOST_EXACT: usize = 5000;
/// Beyond that, each keeps this many leading bits: an error under 0.4%, and at most 128 values for each doubling.
const KEPT_BITS: u32 = 8;

#[derive(Default)]
pub(super) struct Histogram {
    /// How often each duration has occurred, in microseconds.
    counts: BTreeMap<u64, u64>,
    is_rounded: bool,
    pub count: u64,
}

impl Histogram {
    pub fn add(&mut self, duration: Duration) {
        let micros = u64::try_from(duration.as_micros()).unwrap_or(u64::MAX);
        *self.counts.entry(if self.is_rounded { rounded(micros) } else { micros }).or_default() += 1;
        self.count += 1;
        if !self.is_rounded && self.counts.len() > MOST_EXACT {
            self.is_rounded = true;
            for (micros, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(rounded(micros)).or_default() += count;
            }
        }
    }

    pub fn durations(&self) -> Durations {
        let middle = self.nth(self.count.div_ceil(2)).zip(self.nth(self.count / 2 + 1));
        Durations { median: middle.map(|(low, high)| (low + high) / 2), p90: self.nth((self.count * 9).div_ceil(10)) }
    }

    /// The shortest is the first.
    fn nth(&self, rank: u64) -> Option<Duration> {
        let mut passed = 0;
        for (&micros, count) in &self.counts {
            passed += count;
            if passed >= rank {
                return Some(Duration::from_micros(micros));
            }
        }
        None
    }
}

/// The middle of the range of numbers that have the same leading bits.
fn rounded(micros: u64) -> u64 {
    let dropped = (u64::BITS - micros.leading_zeros()).saturating_sub(KEPT_BITS);
    (micros >> dropped << dropped) + (1 << dropped) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(seconds: impl Iterator<Item = u64>) -> (Histogram, [f64; 2]) {
        let mut histogram = Histogram::default();
        seconds.for_each(|seconds| histogram.add(Duration::from_secs(seconds)));
        let Durations { median, p90 } = histogram.durations();
        (histogram, [median, p90].map(|found| found.unwrap().as_secs_f64()))
    }

    #[test]
    fn few_are_exact_and_many_are_close() {
        assert_eq!(Histogram::default().durations(), Durations::default());
        assert_eq!(of(7..=7).1, [7.0, 7.0]);
        assert_eq!(of(1..=5000).1, [2500.5, 4500.0]);
        let (many, [median, p90]) = of(1..=100_000);
        assert!((median / 50_000.0 - 1.0).abs() < 0.005 && (p90 / 90_000.0 - 1.0).abs() < 0.005, "{median} {p90}");
        assert!(many.counts.len() < MOST_EXACT);
    }
}
