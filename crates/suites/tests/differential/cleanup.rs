//! Removes what a later script on the same control plane could meet.

use anyhow::{Result, ensure};
use http::{Method, StatusCode};
use towtank_model::value;
use towtank_suites::{JSON, MERGE_PATCH, PATIENCE, wait_for};

use crate::api::{Api, outcome};

/// `paths` are those of the cluster-scoped objects that a script made, its Namespace first.
pub fn clean_up(api: &Api, paths: &[String]) -> Result<()> {
    let (namespaces, others): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.starts_with("/api/v1/namespaces/"));
    for namespace in namespaces {
        // The namespace controller takes seconds, in which these could claim the next script's Nodes and volumes.
        api.send(Method::DELETE, namespace, JSON, &value!({}))?;
        for resource in ["pods", "persistentvolumeclaims"] {
            wait_for(resource, PATIENCE, || remove_all(api, &format!("{namespace}/{resource}")))?;
        }
    }
    for path in &others {
        remove(api, path)?;
    }
    if !others.is_empty() {
        // Volumes may have been provisioned, and Events about cluster-scoped objects go to `default`.
        for collection in ["/api/v1/persistentvolumes", "/api/v1/namespaces/default/events"] {
            wait_for(collection, PATIENCE, || remove_all(api, collection))?;
        }
    }
    Ok(())
}

/// Succeeds only when it finds nothing to remove.
fn remove_all(api: &Api, collection: &str) -> Result<()> {
    let objects = api.list(collection)?;
    for object in &objects {
        remove(api, &format!("{collection}/{}", object["metadata"]["name"].text()))?;
    }
    ensure!(objects.is_empty(), "{} remain", objects.len());
    Ok(())
}

fn remove(api: &Api, path: &str) -> Result<()> {
    for reply in [
        api.send(Method::DELETE, path, JSON, &value!({"gracePeriodSeconds": 0}))?,
        api.send(Method::PATCH, path, MERGE_PATCH, &value!({"metadata": {"finalizers": []}}))?,
    ] {
        let is_going =
            reply.status.is_success() || [StatusCode::NOT_FOUND, StatusCode::CONFLICT].contains(&reply.status);
        ensure!(is_going, "{path}: {}", outcome(&reply)?);
    }
    Ok(())
}
