//! Ownership under a create, an update or a plain patch: whoever changes a field takes it, and nothing conflicts.

use super::Writer;
use super::compare::{Difference, compare};
use super::entries::{Entries, Entry, UPDATE, managed_fields};
use super::scope::{blank, without_identity};
use super::shape::Shape;
use super::versions::{Elsewhere, Versions};
use crate::{Value, value};

/// Rewrites the `managedFields` of `new`, which is conformed and defaulted. The cost follows what differs from `old`.
///
/// An object that has no entries is not tracked until someone applies it.
pub fn record_update(old: Option<&Value>, new: &mut Value, writer: &Writer) {
    record_update_across(old, new, writer, &());
}

/// The same for a kind whose versions differ.
pub fn record_update_across(old: Option<&Value>, new: &mut Value, writer: &Writer, versions: &dyn Versions) {
    let mut entries = starting_entries(old.unwrap_or(&Value::Null), new, writer, versions);
    if old.is_none() || !entries.0.is_empty() {
        entries.forget_unserved(writer);
        // Kubernetes lets such a write through, and forgets every owner.
        if credit(&mut entries, old.unwrap_or_else(|| blank(writer.ty)), new, writer, versions).is_err() {
            entries.0.clear();
        }
        entries.cap_updaters();
    }
    entries.write_to(new);
}

/// A client may rewrite the entries, or clear them with `[]` or `[{}]`. One that sends none, or broken ones, keeps the old.
fn starting_entries(old: &Value, new: &Value, writer: &Writer, versions: &dyn Versions) -> Entries {
    let sent = managed_fields(new);
    if !writer.subresource.is_empty() || sent.is_null() || sent == managed_fields(old) {
        return Entries::of(old);
    }
    match sent.items() {
        [only] if only.is_zero() => Entries::default(),
        _ => Entries::sent(sent, writer, versions).unwrap_or_else(|| Entries::of(old)),
    }
}

/// Call this before conforming a client's object, which would drop the `managedFields: []` that asks for a reset.
pub fn spell_out_reset(sent: &mut Value) {
    if managed_fields(sent).as_list().is_some_and(|entries| entries.is_empty()) {
        sent["metadata"].set("managedFields", value!([{}]));
    }
}

/// A keyed list has an item without any of its keys, which no set of fields can name.
pub(super) struct KeylessItem;

/// Gives the writer what it set. Removing a field makes nobody its owner, and so moves no time.
pub(super) fn credit(
    entries: &mut Entries,
    old: &Value,
    new: &Value,
    writer: &Writer,
    versions: &dyn Versions,
) -> Result<(), KeylessItem> {
    let difference = compare(old, new, Shape::of(writer.ty));
    if difference.set.has_keyless_item() {
        return Err(KeylessItem);
    }
    if !entries.0.is_empty() {
        let elsewhere = Elsewhere::compare(entries, old, new, versions);
        entries.disown(&elsewhere.beside(difference.touched(), Difference::touched, writer));
    }
    let taken = without_identity(&writer.within_reach(difference.set));
    if !taken.is_empty() {
        let mut entry = Entry::new(writer, UPDATE);
        entry.set_fields(taken);
        entry.0.set("time", writer.now);
        entries.absorb(entry);
    }
    Ok(())
}

/// Whether the two differ at most in the times of their `managedFields`, so that writing `new` would change nothing.
pub fn same_but_for_times(old: &Value, new: &Value) -> bool {
    let same_entries = |old: &Value, new: &Value| {
        // The entries are sorted by time.
        let is_known = |entry| old.items().iter().any(|known| same_apart_from("time", known, entry));
        old.items().len() == new.items().len() && new.items().iter().all(is_known)
    };
    same_apart_from("metadata", old, new)
        && same_apart_from("managedFields", &old["metadata"], &new["metadata"])
        && same_entries(managed_fields(old), managed_fields(new))
}

/// Goes backwards, to meet `status` first.
fn same_apart_from(skipped: &str, old: &Value, new: &Value) -> bool {
    let [ours, theirs] = [old, new].map(|map| map.entries().iter().rev().filter(|(key, _)| *key != skipped));
    old.is_same(new) || ours.eq(theirs)
}
