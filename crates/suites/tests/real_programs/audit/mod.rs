//! The same requests under one policy leave the same audit events in the reference and in towtank.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use http::{HeaderValue, Method};
use serde_json::Value;
use tempfile::TempDir;
use towtank_suites::{Access, Connection, JSON, PATIENCE, Reference, Towtank, wait_for};

const POLICY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_programs/audit/policy.yaml");

/// Each line is `USER METHOD PATH [BODY]`. `PROTOBUF` is a GET that accepts only that.
const REQUESTS: &str = include_str!("requests.txt");

/// Their values differ from run to run.
const MASKED: &[&str] = &[
    "creationTimestamp",
    "lastTransitionTime",
    "requestReceivedTimestamp",
    "resourceVersion",
    "stageTimestamp",
    "time",
];

fn audit_id(place: usize) -> String {
    format!("request-{place}")
}

#[tokio::main(flavor = "current_thread")]
async fn send(admin: &Access, place: usize, line: &str) -> Result<()> {
    let mut words = line.splitn(4, ' ');
    let [user, method, path, body] = std::array::from_fn(|_| words.next().unwrap_or_default());
    let authorization = match user {
        "admin" => admin.authorization.clone(),
        "stranger" => Some(HeaderValue::from_static("Bearer wrong")),
        _ => None,
    };
    let (method, media_type) = match method {
        "PROTOBUF" => (Method::GET, "application/vnd.kubernetes.protobuf"),
        "PATCH" => (Method::PATCH, "application/merge-patch+json"),
        _ => (method.parse()?, JSON),
    };
    let mut connection = Connection::open(&Access { authorization, ..admin.clone() }).await?;
    connection.headers.insert("audit-id", audit_id(place).parse()?);
    let reply = connection.send(method, path, media_type, body.to_owned().into()).await?;
    ensure!(reply.headers["audit-id"] == audit_id(place), "the reply has another Audit-Id");
    Ok(())
}

fn mask(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(fields) => {
            fields.retain(|key, _| !key.starts_with("apiserver.latency.k8s.io/"));
            for (key, field) in fields {
                let is_random = key == "uid" && field != "admin";
                if is_random || MASKED.contains(&key.as_str()) { *field = "masked".into() } else { mask(field) }
            }
        }
        _ => {}
    }
}

/// The events of each request.
fn play(kubeconfig: &Path, log: &Path) -> Result<Vec<Vec<Value>>> {
    let admin = Access::read(kubeconfig)?;
    for (place, line) in REQUESTS.lines().enumerate() {
        send(&admin, place, line).context(line)?;
    }
    let count = REQUESTS.lines().count();
    wait_for("the last request's event", PATIENCE, || {
        let mut events =
            fs::read_to_string(log)?.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        events.iter_mut().for_each(mask);
        let of_request = |place| events.iter().filter(|event| event["auditID"] == audit_id(place)).cloned().collect();
        let grouped: Vec<Vec<Value>> = (0..count).map(of_request).collect();
        ensure!(!grouped[count - 1].is_empty(), "it is not in the log");
        Ok(grouped)
    })
}

#[test]
fn the_logs_agree() -> Result<()> {
    let folder = TempDir::new()?;
    let (real_log, own_log) = (folder.path().join("reference.log"), folder.path().join("towtank.log"));
    let [real_flag, own_flag] = [&real_log, &own_log].map(|log| format!("--audit-log-path={}", log.display()));
    // PodSecurity annotates every Pod, and towtank does not model it.
    let common = ["--audit-policy-file", POLICY, "--disable-admission-plugins=ServiceAccount,PodSecurity"];
    let reference = Reference::start(&[&common[..], &[&real_flag, "--watch-cache=false"]].concat())?;
    let towtank = Towtank::start(&[&common[..], &[&own_flag, "--components=none"]].concat())?;
    let (expected, found) = (play(&reference.kubeconfig(), &real_log)?, play(&towtank.kubeconfig(), &own_log)?);

    let mut differences = String::new();
    for (line, (expected, found)) in REQUESTS.lines().zip(expected.into_iter().zip(found)) {
        if expected != found {
            differences +=
                &format!("{line}\n reference {}\n towtank   {}\n", Value::from(expected), Value::from(found));
        }
    }
    assert!(differences.is_empty(), "{differences}");
    Ok(())
}
