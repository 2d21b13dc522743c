//! Which items of a strategically merged list are the same, and the order in which they end up.

use rustc_hash::FxHashMap;

use super::{go_text, unclassified};
use crate::{ApiError, Value};

/// The field that identifies a list's items. It is empty where the items are scalars, and identify themselves.
#[derive(Clone, Copy)]
pub struct MergeKey(pub &'static str);

impl MergeKey {
    pub fn of(self, item: &Value) -> Result<String, ApiError> {
        if self.0.is_empty() {
            return Ok(item.to_string());
        }
        if item.as_map().is_none() {
            return Err(wrong_type("map[string]interface {}", item));
        }
        item.get(self.0).map(Value::to_string).ok_or_else(|| {
            unclassified(format!("map: {} does not contain declared merge key: {}", go_text::plain(item), self.0))
        })
    }

    /// Where each identity first occurs.
    pub fn places(self, items: &[Value]) -> Result<FxHashMap<String, usize>, ApiError> {
        let mut places = FxHashMap::default();
        for (place, item) in items.iter().enumerate() {
            places.entry(self.of(item)?).or_insert(place);
        }
        Ok(places)
    }

    /// Puts the items that `wanted` names in its order. Each of the others goes before the first of those that it
    /// preceded in `before`, so a new item comes ahead of the ones that the patch does not name.
    pub fn arrange(self, items: &[Value], wanted: &[Value], before: &[Value]) -> Result<Vec<Value>, ApiError> {
        let (wanted, before) = (self.places(wanted)?, self.places(before)?);
        let (mut named, mut unnamed) = (Vec::new(), Vec::new());
        for item in items {
            let identity = self.of(item)?;
            let old_place = before.get(&identity).copied();
            match wanted.get(&identity) {
                Some(new_place) => named.push((*new_place, old_place, item)),
                None => unnamed.push((old_place.unwrap_or(usize::MAX), item)),
            }
        }
        named.sort_by_key(|(new_place, ..)| *new_place);
        unnamed.sort_by_key(|(old_place, _)| *old_place);
        let mut unnamed = unnamed.into_iter().peekable();
        let mut arranged = Vec::with_capacity(items.len());
        for (_, old_place, item) in named {
            while let Some((_, earlier)) = unnamed.next_if(|(place, _)| Some(*place) < old_place) {
                arranged.push(earlier.clone());
            }
            arranged.push(item.clone());
        }
        arranged.extend(unnamed.map(|(_, item)| item.clone()));
        Ok(arranged)
    }

    /// A patch's items must come in the order that its own `$setElementOrder` gives.
    pub fn check_order(self, patch: &Value, order: &Value) -> Result<(), ApiError> {
        if order.items().is_empty() {
            return Ok(());
        }
        let identities: Vec<String> = order.items().iter().map(|item| self.of(item)).collect::<Result<_, _>>()?;
        let mut remaining = identities.iter();
        for item in patch.items().iter().filter(|item| item["$patch"] != "delete") {
            let fits = if item.get("$patch").is_some() {
                remaining.len() > 0
            } else {
                let identity = self.of(item)?;
                remaining.any(|candidate| *candidate == identity)
            };
            if !fits {
                let (patch, order) = (go_text::plain(patch), go_text::plain(order));
                return Err(unclassified(format!(
                    "The order in patch list:\n{patch}\n doesn't match $setElementOrder list:\n{order}\n"
                )));
            }
        }
        Ok(())
    }
}

pub fn wrong_type(expected: &str, found: &Value) -> ApiError {
    let found = if found.is_null() { "%!s(<nil>)" } else { go_text::type_of(found) };
    unclassified(format!("expected a {expected}, but received a {found}"))
}
