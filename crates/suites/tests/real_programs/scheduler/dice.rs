//! Seeded choices.

use towtank_model::{Seed, Value};

pub struct Dice {
    seed: Seed,
    throws: u64,
}

impl Dice {
    pub fn new(seed: Seed) -> Dice {
        Dice { seed, throws: 0 }
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.throws += 1;
        self.seed.with_number(self.throws).below(bound)
    }

    pub fn chance(&mut self, percent: u64) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }

    /// Sets a field `percent` times in a hundred.
    pub fn maybe<T: Into<Value>>(
        &mut self,
        percent: u64,
        tree: &mut Value,
        field: &str,
        make: impl FnOnce(&mut Dice) -> T,
    ) {
        if self.chance(percent) {
            tree.set(field, make(self));
        }
    }

    /// From one to `most` items.
    pub fn some(&mut self, most: u64, mut make: impl FnMut(&mut Dice, usize) -> Value) -> Value {
        (0..=self.below(most) as usize).map(|index| make(self, index)).collect()
    }
}
