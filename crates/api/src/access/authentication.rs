//! From a request's credentials to its user.

use http::HeaderMap;
use ring::digest::{SHA256, digest};
use rustc_hash::FxHashMap;
use towtank_model::Str;

use super::User;
use crate::Api;
use crate::tokens::{self, PublicKey};

/// What kube-apiserver's flags say about credentials, but for those of TLS.
#[derive(Clone)]
pub struct Authentication {
    pub static_tokens: StaticTokens,
    /// The first issues ServiceAccounts' tokens, and all are accepted.
    pub issuers: Vec<Str>,
    /// A token must be meant for one of them.
    pub audiences: Vec<Str>,
    /// The keys whose signatures are accepted.
    pub public_keys: Vec<PublicKey>,
    pub allows_anonymous: bool,
}

impl Default for Authentication {
    fn default() -> Self {
        let issuers = vec![Str::from("https://kubernetes.default.svc")];
        Authentication {
            static_tokens: StaticTokens::default(),
            audiences: issuers.clone(),
            issuers,
            public_keys: Vec::new(),
            allows_anonymous: true,
        }
    }
}

/// Kept by their digests, so that a look-up's timing tells a guesser nothing.
#[derive(Clone, Default)]
pub struct StaticTokens(FxHashMap<Vec<u8>, User>);

impl StaticTokens {
    pub fn insert(&mut self, token: &str, user: User) {
        self.0.insert(digest(&SHA256, token.as_bytes()).as_ref().into(), user);
    }

    fn get(&self, token: &[u8]) -> Option<&User> {
        self.0.get(digest(&SHA256, token).as_ref())
    }
}

impl Api {
    /// `certified` is who the connection's certificate says the client is: `Anonymous` if it has none. As in
    /// Kubernetes, a good certificate outranks a token, and a good token makes up for a bad certificate.
    pub fn authenticate(&self, certified: User, headers: &HeaderMap) -> User {
        let settings = &self.config.authentication;
        match (certified, bearer_token(headers)) {
            (User::Anonymous | User::Rejected, Some(token)) => {
                self.bearer(token, &settings.audiences).map_or(User::Rejected, |(user, _)| user)
            }
            (User::Anonymous, None) if !settings.allows_anonymous => User::Rejected,
            (user, _) => user,
        }
    }

    /// A token's user, and those of the `wanted` audiences that it is good for. An error never quotes the token.
    pub(crate) fn bearer(&self, token: &[u8], wanted: &[Str]) -> Result<(User, Vec<Str>), String> {
        const INVALID: &str = "invalid bearer token";
        let settings = &self.config.authentication;
        if let Some(user) = settings.static_tokens.get(token) {
            let shared: Vec<Str> = settings.audiences.iter().filter(|own| wanted.contains(own)).cloned().collect();
            return if shared.is_empty() { Err(INVALID.into()) } else { Ok((user.clone(), shared)) };
        }
        let token = tokens::Presented::read(token, &settings.issuers).ok_or(INVALID)?;
        let checked = token.check(&settings.public_keys, wanted, self.store(), self.now());
        checked.map(|(info, audiences)| (User::known(info), audiences)).map_err(|cause| format!("[{INVALID}, {cause}]"))
    }
}

/// A header that holds anything else counts as no credentials.
fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let mut words = headers.get(http::header::AUTHORIZATION)?.as_bytes().trim_ascii().split(|byte| *byte == b' ');
    words.next().filter(|scheme| scheme.eq_ignore_ascii_case(b"bearer"))?;
    words.next().filter(|token| !token.is_empty())
}
