//! The `scale` subresource: a small object that stands for a workload's replica count.

use towtank_model::selector::LabelSelector;
use towtank_model::{ApiError, Cause, Object, Resource, Timestamp, Value, ownership, value};

use super::candidate::{Intent, candidate};
use crate::catalog::Served;
use crate::kinds::{Column, age};
use crate::{Request, Target};

/// What a patch finds in the Scale of a custom resource that has no replicas.
const UNSET: i64 = i32::MIN as i64;

/// Where a kind keeps one of the Scale's fields. A CRD says so itself.
fn path<'a>(served: &'a Served, setting: &str, built_in: &'a str) -> Vec<&'a str> {
    let dotted =
        served.custom.as_ref().map_or(built_in, |custom| custom.version["subresources"]["scale"][setting].text());
    dotted.split('.').filter(|step| !step.is_empty()).collect()
}

fn replicas_path(served: &Served) -> Vec<&str> {
    path(served, "specReplicasPath", ".spec.replicas")
}

fn at<'a>(tree: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(tree, |value, step| &value[*step])
}

fn scale_of(served: &Served, parent: &Object) -> Result<Value, ApiError> {
    let count = |path: Vec<&str>| match at(parent.tree(), &path) {
        Value::Null => Ok(0),
        Value::Int(count) => Ok(*count),
        other => Err(ApiError::internal(format!(".{} is {other}, not a whole number", path.join(".")))),
    };
    let selector = match at(parent.tree(), &path(served, "labelSelectorPath", ".spec.selector")) {
        text @ Value::Str(_) => text.text().to_owned(),
        _ if served.custom.is_some() => String::new(),
        labels if served.resource == Resource::REPLICATION_CONTROLLERS => {
            LabelSelector::from_labels(labels.entries()).to_string()
        }
        selector => LabelSelector::from_value(selector).unwrap_or_default().to_string(),
    };
    let mut metadata = parent.meta().0.clone();
    metadata.entries_mut().retain(|key, _| ["name", "namespace", "uid", "creationTimestamp"].contains(&key));
    let mut scale = value!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": {}});
    scale["spec"].set("replicas", Some(count(replicas_path(served))?).filter(|count| *count != 0));
    scale["status"].set("replicas", count(path(served, "statusReplicasPath", ".status.replicas"))?);
    scale["status"].set("selector", Some(selector).filter(|selector| !selector.is_empty()));
    Ok(scale)
}

/// A custom resource without replicas has no Scale to read, though one can be written.
pub(super) fn require_replicas(target: &Target, tree: &Value) -> Result<(), ApiError> {
    if target.subresource != "scale" || target.served.custom.is_none() {
        return Ok(());
    }
    let path = replicas_path(&target.served);
    let missing = || ApiError::internal(format!("the spec replicas field \".{}\" does not exist", path.join(".")));
    at(tree, &path).as_int().map(drop).ok_or_else(missing)
}

impl Target {
    pub fn column_definitions(&self) -> Value {
        if self.subresource != "scale" {
            return self.served.rules.column_definitions();
        }
        let (name, age) = match self.served.custom {
            Some(_) => (Column::NAME, Column { ty: "date", ..Column::AGE }),
            None => (Column::text("Name"), Column::AGE),
        };
        [name, Column::integer("Desired"), Column::integer("Available"), age].iter().map(Column::definition).collect()
    }

    /// A Table's row for what [`Target::shown`] gave.
    pub fn row(&self, tree: &Value, now: Timestamp) -> Value {
        if self.subresource != "scale" {
            return self.served.rules.row(tree, now);
        }
        let [desired, available] = ["spec", "status"].map(|part| tree[part]["replicas"].as_int().unwrap_or(0));
        value!({"cells": [&tree["metadata"]["name"], desired, available, age(tree, now)]})
    }

    /// The object as the target's subresource returns it.
    pub(super) fn shown(&self, object: Object) -> Result<Object, ApiError> {
        if self.subresource != "scale" {
            return Ok(object);
        }
        Ok(Object::new(object.key().clone(), object.revision(), scale_of(&self.served, &object)?))
    }
}

pub(super) fn set_replicas(served: &Served, parent: &mut Value, scale: &Value) {
    let place = replicas_path(served).into_iter().fold(parent, |value, step| &mut value[step]);
    *place = scale["spec"]["replicas"].as_int().unwrap_or(0).into();
}

/// The parent's tree after a write to its Scale.
pub(super) fn rescaled(
    request: &mut Request,
    target: &Target,
    intent: &Intent,
    parent: &Object,
    now: Timestamp,
) -> Result<Value, ApiError> {
    let path = replicas_path(&target.served);
    let mut before = scale_of(&target.served, parent)?;
    if target.served.custom.is_some() && at(parent.tree(), &path).is_null() {
        before["spec"].set("replicas", UNSET);
    }
    ownership::project_onto_scale(parent.tree(), &path, &mut before);
    let before = Object::new(parent.key().clone(), parent.revision(), before);
    let scale = candidate(request, target, intent, Some(&before), now, &())?;

    let replicas = scale["spec"]["replicas"].as_int().unwrap_or(0);
    if replicas == UNSET && target.served.custom.is_some() {
        return Err(ApiError::bad_request(format!("the spec replicas field \".{}\" cannot be empty", path.join("."))));
    }
    if replicas < 0 && target.served.custom.is_none() {
        let message = format!("Invalid value: {replicas}: must be greater than or equal to 0");
        let cause = Cause { reason: "FieldValueInvalid", message, field: "spec.replicas".into() };
        return Err(ApiError::invalid("autoscaling", "Scale", parent.name(), &[cause]));
    }
    if path.first() != Some(&"spec") {
        return Err(ApiError::internal("the CRD's specReplicasPath is not under .spec"));
    }
    let mut tree = parent.tree().clone();
    set_replicas(&target.served, &mut tree, &scale);
    ownership::project_from_scale(&scale, &path, &mut tree);
    Ok(tree)
}
