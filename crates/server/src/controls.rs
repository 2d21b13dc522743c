//! What a program in the same process can do with a running cluster, beside asking its API.

use std::sync::Arc;

use towtank_api::Api;
use towtank_api::rest::User;
use towtank_model::{ApiError, Duration, time};

use crate::Clock;
use crate::components::Components;
use crate::why::Why;

#[derive(Clone)]
pub struct Controls {
    pub(crate) api: Arc<Api>,
    pub(crate) clock: Clock,
    pub(crate) components: Components,
}

impl Controls {
    pub fn api(&self) -> &Arc<Api> {
        &self.api
    }

    /// Ends when the components have done all that is due, for every write acknowledged before the call.
    pub async fn settle(&self) {
        self.components.settled().await;
    }

    /// Stops at each deadline on the way, so that the components do what they would have done in that time.
    pub async fn advance(&self, span: Duration) {
        let end = time::after(self.clock.now(), span);
        while let Some(deadline) = self.components.settled().await.filter(|deadline| *deadline < end) {
            self.clock.skip_to(deadline);
        }
        self.clock.skip_to(end);
        self.settle().await;
    }

    /// What `towtank why` prints.
    pub async fn why(&self, namespace: &str, kind: &str, name: &str) -> Result<String, ApiError> {
        let why = Why { api: self.api.clone(), components: Some(self.components.clone()) };
        Ok(why.ask(&User::Admin, namespace, kind, name).await?.text)
    }
}
