//! kube-scheduler-simulator's annotations.

use serde_json::{Value, json};
use towtank_scheduler::Settings;

use crate::rig::{Rig, node_key, parse, pod_key};

fn add_node(rig: &mut Rig, name: &str, cpu: usize) {
    rig.put(node_key(name), parse(&format!("status: {{allocatable: {{cpu: '{cpu}', memory: 8Gi, pods: '110'}}}}")));
}

fn rig_with_pod(cpus: &[usize]) -> Rig {
    let mut rig = Rig::new(1, Settings { annotates: true, ..Settings::default() });
    cpus.iter().enumerate().for_each(|(number, cpu)| add_node(&mut rig, &format!("n{number}"), *cpu));
    rig.put(pod_key("web"), parse("spec: {containers: [{resources: {requests: {cpu: '2', memory: 4Gi}}}]}"));
    rig.settle();
    rig
}

fn text<'a>(rig: &'a Rig, name: &str) -> &'a str {
    let annotations = rig.pod("web").meta().annotations();
    annotations.iter().find(|(key, _)| key.ends_with(&format!("/{name}"))).map_or("absent", |(_, value)| value.text())
}

fn result(rig: &Rig, name: &str) -> Value {
    serde_json::from_str(text(rig, name)).unwrap()
}

#[test]
fn a_placement_shows_each_verdict_and_score() {
    let rig = rig_with_pod(&[1, 4, 8]);
    assert_eq!(rig.pod("web").meta().annotations().len(), 18);
    assert_eq!(text(&rig, "selected-node"), rig.pod("web").tree()["spec"]["nodeName"].text());
    let refused = json!({"NodeUnschedulable": "passed", "NodeName": "passed", "TaintToleration": "passed", "NodeResourcesFit": "Insufficient cpu"});
    assert_eq!(result(&rig, "filter-result")["n0"], refused);
    assert_eq!(result(&rig, "score-result")["n1"]["TaintToleration"], "0");
    let scores = json!({"TaintToleration": "300", "NodeResourcesFit": "50", "NodeResourcesBalancedAllocation": "100", "ImageLocality": "0"});
    assert_eq!(result(&rig, "finalscore-result")["n1"], scores);
    let statuses = result(&rig, "prefilter-result-status");
    assert_eq!([&statuses["NodeResourcesFit"], &statuses["NodePorts"]], ["success", ""]);
    assert_eq!(result(&rig, "bind-result"), json!({"DefaultBinder": "success"}));
}

#[test]
fn a_failure_is_written_once_and_stays_in_the_history() {
    let mut rig = rig_with_pod(&[1]);
    assert_eq!((text(&rig, "selected-node"), text(&rig, "postfilter-result")), ("", r#"{"n0":{}}"#));
    assert_eq!(rig.scheduler.wake_at(), None);
    add_node(&mut rig, "large", 4);
    rig.settle();
    let history = result(&rig, "result-history");
    let chosen = |entry: &Value| entry["kube-scheduler-simulator.sigs.k8s.io/selected-node"].clone();
    assert_eq!(history.as_array().unwrap().iter().map(chosen).collect::<Vec<_>>(), ["", "large"]);
    assert_eq!(text(&rig, "score-result"), "{}");
}

#[test]
fn history_gives_way_first_and_then_the_largest_result() {
    for (nodes, trimmed, rows) in [(1200, "result-history", 1200), (3000, "result-history, filter-result", 0)] {
        let rig = rig_with_pod(&vec![1; nodes]);
        assert_eq!(text(&rig, "trimmed-results"), format!("no room for all of {trimmed}; see `towtank why`"));
        assert_eq!(text(&rig, "result-history"), "[]");
        assert_eq!(result(&rig, "filter-result").as_object().unwrap().len(), rows);
        assert_eq!(result(&rig, "postfilter-result").as_object().unwrap().len(), nodes);
    }
}
