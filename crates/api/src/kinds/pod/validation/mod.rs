//! What a Pod, or a template for one, must satisfy.

mod annotations;
mod containers;
mod environment;
mod mounts;
mod network;
mod placement;
mod probes;
mod requirements;
mod security;
mod status;
pub(crate) mod storage_drivers;
mod update;
mod volumes;
mod windows;

pub(crate) use annotations::{SECCOMP_CONTAINER_PREFIX, SECCOMP_POD};
pub(crate) use placement::{check_node_selector, check_toleration};
pub(crate) use requirements::check_overhead;
pub(super) use status::check_status;
use towtank_model::views::MIRROR_POD_ANNOTATION;
use towtank_model::{Memo, Value, names};
pub(crate) use volumes::volume_source_check;

use super::defaults::CONTAINER_LISTS;
use crate::kinds::check::{Field, Seen};

pub(super) fn check_pod(pod: Field, old: &Value) {
    let (spec, annotations) = (pod.at("spec"), pod.down("metadata.annotations"));
    annotations::check(annotations.if_changed(&old["metadata"]["annotations"]), &spec);
    check_changed_spec(pod, old);
    if !old.is_null() {
        annotations::check_update(annotations, &old["metadata"]["annotations"]);
        return update::check(spec, &old["spec"]);
    }
    spec.at("ephemeralContainers").forbid("cannot be set on create");
    let is_gated = !spec["schedulingGates"].is_null();
    spec.at("nodeName").only_if(is_gated).forbid("cannot be set until all schedulingGates have been cleared");
    annotations::check_fields_agree(&annotations, spec);
}

pub(super) fn check_changed_spec(pod: Field, old: &Value) {
    if pod["spec"] != old["spec"] {
        check_own_spec(pod.at("spec"), &pod["metadata"]);
    }
}

fn check_own_spec(spec: Field, metadata: &Value) {
    thread_local!(static PASSED: Memo<Value, bool> = Memo::default());
    let names_claims = spec["volumes"].items().iter().any(|volume| !volume["ephemeral"].is_null());
    let owner = Owner {
        name: if names_claims { metadata["name"].text() } else { "" },
        is_mirror: !metadata["annotations"][MIRROR_POD_ANNOTATION].is_null(),
    };
    if owner == Owner::default() {
        spec.unless_passed(&PASSED, |spec| check_spec(spec, Owner::default()));
    } else {
        check_spec(spec, owner);
    }
    check_outside_templates(spec);
}

pub(crate) fn check_template(template: Field) {
    // Kubernetes leaves `metadata` out of these paths.
    let [labels, annotations] =
        ["labels", "annotations"].map(|name| template.at(name).holding(&template.value["metadata"][name]));
    let spec = template.at("spec");
    labels.labels();
    annotations.annotations();
    annotations::check(annotations, &spec);
    check_spec(spec, Owner::default());
    annotations::check_fields_agree(&annotations, spec);
    spec.at("ephemeralContainers").forbid("ephemeral containers not allowed in pod template");
}

/// All that the checks of a spec know of its Pod. A template has none.
#[derive(Default, PartialEq)]
struct Owner<'a> {
    /// Empty unless claims are named after it.
    name: &'a str,
    is_mirror: bool,
}

fn check_spec(spec: Field, owner: Owner) {
    let volumes = volumes::check(spec.at("volumes"), owner.name);
    let claims = check_resource_claims(spec.at("resourceClaims"), owner.is_mirror);
    containers::check(spec, &volumes, &claims);
    requirements::check_pod_level(spec, &claims);
    network::check_host_network(spec);
    spec.at("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    spec.at("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    spec.at("nodeSelector").labels();
    security::check_pod(spec);
    spec.with("affinity", placement::check_affinity);
    network::check_dns(spec);
    check_gates(spec);
    placement::check_spread(spec.at("topologySpreadConstraints"));
    windows::check_host_process(spec);
    security::check_user_namespace(spec);
    spec.at("serviceAccountName").must_be(names::dns_subdomain);
    spec.at("nodeName").must_be(names::dns_subdomain);
    spec.at("activeDeadlineSeconds").between(1, i32::MAX.into());
    spec.at("hostname").must_be(names::dns_label);
    spec.at("subdomain").must_be(names::dns_label);
    spec.each("tolerations", placement::check_toleration);
    spec.each("hostAliases", network::check_host_alias);
    spec.at("priorityClassName").must_be(names::dns_subdomain);
    spec.at("runtimeClassName").must_be(names::dns_subdomain);
    spec.with("preemptionPolicy", |policy| _ = policy.require().one_of(&["PreemptLowerPriority", "Never"]));
    spec.with("overhead", requirements::check_overhead);
    windows::check_operating_system(spec);
}

/// A template is spared these, since admission may yet mend its Pods.
fn check_outside_templates(spec: Field) {
    if spec["serviceAccountName"].is_null() {
        spec.each("volumes", |volume| {
            for source in volume.down("projected.sources").each_item() {
                source.at("serviceAccountToken").forbid("must not be specified when serviceAccountName is not set");
            }
        });
    }
    for list in ["containers", "initContainers"] {
        spec.each(list, containers::check_image_is_trimmed);
    }
}

/// Returns their names.
fn check_resource_claims<'v>(claims: Field<'v, '_>, is_mirror: bool) -> Seen<'v> {
    const SOURCES: [&str; 2] = ["resourceClaimName", "resourceClaimTemplateName"];
    let mut seen = Seen::default();
    if is_mirror {
        claims.unplaced().key("").holding(&claims).forbid("static pods do not support resource claims");
    }
    for claim in claims.each_item() {
        claim.at("name").require().unique_in(&mut seen).must_be(names::dns_label);
        let given = SOURCES.iter().filter(|source| !claim[**source].is_null()).count();
        claim.must(given < 2, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified");
        claim.must(given > 0, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
        for source in SOURCES {
            claim.at(source).must_be(names::dns_subdomain);
        }
    }
    seen
}

fn check_gates(spec: Field) {
    spec.each("readinessGates", |gate| _ = gate.at("conditionType").must_be(names::qualified_name));
    let mut seen = Seen::default();
    spec.each("schedulingGates", |gate| {
        gate.holding(&gate.value["name"]).must_be(names::qualified_name).unique_in(&mut seen);
    });
}

/// Visits the containers of all three kinds.
pub(super) fn each_container<'v>(spec: Field<'v, '_>, mut visit: impl FnMut(Field<'v, '_>)) {
    for list in CONTAINER_LISTS {
        spec.each(list, &mut visit);
    }
}
