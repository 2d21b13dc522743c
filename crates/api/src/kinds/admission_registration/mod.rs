//! The kinds that configure admission: webhooks, policies and their bindings.

mod binding;
pub(super) mod expressions;
mod matching;
mod policy;
mod webhooks;

pub(super) use binding::Bindings;
pub(super) use policy::Policies;
pub(super) use webhooks::Webhooks;

const FAILURE_POLICIES: &[&str] = &["Fail", "Ignore"];
