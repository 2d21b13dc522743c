//! One stored object, shown in each version that serves it.

use towtank_model::ownership::Versions;
use towtank_model::schema::{Type, TypeError, conform, facts};
use towtank_model::{ApiError, Object, Resource, Str, Value};

use crate::catalog::{Custom, Served};

/// The one version in which a kind's objects are kept, whichever version writes them.
pub(crate) struct Storage {
    pub resource: Resource,
    pub api_version: Str,
    pub ty: Type,
}

impl Served {
    /// The resource in the keys of its objects. It is another group's for `events.events.k8s.io`.
    pub fn stored_as(&self) -> &Resource {
        self.storage.as_ref().map_or(&self.resource, |storage| &storage.resource)
    }

    /// Reads a tree as this version's type. Returns the paths of the fields that it drops.
    pub fn conform(&self, tree: &mut Value, before: &Value) -> Result<Vec<String>, TypeError> {
        let mut unknown = conform(tree, &self.ty, before)?;
        if tree["kind"].is_zero() || tree["kind"] == self.kind.as_str() {
            unknown.extend(self.rules.prune(tree).map_err(|message| TypeError { path: String::new(), message })?);
        }
        Ok(unknown)
    }

    /// A stored object in this version. A custom one gets today's defaults and pruning.
    /// If the kind has a conversion webhook, its `Converter` must have done all this already.
    pub(crate) fn present(&self, object: &Object) -> Object {
        let is_incomplete =
            self.may_lack_defaults(object) && self.custom.as_ref().is_some_and(|custom| custom.conversion.is_none());
        let renewed = || is_incomplete.then(|| self.rules.convert(object.tree(), &self.api_version));
        match self.converted(object.tree(), &self.api_version, &self.ty).or_else(renewed) {
            Some(tree) => Object::new(object.key().clone(), object.revision(), tree),
            None => object.clone(),
        }
    }

    /// A custom object may be older than its definition, or have been written in another version than its stored one.
    fn may_lack_defaults(&self, object: &Object) -> bool {
        let is_older = |custom: &Custom| (1..custom.definition.revision()).contains(&object.revision());
        let is_as_stored = |storage: &Storage| object.tree()["apiVersion"] == storage.api_version.as_str();
        let is_converted = || self.storage.as_ref().is_some_and(is_as_stored) && has_foreign_manager(object.tree());
        self.custom.as_ref().is_some_and(|custom| is_older(custom) || is_converted())
    }

    /// Whether reading an object in this version and writing it back would change what is stored: a built-in kind's
    /// conversion may lose something, and a definition may have another storage version or other defaults by now.
    pub(crate) fn is_outdated(&self, stored: &Object) -> bool {
        if let (Some(storage), Some(Custom { conversion: Some(_), .. })) = (&self.storage, &self.custom) {
            return stored.tree()["apiVersion"] != storage.api_version.as_str();
        }
        let mut returned = self.present(stored).tree().clone();
        self.convert_for_storage(&mut returned);
        returned != *stored.tree()
    }

    /// Without a [`Storage`], an object is kept in the version that wrote it last.
    pub(crate) fn convert_for_storage(&self, tree: &mut Value) {
        let converted = |storage: &Storage| self.converted(tree, &storage.api_version, &storage.ty);
        if let Some(converted) = self.storage.as_ref().and_then(converted) {
            *tree = converted;
            if let Some(storage) = self.storage.as_ref().filter(|_| self.custom.is_some() && !has_foreign_manager(tree))
            {
                // Nothing will tell a reader that it lacks that version's defaults.
                *tree = self.rules.convert(tree, &storage.api_version);
            }
        }
    }

    /// `None` if the tree is in that version already, or cannot be read in it.
    fn converted(&self, tree: &Value, api_version: &str, ty: &Type) -> Option<Value> {
        if tree["apiVersion"] == api_version {
            return None;
        }
        let mut tree = self.rules.convert(tree, api_version);
        tree.set("apiVersion", api_version);
        conform(&mut tree, ty, &Value::Null).ok().map(|_| tree)
    }

    /// Makes a refusal that names the stored resource name the one that was asked for.
    pub(crate) fn in_own_name(&self, mut error: ApiError) -> ApiError {
        let (stored, own) = (self.stored_as(), &self.resource);
        if stored != own && error.details["kind"] == stored.plural() && error.details["group"].text() == stored.group()
        {
            error.message = error.message.replacen(stored.as_str(), own.as_str(), 1);
            error.details.set("group", own.group());
        }
        error
    }
}

fn has_foreign_manager(tree: &Value) -> bool {
    tree["metadata"]["managedFields"].items().iter().any(|entry| entry["apiVersion"] != tree["apiVersion"])
}

/// For the owners of a built-in kind's fields. A custom kind's are seen to by its schemas, or by its webhook.
impl Versions for Served {
    fn type_of(&self, api_version: &str) -> Option<&Type> {
        if self.custom.is_some() || self.api_version == api_version {
            return None;
        }
        let version = facts().group_versions.iter().find(|version| version.api_version == api_version)?;
        version.resources.iter().find(|resource| resource.kind == self.kind.as_str()).map(|resource| &resource.ty)
    }

    fn convert(&self, tree: &Value, api_version: &str) -> Value {
        let ty = self.type_of(api_version).unwrap_or(&self.ty);
        self.custom.is_none().then(|| self.converted(tree, api_version, ty)).flatten().unwrap_or_else(|| tree.clone())
    }
}
