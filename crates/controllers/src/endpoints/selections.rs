//! Which Pods each Service selects, and which of them have changed since its last sync.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::selector::LabelSelector;
use towtank_model::views::Pod;
use towtank_model::{Key, Map, Multimap, Object, Resource, Str, Timestamp, Value};
use towtank_store::{Change, Mirror};

use super::service::Service;
use crate::selectors::Selectors;

/// A namespace in which no Service selects anything is not indexed.
#[derive(Default)]
pub struct Selections(FxHashMap<Str, Scope>);

#[derive(Default)]
struct Scope {
    services: BTreeMap<Str, Selection>,
    selectors: Selectors,
    pods_by_label: FxHashMap<Label, FxHashSet<Str>>,
}

type Label = (Str, Str);

struct Selection {
    selector: Map,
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
        let earlier = self.0.get_mut(&key.namespace).and_then(|scope| scope.remove_service(key));
        if let Some(service) = change.after().map(Object::view::<Service>).filter(|service| service.selects_pods()) {
            let scope = self.0.entry(key.namespace.clone()).or_insert_with(|| Scope::of(&key.namespace, cluster));
            let triggered_at = earlier.map_or(Some(service.meta().created_at()), |backlog| backlog.triggered_at);
            let backlog = Backlog { is_due: true, is_whole: true, triggered_at, ..Backlog::default() };
            scope.add_service(key, service.selector(), backlog);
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
        let bearers = labels(&selector).map(|label| self.0[&service.namespace].pods_by_label.get(&label));
        let candidates =
            if backlog.is_whole { bearers.min_by_key(|pods| pods.map(FxHashSet::len))? } else { Some(&backlog.pods) };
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
            self.pods_by_label.entry(label).or_default().insert(pod.name().clone());
        }
    }

    fn remove_pod(&mut self, pod: &Object) {
        for label in labels(pod.meta().labels()) {
            self.pods_by_label.remove_from(&label, |pods| pods.remove(pod.name()));
        }
    }

    fn add_service(&mut self, key: &Key, selector: &Map, backlog: Backlog) {
        self.selectors.insert(key, LabelSelector::from_labels(selector));
        self.services.insert(key.name.clone(), Selection { selector: selector.clone(), backlog });
    }

    fn remove_service(&mut self, key: &Key) -> Option<Backlog> {
        self.selectors.remove(key);
        Some(self.services.remove(&key.name)?.backlog)
    }

    fn services_of(&self, pod: &Object) -> BTreeSet<Str> {
        self.selectors.matching(pod).into_iter().map(|service| service.name).collect()
    }

    fn backlog(&mut self, service: &Str) -> &mut Backlog {
        &mut self.services.get_mut(service).expect("only known Services are filed").backlog
    }

    fn notice_pod(&mut self, change: &Change, due: &mut Vec<Key>) {
        let (key, before, after) = (change.key(), change.before(), change.after());
        let is_relabelled = change.alters(|pod| pod.meta().labels());
        let is_trigger = change.alters(triggers);
        if is_relabelled {
            before.into_iter().for_each(|pod| self.remove_pod(pod));
            after.into_iter().for_each(|pod| self.add_pod(pod));
        } else if !is_trigger && !change.object().view::<Pod>().is_terminal() {
            return;
        }
        let [earlier, present] = [before, after].map(|pod| pod.map(|pod| self.services_of(pod)).unwrap_or_default());
        for service in earlier.union(&present) {
            let (was_member, is_member) = (earlier.contains(service), present.contains(service));
            let known = before.filter(|_| was_member).map(Object::view).and_then(Pod::readiness_changed_at);
            let changed_at = after
                .filter(|_| is_member)
                .map(Object::view)
                .and_then(Pod::readiness_changed_at)
                .filter(|at| Some(*at) > known);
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
