//! `--simulator-port`

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{PODS, create, example, get, node_of, pod};
use crate::Cluster;

const JSON: &str = "Content-Type: application/json\r\n";

pub struct Routes {
    address: String,
}

impl Routes {
    pub fn up(flags: &[&str]) -> (Cluster, Routes) {
        let mut cluster = Cluster::up(&[&["--simulator-port", "0"], flags].concat());
        let mut lines = (&mut cluster.output).lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.split_once("http://")?.1.strip_suffix("/api/v1")?.to_owned()));
        (cluster, Routes { address: address.unwrap() })
    }

    /// In HTTP/1.0, so that no answer comes in chunks.
    fn open(&self, request: &str, headers: &str, body: &str) -> BufReader<TcpStream> {
        let (method, route) = request.split_once(' ').unwrap();
        let defaults = [format!("Host: {}\r\n", self.address), format!("Content-Length: {}\r\n", body.len())];
        let defaults: String =
            defaults.into_iter().filter(|line| !headers.contains(line.split(' ').next().unwrap())).collect();
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket
            .write_all(format!("{method} /api/v1/{route} HTTP/1.0\r\n{defaults}{headers}\r\n{body}").as_bytes())
            .unwrap();
        BufReader::new(socket)
    }

    pub fn call(&self, request: &str, headers: &str, body: &str) -> (u16, Value) {
        let mut answer = String::new();
        self.open(request, headers, body).read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        assert!(!head.contains("access-control"), "{head}");
        (head[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
    }

    fn read(&self, route: &str) -> Value {
        let (code, body) = self.call(&format!("GET {route}"), "", "");
        assert_eq!(code, 200, "{body}");
        body
    }

    fn watch(&self, query: &str) -> impl Iterator<Item = Value> + use<> {
        let lines = self.open(&format!("GET listwatchresources{query}"), "", "").lines().map(Result::unwrap);
        lines.skip_while(|line| !line.is_empty()).skip(1).map(|line| serde_json::from_str(&line).unwrap())
    }
}

#[tokio::test]
async fn a_new_configuration_decides_until_a_reset() {
    let (cluster, routes) = Routes::up(&["-f", &example("simulator-export.yml"), "--scheduler-annotations"]);
    let (client, packing) = (cluster.client().await, routes.read("schedulerconfiguration"));
    assert_eq!(node_of(&client, "web").await, "small");

    let spreading = json!({"profiles": [{"schedulerName": "default-scheduler"}], "podMaxBackoffSeconds": 20});
    assert_eq!(routes.call("POST schedulerconfiguration", JSON, &spreading.to_string()).0, 202);
    let config = routes.read("schedulerconfiguration");
    assert_eq!((&config["profiles"], &config["podMaxBackoffSeconds"]), (&spreading["profiles"], &json!(20)));
    create(&client, PODS, pod("later")).await;
    assert_eq!(node_of(&client, "later").await, "large");
    super::pod_once(&client, "later", |pod| pod["metadata"]["annotations"].to_string().contains("selected-node")).await;
    assert_eq!(crate::status_of(&client, "DELETE", "/api/v1/nodes/small", "").await, 200);
    let held = json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}});
    create(&client, "/api/v1/namespaces", held).await;

    assert_eq!(routes.call("PUT reset", "", "").0, 202);
    assert_eq!(routes.read("schedulerconfiguration"), packing);
    assert_eq!(get(&client, "/api/v1/namespaces/held").await, Value::Null);
    assert_eq!(node_of(&client, "web").await, "small");
    create(&client, PODS, pod("later")).await;
    assert_eq!(node_of(&client, "later").await, "small");
}

#[tokio::test]
async fn an_export_imports_to_the_same_export() {
    let (first, exporting) = Routes::up(&["-f", &example("simulator-export.yml")]);
    node_of(&first.client().await, "web").await;
    let mut snapshot = exporting.read("export");
    assert_eq!((&snapshot["namespaces"], &snapshot["priorityClasses"]), (&json!([]), &json!([])));

    let (_second, importing) = Routes::up(&["--components", "scheduler"]);
    let (code, summary) = importing.call("POST import", JSON, &snapshot.to_string());
    assert_eq!((code, &summary["loaded"]), (200, &json!({"Node": 2, "Pod": 1})));
    let mut again = importing.read("export");
    for object in ["/nodes/0", "/nodes/1", "/pods/0"] {
        for export in [&mut snapshot, &mut again] {
            export.pointer_mut(&format!("{object}/metadata/resourceVersion")).unwrap().take();
        }
    }
    assert_eq!(again, snapshot);
}

#[tokio::test]
async fn the_stream_lists_then_watches_and_resumes() {
    let (cluster, routes) = Routes::up(&["-f", &example("simulator-export.yml"), "--components", "none"]);
    let brief = |line: Value| format!("{} {} {}", line["Kind"], line["EventType"], line["Obj"]["metadata"]["name"]);
    let mut stream = routes.watch("");
    let web = stream.find(|line| line["Kind"] == "pods").unwrap();
    assert_eq!(brief(web.clone()), r#""pods" "ADDED" "web""#);
    create(&cluster.client().await, PODS, pod("later")).await;
    assert_eq!(brief(stream.next().unwrap()), r#""pods" "ADDED" "later""#);

    let version = web["Obj"]["metadata"]["resourceVersion"].as_str().unwrap();
    let mut resumed = routes.watch(&format!("?podsLastResourceVersion={version}&nodesLastResourceVersion="));
    assert_eq!(brief(resumed.find(|line| line["Kind"] == "nodes").unwrap()), r#""nodes" "ADDED" "large""#);
    assert_eq!(brief(resumed.find(|line| line["Kind"] == "pods").unwrap()), r#""pods" "ADDED" "later""#);
}

#[test]
fn foreign_pages_and_bad_input_are_refused_and_change_nothing() {
    let (_cluster, routes) = Routes::up(&[]);
    let before = routes.read("export");
    let node = r#"{"nodes": [{"metadata": {"name": "stray"}}]}"#;
    let unknown_plugin = r#"{"profiles": [{"plugins": {"score": {"enabled": [{"name": "ImageLocal"}]}}}]}"#;
    let cases = [
        ("GET export", "Host: pages.example\r\n", "", 403, "the Host must be"),
        ("GET export", "Sec-Fetch-Site: cross-site\r\n", "", 403, "other web pages"),
        ("PUT reset", "Origin: http://localhost:3000\r\n", "", 403, "other web pages"),
        ("OPTIONS import", "Origin: null\r\n", "", 403, "other web pages"),
        ("POST import", "Content-Type: text/plain; application/json\r\n", node, 415, "Content-Type"),
        ("POST import", "", node, 415, "Content-Type"),
        ("POST import", &format!("{JSON}Content-Length: 999999999\r\n"), "", 413, "limit is 268435456"),
        ("POST import", JSON, "{\"pods\": [", 400, "snapshot:1:"),
        ("POST import", JSON, r#"{"kind": "List", "items": []}"#, 400, "expected one snapshot"),
        (
            "POST import",
            JSON,
            &format!(r#"{{"schedulerConfig": {unknown_plugin}, {}"#, &node[1..]),
            400,
            "ImageLocality",
        ),
        ("POST schedulerconfiguration", JSON, unknown_plugin, 400, "the nearest is \"ImageLocality\""),
        ("POST schedulerconfiguration", JSON, "", 400, "expected a KubeSchedulerConfiguration"),
        ("GET listwatchresources?podsLastResourceVersion=new", "", "", 400, "not a resourceVersion"),
        ("GET listwatchresources?podsLastResourceVersion=999999", "", "", 410, "Too large resource version"),
        ("GET reset", "", "", 405, "does not take GET"),
        ("GET pods", "", "", 404, "no route"),
    ];
    for (request, headers, body, code, message) in cases {
        let answer = routes.call(request, headers, body);
        assert!(answer.0 == code && answer.1["message"].as_str().unwrap().contains(message), "{request}: {answer:?}");
    }
    assert_eq!(routes.read("export"), before);
}
