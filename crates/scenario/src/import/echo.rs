//! Repeats another cluster's changes in this one, but leaves the placement of new Pods to this one's scheduler.

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_api::Api;
use towtank_model::views::Pod;
use towtank_model::{Key, Object, Resource, Seed, Str, Value};

use super::load::Loader;
use super::resolve::{Resolved, resolve};
use super::{Entry, Summary};
use crate::Problem;
use crate::document::Document;
use crate::writing::seed_from_clock;

pub struct Echo<'a> {
    loader: Loader<'a>,
    /// What the source holds, with its UIDs. One of these that is gone here, say by preemption, stays gone.
    known: FxHashMap<Key, Str>,
    origin: Document,
}

fn uid_of(tree: &Value) -> Str {
    tree["metadata"]["uid"].to_str()
}

impl<'a> Echo<'a> {
    /// `origin` names the source in messages.
    pub fn new(api: &'a Api, origin: &str) -> Echo<'a> {
        Echo::seeded(api, origin, seed_from_clock(api))
    }

    pub(super) fn seeded(api: &'a Api, origin: &str, seed: Seed) -> Echo<'a> {
        let loader = Loader::new(api, Summary::default(), seed);
        Echo { loader, known: FxHashMap::default(), origin: Document::without_text(origin) }
    }

    /// Notes objects of the source that have been loaded already.
    pub fn adopt(&mut self, resource: &Resource, objects: &[Value]) {
        self.known.extend(objects.iter().map(|tree| (resource.key_of(tree), uid_of(tree))));
    }

    /// The source has added or changed an object.
    pub async fn put(&mut self, tree: Value) -> Result<(), Problem> {
        self.put_entry(Entry::new(self.origin.clone(), tree)).await
    }

    /// The source has deleted an object.
    pub async fn remove(&mut self, key: &Key) -> Result<(), Problem> {
        self.known.remove(key);
        let contents = if key.resource == Resource::NAMESPACES { self.own_objects_in(&key.name) } else { Vec::new() };
        for key in contents.iter().chain([key]) {
            self.loader.api.discard(&self.loader.request(key), key).await.map_err(Problem::new)?;
        }
        Ok(())
    }

    /// What was made here, and whose deletion the source will therefore never report.
    fn own_objects_in(&self, namespace: &str) -> Vec<Key> {
        let (api, mut keys) = (self.loader.api, Vec::new());
        for served in api.catalog().group_versions.iter().flat_map(|version| &version.resources) {
            let objects = api.store().snapshot(served.stored_as());
            keys.extend(objects.list(namespace).map(Object::key).filter(|key| !self.known.contains_key(key)).cloned());
        }
        keys
    }

    /// These are all that the source has of a resource, after a gap in its changes.
    pub async fn replace(&mut self, resource: &Resource, objects: Vec<Value>) -> Result<(), Problem> {
        let listed: FxHashSet<Key> = objects.iter().map(|tree| resource.key_of(tree)).collect();
        let is_gone = |key: &&Key| key.resource == *resource && !listed.contains(*key);
        let mut gone: Vec<Key> = self.known.keys().filter(is_gone).cloned().collect();
        gone.sort();
        for key in &gone {
            self.remove(key).await?;
        }
        for tree in objects {
            self.put(tree).await?;
        }
        Ok(())
    }

    /// What has been loaded, changed and skipped since the last call.
    pub fn take_summary(&mut self) -> Summary {
        std::mem::take(&mut self.loader.summary)
    }

    fn resolve(&mut self, entry: Entry) -> Result<Option<Resolved>, Problem> {
        resolve(entry, &self.loader.api.catalog(), "default", &mut self.loader.summary)
    }

    pub(super) async fn remove_entry(&mut self, entry: Entry) -> Result<(), Problem> {
        let Some(Resolved { target, .. }) = self.resolve(entry)? else { return Ok(()) };
        self.remove(&target.key).await
    }

    pub(super) async fn put_entry(&mut self, entry: Entry) -> Result<(), Problem> {
        let Some(object) = self.resolve(entry)? else { return Ok(()) };
        let uid = uid_of(&object.entry.tree);
        if self.known.insert(object.target.key.clone(), uid.clone()) == Some(uid) {
            return self.update(object).await;
        }
        // A name that is used again must not get the same UID.
        self.loader.seed = self.loader.seed.with("next");
        let outcome = self.loader.load_one(object).await;
        self.loader.restored.clear();
        self.loader.counted.clear();
        outcome
    }

    async fn update(&mut self, mut object: Resolved) -> Result<(), Problem> {
        let is_pod = object.target.key.resource == Resource::PODS;
        if !is_pod {
            self.loader.mark_absent_owners(&mut object);
            self.loader.mark_lost_nodes(&mut object);
            self.loader.make_webhooks_inert(&mut object.entry);
        }
        let (Resolved { entry, target }, api) = (&object, self.loader.api);
        let mut request = self.loader.request(&target.key);
        let revise = |own: &Value| if is_pod { pod_after(own, &entry.tree) } else { entry.tree.clone() };
        if let Err(error) = api.restore_over(&mut request, target, |own| revise(own.tree())).await {
            self.loader.summary.skipped.add(error.message, entry);
        }
        Ok(())
    }
}

/// A Pod takes the source's labels, spec and end. Its Node, and so its status until then, are this cluster's.
fn pod_after(own: &Value, source: &Value) -> Value {
    let mut pod = own.clone();
    pod.edit("metadata", |metadata| metadata.set("labels", &source["metadata"]["labels"]));
    pod.set("spec", &source["spec"]);
    pod.edit("spec", |spec| spec.set("nodeName", &own["spec"]["nodeName"]));
    if Pod(source).is_terminal() {
        pod.set("status", &source["status"]);
    }
    pod
}
