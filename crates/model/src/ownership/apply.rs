//! Server-side apply.

use super::check::check;
use super::compare::{Difference, compare, stated_fields};
use super::conflict::refuse_conflicts;
use super::entries::{APPLY, Entries, Entry, managed_fields};
use super::merge::merge;
use super::prune::prune;
use super::scope::{blank, without_identity};
use super::shape::Shape;
use super::update::{KeylessItem, credit};
use super::versions::{Elsewhere, Versions};
use super::{Writer, last_applied};
use crate::patch::unclassified;
use crate::{ApiError, Value};

/// The object that applying `config`, as it was decoded, makes of `live`. It has yet to be conformed and defaulted.
/// The caller checks the `apiVersion`, `kind` and `resourceVersion` of `config`.
///
/// Changing a field that someone else owns is a conflict, unless `force` takes the field from them.
pub fn apply(live: Option<&Value>, config: &Value, writer: &Writer, force: bool) -> Result<Value, ApiError> {
    apply_across(live, config, writer, force, &())
}

/// The same for a kind whose versions differ.
pub fn apply_across(
    live: Option<&Value>,
    config: &Value,
    writer: &Writer,
    force: bool,
    versions: &dyn Versions,
) -> Result<Value, ApiError> {
    check_config(config, writer)?;
    let (live, shape) = (live.unwrap_or_else(|| blank(writer.ty)), Shape::of(writer.ty));
    let mut entries = current_entries(live, writer, versions)?;
    let mut entry = Entry::new(writer, APPLY);
    let previous = entries.take(&entry);
    let stated = writer.within_reach(stated_fields(config, shape));

    let mut object = merge(live, config, shape);
    object.edit("metadata", |metadata| drop(metadata.remove("resourceVersion")));
    if let Some(previous) = previous.as_ref().filter(|old| !old.fields().difference(&stated).is_empty()) {
        object = prune(&object, previous, (&entries, &stated), writer, versions);
    }

    let difference = compare(live, &object, shape);
    let elsewhere = Elsewhere::compare(&entries, live, &object, versions);
    if !force && !difference.set.is_empty() {
        let contested = difference.set.difference(&last_applied::inherited_fields(live, writer));
        refuse_conflicts(&entries, &elsewhere.beside(contested, |other| other.set.clone(), writer))?;
    }
    entries.disown(&elsewhere.beside(difference.touched(), Difference::touched, writer));

    // Coming to share a field, or giving up a share, moves no time.
    // An empty `resourceVersion` counts as a change to the stored one.
    let is_idle = object == *live && config["metadata"]["resourceVersion"] != "";
    let time = if is_idle { previous.map(|previous| previous.0["time"].clone()) } else { Some(writer.now.into()) };
    entry.0.set("time", time);
    entry.set_fields(without_identity(&stated));
    entries.0.extend(Some(entry).filter(|entry| !entry.fields().is_empty()));
    entries.write_to(&mut object);
    last_applied::refresh(&mut object, config, writer);
    Ok(object)
}

fn check_config(config: &Value, writer: &Writer) -> Result<(), ApiError> {
    if managed_fields(config).as_list().is_some() {
        return Err(ApiError::bad_request("metadata.managedFields must be nil"));
    }
    check(config, writer.ty).map_err(|problems| {
        let [namespace, name] = ["namespace", "name"].map(|field| config["metadata"][field].text());
        let (version, kind) = (writer.api_version, config["kind"].text());
        let slash = if version.contains('/') { "" } else { "/" };
        let object = format!("{namespace}/{name}; {slash}{version}, Kind={kind}");
        unclassified(format!("failed to create typed patch object ({object}): {problems}"))
    })
}

/// What an untracked object holds is put down to one earlier manager, so that the first applier meets conflicts too.
fn current_entries(live: &Value, writer: &Writer, versions: &dyn Versions) -> Result<Entries, ApiError> {
    let mut entries = Entries::of(live);
    if entries.0.is_empty() {
        let earlier = Writer { manager: "before-first-apply", ..*writer };
        credit(&mut entries, blank(writer.ty), live, &earlier, versions).map_err(|KeylessItem| {
            let problems = check(live, writer.ty).err().unwrap_or_default();
            unclassified(format!("failed to create manager for existing fields: {problems}"))
        })?;
    }
    entries.forget_unserved(writer);
    entries.follow_schema(writer, versions);
    Ok(entries)
}
