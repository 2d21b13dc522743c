//! Finds the resource that an object belongs to, or the reason why there is none.

use towtank_api::Target;
use towtank_api::catalog::{Catalog, Served};
use towtank_model::names::split_api_version;
use towtank_model::schema::Type;
use towtank_model::{Str, Value};

use super::{Entry, Summary, legacy};
use crate::Problem;

/// An object in a version that is served, with the place that it goes to.
pub struct Resolved {
    pub entry: Entry,
    pub target: Target,
}

/// `None` if the object is skipped. `namespace` is for an object that names none.
pub fn resolve(
    mut entry: Entry,
    catalog: &Catalog,
    namespace: &str,
    summary: &mut Summary,
) -> Result<Option<Resolved>, Problem> {
    let (api_version, kind) = (entry.tree["apiVersion"].to_str(), entry.tree["kind"].to_str());
    let served = catalog.by_kind(&api_version, &kind).or_else(|| legacy::successor(catalog, &api_version, &kind));
    let Some(served) = served.filter(|served| served.is_stored()) else {
        let reason = if served.is_some() {
            format!("{kind} is no kind that a cluster stores")
        } else {
            why_unserved(&entry, catalog)?
        };
        summary.skipped.add(reason, &entry);
        return Ok(None);
    };
    if served.api_version != api_version {
        legacy::convert(&mut entry.tree, served);
        summary.changed.add(format!("converted {kind} from {api_version} to {}", served.api_version), &entry);
    }
    legacy::convert_owners(&mut entry.tree, catalog);
    if !entry.is_export() {
        check_manifest(&mut entry, served, summary)?;
    }
    let namespace = Some(entry.meta().namespace()).filter(|own| !own.is_empty()).unwrap_or(namespace);
    let target = Target::new(served, namespace, entry.meta().name());
    entry.tree["metadata"].set("namespace", served.is_namespaced.then_some(&target.key.namespace));
    Ok(Some(Resolved { entry, target }))
}

/// A custom resource without its definition is skipped. A manifest of what should be a built-in kind is a mistake.
fn why_unserved(entry: &Entry, catalog: &Catalog) -> Result<String, Problem> {
    let (api_version, kind) = (entry.api_version(), entry.kind());
    let group = split_api_version(api_version).0;
    let all = || catalog.group_versions.iter().flat_map(|version| &version.resources);
    let is_foreign = group.contains('.') && all().all(|served| served.resource.group() != group);
    if legacy::was_removed(api_version, kind) {
        Ok(format!("Kubernetes has removed {kind}"))
    } else if group == "kustomize.config.k8s.io" {
        Ok("a kustomization is not rendered; load the output of `kubectl kustomize`".into())
    } else if entry.meta().name().is_empty() && (is_foreign || kind.starts_with("API") || kind == "Status") {
        Ok(format!("{kind} is no kind that a cluster stores"))
    } else if is_foreign {
        Ok(format!("no CustomResourceDefinition was loaded for {kind} in {api_version}"))
    } else if entry.is_export() || kind.ends_with("Configuration") && entry.meta().name().is_empty() {
        Ok(format!("{kind} in {api_version} is not served"))
    } else {
        let cause = format!("no kind {kind:?} is served in {api_version:?}");
        Err(match all().find(|served| served.kind == kind) {
            Some(served) => entry.problem("apiVersion", cause).help(format!("did you mean {:?}?", served.api_version)),
            None => entry.problem("kind", cause).suggest(kind, all().map(|served| served.kind.as_str())),
        })
    }
}

/// Refuses what `kubectl apply` would, a wrong type or an unknown field, where the place is still known.
fn check_manifest(entry: &mut Entry, served: &Served, summary: &mut Summary) -> Result<(), Problem> {
    let unknown = served.conform(&mut entry.tree.clone(), &Value::Null);
    for path in unknown.map_err(|error| entry.problem(&error.path, format!("{entry}: {error}")))? {
        let Some((part, field)) = path.split_once('.').filter(|_| legacy::REMOVED_FIELDS.contains(&path.as_str()))
        else {
            let problem = entry.problem(&path, format!("{entry}: unknown field {path:?}"));
            let (holder, field) = path.rsplit_once('.').unwrap_or(("", &path));
            let known = fields_at(&served.ty, holder);
            return Err(problem.suggest(field, known.iter().map(|name| name.as_str())));
        };
        entry.tree[part].remove(field);
        summary.changed.add(dropped_field(&served.kind, &path), &*entry);
    }
    // They belong to another cluster, and a manifest that was made from an export often keeps them.
    for field in ["resourceVersion", "managedFields", "uid"] {
        entry.tree.edit("metadata", |metadata| metadata.set(field, Value::Null));
    }
    Ok(())
}

/// The names that the struct at a path such as `spec.containers[0]` knows.
fn fields_at(root: &Type, path: &str) -> Vec<Str> {
    let descend = |ty: Type, step: &str| {
        Some(match ty.as_struct()?.field(step.split('[').next()?)?.ty.clone() {
            Type::List(list) => list.item.clone(),
            other => other,
        })
    };
    let holder = path.split_terminator('.').try_fold(root.clone(), descend);
    holder.iter().filter_map(Type::as_struct).flat_map(|known| &known.fields).map(|field| field.name.clone()).collect()
}

/// One reason for all items of a list: the indexes are left out.
pub fn dropped_field(kind: &str, path: &str) -> String {
    let steps: Vec<&str> = path.split('.').filter_map(|step| step.split('[').next()).collect();
    format!("dropped {} from {kind}, which has no such field in this version of Kubernetes", steps.join("."))
}
