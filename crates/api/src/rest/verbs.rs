//! Joins each HTTP verb to the pipeline.

use http::request::Parts;
use towtank_model::names::split_api_version;
use towtank_model::schema::facts;
use towtank_model::{ApiError, Object, Reason, Resource, Value, value};

use super::body::conform_posted;
use super::options::{self, Query};
use super::render::Renderer;
use super::reply::{self, Reply};
use super::route::{Route, Verb};
use crate::audit::Trail;
use crate::pipeline::check_identity;
use crate::{Api, Deleted, Request, Saved, Target};

/// A request for a resource.
pub(super) struct Call<'a> {
    pub head: &'a Parts,
    pub query: &'a Query<'a>,
    pub route: &'a Route<'a>,
    pub body: &'a [u8],
    /// Whether the audit log wants the reply's content.
    pub logs_reply: bool,
}

impl Api {
    pub(super) async fn respond(
        &self,
        call: &Call<'_>,
        target: &Result<Target, ApiError>,
        request: &mut Request,
        trail: Option<&mut Trail>,
    ) -> Reply {
        let outcome = match target {
            Ok(target) => {
                if let Some(trail) = trail {
                    call.note_body(target, trail);
                }
                self.dispatch(call, request, target).await.map_err(|error| target.served.in_own_name(error))
            }
            Err(refusal) if refusal.reason == Reason::NotFound && refusal.details.entries().is_empty() => {
                return not_served(call.head);
            }
            Err(refusal) => Err(refusal.clone()),
        };
        let mut reply = outcome.unwrap_or_else(|refusal| super::refuse(call.head, &refusal));
        reply::add_warnings(&mut reply, &request.warnings);
        reply
    }

    async fn dispatch(&self, call: &Call<'_>, request: &mut Request, target: &Target) -> Result<Reply, ApiError> {
        request.warnings.extend(target.served.rules.deprecation().map(String::from));
        let is_binding = target.body_type().1 == "Binding" && target.served.custom.is_none();
        if !call.route.is_long_running() {
            call.query.check_timeout()?;
        } else if !target.subresource.is_empty() {
            self.get(target).await?;
        }
        check_supported(target)?;
        let renderer = Renderer::negotiate(self, call, target)?;
        let saved = match call.route.verb {
            Verb::Get => {
                if let revision @ 1.. = call.query.revision()? {
                    self.snapshot(target, revision, false).await?;
                }
                Saved { object: self.get(target).await?, is_new: false }
            }
            Verb::List => {
                return Ok(renderer.list_reply(self.list(target, &call.query.list_options()?).await?, self.now()));
            }
            Verb::Watch => return self.watch(call, renderer).await,
            Verb::Create => {
                call.query.read_write_options("CreateOptions", request)?;
                let mut tree = call.object(request, target)?;
                if !target.served.is_stored() || !target.subresource.is_empty() {
                    tree = self.admit_posted(request, target, tree).await?;
                }
                if is_binding {
                    self.post_binding(request, target, tree).await?;
                    return Ok(reply::status(renderer.encoding, 201, &success("code", 201.into())));
                }
                if target.subresource == "eviction" {
                    self.post_eviction(request, target, tree).await?;
                    return Ok(reply::status(renderer.encoding, 201, &success("code", 201.into())));
                }
                let object = match target.subresource {
                    "token" => Object::new(target.key.clone(), 0, self.post_token_request(request, target, tree)?),
                    _ if !target.served.is_stored() => {
                        Object::new(target.key.clone(), 0, self.post_review(request, target, tree)?)
                    }
                    _ => self.create(request, target, tree).await?,
                };
                Saved { object, is_new: true }
            }
            Verb::Update => {
                call.query.read_write_options("UpdateOptions", request)?;
                let tree = call.object(request, target)?;
                self.update(request, target, tree).await?
            }
            Verb::Patch => {
                // Only an apply is read before its object is looked for.
                let is_missing = || !call.is_apply() && self.store().get(&target.key).is_none();
                let patch = call.patch(request, target).map_err(|error| match error.reason {
                    Reason::BadRequest if is_missing() => ApiError::not_found(&target.key),
                    _ => error,
                })?;
                self.patch(request, target, patch).await?
            }
            Verb::Delete => {
                let body = call.delete_options()?;
                let options = options::read_delete_options(&body, request)?;
                return Ok(self.deletion_reply(&renderer, &self.delete(request, target, &options).await?, &body));
            }
            Verb::DeleteCollection => {
                let options = options::read_delete_options(&call.delete_options()?, request)?;
                let page = self.delete_collection(request, target, &call.query.list_options()?, &options).await?;
                return Ok(renderer.list_reply(page, self.now()));
            }
            Verb::Unknown => return Err(crate::api::method_not_allowed()),
        };
        Ok(renderer.object_reply(if saved.is_new { 201 } else { 200 }, &saved.object, self.now()))
    }

    /// A Binding is posted to its Pod's subresource, or to the namespace's `bindings`.
    async fn post_binding(&self, request: &mut Request, target: &Target, mut binding: Value) -> Result<(), ApiError> {
        conform_posted(request, target, &mut binding)?;
        let name = binding["metadata"]["name"].text();
        if !target.key.name.is_empty() && target.key.name != name {
            return Err(ApiError::bad_request("name in URL does not match name in Binding object"));
        }
        let pod = self.target(Resource::PODS.key(&target.key.namespace, name))?;
        check_identity(target, &mut binding, true)?;
        if target.subresource.is_empty() {
            binding["metadata"].remove("uid");
        }
        self.bind(request, &pod, &binding).await.map(drop)
    }

    fn deletion_reply(&self, renderer: &Renderer, deleted: &Deleted, options: &Value) -> Reply {
        let Deleted { object, is_gone } = deleted;
        if !is_gone || renderer.target.served.rules.returns_deleted_object() {
            let is_only_accepted = !is_gone && options["orphanDependents"].as_bool() == Some(false);
            return renderer.object_reply(if is_only_accepted { 202 } else { 200 }, object, self.now());
        }
        let mut details = value!({"name": object.name(), "kind": object.resource().plural(), "uid": object.uid()});
        details.set("group", Some(renderer.target.served.resource.group()).filter(|group| !group.is_empty()));
        reply::status(renderer.encoding, 200, &success("details", details))
    }
}

/// A path in a built-in group gets a `Status`, and any other plain text.
pub(super) fn not_served(head: &Parts) -> Reply {
    let is_built_in =
        |group| facts().group_versions.iter().any(|known| split_api_version(known.api_version).0 == group);
    match head.uri.path().split('/').skip(1).take(2).collect::<Vec<_>>()[..] {
        ["apis", group] if !is_built_in(group) => reply::page_not_found(),
        ["api" | "apis", _] => super::refuse(head, &crate::api::unknown_resource()),
        _ => reply::page_not_found(),
    }
}

fn success(field: &str, content: Value) -> Value {
    value!({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Success", field: content})
}

/// Discovery lists what Kubernetes serves; what towtank cannot do is refused by name.
fn check_supported(target: &Target) -> Result<(), ApiError> {
    let resource = &target.key.resource;
    match target.subresource {
        name @ ("log" | "exec" | "attach" | "portforward" | "proxy") => {
            Err(ApiError::bad_request(format!("towtank runs no containers, so {resource}/{name} has nothing to reach")))
        }
        _ => Ok(()),
    }
}
