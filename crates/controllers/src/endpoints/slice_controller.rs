//! Keeps the EndpointSlices of each Service that has a selector.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use towtank_model::views::{Node, Pod, SERVICE_NAME_LABEL, SLICE_MANAGER_LABEL};
use towtank_model::{ApiError, Key, Map, Object, Resource, Revision, Str, Value, Write, aggregate, value};
use towtank_store::{Change, Mirror};

use super::hints::{self, Mode};
use super::packing::{Draft, Heading, Wanted, pack};
use super::selections::{Backlog, Selections};
use super::service::{Service, TRIGGER_TIME_ANNOTATION, address_of, reference_to};
use super::shares::{Capacity, CountsByZone, Shares, zone_of};
use super::slice::{Slice, Slices};
use super::why;
use crate::{Context, Controller, Event, Explanation, Step, namespace};

const MANAGER: &str = "endpointslice-controller.k8s.io";

pub struct EndpointSlices {
    selections: Selections,
    slices: Slices,
    capacity: Capacity,
    /// As of the last Node that came, went, or changed its readiness or zone.
    shares: Shares,
    /// The Services that have hints from `Auto`, by family.
    hinted: BTreeMap<Key, BTreeMap<Str, CountsByZone>>,
    /// Each Service's Pods that are left out for want of their Node, with its name.
    stranded: FxHashMap<Key, BTreeMap<Str, Str>>,
    /// Changes to each Service's slices that none of this controller's writes accounts for.
    meddled: FxHashMap<Key, BTreeMap<Str, Revision>>,
}

impl Default for EndpointSlices {
    fn default() -> Self {
        EndpointSlices {
            selections: Selections::default(),
            slices: Slices::managed_by(MANAGER),
            capacity: Capacity::default(),
            shares: Shares::default(),
            hinted: BTreeMap::new(),
            stranded: FxHashMap::default(),
            meddled: FxHashMap::default(),
        }
    }
}

impl Controller for EndpointSlices {
    fn name(&self) -> &'static str {
        "endpointslice-controller"
    }

    fn event_source(&self) -> &'static str {
        "endpoint-slice-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::NODES {
            self.notice_node(change, cluster, due);
        } else if key.resource == Resource::ENDPOINT_SLICES {
            for service in self.slices.notice(change) {
                self.meddled.entry(service.clone()).or_default().insert(key.name.clone(), change.revision());
                due.push(service);
            }
        } else {
            if key.resource == Resource::SERVICES && change.after().is_none() {
                self.hinted.remove(key);
                self.stranded.remove(key);
            }
            self.selections.notice(change, cluster, due);
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        if self.meddled.remove(key).is_some_and(|changes| !changes.is_empty()) {
            self.selections.request(key, true);
        }
        match context.cluster.get(key).zip(self.selections.take(key, context.cluster)) {
            Some((service, (backlog, pods))) => self.sync(service, &backlog, &pods, context.cluster),
            None => Step::idle(),
        }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        match (outcome, self.meddled.get_mut(key)) {
            (Err(_), _) => self.selections.request(key, true),
            (Ok(slice), Some(changes)) => {
                if matches!(write, Write::Delete { .. }) || changes.get(slice.name()) == Some(&slice.revision()) {
                    changes.remove(slice.name());
                }
            }
            (Ok(_), None) => {}
        }
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        let error = outcome.as_ref().err()?;
        let action = match write {
            Write::Update { current, .. } => format!("update {}", current.name()),
            Write::Delete { key, .. } => format!("delete {}", key.name),
            _ => "create".to_owned(),
        };
        let cause = format!("failed to {action} EndpointSlice for Service {}/{}: {error}", key.namespace, key.name);
        Some(failure(cluster.get(key)?, &cause))
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let is_service = *object.resource() == Resource::SERVICES;
        is_service.then(|| why::explain(object, &self.shares, &self.capacity.shares(), context.cluster))
    }
}

fn failure(service: &Object, cause: &str) -> Event {
    let message =
        format!("Error updating Endpoint Slices for Service {}/{}: {cause}", service.namespace(), service.name());
    Event::warning(service, "FailedToUpdateEndpointSlices", message)
}

impl EndpointSlices {
    fn notice_node(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        self.capacity.notice(change);
        let has_moved = change.alters(zone_of);
        if !has_moved && !change.alters(|node| node.view::<Node>().is_ready()) {
            return;
        }
        let mut wanted = BTreeSet::new();
        for pod in has_moved.then(|| cluster.pods_on(&change.key().name)).into_iter().flatten() {
            let is_waiting =
                |service: &Key| self.stranded.get(service).is_some_and(|pods| pods.contains_key(pod.name()));
            wanted.extend(self.selections.review_pod(pod).into_iter().filter(is_waiting));
        }
        self.shares = self.capacity.shares();
        let overloaded =
            self.hinted.iter().filter(|(_, hints)| hints.values().any(|hints| self.shares.overload(hints)));
        for service in wanted.iter().chain(overloaded.map(|(service, _)| service)) {
            self.selections.request(service, false);
            due.push(service.clone());
        }
    }

    fn sync(&mut self, object: &Object, backlog: &Backlog, pods: &[&Object], cluster: &Mirror) -> Step {
        let (key, service) = (object.key(), object.view::<Service>());
        let heading = heading(object, backlog, cluster);
        let is_usable = |slice: &Slice| slice.is_owned_by(object) && service.families().any(|it| it == slice.family());
        let mut stranded = self.stranded.remove(key).unwrap_or_default();
        stranded.retain(|pod, _| !backlog.covers(pod));
        let mut hinted = self.hinted.remove(key).unwrap_or_default();
        hinted.retain(|known, _| service.families().any(|family| family == known));
        let mut step = Step::idle();
        for family in service.families() {
            let slices = self.slices.of(key).filter(|slice| is_usable(slice) && slice.family() == family);
            let drafts = pack(slices, backlog, wanted(service, family, pods, cluster, &mut stranded));
            let (emptied, mut drafts): (Vec<_>, _) = drafts.into_iter().partition(|draft| draft.endpoints().is_empty());
            step.events.extend(set_hints(object, family, &mut drafts, backlog, &self.shares, &mut hinted));
            if drafts.is_empty() {
                drafts.push(Draft::new(Vec::new(), Vec::new()));
            }
            step.writes.extend(heading.writes(
                family,
                drafts,
                emptied.iter().filter_map(|draft| draft.stored).collect(),
            ));
        }
        let unusable = self.slices.of(key).filter(|slice| !is_usable(slice));
        step.writes.extend(unusable.map(|slice| Write::delete(&slice.object)));
        if !hinted.is_empty() {
            self.hinted.insert(key.clone(), hinted);
        }
        if !stranded.is_empty() {
            step.events.push(report_stranded(object, &stranded));
            self.stranded.insert(key.clone(), stranded);
        }
        step
    }
}

fn heading<'a>(service: &'a Object, backlog: &Backlog, cluster: &Mirror) -> Heading<'a> {
    let mut labels = service.view::<Service>().inherited_labels();
    labels.insert(SERVICE_NAME_LABEL, service.name());
    labels.insert(SLICE_MANAGER_LABEL, MANAGER);
    let mut annotations = Map::new();
    backlog.triggered_at.into_iter().for_each(|time| annotations.insert(TRIGGER_TIME_ANNOTATION, time));
    let may_create = !service.meta().is_deleting() && !namespace::is_terminating(service.namespace(), cluster);
    Heading { owner: service, labels, annotations, enforces_annotations: false, may_create }
}

fn wanted(
    service: Service,
    family: &str,
    pods: &[&Object],
    cluster: &Mirror,
    stranded: &mut BTreeMap<Str, Str>,
) -> BTreeMap<Str, Wanted> {
    let want = |object: &&Object| {
        let pod: Pod = object.view();
        let address = address_of(pod, family)?;
        let node = cluster.get(&Resource::NODES.key("", pod.node_name()));
        if node.is_none() && !service.publishes_unready() {
            stranded.insert(object.name().clone(), pod.node_name().into());
            return None;
        }
        let (serving, terminating) = (pod.is_ready(), pod.meta().is_deleting());
        let ready = service.publishes_unready() || (serving && !terminating);
        let mut endpoint: Value = value!({
            "addresses": [address],
            "conditions": {"ready": ready, "serving": serving, "terminating": terminating},
            "targetRef": reference_to(object),
        });
        endpoint.set("hostname", service.hostname_of(pod));
        endpoint.set("nodeName", &pod.spec().0["nodeName"]);
        endpoint.set("zone", node.and_then(zone_of));
        Some((object.name().clone(), Wanted { ports: service.ports_of(pod), endpoint }))
    };
    pods.iter().filter_map(want).collect()
}

fn set_hints(
    service: &Object,
    family: &str,
    drafts: &mut [Draft],
    backlog: &Backlog,
    shares: &Shares,
    hinted: &mut BTreeMap<Str, CountsByZone>,
) -> Option<Event> {
    let disabled = |cause: &dyn std::fmt::Display| {
        Event::warning(service, "TopologyAwareHintsDisabled", format!("{cause}, addressType: {family}"))
    };
    let had_hints = !hinted.is_empty();
    hinted.remove(family);
    match Mode::of(service.view()) {
        Mode::Auto => {
            return match hints::allocate(drafts, shares) {
                Ok(counts) => {
                    hinted.insert(family.into(), counts);
                    let message = || format!("Topology Aware Hints has been enabled, addressType: {family}");
                    (!had_hints).then(|| Event::normal(service, "TopologyAwareHintsEnabled", message()))
                }
                Err(refusal) => {
                    hints::remove(drafts);
                    Some(disabled(&refusal))
                }
            };
        }
        Mode::Off => hints::remove(drafts),
        mode => {
            let open = drafts.iter_mut().filter(|draft| backlog.is_whole || draft.rewritten.is_some());
            open.for_each(|draft| hints::keep_close(draft, mode));
        }
    }
    hinted.clear();
    had_hints.then(|| disabled(&"Topology Aware Hints has been disabled"))
}

fn report_stranded(service: &Object, stranded: &BTreeMap<Str, Str>) -> Event {
    let (namespace, name) = (service.namespace(), service.name());
    let cause = |(pod, node)| format!("skipping Pod {pod} for Service {namespace}/{name}: Node {node} Not Found");
    failure(service, &aggregate(stranded.iter().map(cause)))
}
