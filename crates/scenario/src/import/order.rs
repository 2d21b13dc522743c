//! Puts objects into an order in which each finds what it needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Summary;
use super::resolve::Resolved;

/// What admission looks up when a Pod is created. Pods come after every other kind.
const NEEDED_FIRST: [&str; 6] =
    ["PriorityClass", "RuntimeClass", "StorageClass", "ServiceAccount", "LimitRange", "ResourceQuota"];

/// Real chains of owners have three or four links. The bound ends the search where owners form a circle.
const LONGEST_CHAIN: usize = 8;

/// Namespaces, then exports with owners before what they own, then manifests. Equals keep the order of the files.
pub fn sorted(objects: Vec<Resolved>, summary: &mut Summary) -> Vec<Resolved> {
    let objects = without_repeated_exports(objects, summary);
    let mut objects: Vec<(usize, Resolved)> = depths(&objects).into_iter().zip(objects).collect();
    objects.sort_by_cached_key(|(depth, Resolved { entry, .. })| {
        let rank = NEEDED_FIRST.iter().position(|kind| *kind == entry.kind()).unwrap_or(NEEDED_FIRST.len());
        (entry.kind() != "Namespace", !entry.is_export(), *depth, rank, entry.kind() == "Pod")
    });
    objects.into_iter().map(|(_, object)| object).collect()
}

/// Of two exports with one name the later stays. Of two objects with one UID the earlier keeps it.
fn without_repeated_exports(objects: Vec<Resolved>, summary: &mut Summary) -> Vec<Resolved> {
    let mut keys = FxHashSet::default();
    let mut latest = Vec::new();
    for object in objects.into_iter().rev() {
        if object.entry.is_export() && !keys.insert(object.target.key.clone()) {
            summary.skipped.add("exported twice, and the later copy is loaded", &object.entry);
        } else {
            latest.push(object);
        }
    }
    latest.reverse();
    let mut holders = FxHashMap::default();
    for Resolved { entry, target } in &mut latest {
        let uid = entry.tree["metadata"]["uid"].to_str();
        let holder = holders.entry(uid).or_insert_with(|| target.key.clone());
        if entry.is_export() && *holder != target.key {
            summary.changed.add("has another object's UID, so it is loaded as a manifest", &*entry);
            entry.tree["metadata"]
                .entries_mut()
                .retain(|field, _| !matches!(field, "uid" | "resourceVersion" | "managedFields"));
        }
    }
    latest
}

/// How many owners stand above each export.
fn depths(objects: &[Resolved]) -> Vec<usize> {
    let exports = || objects.iter().map(|object| &object.entry).enumerate().filter(|(_, entry)| entry.is_export());
    let by_uid: FxHashMap<&str, usize> = exports().map(|(index, entry)| (entry.meta().uid(), index)).collect();
    let owners = exports().flat_map(|(index, entry)| entry.meta().owners().map(move |owner| (index, owner.uid())));
    let links: Vec<(usize, usize)> = owners.filter_map(|(owned, uid)| Some((owned, *by_uid.get(uid)?))).collect();
    let mut depths = vec![0; objects.len()];
    for _ in 0..LONGEST_CHAIN {
        for &(owned, owner) in &links {
            depths[owned] = depths[owned].max(depths[owner] + 1);
        }
    }
    depths
}
