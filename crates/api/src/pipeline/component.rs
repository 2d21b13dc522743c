//! Components' writes, which take the clients' path without HTTP.

use towtank_model::{ApiError, Object, Value, Write, value};
use towtank_store::{CommitError, Operation};

use super::candidate::Intent;
use super::commit::commit_error;
use crate::audit::Asked;
use crate::{Api, DeleteOptions, Request, Target};

impl Api {
    /// Returns the object as it was stored or deleted.
    pub async fn write(&self, request: &mut Request, write: &Write) -> Result<Object, ApiError> {
        match write {
            Write::Create { resource, tree } => {
                self.create(request, &self.target(resource.key_of(tree))?, tree.clone()).await
            }
            Write::Update { current, part, tree } => {
                let target = self.target_in_own_version(current)?.with_subresource(part.subresource());
                let mut tree = tree.clone();
                tree.set("apiVersion", &target.served.api_version);
                Ok(self
                    .save(request, &target, Intent::Replace { tree, revision: Some(current.revision()) })
                    .await?
                    .object)
            }
            Write::Bind { pod, node } => {
                let binding = value!({"metadata": {"name": pod.name(), "uid": &pod.meta().0["uid"]}, "target": {"kind": "Node", "name": node}});
                let target = self.target(pod.key().clone())?.with_subresource("binding");
                let trail = self.begin_write(request, &target, || Asked::Create(binding.clone())).await?;
                let outcome = match self.admit_posted(request, &target, binding).await {
                    Ok(binding) => self.bind(request, &target, &binding).await,
                    Err(refusal) => Err(refusal),
                };
                if let Some(trail) = trail {
                    trail.end_write(request, outcome.as_ref().map(|_| (201, Value::Null))).await;
                }
                outcome
            }
            Write::Evict { pod, grace_seconds } => {
                let (grace_seconds, uid) = (Some(*grace_seconds), Some(pod.uid().into()));
                let options = DeleteOptions { grace_seconds, uid, ..DeleteOptions::default() };
                let target = self.target(pod.key().clone())?.with_subresource("eviction");
                let eviction = value!({"metadata": {"name": pod.name(), "namespace": pod.namespace()}});
                let trail = self.begin_write(request, &target, || Asked::Create(eviction.clone())).await?;
                let outcome = match self.admit_posted(request, &target, eviction).await {
                    Ok(_) => self.evict(request, &target, &options).await,
                    Err(refusal) => Err(refusal),
                };
                if let Some(trail) = trail {
                    trail.end_write(request, outcome.as_ref().map(|_| (201, Value::Null))).await;
                }
                outcome
            }
            Write::Delete { key, uid, grace_seconds, propagation } => {
                let options = DeleteOptions {
                    grace_seconds: *grace_seconds,
                    propagation: *propagation,
                    uid: Some(uid.clone()),
                    revision: None,
                };
                Ok(self.delete(request, &self.target(key.clone())?, &options).await?.object)
            }
        }
    }

    /// Removes an object as the end of a lease in etcd does: whatever its finalizers, unless it was written since.
    pub async fn expire(&self, object: &Object) -> Result<(), ApiError> {
        let operation = Operation::Delete { current: object.clone(), last: object.tree().clone() };
        match self.effects.commit(operation.into()).await {
            Ok(_) | Err(CommitError::Stale(_)) => Ok(()),
            Err(error) => Err(commit_error(error)),
        }
    }

    /// See [`Effects::barrier`](crate::Effects::barrier).
    pub async fn barrier(&self) -> Result<(), ApiError> {
        self.effects.barrier().await.map_err(commit_error)
    }

    /// Another version could drop fields.
    fn target_in_own_version(&self, object: &Object) -> Result<Target, ApiError> {
        let catalog = self.catalog();
        let own = catalog
            .resources(object.tree()["apiVersion"].text())
            .iter()
            .find(|served| served.resource == *object.resource());
        match own {
            Some(served) => Ok(Target { served: served.clone(), key: object.key().clone(), subresource: "" }),
            None => self.target(object.key().clone()),
        }
    }
}
