//! The store's one lock.

use parking_lot::{Mutex, MutexGuard};

use crate::Store;
use crate::store::State;

pub(crate) struct Lock {
    state: Mutex<State>,
    pause: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Lock {
    pub fn new(state: State) -> Lock {
        Lock { state: Mutex::new(state), pause: None }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.pause.iter().for_each(|pause| pause());
        self.state.lock()
    }
}

impl Store {
    /// Calls `pause` before each use of the lock. That is where threads meet, so a test can choose their order there.
    #[must_use]
    pub fn pausing(mut self, pause: impl Fn() + Send + Sync + 'static) -> Store {
        self.state.pause = Some(Box::new(pause));
        self
    }
}
