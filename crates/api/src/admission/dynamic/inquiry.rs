//! What webhooks and policies are asked about, and the `AdmissionRequest` that tells them.

use std::sync::Arc;

use towtank_model::names::split_api_version;
use towtank_model::{ApiError, Key, Object, Resource, Str, Value, value};

use super::Configured;
use crate::access::UserInfo;
use crate::catalog::Served;
use crate::{Api, Request, Target};

/// One phase of one request.
pub(crate) struct Inquiry<'a> {
    pub api: &'a Api,
    pub configured: Arc<Configured>,
    pub target: &'a Target,
    /// Empty for a create that leaves it to `generateName`, until the validating phase, and in a delete-collection.
    pub name: Str,
    pub subject: Subject,
}

/// The trees may be in any version.
pub(crate) enum Subject {
    Create(Value),
    Update { tree: Value, old: Object },
    Delete { old: Object, options: Value },
}

/// The inquiry in the version that a webhook or a policy asks for.
pub(super) struct Seen {
    pub served: Arc<Served>,
    pub object: Value,
    pub old: Value,
    /// An `AdmissionRequest` less its UID and its objects.
    pub request: Value,
    pub user: UserInfo,
}

impl Subject {
    pub fn tree(&self) -> Option<&Value> {
        match self {
            Subject::Create(tree) | Subject::Update { tree, .. } => Some(tree),
            Subject::Delete { .. } => None,
        }
    }

    pub fn tree_mut(&mut self) -> Option<&mut Value> {
        match self {
            Subject::Create(tree) | Subject::Update { tree, .. } => Some(tree),
            Subject::Delete { .. } => None,
        }
    }

    pub fn old(&self) -> Option<&Object> {
        match self {
            Subject::Update { old, .. } | Subject::Delete { old, .. } => Some(old),
            Subject::Create(_) => None,
        }
    }

    /// The operation, and the kind of its options.
    pub(super) fn operation(&self) -> (&'static str, &'static str) {
        match self {
            Subject::Create(_) => ("CREATE", "CreateOptions"),
            Subject::Update { .. } => ("UPDATE", "UpdateOptions"),
            Subject::Delete { .. } => ("DELETE", "DeleteOptions"),
        }
    }
}

impl Inquiry<'_> {
    pub(super) fn is_about_a_namespace(&self) -> bool {
        self.target.key.resource == Resource::NAMESPACES
    }

    /// A Namespace counts as being in itself.
    pub(super) fn namespace(&self) -> &Str {
        if self.is_about_a_namespace() { &self.name } else { &self.target.key.namespace }
    }

    pub(super) fn stored_namespace(&self) -> Result<Object, ApiError> {
        let key = Resource::NAMESPACES.key("", self.namespace());
        self.api.store().get(&key).ok_or_else(|| ApiError::not_found(&key))
    }

    /// Whether the body is the resource's own object, which has versions, unlike a Scale or a Binding.
    pub(super) fn has_versions(&self) -> bool {
        *self.target.body_type().1 == self.target.served.kind
    }

    /// The target as another version serves it.
    pub(super) fn target_in(&self, served: &Arc<Served>) -> Target {
        Target { served: served.clone(), ..self.target.clone() }
    }

    pub(super) async fn seen_in(&self, served: &Arc<Served>, request: &Request) -> Result<Seen, ApiError> {
        let revision = self.subject.old().map_or(0, Object::revision);
        let object = self.subject.tree().map(|tree| Object::new(self.target.key.clone(), revision, tree.clone()));
        let (object, old) = (self.shown(served, object.as_ref()).await?, self.shown(served, self.subject.old()).await?);
        let user = self.api.user_of(request, self.target, &object);
        Ok(Seen { request: self.describe(served, request, &user), served: served.clone(), object, old, user })
    }

    async fn shown(&self, served: &Arc<Served>, object: Option<&Object>) -> Result<Value, ApiError> {
        Ok(match object {
            Some(object) if self.has_versions() && object.tree()["apiVersion"] != served.api_version.as_str() => {
                self.api.present(served, object).await.map_err(ApiError::internal)?.to_value()
            }
            _ => object.map(Object::to_value).unwrap_or_default(),
        })
    }

    fn describe(&self, served: &Arc<Served>, request: &Request, user: &UserInfo) -> Value {
        let mut options = match &self.subject {
            Subject::Delete { options, .. } => options.clone(),
            _ => request.options.clone(),
        };
        options.set("apiVersion", "meta.k8s.io/v1");
        options.set("kind", self.subject.operation().1);
        let mut described = value!({
            "kind": kind_of(&self.target_in(served)),
            "resource": resource_of(served),
            "requestKind": kind_of(self.target),
            "requestResource": resource_of(&self.target.served),
            "operation": self.subject.operation().0,
            "userInfo": user.to_value(),
            "dryRun": request.is_dry_run,
            "options": options,
        });
        let subresource = self.target.subresource;
        let texts = [("name", &*self.name), ("namespace", self.namespace())];
        for (field, text) in
            texts.into_iter().chain([("subResource", subresource), ("requestSubResource", subresource)])
        {
            described.set(field, Some(text).filter(|text| !text.is_empty()));
        }
        described
    }

    /// For refusals, which name the resource that was asked for.
    pub(super) fn key(&self) -> Key {
        self.target.served.resource.key(self.namespace(), &self.name)
    }
}

fn kind_of(target: &Target) -> Value {
    let (api_version, kind, _) = target.body_type();
    let (group, version) = split_api_version(api_version);
    value!({"group": group, "version": version, "kind": kind})
}

fn resource_of(served: &Served) -> Value {
    let (group, version) = split_api_version(&served.api_version);
    value!({"group": group, "version": version, "resource": served.resource.plural()})
}
