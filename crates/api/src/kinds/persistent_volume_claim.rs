//! A PersistentVolumeClaim's spec, as a Pod's ephemeral volume gives it.

use towtank_model::{names, value};

use super::check::Field;

const ACCESS_MODES: &[&str] = &["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

pub(super) fn check_spec(spec: Field) {
    let modes = spec.at("accessModes").require_because("at least 1 access mode is required");
    spec.at("selector").label_selector();
    modes.items().iter().for_each(|mode| _ = modes.holding(mode).one_of(ACCESS_MODES));
    let has_any = |wanted: &[&str]| modes.items().iter().any(|mode| wanted.contains(&mode.text()));
    let is_mixed = has_any(&ACCESS_MODES[..3]) && has_any(&ACCESS_MODES[3..]);
    modes.only_if(is_mixed).forbid("may not use ReadWriteOncePod with other access modes");
    spec.at("resources").holding(&spec["resources"]["requests"]).key("storage").require().positive();
    let class = |name| spec.at(name).only_if(!spec[name].is_zero());
    class("storageClassName").must_be(names::dns_subdomain);
    spec.at("volumeMode").one_of(&["Block", "Filesystem"]);
    check_data_sources(spec);
    class("volumeAttributesClassName").must_be(names::dns_subdomain);
}

fn check_data_sources(spec: Field) {
    let (plain, extended) = (spec.at("dataSource"), spec.at("dataSourceRef"));
    for source in [plain, extended].into_iter().filter(|source| !source.is_null()) {
        source.require_all(&["name", "kind"]);
        let is_core = source["apiGroup"].is_zero();
        let rule = "must be 'PersistentVolumeClaim' when referencing the default apiGroup";
        source.holding(&source["kind"]).must(!is_core || source["kind"] == "PersistentVolumeClaim", rule);
        source.at("apiGroup").only_if(!is_core).must_be(names::dns_subdomain);
        source.at("namespace").only_if(!source["namespace"].is_zero()).must_be(names::dns_label);
    }
    if !plain.is_null() && !extended.is_null() {
        // Kubernetes shows its own path object here, which has no fields to print.
        let culprit = value!({});
        let agrees = ["apiGroup", "kind", "name"].iter().all(|name| plain[*name] == extended[*name]);
        match extended["namespace"].text() {
            "" => _ = spec.holding(&culprit).must(agrees, "must match dataSourceRef"),
            _ => spec.holding(&culprit).invalid("may not be specified when dataSourceRef.namespace is specified"),
        }
    }
}
