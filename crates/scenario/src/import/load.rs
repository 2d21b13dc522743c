//! Writes an import's objects through the API.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use towtank_api::webhook::{self, INERT_ANNOTATION};
use towtank_api::{Api, Request, Target};
use towtank_model::{ApiError, Key, Object, Reason, Seed, Value};

use super::resolve::{Resolved, dropped_field, resolve};
use super::{Entry, Import, Summary, order};
use crate::Problem;
use crate::writing::{MANAGER, merging};

pub struct Loader<'a> {
    pub api: &'a Api,
    pub summary: Summary,
    /// The exports that are in the cluster now.
    pub restored: Vec<Object>,
    pub seed: Seed,
    /// `None` if none are to be made.
    pub stand_ins: Option<FxHashSet<Key>>,
    pub counted: FxHashSet<Key>,
}

impl Import {
    /// `namespace` is for the objects that name none.
    pub(crate) async fn load_seeded(self, api: &Api, seed: Seed, namespace: &str) -> Result<Summary, Problem> {
        let mut loader = Loader::new(api, self.summary, seed);
        loader.stand_ins = self.wants_stand_ins.then(FxHashSet::default);
        for config in &self.scheduler_configs {
            loader
                .summary
                .skipped
                .add("a snapshot's schedulerConfig, as the scheduler is configured elsewhere", config);
        }
        // Only when the definitions are in does the catalog know their kinds.
        let (definitions, others) =
            self.entries.into_iter().partition(|entry| entry.kind() == "CustomResourceDefinition");
        loader.load_all(definitions, namespace).await?;
        loader.load_all(others, namespace).await?;
        loader.complete_exports().await;
        Ok(loader.summary)
    }
}

impl<'a> Loader<'a> {
    pub fn new(api: &'a Api, summary: Summary, seed: Seed) -> Loader<'a> {
        Loader { api, summary, restored: Vec::new(), stand_ins: None, seed, counted: FxHashSet::default() }
    }

    async fn load_all(&mut self, entries: Vec<Entry>, namespace: &str) -> Result<(), Problem> {
        let catalog = self.api.catalog();
        let mut objects = Vec::new();
        for entry in entries {
            objects.extend(resolve(entry, &catalog, namespace, &mut self.summary)?);
        }
        if self.stand_ins.is_some() {
            self.add_stand_ins(&mut objects);
        }
        for object in order::sorted(objects, &mut self.summary) {
            self.load_one(object).await?;
        }
        Ok(())
    }

    pub async fn load_one(&mut self, mut object: Resolved) -> Result<(), Problem> {
        self.mark_absent_owners(&mut object);
        self.make_webhooks_inert(&mut object.entry);
        if !object.entry.is_export() {
            return self.apply(&object).await;
        }
        self.mark_lost_nodes(&mut object);
        if let Err(error) = self.restore(&object).await {
            self.summary.skipped.add(error.message, &object.entry);
        }
        Ok(())
    }

    /// The programs behind them do not run here, and a webhook that cannot be reached would refuse the rest.
    pub fn make_webhooks_inert(&mut self, entry: &mut Entry) {
        if webhook::calls_webhooks(&entry.tree) {
            entry.tree["metadata"]["annotations"].set(INERT_ANNOTATION, "true");
            self.summary.changed.add(format!("its webhooks are not called, as {INERT_ANNOTATION} says"), &*entry);
        }
    }

    /// UIDs and generated names derive from the object, so adding another to a file changes none of them.
    pub fn request(&self, key: &Key) -> Request {
        let unnamed = if key.name.is_empty() { self.counted.len() as u64 } else { 0 };
        Request::new(MANAGER, self.seed.with(&key.to_string()).with_number(unnamed))
    }

    async fn restore(&mut self, Resolved { entry, target }: &Resolved) -> Result<(), ApiError> {
        self.make_namespace(&target.key.namespace).await?;
        let mut request = self.request(&target.key);
        let object = self.api.restore(&mut request, target, entry.tree.clone()).await?;
        self.count(&object, entry, request.warnings);
        self.restored.push(object);
        Ok(())
    }

    async fn apply(&mut self, Resolved { entry, target }: &Resolved) -> Result<(), Problem> {
        let namespace = &target.key.namespace;
        self.make_namespace(namespace).await.map_err(|error| entry.problem("metadata.namespace", error))?;
        if entry.kind() == "Pod" {
            self.make_default_account(namespace).await.map_err(|error| refusal(entry, &error))?;
        }
        let mut request = self.request(&target.key);
        let object =
            write(self.api, &mut request, target, &entry.tree).await.map_err(|error| refusal(entry, &error))?;
        self.count(&object, entry, request.warnings);
        Ok(())
    }

    fn count(&mut self, object: &Object, entry: &Entry, warnings: Vec<String>) {
        if self.stand_ins.as_ref().is_some_and(|keys| keys.contains(object.key())) {
            return self.summary.stand_ins.push(entry.to_string());
        }
        if self.counted.insert(object.key().clone()) {
            *self.summary.loaded.entry(entry.kind().into()).or_default() += 1;
        } else {
            self.summary.changed.add("given again, and applied over the earlier", entry);
        }
        let mut dropped = BTreeSet::new();
        for warning in warnings {
            match warning.strip_prefix("unknown field ") {
                Some(path) => dropped.extend([dropped_field(entry.kind(), path.trim_matches('"'))]),
                None => self.summary.warnings.add(warning, entry),
            }
        }
        dropped.into_iter().for_each(|reason| self.summary.changed.add(reason, entry));
    }
}

/// Server-side apply needs a name, and cannot read some lists that `kubectl apply` takes, such as two variables of one
/// name. Those manifests are created or merged, as kubectl would.
async fn write(api: &Api, request: &mut Request, target: &Target, manifest: &Value) -> Result<Object, ApiError> {
    if !target.key.name.is_empty() {
        match api.apply(request, target, manifest.clone(), true).await {
            Err(error) if error.reason == Reason::Unknown => request.warnings.clear(),
            outcome => return Ok(outcome?.object),
        }
    }
    match api.store().get(&target.key) {
        Some(_) => Ok(api.patch(request, target, merging(target, manifest.clone())).await?.object),
        None => api.create(request, target, manifest.clone()).await,
    }
}

/// Points at the first field that the API names.
fn refusal(entry: &Entry, error: &ApiError) -> Problem {
    entry.problem(error.details["causes"][0]["field"].text(), error)
}
