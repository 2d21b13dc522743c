//! Pods that have their node, and are bound to it only once their claims have volumes.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::views::storage::{Claim, SELECTED_NODE, Volume};
use towtank_model::volumes::{self, Reach};
use towtank_model::{Key, Object, Part, Resource, Str, Timestamp, Write};
use towtank_store::{Change, Mirror};

use crate::explain::Situation;
use crate::plugins::{Plan, Source};
use crate::{Decision, NodeInfo, Scheduler, failure};

#[derive(Default)]
pub struct Reservations {
    by_pod: BTreeMap<Key, Reservation>,
    /// The Pods that wait for each claim.
    by_claim: BTreeMap<Key, BTreeSet<Key>>,
    /// The Pods to look at again, each since when.
    due: BTreeMap<Key, Timestamp>,
    /// The Pods that give up their node once they have said so.
    pub abandoned: BTreeSet<Key>,
}

struct Reservation {
    node: Str,
    /// Each with the volume that was chosen for it, if one was.
    claims: Vec<(Key, Option<Key>)>,
    /// Until the choices are written, the claims do not show them.
    is_written: bool,
}

impl Reservations {
    /// Returns the writes that choose a volume or a node for each waiting claim, or `None` if no claim waits.
    pub fn open(&mut self, pod: &Object, node: &NodeInfo, cluster: &Mirror) -> Option<Vec<Write>> {
        let mut sources =
            Plan::of(pod.view(), cluster).ok()?.sources(node).ok().filter(|sources| !sources.is_empty())?;
        // A claim that is mounted twice has two sources, and can be bound to one only.
        let mut seen = BTreeSet::new();
        sources.retain(|source| seen.insert(source.claim.key()));
        let keys = |source: &Source| (source.claim.key().clone(), source.volume.map(|volume| volume.key().clone()));
        let claims: Vec<_> = sources.iter().map(keys).collect();
        for (claim, _) in &claims {
            self.by_claim.entry(claim.clone()).or_default().insert(pod.key().clone());
        }
        self.by_pod.insert(pod.key().clone(), Reservation { node: node.name.clone(), claims, is_written: false });
        Some(sources.iter().filter_map(|source| choose(source, &node.name)).collect())
    }

    pub fn close(&mut self, pod: &Key) {
        let Some(reservation) = self.by_pod.remove(pod) else { return };
        self.due.remove(pod);
        for (claim, _) in &reservation.claims {
            if self.by_claim.get_mut(claim).is_some_and(|pods| pods.remove(pod) && pods.is_empty()) {
                self.by_claim.remove(claim);
            }
        }
    }

    /// Says whether the Pod keeps the node that it is assumed to be on.
    pub fn written(&mut self, pod: &Key, succeeded: bool, now: Timestamp) -> bool {
        if !succeeded {
            self.close(pod);
        } else if let Some(reservation) = self.by_pod.get_mut(pod).filter(|reservation| !reservation.is_written) {
            reservation.is_written = true;
            self.due.insert(pod.clone(), now);
        }
        !self.abandoned.remove(pod) && succeeded
    }

    pub fn notice(&mut self, change: &Change, now: Timestamp) {
        if self.by_pod.is_empty() {
            return;
        }
        let key = change.key();
        let pods: Vec<&Key> = if key.resource == Resource::NODES && change.after().is_none() {
            self.by_pod.iter().filter(|(_, reservation)| reservation.node == key.name).map(|(pod, _)| pod).collect()
        } else if key.resource == Resource::PERSISTENT_VOLUMES {
            let claims = change.sides().filter_map(|volume| volume.view::<Volume>().claim());
            claims.filter_map(|claim| self.by_claim.get(&claim)).flatten().collect()
        } else {
            self.by_claim.get(key).into_iter().flatten().collect()
        };
        self.due.extend(pods.into_iter().filter(|pod| self.by_pod[*pod].is_written).map(|pod| (pod.clone(), now)));
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        self.due.values().next().copied()
    }

    /// What `why` says of a Pod that waits.
    pub fn awaited(&self, pod: &Key, cluster: &Mirror) -> Option<Situation> {
        let reservation = self.by_pod.get(pod)?;
        let is_bound = |key: &Key| cluster.get(key).is_some_and(|claim| claim.view::<Claim>().is_bound());
        let unbound = reservation.claims.iter().filter(|(claim, _)| !is_bound(claim));
        let claims = unbound.map(|(claim, _)| claim.name.to_string()).collect();
        Some(Situation::AwaitsVolumes { node: reservation.node.to_string(), claims })
    }
}

fn choose(source: &Source, node: &Str) -> Option<Write> {
    match source.volume {
        Some(volume) => volumes::take(volume, source.claim),
        None if source.claim.view::<Claim>().selected_node().is_some() => None,
        None => Some(Write::update(source.claim, Part::Main, |tree| {
            tree["metadata"]["annotations"].set(SELECTED_NODE, node)
        })),
    }
}

impl Reservation {
    /// Whether every claim has its volume. An error says why the node has to be given up.
    fn is_ready(&self, cluster: &Mirror) -> Result<bool, String> {
        let name = &self.node;
        let node = cluster.get(&Resource::NODES.key("", name));
        let node = node.ok_or_else(|| format!("failed to get node {name:?}: node {name:?} not found"))?;
        let mut states = self.claims.iter().map(|(claim, volume)| has_volume(claim, volume.as_ref(), node, cluster));
        states.try_fold(true, |all, state| Ok(state? && all))
    }
}

fn has_volume(claim: &Key, chosen: Option<&Key>, node: &Object, cluster: &Mirror) -> Result<bool, String> {
    let find = |key: &Key| cluster.get(key).ok_or_else(|| format!("failed to check binding: {:?} not found", key.name));
    let claim: Claim = find(claim)?.view();
    match chosen {
        Some(volume) if find(volume)?.view::<Volume>().claim_uid() != claim.meta().uid() => {
            return Err(format!("ClaimRef got reset for pv {:?}", volume.name));
        }
        None if claim.selected_node() != Some(node.name()) => {
            return Err(format!("provisioning failed for PVC {:?}", claim.meta().name()));
        }
        _ => {}
    }
    let Some(volume) = cluster.get(&Resource::PERSISTENT_VOLUMES.key("", claim.volume_name())) else {
        return Ok(false);
    };
    if !Reach::of(volume.view()).includes(node.meta().labels()) {
        let (volume, node) = (volume.name(), node.name());
        return Err(format!("pv {volume:?} node affinity doesn't match node {node:?}: no matching NodeSelectorTerms"));
    }
    Ok(claim.is_bound())
}

impl Scheduler {
    /// Looks again at a Pod whose claims have changed, and binds it, gives up its node, or lets it wait on.
    pub(crate) fn next_reservation(&mut self, cluster: &Mirror, now: Timestamp) -> Option<Decision> {
        let (key, _) = self.reservations.due.pop_first()?;
        let (pod, reservation) = cluster.get(&key).zip(self.reservations.by_pod.get(&key))?;
        let (write, failure) = match reservation.is_ready(cluster) {
            Ok(false) => return Some(Decision { pod: key, writes: Vec::new(), failure: None }),
            Ok(true) => (Some(Write::Bind { pod: pod.clone(), node: reservation.node.clone() }), None),
            Err(cause) => {
                let message = format!("running PreBind plugin \"VolumeBinding\": binding volumes: {cause}");
                (failure::report(pod, "SchedulerError", &message, None, now), Some(message))
            }
        };
        self.reservations.close(&key);
        self.queue.resume(&key);
        if failure.is_some() {
            self.reservations.abandoned.insert(key.clone());
        }
        Some(Decision { pod: key, writes: write.into_iter().collect(), failure })
    }
}
