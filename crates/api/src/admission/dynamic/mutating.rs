//! Mutating webhooks, which are called one after another.

use std::collections::BTreeSet;

use towtank_model::schema::conform;
use towtank_model::{ApiError, Object, Value, ownership, patch, value};

use super::hook::{Hook, Trouble};
use super::inquiry::Seen;
use super::{Inquiry, each_hook};
use crate::Request;
use crate::audit::PATCH_ANNOTATIONS;

/// Which webhooks are called a second time, by their places: those that ask for it, if the object has changed since.
#[derive(Default)]
pub(crate) struct Reinvocation {
    round: u64,
    up_to_date: Vec<usize>,
    due: BTreeSet<usize>,
}

impl Reinvocation {
    pub fn note_change(&mut self) {
        self.due.extend(self.up_to_date.drain(..));
    }
}

impl Inquiry<'_> {
    /// One round. Says whether a webhook changed the subject's tree, which still conforms and has its defaults.
    pub async fn mutate(&mut self, request: &mut Request, calls: &mut Reinvocation) -> Result<bool, ApiError> {
        let (configured, round, mut has_changed) = (self.configured.clone(), calls.round, false);
        for (index, hook) in each_hook(&configured.mutating).enumerate() {
            if round > 0 && !calls.due.contains(&index) {
                continue;
            }
            let Some(seen) = hook.view(self, request).await? else { continue };
            let place = format!("round_{round}_index_{index}");
            let outcome = self.mutate_by(hook, &seen, request, &place).await;
            let is_mutated = matches!(outcome, Ok(true));
            let (key, names) = (format!("mutation.webhook.admission.k8s.io/{place}"), names_of(hook));
            request.annotations.add(&key, format!("{{{names},\"mutated\":{is_mutated}}}"));
            if is_mutated {
                has_changed = true;
                calls.note_change();
            }
            if hook.settings["reinvocationPolicy"] == "IfNeeded" {
                calls.up_to_date.push(index);
            }
            outcome.map(drop).or_else(|trouble| hook.settle(trouble, &key, request))?;
        }
        calls.round += 1;
        Ok(has_changed)
    }

    async fn mutate_by(
        &mut self,
        hook: &Hook,
        seen: &Seen,
        request: &mut Request,
        place: &str,
    ) -> Result<bool, Trouble> {
        let response = hook.call(self, seen, request.seed.with(place)).await?;
        hook.check_patch(&response, true)?;
        hook.heed(&response, request)?;
        let operations = hook.patch_in(&response)?;
        if operations.is_zero() {
            return Ok(false);
        }
        let tree =
            self.patched(hook, seen, &operations).map_err(|cause| Trouble::Refused(ApiError::internal(cause)))?;
        let note = format!("{{{},\"patch\":{operations},\"patchType\":\"JSONPatch\"}}", names_of(hook));
        request.annotations.add(&format!("{PATCH_ANNOTATIONS}{place}"), note);
        if tree == seen.object {
            return Ok(false);
        }
        self.adopt(tree, seen, request).await.map_err(Trouble::Refused)?;
        Ok(true)
    }

    fn patched(&self, hook: &Hook, seen: &Seen, operations: &Value) -> Result<Value, String> {
        if seen.object.is_null() {
            let fault = "attempted to modify the object, which is not supported for this operation";
            return Err(format!("admission webhook {:?} {fault}", hook.name));
        }
        let mut tree = patch::explained_json_patch(&seen.object, operations)?;
        if tree.as_map().is_none() {
            return Err(format!("admission webhook {:?} replaced the object with a {}", hook.name, tree.type_name()));
        }
        for field in ["apiVersion", "kind"] {
            tree.set(field, &seen.object[field]);
        }
        let conformed = match self.has_versions() {
            true => seen.served.conform(&mut tree, &seen.object),
            false => conform(&mut tree, self.target.body_type().2, &seen.object),
        };
        conformed.map_err(|error| error.message)?;
        Ok(tree)
    }

    /// Makes a patched tree the subject, in the request's version.
    async fn adopt(&mut self, mut tree: Value, seen: &Seen, request: &mut Request) -> Result<(), ApiError> {
        tree.edit("metadata", |metadata| drop(metadata.remove("resourceVersion")));
        if !ownership::has_readable_entries(&tree) {
            tree["metadata"].set("managedFields", &seen.object["metadata"]["managedFields"]);
            request.warn([
                ".metadata.managedFields was in an invalid state after admission; this could be caused by an \
                outdated mutating admission controller; please fix your requests"
                    .into(),
            ]);
        }
        if self.has_versions() {
            seen.served.rules.set_defaults(&mut tree, Some(&seen.old).filter(|old| !old.is_null()));
            if tree["apiVersion"] != self.target.served.api_version.as_str() {
                let object = Object::new(self.target.key.clone(), 0, tree);
                tree = self.api.present(&self.target.served, &object).await?.tree().clone();
            }
        }
        if let Some(subject) = self.subject.tree_mut() {
            *subject = tree;
        }
        Ok(())
    }
}

/// How each of a webhook's annotations begins.
fn names_of(hook: &Hook) -> String {
    format!("\"configuration\":{},\"webhook\":{}", value!(&hook.configuration), value!(&hook.name))
}
