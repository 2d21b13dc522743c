//! The refusal of an apply that would change what others own.

use super::element;
use super::entries::{Entries, Entry};
use super::field_set::FieldSet;
use super::versions::Spoken;
use crate::{ApiError, Cause, Reason};

/// Each path repeats its prefix, so under a huge key the list could outgrow memory. It is cut at a request's size.
const MOST_PATH_BYTES: usize = 3 << 20;

/// Fails if any of `others` owns one of the `contested` fields.
pub fn refuse_conflicts(others: &Entries, contested: &Spoken) -> Result<(), ApiError> {
    let mut owners: Vec<&Entry> = others.0.iter().collect();
    owners.sort_by_key(|owner| {
        let [manager, operation, version, subresource] = owner.identity();
        (manager, operation, version, subresource.is_empty(), subresource)
    });
    let (mut causes, mut lines) = (Vec::new(), Vec::new());
    let mut room = MOST_PATH_BYTES;
    for owner in owners {
        let mut paths = Vec::new();
        list_paths(&owner.fields().intersection(contested.by(owner)), &mut String::new(), &mut paths, &mut room);
        if !paths.is_empty() {
            let owner = describe(owner);
            lines.push(format!("conflicts with {owner}:\n- {}", paths.join("\n- ")));
            let message = format!("conflict with {owner}");
            let cause = |field| Cause { reason: "FieldManagerConflict", message: message.clone(), field };
            causes.extend(paths.into_iter().map(cause));
        }
    }
    let message = match &causes[..] {
        [] => return Ok(()),
        [only] => format!("Apply failed with 1 conflict: {}: {}", only.message, only.field),
        several => format!("Apply failed with {} conflicts: {}", several.len(), lines.join("\n")),
    };
    Err(ApiError::new(Reason::Conflict, message).with_causes(&causes))
}

fn describe(owner: &Entry) -> String {
    let mut text = format!("{:?}", owner.text("manager"));
    if !owner.text("subresource").is_empty() {
        text += &format!(" with subresource {:?}", owner.text("subresource"));
    }
    if owner.is_update() {
        text += &format!(" using {}", owner.text("apiVersion"));
    }
    text
}

/// A node's members come before anything under them.
fn list_paths(fields: &FieldSet, prefix: &mut String, paths: &mut Vec<String>, room: &mut usize) {
    let mut children: Vec<_> = fields.children().collect();
    children.sort_by_cached_key(|(element, _)| element::rank(element));
    for (element, _) in children.iter().filter(|(_, child)| child.is_member()) {
        if *room == 0 {
            return;
        }
        let path = format!("{prefix}{}", element::describe(element));
        *room = room.saturating_sub(path.len());
        paths.push(path);
    }
    let length = prefix.len();
    for (element, child) in &children {
        prefix.push_str(&element::describe(element));
        list_paths(child, prefix, paths, room);
        prefix.truncate(length);
    }
}
