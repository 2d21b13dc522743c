//! Holds Pods to the Pod Security Standard that their Namespace's labels name.

mod baseline;
mod controls;
mod policy;
mod restricted;
mod subject;

use std::collections::BTreeMap;

use controls::violations;
use policy::{Level, PREFIX, Policy, Standard};
use rustc_hash::FxHashSet;
use subject::{joined, plural};
use towtank_model::{ApiError, Object, Part, Resource, Value, aggregate};

use super::{Action, Attributes, Plugin};
use crate::Request;

/// How many existing Pods are tried against a new standard.
const MOST_PODS_CHECKED: usize = 3_000;

pub(super) struct PodSecurity;

impl Plugin for PodSecurity {
    fn validate(&self, attributes: &Attributes, tree: &Value, request: &mut Request) -> Result<(), ApiError> {
        let template = match (attributes.key.resource.as_str(), attributes.action) {
            (_, Action::Delete | Action::Update { part: Part::Status | Part::Finalize, .. }) => return Ok(()),
            ("namespaces", _) => return review_labels(attributes, tree, request),
            ("pods", _) => return review_pod(attributes, tree, request),
            ("podtemplates", _) => &tree["template"],
            ("cronjobs.batch", _) => &tree["spec"]["jobTemplate"]["spec"]["template"],
            (
                "daemonsets.apps"
                | "deployments.apps"
                | "jobs.batch"
                | "replicasets.apps"
                | "replicationcontrollers"
                | "statefulsets.apps",
                _,
            ) if !attributes.is_scaling => &tree["spec"]["template"],
            _ => return Ok(()),
        };
        let policy = policy_around(attributes);
        audit(attributes, &policy, template, request);
        warn(&policy, template, request);
        Ok(())
    }
}

fn policy_of(namespace: &Value) -> Policy {
    Policy::of(namespace["metadata"]["labels"].entries())
}

fn policy_around(attributes: &Attributes) -> Policy {
    let namespace = attributes.surroundings.store.get(&Resource::NAMESPACES.key("", &attributes.key.namespace));
    policy_of(namespace.as_ref().map_or(&Value::Null, Object::tree))
}

/// The standard's name and all that the Pod does against it.
fn charge_sheet(standard: Standard, pod: &Value) -> Option<String> {
    let found = violations(standard, pod);
    let lines = found.iter().map(|(reason, detail)| format!("{reason} ({detail})"));
    (!found.is_empty()).then(|| format!("PodSecurity \"{standard}\": {}", joined(lines)))
}

fn review_pod(attributes: &Attributes, pod: &Value, request: &mut Request) -> Result<(), ApiError> {
    let policy = policy_around(attributes);
    let is_open = [policy.enforce, policy.audit, policy.warn].iter().all(|mode| mode.level == Level::Privileged);
    if !is_open && matches!(attributes.action, Action::Update { old, .. } if images(old).eq(images(pod))) {
        return Ok(());
    }
    if attributes.is_audited {
        let enforced = if is_open { "privileged:latest".into() } else { policy.enforce.to_string() };
        annotate(request, "enforce-policy", &enforced);
    }
    audit(attributes, &policy, pod, request);
    if let Some(charges) = charge_sheet(policy.enforce, pod) {
        return Err(attributes.forbid(pod, &format!("violates {charges}")));
    }
    warn(&policy, pod, request);
    Ok(())
}

/// A Pod that predates its Namespace's standard can still be updated, as long as it runs nothing new.
fn images(pod: &Value) -> impl Iterator<Item = &Value> {
    subject::containers(&pod["spec"]).map(|container| &container["image"])
}

fn annotate(request: &mut Request, name: &str, text: &str) {
    request.annotations.add(&format!("{PREFIX}{name}"), text);
}

fn audit(attributes: &Attributes, policy: &Policy, pod: &Value, request: &mut Request) {
    if !attributes.is_audited {
        return;
    }
    if !policy.faults.is_empty() {
        let faults = policy.faults.iter().map(|fault| format!("{}: {}", fault.field, fault.message));
        annotate(request, "error", &format!("Failed to parse policy: {}", aggregate(faults)));
    }
    if let Some(charges) = charge_sheet(policy.audit, pod) {
        annotate(request, "audit-violations", &format!("would violate {charges}"));
    }
}

fn warn(policy: &Policy, pod: &Value, request: &mut Request) {
    if request.wants_warnings {
        request.warn(charge_sheet(policy.warn, pod).map(|charges| format!("would violate {charges}")));
    }
}

fn review_labels(attributes: &Attributes, namespace: &Value, request: &mut Request) -> Result<(), ApiError> {
    let old = if let Action::Update { old, .. } = attributes.action { old } else { &Value::Null };
    let (new, old) = (policy_of(namespace), policy_of(old));
    if !new.faults.is_empty() && new.faults != old.faults {
        return Err(ApiError::invalid("", "Namespace", &attributes.key.name, &new.faults));
    }
    let may_be_stricter = new.enforce.release != old.enforce.release || new.enforce.level > old.enforce.level;
    if may_be_stricter && new.enforce.level != Level::Privileged && request.wants_warnings {
        request.warn(warnings_of_existing_pods(attributes, new.enforce));
    }
    Ok(())
}

fn warnings_of_existing_pods(attributes: &Attributes, standard: Standard) -> Vec<String> {
    let (namespace, snapshot) = (&attributes.key.name, attributes.surroundings.store.snapshot(&Resource::PODS));
    // One Pod of each controller comes first, as the rest are likely the same.
    let mut controllers = FxHashSet::default();
    let (distinct, replicas): (Vec<&Object>, Vec<&Object>) = (snapshot.list(namespace))
        .partition(|pod| pod.meta().controller().is_none_or(|owner| controllers.insert(owner.uid())));
    let mut names_by_reasons = BTreeMap::<String, Vec<&str>>::new();
    for pod in distinct.iter().chain(&replicas).take(MOST_PODS_CHECKED) {
        let reasons = joined(violations(standard, pod.tree()).iter().map(|(reason, _)| reason));
        if !reasons.is_empty() {
            names_by_reasons.entry(reasons).or_default().push(pod.name());
        }
    }
    let mut lines: Vec<String> = names_by_reasons.iter().map(|(reasons, names)| summarize(names, reasons)).collect();
    lines.sort();
    let total = distinct.len() + replicas.len();
    let cut_short = (total > MOST_PODS_CHECKED).then(|| {
        format!(
            "new PodSecurity enforce level only checked against the first {MOST_PODS_CHECKED} of {total} existing pods"
        )
    });
    let heading = (!lines.is_empty()).then(|| {
        format!("existing pods in namespace \"{namespace}\" violate the new PodSecurity enforce level \"{standard}\"")
    });
    cut_short.into_iter().chain(heading).chain(lines).collect()
}

fn summarize(names: &[&str], reasons: &str) -> String {
    let first = names.iter().min().unwrap_or(&"");
    match names.len() - 1 {
        0 => format!("{first}: {reasons}"),
        others => format!("{first} (and {others} other {}): {reasons}", plural("pod", others)),
    }
}
