//! Recording against a shutdown under shuttle, which chooses the order of the calls and of the worker's turns.

use std::convert::Infallible;
use std::sync::atomic::AtomicBool;

use k8s_openapi::api::core::v1::ObjectReference;
use shuttle::scheduler::RandomScheduler;
use shuttle::thread;

use super::*;

const CALLS_A_THREAD: u64 = 3;

/// Of a server that stores every Event, and counts them.
fn client(stored: Arc<AtomicU64>) -> Client {
    let answer = move |_: http::Request<kube::client::Body>| {
        stored.fetch_add(1, Ordering::SeqCst);
        std::future::ready(Ok::<_, Infallible>(http::Response::new(kube::client::Body::empty())))
    };
    Client::new(tower::service_fn(answer), "default")
}

/// Returns how many were accepted.
fn record_some(recorder: &Recorder, thread: u64) -> u64 {
    let record = |call| {
        thread::yield_now();
        let pod = ObjectReference { name: Some(format!("pod-{thread}-{call}")), ..ObjectReference::default() };
        u64::from(recorder.record(Event::normal(&pod, "Synced", "")))
    };
    (0..CALLS_A_THREAD).map(record).sum()
}

#[test]
fn what_is_accepted_is_delivered_and_the_rest_is_counted() {
    let mut config = shuttle::Config::new();
    (config.stack_size, config.failure_persistence) = (2 << 20, shuttle::FailurePersistence::None);
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, 300), config).run(|| {
        let runtime = Arc::new(tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap());
        let (_entered, stored, is_over) =
            (runtime.enter(), Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(false)));
        let recorder = Recorder::start(client(stored.clone()), "tester", "one");
        let (turns, is_ended) = (runtime.clone(), is_over.clone());
        let worker = thread::spawn(move || {
            while !is_ended.load(Ordering::SeqCst) {
                turns.block_on(tokio::task::yield_now());
                thread::yield_now();
            }
        });
        let threads = [0, 1].map(|number| (number, recorder.clone()));
        let threads = threads.map(|(number, recorder)| thread::spawn(move || record_some(&recorder, number)));
        let first = record_some(&recorder, 2);
        let at_shutdown = shuttle::future::block_on(recorder.shutdown(Duration::from_secs(600)));

        let delivered = first + threads.map(|thread| thread.join().unwrap()).iter().sum::<u64>();
        assert_eq!([at_shutdown.delivered, stored.load(Ordering::SeqCst)], [delivered; 2]);
        assert_eq!(
            recorder.counts(),
            Counts { delivered, dropped: 3 * CALLS_A_THREAD - delivered, ..Counts::default() }
        );
        is_over.store(true, Ordering::SeqCst);
        worker.join().unwrap();
    });
}
