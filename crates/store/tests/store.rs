//! What the store promises its readers and writers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Wake, Waker};

use towtank_model::{Object, Resource, Value, value};
use towtank_store::{
    Change, CommitError, Contents, Cursor, Feed, Group, HistoryLimit, Mirror, Operation, ReadError, Snapshot, Store,
    Transaction,
};

const PODS: Resource = Resource::PODS;

fn store_keeping(changes: usize) -> Arc<Store> {
    Arc::new(Store::new(HistoryLimit { changes, ..HistoryLimit::default() }))
}

fn creation(name: &str) -> Operation {
    Operation::Create { key: PODS.key("shop", name), tree: value!({"metadata": {"uid": name}}) }
}

fn commit(store: &Store, operation: Operation) -> Object {
    store.commit(operation.into()).unwrap().remove(0)
}

fn update(store: &Store, current: &Object, tree: Value) -> Object {
    commit(store, Operation::Update { current: current.clone(), tree })
}

fn delete(store: &Store, current: &Object) -> Object {
    commit(store, Operation::Delete { current: current.clone(), last: current.tree().clone() })
}

fn names<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<&'a str> {
    objects.map(|object| object.name().as_str()).collect()
}

fn contents(snapshot: &Snapshot) -> Vec<(String, u64)> {
    snapshot.list("").map(|object| (object.name().to_string(), object.revision())).collect()
}

fn events(changes: impl IntoIterator<Item = Change>) -> Vec<String> {
    changes.into_iter().map(|change| format!("{} {}", change.event_type(), change.key().name)).collect()
}

#[test]
fn a_transaction_that_fails_one_condition_writes_nothing() {
    let store = store_keeping(10);
    let first = commit(&store, creation("a"));
    update(&store, &first, value!({}));
    let revision = store.revision();
    let operations = vec![creation("b"), Operation::Update { current: first.clone(), tree: value!({}) }];
    let transaction = Transaction { operations, claims: vec!["port".into()], ..Transaction::default() };
    assert_eq!(store.commit(transaction).unwrap_err(), CommitError::Stale(first.key().clone()));
    assert_eq!(store.commit(creation("a").into()).unwrap_err(), CommitError::Exists(first.key().clone()));
    assert_eq!((store.revision(), store.is_claimed("port")), (revision, false));
}

#[test]
fn a_claim_has_one_holder_until_it_is_released() {
    let store = store_keeping(10);
    let claiming = |name| Transaction { claims: vec!["port".into()], ..creation(name).into() };
    let holder = store.commit(claiming("a")).unwrap().remove(0);
    assert_eq!(store.commit(claiming("b")).unwrap_err(), CommitError::Claimed("port".into()));
    store
        .commit(Transaction {
            releases: vec!["port".into()],
            ..Operation::Delete { current: holder, last: value!({}) }.into()
        })
        .unwrap();
    assert!(store.commit(claiming("b")).is_ok());
}

#[test]
fn every_revision_in_the_history_can_be_read_again() {
    let store = store_keeping(4);
    let mut seen = vec![store.snapshot(&PODS)];
    let mut note = |object| {
        seen.push(store.snapshot(&PODS));
        object
    };
    let first = note(commit(&store, creation("a")));
    let second = note(commit(&store, creation("b")));
    note(update(&store, &first, value!({"changed": true})));
    note(delete(&store, &second));
    note(commit(&store, creation("b")));

    for snapshot in &seen[1..] {
        assert_eq!(contents(&store.snapshot_at(&PODS, snapshot.revision).unwrap()), contents(snapshot));
    }
    assert_eq!(store.snapshot_at(&PODS, 1).err(), Some(ReadError::Compacted { asked: 1, oldest: 2 }));
    assert_eq!(store.snapshot_at(&PODS, 7).err(), Some(ReadError::Future { asked: 7, current: 6 }));
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_cursor_is_woken_only_by_its_resource_and_fails_when_it_falls_behind() {
    let (store, wakes) = (store_keeping(2), Arc::new(Wakes::default()));
    let waker = Waker::from(wakes.clone());
    let mut cursor = Cursor::new(store.clone(), PODS, store.revision());
    assert!(cursor.read(10, &waker).unwrap().is_empty());
    commit(&store, Operation::Create { key: Resource::NODES.key("", "n"), tree: value!({}) });
    assert_eq!(wakes.0.load(Ordering::Relaxed), 0);
    delete(&store, &commit(&store, creation("a")));
    assert_eq!(wakes.0.load(Ordering::Relaxed), 1);
    assert_eq!(events(cursor.read(10, &waker).unwrap()), ["ADDED a", "DELETED a"]);

    for name in ["b", "c", "d"] {
        commit(&store, creation(name));
    }
    assert!(matches!(cursor.read(10, &waker), Err(ReadError::Compacted { .. })));
}

#[test]
fn concurrent_writers_lose_no_update_and_a_feed_sees_each_in_order() {
    let store = store_keeping(0);
    let key = commit(&store, creation("counter")).key().clone();
    let mut feed = Feed::new(store.clone());
    let increment = || loop {
        let current = store.get(&key).unwrap();
        let tree = value!({"count": current.tree()["count"].as_int().unwrap_or(0) + 1});
        if store.commit(Operation::Update { current, tree }.into()).is_ok() {
            break;
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..500).for_each(|_| increment())))));
    let counts: Vec<i64> =
        feed.read(Waker::noop()).iter().map(|change| change.object().tree()["count"].as_int().unwrap_or(0)).collect();
    assert_eq!(counts, (0..=2000).collect::<Vec<_>>());
}

#[test]
fn the_mirror_keeps_its_indexes_in_step() {
    let store = store_keeping(0);
    let (mut feed, mut mirror) = (Feed::new(store.clone()), Mirror::default());
    let placed = |uid: &str, owner: &str, node: &str| value!({"metadata": {"uid": uid, "ownerReferences": [{"uid": owner}]}, "spec": {"nodeName": node}});
    let first = update(&store, &commit(&store, creation("a")), placed("a", "old", "n1"));
    let second = update(&store, &commit(&store, creation("b")), placed("b", "old", "n1"));
    commit(&store, Operation::Create { key: Resource::NODES.key("", "n1"), tree: value!({}) });
    update(&store, &first, placed("a", "new", "n1"));
    delete(&store, &second);
    feed.read(Waker::noop()).iter().for_each(|change| mirror.apply(change));

    assert_eq!((names(mirror.owned_by("new")), names(mirror.owned_by("old"))), (vec!["a"], vec![]));
    assert_eq!((names(mirror.pods_on("n1")), names(mirror.list(&PODS, "shop"))), (vec!["a"], vec!["a"]));
    assert!(mirror.with_uid("a").is_some() && mirror.with_uid("b").is_none());
    assert_eq!(mirror.resources().collect::<Vec<_>>(), [&Resource::NODES, &PODS]);
}

#[test]
fn a_group_is_checked_against_itself_and_is_unseen_until_published() {
    let store = store_keeping(10);
    let claiming = |name| Transaction { claims: vec!["port".into()], ..creation(name).into() };
    let mut group = Group::new(&store);
    let first = group.accept(claiming("a")).unwrap().remove(0);
    assert_eq!(group.accept(claiming("b")).unwrap_err(), CommitError::Claimed("port".into()));
    assert_eq!(group.accept(creation("a").into()).unwrap_err(), CommitError::Exists(first.key().clone()));
    let renewal = || Operation::Update { current: first.clone(), tree: value!({}) }.into();
    group.accept(renewal()).unwrap();
    assert_eq!(group.accept(renewal()).unwrap_err(), CommitError::Stale(first.key().clone()));
    assert_eq!((contents(&store.snapshot(&PODS)), store.is_claimed("port")), (vec![], false));

    store.publish(group.into_record());
    assert_eq!((contents(&store.snapshot(&PODS)), store.is_claimed("port")), (vec![("a".into(), 3)], true));
}

#[test]
fn loading_gives_feeds_the_difference_and_ends_watches() {
    let store = store_keeping(10);
    let [same, changed, replaced, _] =
        ["same", "changed", "replaced", "gone"].map(|name| commit(&store, creation(name)));
    let (mut feed, mut cursor) = (Feed::new(store.clone()), Cursor::new(store.clone(), PODS, store.revision()));
    feed.read(Waker::noop());
    let objects = vec![
        same,
        Object::new(changed.key().clone(), 30, changed.tree().clone()),
        Object::new(replaced.key().clone(), 20, value!({"metadata": {"uid": "another"}})),
    ];
    store.load(Contents { objects, claims: vec!["port".into()], revision: 40 });

    let expected = ["DELETED replaced", "DELETED gone", "ADDED replaced", "MODIFIED changed"];
    assert_eq!(events(feed.read(Waker::noop())), expected);
    assert_eq!(cursor.read(10, Waker::noop()).unwrap_err(), ReadError::Compacted { asked: 5, oldest: 40 });
    assert!(store.snapshot_at(&Resource::NODES, 39).is_err() && store.is_claimed("port"));
}
