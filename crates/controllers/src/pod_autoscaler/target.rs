//! The workload that is scaled, as its `scale` subresource shows it.

use towtank_model::names::split_api_version;
use towtank_model::selector::LabelSelector;
use towtank_model::{Object, Part, Resource, Value, Write};
use towtank_store::Mirror;

use crate::scale::{SCALABLE, ScalePaths};
use crate::workload::read_selector;

pub struct Target<'a> {
    pub object: &'a Object,
    /// What its spec asks for.
    pub replicas: i64,
    /// What its status counts.
    pub present: i64,
    paths: ScalePaths<'a>,
}

impl<'a> Target<'a> {
    pub fn find(autoscaler: &Object, cluster: &'a Mirror) -> Result<Target<'a>, String> {
        let reference = &autoscaler.tree()["spec"]["scaleTargetRef"];
        let (kind, name) = (reference["kind"].text(), reference["name"].text());
        let group = split_api_version(reference["apiVersion"].text()).0;
        let resource = resource_of(group, kind, cluster)
            .ok_or_else(|| format!("no matches for kind {kind:?} in group {group:?}"))?;
        let paths = ScalePaths::of(&resource, cluster).ok_or("the server could not find the requested resource")?;
        let object = cluster.get(&resource.key(autoscaler.namespace(), name));
        let object = object.ok_or_else(|| format!("{resource} {name:?} not found"))?;
        let count = |path| object.tree().at_path(path).as_int().unwrap_or_default();
        Ok(Target { object, replicas: count(paths.desired), present: count(paths.present), paths })
    }

    pub fn selector(&self) -> Option<LabelSelector> {
        let selector = match self.object.tree().at_path(self.paths.selector?) {
            Value::Str(text) => text.parse().ok(),
            selector => read_selector(self.object.resource(), selector),
        };
        selector.filter(|selector: &LabelSelector| !selector.is_empty())
    }

    pub fn rescale(&self, replicas: i64) -> Write {
        Write::update(self.object, Part::Main, |tree| {
            *self.paths.desired.trim_start_matches('.').split('.').fold(tree, |value, field| &mut value[field]) =
                replicas.into();
        })
    }
}

fn resource_of(group: &str, kind: &str, cluster: &Mirror) -> Option<Resource> {
    let built_in = SCALABLE.iter().find(|known| (known.0, known.1) == (group, kind));
    built_in.map(|(.., resource)| resource.clone()).or_else(|| {
        let mut specs =
            cluster.list(&Resource::CUSTOM_RESOURCE_DEFINITIONS, "").map(|definition| &definition.tree()["spec"]);
        let spec = specs.find(|spec| spec["group"] == group && spec["names"]["kind"] == kind)?;
        Some(Resource::new(spec["names"]["plural"].text(), group))
    })
}
