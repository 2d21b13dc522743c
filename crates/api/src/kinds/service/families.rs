//! A Service's IP families, from its policy, its addresses and the cluster's ranges.

use towtank_model::{ApiError, Value};

use super::{ServiceRanges, Spec, ranges, refuse};
use crate::kinds::check::{Field, Seen, are_dual_stack, parse_address};
use crate::kinds::defaults::Defaults;

pub(super) fn settle(service: &mut Value, old: &Value, ranges: &ServiceRanges) -> Result<(), ApiError> {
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
    refuse(service, |spec| {
        check_policy(spec, old);
        check_implied(spec, ranges);
    })?;
    let spec = &mut service["spec"];
    let implied = spec["clusterIPs"].items().iter().skip(spec["ipFamilies"].items().len()).filter_map(family_of);
    let mut families: Vec<Value> = spec["ipFamilies"].items().iter().cloned().chain(implied.map(Value::from)).collect();
    if !is_unbound {
        refuse(service, |spec| check_configured(spec, ranges))?;
    }
    if families.is_empty() {
        families.push(ranges.primary_family().into());
    }
    if !is_single && families.len() == 1 && (is_unbound || ranges.is_dual_stack()) {
        families.push(if families[0] == "IPv4" { "IPv6" } else { "IPv4" }.into());
    }
    service["spec"].set("ipFamilies", families);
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
    parse_address(address.text()).map(ranges::family_of)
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
}

/// An address beyond the named families implies its own.
fn check_implied(spec: Field, ranges: &ServiceRanges) {
    let addresses = spec.at("clusterIPs");
    for address in addresses.each_item().skip(spec["ipFamilies"].items().len()) {
        if let Some(family) = family_of(&address).filter(|family| !ranges.has_family(family)) {
            address.holding(&addresses).invalid(format_args!("{family} is not configured on this cluster"));
        }
    }
}

fn check_configured(spec: Field, ranges: &ServiceRanges) {
    let policy = spec.at("ipFamilyPolicy");
    policy.must(
        *policy != "RequireDualStack" || ranges.is_dual_stack(),
        "this cluster is not configured for dual-stack services",
    );
    spec.each("ipFamilies", |family| {
        _ = family.must(ranges.has_family(family.text()), "not configured on this cluster")
    });
}
