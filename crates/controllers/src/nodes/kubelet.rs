//! Starts, restarts and stops the Pods of every Node.

use std::net::{IpAddr, Ipv4Addr};

use towtank_model::views::{Node, Phase, Pod};
use towtank_model::{Key, Object, Part, Resource, Seed, Timestamp, Value, Write, time, value};
use towtank_store::{Change, Mirror};

use super::MANAGER;
use super::addresses::{Addresses, Range};
use super::conditions::conditions;
use super::containers::{Process, Role, STATUS_LISTS, State, processes};
use super::life::{Cause, Life, deadline};
use super::registration::OTHER_NODES;
use super::script::{START_AFTER, Script};
use crate::edit::{set_or_omit, update_if_changed};
use crate::{Context, Controller, Step};

/// For Pods whose Node has no range of its own, or a full one.
const POD_POOL: Range = Range::ipv4(Ipv4Addr::new(100, 64, 0, 0), 10);

const MISCONFIGURED: &str = "InvalidAnnotation";

pub struct Kubelet(Addresses);

impl Default for Kubelet {
    fn default() -> Self {
        Kubelet(Addresses::at("podIPs", "ip"))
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
            self.0.notice(change);
            if !change.object().view::<Pod>().node_name().is_empty() {
                due.push(key.clone());
            }
        } else if key.resource == Resource::NODES && change.before().is_none() {
            due.extend(cluster.pods_on(&key.name).map(|pod| pod.key().clone()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else { return Step::idle() };
        let (pod, now): (Pod, _) = (object.view(), context.now);
        let Some(node) = context.cluster.get(&Resource::NODES.key("", pod.node_name())) else { return Step::idle() };
        let life = Life::of(pod, now);
        match life {
            Life::Foreign | Life::Ended => return Step::idle(),
            Life::Leaving => return Step::write(Write::delete_with(object, Some(0), None)),
            _ => {}
        }
        let mut processes = processes(pod, now);
        let due = live(&life, pod, &mut processes);
        let mut tree = object.tree().clone();
        tree.edit("status", |status| explain(status, &life));
        report(&mut tree["status"], pod, phase(&life, &processes), &processes, now);
        self.connect(&mut tree["status"], object, node.view(), matches!(life, Life::Running(_)));
        let wake_at = due.into_iter().chain(deadline(Pod(&tree))).min().filter(|_| !Pod(&tree).is_terminal());
        Step { writes: update_if_changed(object, Part::Status, tree).into_iter().collect(), wake_at, ..Step::idle() }
    }
}

impl Kubelet {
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
        let addresses = self.0.reserve(pod.key(), ranges.filter_map(Range::parse), POD_POOL);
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

/// Moves the containers on, and returns when they next need it.
fn live(life: &Life, pod: Pod, processes: &mut [Process]) -> Option<Timestamp> {
    let stop_all = |processes: &mut [Process], script| processes.iter_mut().for_each(|process| process.stop(script));
    match life {
        Life::Misconfigured(complaint) => {
            processes.iter_mut().for_each(|process| process.hold("CreateContainerConfigError", complaint));
        }
        Life::Starting { until } => {
            let reason = if pod.spec().init_containers().len() == 0 { "ContainerCreating" } else { "PodInitializing" };
            let message = format!("{START_AFTER}: starts at {}", time::format(*until));
            processes.iter_mut().for_each(|process| process.hold(reason, &message));
            return Some(*until);
        }
        Life::Running(script) => {
            let due = processes.iter_mut().filter_map(|process| process.advance(*script)).min();
            if !main_containers(processes).all(Process::is_finished) {
                return due;
            }
            stop_all(processes, *script);
        }
        Life::Stopping(_) => stop_all(processes, Script::of(pod).unwrap_or_default()),
        Life::Foreign | Life::Leaving | Life::Ended => {}
    }
    None
}

fn main_containers<'a, 'b>(processes: &'a [Process<'b>]) -> impl Iterator<Item = &'a Process<'b>> {
    processes.iter().filter(|process| process.role == Role::Main)
}

fn phase(life: &Life, processes: &[Process]) -> Phase {
    let has_ended = matches!(life, Life::Stopping(_)) || main_containers(processes).all(Process::is_finished);
    let is_success = !matches!(life, Life::Stopping(Cause::Deadline))
        && main_containers(processes).all(|process| process.state() == State::Exited { code: 0 });
    match (has_ended, is_success) {
        (true, true) => Phase::Succeeded,
        (true, false) => Phase::Failed,
        _ if main_containers(processes).any(|process| process.state() == State::Unstarted) => Phase::Pending,
        _ => Phase::Running,
    }
}

fn explain(status: &mut Value, life: &Life) {
    let (reason, message) = match life {
        Life::Misconfigured(complaint) => (MISCONFIGURED, complaint.as_str()),
        Life::Stopping(Cause::Deadline) => {
            ("DeadlineExceeded", "Pod was active on the node longer than the specified deadline")
        }
        _ if status["reason"] == MISCONFIGURED => ("", ""),
        _ => return,
    };
    set_or_omit(status, "reason", reason);
    set_or_omit(status, "message", message);
}

fn report(status: &mut Value, pod: Pod, phase: Phase, processes: &[Process], now: Timestamp) {
    set_or_omit(status, "phase", format!("{phase:?}"));
    set_or_omit(status, "observedGeneration", pod.meta().generation());
    set_or_omit(status, "conditions", conditions(pod, phase, processes, now));
    if pod.started_at().is_none() {
        status.set("startTime", now);
    }
    for (list, roles) in STATUS_LISTS {
        let mut listed: Vec<&Process> = processes.iter().filter(|process| roles.contains(&process.role)).collect();
        // A kubelet lists init containers in their order, and the others by name.
        if !roles.contains(&Role::Init) {
            listed.sort_by_key(|process| process.container.name());
        }
        set_or_omit(status, list, listed.into_iter().map(|process| &process.status).collect::<Value>());
    }
}
