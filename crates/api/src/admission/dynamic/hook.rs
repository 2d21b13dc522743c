//! One admission webhook: whether it is to be called, the call, and what its answer means.

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use towtank_model::codec::json;
use towtank_model::schema::{conform, facts};
use towtank_model::{ApiError, Object, Reason, Seed, Str, Value};

use super::Inquiry;
use super::expressions::{Environment, Expression, Inputs};
use super::inquiry::Seen;
use super::matching::Criteria;
use crate::Request;
use crate::kinds::Purpose;
use crate::webhook::Webhook;

pub(super) struct Hook {
    pub name: Str,
    pub configuration: Str,
    /// Its entry in the configuration.
    pub settings: Value,
    pub criteria: Criteria,
    conditions: OnceLock<(Environment, Vec<Expression>)>,
    webhook: Webhook,
}

pub(super) enum Trouble {
    /// No usable answer came, so the failure policy decides.
    Failed(String),
    Refused(ApiError),
}

impl Hook {
    pub fn all_of(configuration: &Object) -> Vec<Hook> {
        let hook = |settings: &Value| Hook {
            name: settings["name"].to_str(),
            configuration: configuration.name().clone(),
            settings: settings.clone(),
            criteria: Criteria::of_webhook(settings),
            conditions: OnceLock::new(),
            webhook: Webhook::new(
                &settings["clientConfig"],
                ("admission.k8s.io", "AdmissionReview"),
                &settings["admissionReviewVersions"],
                settings["timeoutSeconds"].as_int().unwrap_or(10).clamp(1, 30),
            ),
        };
        configuration.tree()["webhooks"].items().iter().map(hook).collect()
    }

    fn fails_open(&self) -> bool {
        self.settings["failurePolicy"] == "Ignore"
    }

    /// The request as this webhook is to see it, or `None` if it is not to be called.
    pub async fn view(&self, inquiry: &Inquiry<'_>, request: &Request) -> Result<Option<Seen>, ApiError> {
        let Some(served) = self.criteria.version_for(inquiry)? else { return Ok(None) };
        let seen = inquiry.seen_in(&served, request).await?;
        let (environment, conditions) = self.conditions.get_or_init(|| {
            let environment = Environment::of(&Value::Null);
            let conditions = environment.compile_each(&self.settings["matchConditions"], "expression", Purpose::Test);
            (environment, conditions)
        });
        let inputs = Inputs { api: inquiry.api, seen: &seen, parameters: &Value::Null, namespace: &Value::Null };
        match environment.all_hold(conditions, inputs) {
            Ok(true) => Ok(Some(seen)),
            Err(cause) if !self.fails_open() => {
                Err(ApiError::forbidden(&inquiry.key().resource, &inquiry.name, &cause))
            }
            _ => Ok(None),
        }
    }

    /// Returns the review's `response`, which may yet be a denial.
    pub async fn call(&self, inquiry: &Inquiry<'_>, seen: &Seen, seed: Seed) -> Result<Value, Trouble> {
        let spares_dry_runs = matches!(self.settings["sideEffects"].text(), "None" | "NoneOnDryRun");
        if seen.request["dryRun"] == Value::Bool(true) && !spares_dry_runs {
            let message = format!("admission webhook {:?} does not support dry run", self.name);
            return Err(Trouble::Refused(ApiError::bad_request(message)));
        }
        let about = seen.old["metadata"]["uid"].text();
        let uid =
            seed.with(&self.configuration).with(&self.name).with(about).with(&inquiry.api.now().to_string()).uid();
        let mut asked = seen.request.clone();
        asked.set("uid", &uid);
        (asked["object"], asked["oldObject"]) = (seen.object.clone(), seen.old.clone());
        let review = self.webhook.post(&*inquiry.api.effects, asked).await;
        let review =
            review.and_then(typed).map_err(|cause| Trouble::Failed(format!("failed to call webhook: {cause}")))?;
        self.check(&review, &uid).map_err(invalid_response)?;
        Ok(review["response"].clone())
    }

    fn check(&self, review: &Value, uid: &str) -> Result<(), String> {
        if review["response"].is_null() {
            return Err("webhook response was absent".into());
        }
        self.webhook.check_uid(review, uid)?;
        self.webhook.check_type(review)
    }

    /// Holds the patch in a response to what such a webhook may return.
    pub fn check_patch(&self, response: &Value, is_mutating: bool) -> Result<(), Trouble> {
        let fault = match (is_mutating, !response["patch"].is_zero(), !response["patchType"].is_null()) {
            _ if !self.webhook.is_strict() => return Ok(()),
            (true, true, false) => "webhook returned response.patch but not response.patchType",
            (true, false, true) => "webhook returned response.patchType but not response.patch",
            (false, true, _) => "validating webhook may not return response.patch",
            (false, _, true) => "validating webhook may not return response.patchType",
            _ => return Ok(()),
        };
        Err(invalid_response(fault.into()))
    }

    /// The operations of a response's patch, which may be none.
    pub fn patch_in(&self, response: &Value) -> Result<Value, Trouble> {
        if response["patch"].is_zero() {
            return Ok(Value::Null);
        }
        let undecodable = |cause| Trouble::Failed(format!("received undecodable patch in webhook response: {cause}"));
        let bytes = BASE64_STANDARD.decode(response["patch"].text()).map_err(|error| undecodable(error.to_string()))?;
        match json::decode(&bytes).map_err(|error| undecodable(error.to_string()))?.value {
            other @ (Value::Map(_) | Value::Str(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
                Err(undecodable(format!(
                    "json: cannot unmarshal {} into Go value of type jsonpatch.Patch",
                    other.type_name()
                )))
            }
            patch if self.webhook.is_strict() && !patch.is_zero() && response["patchType"] != "JSONPatch" => {
                Err(Trouble::Failed(format!("unsupported patch type {:?}", response["patchType"].text())))
            }
            patch => Ok(patch),
        }
    }

    /// Takes a response's annotations and warnings, which a denial has too.
    pub fn heed(&self, response: &Value, request: &mut Request) -> Result<(), Trouble> {
        for (key, text) in response["auditAnnotations"].entries() {
            request.annotations.add(&format!("{}/{key}", self.name), text.text());
        }
        let warnings = response["warnings"].items().iter().map(Value::text);
        request.warn(warnings.filter(|warning| !warning.is_empty()).map(String::from));
        if response["allowed"].is_zero() { Err(Trouble::Refused(self.denial(&response["status"]))) } else { Ok(()) }
    }

    fn denial(&self, status: &Value) -> ApiError {
        let why = [&status["message"], &status["reason"]].into_iter().find(|why| !why.is_zero());
        let why = why.map_or_else(|| " without explanation".into(), |why| format!(": {}", why.text()));
        let code = status["code"].as_int().and_then(|code| u16::try_from(code).ok());
        let reason = Reason::Given(code.filter(|code| (400..1_000).contains(code)).unwrap_or(400));
        let mut details = status["details"].clone();
        if !status["reason"].is_zero() {
            details.set("reason", &status["reason"]);
        }
        ApiError { reason, message: format!("admission webhook {:?} denied the request{why}", self.name), details }
    }

    /// `place` names the annotation that an ignored failure leaves.
    pub fn settle(&self, trouble: Trouble, place: &str, request: &mut Request) -> Result<(), ApiError> {
        match trouble {
            Trouble::Failed(_) if self.fails_open() => {
                request.annotations.add(&format!("failed-open.{place}"), self.name.as_str());
                Ok(())
            }
            Trouble::Failed(cause) => {
                Err(ApiError::internal(format!("failed calling webhook {:?}: {cause}", self.name)))
            }
            Trouble::Refused(refusal) => Err(refusal),
        }
    }
}

fn invalid_response(cause: String) -> Trouble {
    Trouble::Failed(format!("received invalid webhook response: {cause}"))
}

/// Refuses a response whose fields have the wrong types, which would otherwise read as absent.
fn typed(mut review: Value) -> Result<Value, String> {
    const TYPES: [(&str, &str); 6] = [
        ("uid", "string"),
        ("allowed", "bool"),
        ("patch", "string"),
        ("patchType", "string"),
        ("auditAnnotations", "object"),
        ("warnings", "array"),
    ];
    let response = &review["response"];
    if let Some((field, _)) =
        TYPES.iter().find(|(field, ty)| !response[*field].is_null() && response[*field].type_name() != *ty)
    {
        let found = response[*field].type_name();
        return Err(format!("json: cannot unmarshal {found} into Go struct field AdmissionResponse.response.{field}"));
    }
    if !response["status"].is_null() {
        let status = facts().named("apimachinery.pkg.apis.meta.v1.Status");
        conform(&mut review["response"]["status"], &status, &Value::Null).map_err(|error| error.message)?;
    }
    Ok(review)
}
