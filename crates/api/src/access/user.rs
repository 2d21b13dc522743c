//! Who is behind a request.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use towtank_model::{Value, names};

const ANONYMOUS: &str = "system:anonymous";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const MASTERS: &str = "system:masters";
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// The extra field that tells one of a user's credentials from another.
pub const CREDENTIAL_ID: &str = "authentication.kubernetes.io/credential-id";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum User {
    /// Sent no credentials.
    Anonymous,
    /// The cluster's own member of `system:masters`, with whose rights the components write too.
    Admin,
    Known(Arc<UserInfo>),
    /// Sent credentials that are wrong, or none where they are required.
    Rejected,
}

/// Empty if authentication failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct UserInfo {
    #[serde(rename = "username", skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// Adds the group that every user is in, unless the credentials name it or its opposite.
    pub fn known(mut info: UserInfo) -> User {
        let is_anonymous = info.name == ANONYMOUS;
        if !info.is_in(UNAUTHENTICATED) && (is_anonymous || !info.is_in(AUTHENTICATED)) {
            info.groups.push(if is_anonymous { UNAUTHENTICATED } else { AUTHENTICATED }.into());
        }
        User::Known(Arc::new(info))
    }

    /// Whether every request is allowed, whatever the roles say.
    pub fn is_master(&self) -> bool {
        matches!(self, User::Admin) || self.info().is_master()
    }

    pub fn info(&self) -> &UserInfo {
        static FIXED: LazyLock<[UserInfo; 3]> = LazyLock::new(|| {
            [
                UserInfo { name: ANONYMOUS.into(), groups: vec![UNAUTHENTICATED.into()], ..UserInfo::default() },
                UserInfo { uid: "admin".into(), ..UserInfo::authenticated("admin", &[MASTERS]) },
                UserInfo::default(),
            ]
        });
        match self {
            User::Anonymous => &FIXED[0],
            User::Admin => &FIXED[1],
            User::Rejected => &FIXED[2],
            User::Known(info) => info,
        }
    }
}

impl UserInfo {
    pub(crate) fn authenticated(name: impl Into<String>, groups: &[&str]) -> UserInfo {
        let groups = groups.iter().chain(&[AUTHENTICATED]).map(ToString::to_string).collect();
        UserInfo { name: name.into(), groups, ..UserInfo::default() }
    }

    fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    pub(crate) fn is_master(&self) -> bool {
        self.is_in(MASTERS)
    }

    /// The namespace and name of the ServiceAccount that this is, if it is one.
    pub(crate) fn account(&self) -> Option<(&str, &str)> {
        let (namespace, name) = self.name.strip_prefix(ACCOUNT_PREFIX)?.split_once(':')?;
        (names::dns_label(namespace).is_empty() && names::dns_subdomain(name).is_empty()).then_some((namespace, name))
    }

    /// As `authentication.k8s.io/v1` has it.
    pub fn to_value(&self) -> Value {
        let texts = |texts: &[String]| texts.iter().collect::<Value>();
        let extra = self.extra.iter().map(|(key, values)| (key.into(), texts(values))).collect();
        let fields = [
            ("username", (&self.name).into()),
            ("uid", (&self.uid).into()),
            ("groups", texts(&self.groups)),
            ("extra", Value::Map(extra)),
        ];
        Value::Map(
            fields.into_iter().filter(|(_, value)| !value.is_zero()).map(|(key, value)| (key.into(), value)).collect(),
        )
    }
}

pub(crate) fn account_name(namespace: &str, name: &str) -> String {
    format!("{ACCOUNT_PREFIX}{namespace}:{name}")
}

pub(crate) fn account_groups(namespace: &str) -> Vec<String> {
    vec!["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")]
}
