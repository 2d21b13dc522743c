//! Where each kind of write meets webhooks and policies. Their futures are boxed, so a cluster with none carries none.

use std::sync::Arc;

use towtank_model::{ApiError, Key, Object, Value};

use super::preconditions::check_identity;
use super::scale;
use crate::admission::{Attributes, Configured, Inquiry, Reinvocation, Subject};
use crate::request::Sweep;
use crate::{Api, Request, Target};

impl Api {
    fn inquiry<'a>(
        &'a self,
        configured: Arc<Configured>,
        target: &'a Target,
        key: &Key,
        subject: Subject,
    ) -> Inquiry<'a> {
        Inquiry { api: self, configured, target, name: key.name.clone(), subject }
    }

    /// If a webhook changes the object, the built-in plugins run again, and then the webhooks that ask for it.
    pub(super) async fn mutate_dynamically(
        &self,
        configured: Arc<Configured>,
        (request, target, attributes): (&mut Request, &Target, &Attributes<'_>),
        tree: &mut Value,
        old: Option<&Object>,
    ) -> Result<(), ApiError> {
        let mut inquiry = self.inquiry(configured, target, attributes.key, subject_of(target, tree, old)?);
        let mut calls = Reinvocation::default();
        if !inquiry.mutate(request, &mut calls).await? {
            return Ok(());
        }
        if let Some(mutated) = inquiry.subject.tree_mut().filter(|_| target.subresource != "scale") {
            let before = mutated.clone();
            self.mutate_by_plugins(target, attributes, mutated, old.map(Object::tree))?;
            if *mutated != before {
                calls.note_change();
            }
        }
        inquiry.mutate(request, &mut calls).await?;
        match inquiry.subject.tree() {
            Some(scale) if target.subresource == "scale" => scale::set_replicas(&target.served, tree, scale),
            mutated => *tree = mutated.cloned().unwrap_or_default(),
        }
        check_identity_kept(target, tree, old.is_none())
    }

    pub(super) async fn validate_dynamically(
        &self,
        configured: Arc<Configured>,
        (request, target, attributes): (&mut Request, &Target, &Attributes<'_>),
        tree: &Value,
        old: Option<&Object>,
    ) -> Result<(), ApiError> {
        self.inquiry(configured, target, attributes.key, subject_of(target, tree, old)?).validate(request).await
    }

    /// Both phases. A mutating webhook has nothing to change, but may refuse.
    pub(super) async fn admit_deletion(
        &self,
        configured: Arc<Configured>,
        request: &mut Request,
        target: &Target,
        subject: Subject,
    ) -> Result<(), ApiError> {
        let mut inquiry = self.inquiry(configured, target, &target.key, subject);
        match request.sweep {
            Sweep::None => {}
            Sweep::Collection => inquiry.name = "".into(),
            Sweep::Definition => return Ok(()),
        }
        inquiry.mutate(request, &mut Reinvocation::default()).await?;
        inquiry.validate(request).await
    }

    /// Both phases, for a body that is acted on and not stored: a Binding, an Eviction, a review. One that cannot be
    /// read is returned as it is, for its handler to refuse.
    pub(crate) async fn admit_posted(
        &self,
        request: &mut Request,
        target: &Target,
        body: Value,
    ) -> Result<Value, ApiError> {
        match self.configured_for(target) {
            Some(configured) => Box::pin(self.admit_body(configured, request, target, body)).await,
            None => Ok(body),
        }
    }

    async fn admit_body(
        &self,
        configured: Arc<Configured>,
        request: &mut Request,
        target: &Target,
        body: Value,
    ) -> Result<Value, ApiError> {
        let ((api_version, kind, ty), mut tree) = (target.body_type(), body.clone());
        if towtank_model::schema::conform(&mut tree, ty, &Value::Null).is_err() {
            return Ok(body);
        }
        tree.set("apiVersion", api_version);
        tree.set("kind", kind);
        if !target.key.namespace.is_empty() && tree["metadata"]["namespace"].is_zero() {
            tree["metadata"].set("namespace", &target.key.namespace);
        }
        let key = if target.key.name.is_empty() { &target.key.resource.key_of(&tree) } else { &target.key };
        let (mut inquiry, mut calls) =
            (self.inquiry(configured, target, key, Subject::Create(tree)), Reinvocation::default());
        let has_changed = inquiry.mutate(request, &mut calls).await?;
        inquiry.mutate(request, &mut calls).await?;
        inquiry.validate(request).await?;
        Ok(inquiry.subject.tree().filter(|_| has_changed).cloned().unwrap_or(body))
    }
}

/// A write to `scale` is shown as one to a Scale.
fn subject_of(target: &Target, tree: &Value, old: Option<&Object>) -> Result<Subject, ApiError> {
    let Some(old) = old else { return Ok(Subject::Create(tree.clone())) };
    let new = target.shown(Object::new(target.key.clone(), 0, tree.clone()))?;
    Ok(Subject::Update { tree: new.tree().clone(), old: target.shown(old.clone())? })
}

/// A webhook may name a new object, but neither rename one nor move it.
fn check_identity_kept(target: &Target, tree: &mut Value, is_new: bool) -> Result<(), ApiError> {
    check_identity(&target.clone().with_subresource(""), tree, is_new)
}
