//! Takes the objects out of a document: one object, a list, a bare array, or any of them inside another.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use towtank_api::catalog::{Catalog, Served};
use towtank_model::codec::Decoded;
use towtank_model::views::Meta;
use towtank_model::{Value, value};

use super::Import;
use super::files::Found;
use super::snapshot::is_snapshot;
use crate::Problem;
use crate::document::Document;

/// One object, and where it was read.
#[derive(Clone)]
pub struct Entry {
    pub tree: Value,
    document: Document,
    /// Such as `items[3]`; empty if the object is the whole document.
    path: String,
}

impl Entry {
    pub fn new(document: Document, tree: Value) -> Entry {
        Entry { tree, document, path: String::new() }
    }

    pub fn meta(&self) -> Meta<'_> {
        Meta(&self.tree["metadata"])
    }

    pub fn api_version(&self) -> &str {
        self.tree["apiVersion"].text()
    }

    pub fn kind(&self) -> &str {
        self.tree["kind"].text()
    }

    /// Only an API server gives out UIDs, so an object that has one was read from a cluster.
    pub fn is_export(&self) -> bool {
        !self.meta().uid().is_empty()
    }

    pub fn problem(&self, field: &str, cause: impl Display) -> Problem {
        self.document.problem(&self.path_of(field), cause)
    }

    fn path_of(&self, field: &str) -> String {
        let dot = if self.path.is_empty() || field.is_empty() || field.starts_with('[') { "" } else { "." };
        format!("{}{dot}{field}", self.path)
    }

    pub fn field(&self, field: &str) -> Entry {
        Entry { tree: self.tree[field].clone(), document: self.document.clone(), path: self.path_of(field) }
    }

    pub fn child(&self, field: &str, index: usize, tree: &Value) -> Entry {
        Entry { tree: tree.clone(), document: self.document.clone(), path: self.path_of(&format!("{field}[{index}]")) }
    }

    /// Typed lists leave the kind out of their items, and older support bundles leave it to the file's name.
    pub fn complete_type(&mut self, implied: &Value) {
        let from_file = || kind_named_by(Path::new(self.document.file_name())).filter(|_| self.is_export());
        let implied = match implied {
            Value::Null if self.kind().is_empty() && self.api_version().is_empty() => from_file().unwrap_or_default(),
            implied => implied.clone(),
        };
        for (field, value) in implied.entries() {
            if self.tree[field.as_str()].is_zero() {
                self.tree.set(field, value);
            }
        }
    }
}

/// Such as `Pod shop/web-1`, or the file's name for an object that has no name of its own.
impl Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.meta().namespace(), self.meta().name()) {
            (_, "") => formatter.write_str(self.document.file_name()),
            ("", name) => write!(formatter, "{} {name}", self.kind()),
            (namespace, name) => write!(formatter, "{} {namespace}/{name}", self.kind()),
        }
    }
}

impl Import {
    pub(super) fn read_document(&mut self, document: Document, decoded: Decoded, found: Found) -> Result<(), Problem> {
        if decoded.duplicates.iter().any(|path| path == "kind") {
            let problem = document.problem("kind", "this document gives \"kind\" twice");
            return Err(problem.help("put a line of --- between two objects"));
        }
        for path in &decoded.duplicates {
            let file = document.file_name();
            self.summary.warnings.add("a field is given twice, and the later counts", format_args!("{path} in {file}"));
        }
        let strangers = self.unpack(Entry::new(document.clone(), decoded.value), &Value::Null, found)?;
        if strangers > 0 {
            self.summary.skipped.add("not a Kubernetes object", document.file_name());
        }
        Ok(())
    }

    /// `implied` holds the `apiVersion` and `kind` of a typed list's items. Returns how many values were no objects.
    pub(super) fn unpack(&mut self, mut entry: Entry, implied: &Value, found: Found) -> Result<usize, Problem> {
        let (field, items, implied) = match &entry.tree {
            Value::Null => return Ok(0),
            Value::List(items) => ("", &items[..], Value::Null),
            tree if is_list(tree) => ("items", tree["items"].items(), item_type(tree)),
            tree if entry.path.is_empty() && is_snapshot(tree) => return self.unpack_snapshot(&entry).map(|()| 0),
            Value::Map(_) => {
                entry.complete_type(implied);
                return self.keep(entry, found);
            }
            _ => return self.keep(entry, found),
        };
        let unpack_item = |(index, item)| self.unpack(entry.child(field, index, item), &implied, found);
        items.iter().enumerate().map(unpack_item).sum()
    }

    fn keep(&mut self, mut entry: Entry, found: Found) -> Result<usize, Problem> {
        let marks = ["apiVersion", "kind", "metadata"].map(|field| !entry.tree[field].is_null());
        if found == Found::InFolder && marks.iter().filter(|is_marked| **is_marked).count() < 2 {
            return Ok(1);
        }
        if entry.tree.as_map().is_none() {
            return Err(entry.problem("", format!("expected a Kubernetes object, found a {}", entry.tree.type_name())));
        }
        if let Some(field) = ["apiVersion", "kind"].into_iter().find(|field| entry.tree[*field].text().is_empty()) {
            let problem = entry.problem(field, format!("this object has no {field}"));
            let is_record = ["time", "event", "resource"].iter().all(|field| entry.tree.get(field).is_some());
            return Err(if is_record { problem.help("give a recording to --replay or `replay`") } else { problem });
        }
        entry.tree.share();
        self.entries.push(entry);
        Ok(0)
    }
}

/// A custom kind may end in `List` or have `items`, but a list has no name.
fn is_list(tree: &Value) -> bool {
    let has_items = match tree.get("items") {
        Some(Value::List(_)) => tree["kind"].is_zero() || tree["kind"].text().ends_with("List"),
        Some(Value::Null) => true,
        Some(_) => false,
        None => tree["kind"].text().ends_with("List") && tree.entries().len() <= 3,
    };
    has_items && tree["metadata"]["name"].is_zero()
}

fn item_type(list: &Value) -> Value {
    let kind = list["kind"].text().strip_suffix("List").filter(|kind| !kind.is_empty());
    kind.map_or(Value::Null, |kind| value!({"apiVersion": &list["apiVersion"], "kind": kind}))
}

/// The type that `pods/default.json`, `storage-classes.json` or `pvs.json` stands for.
fn kind_named_by(path: &Path) -> Option<Value> {
    static BUILT_IN: LazyLock<Catalog> = LazyLock::new(Catalog::built_in);
    let named = |path: &Path| -> Option<&Arc<Served>> {
        let name = path.file_stem()?.to_str()?.replace('-', "");
        BUILT_IN.by_name(&name).or_else(|| BUILT_IN.by_name(name.strip_suffix('s')?))
    };
    let served = path.parent().and_then(named).filter(|served| served.is_namespaced).or_else(|| named(path))?;
    Some(value!({"apiVersion": &served.api_version, "kind": &served.kind}))
}
