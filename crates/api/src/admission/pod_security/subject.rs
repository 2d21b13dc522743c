//! The words in which the controls of the Pod Security Standards are written.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use towtank_model::{Map, Value};

use crate::kinds::CONTAINER_LISTS;

/// A Pod or a template, to be judged by the rules of one release.
pub(super) struct Subject<'a> {
    pub annotations: &'a Map,
    pub spec: &'a Value,
    pub release: u64,
}

/// A short reason, and its details.
pub(super) type Violation = (&'static str, String);

/// Who has set something that is forbidden, and to what. It prints as the former.
pub(super) struct Culprits<'a> {
    is_pod: bool,
    pub containers: Vec<&'a str>,
    pub values: BTreeSet<String>,
}

impl<'a> Subject<'a> {
    /// The containers in which `forbidden` finds something.
    pub fn containers_with<Found: IntoIterator<Item = &'a Value>>(
        &self,
        forbidden: impl Fn(&'a Value) -> Found,
    ) -> Option<Culprits<'a>> {
        self.culprits(None, forbidden)
    }

    /// The same for one field of their security contexts.
    pub fn containers_setting(&self, path: &[&str], is_forbidden: impl Fn(&Value) -> bool) -> Option<Culprits<'a>> {
        self.containers_with(|container| Some(setting(container, path)).filter(|value| is_forbidden(value)))
    }

    /// The same for a field that the Pod's own security context has too. What is not set is not looked at.
    pub fn anyone_setting(&self, path: &[&str], is_forbidden: impl Fn(&Value) -> bool) -> Option<Culprits<'a>> {
        let forbidden = |holder| Some(setting(holder, path)).filter(|value| !value.is_null() && is_forbidden(value));
        self.culprits(forbidden(self.spec), forbidden)
    }

    /// The containers that neither set a field nor inherit it.
    pub fn containers_lacking(&self, path: &[&str]) -> Option<Culprits<'a>> {
        self.containers_setting(path, |value| value.is_null() && setting(self.spec, path).is_null())
    }

    fn culprits<Found: IntoIterator<Item = &'a Value>>(
        &self,
        of_pod: Option<&Value>,
        forbidden: impl Fn(&'a Value) -> Found,
    ) -> Option<Culprits<'a>> {
        let values = of_pod.map(Value::to_unquoted).into_iter().collect();
        let mut culprits = Culprits { is_pod: of_pod.is_some(), containers: Vec::new(), values };
        for container in containers(self.spec) {
            let mut found = forbidden(container).into_iter().peekable();
            if found.peek().is_some() {
                culprits.containers.push(container["name"].text());
                culprits.values.extend(found.map(Value::to_unquoted));
            }
        }
        Some(culprits).filter(|culprits| !culprits.values.is_empty())
    }
}

pub(super) fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    CONTAINER_LISTS.into_iter().flat_map(|list| spec[list].items())
}

pub(super) fn setting<'a>(holder: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(&holder["securityContext"], |value, name| &value[*name])
}

impl Display for Culprits<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let containers = (!self.containers.is_empty()).then(|| named("container", &self.containers));
        let parts: Vec<String> = self.is_pod.then(|| "pod".into()).into_iter().chain(containers).collect();
        formatter.write_str(&parts.join(" and "))
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn quoted(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items.into_iter().map(|item| format!("\"{item}\"")))
}

pub(super) fn plural(noun: &str, count: usize) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `containers "a", "b"`.
pub(super) fn named(noun: &str, names: impl IntoIterator<Item = impl Display, IntoIter: ExactSizeIterator>) -> String {
    let names = names.into_iter();
    format!("{} {}", plural(noun, names.len()), quoted(names))
}

pub(super) fn uses(users: usize) -> &'static str {
    if users == 1 { "uses" } else { "use" }
}
