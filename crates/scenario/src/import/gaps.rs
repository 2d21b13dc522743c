//! Makes up for what an import leaves out: Namespaces, owners, and what new Pods need in order to be admitted.

use std::collections::{BTreeMap, BTreeSet};

use towtank_api::Target;
use towtank_controllers::{ABSENT_NODE_ANNOTATION, mark_if_unready};
use towtank_model::views::storage::Claim;
use towtank_model::views::{ABSENT_OWNERS_ANNOTATION, OwnerReference, Pod};
use towtank_model::volumes::{PodClaim, claims_of};
use towtank_model::{ApiError, Key, Object, Resource, Value, value};

use super::load::Loader;
use super::resolve::Resolved;

impl Loader<'_> {
    /// Returns whether the object had to be made.
    async fn make(&self, key: &Key, mut tree: Value) -> Result<bool, ApiError> {
        if self.api.store().get(key).is_some() {
            return Ok(false);
        }
        tree["metadata"].set("name", &key.name);
        self.api.create(&mut self.request(key), &self.api.target(key.clone())?, tree).await.map(|_| true)
    }

    pub async fn make_namespace(&mut self, name: &str) -> Result<(), ApiError> {
        if !name.is_empty() && self.make(&Resource::NAMESPACES.key("", name), value!({})).await? {
            self.summary.made.add("a Namespace that holds objects and was not among them", name);
        }
        Ok(())
    }

    /// Its controller would make it, but has not run yet.
    pub async fn make_default_account(&self, namespace: &str) -> Result<(), ApiError> {
        self.make(&Resource::SERVICE_ACCOUNTS.key(namespace, "default"), value!({})).await.map(drop)
    }

    /// Owners are loaded first, so one that is not in the cluster by now never will be.
    pub fn mark_absent_owners(&mut self, Resolved { entry, target }: &mut Resolved) {
        let absent = entry.meta().owners().filter(|owner| !self.has_owner(*owner, &target.key.namespace));
        let (uids, kinds): (Vec<&str>, BTreeSet<&str>) = absent.map(|owner| (owner.uid(), owner.kind())).unzip();
        let uids = uids.join(",");
        if uids == entry.meta().annotations().text(ABSENT_OWNERS_ANNOTATION).unwrap_or_default() {
            return;
        }
        for kind in kinds {
            self.summary.changed.add(format!("kept although its owning {kind} was not loaded"), &*entry);
        }
        entry.tree["metadata"]["annotations"].set(ABSENT_OWNERS_ANNOTATION, Some(uids).filter(|uids| !uids.is_empty()));
    }

    /// Keeps Pods in place whose Node is not Ready or was left out.
    pub fn mark_lost_nodes(&mut self, Resolved { entry, target }: &mut Resolved) {
        if target.key.resource == Resource::NODES && mark_if_unready(&mut entry.tree) {
            self.summary.changed.add("not Ready, and left so with its taints and Pods", &*entry);
        } else if target.key.resource == Resource::PODS {
            let node = Resource::NODES.key("", Pod(&entry.tree).node_name());
            let absent = (!node.name.is_empty() && self.api.store().get(&node).is_none()).then_some(node.name);
            if absent.is_some() || entry.meta().annotations().contains(ABSENT_NODE_ANNOTATION) {
                entry.tree["metadata"]["annotations"].set(ABSENT_NODE_ANNOTATION, absent);
            }
        }
    }

    fn has_owner(&self, owner: OwnerReference, namespace: &str) -> bool {
        let catalog = self.api.catalog();
        let target = catalog
            .by_kind(owner.api_version(), owner.kind())
            .map(|served| Target::new(served, namespace, owner.name()));
        target.and_then(|target| self.api.store().get(&target.key)).is_some_and(|object| object.uid() == owner.uid())
    }

    /// Most exports hold workloads without their ServiceAccounts and PriorityClasses. One that does hold those kinds,
    /// as shown by an object that every cluster has, is believed: what it lacks was lacking in the cluster too.
    pub async fn complete_exports(&mut self) {
        let restored = std::mem::take(&mut self.restored);
        let keys: BTreeSet<&Key> = restored.iter().map(Object::key).collect();
        for (key, tree) in needs(&restored) {
            let is_account = key.resource == Resource::SERVICE_ACCOUNTS;
            let (kind, witness) =
                if is_account { ("ServiceAccount", "default") } else { ("PriorityClass", "system-node-critical") };
            if keys.contains(&key.resource.key(&key.namespace, witness)) {
                continue;
            }
            match self.make(&key, tree).await {
                Ok(true) => {
                    self.summary.made.add(format!("a {kind} that exported workloads need for new Pods"), &key.name)
                }
                Ok(false) => {}
                Err(error) => self.summary.warnings.add(format!("a missing {kind} could not be made: {error}"), &key),
            }
        }
        restored.iter().filter(|object| *object.resource() == Resource::PODS).for_each(|pod| self.warn_about(pod));
    }

    fn warn_about(&mut self, pod: &Object) {
        let (store, node) = (self.api.store(), pod.view::<Pod>().node_name());
        if !node.is_empty() && store.get(&Resource::NODES.key("", node)).is_none() {
            self.summary.warnings.add("a Pod is on a Node that was not loaded", pod.key());
        }
        let lacks_storage = |claim: PodClaim| match store.get(&claim.key) {
            Some(claim) => {
                let volume = claim.view::<Claim>().volume_name();
                !volume.is_empty() && store.get(&Resource::PERSISTENT_VOLUMES.key("", volume)).is_none()
            }
            None => !claim.is_ephemeral,
        };
        if claims_of(pod.view()).any(lacks_storage) {
            let reason = "a Pod's claim or its volume was not loaded, and no Pod that uses it can be scheduled";
            self.summary.warnings.add(reason, pod.key());
        }
        let absent_set = pod
            .meta()
            .controller()
            .filter(|owner| owner.kind() == "ReplicaSet" && !self.has_owner(*owner, pod.namespace()));
        let deployment = absent_set.and_then(|set| set.name().rsplit_once('-')).map(|(name, _hash)| name);
        if deployment.is_some_and(|name| store.get(&Resource::DEPLOYMENTS.key(pod.namespace(), name)).is_some()) {
            let reason = "a Pod's Deployment was loaded without its ReplicaSet, and will start other Pods beside it";
            self.summary.warnings.add(reason, pod.key());
        }
    }
}

/// The ServiceAccounts and PriorityClasses that Pod templates name. A class's value is read off the Pods that have it.
fn needs(objects: &[Object]) -> BTreeMap<Key, Value> {
    let pods = objects.iter().filter(|object| *object.resource() == Resource::PODS).map(|pod| &pod.tree()["spec"]);
    let examples: BTreeMap<&str, &Value> = pods.map(|spec| (spec["priorityClassName"].text(), spec)).collect();
    let mut needs = BTreeMap::new();
    for object in objects {
        let spec = &object.tree()["spec"];
        let spec = &spec.get("jobTemplate").map_or(spec, |job| &job["spec"])["template"]["spec"];
        let (account, class) = (spec["serviceAccountName"].text(), spec["priorityClassName"].text());
        if !matches!(account, "" | "default") && !object.namespace().is_empty() {
            needs.insert(Resource::SERVICE_ACCOUNTS.key(object.namespace(), account), value!({}));
        }
        if !class.is_empty() {
            let example = examples.get(class).copied().unwrap_or(spec);
            let mut tree = value!({"value": example["priority"].as_int().unwrap_or(0)});
            tree.set("preemptionPolicy", &example["preemptionPolicy"]);
            needs.insert(Resource::PRIORITY_CLASSES.key("", class), tree);
        }
    }
    needs
}
