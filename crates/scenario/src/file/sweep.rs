//! `sweep`: lists of values for settings, and every combination of them.

use towtank_model::Value;

use super::{Field, SETTINGS};
use crate::Problem;

/// One setting, and the values to try for it.
pub struct Axis {
    /// The keys that lead to the setting. In a list, a key is an item's name or its place.
    keys: Vec<String>,
    values: Vec<Field>,
}

/// One value for each axis.
pub type Point<'a> = Vec<(&'a Axis, &'a Field)>;

/// In the order of the file.
pub fn read(sweep: &Field) -> Result<Vec<Axis>, Problem> {
    if let Some((key, field)) = sweep.entries()?.into_iter().find(|(key, _)| key.contains('.')) {
        let problem = field.problem(format!("unknown field {key:?}"));
        return Err(problem.help("a sweep nests as the file does: {autoscaler: {expander: [random, least-waste]}}"));
    }
    sweep.allow_only(&SETTINGS)?;
    if sweep.get("seed").is_given() {
        return Err(sweep.get("seed").problem("a sweep takes no seed").help("list them at the top: seeds: [1, 2, 3]"));
    }
    let mut axes = Vec::new();
    for (key, field) in sweep.entries()? {
        gather(vec![key], &field, &mut axes)?;
    }
    axes.sort_by_cached_key(|axis| axis.values[0].position());
    Ok(axes)
}

fn gather(keys: Vec<String>, field: &Field, axes: &mut Vec<Axis>) -> Result<(), Problem> {
    const MOST_AXES: usize = 32;
    if !field.value.entries().is_empty() {
        let mut entries = field.entries()?.into_iter();
        return entries.try_for_each(|(key, field)| gather([&keys[..], &[key]].concat(), &field, axes));
    }
    if field.value.as_list().is_some_and(|values| values.is_empty()) {
        return Err(field.problem("this list has no values to try"));
    }
    if field.value.as_list().is_none() {
        return Err(field.expected("a list of the values to try"));
    }
    if axes.len() == MOST_AXES {
        return Err(field.problem(format!("a sweep takes at most {MOST_AXES} settings")));
    }
    axes.push(Axis { keys, values: field.items()? });
    Ok(())
}

/// Stops at the end of `usize`.
pub fn count(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
}

/// The last axis changes fastest.
pub fn point(axes: &[Axis], mut index: usize) -> Point<'_> {
    let mut point = Point::new();
    for axis in axes.iter().rev() {
        point.insert(0, (axis, &axis.values[index % axis.values.len()]));
        index /= axis.values.len();
    }
    point
}

impl Axis {
    /// The setting and the value as a variant's name shows them: `expander` and `random`, `general.max` and `5`.
    pub fn label(&self, value: &Field) -> (String, String) {
        let is_plain = self.keys.len() > 1 && matches!(self.keys[0].as_str(), "autoscaler" | "nodeGroups");
        let text = value.value.as_str().map_or_else(|| value.value.to_string(), str::to_owned);
        (self.keys[usize::from(is_plain)..].join("."), text)
    }

    pub fn apply(&self, value: &Field, file: &Field) -> Result<Field, Problem> {
        let mut changed = file.value.clone();
        let (mut place, mut path) = (&mut changed, String::new());
        for key in &self.keys {
            place = if place.as_list().is_some() || path == "nodeGroups" || path == "steps" {
                let index = find_item(place.items(), key, &path, value)?;
                path += &format!("[{index}]");
                &mut place.items_mut()[index]
            } else if place.is_null() || place.as_map().is_some() {
                path += &format!("{}{key}", if path.is_empty() { "" } else { "." });
                place.entries_mut().entry(key)
            } else {
                return Err(value.problem(format!("{path} has no field {key:?} to sweep")));
            };
        }
        *place = value.value.clone();
        Ok(file.swept(changed, path, value))
    }
}

fn find_item(items: &[Value], key: &str, list: &str, blamed: &Field) -> Result<usize, Problem> {
    let by_name = items.iter().position(|item| item["name"].as_str() == Some(key));
    by_name.or_else(|| key.parse().ok().filter(|index| *index < items.len())).ok_or_else(|| {
        let problem = blamed.problem(format!("{list} has no item {key:?} to sweep"));
        let problem = problem.help("give the name of an item that the file lists, or its place counted from 0");
        problem.suggest(key, items.iter().filter_map(|item| item["name"].as_str()))
    })
}
