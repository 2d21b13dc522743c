//! Gives a new Pod the overhead and the placement of its RuntimeClass.

use towtank_model::resources::quantities;
use towtank_model::views::Toleration;
use towtank_model::{ApiError, Object, Reason, Resource, Value, names};

use super::{Attributes, Plugin};
use crate::Request;

const OTHER_OVERHEAD: &str = "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";

pub(super) struct RuntimeClass;

impl Plugin for RuntimeClass {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if attributes.creates(&Resource::PODS)
            && let Some(class) = class_of(attributes, tree)?
        {
            adopt(&mut tree["spec"], class.tree()).map_err(|cause| attributes.forbid(tree, &cause))?;
        }
        Ok(())
    }

    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        if !attributes.creates(&Resource::PODS) {
            return Ok(());
        }
        let (class, own) = (class_of(attributes, tree)?, &tree["spec"]["overhead"]);
        let cause = match class.as_ref().and_then(|class| class.tree().get("overhead")) {
            Some(overhead) if !is_same_overhead(own, overhead) => OTHER_OVERHEAD,
            None if !own.is_null() => {
                "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
            }
            _ => return Ok(()),
        };
        Err(attributes.forbid(tree, cause))
    }
}

fn class_of(attributes: &Attributes, pod: &Value) -> Result<Option<Object>, ApiError> {
    let Some(name) = pod["spec"]["runtimeClassName"].as_str() else { return Ok(None) };
    if let faults @ [_, ..] = &names::path_segment(name)[..] {
        return Err(ApiError::new(Reason::Unknown, format!("invalid resource name {name:?}: [{}]", faults.join(" "))));
    }
    let class = attributes.surroundings.store.get(&Resource::RUNTIME_CLASSES.key("", name));
    class.map(Some).ok_or_else(|| attributes.forbid(pod, &format!("pod rejected: RuntimeClass {name:?} not found")))
}

fn is_same_overhead(own: &Value, overhead: &Value) -> bool {
    quantities(own.entries()).eq(quantities(overhead["podFixed"].entries()))
}

fn adopt(spec: &mut Value, class: &Value) -> Result<(), String> {
    if let Some(overhead) = class.get("overhead") {
        if !spec["overhead"].is_null() && !is_same_overhead(&spec["overhead"], overhead) {
            return Err(OTHER_OVERHEAD.into());
        }
        spec.set("overhead", &overhead["podFixed"]);
    }
    let Some(scheduling) = class.get("scheduling") else { return Ok(()) };
    for (key, label) in scheduling["nodeSelector"].entries() {
        if let Some(own) = spec["nodeSelector"].get(key).filter(|own| *own != label) {
            let (label, own) = (label.text(), own.text());
            return Err(format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {label}; pod.spec.nodeSelector[{key}] = {own}"
            ));
        }
        spec["nodeSelector"].set(key, label);
    }
    let all = [spec["tolerations"].items(), scheduling["tolerations"].items()].concat();
    if all.len() > MOST_TOLERATIONS {
        return Err(format!("towtank merges at most {MOST_TOLERATIONS} tolerations with a RuntimeClass's"));
    }
    spec.set("tolerations", Some(without_redundant(&all)).filter(|merged| !merged.is_empty()));
    Ok(())
}

/// Each is compared with all the others.
const MOST_TOLERATIONS: usize = 1_000;

fn without_redundant(all: &[Value]) -> Vec<&Value> {
    let mut kept: Vec<&Value> = Vec::new();
    for (index, toleration) in all.iter().enumerate() {
        let later = all[index + 1..].iter().filter(|other| *other != toleration);
        if !kept.iter().copied().chain(later).any(|other| includes(Toleration(other), Toleration(toleration))) {
            kept.push(toleration);
        }
    }
    kept
}

fn includes(wide: Toleration, narrow: Toleration) -> bool {
    let takes_any_value = wide.operator() == "Exists";
    let lasts = |seconds| narrow.seconds().is_some_and(|own| own <= seconds);
    wide.0 == narrow.0
        || (wide.key() == narrow.key() || wide.key().is_empty() && takes_any_value)
            && (wide.effect() == narrow.effect() || wide.effect().is_empty())
            && (wide.effect() != "NoExecute" || wide.seconds().is_none_or(lasts))
            && (takes_any_value || narrow.operator() == "Equal" && narrow.value() == wide.value())
}
