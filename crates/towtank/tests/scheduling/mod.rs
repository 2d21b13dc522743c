//! `towtank fit`, and extenders played by a mock on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};

use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{PostParams, WatchEvent, WatchParams};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{Cluster, status_of, stderr, towtank};

/// A request that waits for the test to answer it.
struct Asked {
    path: String,
    body: Value,
    socket: TcpStream,
}

fn listen(listener: &TcpListener, asked: &Sender<Asked>) {
    for socket in listener.incoming() {
        let mut reader = BufReader::new(socket.unwrap());
        let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        let body = serde_json::from_reader(reader.by_ref().take(length)).unwrap();
        let path = head[0].split(' ').nth(1).unwrap().into();
        let _ = asked.send(Asked { path, body, socket: reader.into_inner() });
    }
}

impl Asked {
    fn answer(mut self, status: u16, reply: &Value) {
        write!(self.socket, "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{reply}").unwrap();
    }
}

struct Extended {
    cluster: Cluster,
    pods: Api<Pod>,
    url: String,
    asked: Receiver<Asked>,
}

impl Extended {
    async fn up(mut extender: Value) -> Extended {
        let (listener, (sender, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || listen(&listener, &sender));
        extender["urlPrefix"] = json!(url);
        extender["httpTimeout"] = extender.get("httpTimeout").cloned().unwrap_or(json!("2m"));
        let (version, kind) = ("kubescheduler.config.k8s.io/v1", "KubeSchedulerConfiguration");
        let config = file(&json!({"apiVersion": version, "kind": kind, "extenders": [extender]}));
        let cluster = Cluster::up(&["--nodes", "3", "--scheduler-config", config.path().to_str().unwrap()]);
        Extended { pods: Api::default_namespaced(cluster.client().await), cluster, url, asked }
    }

    async fn create(&self, name: &str, limits: Value) {
        let containers = json!([{"name": "app", "image": "app", "resources": {"limits": limits}}]);
        let pod = json!({"metadata": {"name": name}, "spec": {"containers": containers}});
        self.pods.create(&PostParams::default(), &serde_json::from_value(pod).unwrap()).await.unwrap();
    }

    fn expect(&self, path: &str) -> Asked {
        let asked = self.asked.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        assert_eq!(asked.path, path, "{}", asked.body);
        asked
    }

    /// Waits until the Pod's JSON has this text.
    async fn wait_for(&self, name: &str, text: &str) {
        let named = WatchParams::default().fields(&format!("metadata.name={name}")).timeout(60);
        let mut events = self.pods.watch(&named, "0").await.unwrap().boxed();
        while let Some(WatchEvent::Added(pod) | WatchEvent::Modified(pod)) = events.try_next().await.unwrap() {
            if json!(pod).to_string().contains(text) {
                return;
            }
        }
        panic!("no {text} in {}", json!(self.pods.get(name).await.unwrap()));
    }
}

fn file(content: &Value) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content.to_string()).unwrap();
    file
}

fn ask(cluster: &Cluster, arguments: &[&str]) -> String {
    let output = towtank(arguments).arg("--kubeconfig").arg(&cluster.kubeconfig).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned() + &stderr(&output)
}

#[tokio::test]
async fn an_extender_filters_scores_and_binds_the_pods_of_its_resource() {
    let mock = Extended::up(json!({
        "filterVerb": "filter", "prioritizeVerb": "score", "bindVerb": "bind", "weight": 2, "nodeCacheCapable": true,
        "managedResources": [{"name": "example.com/dongle", "ignoredByScheduler": true}],
    }))
    .await;
    mock.create("plain", json!({})).await;
    mock.wait_for("plain", "nodeName").await;
    mock.create("special", json!({"example.com/dongle": "1"})).await;
    let mut chosen = Value::Null;
    for is_first_try in [true, false] {
        let filter = mock.expect("/filter");
        let names = filter.body["NodeNames"].clone();
        assert!(ask(&mock.cluster, &["why", "pod/special"]).contains("is pending"), "the engine goes on meanwhile");
        filter.answer(
            200,
            &json!({"nodenames": [names[0], names[1]], "failedNodes": {names[2].as_str().unwrap(): "no dongle"}}),
        );
        mock.expect("/score").answer(200, &json!([{"host": names[1], "score": 7}]));
        let bind = mock.expect("/bind");
        assert_eq!((&bind.body["PodName"], &bind.body["Node"]), (&json!("special"), &names[1]));
        bind.answer(200, &json!({"Error": if is_first_try { "the dongle is stuck" } else { "" }}));
        mock.wait_for("special", r#""message":"the dongle is stuck","observedGeneration":1,"reason":"SchedulerError""#)
            .await;
        chosen = names[1].clone();
    }
    let binding = json!({"metadata": {"name": "special"}, "target": {"name": chosen}}).to_string();
    let path = "/api/v1/namespaces/default/pods/special/binding";
    assert_eq!(status_of(&mock.cluster.client().await, "POST", path, binding).await, 201);
    let why = ask(&mock.cluster, &["why", "pod/special"]);
    assert!(why.contains(&format!("{} -140", mock.url)) && why.contains("Ruled out: 1 no dongle."), "{why}");
}

#[tokio::test]
async fn an_extenders_errors_and_refusals_reach_the_pod() {
    let mock = Extended::up(json!({"filterVerb": "filter"})).await;
    mock.create("web", json!({})).await;
    mock.expect("/filter").answer(500, &json!({}));
    mock.wait_for("web", &format!("failed filter with extender at URL {}/filter, code 500", mock.url)).await;
    let filter = mock.expect("/filter");
    let nodes = filter.body["Nodes"]["items"].as_array().unwrap().iter();
    let failed: Value = nodes.map(|node| (node["metadata"]["name"].as_str().unwrap(), "too warm")).collect();
    filter.answer(200, &json!({"FailedAndUnresolvableNodes": failed}));
    mock.wait_for("web", "0/3 nodes are available: 3 too warm. no new claims to deallocate, preemption: 0/3").await;
    let why = ask(&mock.cluster, &["why", "pod/web"]);
    assert!(why.contains(&format!("3 nodes are refused by the extender {}: too warm", mock.url)), "{why}");
}

#[tokio::test]
async fn an_ignorable_extender_that_never_answers_is_passed_over() {
    let mock = Extended::up(json!({"filterVerb": "filter", "ignorable": true, "httpTimeout": "100ms"})).await;
    mock.create("web", json!({})).await;
    mock.wait_for("web", "nodeName").await;
}

#[test]
fn fit_counts_copies_of_a_file_and_refuses_what_has_no_pods() {
    let cluster = Cluster::up(&["--nodes", "3"]);
    let containers = json!([{"name": "app", "image": "app", "ports": [{"containerPort": 80, "hostPort": 80}]}]);
    let pod = file(
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"containers": containers}}),
    );
    let answer: Value = ask(&cluster, &["fit", "-f", pod.path().to_str().unwrap(), "-o", "json"]).parse().unwrap();
    assert_eq!((&answer["copies"], &answer["obstacles"][0]["plugin"]), (&json!(3), &json!("NodePorts")), "{answer}");
    assert_eq!(ask(&cluster, &["fit", "pod/web"]), "error: pods \"web\" not found\n");
    let refusal = "error: service/kubernetes is not a Pod, and has no Pod template\n";
    assert_eq!(ask(&cluster, &["fit", "service/kubernetes"]), refusal);
}
