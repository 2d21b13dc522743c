//! Many clients nearly fill a cluster at once, while others ask why. `TOWTANK_STRESS_NODES` sets its size.

mod explanation;

use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use towtank_suites::{Access, Connection, JSON, PATIENCE, Towtank, WITHOUT_ADMISSION};

const DEFAULT_NODES: usize = 32;
const WRITERS: usize = 64;
const READERS: usize = 16;
const PODS: &str = "/api/v1/namespaces/default/pods";

const PODS_FOR_EACH_NODE: usize = 20;
const NODE_MILLICORES: usize = 4000;

/// They take 94%, and leave more than the largest of them on the average Node, so all fit in whatever order they come.
const POD_MILLICORES: [usize; 4] = [148, 228, 168, 208];

/// The Pods whose creation has been answered, in that order.
type Created = Arc<Mutex<Vec<usize>>>;

/// What readers were told.
#[derive(Default)]
struct Readings {
    /// A Pod's name, and its Node's.
    placements: Vec<(String, String)>,
    states: BTreeMap<String, usize>,
}

#[tokio::test]
async fn a_crowd_of_clients_loses_no_pod_overfills_no_node_and_reads_whole_attempts() -> Result<()> {
    let nodes = node_count()?;
    let pods = nodes * PODS_FOR_EACH_NODE;
    let towtank = Towtank::start(&["--components=scheduler", WITHOUT_ADMISSION])?;
    let access = Access::read(&towtank.kubeconfig())?;
    let mut connection = Connection::open(&access).await?;
    for number in 0..nodes {
        post(&mut connection, "/api/v1/nodes", node(number)).await?;
    }

    let mut readings = write_and_read(&access, nodes, pods).await?;
    println!("{pods} Pods on {nodes} Nodes; read meanwhile: {:?}", readings.states);
    ensure!(readings.states.contains_key("scheduled"), "no attempt was read while the Pods came");
    readings.states.clear();
    for number in 0..pods {
        readings.read_until_placed(&mut connection, number, nodes).await?;
    }
    println!("read afterwards: {:?}", readings.states);

    let listed: Value = serde_json::from_slice(&connection.call(Method::GET, PODS).await?)?;
    let listed = listed["items"].as_array().context("a list of Pods")?;
    check_room(listed, nodes)?;
    let bound: BTreeMap<_, _> =
        listed.iter().map(|pod| (text(&pod["metadata"]["name"]), text(&pod["spec"]["nodeName"]))).collect();
    ensure!(listed.len() == pods && bound.len() == pods, "{} of {pods} Pods are listed", listed.len());
    for (pod, node) in &readings.placements {
        let listed = bound.get(pod.as_str());
        ensure!(listed == Some(&node.as_str()), "why put {pod} on {node}, and it is listed on {listed:?}");
    }
    Ok(())
}

fn node_count() -> Result<usize> {
    match env::var("TOWTANK_STRESS_NODES") {
        Err(VarError::NotPresent) => Ok(DEFAULT_NODES),
        given => Ok(given?.parse::<NonZeroUsize>().context("TOWTANK_STRESS_NODES")?.get()),
    }
}

async fn write_and_read(access: &Access, nodes: usize, pods: usize) -> Result<Readings> {
    let mut connections = Vec::new();
    for _ in 0..WRITERS + READERS {
        connections.push(Connection::open(access).await?);
    }
    let (created, mut clients) = (Created::default(), JoinSet::new());
    for (client, connection) in connections.into_iter().enumerate() {
        if client < WRITERS {
            clients.spawn(write(connection, created.clone(), (client..pods).step_by(WRITERS)));
        } else {
            clients.spawn(read(connection, created.clone(), nodes, pods));
        }
    }
    let mut all = Readings::default();
    while let Some(readings) = clients.join_next().await {
        let Readings { placements, states } = readings??;
        all.placements.extend(placements);
        for (state, count) in states {
            *all.states.entry(state).or_default() += count;
        }
    }
    Ok(all)
}

async fn write(mut connection: Connection, created: Created, numbers: impl Iterator<Item = usize>) -> Result<Readings> {
    for number in numbers {
        post(&mut connection, PODS, pod(number)).await?;
        created.lock().unwrap().push(number);
    }
    Ok(Readings::default())
}

/// Asks in turn about an older Pod and about the newest, until the last is placed.
async fn read(mut connection: Connection, created: Created, nodes: usize, pods: usize) -> Result<Readings> {
    let mut readings = Readings::default();
    loop {
        let so_far = created.lock().unwrap().clone();
        let Some(&newest) = so_far.last() else {
            tokio::task::yield_now().await;
            continue;
        };
        readings.read(&mut connection, so_far[so_far.len() / 2], nodes).await?;
        readings.read(&mut connection, newest, nodes).await?;
        if so_far.len() == pods {
            readings.read_until_placed(&mut connection, newest, nodes).await?;
            return Ok(readings);
        }
    }
}

impl Readings {
    /// Returns whether the Pod is placed.
    async fn read(&mut self, connection: &mut Connection, number: usize, nodes: usize) -> Result<bool> {
        let name = pod_name(number);
        let reply = connection.call(Method::GET, &format!("/towtank/v1/why/namespaces/default/pod/{name}")).await?;
        let why: Value = serde_json::from_slice(&reply)?;
        explanation::check(&why, &name, nodes, is_spread(number)).with_context(|| why.to_string())?;
        *self.states.entry(text(&why["state"]).into()).or_default() += 1;
        self.placements.extend(why["node"].as_str().map(|node| (name, node.into())));
        Ok(why["node"].is_string())
    }

    async fn read_until_placed(&mut self, connection: &mut Connection, number: usize, nodes: usize) -> Result<()> {
        let start = Instant::now();
        while !self.read(connection, number, nodes).await? {
            ensure!(start.elapsed() < PATIENCE, "{} is still pending", pod_name(number));
        }
        Ok(())
    }
}

/// From the Pods alone, with none of the scheduler's sums.
fn check_room(pods: &[Value], nodes: usize) -> Result<()> {
    let mut requested: BTreeMap<_, _> = (0..nodes).map(|number| (node_name(number), 0)).collect();
    for pod in pods {
        let cpu = text(&pod["spec"]["containers"][0]["resources"]["requests"]["cpu"]);
        let sum = requested.get_mut(text(&pod["spec"]["nodeName"])).with_context(|| format!("on no Node: {pod}"))?;
        *sum += cpu.trim_end_matches('m').parse::<usize>()?;
    }
    let (node, most) = requested.iter().max_by_key(|(_, sum)| **sum).context("a Node")?;
    ensure!(*most <= NODE_MILLICORES, "{node} has {most}m requested of {NODE_MILLICORES}m");
    Ok(())
}

fn node(number: usize) -> Value {
    let name = node_name(number);
    let labels = json!({"kubernetes.io/hostname": name, "favoured": number.is_multiple_of(2).to_string()});
    let resources = json!({"cpu": format!("{NODE_MILLICORES}m"), "memory": "16Gi", "pods": "110"});
    json!({"metadata": {"name": name, "labels": labels}, "status": {"capacity": resources, "allocatable": resources}})
}

/// All prefer the same half of the Nodes, so that only the filter keeps those from overflowing.
fn pod(number: usize) -> Value {
    let requests = json!({"cpu": format!("{}m", POD_MILLICORES[number % POD_MILLICORES.len()]), "memory": "64Mi"});
    let favoured = json!({"matchExpressions": [{"key": "favoured", "operator": "In", "values": ["true"]}]});
    let preferred = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": favoured}]});
    let labels = json!({"spread": is_spread(number).to_string()});
    let spread = is_spread(number).then(|| {
        json!([{
            "maxSkew": 1,
            "topologyKey": "kubernetes.io/hostname",
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": labels}
        }])
    });
    json!({
        "metadata": {"name": pod_name(number), "labels": labels},
        "spec": {
            "containers": [{"name": "server", "image": "ferry.example/booking:1", "resources": {"requests": requests}}],
            "affinity": {"nodeAffinity": preferred},
            "topologySpreadConstraints": spread
        }
    })
}

fn is_spread(number: usize) -> bool {
    number.is_multiple_of(3)
}

fn node_name(number: usize) -> String {
    format!("node-{number}")
}

fn pod_name(number: usize) -> String {
    format!("booking-{number}")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

async fn post(connection: &mut Connection, path: &str, object: Value) -> Result<()> {
    connection.send(Method::POST, path, JSON, object.to_string().into()).await?.expect(StatusCode::CREATED).map(drop)
}
