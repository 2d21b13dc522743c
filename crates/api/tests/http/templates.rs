//! Work is reused between Pods with equal specs, which must change no answer.

use std::collections::BTreeSet;
use std::thread;

use crate::client::{Client, bytes};

/// Between them they earn each kind of complaint, some of it for a spec that is fine under other metadata.
const SPECS: [&str; 9] = [
    r#""containers": [{"name": "a", "image": "a"}]"#,
    r#""containers": [{"name": "a", "image": "a:1", "resources": {"limits": {"cpu": 0.5}}}]"#,
    r#""containers": [{"name": "a", "image": "a", "imagee": "a"}]"#,
    r#""containers": [{"name": "a", "image": 1}]"#,
    r#""containers": [{"name": "A", "image": "a"}]"#,
    r#""containers": [{"name": "a", "image": "a"}], "imagePullSecrets": [{"name": "a"}, {"name": "a"}]"#,
    r#""containers": [{"name": "a", "image": "a"}], "priorityClassName": "system-node-critical""#,
    r#""containers": [{"name": "a", "image": "a"}], "nodeName": "a",
       "resourceClaims": [{"name": "a", "resourceClaimName": "a"}]"#,
    r#""containers": [{"name": "a", "image": "a"}], "volumes": [
       {"name": "b", "persistentVolumeClaim": {"claimName": "first-a"}},
       {"name": "a", "ephemeral": {"volumeClaimTemplate": {"spec":
           {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}}}]"#,
];

const METADATA: [&str; 4] = [
    r#""name": "second""#,
    r#""name": "first""#,
    r#""name": "third", "annotations": {"kubernetes.io/config.mirror": "a"}"#,
    r#""name": "fourth", "annotations": {"scheduler.alpha.kubernetes.io/critical-pod": ""}"#,
];

fn answer(metadata: &str, spec: &str) -> (u16, String, String) {
    let pod = format!(r#"{{"metadata": {{{metadata}}}, "spec": {{{spec}}}}}"#);
    let reply = Client::new().send(&format!("POST /api/v1/namespaces/default/pods {pod}"));
    let warnings = format!("{:?}", reply.headers().get_all("warning").iter().collect::<Vec<_>>());
    (reply.status().as_u16(), warnings, String::from_utf8(bytes(reply)).unwrap())
}

/// A new thread remembers nothing.
#[test]
fn a_pod_gets_the_answer_that_it_would_get_as_the_first() {
    let mut codes = BTreeSet::new();
    for spec in SPECS {
        for metadata in METADATA {
            let as_first = thread::spawn(|| answer(metadata, spec)).join().unwrap();
            assert_eq!(answer(metadata, spec), as_first, "{metadata} with {spec}");
            codes.insert(as_first.0);
        }
    }
    assert_eq!(codes, [201, 400, 422].into());
}
