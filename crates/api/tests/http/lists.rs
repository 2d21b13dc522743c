//! A list is the same in either encoding, however much of it is copied from what its items share or encoded twice.

use towtank_model::Value;
use towtank_model::codec::protobuf;
use towtank_model::schema::{conform, facts};

use crate::client::{Client, bytes};

const PODS: &str = "/api/v1/namespaces/default/pods";

#[test]
fn a_protobuf_list_too_large_to_hold_has_what_the_json_one_has() {
    let client = Client::new();
    for number in 0..120 {
        let (group, padding) = (number % 3, "x".repeat(200_000));
        let metadata =
            format!(r#"{{"name": "p{number}", "labels": {{"g": "{group}"}}, "annotations": {{"a": "{padding}"}}}}"#);
        let probe = format!(r#"{{"httpGet": {{"port": 8{group}}}, "periodSeconds": 3}}"#);
        let containers =
            format!(r#"[{{"name": "a", "image": "a", "livenessProbe": {probe}, "startupProbe": {probe}}}]"#);
        let volumes = format!(r#"[{{"name": "v{}", "configMap": {{"name": "c"}}}}]"#, number % 40);
        client.succeed(&format!(
            r#"POST {PODS} {{"metadata": {metadata}, "spec": {{"containers": {containers}, "volumes": {volumes}}}}}"#
        ));
    }
    let body = bytes(client.send(&format!("GET {PODS} accept:application/vnd.kubernetes.protobuf")));
    assert!(body.len() > 20 << 20);
    let ty = facts().named("api.core.v1.PodList");
    let mut list = protobuf::decode(protobuf::open(&body).unwrap().message, &ty).unwrap();
    conform(&mut list, &ty, &Value::Null).unwrap();
    assert!(list["items"] == client.succeed(&format!("GET {PODS}"))["items"]);
}
