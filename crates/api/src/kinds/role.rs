//! Roles and ClusterRoles.

use towtank_model::{Value, names};

use super::Rules;
use super::check::Field;

pub(super) struct Roles {
    pub is_namespaced: bool,
}

impl Rules for Roles {
    fn check_name(&self, name: &str) -> Vec<String> {
        names::path_segment(name)
    }

    fn check(&self, object: Field, _: &Value) {
        object.each("rules", |rule| check_rule(rule, self.is_namespaced));
        object.with("aggregationRule", |aggregation| {
            let selectors = aggregation.at("clusterRoleSelectors");
            selectors.require_because("at least one clusterRoleSelector required if aggregationRule is non-nil");
            for selector in selectors.each_item() {
                let faults_before = selector.fault_count();
                selector.label_selector();
                if selector.fault_count() > faults_before {
                    selector.holding(&Value::Null).invalid("invalid label selector.");
                }
            }
        });
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }
}

fn check_rule(rule: Field, is_namespaced: bool) {
    rule.at("verbs").require_because("verbs must contain at least one value");
    if let Some(urls) = rule.given("nonResourceURLs") {
        let is_alone = ["apiGroups", "resources", "resourceNames"].iter().all(|field| rule[*field].is_zero());
        urls.must(!is_namespaced, "namespaced rules cannot apply to non-resource URLs");
        urls.must(is_alone, "rules cannot apply to both regular resources and non-resource URLs");
    } else {
        rule.at("apiGroups").require_because("resource rules must supply at least one api group");
        rule.at("resources").require_because("resource rules must supply at least one resource");
    }
}
