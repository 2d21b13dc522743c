//! Answers a request to a ServiceAccount's `token` subresource.

use towtank_model::ownership::{self, Owns, Writer};
use towtank_model::{ApiError, Cause, Duration, Object, Reason, Resource, Value, time, value};

use super::body::conform_posted;
use crate::admission::Action;
use crate::kinds::Defaults;
use crate::pipeline::{SYSTEM_FIELDS, check_identity, drop_repeated_owners};
use crate::tokens;
use crate::tokens::lifetime_complaint;
use crate::{Api, Request, Target};

const GROUP: &str = "authentication.k8s.io";
const KIND: &str = "TokenRequest";

impl Api {
    /// The body of a question, which is read as an object is but never stored.
    pub(super) fn read_unstored(
        &self,
        request: &mut Request,
        target: &Target,
        mut tree: Value,
    ) -> Result<Value, ApiError> {
        let (api_version, _, ty) = target.body_type();
        conform_posted(request, target, &mut tree)?;
        check_identity(target, &mut tree, true)?;
        if target.subresource == "token" {
            tree["spec"].fill("expirationSeconds", 3600);
        } else {
            SYSTEM_FIELDS.iter().for_each(|field| drop(tree["metadata"].remove(field)));
        }
        drop_repeated_owners(request, &mut tree);
        let (manager, subresource, now) = (&request.manager, target.subresource, self.now());
        let writer = Writer { manager, api_version, subresource, now, ty, owns: Owns::Everything };
        ownership::record_update(None, &mut tree, &writer);
        Ok(tree)
    }

    /// Returns the TokenRequest with its status.
    pub(super) fn post_token_request(
        &self,
        request: &mut Request,
        target: &Target,
        tree: Value,
    ) -> Result<Value, ApiError> {
        let no_key = || ApiError::new(Reason::MethodNotAllowed, "this cluster has no key to sign tokens with");
        let (key, now) = (self.config.token_key.as_ref().ok_or_else(no_key)?, self.now());
        let mut tree = self.read_unstored(request, target, tree)?;
        let surroundings = self.surroundings(request, request.seed);
        self.config
            .admission
            .mutate(&self.attributes(target, &target.key, Action::Create, &surroundings), &mut tree)?;
        let account = self.store().get(&target.key).ok_or_else(|| ApiError::not_found(&target.key))?;
        adopt_identity(&mut tree["metadata"], &account)?;
        tree["metadata"].set("creationTimestamp", now);
        if tree["spec"]["audiences"].is_zero() {
            tree["spec"].set("audiences", self.config.authentication.audiences.clone());
        }
        let lifetime = lifetime(&tree["spec"])?;
        let id = request.seed.with("token").uid();
        let token =
            key.sign(&tokens::claims(&self.config.authentication, self.store(), &account, &tree["spec"], &id, now)?)?;
        request.annotations.add("authentication.kubernetes.io/issued-credential-id", format!("JTI={id}"));
        tree.set("status", value!({"token": token, "expirationTimestamp": time::after(now, lifetime)}));
        Ok(tree)
    }
}

fn invalid(name: &str, field: &str, value: &Value, rule: &str) -> ApiError {
    let cause =
        Cause { reason: "FieldValueInvalid", message: format!("Invalid value: {value}: {rule}"), field: field.into() };
    ApiError::invalid(GROUP, KIND, name, &[cause])
}

fn adopt_identity(metadata: &mut Value, account: &Object) -> Result<(), ApiError> {
    metadata.fill("name", account.name());
    metadata.fill("uid", account.uid());
    if metadata["name"] != account.name().as_str() {
        let rule = "must match the service account name if specified";
        return Err(invalid(account.name(), "metadata.name", &metadata["name"], rule));
    }
    let (given, own) = (metadata["uid"].text(), account.uid());
    if given != own {
        let cause =
            format!("the UID in the token request ({given}) does not match the UID of the service account ({own})");
        return Err(ApiError::conflict(&Resource::new(KIND, GROUP).key("", account.name()), &cause));
    }
    Ok(())
}

fn lifetime(spec: &Value) -> Result<Duration, ApiError> {
    let given = &spec["expirationSeconds"];
    let seconds = given.as_int().unwrap_or_default();
    match lifetime_complaint(seconds) {
        Some(rule) => Err(invalid("", "spec.expirationSeconds", given, rule)),
        None => Ok(Duration::from_secs(seconds)),
    }
}
