//! Gives each ClusterRole that has an `aggregationRule` the rules of the roles that it selects.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use towtank_model::selector::LabelSelector;
use towtank_model::{Key, Object, Part, Resource, Value};
use towtank_store::{Change, Mirror};

use crate::edit::{set_or_omit, update_if_changed};
use crate::{Context, Controller, Step};

#[derive(Default)]
pub struct RoleAggregation {
    aggregates: BTreeSet<Key>,
}

impl Controller for RoleAggregation {
    fn name(&self) -> &'static str {
        "clusterrole-aggregation-controller"
    }

    fn manager(&self) -> &'static str {
        self.name()
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        if change.key().resource != Resource::CLUSTER_ROLES {
            return;
        }
        if change.after().is_some_and(is_aggregate) {
            self.aggregates.insert(change.key().clone());
        } else {
            self.aggregates.remove(change.key());
        }
        due.extend(self.aggregates.iter().cloned());
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(role) = context.cluster.get(key).filter(|role| is_aggregate(role)) else { return Step::idle() };
        let mut tree = role.tree().clone();
        let rules = gather(role, context.cluster);
        if rules.items() != tree["rules"].items() {
            set_or_omit(&mut tree, "rules", rules);
        }
        Step::write_all(update_if_changed(role, Part::Main, tree))
    }
}

fn is_aggregate(role: &Object) -> bool {
    !role.tree()["aggregationRule"].is_null()
}

/// Follows other aggregates to the roles behind them, so that a cycle cannot keep a rule alive or pass it round.
fn gather(aggregate: &Object, cluster: &Mirror) -> Value {
    let (mut visited, mut known, mut rules) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    let mut waiting = vec![aggregate];
    while let Some(role) = waiting.pop() {
        if !visited.insert(role.name()) {
            continue;
        }
        if is_aggregate(role) {
            waiting.extend(selected_by(role, cluster).into_iter().rev());
        } else {
            rules.extend(role.tree()["rules"].items().iter().filter(|rule| known.insert(rule.to_string())));
        }
    }
    rules.into()
}

fn selected_by<'a>(aggregate: &Object, cluster: &'a Mirror) -> Vec<&'a Object> {
    let selectors = aggregate.tree()["aggregationRule"]["clusterRoleSelectors"].items().iter();
    let matching = |selector: LabelSelector| {
        cluster.list(&Resource::CLUSTER_ROLES, "").filter(move |role| selector.matches(role.meta().labels()))
    };
    selectors.filter_map(LabelSelector::from_value).flat_map(matching).collect()
}
