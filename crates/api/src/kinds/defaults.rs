//! The words in which defaults are written. None of them copies a tree that it does not change.

use towtank_model::{Quantity, Value};

pub(crate) trait Defaults {
    /// Sets a field that is not set.
    fn fill(&mut self, key: &str, value: impl Into<Value>);

    /// The same for a number that reads as 0 when it is left out.
    fn fill_zero(&mut self, key: &str, value: i64);

    /// Runs `drop`, unless `old` has some of what it drops, having come from a cluster with other feature gates.
    fn drop_gated(&mut self, old: &Value, drop: fn(&mut Value));

    /// Edits each item of the list under `key`, if there is one.
    fn edit_each(&mut self, key: &str, edit: impl FnMut(&mut Value));

    /// Edits what lies at the end of `path`, if anything does.
    fn edit_at(&mut self, path: &[&str], edit: impl FnOnce(&mut Value));

    /// Rounds the quantities of the resource list under `key` up to thousandths.
    fn round_quantities(&mut self, key: &str);

    /// Keeps a field that became a list in step with that list. Where they disagree, the older, single field wins.
    fn pair_with_list(&mut self, single: &str, list: &str, item_key: Option<&str>);
}

impl Defaults for Value {
    fn fill(&mut self, key: &str, value: impl Into<Value>) {
        if self[key].is_null() {
            self.set(key, value);
        }
    }

    fn fill_zero(&mut self, key: &str, value: i64) {
        if self[key].is_zero() {
            self.set(key, value);
        }
    }

    fn drop_gated(&mut self, old: &Value, drop: fn(&mut Value)) {
        let mut cleaned = old.clone();
        drop(&mut cleaned);
        if cleaned == *old {
            drop(self);
        }
    }

    fn edit_each(&mut self, key: &str, edit: impl FnMut(&mut Value)) {
        self.edit(key, |list| list.edit_items(edit));
    }

    fn edit_at(&mut self, path: &[&str], edit: impl FnOnce(&mut Value)) {
        match path {
            [] => edit(self),
            [first, rest @ ..] => self.edit(first, |inner| inner.edit_at(rest, edit)),
        }
    }

    fn round_quantities(&mut self, key: &str) {
        for (name, amount) in self[key].entries().clone().iter() {
            let Ok(exact) = amount.text().parse::<Quantity>() else { continue };
            if exact.rounded_to_millis() != exact {
                self[key].set(name, exact.rounded_to_millis());
            }
        }
    }

    fn pair_with_list(&mut self, single: &str, list: &str, item_key: Option<&str>) {
        let first = item_key.map_or(&self[list][0], |key| &self[list][0][key]).clone();
        if self[single].is_null() && !first.is_zero() {
            self.set(single, first);
        } else if !self[single].is_null() && self[single] != first {
            let item = item_key.map_or_else(|| self[single].clone(), |key| towtank_model::value!({key: &self[single]}));
            self.set(list, vec![item]);
        }
    }
}
