//! What kube-apiserver's own controllers do for CRDs, done here before the request that calls for it is answered.
//! A new one gets its names. A deleted one first deletes its resources, and goes when the last of them has.

use towtank_model::views::Condition;
use towtank_model::{ApiError, Key, Object, Resource, Value};
use towtank_store::{CommitError, Operation};

use super::candidate::Intent;
use super::commit::commit_error;
use super::delete::{ignore_missing, is_free_to_go};
use crate::catalog::Served;
use crate::kinds::{self, CLEANUP_FINALIZER};
use crate::request::Sweep;
use crate::{Api, DeleteOptions, Request};

fn defined_resource(definition: &Object) -> Resource {
    let spec = &definition.tree()["spec"];
    Resource::new(spec["names"]["plural"].text(), spec["group"].text())
}

impl Api {
    pub(super) fn refuse_if_definition_is_leaving(&self, served: &Served, tree: &Value) -> Result<(), ApiError> {
        if served.custom.as_ref().is_some_and(|custom| custom.definition.meta().is_deleting()) {
            let message = "create not allowed while custom resource definition is terminating";
            return Err(ApiError::forbidden(&served.resource, tree["metadata"]["name"].text(), message));
        }
        Ok(())
    }

    /// Finishes what a process that died between two commits has left undone.
    pub async fn resume_definitions(&self) -> Result<(), ApiError> {
        let request = &mut Request::by_component("kube-apiserver", self.seed);
        for definition in self.store().snapshot(&Resource::CUSTOM_RESOURCE_DEFINITIONS).list("") {
            // A webhook may refuse, and that must not keep the cluster from starting. A second delete tries again.
            drop(match definition.meta().is_deleting() {
                true => self.empty_leaving_definition(request, definition).await,
                false => self.establish(request, definition).await,
            });
        }
        Ok(())
    }

    /// Does nothing unless `changed` is a CRD. Those whose names were taken get another try.
    pub(super) async fn establish(&self, request: &Request, changed: &Object) -> Result<(), ApiError> {
        if *changed.resource() != Resource::CUSTOM_RESOURCE_DEFINITIONS || request.is_dry_run {
            return Ok(());
        }
        let is_waiting = |definition: &&Object| {
            definition.key() == changed.key() || !Condition::holds(definition.tree(), "NamesAccepted")
        };
        for definition in self.store().snapshot(changed.resource()).list("").filter(is_waiting) {
            let tree = kinds::settled_definition(definition.tree(), &self.surroundings(request, request.seed));
            let target = self.target(definition.key().clone())?.with_subresource("status");
            let intent = Intent::Replace { tree, revision: Some(definition.revision()) };
            self.save_own(&mut Request::by_component("kube-apiserver", request.seed), &target, intent).await?;
        }
        Ok(())
    }

    /// Does nothing unless `deleted` is a CRD.
    pub(super) async fn empty_leaving_definition(
        &self,
        request: &mut Request,
        deleted: &Object,
    ) -> Result<(), ApiError> {
        if *deleted.resource() != Resource::CUSTOM_RESOURCE_DEFINITIONS || request.is_dry_run {
            return Ok(());
        }
        // One that was never established may name a resource that belongs to another.
        if let Some(resource) = self.resource_served_for(deleted) {
            let keys: Vec<Key> = self.store().snapshot(&resource).list("").map(|object| object.key().clone()).collect();
            let worker = &mut request.worker(Sweep::Definition);
            for key in keys {
                ignore_missing(self.delete_object(worker, &self.target(key)?, &DeleteOptions::default()).await)?;
            }
        }
        self.release_definition_if_empty(request, deleted.key()).await?;
        self.establish(request, deleted).await
    }

    fn resource_served_for(&self, definition: &Object) -> Option<Resource> {
        let resource = defined_resource(definition);
        (self.catalog().preferred(&resource)?.custom.as_ref()?.definition.key() == definition.key()).then_some(resource)
    }

    pub(super) async fn release_definition_if_empty(&self, request: &Request, key: &Key) -> Result<(), ApiError> {
        while let Some(current) = self.store().get(key).filter(|definition| definition.meta().is_deleting()) {
            let is_in_use = |resource| self.store().snapshot(&resource).list("").next().is_some();
            if request.is_dry_run
                || !current.meta().has_finalizer(CLEANUP_FINALIZER)
                || self.resource_served_for(&current).is_some_and(is_in_use)
            {
                break;
            }
            let served = self.target(key.clone())?.served;
            let mut tree = current.tree().clone();
            let others: Value = current.meta().finalizers().filter(|name| *name != CLEANUP_FINALIZER).collect();
            tree["metadata"].set("finalizers", Some(others).filter(|others| !others.is_zero()));
            let operation = match is_free_to_go(&served, &tree) {
                true => Operation::Delete { current, last: tree },
                false => Operation::Update { current, tree },
            };
            match self.commit(request, &served, operation).await? {
                Ok(_) | Err(CommitError::Stale(_)) => {}
                Err(lost) => return Err(commit_error(lost)),
            }
        }
        Ok(())
    }
}
