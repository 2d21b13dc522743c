//! Lets one user act as another.

use http::HeaderMap;
use percent_encoding::percent_decode_str;
use towtank_cel::Question;
use towtank_model::{ApiError, Key, Resource};

use super::{User, UserInfo, account_groups, question};
use crate::Api;

const GROUP: &str = "authentication.k8s.io";

/// Who the `Impersonate-` headers ask to be, if anyone.
pub(crate) fn wanted(headers: &HeaderMap) -> Option<UserInfo> {
    let mut wanted = UserInfo::default();
    for (name, value) in headers {
        let Some(field) = name.as_str().strip_prefix("impersonate-") else { continue };
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        match (field, field.strip_prefix("extra-")) {
            ("user", _) if wanted.name.is_empty() => wanted.name = value,
            ("uid", _) if wanted.uid.is_empty() => wanted.uid = value,
            ("group", _) => wanted.groups.push(value),
            (_, Some(key)) => {
                wanted.extra.entry(percent_decode_str(key).decode_utf8_lossy().into()).or_default().push(value);
            }
            _ => {}
        }
    }
    (wanted != UserInfo::default()).then_some(wanted)
}

impl Api {
    /// Each part of the new identity takes a right of its own.
    pub(crate) fn impersonate(&self, user: &UserInfo, mut wanted: UserInfo) -> Result<User, ApiError> {
        if wanted.name.is_empty() {
            return Err(ApiError::internal("requested a group, a UID or extra fields without impersonating a user"));
        }
        let require = |key: Key, subresource: &str| {
            self.require_answer(user, &Question { subresource: subresource.into(), ..question("impersonate", &key) })
        };
        match wanted.account() {
            Some((namespace, name)) => require(Resource::SERVICE_ACCOUNTS.key(namespace, name), "")?,
            None => require(Resource::new("users", "").key("", &wanted.name), "")?,
        }
        for group in &wanted.groups {
            require(Resource::new("groups", "").key("", group), "")?;
        }
        for (key, values) in &wanted.extra {
            values.iter().try_for_each(|value| require(Resource::new("userextras", GROUP).key("", value), key))?;
        }
        if !wanted.uid.is_empty() {
            require(Resource::new("uids", GROUP).key("", &wanted.uid), "")?;
        }
        if let Some((namespace, _)) = wanted.account().filter(|_| wanted.groups.is_empty()) {
            wanted.groups = account_groups(namespace);
        }
        Ok(User::known(wanted))
    }
}
