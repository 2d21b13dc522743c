//! Reads a `KubeSchedulerConfiguration` into [`Settings`].

mod arguments;
mod built_in;
mod extenders;
mod node_affinity;
mod points;
mod profiles;
mod registry;
mod setting;

pub(crate) use built_in::BUILT_IN;
pub use registry::{Plugin, Registry};
pub use setting::{ConfigError, Setting};
use towtank_model::views::DEFAULT_SCHEDULER;
use towtank_model::{Duration, Value, value};

use crate::{Backoff, Settings};

const API_VERSION: &str = "kubescheduler.config.k8s.io/v1";

const FIELDS: &str = "apiVersion kind profiles percentageOfNodesToScore podInitialBackoffSeconds podMaxBackoffSeconds \
    extenders clientConnection leaderElection parallelism enableProfiling enableContentionProfiling delayCacheUntilActive";

pub(crate) fn default_config() -> Value {
    let profiles = vec![value!({"schedulerName": DEFAULT_SCHEDULER})];
    value!({"apiVersion": API_VERSION, "kind": "KubeSchedulerConfiguration", "profiles": profiles})
}

impl Settings {
    /// Reads a `KubeSchedulerConfiguration` that names only kube-scheduler's own plugins.
    pub fn from_config(config: &Value) -> Result<Settings, ConfigError> {
        Registry::default().read(config)
    }
}

impl Registry {
    /// Reads a `KubeSchedulerConfiguration` that may name any of these plugins.
    pub fn read(&self, config: &Value) -> Result<Settings, ConfigError> {
        let config = Setting::root(config);
        config.get("kind").must_be("KubeSchedulerConfiguration")?;
        config.get("apiVersion").must_be(API_VERSION)?;
        config.allow_only(FIELDS)?;
        check_process_settings(&config)?;
        let extenders = extenders::read(&config.get("extenders"))?;
        let percentage = config.get("percentageOfNodesToScore").number_or(0, 0..=100)?;
        let mut profiles = profiles::read(&config.get("profiles"), percentage, self)?;
        if let Some(amended) = extenders::with_ignored_resources(config.value, &extenders) {
            profiles = profiles::read(&Setting::root(&amended).get("profiles"), percentage, self)?;
        }
        Ok(Settings {
            profiles,
            extenders,
            backoff: read_backoff(&config)?,
            config: config.value.clone(),
            ..Settings::default()
        })
    }
}

/// These say how kube-scheduler's process runs, and change no decision.
fn check_process_settings(config: &Setting) -> Result<(), ConfigError> {
    config.get("clientConnection").allow_only("kubeconfig acceptContentTypes contentType qps burst")?;
    let election = "leaderElect leaseDuration renewDeadline retryPeriod resourceLock resourceName resourceNamespace";
    config.get("leaderElection").allow_only(election)?;
    config.get("parallelism").number_or(1, 1..=setting::MOST)?;
    let flags = ["enableProfiling", "enableContentionProfiling", "delayCacheUntilActive"];
    flags.iter().try_for_each(|flag| config.get(flag).flag().map(drop))
}

fn read_backoff(config: &Setting) -> Result<Backoff, ConfigError> {
    let seconds = |field, default: Duration| {
        config.get(field).number_or(default.as_secs(), 1..=setting::MOST).map(Duration::from_secs)
    };
    let initial = seconds("podInitialBackoffSeconds", Backoff::default().initial)?;
    let longest = seconds("podMaxBackoffSeconds", Backoff::default().longest)?;
    if longest < initial {
        let cause = format!("is {}, and must be at least podInitialBackoffSeconds", longest.as_secs());
        return Err(config.get("podMaxBackoffSeconds").invalid(cause));
    }
    Ok(Backoff { initial, longest })
}
