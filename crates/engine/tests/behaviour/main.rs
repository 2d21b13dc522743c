//! What the controllers and simulated nodes do, in virtual time.
//!
//! A new test is a new file in `scripts/`, with the commands that [`player`] lists. Its transcript is the snapshot of
//! the same name: write it with `INSTA_UPDATE=always cargo test -p towtank-engine`, and read it.

mod autoscaling;
mod calendar;
mod no_components;
mod player;
mod skipping;
mod summary;

use std::collections::BTreeSet;

use player::Player;
use towtank_model::Resource;
use towtank_model::views::Pod;

#[test]
fn scripts() {
    insta::glob!("..", "scripts/*.txt", |path| {
        let transcript = Player::new().play(&std::fs::read_to_string(path).unwrap());
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut settings = insta::Settings::new();
        settings.set_snapshot_path("../transcripts");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, transcript));
    });
}

/// The effort of rolling this many replicas one at a time, on Nodes that each have more Pods than addresses.
fn effort_to_roll(replicas: usize) -> u64 {
    let mut player = Player::new();
    player.play(&format!(
        "apply {{kind: Node, metadata: {{name: big}}, spec: {{podCIDR: 10.0.0.0/26}}, status: {{capacity: {{pods: 9k}}}}}}\n\
         workload deployment/web {{replicas: {replicas}, strategy: {{rollingUpdate: {{maxSurge: 1, maxUnavailable: 0}}}}}}"
    ));
    let before = player.engine().effort();
    player.play("image deployment/web web:2");
    let effort = player.engine().effort() - before;

    let pods: Vec<Pod> = player.engine().mirror().list(&Resource::PODS, "").map(|pod| pod.view()).collect();
    assert!(pods.iter().all(|pod| pod.is_ready() && pod.spec().containers().all(|web| web.image() == "web:2")));
    assert_eq!(pods.iter().map(|pod| pod.ip()).collect::<BTreeSet<_>>().len(), replicas);

    player.play("advance 2h");
    let once_events_expired = player.engine().effort();
    player.play("advance 30d");
    assert_eq!(player.engine().effort(), once_events_expired, "an idle cluster takes no step");
    effort
}

#[test]
fn a_rollout_takes_steps_in_proportion_to_its_size() {
    let (small, large) = (effort_to_roll(20), effort_to_roll(200));
    assert!(large < small * 11, "{small} for 20 replicas, but {large} for 200");
}

#[test]
fn a_large_zone_that_is_mostly_down_is_tainted_slowly() {
    let mut player = Player::new();
    player.play("nodes 51");
    for index in 0..29 {
        player.play(&format!("patch node/node-{index} {{metadata: {{annotations: {{towtank/failed: 'true'}}}}}}"));
    }
    assert_eq!(player.play("advance 349s\nget node").matches("NoExecute").count(), 3);
    assert_eq!(player.play("advance 1s\nget node").matches("NoExecute").count(), 4);
}

#[test]
fn a_steady_pod_autoscaler_costs_nothing() {
    let mut player = Player::new();
    player.play(
        "nodes 1\n\
         workload deployment/web {replicas: 2, template: {spec: {containers: [{name: web, image: web, resources: {requests: {cpu: 100m}}}]}}}\n\
         apply {kind: HorizontalPodAutoscaler, metadata: {name: web, annotations: {towtank/demand: cpu=400m}}, \
         spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}}\n\
         advance 2h",
    );
    assert_eq!(player.engine().mirror().list(&Resource::PODS, "").count(), 5);
    let before = player.engine().effort();
    player.play("advance 30d");
    assert_eq!(player.engine().effort(), before);
}
