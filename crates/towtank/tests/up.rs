//! `towtank up` as a process, through a real client library.

mod access;
mod process;
mod scheduling;
mod simulator;

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{ChildStdout, Command, Output, Stdio};

use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, PostParams, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use serde_json::json;
use tempfile::TempDir;

use crate::process::Process;

struct Cluster {
    process: Process,
    kubeconfig: PathBuf,
    /// What it prints after its first line.
    output: BufReader<ChildStdout>,
    _folder: TempDir,
}

fn towtank(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_towtank"));
    command.args(arguments);
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

impl Cluster {
    fn up(flags: &[&str]) -> Cluster {
        Cluster::logging_to(Stdio::inherit(), flags)
    }

    fn logging_to(log: Stdio, flags: &[&str]) -> Cluster {
        let folder = TempDir::new().unwrap();
        let kubeconfig = folder.path().join("new folder/kubeconfig");
        let mut command = towtank(&["up", "--kubeconfig"]);
        let mut process = Process::start(command.arg(&kubeconfig).args(flags).stdout(Stdio::piped()).stderr(log));
        let mut first_line = String::new();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        output.read_line(&mut first_line).unwrap();
        assert!(first_line.starts_with("towtank is ready at https://127.0.0.1:"), "{first_line}");
        Cluster { process, kubeconfig, output, _folder: folder }
    }

    async fn config(&self) -> Config {
        let kubeconfig = Kubeconfig::read_from(&self.kubeconfig).unwrap();
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        config
    }

    async fn client(&self) -> Client {
        self.config().await.try_into().unwrap()
    }
}

async fn status_of(client: &Client, method: &str, path: &str, body: impl Into<Vec<u8>>) -> u16 {
    let request = http::Request::builder().method(method).uri(path).header("content-type", "application/json");
    client.send(request.body(body.into().into()).unwrap()).await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_configured_scheduler_packs_and_why_shows_what_fills_the_node() {
    let example = |file: &str| format!("{}/../../examples/packing/{file}", env!("CARGO_MANIFEST_DIR"));
    let cluster = Cluster::up(&["--nodes", "3", "--scheduler-config", &example("packing.yaml")]);
    let pods = Api::<Pod>::default_namespaced(cluster.client().await);
    let mut events = pods.watch(&WatchParams::default().timeout(60), "0").await.unwrap().boxed();
    let mut node = String::new();
    for name in ["one", "two", "three"] {
        let containers = json!([{"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "1"}}}]);
        let pod = json!({"metadata": {"name": name}, "spec": {"containers": containers}});
        pods.create(&PostParams::default(), &serde_json::from_value(pod).unwrap()).await.unwrap();
        node = loop {
            if let WatchEvent::Added(pod) | WatchEvent::Modified(pod) =
                events.try_next().await.unwrap().expect("a node")
                && pod.metadata.name.unwrap() == name
                && let Some(node) = pod.spec.unwrap().node_name
            {
                break node;
            }
        };
    }
    let answer = towtank(&["why", &format!("node/{node}"), "--kubeconfig"]).arg(&cluster.kubeconfig).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout).matches(" in default takes cpu 1,").count(), 3, "{answer:?}");
}

#[tokio::test]
async fn a_deployment_becomes_available_and_why_names_its_pods_node() {
    let cluster = Cluster::up(&["--nodes", "3"]);
    assert_eq!(cluster.kubeconfig.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let client = cluster.client().await;
    let template =
        json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
    let web = json!({"metadata": {"name": "web"}, "spec": {"replicas": 4, "selector": {"matchLabels": {"app": "web"}}, "template": template}});
    let deployments: Api<Deployment> = Api::default_namespaced(client.clone());
    deployments.create(&PostParams::default(), &serde_json::from_value(web).unwrap()).await.unwrap();
    let mut events = deployments.watch(&WatchParams::default().timeout(60), "0").await.unwrap().boxed();
    loop {
        if let WatchEvent::Added(web) | WatchEvent::Modified(web) =
            events.try_next().await.unwrap().expect("availability")
            && web.status.unwrap().available_replicas == Some(4)
        {
            break;
        }
    }

    let pod = Api::<Pod>::default_namespaced(client).list(&ListParams::default()).await.unwrap().items.remove(0);
    let why = |subject: &str| towtank(&["why", subject, "--kubeconfig"]).arg(&cluster.kubeconfig).output().unwrap();
    let answer = why(&format!("pod/{}", pod.metadata.name.unwrap()));
    assert!(String::from_utf8_lossy(&answer.stdout).contains(&pod.spec.unwrap().node_name.unwrap()), "{answer:?}");
    assert_eq!(stderr(&why("pod/absent")), "error: pods \"absent\" not found\n");
}

#[test]
fn fail_and_restore_take_a_node_or_a_zone() {
    let run = |cluster: &Cluster, verb, subject| {
        let output = towtank(&[verb, subject, "--kubeconfig"]).arg(&cluster.kubeconfig).output().unwrap();
        String::from_utf8_lossy(&output.stdout).into_owned() + &stderr(&output)
    };
    let cluster = Cluster::up(&["--nodes", "4"]);
    assert_eq!(run(&cluster, "fail", "zone/a"), "node/node-a-1 failed\nnode/node-a-2 failed\n");
    let comes_to_be =
        |is_failed| (0..200).any(|_| run(&cluster, "why", "node/node-a-2").contains("It failed") == is_failed);
    assert!(comes_to_be(true));
    assert_eq!(run(&cluster, "restore", "node/node-a-2"), "node/node-a-2 restored\n");
    assert!(comes_to_be(false));
    assert_eq!(run(&cluster, "fail", "node/nod-a-2"), "error: there is no node/nod-a-2; did you mean \"node-a-2\"?\n");
    assert_eq!(run(&cluster, "fail", "pod/web"), "error: expected node/NAME or zone/NAME, not \"pod/web\"\n");
    let without_nodes = Cluster::up(&["--nodes", "1", "--components", "controllers"]);
    assert!(run(&without_nodes, "fail", "node/node-a-1").contains("runs the component \"nodes\""));
}

#[tokio::test]
async fn metrics_count_requests_objects_and_the_schedulers_attempts() {
    let cluster = Cluster::up(&[]);
    let client = cluster.client().await;
    let pod = r#"{"metadata":{"name":"web"},"spec":{"containers":[{"name":"web","image":"web:1"}]}}"#;
    assert_eq!(status_of(&client, "POST", "/api/v1/namespaces/default/pods", pod).await, 201);
    assert_eq!(status_of(&client, "GET", "/api/v1/no-such-things", "").await, 404);
    let mut changes =
        Api::<Pod>::all(client.clone()).watch(&WatchParams::default().timeout(60), "1").await.unwrap().boxed();
    while !matches!(changes.try_next().await.unwrap().expect("a condition"), WatchEvent::Modified(_)) {}

    let page = client.request_text(http::Request::get("/metrics").body(Vec::new()).unwrap()).await.unwrap();
    for line in [
        r#"apiserver_request_total{code="201",group="",resource="pods",scope="resource",subresource="",verb="POST",version="v1"} 1"#,
        r#"apiserver_storage_objects{resource="pods"} 1"#,
        r#"scheduler_pending_pods{queue="unschedulable"} 1"#,
        r#"scheduler_schedule_attempts_total{profile="default-scheduler",result="unschedulable"} 1"#,
        r#"workqueue_retries_total{name="replicaset-controller"} 0"#,
    ] {
        assert!(page.lines().any(|served| served == line), "{line} is not in:\n{page}");
    }
    assert!(!page.contains("no-such-things"));
}

#[test]
fn every_log_line_names_its_component_and_the_object_in_hand() {
    let scenario = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/shop/scenario.yaml");
    let log = stderr(&towtank(&["run", scenario, "-v", "4", "--logging-format", "json"]).output().unwrap());
    let lines: Vec<serde_json::Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    assert!(
        lines
            .iter()
            .all(|line| line["logger"].is_string() && (line["object"].is_string() || line["message"] == "Started"))
    );
    let creates_pod =
        |line: &&serde_json::Value| line["message"].as_str().unwrap().starts_with("Created pods/default/web-");
    let creation = lines.iter().find(creates_pod).unwrap();
    assert_eq!(creation["logger"], "replicaset-controller");
    assert!(creation["object"].as_str().unwrap().starts_with("replicasets.apps/default/web-"));
}

#[tokio::test]
async fn a_signal_ends_open_watches_and_the_process_cleanly() {
    for signal in ["INT", "TERM"] {
        let mut cluster = Cluster::up(&[]);
        let pods: Api<Pod> = Api::all(cluster.client().await);
        let mut events = pods.watch(&WatchParams::default(), "0").await.unwrap().boxed();
        cluster.process.signal(signal);
        assert!(events.try_next().await.unwrap().is_none());
        assert_eq!(cluster.process.wait().unwrap().code(), Some(0));
    }
}

#[tokio::test]
async fn a_missing_or_wrong_token_gets_nothing() {
    let cluster = Cluster::up(&[]);
    for (token, refusal) in [(None, 403), (Some("guess"), 401)] {
        let mut config = cluster.config().await;
        config.auth_info.token = token.map(Into::into);
        let client = Client::try_from(config).unwrap();
        for path in ["/api/v1/secrets", "/apis", "/metrics", "/towtank/v1/why/namespaces/default/pods/web"] {
            assert_eq!(status_of(&client, "GET", path, "").await, refusal, "{path}");
        }
        assert_eq!(status_of(&client, "GET", "/readyz", "").await == 200, token.is_none());
    }
}

#[tokio::test]
async fn bodies_pass_up_to_the_limits_and_the_server_outlives_those_beyond() {
    const MAPS: &str = "/api/v1/namespaces/default/configmaps";
    let cluster = Cluster::up(&[]);
    let client = cluster.client().await;
    let padded = |size: usize| {
        let mut body = br#"{"metadata":{"generateName":"padded-"}}"#.to_vec();
        body.resize(size, b' ');
        body
    };
    let nested = |depth: usize| {
        format!(r#"{{"metadata":{{"generateName":"deep-"}},"x":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    assert_eq!(status_of(&client, "POST", MAPS, padded((3 << 20) + 1)).await, 413);
    assert_eq!(status_of(&client, "POST", MAPS, padded(3 << 20)).await, 201);
    assert_eq!(status_of(&client, "POST", MAPS, nested(10_001)).await, 400);
    assert_eq!(status_of(&client, "POST", MAPS, nested(10_000)).await, 201);
}

#[test]
fn bad_flags_are_refused_with_the_cause() {
    let folder = TempDir::new().unwrap();
    let foreign = folder.path().join("config");
    std::fs::write(&foreign, "clusters: [{name: production}]").unwrap();
    for (flags, cause) in [
        (["--components", "shceduler"], "did you mean \"scheduler\"?"),
        (["--disable-admission-plugins", "ServiceAcount"], "ServiceAccount"),
        (["--expander", "least-wast"], "--expander must be one or more of random, least-waste"),
        (["--scale-down-uneeded-time", "1m"], "--scale-down-unneeded-time"),
        (["-f", "no-such-file.yaml"], "no-such-file.yaml"),
        (["--kubeconfig", foreign.to_str().unwrap()], "the cluster \"production\", and would be replaced"),
    ] {
        let output = towtank(&["up"]).args(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(stderr(&output).contains(cause), "{}", stderr(&output));
    }
}

#[tokio::test]
async fn a_node_group_grows_and_shrinks_by_the_autoscalers_flags() {
    let folder = TempDir::new().unwrap();
    let (groups, pod) = (folder.path().join("groups.yaml"), folder.path().join("pod.yaml"));
    std::fs::write(&groups, "[{name: general, max: 1}]").unwrap();
    let metadata = json!({"name": "brief", "annotations": {"towtank/run-for": "1s"}});
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
    let manifest = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    let timers = "--scan-interval=100ms --scale-down-unneeded-time 0s --scale-down-delay-after-add=0s \
        --unremovable-node-recheck-timeout=0s \
        --node-delete-delay-after-taint=0s --scale-down-delay-type-local --expendable-pods-priority-cutoff -5";
    std::fs::write(&pod, manifest.to_string()).unwrap();
    let files = ["--node-groups", groups.to_str().unwrap(), "-f", pod.to_str().unwrap()];
    let cluster = Cluster::up(&files.into_iter().chain(timers.split(' ')).collect::<Vec<_>>());
    let nodes = Api::<k8s_openapi::api::core::v1::Node>::all(cluster.client().await);
    let mut events = nodes.watch(&WatchParams::default().timeout(60), "0").await.unwrap().boxed();
    loop {
        if let WatchEvent::Deleted(node) = events.try_next().await.unwrap().expect("a deletion") {
            break assert_eq!(node.metadata.name.unwrap(), "general-1");
        }
    }
}

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/simulator-export.yml");

#[tokio::test]
async fn a_simulators_snapshot_is_scheduled_by_its_own_configuration_and_annotated() {
    let cluster = Cluster::up(&["-f", SNAPSHOT, "--scheduler-annotations"]);
    let pods: Api<Pod> = Api::default_namespaced(cluster.client().await);
    let mut events = pods.watch(&WatchParams::default().timeout(60), "0").await.unwrap().boxed();
    loop {
        if let WatchEvent::Added(web) | WatchEvent::Modified(web) = events.try_next().await.unwrap().expect("results")
            && let Some(node) =
                web.metadata.annotations.unwrap_or_default().get("kube-scheduler-simulator.sigs.k8s.io/selected-node")
            && !node.is_empty()
        {
            assert_eq!([node, &web.spec.unwrap().node_name.unwrap()], ["small", "small"]);
            break;
        }
    }
}

#[tokio::test]
async fn a_live_cluster_is_copied_page_by_page_without_its_secrets() {
    let source = Cluster::up(&["--nodes", "501", "--components", "none"]);
    let secrets = "/api/v1/namespaces/default/secrets";
    assert_eq!(status_of(&source.client().await, "POST", secrets, r#"{"metadata": {"name": "key"}}"#).await, 201);
    let path = source.kubeconfig.to_str().unwrap();
    let copy = Cluster::up(&["--from-kubeconfig", path, "--components", "none"]);
    let uids = async |cluster: &Cluster| {
        let nodes = Api::<k8s_openapi::api::core::v1::Node>::all(cluster.client().await);
        nodes.list(&ListParams::default()).await.unwrap().into_iter().map(|node| node.metadata.uid).collect::<Vec<_>>()
    };
    let copied = uids(&copy).await;
    assert_eq!((copied.len(), copied), (501, uids(&source).await));
    assert_eq!(status_of(&copy.client().await, "GET", &format!("{secrets}/key"), "").await, 404);
    let onto_itself = towtank(&["up", "--from-kubeconfig", path, "--kubeconfig", path]).output().unwrap();
    assert_eq!(stderr(&onto_itself), "error: --kubeconfig would overwrite the file of --from-kubeconfig\n");
}
