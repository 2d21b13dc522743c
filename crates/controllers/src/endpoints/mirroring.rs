//! Copies the hand-written Endpoints of a Service without a selector into EndpointSlices.

use towtank_model::views::{LAST_APPLIED_ANNOTATION, SERVICE_NAME_LABEL, SLICE_MANAGER_LABEL};
use towtank_model::{Key, Object, Resource, Value, Write, value};
use towtank_store::{Change, Mirror};

use super::packing::{Draft, Heading};
use super::service::{Service, TRIGGER_TIME_ANNOTATION, in_port_order, read_address};
use super::slice::{Slice, Slices};
use super::subsets::{self, Subset};
use crate::{Context, Controller, Event, Step, namespace};

const MANAGER: &str = "endpointslicemirroring-controller.k8s.io";
const SKIP_LABEL: &str = "endpointslice.kubernetes.io/skip-mirror";
/// Endpoints that carry it are an old kind of lock.
const LEADER_ANNOTATION: &str = "control-plane.alpha.kubernetes.io/leader";
const MOST_ADDRESSES_A_SUBSET: usize = 1_000;

pub struct Mirroring(Slices);

impl Default for Mirroring {
    fn default() -> Self {
        Mirroring(Slices::managed_by(MANAGER))
    }
}

impl Controller for Mirroring {
    fn name(&self) -> &'static str {
        "endpointslice-mirroring-controller"
    }

    fn event_source(&self) -> &'static str {
        "endpoint-slice-mirroring-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::ENDPOINT_SLICES {
            due.extend(self.0.notice(change));
        } else if key.resource == Resource::SERVICES || key.resource == Resource::ENDPOINTS {
            due.push(Key { resource: Resource::SERVICES, ..key.clone() });
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let endpoints = mirrored(key, context.cluster);
        let (mut usable, unusable): (Vec<_>, Vec<_>) =
            self.0.of(key).partition(|slice| endpoints.is_some_and(|endpoints| slice.is_owned_by(endpoints)));
        let mut step = Step::write_all(unusable.into_iter().map(|slice| Write::delete(&slice.object)));
        let Some(endpoints) = endpoints else { return step };
        let (heading, subsets) = (heading(endpoints, context.cluster), subsets::regroup(endpoints.tree()));
        for family in ["IPv4", "IPv6"] {
            let mut spare: Vec<&Slice> = usable.extract_if(.., |slice| slice.family() == family).collect();
            let drafts = subsets.iter().filter_map(|subset| draft(subset, family, &mut spare)).collect();
            step.writes.extend(heading.writes(family, drafts, spare));
        }
        step.events.extend(report_invalid(endpoints, &subsets));
        step.events.extend(report_excess(endpoints, &subsets).filter(|_| !step.writes.is_empty()));
        step
    }
}

fn mirrored<'a>(service: &Key, cluster: &'a Mirror) -> Option<&'a Object> {
    cluster.get(service).filter(|service| service.view::<Service>().selector().is_empty())?;
    let endpoints = cluster.get(&Key { resource: Resource::ENDPOINTS, ..service.clone() })?;
    let meta = endpoints.meta();
    (meta.labels().text(SKIP_LABEL) != Some("true") && !meta.annotations().contains(LEADER_ANNOTATION))
        .then_some(endpoints)
}

fn heading<'a>(endpoints: &'a Object, cluster: &Mirror) -> Heading<'a> {
    let (mut labels, mut annotations) = (endpoints.meta().labels().clone(), endpoints.meta().annotations().clone());
    labels.insert(SERVICE_NAME_LABEL, endpoints.name());
    labels.insert(SLICE_MANAGER_LABEL, MANAGER);
    annotations.retain(|name, _| ![TRIGGER_TIME_ANNOTATION, LAST_APPLIED_ANNOTATION].contains(&name));
    let may_create = !endpoints.meta().is_deleting() && !namespace::is_terminating(endpoints.namespace(), cluster);
    Heading { owner: endpoints, labels, annotations, enforces_annotations: true, may_create }
}

/// One subset's addresses of one family, in the spare slice that has its ports if there is one.
fn draft<'a>(subset: &Subset, family: &str, spare: &mut Vec<&'a Slice>) -> Option<Draft<'a>> {
    let ready = subset.ready.iter().map(|address| (address, true));
    let addresses = ready.chain(subset.unready.iter().map(|address| (address, false))).take(MOST_ADDRESSES_A_SUBSET);
    let mut endpoints: Vec<_> =
        addresses.filter_map(|(address, is_ready)| endpoint(address, is_ready, family)).collect();
    endpoints.first()?;
    let mut ports = subset.ports.clone();
    ports.iter_mut().for_each(|port| port.set("name", port["name"].to_str()));
    let ports = in_port_order(ports);
    let stored = spare.iter().position(|slice| slice.ports == ports).map(|at| spare.remove(at));
    let mut known = stored.map(|slice| slice.object.tree()["endpoints"].items().to_vec()).unwrap_or_default();
    for list in [&mut endpoints, &mut known] {
        list.sort_by_key(|endpoint| endpoint["addresses"][0].to_str());
    }
    Some(Draft { stored, ports, rewritten: (endpoints != known).then_some(endpoints) })
}

fn endpoint(address: &Value, is_ready: bool, family: &str) -> Option<Value> {
    let (_, ip) = read_address(&address["ip"]).filter(|(found, _)| *found == family)?;
    let mut endpoint = value!({"addresses": [ip], "conditions": {"ready": is_ready}});
    ["hostname", "nodeName", "targetRef"].into_iter().for_each(|field| endpoint.set(field, &address[field]));
    Some(endpoint)
}

fn report_excess(endpoints: &Object, subsets: &[Subset]) -> Option<Event> {
    let excess = |subset: &Subset| (subset.ready.len() + subset.unready.len()).saturating_sub(MOST_ADDRESSES_A_SUBSET);
    let skipped = Some(subsets.iter().map(excess).sum::<usize>()).filter(|skipped| *skipped > 0)?;
    let message = format!(
        "A max of {MOST_ADDRESSES_A_SUBSET} addresses can be mirrored to EndpointSlices per Endpoints subset. \
         {skipped} addresses were skipped"
    );
    Some(Event::warning(endpoints, "TooManyAddressesToMirror", message))
}

fn report_invalid(endpoints: &Object, subsets: &[Subset]) -> Option<Event> {
    let addresses = subsets.iter().flat_map(|subset| subset.ready.iter().chain(&subset.unready));
    let skipped = addresses.filter(|address| read_address(&address["ip"]).is_none()).count();
    let message = || format!("Skipped {skipped} invalid IP addresses when mirroring to EndpointSlices");
    (skipped > 0).then(|| Event::warning(endpoints, "InvalidIPAddress", message()))
}
