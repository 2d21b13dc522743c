//! A table in which a newcomer evicts whatever had its slot. It starts small, as a new process pays for each page.

const FEWEST: usize = 1 << 9;
const MOST: usize = 1 << 14;

pub(super) struct Slots<T> {
    /// With its hash, an entry tells a stranger from itself without a look at what it points to.
    entries: Vec<Option<(u32, T)>>,
    puts: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Slots { entries: (0..FEWEST).map(|_| None).collect(), puts: 0 }
    }
}

impl<T> Slots<T> {
    fn place(&self, hash: u32) -> usize {
        hash as usize & (self.entries.len() - 1)
    }

    pub fn get(&self, hash: u32) -> Option<&T> {
        self.entries[self.place(hash)].as_ref().filter(|(known, _)| *known == hash).map(|(_, entry)| entry)
    }

    pub fn get_mut(&mut self, hash: u32) -> Option<&mut T> {
        let place = self.place(hash);
        self.entries[place].as_mut().filter(|(known, _)| *known == hash).map(|(_, entry)| entry)
    }

    pub fn put(&mut self, hash: u32, entry: T) {
        self.puts += 1;
        if self.puts > self.entries.len() && self.entries.len() < MOST {
            let larger = (0..self.entries.len() * 2).map(|_| None).collect();
            for (hash, entry) in std::mem::replace(&mut self.entries, larger).into_iter().flatten() {
                let place = self.place(hash);
                self.entries[place] = Some((hash, entry));
            }
        }
        let place = self.place(hash);
        self.entries[place] = Some((hash, entry));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_keeps_the_entries_and_ends() {
        let mut slots = Slots::default();
        (0..MOST as u32).for_each(|hash| slots.put(hash, hash));
        assert!((0..MOST as u32).all(|hash| slots.get(hash) == Some(&hash)));
        slots.put(MOST as u32, 0);
        assert_eq!((slots.get(0), slots.entries.len()), (None, MOST));
    }
}
