//! Charges a write to its namespace's ResourceQuotas. The charges are committed with the object, each on condition
//! that its quota is unchanged, so racing writers cannot overdraw one. The quota controller gives back what is freed.

use std::collections::BTreeSet;

use towtank_model::ownership::{self, Owns, Writer};
use towtank_model::quota::Quota;
use towtank_model::schema::facts;
use towtank_model::views::{PodSpec, Read};
use towtank_model::{ApiError, Part, Quantity, Resource, Str, Value};
use towtank_store::Operation;

use super::{Action, Attributes};

pub(super) fn charges(attributes: &Attributes, tree: &Value) -> Result<Vec<Operation>, ApiError> {
    if attributes.key.namespace.is_empty() || !can_use_more(attributes, tree) {
        return Ok(Vec::new());
    }
    let mut charges = Vec::new();
    for current in attributes.neighbours(&Resource::RESOURCE_QUOTAS) {
        let charged = charge(attributes, tree, current.tree()).map_err(|cause| attributes.forbid(tree, &cause))?;
        charges.extend(charged.map(|tree| Operation::Update { current, tree }));
    }
    Ok(charges)
}

fn can_use_more(attributes: &Attributes, tree: &Value) -> bool {
    let Action::Update { old, part } = attributes.action else { return true };
    let is_terminating = |pod: &Value| !pod["spec"]["activeDeadlineSeconds"].is_null();
    match (attributes.key.resource.as_str(), part) {
        ("pods", Part::Main) => is_terminating(tree) != is_terminating(old),
        ("pods", Part::Resize) | ("services", Part::Main) | ("persistentvolumeclaims", _) => true,
        _ => false,
    }
}

/// The quota after the write, if that differs.
fn charge(attributes: &Attributes, tree: &Value, stored: &Value) -> Result<Option<Value>, String> {
    let (resource, now) = (&attributes.key.resource, attributes.surroundings.now);
    let (quota, name, status) = (Quota::enforced(stored), stored["metadata"]["name"].text(), &stored["status"]);
    let lines: Vec<&str> = quota.lines().filter(|(_, of)| *of == resource).map(|(line, _)| line.as_str()).collect();
    if lines.is_empty() || !quota.covers(resource, tree) {
        return Ok(None);
    }
    if let Some(missing) = unstated(&lines, PodSpec(&tree["spec"])) {
        return Err(format!("failed quota: {name}: must specify {missing}"));
    }
    if lines.iter().any(|line| status["used"][*line].is_null()) {
        return Err(format!("status unknown for quota: {name}, resources: {}", lines.join(",")));
    }
    let (before, is_reported) = match attributes.action {
        Action::Update { old, part } => (quota.usage(resource, old, now), part == Part::Status),
        _ => (Vec::new(), false),
    };
    let more = growth(quota.usage(resource, tree, now), &before);
    if !is_reported {
        check_room(&more, status).map_err(|shortfall| format!("exceeded quota: {name}, {shortfall}"))?;
    }
    Ok((!more.is_empty()).then(|| with_usage(attributes, stored, &more)))
}

type Amounts<'a> = Vec<(&'a Str, Quantity)>;

fn growth<'a>(after: Amounts<'a>, before: &Amounts) -> Amounts<'a> {
    let earlier = |line: &Str| before.iter().find(|(name, _)| *name == line).map(|(_, amount)| *amount);
    let changes = after.into_iter().map(|(line, amount)| (line, earlier(line).map_or(amount, |old| amount - old)));
    changes.filter(|(_, change)| *change > Quantity::default()).collect()
}

fn check_room(more: &Amounts, status: &Value) -> Result<(), String> {
    let read = |list: &str, line: &str| Quantity::read(&status[list][line]);
    let over: Vec<_> = more.iter().filter(|(line, amount)| read("used", line) + *amount > read("hard", line)).collect();
    if over.is_empty() {
        return Ok(());
    }
    let [requested, used, limited] = [None, Some("used"), Some("hard")].map(|list| {
        let amounts =
            over.iter().map(|(line, amount)| format!("{line}={}", list.map_or(*amount, |list| read(list, line))));
        amounts.collect::<Vec<_>>().join(",")
    });
    Err(format!("requested: {requested}, used: {used}, limited: {limited}"))
}

fn with_usage(attributes: &Attributes, stored: &Value, more: &Amounts) -> Value {
    let mut quota = stored.clone();
    for (line, amount) in more {
        quota["status"]["used"].set(line, Quantity::read(&stored["status"]["used"][line.as_str()]) + *amount);
    }
    let writer = Writer {
        manager: "kube-apiserver",
        api_version: "v1",
        subresource: "status",
        now: attributes.surroundings.now,
        ty: &facts().named("api.core.v1.ResourceQuota"),
        owns: Owns::OnlyStatus,
    };
    ownership::record_update(Some(stored), &mut quota, &writer);
    quota.share();
    quota
}

/// Where CPU or memory is limited, each container must say how much it takes, unless the Pod does so as a whole.
fn unstated(lines: &[&str], spec: PodSpec) -> Option<String> {
    let faults = lines.iter().filter_map(|line| {
        let (side, resource) = line.split_once('.').unwrap_or(("requests", line));
        if !matches!(resource, "cpu" | "memory") || !spec.requests().is_empty() || !spec.limits().is_empty() {
            return None;
        }
        let silent =
            spec.containers().chain(spec.init_containers()).filter(|one| one.0["resources"][side][resource].is_null());
        let names: BTreeSet<&str> = silent.map(|container| container.name()).collect();
        (!names.is_empty()).then(|| format!("{line} for: {}", Vec::from_iter(names).join(",")))
    });
    Some(faults.collect::<Vec<_>>().join("; ")).filter(|faults| !faults.is_empty())
}
