//! The classes of compute resource, told apart by name.

use towtank_model::names;
pub(super) use towtank_model::resources::{is_extended, is_huge_pages, is_native};

use super::check::Field;

/// The counts of objects that a quota can limit.
fn is_object_count(name: &str) -> bool {
    matches!(
        name,
        "pods"
            | "resourcequotas"
            | "services"
            | "replicationcontrollers"
            | "secrets"
            | "configmaps"
            | "persistentvolumeclaims"
            | "services.nodeports"
            | "services.loadbalancers"
    )
}

pub(super) fn is_for_containers(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || is_huge_pages(name)
}

/// Whether it may go without a domain.
pub(super) fn is_standard(name: &str) -> bool {
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    is_for_containers(requested)
        || requested == "storage"
        || matches!(name, "limits.cpu" | "limits.memory" | "limits.ephemeral-storage")
        || is_object_count(name)
}

pub(super) fn is_whole(amount: Field) -> bool {
    let millis = amount.quantity().millis();
    // Thousandths run out before whole units do.
    millis % 1000 == 0 || millis == i64::MAX
}

pub(super) fn check_amount(name: &str, amount: Field) {
    amount.not_negative();
    if is_object_count(name) || is_extended(name) {
        amount.must(is_whole(amount), "must be an integer");
    }
}

pub(super) fn check_resource(name: Field) -> bool {
    let faults_before = name.fault_count();
    name.must_be(names::qualified_name);
    if name.fault_count() == faults_before {
        name.must(
            name.text().contains('/') || is_standard(name.text()),
            "must be a standard resource type or fully qualified",
        );
    }
    name.fault_count() == faults_before
}

pub(super) fn check_container_resource(name: Field) {
    let text = name.text();
    check_resource(name);
    name.must(text.contains('/') || is_for_containers(text), "must be a standard resource for containers");
    name.must(is_native(text) || is_extended(text), "doesn't follow extended resource name standard");
}
