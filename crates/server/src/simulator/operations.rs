//! Configure, reset, export and import. Whatever changes the cluster runs while the components are stopped, so they
//! never see it half done, and they start again from the store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Waker;

use parking_lot::Mutex;
use towtank_api::{Api, Request, Target};
use towtank_engine::Selection;
use towtank_model::{ApiError, Key, Object, Reason, Seed, Value};
use towtank_scenario::{Import, Problem, Snapshot, Summary};
use towtank_scheduler::Settings;
use towtank_store::Feed;

use crate::components::Components;

pub(crate) struct Simulator {
    pub api: Arc<Api>,
    components: Components,
    seed: Seed,
    selection: Mutex<Selection>,
    /// `None` if the cluster follows another.
    start: Option<Start>,
}

/// The cluster before any component had acted.
struct Start {
    objects: Vec<Object>,
    selection: Selection,
}

/// Oldest first, so that a definition comes before its custom objects.
fn all_objects(api: &Api) -> Vec<Object> {
    Feed::new(api.store().clone()).read(Waker::noop()).iter().map(|added| added.object().clone()).collect()
}

fn refusal(problem: Problem) -> ApiError {
    ApiError::bad_request(problem.to_string())
}

impl Simulator {
    /// A reset returns to what the store holds now.
    pub fn new(api: Arc<Api>, components: Components, selection: &Selection, seed: Seed, follows: bool) -> Simulator {
        let start = (!follows).then(|| Start { objects: all_objects(&api), selection: selection.clone() });
        Simulator { api, components, seed, selection: Mutex::new(selection.clone()), start }
    }

    fn settings(&self) -> Result<Settings, ApiError> {
        let settings = self.selection.lock().scheduler_settings();
        settings.ok_or_else(|| ApiError::bad_request("the component \"scheduler\" is off, and has no configuration"))
    }

    pub fn configuration(&self) -> Result<Value, ApiError> {
        Ok(self.settings()?.config)
    }

    /// Replaces `profiles` and `extenders`, and any other field that is given.
    pub async fn configure(self: Arc<Self>, given: &Value) -> Result<(), ApiError> {
        let fields = given.as_map().ok_or_else(|| ApiError::bad_request("expected a KubeSchedulerConfiguration"))?;
        let mut config = self.configuration()?;
        config.entries_mut().retain(|field, _| !matches!(field, "profiles" | "extenders"));
        fields.iter().filter(|(_, value)| !value.is_null()).for_each(|(field, value)| config.set(field, value));
        let settings = Settings::from_config(&config).map_err(|error| ApiError::bad_request(error.to_string()))?;
        self.adopt(settings).await
    }

    /// Replaces the whole configuration.
    pub async fn adopt(self: Arc<Self>, settings: Settings) -> Result<(), ApiError> {
        self.clone().while_stopped(async move { self.choose(settings) }).await
    }

    /// What no configuration says stays as it is.
    fn choose(&self, settings: Settings) -> Result<(), ApiError> {
        let Settings { annotates, record_bytes, .. } = self.settings()?;
        let mut selection = self.selection.lock();
        *selection = selection.clone().with_scheduler(Settings { annotates, record_bytes, ..settings });
        Ok(())
    }

    pub fn export(&self) -> Snapshot {
        Snapshot::of(self.api.store(), self.configuration().unwrap_or_default())
    }

    /// Deletes nothing. Objects before a refused one stay, and the configuration is then left as it was.
    pub async fn import(self: Arc<Self>, snapshot: &[u8]) -> Result<Summary, ApiError> {
        let mut import = Import::of_snapshot("snapshot", snapshot).map_err(refusal)?;
        let settings = if self.settings().is_ok() { import.take_scheduler_config().map_err(refusal)? } else { None };
        let this = self.clone();
        let load = async move {
            let summary = import.load(&this.api).await.map_err(refusal)?;
            settings.map(|settings| this.choose(settings)).transpose()?;
            Ok(summary)
        };
        self.while_stopped(load).await
    }

    pub async fn reset(self: Arc<Self>) -> Result<(), ApiError> {
        if self.start.is_none() {
            return Err(ApiError::new(Reason::Conflict, "a cluster that follows another cannot be reset"));
        }
        self.clone().while_stopped(async move { self.return_to_start().await }).await
    }

    async fn return_to_start(&self) -> Result<(), ApiError> {
        let (Some(start), api) = (&self.start, &self.api) else { return Ok(()) };
        *self.selection.lock() = start.selection.clone();
        let mut request = Request::new("towtank", self.seed);
        let wanted: BTreeMap<&Key, &Value> = start.objects.iter().map(|object| (object.key(), object.tree())).collect();
        for object in all_objects(api).iter().rev().filter(|object| wanted.get(object.key()) != Some(&object.tree())) {
            api.discard(&request, object.key()).await?;
        }
        for object in start.objects.iter().filter(|object| api.store().get(object.key()).is_none()) {
            let tree = object.tree();
            let target = match api.catalog().by_kind(tree["apiVersion"].text(), tree["kind"].text()) {
                Some(served) => Target::new(served, object.namespace(), object.name()),
                None => api.target(object.key().clone())?,
            };
            api.restore(&mut request, &target, tree.clone()).await?;
        }
        Ok(())
    }

    async fn while_stopped<T: Send + 'static>(
        self: Arc<Self>,
        work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
    ) -> Result<T, ApiError> {
        let components = self.components.clone();
        components.require_here()?;
        let meanwhile = async move {
            let outcome = work.await;
            let selection = self.selection.lock().clone();
            (selection, outcome)
        };
        components.restart(meanwhile).await.unwrap_or_else(|| Err(ApiError::internal("the cluster has stopped")))
    }
}
