//! What clients and bad luck do to the cluster.

use std::sync::Arc;

use towtank_api::{Api, DeleteOptions, Patch, Request, Target};
use towtank_autoscaler::{Fault, ProviderOrder};
use towtank_controllers::Outage;
use towtank_model::{ApiError, Duration, Propagation, Resource, Seed, Str, Value, value};
use towtank_store::Store;

use crate::dice::Dice;
use crate::plan::{NAMESPACE, Plan, Trouble, Workload, ZONES, node, object, service};

pub const PROVIDER_FAULTS: [Fault; 4] = [Fault::Refuse, Fault::OutOfStock, Fault::NeverDeliver, Fault::FailDeletion];

/// The name of every Pod that goes round the scheduler starts so.
pub const SQUATTER: &str = "squatter";

#[derive(Debug)]
pub enum Act {
    Call(Call),
    Order(&'static str, ProviderOrder),
    /// The components die. Their commits still land, and the next start after that.
    Crash,
    /// The components finish their writes, and the next take over at once.
    HandOver,
    /// The engine is not polled for so long.
    Stall(Duration),
}

/// Each names a kind first, and then an object.
#[derive(Debug)]
pub enum Call {
    Create(Value),
    Patch(String, Str, Value),
    Delete(String, Str, DeleteOptions),
    Evict(Str),
}

impl Call {
    pub fn patch(kind: &str, name: &str, patch: Value) -> Call {
        Call::Patch(kind.into(), name.into(), patch)
    }

    pub fn delete(kind: &str, name: &str) -> Call {
        Call::Delete(kind.into(), name.into(), DeleteOptions::default())
    }

    pub async fn send(self, api: Arc<Api>, seed: Seed) -> Result<(), ApiError> {
        let (catalog, mut request) = (api.catalog(), Request::new("client", seed));
        let target =
            |kind: &str, name: &str| Target::new(catalog.by_name(&kind.to_lowercase()).expect(kind), NAMESPACE, name);
        match self {
            Call::Create(mut tree) => {
                let target = target(tree["kind"].text(), "");
                tree.set("apiVersion", &target.served.api_version);
                api.create(&mut request, &target, tree).await.map(drop)
            }
            Call::Patch(kind, name, patch) => {
                api.patch(&mut request, &target(&kind, &name), Patch::Merge(patch)).await.map(drop)
            }
            Call::Delete(kind, name, options) => {
                api.delete(&mut request, &target(&kind, &name), &options).await.map(drop)
            }
            Call::Evict(name) => api.evict(&request, &target("pod", &name), &DeleteOptions::default()).await.map(drop),
        }
    }
}

/// Some acts that begin at the same instant.
pub fn draw(plan: &Plan, store: &Store, dice: &mut Dice) -> Vec<Act> {
    let names = |resource| store.snapshot(resource).list("").map(|object| object.name().clone()).collect::<Vec<_>>();
    let workload = dice.among(&plan.workloads);
    let calls = match dice.among(&plan.troubles) {
        Trouble::Edits => vec![edit(workload, dice)],
        Trouble::Evictions => {
            names(&Resource::PODS).into_iter().filter(|_| dice.percent(75)).map(Call::Evict).collect()
        }
        Trouble::LostPods => {
            let options = DeleteOptions { grace_seconds: dice.percent(50).then_some(0), ..DeleteOptions::default() };
            Vec::from_iter(dice.one_of(names(&Resource::PODS)).map(|name| Call::Delete("pod".into(), name, options)))
        }
        Trouble::Intruders => vec![intruder(plan, dice)],
        Trouble::Services => (0..3).map(|_| contend_for_address(dice)).collect(),
        Trouble::Removals => vec![remove_or_restore(plan, workload, dice)],
        Trouble::Nodes => vec![disturb_node(plan, names(&Resource::NODES), dice)],
        Trouble::Provider if dice.percent(40) => vec![edit(workload, dice)],
        Trouble::Provider => {
            let fault = dice.among(&PROVIDER_FAULTS);
            let orders = [ProviderOrder::Begin(fault), ProviderOrder::End(fault), ProviderOrder::Reclaim { nodes: 1 }];
            return vec![Act::Order(dice.among(&ZONES), dice.among(&orders))];
        }
        Trouble::Restarts => return vec![if dice.percent(50) { Act::Crash } else { Act::HandOver }],
        Trouble::Stalls => return vec![Act::Stall(dice.milliseconds(30_000))],
    };
    calls.into_iter().map(Act::Call).collect()
}

fn edit(workload: Workload, dice: &mut Dice) -> Call {
    let spec = match workload {
        Workload::Job | Workload::CronJob => value!({"suspend": dice.percent(50)}),
        Workload::Deployment | Workload::StatefulSet if dice.percent(65) => value!({"replicas": dice.below(5)}),
        _ => value!({"template": {"metadata": {"annotations": {"version": dice.below(3).to_string()}}}}),
    };
    Call::patch(&format!("{workload:?}"), workload.name(), value!({"spec": spec}))
}

/// A Pod that preempts others, or one that names its Node. Its few names come back after it is deleted.
fn intruder(plan: &Plan, dice: &mut Dice) -> Call {
    let (mut spec, stem) = (plan.pod_spec("700m"), dice.among(&["urgent", "urgent", SQUATTER]));
    match stem {
        SQUATTER => spec.set("nodeName", format!("node-{}", dice.below(plan.nodes))),
        _ => spec.set("priorityClassName", "urgent"),
    }
    let name = format!("{stem}-{}", dice.below(2));
    if dice.percent(25) {
        Call::delete("pod", &name)
    } else {
        Call::Create(object("Pod", &name, value!({"spec": spec})))
    }
}

fn contend_for_address(dice: &mut Dice) -> Call {
    let name = format!("rival-{}", dice.below(4));
    let spec = match dice.below(4) {
        0 => return Call::delete("service", &name),
        1 => value!({"clusterIP": "10.96.0.77"}),
        2 => value!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30_077}]}),
        _ => value!({"type": "NodePort"}),
    };
    Call::Create(service(&name, spec))
}

fn remove_or_restore(plan: &Plan, workload: Workload, dice: &mut Dice) -> Call {
    let propagation = match dice.below(12) {
        0 => return Call::delete("namespace", NAMESPACE),
        1..3 => Propagation::Background,
        3..5 => Propagation::Foreground,
        5..7 => Propagation::Orphan,
        _ => return Call::Create(plan.manifest(workload, dice)),
    };
    let options = DeleteOptions { propagation: Some(propagation), ..DeleteOptions::default() };
    Call::Delete(format!("{workload:?}"), workload.name().into(), options)
}

fn disturb_node(plan: &Plan, nodes: Vec<Str>, dice: &mut Dice) -> Call {
    match (dice.below(6), dice.one_of(nodes)) {
        (0..3, Some(name)) => Call::patch("node", &name, Outage::patch(dice.percent(70))),
        (3, Some(name)) => Call::patch("node", &name, value!({"spec": {"unschedulable": dice.percent(70)}})),
        (4, Some(name)) => Call::delete("node", &name),
        _ => Call::Create(node(dice.below(plan.nodes), "1500m")),
    }
}
