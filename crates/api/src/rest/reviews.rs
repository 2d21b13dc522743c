//! Answers the reviews of `authentication.k8s.io` and `authorization.k8s.io`, which are never stored.

use towtank_cel::Question;
use towtank_model::{ApiError, Str, Value, value};

use crate::access::UserInfo;
use crate::kinds::{review_faults, unreadable_selectors};
use crate::{Api, Request, Target};

impl Api {
    /// Returns the review with its status.
    pub(super) fn post_review(&self, request: &mut Request, target: &Target, tree: Value) -> Result<Value, ApiError> {
        let mut review = self.read_unstored(request, target, tree)?;
        let (user, kind) = (request.user.info(), target.served.kind.as_str());
        let status = match kind {
            "TokenReview" => self.review_token(&review["spec"], review["status"].clone())?,
            "SelfSubjectReview" => {
                review.set("metadata", value!({"creationTimestamp": self.now()}));
                value!({"userInfo": user.to_value()})
            }
            "SelfSubjectRulesReview" => {
                let status = self.review_rules(user, review["spec"]["namespace"].text())?;
                review.set("metadata", value!({}));
                review.set("spec", value!({}));
                status
            }
            _ => {
                if let faults @ [_, ..] = &review_faults(&review)[..] {
                    return Err(ApiError::invalid(target.served.resource.group(), "", "", faults));
                }
                let spec = &review["spec"];
                if kind == "SelfSubjectAccessReview" {
                    self.review_access(user, spec)
                } else {
                    self.review_access(&subject(spec), spec)
                }
            }
        };
        review.set("status", status);
        Ok(review)
    }

    /// Kubernetes writes over the status that was sent, and leaves the rest of it.
    fn review_token(&self, spec: &Value, mut status: Value) -> Result<Value, ApiError> {
        let no_token = || ApiError::bad_request("token is required for TokenReview in authentication");
        let token = spec["token"].as_str().ok_or_else(no_token)?;
        let wanted: Vec<Str> = spec["audiences"].items().iter().map(Value::to_str).collect();
        let wanted = if wanted.is_empty() { &self.config.authentication.audiences } else { &wanted };
        let outcome = self.bearer(token.as_bytes(), wanted);
        status.set("authenticated", outcome.is_ok().then_some(true));
        match outcome {
            Ok((user, audiences)) => {
                status.set("user", user.info().to_value());
                status.set("audiences", audiences);
            }
            Err(cause) => status.set("error", cause),
        }
        Ok(status)
    }

    fn review_access(&self, user: &UserInfo, spec: &Value) -> Value {
        let asked = spec.get("resourceAttributes").unwrap_or(&spec["nonResourceAttributes"]);
        let [verb, path, group, resource, subresource, namespace, name] =
            ["verb", "path", "group", "resource", "subresource", "namespace", "name"]
                .map(|field| asked[field].to_str());
        let question = Question { service_account: None, verb, path, group, resource, subresource, namespace, name };
        let decision = self.authorize(user, &question);
        let mut status = value!({"allowed": decision.is_allowed});
        status.set("reason", Some(decision.reason).filter(|reason| !reason.is_empty()));
        status.set("evaluationError", unreadable_selectors(asked));
        status
    }

    fn review_rules(&self, user: &UserInfo, namespace: &str) -> Result<Value, ApiError> {
        if namespace.is_empty() {
            return Err(ApiError::bad_request("no namespace on request"));
        }
        let (rules, missing_roles) = self.rules_for(user, namespace);
        let (of_paths, of_resources): (Vec<_>, Vec<_>) =
            rules.into_iter().partition(|rule| rule["resources"].is_zero());
        let mut status = value!({"resourceRules": of_resources, "nonResourceRules": of_paths, "incomplete": false});
        status.set("evaluationError", missing_roles);
        Ok(status)
    }
}

/// No mode looks at a user's UID or extra fields.
fn subject(spec: &Value) -> UserInfo {
    let groups = spec["groups"].items().iter().map(|group| group.text().into()).collect();
    UserInfo { name: spec["user"].text().into(), groups, ..UserInfo::default() }
}
