//! Skipping the autoscaler's scans changes nothing but their number.

use std::cell::Cell;

use towtank_autoscaler::Settings;
use towtank_model::Seed;

use crate::autoscaling::{account, milestone, settings};
use crate::player::Player;

const FLAGS: [(&str, &[&str]); 18] = [
    ("scan-interval", &["10s", "7s", "30s"]),
    ("expander", &["random", "least-waste", "most-pods,price"]),
    ("scale-down-delay-type-local", &["true", "false"]),
    ("scale-down-delay-after-add", &["0s", "95s", "10m"]),
    ("scale-down-delay-after-delete", &["0s", "2m"]),
    ("scale-down-unneeded-time", &["0s", "45s", "5m"]),
    ("scale-down-unready-time", &["3m"]),
    ("scale-down-utilization-threshold", &["0.5", "0.8"]),
    ("unremovable-node-recheck-timeout", &["0s", "65s", "5m"]),
    ("blocking-system-pod-distruption-timeout", &["7m"]),
    ("max-node-provision-time", &["2m", "6m"]),
    ("max-scale-down-parallelism", &["1", "10"]),
    ("max-bulk-soft-taint-count", &["0", "1", "10"]),
    ("node-deletion-batcher-interval", &["0s", "25s"]),
    ("new-pod-scale-up-delay", &["0s", "40s"]),
    ("balance-similar-node-groups", &["true", "false"]),
    ("enforce-node-group-min-size", &["true", "false"]),
    ("frequent-loops-enabled", &["false", "false", "true"]),
];

const TEMPLATES: [&str; 7] = [
    "",
    "",
    "{metadata: {annotations: {towtank/stop-after: 20s, towtank/start-after: 15s}}}",
    "{metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}}}",
    "{spec: {nodeSelector: {pool: c}}}",
    "{spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}}",
    "{spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: w0}}}]}}}}",
];

struct Dice(Cell<Seed>);

impl Dice {
    fn pick<'a>(&self, choices: &[&'a str]) -> &'a str {
        self.0.set(self.0.get().with_number(1));
        choices[self.0.get().below(choices.len() as u64) as usize]
    }
}

fn draw_settings(dice: &Dice) -> String {
    let group = |name: &str, extra: &str| {
        let (min, boot, faults) =
            (dice.pick(&["0", "0", "1"]), dice.pick(&["0s", "30s", "85s"]), dice.pick(&["0", "0", "0.2"]));
        format!("{{name: {name}, size: 2, min: {min}, max: 5, price: 1, boot: {boot}, faults: {faults}, {extra}}}")
    };
    let groups = [group("a", "labels: {}"), group("b", "labels: {}"), group("c", "allocatable: {cpu: 8}")];
    let flags = FLAGS.map(|(flag, values)| format!("{flag}={}", dice.pick(values)));
    format!("[{}] {}", groups.join(", "), flags.join(" "))
}

fn draw_script(dice: &Dice) -> String {
    let names = ["w0", "w1", "w2", "w3"];
    let place = |name| format!("namespace {}", if name == "w3" { "kube-system" } else { "default" });
    let mut script = Vec::from(names.map(|name| {
        let (cpu, template) = (dice.pick(&["300m", "1", "1500m", "3"]), dice.pick(&TEMPLATES));
        format!("{}\ndeploy {name} 1 {cpu} {template}", place(name))
    }));
    script.push("namespace default".into());
    script.push("apply {kind: PodDisruptionBudget, metadata: {name: w1}, spec: {minAvailable: 2, selector: {matchLabels: {app: w1}}}}".into());
    for _ in 0..14 {
        let (name, group) = (dice.pick(&names), dice.pick(&["a", "b", "c"]));
        script.push(match dice.pick(&["scale", "scale", "scale", "scale", "order", "fail"]) {
            "scale" => format!("{}\nscale deployment/{name} {}", place(name), dice.pick(&["0", "1", "2", "3", "7"])),
            "order" => format!("provider {group} {}", dice.pick(&["reclaim 1", "out-of-stock", "-out-of-stock"])),
            _ => format!(
                "apply {{kind: Node, metadata: {{name: own, annotations: {{towtank/failed: '{}'}}}}}}",
                dice.pick(&["true", "false"])
            ),
        });
        script.push(format!("advance {}", dice.pick(&["0s", "3s", "10s", "70s", "4m", "13m"])));
    }
    script.join("\n") + "\nadvance 30m"
}

/// Every change and then the account, and how many scans ran.
fn play(settings: Settings, script: &str, seed: Seed) -> (Vec<String>, u64) {
    let mut player = Player::with_autoscaler(settings, seed);
    player.play(script);
    let told = player.engine().autoscaler_account().unwrap();
    let changes = player.journal.iter().map(|(time, change)| {
        format!("{time} {} {} {:?}", change.event_type(), change.key(), change.object().revision())
    });
    let objects = player.engine().mirror().all().map(|object| object.tree().to_string());
    (
        changes.chain(objects).chain(told.milestones.iter().map(milestone)).chain(account(&told)).collect(),
        told.loops_run,
    )
}

/// `SKIPPING_SEEDS=2000` looks further.
#[test]
fn skipping_scans_gives_the_same_journal() {
    let seeds = std::env::var("SKIPPING_SEEDS").map_or(12, |count| count.parse().unwrap());
    let (mut run, mut all) = (0, 0);
    for seed in (0..seeds).map(Seed) {
        let dice = Dice(Cell::new(seed));
        let (drawn, script) = (draw_settings(&dice), draw_script(&dice));
        let (skipping, fewer) = play(settings(&drawn), &script, seed);
        let (thorough, every) = play(Settings { runs_every_loop: true, ..settings(&drawn) }, &script, seed);
        for (ours, expected) in skipping.iter().zip(&thorough) {
            assert_eq!(ours, expected, "{seed:?}\nautoscale {drawn}\n{script}");
        }
        assert_eq!(skipping.len(), thorough.len(), "{seed:?}");
        (run, all) = (run + fewer, all + every);
    }
    assert!(run * 2 < all, "{run} of {all} scans ran");
}

#[test]
fn blocked_nodes_and_hopeless_pods_cost_no_scans() {
    let mut player = Player::with_autoscaler(settings("[{name: a, size: 2}]"), Seed(1));
    player.play(
        "pod bare {spec: {nodeName: a-1}}\ndeploy tied 1 1 {spec: {nodeSelector: {kubernetes.io/hostname: a-2}}}",
    );
    player.play("deploy huge 1 99\nadvance 2h");
    let work = |player: &Player| (player.engine().effort(), player.engine().autoscaler_account().unwrap().loops_run);
    let before = work(&player);
    player.play("advance 30d");
    assert_eq!(work(&player), before);
}
