//! All of a Pod's attempts that are still kept.

use super::{Attempt, Records};

impl Records {
    /// The oldest first, each with its number among all the Pod's attempts.
    pub fn kept_attempts(&self, uid: &str) -> Vec<(u32, &Attempt)> {
        let Some(history) = self.history(uid) else { return Vec::new() };
        let first = history.attempts.saturating_sub(history.kept.len() as u32) + 1;
        (first..).zip(history.kept.iter().map(|serial| &self.attempts[serial].1)).collect()
    }
}
