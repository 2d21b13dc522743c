//! Tasks that arrive at random, as a Poisson process. Each draw depends on the seed, the source's name and the task's
//! number alone, so all variants of a seed see the same tasks.

use towtank_model::{Duration, Seed};

use super::series::{Values, positive_duration};
use super::{Load, MOST_ENTRIES, Reading, Series, Task, Template};
use crate::Problem;
use crate::file::Field;

const HOUR: f64 = 3600.0;

/// The 90th percentile of the standard normal distribution.
const NORMAL_P90: f64 = 1.281_551_565_544_600_4;

/// A century.
const LONGEST_RUN: f64 = 3e9;

pub struct Arrivals {
    stretches: Vec<Stretch>,
    lengths: Lengths,
}

/// A time of constant rate, all in seconds.
struct Stretch {
    from: f64,
    until: f64,
    rate: f64,
}

impl Stretch {
    fn expected(&self) -> f64 {
        (self.until - self.from) * self.rate
    }
}

/// In seconds.
enum Lengths {
    Exponential { mean: f64 },
    Uniform { least: f64, most: f64 },
    LogNormal { median: f64, sigma: f64 },
}

pub(super) fn read(source: &Field, reading: &mut Reading) -> Result<Option<Load>, Problem> {
    let Series(rates) = Series::read(source, "perHour", Values::Amounts, reading)?;
    let ends = rates.iter().skip(1).map(|(at, _)| *at).chain([reading.duration]);
    let stretches: Vec<Stretch> = (rates.iter().zip(ends))
        .map(|((from, rate), until)| Stretch {
            from: from.as_secs_f64(),
            until: until.as_secs_f64(),
            rate: rate / HOUR,
        })
        .collect();
    let expected: f64 = stretches.iter().map(Stretch::expected).sum();
    if expected > MOST_ENTRIES as f64 {
        return Err(source
            .get("perHour")
            .problem(format!("this makes {expected:.0} tasks: the limit is {MOST_ENTRIES}")));
    }
    let arrivals = Arrivals { stretches, lengths: Lengths::read(&source.get("runFor"))? };
    Ok(Some(Load::Arrivals { template: Template::read(source, reading.name)?, arrivals }))
}

impl Arrivals {
    /// In order of time, at whole seconds. Gaps are drawn at a rate of one, and then stretched to fit the rates.
    pub fn draw(&self, seed: Seed) -> Vec<Task> {
        let gap = |number: usize| exponential(seed.with("gap").with_number(number as u64));
        let (mut tasks, mut next) = (Vec::new(), gap(0));
        for stretch in &self.stretches {
            while next < stretch.expected() {
                let length = self.lengths.draw(seed.with("length").with_number(tasks.len() as u64));
                tasks.push(Task {
                    at: Duration::from_secs((stretch.from + next / stretch.rate) as i64),
                    run_for: Some(Duration::from_secs(length.round().clamp(1.0, LONGEST_RUN) as i64)),
                    ..Task::default()
                });
                next += gap(tasks.len());
            }
            next -= stretch.expected();
        }
        tasks
    }
}

impl Lengths {
    fn read(field: &Field) -> Result<Lengths, Problem> {
        if field.value.as_map().is_none() {
            let length = positive_duration(field)?.as_secs_f64();
            return Ok(Lengths::Uniform { least: length, most: length });
        }
        field.allow_only(&["mean", "min", "max", "median", "p90"])?;
        let seconds = |key| positive_duration(&field.get(key)).map(|length| length.as_secs_f64());
        let ordered = |low, high| match (seconds(low)?, seconds(high)?) {
            (first, second) if first <= second => Ok((first, second)),
            _ => Err(field.get(high).problem(format!("{high} is less than {low}"))),
        };
        match field.value.entries().keys().map(|key| key.as_str()).collect::<Vec<_>>()[..] {
            ["mean"] => Ok(Lengths::Exponential { mean: seconds("mean")? }),
            ["max", "min"] => ordered("min", "max").map(|(least, most)| Lengths::Uniform { least, most }),
            ["median", "p90"] => ordered("median", "p90")
                .map(|(median, p90)| Lengths::LogNormal { median, sigma: libm::log(p90 / median) / NORMAL_P90 }),
            _ => Err(field.problem("runFor is a duration, or has one of: mean; min and max; median and p90")),
        }
    }

    fn draw(&self, seed: Seed) -> f64 {
        match *self {
            Lengths::Exponential { mean } => mean * exponential(seed),
            Lengths::Uniform { least, most } => least + (most - least) * uniform(seed),
            Lengths::LogNormal { median, sigma } => {
                // Box and Muller's transform.
                let angle = std::f64::consts::TAU * uniform(seed.with("angle"));
                median * libm::exp(sigma * libm::sqrt(2.0 * exponential(seed)) * libm::cos(angle))
            }
        }
    }
}

/// From 0 up to, but never, 1.
fn uniform(seed: Seed) -> f64 {
    const STEPS: u64 = 1 << f64::MANTISSA_DIGITS;
    seed.below(STEPS) as f64 / STEPS as f64
}

/// With a mean of 1.
fn exponential(seed: Seed) -> f64 {
    -libm::log(1.0 - uniform(seed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrivals_follow_the_rates() {
        let stretch = |from, until, rate| Stretch { from, until, rate };
        let stretches = vec![stretch(0.0, 1e4, 1.0), stretch(1e4, 2e4, 0.0), stretch(2e4, 3e4, 0.25)];
        let tasks = Arrivals { stretches, lengths: Lengths::Exponential { mean: 60.0 } }.draw(Seed(1));
        let counts = [0, 1, 2].map(|third| tasks.iter().filter(|task| task.at.as_secs() / 10_000 == third).count());
        // Four standard deviations.
        assert!(counts[0].abs_diff(10_000) < 400 && counts[1] == 0 && counts[2].abs_diff(2500) < 200, "{counts:?}");
        assert!(tasks.is_sorted_by_key(|task| task.at));
    }

    #[test]
    fn lengths_have_the_percentiles_of_their_distribution() {
        for (lengths, median, p90) in [
            (Lengths::Exponential { mean: 100.0 }, 69.3, 230.3),
            (Lengths::Uniform { least: 100.0, most: 200.0 }, 150.0, 190.0),
            (Lengths::LogNormal { median: 100.0, sigma: 1.0 }, 100.0, 360.2),
        ] {
            let mut drawn: Vec<f64> = (0..20_000).map(|number| lengths.draw(Seed(1).with_number(number))).collect();
            drawn.sort_by(f64::total_cmp);
            for (found, expected) in [(drawn[10_000], median), (drawn[18_000], p90)] {
                assert!((found / expected - 1.0).abs() < 0.05, "{found} is not {expected}");
            }
        }
    }
}
