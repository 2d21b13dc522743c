use towtank_model::{Duration, Seed};

/// A stream of random choices.
pub struct Dice(pub Seed);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.with_number(1);
        self.0.below(bound as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn one_of<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    pub fn milliseconds(&mut self, most: usize) -> Duration {
        Duration::from_millis(self.below(most + 1) as i64)
    }
}
