//! Deployments that differ as those of many teams do.

use anyhow::Result;
use towtank_model::{Value, value};

const PODS_ON_A_NODE: u32 = 30;
const REPLICAS: u32 = 100;
pub const FEWEST_NODES: u32 = REPLICAS;
const NAMESPACES: u32 = 50;

#[derive(Clone, Copy)]
pub struct Estate {
    pub nodes: u32,
    pub deployments: u32,
}

impl Estate {
    pub fn filling(nodes: u32) -> Estate {
        Estate { nodes, deployments: (nodes * PODS_ON_A_NODE).div_ceil(REPLICAS) }
    }

    pub fn pods(self) -> u32 {
        self.deployments * REPLICAS
    }

    pub fn name(self) -> String {
        format!("{} Nodes, {} Pods", self.nodes, self.pods())
    }

    pub fn namespaces(self) -> impl Iterator<Item = Value> {
        (0..NAMESPACES)
            .map(|team| value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace_of(team)}}))
    }

    pub fn manifests(self) -> Result<Vec<Value>> {
        let pod = crate::workloads::typical_pod()?;
        Ok((0..self.deployments).map(|number| deployment(number, pod.clone())).collect())
    }
}

pub fn namespace_of(number: u32) -> String {
    format!("team-{}", number % NAMESPACES)
}

pub fn name_of(number: u32) -> String {
    format!("service-{number}")
}

pub fn image_of(number: u32, release: u32) -> String {
    format!("ferry.example/{}:1.{release}", name_of(number))
}

/// Makes the typical Pod a service's own. Thirty such Pods request about nine tenths of a Node's four cores.
pub fn specialise(pod: &mut Value, number: u32) {
    let name = name_of(number);
    pod["metadata"].set("labels", value!({"app": name.as_str(), "team": namespace_of(number)}));
    pod["spec"]["containers"].edit_items(|container| {
        container.set("image", image_of(number, 0));
        container.set("args", value!([format!("--config=/etc/{name}/config.yaml")]));
        container["env"].items_mut().push(value!({"name": "DATABASE", "value": format!("{name}-db:5432")}));
        let (cpu, memory) = (format!("{}m", 50 + number * 37 % 141), format!("{}Mi", 128 + number * 53 % 512));
        let requests = value!({"cpu": cpu, "memory": memory.as_str()});
        container.set("resources", value!({"requests": requests, "limits": {"memory": memory}}));
    });
}

fn deployment(number: u32, mut pod: Value) -> Value {
    specialise(&mut pod, number);
    let peers = value!({"matchLabels": {"app": name_of(number)}});
    match number % 10 {
        1 | 2 => {
            let (key, otherwise) = ("topology.kubernetes.io/zone", "DoNotSchedule");
            let constraint =
                value!({"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": otherwise, "labelSelector": &peers});
            pod["spec"].set("topologySpreadConstraints", value!([constraint]));
        }
        3 => {
            let terms = value!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": &peers}]);
            pod["spec"]["affinity"]["podAntiAffinity"].set("requiredDuringSchedulingIgnoredDuringExecution", terms);
        }
        _ => {}
    }
    value!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name_of(number), "namespace": namespace_of(number)},
        "spec": {
            "replicas": i64::from(REPLICAS),
            "selector": peers,
            "template": {"metadata": &pod["metadata"], "spec": &pod["spec"]}
        }
    })
}
