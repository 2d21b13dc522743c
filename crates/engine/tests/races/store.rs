//! The store's lock, between writers, readers, watches and feeds.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use towtank_model::{Key, Object, Resource, Revision, value};
use towtank_store::{
    Change, Contents, Cursor, Feed, Group, HistoryLimit, Mirror, Operation, ReadError, Store, Transaction,
};

use crate::threads::{Threads, both_ways};

both_ways! {
    a_watch_is_woken_for_every_commit: 1_000,
    a_watch_is_woken_for_every_group: 1_000,
    a_load_ends_a_watch: 200,
    a_feed_that_overflows_ends_with_the_same_state: 1_000,
    a_reader_sees_whole_transactions: 1_000,
    a_claim_has_one_holder: 200,
}

fn key(name: &str) -> Key {
    Resource::PODS.key("shop", name)
}

fn count_of(object: &Object) -> usize {
    object.tree()["count"].as_int().unwrap() as usize
}

fn create(name: &str) -> Operation {
    Operation::Create { key: key(name), tree: value!({"metadata": {"uid": name}, "count": 0}) }
}

fn with_counters(threads: Threads, limit: HistoryLimit) -> Arc<Store> {
    let store = threads.store(limit);
    store.commit(Transaction { operations: vec![create("a"), create("b")], ..Transaction::default() }).unwrap();
    store
}

/// Adds one to both counters.
fn increment(store: &Store) -> Transaction {
    let raise = |name| {
        let current = store.get(&key(name)).unwrap();
        Operation::Update { tree: value!({"metadata": {"uid": name}, "count": count_of(&current) + 1}), current }
    };
    Transaction { operations: ["a", "b"].map(raise).into(), ..Transaction::default() }
}

/// Returns the call that waits for the writers, and the count that they reach.
fn start_writers(threads: Threads, store: &Arc<Store>) -> (Box<dyn FnOnce()>, usize) {
    let (store, writers, rounds) = (store.clone(), threads.size(2, 4), threads.size(1, 1_000));
    let write = move |_| (0..rounds).for_each(|_| while store.commit(increment(&store)).is_err() {});
    (threads.spawn(move || drop(threads.each(writers, write))), writers * rounds)
}

fn next_changes(threads: Threads, cursor: &mut Cursor) -> Result<Vec<Change>, ReadError> {
    threads.block_on(poll_fn(|context| match cursor.read(3, context.waker()) {
        Ok(changes) if changes.is_empty() => Poll::Pending,
        outcome => Poll::Ready(outcome),
    }))
}

/// Lists and then watches, as a client does, and must see each revision up to the counters' last.
fn watch_up_to(threads: Threads, store: &Arc<Store>, last: usize) {
    let store = store.clone();
    threads.each(threads.size(2, 4), move |_| {
        let list = store.snapshot(&Resource::PODS);
        let (mut seen, mut revision) = (count_of(list.get(&key("b")).unwrap()), list.revision);
        let mut cursor = Cursor::new(store.clone(), Resource::PODS, revision);
        while seen < last {
            for change in next_changes(threads, &mut cursor).unwrap() {
                assert_eq!((change.revision(), count_of(change.object())), (revision + 1, seen + 1));
                (revision, seen) = (change.revision(), seen + usize::from(change.key().name == "b"));
            }
        }
    });
}

fn a_watch_is_woken_for_every_commit(threads: Threads) {
    let store = with_counters(threads, HistoryLimit::default());
    let (join, last) = start_writers(threads, &store);
    watch_up_to(threads, &store, last);
    join();
}

fn a_watch_is_woken_for_every_group(threads: Threads) {
    let (store, last) = (with_counters(threads, HistoryLimit::default()), threads.size(2, 2_000));
    let written = store.clone();
    let join = threads.spawn(move || {
        for _ in 0..last {
            let mut group = Group::new(&written);
            group.accept(increment(&written)).unwrap();
            assert!(group.accept(increment(&written)).is_err(), "it builds on what the first has replaced");
            written.publish(group.into_record());
        }
    });
    watch_up_to(threads, &store, last);
    join();
}

fn a_load_ends_a_watch(threads: Threads) {
    const LOADED: Revision = 100;
    for _ in 0..threads.size(1, 200) {
        let store = with_counters(threads, HistoryLimit::default());
        let (mut cursor, asked) = (Cursor::new(store.clone(), Resource::NODES, store.revision()), store.revision());
        let join = threads.spawn(move || store.load(Contents { revision: LOADED, ..Contents::default() }));
        assert_eq!(next_changes(threads, &mut cursor).unwrap_err(), ReadError::Compacted { asked, oldest: LOADED });
        join();
    }
}

fn a_feed_that_overflows_ends_with_the_same_state(threads: Threads) {
    let store = with_counters(threads, HistoryLimit { changes: 2, ..HistoryLimit::default() });
    let (join, last) = start_writers(threads, &store);
    let (mut feed, mut mirror) = (Feed::bounded(store.clone(), None), Mirror::default());
    threads.block_on(poll_fn(|context| {
        let changes = feed.read_for(&mirror, context.waker());
        assert!(mirror.revision() == 0 || changes.len() <= 2, "it has kept {} changes", changes.len());
        for change in changes {
            assert_eq!(change.before().map(Object::revision), mirror.get(change.key()).map(Object::revision));
            mirror.apply(&change);
        }
        let [a, b] = ["a", "b"].map(|name| count_of(mirror.get(&key(name)).unwrap()));
        assert_eq!(a, b);
        if a == last { Poll::Ready(()) } else { Poll::Pending }
    }));
    join();
}

fn a_reader_sees_whole_transactions(threads: Threads) {
    let store = with_counters(threads, HistoryLimit::default());
    let (join, last) = start_writers(threads, &store);
    for _ in 0..threads.size(3, 500) {
        let first = store.snapshot(&Resource::PODS);
        for list in [store.snapshot_at(&Resource::PODS, first.revision).unwrap(), first] {
            let counts: Vec<usize> = list.list("").map(count_of).collect();
            assert_eq!(counts, [(list.revision as usize - 3) / 2; 2]);
        }
    }
    join();
    assert_eq!(count_of(&store.get(&key("a")).unwrap()), last, "an update was lost");
}

fn a_claim_has_one_holder(threads: Threads) {
    let (store, claims) = (threads.store(HistoryLimit::NONE), threads.size(1, 1_000));
    let won = threads.each(3, move |thread| {
        let wins = |claim: &usize| {
            let claims = vec![claim.to_string().into()];
            store.commit(Transaction { claims, ..create(&format!("{thread}-{claim}")).into() }).is_ok()
        };
        (0..claims).filter(wins).count()
    });
    assert_eq!(won.iter().sum::<usize>(), claims);
}
