//! The checks on a definition as a whole: its names, its conversion and its stored versions.

use towtank_model::names::split_api_version;
use towtank_model::schema::facts;
use towtank_model::views::Condition;
use towtank_model::{Value, names};

use super::{approval, versions};
use crate::kinds::check::formats::{as_one, kind_name};
use crate::kinds::check::{Field, Seen};
use crate::kinds::signing_request::holds_certificate;

pub(super) fn check(definition: Field, old: &Value) {
    let spec = definition.at("spec");
    let (plural, group) = (spec["names"]["plural"].text(), spec["group"].text());
    let name = definition.down("metadata.name");
    for field in [definition.down("metadata.generateName"), name].into_iter().filter(|_| old.is_null()) {
        field.must(field.text() == format!("{plural}.{group}"), "must be spec.names.plural+\".\"+spec.group");
    }
    name.only_if(is_built_in(plural, group)).forbid("a built-in resource has this name");
    let format = |group: &str| match as_one(names::dns_subdomain(group), ",") {
        none if none.is_empty() && !group.contains('.') => vec!["should be a domain with at least one dot".into()],
        complaints => complaints,
    };
    spec.at("group").require().must_be(format);
    spec.at("scope").require().one_of(&["Cluster", "Namespaced"]);
    versions::check_each(spec, old);
    check_names(spec.at("names").require_all(&["plural", "singular", "kind", "listKind"]));
    versions::check_shared(spec, old);
    check_conversion(spec);
    if Condition::holds(old, "Established") {
        if has_unreadable_authority(definition.value) && !has_unreadable_authority(old) {
            let bundle = spec.at("conversion.webhookClientConfig.caBundle").holding(authority(definition.value));
            bundle.invalid("unable to load root certificates: unable to parse bytes as PEM block");
        }
        spec.at("scope").immutable(&old["spec"]["scope"]);
        spec.down("names.kind").immutable(&old["spec"]["names"]["kind"]);
    }
    if !old.is_null() {
        spec.at("group").immutable(&old["spec"]["group"]);
        spec.down("names.plural").immutable(&old["spec"]["names"]["plural"]);
    }
    check_stored_versions(definition);
    approval::check(definition, old);
    spec.at("preserveUnknownFields").if_changed(&old["spec"]["preserveUnknownFields"]).must(
        false,
        "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead",
    );
}

fn authority(definition: &Value) -> &Value {
    &definition["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"]
}

/// Of its conversion webhook. Such a definition is accepted, but not established.
pub(super) fn has_unreadable_authority(definition: &Value) -> bool {
    !authority(definition).is_zero() && !holds_certificate(authority(definition))
}

/// Kubernetes blames these fields by older names.
fn check_conversion(spec: Field) {
    let (conversion, webhook) = (spec.at("conversion"), &spec.value["conversion"]["webhook"]);
    let client = conversion.at("webhookClientConfig").holding(&webhook["clientConfig"]);
    let versions = conversion.at("conversionReviewVersions").holding(&webhook["conversionReviewVersions"]);
    let may_convert = spec["preserveUnknownFields"].is_zero() || conversion["strategy"] == "None";
    conversion.at("strategy").must(may_convert, "must be None if spec.preserveUnknownFields is true");
    conversion.at("strategy").require().one_of(&["None", "Webhook"]);
    if conversion["strategy"] != "Webhook" {
        return [client, versions]
            .into_iter()
            .for_each(|field| field.forbid("should not be set when strategy is not set to Webhook"));
    }
    match client.is_null() {
        true => client.required("required when strategy is set to Webhook"),
        false => client.webhook_client(),
    }
    versions.require().review_versions();
}

pub(super) fn check_status(definition: Field) {
    check_names(definition.down("status.acceptedNames"));
    let plural = definition.down("status.acceptedNames.plural");
    let is_own = plural.is_zero() || *plural == definition["spec"]["names"]["plural"];
    plural.must(is_own, "must be spec.names.plural");
}

/// The two would share their objects in the store.
fn is_built_in(plural: &str, group: &str) -> bool {
    let versions = facts().group_versions.iter().filter(|version| split_api_version(version.api_version).0 == group);
    versions.flat_map(|version| &version.resources).any(|resource| resource.name == plural)
}

fn lower_case_name(name: &str) -> Vec<String> {
    as_one(names::dns_1035_label(name), ",")
}

fn check_names(names: Field) {
    let given = |name| names.at(name).only_if(!names[name].is_zero());
    given("plural").must_be(lower_case_name);
    given("singular").must_be(lower_case_name);
    given("kind").must_be(kind_name);
    given("listKind").must_be(kind_name);
    names.each("shortNames", |name| _ = name.must_be(lower_case_name));
    given("listKind").must(names["listKind"] != names["kind"], "kind and listKind may not be the same");
    names.each("categories", |name| _ = name.must_be(lower_case_name));
}

fn check_stored_versions(definition: Field) {
    let stored = definition.down("status.storedVersions");
    if stored.is_zero() {
        return stored.invalid("must have at least one stored version");
    }
    let recorded: Seen = stored.items().iter().map(Value::text).collect();
    for version in super::storage_versions(&definition["spec"]).map(Value::text) {
        stored.must(recorded.contains(version), format_args!("must have the storage version {version}"));
    }
    let defined: Seen = definition["spec"]["versions"].items().iter().map(|version| version["name"].text()).collect();
    for version in stored.each_item().filter(|version| !defined.contains(version.text())) {
        version.invalid(format_args!(
            "missing from spec.versions; {0} was previously a storage version, and must remain in spec.versions until \
             a storage migration ensures no data remains persisted in {0} and removes {0} from status.storedVersions",
            version.text()
        ));
    }
}
