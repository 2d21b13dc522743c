//! Checks a token that a client has sent.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use towtank_model::codec::json;
use towtank_model::{ApiError, Object, Resource, Str, Timestamp, Value, time};
use towtank_store::Store;

use super::PublicKey;
use crate::access::{CREDENTIAL_ID, UserInfo, account_groups, account_name, quoted};

/// By how much a token outlives its expiry, and the start of its object's deletion.
const LEEWAY_SECONDS: i64 = 60;

const INVALIDATED: &str = "service account token has been invalidated";

/// Claims to come from one of the cluster's issuers, and has not been checked.
pub(crate) struct Presented<'a> {
    signed: &'a str,
    signature: &'a str,
    claims: Value,
}

impl<'a> Presented<'a> {
    pub fn read(token: &'a [u8], issuers: &[Str]) -> Option<Presented<'a>> {
        let (signed, signature) = str::from_utf8(token).ok()?.rsplit_once('.')?;
        let claims = json::decode(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()?.value;
        issuers.contains(&claims["iss"].to_str()).then_some(Presented { signed, signature, claims })
    }

    /// The account's user, and those of the `wanted` audiences that the token is good for.
    pub fn check(
        &self,
        keys: &[PublicKey],
        wanted: &[Str],
        store: &Store,
        now: Timestamp,
    ) -> Result<(UserInfo, Vec<Str>), String> {
        let signature = BASE64.decode(self.signature).unwrap_or_default();
        if !keys.iter().any(|key| key.has_signed(self.signed.as_bytes(), &signature)) {
            return Err("go-jose/go-jose: error in cryptographic primitive".into());
        }
        let own = &self.claims["aud"];
        let own: Vec<Str> =
            own.as_list().map_or(std::slice::from_ref(own), |_| own.items()).iter().map(Value::to_str).collect();
        let known: rustc_hash::FxHashSet<&Str> = wanted.iter().collect();
        let shared: Vec<Str> = own.iter().filter(|audience| known.contains(audience)).cloned().collect();
        if shared.is_empty() {
            return Err(format!(
                "token audiences {} is invalid for the target audiences {}",
                quoted(&own),
                quoted(wanted)
            ));
        }
        self.check_times(now.as_second())?;
        self.check_objects(store, now.as_second())?;
        Ok((self.user(), shared))
    }

    fn check_times(&self, now: i64) -> Result<(), String> {
        let time = |claim: &str| self.claims[claim].as_int();
        let fault = match () {
            () if time("nbf").is_some_and(|start| now + LEEWAY_SECONDS < start) => "is not valid yet",
            () if time("exp").is_none_or(|end| now - LEEWAY_SECONDS > end) => "has expired",
            () => return Ok(()),
        };
        Err(format!("service account token {fault}"))
    }

    fn check_objects(&self, store: &Store, now: i64) -> Result<(), String> {
        let private = &self.claims["kubernetes.io"];
        let (namespace, claimed) = (private["namespace"].text(), &private["serviceaccount"]);
        let key = Resource::SERVICE_ACCOUNTS.key(namespace, claimed["name"].text());
        let account = store.get(&key).ok_or_else(|| ApiError::not_found(&key).message)?;
        if claimed["uid"] != account.uid() {
            let (own, claimed) = (account.uid(), claimed["uid"].text());
            return Err(format!("service account UID ({own}) does not match claim ({claimed})"));
        }
        if has_left(&account, now) {
            return Err(format!("service account {namespace}/{} has been deleted", key.name));
        }
        // A Pod's token names the Node too, but does not end with it.
        let bindable = [
            ("secret", Resource::SECRETS, namespace),
            ("pod", Resource::PODS, namespace),
            ("node", Resource::NODES, ""),
        ];
        let Some((kind, resource, namespace)) = bindable.into_iter().find(|(kind, ..)| !private[*kind].is_null())
        else {
            return Ok(());
        };
        let bound = store.get(&resource.key(namespace, private[kind]["name"].text())).ok_or(INVALIDATED)?;
        match (bound.uid(), private[kind]["uid"].text()) {
            (own, claimed) if own != claimed => {
                Err(format!("{kind} UID ({own}) does not match service account {kind} ref claim ({claimed})"))
            }
            _ if has_left(&bound, now) => Err(INVALIDATED.into()),
            _ => Ok(()),
        }
    }

    fn user(&self) -> UserInfo {
        let private = &self.claims["kubernetes.io"];
        let (namespace, account) = (private["namespace"].text(), &private["serviceaccount"]);
        let places = [("pod", "name"), ("pod", "uid"), ("node", "name"), ("node", "uid")].into_iter().filter_map(
            |(kind, field)| {
                Some((
                    format!("authentication.kubernetes.io/{kind}-{field}"),
                    vec![private[kind][field].as_str()?.into()],
                ))
            },
        );
        let id = self.claims["jti"].as_str().map(|id| (CREDENTIAL_ID.into(), vec![format!("JTI={id}")]));
        UserInfo {
            name: account_name(namespace, account["name"].text()),
            uid: account["uid"].text().into(),
            groups: account_groups(namespace),
            extra: places.chain(id).collect(),
        }
    }
}

fn has_left(object: &Object, now: i64) -> bool {
    let deleted = time::parse(object.tree()["metadata"]["deletionTimestamp"].text());
    deleted.is_some_and(|deleted| deleted.as_second() < now - LEEWAY_SECONDS)
}
