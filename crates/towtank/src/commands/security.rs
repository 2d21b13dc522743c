//! kube-apiserver's flags for certificates, tokens and rights.

use std::path::PathBuf;

use anyhow::Context;
use clap::ArgAction;
use clap::builder::BoolishValueParser;
use towtank_api::access::Mode;
use towtank_server::{Security, ServiceAccountTokens};

#[derive(clap::Args)]
#[group(id = "security")]
#[command(next_help_heading = "Access")]
pub struct Arguments {
    /// The certificate to serve with, and after it its issuers' [default: a new one]
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file")]
    tls_cert_file: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "tls_cert_file")]
    tls_private_key_file: Option<PathBuf>,
    /// Authorities whose certificates name users: CN is the user, and each O a group
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,
    /// Rows of token,user,uid,"group,group"
    #[arg(long, value_name = "FILE")]
    token_auth_file: Option<PathBuf>,
    /// Let requests without credentials go on as system:anonymous
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "true", default_missing_value = "true")]
    anonymous_auth: bool,
    /// Any of RBAC, AlwaysAllow and AlwaysDeny
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "RBAC")]
    authorization_mode: Vec<Mode>,
    /// Issues ServiceAccounts' tokens; further ones are only accepted [default: https://kubernetes.default.svc]
    #[arg(long, value_name = "URL")]
    service_account_issuer: Vec<String>,
    /// Signs ServiceAccounts' tokens: ECDSA P-256 or RSA [default: a new key]
    #[arg(long, value_name = "FILE")]
    service_account_signing_key_file: Option<PathBuf>,
    /// Keys or certificates whose tokens are accepted too; repeatable
    #[arg(long, value_name = "FILE")]
    service_account_key_file: Vec<PathBuf>,
    /// A token must be meant for one of these [default: the issuers]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    api_audiences: Vec<String>,
}

impl Arguments {
    pub fn read(&self) -> anyhow::Result<Security> {
        let read_given = |path: &Option<PathBuf>| path.as_ref().map(read_pem).transpose();
        Ok(Security {
            serving: read_given(&self.tls_cert_file)?.zip(read_given(&self.tls_private_key_file)?),
            client_authority_pem: read_given(&self.client_ca_file)?,
            token_file: self.token_auth_file.clone(),
            service_account: ServiceAccountTokens {
                issuers: self.service_account_issuer.clone(),
                audiences: self.api_audiences.clone(),
                signing_key_pem: read_given(&self.service_account_signing_key_file)?,
                public_keys_pem: self.service_account_key_file.iter().map(read_pem).collect::<Result<_, _>>()?,
            },
            anonymous: self.anonymous_auth,
            authorization: self.authorization_mode.clone(),
        })
    }
}

pub fn read_pem(path: &PathBuf) -> anyhow::Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
