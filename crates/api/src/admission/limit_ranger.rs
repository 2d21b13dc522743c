//! Gives containers their namespace's default resources, and keeps Pods and claims within its LimitRanges.

use towtank_model::resources::containers_total;
use towtank_model::views::Read;
use towtank_model::{ApiError, Map, Part, Quantity, Resource, Value, aggregate, value};

use super::{Action, Attributes, Plugin};
use crate::Request;

const ANNOTATION: &str = "kubernetes.io/limit-ranger";
const CONTAINERS: [(&str, &str); 2] = [("containers", "container"), ("initContainers", "init container")];

pub(super) struct LimitRanger;

impl Plugin for LimitRanger {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if sizes_pod(attributes) {
            for range in attributes.neighbours(&Resource::LIMIT_RANGES) {
                let limits = range.tree()["spec"]["limits"].items().iter();
                limits.filter(|limit| limit["type"] == "Container").for_each(|limit| give_defaults(tree, limit));
            }
        }
        Ok(())
    }

    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        let is_pod = sizes_pod(attributes);
        let is_leaving = !tree["metadata"]["deletionTimestamp"].is_null();
        if is_leaving || !is_pod && !attributes.writes(&Resource::PERSISTENT_VOLUME_CLAIMS) {
            return Ok(());
        }
        for range in attributes.neighbours(&Resource::LIMIT_RANGES) {
            let mut faults = Vec::new();
            for limit in range.tree()["spec"]["limits"].items() {
                for resources in measured_by(limit["type"].text(), is_pod, &tree["spec"]) {
                    faults.extend(breaches(limit, &resources, is_pod));
                }
            }
            if !faults.is_empty() {
                return Err(attributes.forbid(tree, &aggregate(faults)));
            }
        }
        Ok(())
    }
}

fn sizes_pod(attributes: &Attributes) -> bool {
    attributes.creates(&Resource::PODS) || matches!(attributes.action, Action::Update { part: Part::Resize, .. })
}

fn give_defaults(pod: &mut Value, limit: &Value) {
    let mut notes = Vec::new();
    for (list, role) in CONTAINERS {
        pod["spec"].edit(list, |containers| {
            containers.edit_items(|container| {
                for (side, defaults, noun) in
                    [("requests", "defaultRequest", "request"), ("limits", "default", "limit")]
                {
                    let given = fill_missing(&mut container["resources"], side, limit[defaults].entries());
                    if !given.is_empty() {
                        notes.push(format!("{} {noun} for {role} {}", given.join(", "), container["name"].text()));
                    }
                }
            });
        });
    }
    if !notes.is_empty() {
        pod["metadata"]["annotations"].set(ANNOTATION, format!("LimitRanger plugin set: {}", notes.join("; ")));
    }
}

/// Returns the names that were missing.
fn fill_missing<'a>(resources: &mut Value, side: &str, defaults: &'a Map) -> Vec<&'a str> {
    let missing: Vec<_> = defaults.iter().filter(|(name, _)| resources[side][name.as_str()].is_null()).collect();
    for (name, amount) in &missing {
        resources[side].set(name, *amount);
    }
    missing.into_iter().map(|(name, _)| name.as_str()).collect()
}

/// The requests and limits of each thing that a limit of this type is about.
fn measured_by(limit_type: &str, is_pod: bool, spec: &Value) -> Vec<Value> {
    match (limit_type, is_pod) {
        ("Container", true) => {
            let containers = CONTAINERS.iter().flat_map(|(list, _)| spec[*list].items());
            containers.map(|container| container["resources"].clone()).collect()
        }
        ("Pod", true) => vec![value!({"requests": pod_total(spec, "requests"), "limits": pod_total(spec, "limits")})],
        ("PersistentVolumeClaim", false) => vec![value!({"requests": &spec["resources"]["requests"]})],
        _ => Vec::new(),
    }
}

fn pod_total(spec: &Value, side: &str) -> Map {
    let mut total: Map = containers_total(spec, side).into_iter().map(|(name, sum)| (name, sum.into())).collect();
    for name in ["cpu", "memory"] {
        if let Some(whole) = spec["resources"][side].get(name) {
            total.insert(name, whole);
        }
    }
    total
}

fn breaches(limit: &Value, resources: &Value, is_pod: bool) -> Vec<String> {
    let (per, mut faults) = (limit["type"].text(), Vec::new());
    let amounts = |name: &str| {
        [("request", "requests"), ("limit", "limits")]
            .map(|(noun, side)| (noun, resources[side].get(name).map(Quantity::read)))
    };
    for (name, least) in limit["min"].entries() {
        let fault = beyond(amounts(name), |amount| amount < Quantity::read(least));
        faults.extend(fault.map(|fault| format!("minimum {name} usage per {per} is {}{fault}", least.text())));
    }
    for (name, most) in limit["max"].entries() {
        let [request, own_limit] = amounts(name);
        let sides = if is_pod { [own_limit, request] } else { [request, own_limit] };
        let fault = beyond(sides, |amount| amount > Quantity::read(most));
        faults.extend(fault.map(|fault| format!("maximum {name} usage per {per} is {}{fault}", most.text())));
    }
    for (name, most) in limit["maxLimitRequestRatio"].entries().iter().filter(|_| is_pod) {
        let fault = beyond_ratio(amounts(name), Quantity::read(most));
        let rule = |fault| format!("{name} max limit to request ratio per {per} is {}, but {fault}", most.text());
        faults.extend(fault.map(rule));
    }
    faults
}

/// A request and a limit, each after its noun.
type Sides = [(&'static str, Option<Quantity>); 2];

/// The first side must be given.
fn beyond(sides: Sides, is_beyond: impl Fn(Quantity) -> bool) -> Option<String> {
    if let (noun, None) = sides[0] {
        return Some(format!(".  No {noun} is specified"));
    }
    let (noun, amount) = sides.into_iter().find(|(_, amount)| amount.is_some_and(&is_beyond))?;
    Some(format!(", but {noun} is {}", amount?))
}

fn beyond_ratio(sides: Sides, most: Quantity) -> Option<String> {
    if let Some((noun, _)) = sides.iter().find(|(_, amount)| amount.is_none_or(Quantity::is_zero)) {
        return Some(format!("no {noun} is specified or {noun} is 0"));
    }
    let ratio = sides[1].1?.ratio_to(sides[0].1?);
    (ratio * 1000.0 > most.millis() as f64).then(|| format!("provided ratio is {ratio:.6}"))
}
