//! One figure over several seeds, and whether it differs from another by more than chance.

use serde::Serialize;

use super::figure::tidy;

/// Student's t at 95%, two-sided, from the degrees of freedom at which each value holds.
const CRITICAL_T: [(usize, f64); 13] = [
    (1, 12.706),
    (2, 4.303),
    (3, 3.182),
    (4, 2.776),
    (5, 2.571),
    (6, 2.447),
    (7, 2.365),
    (8, 2.306),
    (9, 2.262),
    (14, 2.145),
    (19, 2.093),
    (29, 2.045),
    (99, 1.984),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spread {
    pub mean: f64,
    pub least: f64,
    pub most: f64,
    /// The mean less that of the first variant, where that has the figure too.
    pub difference: Option<f64>,
    /// `None` without a difference to judge, or with one seed.
    pub within_noise: Option<bool>,
}

impl Spread {
    /// Both have one value for each seed, in the same order.
    pub fn of(values: &[f64], first_variant: Option<&[f64]>) -> Spread {
        let differences: Option<Vec<f64>> =
            first_variant.map(|first| values.iter().zip(first).map(|(value, first)| value - first).collect());
        Spread {
            mean: mean(values),
            least: values.iter().copied().fold(f64::INFINITY, f64::min),
            most: values.iter().copied().fold(0.0, f64::max),
            difference: differences.as_deref().map(mean),
            within_noise: differences.as_deref().and_then(is_noise),
        }
    }
}

pub fn mean(values: &[f64]) -> f64 {
    tidy(values.iter().sum::<f64>() / values.len() as f64)
}

/// A paired t-test: a seed gives each variant the same arrivals, so only the differences' own scatter counts.
fn is_noise(differences: &[f64]) -> Option<bool> {
    let (_, critical) = CRITICAL_T.iter().rev().find(|(degrees, _)| *degrees < differences.len())?;
    let (centre, count) = (mean(differences), differences.len() as f64);
    let variance = differences.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>() / (count - 1.0);
    Some(centre.abs() <= critical * (variance / count).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_judged_seed_by_seed() {
        for (values, first, difference, within_noise) in [
            (&[9.0][..], &[10.0][..], -1.0, None),
            // Small beside the spread of either, but there with every seed.
            (&[9.0, 49.0, 99.0], &[10.0, 50.0, 100.0], -1.0, Some(false)),
            (&[11.0, 12.0, 13.0], &[10.0, 10.0, 10.0], 2.0, Some(true)), // t = 3.46
            (&[12.0, 13.0, 14.0], &[10.0, 10.0, 10.0], 3.0, Some(false)), // t = 5.20
            (&[1.0, 2.0], &[1.0, 2.0], 0.0, Some(true)),
        ] {
            let spread = Spread::of(values, Some(first));
            assert_eq!((spread.difference, spread.within_noise), (Some(difference), within_noise), "{values:?}");
        }
    }
}
