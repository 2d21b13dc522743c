//! Old Ingresses and EndpointSlices.

use towtank_model::Value;
use towtank_model::views::{HOSTNAME_LABEL, ZONE_LABEL};

use super::{default, rename};

pub fn convert_ingress(tree: &mut Value) {
    let convert_path = |path: &mut Value| {
        default(path, "pathType", "ImplementationSpecific");
        path.edit("backend", convert_backend);
    };
    let convert_rule =
        |rule: &mut Value| rule.edit("http", |http| http.edit("paths", |paths| paths.edit_items(convert_path)));
    tree.edit("spec", |spec| {
        rename(spec, "backend", "defaultBackend");
        spec.edit("defaultBackend", convert_backend);
        spec.edit("rules", |rules| rules.edit_items(convert_rule));
    });
}

fn convert_backend(backend: &mut Value) {
    if let Some(name) = backend.remove("serviceName") {
        backend["service"].set("name", name);
    }
    if let Some(port) = backend.remove("servicePort") {
        backend["service"]["port"].set(if port.as_str().is_some() { "name" } else { "number" }, port);
    }
}

pub fn convert_endpoint_slice(tree: &mut Value) {
    let convert_endpoint = |endpoint: &mut Value| {
        let mut topology = endpoint.remove("topology").unwrap_or_default();
        default(endpoint, "nodeName", topology.remove(HOSTNAME_LABEL));
        default(endpoint, "zone", topology.remove(ZONE_LABEL));
        endpoint.set("deprecatedTopology", Some(topology).filter(|rest| !rest.is_zero()));
    };
    tree.edit("endpoints", |endpoints| endpoints.edit_items(convert_endpoint));
}
