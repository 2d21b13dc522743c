//! The Python client and kube-rs create, patch, list and watch built-in and custom kinds.

use std::fmt::Debug;
use std::process::Command;

use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::api::{DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, WatchEvent};
use kube::config::Kubeconfig;
use kube::{Api, Client, Config, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use towtank_suites::{PATIENCE, Process};

use crate::shell::Shell;

fn serving_vessels() -> Shell {
    let shell = Shell::new();
    shell.run("kubectl apply -f vessel-definition.yaml");
    shell
}

#[test]
fn the_python_client_uses_built_in_and_custom_kinds() {
    let (shell, scratch) = (serving_vessels(), tempfile::tempdir().unwrap());
    let python = std::env::var_os("TOWTANK_PYTHON").expect("tools/real-programs sets TOWTANK_PYTHON");
    let mut command = Command::new(python);
    // The client keeps what it discovers in the temporary folder.
    command.env_clear().env("TMPDIR", scratch.path());
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_programs/python/use_client.py"));
    Process::spawn(command.arg(shell.towtank.kubeconfig())).unwrap().finish(PATIENCE).unwrap().success().unwrap();
}

#[tokio::test]
async fn kube_rs_uses_built_in_and_custom_kinds() {
    let shell = serving_vessels();
    let kubeconfig = Kubeconfig::read_from(shell.towtank.kubeconfig()).unwrap();
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
    config.proxy_url = None;
    let client = Client::try_from(config).unwrap();

    let revision = json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "revision": 1, "data": {}});
    exercise(Api::<ControllerRevision>::default_namespaced(client.clone()), revision).await;

    let kind = GroupVersionKind::gvk("ferry.example", "v1", "Vessel");
    let (vessels, _) = kube::discovery::pinned_kind(&client, &kind).await.unwrap();
    let vessel = json!({"apiVersion": "ferry.example/v1", "kind": "Vessel", "spec": {"seats": 80}});
    exercise(Api::<DynamicObject>::default_namespaced_with(client, &vessels), vessel).await;
}

async fn exercise<K: kube::Resource + Clone + Debug + Serialize + DeserializeOwned>(api: Api<K>, base: Value) {
    let on_route = |route: &str| {
        let mut object = base.clone();
        object["metadata"] = json!({"name": "tern", "labels": {"route": route}});
        object
    };
    let since = api.list(&ListParams::default()).await.unwrap().metadata.resource_version.unwrap();
    let events = api.watch(&Default::default(), &since).await.unwrap();

    api.create(&Default::default(), &serde_json::from_value(on_route("island")).unwrap()).await.unwrap();
    api.patch("tern", &PatchParams::default(), &Patch::Merge(on_route("river"))).await.unwrap();
    let (applier, applied) = (PatchParams::apply("test"), Patch::Apply(on_route("lake")));
    let refusal = api.patch("tern", &applier, &applied).await.unwrap_err();
    assert!(matches!(&refusal, kube::Error::Api(status) if status.code == 409), "{refusal}");
    api.patch("tern", &applier.force(), &applied).await.unwrap();
    let listed = api.list(&ListParams::default().labels("route=lake")).await.unwrap();
    assert_eq!(listed.iter().map(K::name_any).collect::<Vec<_>>(), ["tern"]);
    api.delete("tern", &Default::default()).await.unwrap();

    let described = events.try_filter_map(async |event| {
        Ok(match event {
            WatchEvent::Added(object) => Some(format!("added {}", object.labels()["route"])),
            WatchEvent::Modified(object) => Some(format!("modified {}", object.labels()["route"])),
            WatchEvent::Deleted(object) => Some(format!("deleted {}", object.labels()["route"])),
            WatchEvent::Error(status) => Some(status.message),
            WatchEvent::Bookmark(_) => None,
        })
    });
    let described: Vec<String> = described.take(4).try_collect().await.unwrap();
    assert_eq!(described, ["added island", "modified river", "modified lake", "deleted lake"]);
}
