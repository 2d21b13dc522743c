//! Gives a new Pod its ServiceAccount, with the account's token and pull secrets.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use towtank_model::views::{Container, MIRROR_POD_ANNOTATION, PodSpec};
use towtank_model::{ApiError, Object, Part, Reason, Resource, Seed, Value, value};

use super::{Action, Attributes, Plugin};
use crate::Request;
use crate::kinds::{Defaults, enforces_mountable_secrets};

const VOLUME_PREFIX: &str = "kube-api-access-";
const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

static TOKEN_SOURCES: LazyLock<Value> = LazyLock::new(|| {
    let namespace = value!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
    let mut sources = value!({"defaultMode": 0o644, "sources": [
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [namespace]}},
    ]});
    // Now, or the commit of each Pod would copy it to share it.
    sources.share();
    sources
});

pub(super) struct ServiceAccount;

impl Plugin for ServiceAccount {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if !attributes.creates(&Resource::PODS) {
            return Ok(());
        }
        let outcome = if tree["metadata"]["annotations"][MIRROR_POD_ANNOTATION].is_null() {
            attach_account(attributes, &mut tree["spec"])
        } else {
            check_mirror_pod(PodSpec(&tree["spec"])).map_err(|fault| format!("a mirror pod may not {fault}"))
        };
        outcome.map_err(|cause| attributes.forbid(tree, &cause))
    }

    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        if !matches!(attributes.action, Action::Update { part: Part::EphemeralContainers, .. }) {
            return Ok(());
        }
        let spec = PodSpec(&tree["spec"]);
        let account = account_of(attributes, spec).map_err(|cause| attributes.forbid(tree, &cause))?;
        // Kubernetes gives this refusal no reason, which makes it a 500.
        check_mountable(spec, account.tree()).map_err(|cause| ApiError::new(Reason::Unknown, cause))
    }
}

fn account_of(attributes: &Attributes, spec: PodSpec) -> Result<Object, String> {
    let (namespace, name) = (&attributes.key.namespace, spec.service_account());
    if name.is_empty() {
        return Err(format!("no service account specified for pod {namespace}/{}", attributes.key.name));
    }
    let account = attributes.surroundings.store.get(&Resource::SERVICE_ACCOUNTS.key(namespace, name));
    account.ok_or_else(|| {
        format!("error looking up service account {namespace}/{name}: serviceaccount {name:?} not found")
    })
}

fn attach_account(attributes: &Attributes, spec: &mut Value) -> Result<(), String> {
    spec.fill("serviceAccountName", "default");
    spec.set("serviceAccount", spec["serviceAccountName"].clone());
    let account = account_of(attributes, PodSpec(spec))?;
    let account = account.tree();
    if [&*spec, account].iter().find_map(|holder| holder["automountServiceAccountToken"].as_bool()).unwrap_or(true) {
        mount_token(spec, attributes.surroundings.seed);
    }
    spec.fill("imagePullSecrets", &account["imagePullSecrets"]);
    check_mountable(PodSpec(spec), account)
}

fn mount_token(spec: &mut Value, seed: Seed) {
    let mut names = spec["volumes"].items().iter().map(|volume| &volume["name"]);
    let existing = names.find(|name| name.text().starts_with(VOLUME_PREFIX)).cloned();
    let name =
        existing.clone().unwrap_or_else(|| format!("{VOLUME_PREFIX}{}", seed.with(VOLUME_PREFIX).suffix(5)).into());
    let mount = value!({"name": &name, "readOnly": true, "mountPath": MOUNT_PATH});
    let mut is_mounted = false;
    for list in ["initContainers", "containers"] {
        spec.edit_each(list, |container| {
            if Container(container).volume_mounts().iter().all(|own| own["mountPath"] != MOUNT_PATH) {
                container["volumeMounts"].items_mut().push(mount.clone());
                is_mounted = true;
            }
        });
    }
    if is_mounted && existing.is_none() {
        spec["volumes"].items_mut().push(value!({"name": name, "projected": &*TOKEN_SOURCES}));
    }
}

/// Each Secret that the Pod mounts or reads variables from, after the words that say where.
fn secret_uses(spec: PodSpec<'_>) -> Vec<(String, &str)> {
    let mounted = spec.volumes().iter().filter_map(|volume| volume.get("secret"));
    let mut uses: Vec<_> = mounted.map(|secret| ("volume with".to_string(), secret["secretName"].text())).collect();
    for (role, containers) in [
        ("init container", spec.init_containers()),
        ("container", spec.containers()),
        ("ephemeral container", spec.ephemeral_containers()),
    ] {
        for container in containers {
            let user = format!("{role} {} with", container.name());
            uses.extend(container.0["env"].items().iter().filter_map(|variable| {
                let secret = variable["valueFrom"].get("secretKeyRef")?["name"].text();
                Some((format!("{user} envVar {} referencing", variable["name"].text()), secret))
            }));
            let sources = container.0["envFrom"].items().iter().filter_map(|source| source.get("secretRef"));
            uses.extend(sources.map(|secret| (format!("{user} envFrom referencing"), secret["name"].text())));
        }
    }
    uses
}

fn check_mountable(spec: PodSpec, account: &Value) -> Result<(), String> {
    if !enforces_mountable_secrets(account) {
        return Ok(());
    }
    let listed =
        |list: &str| account[list].items().iter().map(|secret| secret["name"].text()).collect::<FxHashSet<_>>();
    let (mountable, pullable) = (listed("secrets"), listed("imagePullSecrets"));
    let refusal = format!("is not allowed because service account {} does not reference that", spec.service_account());
    if let Some((place, name)) = secret_uses(spec).iter().find(|(_, name)| !mountable.contains(name)) {
        return Err(format!("{place} secret.secretName=\"{name}\" {refusal} secret"));
    }
    let mut pulled = spec.0["imagePullSecrets"].items().iter().map(|secret| secret["name"].text()).enumerate();
    match pulled.find(|(_, name)| !pullable.contains(name)) {
        Some((index, name)) => Err(format!("imagePullSecrets[{index}].name=\"{name}\" {refusal} imagePullSecret")),
        None => Ok(()),
    }
}

fn check_mirror_pod(spec: PodSpec) -> Result<(), &'static str> {
    let projects = |kind: &str| {
        spec.volumes()
            .iter()
            .flat_map(|volume| volume["projected"]["sources"].items())
            .any(|source| !source[kind].is_null())
    };
    let mut sources = spec.volumes().iter().flat_map(|volume| volume.entries().values());
    let logs_in = sources
        .any(|source| ["secretRef", "nodePublishSecretRef", "secretName"].iter().any(|key| !source[*key].is_zero()));
    if !spec.service_account().is_empty() {
        Err("reference service accounts")
    } else if logs_in || projects("secret") || !spec.0["imagePullSecrets"].is_zero() || !secret_uses(spec).is_empty() {
        Err("reference secrets")
    } else if projects("serviceAccountToken") {
        Err("use ServiceAccountToken volume projections")
    } else {
        Ok(())
    }
}
