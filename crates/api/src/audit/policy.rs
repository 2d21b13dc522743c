//! Which requests are logged, and how much of them.

use super::{Event, Level, ObjectReference, Stage};

#[derive(Debug)]
pub struct Policy {
    pub rules: Vec<Rule>,
}

/// An empty list matches everything. The policy's own `omitStages` and `omitManagedFields` are folded into each rule.
#[derive(Debug, Default)]
pub struct Rule {
    pub level: Level,
    pub users: Vec<String>,
    pub user_groups: Vec<String>,
    pub verbs: Vec<String>,
    pub namespaces: Vec<String>,
    pub resources: Vec<GroupResources>,
    pub non_resource_urls: Vec<String>,
    pub omitted_stages: Vec<Stage>,
    pub omits_managed_fields: bool,
}

#[derive(Debug, Default)]
pub struct GroupResources {
    pub group: String,
    pub resources: Vec<String>,
    pub names: Vec<String>,
}

fn allows(list: &[String], matches: impl Fn(&String) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}

impl Policy {
    /// The first rule that matches, unless it logs nothing. `path` is the URL's, decoded.
    pub(super) fn rule_for(&self, event: &Event, path: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.matches(event, path)).filter(|rule| rule.level != Level::None)
    }
}

impl Rule {
    fn matches(&self, event: &Event, path: &str) -> bool {
        allows(&self.users, |name| *name == event.user.name)
            && allows(&self.user_groups, |group| event.user.groups.contains(group))
            && allows(&self.verbs, |verb| *verb == event.verb)
            && event.object.as_ref().map_or_else(|| self.matches_path(path), |object| self.matches_object(object))
    }

    fn matches_path(&self, path: &str) -> bool {
        let covers = |url: &String| url.strip_suffix('*').map_or(url == path, |prefix| path.starts_with(prefix));
        self.namespaces.is_empty() && self.resources.is_empty() && allows(&self.non_resource_urls, covers)
    }

    fn matches_object(&self, object: &ObjectReference) -> bool {
        self.non_resource_urls.is_empty()
            && allows(&self.namespaces, |namespace| *namespace == object.namespace)
            && (self.resources.is_empty() || self.resources.iter().any(|resources| resources.matches(object)))
    }
}

impl GroupResources {
    fn matches(&self, object: &ObjectReference) -> bool {
        let covers = |pattern: &String| match pattern.split_once('/') {
            None => pattern == "*" || *pattern == object.resource && object.subresource.is_empty(),
            Some((resource, "*")) => resource == object.resource,
            Some((_, "")) => false,
            Some((resource, subresource)) => {
                subresource == object.subresource && (resource == "*" || resource == object.resource)
            }
        };
        self.group == object.api_group
            && allows(&self.resources, covers)
            && allows(&self.names, |name| *name == object.name)
    }
}
