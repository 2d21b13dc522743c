//! Requests on several threads, and the caches that follow the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use towtank_api::Config;
use towtank_api::rest::User;
use towtank_model::{Resource, Value, value};
use towtank_store::Operation;

use crate::cluster::{Cluster, pod, ready_pod};
use crate::threads::{Threads, both_ways};

both_ways! {
    patches_lose_nothing: 50,
    evictions_overdraw_no_budget: 50,
    creations_overdraw_no_quota: 50,
    services_share_no_address: 50,
    an_acknowledged_definition_is_served: 30,
    an_acknowledged_role_binding_grants: 50,
    an_acknowledged_policy_binding_refuses: 30,
}

const HERE: &str = "/api/v1/namespaces/default";

fn successes(codes: &[u16], refusal: u16) -> usize {
    assert!(codes.iter().all(|code| [201, refusal].contains(code)), "{codes:?}");
    codes.iter().filter(|code| **code == 201).count()
}

fn patches_lose_nothing(threads: Threads) {
    let (cluster, clients) = (Cluster::new(threads, Config::default()), threads.size(3, 32));
    let key = cluster.load(Resource::CONFIG_MAPS, value!({"metadata": {"name": "a"}})).key().clone();
    let store = cluster.api.store().clone();
    threads.each(clients, move |client| {
        cluster.succeed("PATCH", &format!("{HERE}/configmaps/a"), &value!({"data": {(&client.to_string()): "yes"}}));
    });
    assert_eq!(store.get(&key).unwrap().tree()["data"].entries().len(), clients);
}

fn evictions_overdraw_no_budget(threads: Threads) {
    let (cluster, allowed) = (Cluster::new(threads, Config::default()), threads.size(2, 10));
    let pods = threads.size(3, 32);
    (0..pods).for_each(|number| drop(cluster.load(Resource::PODS, ready_pod(number, "node"))));
    let status = value!({"observedGeneration": 1, "disruptionsAllowed": allowed});
    let budget = value!({"metadata": {"name": "all", "generation": 1}, "spec": {"selector": {}}, "status": status});
    cluster.load(Resource::POD_DISRUPTION_BUDGETS, budget);
    let codes = threads.each(pods, move |number| {
        let name = format!("web-{number}");
        cluster.send("POST", &format!("{HERE}/pods/{name}/eviction"), &value!({"metadata": {"name": name}}))
    });
    assert_eq!(successes(&codes, 429), allowed);
}

fn creations_overdraw_no_quota(threads: Threads) {
    let (cluster, allowed) = (Cluster::new(threads, Config::default()), threads.size(2, 10));
    let status = value!({"hard": {"pods": allowed.to_string()}, "used": {"pods": "0"}});
    cluster.load(Resource::RESOURCE_QUOTAS, value!({"metadata": {"name": "few"}, "status": status}));
    let create = move |number| cluster.send("POST", &format!("{HERE}/pods"), &pod(&format!("web-{number}")));
    assert_eq!(successes(&threads.each(threads.size(3, 32), create), 403), allowed);
}

fn services_share_no_address(threads: Threads) {
    let (cluster, addresses) = (Cluster::new(threads, Config::default()), threads.size(1, 4));
    let codes = threads.each(threads.size(3, 32), move |number| {
        let spec = value!({"clusterIP": format!("10.96.1.{}", number % addresses), "ports": [{"port": 80}]});
        cluster.send(
            "POST",
            &format!("{HERE}/services"),
            &value!({"metadata": {"name": format!("s{number}")}, "spec": spec}),
        )
    });
    assert_eq!(successes(&codes, 422), addresses);
}

/// Another replica stores `objects` while clients ask. A request that begins after the last must see its effect.
///
/// Under shuttle there is one client, since a cache's lock is held across the store's, where shuttle switches threads.
fn takes_effect(threads: Threads, objects: Vec<(Resource, Value)>, shows: fn(&Cluster) -> bool) {
    let (cluster, replica) = (Cluster::new(threads, Config::default()), Cluster::new(threads, Config::default()));
    let stored: Vec<_> = objects.into_iter().map(|(resource, tree)| replica.load(resource, tree)).collect();
    let stored: Vec<_> = stored.iter().map(|object| replica.api.store().get(object.key()).unwrap()).collect();
    assert!(!shows(&cluster));
    let (store, is_acknowledged) = (cluster.api.store().clone(), Arc::new(AtomicBool::new(false)));
    let acknowledgement = is_acknowledged.clone();
    let join = threads.spawn(move || {
        for object in stored {
            store.commit(Operation::Create { key: object.key().clone(), tree: object.tree().clone() }.into()).unwrap();
            // A reading is a turn for the others.
            (0..threads.size(6, 10_000)).for_each(|_| _ = store.revision());
        }
        acknowledgement.store(true, Ordering::SeqCst);
    });
    threads.each(threads.size(1, 8), move |_| {
        while !is_acknowledged.load(Ordering::SeqCst) {
            shows(&cluster);
        }
        assert!(shows(&cluster));
    });
    join();
}

fn an_acknowledged_definition_is_served(threads: Threads) {
    let definition = |plural: &str| {
        let version =
            value!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
        let names = value!({"plural": plural, "kind": plural.to_uppercase()});
        let spec = value!({"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]});
        (
            Resource::CUSTOM_RESOURCE_DEFINITIONS,
            value!({"metadata": {"name": format!("{plural}.example.com")}, "spec": spec}),
        )
    };
    takes_effect(threads, ["ants", "bees"].map(definition).into(), |cluster| {
        cluster.send("GET", "/apis/example.com/v1/bees", &Value::Null) == 200
    });
}

fn an_acknowledged_role_binding_grants(threads: Threads) {
    let rules = value!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]);
    let binding = |group: &str| {
        let (role, subjects) =
            (value!({"kind": "ClusterRole", "name": "reader"}), value!([{"kind": "Group", "name": group}]));
        (Resource::ROLE_BINDINGS, value!({"metadata": {"name": group}, "roleRef": role, "subjects": subjects}))
    };
    let role = (Resource::CLUSTER_ROLES, value!({"metadata": {"name": "reader"}, "rules": rules}));
    takes_effect(threads, vec![role, binding("others"), binding("system:unauthenticated")], |cluster| {
        cluster.send_as(User::Anonymous, "GET", &format!("{HERE}/pods"), &Value::Null).0 == 200
    });
}

fn an_acknowledged_policy_binding_refuses(threads: Threads) {
    let rule =
        value!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]});
    let policy = value!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]});
    let binding = value!({"policyName": "never", "validationActions": ["Deny"]});
    let named = |spec: Value| value!({"metadata": {"name": "never"}, "spec": spec});
    let objects = vec![
        (Resource::VALIDATING_ADMISSION_POLICIES, named(policy)),
        (Resource::VALIDATING_ADMISSION_POLICY_BINDINGS, named(binding)),
    ];
    takes_effect(threads, objects, |cluster| {
        cluster.send("POST", &format!("{HERE}/configmaps?dryRun=All"), &value!({"metadata": {"name": "a"}})) == 422
    });
}
