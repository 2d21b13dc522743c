//! The files. Errors complete a sentence that begins with the folder's name.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use redb::backends::FileBackend;

use super::database::{self, IfMissing, Opener};

pub(super) const FILE: &str = "cluster.redb";

/// The folder stays locked for as long as the opener lives.
pub(super) fn opener(folder: &Path) -> Result<Opener, String> {
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let lock = lock.map_err(|error| format!("cannot be opened: {error}"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => "is in use by another towtank".to_owned(),
        TryLockError::Error(error) => format!("cannot be locked: {error}"),
    })?;
    if folder.join("member").is_dir() {
        return Err("holds etcd's data, which towtank cannot read".into());
    }
    let (file, folder) = (folder.join(FILE), folder.to_owned());
    Ok(Box::new(move |builder, if_missing| {
        let _held = &lock;
        if if_missing == IfMissing::Create && !file.try_exists()? {
            create(&folder, &file)?;
        }
        Ok(builder.open(&file)?)
    }))
}

/// Under another name at first, so that a file which is there but empty can only be a damaged one.
fn create(folder: &Path, file: &Path) -> Result<(), redb::Error> {
    let draft = file.with_extension("new");
    // It will hold Secrets and the admin's token.
    let opened = File::options().read(true).write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    database::initialize(database::builder().create_with_backend(FileBackend::new(opened))?)?;
    fs::rename(draft, file)?;
    let folder = folder.canonicalize()?;
    Ok(folder.ancestors().take(2).try_for_each(|changed| File::open(changed)?.sync_all())?)
}
