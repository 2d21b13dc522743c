//! Clients and the writer under shuttle, which chooses whose turn it is at the store's lock and during each fsync.

use std::sync::Weak;

use redb::backends::InMemoryBackend;
use redb::{BackendError, StorageBackend};
use shuttle::future::block_on;
use shuttle::scheduler::RandomScheduler;
use shuttle::thread;
use towtank_model::{Key, Resource, value};
use towtank_store::Operation;

use super::*;

const NAMES: [&str; 2] = ["a", "b"];

#[derive(Clone, Debug, Default)]
struct Drive {
    bytes: Arc<InMemoryBackend>,
    fails_fsync: Arc<AtomicBool>,
}

impl StorageBackend for Drive {
    fn len(&self) -> Result<u64, BackendError> {
        self.bytes.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.bytes.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.bytes.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        give_way();
        if self.fails_fsync.load(Ordering::SeqCst) { Err(std::io::Error::other("no fsync").into()) } else { Ok(()) }
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.bytes.write(offset, data)
    }
}

fn give_way() {
    if !std::thread::panicking() {
        thread::sleep(Duration::ZERO);
    }
}

impl Drive {
    fn open(&self) -> (Database, Vec<i64>) {
        let drive = self.clone();
        let opener: Opener = Box::new(move |builder, _| Ok(builder.create_with_backend(drive.clone())?));
        let (database, contents, _) = Database::open(opener).unwrap();
        (database, contents.objects.iter().map(count_of).collect())
    }
}

/// All of shuttle's threads share one of the system's, which must never block. So the writer always finds an order to
/// save, and no turn changes while `unsaved` is locked.
fn start(fsync: Fsync) -> (Arc<Disk>, Drive, thread::JoinHandle<()>) {
    let (drive, (orders, inbox)) = (Drive::default(), mpsc::channel(MOST_QUEUED));
    database::initialize(database::builder().create_with_backend(drive.clone()).unwrap()).unwrap();
    let nudges = orders.clone();
    let shared = Arc::new_cyclic(|shared: &Weak<Shared>| {
        let shared = shared.clone();
        let pause = move || {
            if nudges.capacity() == MOST_QUEUED {
                drop(nudges.try_send(Order::Save(oneshot::channel().0)));
            }
            if shared.upgrade().is_some_and(|shared| !shared.unsaved.is_locked()) {
                give_way();
            }
        };
        Shared { store: Arc::new(Store::new(HistoryLimit::default()).pausing(pause)), unsaved: Mutex::default() }
    });
    let create = |name| Operation::Create { key: key(name), tree: value!({"count": 0}) };
    let counters = Transaction { operations: NAMES.map(create).into(), ..Transaction::default() };
    shared.unsaved.lock().commit(&shared.store, counters).unwrap();
    let (database, for_writer) = (drive.open().0, shared.clone());
    let writer = thread::spawn(move || writer::run(database, &for_writer, inbox));
    let waits_for_fsync = (fsync == Fsync::BeforeAnswering).into();
    (Arc::new(Disk { folder: "drive".into(), shared, orders, notes: Mutex::default(), waits_for_fsync }), drive, writer)
}

fn key(name: &str) -> Key {
    Resource::CONFIG_MAPS.key("default", name)
}

fn count_of(object: &Object) -> i64 {
    object.tree()["count"].as_int().unwrap()
}

/// Adds one to both counters, and says whether that was acknowledged.
fn increment(disk: &Disk) -> bool {
    loop {
        let read: Vec<Object> = disk.store().snapshot(&Resource::CONFIG_MAPS).list("").cloned().collect();
        let raise =
            |old: &Object| Operation::Update { tree: value!({"count": count_of(old) + 1}), current: old.clone() };
        let outcome = block_on(
            disk.commit(Transaction { operations: read.iter().map(raise).collect(), ..Transaction::default() }),
        );
        if matches!(outcome, Err(CommitError::Unavailable(_))) {
            return false;
        }
        let shown = disk.store().get(read[0].key()).unwrap();
        assert!(shown.revision() > read[0].revision(), "the answer came before its cause could be read");
        if outcome.is_ok() {
            return true;
        }
    }
}

/// Returns how many of three increments were acknowledged.
fn race(disk: &Arc<Disk>, meanwhile: impl FnOnce()) -> i64 {
    let clients = [(); 3].map(|()| disk.clone()).map(|disk| thread::spawn(move || increment(&disk)));
    meanwhile();
    clients.into_iter().map(|client| i64::from(client.join().unwrap())).sum()
}

fn dawdle() {
    let turns = shuttle::rand::Rng::gen_range(&mut shuttle::rand::thread_rng(), 0..30);
    (0..turns).for_each(|_| give_way());
}

fn explore(test: fn()) {
    let mut config = shuttle::Config::new();
    (config.stack_size, config.failure_persistence) = (2 << 20, shuttle::FailurePersistence::None);
    shuttle::Runner::new(RandomScheduler::new_from_seed(1, 40), config).run(test);
}

#[test]
fn what_is_acknowledged_before_a_close_is_kept_and_nothing_else() {
    explore(|| {
        let (disk, drive, writer) = start(Fsync::BeforeAnswering);
        let acknowledged = race(&disk, || {
            dawdle();
            block_on(disk.close()).unwrap();
        });
        writer.join().unwrap();
        assert_eq!(drive.open().1, [acknowledged; 2]);
    });
}

#[test]
fn nobody_reads_a_group_whose_fsync_failed() {
    explore(|| {
        let (disk, drive, writer) = start(Fsync::BeforeAnswering);
        let acknowledged = race(&disk, || {
            dawdle();
            drive.fails_fsync.store(true, Ordering::SeqCst);
        });
        assert_eq!(NAMES.map(|name| count_of(&disk.store().get(&key(name)).unwrap())), [acknowledged; 2]);
        drop(block_on(disk.close()));
        writer.join().unwrap();
    });
}

#[test]
fn later_saves_miss_no_commit_that_overlaps_them() {
    explore(|| {
        let (disk, drive, writer) = start(Fsync::Later);
        assert_eq!(race(&disk, || ()), 3);
        block_on(disk.close()).unwrap();
        writer.join().unwrap();
        assert_eq!(drive.open().1, [3; 2]);
    });
}
