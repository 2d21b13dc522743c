//! A Service's cluster IPs.

use std::net::IpAddr;

use towtank_model::{ApiError, Value, value};

use super::pool::Addresses;
use super::ranges::family_of;
use super::{Spec, families, refuse};
use crate::kinds::Surroundings;
use crate::kinds::check::parse_address;
use crate::kinds::defaults::Defaults;

/// Carries over what an update leaves out, and keeps `clusterIPs` in step for clients that know only `clusterIP`.
pub(super) fn carry_over(spec: &mut Value, old: &Value) {
    if Spec(spec).has_cluster_ip() && Spec(old).has_cluster_ip() {
        spec.fill("clusterIP", &old["clusterIP"]);
        spec.fill("clusterIPs", &old["clusterIPs"]);
    }
    let is_changed = spec["clusterIP"] != old["clusterIP"];
    if !is_changed {
        spec.fill("clusterIPs", &old["clusterIPs"]);
    }
    if spec["clusterIPs"].is_null() || is_changed && spec["clusterIPs"] == old["clusterIPs"] {
        spec.set("clusterIPs", spec.get("clusterIP").map(|address| value!([address])));
    }
}

/// Finds an address for each family that had none.
pub(super) fn allocate(service: &mut Value, old: &Value, surroundings: &Surroundings) -> Result<(), ApiError> {
    if !Spec(&service["spec"]).has_cluster_ip() {
        return Ok(());
    }
    families::settle(service, old, surroundings.service_ranges)?;
    if Spec(old).is_headless() || Spec(&service["spec"]).is_headless() {
        return Ok(());
    }
    let held = if Spec(old).has_cluster_ip() { old["ipFamilies"].items().len().max(1) } else { 0 };
    let mut addresses = service["spec"]["clusterIPs"].items().to_vec();
    for (index, family) in service["spec"]["ipFamilies"].items().iter().enumerate().skip(held) {
        let pool = Addresses::of(family.text(), surroundings);
        let Some(wanted) = addresses.get(index).map(Value::text) else {
            let free =
                pool.choose().ok_or_else(|| ApiError::internal("failed to allocate a serviceIP: range is full"))?;
            addresses.push(free.to_string().into());
            continue;
        };
        if let Some(Err(cause)) = parse_address(wanted).map(|address| pool.check(address)) {
            // The message shows an address that is still to be chosen as an empty one.
            let mut shown = service["spec"]["clusterIPs"].items().to_vec();
            shown.resize(service["spec"]["ipFamilies"].items().len(), "".into());
            let cause = format!("failed to allocate IP {wanted}: {cause}");
            return refuse(service, |spec| spec.at("clusterIPs").holding(&shown.into()).invalid(cause));
        }
    }
    if addresses != service["spec"]["clusterIPs"].items() {
        service["spec"].set("clusterIPs", addresses);
        service["spec"].pair_with_list("clusterIP", "clusterIPs", None);
    }
    Ok(())
}

/// An imported Service may have only the older field.
pub(super) fn held(spec: &Value) -> Vec<IpAddr> {
    let listed = spec.get("clusterIPs").map_or(std::slice::from_ref(&spec["clusterIP"]), Value::items);
    let mut addresses: Vec<IpAddr> =
        listed.iter().take(2).filter_map(|address| parse_address(address.text())).collect();
    addresses.dedup();
    addresses
}

/// The IPAddress that shows who holds an address.
pub(super) fn record(service: &Value, address: IpAddr) -> Value {
    let metadata = &service["metadata"];
    value!({
        "metadata": {
            "name": address.to_string(),
            "labels": {
                "ipaddress.kubernetes.io/ip-family": family_of(address),
                "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
            },
        },
        "spec": {"parentRef": {"resource": "services", "namespace": &metadata["namespace"], "name": &metadata["name"]}},
    })
}
