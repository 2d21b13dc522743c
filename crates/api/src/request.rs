//! Who asks, and about what.

use std::sync::Arc;

use towtank_model::schema::{Type, TypeError, conform};
use towtank_model::{Key, Part, Seed, Str, Value, intern};

use crate::audit::{Annotations, Writer};
use crate::catalog::Served;
use crate::rest::User;

/// One request's options, and what it gathers on its way. Its task owns it, so nothing in it is shared.
#[derive(Clone, Debug)]
pub struct Request {
    pub user: User,
    pub manager: Str,
    /// Generated names and UIDs derive from it, so it must differ between requests that create.
    pub seed: Seed,
    pub is_dry_run: bool,
    pub field_validation: FieldValidation,
    /// What is unknown or given twice in a patch's own text. It is judged with the patched object.
    pub(crate) patch_complaints: Vec<String>,
    /// Nobody reads a component's warnings, so they are not computed.
    pub wants_warnings: bool,
    pub warnings: Vec<String>,
    /// What admission has said for the audit log.
    pub(crate) annotations: Annotations,
    pub(crate) writer: Writer,
    /// Those that a client stated, as webhooks and policies are shown them.
    pub(crate) options: Value,
    pub(crate) sweep: Sweep,
}

/// The larger deletion that one object's is a part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweep {
    None,
    /// Webhooks and policies are told no name.
    Collection,
    /// A CRD takes its objects with it, and neither webhooks nor policies are asked.
    Definition,
}

/// What to do about a field that is unknown or given twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldValidation {
    Ignore,
    Warn,
    Strict,
}

impl Request {
    pub fn new(manager: &str, seed: Seed) -> Request {
        let field_validation = FieldValidation::Warn;
        Request {
            user: User::Admin,
            manager: intern(manager),
            seed,
            is_dry_run: false,
            field_validation,
            patch_complaints: Vec::new(),
            wants_warnings: true,
            warnings: Vec::new(),
            annotations: Annotations::default(),
            writer: Writer::Direct { controller: "" },
            options: Value::Null,
            sweep: Sweep::None,
        }
    }

    pub fn by_component(manager: &str, seed: Seed) -> Request {
        Request { field_validation: FieldValidation::Strict, wants_warnings: false, ..Request::new(manager, seed) }
    }

    /// The audit log then names the user that this controller of kube-controller-manager is.
    #[must_use]
    pub fn for_controller(self, controller: &'static str) -> Request {
        Request { writer: Writer::Direct { controller }, ..self }
    }

    /// A part of this request that runs beside others, and gathers for itself until [`Request::absorb`].
    pub(crate) fn worker(&self, sweep: Sweep) -> Request {
        Request {
            patch_complaints: Vec::new(),
            warnings: Vec::new(),
            annotations: Annotations::default(),
            user: self.user.clone(),
            manager: self.manager.clone(),
            options: self.options.clone(),
            sweep,
            ..*self
        }
    }

    pub(crate) fn absorb(&mut self, worker: Request) {
        self.warn(worker.warnings);
        self.annotations.absorb(worker.annotations);
    }

    /// Does with stray fields what `fieldValidation` says. The error is the cause of a refusal.
    pub(crate) fn validate_fields(&mut self, complaints: Vec<String>) -> Result<(), String> {
        match self.field_validation {
            FieldValidation::Strict if !complaints.is_empty() => {
                return Err(format!("strict decoding error: {}", complaints.join(", ")));
            }
            FieldValidation::Warn => self.warn(complaints),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings);
    }
}

/// What a request's URL names.
#[derive(Clone)]
pub struct Target {
    pub served: Arc<Served>,
    /// The name is empty for a collection, and the namespace for all namespaces.
    pub key: Key,
    /// Empty for the object itself.
    pub subresource: &'static str,
}

impl Target {
    /// The namespace is dropped for a cluster-scoped kind.
    pub fn new(served: &Arc<Served>, namespace: &str, name: &str) -> Target {
        let key = served.stored_as().key(if served.is_namespaced { namespace } else { "" }, name);
        Target { served: served.clone(), key, subresource: "" }
    }

    #[must_use]
    pub fn with_subresource(self, subresource: &'static str) -> Target {
        Target { subresource, ..self }
    }

    pub(crate) fn part(&self) -> Part {
        Part::ALL.into_iter().find(|part| part.subresource() == self.subresource).unwrap_or(Part::Main)
    }

    /// As [`Served::conform`], for a Scale too.
    pub(crate) fn conform(&self, tree: &mut Value, before: &Value) -> Result<Vec<String>, TypeError> {
        if self.subresource == "scale" {
            conform(tree, self.body_type().2, before)
        } else {
            self.served.conform(tree, before)
        }
    }

    /// The `apiVersion`, kind and type of what is sent and returned, which for `scale` are not the resource's own.
    pub(crate) fn body_type(&self) -> (&Str, &Str, &Type) {
        match self.served.subresource(self.subresource) {
            Some(subresource) => (&subresource.api_version, &subresource.kind, &subresource.ty),
            None => (&self.served.api_version, &self.served.kind, &self.served.ty),
        }
    }
}
