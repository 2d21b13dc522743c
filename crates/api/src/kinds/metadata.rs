//! The rules for any object's `metadata`.

use towtank_model::names::split_api_version;
use towtank_model::views::OwnerReference;
use towtank_model::{Cause, Propagation, Value, names, value};

use super::check::{Field, Seen, faults_of};
use crate::catalog::Served;

/// Checks the metadata of any kind, and on an update what may not change in it.
pub(crate) fn validate_metadata(served: &Served, tree: &Value, old: Option<&Value>, faults: &mut Vec<Cause>) {
    let before = old.map_or(&Value::Null, |old| &old["metadata"]);
    faults.extend(faults_of(tree, |object| {
        let metadata = object.at("metadata");
        let changed = |name| metadata.at(name).if_changed(&before[name]);
        changed("generateName").must_be(|prefix| names::prefix(prefix, |name| served.rules.check_name(name)));
        if old.is_none() {
            check_identity(metadata, served);
        }
        changed("generation").not_negative();
        changed("labels").labels();
        changed("annotations").annotations();
        check_owners(changed("ownerReferences"));
        check_finalizers(changed("finalizers"));
        check_finalizer_domains(changed("finalizers"), served);
        if old.is_some() {
            check_update(metadata, before);
        }
    }));
}

pub(crate) fn label_and_annotation_faults(tree: &Value) -> Vec<Cause> {
    faults_of(tree, |object| {
        object.at("metadata").at("labels").labels();
        object.at("metadata").at("annotations").annotations();
    })
}

/// That of a resource inside a custom one, which needs no name.
pub(super) fn check_embedded(metadata: Field) {
    metadata.at("generateName").must_be(|prefix| names::path_segment(&format!("{prefix}a")));
    metadata.at("name").must_be(names::path_segment);
    metadata.at("namespace").must_be(names::dns_label);
    metadata.at("generation").not_negative();
    metadata.at("labels").labels();
    metadata.at("annotations").annotations();
    check_owners(metadata.at("ownerReferences"));
    check_finalizers(metadata.at("finalizers"));
}

fn check_identity(metadata: Field, served: &Served) {
    metadata
        .at("name")
        .require_because("name or generateName is required")
        .must_be(|name| served.rules.check_name(name));
    if served.is_namespaced {
        metadata.at("namespace").require().must_be(names::dns_label);
    } else {
        metadata.at("namespace").forbid("not allowed on this type");
    }
}

fn check_owners(owners: Field) {
    let mut controller = None;
    for owner in owners.items().iter().map(OwnerReference) {
        let reference = owners.holding(owner.0);
        let version = split_api_version(owner.api_version()).1;
        reference.at("apiVersion").must(!version.is_empty() && !version.contains('/'), "version must not be empty");
        for name in ["kind", "name", "uid"] {
            reference.at(name).must(!reference[name].is_zero(), "must not be empty");
        }
        let is_event = (owner.api_version(), owner.kind()) == ("v1", "Event");
        reference.must(!is_event, "/v1, Kind=Event is disallowed from being an owner");
        match controller {
            _ if !owner.is_controller() => {}
            None => controller = Some((owner.kind(), owner.name())),
            Some((kind, name)) => owners.invalid(format_args!(
                "Only one reference can have Controller set to true. Found \"true\" in references for {kind}/{name} \
                 and {}/{}",
                owner.kind(),
                owner.name()
            )),
        }
    }
}

fn check_finalizers(finalizers: Field) {
    for finalizer in finalizers.items() {
        finalizers.holding(finalizer).must_be(names::qualified_name);
    }
    let has = |propagation: Propagation| finalizers.items().iter().any(|name| name.as_str() == propagation.finalizer());
    let has_both = has(Propagation::Orphan) && has(Propagation::Foreground);
    finalizers.must(!has_both, "finalizer orphan and foregroundDeletion cannot be both set");
}

fn check_finalizer_domains(finalizers: Field, served: &Served) {
    let is_lenient = served.custom.is_some()
        || matches!(
            served.resource.group().strip_suffix(".k8s.io"),
            Some("admissionregistration" | "apiextensions" | "apiregistration" | "coordination" | "node")
        );
    finalizers.only_if(!is_lenient).each_item().for_each(check_finalizer_has_domain);
}

pub(super) fn has_domain(finalizer: &str) -> bool {
    finalizer.contains('/') || matches!(finalizer, "kubernetes" | "orphan" | "foregroundDeletion")
}

pub(super) fn check_finalizer_has_domain(finalizer: Field) {
    finalizer.must(has_domain(finalizer.text()), "name is neither a standard finalizer name nor is it fully qualified");
}

fn check_update(metadata: Field, old: &Value) {
    if !old["deletionTimestamp"].is_null() {
        let known: Seen = old["finalizers"].items().iter().map(Value::text).collect();
        let all = metadata["finalizers"].items().iter().map(Value::text);
        let added: std::collections::BTreeSet<&str> = all.filter(|name| !known.contains(name)).collect();
        if !added.is_empty() {
            let added: Vec<String> = added.into_iter().map(|name| value!(name).to_string()).collect();
            metadata.at("finalizers").forbidden(format_args!(
                "no new finalizers can be added if the object is being deleted, found new finalizers []string{{{}}}",
                added.join(", ")
            ));
        }
    }
    for name in ["name", "namespace", "uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"] {
        metadata.at(name).immutable(&old[name]);
    }
}

/// For the subresources that change no metadata.
pub(crate) fn keep_metadata(tree: &mut Value, old: &Value) {
    for field in ["labels", "annotations", "finalizers", "ownerReferences"] {
        tree.edit("metadata", |metadata| metadata.set(field, &old["metadata"][field]));
    }
}
