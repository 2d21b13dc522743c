//! A Service's cluster IP and its IP families.

use std::net::Ipv4Addr;

use towtank_model::{ApiError, Value, value};

use super::pool::{Pool, Refusal, address_number};
use super::{Spec, refuse};
use crate::kinds::Surroundings;
use crate::kinds::check::{Field, Seen, are_dual_stack, parse_address};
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

pub(super) fn allocate(service: &mut Value, old: &Value, surroundings: &Surroundings) -> Result<(), ApiError> {
    if !Spec(&service["spec"]).has_cluster_ip() {
        return Ok(());
    }
    settle_families(service, old)?;
    if Spec(old).has_cluster_ip() || Spec(&service["spec"]).is_headless() {
        return Ok(());
    }
    let mut pool = Pool::of_addresses(surroundings);
    let Some(wanted) = service["spec"].get("clusterIP") else {
        let free =
            pool.take_any().ok_or_else(|| ApiError::internal("failed to allocate a serviceIP: range is full"))?;
        service["spec"].set("clusterIP", Ipv4Addr::from_bits(free).to_string());
        service["spec"].pair_with_list("clusterIP", "clusterIPs", None);
        return Ok(());
    };
    let cause = match pool.take(address_number(wanted)) {
        Ok(()) => return Ok(()),
        Err(Refusal::Taken) => "provided IP is already allocated",
        Err(Refusal::OutOfRange) => "the provided network does not match the current range",
    };
    refuse(service, |spec| spec.at("clusterIPs").invalid(format!("failed to allocate IP {}: {cause}", wanted.text())))
}

fn settle_families(service: &mut Value, old: &Value) -> Result<(), ApiError> {
    let spec = &mut service["spec"];
    // Such a Service has no address of the cluster's, so any family will do.
    let is_unbound = Spec(spec).is_headless() && spec["selector"].is_zero();
    spec.fill("ipFamilyPolicy", &old["ipFamilyPolicy"]);
    spec.fill("ipFamilyPolicy", if is_unbound { "RequireDualStack" } else { "SingleStack" });
    let is_settled =
        ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"].iter().all(|key| spec[*key] == old[*key]);
    if is_settled {
        return Ok(());
    }
    refuse(service, |spec| check_well_formed(spec, old))?;
    let spec = &mut service["spec"];
    let is_single = spec["ipFamilyPolicy"] == "SingleStack";
    for list in ["clusterIPs", "ipFamilies"] {
        if is_single && spec[list] == old[list] && spec[list].items().len() > 1 {
            spec[list].items_mut().truncate(1);
        }
    }
    refuse(service, |spec| check_policy(spec, old))?;
    if !is_unbound {
        refuse(service, check_configured)?;
    }
    let spec = &mut service["spec"];
    spec.fill("ipFamilies", value!(["IPv4"]));
    if is_unbound && !is_single && spec["ipFamilies"].items().len() == 1 {
        let other = if spec["ipFamilies"][0] == "IPv4" { "IPv6" } else { "IPv4" };
        spec["ipFamilies"].items_mut().push(other.into());
    }
    Ok(())
}

fn check_well_formed(spec: Field, old: &Value) {
    let (addresses, mut families) = (spec.at("clusterIPs"), Seen::default());
    match spec.get("clusterIP") {
        Some(first) => addresses.must(addresses[0] == *first, "first value must match `clusterIP`"),
        None => addresses.must(false, "must be empty when `clusterIP` is not specified"),
    };
    spec.each("ipFamilies", |family| _ = family.one_of(&["IPv4", "IPv6"]).unique_in(&mut families));
    spec.at("ipFamilyPolicy").one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);
    let (count, is_headless) = (addresses.items().len(), addresses[0] == "None");
    addresses.must(!is_headless || count == 1, "'None' must be the first and only value");
    for (index, address) in addresses.each_item().enumerate().skip(is_headless.into()) {
        address.if_changed(if index == 0 { &old["clusterIP"] } else { &old["clusterIPs"][index] }).ip_address();
    }
    addresses.must(count <= 2, "may only hold up to 2 values");
    let Some(parsed) = addresses.items().iter().map(family_of).collect::<Option<Vec<_>>>() else { return };
    let is_one_of_each = count < 2 || are_dual_stack(addresses.items().iter().map(|each| parse_address(each.text())));
    addresses.must(is_one_of_each, "may specify no more than one IP for each IP family");
    for (index, (actual, named)) in parsed.iter().zip(spec["ipFamilies"].items()).enumerate() {
        let agrees = named == actual || !matches!(named.text(), "IPv4" | "IPv6");
        let rule = format_args!("expected an {} value as indicated by `ipFamilies[{index}]`", named.text());
        addresses.item(index).must(agrees, rule);
    }
}

fn family_of(address: &Value) -> Option<&'static str> {
    parse_address(address.text()).map(|address| if address.is_ipv4() { "IPv4" } else { "IPv6" })
}

fn check_policy(spec: Field, old: &Value) {
    let policy = spec.at("ipFamilyPolicy");
    for (list, one, many) in [("clusterIPs", "cluster IP", "cluster IPs"), ("ipFamilies", "IP family", "IP families")] {
        let count = spec[list].items().len();
        if *policy == "SingleStack" && count == 2 {
            policy
                .invalid(format!("must be 'RequireDualStack' or 'PreferDualStack' when multiple {many} are specified"));
        } else if *policy != "SingleStack" && (1..old[list].items().len()).contains(&count) {
            policy.invalid(format!("must be 'SingleStack' to release the secondary {one}"));
        }
    }
    let addresses = spec.at("clusterIPs");
    for address in addresses.each_item().skip(spec["ipFamilies"].items().len()) {
        address.holding(&addresses).must(family_of(&address) != Some("IPv6"), "IPv6 is not configured on this cluster");
    }
}

fn check_configured(spec: Field) {
    if spec["ipFamilyPolicy"] == "RequireDualStack" {
        spec.at("ipFamilyPolicy").invalid("this cluster is not configured for dual-stack services");
    }
    if let Some(index) = spec["ipFamilies"].items().iter().position(|family| *family != "IPv4") {
        spec.at("ipFamilies").item(index).invalid("not configured on this cluster");
    }
}
