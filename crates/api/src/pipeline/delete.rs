//! Deletion: grace periods, finalizers and propagation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::join_all;
use towtank_model::views::Meta;
use towtank_model::{ApiError, Duration, Object, Propagation, Revision, Str, Timestamp, Value, time, value};
use towtank_store::{CommitError, Operation};

use super::commit::commit_error;
use super::prepare::raise_generation;
use super::save::MOST_ATTEMPTS;
use super::{ListOptions, Page};
use crate::admission::{Action, Subject};
use crate::audit::{Asked, Writer};
use crate::catalog::Served;
use crate::request::Sweep;
use crate::{Api, Request, Target};

#[derive(Clone, Debug, Default)]
pub struct DeleteOptions {
    pub grace_seconds: Option<i64>,
    pub propagation: Option<Propagation>,
    /// Preconditions.
    pub uid: Option<Str>,
    pub revision: Option<Revision>,
}

impl DeleteOptions {
    /// A client's own words, or else what a component would have sent.
    fn as_stated_in(&self, request: &Request) -> Value {
        let mut stated = if request.options.is_null() { self.to_value() } else { request.options.clone() };
        stated.edit("preconditions", |conditions| conditions.entries_mut().retain(|_, wanted| !wanted.is_null()));
        stated.entries_mut().retain(|_, option| matches!(option, Value::Int(_) | Value::Bool(_)) || !option.is_zero());
        stated
    }

    fn to_value(&self) -> Value {
        let mut options = value!({});
        options.set("gracePeriodSeconds", self.grace_seconds);
        options.set("propagationPolicy", self.propagation.map(|policy| format!("{policy:?}")));
        options.edit("preconditions", |preconditions| {
            preconditions.set("uid", self.uid.clone());
            preconditions.set("resourceVersion", self.revision.map(|revision| revision.to_string()));
        });
        options
    }
}

#[derive(Debug)]
pub struct Deleted {
    pub object: Object,
    /// Otherwise it waits for its grace period or its finalizers.
    pub is_gone: bool,
}

impl Api {
    pub async fn delete(
        &self,
        request: &mut Request,
        target: &Target,
        options: &DeleteOptions,
    ) -> Result<Deleted, ApiError> {
        let trail = self.begin_write(request, target, || Asked::Delete(options.to_value())).await?;
        warn_of_propagation(request, target, options);
        let outcome = async {
            let deleted = self.delete_object(request, target, options).await?;
            self.empty_leaving_definition(request, &deleted.object).await?;
            if deleted.is_gone {
                return Ok(deleted);
            }
            Ok(Deleted { object: self.converted(&target.served, deleted.object).await?, ..deleted })
        }
        .await;
        if let Some(trail) = trail {
            trail.end_write(request, outcome.as_ref().map(|deleted| (200, deleted.object.to_value()))).await;
        }
        outcome
    }

    /// Returns the objects as they were listed. A refusal stops only the worker that met it, and becomes the reply.
    pub async fn delete_collection(
        &self,
        request: &mut Request,
        target: &Target,
        list: &ListOptions,
        options: &DeleteOptions,
    ) -> Result<Page, ApiError> {
        warn_of_propagation(request, target, options);
        let page = self.list(target, list).await?;
        // The workers take turns on one task; the counter is atomic only so that the task may change threads.
        let taken = AtomicUsize::new(0);
        let take_next = || page.objects.get(taken.fetch_add(1, Ordering::Relaxed));
        let count = self.config.delete_collection_workers.get().min(page.objects.len());
        let workers =
            (0..count).map(|_| self.delete_each(request.worker(Sweep::Collection), target, options, take_next));
        let mut outcome = Ok(());
        for (worker, its_outcome) in join_all(workers).await {
            request.absorb(worker);
            outcome = outcome.and(its_outcome);
        }
        outcome.map(|()| page)
    }

    /// One worker. It returns its request, with what admission left there.
    async fn delete_each<'a>(
        &self,
        mut worker: Request,
        collection: &Target,
        options: &DeleteOptions,
        take_next: impl Fn() -> Option<&'a Object>,
    ) -> (Request, Result<(), ApiError>) {
        while let Some(object) = take_next() {
            let target = Target { key: object.key().clone(), ..collection.clone() };
            if let Err(refusal) = ignore_missing(self.delete(&mut worker, &target, options).await) {
                return (worker, Err(refusal));
            }
        }
        (worker, Ok(()))
    }

    pub(super) async fn delete_object(
        &self,
        request: &mut Request,
        target: &Target,
        options: &DeleteOptions,
    ) -> Result<Deleted, ApiError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            match self.try_delete(request, target, options).await? {
                Ok(deleted) => return Ok(deleted),
                Err(CommitError::Stale(_)) if attempt < MOST_ATTEMPTS => {}
                Err(lost) => return Err(commit_error(lost)),
            }
        }
    }

    async fn try_delete(
        &self,
        request: &mut Request,
        target: &Target,
        options: &DeleteOptions,
    ) -> Result<Result<Deleted, CommitError>, ApiError> {
        let served = &target.served;
        served.rules.check_deletion(&target.key)?;
        let mut object = self.store().get(&target.key).ok_or_else(|| ApiError::not_found(&target.key))?;
        check_preconditions(served, &object, options)?;
        let surroundings = self.surroundings(request, request.seed);
        let attributes = self.attributes(target, &target.key, Action::Delete, &surroundings);
        self.config.admission.validate(&attributes, object.tree(), request)?;
        if let Some(configured) = self.configured_for(target) {
            let mut stated = options.as_stated_in(request);
            if let Some(seconds) = served.rules.grace_seconds(object.tree(), options.grace_seconds) {
                stated.set("gracePeriodSeconds", seconds);
            }
            let subject = Subject::Delete { old: object.clone(), options: stated };
            Box::pin(self.admit_deletion(configured, request, target, subject)).await?;
        }

        let tree = marked(served, object.tree(), options, surroundings.now);
        let stays = !tree["metadata"]["deletionTimestamp"].is_null() && !is_free_to_go(served, &tree);
        let is_marking = tree != *object.tree();
        if is_marking {
            object = match self.commit(request, served, Operation::Update { current: object, tree }).await? {
                Ok(object) => object,
                Err(lost) => return Ok(Err(lost)),
            };
        }
        if stays {
            return Ok(Ok(Deleted { object, is_gone: false }));
        }
        if is_marking && matches!(request.writer, Writer::Audited) && request.sweep == Sweep::None {
            self.effects.wait_for_watchers().await;
        }
        let removed = self.remove(request, served, object.clone()).await?;
        // Any write that follows the mark removes the object, and this deletion has then done its work.
        let is_done = || is_marking && self.store().get(&target.key).is_none_or(|now| now.uid() != object.uid());
        let removed = removed.or_else(|lost| if is_done() { Ok(object.clone()) } else { Err(lost) });
        Ok(removed.map(|object| Deleted { object, is_gone: true }))
    }

    /// Takes an object out of the store, whatever holds it.
    pub(super) async fn remove(
        &self,
        request: &Request,
        served: &Arc<Served>,
        current: Object,
    ) -> Result<Result<Object, CommitError>, ApiError> {
        let last = current.tree().clone();
        let removed = self.commit(request, served, Operation::Delete { current, last }).await?;
        if let (Ok(_), Some(custom)) = (&removed, &served.custom) {
            self.release_definition_if_empty(request, custom.definition.key()).await?;
        }
        Ok(removed)
    }
}

pub(super) fn ignore_missing<T>(outcome: Result<T, ApiError>) -> Result<(), ApiError> {
    match outcome {
        Err(error) if error.reason != towtank_model::Reason::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// Whether an object is being deleted and nothing holds it any longer.
pub(super) fn is_free_to_go(served: &Served, tree: &Value) -> bool {
    let meta = Meta(&tree["metadata"]);
    meta.is_deleting()
        && meta.deletion_grace_seconds().unwrap_or(0) == 0
        && meta.finalizers().len() == 0
        && !served.rules.is_held(tree)
}

pub(super) fn check_preconditions(served: &Served, object: &Object, options: &DeleteOptions) -> Result<(), ApiError> {
    let (field, wanted, found, guess) = match (&options.uid, options.revision) {
        (Some(uid), _) if uid != object.uid() => {
            ("UID", uid.to_string(), object.uid().to_owned(), "deleted and then recreated")
        }
        (_, Some(revision)) if revision != object.revision() => {
            ("ResourceVersion", revision.to_string(), object.revision().to_string(), "modified")
        }
        _ => return Ok(()),
    };
    let cause = format!(
        "the {field} in the precondition ({wanted}) does not match the {field} in record ({found}). The object might have been {guess}"
    );
    Err(ApiError::conflict(
        &towtank_model::Resource::new(&served.kind, served.resource.group()).key("", object.name()),
        &cause,
    ))
}

/// The tree with its deletion marked on it. A kind without a grace period that nothing holds gets no mark.
pub(super) fn marked(served: &Served, old: &Value, options: &DeleteOptions, now: Timestamp) -> Value {
    let meta = Meta(&old["metadata"]);
    let mut tree = old.clone();
    let requested = options.grace_seconds.map(|seconds| if seconds < 0 { 1 } else { seconds });
    let grace = served.rules.grace_seconds(old, requested);
    if let (Some(deadline), Some(running @ 1..)) = (meta.deleted_at(), meta.deletion_grace_seconds()) {
        // A running grace period can only be shortened.
        let Some(shorter) = requested.filter(|requested| *requested < running) else { return tree };
        let deadline = time::after(deadline, Duration::from_secs(shorter - running));
        tree["metadata"].set("deletionTimestamp", deadline.max(now));
        tree["metadata"].set("deletionGracePeriodSeconds", if deadline < now { shorter.min(1) } else { shorter });
    }
    let propagation =
        if served.rules.can_have_dependents() { options.propagation } else { Some(Propagation::Background) };
    set_propagation(&mut tree, propagation, served.rules.default_propagation());
    if meta.is_deleting() {
        return tree;
    }

    let unmarked = tree.clone();
    served.rules.begin_deletion(&mut tree, now);
    if tree != unmarked {
        // A kind that marks its own deletion gets the timestamp and nothing else.
        tree["metadata"].set("deletionTimestamp", now);
    } else if grace.is_some() || !tree["metadata"]["finalizers"].is_null() {
        let (metadata, grace) = (&mut tree["metadata"], grace.unwrap_or(0));
        metadata.set("deletionTimestamp", time::after(now, Duration::from_secs(grace)));
        metadata.set("deletionGracePeriodSeconds", grace);
        if meta.generation() > 0 {
            raise_generation(metadata);
        }
    }
    tree
}

/// The request decides, or else a finalizer that is already there, or else the kind.
fn set_propagation(tree: &mut Value, requested: Option<Propagation>, default: Propagation) {
    let meta = Meta(&tree["metadata"]);
    let held = [Propagation::Orphan, Propagation::Foreground];
    let present = held.into_iter().find(|policy| policy.finalizer().is_some_and(|name| meta.has_finalizer(name)));
    let policy = requested.or(present).unwrap_or(default);
    if policy != present.unwrap_or(Propagation::Background) {
        let others = meta.finalizers().filter(|name| held.iter().all(|policy| policy.finalizer() != Some(name)));
        let finalizers: Value = others.chain(policy.finalizer()).collect();
        tree["metadata"].set("finalizers", Some(finalizers).filter(|finalizers| !finalizers.is_zero()));
    }
}

fn warn_of_propagation(request: &mut Request, target: &Target, options: &DeleteOptions) {
    if request.wants_warnings && options.propagation.is_none() {
        request.warn(target.served.rules.warning_of_default_propagation().map(str::to_owned));
    }
}
