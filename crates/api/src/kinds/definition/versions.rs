//! The checks on what each version of a definition has: a schema, subresources, columns and selectable fields.

use towtank_model::{Value, names};

use crate::kinds::check::formats::as_one;
use crate::kinds::check::{Field, Seen};
use crate::kinds::custom::schema::Schema;

const COLUMN_TYPES: &str = "boolean,date,integer,number,string";
const COLUMN_FORMATS: &str = "byte,date,date-time,double,float,int32,int64,password";
const MOST_SELECTABLE_FIELDS: usize = 8;

/// Each part of a version, and the name under `spec` by which Kubernetes blames it when all versions agree on it.
const PARTS: [(&str, &str); 4] = [
    ("schema", "validation"),
    ("subresources", "subresources"),
    ("additionalPrinterColumns", "additionalPrinterColumns"),
    ("selectableFields", "selectableFields"),
];

fn is_shared(versions: &[Value], part: &str) -> bool {
    versions.iter().all(|version| version[part] == versions[0][part])
}

pub(super) fn check_each(spec: Field, old: &Value) {
    let (versions, mut seen) = (spec.at("versions"), Seen::default());
    let label = |name: &str| as_one(names::dns_1035_label(name), ",");
    versions.each_item().for_each(|version| _ = version.down("schema.openAPIV3Schema").require());
    for version in versions.each_item() {
        seen.insert(version.at("name").must_be(label).text());
        check_deprecation(version);
        for (part, _) in PARTS.into_iter().filter(|(part, _)| !is_shared(versions.items(), part)) {
            version.with(part, |field| check_part(part, field, std::slice::from_ref(version.value), old));
        }
    }
    versions.must(seen.len() == versions.items().len(), "must contain unique version names");
    if super::storage_versions(spec.value).count() != 1 {
        versions.invalid("must have exactly one version marked as storage version");
    }
    let first = &versions[0]["name"];
    spec.at("version").holding(first).only_if(!first.is_zero()).must_be(label);
}

pub(super) fn check_shared(spec: Field, old: &Value) {
    let versions = spec.value["versions"].items();
    for (part, name) in
        PARTS.into_iter().filter(|(part, _)| is_shared(versions, part) && !spec["versions"][0][*part].is_null())
    {
        check_part(part, spec.at(name).holding(&versions[0][part]), versions, old);
    }
}

/// `owners` are the versions that have it.
fn check_part(part: &str, field: Field, owners: &[Value], old: &Value) {
    match part {
        "schema" => field.with("openAPIV3Schema", |schema| {
            let has_status = owners.iter().any(|version| !version["subresources"]["status"].is_null());
            let is_unchanged = old["spec"]["versions"].items().iter().any(|version| version["schema"] == *field);
            super::schema::check(schema, has_status, is_unchanged);
        }),
        "subresources" => field.with("scale", check_scale),
        "additionalPrinterColumns" => field.each_item().for_each(check_column),
        _ => check_selectable_fields(field, &Schema::of_resource(&owners[0]["schema"]["openAPIV3Schema"])),
    }
}

fn check_deprecation(version: Field) {
    version.with("deprecationWarning", |warning| {
        if version["deprecated"].is_zero() {
            return warning.invalid("can only be set for deprecated versions");
        }
        warning.must(warning.text().len() <= 256, "must be <= 256 characters long");
        warning.must(!warning.is_zero(), "must not be an empty string");
        if let Some(index) =
            warning.text().find(|letter: char| letter.is_control() || letter.is_whitespace() && letter != ' ')
        {
            warning.invalid(format_args!(
                "must only contain printable UTF-8 characters; non-printable character found at index {index}"
            ));
        }
    });
}

fn simple_path<'v, 'p>(path: Field<'v, 'p>) -> Field<'v, 'p> {
    let is_simple = path.text().starts_with('.');
    path.must(is_simple, "must be a simple json path starting with .").only_if(is_simple)
}

fn check_scale(scale: Field) {
    let is_under =
        |name: &str, top: &str| scale[name].text().strip_prefix(top).is_some_and(|rest| rest.starts_with('.'));
    for (name, top) in [("specReplicasPath", ".spec"), ("statusReplicasPath", ".status")] {
        simple_path(scale.at(name).require())
            .must(is_under(name, top), format_args!("should be a json path under {top}"));
    }
    let name = "labelSelectorPath";
    simple_path(scale.at(name).only_if(!scale[name].is_zero())).must(
        is_under(name, ".spec") || is_under(name, ".status"),
        "should be a json path under either .spec or .status",
    );
}

fn check_column(column: Field) {
    let one_of = |field: Field, choices: &str| {
        field.must(choices.split(',').any(|choice| *field == choice), format_args!("must be one of {choices}"));
    };
    column.at("name").require();
    one_of(column.at("type").require_because(format_args!("must be one of {COLUMN_TYPES}")), COLUMN_TYPES);
    one_of(column.at("format"), COLUMN_FORMATS);
    simple_path(column.at("JSONPath").holding(&column["jsonPath"]).require());
}

fn check_selectable_fields(fields: Field, schema: &Schema) {
    let mut seen = Seen::default();
    for field in fields.each_item() {
        let path = field.at("jsonPath").require();
        match schema.follow(path.text(), false) {
            Err(cause) => path.invalid(format_args!("is an invalid path: {cause}")),
            Ok((printed, found)) => {
                let is_scalar = matches!(found["type"].text(), "string" | "boolean" | "integer");
                path.must(printed.split('.').next() != Some("metadata"), "must not point to fields in metadata");
                path.must(
                    is_scalar,
                    "must point to a field of type string, boolean or integer. Enum string fields and strings with \
                     formats are allowed.",
                );
                path.unique_in(&mut seen);
            }
        }
    }
    if seen.len() > MOST_SELECTABLE_FIELDS {
        fields.too_many(seen.len(), MOST_SELECTABLE_FIELDS);
    }
}
