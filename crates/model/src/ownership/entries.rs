//! The list in `metadata.managedFields`: one entry for each manager, operation and subresource.

use std::collections::BTreeMap;

use super::field_set::{Builder, FieldSet};
use super::shape::Shape;
use super::versions::{Spoken, Versions};
use super::{Writer, element};
use crate::schema::facts;
use crate::{Str, Value, value};

pub const APPLY: &str = "Apply";
pub const UPDATE: &str = "Update";

/// Beyond this many, the oldest updaters are folded into one.
const MOST_UPDATERS: usize = 10;
const FOLDED_MANAGER: &str = "ancient-changes";

#[derive(Clone)]
pub struct Entry(pub Value);

impl Entry {
    /// An entry with no fields and no time yet.
    pub fn new(writer: &Writer, operation: &str) -> Entry {
        let manager = if writer.manager.is_empty() { "unknown" } else { writer.manager };
        let mut entry = value!({
            "apiVersion": writer.api_version,
            "fieldsType": "FieldsV1",
            "manager": manager,
            "operation": operation,
        });
        entry.set("subresource", Some(writer.subresource).filter(|name| !name.is_empty()));
        Entry(entry)
    }

    /// `None` if it is malformed.
    fn sent(sent: &Value) -> Option<Entry> {
        let mut entry = Entry(sent.clone());
        let is_known = [APPLY, UPDATE].contains(&entry.text("operation")) && entry.text("fieldsType") == "FieldsV1";
        (is_known && !entry.text("apiVersion").is_empty()).then_some(())?;
        entry.set_fields(canonical(&sent["fieldsV1"])?.difference(&FieldSet::LEAF));
        Some(entry)
    }

    pub fn text(&self, field: &str) -> &str {
        self.0[field].text()
    }

    pub fn version(&self) -> &str {
        self.text("apiVersion")
    }

    pub fn is_update(&self) -> bool {
        self.text("operation") == UPDATE
    }

    /// An applier has one entry whichever version it speaks, and an updater one for each.
    pub fn identity(&self) -> [&str; 4] {
        let version = if self.is_update() { self.text("apiVersion") } else { "" };
        [self.text("manager"), self.text("operation"), version, self.text("subresource")]
    }

    pub fn fields(&self) -> FieldSet {
        FieldSet::from_wire(&self.0["fieldsV1"])
    }

    pub fn set_fields(&mut self, fields: FieldSet) {
        self.0.set("fieldsV1", fields.into_wire());
    }

    /// The real server forgets a manager that spoke a version of the kind which it does not serve in the writer's group.
    fn is_served(&self, writer: &Writer) -> bool {
        let version = self.text("apiVersion");
        let Some(kind) = writer.built_in_kind() else { return true };
        let group = |api_version: &str| api_version.split_once('/').map(|(group, _)| group.to_owned());
        version == writer.api_version
            || group(version) == group(writer.api_version)
                && (facts().group_versions.iter().filter(|served| served.api_version == version))
                    .flat_map(|served| &served.resources)
                    .any(|resource| resource.kind == kind)
    }
}

#[derive(Default)]
pub struct Entries(pub Vec<Entry>);

pub fn managed_fields(object: &Value) -> &Value {
    &object["metadata"]["managedFields"]
}

/// Whether an object's `managedFields`, if it has any, are well formed.
pub fn has_readable_entries(object: &Value) -> bool {
    managed_fields(object).items().iter().all(|sent| Entry::sent(sent).is_some())
}

impl Entries {
    pub fn of(object: &Value) -> Entries {
        Entries(managed_fields(object).items().iter().cloned().map(Entry).collect())
    }

    /// The entries that a client sent, or `None` if any is malformed. Of two with one identity the later wins.
    pub fn sent(list: &Value, writer: &Writer, versions: &dyn Versions) -> Option<Entries> {
        let entries: Vec<Entry> = list.items().iter().map(Entry::sent).collect::<Option<_>>()?;
        let distinct: BTreeMap<_, _> = entries.iter().map(|entry| (entry.identity(), entry)).collect();
        let mut entries = Entries(distinct.into_values().cloned().collect());
        entries.follow_schema(writer, versions);
        Some(entries)
    }

    pub fn forget_unserved(&mut self, writer: &Writer) {
        self.0.retain(|entry| entry.is_served(writer));
    }

    /// Walks every entry in full, so a plain update does it only for entries that a client wrote.
    pub fn follow_schema(&mut self, writer: &Writer, versions: &dyn Versions) {
        for entry in &mut self.0 {
            let ty = versions.type_of(entry.version()).unwrap_or(writer.ty);
            entry.set_fields(coarsened(entry.fields(), Shape::of(ty)));
        }
    }

    /// Takes out the entry with the identity of `like`.
    pub fn take(&mut self, like: &Entry) -> Option<Entry> {
        let identity = like.identity();
        let place = self.0.iter().position(|entry| entry.identity() == identity)?;
        Some(self.0.remove(place))
    }

    /// Takes `fields` from everyone, and drops those who are left with none.
    pub fn disown(&mut self, fields: &Spoken) {
        self.0.retain_mut(|entry| {
            let left = entry.fields().difference(fields.by(entry));
            let stays = !left.is_empty();
            if stays {
                entry.set_fields(left);
            }
            stays
        });
    }

    /// Adds an entry, with the fields of the one that it replaces.
    pub fn absorb(&mut self, mut entry: Entry) {
        if let Some(previous) = self.take(&entry) {
            entry.set_fields(previous.fields().union(&entry.fields()));
        }
        self.0.push(entry);
    }

    /// Folds the oldest updaters of each version into one entry, which takes the time of the latest of them.
    pub fn cap_updaters(&mut self) {
        let mut excess = self.0.iter().filter(|entry| entry.is_update()).count().saturating_sub(MOST_UPDATERS);
        if excess == 0 {
            return;
        }
        self.sort();
        let mut oldest: BTreeMap<Str, Entries> = BTreeMap::new();
        for entry in std::mem::take(&mut self.0) {
            if entry.is_update() && excess > 0 {
                let group = oldest.entry(entry.0["apiVersion"].to_str()).or_default();
                excess -= usize::from(!group.0.is_empty());
                group.0.push(entry);
            } else {
                self.0.push(entry);
            }
        }
        for mut group in oldest.into_values() {
            if let [_, .., latest] = &group.0[..] {
                let mut folded = latest.clone();
                folded.0.set("manager", FOLDED_MANAGER);
                folded.0.remove("subresource");
                folded.set_fields(group.all_fields());
                self.absorb(folded);
            } else {
                self.0.append(&mut group.0);
            }
        }
    }

    pub fn all_fields(&self) -> FieldSet {
        FieldSet::union_of(&self.0.iter().map(Entry::fields).collect::<Vec<_>>())
    }

    fn sort(&mut self) {
        const ORDER: [&str; 5] = ["operation", "time", "manager", "apiVersion", "subresource"];
        self.0.sort_by(|left, right| ORDER.iter().map(|by| left.text(by)).cmp(ORDER.iter().map(|by| right.text(by))));
    }

    /// Copies nothing if the object already has these entries.
    pub fn write_to(mut self, object: &mut Value) {
        self.sort();
        let present = object["metadata"].get("managedFields");
        if self.0.is_empty() {
            object.edit("metadata", |metadata| drop(metadata.remove("managedFields")));
        } else if !present.is_some_and(|list| list.items().iter().eq(self.0.iter().map(|entry| &entry.0))) {
            object["metadata"].set("managedFields", self.0.into_iter().map(|entry| entry.0).collect::<Value>());
        }
    }
}

/// A client's `fieldsV1` in our spelling. Kinds of element that a later Kubernetes may add are skipped.
fn canonical(fields: &Value) -> Option<FieldSet> {
    if !matches!(fields, Value::Map(_) | Value::Null) {
        return None;
    }
    let mut node = Builder::default();
    let mut has_children = false;
    for (key, child) in fields.entries() {
        match key.as_bytes() {
            b"." => {}
            [b'f' | b'k' | b'v' | b'i', b':', ..] => {
                let element = element::canonical(key)?;
                node.add(|| element, canonical(child)?);
                has_children = true;
            }
            [_, b':', ..] => {}
            _ => return None,
        }
    }
    Some(node.finish(!has_children || fields.get(".").is_some()))
}

/// Who owned a part of something that has since become atomic now owns all of it.
fn coarsened(fields: FieldSet, shape: Shape) -> FieldSet {
    match shape {
        _ if !fields.has_children() => fields,
        Shape::Whole => FieldSet::LEAF,
        _ => fields.map_children(|element, child| coarsened(child, shape.under(element))),
    }
}
