//! Plays each file in `scripts/`; its snapshot is the transcript. The commands:
//!
//! - `node NAME YAML`, `pod NAME YAML`, `object RESOURCE/NAME YAML`: create, or merge into what is there
//! - `delete node NAME`, `delete pod NAME`, `advance DURATION`
//! - `config YAML`: start afresh under a configuration, less its `apiVersion` and `kind`; `profiles YAML` also lists them
//! - `settle`: decide and commit until nothing is due
//! - `decide`: decide, and hold the writes until `commit` or `refuse`
//! - `why NAME`, `why node NAME`, `summary NAME`, `json NAME`, `status NAME`

use towtank_model::views::Condition;
use towtank_model::{Key, Resource, Write, time};
use towtank_scheduler::explain::NodeExplanation;
use towtank_scheduler::{Decision, PodExplanation, Settings};

use crate::rig::{Rig, node_key, parse, pod_key};

#[test]
fn scripts() {
    insta::glob!("scripts/*.txt", |path| {
        let mut player = Player { rig: Rig::new(1, Settings::default()), held: Vec::new() };
        let mut transcript = String::new();
        for line in std::fs::read_to_string(path).unwrap().lines() {
            transcript += &format!("{line}\n");
            transcript.extend(player.play(line).lines().map(|output| format!("  | {output}\n")));
        }
        insta::assert_snapshot!(transcript);
    });
}

struct Player {
    rig: Rig,
    held: Vec<Decision>,
}

impl Player {
    fn play(&mut self, line: &str) -> String {
        if let Some((command @ ("config" | "profiles"), config)) = line.split_once(' ') {
            return self.configure(config, command == "profiles");
        }
        let rig = &mut self.rig;
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [""] | ["#", ..] => {}
            ["node", name, tree] => self.merge(node_key(name), tree),
            ["pod", name, tree] => self.merge(pod_key(name), tree),
            ["object", path, tree] => self.merge(other_key(path), tree),
            ["delete", "node", name] => rig.delete(&node_key(name)),
            ["delete", "pod", name] => rig.delete(&pod_key(name)),
            ["advance", duration] => rig.now += time::parse_duration(duration).unwrap(),
            ["settle"] => return self.decide(true),
            ["decide"] => return self.decide(false),
            ["commit"] => self.held.drain(..).for_each(|decision| rig.commit(decision)),
            ["refuse"] => self.held.drain(..).for_each(|held| rig.scheduler.written(&held.pod, false, rig.now)),
            ["why", name] => return rig.why(name).to_string(),
            ["why", "node", name] => {
                return NodeExplanation::of(rig.cluster.get(&node_key(name)).unwrap(), &rig.cluster).to_string();
            }
            ["summary", name] => return rig.why(name).summary(),
            ["json", name] => return round_trip(&rig.why(name)),
            ["status", name] => return rig.pod(name).tree()["status"].to_string(),
            _ => panic!("no such command: {line}"),
        }
        String::new()
    }

    fn configure(&mut self, config: &str, lists_profiles: bool) -> String {
        let mut config = parse(config);
        config.set("apiVersion", "kubescheduler.config.k8s.io/v1");
        config.set("kind", "KubeSchedulerConfiguration");
        let settings = match Settings::from_config(&config) {
            Ok(settings) => settings,
            Err(error) => return error.to_string(),
        };
        let listed = settings.profiles.iter().filter(|_| lists_profiles).map(|profile| format!("{profile:?}\n"));
        let listed = listed.collect();
        self.rig = Rig::new(1, settings);
        listed
    }

    fn merge(&mut self, key: Key, patch: &str) {
        let mut tree = self.rig.cluster.get(&key).map(|object| object.tree().clone()).unwrap_or_default();
        for (part, fields) in parse(patch).entries() {
            if fields.as_map().is_none() {
                tree.set(part, fields);
            }
            fields.entries().iter().for_each(|(field, value)| tree[part.as_str()].set(field, value));
        }
        tree.set("kind", if key == pod_key(&key.name) { "Pod" } else { "Node" });
        self.rig.put(key, tree);
    }

    fn decide(&mut self, commits: bool) -> String {
        let mut output = String::new();
        while let Some(decision) = self.rig.decide() {
            output += &format!("{}: {}\n", decision.pod.name, describe(&decision));
            if commits { self.rig.commit(decision) } else { self.held.push(decision) }
        }
        let wait = self.rig.scheduler.wake_at().map(|due| time::format_duration(due.duration_since(self.rig.now)));
        output + &wait.map_or("idle".into(), |wait| format!("wakes in {wait}"))
    }
}

fn describe(decision: &Decision) -> String {
    let describe = |write: &Write| match write {
        Write::Bind { node, .. } => node.to_string(),
        Write::Update { current, tree, .. } if *current.key() == decision.pod => {
            let nominated = tree["status"]["nominatedNodeName"].as_str().map(|node| format!(" Nominated for {node}"));
            format!("{}{}", Condition::of(tree, "PodScheduled").unwrap().message(), nominated.unwrap_or_default())
        }
        Write::Update { current, .. } => format!("updates {}", current.name()),
        Write::Delete { key, .. } => format!("deletes {}", key.name),
        Write::Create { .. } | Write::Evict { .. } => panic!("the scheduler wrote {write:?}"),
    };
    let writes: Vec<_> = decision.writes.iter().map(describe).collect();
    if writes.is_empty() { "nothing new to write".into() } else { writes.join("; ") }
}

/// `RESOURCE/NAME`. Claims and budgets lie in the Pods' namespace.
fn other_key(path: &str) -> Key {
    let (resource, name) = path.split_once('/').unwrap();
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    let is_namespaced = ["persistentvolumeclaims", "poddisruptionbudgets"].contains(&plural);
    Resource::new(plural, group).key(if is_namespaced { "default" } else { "" }, name)
}

fn round_trip(explanation: &PodExplanation) -> String {
    let json = serde_json::to_string(explanation).unwrap();
    assert_eq!(serde_json::from_str::<PodExplanation>(&json).unwrap(), *explanation);
    json
}
