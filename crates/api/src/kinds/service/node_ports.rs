//! A Service's node ports, and the one for its load balancer's health check.

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::{ApiError, Reason, Value};

use super::pool::{NodePorts, port_number};
use super::{Spec, refuse};
use crate::kinds::Surroundings;
use crate::kinds::defaults::Defaults;

/// Gives a port that an update leaves without a node port the one that it had, unless another port now asks for it.
pub(super) fn carry_over(spec: &mut Value, old: &Value) {
    if Spec(spec).allocates_node_ports() && Spec(old).allocates_node_ports() {
        let asked: FxHashSet<u32> = Spec(spec).node_ports().collect();
        let held =
            old["ports"].items().iter().filter_map(|port| Some((port["name"].text(), port_number(&port["nodePort"])?)));
        let by_name: FxHashMap<&str, u32> = held.filter(|(_, number)| !asked.contains(number)).collect();
        spec.edit_each("ports", |port| port.fill("nodePort", by_name.get(port["name"].text()).copied()));
    }
    if Spec(spec).needs_health_check() && Spec(old).needs_health_check() {
        spec.fill("healthCheckNodePort", &old["healthCheckNodePort"]);
    }
}

pub(super) fn allocate(service: &mut Value, old: &Value, surroundings: &Surroundings) -> Result<(), ApiError> {
    let mut pool = NodePorts::new(surroundings);
    if Spec(&service["spec"]).has_node_ports() {
        let held = take_requested(service, old, &mut pool)?;
        if !old.is_null() {
            refuse_repeats(&service["spec"])?;
        }
        if Spec(&service["spec"]).allocates_node_ports() {
            take_missing(&mut service["spec"], held, old.is_null(), &mut pool)?;
        }
    }
    if Spec(&service["spec"]).needs_health_check() && !Spec(old).needs_health_check() {
        take_health_check_port(&mut service["spec"], &mut pool)?;
    }
    Ok(())
}

/// Returns the first node port that each of the Service's port numbers asked for.
fn take_requested(
    service: &Value,
    old: &Value,
    pool: &mut NodePorts,
) -> Result<FxHashMap<Option<i64>, Value>, ApiError> {
    let mut held: FxHashSet<u32> = Spec(old).node_ports().collect();
    let mut by_port = FxHashMap::default();
    for (index, port) in service["spec"]["ports"].items().iter().enumerate() {
        let Some(wanted) = port.get("nodePort") else { continue };
        let number = port_number(wanted);
        // A new Service may repeat a node port only for one port number; an updated one, for any.
        let is_ours = if old.is_null() {
            by_port.get(&port["port"].as_int()) == Some(wanted)
        } else {
            number.is_some_and(|number| !held.insert(number))
        };
        if !is_ours && let Err(refusal) = pool.take(number) {
            refuse(service, |spec| spec.at("ports").item(index).at("nodePort").invalid(refusal))?;
        }
        by_port.entry(port["port"].as_int()).or_insert_with(|| wanted.clone());
    }
    Ok(by_port)
}

/// In a new Service, the protocols of one port number share a node port.
fn take_missing(
    spec: &mut Value,
    mut by_port: FxHashMap<Option<i64>, Value>,
    is_new: bool,
    pool: &mut NodePorts,
) -> Result<(), ApiError> {
    let mut ports = spec["ports"].items().to_vec();
    for port in ports.iter_mut().filter(|port| port["nodePort"].is_null()) {
        let shared = by_port.get(&port["port"].as_int()).filter(|_| is_new).cloned();
        let chosen = shared.or_else(|| pool.take_any().map(Value::from));
        let chosen = chosen.ok_or_else(|| ApiError::internal("failed to allocate a nodePort: range is full"))?;
        by_port.insert(port["port"].as_int(), chosen.clone());
        port.set("nodePort", chosen);
    }
    spec.edit("ports", |list| *list = ports.into());
    Ok(())
}

fn take_health_check_port(spec: &mut Value, pool: &mut NodePorts) -> Result<(), ApiError> {
    if let Some(wanted) = spec.get("healthCheckNodePort") {
        let failure = |refusal| format!("failed to allocate requested HealthCheck NodePort {wanted}: {refusal}");
        return pool.take(port_number(wanted)).map_err(failure).map_err(ApiError::internal);
    }
    let full = || ApiError::internal("failed to allocate a HealthCheck NodePort 0: range is full");
    spec.set("healthCheckNodePort", pool.take_any().ok_or_else(full)?);
    Ok(())
}

/// In an update, the real server meets this before it validates, and answers with a bare 500.
fn refuse_repeats(spec: &Value) -> Result<(), ApiError> {
    let mut seen = FxHashSet::default();
    let mut ports =
        spec["ports"].items().iter().filter_map(|port| Some((port["protocol"].text(), port["nodePort"].as_int()?)));
    match ports.find(|port| !seen.insert(*port)) {
        Some((protocol, number)) => {
            Err(ApiError::new(Reason::Unknown, format!("duplicate nodePort: {{{protocol} {number}}}")))
        }
        None => Ok(()),
    }
}
