//! Creating Pods until the scheduler has bound them all, on many Nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::stream::{self, StreamExt, TryStreamExt};
use http::{Method, StatusCode};
use towtank_model::codec::json;
use towtank_model::schema::{conform, facts};
use towtank_model::{Value, value};
use towtank_suites::kubelet::NewNode;
use towtank_suites::{Access, Connection};

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::encoding::Encoding;
use crate::namespace::Namespace;
use crate::report::Figure;
use crate::usage::{Processes, timed};
use crate::watch::Watch;

const ZONE: &str = "topology.kubernetes.io/zone";
const ZONES: u32 = 3;
const WRITES_AT_ONCE: usize = 16;

/// Bound first and not counted, which also waits for the scheduler to start.
const WARM_UP_PODS: u32 = 20;

/// Of a Node's 110 places, which leaves room for the warm-up and for zones of unequal size.
const MOST_PODS_ON_A_NODE: u32 = 50;

#[derive(Clone, Copy)]
enum Shape {
    Plain,
    Spread,
    AntiAffine,
}

struct Case {
    shape: Shape,
    nodes: u32,
    pods: u32,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    if !contender.can_run_controllers() || contender.has_kubelets() {
        return Ok(Vec::new());
    }
    let (nodes, pods) = (sizes.schedule_nodes.get(), sizes.schedule_pods.get());
    let needed = pods.div_ceil(MOST_PODS_ON_A_NODE);
    ensure!(nodes >= needed, "{pods} Pods need --schedule-nodes {needed} or more");
    let mut figures = Vec::new();
    for shape in [Shape::Plain, Shape::Spread, Shape::AntiAffine] {
        let (cluster, processes) = contender.settled(Parts::WithScheduler)?;
        let path = Namespace::create(&cluster.access)?.path_of("pods");
        figures.extend(Case { shape, nodes, pods }.measure(&cluster.access, &processes, &path)?);
    }
    Ok(figures)
}

impl Case {
    #[tokio::main(flavor = "current_thread")]
    async fn measure(&self, access: &Access, processes: &Processes, path: &str) -> Result<Vec<Figure>> {
        let mut connection = Connection::open(access).await?;
        post_all(&connection, "/api/v1/nodes", (0..self.nodes).map(node).collect::<Result<_>>()?).await?;
        let mut bound = Watch::open(connection.clone(), format!("{path}?fieldSelector=spec.nodeName!%3D")).await?;
        let mut place = async |bodies: Vec<Bytes>| {
            let count = bodies.len();
            post_all(&connection, path, bodies).await?;
            for _ in 0..count {
                bound.next().await?;
            }
            anyhow::Ok(())
        };
        place(self.bodies("warm-up", WARM_UP_PODS)?).await?;
        let bodies = self.bodies("booking", self.pods)?;

        let (cpu, (wall_time, ())) = processes.cpu_for(timed(place(bodies))).await?;

        let listed = connection.call(Method::GET, &format!("{path}?labelSelector=app%3Dbooking")).await?;
        self.check(json::decode(&listed)?.value["items"].items())?;
        Ok(vec![
            self.figure("server CPU each", cpu / self.pods).among("schedule Pods"),
            self.figure("wall time each", wall_time / self.pods),
        ])
    }

    fn bodies(&self, app: &str, count: u32) -> Result<Vec<Bytes>> {
        let template = super::typical_pod()?;
        let body = |number: u32| {
            // No more Pods can shun each other than there are Nodes.
            let group = if matches!(self.shape, Shape::AntiAffine) { number / self.nodes } else { 0 };
            let labels = value!({"app": app, "group": group.to_string()});
            let mut pod = template.clone();
            pod.edit("spec", |spec| self.shape.constrain(spec, value!({"matchLabels": labels.clone()})));
            pod.edit("metadata", |metadata| metadata.set("labels", labels));
            pod.edit("metadata", |metadata| metadata.set("name", format!("{app}-{number:06}")));
            encode(pod)
        };
        (0..count).map(body).collect()
    }

    /// Every Pod must be bound, and where its constraint allows.
    fn check(&self, pods: &[Value]) -> Result<()> {
        ensure!(pods.len() == self.pods as usize, "{} Pods are listed", pods.len());
        let numbers: BTreeMap<_, _> = (0..self.nodes).map(|number| (node_name(number), number)).collect();
        let mut in_zone = vec![0; ZONES.min(self.nodes) as usize];
        let mut places = BTreeSet::new();
        for pod in pods {
            let name = pod["spec"]["nodeName"].text();
            ensure!(numbers.contains_key(name), "a Pod is on none of the Nodes: {pod}");
            in_zone[(numbers[name] % ZONES) as usize] += 1;
            let is_alone = places.insert((pod["metadata"]["labels"]["group"].text(), name));
            ensure!(is_alone || !matches!(self.shape, Shape::AntiAffine), "two Pods of a group are on {name}");
        }
        let is_even = in_zone.iter().all(|most| in_zone.iter().all(|least| most - least <= 1));
        ensure!(is_even || !matches!(self.shape, Shape::Spread), "the zones have {in_zone:?} Pods");
        Ok(())
    }

    fn figure(&self, quantity: &str, time: Duration) -> Figure {
        Figure::milliseconds(format!("schedule {} Pods on {} Nodes: {quantity}", self.shape.name(), self.nodes), time)
    }
}

impl Shape {
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Spread => "spread",
            Self::AntiAffine => "anti-affine",
        }
    }

    fn constrain(self, spec: &mut Value, peers: Value) {
        match self {
            Self::Plain => {}
            Self::Spread => {
                let constraint = value!({
                    "maxSkew": 1,
                    "topologyKey": ZONE,
                    "whenUnsatisfiable": "DoNotSchedule",
                    "labelSelector": peers
                });
                spec.set("topologySpreadConstraints", value!([constraint]));
            }
            Self::AntiAffine => {
                let terms = value!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": peers}]);
                let required = value!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
                spec.set("affinity", value!({"podAntiAffinity": required}));
            }
        }
    }
}

fn node_name(number: u32) -> String {
    format!("node-{number}")
}

fn node(number: u32) -> Result<Bytes> {
    let mut node = NewNode::named(node_name(number)).object()?;
    let zone = format!("zone-{}", number % ZONES);
    node.edit("metadata", |metadata| metadata.edit("labels", |labels| labels.set(ZONE, zone)));
    encode(node)
}

fn encode(mut object: Value) -> Result<Bytes> {
    let ty = facts().named(&format!("api.core.v1.{}", object["kind"].text()));
    conform(&mut object, &ty, &Value::Null)?;
    Ok(Encoding::Protobuf.encode(&object, &ty))
}

async fn post_all(connection: &Connection, path: &str, bodies: Vec<Bytes>) -> Result<()> {
    let post = async |body| {
        let reply = connection.clone().send(Method::POST, path, Encoding::Protobuf.media_type(), body).await?;
        reply.expect(StatusCode::CREATED).map(drop)
    };
    stream::iter(bodies).map(Ok).try_for_each_concurrent(WRITES_AT_ONCE, &post).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placement_that_breaks_the_constraint_ends_the_run() {
        for (shape, nodes, is_good) in [
            (Shape::Plain, ["node-0", "node-0"], true),
            (Shape::Plain, ["node-0", ""], false),
            (Shape::Spread, ["node-0", "node-1"], true),
            (Shape::Spread, ["node-0", "node-3"], false),
            (Shape::AntiAffine, ["node-0", "node-3"], true),
            (Shape::AntiAffine, ["node-0", "node-0"], false),
        ] {
            let checked =
                Case { shape, nodes: 4, pods: 2 }.check(&nodes.map(|node| value!({"spec": {"nodeName": node}})));
            assert_eq!(checked.is_ok(), is_good, "{} on {nodes:?}", shape.name());
        }
    }
}
