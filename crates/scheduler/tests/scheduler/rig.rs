//! A scheduler on a mirror, with the least that stands in for an API server.

use towtank_model::codec::yaml;
use towtank_model::{Key, Object, Resource, Seed, Timestamp, Value, Write};
use towtank_scheduler::{Decision, PodExplanation, Scheduler, Settings};
use towtank_store::{Change, Mirror};

pub struct Rig {
    pub scheduler: Scheduler,
    pub cluster: Mirror,
    pub now: Timestamp,
}

pub fn parse(text: &str) -> Value {
    yaml::decode_text(text).unwrap().value
}

pub fn pod_key(name: &str) -> Key {
    Resource::PODS.key("default", name)
}

pub fn node_key(name: &str) -> Key {
    Resource::NODES.key("", name)
}

impl Rig {
    pub fn new(seed: u64, settings: Settings) -> Rig {
        let scheduler = Scheduler::with_settings(Seed(seed), settings);
        Rig { scheduler, cluster: Mirror::default(), now: Timestamp::UNIX_EPOCH }
    }

    /// Creates or replaces an object.
    pub fn put(&mut self, key: Key, mut tree: Value) {
        let (before, revision) = (self.cluster.get(&key).cloned(), self.cluster.revision() + 1);
        let metadata = &mut tree["metadata"];
        metadata.set("name", &key.name);
        metadata.set("namespace", &key.namespace);
        metadata.set("uid", before.as_ref().map_or_else(|| Seed(revision).uid(), |before| before.uid().into()));
        let after = Object::new(key, revision, tree);
        self.apply(match before {
            Some(before) => Change::Modified { before, after },
            None => Change::Added(after),
        });
    }

    pub fn delete(&mut self, key: &Key) {
        let before = self.cluster.get(key).unwrap().clone();
        let last = Object::new(key.clone(), self.cluster.revision() + 1, before.tree().clone());
        self.apply(Change::Deleted { before, last });
    }

    fn apply(&mut self, change: Change) {
        self.cluster.apply(&change);
        self.scheduler.notice(&change, self.now);
    }

    /// Also holds `wake_at` to its word.
    pub fn decide(&mut self) -> Option<Decision> {
        let is_due = self.scheduler.wake_at().is_some_and(|due| due <= self.now);
        let decision = self.scheduler.next(&self.cluster, self.now);
        assert_eq!(decision.is_some(), is_due);
        decision
    }

    pub fn commit(&mut self, decision: Decision) {
        for write in decision.writes {
            match write {
                Write::Bind { pod, node } => {
                    let mut tree = pod.tree().clone();
                    tree["spec"].set("nodeName", node);
                    self.put(pod.key().clone(), tree);
                }
                Write::Update { current, tree, .. } => self.put(current.key().clone(), tree),
                Write::Delete { key, .. } => {
                    let mut tree = self.cluster.get(&key).unwrap().tree().clone();
                    tree["metadata"].set("deletionTimestamp", self.now);
                    self.put(key, tree);
                }
                other => panic!("the scheduler wrote {other:?}"),
            }
        }
        self.scheduler.written(&decision.pod, true, self.now);
    }

    pub fn settle(&mut self) {
        while let Some(decision) = self.decide() {
            self.commit(decision);
        }
    }

    pub fn pod(&self, name: &str) -> &Object {
        self.cluster.get(&pod_key(name)).unwrap()
    }

    pub fn why(&self, name: &str) -> PodExplanation {
        self.scheduler.why_pod(self.pod(name), &self.cluster)
    }
}
