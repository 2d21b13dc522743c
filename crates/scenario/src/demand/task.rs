//! A piece of work that arrives, and the Pod or Job that it becomes.

use towtank_controllers::{RUN_FOR_ANNOTATION, TASK_LABEL};
use towtank_model::{Duration, Map, Resource, Value, resources, time, value};

use super::mapping::read_amounts;
use crate::Problem;
use crate::file::Field;

#[derive(Clone, Default)]
pub struct Task {
    /// Counted from the start.
    pub at: Duration,
    /// Without one, the task is numbered after its source.
    pub name: Option<String>,
    /// `None` runs to the end.
    pub run_for: Option<Duration>,
    pub requests: Map,
    pub labels: Map,
    /// For each label of a Node, the list of values that the task accepts.
    pub node_labels: Map,
    pub priority: Option<i32>,
}

/// What the tasks of one source share.
pub struct Template {
    pub resource: Resource,
    manifest: Value,
}

pub fn priority_class(priority: i32) -> String {
    format!("task-priority-{priority}")
}

impl Template {
    /// A source's `template`, inline or in a file, and its `requests`.
    pub fn read(source: &Field, name: &str) -> Result<Template, Problem> {
        let mut field = source.get("template");
        if field.value.as_str().is_some() {
            field = Field::read(&field.file()?)?;
        }
        field.allow_only(&["apiVersion", "kind", "metadata", "spec"])?;
        let resource = match field.get("kind").optional(|kind| Ok(kind.text()?.to_owned()))?.as_deref() {
            None | Some("Pod") => Resource::PODS,
            Some("Job") => Resource::JOBS,
            Some(_) => return Err(field.get("kind").expected("Pod or Job")),
        };
        check_shape(&field, &resource)?;
        let mut template = Template { resource, manifest: field.value.entries().into() };
        template.manifest["metadata"]["labels"].set(TASK_LABEL, name);
        if template.resource == Resource::JOBS {
            fill(&mut template.manifest["spec"], "ttlSecondsAfterFinished", 0);
        }
        let pod = pod_of(&mut template.manifest, &template.resource);
        pod["metadata"]["labels"].set(TASK_LABEL, name);
        fill(&mut pod["spec"], "restartPolicy", "Never");
        fill(&mut pod["spec"], "containers", value!([{"name": "task", "image": "task"}]));
        add_requests(pod, &read_amounts(&source.get("requests"))?);
        Ok(template)
    }

    pub fn manifest_for(&self, task: &Task, name: &str, namespace: &str) -> Value {
        let mut manifest = self.manifest.clone();
        manifest["metadata"].set("name", name);
        manifest["metadata"].set("namespace", namespace);
        let pod = pod_of(&mut manifest, &self.resource);
        add_requests(pod, &task.requests);
        task.labels.iter().for_each(|(key, label)| pod["metadata"]["labels"].set(key, label));
        if let Some(length) = task.run_for {
            pod["metadata"]["annotations"].set(RUN_FOR_ANNOTATION, time::format_duration(length));
        }
        if let Some(priority) = task.priority {
            pod["spec"].set("priorityClassName", priority_class(priority));
        }
        task.node_labels.iter().for_each(|(key, choices)| require_node_label(pod, key, choices));
        manifest
    }
}

/// The template has to have the kind's shape before anything is added to it.
fn check_shape(template: &Field, resource: &Resource) -> Result<(), Problem> {
    let catalog = towtank_api::catalog::Catalog::built_in();
    if let Some(served) = catalog.preferred(resource) {
        let mut tree = template.value.entries().into();
        towtank_model::schema::conform(&mut tree, &served.ty, &Value::Null)
            .map_err(|error| template.get(&error.path).problem(error))?;
    }
    let namespace = template.get("metadata").get("namespace");
    if namespace.is_given() {
        return Err(namespace.problem("a template has no namespace").help("give the source a `namespace`"));
    }
    let policy = template.get("spec").get("restartPolicy");
    if policy.value == "Always" {
        return Err(policy.problem("a task that always restarts would never end"));
    }
    Ok(())
}

fn pod_of<'a>(manifest: &'a mut Value, resource: &Resource) -> &'a mut Value {
    if *resource == Resource::JOBS { &mut manifest["spec"]["template"] } else { manifest }
}

fn fill(parent: &mut Value, key: &str, value: impl Into<Value>) {
    if parent.get(key).is_none_or(Value::is_null) {
        parent.set(key, value);
    }
}

fn add_requests(pod: &mut Value, requests: &Map) {
    let Some(container) = pod["spec"]["containers"].items_mut().first_mut() else { return };
    for (resource, amount) in requests {
        container["resources"]["requests"].set(resource, amount);
        if resources::is_extended(resource) || resources::is_huge_pages(resource) {
            container["resources"]["limits"].set(resource, amount);
        }
    }
}

fn require_node_label(pod: &mut Value, key: &str, choices: &Value) {
    let required = &mut pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    fill(required, "nodeSelectorTerms", value!([{}]));
    for term in required["nodeSelectorTerms"].items_mut() {
        term["matchExpressions"].items_mut().push(value!({"key": key, "operator": "In", "values": choices}));
    }
}
