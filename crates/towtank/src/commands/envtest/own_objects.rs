//! The objects in which a kube-apiserver process describes itself.

use std::net::SocketAddr;

use towtank_api::{Api, Request};
use towtank_model::{ApiError, Resource, Seed, Timestamp, Value, value};

const IDENTITY: &str = "apiserver-towtank";

pub async fn create(api: &Api, endpoint: Option<SocketAddr>, client_authority: Option<String>) -> Result<(), ApiError> {
    let now = api.now();
    let today = now.strftime("%F").to_string();
    let mut objects =
        vec![lease(now), config_map("kube-apiserver-legacy-service-account-token-tracking", "since", today)];
    objects.extend(client_authority.map(|pem| config_map("extension-apiserver-authentication", "client-ca-file", pem)));
    objects.extend(endpoint.into_iter().flat_map(endpoints));
    for (resource, tree) in objects {
        let seed = Seed(now.as_microsecond().unsigned_abs()).with(resource.as_str());
        let (request, key) = (&mut Request::by_component("kube-apiserver", seed), resource.key_of(&tree));
        // An earlier start had another port and other certificates.
        api.discard(request, &key).await?;
        api.create_if_missing(request, key, tree).await?;
    }
    Ok(())
}

fn lease(now: Timestamp) -> (Resource, Value) {
    let labels = value!({"apiserver.kubernetes.io/identity": "kube-apiserver", "kubernetes.io/hostname": "towtank"});
    let lease = value!({
        "metadata": {"name": IDENTITY, "namespace": "kube-system", "labels": labels},
        "spec": {"holderIdentity": IDENTITY, "leaseDurationSeconds": 3600, "renewTime": format!("{now:.6}")},
    });
    (Resource::new("leases", "coordination.k8s.io"), lease)
}

fn config_map(name: &str, key: &str, text: String) -> (Resource, Value) {
    let mut map = value!({"metadata": {"name": name, "namespace": "kube-system"}});
    map["data"].set(key, text);
    (Resource::CONFIG_MAPS, map)
}

fn endpoints(endpoint: SocketAddr) -> [(Resource, Value); 2] {
    let (address, ports) = (endpoint.ip().to_string(), value!([{"name": "https", "port": (endpoint.port())}]));
    let metadata = |labels: Value| value!({"name": "kubernetes", "namespace": "default", "labels": labels});
    let endpoints = value!({
        "metadata": (metadata(value!({"endpointslice.kubernetes.io/skip-mirror": "true"}))),
        "subsets": [{"addresses": [{"ip": &address}], "ports": &ports}],
    });
    let slice = value!({
        "metadata": (metadata(value!({"kubernetes.io/service-name": "kubernetes"}))),
        "addressType": (if endpoint.is_ipv4() { "IPv4" } else { "IPv6" }),
        "endpoints": [{"addresses": [&address], "conditions": {"ready": true}}],
        "ports": ports,
    });
    [(Resource::ENDPOINTS, endpoints), (Resource::ENDPOINT_SLICES, slice)]
}
