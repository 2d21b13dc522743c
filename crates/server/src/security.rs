//! What kube-apiserver's flags say about certificates, tokens and rights.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use towtank_api::access::{Authentication, Mode, StaticTokens, User, UserInfo};
use towtank_api::{Config, PublicKey, TokenKey};
use towtank_model::Str;

use crate::ServerError;
use crate::credentials::new_key_pem;
use crate::storage::Backend;

/// By default, keys and certificates are made at a cluster's first start, and only the admin has credentials.
#[derive(Clone)]
pub struct Security {
    /// A certificate chain and its key, both in PEM.
    pub serving: Option<(String, String)>,
    /// The authorities whose certificates name users.
    pub client_authority_pem: Option<String>,
    /// Rows of `token,user,uid,"group,group"`.
    pub token_file: Option<PathBuf>,
    pub service_account: ServiceAccountTokens,
    /// Whether a request without credentials goes on as `system:anonymous`. With `AlwaysAllow` it never does.
    pub anonymous: bool,
    pub authorization: Vec<Mode>,
}

#[derive(Clone, Default)]
pub struct ServiceAccountTokens {
    /// The first issues tokens, and all are accepted. By default `https://kubernetes.default.svc`.
    pub issuers: Vec<String>,
    /// By default the issuers.
    pub audiences: Vec<String>,
    pub signing_key_pem: Option<String>,
    /// Keys or certificates, each in PEM, whose signatures are accepted beside the signing key's.
    pub public_keys_pem: Vec<String>,
}

impl Default for Security {
    fn default() -> Self {
        Security {
            serving: None,
            client_authority_pem: None,
            token_file: None,
            service_account: ServiceAccountTokens::default(),
            anonymous: true,
            authorization: vec![Mode::Rbac],
        }
    }
}

impl Security {
    pub(crate) async fn configure(
        &self,
        config: Config,
        admin_token: &str,
        backend: &Backend,
    ) -> Result<Config, ServerError> {
        let accounts = &self.service_account;
        let key = accounts.signing_key(backend).await?;
        let mut public_keys = vec![key.public()];
        for pem in &accounts.public_keys_pem {
            let keys = PublicKey::all_in_pem(pem).map_err(ServerError::unusable("a ServiceAccount key file"))?;
            public_keys.extend(keys);
        }
        public_keys.dedup();
        let mut static_tokens = self.token_file.as_deref().map(read_tokens).transpose()?.unwrap_or_default();
        static_tokens.insert(admin_token, User::Admin);
        let or = |given: &[String], default: Vec<Str>| {
            if given.is_empty() { default } else { given.iter().map(Str::from).collect() }
        };
        let issuers = or(&accounts.issuers, Authentication::default().issuers);
        let authentication = Authentication {
            static_tokens,
            audiences: or(&accounts.audiences, issuers.clone()),
            issuers,
            public_keys,
            allows_anonymous: self.anonymous && !self.authorization.contains(&Mode::AlwaysAllow),
        };
        Ok(Config {
            token_key: Some(Arc::new(key)),
            authentication,
            authorization: self.authorization.clone(),
            ..config
        })
    }
}

impl ServiceAccountTokens {
    async fn signing_key(&self, backend: &Backend) -> Result<TokenKey, ServerError> {
        let pem = match &self.signing_key_pem {
            Some(pem) => pem,
            None => &backend.keep("service-account-key", new_key_pem).await?,
        };
        TokenKey::from_pem(pem).map_err(ServerError::unusable("the ServiceAccount signing key"))
    }
}

/// No error quotes a row, which holds a secret.
fn read_tokens(path: &Path) -> Result<StaticTokens, ServerError> {
    let unusable = |cause: String| ServerError::Unusable { what: format!("the token file {}", path.display()), cause };
    let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_path(path);
    let mut tokens = StaticTokens::default();
    for (number, row) in (1..).zip(reader.map_err(|error| unusable(error.to_string()))?.records()) {
        let row = row.map_err(|error| unusable(error.to_string()))?;
        let (token, name, uid, groups) = match row.iter().collect::<Vec<_>>()[..] {
            [token, name, uid] => (token, name, uid, ""),
            [token, name, uid, groups] => (token, name, uid, groups),
            _ => {
                let columns = row.len();
                return Err(unusable(format!(
                    "row {number} has {columns} columns, not token,user,uid,\"group,group\""
                )));
            }
        };
        if token.is_empty() {
            return Err(unusable(format!("row {number} has an empty token")));
        }
        let groups = groups.split(',').filter(|group| !group.is_empty()).map(String::from).collect();
        tokens
            .insert(token, User::known(UserInfo { name: name.into(), uid: uid.into(), groups, ..UserInfo::default() }));
    }
    Ok(tokens)
}
