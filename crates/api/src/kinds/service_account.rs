//! ServiceAccounts.

use towtank_model::{ApiError, Part, Value};

use super::defaults::Defaults;
use super::{Rules, Surroundings};

pub(super) struct ServiceAccounts;

impl Rules for ServiceAccounts {
    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        tree.edit_each("secrets", |secret| secret.entries_mut().retain(|key, _| key == "name"));
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, _: &Value, _: Part, around: &Surroundings) -> Result<(), ApiError> {
        self.prepare_create(tree, around)
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }
}

const ENFORCE_ANNOTATION: &str = "kubernetes.io/enforce-mountable-secrets";

/// Whether the account's Pods may use only the Secrets that it lists.
pub(crate) fn enforces_mountable_secrets(account: &Value) -> bool {
    matches!(account["metadata"]["annotations"][ENFORCE_ANNOTATION].text(), "1" | "t" | "T" | "true" | "True" | "TRUE")
}
