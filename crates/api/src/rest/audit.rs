//! What the audit log learns from an HTTP request and its reply.

use std::net::IpAddr;

use http::request::Parts;
use http::{HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use towtank_model::names::split_api_version;
use towtank_model::schema::conform;
use towtank_model::{Seed, Value};

use super::options::Query;
use super::route::{Route, Verb};
use super::verbs::Call;
use super::{Body, Caller, Reply, User};
use crate::audit::{Event, Level, ObjectReference, Stage, Trail};
use crate::{Api, FieldValidation, Patch, Request, Target};

pub(super) const AUDIT_ID: HeaderName = HeaderName::from_static("audit-id");

const LONGEST_USER_AGENT: usize = 1024;

/// A reply's content as a tree, kept among its extensions: the log is JSON whatever the client accepts.
#[derive(Clone)]
pub(super) enum Content {
    Status(Value),
    Document(Value),
}

/// A client's own ID is adopted.
pub(super) fn audit_id(head: &Parts, seed: Seed) -> HeaderValue {
    let own = head.headers.get(AUDIT_ID).filter(|id| !id.is_empty()).cloned();
    own.unwrap_or_else(|| HeaderValue::from_str(&seed.with("audit").uid()).expect("a UUID is ASCII"))
}

impl Api {
    pub(super) fn trail_of(
        &self,
        head: &Parts,
        query: &Query,
        route: Option<&Route>,
        caller: &Caller,
        id: &HeaderValue,
    ) -> Option<Box<Trail>> {
        self.config.audit.as_ref()?;
        let event = Event {
            id: String::from_utf8_lossy(id.as_bytes()).into(),
            request_uri: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            verb: route.map_or_else(|| head.method.as_str().to_lowercase(), |route| route.verb.name().into()),
            user: caller.user.info().clone(),
            source_addresses: source_addresses(head, caller.address),
            user_agent: user_agent(head),
            object: route.map(|route| reference(route, query)),
            ..Event::default()
        };
        self.open_trail(event, &percent_decode_str(head.uri.path()).decode_utf8_lossy())
    }
}

fn header(head: &Parts, name: &str) -> String {
    head.headers.get(name).map(|text| String::from_utf8_lossy(text.as_bytes()).into()).unwrap_or_default()
}

fn user_agent(head: &Parts) -> String {
    match header(head, "user-agent") {
        agent if agent.len() <= LONGEST_USER_AGENT => agent,
        agent => format!("{}...TRUNCATED", &agent[..agent.floor_char_boundary(LONGEST_USER_AGENT)]),
    }
}

/// What proxies claim, and last the peer.
fn source_addresses(head: &Parts, peer: Option<IpAddr>) -> Vec<IpAddr> {
    let forwarded = header(head, "x-forwarded-for");
    let mut addresses: Vec<IpAddr> = forwarded.split(',').filter_map(|text| text.trim().parse().ok()).collect();
    let claimed = header(head, "x-real-ip").parse().ok().filter(|address| !addresses.contains(address));
    addresses.extend(claimed);
    addresses.extend(peer.map(|peer| peer.to_canonical()).filter(|peer| addresses.last() != Some(peer)));
    addresses
}

fn reference(route: &Route, query: &Query) -> ObjectReference {
    let (api_group, api_version) = split_api_version(route.api_version);
    ObjectReference {
        resource: route.resource.to_string(),
        namespace: route.namespace.to_string(),
        name: route.name_asked(query),
        api_group: api_group.into(),
        api_version: api_version.into(),
        subresource: route.subresource.to_string(),
        ..ObjectReference::default()
    }
}

impl Call<'_> {
    /// Reads the body once more, so that a request that is not logged keeps no copy. An unreadable one is left out.
    pub(super) fn note_body(&self, target: &Target, trail: &mut Trail) {
        let mut scratch = Request { field_validation: FieldValidation::Ignore, ..Request::new("", Seed(0)) };
        match self.route.verb {
            Verb::Create | Verb::Update => {
                if let Some(object) = self.object(&mut scratch, target).ok().and_then(|tree| as_decoded(target, tree)) {
                    trail.note_object(object);
                }
            }
            _ if trail.level() < Level::Request || self.body.is_empty() => {}
            Verb::Patch => trail.note_patch(self.patch(&mut scratch, target).map(Patch::into_body).unwrap_or_default()),
            Verb::Delete | Verb::DeleteCollection => {
                if let Ok(options) = self.delete_options() {
                    trail.note_delete_options(options);
                }
            }
            _ => {}
        }
    }
}

/// Kubernetes logs an object as it stands after decoding, which prunes it and fills in defaults.
fn as_decoded(target: &Target, mut tree: Value) -> Option<Value> {
    let (api_version, kind, ty) = target.body_type();
    conform(&mut tree, ty, &Value::Null).ok()?;
    if *kind == target.served.kind {
        target.served.rules.set_defaults(&mut tree, None);
    }
    tree.set("apiVersion", api_version);
    tree.set("kind", kind);
    Some(tree)
}

/// Logs the stages that are left. A watch takes the trail along, to end it when it ends itself.
pub(super) async fn conclude(mut trail: Box<Trail>, route: Option<&Route<'_>>, user: &User, reply: &mut Reply) {
    let code = reply.status().as_u16();
    match reply.extensions_mut().remove() {
        Some(Content::Status(status)) => trail.note_status(code, &status),
        Some(Content::Document(document)) => trail.note_reply(code, || document),
        None => trail.note_reply(code, Value::default),
    }
    if *user == User::Rejected {
        return trail.end(Stage::ResponseStarted).await;
    }
    if route.is_some_and(Route::is_long_running) {
        trail.started().await;
    }
    match reply.body_mut() {
        Body::Watch(watch) => watch.trail = Some(trail),
        _ => trail.end(Stage::ResponseComplete).await,
    }
}
