//! `--follow` and `--replay`

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::routes::Routes;
use super::{PODS, create, example, get, node_of, pod, pod_once};
use crate::{Cluster, status_of};

fn file_of(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

/// Passes connections on to `server` while `is_open` holds, and drops them when it changes.
async fn relay(listener: TcpListener, server: String, is_open: watch::Receiver<bool>) {
    while let Ok((mut client, _)) = listener.accept().await {
        let (mut is_open, mut server) = (is_open.clone(), TcpStream::connect(&server).await.unwrap());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = is_open.wait_for(|is_open| !is_open) => {}
                _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
            }
        });
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_places_new_pods_itself_and_outlasts_a_dropped_connection() {
    let source = Cluster::up(&["--nodes", "1"]);
    let (theirs, server) = (source.client().await, source.config().await.cluster_url.authority().unwrap().to_string());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let relayed = listener.local_addr().unwrap().to_string();
    let kubeconfig = file_of(&std::fs::read_to_string(&source.kubeconfig).unwrap().replace(&server, &relayed));
    let (open, is_open) = watch::channel(true);
    tokio::spawn(relay(listener, server, is_open));
    create(&theirs, PODS, pod("old")).await;
    let their_node = node_of(&theirs, "old").await;

    let (path, nodes) = (kubeconfig.path().to_str().unwrap(), example("simulator-export.yml"));
    let (copy, routes) = Routes::up(&["--from-kubeconfig", path, "--follow", "-l", "copied=yes", "-f", &nodes]);
    let ours = copy.client().await;
    assert_eq!(node_of(&ours, "old").await, their_node);
    assert_eq!(routes.call("PUT reset", "", "").0, 409);

    open.send_replace(false);
    let mut unlabelled = pod("unlabelled");
    unlabelled["metadata"]["labels"].take();
    create(&theirs, PODS, unlabelled).await;
    create(&theirs, PODS, pod("new")).await;
    assert_eq!(node_of(&theirs, "new").await, their_node);
    assert_eq!(status_of(&theirs, "DELETE", &format!("{PODS}/old?gracePeriodSeconds=0"), "").await, 200);
    assert_eq!(get(&ours, &format!("{PODS}/new")).await, Value::Null);

    open.send_replace(true);
    pod_once(&ours, "old", Value::is_null).await;
    assert_eq!(node_of(&ours, "new").await, "small");
    assert_eq!(get(&ours, &format!("{PODS}/unlabelled")).await, Value::Null);
}

/// A source whose first watch of Pods is too old, by when it has swapped one Pod for another.
fn forgetful_source(listener: &std::net::TcpListener, requests: &mpsc::Sender<String>) {
    let (mut name, mut watches) = ("before", Vec::new());
    for mut socket in listener.incoming().map(Result::unwrap) {
        let head: Vec<_> =
            BufReader::new(&socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(request) = head.first().filter(|request| requests.send((*request).clone()).is_ok()) else { return };
        let mut listed = pod(name);
        listed["metadata"]["uid"] = name.into();
        listed["metadata"]["namespace"] = "default".into();
        let body = match (request.contains("/pods?"), request.contains("watch=true")) {
            (true, true) if name == "before" => {
                name = "after";
                json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}})
            }
            (_, true) => {
                watches.push(socket);
                continue;
            }
            (is_pods, false) => {
                let items = Vec::from_iter(is_pods.then_some(listed));
                json!({"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "7"}, "items": items})
            }
        };
        write!(socket, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}\n").unwrap();
    }
}

#[tokio::test]
async fn a_follower_lists_again_after_a_gap_and_only_ever_reads() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cluster = json!({"name": "it", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}});
    let context = json!({"name": "it", "context": {"cluster": "it"}});
    let kubeconfig =
        file_of(&json!({"clusters": [cluster], "contexts": [context], "current-context": "it"}).to_string());
    let (requests, seen) = mpsc::channel();
    std::thread::spawn(move || forgetful_source(&listener, &requests));

    let copy = Cluster::up(&["--from-kubeconfig", kubeconfig.path().to_str().unwrap(), "--follow"]);
    let client = copy.client().await;
    pod_once(&client, "after", Value::is_object).await;
    assert_eq!(get(&client, &format!("{PODS}/before")).await, Value::Null);
    let is_harmless = |request: &String| request.starts_with("GET ") && !request.contains("secrets");
    assert_eq!(seen.try_iter().find(|request| !is_harmless(request)), None);
}

#[tokio::test]
async fn a_recording_is_played_up_to_the_present() {
    let line = |time: &str, name: &str| {
        let mut pod = pod(name);
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        format!("{}\n", json!({"time": format!("2025-03-01T{time}+09:00"), "event": "Add", "resource": pod}))
    };
    let recording =
        file_of(&[line("10:00:00", "first"), line("10:00:00.3", "second"), line("20:00:00", "late")].concat());
    let cluster =
        Cluster::up(&["--replay", recording.path().to_str().unwrap(), "-f", &example("simulator-export.yml")]);
    let client = cluster.client().await;
    assert_eq!([node_of(&client, "first").await, node_of(&client, "second").await], ["small", "small"]);
    assert_eq!(get(&client, &format!("{PODS}/late")).await, Value::Null);
}
