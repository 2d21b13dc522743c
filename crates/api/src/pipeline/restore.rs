//! Puts back an object that a cluster once accepted, as a backup would.

use towtank_model::{ApiError, Key, Object, Value, names};
use towtank_store::{CommitError, Operation};

use super::candidate::{stray_fields, undecodable};
use super::commit::commit_error;
use super::preconditions::check_identity;
use crate::{Api, Request, Target};

impl Api {
    /// Keeps the UID, times, placement and status, and replaces any object of the same name. There is no admission and
    /// no validation, as the object may be older than today's rules; types are checked and defaults filled in.
    pub async fn restore(&self, request: &mut Request, target: &Target, tree: Value) -> Result<Object, ApiError> {
        let create = Operation::Create { key: target.key.clone(), tree: self.restorable(request, target, tree)? };
        // An object never changes its UID, so a namesake goes first.
        self.discard(request, &target.key).await?;
        let restored = self.commit(request, &target.served, create).await?.map_err(commit_error)?;
        self.establish(request, &restored).await?;
        Ok(restored)
    }

    /// The same for a later state of an object, which `revise` makes from the present one. Watchers see one change, or
    /// none if nothing differs or the object is gone.
    pub async fn restore_over(
        &self,
        request: &mut Request,
        target: &Target,
        revise: impl Fn(&Object) -> Value,
    ) -> Result<(), ApiError> {
        while let Some(current) = self.store().get(&target.key) {
            let mut tree = revise(&current);
            for field in ["uid", "creationTimestamp"] {
                tree.edit("metadata", |metadata| metadata.set(field, &current.meta().0[field]));
            }
            let tree = self.restorable(request, target, tree)?;
            if tree == *current.tree() {
                break;
            }
            match self.commit(request, &target.served, Operation::Update { current, tree }).await? {
                Err(CommitError::Stale(_)) => {}
                outcome => return outcome.map(drop).map_err(commit_error),
            }
        }
        Ok(())
    }

    /// Removes an object at once, whatever its finalizers and grace period.
    pub async fn discard(&self, request: &Request, key: &Key) -> Result<(), ApiError> {
        while let Some(current) = self.store().get(key) {
            // A custom kind may have no served version left.
            let Ok(target) = self.target(key.clone()) else { return self.expire(&current).await };
            let last = current.tree().clone();
            match self.commit(request, &target.served, Operation::Delete { current, last }).await? {
                Err(CommitError::Stale(_)) => {}
                outcome => return outcome.map(drop).map_err(commit_error),
            }
        }
        Ok(())
    }

    fn restorable(&self, request: &mut Request, target: &Target, mut tree: Value) -> Result<Value, ApiError> {
        let served = &target.served;
        let unknown =
            target.conform(&mut tree, &Value::Null).map_err(|error| undecodable(target, &error.to_string()))?;
        request
            .validate_fields(stray_fields("unknown", &unknown).collect())
            .map_err(|cause| undecodable(target, &cause))?;
        check_identity(target, &mut tree, false)?;
        if target.key.name.is_empty() || !names::path_segment(&target.key.name).is_empty() {
            return Err(ApiError::bad_request(format!("{:?} cannot be an object's name", target.key.name)));
        }
        served.rules.set_defaults(&mut tree, None);
        let metadata = &mut tree["metadata"];
        metadata.remove("resourceVersion");
        metadata.remove("selfLink");
        if metadata["uid"].is_null() {
            metadata.set("uid", request.seed.with(&target.key.to_string()).uid());
        }
        if metadata["creationTimestamp"].is_null() {
            metadata.set("creationTimestamp", self.now());
        }
        Ok(tree)
    }
}
