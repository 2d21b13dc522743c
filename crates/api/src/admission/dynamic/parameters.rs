//! The objects that a binding gives its policy as `params`.

use std::sync::Arc;

use towtank_model::selector::LabelSelector;
use towtank_model::{Object, Value};

use super::Inquiry;
use crate::catalog::Served;

impl Inquiry<'_> {
    /// `None` if the policy takes no parameters.
    pub(super) fn parameter_kind(&self, named: &Value) -> Result<Option<Arc<Served>>, String> {
        if named.is_null() {
            return Ok(None);
        }
        let (api_version, kind) = (named["apiVersion"].text(), named["kind"].text());
        let slash = if api_version.contains('/') { "" } else { "/" };
        let unknown =
            || format!("failed to find resource referenced by paramKind: '{slash}{api_version}, Kind={kind}'");
        self.api.catalog().by_kind(api_version, kind).cloned().map(Some).ok_or_else(unknown)
    }

    /// The policy runs once for each. Without a kind or a reference there is one, which is null.
    pub(super) async fn parameters(&self, kind: Option<&Arc<Served>>, reference: &Value) -> Result<Vec<Value>, String> {
        let Some(served) = kind.filter(|_| !reference.is_null()) else { return Ok(vec![Value::Null]) };
        let found = self.find_parameters(served, reference)?;
        if found.is_empty() && reference["parameterNotFoundAction"] == "Deny" {
            return Err("no params found for policy binding with `Deny` parameterNotFoundAction".into());
        }
        let found = self.api.convert_page(served, found).await.map_err(|error| error.message)?;
        Ok(found.iter().map(|object| served.present(object).to_value()).collect())
    }

    fn find_parameters(&self, served: &Served, reference: &Value) -> Result<Vec<Object>, &'static str> {
        let namespace = match (served.is_namespaced, reference["namespace"].text()) {
            (false, "") => "",
            (false, _) => return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`"),
            (true, "") if self.namespace().is_empty() => {
                return Err("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
            }
            (true, "") => self.namespace(),
            (true, given) => given,
        };
        let all = self.api.store().snapshot(served.stored_as());
        Ok(match LabelSelector::from_value(&reference["selector"]) {
            Some(selector) => {
                all.list(namespace).filter(|object| selector.matches(object.meta().labels())).cloned().collect()
            }
            None => {
                all.get(&served.stored_as().key(namespace, reference["name"].text())).cloned().into_iter().collect()
            }
        })
    }
}
