//! Reads groups' limits from the status ConfigMap of the autoscaler that ran in the exported cluster.

use towtank_model::Value;
use towtank_model::codec::yaml;
use towtank_model::views::ZONE_LABEL;

use super::Recognised;
use super::recognise::pool_of;
use crate::Import;
use crate::nodes::MOST_NODES;

/// One auto scaling group, managed instance group or scale set.
struct Listed {
    name: String,
    min: usize,
    max: usize,
}

/// A group that stands for several of the cloud's, one for each zone, gets the sum of their limits.
pub fn find(groups: &mut [Recognised], import: &Import) {
    let is_status =
        |tree: &&Value| tree["kind"] == "ConfigMap" && tree["metadata"]["name"] == "cluster-autoscaler-status";
    let Some(status) = import.trees().filter(is_status).last().map(|tree| tree["data"]["status"].text()) else {
        return;
    };
    let listed = from_yaml(status).unwrap_or_else(|| from_text(status));
    for Listed { name, min, max } in listed.into_iter().filter(|listed| listed.min <= listed.max) {
        let candidates = groups.iter_mut().filter_map(|group| Some((resemblance(group, &name)?, group)));
        if let Some((_, group)) = candidates.max_by_key(|(resemblance, _)| *resemblance) {
            let (least, most) = group.known_limits.unwrap_or_default();
            let sum = |earlier: usize, more: usize| earlier.saturating_add(more).min(MOST_NODES);
            group.known_limits = Some((sum(least, min), sum(most, max)));
        }
    }
}

fn from_yaml(status: &str) -> Option<Vec<Listed>> {
    let read = |group: &Value| {
        let size = |field: &str| usize::try_from(group["health"][field].as_int().unwrap_or(0)).ok();
        Some(Listed { name: group["name"].as_str()?.into(), min: size("minSize")?, max: size("maxSize")? })
    };
    Some(yaml::decode_text(status).ok()?.value.get("nodeGroups")?.items().iter().filter_map(read).collect())
}

/// Before 1.30: `Name: a`, then `Health: Healthy (ready=1 cloudProviderTarget=1 (minSize=1, maxSize=5))`.
fn from_text(status: &str) -> Vec<Listed> {
    let read = |section: &str| {
        let size =
            |mark| section.split_once(mark)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
        Some(Listed { name: section.split_whitespace().next()?.into(), min: size("minSize=")?, max: size("maxSize=")? })
    };
    status.split("Name:").skip(1).filter_map(read).collect()
}

/// GKE and AKS name Nodes after their cloud's group. Failing that, the longest pool name inside the cloud's name wins.
fn resemblance(group: &Recognised, listed: &str) -> Option<usize> {
    let (place, name) = listed.rsplit_once('/').unwrap_or(("", listed));
    let stem = name.strip_suffix("grp").or(name.ends_with("vmss").then_some(name));
    if name == group.name || stem.is_some_and(|stem| group.members.iter().any(|node| node.name().starts_with(stem))) {
        return Some(usize::MAX);
    }
    let node = group.members[0];
    let is_elsewhere =
        node.labels().text(ZONE_LABEL).is_some_and(|zone| place.contains("/zones/") && !place.contains(zone));
    let pool = pool_of(node)?.name;
    (!is_elsewhere && is_named_after(name, pool)).then_some(pool.len())
}

/// Only an ID may follow the pool's name, or the limits of an empty `web-large` would be added to those of `web`.
fn is_named_after(name: &str, pool: &str) -> bool {
    let is_id = |word: &str| {
        word.starts_with("NodeGroup") || word.len() >= 8 && word.chars().all(|digit| digit.is_ascii_hexdigit())
    };
    let name = format!("-{name}");
    let after_pool = name.rsplit_once(&format!("-{pool}-")).and_then(|(_, rest)| rest.split('-').next());
    after_pool.is_some_and(is_id)
}
