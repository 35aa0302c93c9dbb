//! How durations are spread.

use std::time::Duration;

use super::add_each;

/// In microseconds. The status page's percentiles use them all, and the metrics every third.
#[rustfmt::skip]
const BOUNDS: [u32; 45] = [
    250, 500, 1_000,                       1_500, 2_000, 2_500,                   3_000, 4_000, 5_000,
    6_500, 8_000, 10_000,                  14_000, 19_000, 25_000,                32_000, 40_000, 50_000,
    65_000, 80_000, 100_000,               140_000, 190_000, 250_000,             320_000, 400_000, 500_000,
    650_000, 800_000, 1_000_000,           1_400_000, 1_900_000, 2_500_000,       3_200_000, 4_000_000, 5_000_000,
    6_500_000, 8_000_000, 10_000_000,      15_000_000, 20_000_000, 30_000_000,    40_000_000, 50_000_000, 60_000_000,
];
const EXPORTED_STEP: usize = 3;

#[derive(Clone)]
pub struct Histogram {
    /// The last is for what exceeds every bound.
    counts: [u64; BOUNDS.len() + 1],
    pub sum: Duration,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { counts: [0; _], sum: Duration::ZERO }
    }
}

impl Histogram {
    pub fn observe(&mut self, took: Duration) {
        let micros = u32::try_from(took.as_micros()).unwrap_or(u32::MAX);
        self.counts[BOUNDS.partition_point(|&bound| bound < micros)] += 1;
        self.sum = self.sum.saturating_add(took);
    }

    pub fn add(&mut self, other: &Self) {
        add_each(&mut self.counts, &other.counts);
        self.sum = self.sum.saturating_add(other.sum);
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The seconds that this share of the durations stay under, interpolated within a bucket.
    pub fn percentile(&self, share: f64) -> Option<f64> {
        let mut rank = share * self.count() as f64;
        let mut lower = 0.0;
        for (index, &count) in self.counts.iter().enumerate() {
            let upper = BOUNDS.get(index).map_or(lower, |&bound| f64::from(bound));
            if count > 0 && rank <= count as f64 {
                return Some((lower + (upper - lower) * rank / count as f64).round() / 1e6);
            }
            (rank, lower) = (rank - count as f64, upper);
        }
        None
    }

    /// Each bucket's upper bound in seconds, and its own count.
    pub fn exported(&self) -> Vec<(f64, u64)> {
        let bounds = BOUNDS.iter().skip(EXPORTED_STEP - 1).step_by(EXPORTED_STEP).map(|&bound| f64::from(bound) / 1e6);
        bounds.chain([f64::INFINITY]).zip(self.counts.chunks(EXPORTED_STEP).map(|counts| counts.iter().sum())).collect()
    }
}
