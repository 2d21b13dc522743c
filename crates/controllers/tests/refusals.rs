//! What controllers say when the API refuses them in ways that a script cannot arrange.

use towtank_controllers::{Context, Controller, controllers};
use towtank_model::views::Condition;
use towtank_model::{ApiError, Key, Object, Resource, Seed, Timestamp, Value, Write, value};
use towtank_store::{Change, Mirror};

struct Bench {
    controller: Box<dyn Controller>,
    cluster: Mirror,
    /// The first object's.
    key: Key,
}

impl Bench {
    fn new(name: &str, objects: &[(Resource, Value)]) -> Bench {
        let mut controller = controllers(None).into_iter().find(|controller| controller.name() == name).unwrap();
        let mut cluster = Mirror::default();
        for (resource, tree) in objects {
            let change = Change::Added(Object::new(resource.key_of(tree), 1, tree.clone()));
            cluster.apply(&change);
            controller.notice(&change, &cluster, &mut Vec::new());
        }
        Bench { controller, cluster, key: objects[0].0.key_of(&objects[0].1) }
    }

    fn step(&mut self) -> Vec<Write> {
        let context = Context { cluster: &self.cluster, now: Timestamp::UNIX_EPOCH, seed: Seed(1) };
        self.controller.step(&self.key, &context).writes
    }

    fn refuse(&mut self, write: &Write) {
        self.controller.written(&self.key, write, &Err(ApiError::bad_request("denied")));
    }
}

/// The reason and message of a condition that an update sets.
fn reported<'a>(write: &'a Write, condition_type: &str) -> (&'a str, &'a str) {
    let Write::Update { tree, .. } = write else { panic!("{write:?} is no update") };
    Condition::of(tree, condition_type).map(|condition| (condition.reason(), condition.message())).unwrap()
}

fn workload(replicas: i32) -> Value {
    value!({
        "metadata": {"name": "web", "namespace": "shop", "uid": "1"},
        "spec": {"replicas": replicas, "progressDeadlineSeconds": 600, "selector": {"matchLabels": {"app": "web"}}},
    })
}

#[test]
fn a_deployment_reports_a_refused_replica_set_before_it_tries_again() {
    let mut bench = Bench::new("deployment-controller", &[(Resource::DEPLOYMENTS, workload(1))]);
    let create = bench.step().remove(0);
    bench.refuse(&create);
    let [status, Write::Create { tree, .. }] = &bench.step()[..] else { panic!("expected a status and a creation") };
    let message = format!("Failed to create new replica set {}: denied", tree["metadata"]["name"]);
    assert_eq!(reported(status, "Progressing"), ("ReplicaSetCreateError", message.as_str()));
}

#[test]
fn a_replica_set_of_any_size_creates_one_burst_at_a_time() {
    let writes = Bench::new("replicaset-controller", &[(Resource::REPLICA_SETS, workload(i32::MAX))]).step();
    assert_eq!(writes.iter().filter(|write| matches!(write, Write::Create { .. })).count(), 500);
}

#[test]
fn a_refused_deletion_does_not_shield_the_rest_of_a_namespace() {
    let namespace = value!({
        "metadata": {"name": "shop", "deletionTimestamp": Timestamp::UNIX_EPOCH},
        "spec": {"finalizers": ["kubernetes"]},
    });
    let secret = |name| (Resource::SECRETS, value!({"metadata": {"name": name, "namespace": "shop"}}));
    let mut bench = Bench::new("namespace-controller", &[(Resource::NAMESPACES, namespace), secret("a"), secret("b")]);
    for name in ["a", "b"] {
        let first = bench.step().remove(0);
        assert!(matches!(&first, Write::Delete { key, .. } if key.name == name), "{first:?}");
        bench.refuse(&first);
    }
    let message = "Failed to delete all resource types, 2 remaining: denied, denied";
    assert_eq!(reported(&bench.step()[0], "NamespaceDeletionContentFailure"), ("ContentDeletionFailed", message));
}
