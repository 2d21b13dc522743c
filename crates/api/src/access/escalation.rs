//! Nobody hands out a right that they lack, unless they may `escalate` the role or `bind` to it.

use std::collections::{BTreeMap, BTreeSet};

use towtank_cel::Question;
use towtank_model::{ApiError, Key, Resource, Value};

use super::bindings::{missing_roles, role_key};
use super::rule::{self, texts};
use super::{RBAC_GROUP, User, UserInfo, question};
use crate::Api;

/// A rule stands for the product of its lists, and each right in it is looked for on its own.
const MOST_RIGHTS: usize = 1_000_000;

impl Api {
    /// `asked` is what the URL names, and `old` is null on a create.
    pub(crate) fn refuse_escalation(
        &self,
        user: &User,
        asked: &Key,
        tree: &Value,
        old: &Value,
    ) -> Result<(), ApiError> {
        if user.is_master() || asked.resource.group() != RBAC_GROUP || only_collects_garbage(tree, old) {
            return Ok(());
        }
        let (user, namespace) = (user.info(), &asked.namespace);
        let refuse = |cause: String| ApiError::forbidden(&asked.resource, tree["metadata"]["name"].text(), &cause);
        if [Resource::ROLE_BINDINGS, Resource::CLUSTER_ROLE_BINDINGS].contains(&asked.resource) {
            let key = role_key(tree, namespace);
            if self.authorize(user, &Question { namespace: namespace.clone(), ..question("bind", &key) }).is_allowed {
                return Ok(());
            }
            // Kubernetes reports a missing role under the binding's resource.
            let missing = || ApiError::not_found(&asked.resource.key(namespace, &key.name));
            let role = self.store().get(&key).ok_or_else(missing)?;
            return self.require_held(user, namespace, role.tree()["rules"].items()).map_err(refuse);
        }
        if self.authorize(user, &question("escalate", asked)).is_allowed {
            return Ok(());
        }
        self.require_held(user, namespace, tree["rules"].items()).map_err(refuse)?;
        if [tree, old].iter().any(|role| !role["aggregationRule"]["clusterRoleSelectors"].items().is_empty()) {
            let cause = "must have cluster-admin privileges to use the aggregationRule";
            self.require_held(user, namespace, &rule::everything()).map_err(|_| refuse(cause.into()))?;
        }
        Ok(())
    }

    fn require_held(&self, user: &UserInfo, namespace: &str, wanted: &[Value]) -> Result<(), String> {
        if wanted.iter().map(rights_in).fold(0, usize::saturating_add) > MOST_RIGHTS {
            return Err(format!("towtank checks at most {MOST_RIGHTS} rights of a role against its writer's"));
        }
        let grants = self.grants(user, namespace);
        let held: Vec<&Value> = grants.iter().flat_map(|grant| grant.rules()).collect();
        let lines: BTreeSet<String> = lacking_resources(&held, wanted).chain(lacking_paths(&held, wanted)).collect();
        if lines.is_empty() {
            return Ok(());
        }
        let unresolved = missing_roles(&grants).map(|missing| format!("; resolution errors: [{missing}]"));
        Err(format!(
            "user {:?} (groups={}) is attempting to grant RBAC permissions not currently held:\n{}{}",
            user.name,
            quoted(&user.groups),
            Vec::from_iter(lines).join("\n"),
            unresolved.unwrap_or_default()
        ))
    }
}

/// Whether an update changes owners and finalizers alone.
fn only_collects_garbage(tree: &Value, old: &Value) -> bool {
    let mut rest = tree.clone();
    for field in ["ownerReferences", "finalizers", "managedFields"] {
        rest.edit("metadata", |metadata| metadata.set(field, &old["metadata"][field]));
    }
    rest == *old
}

fn rights_in(rule: &Value) -> usize {
    let lists = ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"];
    lists.iter().map(|field| rule[*field].items().len().max(1)).fold(1, usize::saturating_mul)
}

fn narrowed<'a>(rules: &[&'a Value], keep: impl Fn(&Value) -> bool) -> Vec<&'a Value> {
    rules.iter().copied().filter(|rule| keep(rule)).collect()
}

fn lacking_resources(held: &[&Value], wanted: &[Value]) -> impl Iterator<Item = String> {
    let mut lacking: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for wanted in wanted {
        let every_name = wanted["resourceNames"].items().is_empty().then_some(None);
        for group in texts(wanted, "apiGroups") {
            let held = narrowed(held, |held| rule::has_group(held, group));
            for resource in texts(wanted, "resources") {
                let held = narrowed(&held, |held| rule::has_resource(held, resource));
                for name in texts(wanted, "resourceNames").map(Some).chain(every_name) {
                    let is_held =
                        |verb| held.iter().any(|held| rule::has_verb(held, verb) && rule::has_name(held, name));
                    for verb in texts(wanted, "verbs").filter(|verb| !is_held(verb)) {
                        lacking.entry((group, resource, name)).or_default().push(verb);
                    }
                }
            }
        }
    }
    lacking.into_iter().map(|((group, resource, name), verbs)| {
        let names = name.map(|name| format!("ResourceNames:[{name:?}], ")).unwrap_or_default();
        format!("{{APIGroups:[{group:?}], Resources:[{resource:?}], {names}Verbs:{}}}", quoted(&verbs))
    })
}

fn lacking_paths(held: &[&Value], wanted: &[Value]) -> impl Iterator<Item = String> {
    let rights = wanted.iter().flat_map(|wanted| {
        texts(wanted, "nonResourceURLs").flat_map(|path| texts(wanted, "verbs").map(move |verb| (path, verb)))
    });
    rights
        .filter(|(path, verb)| !held.iter().any(|held| rule::has_verb(held, verb) && rule::has_path(held, path)))
        .map(|(path, verb)| format!("{{NonResourceURLs:[{path:?}], Verbs:[{verb:?}]}}"))
}

/// As Go prints a list with `%q`.
pub(crate) fn quoted(texts: &[impl std::fmt::Debug]) -> String {
    format!("[{}]", texts.iter().map(|text| format!("{text:?}")).collect::<Vec<_>>().join(" "))
}
