//! What a Pod's status must satisfy.

use towtank_model::views::{ContainerStatus, PodSpec};
use towtank_model::{Value, names};

use super::annotations;
use super::security::check_id;
use crate::kinds::check::{Field, Seen, are_dual_stack, parse_address};
use crate::kinds::pod::STATUS_LISTS;

pub(crate) fn check_status(pod: Field, old: &Value) {
    let (status, spec, before) = (pod.at("status"), &pod["spec"], &old["status"]);
    let changed = |name| status.at(name).if_changed(&before[name]);
    let annotations = pod.down("metadata.annotations");
    annotations::check_update(annotations, &old["metadata"]["annotations"]);
    annotations::check(annotations.if_changed(&old["metadata"]["annotations"]), spec);
    for condition in changed("conditions").each_item() {
        check_generation(condition);
        condition.at("Type").holding(&condition["type"]).must_be(names::qualified_name);
    }
    changed("nominatedNodeName").must_be(names::dns_subdomain);
    check_generation(status);
    // An imported Pod may have come without one.
    if !before["qosClass"].is_null() {
        status.at("qosClass").immutable(&before["qosClass"]);
    }
    for list in STATUS_LISTS {
        check_no_revival(changed(list), &before[list], PodSpec(spec), list == STATUS_LISTS[2]);
    }
    check_claims(changed("resourceClaimStatuses"), spec);
    check_addresses(changed("podIPs"));
    status
        .at("hostIPs")
        .item(0)
        .at("ip")
        .must(status["hostIPs"][0]["ip"].text() == status["hostIP"].text(), "must be equal to `hostIP`");
    check_addresses(changed("hostIPs"));
    for list in STATUS_LISTS {
        changed(list).each_item().for_each(|container| check_user(container.down("user.linux"), spec));
    }
}

fn check_generation(holder: Field) {
    let generation = holder.at("observedGeneration");
    generation.must(generation.number() >= 0, "must be a non-negative integer");
}

/// A container that has ended for good stays ended.
fn check_no_revival(statuses: Field, old: &Value, spec: PodSpec, are_ephemeral: bool) {
    let policy = if are_ephemeral { "Never" } else { spec.restart_policy() };
    if policy == "Always" || old.is_null() {
        return;
    }
    let mut live: Seen = (statuses.items().iter().map(ContainerStatus))
        .filter(|container| container.state()["terminated"].is_null())
        .map(ContainerStatus::name)
        .collect();
    for sidecar in spec.init_containers().filter(|container| container.is_sidecar()) {
        live.remove(sidecar.name());
    }
    for (index, earlier) in old.items().iter().map(ContainerStatus).enumerate() {
        let is_final =
            earlier.state()["terminated"]["exitCode"].as_int().is_some_and(|code| code == 0 || policy == "Never");
        if is_final && live.contains(earlier.name()) {
            statuses.item(index).at("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn check_claims(claims: Field, spec: &Value) {
    let declared: Seen = spec["resourceClaims"].items().iter().map(|claim| claim["name"].text()).collect();
    let mut seen = Seen::default();
    for claim in claims.each_item() {
        let name = claim.at("name");
        name.must(declared.contains(name.text()), "must match the name of an entry in `spec.resourceClaims`");
        name.unique_in(&mut seen).holding(&claim["resourceClaimName"]).must_be(names::dns_subdomain);
    }
}

fn check_addresses(addresses: Field) {
    for address in addresses.each_item() {
        address.holding(&address["ip"]).ip_address();
    }
    let parsed = addresses.items().iter().map(|address| parse_address(address["ip"].text()));
    addresses.must(
        addresses.items().len() < 2 || are_dual_stack(parsed),
        "may specify no more than one IP for each IP family",
    );
}

fn check_user(user: Field, spec: &Value) {
    if spec["os"]["name"] == "windows" {
        return user.forbid("cannot be set for a windows pod");
    }
    check_id(user.at("uid"));
    check_id(user.at("gid"));
    user.each("supplementalGroups", check_id);
}
