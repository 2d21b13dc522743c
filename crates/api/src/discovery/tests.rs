use http::{Request, StatusCode};
use towtank_model::Resource;
use towtank_model::codec::{json, protobuf};
use towtank_model::schema::conform;
use towtank_store::{HistoryLimit, Operation, Store, Transaction};

use super::*;

/// An established CRD for Widgets in `group`, which serves each of `versions` with `schema`.
pub fn widgets(group: &str, versions: &[&str], schema: &Value) -> Value {
    let version = |name: &&str| {
        let subresources = value!({"status": {}, "scale": {}});
        value!({"name": *name, "served": true, "schema": {"openAPIV3Schema": schema}, "subresources": subresources})
    };
    let names = value!({"plural": "widgets", "singular": "widget", "kind": "Widget", "listKind": "WidgetList"});
    value!({
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "versions": versions.iter().map(version).collect::<Value>()},
        "status": {"acceptedNames": names, "conditions": [{"type": "Established", "status": "True"}]},
    })
}

pub fn catalog_with(definitions: Vec<Value>) -> Catalog {
    let (store, resource) = (Store::new(HistoryLimit::NONE), Resource::CUSTOM_RESOURCE_DEFINITIONS);
    let operations = definitions.into_iter().map(|tree| Operation::Create { key: resource.key_of(&tree), tree });
    store.commit(Transaction { operations: operations.collect(), ..Transaction::default() }).unwrap();
    Catalog::built_in().with_definitions(&store.snapshot(&resource), store.revision())
}

pub fn get(path: &str, accept: &str) -> Parts {
    Request::get(path).header(header::ACCEPT, accept).body(()).unwrap().into_parts().0
}

pub fn tree(response: Option<Response<Bytes>>) -> Value {
    json::decode(response.unwrap().body()).unwrap().value
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.items().iter().map(|item| item[key].text()).collect()
}

#[test]
fn only_served_pages_are_answered() {
    let catalog = Catalog::built_in();
    let is_answered = |path: &str| respond(&catalog, &get(path, "")).is_some();
    for path in ["/version/", "/api", "/api/v1/", "/apis/", "/apis/apps/", "/apis/apps/v1"] {
        assert!(is_answered(path), "{path}");
    }
    for path in ["/", "/api/v2", "/api/v1/pods", "/apis//", "/apis/v1", "/apis/apps/v9", "/apis/apps/v1/deployments"] {
        assert!(!is_answered(path), "{path}");
    }
}

#[test]
fn the_reply_takes_the_form_that_the_client_likes_best() {
    let kubectl = format!("{},{AGGREGATED_JSON},{JSON}", AGGREGATED_JSON.replace("v2", "v2beta1"));
    let cases = [
        ("/apis", "", Some(JSON)),
        ("/apis", "text/html, */*", Some(JSON)),
        ("/apis", "application/json;q=0.5, application/yaml", Some(YAML)),
        ("/apis", "application/json; as=APIGroupDiscoveryList; v=v2; g=apidiscovery.k8s.io", Some(AGGREGATED_JSON)),
        ("/api", &kubectl, Some(AGGREGATED_JSON)),
        ("/api/v1", &kubectl, Some(JSON)),
        ("/apis/apps", AGGREGATED_JSON, None),
        ("/version", YAML, None),
    ];
    for (path, accept, expected) in cases {
        let response = respond(&Catalog::built_in(), &get(path, accept)).unwrap();
        let media_type = response.headers()[header::CONTENT_TYPE].to_str().unwrap();
        assert_eq!((response.status() != StatusCode::NOT_ACCEPTABLE).then_some(media_type), expected, "{accept}");
    }
}

#[test]
fn custom_groups_come_last_and_their_most_mature_version_first() {
    let versions = ["foo10", "v1", "v10beta3", "v11alpha2", "foo1", "v3beta1", "v2", "v12alpha1", "v10", "v11beta2"];
    let catalog = catalog_with(["b.io", "a.io"].map(|group| widgets(group, &versions, &Value::Null)).into());
    let list = tree(respond(&catalog, &get("/apis", "")));
    let names = column(&list["groups"], "name");
    assert!(names.starts_with(&["apiregistration.k8s.io", "apps"]) && names.ends_with(&["a.io", "b.io"]));
    let group = tree(respond(&catalog, &get("/apis/a.io", "")));
    let expected = ["v10", "v2", "v1", "v11beta2", "v10beta3", "v3beta1", "v12alpha1", "v11alpha2", "foo1", "foo10"];
    assert_eq!(column(&group["versions"], "version"), expected);
    assert_eq!(group["preferredVersion"], value!({"groupVersion": "a.io/v10", "version": "v10"}));
}

#[test]
fn a_subresource_names_its_group_only_if_that_differs() {
    let catalog = catalog_with(vec![widgets("a.io", &["v1"], &Value::Null)]);
    let resources = &tree(respond(&catalog, &get("/apis/a.io/v1", "")))["resources"];
    assert_eq!(column(resources, "name"), ["widgets", "widgets/status", "widgets/scale"]);
    assert_eq!(column(resources, "group"), ["", "", "autoscaling"]);
}

#[test]
fn a_tag_is_good_until_the_definitions_change() {
    let mut request = get("/apis", AGGREGATED_JSON);
    let tag = respond(&Catalog::built_in(), &request).unwrap().headers()[header::ETAG].clone();
    request.headers.insert(header::IF_NONE_MATCH, tag);
    assert_eq!(respond(&Catalog::built_in(), &request).unwrap().status(), StatusCode::NOT_MODIFIED);
    let changed = catalog_with(vec![widgets("a.io", &["v1"], &Value::Null)]);
    assert_eq!(respond(&changed, &request).unwrap().status(), StatusCode::OK);
}

#[test]
fn protobuf_says_what_json_says() {
    let cases = [
        ("/apis/apps/v1", JSON, PROTOBUF, "apimachinery.pkg.apis.meta.v1.APIResourceList"),
        ("/apis", AGGREGATED_JSON, AGGREGATED_PROTOBUF, "api.apidiscovery.v2.APIGroupDiscoveryList"),
    ];
    for (path, as_json, as_protobuf, type_name) in cases {
        let (catalog, ty) = (Catalog::built_in(), facts().named(type_name));
        let response = respond(&catalog, &get(path, as_protobuf)).unwrap();
        let envelope = protobuf::open(response.body()).unwrap();
        let mut page = protobuf::decode(envelope.message, &ty).unwrap();
        conform(&mut page, &ty, &Value::Null).unwrap();
        page.set("apiVersion", envelope.api_version);
        page.set("kind", envelope.kind);
        assert_eq!(page, tree(respond(&catalog, &get(path, as_json))));
    }
}
