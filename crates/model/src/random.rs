//! Randomness by derivation, not from a stream: a draw depends only on what was mixed into its seed, so one more or
//! one less draw elsewhere shifts nothing.

use crate::Str;

/// The same inputs give the same draws on every machine and in every release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seed(pub u64);

/// Kubernetes' alphabet for generated names: no vowels, so no words.
const NAME_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

impl Seed {
    /// Mixes in a purpose, a name or a UID.
    #[must_use]
    pub fn with(self, text: &str) -> Seed {
        text.as_bytes().chunks(8).fold(self.with_number(text.len() as u64), |seed, chunk| {
            let short = |_| chunk.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte));
            seed.with_number(chunk.try_into().map_or_else(short, u64::from_le_bytes))
        })
    }

    /// Mixes in a number, by SplitMix64's finaliser.
    #[must_use]
    #[inline]
    pub fn with_number(self, number: u64) -> Seed {
        let mut bits = (self.0.rotate_left(23) ^ number).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Seed(bits ^ (bits >> 31))
    }

    /// A number in `0..bound`.
    pub fn below(self, bound: u64) -> u64 {
        ((u128::from(self.with_number(0).0) * u128::from(bound)) >> 64) as u64
    }

    /// Characters like those that end a generated name.
    pub fn suffix(self, length: u64) -> String {
        let letter = |place| NAME_ALPHABET[self.with_number(place).below(NAME_ALPHABET.len() as u64) as usize];
        (0..length).map(|place| char::from(letter(place))).collect()
    }

    /// A version 4 UUID.
    pub fn uid(self) -> Str {
        let high = self.with_number(1).0 & !0xf000 | 0x4000;
        let low = self.with_number(2).0 >> 2 | 1 << 63;
        let parts = (high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48, low & 0xffff_ffff_ffff);
        arcstr::format!("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", parts.0, parts.1, parts.2, parts.3, parts.4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_and_the_boundaries_of_parts_matter() {
        let draws = [["ab", "c"], ["a", "bc"], ["c", "ab"]].map(|[first, second]| Seed(1).with(first).with(second));
        assert!(draws[0] != draws[1] && draws[0] != draws[2] && draws[1] != draws[2]);
    }

    #[test]
    fn a_uid_is_a_version_4_uuid() {
        let uid = Seed(7).uid();
        assert_eq!(uid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
        assert_eq!(&uid[14..15], "4");
        assert!("89ab".contains(&uid[19..20]));
    }
}
