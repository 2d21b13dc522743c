//! Keeps each ResourceQuota's status: its limits, and how much of each the namespace uses.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use towtank_model::names::split_api_version;
use towtank_model::quota::{Quota, stops_counting_at};
use towtank_model::schema::facts;
use towtank_model::{Key, Map, Multimap, Object, Part, Quantity, Resource, Str, Timestamp};
use towtank_store::{Change, Mirror};

use crate::edit::{set_or_omit, update_if_changed};
use crate::{Context, Controller, Step};

#[derive(Default)]
pub struct ResourceQuotas {
    /// By namespace. A quota's first step counts everything, and changes keep the sums from then on.
    ledgers: FxHashMap<Str, BTreeMap<Key, Ledger>>,
}

struct Ledger {
    quota: Quota,
    sums: BTreeMap<Str, Quantity>,
    /// Deleted Pods, whose usage depends on the time and is not in the sums.
    leaving: BTreeMap<Key, (Timestamp, Object)>,
}

impl Controller for ResourceQuotas {
    fn name(&self) -> &'static str {
        "resourcequota-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::CUSTOM_RESOURCE_DEFINITIONS {
            due.extend(self.ledgers.drain().flat_map(|(_, ledgers)| ledgers.into_keys()).collect::<BTreeSet<_>>());
        }
        if key.resource == Resource::RESOURCE_QUOTAS {
            if change.alters(|quota| &quota.tree()["spec"]) {
                self.ledgers.remove_from(&key.namespace, |ledgers| ledgers.remove(key));
            }
            due.push(key.clone());
        }
        for (quota, ledger) in self.ledgers.get_mut(&key.namespace).into_iter().flatten() {
            if ledger.record(change.before(), change.after()) {
                due.push(quota.clone());
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else { return Step::idle() };
        let ledgers = self.ledgers.entry(key.namespace.clone()).or_default();
        let ledger = ledgers.entry(key.clone()).or_insert_with(|| Ledger::count(object, context.cluster));
        let (mut tree, hard) = (object.tree().clone(), object.tree()["spec"]["hard"].entries());
        // A name that measures nothing here keeps what another writer has reported.
        let mut used: Map = tree["status"]["used"].entries().clone();
        used.retain(|name, _| hard.contains(name));
        ledger.totals(context.now).into_iter().for_each(|(name, total)| used.insert(&name, total));
        set_or_omit(&mut tree["status"], "hard", hard);
        set_or_omit(&mut tree["status"], "used", used);
        let wake_at = ledger.leaving.values().map(|(end, _)| *end).filter(|end| *end > context.now).min();
        Step { wake_at, ..Step::write_all(update_if_changed(object, Part::Status, tree)) }
    }
}

impl Ledger {
    fn count(object: &Object, cluster: &Mirror) -> Ledger {
        let quota = Quota::new(&object.tree()["spec"]);
        let countable = || quota.lines().filter(|(_, resource)| is_countable(resource, cluster));
        let sums = countable().map(|(name, _)| (name.clone(), Quantity::default())).collect();
        let resources: BTreeSet<Resource> = countable().map(|(_, resource)| resource.clone()).collect();
        let mut ledger = Ledger { quota, sums, leaving: BTreeMap::new() };
        for counted in resources.iter().flat_map(|resource| cluster.list(resource, object.namespace())) {
            ledger.record(None, Some(counted));
        }
        ledger
    }

    /// Says whether the totals may have changed.
    fn record(&mut self, before: Option<&Object>, after: Option<&Object>) -> bool {
        let Some(key) = before.or(after).map(Object::key) else { return false };
        if self.quota.lines().all(|(_, resource)| *resource != key.resource) {
            return false;
        }
        let end_of = |object: &Object| stops_counting_at(object.view()).filter(|_| key.resource == Resource::PODS);
        let was_leaving = self.leaving.remove(key).is_some();
        let leaving = after.and_then(|pod| Some((key.clone(), (end_of(pod)?, pod.clone()))));
        let is_leaving = leaving.is_some();
        self.leaving.extend(leaving);
        let [old, new] = [before, after].map(|object| {
            let staying = object.filter(|object| end_of(object).is_none());
            staying.map(|object| self.quota.usage(&key.resource, object.tree(), Timestamp::MIN)).unwrap_or_default()
        });
        if old == new {
            return was_leaving || is_leaving;
        }
        add(&mut self.sums, old.into_iter().map(|(name, amount)| (name, Quantity::default() - amount)));
        add(&mut self.sums, new);
        true
    }

    fn totals(&self, now: Timestamp) -> BTreeMap<Str, Quantity> {
        let mut totals = self.sums.clone();
        for (_, pod) in self.leaving.values() {
            add(&mut totals, self.quota.usage(&Resource::PODS, pod.tree(), now));
        }
        totals
    }
}

fn add<'a>(sums: &mut BTreeMap<Str, Quantity>, amounts: impl IntoIterator<Item = (&'a Str, Quantity)>) {
    for (name, amount) in amounts {
        sums.entry(name.clone()).and_modify(|sum| *sum = *sum + amount);
    }
}

/// Whether the resource is served, and its objects are kept in namespaces.
fn is_countable(resource: &Resource, cluster: &Mirror) -> bool {
    let in_group = |version: &str| split_api_version(version).0 == resource.group();
    let versions = facts().group_versions.iter().filter(|version| in_group(version.api_version));
    let definition = cluster.get(&Resource::CUSTOM_RESOURCE_DEFINITIONS.key("", resource.as_str()));
    definition.is_some_and(|definition| definition.tree()["spec"]["scope"] == "Namespaced")
        || (versions.flat_map(|version| &version.resources))
            .any(|served| served.name == resource.plural() && served.is_namespaced && served.verbs.contains(&"watch"))
}
