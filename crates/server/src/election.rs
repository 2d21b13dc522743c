//! Picks the one replica that runs the components. A Lease says whose turn it is; safety does not rest on its times, as
//! etcd refuses the writes of a term that has ended.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use towtank_api::{Api, Request};
use towtank_durable::{Etcd, Term};
use towtank_model::{ApiError, Key, Object, Reason, Resource, Revision, Seed, Value, value};

use crate::components::Components;
use crate::server::Stop;

/// How many times in a Lease's duration each replica looks at it, and its holder renews it.
const ROUNDS: u32 = 8;

fn lease_key() -> Key {
    Resource::new("leases", "coordination.k8s.io").key("kube-system", "towtank")
}

fn holder(lease: &Object) -> &str {
    lease.tree()["spec"]["holderIdentity"].text()
}

/// What a replica answers when it is asked for the components and does not run them.
pub(crate) fn standing_by(api: &Api) -> ApiError {
    let lease = api.store().get(&lease_key());
    let advice = match lease.as_ref().and_then(|lease| holder(lease).split_once('_')) {
        Some((address, _)) => format!("ask the one at https://{address}"),
        None => "one is about to be elected".into(),
    };
    ApiError::new(Reason::ServiceUnavailable, format!("this replica does not run the components: {advice}"))
}

pub(crate) struct Candidate {
    pub api: Arc<Api>,
    pub etcd: Arc<Etcd>,
    pub components: Components,
    /// Makes the API through which the components write in a term.
    pub api_for: Box<dyn Fn(Term) -> Api + Send + Sync>,
    /// `ADDRESS_NONCE`, so that a restart at the same address is another candidate.
    pub identity: String,
    pub duration: Duration,
    pub seed: Seed,
}

#[derive(Default)]
pub(crate) struct Standing {
    leads: bool,
    /// The Lease's last revision, and when this replica first saw it. Other machines' clocks play no part.
    seen: Option<(Revision, Instant)>,
}

impl Candidate {
    pub async fn run(self, mut standing: Standing, mut stop: Stop) {
        loop {
            tokio::select! {
                () = stop.asked() => return self.resign().await,
                () = sleep(self.duration / ROUNDS) => self.round(&mut standing).await,
            }
        }
    }

    pub async fn round(&self, standing: &mut Standing) {
        if let Err(error) = self.try_round(standing).await {
            tracing::debug!(logger = "election", "{error}");
        }
    }

    async fn try_round(&self, standing: &mut Standing) -> Result<(), ApiError> {
        let lease = self.api.store().get(&lease_key());
        let is_own = lease.as_ref().is_some_and(|lease| holder(lease) == self.identity);
        if standing.leads && !is_own {
            tracing::warn!(logger = "election", "this replica has lost the Lease, and stops the components");
            standing.leads = false;
            self.components.stand_by().await;
        }
        if !is_own && lease.as_ref().is_some_and(|lease| !standing.is_free(lease)) {
            return Ok(());
        }
        let lease = self.write(lease, &self.identity).await?;
        if !standing.leads
            && let Some(term) = self.etcd.begin_term(&lease).await.map_err(ApiError::internal)?
        {
            tracing::info!(logger = "election", "this replica now runs the components");
            standing.leads = true;
            self.components.lead(Arc::new((self.api_for)(term))).await;
            // The last holder may have died in the middle of such work.
            self.api.resume_definitions().await?;
        }
        Ok(())
    }

    /// Spares the others the wait.
    async fn resign(&self) {
        if let Some(lease) = self.api.store().get(&lease_key()).filter(|lease| holder(lease) == self.identity) {
            self.components.stand_by().await;
            drop(self.write(Some(lease), "").await);
        }
    }

    /// Fails if the Lease has changed since `current`.
    async fn write(&self, current: Option<Object>, new_holder: &str) -> Result<Object, ApiError> {
        let now = self.api.now();
        let (target, time) = (self.api.target(lease_key())?, format!("{now:.6}"));
        let mut tree = current
            .as_ref()
            .map_or_else(|| value!({"metadata": {"name": &target.key.name}}), |lease| lease.tree().clone());
        let spec: &mut Value = &mut tree["spec"];
        if !new_holder.is_empty() && spec["holderIdentity"] != new_holder {
            spec.set("acquireTime", time.as_str());
            spec.set("leaseTransitions", spec["leaseTransitions"].as_int().map_or(0, |count| count + 1));
        }
        spec.set("holderIdentity", new_holder);
        spec.set("renewTime", time);
        spec.set("leaseDurationSeconds", self.duration.as_secs_f64().ceil() as i64);
        let request = &mut Request::by_component("towtank", self.seed.with_number(now.as_microsecond().unsigned_abs()));
        let Some(current) = current else { return self.api.create(request, &target, tree).await };
        tree["metadata"].set("resourceVersion", current.revision().to_string());
        Ok(self.api.update(request, &target, tree).await?.object)
    }
}

impl Standing {
    fn is_free(&mut self, lease: &Object) -> bool {
        let since = self.seen.filter(|(seen, _)| *seen == lease.revision()).map_or_else(Instant::now, |(_, at)| at);
        self.seen = Some((lease.revision(), since));
        let seconds = lease.tree()["spec"]["leaseDurationSeconds"].as_int().unwrap_or(0);
        holder(lease).is_empty() || since.elapsed().as_secs() >= seconds.unsigned_abs()
    }
}
