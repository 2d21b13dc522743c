//! Summaries of samples.

use std::time::Duration;

/// The smallest sample that `percent` of them do not exceed. There must be at least one.
pub fn percentile(samples: &mut [Duration], percent: usize) -> Duration {
    samples.sort_unstable();
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_take_the_nearest_rank() {
        for (count, percent, expected) in [(1, 50, 1), (1, 99, 1), (4, 50, 2), (5, 50, 3), (200, 99, 198)] {
            let mut samples: Vec<_> = (1..=count).rev().map(Duration::from_secs).collect();
            assert_eq!(percentile(&mut samples, percent).as_secs(), expected, "{percent}% of {count}");
        }
    }
}
