//! The simulator's seven kinds as one stream of changes.

use std::future::ready;
use std::sync::Arc;
use std::task::Poll;

use futures_util::{Stream, StreamExt, stream};
use towtank_model::{Resource, Revision};
use towtank_scenario::SNAPSHOT_LISTS;
use towtank_store::{Change, Cursor, ReadError, Store};

const CHANGES_A_READ: usize = 256;

/// A kind for which `since` has no revision opens with its objects, as additions. The stream ends if its reader falls
/// behind the store's history.
pub fn list_and_watch<F: Fn(&Resource) -> Option<Revision>>(
    store: &Arc<Store>,
    since: F,
) -> Result<impl Stream<Item = Change> + use<F>, ReadError> {
    let (mut existing, mut watches) = (Vec::new(), Vec::new());
    for resource in SNAPSHOT_LISTS.iter().map(|list| &list.resource) {
        let revision = if let Some(revision) = since(resource) {
            store.snapshot_at(resource, revision)?.revision
        } else {
            let objects = store.snapshot(resource);
            existing.extend(objects.list("").cloned().map(Change::Added));
            objects.revision
        };
        let mut cursor = Cursor::new(store.clone(), resource.clone(), revision);
        watches.push(stream::poll_fn(move |context| match cursor.read(CHANGES_A_READ, context.waker()) {
            Ok(changes) if changes.is_empty() => Poll::Pending,
            outcome => Poll::Ready(Some(outcome)),
        }));
    }
    let later = stream::select_all(watches).take_while(|changes| ready(changes.is_ok()));
    Ok(stream::iter(existing).chain(later.flat_map(|changes| stream::iter(changes.unwrap_or_default()))))
}
