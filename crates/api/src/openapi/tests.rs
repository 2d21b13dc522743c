use towtank_model::codec::yaml;

use super::*;
use crate::discovery::tests::{catalog_with, get, tree, widgets};

fn read(catalog: &Catalog, path: &str) -> Value {
    tree(respond(catalog, &get(path, JSON)))
}

fn references<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    found.extend(value["$ref"].as_str());
    value.items().iter().chain(value.entries().values()).for_each(|inner| references(inner, found));
}

#[test]
fn every_reference_in_every_document_leads_to_a_schema() {
    let catalog = catalog_with(vec![widgets("a.io", &["v1"], &value!({"type": "object"}))]);
    let index = read(&catalog, "/openapi/v3");
    assert_eq!(index["paths"].entries().len(), catalog.group_versions.len());
    for path in index["paths"].entries().values().map(|entry| entry["serverRelativeURL"].text()).chain(["/openapi/v2"])
    {
        let (document, mut found) = (read(&catalog, path), Vec::new());
        references(&document, &mut found);
        assert!(!found.is_empty());
        for reference in found {
            let target = reference.split('/').skip(1).fold(&document, |section, name| &section[name]);
            assert!(target.as_map().is_some(), "{reference} in {path}");
        }
    }
}

#[test]
fn kubectl_finds_the_patch_operation_and_the_merge_keys() {
    let document = read(&Catalog::built_in(), "/openapi/v3/apis/apps/v1");
    let patch = &document["paths"]["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"]["patch"];
    let tag = value!({"group": "apps", "version": "v1", "kind": "Deployment"});
    assert_eq!((&patch[KIND_TAG], patch["operationId"].text()), (&tag, "patchAppsV1NamespacedDeployment"));
    assert!(patch["parameters"].items().iter().any(|parameter| parameter["name"] == "fieldValidation"));
    assert!(patch["requestBody"]["content"].entries().contains("application/strategic-merge-patch+json"));
    let schemas = &document["components"]["schemas"];
    assert_eq!(schemas["io.k8s.api.apps.v1.Deployment"][KIND_TAG], value!([tag]));
    let containers = value!({
        "type": "array",
        "items": {"default": {}, "allOf": [{"$ref": "#/components/schemas/io.k8s.api.core.v1.Container"}]},
        "x-kubernetes-list-map-keys": ["name"],
        "x-kubernetes-list-type": "map",
        "x-kubernetes-patch-merge-key": "name",
        "x-kubernetes-patch-strategy": "merge",
    });
    assert_eq!(schemas["io.k8s.api.core.v1.PodSpec"]["properties"]["containers"], containers);
}

#[test]
fn a_custom_kind_offers_no_strategic_merge() {
    let document = read(&catalog_with(vec![widgets("a.io", &["v1"], &Value::Null)]), "/openapi/v3/apis/a.io/v1");
    let patch = &document["paths"]["/apis/a.io/v1/namespaces/{namespace}/widgets/{name}"]["patch"];
    let offered: Vec<_> = patch["requestBody"]["content"].entries().keys().collect();
    assert_eq!(
        offered,
        ["application/apply-patch+yaml", "application/json-patch+json", "application/merge-patch+json"]
    );
}

#[test]
fn custom_schemas_are_published_as_the_real_server_publishes_them() {
    for case in yaml::decode(include_bytes!("custom-cases.yaml")).unwrap().value.items() {
        let schema = value!({"type": "object", "properties": {"spec": &case["given"]}});
        let catalog = catalog_with(vec![widgets("a.io", &["v1"], &schema)]);
        let spec = |schemas: &Value| schemas["io.a.v1.Widget"]["properties"]["spec"].clone();
        let v3 = spec(&read(&catalog, "/openapi/v3/apis/a.io/v1")["components"]["schemas"]);
        assert_eq!(&v3, case.get("v3").unwrap_or(&case["given"]));
        assert_eq!(spec(&document(Dialect::V2, catalog.resources("a.io/v1").iter())["definitions"]), case["v2"]);
    }
}

#[test]
fn an_address_moves_when_its_own_schema_changes() {
    let with_type = |name: &str| {
        let schema = value!({"type": "object", "properties": {"spec": {"type": name}}});
        catalog_with(vec![widgets("a.io", &["v1"], &schema)])
    };
    let (before, after) = (read(&with_type("string"), "/openapi/v3"), read(&with_type("integer"), "/openapi/v3"));
    assert_eq!(before["paths"]["api/v1"], after["paths"]["api/v1"]);
    let [stale, current] = [&before, &after].map(|index| index["paths"]["apis/a.io/v1"]["serverRelativeURL"].text());
    let moved = respond(&with_type("integer"), &get(stale, JSON)).unwrap();
    assert_eq!((moved.status().as_u16(), moved.headers()[header::LOCATION].to_str().unwrap()), (301, current));
}

#[test]
fn version_2_as_protobuf_has_the_type_that_clients_can_parse() {
    let response = respond(&Catalog::built_in(), &get("/openapi/v2", V2_PROTOBUF_AS_ASKED)).unwrap();
    assert_eq!(response.headers()[header::CONTENT_TYPE], V2_PROTOBUF);
    assert!(response.body().starts_with(b"\n\x032.0\x12\x12\n\nKubernetes\x12\x041.34B"));
}
