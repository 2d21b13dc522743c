//! Stand-ins for the owners of Pods that an export left out. Each has the missing owner's name and UID and is content
//! with the Pods as they are, so it acts only when a Pod is evicted or a Node joins.

mod kinds;

use std::collections::{BTreeMap, BTreeSet};

use towtank_api::Target;
use towtank_model::views::{Meta, OwnerReference, Pod};
use towtank_model::{Key, Resource, Seed, Value, value};

use super::load::Loader;
use super::resolve::Resolved;

/// On a stand-in and its Pods. Selecting by it keeps a stand-in from adopting others' Pods.
const STAND_IN_LABEL: &str = "towtank/stand-in";

const OWNER_KINDS: [(&str, &str); 5] = [
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("batch/v1", "Job"),
    ("v1", "ReplicationController"),
];

/// What the API or a controller gives each Pod anew.
const OWN_FIELDS: [&str; 5] = ["nodeName", "priority", "preemptionPolicy", "overhead", "ephemeralContainers"];

/// What the import holds.
type Loaded<'a> = BTreeMap<&'a Key, &'a Value>;

/// The Pods of one missing owner.
struct Orphans<'a> {
    owner: OwnerReference<'a>,
    target: Target,
    /// Places among the import's objects.
    places: Vec<usize>,
    /// Those that have not ended and are not being deleted, oldest first.
    live: Vec<Pod<'a>>,
}

impl Orphans<'_> {
    fn mark(&self) -> String {
        format!("{:x}", Seed::default().with(self.owner.uid()).0)
    }

    /// An owner whose template is the newest Pod's. Its kind has more to add.
    fn sketch(&self) -> Option<Value> {
        let (oldest, newest) = (self.live.first()?, self.live.last()?);
        let mut template = value!({
            "metadata": {"labels": newest.meta().labels(), "annotations": newest.meta().annotations()},
            "spec": newest.spec().0,
        });
        template["metadata"]["labels"].set(STAND_IN_LABEL, self.mark());
        template["metadata"]["annotations"].entries_mut().retain(|key, _| !key.starts_with("towtank/absent-"));
        template["spec"].entries_mut().retain(|field, _| !OWN_FIELDS.contains(&field));
        let labels = value!({STAND_IN_LABEL: self.mark()});
        Some(value!({
            "apiVersion": self.owner.api_version(),
            "kind": self.owner.kind(),
            "metadata": {
                "name": self.owner.name(),
                "namespace": &self.target.key.namespace,
                "uid": self.owner.uid(),
                "generation": 1,
                "creationTimestamp": &oldest.meta().0["creationTimestamp"],
                "labels": &labels,
            },
            "spec": {"selector": {"matchLabels": &labels}, "template": template},
        }))
    }
}

impl Loader<'_> {
    pub fn add_stand_ins(&mut self, objects: &mut Vec<Resolved>) {
        let loaded: Loaded = objects.iter().map(|object| (&object.target.key, &object.entry.tree)).collect();
        let mut stand_ins = Vec::new();
        let mut families = self.orphans(objects, &loaded);
        // Of a Deployment's missing ReplicaSets, the newest is taken for its current one.
        families.sort_by_key(|orphans| std::cmp::Reverse(orphans.live.first().map(|pod| pod.meta().created_at())));
        let mut deployments = kinds::childless_deployments(&loaded);
        for orphans in families {
            let Some(mut tree) = orphans.sketch() else { continue };
            match kinds::complete(&mut tree, &orphans, &loaded, &mut deployments) {
                Ok(()) => stand_ins.push((tree, orphans.target, orphans.places)),
                Err(reason) => self.summary.warnings.add(reason, &orphans.target.key),
            }
        }
        for (tree, target, places) in stand_ins {
            places.iter().for_each(|place| kinds::enlist(&mut objects[*place].entry.tree, &tree));
            let mut entry = objects[places[0]].entry.clone();
            entry.tree = tree;
            self.stand_ins.get_or_insert_default().insert(target.key.clone());
            objects.push(Resolved { entry, target });
        }
    }

    /// An owner whose name is taken by another object is left missing.
    fn orphans<'a>(&self, objects: &'a [Resolved], loaded: &Loaded) -> Vec<Orphans<'a>> {
        let catalog = self.api.catalog();
        let mut families: BTreeMap<Key, Orphans> = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for (place, Resolved { entry, target }) in objects.iter().enumerate().rev() {
            if target.key.resource != Resource::PODS || !entry.is_export() || !seen.insert(&target.key) {
                continue;
            }
            let is_known = |owner: &OwnerReference| OWNER_KINDS.contains(&(owner.api_version(), owner.kind()));
            let Some(owner) = Meta(&entry.tree["metadata"]).controller().filter(is_known) else { continue };
            let Some(served) = catalog.by_kind(owner.api_version(), owner.kind()) else { continue };
            let target = Target::new(served, &target.key.namespace, owner.name());
            if owner.uid().is_empty() || loaded.contains_key(&target.key) {
                continue;
            }
            let orphans = families.entry(target.key.clone());
            let orphans = orphans.or_insert_with(|| Orphans { owner, target, places: Vec::new(), live: Vec::new() });
            if orphans.owner.uid() == owner.uid() {
                orphans.places.push(place);
                orphans.live.extend(Some(Pod(&entry.tree)).filter(|pod| is_live(*pod)));
            }
        }
        let mut families: Vec<Orphans> = families.into_values().collect();
        for orphans in &mut families {
            orphans.live.sort_by_cached_key(|pod| (pod.meta().created_at(), pod.meta().name()));
        }
        families
    }
}

fn is_live(pod: Pod) -> bool {
    !pod.is_terminal() && !pod.meta().is_deleting()
}
