//! What a new token says.

use towtank_model::names::split_api_version;
use towtank_model::{ApiError, Object, Resource, Str, Timestamp, Value, names, value};
use towtank_store::Store;

use crate::access::{Authentication, account_name};

/// The lifetime that a Pod's own token asks for. Kubernetes stretches it to a year, for clients that never reload it.
const PROJECTED_SECONDS: i64 = 3607;
const YEAR_SECONDS: i64 = 365 * 24 * 3600;

/// What the token for a valid TokenRequest's `spec` says.
pub(crate) fn claims(
    settings: &Authentication,
    store: &Store,
    account: &Object,
    spec: &Value,
    id: &Str,
    now: Timestamp,
) -> Result<Value, ApiError> {
    let (issued, mut lifetime) = (now.as_second(), spec["expirationSeconds"].as_int().unwrap_or_default());
    let mut private = value!({"namespace": account.namespace(), "serviceaccount": reference(account)});
    if let Some(bound) = spec.get("boundObjectRef").filter(|bound| !bound.is_null()) {
        bind(&mut private, store, account, bound)?;
    }
    let is_for_api = spec["audiences"].items().iter().all(|audience| settings.audiences.contains(&audience.to_str()));
    if lifetime == PROJECTED_SECONDS && is_for_api && !private["pod"].is_null() {
        private.set("warnafter", issued + lifetime);
        lifetime = YEAR_SECONDS;
    }
    let subject = account_name(account.namespace(), account.name());
    Ok(value!({
        "iss": settings.issuers.first(), "sub": subject, "aud": &spec["audiences"], "jti": id,
        "iat": issued, "nbf": issued, "exp": (issued + lifetime), "kubernetes.io": private,
    }))
}

fn reference(object: &Object) -> Value {
    value!({"name": object.name(), "uid": object.uid()})
}

/// Names the object with which the token ends.
fn bind(private: &mut Value, store: &Store, account: &Object, bound: &Value) -> Result<(), ApiError> {
    let ((group, version), kind) = (split_api_version(bound["apiVersion"].text()), bound["kind"].text());
    let (namespace, name) = (account.namespace(), bound["name"].text());
    let key = match (group, kind) {
        ("", "Pod") => Resource::PODS.key(namespace, name),
        ("", "Secret") => Resource::SECRETS.key(namespace, name),
        ("", "Node") => Resource::NODES.key("", name),
        _ => {
            return Err(ApiError::bad_request(format!(
                "cannot bind token to object of type {group}/{version}, Kind={kind}"
            )));
        }
    };
    if name.is_empty() {
        return Err(ApiError::bad_request("Name parameter required."));
    }
    if let faults @ [_, ..] = &names::path_segment(name)[..] {
        return Err(ApiError::bad_request(format!("Name parameter invalid: {name:?}: {}", faults.join(";"))));
    }
    let object = store.get(&key).ok_or_else(|| ApiError::not_found(&key))?;
    let spec = &object.tree()["spec"];
    if kind == "Pod" && spec["serviceAccountName"] != account.name().as_str() {
        return Err(ApiError::bad_request(format!(
            "cannot bind token for serviceaccount {:?} to pod running with different serviceaccount name.",
            account.name()
        )));
    }
    if let Some(uid) = bound["uid"].as_str().filter(|uid| *uid != object.uid()) {
        let cause = format!(
            "the UID in the bound object reference ({uid}) does not match the UID in record. The object might have been \
             deleted and then recreated"
        );
        return Err(ApiError::conflict(&Resource::new(kind, "").key("", name), &cause));
    }
    if let Some(name) = spec["nodeName"].as_str() {
        let node = store.get(&Resource::NODES.key("", name));
        private.set("node", node.as_ref().map_or_else(|| value!({"name": name}), reference));
    }
    private.set(&kind.to_lowercase(), reference(&object));
    Ok(())
}
