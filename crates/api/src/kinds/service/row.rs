//! A Service in `kubectl get`.

use towtank_model::{Timestamp, Value, value};

use crate::kinds::Column;
use crate::kinds::table::{self, joined, or_none, text_or};

pub(super) const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Type"),
    Column::text("Cluster-IP"),
    Column::text("External-IP"),
    Column::text("Port(s)"),
    Column::AGE,
    Column::wide("Selector"),
];

pub(super) fn row(service: &Value, now: Timestamp) -> Value {
    let spec = &service["spec"];
    let ports = joined(spec["ports"].items().iter().map(|port| {
        let node_port = port.get("nodePort").map(|number| format!(":{number}")).unwrap_or_default();
        format!("{}{node_port}/{}", port["port"], port["protocol"].text())
    }));
    value!({"cells": [
        table::name(service),
        &spec["type"],
        or_none(spec["clusterIP"].text()),
        external_addresses(service),
        or_none(&ports),
        table::age(service, now),
        table::labels(&spec["selector"]),
    ]})
}

fn external_addresses(service: &Value) -> String {
    let spec = &service["spec"];
    let own = spec["externalIPs"].items().iter().map(Value::text);
    match spec["type"].text() {
        "ExternalName" => spec["externalName"].text().into(),
        "LoadBalancer" => {
            text_or(&joined(table::balancer_addresses(service).into_iter().chain(own)), "<pending>").into()
        }
        _ => or_none(&joined(own)).into(),
    }
}
