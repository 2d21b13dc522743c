//! Puts back an object that a cluster once accepted, as a backup would.

use towtank_model::schema::conform;
use towtank_model::{ApiError, Object, Value, names};
use towtank_store::Operation;

use super::candidate::{check_identity, report_stray_fields, undecodable};
use super::commit::commit_error;
use crate::{Api, Request, Target};

impl Api {
    /// Keeps the UID, times, placement and status, and replaces any object of the same name. There is no admission and
    /// no validation, as the object may be older than today's rules; types are checked and defaults filled in.
    pub async fn restore(&self, request: &mut Request, target: &Target, mut tree: Value) -> Result<Object, ApiError> {
        let served = &target.served;
        let unknown =
            conform(&mut tree, &served.ty, &Value::Null).map_err(|error| undecodable(target, &error.to_string()))?;
        report_stray_fields(request, "unknown", &unknown).map_err(|cause| undecodable(target, &cause))?;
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

        // An object never changes its UID, so a namesake goes first.
        if let Some(current) = self.store().get(&target.key) {
            let last = current.tree().clone();
            self.commit(request, served, Operation::Delete { current, last }).await?.map_err(commit_error)?;
        }
        self.commit(request, served, Operation::Create { key: target.key.clone(), tree }).await?.map_err(commit_error)
    }
}
