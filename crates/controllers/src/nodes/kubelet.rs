//! Starts, restarts and stops the Pods of every Node.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use rustc_hash::FxHashMap;
use serde::Serialize;
use towtank_model::views::{Node, Phase, Pod};
use towtank_model::{
    ApiError, Duration, Key, Multimap, Object, Part, Resource, Seed, Timestamp, Value, Write, time, value,
};
use towtank_store::{Change, Mirror};

use super::addresses::{Addresses, Range};
use super::admission::{Admission, Rejection, is_unseen};
use super::failure::Ability;
use super::host_ids::{Block, HostIds, Pool, wants_block};
use super::life::{Life, Obstacle, deadline};
use super::registration::OTHER_NODES;
use super::{MANAGER, claims, node_of, pod_status};
use crate::edit::{set_or_omit, update_if_changed};
use crate::{Context, Controller, Event, Explanation, Step};

/// For Pods whose Node has no range of its own, or a full one.
const POD_POOL: Range = Range::ipv4(Ipv4Addr::new(100, 64, 0, 0), 10);

/// An owner replaces a rejected Pod with one like it, which without a pause would never let time pass.
const REJECTION_DELAY: Duration = Duration::from_secs(1);

pub struct Kubelet {
    addresses: Addresses,
    admission: Admission,
    host_ids: HostIds,
    /// The Pods that wait for each claim to be bound, or for host IDs on each Node.
    waiting: FxHashMap<Key, BTreeSet<Key>>,
}

impl Default for Kubelet {
    fn default() -> Self {
        let (admission, host_ids, waiting) = Default::default();
        Kubelet { addresses: Addresses::at("podIPs", "ip"), admission, host_ids, waiting }
    }
}

impl Controller for Kubelet {
    fn name(&self) -> &'static str {
        "kubelet"
    }

    fn manager(&self) -> &'static str {
        MANAGER
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::PODS {
            self.notice_pod(change, due);
        } else if key.resource == Resource::PERSISTENT_VOLUME_CLAIMS {
            self.wake(key, due);
        } else if key.resource == Resource::NODES {
            if change.alters(|node| Ability::of(node.view())) {
                due.extend(cluster.pods_on(&key.name).map(|pod| pod.key().clone()));
            }
            if self.waiting.contains_key(key) && change.alters(|node| Pool::of(node.view())) {
                self.wake(key, due);
            }
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else { return Step::idle() };
        let (pod, now): (Pod, _) = (object.view(), context.now);
        let Some(node) = node_of(pod, context.cluster).map(Object::view) else { return Step::idle() };
        match (Ability::of(node), Life::of(pod, now)) {
            (Ability::Nothing, _) | (_, Life::Ended) => Step::idle(),
            (Ability::Stopping, _) if !pod.meta().is_deleting() => Step::idle(),
            (_, Life::Leaving) => Step::write(Write::delete_with(object, Some(0), None)),
            (_, Life::Foreign) => Step::write_all(pod_status::recover_readiness(object, node, now)),
            (_, life) if pod.meta().is_deleting() || !is_unseen(pod) => self.run(object, node, life, context),
            (_, life) => match self.admission.admit(object, node, context.cluster) {
                Ok(()) => self.run(object, node, life, context),
                Err(rejection) => reject(object, &rejection, now),
            },
        }
    }

    fn announce(&self, _: &Key, write: &Write, outcome: &Result<Object, ApiError>, _: &Mirror) -> Option<Event> {
        let (Write::Update { current, .. }, Ok(written)) = (write, outcome) else { return None };
        let host = Some(written.tree()["spec"]["nodeName"].to_str());
        Some(Event { host, ..pod_status::warning(current.view(), written)? })
    }

    fn explain(&self, object: &Object, context: &Context) -> Option<Explanation> {
        let pod: Pod = Some(object).filter(|object| *object.resource() == Resource::PODS)?.view();
        let ability = Ability::of(node_of(pod, context.cluster)?.view());
        let held_back = match ability {
            _ if pod.is_terminal() => None,
            Ability::Nothing => Some("its Node's kubelet is silent, so it neither starts nor stops"),
            Ability::Stopping => Some("its Node is not Ready"),
            Ability::Everything => pod_status::obstacle(pod),
        };
        let answer = Answer { held_back, user_namespace: Block::of(pod).filter(|_| !pod.is_terminal()) };
        (answer.held_back.is_some() || answer.user_namespace.is_some()).then(|| Explanation::of(&answer))
    }
}

impl Kubelet {
    fn notice_pod(&mut self, change: &Change, due: &mut Vec<Key>) {
        self.addresses.notice(change);
        let node = change.object().view::<Pod>().node_name();
        if !node.is_empty() {
            self.admission.notice(change);
            if self.host_ids.notice(change) {
                self.wake(&Resource::NODES.key("", node), due);
            }
            due.push(change.key().clone());
        }
        if change.after().is_none() && !self.waiting.is_empty() {
            let pod: Pod = change.object().view();
            for awaited in claims::of(pod).chain([Resource::NODES.key("", node)]) {
                self.waiting.remove_from(&awaited, |pods| pods.remove(change.key()));
            }
        }
    }

    fn wake(&mut self, awaited: &Key, due: &mut Vec<Key>) {
        due.extend(self.waiting.remove(awaited).into_iter().flatten());
    }

    fn run(&mut self, object: &Object, node: Node, mut life: Life, context: &Context) -> Step {
        let mut tree = object.tree().clone();
        if matches!(life, Life::Running(_))
            && let Err((awaited, obstacle)) = self.make_sandbox(&mut tree, object, node, context)
            && Pod(&tree).phase() == Phase::Pending
        {
            self.waiting.entry(awaited).or_default().insert(object.key().clone());
            life = Life::Blocked(obstacle);
        }
        let due = pod_status::advance(&mut tree, &life, context.now);
        self.connect(&mut tree["status"], object, node, matches!(life, Life::Running(_)));
        let wake_at = due.into_iter().chain(deadline(Pod(&tree)).filter(|deadline| *deadline > context.now)).min();
        let wake_at = wake_at.filter(|_| !Pod(&tree).is_terminal());
        Step { wake_at, ..Step::write_all(update_if_changed(object, Part::Status, tree)) }
    }

    /// The error also names the object whose change could help.
    fn make_sandbox(
        &mut self,
        tree: &mut Value,
        object: &Object,
        node: Node,
        context: &Context,
    ) -> Result<(), (Key, Obstacle)> {
        let pod: Pod = object.view();
        let is_bound = |key: &Key| context.cluster.get(key).is_some_and(claims::is_bound);
        if pod.ip().is_empty()
            && let Some(claim) = claims::of(pod).find(|claim| !is_bound(claim))
        {
            return Err((claim.clone(), Obstacle::Claim(claim.name)));
        }
        if wants_block(pod) {
            let refused = |cause| (Resource::NODES.key("", pod.node_name()), Obstacle::HostIds(cause));
            let block = self.host_ids.reserve(object, node).map_err(refused)?;
            if Block::of(pod) != Some(block) {
                block.store(tree, context.now);
            }
        }
        Ok(())
    }

    /// A Pod has its host's address from the first, and its own once it has a sandbox.
    fn connect(&mut self, status: &mut Value, pod: &Object, node: Node, has_sandbox: bool) {
        if status["hostIP"].is_zero() {
            set_addresses(status, ["hostIP", "hostIPs"], &[host_address(node)]);
        }
        if !status["podIP"].is_zero() || !has_sandbox {
            return;
        }
        if pod.view::<Pod>().spec().uses_host_network() {
            return set_addresses(status, ["podIP", "podIPs"], &[host_address(node)]);
        }
        let ranges = node.0["spec"]["podCIDRs"].items().iter().map(Value::text);
        let ranges = ranges.chain(Some(node.pod_cidr()).filter(|_| node.0["spec"]["podCIDRs"].is_zero()));
        let addresses = self.addresses.reserve(pod.key(), ranges.filter_map(Range::parse), POD_POOL);
        set_addresses(status, ["podIP", "podIPs"], addresses);
    }
}

/// An export may hide a Node's address, and the API takes only a real one.
fn host_address(node: Node) -> IpAddr {
    let known = ["InternalIP", "ExternalIP"].iter().find_map(|kind| node.address(kind)?.parse().ok());
    known.unwrap_or_else(|| OTHER_NODES.address(Seed::default().with(node.meta().name()).0.into()))
}

fn set_addresses(status: &mut Value, [first, all]: [&str; 2], addresses: &[IpAddr]) {
    let list: Value = addresses.iter().map(|address| value!({"ip": address.to_string()})).collect();
    status.set(first, &list[0]["ip"]);
    set_or_omit(status, all, list);
}

fn reject(pod: &Object, rejection: &Rejection, now: Timestamp) -> Step {
    let created_at = pod.meta().created_at();
    match time::after(created_at, REJECTION_DELAY) {
        time if (created_at..time).contains(&now) => Step::wake_at(time),
        _ => Step::write(Write::update(pod, Part::Status, |tree| pod_status::reject(tree, rejection, now))),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    held_back: Option<&'a str>,
    user_namespace: Option<Block>,
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(cause) = self.held_back {
            writeln!(formatter, "It is held back: {cause}.")?;
        }
        if let Some(Block { first_host_id, last_host_id }) = self.user_namespace {
            writeln!(
                formatter,
                "Its user and group IDs, from 0 up, are the host's {first_host_id} to {last_host_id}."
            )?;
        }
        Ok(())
    }
}
