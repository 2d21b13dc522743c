//! The engine's task and its clients under shuttle, which chooses whose turn it is at the store's lock.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use shuttle::future::{block_on, spawn};
use shuttle::scheduler::RandomScheduler;
use towtank_api::{Api, Config, InMemory, Request};
use towtank_engine::Selection;
use towtank_model::{Resource, Seed, Timestamp, value};
use towtank_store::{Cursor, HistoryLimit, Store};

use crate::components::Components;

/// Each waits in its own way for the `default` ServiceAccount of a new Namespace.
async fn client(name: &'static str, api: Arc<Api>, components: Components) {
    let (key, account) = (Resource::NAMESPACES.key("", name), Resource::SERVICE_ACCOUNTS.key(name, "default"));
    let (target, mut request) = (api.target(key.clone()).unwrap(), Request::new("test", Seed(1).with(name)));
    let mut watch = Cursor::new(api.store().clone(), Resource::SERVICE_ACCOUNTS, 0);
    api.create(&mut request, &target, value!({"metadata": {"name": name}})).await.unwrap();
    match name {
        "asks" => assert_eq!(components.ask(move |engine| engine.mirror().get(&key).is_some()).await, Some(true)),
        "settles" => {
            components.settled().await;
            assert!(api.store().get(&account).is_some());
        }
        // It sends no message, so only the store can wake the engine.
        _ => {
            let has_come = poll_fn(|context| {
                while let Some(change) = watch.read(1, context.waker()).unwrap().pop() {
                    if *change.key() == account {
                        return Poll::Ready(());
                    }
                }
                Poll::Pending
            });
            has_come.await;
        }
    }
}

#[test]
fn the_engine_misses_no_write_and_answers_from_after_it() {
    // It is there for the task's timer, which never fires.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (_entered, mut config) = (runtime.enter(), shuttle::Config::new());
    (config.stack_size, config.failure_persistence) = (2 << 20, shuttle::FailurePersistence::None);
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, 100), config).run(|| {
        let store = Arc::new(Store::new(HistoryLimit::default()).pausing(|| {
            if !std::thread::panicking() {
                shuttle::thread::sleep(std::time::Duration::ZERO);
            }
        }));
        let effects = Arc::new(InMemory { store, clock: || Timestamp::UNIX_EPOCH });
        let api = Arc::new(Api::new(effects, Config::default(), Seed(1)));
        let selection = Selection::default().with_components(&["controllers"]).unwrap();
        let selection = selection.with_controllers(&["serviceaccount-controller"]).unwrap();
        let (components, engine) = Components::new(api.clone(), selection, Seed(1), false);
        let engine = spawn(engine);
        let clients = ["asks", "settles", "watches"].map(|name| spawn(client(name, api.clone(), components.clone())));
        clients.into_iter().for_each(|client| block_on(client).unwrap());
        engine.abort();
        assert!(block_on(engine).is_err());
    });
}
