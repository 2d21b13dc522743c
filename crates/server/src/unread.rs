//! Ends a reply that its client has stopped reading. Nobody polls such a reply, so it cannot end itself.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::task::AbortHandle;

/// A reply is cut off when it has gone unread for between one and two of these.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error("the client stopped reading")]
pub(crate) struct CutOff;

pub(crate) struct WhileRead {
    slot: Arc<Mutex<Slot>>,
    watchdog: AbortHandle,
}

struct Slot {
    chunks: Option<BoxStream<'static, Bytes>>,
    reader: Reader,
}

enum Reader {
    WantsMore,
    HasEnough,
    /// And had already when the watchdog last looked.
    StillHasEnough,
}

impl WhileRead {
    pub fn new(chunks: BoxStream<'static, Bytes>) -> WhileRead {
        let slot = Arc::new(Mutex::new(Slot { chunks: Some(chunks), reader: Reader::HasEnough }));
        WhileRead { watchdog: tokio::spawn(watch_over(slot.clone())).abort_handle(), slot }
    }
}

async fn watch_over(slot: Arc<Mutex<Slot>>) {
    loop {
        tokio::time::sleep(PATIENCE).await;
        slot.lock().look();
    }
}

impl Slot {
    fn look(&mut self) {
        match self.reader {
            Reader::WantsMore => {}
            Reader::HasEnough => self.reader = Reader::StillHasEnough,
            Reader::StillHasEnough => self.chunks = None,
        }
    }
}

impl Stream for WhileRead {
    type Item = Result<Bytes, CutOff>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let mut slot = self.slot.lock();
        let Some(chunks) = &mut slot.chunks else { return Poll::Ready(Some(Err(CutOff))) };
        let next = chunks.poll_next_unpin(context);
        slot.reader = if next.is_pending() { Reader::WantsMore } else { Reader::HasEnough };
        next.map(|chunk| chunk.map(Ok))
    }
}

impl Drop for WhileRead {
    fn drop(&mut self) {
        self.watchdog.abort();
        self.slot.lock().chunks = None;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, stream};

    use super::*;

    #[tokio::test]
    async fn a_slow_reader_is_served_and_a_stalled_one_frees_what_it_held() {
        let held = Arc::new(());
        let mut reply = WhileRead::new(stream::repeat(held.clone()).map(|_| Bytes::new()).boxed());
        for _ in 0..3 {
            reply.slot.lock().look();
            assert!(reply.next().await.unwrap().is_ok());
        }
        (0..2).for_each(|_| reply.slot.lock().look());
        assert_eq!(Arc::strong_count(&held), 1);
        assert!(reply.next().await.unwrap().is_err());
    }

    #[tokio::test]
    async fn a_quiet_watch_stays_open() {
        let mut reply = WhileRead::new(stream::pending().boxed());
        for _ in 0..4 {
            assert!(reply.next().now_or_never().is_none());
            reply.slot.lock().look();
        }
    }
}
