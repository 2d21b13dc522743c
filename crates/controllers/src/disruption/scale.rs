//! How many Pods the workloads behind a budget's Pods ask for.

use std::collections::BTreeMap;

use towtank_model::views::OwnerReference;
use towtank_model::{Object, Resource, Str};
use towtank_store::Mirror;

use super::coverage::Covered;
use crate::scale::ScalePaths;

/// The sum of their sizes, or why there is none. `consulted` gains the UID of each owner that the answer rests on.
pub fn expected_pods(covered: &Covered, cluster: &Mirror, consulted: &mut Vec<Str>) -> Result<i64, String> {
    let mut sizes = BTreeMap::new();
    for (uid, pods) in &covered.by_controller {
        let Some(pod) = pods.values().next() else { continue };
        let Some(reference) = pod.meta().controller() else { continue };
        consulted.push(uid.clone());
        match find(reference, pod, cluster) {
            Some(owner) => {
                let workload = deployment_of(owner, cluster, consulted).unwrap_or(owner);
                sizes.insert(workload.uid(), size(workload, cluster)?);
            }
            // An export that left the owner out is taken to hold all of its Pods.
            None if pod.meta().lacks_owner_by_import(uid) => _ = sizes.insert(uid, pods.values().map(|_| 1).sum()),
            None => return Err(format!("found no controllers for pod {:?}", pod.name())),
        }
    }
    Ok(sizes.into_values().fold(0, i64::saturating_add).clamp(0, i32::MAX.into()))
}

fn find<'a>(reference: OwnerReference, dependent: &Object, cluster: &'a Mirror) -> Option<&'a Object> {
    cluster.with_uid(reference.uid()).filter(|owner| owner.namespace() == dependent.namespace())
}

fn deployment_of<'a>(owner: &Object, cluster: &'a Mirror, consulted: &mut Vec<Str>) -> Option<&'a Object> {
    let reference = owner.meta().controller().filter(|_| *owner.resource() == Resource::REPLICA_SETS)?;
    consulted.push(reference.0["uid"].to_str());
    find(reference, owner, cluster).filter(|parent| *parent.resource() == Resource::DEPLOYMENTS)
}

fn size(workload: &Object, cluster: &Mirror) -> Result<i64, String> {
    let resource = workload.resource();
    let paths = ScalePaths::of(resource, cluster);
    let paths = paths.ok_or_else(|| format!("{resource} does not implement the scale subresource"))?;
    Ok(workload.tree().at_path(paths.desired).as_int().unwrap_or_default())
}
