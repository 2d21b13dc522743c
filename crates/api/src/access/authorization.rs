//! Whether a user may do a thing, and the words of a refusal.

use std::borrow::Cow;
use std::str::FromStr;

use towtank_cel::{Decision, Question};
use towtank_model::{ApiError, Key, Reason, Resource, Value, value};

use super::bindings::missing_roles;
use super::{User, UserInfo, account_groups, account_name, rule};
use crate::Api;

/// One of `--authorization-mode`. A request that any of them allows goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Rbac,
    AlwaysAllow,
    AlwaysDeny,
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Mode, String> {
        match name {
            "RBAC" => Ok(Mode::Rbac),
            "AlwaysAllow" => Ok(Mode::AlwaysAllow),
            "AlwaysDeny" => Ok(Mode::AlwaysDeny),
            _ => Err(format!("towtank has no {name} authorizer; it has RBAC, AlwaysAllow and AlwaysDeny")),
        }
    }
}

/// Asks about one object, or about a collection if the name is empty.
pub(crate) fn question(verb: &str, key: &Key) -> Question {
    Question {
        verb: verb.into(),
        group: key.resource.group().into(),
        resource: key.resource.plural().into(),
        namespace: key.namespace.clone(),
        name: key.name.clone(),
        ..Question::default()
    }
}

impl Api {
    pub fn authorize(&self, user: &UserInfo, question: &Question) -> Decision {
        let user = question.service_account.as_ref().map_or(Cow::Borrowed(user), |(namespace, name)| {
            let (name, groups) = (account_name(namespace, name), account_groups(namespace));
            Cow::Owned(UserInfo { name, groups, ..UserInfo::default() })
        });
        let unconditional = Decision { is_allowed: true, ..Decision::default() };
        if user.is_master() {
            return unconditional;
        }
        let mut reasons = Vec::new();
        for mode in &self.config.authorization {
            match mode {
                Mode::AlwaysAllow => return unconditional,
                Mode::AlwaysDeny => reasons.push("Everything is forbidden.".into()),
                Mode::Rbac => {
                    let grants = self.grants(&user, &question.namespace);
                    if let Some(grant) = grants.iter().find(|grant| rule::any_allows(grant.rules(), question)) {
                        return Decision { is_allowed: true, reason: format!("RBAC: allowed by {grant}").into() };
                    }
                    reasons.extend(missing_roles(&grants).map(|missing| format!("RBAC: {missing}")));
                }
            }
        }
        Decision { is_allowed: false, reason: reasons.join("\n").into() }
    }

    /// The 403 that a request of this verb for this object, or collection, would get.
    pub fn require(&self, user: &User, verb: &str, key: &Key) -> Result<(), ApiError> {
        if user.is_master() { Ok(()) } else { self.require_answer(user.info(), &question(verb, key)) }
    }

    pub(crate) fn require_answer(&self, user: &UserInfo, question: &Question) -> Result<(), ApiError> {
        let decision = self.authorize(user, question);
        if decision.is_allowed { Ok(()) } else { Err(forbidden(user, question, &decision.reason)) }
    }

    /// Every rule that holds for a user in a namespace, and the roles that could not be found.
    pub(crate) fn rules_for(&self, user: &UserInfo, namespace: &str) -> (Vec<Value>, Option<String>) {
        let (mut rules, mut missing) = (Vec::new(), None);
        for mode in &self.config.authorization {
            match mode {
                Mode::AlwaysAllow => rules.extend(rule::everything()),
                Mode::AlwaysDeny => {}
                Mode::Rbac => {
                    let grants = self.grants(user, namespace);
                    rules.extend(grants.iter().flat_map(|grant| grant.rules()).cloned());
                    missing = missing_roles(&grants);
                }
            }
        }
        (rules, missing)
    }
}

pub(crate) fn forbidden(user: &UserInfo, question: &Question, reason: &str) -> ApiError {
    let Question { verb, path, group, resource, namespace, name, .. } = question;
    let scope =
        if namespace.is_empty() { "at the cluster scope".into() } else { format!("in the namespace {namespace:?}") };
    let object = match path.as_str() {
        "" => format!("resource {:?} in API group {group:?} {scope}", rule::resource_path(question)),
        path => format!("path {path:?}"),
    };
    let refusal = format!("User {:?} cannot {verb} {object}", user.name);
    let refusal = refusal.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let cause = if reason.is_empty() { refusal } else { format!("{refusal}: {reason}") };
    if path.is_empty() {
        ApiError::forbidden(&Resource::new(resource, group), name, &cause)
    } else {
        ApiError { details: value!({}), ..ApiError::new(Reason::Forbidden, format!("forbidden: {cause}")) }
    }
}
