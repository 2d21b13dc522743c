//! Reads the body of a request to a Pod's `eviction` subresource.

use towtank_model::{ApiError, Cause, Value};

use super::body::conform_posted;
use super::options::read_delete_options;
use crate::pipeline::check_identity;
use crate::{Api, Request, Target};

impl Api {
    pub(super) async fn post_eviction(
        &self,
        request: &mut Request,
        target: &Target,
        mut eviction: Value,
    ) -> Result<(), ApiError> {
        // The older version has the same fields, and is still accepted here.
        if eviction["apiVersion"] == "policy/v1beta1" {
            eviction.set("apiVersion", "policy/v1");
        }
        conform_posted(request, target, &mut eviction)?;
        if eviction["metadata"]["name"] != target.key.name.as_str() {
            return Err(ApiError::bad_request("name in URL does not match name in Eviction object"));
        }
        check_identity(target, &mut eviction, false)?;
        refuse_unsafe_deletion(&eviction)?;

        let is_dry_run = request.is_dry_run;
        let options = read_delete_options(&eviction["deleteOptions"], request)?;
        request.is_dry_run |= is_dry_run;
        self.evict(request, target, &options).await.map(drop)
    }
}

fn refuse_unsafe_deletion(eviction: &Value) -> Result<(), ApiError> {
    const OPTION: &str = "ignoreStoreReadErrorWithClusterBreakingPotential";
    if eviction["deleteOptions"][OPTION].is_zero() {
        return Ok(());
    }
    let message = "Invalid value: true: can not be set for pod eviction, try after removing the option".into();
    let cause = Cause { reason: "FieldValueInvalid", message, field: format!("deleteOptions.{OPTION}") };
    Err(ApiError::invalid("policy", "Eviction", eviction["metadata"]["name"].text(), &[cause]))
}
