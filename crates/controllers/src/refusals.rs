//! What the API last refused, for controllers that report it in a status.

use rustc_hash::FxHashMap;
use towtank_model::{ApiError, Key, Object, Reason, Write};

/// A refusal drops the rest of its step, so a status that reports one must be the first write of the next step.
#[derive(Default)]
pub struct Refusals(FxHashMap<Key, String>);

impl Refusals {
    /// Keeps under `key` why a creation or a deletion failed, until one succeeds. A lost race is no failure.
    pub fn record(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        match (write, outcome) {
            (Write::Update { .. } | Write::Bind { .. }, _) => {}
            (_, Err(error)) if !matches!(error.reason, Reason::NotFound | Reason::Conflict | Reason::AlreadyExists) => {
                self.0.insert(key.clone(), error.message.clone());
            }
            _ => self.forget(key),
        }
    }

    pub fn get(&self, key: &Key) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn forget(&mut self, key: &Key) {
        self.0.remove(key);
    }
}
