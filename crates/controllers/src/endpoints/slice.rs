//! Stored EndpointSlices, read once for each revision.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::views::{Items, SERVICE_NAME_LABEL, SLICE_MANAGER_LABEL};
use towtank_model::{Key, Multimap, Object, Resource, Str, Value, view};
use towtank_store::Change;

use super::service::in_port_order;
use super::shares::CountsByZone;

view! {
    pub struct Endpoint<'a> {
        addresses: Items<'a, &'a str> = addresses,
        pod: Option<&'a str> = targetRef.name,
        node: Option<&'a str> = nodeName,
        zone: Option<&'a str> = zone,
        is_terminating: bool = conditions.terminating,
        zone_hints: &'a [Value] = hints.forZones,
        node_hints: &'a [Value] = hints.forNodes,
    }
}

impl Endpoint<'_> {
    /// A condition that is left out holds.
    pub fn is_ready(self) -> bool {
        self.0["conditions"]["ready"].as_bool().unwrap_or(true)
    }

    pub fn is_serving(self) -> bool {
        self.0["conditions"]["serving"].as_bool().unwrap_or(true)
    }
}

pub fn endpoints_of(slice: &Object) -> impl Iterator<Item = Endpoint<'_>> {
    slice.tree()["endpoints"].items().iter().map(Endpoint)
}

/// The Service that a slice is labelled for.
pub fn service_of(slice: &Object) -> Option<Key> {
    Some(Resource::SERVICES.key(slice.namespace(), slice.meta().labels().text(SERVICE_NAME_LABEL)?))
}

pub struct Slice {
    pub object: Object,
    pub ports: Vec<Value>,
    pub pods: FxHashSet<Str>,
    pub ready: usize,
    pub has_hints: bool,
    /// `None` if a ready endpoint has no hint for a zone.
    pub hinted: Option<CountsByZone>,
}

impl Slice {
    fn read(object: &Object) -> Slice {
        let ready = || endpoints_of(object).filter(|endpoint| endpoint.is_ready());
        let is_hinted = ready().all(|endpoint| !endpoint.zone_hints().is_empty());
        Slice {
            object: object.clone(),
            ports: in_port_order(object.tree()["ports"].items().to_vec()),
            pods: endpoints_of(object).map(|endpoint| endpoint.0["targetRef"]["name"].to_str()).collect(),
            ready: ready().count(),
            has_hints: endpoints_of(object).any(|endpoint| !endpoint.0["hints"].is_null()),
            hinted: is_hinted.then(|| count_hints(ready())),
        }
    }

    pub fn family(&self) -> &str {
        self.object.tree()["addressType"].text()
    }

    pub fn is_owned_by(&self, owner: &Object) -> bool {
        self.object.meta().owners().any(|reference| reference.uid() == owner.uid())
    }
}

pub fn count_hints<'a>(endpoints: impl Iterator<Item = Endpoint<'a>>) -> CountsByZone {
    let mut counts = CountsByZone::new();
    for hint in endpoints.flat_map(Endpoint::zone_hints) {
        *counts.entry(hint["name"].to_str()).or_default() += 1;
    }
    counts
}

/// The slices of one manager that are not being deleted, by Service and then by name.
pub struct Slices {
    manager: &'static str,
    by_service: FxHashMap<Key, BTreeMap<Str, Slice>>,
}

impl Slices {
    pub fn managed_by(manager: &'static str) -> Slices {
        Slices { manager, by_service: FxHashMap::default() }
    }

    /// Takes in a slice's change, and names the Services that it concerns.
    pub fn notice(&mut self, change: &Change) -> impl Iterator<Item = Key> + use<> {
        let is_managed = |slice: &&Object| {
            slice.meta().labels().text(SLICE_MANAGER_LABEL) == Some(self.manager) && !slice.meta().is_deleting()
        };
        let [earlier, present] = [change.before(), change.after()].map(|slice| service_of(slice.filter(is_managed)?));
        let name = &change.key().name;
        if let Some(service) = &earlier {
            self.by_service.remove_from(service, |slices| slices.remove(name));
        }
        if let Some(service) = &present {
            self.by_service.entry(service.clone()).or_default().insert(name.clone(), Slice::read(change.object()));
        }
        earlier.into_iter().chain(present)
    }

    pub fn of(&self, service: &Key) -> impl Iterator<Item = &Slice> + use<'_> {
        self.by_service.get(service).into_iter().flat_map(BTreeMap::values)
    }
}
