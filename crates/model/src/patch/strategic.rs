//! Strategic merge patch: a merge patch whose lists merge by the keys in the table of facts, steered by `$` directives.

use std::collections::BTreeMap;
use std::mem::discriminant;

use rustc_hash::FxHashSet;

use super::list_order::{MergeKey, wrong_type};
use super::merge::without_nulls;
use super::{go_text, rejected, unclassified, undecodable};
use crate::schema::Type;
use crate::{ApiError, Str, Value, intern, value};

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder";
const DELETE_FROM: &str = "$deleteFromPrimitiveList";

type Fields = BTreeMap<Str, Value>;

/// `ty` is the type of `target`. The result is not checked against it.
pub fn strategic_patch(target: &Value, patch: &Value, ty: &Type) -> Result<Value, ApiError> {
    match patch {
        Value::Map(_) | Value::Null => merge_maps(target, patch, ty),
        _ => Err(undecodable(patch, "map[string]interface {}")),
    }
}

/// How one field is patched.
struct Rule<'a> {
    /// For a list, the type of its items.
    ty: &'a Type,
    strategy: &'static str,
    key: MergeKey,
}

impl<'a> Rule<'a> {
    fn of(owner: &'a Type, name: &str) -> Result<Rule<'a>, ApiError> {
        let unknown = |owner: &str| {
            unclassified(format!("unable to find api field in struct {owner} for the json field {name:?}"))
        };
        let (ty, strategy, key) = match owner {
            Type::Struct(definition) => {
                let field = definition.field(name).ok_or_else(|| unknown(definition.short_name()))?;
                (&field.ty, field.patch_strategy, field.patch_key)
            }
            Type::Map(map) => (&map.value, "", ""),
            Type::Raw => return Err(unknown("RawExtension")),
            _ => (&Type::Any, "", ""),
        };
        Ok(Rule { ty: if let Type::List(list) = ty { &list.item } else { ty }, strategy, key: MergeKey(key) })
    }

    fn merges(&self) -> bool {
        self.strategy.starts_with("merge")
    }
}

fn merge_maps(target: &Value, patch: &Value, ty: &Type) -> Result<Value, ApiError> {
    if let Some(directive) = patch.get(PATCH) {
        return match directive.text() {
            "replace" => Ok(Value::Map(patch.entries().iter().filter(|(key, _)| *key != PATCH).collect())),
            "delete" => Ok(value!({})),
            _ => Err(unknown_directive(patch)),
        };
    }
    let mut fields: Fields = target.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    let mut changes: Fields = patch.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
    if let Some(kept) = changes.remove(RETAIN_KEYS) {
        retain_keys(&mut fields, &changes, &kept)?;
    }
    for (directive, order) in patch.entries().iter().filter(|(key, _)| key.starts_with(SET_ORDER)) {
        changes.remove(directive);
        list(order)?;
        let name = subject(directive, SET_ORDER, "setElementOrder list")?;
        let (old, change) = (fields.get(name), changes.remove(name));
        if let Some(ordered) = merge_in_order(old, change.as_ref(), order, &Rule::of(ty, name)?)? {
            fields.insert(intern(name), ordered);
        }
    }
    for (key, change) in changes {
        if key.starts_with(DELETE_FROM) {
            delete_scalars(&mut fields, subject(&key, DELETE_FROM, "primitive list")?, &change)?;
        } else if let Some(merged) = merge_field(fields.remove(&key), &change, ty, &key)? {
            fields.insert(key, merged);
        }
    }
    Ok(Value::Map(fields.into_iter().collect()))
}

fn merge_field(old: Option<Value>, change: &Value, owner: &Type, name: &str) -> Result<Option<Value>, ApiError> {
    let merged = match (&old, change) {
        (_, Value::Null) => return Ok(None),
        (Some(old @ Value::Map(_)), Value::Map(_)) => match Rule::of(owner, name)? {
            Rule { strategy: "replace", .. } => change.clone(),
            rule => merge_maps(old, change, rule.ty)?,
        },
        (Some(Value::List(old)), Value::List(items)) => match Rule::of(owner, name)? {
            rule if rule.merges() => merge_lists(old, items, &rule)?.arranged.into(),
            _ => change.clone(),
        },
        _ => return Ok(without_directives(&without_nulls(change))),
    };
    Ok(Some(merged))
}

fn retain_keys(fields: &mut Fields, changes: &Fields, kept: &Value) -> Result<(), ApiError> {
    let kept = kept.as_list().ok_or_else(|| malformed("retainKeys"))?;
    let kept: FxHashSet<&str> = kept.iter().filter_map(Value::as_str).collect();
    let is_exempt = |key: &str| key.starts_with(SET_ORDER) || key.starts_with(DELETE_FROM) || kept.contains(key);
    if !changes.iter().all(|(key, change)| change.is_null() || is_exempt(key)) {
        return Err(malformed("retainKeys"));
    }
    fields.retain(|key, _| kept.contains(key.as_str()));
    Ok(())
}

fn delete_scalars(fields: &mut Fields, name: &str, unwanted: &Value) -> Result<(), ApiError> {
    match (fields.get_mut(name), unwanted) {
        (_, Value::Null) => drop(fields.remove(name)),
        (Some(Value::List(items)), Value::List(unwanted)) => {
            check_item_types(items, unwanted)?;
            let unwanted = MergeKey("").places(unwanted)?;
            items.to_mut().retain(|item| !unwanted.contains_key(&item.to_string()));
        }
        _ => {}
    }
    Ok(())
}

struct MergedList {
    arranged: Vec<Value>,
    /// The items that stayed, in their old order, and then the new ones.
    appended: Vec<Value>,
}

fn merge_lists(old: &[Value], patch: &[Value], rule: &Rule) -> Result<MergedList, ApiError> {
    check_item_types(old, patch)?;
    let has_maps = old.first().or(patch.first()).is_some_and(|item| item.as_map().is_some());
    if has_maps && rule.key.0.is_empty() {
        return Err(unclassified("cannot merge lists without merge key for string"));
    }
    let (mut items, changes) = obey_directives(old, patch, rule.key)?;
    if !has_maps {
        let mut seen = FxHashSet::default();
        items.retain(|item| seen.insert(item.to_string()));
    }
    let survivors = items.len();
    let mut places = rule.key.places(&items)?;
    for change in &changes {
        let place = *places.entry(rule.key.of(change)?).or_insert(items.len());
        match items.get_mut(place) {
            Some(item) if has_maps => *item = merge_maps(item, change, rule.ty)?,
            Some(_) => {}
            None => items.push(change.clone()),
        }
    }
    Ok(MergedList { arranged: rule.key.arrange(&items, &changes, &items[..survivors])?, appended: items })
}

/// Carries out the `$patch` items of a list. Gives the items that are left, and those still to be merged into them.
fn obey_directives(old: &[Value], patch: &[Value], key: MergeKey) -> Result<(Vec<Value>, Vec<Value>), ApiError> {
    let (mut changes, mut deleted, mut replaces) = (Vec::new(), FxHashSet::default(), false);
    for item in patch {
        match item.get(PATCH).map(Value::text) {
            None => changes.push(item.clone()),
            Some("delete") => drop(deleted.insert(key.of(item)?)),
            Some("replace") => replaces = true,
            Some("merge") => return Err(unclassified("merging lists cannot yet be specified in the patch")),
            Some(_) => return Err(unknown_directive(item)),
        }
    }
    if replaces {
        return Ok((changes, Vec::new()));
    }
    let is_deleted = |item: &Value| !deleted.is_empty() && key.of(item).is_ok_and(|name| deleted.contains(&name));
    Ok((old.iter().filter(|item| !is_deleted(item)).cloned().collect(), changes))
}

/// A list under `$setElementOrder`.
fn merge_in_order(
    old: Option<&Value>,
    change: Option<&Value>,
    order: &Value,
    rule: &Rule,
) -> Result<Option<Value>, ApiError> {
    let (old_items, changes) = (old.map_or(Ok(&[][..]), list)?, change.map_or(Ok(&[][..]), list)?);
    check_item_types(old_items, changes)?;
    change.map_or(Ok(()), |change| rule.key.check_order(change, order))?;
    let (items, before) = match (old, change) {
        (None, None) => return Ok(None),
        _ if old_items.is_empty() && changes.is_empty() => {
            return Err(unclassified("no elements in any of the given slices"));
        }
        (Some(_), None) => (old_items.to_vec(), old_items.to_vec()),
        (None, Some(_)) => (changes.iter().filter_map(without_directives).collect(), Vec::new()),
        (Some(_), Some(_)) if !rule.merges() => (changes.to_vec(), old_items.to_vec()),
        (Some(_), Some(_)) => {
            // On the real server a new item that fills the room of a deleted one is placed as if it were the last
            // of the old ones.
            let MergedList { arranged, mut appended } = merge_lists(old_items, changes, rule)?;
            appended.truncate(old_items.len());
            (arranged, appended)
        }
    };
    Ok(Some(rule.key.arrange(&items, order.items(), &before)?.into()))
}

fn check_item_types(old: &[Value], patch: &[Value]) -> Result<(), ApiError> {
    match old.first().or(patch.first()) {
        Some(Value::List(_)) => Err(rejected()),
        Some(first) if old.iter().chain(patch).any(|item| discriminant(item) != discriminant(first)) => {
            let both = go_text::plain(&value!([old.to_vec(), patch.to_vec()]));
            Err(unclassified(format!("list element types are not identical: {both}")))
        }
        _ => Ok(()),
    }
}

/// Where there is nothing to merge with, a map that holds a `$patch` is left out, whatever it asks for.
fn without_directives(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Map(entries) if entries.contains(PATCH) => return None,
        Value::Map(entries) => {
            let kept = entries.iter().filter_map(|(key, item)| Some((key.clone(), without_directives(item)?)));
            Value::Map(kept.collect())
        }
        Value::List(items) => items.iter().filter_map(without_directives).collect(),
        _ => value.clone(),
    })
}

/// The field that a key such as `$setElementOrder/ports` is about.
fn subject<'a>(key: &'a str, directive: &str, description: &str) -> Result<&'a str, ApiError> {
    key.strip_prefix(directive).and_then(|rest| rest.strip_prefix('/')).ok_or_else(|| malformed(description))
}

fn list(value: &Value) -> Result<&[Value], ApiError> {
    value.as_list().map(|items| &items[..]).ok_or_else(|| wrong_type("[]interface {}", value))
}

fn malformed(description: &str) -> ApiError {
    ApiError::bad_request(format!("invalid patch format of {description}"))
}

fn unknown_directive(map: &Value) -> ApiError {
    unclassified(format!("unknown patch type: {} in map: {}", go_text::plain(&map[PATCH]), go_text::plain(map)))
}
