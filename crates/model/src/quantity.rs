//! Resource quantities: `250m`, `1.5Gi`, `12e6`.

use std::fmt;
use std::str::FromStr;

/// Exact to a billionth, which is all that Kubernetes keeps. Equality and order ignore the notation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    nanos: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    #[error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")]
    Format,
    #[error("unable to parse quantity's suffix")]
    Suffix,
}

const ONE: i128 = 1_000_000_000;
const MILLI: i128 = 1_000_000;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Larger amounts count as this one, far beyond the 64 bits in which Kubernetes does its sums.
const LARGEST: i128 = 10_i128.pow(36);

impl Quantity {
    pub fn from_millis(millis: i64) -> Quantity {
        Quantity { nanos: i128::from(millis) * MILLI, notation: Notation::Decimal }
    }

    pub fn from_units(units: i64) -> Quantity {
        Quantity { nanos: i128::from(units) * ONE, notation: Notation::Decimal }
    }

    /// Written with `Ki`, `Mi` and so on where that is exact.
    pub fn from_bytes(bytes: i64) -> Quantity {
        Quantity { notation: Notation::Binary, ..Quantity::from_units(bytes) }
    }

    /// Whole units, rounded away from zero and held at the ends of 64 bits.
    pub fn units(self) -> i64 {
        saturate(divide_away_from_zero(self.nanos, ONE))
    }

    /// Thousandths, rounded like [`Quantity::units`].
    pub fn millis(self) -> i64 {
        saturate(divide_away_from_zero(self.nanos, MILLI))
    }

    /// Resource lists are stored to a thousandth.
    #[must_use]
    pub fn rounded_to_millis(self) -> Quantity {
        Quantity { nanos: divide_away_from_zero(self.nanos, MILLI) * MILLI, ..self }
    }

    pub fn to_float(self) -> f64 {
        self.nanos as f64 / ONE as f64
    }

    /// Infinite if `other` is zero.
    pub fn ratio_to(self, other: Quantity) -> f64 {
        self.nanos as f64 / other.nanos as f64
    }

    pub fn is_zero(self) -> bool {
        self.nanos == 0
    }

    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    /// The text that the API server stores for `text`, or `None` where it keeps the user's own.
    pub fn canonical(text: &str) -> Result<Option<String>, QuantityError> {
        let written = Written::read(text)?;
        Ok(Some(written.quantity())
            .filter(|quantity| !written.is_kept() && quantity.nanos.abs() < LARGEST)
            .map(|quantity| quantity.to_string())
            .filter(|canonical| canonical != text))
    }
}

fn divide_away_from_zero(amount: i128, divisor: i128) -> i128 {
    amount / divisor + (amount % divisor).signum()
}

fn saturate(amount: i128) -> i64 {
    amount.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// A quantity's text in parts: `whole.fraction × 10^exponent × 1024^binary_power`.
struct Written<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
    binary_power: u32,
    notation: Notation,
}

impl<'a> Written<'a> {
    fn read(text: &'a str) -> Result<Self, QuantityError> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let power = suffix.trim_start_matches(|letter| "eEinumkKMGTP".contains(letter));
        if text.is_empty() || !digits(power.strip_prefix(['+', '-']).unwrap_or(power)).1.is_empty() {
            return Err(QuantityError::Format);
        }
        let place_in = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let (exponent, binary_power, notation) = if let Some(place) = place_in(&DECIMAL_SUFFIXES) {
            (place as i64 * 3 - 9, 0, Notation::Decimal)
        } else if let Some(place) = place_in(&BINARY_SUFFIXES) {
            (0, place as u32, Notation::Binary)
        } else {
            let exponent = suffix.strip_prefix(['e', 'E']).and_then(|power| power.parse::<i32>().ok());
            (exponent.ok_or(QuantityError::Suffix)?.into(), 0, Notation::Exponent)
        };
        let whole = whole.trim_start_matches('0');
        Ok(Written { is_negative: text.starts_with('-'), whole, fraction, exponent, binary_power, notation })
    }

    fn quantity(&self) -> Quantity {
        let mut nanos = self.plain_nanos().unwrap_or_else(|| self.nanos());
        if self.notation == Notation::Binary {
            nanos = nanos.min(i128::from(i64::MAX) * ONE);
        }
        Quantity { nanos: if self.is_negative { -nanos } else { nanos }, notation: self.notation }
    }

    /// Nearly every quantity is a short whole number, which needs no long division.
    fn plain_nanos(&self) -> Option<i128> {
        let whole: u32 = self.whole.parse().ok().filter(|_| self.fraction.is_empty())?;
        let scale = 10_u64.checked_pow((self.exponent + 9).try_into().ok()?)?;
        Some((i128::from(whole) * i128::from(scale)).saturating_mul(1 << (10 * self.binary_power)).min(LARGEST))
    }

    fn nanos(&self) -> i128 {
        // Digits beyond the first 18 after the point only ever round up.
        const GUARD: i128 = 1_000_000_000;
        let wanted = self.whole.len() as i64 + self.exponent + 18;
        let mut digits = self.whole.bytes().chain(self.fraction.bytes()).map(|digit| i128::from(digit - b'0'));
        let (mut nanos, mut rest) = (0_i128, 0_i128);
        for _ in 0..wanted.min((self.whole.len() + self.fraction.len()) as i64 + 64) {
            rest = rest * 10 + digits.next().unwrap_or(0);
            nanos = (nanos * 10 + rest / GUARD).min(LARGEST);
            rest %= GUARD;
        }
        rest += i128::from(digits.any(|digit| digit != 0));
        let factor = 1024_i128.pow(self.binary_power);
        nanos.saturating_mul(factor).saturating_add(divide_away_from_zero(rest * factor, GUARD)).min(LARGEST)
    }

    /// Kubernetes leaves alone a short text that looks canonical, even `+1` or `1.500`.
    fn is_kept(&self) -> bool {
        if self.whole.is_empty() {
            return false;
        }
        if self.notation == Notation::Binary {
            let is_short = self.whole.len() as u32 + 3 * self.binary_power <= 14;
            return is_short && self.fraction.is_empty() && self.whole.parse::<u64>().is_ok_and(|whole| whole % 8 != 0);
        }
        let scale = self.exponent - self.fraction.len() as i64;
        let last_digits = self.whole.bytes().chain(self.fraction.bytes()).rev().take(3);
        self.whole.len() + self.fraction.len() <= 18 && scale >= -9 && scale % 3 == 0 && !last_digits.eq(*b"000")
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Quantity, QuantityError> {
        Ok(Written::read(text)?.quantity())
    }
}

/// The canonical form: the largest suffix that leaves a whole number.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shorten = |mut amount: i128, base: i128, most: usize| {
            let mut steps = 0;
            while amount % base == 0 && steps < most {
                (amount, steps) = (amount / base, steps + 1);
            }
            (amount, steps)
        };
        if self.nanos == 0 {
            formatter.write_str("0")
        } else if self.notation == Notation::Binary && self.nanos % ONE == 0 && self.nanos.abs() >= 1024 * ONE {
            let (amount, steps) = shorten(self.nanos / ONE, 1024, BINARY_SUFFIXES.len() - 1);
            write!(formatter, "{amount}{}", BINARY_SUFFIXES[steps])
        } else if self.notation == Notation::Exponent {
            match shorten(self.nanos, 1000, usize::MAX) {
                (amount, 3) => write!(formatter, "{amount}"),
                (amount, steps) => write!(formatter, "{amount}e{}", steps as i32 * 3 - 9),
            }
        } else {
            let (amount, steps) = shorten(self.nanos, 1000, DECIMAL_SUFFIXES.len() - 1);
            write!(formatter, "{amount}{}", DECIMAL_SUFFIXES[steps])
        }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Quantity) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Quantity) -> std::cmp::Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

/// The sum keeps the notation of the first term that is not zero.
impl std::ops::Add for Quantity {
    type Output = Quantity;

    fn add(self, other: Quantity) -> Quantity {
        let notation = if self.is_zero() { other.notation } else { self.notation };
        Quantity { nanos: (self.nanos + other.nanos).clamp(-LARGEST, LARGEST), notation }
    }
}

impl std::ops::Sub for Quantity {
    type Output = Quantity;

    fn sub(self, other: Quantity) -> Quantity {
        self + Quantity { nanos: -other.nanos, ..other }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_is_the_real_servers() {
        let cases = "0.5=500m 1000m=1 1.5Gi=1536Mi 1024Mi=1Gi 128Mi=128Mi 1000=1k 1500=1500 12e6=12e6 1e2=100 1e4=10e3 \
            +1=+1 1.500=1.500 0.1Ki=102400m 0.0000000001=1n 00=0 -0.25=-250m 100Ei=9223372036854775807 1e100=1e100";
        for (text, stored) in cases.split_whitespace().filter_map(|case| case.split_once('=')) {
            assert_eq!(Quantity::canonical(text).unwrap().as_deref().unwrap_or(text), stored, "{text}");
        }
    }

    #[test]
    fn amounts_round_up() {
        let read = |text: &str| text.parse::<Quantity>().unwrap();
        assert_eq!((read("100u").millis(), read("1500m").units(), read("2Gi").units()), (1, 2, 2 << 30));
        assert_eq!(read("1e999999999").units(), i64::MAX);
        assert_eq!(read("1e-999999999").millis(), 1);
    }

    #[test]
    fn the_short_cut_agrees_with_long_division() {
        for suffix in DECIMAL_SUFFIXES.iter().chain(&BINARY_SUFFIXES).chain(&["e-9", "e10"]) {
            for whole in [1, 250, u32::MAX] {
                let text = format!("{whole}{suffix}");
                let written = Written::read(&text).unwrap();
                assert_eq!(written.plain_nanos().is_some(), !["T", "P", "E"].contains(suffix), "{text}");
                assert!(written.plain_nanos().is_none_or(|nanos| nanos == written.nanos()), "{text}");
            }
        }
    }

    #[test]
    fn bad_text_names_its_fault() {
        for (text, error) in [
            ("", QuantityError::Format),
            ("1GB", QuantityError::Format),
            ("1 Gi", QuantityError::Format),
            ("1K", QuantityError::Suffix),
        ] {
            assert_eq!(text.parse::<Quantity>(), Err(error), "{text}");
        }
    }
}
