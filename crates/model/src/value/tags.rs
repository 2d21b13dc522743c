//! A byte for each key of a pattern, so that a search follows the pointer of hardly any key but the one it wants.

use super::map::SCANNED;

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Zero where there is no key.
pub(super) struct Tags([u8; SCANNED]);

#[inline]
fn tag(key: &str) -> u8 {
    let [first, last] = [key.bytes().next(), key.bytes().next_back()].map(Option::unwrap_or_default);
    ((key.len() as u8).wrapping_mul(37) ^ first.wrapping_mul(5) ^ last) | 0x80
}

impl Tags {
    /// Of at most [`SCANNED`] keys.
    pub fn of<'a>(keys: impl Iterator<Item = &'a str>) -> Tags {
        let mut tags = [0; SCANNED];
        tags.iter_mut().zip(keys).for_each(|(place, key)| *place = tag(key));
        Tags(tags)
    }

    /// `is_at` is asked about the places where the key may be.
    #[inline]
    pub fn find(&self, key: &str, is_at: impl Fn(usize) -> bool) -> Option<usize> {
        let wanted = ONES * u64::from(tag(key));
        let words = self.0.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word));
        for (number, word) in words.take_while(|word| *word != 0).enumerate() {
            // Sets the top bit of each byte that matches, and perhaps of the tags that follow one.
            let mut matches = (word ^ wanted).wrapping_sub(ONES) & !(word ^ wanted) & ONES << 7;
            while matches != 0 {
                let place = number * 8 + matches.trailing_zeros() as usize / 8;
                if is_at(place) {
                    return Some(place);
                }
                matches &= matches - 1;
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Seed;

    #[test]
    fn finds_what_a_scan_finds() {
        for seed in (0..2_000).map(Seed) {
            let word = |number| seed.with_number(number).suffix(seed.with_number(number).below(4));
            let keys: Vec<String> = (0..seed.below(SCANNED as u64 + 1)).map(word).collect();
            let tags = Tags::of(keys.iter().map(String::as_str));
            for key in (0..40).map(word) {
                assert_eq!(tags.find(&key, |place| keys[place] == key), keys.iter().position(|known| *known == key));
            }
        }
    }
}
