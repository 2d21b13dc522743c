//! Who asks, and whether they may. Every answer is read from the store as it is now, so a revoked right ends at once.

mod authentication;
mod authorization;
mod bindings;
mod default_roles;
mod escalation;
pub(crate) mod impersonation;
mod rule;
mod user;

pub use authentication::{Authentication, StaticTokens};
pub use authorization::Mode;
pub(crate) use authorization::{forbidden, question};
pub(crate) use bindings::Bindings;
pub(crate) use escalation::quoted;
pub use user::{CREDENTIAL_ID, User, UserInfo};
pub(crate) use user::{account_groups, account_name};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
