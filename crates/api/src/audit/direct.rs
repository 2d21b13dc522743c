//! Writes that come without HTTP are logged as the requests that the real programs would have sent.

use std::sync::atomic::Ordering;

use towtank_model::names::split_api_version;
use towtank_model::{ApiError, Resource, Value};

use super::{Event, ObjectReference, Stage, Trail, UserInfo};
use crate::rest::User;
use crate::{Api, Request, Target};

/// Who is behind a request, beside its field manager.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Writer {
    /// Its trail is kept further out, as a client's is.
    Audited,
    /// The name is a controller's, and otherwise empty.
    Direct { controller: &'static str },
}

pub(crate) enum Asked {
    Create(Value),
    Update(Value),
    Patch(Value),
    Delete(Value),
}

/// kube-controller-manager's ServiceAccounts, where a controller, or the source in its Events, has another name.
const ACCOUNTS: &[(&str, &str)] = &[
    ("controllermanager", "disruption-controller"),
    ("daemonset-controller", "daemon-set-controller"),
    ("endpoint-slice-controller", "endpointslice-controller"),
    ("endpoints-controller", "endpoint-controller"),
    ("endpointslice-mirroring-controller", "endpointslicemirroring-controller"),
    ("ephemeral_volume", "ephemeral-volume-controller"),
    ("garbage-collector-controller", "generic-garbage-collector"),
    ("horizontal-pod-autoscaler-controller", "horizontal-pod-autoscaler"),
    ("node-ipam-controller", "node-controller"),
    ("node-lifecycle-controller", "node-controller"),
    ("persistentvolume-binder-controller", "persistent-volume-binder"),
    ("persistentvolume-controller", "persistent-volume-binder"),
    ("persistentvolume-protection-controller", "pv-protection-controller"),
    ("persistentvolumeclaim-protection-controller", "pvc-protection-controller"),
    ("pod-garbage-collector-controller", "pod-garbage-collector"),
    ("replicationcontroller-controller", "replication-controller"),
    ("root-ca-certificate-publisher-controller", "root-ca-cert-publisher"),
    ("serviceaccount-controller", "service-account-controller"),
    ("taint-eviction-controller", "node-controller"),
];

impl Api {
    /// Logs the first stage. The error is a strict backend's refusal.
    pub(crate) async fn begin_write(
        &self,
        request: &Request,
        target: &Target,
        asked: impl FnOnce() -> Asked,
    ) -> Result<Option<Box<Trail>>, ApiError> {
        let (Some(_), Writer::Direct { controller }) = (&self.config.audit, request.writer) else { return Ok(None) };
        let asked = asked();
        let Some(mut trail) = self.open_trail(self.describe_write(request, controller, target, &asked), "") else {
            return Ok(None);
        };
        trail.received().await?;
        trail.note_decision(true, "");
        match asked {
            Asked::Create(mut object) | Asked::Update(mut object) => {
                let (api_version, kind, _) = target.body_type();
                object.set("apiVersion", api_version);
                object.set("kind", kind);
                trail.note_object(object);
            }
            Asked::Delete(options) => trail.note_delete_options(options),
            Asked::Patch(patch) => trail.note_patch(patch),
        }
        Ok(Some(trail))
    }

    /// Who makes a request, be it a client or a component.
    pub(crate) fn user_of(&self, request: &Request, target: &Target, body: &Value) -> UserInfo {
        match request.writer {
            Writer::Audited => request.user.info().clone(),
            Writer::Direct { controller } => self.user_behind(request, controller, target, body),
        }
    }

    fn describe_write(&self, request: &Request, controller: &str, target: &Target, asked: &Asked) -> Event {
        let (verb, body) = match asked {
            Asked::Create(body) => ("create", body),
            Asked::Update(body) => ("update", body),
            Asked::Patch(body) => ("patch", body),
            Asked::Delete(body) => ("delete", body),
        };
        let (api_group, api_version) = split_api_version(&target.served.api_version);
        let key = &target.key;
        let name = if verb == "create" && target.subresource.is_empty() { "" } else { &key.name };
        let object = ObjectReference {
            resource: key.resource.plural().into(),
            namespace: if key.resource == Resource::NAMESPACES { name } else { &key.namespace }.into(),
            name: name.into(),
            api_group: api_group.into(),
            api_version: api_version.into(),
            subresource: target.subresource.into(),
            ..ObjectReference::default()
        };
        Event {
            id: self.seed.with("audit").with_number(self.direct_writes.fetch_add(1, Ordering::Relaxed)).uid(),
            request_uri: path_of(target, name),
            verb: verb.into(),
            user: self.user_behind(request, controller, target, body),
            user_agent: request.manager.to_string(),
            object: Some(object),
            ..Event::default()
        }
    }

    fn user_behind(&self, request: &Request, controller: &str, target: &Target, body: &Value) -> UserInfo {
        let stored = self.store().get(&target.key);
        let tree = stored.as_ref().map_or(body, |object| object.tree());
        // An Event is written by whoever it names as its source.
        let source = &tree["source"];
        match request.manager.as_str() {
            "kube-apiserver" => UserInfo::authenticated("system:apiserver", &["system:masters"]),
            "kube-scheduler" => UserInfo::authenticated("system:kube-scheduler", &[]),
            "kubelet" => {
                let node = tree["spec"]["nodeName"].as_str().or(source["host"].as_str());
                UserInfo::authenticated(format!("system:node:{}", node.unwrap_or(&target.key.name)), &["system:nodes"])
            }
            manager
                if controller.is_empty() && !matches!(manager, "kube-controller-manager" | "cluster-autoscaler") =>
            {
                User::Admin.info().clone()
            }
            _ => {
                let controller = if controller.is_empty() { source["component"].text() } else { controller };
                let account = ACCOUNTS.iter().find(|(name, _)| *name == controller).map_or(controller, |row| row.1);
                let groups = ["system:serviceaccounts", "system:serviceaccounts:kube-system"];
                UserInfo::authenticated(format!("system:serviceaccount:kube-system:{account}"), &groups)
            }
        }
    }
}

fn path_of(target: &Target, name: &str) -> String {
    let (key, api_version) = (&target.key, target.served.api_version.as_str());
    let root = if target.served.resource.group().is_empty() { "/api" } else { "/apis" };
    let scope = if key.namespace.is_empty() { "" } else { "namespaces" };
    let segments = [root, api_version, scope, &key.namespace, key.resource.plural(), name, target.subresource];
    segments.into_iter().filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/")
}

impl Trail {
    /// `outcome` holds the code and the object of a success.
    pub(crate) async fn end_write(
        mut self: Box<Self>,
        request: &mut Request,
        outcome: Result<(u16, Value), &ApiError>,
    ) {
        self.note_annotations(std::mem::take(&mut request.annotations));
        match outcome {
            Ok((code, object)) => self.note_reply(code, || object),
            Err(refusal) => self.note_status(refusal.reason.code(), &refusal.to_status()),
        }
        self.end(Stage::ResponseComplete).await;
    }
}
