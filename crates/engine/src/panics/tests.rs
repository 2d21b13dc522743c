use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;
use towtank_api::{Api, Config, DeleteOptions, Effects, Pending, Request};
use towtank_controllers::{Context, Controller, Step};
use towtank_model::views::Pod;
use towtank_model::{Duration, Key, Object, Part, Resource, Seed, Timestamp, Value, Write, value};
use towtank_scheduler::plugin::{self, Check, Event, Filter};
use towtank_scheduler::{PodInfo, Settings};
use towtank_store::{Change, CommitError, HistoryLimit, Mirror, Operation, Store, Transaction};

use crate::{Engine, Progress, Selection, Simulation, Unsettled, finish_now};

const START: Timestamp = Timestamp::constant(1_767_571_200, 0);

/// Marks each ConfigMap as seen, and panics where its name says.
struct Marker;

impl Controller for Marker {
    fn name(&self) -> &'static str {
        "marker"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        assert_ne!(change.key().name, "bad-notice");
        due.extend(Some(change.key().clone()).filter(|key| key.resource == Resource::CONFIG_MAPS));
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let unseen = context.cluster.get(key).filter(|object| object.tree()["data"].is_null());
        assert!(unseen.is_none() || key.name != "bad-step");
        Step::write_all(unseen.map(|object| Write::update(object, Part::Main, |tree| tree["data"].set("seen", "yes"))))
    }
}

struct BadFilter;

impl Filter for BadFilter {
    fn name(&self) -> &'static str {
        "BadFilter"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: plugin::Context<'a>) -> Option<Box<dyn Check + 'a>> {
        assert_ne!(pod.view().meta().name(), "bad-filter");
        None
    }

    fn could_help(&self, _: &PodInfo, _: Event) -> bool {
        false
    }
}

struct BadStore(Arc<Store>, Mutex<Timestamp>);

impl Effects for BadStore {
    fn store(&self) -> &Arc<Store> {
        &self.0
    }

    fn now(&self) -> Timestamp {
        *self.1.lock()
    }

    fn commit(&self, transaction: Transaction) -> Pending<'_, Result<Vec<Object>, CommitError>> {
        let first = &transaction.operations[0];
        assert!(first.key().name != "bad-write" || !matches!(first, Operation::Update { .. }));
        Box::pin(std::future::ready(self.0.commit(transaction)))
    }

    fn barrier(&self) -> Pending<'_, Result<(), CommitError>> {
        Box::pin(std::future::ready(Ok(())))
    }
}

fn selection() -> Selection {
    let mut settings = Settings::default();
    settings.profiles[0].filters.push(Arc::new(BadFilter));
    let mut selection = Selection::default().with_scheduler(settings);
    selection.extra = Some(|| Box::new(Marker));
    selection
}

fn create(api: &Api, resource: &Resource, name: &str, mut tree: Value) {
    tree["metadata"].set("name", name);
    let target = api.target(resource.key(if *resource == Resource::NODES { "" } else { "default" }, name)).unwrap();
    finish_now(api.create(&mut Request::new("test", Seed(1).with(name)), &target, tree)).unwrap();
}

struct Rig {
    effects: Arc<BadStore>,
    api: Arc<Api>,
    engine: Engine,
}

impl Rig {
    fn with_config_maps(names: &[&str]) -> Rig {
        let effects = Arc::new(BadStore(Arc::new(Store::new(HistoryLimit::default())), Mutex::new(START)));
        let api = Arc::new(finish_now(Api::start(effects.clone(), Config::default(), Seed(1))).unwrap());
        names.iter().for_each(|name| create(&api, &Resource::CONFIG_MAPS, name, value!({})));
        Rig { engine: Engine::new(api.clone(), &selection(), Seed(1)), effects, api }
    }

    fn run_for(&mut self, seconds: i64) {
        let end = self.api.now() + Duration::from_secs(seconds);
        loop {
            match self.engine.poll(Waker::noop(), &mut |_| ()) {
                Progress::Busy => {}
                Progress::Idle { wake_at: Some(time) } if time <= end => *self.effects.1.lock() = time,
                Progress::Idle { .. } => return *self.effects.1.lock() = end,
            }
        }
    }

    fn get(&self, resource: &Resource, name: &str) -> Object {
        self.api.store().get(&resource.key("default", name)).unwrap()
    }

    fn is_seen(&self, name: &str) -> bool {
        self.get(&Resource::CONFIG_MAPS, name).tree()["data"]["seen"] == "yes"
    }

    fn create_and_place(&mut self, pods: &[&str]) {
        create(&self.api, &Resource::NODES, "node", value!({}));
        for name in pods {
            create(&self.api, &Resource::PODS, name, value!({"spec": {"containers": [{"name": "a", "image": "a"}]}}));
        }
        self.run_for(0);
    }

    fn is_running(&self, name: &str) -> bool {
        self.get(&Resource::PODS, name).view::<Pod>().is_ready()
    }
}

#[test]
fn a_key_whose_step_or_write_panics_backs_off_and_the_others_go_on() {
    for bad in ["bad-step", "bad-write"] {
        let mut rig = Rig::with_config_maps(&["before", bad, "behind"]);
        rig.run_for(0);
        assert!(rig.is_seen("before") && !rig.is_seen(bad) && rig.is_seen("behind"));
        assert_eq!(rig.engine.panics(), 1);
        // Retries come after 5, 15, 35, 75, 155, 315 and 635 ms.
        rig.run_for(1);
        assert_eq!(rig.engine.panics(), 8, "{bad}");
    }
}

#[test]
fn a_pod_whose_attempt_panics_holds_up_no_other() {
    let mut rig = Rig::with_config_maps(&[]);
    rig.run_for(0);
    rig.create_and_place(&["bad-filter", "good"]);
    assert!(rig.is_running("good") && !rig.is_running("bad-filter"));
    // Retries come after 1, 3 and 7 s.
    rig.run_for(10);
    assert_eq!(rig.engine.panics(), 4);
}

#[test]
fn a_component_that_panics_between_steps_starts_again_from_the_store() {
    let mut rig = Rig::with_config_maps(&["bad-notice", "good"]);
    // Restarts come after 1, 3 and 7 s.
    rig.run_for(10);
    assert_eq!(rig.engine.panics(), 4);
    rig.create_and_place(&["web"]);
    assert!(rig.is_running("web") && !rig.is_seen("good"));

    let target = rig.api.target(Resource::CONFIG_MAPS.key("default", "bad-notice")).unwrap();
    finish_now(rig.api.delete(&mut Request::new("test", Seed(1)), &target, &DeleteOptions::default())).unwrap();
    rig.run_for(5);
    assert!(rig.is_seen("good"));
}

#[test]
fn a_panic_ends_a_run_in_virtual_time() {
    let mut simulation = Simulation::new(START, Seed(1), Config::default(), &selection()).unwrap();
    create(simulation.api(), &Resource::CONFIG_MAPS, "bad-step", value!({}));
    assert!(matches!(simulation.advance_to(START, &mut |_, _| ()), Err(Unsettled::Panicked(_))));
}
