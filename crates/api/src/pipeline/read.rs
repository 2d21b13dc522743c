//! Gets and lists.

use std::borrow::Cow;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use towtank_model::codec::json;
use towtank_model::selector::{FieldSelector, FieldTerm, LabelSelector};
use towtank_model::{ApiError, Cause, Key, Object, Reason, Revision, Value, value};
use towtank_store::{ReadError, Snapshot};

use super::scale;
use crate::catalog::Served;
use crate::{Api, Target};

/// Which of a collection's objects a list or a watch is about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub labels: LabelSelector,
    pub fields: FieldSelector,
}

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub selection: Selection,
    /// The list is at least as new as this, or exactly as of it. Zero asks for the newest.
    pub revision: Revision,
    pub is_exact: bool,
    /// Zero is no limit.
    pub limit: usize,
    pub continue_token: String,
}

#[derive(Debug)]
pub struct Page {
    pub objects: Vec<Object>,
    /// The list's `metadata`.
    pub metadata: Value,
}

/// The other kinds can be selected by name and namespace, even if they have no namespace.
fn lists_its_fields(served: &Served) -> bool {
    const KINDS: &str =
        "CertificateSigningRequest Event Job Namespace Node Pod ReplicationController ResourceSlice Secret Service";
    served.custom.is_some() || KINDS.split(' ').any(|kind| served.kind == kind)
}

fn field<'a>(served: &Served, tree: &'a Value, name: &str) -> Option<Cow<'a, str>> {
    match name {
        "metadata.name" => Some(tree["metadata"]["name"].text().into()),
        "metadata.namespace" if served.is_namespaced || !lists_its_fields(served) => {
            Some(tree["metadata"]["namespace"].text().into())
        }
        _ => served.rules.selectable_field(tree, name),
    }
}

fn unstored(target: &Target) -> Option<impl Iterator<Item = Object>> {
    let trees = target.served.rules.unstored_objects()?;
    Some(trees.into_iter().map(|tree| Object::new(target.key.resource.key_of(&tree), 0, tree)))
}

/// Each kind has its own words for it.
fn unknown_field(served: &Served, name: &str) -> String {
    match served.resource.as_str() {
        "jobs.batch" => format!("field label {name:?} not supported for Job"),
        "resourceslices.resource.k8s.io" => {
            format!("field label not supported for {}, Kind=ResourceSlice: {name}", served.api_version)
        }
        _ if lists_its_fields(served) => {
            format!("field label not supported: {name}")
        }
        _ => format!(r#"{name:?} is not a known field selector: only "metadata.name", "metadata.namespace""#),
    }
}

impl Selection {
    pub(crate) fn check(&self, served: &Served) -> Result<(), ApiError> {
        match self.fields.0.iter().find(|term| field(served, &Value::Null, &term.field).is_none()) {
            Some(term) => Err(ApiError::bad_request(unknown_field(served, &term.field))),
            None => Ok(()),
        }
    }

    /// Otherwise the answer depends on the object's version.
    fn reads_only_metadata(&self) -> bool {
        self.fields.0.iter().all(|term| term.field.starts_with("metadata."))
    }

    pub(crate) fn matches(&self, served: &Served, object: &Object) -> bool {
        let holds = |term: &FieldTerm| {
            (field(served, object.tree(), &term.field).unwrap_or_default() == term.value) == term.wants_equal
        };
        self.fields.0.iter().all(holds) && (self.labels.is_empty() || self.labels.matches(object.meta().labels()))
    }

    /// The selected objects of a snapshot, after a key.
    pub(crate) fn within<'a>(
        &'a self,
        target: &'a Target,
        snapshot: &'a Snapshot,
        after: Option<Key>,
    ) -> Box<dyn Iterator<Item = &'a Object> + 'a> {
        let is_selected = |object: &&Object| self.matches(&target.served, object);
        match self.only_key(target) {
            Some(key) if after.is_none() => Box::new(snapshot.get(&key).into_iter().filter(is_selected)),
            _ => Box::new(snapshot.list_after(&target.key.namespace, after).filter(is_selected)),
        }
    }

    /// The one object that could be selected, if there is just one.
    fn only_key(&self, target: &Target) -> Option<Key> {
        let Key { resource, namespace, .. } = &target.key;
        let name = self.fields.required("metadata.name")?;
        (target.served.is_namespaced != namespace.is_empty()).then(|| resource.key(namespace, name))
    }
}

impl Api {
    pub async fn get(&self, target: &Target) -> Result<Object, ApiError> {
        let object = match unstored(target) {
            Some(mut objects) => objects.find(|object| *object.key() == target.key),
            None => self.store().get(&target.key),
        };
        let object = object.ok_or_else(|| ApiError::not_found(&target.key))?;
        let object = self.present(&target.served, &object).await?;
        scale::require_replicas(target, object.tree())?;
        target.shown(object)
    }

    /// Every page of one list comes from the same revision.
    pub async fn list(&self, target: &Target, options: &ListOptions) -> Result<Page, ApiError> {
        let selection = &options.selection;
        selection.check(&target.served)?;
        if let Some(objects) = unstored(target) {
            let objects = objects.filter(|object| selection.matches(&target.served, object)).collect();
            return Ok(Page { objects, metadata: value!({}) });
        }
        let (snapshot, after) = match options.continue_token.as_str() {
            "" => (self.snapshot(target, options.revision, options.is_exact).await?, None),
            token => {
                let (revision, after) = read_token(target, token)?;
                (
                    self.snapshot(target, revision, true).await.map_err(|error| expired_token(error, &after))?,
                    Some(after),
                )
            }
        };
        self.page_of(target, options, &snapshot, after).await
    }

    /// A conversion webhook gets one review for the page.
    pub(crate) async fn page_of(
        &self,
        target: &Target,
        options: &ListOptions,
        snapshot: &Snapshot,
        after: Option<Key>,
    ) -> Result<Page, ApiError> {
        let selection = &options.selection;
        let Some(converter) = self.converter(&target.served) else {
            return Ok(page(target, options, snapshot, selection.within(target, snapshot, after)));
        };
        if selection.reads_only_metadata() {
            let page = page(target, options, snapshot, selection.within(target, snapshot, after));
            return Ok(Page { objects: Box::pin(converter.present(page.objects)).await?, ..page });
        }
        let all = snapshot.list_after(&target.key.namespace, after).cloned().collect();
        let all = Box::pin(converter.present(all)).await?;
        Ok(page(target, options, snapshot, all.iter().filter(|object| selection.matches(&target.served, object))))
    }

    /// The target's resource at `revision`, or at the newest if that is allowed.
    pub(crate) async fn snapshot(
        &self,
        target: &Target,
        revision: Revision,
        is_exact: bool,
    ) -> Result<Snapshot, ApiError> {
        let newest = self.store().snapshot(&target.key.resource);
        if revision == 0 || revision == newest.revision || revision < newest.revision && !is_exact {
            return Ok(newest);
        }
        self.store().snapshot_at(&target.key.resource, revision).map_err(read_error)
    }
}

fn page<'a>(
    target: &Target,
    options: &ListOptions,
    snapshot: &Snapshot,
    mut selected: impl Iterator<Item = &'a Object>,
) -> Page {
    let selection = &options.selection;
    let limit = if options.limit == 0 { usize::MAX } else { options.limit };
    let objects: Vec<Object> = selected.by_ref().take(limit).cloned().collect();
    let mut metadata = value!({"resourceVersion": snapshot.revision.to_string()});
    metadata.set("continue", target.served.custom.as_ref().map(|_| ""));
    // Kubernetes stops at a full page, without looking whether anything after it is selected.
    let is_cut = |last: &&Object| {
        objects.len() == limit
            && selection.only_key(target).is_none()
            && snapshot.list_after(&target.key.namespace, Some(last.key().clone())).next().is_some()
    };
    if let Some(last) = objects.last().filter(is_cut) {
        metadata.set("continue", write_token(snapshot.revision, last.key()));
        if selection.labels.is_empty() && selection.fields.0.is_empty() {
            metadata.set("remainingItemCount", selected.count());
        }
    }
    Page { objects, metadata }
}

pub(crate) fn read_error(error: ReadError) -> ApiError {
    match error {
        ReadError::Compacted { .. } => ApiError::new(Reason::Expired, error.to_string()),
        ReadError::Future { .. } => {
            let cause = Cause {
                reason: "ResourceVersionTooLarge",
                message: "Too large resource version".into(),
                field: String::new(),
            };
            ApiError::new(Reason::Timeout, format!("Timeout: {error}")).with_causes(&[cause])
        }
    }
}

fn expired_token(error: ApiError, after: &Key) -> ApiError {
    if error.reason != Reason::Expired {
        return error;
    }
    let message = "The provided continue parameter is too old to display a consistent list result. You can start a new list \
        without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.";
    ApiError { details: value!({"continue": write_token(0, after)}), ..ApiError::new(Reason::Expired, message) }
}

fn write_token(revision: Revision, last: &Key) -> String {
    let token = value!({"rv": revision.to_string(), "namespace": &last.namespace, "name": &last.name});
    BASE64_URL_SAFE_NO_PAD.encode(token.to_string())
}

fn read_token(target: &Target, token: &str) -> Result<(Revision, Key), ApiError> {
    let read = || {
        let token = json::decode(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?.value;
        Some((
            token["rv"].as_str()?.parse().ok()?,
            target.key.resource.key(token["namespace"].as_str()?, token["name"].as_str()?),
        ))
    };
    read().ok_or_else(|| ApiError::bad_request("invalid continue token: continue key is not valid"))
}
