//! Runs each policy through its bindings, and acts on what it finds: a denial, warnings, audit annotations.

use std::collections::BTreeMap;
use std::sync::Arc;

use towtank_model::{ApiError, Cause, Reason, Str, Value};

use super::Inquiry;
use super::expressions::Inputs;
use super::policy::{Binding, Failure, Findings, Policy};
use crate::Request;
use crate::catalog::Served;

/// What one policy has come to so far.
struct Verdict<'a> {
    policy: &'a Policy,
    denial: Option<(Reason, String)>,
    /// The distinct values that its bindings and parameters gave each key.
    annotations: BTreeMap<Str, Vec<String>>,
}

impl Inquiry<'_> {
    /// Every policy runs, and the first denial is returned.
    pub(super) async fn apply_policies(&self, request: &mut Request) -> Result<(), ApiError> {
        // A policy that refused reviews could lock everyone out.
        let is_review = matches!(self.target.key.resource.group(), "authentication.k8s.io" | "authorization.k8s.io");
        let mut denial = None;
        for (_, policy) in if is_review { &[] } else { &self.configured.policies[..] } {
            let mut verdict = Verdict { policy, denial: None, annotations: BTreeMap::new() };
            match policy.criteria.version_for(self) {
                Ok(None) => continue,
                Ok(Some(served)) => self.apply_policy(&mut verdict, &served, request).await?,
                Err(_) if self.bindings_of(policy).is_empty() => continue,
                Err(error) => verdict.misconfigured(None, &error.message),
            }
            for (key, values) in verdict.annotations {
                request.annotations.add(&format!("{}/{key}", policy.name), values.join(", "));
            }
            denial = denial.or(verdict.denial);
        }
        denial.map_or(Ok(()), |(reason, message)| Err(self.refusal(reason, message)))
    }

    fn bindings_of(&self, policy: &Policy) -> Vec<&Binding> {
        let all = self.configured.bindings.iter().map(|(_, binding)| &**binding);
        all.filter(|binding| binding.spec["policyName"] == policy.name.as_str()).collect()
    }

    async fn apply_policy(
        &self,
        verdict: &mut Verdict<'_>,
        served: &Arc<Served>,
        request: &mut Request,
    ) -> Result<(), ApiError> {
        let policy = verdict.policy;
        for binding in self.bindings_of(policy) {
            let kind = match self.parameter_kind(&policy.spec["paramKind"]) {
                Ok(kind) => kind,
                Err(cause) => {
                    verdict.misconfigured(None, &cause);
                    break;
                }
            };
            let parameters = match binding.criteria.version_for(self) {
                Ok(None) => continue,
                Ok(Some(_)) => self.parameters(kind.as_ref(), &binding.spec["paramRef"]).await,
                Err(error) => Err(error.message),
            };
            let seen = self.seen_in(served, request).await;
            let seen = seen.map_err(|error| format!("failed to convert object version: {error}"));
            let (parameters, seen) = match (parameters, seen) {
                (Ok(parameters), Ok(seen)) => (parameters, seen),
                (Err(cause), _) | (_, Err(cause)) => {
                    verdict.misconfigured(Some(binding), &cause);
                    continue;
                }
            };
            let namespace = &self.namespace_object()?;
            for parameters in &parameters {
                verdict.act(
                    binding,
                    policy.examine(Inputs { api: self.api, seen: &seen, parameters, namespace }),
                    request,
                );
            }
        }
        Ok(())
    }

    fn namespace_object(&self) -> Result<Value, ApiError> {
        if self.target.key.namespace.is_empty() {
            return Ok(Value::Null);
        }
        let mut tree = self.stored_namespace()?.to_value();
        tree.entries_mut().retain(|field, _| !matches!(field, "apiVersion" | "kind"));
        tree["metadata"].entries_mut().retain(|field, _| !matches!(field, "managedFields" | "ownerReferences"));
        Ok(tree)
    }

    fn refusal(&self, reason: Reason, message: String) -> ApiError {
        let name = if self.name.is_empty() { "Unknown" } else { &self.name };
        let refusal = ApiError { reason, ..ApiError::forbidden(&self.key().resource, name, &message) };
        refusal.with_causes(&[Cause { reason: "", message, field: String::new() }])
    }
}

impl Verdict<'_> {
    fn deny(&mut self, binding: Option<&Binding>, reason: Reason, message: &str) {
        self.denial.get_or_insert_with(|| {
            let through = binding.map(|binding| format!(" with binding '{}'", binding.name)).unwrap_or_default();
            (reason, format!("ValidatingAdmissionPolicy '{}'{through} denied request: {message}", self.policy.name))
        });
    }

    fn misconfigured(&mut self, binding: Option<&Binding>, cause: &str) {
        if self.policy.fails_closed() {
            let what = if binding.is_some() { "binding" } else { "policy" };
            self.deny(binding, Reason::Invalid, &format!("failed to configure {what}: {cause}"));
        }
    }

    fn act(&mut self, binding: &Binding, findings: Findings, request: &mut Request) {
        findings.failures.iter().for_each(|failure| self.act_on(binding, failure, request));
        for annotation in findings.annotations {
            match annotation {
                Ok((key, value)) => {
                    let values = self.annotations.entry(key).or_default();
                    if !values.contains(&value) {
                        values.push(value);
                    }
                }
                Err(cause) => self.deny(Some(binding), Reason::Invalid, &cause),
            }
        }
    }

    fn act_on(&mut self, binding: &Binding, Failure { index, reason, message }: &Failure, request: &mut Request) {
        let (policy, actions) = (&self.policy.name, &binding.spec["validationActions"]);
        for action in actions.items() {
            match action.text() {
                "Deny" => self.deny(Some(binding), *reason, message),
                "Warn" => request.warn([format!(
                    "Validation failed for ValidatingAdmissionPolicy '{policy}' with binding '{}': {message}",
                    binding.name
                )]),
                _ => {
                    let [message, policy, binding] = [message.as_str(), policy, &binding.name].map(Value::from);
                    let failure = format!(
                        r#"[{{"message":{message},"policy":{policy},"binding":{binding},"expressionIndex":{index},"validationActions":{actions}}}]"#
                    );
                    request.annotations.add("validation.policy.admission.k8s.io/validation_failure", failure);
                }
            }
        }
    }
}
