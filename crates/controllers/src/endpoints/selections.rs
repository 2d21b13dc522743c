//! Which Pods each Service selects, and which of them have changed since its last sync.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::views::{Condition, Pod};
use towtank_model::{Key, Map, Object, Resource, Str, Timestamp, Value};
use towtank_store::{Change, Mirror};

use super::service::Service;

/// A namespace in which no Service selects anything is not indexed.
#[derive(Default)]
pub struct Selections(FxHashMap<Str, Scope>);

#[derive(Default)]
struct Scope {
    services: BTreeMap<Str, Selection>,
    by_label: FxHashMap<Label, Bearers>,
}

type Label = (Str, Str);

#[derive(Default)]
struct Bearers {
    pods: FxHashSet<Str>,
    /// A Service is filed under just one label of its selector.
    services: BTreeSet<Str>,
}

struct Selection {
    selector: Map,
    filed_under: Label,
    backlog: Backlog,
}

/// What a Service's next sync has to look at.
#[derive(Default)]
pub struct Backlog {
    /// Kubernetes syncs only for some changes; the others wait for the next sync.
    is_due: bool,
    /// Anything may have changed, not just `pods`.
    pub is_whole: bool,
    pub pods: FxHashSet<Str>,
    pub triggered_at: Option<Timestamp>,
}

impl Backlog {
    pub fn covers(&self, pod: &str) -> bool {
        self.is_whole || self.pods.contains(pod)
    }
}

fn labels(map: &Map) -> impl Iterator<Item = Label> {
    map.iter().map(|(key, value)| (key.clone(), value.to_str()))
}

fn is_selected(pod: &Object, selector: &Map) -> bool {
    let labels = pod.meta().labels();
    selector.iter().all(|(key, value)| labels.get(key) == Some(value))
}

/// The parts of a Pod whose change makes Kubernetes sync its Services.
fn triggers(pod: &Object) -> (bool, &Value, &Value) {
    (pod.view::<Pod>().is_ready(), &pod.meta().0["deletionTimestamp"], &pod.tree()["status"]["podIPs"])
}

fn readiness_changed_at(pod: &Object) -> Option<Timestamp> {
    Condition::of(pod.tree(), "Ready")?.changed_at()
}

impl Selections {
    pub fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::SERVICES {
            self.notice_service(change, cluster);
            due.push(key.clone());
        } else if key.resource == Resource::PODS
            && let Some(scope) = self.0.get_mut(&key.namespace)
        {
            scope.notice_pod(change, due);
        }
    }

    fn notice_service(&mut self, change: &Change, cluster: &Mirror) {
        let key = change.key();
        let earlier = self.0.get_mut(&key.namespace).and_then(|scope| scope.remove_service(&key.name));
        if let Some(service) = change.after().map(Object::view::<Service>).filter(|service| service.selects_pods()) {
            let scope = self.0.entry(key.namespace.clone()).or_insert_with(|| Scope::of(&key.namespace, cluster));
            let triggered_at = earlier.map_or(Some(service.meta().created_at()), |backlog| backlog.triggered_at);
            let backlog = Backlog { is_due: true, is_whole: true, triggered_at, ..Backlog::default() };
            scope.add_service(&key.name, service.selector(), backlog);
        } else if self.0.get(&key.namespace).is_some_and(|scope| scope.services.is_empty()) {
            self.0.remove(&key.namespace);
        }
    }

    /// Has the next sync of each of a Pod's Services look at it again, and names them.
    pub fn review_pod(&mut self, pod: &Object) -> Vec<Key> {
        let Some(scope) = self.0.get_mut(pod.namespace()) else { return Vec::new() };
        let services = scope.services_of(pod);
        for service in &services {
            scope.backlog(service).pods.insert(pod.name().clone());
        }
        services.iter().map(|service| Resource::SERVICES.key(pod.namespace(), service)).collect()
    }

    /// Lets the Service's next step sync it.
    pub fn request(&mut self, service: &Key, is_whole: bool) {
        if let Some(selection) = self.selection(service) {
            selection.backlog.is_due = true;
            selection.backlog.is_whole |= is_whole;
        }
    }

    /// The backlog of a Service that is due, with the selected Pods that it covers, by name.
    pub fn take<'a>(&mut self, service: &Key, cluster: &'a Mirror) -> Option<(Backlog, Vec<&'a Object>)> {
        let selection = self.selection(service).filter(|selection| selection.backlog.is_due)?;
        let (backlog, selector) = (std::mem::take(&mut selection.backlog), selection.selector.clone());
        let bearers = labels(&selector).map(|label| self.0[&service.namespace].by_label.get(&label));
        let candidates = if backlog.is_whole {
            bearers.map(|bearers| bearers.map(|bearers| &bearers.pods)).min_by_key(|pods| pods.map(FxHashSet::len))?
        } else {
            Some(&backlog.pods)
        };
        let pod = |name: &Str| cluster.get(&Key { resource: Resource::PODS, name: name.clone(), ..service.clone() });
        let mut pods: Vec<_> =
            candidates.into_iter().flatten().filter_map(pod).filter(|pod| is_selected(pod, &selector)).collect();
        pods.sort_by_key(|pod| pod.name());
        Some((backlog, pods))
    }

    fn selection(&mut self, service: &Key) -> Option<&mut Selection> {
        self.0.get_mut(&service.namespace)?.services.get_mut(&service.name)
    }
}

impl Scope {
    fn of(namespace: &str, cluster: &Mirror) -> Scope {
        let mut scope = Scope::default();
        cluster.list(&Resource::PODS, namespace).for_each(|pod| scope.add_pod(pod));
        scope
    }

    fn add_pod(&mut self, pod: &Object) {
        for label in labels(pod.meta().labels()) {
            self.by_label.entry(label).or_default().pods.insert(pod.name().clone());
        }
    }

    fn unfile(&mut self, label: &Label, remove: impl FnOnce(&mut Bearers) -> bool) {
        let is_emptied =
            |bearers: &mut Bearers| remove(bearers) && bearers.pods.is_empty() && bearers.services.is_empty();
        if self.by_label.get_mut(label).is_some_and(is_emptied) {
            self.by_label.remove(label);
        }
    }

    /// Files it under its least used label, so that a label that all Services share makes no Pod test them all.
    fn add_service(&mut self, name: &Str, selector: &Map, backlog: Backlog) {
        let crowd = |label: &Label| self.by_label.get(label).map_or(0, |bearers| bearers.services.len());
        let Some(filed_under) = labels(selector).min_by_key(crowd) else { return };
        self.by_label.entry(filed_under.clone()).or_default().services.insert(name.clone());
        self.services.insert(name.clone(), Selection { selector: selector.clone(), filed_under, backlog });
    }

    fn remove_service(&mut self, name: &Str) -> Option<Backlog> {
        let selection = self.services.remove(name)?;
        self.unfile(&selection.filed_under, |bearers| bearers.services.remove(name));
        Some(selection.backlog)
    }

    fn services_of(&self, pod: &Object) -> BTreeSet<Str> {
        let filed = labels(pod.meta().labels()).filter_map(|label| self.by_label.get(&label));
        let filed = filed.flat_map(|bearers| &bearers.services);
        filed.filter(|service| is_selected(pod, &self.services[*service].selector)).cloned().collect()
    }

    fn backlog(&mut self, service: &Str) -> &mut Backlog {
        &mut self.services.get_mut(service).expect("only known Services are filed").backlog
    }

    fn notice_pod(&mut self, change: &Change, due: &mut Vec<Key>) {
        let (key, before, after) = (change.key(), change.before(), change.after());
        let is_relabelled = before.map(|pod| pod.meta().labels()) != after.map(|pod| pod.meta().labels());
        let is_trigger = before.map(triggers) != after.map(triggers);
        if is_relabelled {
            for label in before.into_iter().flat_map(|pod| labels(pod.meta().labels())) {
                self.unfile(&label, |bearers| bearers.pods.remove(&key.name));
            }
            after.into_iter().for_each(|pod| self.add_pod(pod));
        } else if !is_trigger && !change.object().view::<Pod>().is_terminal() {
            return;
        }
        let [earlier, present] = [before, after].map(|pod| pod.map(|pod| self.services_of(pod)).unwrap_or_default());
        for service in earlier.union(&present) {
            let (was_member, is_member) = (earlier.contains(service), present.contains(service));
            let known = before.filter(|_| was_member).and_then(readiness_changed_at);
            let changed_at = after.filter(|_| is_member).and_then(readiness_changed_at).filter(|at| Some(*at) > known);
            let backlog = self.backlog(service);
            backlog.pods.insert(key.name.clone());
            backlog.triggered_at = backlog.triggered_at.into_iter().chain(changed_at).min();
            if is_trigger || was_member != is_member {
                backlog.is_due = true;
                due.push(Key { resource: Resource::SERVICES, name: service.clone(), ..key.clone() });
            }
        }
    }
}
