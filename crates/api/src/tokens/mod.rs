//! ServiceAccounts' tokens: JSON Web Tokens, signed with ES256 or RS256.

mod claims;
mod keys;
mod presented;

pub(crate) use claims::claims;
pub use keys::{PublicKey, TokenKey};
pub(crate) use presented::Presented;
