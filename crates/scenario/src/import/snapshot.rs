//! kube-scheduler-simulator's snapshots: one object that holds seven lists and a scheduler's configuration.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use towtank_model::{Object, Resource, Value, value};
use towtank_scheduler::Settings;
use towtank_store::Store;

use super::files::Found;
use super::{Entry, Import};
use crate::Problem;
use crate::document::Source;

const CONFIG: &str = "schedulerConfig";

pub struct SnapshotList {
    pub field: &'static str,
    pub resource: Resource,
    /// The simulator leaves these two out of the items.
    api_version: &'static str,
    kind: &'static str,
}

const fn list(field: &'static str, resource: Resource, api_version: &'static str, kind: &'static str) -> SnapshotList {
    SnapshotList { field, resource, api_version, kind }
}

/// The seven kinds that the simulator knows.
pub static SNAPSHOT_LISTS: [SnapshotList; 7] = [
    list("namespaces", Resource::NAMESPACES, "v1", "Namespace"),
    list("priorityClasses", Resource::PRIORITY_CLASSES, "scheduling.k8s.io/v1", "PriorityClass"),
    list("storageClasses", Resource::STORAGE_CLASSES, "storage.k8s.io/v1", "StorageClass"),
    list("pvs", Resource::PERSISTENT_VOLUMES, "v1", "PersistentVolume"),
    list("pvcs", Resource::PERSISTENT_VOLUME_CLAIMS, "v1", "PersistentVolumeClaim"),
    list("nodes", Resource::NODES, "v1", "Node"),
    list("pods", Resource::PODS, "v1", "Pod"),
];

/// A cluster at one moment, which serializes as the simulator's export.
pub struct Snapshot {
    lists: Vec<towtank_store::Snapshot>,
    scheduler_config: Value,
}

impl Snapshot {
    pub fn of(store: &Store, scheduler_config: Value) -> Snapshot {
        let revision = store.revision();
        // A store without history is a scenario's, and stands still.
        let read = |resource| store.snapshot_at(resource, revision).unwrap_or_else(|_| store.snapshot(resource));
        Snapshot { lists: SNAPSHOT_LISTS.iter().map(|list| read(&list.resource)).collect(), scheduler_config }
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut fields = output.serialize_map(None)?;
        for (list, objects) in SNAPSHOT_LISTS.iter().zip(&self.lists) {
            let exported: Vec<&Object> = objects.list("").filter(|object| !is_in_every_cluster(object)).collect();
            fields.serialize_entry(list.field, &exported)?;
        }
        fields.serialize_entry(CONFIG, &self.scheduler_config)?;
        fields.end()
    }
}

/// By the simulator's rule, which goes by the name alone.
fn is_in_every_cluster(object: &Object) -> bool {
    let (resource, name) = (object.resource(), object.name());
    *resource == Resource::NAMESPACES && (name == "default" || name.starts_with("kube-"))
        || *resource == Resource::PRIORITY_CLASSES && name.starts_with("system-")
}

/// Other files have a list of `nodes` or `pods` too, but not of things with `metadata`.
pub fn is_snapshot(tree: &Value) -> bool {
    let holds_objects = |field: &str| tree[field].items().iter().any(|item| item["metadata"].as_map().is_some());
    let has_every_list = SNAPSHOT_LISTS.iter().all(|list| tree.get(list.field).is_some());
    tree["kind"].is_null() && (has_every_list || SNAPSHOT_LISTS.iter().any(|list| holds_objects(list.field)))
}

impl Import {
    /// Reads what has to be one snapshot, in JSON or YAML, however few of its fields it gives.
    pub fn of_snapshot(name: &str, bytes: &[u8]) -> Result<Import, Problem> {
        let expected = || Problem::in_file(name, "expected one snapshot, with lists such as \"nodes\" and \"pods\"");
        let documents = Arc::new(Source::new(name.into(), bytes)).documents()?;
        let [(document, decoded)] = <[_; 1]>::try_from(documents).map_err(|_| expected())?;
        let mut fields = SNAPSHOT_LISTS.iter().map(|list| list.field).chain([CONFIG]);
        if fields.all(|field| decoded.value.get(field).is_none()) {
            return Err(expected());
        }
        let mut import = Import::default();
        import.unpack_snapshot(&Entry::new(document, decoded.value)).map(|()| import)
    }

    pub(super) fn unpack_snapshot(&mut self, snapshot: &Entry) -> Result<(), Problem> {
        for (field, content) in snapshot.tree.entries().iter().filter(|(_, content)| !content.is_null()) {
            let part = snapshot.field(field);
            match SNAPSHOT_LISTS.iter().find(|list| list.field == field.as_str()) {
                Some(SnapshotList { api_version, kind, .. }) if content.as_list().is_some() => {
                    let implied = value!({"apiVersion": *api_version, "kind": *kind});
                    for (index, item) in content.items().iter().enumerate() {
                        self.unpack(part.child("", index, item), &implied, Found::Named)?;
                    }
                }
                Some(_) => return Err(part.problem("", format!("expected a list, found a {}", content.type_name()))),
                None if field == CONFIG => self.scheduler_configs.push(part),
                None => self.summary.skipped.add(format!("a simulator's snapshot has no field {field:?}"), snapshot),
            }
        }
        Ok(())
    }

    /// The configuration of the last snapshot that has one. Loading names any that was not taken.
    pub fn take_scheduler_config(&mut self) -> Result<Option<Settings>, Problem> {
        let Some(mut config) = self.scheduler_configs.pop() else { return Ok(None) };
        config.complete_type(
            &value!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}),
        );
        self.summary.made.add("the scheduler's configuration, from a snapshot's schedulerConfig", &config);
        Settings::from_config(&config.tree)
            .map(Some)
            .map_err(|error| error.help.into_iter().fold(config.problem(&error.path, error.cause), Problem::help))
    }
}
