//! Keeps the Endpoints object of each Service that has a selector.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use towtank_model::views::{ENDPOINTS_MANAGER_LABEL, Pod};
use towtank_model::{ApiError, Key, Object, Part, Resource, Str, Value, Write, value};
use towtank_store::{Change, Mirror};

use super::selections::{Backlog, Selections};
use super::service::{Service, TRIGGER_TIME_ANNOTATION, address_of, reference_to};
use super::subsets::{self, Member, Rank};
use crate::edit::set_or_omit;
use crate::{Context, Controller, Event, Step, namespace};

const SOURCE: &str = "endpoint-controller";
const OVER_CAPACITY_ANNOTATION: &str = "endpoints.kubernetes.io/over-capacity";
const MOST_ADDRESSES: usize = 1_000;

#[derive(Default)]
pub struct Endpoints {
    selections: Selections,
    rosters: FxHashMap<Key, Roster>,
}

/// One Service's addresses, so that a sync builds only those of the Pods that changed.
#[derive(Default)]
struct Roster {
    members: BTreeMap<Rank, Member>,
    by_pod: FxHashMap<Str, Rank>,
}

impl Controller for Endpoints {
    fn name(&self) -> &'static str {
        "endpoints-controller"
    }

    fn event_source(&self) -> &'static str {
        SOURCE
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource == Resource::ENDPOINTS && change.after().is_none() {
            let service = Key { resource: Resource::SERVICES, ..change.key().clone() };
            self.selections.request(&service, false);
            due.push(service);
        }
        self.selections.notice(change, cluster, due);
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let stored = context.cluster.get(&Key { resource: Resource::ENDPOINTS, ..key.clone() });
        let Some(service) = context.cluster.get(key) else {
            self.rosters.remove(key);
            return Step::write_all(stored.map(Write::delete));
        };
        let Some((backlog, pods)) = self.selections.take(key, context.cluster) else { return Step::idle() };
        let roster = self.rosters.entry(key.clone()).or_default();
        roster.revise(service.view(), &backlog, &pods);
        let may_write = stored.is_some() || !namespace::is_terminating(&key.namespace, context.cluster);
        Step::write_all(write(service, stored, roster, &backlog).filter(|_| may_write))
    }

    fn written(&mut self, key: &Key, _: &Write, outcome: &Result<Object, ApiError>) {
        if outcome.is_err() {
            self.selections.request(key, false);
        }
    }

    fn announce(&self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>, _: &Mirror) -> Option<Event> {
        let (error, Key { namespace, name, .. }) = (outcome.as_ref().err()?, key);
        match write {
            Write::Update { current, .. } => {
                let message = format!("Failed to update endpoint {namespace}/{name}: {error}");
                Some(Event::warning(current, "FailedToUpdateEndpoint", message))
            }
            Write::Create { resource, tree } => {
                let message = format!("Failed to create endpoint for service {namespace}/{name}: {error}");
                let unborn = Object::new(resource.key_of(tree), 0, tree.clone());
                Some(Event::warning(&unborn, "FailedToCreateEndpoint", message))
            }
            _ => None,
        }
    }
}

impl Roster {
    fn revise(&mut self, service: Service, backlog: &Backlog, pods: &[&Object]) {
        if backlog.is_whole {
            *self = Roster::default();
        }
        for rank in backlog.pods.iter().filter_map(|pod| self.by_pod.remove(pod)) {
            self.members.remove(&rank);
        }
        for (pod, member) in pods.iter().filter_map(|pod| Some((pod, member(service, pod)?))) {
            let rank = subsets::rank(&member.address);
            self.by_pod.insert(pod.name().clone(), rank.clone());
            self.members.insert(rank, member);
        }
    }
}

fn member(service: Service, object: &Object) -> Option<Member> {
    let pod: Pod = object.view();
    let ip = address_of(pod, service.first_family())?;
    let mut ports = service.ports_of(pod);
    let is_leaving = pod.meta().is_deleting() && !service.publishes_unready();
    if is_leaving || (ports.is_empty() && !service.ports().is_empty()) {
        return None;
    }
    ports.iter_mut().filter(|port| port["name"] == "").for_each(|port| drop(port.remove("name")));
    let mut address = value!({"ip": ip, "nodeName": pod.node_name(), "targetRef": reference_to(object)});
    address.set("hostname", service.hostname_of(pod));
    Some(Member { address, ports, is_ready: pod.is_ready() || service.publishes_unready() })
}

fn write(service: &Object, stored: Option<&Object>, roster: &Roster, backlog: &Backlog) -> Option<Write> {
    let mut subsets = subsets::group(roster.members.values());
    let over_capacity = subsets::truncate(&mut subsets, MOST_ADDRESSES).then_some("truncated");
    let mut labels = service.view::<Service>().inherited_labels();
    labels.insert(ENDPOINTS_MANAGER_LABEL, SOURCE);
    // Kubernetes orders ports and subsets in another way, which is no reason to rewrite what it wrote.
    let is_rearranged = backlog.is_whole && stored.is_some_and(|stored| subsets::regroup(stored.tree()) == subsets);
    let new = || {
        let metadata = value!({"name": service.name(), "namespace": service.namespace()});
        value!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata})
    };
    let mut tree = stored.map_or_else(new, |stored| stored.tree().clone());
    if !is_rearranged {
        set_or_omit(&mut tree, "subsets", subsets);
    }
    set_or_omit(&mut tree["metadata"], "labels", labels);
    annotate(&mut tree, OVER_CAPACITY_ANNOTATION, over_capacity.into());
    if stored.is_some_and(|stored| *stored.tree() == tree) {
        return None;
    }
    annotate(&mut tree, TRIGGER_TIME_ANNOTATION, backlog.triggered_at.into());
    Some(match stored {
        Some(stored) => Write::Update { current: stored.clone(), part: Part::Main, tree },
        None => Write::Create { resource: Resource::ENDPOINTS, tree },
    })
}

fn annotate(tree: &mut Value, name: &str, value: Value) {
    let mut annotations = tree["metadata"]["annotations"].clone();
    set_or_omit(&mut annotations, name, value);
    set_or_omit(&mut tree["metadata"], "annotations", annotations);
}
