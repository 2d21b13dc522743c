//! Server-side apply.

use super::check::check;
use super::compare::{compare, stated_fields};
use super::conflict::refuse_conflicts;
use super::entries::{APPLY, Entries, Entry, managed_fields};
use super::merge::merge;
use super::prune::prune;
use super::scope::{blank, without_identity};
use super::shape::Shape;
use super::update::credit;
use super::{Writer, last_applied};
use crate::patch::unclassified;
use crate::{ApiError, Value};

/// The object that applying `config`, as it was decoded, makes of `live`. It has yet to be conformed and defaulted.
///
/// Changing a field that someone else owns is a conflict, unless `force` takes the field from them.
pub fn apply(live: Option<&Value>, config: &Value, writer: &Writer, force: bool) -> Result<Value, ApiError> {
    check_config(live, config, writer)?;
    let (live, shape) = (live.unwrap_or_else(|| blank(writer.ty)), Shape::of(writer.ty));
    let mut entries = current_entries(live, writer);
    let mut entry = Entry::new(writer, APPLY);
    let previous = entries.take(&entry);
    let stated = writer.within_reach(stated_fields(config, shape));

    let mut object = merge(live, config, shape);
    if let Some(previous) = previous.as_ref().map(Entry::fields).filter(|old| !old.difference(&stated).is_empty()) {
        object = prune(&object, &previous, &entries.all_fields().union(&stated), shape);
    }

    let difference = compare(live, &object, shape);
    if !force && !difference.set.is_empty() {
        let contested = difference.set.difference(&last_applied::inherited_fields(live, writer));
        refuse_conflicts(&entries, &writer.within_reach(contested))?;
    }
    entries.disown(&writer.within_reach(difference.touched()));

    // Coming to share a field, or giving up a share, moves no time.
    let time =
        if object == *live { previous.map(|previous| previous.0["time"].clone()) } else { Some(writer.now.into()) };
    entry.0.set("time", time);
    entry.set_fields(without_identity(&stated));
    entries.0.extend(Some(entry).filter(|entry| !entry.fields().is_empty()));
    entries.write_to(&mut object);
    last_applied::refresh(&mut object, config, writer);
    Ok(object)
}

fn check_config(live: Option<&Value>, config: &Value, writer: &Writer) -> Result<(), ApiError> {
    let (api_version, kind) = (config["apiVersion"].text(), config["kind"].text());
    let full_kind = || format!("{}{api_version}, Kind={kind}", if api_version.contains('/') { "" } else { "/" });
    let expected_kind = writer.built_in_kind().unwrap_or_else(|| live.unwrap_or(config)["kind"].text());
    if api_version != writer.api_version || kind != expected_kind {
        return Err(ApiError::bad_request(format!("invalid object type: {}", full_kind())));
    }
    if managed_fields(config).as_list().is_some() {
        return Err(ApiError::bad_request("metadata.managedFields must be nil"));
    }
    check(config, writer.ty).map_err(|problems| {
        let [namespace, name] = ["namespace", "name"].map(|field| config["metadata"][field].text());
        unclassified(format!("failed to create typed patch object ({namespace}/{name}; {}): {problems}", full_kind()))
    })
}

/// What an untracked object holds is put down to one earlier manager, so that the first applier meets conflicts too.
fn current_entries(live: &Value, writer: &Writer) -> Entries {
    let mut entries = Entries::of(live);
    if entries.0.is_empty() {
        credit(&mut entries, blank(writer.ty), live, &Writer { manager: "before-first-apply", ..*writer });
    }
    entries.forget_unserved(writer);
    entries.follow_schema(writer);
    entries
}
