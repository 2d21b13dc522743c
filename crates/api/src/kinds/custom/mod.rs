//! The kinds that CustomResourceDefinitions define.

mod columns;
pub(super) mod schema;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use towtank_model::names::split_api_version;
use towtank_model::patch::go_text;
use towtank_model::schema::Type;
use towtank_model::{ApiError, Part, Str, Timestamp, Value, ownership};

use super::check::Field;
use super::{Rules, Surroundings};
use crate::catalog::maturity;
use columns::Columns;
use schema::Schema;

/// One version of one.
pub(crate) struct CustomKind {
    /// Its entry in the definition's `spec.versions`.
    version: Value,
    /// Those of all the kind's versions, by name.
    schemas: Arc<Vec<(Str, Schema)>>,
    place: usize,
    merging_type: Type,
    columns: Columns,
    deprecation: Option<String>,
}

impl CustomKind {
    /// Each with its entry in `spec.versions`.
    pub(crate) fn versions_of(spec: &Value) -> impl Iterator<Item = (&Value, CustomKind)> {
        let versions = spec["versions"].items().iter();
        let schema =
            |version: &Value| (version["name"].to_str(), Schema::of_resource(&version["schema"]["openAPIV3Schema"]));
        let schemas = Arc::new(versions.clone().map(schema).collect::<Vec<_>>());
        versions.enumerate().map(move |(place, version)| {
            let kind = CustomKind {
                version: version.clone(),
                merging_type: schemas[place].1.merging_type(),
                schemas: schemas.clone(),
                place,
                columns: Columns::of(version),
                deprecation: deprecation(spec, version),
            };
            (version, kind)
        })
    }

    fn schema(&self) -> &Schema {
        &self.schemas[self.place].1
    }

    fn schema_of(&self, api_version: &str) -> Option<&Schema> {
        let found = self.schemas.iter().find(|(name, _)| name == split_api_version(api_version).1);
        found.map(|(_, schema)| schema)
    }

    /// Kubernetes reads an object in each manager's version to find what that one owns, and drops no field on the way.
    pub(crate) fn check_for_other_managers(&self, tree: &Value, old: &Value) -> Result<(), String> {
        let spoken = old["metadata"]["managedFields"].items().iter().map(|entry| entry["apiVersion"].text());
        let others: BTreeSet<&str> = spoken.filter(|version| tree["apiVersion"] != *version).collect();
        for ty in others.into_iter().filter_map(|version| self.schema_of(version)).map(Schema::merging_type) {
            ownership::check(old, &ty).map_err(|cause| format!("failed to convert old object: {cause}"))?;
            ownership::check(tree, &ty).map_err(|cause| format!("failed to convert new object: {cause}"))?;
        }
        Ok(())
    }

    /// What follows the schema's own checks, on the whole object whichever part is written.
    fn check_beyond_schema(&self, object: Field, old: &Value, replica_paths: &[&str]) {
        let scale = &self.version["subresources"]["scale"];
        for path in replica_paths.iter().filter_map(|name| scale[*name].as_str()) {
            let replicas = object.at(path).holding(typed_at(object, path, &Value::Int(0)));
            replicas.must(replicas.number() >= 0, "should be a non-negative integer");
            replicas.must(
                replicas.number() <= i32::MAX.into(),
                format_args!("should be less than or equal to {}", i32::MAX),
            );
        }
        if let Some(path) = scale["labelSelectorPath"].as_str() {
            typed_at(object, path, &"".into());
        }
        self.schema().check_lists(object, old);
        self.schema().check_rules(object, Some(old).filter(|old| !old.is_null()));
    }
}

impl Rules for CustomKind {
    fn merging_type(&self) -> Option<&Type> {
        Some(&self.merging_type)
    }

    fn prune(&self, tree: &mut Value) -> Result<Vec<String>, String> {
        self.schema().prune(tree)
    }

    /// Only the name of the version changes. The defaults are those of the version that is left.
    fn convert(&self, tree: &Value, api_version: &str) -> Value {
        let mut tree = tree.clone();
        if let Some(source) = self.schema_of(tree["apiVersion"].text()) {
            source.fill_defaults(&mut tree);
        }
        self.prune_as(&mut tree, api_version);
        tree
    }

    fn prune_as(&self, tree: &mut Value, api_version: &str) {
        // What cannot be read was stored under another schema, and is left as it is.
        let _ = self.schema_of(api_version).map(|target| target.prune(tree));
    }

    fn deprecation(&self) -> Option<&str> {
        self.deprecation.as_deref()
    }

    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        self.schema().fill_defaults(tree);
    }

    /// A new object's status has been cleared, and gets its defaults again.
    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        self.schema().fill_defaults(tree);
        Ok(())
    }

    fn owes_defaults_to_reading(&self, tree: &Value) -> bool {
        let status =
            self.schema().properties.get("status").filter(|_| !self.version["subresources"]["status"].is_null());
        status.is_some_and(|status| !status["default"].is_null() && !tree["status"].is_null())
    }

    /// Unlike a built-in kind's, a write to the status cannot change the metadata.
    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        if part == Part::Status {
            let managed_fields = tree["metadata"]["managedFields"].clone();
            tree.set("metadata", &old["metadata"]);
            tree["metadata"].set("managedFields", managed_fields);
        }
        Ok(())
    }

    fn has_generation(&self) -> bool {
        true
    }

    /// A status counts too. Where it is a subresource, the pipeline has put the old one back.
    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        differs_outside_metadata(tree, old)
    }

    fn check(&self, object: Field, old: &Value) {
        self.schema().check_values(object, Some(old).filter(|old| !old.is_null()));
        self.schema().check_embedded_resources(object);
        self.check_beyond_schema(object, old, &["specReplicasPath", "statusReplicasPath"]);
    }

    fn check_status(&self, object: Field, old: &Value) {
        if let Some((schema, status)) = self.schema().properties.get("status").zip(object.given("status")) {
            schema.check_values(status, old.get("status"));
        }
        self.check_beyond_schema(object, old, &["statusReplicasPath"]);
    }

    fn warn(&self, object: Field, old: &Value) {
        let finalizers = object.down("metadata.finalizers");
        let added = finalizers.items().iter().filter(|name| !old["metadata"]["finalizers"].items().contains(name));
        for name in added.map(Value::text).filter(|name| !super::metadata::has_domain(name)).collect::<BTreeSet<_>>() {
            let path = if name.contains('.') { " including a path (/)" } else { "" };
            finalizers.warn(format_args!(
                "{name:?}: prefer a domain-qualified finalizer name{path} to avoid accidental conflicts with other \
                 finalizer writers"
            ));
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        let mut paths = self.version["selectableFields"].items().iter().map(|field| field["jsonPath"].text());
        Some(match tree.at_path(paths.find(|path| path.strip_prefix('.') == Some(field))?) {
            scalar @ (Value::Int(_) | Value::Bool(_)) => scalar.to_string().into(),
            other => other.text().into(),
        })
    }

    fn column_definitions(&self) -> Value {
        self.columns.definitions()
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        self.columns.row(tree, now)
    }
}

/// What is at a path such as `.spec.replicas`, which must lead through maps to something of the type of `zero`.
/// Otherwise it is reported, and null.
fn typed_at<'v>(object: Field<'v, '_>, path: &str, zero: &Value) -> &'v Value {
    let (mut value, mut walked) = (object.value, String::new());
    let refuse = |walked: &str, found: &Value, wanted: &str| {
        let (text, ty) = (go_text::plain(found), go_text::type_of(found));
        let cause = format_args!("{walked} accessor error: {text} is of the type {ty}, expected {wanted}");
        object.at(path).holding(zero).invalid(cause);
        &Value::Null
    };
    for name in path.split('.').skip(1) {
        walked.extend([".", name]);
        value = match value {
            Value::Null => return value,
            Value::Map(_) if value.get(name).is_none() => return &Value::Null,
            Value::Map(_) => &value[name],
            _ => return refuse(&walked, value, "map[string]interface{}"),
        };
    }
    let wanted = go_text::type_of(zero);
    if go_text::type_of(value) == wanted { value } else { refuse(&walked, value, wanted) }
}

fn deprecation(spec: &Value, version: &Value) -> Option<String> {
    if version["deprecated"].is_zero() {
        return None;
    }
    let described = |name| format!("{}/{name} {}", spec["group"].text(), spec["names"]["kind"].text());
    let current =
        spec["versions"].items().iter().filter(|other| !other["served"].is_zero() && other["deprecated"].is_zero());
    let newest = current.map(|other| other["name"].text()).max_by_key(|name| maturity(name));
    let advice = match newest.filter(|newest| maturity(newest) > maturity(version["name"].text())) {
        Some(newest) => format!("; use {}", described(newest)),
        None => String::new(),
    };
    let usual = || format!("{} is deprecated{advice}", described(version["name"].text()));
    Some(version["deprecationWarning"].as_str().map_or_else(usual, Into::into))
}

/// The `apiVersion` is only that of the request.
pub(super) fn differs_outside_metadata(tree: &Value, old: &Value) -> bool {
    let is_content = |(key, _): &(&Str, &Value)| !matches!(key.as_str(), "metadata" | "apiVersion");
    !tree.entries().iter().filter(is_content).eq(old.entries().iter().filter(is_content))
}
