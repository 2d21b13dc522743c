//! What a kill cannot show: a power cut, a failed fsync, a full disk and a damaged file.

use std::io::{self, ErrorKind};

use futures_util::future::join_all;
use redb::{BackendError, StorageBackend};
use towtank_model::{Resource, Seed, Value, value};
use towtank_store::Operation;

use super::*;

const SECTOR: usize = 512;

#[derive(Clone, Debug, Default)]
struct Drive(Arc<Mutex<DriveState>>);

#[derive(Debug, Default)]
struct DriveState {
    synced: Vec<u8>,
    cached: Vec<u8>,
    /// After this many more writes and fsyncs, all fail in this way.
    fault: Option<(usize, ErrorKind)>,
    fails_fsync: bool,
    fsyncs: usize,
}

impl DriveState {
    fn work(&mut self) -> io::Result<()> {
        match &mut self.fault {
            Some((0, kind)) => return Err((*kind).into()),
            Some((left, _)) => *left -= 1,
            None => {}
        }
        Ok(())
    }
}

impl StorageBackend for Drive {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().cached.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let (drive, start) = (self.0.lock(), offset as usize);
        out.copy_from_slice(
            drive.cached.get(start..start + out.len()).ok_or(io::Error::from(ErrorKind::UnexpectedEof))?,
        );
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut drive = self.0.lock();
        drive.work()?;
        let missing = (len as usize).saturating_sub(drive.cached.len());
        drive.cached.truncate(len as usize);
        drive.cached.append(&mut vec![0; missing]);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let mut drive = self.0.lock();
        drive.work()?;
        if drive.fails_fsync {
            return Err(io::Error::other("the fsync failed").into());
        }
        drive.fsyncs += 1;
        drive.synced = drive.cached.clone();
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut drive = self.0.lock();
        drive.work()?;
        drive.cached[offset as usize..][..data.len()].copy_from_slice(data);
        Ok(())
    }
}

impl Drive {
    fn new() -> Drive {
        let drive = Drive::default();
        database::initialize(database::builder().create_with_backend(drive.clone()).unwrap()).unwrap();
        drive
    }

    async fn open(&self) -> Arc<Disk> {
        let drive = self.clone();
        let opener: Opener = Box::new(move |builder, _| Ok(builder.create_with_backend(drive.clone())?));
        begun(Disk::open_with(Path::new("drive"), opener).await.unwrap()).await
    }

    /// Of the sectors that were not synced, a share that the seed picks reach the drive, from none to all.
    fn after_power_cut(&self, seed: Seed) -> Drive {
        let drive = self.0.lock();
        let mut bytes = drive.synced.clone();
        bytes.append(&mut vec![0; drive.cached.len().saturating_sub(bytes.len())]);
        let quarters = seed.with("share").0 % 5;
        for ((old, new), number) in bytes.chunks_mut(SECTOR).zip(drive.cached.chunks(SECTOR)).zip(0..) {
            if seed.with_number(number).0 % 4 < quarters {
                old[..new.len()].copy_from_slice(new);
            }
        }
        Drive(Arc::new(Mutex::new(DriveState { synced: bytes.clone(), cached: bytes, ..DriveState::default() })))
    }
}

async fn begun(disk: Disk) -> Arc<Disk> {
    let disk = Arc::new(disk);
    disk.begin(Fsync::BeforeAnswering).await.unwrap();
    disk
}

fn tree(name: &str) -> Value {
    value!({"metadata": {"name": name}, "data": (name.repeat(700))})
}

/// Two objects and a claim, which must come together or not at all.
fn pair(number: usize) -> Transaction {
    let name = format!("n{number}");
    let create = |resource: Resource| Operation::Create { key: resource.key("", &name), tree: tree(&name) };
    let operations = vec![create(Resource::NODES), create(Resource::NAMESPACES)];
    Transaction { operations, claims: vec![name.into()], releases: Vec::new() }
}

fn has_pair(disk: &Disk, number: usize) -> bool {
    let name = format!("n{number}");
    let trees = [Resource::NODES, Resource::NAMESPACES]
        .map(|resource| disk.store().get(&resource.key("", &name)).map(|object| object.tree().clone()));
    let expected = disk.store().is_claimed(&name).then(|| tree(&name));
    assert!(trees.iter().all(|tree| *tree == expected), "transaction {number} is torn");
    expected.is_some()
}

#[tokio::test]
async fn a_power_cut_loses_no_acknowledged_write_and_tears_none() {
    let mut cut_commits = 0;
    for seed in (0..40).map(|number| Seed(0).with_number(number)) {
        let (mut drive, mut acknowledged, mut revision) = (Drive::new(), Vec::new(), 0);
        for life in 0..4 {
            let disk = drive.open().await;
            assert!(disk.store().revision() >= revision, "{seed:?}: the revision went back");
            for number in 0..life * 12 {
                assert!(has_pair(&disk, number) || !acknowledged.contains(&number), "{seed:?}: {number} is lost");
            }
            let seed = seed.with_number(life as u64);
            drive.0.lock().fault = Some((seed.0 as usize % 60, ErrorKind::Other));
            for numbers in Vec::from_iter(life * 12..life * 12 + 12).chunks(3) {
                let outcomes = join_all(numbers.iter().map(|number| disk.commit(pair(*number)))).await;
                for (number, outcome) in numbers.iter().zip(outcomes) {
                    assert_eq!(has_pair(&disk, *number), outcome.is_ok(), "readers see exactly what is acknowledged");
                    acknowledged.extend(outcome.is_ok().then_some(*number));
                    cut_commits += usize::from(outcome.is_err());
                }
            }
            revision = disk.store().revision();
            drive = drive.after_power_cut(seed);
        }
    }
    assert!((200..1_700).contains(&cut_commits), "{cut_commits} of 1,920 commits were cut");
}

#[tokio::test]
async fn a_full_disk_fails_writes_until_there_is_room() {
    for successes in 0..4 {
        let drive = Drive::new();
        let disk = drive.open().await;
        disk.commit(pair(0)).await.unwrap();
        drive.0.lock().fault = Some((successes, ErrorKind::StorageFull));
        for _ in 0..2 {
            let refusal = disk.commit(pair(1)).await.unwrap_err().to_string();
            assert!(refusal.starts_with("the data folder drive is full: "), "{refusal}");
            assert!(has_pair(&disk, 0) && !has_pair(&disk, 1));
        }
        drive.0.lock().fault = None;
        disk.commit(pair(2)).await.unwrap();
        let disk = drive.after_power_cut(Seed(0)).open().await;
        assert_eq!([0, 1, 2].map(|number| has_pair(&disk, number)), [true, false, true]);
    }
}

#[tokio::test]
async fn after_a_failed_fsync_nothing_more_is_acknowledged() {
    let drive = Drive::new();
    let disk = drive.open().await;
    disk.commit(pair(0)).await.unwrap();
    for (number, fails_fsync) in [(1, true), (2, false)] {
        drive.0.lock().fails_fsync = fails_fsync;
        let refusal = disk.commit(pair(number)).await.unwrap_err().to_string();
        assert!(refusal.contains("until towtank starts again") && refusal.contains("the fsync failed"), "{refusal}");
    }
    assert_eq!([0, 1, 2].map(|number| has_pair(&disk, number)), [true, false, false]);
    let disk = drive.after_power_cut(Seed(0)).open().await;
    assert!(has_pair(&disk, 0) && !has_pair(&disk, 2));
}

#[tokio::test]
async fn commits_that_wait_together_share_an_fsync() {
    let drive = Drive::new();
    let disk = drive.open().await;
    let mut commits = Box::pin(join_all((0..30).map(|number| disk.commit(pair(number)))));
    let before = {
        let stalled = drive.0.lock();
        assert!(futures_util::FutureExt::now_or_never(&mut commits).is_none());
        assert!(!has_pair(&disk, 0), "a reader saw a write before its fsync");
        stalled.fsyncs
    };
    assert!(commits.await.iter().all(Result::is_ok));
    let fsyncs = drive.0.lock().fsyncs - before;
    // At most two groups, and a few more as the file grows.
    assert!(fsyncs < 10, "30 commits took {fsyncs} fsyncs");
}

#[tokio::test]
async fn a_start_that_does_not_begin_changes_nothing() {
    let folder = closed_folder(|_| ()).await;
    let disk = Disk::open(folder.path()).await.unwrap();
    disk.commit(pair(99)).await.unwrap();
    let copy = tempfile::tempdir().unwrap();
    std::fs::copy(folder.path().join(folder::FILE), copy.path().join(folder::FILE)).unwrap();
    assert!(has_pair(&disk, 99) && !has_pair(&Disk::open(copy.path()).await.unwrap(), 99));
}

async fn closed_folder(prepare: impl FnOnce(&Disk)) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let disk = begun(Disk::open(folder.path()).await.unwrap()).await;
    prepare(&disk);
    for number in 0..8 {
        disk.commit(pair(number)).await.unwrap();
    }
    let refusal = Disk::open(folder.path()).await.err().unwrap().to_string();
    assert!(refusal.ends_with("is in use by another towtank"), "{refusal}");
    disk.close().await.unwrap();
    folder
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let folder = closed_folder(|disk| disk.set_note("format", "2")).await;
    let refusal = Disk::open(folder.path()).await.err().unwrap().to_string();
    assert!(refusal.ends_with("is in format 2, and this towtank reads format 1: use a newer towtank"), "{refusal}");
}

#[tokio::test]
async fn a_damaged_file_opens_whole_or_is_reported() {
    let whole = std::fs::read(closed_folder(|_| ()).await.path().join(folder::FILE)).unwrap();
    let used = (0..whole.len()).filter(|at| whole[*at] != 0);
    let flipped = used.clone().take(320).step_by(3).chain(used.step_by(499)).map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        bytes
    });
    let cut = [0, 100, 4096, whole.len() / 2].map(|length| whole[..length].to_vec());
    let mut reported = 0;
    for bytes in flipped.chain(cut) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(folder::FILE), &bytes).unwrap();
        match Disk::open(folder.path()).await {
            Ok(disk) => assert!((0..8).all(|number| has_pair(&disk, number))),
            Err(refusal) => {
                assert!(refusal.to_string().contains("is damaged"), "{refusal}");
                reported += 1;
            }
        }
    }
    assert!(reported > 40, "{reported}");
}
