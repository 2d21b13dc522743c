//! The audit log's backends, in a process of their own.

mod process;
mod webhooks;

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::Process;

const TOWTANK: &str = env!("CARGO_BIN_EXE_towtank");
const PATIENCE: Duration = Duration::from_secs(60);
const WEBHOOK: &str = "--audit-webhook-config-file=webhook.json";

/// A folder whose `policy.json` has one rule.
fn folder_with(rule: Value) -> TempDir {
    let folder = TempDir::new().unwrap();
    let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
    fs::write(folder.path().join("policy.json"), policy.to_string()).unwrap();
    folder
}

fn folder_for_admin() -> TempDir {
    folder_with(json!({"level": "Request", "users": ["admin"]}))
}

struct Cluster {
    process: Process,
    client: kube::Client,
}

impl Cluster {
    /// `preparation` is a line of shell that runs first.
    async fn up(folder: &TempDir, preparation: &str, flags: &[&str]) -> Cluster {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{preparation}\nexec \"$0\" \"$@\""), TOWTANK, "up", "--kubeconfig=kubeconfig"]);
        command.args(["--components=none", "--audit-policy-file=policy.json"]).args(flags).current_dir(folder);
        let mut process = Process::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()));
        process.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let kubeconfig = Kubeconfig::read_from(folder.path().join("kubeconfig")).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        Cluster { process, client: config.try_into().unwrap() }
    }

    /// Creates a ConfigMap of about this size, and returns the reply's code.
    async fn create(&self, bytes: usize) -> u16 {
        let body = json!({"metadata": {"generateName": "a"}, "data": {"a": "x".repeat(bytes)}}).to_string();
        let request = http::Request::post("/api/v1/namespaces/default/configmaps").body(body.into_bytes().into());
        self.client.send(request.unwrap()).await.unwrap().status().as_u16()
    }

    async fn create_all(&self, count: usize, bytes: usize) {
        for _ in 0..count {
            assert_eq!(self.create(bytes).await, 201);
        }
    }

    /// Returns what is left of its standard output, and then its standard error.
    fn stop(mut self) -> String {
        self.process.signal("TERM");
        let mut text = String::new();
        self.process.stdout.take().unwrap().read_to_string(&mut text).unwrap();
        self.process.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        assert!(self.process.wait().unwrap().success(), "{text}");
        text
    }
}

/// Fails on a torn line.
fn events_in(log: &Path) -> Vec<Value> {
    let text = fs::read_to_string(log).unwrap();
    assert!(text.ends_with('\n'));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Answers with `codes` and then with 200, and passes on each batch with its answer. For a 0 it never answers.
fn mock_webhook(folder: &TempDir, codes: &'static [u16]) -> Receiver<(u16, Value)> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "current-context": "mock",
        "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
        "clusters": [{"name": "mock", "cluster": {"server": format!("http://{}/audit", listener.local_addr().unwrap())}}],
    });
    fs::write(folder.path().join("webhook.json"), kubeconfig.to_string()).unwrap();
    let (batches, received) = mpsc::channel();
    std::thread::spawn(move || {
        for (stream, code) in listener.incoming().zip(codes.iter().copied().chain(std::iter::repeat(200))) {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            assert_eq!(head[0], "POST /audit HTTP/1.1");
            let mut body = String::new();
            reader.read_line(&mut body).unwrap();
            batches.send((code, serde_json::from_str(&body).unwrap())).unwrap();
            match code {
                0 => drop(reader.read(&mut [0])),
                _ => write!(reader.get_mut(), "HTTP/1.1 {code} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
                    .unwrap(),
            }
        }
    });
    received
}

fn size((code, batch): (u16, Value)) -> (u16, usize) {
    assert_eq!((&batch["kind"], &batch["apiVersion"]), (&json!("EventList"), &json!("audit.k8s.io/v1")));
    (code, batch["items"].as_array().unwrap().len())
}

#[tokio::test]
async fn the_log_rotates_and_old_copies_go() {
    let folder = folder_for_admin();
    let (ancient, unrelated) = (folder.path().join("a-2001-01-01T00-00-00.000.log"), folder.path().join("a-b.log"));
    [&ancient, &unrelated].iter().for_each(|path| fs::write(path, "").unwrap());
    let flags = ["--audit-log-path=a.log", "--audit-log-maxsize=1", "--audit-log-maxbackup=2", "--audit-log-maxage=7"];
    let cluster = Cluster::up(&folder, "", &flags).await;
    assert!(!ancient.exists());
    cluster.create_all(9, 400_000).await;
    fs::remove_file(unrelated).unwrap();

    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let logs: BTreeSet<_> = paths.filter(|path| path.extension() == Some("log".as_ref())).collect();
    assert_eq!(logs.iter().map(|log| events_in(log).len()).collect::<Vec<_>>(), [4, 4, 1]);
    assert!(logs.iter().all(|log| log.metadata().unwrap().len() <= 1 << 20));
}

#[tokio::test]
async fn a_full_disk_tears_no_line_and_the_loss_is_counted() {
    for (mode, last_code) in [("blocking", 201), ("batch", 201), ("blocking-strict", 500)] {
        let folder = folder_for_admin();
        let flags = ["--audit-log-path=a.log", "--audit-log-mode", mode];
        let cluster = Cluster::up(&folder, "trap '' XFSZ; ulimit -f 8", &flags).await;
        let mut codes = Vec::new();
        for _ in 0..20 {
            codes.push(cluster.create(10).await);
        }
        assert_eq!((codes[0], codes[19]), (201, last_code));
        let (output, stored) = (cluster.stop(), events_in(&folder.path().join("a.log")).len());
        let made = codes.len() + codes.iter().filter(|code| **code == 201).count();
        assert!(output.contains(&format!(" {} audit events were lost in all", made - stored)), "{output}");
    }
}

#[tokio::test]
async fn a_dash_is_standard_output() {
    let cluster = Cluster::up(&folder_for_admin(), "", &["--audit-log-path", "-"]).await;
    cluster.create_all(1, 1).await;
    assert_eq!(cluster.stop().lines().filter(|line| line.starts_with(r#"{"kind":"Event""#)).count(), 2);
}

#[tokio::test]
async fn the_webhook_gets_batches_again_after_a_failure_and_the_rest_at_shutdown() {
    let folder = folder_for_admin();
    let batches = mock_webhook(&folder, &[500, 429, 200, 400]);
    let flags = [
        WEBHOOK,
        "--audit-webhook-batch-max-size=4",
        "--audit-webhook-batch-max-wait=1h",
        "--audit-webhook-initial-backoff=1ms",
    ];
    let cluster = Cluster::up(&folder, "", &flags).await;
    cluster.create_all(5, 1).await;
    let next = || size(batches.recv_timeout(PATIENCE).unwrap());
    assert_eq!([next(), next(), next(), next()], [(500, 4), (429, 4), (200, 4), (400, 4)]);
    assert!(cluster.stop().contains(" 4 audit events were lost in all"));
    assert_eq!(next(), (200, 2));
}

#[tokio::test]
async fn a_batch_that_does_not_fill_goes_after_its_wait() {
    let folder = folder_for_admin();
    let batches = mock_webhook(&folder, &[]);
    let cluster = Cluster::up(&folder, "", &[WEBHOOK, "--audit-webhook-batch-max-wait=10ms"]).await;
    cluster.create_all(1, 1).await;
    assert_eq!(batches.recv_timeout(PATIENCE).unwrap().1["items"][0]["stage"], "RequestReceived");
}

#[tokio::test]
async fn a_silent_webhook_holds_up_neither_requests_nor_the_exit() {
    let folder = folder_for_admin();
    let _batches = mock_webhook(&folder, &[0]);
    let flags = [WEBHOOK, "--audit-webhook-batch-max-size=1", "--audit-webhook-batch-buffer-size=3"];
    let cluster = Cluster::up(&folder, "", &flags).await;
    cluster.create_all(10, 1).await;
    let output = cluster.stop();
    assert!(output.contains("the buffer is full") && output.contains(" 20 audit events were lost in all"), "{output}");
}

#[test]
fn a_run_logs_its_components_and_repeats_byte_for_byte() {
    let folder = folder_with(json!({"level": "RequestResponse"}));
    let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"selector": {"matchLabels": {"a": "b"}}, "template": pod});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
    let scenario =
        "duration: 1m\nload: web.json\nnodeGroups: [{name: general, size: 1, allocatable: {cpu: 4, memory: 8Gi}}]";
    fs::write(folder.path().join("web.json"), deployment.to_string()).unwrap();
    fs::write(folder.path().join("scenario.yaml"), scenario).unwrap();
    let log = folder.path().join("a.log");
    let run = || {
        let arguments = ["run", "scenario.yaml", "--audit-policy-file=policy.json", "--audit-log-path=a.log"];
        let output = Command::new(TOWTANK).args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        fs::read(&log).unwrap()
    };
    assert!(run() == run());

    let events = events_in(&log);
    let ids: BTreeSet<_> = events.iter().map(|event| event["auditID"].as_str()).collect();
    assert_eq!(ids.len() * 2, events.len());
    for (user, verb, resource, subresource) in [
        ("system:serviceaccount:kube-system:deployment-controller", "create", "replicasets", None),
        ("system:serviceaccount:kube-system:replicaset-controller", "create", "pods", None),
        ("system:serviceaccount:kube-system:replicaset-controller", "create", "events", None),
        ("system:kube-scheduler", "create", "pods", Some("binding")),
        ("system:kube-scheduler", "create", "events", None),
        ("system:node:general-", "update", "pods", Some("status")),
    ] {
        let is_it = |event: &Value| {
            let object = &event["objectRef"];
            event["user"]["username"].as_str().unwrap().starts_with(user)
                && (event["verb"] == verb && object["resource"] == resource)
                && object["subresource"].as_str() == subresource
        };
        assert!(events.iter().any(is_it), "{user} did not {verb} {resource}");
    }
}
