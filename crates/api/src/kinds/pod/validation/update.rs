//! The few things in a Pod's spec that may change.

use rustc_hash::FxHashSet;
use towtank_model::Value;
use towtank_model::schema::FieldPath;

use crate::kinds::check::{Field, Seen};
use crate::kinds::pod::prepare::REQUIRED;

const RULE: &str = "pod updates may not change fields other than `spec.containers[*].image`,\
    `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing \
    tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

pub(super) fn check(spec: Field, old: &Value) {
    if *spec == *old {
        return;
    }
    // The new spec with each allowed change undone, which must then be the old one.
    let mut rest = spec.value.clone();
    for list in ["containers", "initContainers"] {
        if spec[list].items().len() != old[list].items().len() {
            return spec.at(list).forbidden("pod updates may not add or remove containers");
        }
        let mut images = old[list].items().iter().map(|container| &container["image"]);
        rest.edit(list, |containers| containers.edit_items(|container| container.set("image", images.next())));
    }
    if !check_deadline(spec.at("activeDeadlineSeconds"), old["activeDeadlineSeconds"].as_int()) {
        return;
    }
    check_tolerations(spec.at("tolerations"), &old["tolerations"]);
    check_scheduling_gates(spec.at("schedulingGates"), &old["schedulingGates"]);
    for name in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        rest.set(name, &old[name]);
    }
    if !old["schedulingGates"].is_null() {
        check_narrowed_placement(spec, old);
        rest.set("nodeSelector", &old["nodeSelector"]);
        rest["affinity"].set("nodeAffinity", &old["affinity"]["nodeAffinity"]);
        if rest["affinity"].is_zero() && old["affinity"].is_zero() {
            rest.set("affinity", &old["affinity"]);
        }
    }
    if let Some(change) = first_change(&rest, old, &FieldPath::Root.field("spec")) {
        spec.forbidden(format_args!("{RULE}\n{change}"));
    }
}

/// Kubernetes prints a diff of its own structs here.
fn first_change(new: &Value, old: &Value, path: &FieldPath) -> Option<String> {
    match (new, old) {
        _ if new == old => None,
        (Value::Map(ours), Value::Map(theirs)) => {
            let mut keys = ours.keys().chain(theirs.keys());
            keys.find_map(|key| first_change(&new[key.as_str()], &old[key.as_str()], &path.field(key)))
        }
        (Value::List(ours), Value::List(theirs)) if ours.len() == theirs.len() => {
            (0..ours.len()).find_map(|index| first_change(&ours[index], &theirs[index], &path.index(index)))
        }
        // One amount can be written in several ways.
        _ if is_same_amount(new, old, path) => None,
        _ => Some(format!("- {path}: {old}\n+ {path}: {new}")),
    }
}

fn is_same_amount(new: &Value, old: &Value, path: &FieldPath) -> bool {
    let is_amount = matches!(path, FieldPath::Field(FieldPath::Field(_, "limits" | "requests" | "overhead"), _));
    let [new, old] = [new, old].map(|amount| amount.text().parse::<towtank_model::Quantity>().ok());
    is_amount && new.zip(old).is_some_and(|(new, old)| new.cmp(&old).is_eq())
}

/// Says whether the other fields are still worth a look.
fn check_deadline(deadline: Field, old: Option<i64>) -> bool {
    match (deadline.as_int(), old) {
        (Some(new), _) if !(0..=i32::MAX.into()).contains(&new) => _ = deadline.between(0, i32::MAX.into()),
        (Some(new), Some(old)) if new > old => deadline.invalid("must be less than or equal to previous value"),
        (None, Some(_)) => {
            deadline.invalid("must not update from a positive integer to nil value");
            return true;
        }
        _ => return true,
    }
    false
}

fn check_tolerations(tolerations: Field, old: &Value) {
    fn identity(toleration: &Value) -> [&str; 4] {
        ["key", "operator", "value", "effect"].map(|name| toleration[name].text())
    }
    let kept: FxHashSet<_> = tolerations.items().iter().map(identity).collect();
    if !old.items().iter().all(|earlier| kept.contains(&identity(earlier))) {
        tolerations.forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
}

fn check_scheduling_gates(gates: Field, old: &Value) {
    let known: Seen = old.items().iter().map(|gate| gate["name"].text()).collect();
    for gate in gates.each_item().filter(|gate| !known.contains(gate["name"].text())) {
        let name = gate.at("name");
        name.forbidden(format_args!("only deletion is allowed, but found new scheduling gate '{}'", name.text()));
    }
}

/// A gated Pod's choice of Nodes may shrink.
fn check_narrowed_placement(spec: Field, old: &Value) {
    let selector = spec.at("nodeSelector");
    if old["nodeSelector"].entries().iter().any(|(key, label)| selector[key.as_str()] != *label) {
        selector.invalid("only additions to spec.nodeSelector are allowed (no mutations or deletions)");
    }
    let affinity = spec.down("affinity.nodeAffinity");
    let required = affinity.at(REQUIRED);
    let terms = required.at("nodeSelectorTerms");
    let earlier = old["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items();
    if !earlier.is_empty() && earlier.len() != terms.items().len() {
        return terms.invalid("no additions/deletions to non-empty NodeSelectorTerms list are allowed");
    }
    for (term, before) in terms.each_item().zip(earlier) {
        let extends = |list: &str| term[list].items().starts_with(before[list].items());
        // An empty term matches no Node, so anything added would widen it.
        let is_narrower = extends("matchExpressions") && extends("matchFields") && term.is_zero() == before.is_zero();
        term.must(is_narrower, "only additions are allowed (no mutations or deletions)");
    }
}
