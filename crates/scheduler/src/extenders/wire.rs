//! The JSON of `k8s.io/kube-scheduler/extender/v1`.

use towtank_model::codec::json;
use towtank_model::outbound::{Endpoint, Response};
use towtank_model::{Object, Resource, Value, value};
use towtank_store::Mirror;

use super::{Extender, Plan};
use crate::{NodeInfo, PodInfo};

/// Go reads a struct's fields in any letter case, and extenders differ in which they write.
pub fn field<'a>(tree: &'a Value, name: &str) -> &'a Value {
    let found = tree.entries().iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&tree[name], |(_, value)| value)
}

/// An error is in kube-scheduler's words.
pub fn decode(name: &str, endpoint: &Endpoint, response: Result<Response, String>) -> Result<Value, String> {
    let (url, Response { status, body }) = (&endpoint.url, response?);
    if status != 200 {
        let verb = &url[name.trim_end_matches('/').len() + 1..];
        return Err(format!("failed {verb} with extender at URL {url}, code {status}"));
    }
    let reply = json::decode(&body).map_err(|error| format!("the reply of {url} is not JSON: {error}"))?.value;
    match field(&reply, "Error").text() {
        "" => Ok(reply),
        error => Err(error.into()),
    }
}

fn whole(object: &Object) -> Value {
    let mut tree = object.tree().clone();
    tree["metadata"].set("resourceVersion", object.revision().to_string());
    tree
}

pub fn nodes_question(extender: &Extender, pod: &Object, nodes: &[&NodeInfo], cluster: &Mirror) -> Value {
    if extender.has_node_cache {
        let names: Value = nodes.iter().map(|node| Value::from(&node.name)).collect();
        return value!({"Pod": whole(pod), "NodeNames": names});
    }
    let objects = nodes.iter().filter_map(|node| cluster.get(&Resource::NODES.key("", &node.name)));
    value!({"Pod": whole(pod), "Nodes": {"metadata": {}, "items": objects.map(whole).collect::<Value>()}})
}

/// The names of the nodes that a filter let through.
pub fn passed<'a>(extender: &Extender, reply: &'a Value) -> Vec<&'a str> {
    match field(reply, "NodeNames").as_list().filter(|_| extender.has_node_cache) {
        Some(names) => names.iter().map(Value::text).collect(),
        None => field(reply, "Nodes")["items"].items().iter().map(|node| node["metadata"]["name"].text()).collect(),
    }
}

pub fn preemption_question(extender: &Extender, pod: &Object, plans: &[Plan], cluster: &Mirror) -> Value {
    let victim = |victim: &&PodInfo| match extender.has_node_cache {
        true => Some(value!({"UID": victim.view().meta().uid()})),
        false => cluster.with_uid(victim.view().meta().uid()).map(whole),
    };
    let mut question = value!({"Pod": whole(pod)});
    let by_node = &mut question[if extender.has_node_cache { "NodeNameToMetaVictims" } else { "NodeNameToVictims" }];
    for (node, victims) in plans {
        let pods: Value = victims.pods.iter().filter_map(victim).collect();
        by_node.set(&node.name, value!({"Pods": pods, "NumPDBViolations": victims.violations}));
    }
    question
}

pub fn binding_question(pod: &Object, node: &str) -> Value {
    value!({"PodName": pod.name(), "PodNamespace": pod.namespace(), "PodUID": pod.uid(), "Node": node})
}
