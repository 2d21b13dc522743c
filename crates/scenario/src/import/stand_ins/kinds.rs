//! What each kind of stand-in needs in order to be content with its Pods.

use std::collections::BTreeSet;

use towtank_autoscaler::NODE_GROUP_LABEL;
use towtank_controllers::{JOB_FINALIZER, split_ordinal};
use towtank_model::selector::LabelSelector;
use towtank_model::views::{
    COMPLETION_INDEX, Meta, Node, POD_INDEX_LABEL, POD_NAME_LABEL, Pod, REVISION_LABEL, TEMPLATE_HASH_LABEL,
};
use towtank_model::{Key, Resource, Value, value};

use super::{Loaded, Orphans, STAND_IN_LABEL, is_live};

/// Labels that a controller sets on each Pod.
const OWN_LABELS: [&str; 5] =
    [REVISION_LABEL, "pod-template-generation", POD_NAME_LABEL, POD_INDEX_LABEL, COMPLETION_INDEX];

/// Fails with the reason why no stand-in would leave the Pods alone.
pub fn complete(
    owner: &mut Value,
    orphans: &Orphans,
    loaded: &Loaded,
    childless: &mut BTreeSet<Key>,
) -> Result<(), &'static str> {
    let (spec, size) = (&mut owner["spec"], orphans.live.len());
    spec["template"]["metadata"]["labels"].entries_mut().retain(|key, _| !OWN_LABELS.contains(&key));
    match orphans.owner.kind() {
        "DaemonSet" => daemon_set(spec, orphans, loaded),
        "StatefulSet" => stateful_set(spec, orphans, loaded)?,
        "Job" => {
            // An eviction counts as a failure, and nothing says how many the real Job would bear.
            let fields =
                value!({"parallelism": size, "completions": size, "backoffLimit": i32::MAX, "manualSelector": true});
            fields.entries().iter().for_each(|(field, value)| spec.set(field, value));
        }
        "ReplicationController" => {
            *spec =
                value!({"replicas": size, "selector": &spec["selector"]["matchLabels"], "template": &spec["template"]});
        }
        _ => {
            spec.set("replicas", size);
            join_deployment(owner, orphans, loaded, childless);
        }
    }
    Ok(())
}

/// Makes a Pod one that the stand-in selects and, for a Job, counts.
pub fn enlist(pod: &mut Value, owner: &Value) {
    pod["metadata"]["labels"].set(STAND_IN_LABEL, &owner["spec"]["template"]["metadata"]["labels"][STAND_IN_LABEL]);
    if owner["kind"] == "Job" && is_live(Pod(pod)) && !Pod(pod).meta().has_finalizer(JOB_FINALIZER) {
        pod["metadata"]["finalizers"].items_mut().push(JOB_FINALIZER.into());
    }
}

/// The controller overwrites a Pod's required node affinity, so the set's own is lost. In its place the stand-in avoids
/// the loaded Nodes that have no such Pod, and the groups in which none has.
fn daemon_set(spec: &mut Value, orphans: &Orphans, loaded: &Loaded) {
    spec.set("updateStrategy", value!({"type": "OnDelete"}));
    let pod = &mut spec["template"]["spec"];
    let served: BTreeSet<&str> = orphans.live.iter().map(|pod| daemons_node(*pod)).collect();
    let selector = LabelSelector::from_labels(pod["nodeSelector"].entries());
    let nodes = of_resource(loaded, Resource::NODES).map(|(_, node)| Node(node).meta());
    let (with, without): (Vec<Meta>, Vec<Meta>) =
        nodes.filter(|node| selector.matches(node.labels())).partition(|node| served.contains(node.name()));
    let avoided: BTreeSet<&str> = &groups_of(&without) - &groups_of(&with);
    let others =
        without.iter().filter(|node| node.labels().text(NODE_GROUP_LABEL).is_none_or(|group| !avoided.contains(group)));
    let not_in = |key: &str, values: Vec<&str>| value!({"key": key, "operator": "NotIn", "values": values});
    let mut term = Value::Null;
    others.for_each(|node| term["matchFields"].items_mut().push(not_in("metadata.name", vec![node.name()])));
    if !avoided.is_empty() {
        term.set("matchExpressions", vec![not_in(NODE_GROUP_LABEL, avoided.into_iter().collect())]);
    }
    let required = (!term.is_null()).then(|| value!({"nodeSelectorTerms": [term]}));
    pod["affinity"]["nodeAffinity"].set("requiredDuringSchedulingIgnoredDuringExecution", required);
}

/// A Pod that is still pending names its Node only in its affinity.
fn daemons_node(pod: Pod<'_>) -> &str {
    let required = &pod.spec().affinity()["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    let pinned = || required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0].text();
    Some(pod.node_name()).filter(|name| !name.is_empty()).unwrap_or_else(pinned)
}

fn groups_of<'a>(nodes: &[Meta<'a>]) -> BTreeSet<&'a str> {
    nodes.iter().filter_map(|node| node.labels().text(NODE_GROUP_LABEL)).collect()
}

fn of_resource<'a>(loaded: &'a Loaded, resource: Resource) -> impl Iterator<Item = (&'a Key, &'a Value)> {
    loaded
        .range::<Key, _>(resource.key("", "")..)
        .map(|(key, tree)| (*key, *tree))
        .take_while(move |(key, _)| key.resource == resource)
}

fn stateful_set(spec: &mut Value, orphans: &Orphans, loaded: &Loaded) -> Result<(), &'static str> {
    let numbered = orphans.live.iter().filter_map(|pod| split_ordinal(pod.meta().name()));
    let ordinals: BTreeSet<i64> =
        numbered.filter(|(stem, _)| *stem == orphans.owner.name()).map(|(_, ordinal)| ordinal).collect();
    let (first, size) = (ordinals.first().copied().unwrap_or(0), orphans.live.len());
    let (Some(model), true) = (orphans.live.last(), ordinals.into_iter().eq(first..first + size as i64)) else {
        return Err("a missing StatefulSet has no stand-in, as its Pods' numbers have gaps");
    };
    let claim_template = |volume: &Value| {
        let claim = volume["persistentVolumeClaim"]["claimName"].text();
        (claim == format!("{}-{}", volume["name"].text(), model.meta().name())).then(|| {
            let key = Resource::PERSISTENT_VOLUME_CLAIMS.key(model.meta().namespace(), claim);
            let unknown = || value!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
            let mut spec = loaded.get(&key).map_or_else(unknown, |claim| claim["spec"].clone());
            spec.remove("volumeName");
            value!({"metadata": {"name": &volume["name"]}, "spec": spec})
        })
    };
    spec.set("volumeClaimTemplates", model.spec().volumes().iter().filter_map(claim_template).collect::<Value>());
    spec.set("serviceName", &model.spec().0["subdomain"]);
    spec.set("replicas", size);
    spec.set("ordinals", value!({"start": first}));
    spec.set("podManagementPolicy", "Parallel");
    spec.set("updateStrategy", value!({"type": "OnDelete"}));
    Ok(())
}

/// The Deployments that came without any ReplicaSet.
pub fn childless_deployments(loaded: &Loaded) -> BTreeSet<Key> {
    let mut deployments: BTreeSet<Key> =
        of_resource(loaded, Resource::DEPLOYMENTS).map(|(key, _)| key.clone()).collect();
    for (key, set) in of_resource(loaded, Resource::REPLICA_SETS) {
        if let Some(owner) = Meta(&set["metadata"]).controller() {
            deployments.remove(&Resource::DEPLOYMENTS.key(&key.namespace, owner.name()));
        }
    }
    deployments
}

/// A Deployment starts Pods of its own unless one of its ReplicaSets has its template.
fn join_deployment(set: &mut Value, orphans: &Orphans, loaded: &Loaded, childless: &mut BTreeSet<Key>) {
    let labels = set["spec"]["template"]["metadata"]["labels"].clone();
    let hash = labels[TEMPLATE_HASH_LABEL].text();
    let Some(name) = orphans.owner.name().strip_suffix(hash).and_then(|stem| stem.strip_suffix('-')) else { return };
    let key = Resource::DEPLOYMENTS.key(&orphans.target.key.namespace, name);
    let Some(deployment) = loaded.get(&key) else { return };
    if childless.remove(&key) {
        let spec = &mut set["spec"];
        spec.set("selector", &deployment["spec"]["selector"]);
        spec["selector"]["matchLabels"].set(TEMPLATE_HASH_LABEL, hash);
        spec.set("template", &deployment["spec"]["template"]);
        spec["template"]["metadata"]["labels"].set(TEMPLATE_HASH_LABEL, hash);
    }
    let metadata = &mut set["metadata"];
    labels.entries().iter().for_each(|(key, value)| metadata["labels"].set(key, value));
    // A manifest has no UID yet, and adopts the set by its labels.
    if let Some(uid) = deployment["metadata"].get("uid") {
        let owner =
            value!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": uid, "controller": true});
        metadata.set("ownerReferences", vec![owner]);
    }
}
