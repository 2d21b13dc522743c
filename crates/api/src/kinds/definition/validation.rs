//! The checks on a definition without which the catalog could not serve it.

use towtank_model::schema::facts;
use towtank_model::views::Condition;
use towtank_model::{Value, names};

use crate::catalog::split_api_version;
use crate::kinds::check::formats::as_one;
use crate::kinds::check::{Field, Seen};

pub(super) fn check(definition: Field, old: &Value) {
    let spec = definition.at("spec");
    let (plural, group) = (spec["names"]["plural"].text(), spec["group"].text());
    let name = definition.down("metadata.name");
    name.must(name.text() == format!("{plural}.{group}"), "must be spec.names.plural+\".\"+spec.group");
    name.only_if(is_built_in(plural, group)).forbid("a built-in resource has this name");
    let format = |group: &str| match as_one(names::dns_subdomain(group), ",") {
        none if none.is_empty() && !group.contains('.') => vec!["should be a domain with at least one dot".into()],
        complaints => complaints,
    };
    spec.at("group").require().must_be(format);
    spec.at("scope").require().one_of(&["Cluster", "Namespaced"]);
    check_versions(spec.at("versions"));
    check_names(spec.at("names").require_all(&["plural", "singular", "kind", "listKind"]));
    if Condition::of(old, "Established").is_some_and(Condition::is_true) {
        spec.at("scope").immutable(&old["spec"]["scope"]);
        spec.down("names.kind").immutable(&old["spec"]["names"]["kind"]);
    }
    if !old.is_null() {
        spec.at("group").immutable(&old["spec"]["group"]);
        spec.down("names.plural").immutable(&old["spec"]["names"]["plural"]);
    }
    check_stored_versions(definition);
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

fn kind_name(name: &str) -> Vec<String> {
    let complaints = lower_case_name(&name.to_lowercase());
    complaints.iter().map(|complaint| format!("may have mixed case, but should otherwise match: {complaint}")).collect()
}

fn check_versions(versions: Field) {
    let mut seen = Seen::default();
    for version in versions.each_item() {
        seen.insert(version.at("name").must_be(lower_case_name).text());
        version.down("schema.openAPIV3Schema").require_because("schemas are required");
    }
    versions.must(seen.len() == versions.items().len(), "must contain unique version names");
    if versions.items().iter().filter(|version| !version["storage"].is_zero()).count() != 1 {
        versions.invalid("must have exactly one version marked as storage version");
    }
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
