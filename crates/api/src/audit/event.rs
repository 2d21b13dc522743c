//! An `audit.k8s.io/v1` `Event`, whose fields are written in Kubernetes' order.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::{Serialize, Serializer};
use towtank_model::{Str, Timestamp, Value, names, time};

use crate::access::UserInfo;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Level {
    #[default]
    None,
    Metadata,
    Request,
    RequestResponse,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Stage {
    #[default]
    RequestReceived,
    ResponseStarted,
    ResponseComplete,
    Panic,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub level: Level,
    #[serde(rename = "auditID")]
    pub id: Str,
    pub stage: Stage,
    #[serde(rename = "requestURI")]
    pub request_uri: String,
    pub verb: String,
    pub user: UserInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impersonated_user: Option<UserInfo>,
    #[serde(rename = "sourceIPs", skip_serializing_if = "Vec::is_empty")]
    pub source_addresses: Vec<IpAddr>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user_agent: String,
    /// `None` for a path that names no resource.
    #[serde(rename = "objectRef", skip_serializing_if = "Option::is_none")]
    pub object: Option<ObjectReference>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub response_status: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub request_object: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub response_object: Value,
    #[serde(rename = "requestReceivedTimestamp", serialize_with = "micro_time")]
    pub received_at: Timestamp,
    #[serde(rename = "stageTimestamp", serialize_with = "micro_time")]
    pub stage_at: Timestamp,
    #[serde(skip_serializing_if = "Annotations::is_empty")]
    pub annotations: Annotations,
}

impl Event {
    pub const API_VERSION: &str = "audit.k8s.io/v1";

    /// One line of a log. The items of an `EventList` go without the type.
    pub fn to_line(&self) -> Vec<u8> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Typed<'a> {
            kind: &'static str,
            api_version: &'static str,
            #[serde(flatten)]
            event: &'a Event,
        }
        let mut line = Vec::with_capacity(1024);
        let typed = Typed { kind: "Event", api_version: Event::API_VERSION, event: self };
        towtank_model::codec::json::encode(&typed, &mut line);
        line.push(b'\n');
        line
    }
}

fn micro_time<S: Serializer>(at: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time::format_micros(*at))
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectReference {
    pub resource: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub api_group: String,
    pub api_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subresource: String,
}

impl ObjectReference {
    /// Takes from a body's metadata what the URL leaves open.
    pub(super) fn complete(&mut self, metadata: &Value) {
        let Self { namespace, name, uid, resource_version, .. } = self;
        for (field, key) in
            [(namespace, "namespace"), (name, "name"), (uid, "uid"), (resource_version, "resourceVersion")]
        {
            if field.is_empty() {
                field.push_str(metadata[key].text());
            }
        }
    }
}

/// What authorization and admission have to say about one request. The first value for a key wins.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Annotations(BTreeMap<String, String>);

impl Annotations {
    /// As in Kubernetes, a key is dropped unless it is a qualified name with a prefix.
    pub fn add(&mut self, key: &str, value: impl Into<String>) {
        if !self.0.contains_key(key) && key.contains('/') && names::qualified_name(key).is_empty() {
            self.0.insert(key.into(), value.into());
        }
    }

    pub(crate) fn absorb(&mut self, later: Annotations) {
        for (key, value) in later.0 {
            self.0.entry(key).or_insert(value);
        }
    }

    pub(super) fn drop_patches(&mut self) {
        self.0.retain(|key, _| !key.starts_with(super::PATCH_ANNOTATIONS));
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
