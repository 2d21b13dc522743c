//! The mandatory and the suggested configuration.

use towtank_model::{Resource, Value, value};

use super::{CATCH_ALL, EXEMPT};

/// The name, shares, lendable percentage, queues and hand size of the levels that queue.
const QUEUEING: [(&str, i64, i64, i64, i64); 6] = [
    ("system", 30, 33, 64, 6),
    ("node-high", 40, 25, 64, 6),
    ("leader-election", 10, 0, 16, 4),
    ("workload-high", 40, 50, 128, 6),
    ("workload-low", 100, 90, 128, 6),
    ("global-default", 20, 50, 128, 6),
];

const EVERYONE: &[&str] = &["system:unauthenticated", "system:authenticated"];

pub(crate) fn initial_objects() -> impl Iterator<Item = (Resource, Value)> {
    let queueing = QUEUEING.map(|(name, shares, lendable, queues, hand)| {
        let queuing = value!({"queues": queues, "handSize": hand, "queueLengthLimit": 50});
        (name, limited(shares, lendable, value!({"type": "Queue", "queuing": queuing})))
    });
    let mandatory = |spec: fn(&str) -> Option<Value>| {
        [EXEMPT, CATCH_ALL].into_iter().filter_map(move |name| Some((name, spec(name)?)))
    };
    let object = |resource: Resource| {
        move |(name, spec): (&str, Value)| {
            let metadata = value!({"name": name, "annotations": {"apf.kubernetes.io/autoupdate-spec": "true"}});
            (resource.clone(), value!({"metadata": metadata, "spec": spec}))
        }
    };
    let levels = mandatory(mandatory_level).chain(queueing).map(object(Resource::PRIORITY_LEVELS));
    levels.chain(mandatory(mandatory_schema).chain(suggested_schemas()).map(object(Resource::FLOW_SCHEMAS)))
}

pub(super) fn mandatory_level(name: &str) -> Option<Value> {
    match name {
        EXEMPT => Some(value!({"type": "Exempt", "exempt": {"nominalConcurrencyShares": 0, "lendablePercent": 0}})),
        CATCH_ALL => Some(limited(5, 0, value!({"type": "Reject"}))),
        _ => None,
    }
}

pub(super) fn mandatory_schema(name: &str) -> Option<Value> {
    match name {
        EXEMPT => Some(schema(1, EXEMPT, None, groups(&["system:masters"]), everything())),
        CATCH_ALL => Some(schema(10_000, CATCH_ALL, Some("ByUser"), groups(EVERYONE), everything())),
        _ => None,
    }
}

fn suggested_schemas() -> [(&'static str, Value); 9] {
    let [manager, scheduler] = ["system:kube-controller-manager", "system:kube-scheduler"]
        .map(|name| value!({"kind": "User", "user": {"name": name}}));
    let accounts = value!({"kind": "ServiceAccount", "serviceAccount": {"namespace": "kube-system", "name": "*"}});
    let leases = |verbs: Value| value!({"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "namespaces": ["*"], "verbs": verbs});
    let elections = value!({"resourceRules": [leases(value!(["get", "create", "update"]))]});
    let heartbeats =
        value!({"resourceRules": [anywhere("", value!(["nodes", "nodes/status"])), leases(value!(["*"]))]});
    let probes =
        value!({"nonResourceRules": [{"nonResourceURLs": ["/healthz", "/readyz", "/livez"], "verbs": ["get"]}]});
    let by_user = |precedence, level, subjects, rule| schema(precedence, level, Some("ByUser"), subjects, rule);
    let system_work = |precedence, subject: &Value| {
        schema(precedence, "workload-high", Some("ByNamespace"), value!([subject]), everything())
    };
    [
        ("probes", schema(2, EXEMPT, None, groups(EVERYONE), probes)),
        (
            "system-leader-election",
            by_user(100, "leader-election", value!([&manager, &scheduler, &accounts]), elections),
        ),
        ("system-node-high", by_user(400, "node-high", groups(&["system:nodes"]), heartbeats)),
        ("system-nodes", by_user(500, "system", groups(&["system:nodes"]), everything())),
        ("kube-controller-manager", system_work(800, &manager)),
        ("kube-scheduler", system_work(800, &scheduler)),
        ("kube-system-service-accounts", system_work(900, &accounts)),
        ("service-accounts", by_user(9_000, "workload-low", groups(&["system:serviceaccounts"]), everything())),
        ("global-default", by_user(9_900, "global-default", groups(EVERYONE), everything())),
    ]
}

fn limited(shares: i64, lendable: i64, response: Value) -> Value {
    let limited = value!({"nominalConcurrencyShares": shares, "lendablePercent": lendable, "limitResponse": response});
    value!({"type": "Limited", "limited": limited})
}

fn schema(precedence: i64, level: &str, distinguisher: Option<&str>, subjects: Value, mut rule: Value) -> Value {
    rule.set("subjects", subjects);
    let mut spec =
        value!({"matchingPrecedence": precedence, "priorityLevelConfiguration": {"name": level}, "rules": [rule]});
    spec.set("distinguisherMethod", distinguisher.map(|method| value!({"type": method})));
    spec
}

fn groups(names: &[&str]) -> Value {
    names.iter().map(|name| value!({"kind": "Group", "group": {"name": *name}})).collect()
}

fn anywhere(group: &str, resources: Value) -> Value {
    value!({"apiGroups": [group], "resources": resources, "clusterScope": true, "namespaces": ["*"], "verbs": ["*"]})
}

fn everything() -> Value {
    value!({
        "resourceRules": [anywhere("*", value!(["*"]))],
        "nonResourceRules": [{"nonResourceURLs": ["*"], "verbs": ["*"]}],
    })
}
