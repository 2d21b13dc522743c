//! kube-scheduler-simulator's snapshots: one object that holds seven lists and a scheduler's configuration.

use towtank_model::{Value, value};
use towtank_scheduler::Settings;

use super::files::Found;
use super::{Entry, Import};
use crate::Problem;

const CONFIG: &str = "schedulerConfig";

/// Each list's field, and the `apiVersion` and `kind` that its items leave out.
const LISTS: [(&str, &str, &str); 7] = [
    ("namespaces", "v1", "Namespace"),
    ("priorityClasses", "scheduling.k8s.io/v1", "PriorityClass"),
    ("storageClasses", "storage.k8s.io/v1", "StorageClass"),
    ("pvs", "v1", "PersistentVolume"),
    ("pvcs", "v1", "PersistentVolumeClaim"),
    ("nodes", "v1", "Node"),
    ("pods", "v1", "Pod"),
];

/// Other files have a list of `nodes` or `pods` too, but not of things with `metadata`.
pub fn is_snapshot(tree: &Value) -> bool {
    let holds_objects = |field: &str| tree[field].items().iter().any(|item| item["metadata"].as_map().is_some());
    let has_every_list = LISTS.iter().all(|(field, ..)| tree.get(field).is_some());
    tree["kind"].is_null() && (has_every_list || LISTS.iter().any(|(field, ..)| holds_objects(field)))
}

impl Import {
    pub(super) fn unpack_snapshot(&mut self, snapshot: &Entry) -> Result<(), Problem> {
        for (field, content) in snapshot.tree.entries().iter().filter(|(_, content)| !content.is_null()) {
            let part = snapshot.field(field);
            match LISTS.iter().find(|(known, ..)| *known == field.as_str()) {
                Some((_, api_version, kind)) if content.as_list().is_some() => {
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
