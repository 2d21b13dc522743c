//! Gives a Pod the priority of its class, and allows one default class.

use towtank_model::{ApiError, Object, Resource, Value, value};

use super::{Action, Attributes, Plugin};
use crate::Request;
use crate::kinds::Defaults;

pub(super) struct Priority;

impl Plugin for Priority {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if !attributes.writes(&Resource::PODS) {
            return Ok(());
        }
        let Action::Update { old, .. } = attributes.action else {
            return resolve(attributes, &mut tree["spec"]).map_err(|cause| attributes.forbid(tree, &cause));
        };
        tree.edit("spec", |spec| {
            spec.fill("priority", &old["spec"]["priority"]);
            spec.fill("preemptionPolicy", &old["spec"]["preemptionPolicy"]);
        });
        Ok(())
    }

    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        if attributes.writes(&Resource::PRIORITY_CLASSES)
            && !tree["globalDefault"].is_zero()
            && let Some(default) = default_class(attributes)
            && (matches!(attributes.action, Action::Create) || default.key() != attributes.key)
        {
            let cause =
                format!("PriorityClass {} is already marked as default. Only one default can exist", default.name());
            return Err(attributes.forbid(tree, &cause));
        }
        Ok(())
    }
}

fn default_class(attributes: &Attributes) -> Option<Object> {
    let classes = attributes.surroundings.store.snapshot(&Resource::PRIORITY_CLASSES);
    let defaults = classes.list("").filter(|class| !class.tree()["globalDefault"].is_zero());
    defaults.min_by_key(|class| class.tree()["value"].as_int()).cloned()
}

fn resolve(attributes: &Attributes, spec: &mut Value) -> Result<(), String> {
    let class = match spec["priorityClassName"].as_str() {
        None => default_class(attributes),
        Some(name) => {
            let found = attributes.surroundings.store.get(&Resource::PRIORITY_CLASSES.key("", name));
            Some(found.ok_or_else(|| format!("no PriorityClass with name {name} was found"))?)
        }
    };
    let class = class.as_ref().map_or(&Value::Null, Object::tree);
    spec.set("priorityClassName", &class["metadata"]["name"]);
    for (field, described, given, fallback) in [
        ("priority", "integer value of priority", &class["value"], value!(0)),
        (
            "preemptionPolicy",
            "string value of PreemptionPolicy",
            &class["preemptionPolicy"],
            value!("PreemptLowerPriority"),
        ),
    ] {
        let computed = if given.is_null() { &fallback } else { given };
        if let Some(own) = spec.get(field).filter(|own| *own != computed) {
            let [own, computed] = [own, computed].map(Value::to_unquoted);
            return Err(format!(
                "the {described} ({own}) must not be provided in pod spec; priority admission controller computed \
                 {computed} from the given PriorityClass name"
            ));
        }
        spec.set(field, computed);
    }
    Ok(())
}
