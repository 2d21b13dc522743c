//! ServiceAccounts' tokens: JSON Web Tokens, signed with ES256 or RS256.

mod claims;
mod keys;
mod presented;

pub(crate) use claims::claims;
pub use keys::{PublicKey, TokenKey};
pub(crate) use presented::Presented;

/// Why no token is issued for this many seconds, if none is.
pub(crate) fn lifetime_complaint(seconds: i64) -> Option<&'static str> {
    const LONGEST: i64 = 1 << 32;
    match seconds {
        ..600 => Some("may not specify a duration less than 10 minutes"),
        600..=LONGEST => None,
        _ => Some("may not specify a duration larger than 2^32 seconds"),
    }
}
