//! Plays a script and writes down what happens. The cluster settles after each command.
//!
//! A command is a line, with the indented lines after it. In `KIND/NAME`, a name that ends in `*` means the first
//! that begins so. An object's `apiVersion` may be left out.
//!
//! | Command | Meaning |
//! | --- | --- |
//! | `watch KIND...` | Writes down the changes of these kinds from now on |
//! | `namespace NAME` | Works in this Namespace from now on |
//! | `nodes N` | Adds Ready Nodes |
//! | `apply YAML` | Applies an object, or a list of them |
//! | `load YAML` | The same, but as an import: UIDs and status are kept |
//! | `workload KIND/NAME YAML` | Applies a Deployment or ReplicaSet of `app: web` Pods, with this merged into its spec |
//! | `deploy NAME N CPU [YAML]` | Applies a Deployment of Pods that ask for this, with the YAML merged into its template |
//! | `pod NAME YAML` | Applies a Pod of one container, with this merged into it |
//! | `patch KIND/NAME[/status] YAML` | A merge patch |
//! | `scale KIND/NAME N`, `image KIND/NAME IMAGE` | As kubectl does |
//! | `delete KIND/NAME [foreground\|orphan]` | Deletes in the background, unless told otherwise |
//! | `evict pod/NAME` | Evicts, and writes down a refusal |
//! | `advance DURATION` | Lets time pass |
//! | `get KIND` | Writes down a line for each object |
//! | `why KIND/NAME` | Writes down what `towtank why` says |
//! | `keeps KIND/NAME` | The same, but only the autoscaler's part |
//! | `show KIND/NAME PATH` | Writes down a part of an object, such as `status.conditions` |
//! | `autoscale GROUPS FLAG=VALUE...` | Starts over with the node groups of [`settings`], and these flags |
//! | `provider GROUP [-]FAULT`, `provider GROUP reclaim N` | Begins or ends a fault, or takes Nodes back |
//! | `milestones`, `account` | Writes down the autoscaler's new milestones, or the rest of its account |

use towtank_api::{Config, DeleteOptions, Patch, Request, Target};
use towtank_autoscaler::Settings;
use towtank_controllers::ready_node;
use towtank_engine::{Engine, Selection, Simulation, finish_now};
use towtank_model::codec::yaml;
use towtank_model::patch::merge_patch;
use towtank_model::{ApiError, Duration, Map, Propagation, Resource, Seed, Timestamp, Value, time, value};
use towtank_store::Change;

use crate::autoscaling::{self, settings};
use crate::summary::{describe, name, summary};

pub const START: Timestamp = Timestamp::constant(1_767_571_200, 0);

pub struct Player {
    simulation: Simulation,
    namespace: String,
    watched: Vec<Resource>,
    requests: usize,
    milestones_told: usize,
    pub journal: Vec<(Timestamp, Change)>,
    transcript: Vec<String>,
}

impl Player {
    pub fn new() -> Player {
        Player::with_autoscaler(Settings::default(), Seed(1))
    }

    pub fn with_autoscaler(settings: Settings, seed: Seed) -> Player {
        let selection = Selection::default().with_autoscaler(settings.clone());
        let simulation = Simulation::new(START, seed, Config::default(), &selection).unwrap();
        let (watched, transcript, requests, milestones_told, journal) = Default::default();
        let mut player =
            Player { simulation, namespace: "default".into(), watched, requests, milestones_told, journal, transcript };
        let nodes = settings.groups.iter().flat_map(|group| (1..=group.size).map(move |number| (group, number)));
        for (index, (group, number)) in nodes.enumerate() {
            player.apply(group.new_node(&group.node_name(number), None, index, START, seed)).unwrap();
        }
        player.advance(Duration::ZERO);
        player
    }

    pub fn engine(&self) -> &Engine {
        self.simulation.engine()
    }

    pub fn play(&mut self, script: &str) -> String {
        let mut commands: Vec<String> = Vec::new();
        for line in script.lines() {
            match commands.last_mut() {
                Some(command) if line.starts_with(' ') => *command += &format!("\n{line}"),
                _ => commands.push(line.into()),
            }
        }
        for command in &commands {
            self.transcript.push(command.lines().next().unwrap_or_default().into());
            if !command.is_empty() && !command.starts_with('#') {
                self.run(command).unwrap_or_else(|error| panic!("{command}\n{error}"));
                self.advance(Duration::ZERO);
            }
        }
        std::mem::take(&mut self.transcript).join("\n")
    }

    fn run(&mut self, command: &str) -> Result<(), ApiError> {
        let (verb, arguments) = first_word(command);
        let (subject, rest) = first_word(arguments);
        match verb {
            "watch" => self.watched = arguments.split_whitespace().map(|kind| self.target(kind).key.resource).collect(),
            "namespace" => self.namespace = subject.into(),
            "nodes" => (0..subject.parse().unwrap()).try_for_each(|index| self.add_node(index))?,
            "apply" => objects(arguments).into_iter().try_for_each(|tree| self.apply(tree))?,
            "load" => objects(arguments).into_iter().try_for_each(|tree| self.load(tree))?,
            "workload" => {
                let target = self.target(subject);
                let template = value!({"metadata": {"labels": {"app": "web"}}, "spec": pod_spec("web:1")});
                let spec = value!({"selector": {"matchLabels": {"app": "web"}}, "template": template});
                let metadata = value!({"name": &target.key.name});
                self.apply(value!({"kind": &target.served.kind, "metadata": metadata, "spec": merge_patch(&spec, &parse(rest))}))?;
            }
            "deploy" => self.apply(autoscaling::deployment(arguments))?,
            "pod" => {
                let pod = value!({"kind": "Pod", "metadata": {"name": subject}, "spec": pod_spec("web:1")});
                self.apply(merge_patch(&pod, &parse(rest)))?;
            }
            "patch" => self.patch(subject, Patch::Merge(parse(rest)))?,
            "scale" => {
                self.patch(&format!("{subject}/scale"), Patch::Merge(value!({"spec": {"replicas": parse(rest)}})))?
            }
            "image" => {
                let pod = value!({"spec": pod_spec(rest)});
                let patch = if subject.starts_with("pod/") { pod } else { value!({"spec": {"template": pod}}) };
                self.patch(subject, Patch::Strategic(patch))?;
            }
            "delete" => self.delete(subject, rest)?,
            "evict" => self.evict(subject),
            "advance" => self.advance(time::parse_duration(subject).unwrap()),
            "get" => self.get(subject),
            "why" => self.why(subject, ""),
            "keeps" => self.why(subject, if subject.starts_with("node/") { "The autoscaler" } else { "Autoscaler:" }),
            "show" => self.show(subject, rest),
            "autoscale" => {
                let transcript = std::mem::take(&mut self.transcript);
                *self = Player { transcript, ..Player::with_autoscaler(settings(arguments), Seed(1)) };
            }
            "provider" => self.simulation.order_provider(subject, autoscaling::order(rest)),
            "milestones" => {
                let milestones = self.engine().autoscaler_account().unwrap().milestones;
                let told = std::mem::replace(&mut self.milestones_told, milestones.len());
                self.transcript.extend(milestones[told..].iter().map(autoscaling::milestone));
            }
            "account" => self.transcript.extend(autoscaling::account(&self.engine().autoscaler_account().unwrap())),
            _ => panic!("no command is named {verb:?}"),
        }
        Ok(())
    }

    fn request(&mut self) -> Request {
        self.requests += 1;
        self.simulation.request("script", &self.requests.to_string())
    }

    fn target(&self, path: &str) -> Target {
        let mut parts = path.split('/');
        let catalog = self.simulation.api().catalog();
        let served = catalog.by_name(parts.next().unwrap()).unwrap_or_else(|| panic!("{path}: no such kind"));
        let mut target = Target::new(served, &self.namespace, parts.next().unwrap_or_default());
        if let Some(prefix) = target.key.name.strip_suffix('*') {
            let mut candidates = self.engine().mirror().list(&served.resource, &target.key.namespace);
            target.key = candidates.find(|object| object.name().starts_with(prefix)).expect(path).key().clone();
        }
        target.with_subresource(parts.next().map_or("", |name| served.subresource(name).expect(path).name))
    }

    /// Fills in the object's `apiVersion`.
    fn target_of(&self, tree: &mut Value) -> Target {
        let target =
            self.target(&format!("{}/{}", tree["kind"].text().to_lowercase(), tree["metadata"]["name"].text()));
        tree.set("apiVersion", &target.served.api_version);
        target
    }

    fn add_node(&mut self, index: usize) -> Result<(), ApiError> {
        let (name, nothing) = (format!("node-{index}"), Map::new());
        self.apply(ready_node(&name, index, &nothing, &[], &nothing, self.simulation.now(), Seed(1)))
    }

    fn apply(&mut self, mut tree: Value) -> Result<(), ApiError> {
        let (target, mut request) = (self.target_of(&mut tree), self.request());
        let api = self.simulation.api();
        match api.store().get(&target.key) {
            Some(_) => finish_now(api.apply(&mut request, &target, tree, true)).map(drop),
            None => finish_now(api.create(&mut request, &target, tree)).map(drop),
        }
    }

    fn load(&mut self, mut tree: Value) -> Result<(), ApiError> {
        let (target, mut request) = (self.target_of(&mut tree), self.request());
        finish_now(self.simulation.api().restore(&mut request, &target, tree)).map(drop)
    }

    fn patch(&mut self, path: &str, patch: Patch) -> Result<(), ApiError> {
        let (target, mut request) = (self.target(path), self.request());
        finish_now(self.simulation.api().patch(&mut request, &target, patch)).map(drop)
    }

    fn delete(&mut self, path: &str, propagation: &str) -> Result<(), ApiError> {
        let propagation = match propagation {
            "" => None,
            "foreground" => Some(Propagation::Foreground),
            "orphan" => Some(Propagation::Orphan),
            other => panic!("{other:?} is no way to delete"),
        };
        let (target, mut request) = (self.target(path), self.request());
        let options = DeleteOptions { propagation, ..DeleteOptions::default() };
        finish_now(self.simulation.api().delete(&mut request, &target, &options)).map(drop)
    }

    fn evict(&mut self, path: &str) {
        let (target, request) = (self.target(path), self.request());
        if let Err(refusal) = finish_now(self.simulation.api().evict(&request, &target, &DeleteOptions::default())) {
            let cause = refusal.details["causes"][0]["message"].as_str().unwrap_or(&refusal.message);
            self.transcript.push(format!("    {} {cause}", refusal.reason.code()));
        }
    }

    fn advance(&mut self, duration: Duration) {
        let mut observe = |now: Timestamp, change: &Change| {
            self.journal.push((now, change.clone()));
            if self.watched.contains(&change.key().resource) {
                let elapsed = time::format_duration(now.duration_since(START));
                self.transcript.extend(describe(change).map(|line| format!("    {elapsed:>6} {line}")));
            }
        };
        self.simulation.advance_to(self.simulation.now() + duration, &mut observe).unwrap();
    }

    fn get(&mut self, kind: &str) {
        let key = self.target(kind).key;
        let objects = self.simulation.engine().mirror().list(&key.resource, &key.namespace);
        self.transcript.extend(objects.map(|object| format!("    {} {}", name(object), summary(object))));
    }

    fn why(&mut self, subject: &str, first_line: &str) {
        let object = self.engine().mirror().get(&self.target(subject).key).expect(subject);
        let text = self.engine().why(object).expect(subject).text;
        let lines = text.lines().skip_while(|line| !line.contains(first_line));
        self.transcript.extend(lines.map(|line| format!("    {line}")));
    }

    fn show(&mut self, subject: &str, path: &str) {
        let object = self.engine().mirror().get(&self.target(subject).key).expect(subject);
        let part = object.tree().at_path(path);
        self.transcript.extend(yaml::to_text(part).lines().map(|line| format!("    {line}")));
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\n']).unwrap_or((text, ""))
}

pub fn parse(text: &str) -> Value {
    yaml::decode_text(text).unwrap_or_else(|error| panic!("{text}\n{error}")).value
}

fn objects(text: &str) -> Vec<Value> {
    match parse(text) {
        Value::List(objects) => objects.to_vec(),
        object => vec![object],
    }
}

fn pod_spec(image: &str) -> Value {
    value!({"containers": [{"name": "web", "image": image}]})
}
