//! An engine with nothing to run, as the live driver has it with `--components none`.

use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;
use towtank_api::{Api, Config, InMemory, Request};
use towtank_engine::{Engine, Progress, Selection, finish_now};
use towtank_model::{Duration, Resource, Seed, Timestamp, Write, value};
use towtank_store::{HistoryLimit, Store};

#[test]
fn events_expire_and_nothing_else_is_followed() {
    let (clock, hour_later) =
        (Arc::new(Mutex::new(Timestamp::UNIX_EPOCH)), Timestamp::UNIX_EPOCH + Duration::from_hours(1));
    let reader = clock.clone();
    let effects = InMemory { store: Arc::new(Store::new(HistoryLimit::NONE)), clock: move || *reader.lock() };
    let api = Arc::new(finish_now(Api::start(Arc::new(effects), Config::default(), Seed(1))).unwrap());
    let mut engine = Engine::new(api.clone(), &Selection::default().with_components(&["none"]).unwrap(), Seed(1));
    for resource in [Resource::CONFIG_MAPS, Resource::EVENTS] {
        let write = Write::Create { resource, tree: value!({"metadata": {"name": "a", "namespace": "default"}}) };
        finish_now(api.write(&mut Request::new("test", Seed(2)), &write)).unwrap();
    }
    let mut seen = Vec::new();
    let mut poll =
        || engine.poll(Waker::noop(), &mut |change| seen.push(format!("{} {}", change.event_type(), change.key())));
    assert_eq!(poll(), Progress::Idle { wake_at: Some(hour_later) });
    *clock.lock() = hour_later;
    assert_eq!(poll(), Progress::Idle { wake_at: None });
    assert_eq!(seen, ["ADDED events/default/a", "DELETED events/default/a"]);
}
