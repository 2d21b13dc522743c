//! The statuses that a client writes in place of a kubelet.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use towtank_model::{Value, value};

const DEFAULT_CPU: &str = "4";

#[derive(Args)]
pub struct NewNode {
    name: String,
    #[arg(long, default_value = DEFAULT_CPU)]
    cpu: String,
    #[arg(long)]
    zone: Option<String>,
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<String>,
    #[arg(long = "taint", value_name = "KEY[=VALUE]:EFFECT")]
    taints: Vec<String>,
    #[arg(long)]
    unready: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PodState {
    /// Started, and not ready yet.
    Running,
    Ready,
    /// Ready no longer.
    Unready,
    Succeeded,
    Failed,
}

impl NewNode {
    pub fn named(name: String) -> Self {
        Self { name, cpu: DEFAULT_CPU.into(), zone: None, labels: Vec::new(), taints: Vec::new(), unready: false }
    }

    pub fn object(&self) -> Result<Value> {
        let mut labels = value!({"kubernetes.io/hostname": self.name.as_str()});
        let zone = self.zone.iter().map(|zone| ("topology.kubernetes.io/zone", zone.as_str()));
        for (key, text) in self.labels.iter().map(|label| key_and_value(label)).chain(zone) {
            labels.set(key, text);
        }
        let mut taints = value!([]);
        for taint in &self.taints {
            let (pair, effect) = taint.split_once(':').context("a taint is KEY[=VALUE]:EFFECT")?;
            let (key, text) = key_and_value(pair);
            taints.items_mut().push(value!({"key": key, "value": text, "effect": effect}));
        }
        let resources = value!({"cpu": self.cpu.as_str(), "memory": "16Gi", "pods": "110"});
        Ok(value!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": self.name.as_str(), "labels": labels},
            "spec": {"taints": taints},
            "status": {
                "capacity": resources.clone(),
                "allocatable": resources,
                "conditions": [condition("Ready", !self.unready)]
            }
        }))
    }
}

impl PodState {
    /// Whether a Pod can come to this state from the one that it is in.
    pub fn can_follow(self, pod: &Value) -> bool {
        let is_true = |condition: &Value| condition["type"].text() == "Ready" && condition["status"].text() == "True";
        let is_ready = pod["status"]["conditions"].items().iter().any(is_true);
        let is_deleted = !pod["metadata"]["deletionTimestamp"].is_null();
        match (self, pod["status"]["phase"].text()) {
            (_, "Succeeded" | "Failed") => false,
            (Self::Running, phase) => phase == "Pending" && !is_deleted,
            (Self::Ready, _) => !is_ready && !is_deleted,
            (Self::Unready, _) => is_ready,
            (Self::Succeeded | Self::Failed, _) => true,
        }
    }

    /// A strategic merge patch for the Pod's status.
    pub fn patch(self, pod: &Value, exit_code: Option<i64>) -> Value {
        let is_ready = self == Self::Ready;
        let (phase, state) = match self {
            Self::Succeeded => ("Succeeded", terminated(exit_code.unwrap_or(0), "Completed")),
            Self::Failed => ("Failed", terminated(exit_code.unwrap_or(1), "Error")),
            _ => ("Running", value!({"running": {"startedAt": now()}})),
        };
        let mut statuses = value!([]);
        statuses.items_mut().extend(pod["spec"]["containers"].items().iter().map(|container| {
            let (name, image) = (container["name"].clone(), container["image"].clone());
            value!({"name": name, "image": image, "ready": is_ready, "state": state.clone()})
        }));
        let conditions = value!([condition("ContainersReady", is_ready), condition("Ready", is_ready)]);
        let mut status = value!({"phase": phase, "conditions": conditions, "containerStatuses": statuses});
        if pod["status"]["podIP"].is_zero() {
            let address = new_address();
            status.set("podIPs", value!([{"ip": address.as_str()}]));
            status.set("podIP", address);
            status.set("startTime", now());
        }
        // The UID spares a newer Pod that reuses the name.
        value!({"metadata": {"uid": pod["metadata"]["uid"].clone()}, "status": status})
    }
}

/// Whether the Pod is deleted, and waits for its kubelet.
pub fn is_stopping(pod: &Value) -> bool {
    !pod["metadata"]["deletionGracePeriodSeconds"].is_zero()
}

/// The options of the deletion with which a kubelet lets a Pod go.
pub fn final_deletion(pod: &Value) -> Value {
    value!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"].clone()}})
}

fn terminated(exit_code: i64, reason: &str) -> Value {
    value!({"terminated": {"exitCode": exit_code, "reason": reason, "startedAt": now(), "finishedAt": now()}})
}

fn condition(kind: &str, is_true: bool) -> Value {
    value!({"type": kind, "status": if is_true { "True" } else { "False" }, "lastTransitionTime": now()})
}

fn new_address() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(Ipv4Addr::new(10, 244, 0, 1).to_bits());
    Ipv4Addr::from_bits(NEXT.fetch_add(1, Ordering::Relaxed)).to_string()
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

fn key_and_value(pair: &str) -> (&str, &str) {
    pair.split_once('=').unwrap_or((pair, ""))
}
