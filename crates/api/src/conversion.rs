//! Custom resources between versions, where their definition names a webhook for that.

use std::sync::Arc;

use towtank_model::{ApiError, Object, Reason, Seed, Value, aggregate, value};
use towtank_store::Change;

use crate::catalog::Served;
use crate::webhook::{Webhook, calls_webhooks};
use crate::{Api, Effects, kinds};

const TIMEOUT_SECONDS: i64 = 30;

/// The webhook of a CRD, unless it has none or is inert.
pub(crate) fn webhook_of(definition: &Value) -> Option<Webhook> {
    let settings = &definition["spec"]["conversion"]["webhook"];
    let (review, versions) = (("apiextensions.k8s.io", "ConversionReview"), &settings["conversionReviewVersions"]);
    calls_webhooks(definition).then(|| Webhook::new(&settings["clientConfig"], review, versions, TIMEOUT_SECONDS))
}

/// For one kind that has a webhook. It borrows nothing, so that a watch can keep it.
#[derive(Clone)]
pub(crate) struct Converter {
    effects: Arc<dyn Effects>,
    served: Arc<Served>,
    webhook: Arc<Webhook>,
}

impl Api {
    pub(crate) fn converter(&self, served: &Arc<Served>) -> Option<Converter> {
        let webhook = served.custom.as_ref()?.conversion.clone()?;
        Some(Converter { effects: self.effects.clone(), served: served.clone(), webhook })
    }

    /// An object of any version in that of `served`, through its webhook if it has one.
    pub(crate) async fn present(&self, served: &Arc<Served>, object: &Object) -> Result<Object, ApiError> {
        Ok(served.present(&self.converted(served, object.clone()).await?))
    }

    /// Does only the part that [`Served::present`] cannot do when the object is rendered.
    pub(crate) async fn converted(&self, served: &Arc<Served>, object: Object) -> Result<Object, ApiError> {
        match self.converter(served) {
            Some(converter) => Ok(Box::pin(converter.present(vec![object])).await?.swap_remove(0)),
            None => Ok(object),
        }
    }

    /// The same for many.
    pub(crate) async fn convert_page(&self, served: &Arc<Served>, page: Vec<Object>) -> Result<Vec<Object>, ApiError> {
        match self.converter(served) {
            Some(converter) => Box::pin(converter.present(page)).await,
            None => Ok(page),
        }
    }
}

impl Converter {
    /// In the served version, each with today's defaults of the version in which it was stored.
    pub async fn present(&self, objects: Vec<Object>) -> Result<Vec<Object>, ApiError> {
        let renewed = |object: &Object| {
            let tree = self.served.rules.convert(object.tree(), object.tree()["apiVersion"].text());
            Object::new(object.key().clone(), object.revision(), tree)
        };
        let mut objects: Vec<Object> = objects.iter().map(renewed).collect();
        self.convert(&mut objects, &self.served.api_version).await?;
        Ok(objects)
    }

    /// With the defaults that reading it back would give it.
    pub async fn for_storage(&self, tree: &Value) -> Result<Value, ApiError> {
        let version = self.served.storage.as_ref().map_or(&self.served.api_version, |storage| &storage.api_version);
        Ok(self.served.rules.convert(&self.convert_tree(tree, version).await?, version))
    }

    pub async fn present_changes(self, mut changes: Vec<Change>) -> Result<Vec<Change>, ApiError> {
        fn objects(change: &mut Change) -> Vec<&mut Object> {
            match change {
                Change::Added(object) => vec![object],
                Change::Modified { before, after } | Change::Deleted { before, last: after } => vec![before, after],
            }
        }
        let places: Vec<&mut Object> = changes.iter_mut().flat_map(objects).collect();
        let stored = places.iter().map(|object| Object::clone(object)).collect();
        let presented = self.present(stored).await?;
        places.into_iter().zip(presented).for_each(|(place, object)| *place = object);
        Ok(changes)
    }

    pub async fn convert_tree(&self, tree: &Value, api_version: &str) -> Result<Value, ApiError> {
        let mut objects = [Object::new(self.served.resource.key_of(tree), 0, tree.clone())];
        self.convert(&mut objects, api_version).await?;
        Ok(objects[0].tree().clone())
    }

    /// One review holds all that are in another version.
    async fn convert(&self, objects: &mut [Object], api_version: &str) -> Result<(), ApiError> {
        let mut others: Vec<_> =
            objects.iter_mut().filter(|object| object.tree()["apiVersion"] != api_version).collect();
        let Some(first) = others.first().map(|object| Object::clone(object)) else { return Ok(()) };
        let failure = |cause: String| {
            let from = format!("{}, Kind={}", first.tree()["apiVersion"].text(), self.served.kind);
            ApiError::new(Reason::Unknown, format!("conversion webhook for {from} {cause}"))
        };
        let uid = Seed(first.revision()).with(first.uid()).with(&self.effects.now().to_string()).uid();
        let sent: Value = others.iter().map(|object| object.to_value()).collect();
        let request = value!({"uid": &uid, "desiredAPIVersion": api_version, "objects": sent});
        let converted = self.ask(request, &uid).await.map_err(|cause| failure(format!("failed: {cause}")))?;
        if converted.items().len() != others.len() {
            return Err(failure(format!("returned {} objects, expected {}", converted.items().len(), others.len())));
        }
        for (index, (object, tree)) in others.iter_mut().zip(converted.items()).enumerate() {
            let mut tree = checked(object.tree(), tree, api_version, index).map_err(failure)?;
            self.served.rules.prune_as(&mut tree, api_version);
            **object = Object::new(object.key().clone(), object.revision(), tree);
        }
        Ok(())
    }

    async fn ask(&self, request: Value, uid: &str) -> Result<Value, String> {
        let review = self.webhook.post(&*self.effects, request).await?;
        self.webhook.check_type(&review)?;
        let response = review.get("response").filter(|response| !response.is_null()).ok_or("no response provided")?;
        self.webhook.check_uid(&review, uid)?;
        match (response["result"]["status"].text(), response["result"]["message"].text()) {
            ("Success", _) => Ok(response["convertedObjects"].clone()),
            (status, "") => Err(format!("response.result.status was '{status}', not 'Success'")),
            (_, message) => Err(message.into()),
        }
    }
}

/// Of the metadata, a webhook may change only labels and annotations. Other changes are refused or dropped.
fn checked(original: &Value, converted: &Value, api_version: &str, index: usize) -> Result<Value, String> {
    let types = [("groupVersion", "apiVersion", api_version), ("kind", "kind", original["kind"].text())];
    if let Some((what, field, expected)) = types.into_iter().find(|(_, field, expected)| converted[*field] != *expected)
    {
        let cause = format!("invalid {what} (expected {expected}, received {})", converted[field].text());
        return Err(format!("returned invalid object at index {index}: {cause}"));
    }
    for (what, field) in [("name", "name"), ("namespace", "namespace"), ("UID", "uid")] {
        let (expected, given) = (original["metadata"][field].text(), converted["metadata"][field].text());
        if expected != given {
            return Err(format!("returned invalid object: must have the same {what}: {expected} != {given}"));
        }
    }
    let mut tree = converted.clone();
    tree.set("metadata", &original["metadata"]);
    for field in ["labels", "annotations"] {
        let given = &converted["metadata"][field];
        if *given != original["metadata"][field] {
            check_texts(field, given).map_err(|cause| format!("returned invalid metadata: {cause}"))?;
            tree["metadata"].set(field, Some(given).filter(|given| !given.is_zero()));
        }
    }
    Ok(tree)
}

fn check_texts(field: &str, given: &Value) -> Result<(), String> {
    if !matches!(given, Value::Map(_) | Value::Null) {
        return Err(format!("invalid metadata.{field} of type {} in converted object", given.type_name()));
    }
    if let Some((key, other)) = given.entries().iter().find(|(_, text)| text.as_str().is_none()) {
        return Err(format!(
            "metadata.{field}[{key}] must be a string, but is {} in converted object",
            other.type_name()
        ));
    }
    let faults = kinds::label_and_annotation_faults(&value!({"metadata": {field: given}}));
    if faults.is_empty() { Ok(()) } else { Err(aggregate(faults.iter().map(kinds::fault_line))) }
}
