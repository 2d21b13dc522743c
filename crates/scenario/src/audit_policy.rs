//! Reads an `audit.k8s.io/v1` `Policy`, and says where it is wrong.

use std::path::Path;

use towtank_api::audit::{Event, GroupResources, Level, Policy, Rule, Stage};
use towtank_model::names;

use crate::Problem;
use crate::file::Field;

const LEVELS: [Level; 4] = [Level::None, Level::Metadata, Level::Request, Level::RequestResponse];
const STAGES: [Stage; 4] = [Stage::RequestReceived, Stage::ResponseStarted, Stage::ResponseComplete, Stage::Panic];

const RULE_FIELDS: &[&str] = &[
    "level",
    "users",
    "userGroups",
    "verbs",
    "resources",
    "namespaces",
    "nonResourceURLs",
    "omitStages",
    "omitManagedFields",
];

pub fn read_audit_policy(path: &Path) -> Result<Policy, Problem> {
    let file = Field::read(path)?;
    for (key, wanted) in [("apiVersion", Event::API_VERSION), ("kind", "Policy")] {
        if file.value[key] != wanted {
            return Err(file.get(key).expected(wanted));
        }
    }
    file.allow_only(&["apiVersion", "kind", "metadata", "rules", "omitStages", "omitManagedFields"])?;
    let stages = read_stages(&file)?;
    let omits_managed_fields = read_omits_managed_fields(&file)?.unwrap_or(false);
    let rules = file.get("rules").items()?;
    if rules.is_empty() {
        return Err(file.get("rules").problem("a policy needs at least one rule"));
    }
    let rules = rules.iter().map(|rule| read_rule(rule, &stages, omits_managed_fields));
    Ok(Policy { rules: rules.collect::<Result<_, _>>()? })
}

fn read_rule(field: &Field, policy_stages: &[Stage], policy_omits_managed_fields: bool) -> Result<Rule, Problem> {
    field.allow_only(RULE_FIELDS)?;
    let rule = Rule {
        level: choice(&field.get("level"), "level", LEVELS)?,
        users: texts(&field.get("users"))?,
        user_groups: texts(&field.get("userGroups"))?,
        verbs: texts(&field.get("verbs"))?,
        namespaces: texts(&field.get("namespaces"))?,
        resources: each(&field.get("resources"), read_resources)?,
        non_resource_urls: each(&field.get("nonResourceURLs"), read_url)?,
        omitted_stages: [policy_stages, &read_stages(field)?].concat(),
        omits_managed_fields: read_omits_managed_fields(field)?.unwrap_or(policy_omits_managed_fields),
    };
    let is_about_resources = !rule.resources.is_empty() || !rule.namespaces.is_empty();
    if is_about_resources && !rule.non_resource_urls.is_empty() {
        let cause = "rules cannot apply to both regular resources and non-resource URLs";
        return Err(field.get("nonResourceURLs").problem(cause).help("write two rules"));
    }
    Ok(rule)
}

fn read_resources(field: &Field) -> Result<GroupResources, Problem> {
    field.allow_only(&["group", "resources", "resourceNames"])?;
    let group = field.get("group");
    let entry = GroupResources {
        group: if group.is_given() && group.value != "" { group.name(names::dns_subdomain)? } else { "" }.into(),
        resources: texts(&field.get("resources"))?,
        names: texts(&field.get("resourceNames"))?,
    };
    if entry.resources.is_empty() && !entry.names.is_empty() {
        return Err(field.get("resourceNames").problem("using resourceNames requires at least one resource"));
    }
    Ok(entry)
}

fn read_url(field: &Field) -> Result<String, Problem> {
    match field.text()? {
        url if url != "*" && !url.starts_with('/') => {
            Err(field.problem("non-resource URL rules must begin with a '/' character"))
        }
        url if url.strip_suffix('*').unwrap_or(url).contains('*') => {
            Err(field.problem("non-resource URL wildcards '*' must be the final character of the rule"))
        }
        url => Ok(url.into()),
    }
}

fn read_stages(owner: &Field) -> Result<Vec<Stage>, Problem> {
    each(&owner.get("omitStages"), |stage| choice(stage, "stage", STAGES))
}

fn read_omits_managed_fields(owner: &Field) -> Result<Option<bool>, Problem> {
    owner.get("omitManagedFields").optional(|flag| flag.value.as_bool().ok_or_else(|| flag.expected("true or false")))
}

fn each<T>(list: &Field, read: impl Fn(&Field) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
    list.items()?.iter().map(read).collect()
}

fn texts(list: &Field) -> Result<Vec<String>, Problem> {
    each(list, |item| item.text().map(String::from))
}

/// The variant that a field names.
fn choice<T: Copy + std::fmt::Debug>(field: &Field, noun: &str, variants: [T; 4]) -> Result<T, Problem> {
    let (given, names) = (field.text()?, variants.map(|variant| format!("{variant:?}")));
    let unknown =
        || field.problem(format!("unknown {noun} {given:?}")).suggest(given, names.iter().map(String::as_str));
    names.iter().position(|name| name == given).map(|index| variants[index]).ok_or_else(unknown)
}
