//! The ControllerRevisions in which a DaemonSet or a StatefulSet keeps its templates.

use towtank_model::views::{REVISION_LABEL, Read};
use towtank_model::{Key, Object, Part, Resource, Value, Write, value};
use towtank_store::{Change, Mirror};

use crate::edit::set_or_omit;
use crate::workload::{Claims, Member, controller_reference, template_hash};

/// Leaves room for a hash within the longest name.
const LONGEST_STEM: usize = 242;

#[derive(Clone)]
pub struct Revision {
    pub object: Object,
    pub template: Value,
    pub number: i64,
}

impl Member for Revision {
    fn read(object: &Object) -> Option<Revision> {
        let mut template = object.tree()["data"]["spec"]["template"].clone();
        template.remove("$patch");
        drop_nulls(&mut template);
        Some(Revision { object: object.clone(), template, number: i64::read(&object.tree()["revision"]) })
    }

    fn object(&self) -> &Object {
        &self.object
    }
}

/// Older controllers wrote `creationTimestamp: null` into their templates.
fn drop_nulls(value: &mut Value) {
    for (key, inner) in value.entries().clone().iter() {
        if inner.is_null() {
            value.remove(key);
        } else {
            value.edit(key, drop_nulls);
        }
    }
    value.edit_items(drop_nulls);
}

pub struct History {
    claims: Claims<Revision>,
    /// The label in which a revision carries its hash.
    hash_label: &'static str,
}

impl History {
    pub fn new(owners: Resource, hash_label: &'static str) -> History {
        History { claims: Claims::new(owners, Resource::CONTROLLER_REVISIONS), hash_label }
    }

    pub fn notice(&mut self, change: &Change, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
    }

    pub fn settle(&mut self, owner: &Object) -> Vec<Write> {
        self.claims.settle(owner)
    }

    pub fn all(&self, owner: &Object) -> impl Iterator<Item = &Revision> + use<'_> {
        self.claims.members(owner)
    }

    pub fn hash<'a>(&self, revision: &'a Revision) -> &'a str {
        revision.object.meta().labels().text(self.hash_label).unwrap_or(revision.object.name())
    }

    /// The revision of the owner's template, or else the write that brings it closer. `inherited_hash` is asked for
    /// when one must be made: it gives the hash that another cluster's controller chose for this same template.
    pub fn latest<'a>(
        &self,
        owner: &Object,
        cluster: &Mirror,
        inherited_hash: impl FnOnce() -> Option<&'a str>,
    ) -> Result<&Revision, Write> {
        let template = &owner.tree()["spec"]["template"];
        let (same, others): (Vec<_>, Vec<_>) = self.all(owner).partition(|revision| revision.template == *template);
        let next = others.iter().map(|revision| revision.number).max().unwrap_or_default().saturating_add(1);
        match same.into_iter().max_by_key(|revision| revision.number) {
            Some(revision) if revision.number >= next => Ok(revision),
            Some(revision) => Err(Write::update(&revision.object, Part::Main, |tree| tree.set("revision", next))),
            None => Err(self.record(owner, next, inherited_hash(), cluster)),
        }
    }

    fn record(&self, owner: &Object, number: i64, inherited_hash: Option<&str>, cluster: &Mirror) -> Write {
        let mut template = owner.tree()["spec"]["template"].clone();
        let collisions = i64::read(&owner.tree()["status"]["collisionCount"]);
        let stem: String = owner.name().chars().take(LONGEST_STEM).collect();
        let key = |hash: &str| Resource::CONTROLLER_REVISIONS.key(owner.namespace(), &format!("{stem}-{hash}"));
        let mut inherited_hash = inherited_hash;
        if let Some(namesake) = inherited_hash.and_then(|hash| cluster.get(&key(hash))) {
            if namesake.meta().controller().is_some_and(|controller| controller.uid() == owner.uid())
                && !namesake.meta().is_deleting()
            {
                // The same template in an older spelling. Its data cannot be changed, so it is made anew.
                return Write::delete(namesake);
            }
            inherited_hash = None;
        }
        let hash = inherited_hash.map_or_else(|| template_hash(&template, collisions), String::from);
        if cluster.get(&key(&hash)).is_some() {
            return Write::update(owner, Part::Status, |tree| tree["status"].set("collisionCount", collisions + 1));
        }
        let mut metadata = value!({
            "name": key(&hash).name,
            "namespace": owner.namespace(),
            "labels": template["metadata"]["labels"].entries(),
            "ownerReferences": [controller_reference(owner)],
        });
        metadata["labels"].set(self.hash_label, hash);
        set_or_omit(&mut metadata, "annotations", owner.meta().annotations());
        template.set("$patch", "replace");
        let tree = value!({"metadata": metadata, "data": {"spec": {"template": template}}, "revision": number});
        Write::Create { resource: Resource::CONTROLLER_REVISIONS, tree }
    }

    /// The revisions other than `latest`, oldest first, and how many of them are over the owner's limit.
    pub fn earlier(&self, owner: &Object, latest: &Revision) -> (Vec<&Revision>, usize) {
        let is_earlier = |revision: &&Revision| {
            revision.object.name() != latest.object.name() && !revision.object.meta().is_deleting()
        };
        let mut earlier: Vec<_> = self.all(owner).filter(is_earlier).collect();
        earlier.sort_by_key(|revision| revision.number);
        // A negative limit keeps them all.
        let limit = usize::try_from(i64::read(&owner.tree()["spec"]["revisionHistoryLimit"])).unwrap_or(usize::MAX);
        let surplus = earlier.len().saturating_sub(limit);
        (earlier, surplus)
    }
}

pub fn revision_label(pod: &Object) -> Option<&str> {
    pod.meta().labels().text(REVISION_LABEL)
}

/// Whether a Pod could have been made from a template, given that controllers and admission add to it.
pub fn resembles(pod: &Object, template: &Value) -> bool {
    const OVERWRITTEN: [&str; 4] = ["affinity", "tolerations", "hostname", "subdomain"];
    let mut fields = template["spec"].entries().iter().filter(|(name, _)| !OVERWRITTEN.contains(&name.as_str()));
    ["labels", "annotations"].iter().all(|name| holds(&pod.tree()["metadata"][*name], &template["metadata"][*name]))
        && fields.all(|(name, field)| holds(&pod.tree()["spec"][name.as_str()], field))
}

fn holds(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Null => true,
        Value::Map(entries) => entries.iter().all(|(key, inner)| holds(&whole[key.as_str()], inner)),
        Value::List(items) => {
            let mut rest = whole.items().iter();
            items.iter().all(|item| rest.any(|candidate| holds(candidate, item)))
        }
        _ => whole == part,
    }
}
