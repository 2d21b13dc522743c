//! The validating phase: policies, and then webhooks, which are called all at once.

use futures_util::future::join_all;
use towtank_model::ApiError;

use super::{Inquiry, each_hook};
use crate::Request;

impl Inquiry<'_> {
    /// Of several refusals, that of the first webhook in order is returned, whichever answered first.
    pub async fn validate(&self, request: &mut Request) -> Result<(), ApiError> {
        self.apply_policies(request).await?;
        let (mut concerned, mut calls) = (Vec::new(), Vec::new());
        for hook in each_hook(&self.configured.validating) {
            concerned.extend(hook.view(self, request).await?.map(|seen| (hook, seen)));
        }
        for (hook, seen) in &concerned {
            calls.push(hook.call(self, seen, request.seed));
        }
        let mut outcome = Ok(());
        for (index, response) in join_all(calls).await.into_iter().enumerate() {
            let hook = concerned[index].0;
            let heeded = response.and_then(|response| {
                hook.check_patch(&response, false)?;
                hook.heed(&response, request)
            });
            let place = || format!("validating.webhook.admission.k8s.io/round_0_index_{index}");
            outcome = outcome.and(heeded.or_else(|trouble| hook.settle(trouble, &place(), request)));
        }
        outcome
    }
}
