//! The `status` of a claim: the devices that it was given, and who uses them.

use rustc_hash::FxHashSet;
use towtank_model::Value;

use super::fields::{
    MOST_ITEMS, check_configuration, check_label, check_list, check_opaque, check_pool_name, check_set,
};
use super::remove_all;
use super::requests::RequestNames;
use crate::kinds::Defaults;
use crate::kinds::check::{Field, parse_network};
use crate::kinds::pod::check_node_selector;
use crate::kinds::pod::storage_drivers::check_driver_name;

/// Kubernetes means to print a device's identity, and prints this.
const BLANK_ID: &str = r#"{"Driver":{},"Pool":{},"Device":{},"ShareID":{}}"#;

type DeviceId<'v> = [&'v str; 4];

fn identity(device: &Value) -> DeviceId<'_> {
    ["driver", "pool", "device", "shareID"].map(|part| device[part].text())
}

pub(super) fn results(status: &Value) -> &Value {
    &status["allocation"]["devices"]["results"]
}

fn allocated(status: &Value) -> FxHashSet<DeviceId<'_>> {
    results(status).items().iter().map(identity).collect()
}

/// A driver's report on a device goes when the device is taken from the claim.
pub(super) fn drop_released_devices(status: &mut Value, old: &Value) {
    let (before, after) = (allocated(old), allocated(status));
    let is_kept = |device: &&Value| after.contains(&identity(device)) || !before.contains(&identity(device));
    let kept: Value = status["devices"].items().iter().filter(is_kept).cloned().collect();
    drop(after);
    status.set("devices", Some(kept).filter(|kept| !kept.is_zero()));
}

pub(super) fn drop_shares(status: &mut Value) {
    status.edit_each("devices", |device| _ = device.remove("shareID"));
    status.edit("allocation", |allocation| drop_from_results(allocation, &["shareID", "consumedCapacity"]));
}

pub(super) fn drop_binding_conditions(allocation: &mut Value) {
    allocation.remove("allocationTimestamp");
    drop_from_results(allocation, &["bindingConditions", "bindingFailureConditions"]);
}

fn drop_from_results(allocation: &mut Value, fields: &[&str]) {
    allocation.edit("devices", |devices| devices.edit_each("results", |result| remove_all(result, fields)));
}

pub(super) fn check(claim: Field, old: &Value) {
    let (status, old) = (claim.at("status"), &old["status"]);
    let users = status.at("reservedFor");
    check_set(users, 256, Some("uid"), |user| _ = user.require_all(&["resource", "name", "uid"]));
    check_reports(status);
    let Some(allocation) = status.given("allocation") else {
        return users.forbid("may not be specified when `allocated` is not set");
    };
    let is_new = |user: &Value| !old["reservedFor"].items().contains(user);
    if !claim["metadata"]["deletionTimestamp"].is_null() && users.items().iter().any(is_new) {
        users.forbidden("new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set");
    }
    match &old["allocation"] {
        Value::Null => check_allocation(allocation, &RequestNames::of(&claim["spec"])),
        earlier => _ = allocation.immutable(earlier),
    }
}

fn check_identity(device: Field) {
    check_driver_name(device.at("driver").or_empty());
    check_pool_name(device.at("pool"));
    check_label(device.at("device"));
}

fn check_allocation(allocation: Field, names: &RequestNames) {
    check_list(allocation.down("devices.results"), MOST_ITEMS, |result| {
        names.check(result.at("request"));
        check_identity(result);
    });
    check_list(allocation.down("devices.config"), 2 * MOST_ITEMS, |configuration| {
        configuration.at("source").require().one_of(&["FromClaim", "FromClass"]);
        names.check_all(configuration);
        check_configuration(configuration);
    });
    allocation.with("nodeSelector", check_node_selector);
}

fn check_reports(status: Field) {
    let (allocated, mut seen) = (allocated(status.value), FxHashSet::default());
    status.each("devices", |device| {
        check_identity(device);
        if !allocated.contains(&identity(device.value)) {
            device.invalid_shown_as(BLANK_ID, "must be an allocated device in the claim");
        }
        device.at("conditions").at_most_items(8);
        device.at("conditions").conditions();
        device.with("data", check_opaque);
        device.with("networkData", check_network);
    });
    status.each("devices", |device| {
        if !seen.insert(identity(device.value)) {
            device.at("deviceID").duplicate_shown_as(BLANK_ID);
        }
    });
}

fn check_network(network: Field) {
    network.at("interfaceName").at_most_bytes(256);
    network.at("hardwareAddress").at_most_bytes(128);
    check_set(network.at("ips"), 16, None, |written| match parse_network(written.text()) {
        Some((address, length)) => {
            let usual = format!("{address}/{length}");
            written.must(written.text() == usual, format_args!("must be in canonical form ({usual:?})"));
        }
        None => written.invalid("must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)"),
    });
}
