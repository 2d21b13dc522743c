//! The claims of one ordinal, and who owns them under the retention policy.

use towtank_model::views::{OwnerReference, PodSpec};
use towtank_model::{Key, Object, Part, Resource, Value, Write, value};

use super::view::StatefulSet;
use crate::edit::set_or_omit;
use crate::workload::controller_reference;

pub struct Storage<'a> {
    pub set: &'a Object,
    pub ordinal: i64,
    /// `None` until it is created.
    pub pod: Option<&'a Object>,
}

impl<'a> Storage<'a> {
    fn view(&self) -> StatefulSet<'a> {
        self.set.view()
    }

    /// Each template, with the key of its claim.
    pub fn claims(&self) -> impl Iterator<Item = (&'a Value, Key)> {
        self.view().claim_templates().iter().map(|template| {
            let name = format!("{}-{}", template["metadata"]["name"].text(), self.view().pod_name(self.ordinal));
            (template, Resource::PERSISTENT_VOLUME_CLAIMS.key(self.set.namespace(), &name))
        })
    }

    /// Puts the claims in front of a Pod's volumes, in place of those with their names.
    pub fn mount(&self, spec: &mut Value) {
        let claimed = self.claims().map(|(template, key)| {
            value!({"name": &template["metadata"]["name"], "persistentVolumeClaim": {"claimName": key.name}})
        });
        let mut volumes: Vec<Value> = Vec::new();
        for volume in claimed.chain(PodSpec(spec).volumes().iter().cloned()) {
            if volumes.iter().all(|earlier| earlier["name"] != volume["name"]) {
                volumes.push(volume);
            }
        }
        set_or_omit(spec, "volumes", volumes);
    }

    pub fn create(&self, template: &Value, key: &Key) -> Write {
        let mut tree = template.clone();
        let metadata = &mut tree["metadata"];
        metadata.set("name", &key.name);
        metadata.set("namespace", &key.namespace);
        for (name, label) in self.set.tree()["spec"]["selector"]["matchLabels"].entries() {
            metadata["labels"].set(name, label);
        }
        if let Some(owner) = self.rightful_owner() {
            metadata["ownerReferences"].items_mut().push(controller_reference(owner));
        }
        Write::Create { resource: Resource::PERSISTENT_VOLUME_CLAIMS, tree }
    }

    fn deletes(&self, when: &str) -> bool {
        self.view().retention()[when] == "Delete"
    }

    /// The object whose deletion takes the claims with it.
    fn rightful_owner(&self) -> Option<&'a Object> {
        if self.deletes("whenScaled") && !self.view().ordinals().contains(&self.ordinal) {
            return self.pod;
        }
        self.deletes("whenDeleted").then_some(self.set)
    }

    fn names_pod(&self, owner: OwnerReference) -> bool {
        owner.kind() == "Pod" && owner.name() == self.view().pod_name(self.ordinal)
    }

    fn names_ours(&self, owner: OwnerReference) -> bool {
        self.names_pod(owner) || owner.kind() == "StatefulSet" && owner.name() == self.set.name()
    }

    /// The claim goes with an earlier Pod of this name, and the garbage collector has not got to it yet.
    pub fn is_doomed(&self, claim: &Object) -> bool {
        self.deletes("whenScaled") && claim.meta().owners().any(|owner| self.names_pod(owner))
    }

    /// Another controller has the claim, so a policy that would delete it is ignored.
    pub fn is_contested(&self, claim: &Object) -> bool {
        (self.deletes("whenScaled") || self.deletes("whenDeleted"))
            && claim.meta().controller().is_some_and(|controller| !self.names_ours(controller))
    }

    pub fn apply_retention(&self, claim: &Object) -> Option<Write> {
        let is_present = |uid| uid == self.set.uid() || self.pod.is_some_and(|pod| pod.uid() == uid);
        if claim.meta().owners().any(|owner| self.names_ours(owner) && !is_present(owner.uid())) {
            return None;
        }
        let rightful = self.rightful_owner().filter(|_| !self.is_contested(claim)).map(controller_reference);
        let (ours, others): (Vec<_>, Vec<_>) = claim.meta().owners().partition(|owner| self.names_ours(*owner));
        if ours.iter().map(|owner| owner.0).eq(&rightful) {
            return None;
        }
        let owners: Value = others.into_iter().map(|owner| owner.0.clone()).chain(rightful).collect();
        Some(Write::update(claim, Part::Main, |tree| set_or_omit(&mut tree["metadata"], "ownerReferences", owners)))
    }
}
