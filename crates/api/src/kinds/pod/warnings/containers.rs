//! Containers' variables and ports that get in each other's way.

use rustc_hash::FxHashMap;
use towtank_model::Value;

use super::{MOST_COMPARED, warn_of_fraction};
use crate::kinds::check::{Field, Seen};
use crate::kinds::pod::validation::each_container;

pub(super) const BYTE_RESOURCES: [&str; 2] = ["memory", "ephemeral-storage"];

pub(super) fn warn(container: Field) {
    for resource in BYTE_RESOURCES {
        for side in ["limits", "requests"] {
            warn_of_fraction(container.at("resources").at(side).key(resource));
        }
    }
    let mut seen = Seen::default();
    container.each("env", |variable| {
        let (name, value) = (variable.at("name").text(), variable.at("value").text());
        let extends_earlier =
            || Some(format!("$({name})")).is_some_and(|earlier| value != earlier && value.contains(&earlier));
        if !seen.insert(name) && !extends_earlier() {
            variable.warn(format_args!("hides previous definition of {name:?}, which may be dropped when using apply"));
        }
    });
}

pub(super) fn warn_of_ports(spec: Field) {
    let mut by_number: FxHashMap<_, Vec<(&Value, String)>> = FxHashMap::default();
    each_container(spec, |container| {
        container.each("ports", |port| {
            let (number, protocol) = (port.at("containerPort").number(), port.at("protocol").text());
            if !port["hostIP"].is_null() && port["hostPort"].is_null() {
                let (name, address) = (port["name"].text(), port["hostIP"].text());
                port.warn(format_args!(
                    "hostIP set without hostPort: {{Name:{name} HostPort:0 ContainerPort:{number} \
                     Protocol:{protocol} HostIP:{address}}}"
                ));
            }
            let earlier = by_number.entry((number, protocol)).or_default();
            for (other, place) in earlier.iter().take(MOST_COMPARED) {
                if let Some(clash) = clash(&port, other) {
                    port.warn(format_args!("{clash} port definition with {place}"));
                }
            }
            earlier.push((port.value, port.to_string()));
        });
    });
    let mut by_name: FxHashMap<&str, String> = FxHashMap::default();
    each_container(spec, |container| {
        for port in container.at("ports").each_item() {
            let Some(name) = port.value["name"].as_str() else { continue };
            let Some(first) = by_name.get(name) else {
                by_name.insert(name, port.to_string());
                continue;
            };
            port.warn(format_args!(
                "duplicate port name {name:?} with {first}, services and probes that select ports by name \
                 will use {first}"
            ));
        }
    });
}

fn clash(port: &Value, other: &Value) -> Option<&'static str> {
    let has_same_port = port["hostPort"] == other["hostPort"];
    if has_same_port && port["hostIP"] == other["hostIP"] {
        Some("duplicate")
    } else if port["hostPort"].is_null() || other["hostPort"].is_null() {
        Some("overlapping")
    } else {
        (has_same_port && port["hostIP"].is_null() != other["hostIP"].is_null()).then_some("dangerously ambiguous")
    }
}
