//! Does work once for all the Pods of one template.
//!
//! Each thread remembers what a function made of its last few inputs, which are compared in full. So the function must
//! depend on its input alone, and forgetting costs time, never a result.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::thread::LocalKey;

use super::Value;

/// Every miss is compared with all of them.
const MOST_ENTRIES: usize = 8;

/// Inputs are held strongly, so only small ones are remembered.
const LARGEST_INPUT_BYTES: usize = 32 << 10;

/// One function's inputs and outputs, the last used first. It lives in a `thread_local!`.
pub struct Memo<I: Input + ?Sized, O>(RefCell<Vec<(I::Owned, O)>>);

pub trait Input: PartialEq + ToOwned + 'static {
    fn bytes(&self) -> usize;
}

impl Input for Value {
    fn bytes(&self) -> usize {
        self.weight()
    }
}

impl Input for [u8] {
    fn bytes(&self) -> usize {
        self.len()
    }
}

impl<I: Input + ?Sized, O> Default for Memo<I, O> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<I: Input + ?Sized, O: Clone> Memo<I, O> {
    /// `compute(input)`, which may have been called before.
    pub fn recall(memo: &'static LocalKey<Self>, input: &I, compute: impl FnOnce(&I) -> O) -> O {
        memo.with(|memo| memo.find(input).unwrap_or_else(|| memo.keep(input, compute(input))))
    }

    fn find(&self, input: &I) -> Option<O> {
        let mut entries = self.0.borrow_mut();
        let place = entries.iter().position(|(known, _)| known.borrow() == input)?;
        entries[..=place].rotate_right(1);
        Some(entries[0].1.clone())
    }

    fn keep(&self, input: &I, output: O) -> O {
        if input.bytes() <= LARGEST_INPUT_BYTES {
            let mut entries = self.0.borrow_mut();
            entries.truncate(MOST_ENTRIES - 1);
            entries.insert(0, (input.to_owned(), output.clone()));
        }
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    thread_local!(static LENGTHS: Memo<[u8], usize> = Memo::default());

    fn is_computed(length: usize) -> bool {
        let mut is_computed = false;
        let measure = |input: &[u8]| {
            is_computed = true;
            input.len()
        };
        assert_eq!(Memo::recall(&LENGTHS, &vec![0; length], measure), length);
        is_computed
    }

    #[test]
    fn the_input_that_was_used_longest_ago_is_forgotten() {
        assert!((0..MOST_ENTRIES).all(is_computed));
        assert_eq!([0, MOST_ENTRIES, 0, 2, 1].map(is_computed), [false, true, false, false, true]);
    }

    #[test]
    fn a_large_input_is_not_held() {
        assert_eq!([LARGEST_INPUT_BYTES + 1; 2].map(is_computed), [true, true]);
    }
}
