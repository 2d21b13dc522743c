//! Finds the roles that are bound to a user, through an index of the bindings by subject.

use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use towtank_model::{Key, Multimap, Object, Resource, Revision, Str, Value, aggregate};
use towtank_store::Store;

use super::{UserInfo, account_name};
use crate::Api;

/// Catches up with the store when it is asked, so a cluster that only masters use never builds it.
#[derive(Default)]
pub(crate) struct Bindings {
    of_cluster: Mutex<Index>,
    of_namespaces: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    revision: Revision,
    /// By the name of a user or a group. A key's order is its namespace's, and then its name's.
    by_subject: FxHashMap<Str, BTreeMap<Key, Object>>,
}

impl Index {
    fn catch_up(&mut self, store: &Store, resource: &Resource) {
        match store.changes_since(resource, self.revision) {
            Ok(changes) => {
                for change in changes {
                    change.before().into_iter().for_each(|binding| self.remove(binding));
                    change.after().into_iter().for_each(|binding| self.insert(binding));
                    self.revision = change.revision();
                }
            }
            Err(_) => {
                let snapshot = store.snapshot(resource);
                *self = Index { revision: snapshot.revision, ..Index::default() };
                snapshot.list("").for_each(|binding| self.insert(binding));
            }
        }
    }

    fn insert(&mut self, binding: &Object) {
        for subject in subjects(binding) {
            let bindings = self.by_subject.entry(subject_name(subject, binding)).or_default();
            bindings.insert(binding.key().clone(), binding.clone());
        }
    }

    fn remove(&mut self, binding: &Object) {
        for name in subjects(binding).iter().map(|subject| subject_name(subject, binding)) {
            self.by_subject.remove_from(&name, |bindings| bindings.remove(binding.key()));
        }
    }

    /// The bindings of one namespace that mention the user's name or a group's, in the order of their own names.
    fn mentioning(&mut self, user: &UserInfo, store: &Store, first: &Key) -> Vec<Object> {
        self.catch_up(store, &first.resource);
        let mut found: Vec<Object> = (user.groups.iter().chain([&user.name]))
            .filter_map(|name| self.by_subject.get(name.as_str()))
            .flat_map(|bindings| bindings.range(first..).take_while(|(key, _)| key.namespace == first.namespace))
            .map(|(_, binding)| binding.clone())
            .collect();
        found.sort_by(|one, other| one.name().cmp(other.name()));
        found.dedup_by(|one, other| one.name() == other.name());
        found
    }
}

fn subjects(binding: &Object) -> &[Value] {
    binding.tree()["subjects"].items()
}

fn account_namespace<'a>(subject: &'a Value, binding: &'a Object) -> &'a str {
    subject["namespace"].as_str().unwrap_or(binding.namespace())
}

fn subject_name(subject: &Value, binding: &Object) -> Str {
    match subject["kind"].text() {
        "ServiceAccount" => account_name(account_namespace(subject, binding), subject["name"].text()).into(),
        _ => subject["name"].to_str(),
    }
}

fn is_subject(user: &UserInfo, subject: &Value, binding: &Object) -> bool {
    match subject["kind"].text() {
        "Group" => user.groups.iter().any(|group| subject["name"] == group.as_str()),
        "User" | "ServiceAccount" => subject_name(subject, binding) == user.name,
        _ => false,
    }
}

/// The role that a binding of this namespace refers to.
pub(super) fn role_key(binding: &Value, namespace: &str) -> Key {
    let name = binding["roleRef"]["name"].text();
    match binding["roleRef"]["kind"].text() {
        "Role" => Resource::ROLES.key(namespace, name),
        _ => Resource::CLUSTER_ROLES.key("", name),
    }
}

/// A binding that applies to a user.
pub(super) struct Grant {
    binding: Object,
    subject: Value,
    role: Option<Object>,
}

impl Api {
    /// The cluster's bindings, and then the namespace's.
    pub(super) fn grants(&self, user: &UserInfo, namespace: &str) -> Vec<Grant> {
        let (store, Bindings { of_cluster, of_namespaces }) = (self.store(), &self.bindings);
        let mut bindings = of_cluster.lock().mentioning(user, store, &Resource::CLUSTER_ROLE_BINDINGS.key("", ""));
        if !namespace.is_empty() {
            bindings.extend(of_namespaces.lock().mentioning(user, store, &Resource::ROLE_BINDINGS.key(namespace, "")));
        }
        let grant = |binding: Object| {
            let subject = subjects(&binding).iter().find(|subject| is_subject(user, subject, &binding))?.clone();
            Some(Grant { role: store.get(&role_key(binding.tree(), binding.namespace())), subject, binding })
        };
        bindings.into_iter().filter_map(grant).collect()
    }
}

impl Grant {
    pub fn rules(&self) -> &[Value] {
        self.role.as_ref().map_or(&[], |role| role.tree()["rules"].items())
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Grant { binding, subject, .. } = self;
        match (binding.name(), binding.namespace().as_str()) {
            (name, "") => write!(formatter, "ClusterRoleBinding {name:?}")?,
            (name, namespace) => write!(formatter, "RoleBinding {:?}", format!("{name}/{namespace}"))?,
        }
        let (role, kind, name) = (&binding.tree()["roleRef"], subject["kind"].text(), subject["name"].text());
        write!(formatter, " of {} {:?} to {kind} ", role["kind"].text(), role["name"].text())?;
        match kind {
            "ServiceAccount" => write!(formatter, "\"{name}/{}\"", account_namespace(subject, binding)),
            _ => write!(formatter, "{name:?}"),
        }
    }
}

/// Says which of the roles do not exist, if any.
pub(super) fn missing_roles(grants: &[Grant]) -> Option<String> {
    let describe = |grant: &Grant| {
        let role = &grant.binding.tree()["roleRef"];
        format!("{}.{} {:?} not found", role["kind"].text().to_lowercase(), super::RBAC_GROUP, role["name"].text())
    };
    let missing: Vec<String> = grants.iter().filter(|grant| grant.role.is_none()).map(describe).collect();
    (!missing.is_empty()).then(|| aggregate(missing))
}
