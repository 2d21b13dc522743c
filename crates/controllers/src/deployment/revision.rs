//! One of a Deployment's ReplicaSets, as a step wants it to be, and the annotations that number it.

use towtank_model::views::{LAST_APPLIED_ANNOTATION, Meta, TEMPLATE_HASH_LABEL};
use towtank_model::{Object, Part, Resource, Value, Write, value};

use super::view::Deployment;
use crate::edit::{set_or_omit, update_if_changed};
use crate::replica_set::ReplicaSet;
use crate::workload::{controller_reference, template_hash};

pub const REVISION: &str = "deployment.kubernetes.io/revision";
pub const ROLL_BACK_TO: &str = "deprecated.deployment.rollback.to";
const EARLIER_REVISIONS: &str = "deployment.kubernetes.io/revision-history";
const DESIRED_REPLICAS: &str = "deployment.kubernetes.io/desired-replicas";
const MOST_REPLICAS: &str = "deployment.kubernetes.io/max-replicas";

const LONGEST_HISTORY: usize = 2000;
const LONGEST_NAME: usize = 253;

/// Whether an annotation travels with a revision, between the Deployment and its ReplicaSet.
fn travels(annotation: &str) -> bool {
    ![REVISION, ROLL_BACK_TO, EARLIER_REVISIONS, DESIRED_REPLICAS, MOST_REPLICAS, LAST_APPLIED_ANNOTATION]
        .contains(&annotation)
}

pub struct Revision<'a> {
    /// `None` until it is created.
    pub stored: Option<&'a Object>,
    tree: Value,
}

impl<'a> Revision<'a> {
    pub fn of(stored: &'a Object) -> Self {
        Revision { stored: Some(stored), tree: stored.tree().clone() }
    }

    /// An empty ReplicaSet for the Deployment's present template.
    pub fn draft(owner: &Object) -> Self {
        let deployment: Deployment = owner.view();
        let hash = template_hash(deployment.template(), deployment.status().collisions());
        let (mut template, mut selector) = (deployment.template().clone(), deployment.selector().clone());
        template["metadata"]["labels"].set(TEMPLATE_HASH_LABEL, &hash);
        selector["matchLabels"].set(TEMPLATE_HASH_LABEL, &hash);
        let stem: String = owner.name().chars().take(LONGEST_NAME - 1 - hash.len()).collect();
        let metadata = value!({
            "name": format!("{stem}-{hash}"),
            "namespace": owner.namespace(),
            "labels": &template["metadata"]["labels"],
            "ownerReferences": [controller_reference(owner)],
        });
        let tree = value!({"metadata": metadata, "spec": {"selector": selector, "template": template}});
        let mut draft = Revision { stored: None, tree };
        draft.size_for(deployment, 0);
        draft
    }

    pub fn set(&self) -> ReplicaSet<'_> {
        ReplicaSet(&self.tree)
    }

    pub fn name(&self) -> &str {
        self.set().meta().name()
    }

    pub fn size(&self) -> i64 {
        self.set().size()
    }

    /// Its template without the hash label, so one that another cluster hashed is still recognised.
    pub fn template(&self) -> Value {
        unhashed(self.set().template().0)
    }

    pub fn runs(&self, template: &Value) -> bool {
        self.set().template().0["spec"] == template["spec"] && self.template() == unhashed(template)
    }

    /// Zero if it has none.
    pub fn number(&self) -> i64 {
        self.annotation(REVISION).and_then(|number| number.parse().ok()).unwrap_or_default()
    }

    /// The Deployment's `replicas` when this was last sized.
    pub fn sized_for(&self) -> Option<i64> {
        self.count(DESIRED_REPLICAS)
    }

    /// The same, with the surge.
    pub fn share_of(&self) -> Option<i64> {
        self.count(MOST_REPLICAS)
    }

    fn count(&self, annotation: &str) -> Option<i64> {
        self.annotation(annotation)?.parse::<u32>().ok().map(i64::from)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.set().meta().annotations().text(key)
    }

    fn annotate(&mut self, key: &str, text: &str) {
        annotate(&mut self.tree, key, text);
    }

    pub fn resize(&mut self, deployment: Deployment, size: i64) {
        if size != self.size() {
            self.size_for(deployment, size);
        }
    }

    /// Unlike [`Revision::resize`], records the Deployment's size even if its own stays.
    pub fn size_for(&mut self, deployment: Deployment, size: i64) {
        self.tree["spec"].set("replicas", size.min(i32::MAX.into()));
        self.annotate(DESIRED_REPLICAS, &deployment.replicas().to_string());
        self.annotate(MOST_REPLICAS, &deployment.most_replicas().to_string());
    }

    /// Makes it the Deployment's latest revision, with at least this number.
    pub fn promote(&mut self, deployment: Deployment, number: i64) {
        copy_annotations(deployment.meta(), &mut self.tree);
        self.tree.edit("spec", |spec| set_or_omit(spec, "minReadySeconds", deployment.min_ready_seconds()));
        if self.number() >= number {
            return;
        }
        if let Some(former) = self.annotation(REVISION) {
            let earlier = self.annotation(EARLIER_REVISIONS).filter(|earlier| !earlier.is_empty());
            let history = earlier.map_or_else(|| former.to_owned(), |earlier| format!("{earlier},{former}"));
            let mut kept = history.as_str();
            while kept.len() > LONGEST_HISTORY {
                kept = kept.split_once(',').map_or("", |(_, rest)| rest);
            }
            self.annotate(EARLIER_REVISIONS, kept);
        }
        self.annotate(REVISION, &number.to_string());
    }

    /// Gives a Deployment this revision's template and annotations.
    pub fn restore(&self, deployment: &mut Value) {
        deployment["spec"].set("template", self.template());
        deployment["metadata"]["annotations"].entries_mut().retain(|key, _| !travels(key));
        copy_annotations(self.set().meta(), deployment);
    }

    pub fn into_write(self) -> Option<Write> {
        match self.stored {
            Some(stored) => update_if_changed(stored, Part::Main, self.tree),
            None => Some(Write::Create { resource: Resource::REPLICA_SETS, tree: self.tree }),
        }
    }
}

pub fn annotate(tree: &mut Value, key: &str, text: &str) {
    if Meta(&tree["metadata"]).annotations().text(key) != Some(text) {
        tree["metadata"]["annotations"].set(key, text);
    }
}

fn copy_annotations(from: Meta, to: &mut Value) {
    for (key, text) in from.annotations().iter().filter(|(key, _)| travels(key)) {
        annotate(to, key, text.text());
    }
}

fn unhashed(template: &Value) -> Value {
    let mut labels = template["metadata"]["labels"].clone();
    labels.remove(TEMPLATE_HASH_LABEL);
    let mut template = template.clone();
    set_or_omit(&mut template["metadata"], "labels", labels);
    template
}
