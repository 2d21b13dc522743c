//! Create, update and patch: one loop, which starts again when it loses the commit.

use towtank_model::{ApiError, Object, Reason, Value, ownership};
use towtank_store::{CommitError, Operation};

use super::candidate::{Intent, candidate};
use super::commit::commit_error;
use super::delete::is_free_to_go;
use super::{Patch, scale};
use crate::admission::Action;
use crate::audit::Asked;
use crate::catalog::Served;
use crate::kinds::Surroundings;
use crate::{Api, Request, Target};

/// Only a run of bad luck in drawing names, or a storm of writers to one object, needs more than a few.
pub(super) const MOST_ATTEMPTS: u64 = 1_000;

/// The outcome of an update or a patch, either of which may create.
#[derive(Debug)]
pub struct Saved {
    pub object: Object,
    pub is_new: bool,
}

impl Api {
    /// The target's name is not looked at: the tree gives the name.
    pub async fn create(&self, request: &mut Request, target: &Target, tree: Value) -> Result<Object, ApiError> {
        Ok(self.save(request, target, Intent::Create(tree)).await?.object)
    }

    pub async fn update(&self, request: &mut Request, target: &Target, tree: Value) -> Result<Saved, ApiError> {
        self.save(request, target, Intent::Replace { tree, revision: None }).await
    }

    pub async fn patch(&self, request: &mut Request, target: &Target, patch: Patch) -> Result<Saved, ApiError> {
        self.save(request, target, Intent::Patch(patch)).await
    }

    /// Server-side apply.
    pub async fn apply(
        &self,
        request: &mut Request,
        target: &Target,
        config: Value,
        force: bool,
    ) -> Result<Saved, ApiError> {
        self.patch(request, target, Patch::Apply { config, force }).await
    }

    pub(super) async fn save(&self, request: &mut Request, target: &Target, intent: Intent) -> Result<Saved, ApiError> {
        let trail = self.begin_write(request, target, || intent.as_asked()).await?;
        let outcome = self.save_until_committed(request, target, intent).await;
        if let Ok(saved) = &outcome {
            self.establish(request, &saved.object).await?;
            self.follow_up(request, target, &saved.object).await?;
        }
        if let Some(trail) = trail {
            let reply = |saved: &Saved| (if saved.is_new { 201 } else { 200 }, saved.object.to_value());
            trail.end_write(request, outcome.as_ref().map(reply)).await;
        }
        outcome
    }

    pub(super) async fn save_until_committed(
        &self,
        request: &mut Request,
        target: &Target,
        intent: Intent,
    ) -> Result<Saved, ApiError> {
        let earlier_warnings = request.warnings.len();
        let mut attempt = 0;
        loop {
            request.warnings.truncate(earlier_warnings);
            attempt += 1;
            match self.try_save(request, target, &intent, attempt).await? {
                Ok(saved) => return Ok(saved),
                Err(lost) if attempt < MOST_ATTEMPTS && intent.is_worth_repeating(&lost) => {}
                Err(CommitError::Exists(key))
                    if self.store().get(&key).is_some_and(|other| other.meta().is_deleting()) =>
                {
                    let error = ApiError::already_exists(&key);
                    return Err(ApiError { message: format!("object is being deleted: {error}"), ..error });
                }
                Err(lost) => return Err(commit_error(lost)),
            }
        }
    }

    async fn try_save(
        &self,
        request: &mut Request,
        target: &Target,
        intent: &Intent,
        attempt: u64,
    ) -> Result<Result<Saved, CommitError>, ApiError> {
        let stored = match intent {
            Intent::Create(_) => None,
            _ => self.store().get(&target.key),
        };
        let current = match &stored {
            Some(stored) => Some(self.present(&target.served, stored).await?),
            None => None,
        };
        let seed = request.seed.with(target.key.resource.as_str()).with_number(attempt);
        let surroundings = self.surroundings(request, seed);
        let mut tree = match (target.subresource, &current) {
            ("scale", Some(parent)) => scale::rescaled(request, target, intent, parent, surroundings.now)?,
            (_, current) => match self.converter(&target.served) {
                Some(converter) => {
                    Box::pin(self.candidate_across_versions(
                        converter,
                        (request, target, intent),
                        current.as_ref(),
                        surroundings.now,
                    ))
                    .await?
                }
                None => candidate(request, target, intent, current.as_ref(), surroundings.now, &*target.served)?,
            },
        };
        let is_new = current.is_none();
        let mut operation = match stored.zip(current) {
            None => {
                if !matches!(intent, Intent::Create(_)) {
                    // An update or an apply that finds no object takes this right beside its own.
                    let asked = target.served.resource.key(&target.key.namespace, &target.key.name);
                    self.require(&request.user, "create", &asked)?;
                }
                let key = self.prepare_create(request, target, &mut tree, &surroundings).await?;
                // It is the storage that refuses this, so validation comes first and a dry run never gets there.
                if intent.creates_with_version() && !request.is_dry_run {
                    let message = "resourceVersion should not be set on objects to be created";
                    return Err(ApiError::new(Reason::Unknown, message));
                }
                Operation::Create { key, tree }
            }
            Some((stored, current)) => {
                self.prepare_update(request, target, &mut tree, &current, &surroundings).await?;
                if ownership::same_but_for_times(current.tree(), &tree) {
                    if !self.needs_rewriting(&target.served, &stored) {
                        return Ok(Ok(Saved { object: target.shown(current)?, is_new }));
                    }
                    tree = current.tree().clone();
                }
                if is_free_to_go(&target.served, &tree) {
                    // The reply shows the update, though it is never stored.
                    let object = target.shown(Object::new(target.key.clone(), stored.revision(), tree))?;
                    return Ok(self.remove(request, &target.served, stored).await?.map(|_| Saved { object, is_new }));
                }
                Operation::Update { current: stored, tree }
            }
        };
        if let (Intent::Patch(Patch::Apply { .. }), Operation::Create { tree, .. } | Operation::Update { tree, .. }) =
            (intent, &mut operation)
        {
            target.served.rules.prune(tree).map_err(|cause| ApiError::new(Reason::Unknown, cause))?;
        }
        let charges = self.charges(target, &operation, &surroundings)?;
        match self.commit_with(request, &target.served, operation, charges).await? {
            Ok(object) => {
                Ok(Ok(Saved { object: target.shown(self.converted(&target.served, object).await?)?, is_new }))
            }
            Err(lost) => Ok(Err(lost)),
        }
    }

    /// Kubernetes skips an update only if the stored bytes would stay the same, and reading may have changed them.
    fn needs_rewriting(&self, served: &Served, stored: &Object) -> bool {
        served.is_outdated(stored)
            || served.rules.owes_defaults_to_reading(stored.tree()) && self.store().is_new(stored)
    }

    /// The updates of quotas that must be committed with a write.
    fn charges(&self, target: &Target, write: &Operation, around: &Surroundings) -> Result<Vec<Operation>, ApiError> {
        let (action, tree) = match write {
            Operation::Create { tree, .. } => (Action::Create, tree),
            Operation::Update { current, tree } => (Action::Update { old: current.tree(), part: target.part() }, tree),
            Operation::Delete { .. } => return Ok(Vec::new()),
        };
        self.config.admission.charges(&self.attributes(target, write.key(), action, around), tree)
    }
}

impl Patch {
    pub(crate) fn into_body(self) -> Value {
        let (Patch::Json(body) | Patch::Merge(body) | Patch::Strategic(body) | Patch::Apply { config: body, .. }) =
            self;
        body
    }
}

impl Intent {
    fn as_asked(&self) -> Asked {
        match self {
            Intent::Create(tree) => Asked::Create(tree.clone()),
            Intent::Replace { tree, revision } => {
                let mut tree = tree.clone();
                if let Some(revision) = revision {
                    tree["metadata"].set("resourceVersion", revision.to_string());
                }
                Asked::Update(tree)
            }
            Intent::Patch(patch) => Asked::Patch(patch.clone().into_body()),
        }
    }

    fn creates_with_version(&self) -> bool {
        let Intent::Create(tree) = self else { return false };
        tree["metadata"]["resourceVersion"].text().parse().is_ok_and(|version: u64| version != 0)
    }

    fn is_worth_repeating(&self, lost: &CommitError) -> bool {
        match (lost, self) {
            (CommitError::Unavailable(_), _) => false,
            (CommitError::Exists(_), Intent::Create(tree)) => tree["metadata"]["name"].is_zero(),
            _ => true,
        }
    }
}
