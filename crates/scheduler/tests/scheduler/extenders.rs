//! An extender's say in preemption. The messages are those of kube-scheduler 1.34.3, given the same replies.

use towtank_model::outbound::Response;
use towtank_scheduler::Settings;

use crate::rig::{Rig, node_key, parse, pod_key};

const CONFIG: &str = "apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders: [{urlPrefix: 'http://extender.example/', preemptVerb: preempt, nodeCacheCapable: true}]";

/// `UID` in a reply stands for that of the victim on n2.
const CASES: [(u16, &str, &str, &str); 5] = [
    (200, r#"{"NodeNameToMetaVictims": {"n2": {"Pods": [{"uid": "UID"}]}}}"#, "n2", ""),
    (200, "{}", "", " no new claims to deallocate, preemption: no candidate node for preemption"),
    (500, "{}", "", " preemption: failed preempt with extender at URL http://extender.example/preempt, code 500"),
    (
        200,
        r#"{"NodeNameToMetaVictims": {"n1": {"Pods": []}}}"#,
        "",
        " preemption: expected at least one victim pod on node \"n1\"",
    ),
    (
        200,
        r#"{"NodeNameToMetaVictims": {"n1": {"Pods": [{"uid": "x"}]}}}"#,
        "",
        " preemption: extender: http://extender.example/ claims to preempt pod (UID: &{x}) on node: n1, but the pod \
         is not found on that node",
    ),
];

#[test]
fn an_extender_chooses_among_the_victims() {
    let pod = |fields| parse(&format!("spec: {{{fields}, containers: [{{resources: {{requests: {{cpu: '1'}}}}}}]}}"));
    for (status, reply, nominated, tail) in CASES {
        let mut rig = Rig::new(1, Settings::from_config(&parse(CONFIG)).unwrap());
        for (node, priority) in [("n1", 1), ("n2", 2)] {
            rig.put(node_key(node), parse("status: {allocatable: {cpu: '1', pods: '9'}}"));
            rig.put(pod_key(node), pod(format!("nodeName: {node}, priority: {priority}")));
        }
        rig.put(pod_key("urgent"), pod("priority: 9".into()));
        assert!(rig.scheduler.next(&rig.cluster, rig.now).is_none());
        assert_eq!(rig.scheduler.wake_at(), None);
        let (call, uid) = (rig.scheduler.take_calls().remove(0), rig.pod("n2").uid());
        assert_eq!(call.body["NodeNameToMetaVictims"]["n2"]["Pods"][0]["UID"], uid);
        let response = Response { status, body: reply.replace("UID", uid).into() };
        rig.scheduler.answered(call, Ok(response), rig.now);
        let decision = rig.decide().unwrap();
        assert_eq!(decision.failure, Some(format!("0/2 nodes are available: 2 Insufficient cpu.{tail}")));
        rig.commit(decision);
        assert_eq!(rig.pod("urgent").tree()["status"]["nominatedNodeName"].text(), nominated);
    }
}
