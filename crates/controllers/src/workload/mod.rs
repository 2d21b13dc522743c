//! What the controllers that own Pods, or sets of them, have in common.

mod claims;
mod events;
mod replica;
mod template;

pub use claims::{Claims, Member, read_selector};
pub use events::announce_pod;
pub use replica::{Replica, available_at, first_to_delete, ready_since};
pub use template::{controller_reference, create_pod, template_hash};
use towtank_model::Value;

#[derive(Clone, Copy)]
pub enum Rounding {
    Up,
    Down,
}

/// Resolves a field such as `maxSurge`, which is a number or a percentage of `total`.
pub fn count_or_percent(amount: &Value, total: i64, rounding: Rounding) -> i64 {
    let of_total = |percent: i64| {
        let hundredths = percent.saturating_mul(total);
        hundredths / 100 + i64::from(matches!(rounding, Rounding::Up) && hundredths % 100 > 0)
    };
    let count = amount.as_int().or_else(|| amount.text().strip_suffix('%')?.parse().ok().map(of_total));
    count.unwrap_or_default().clamp(0, i32::MAX.into())
}

#[cfg(test)]
mod tests {
    use towtank_model::value;

    use super::*;

    #[test]
    fn percentages_round_and_never_overflow() {
        for (amount, up, down) in [
            (value!(3), 3, 3),
            (value!("25%"), 3, 2),
            (value!("50%"), 5, 5),
            (value!(null), 0, 0),
            (value!("9223372036854775807%"), i32::MAX, i32::MAX),
        ] {
            let resolved = [Rounding::Up, Rounding::Down].map(|rounding| count_or_percent(&amount, 10, rounding));
            assert_eq!(resolved, [up, down].map(i64::from), "{amount}");
        }
    }
}
