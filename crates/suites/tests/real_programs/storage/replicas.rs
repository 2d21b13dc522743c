//! What only etcd has: an election, compaction, outages and TLS.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use http::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;
use towtank_durable::EtcdOptions;
use towtank_model::{Resource, value};
use towtank_store::{CommitError, Operation};
use towtank_suites::{Etcd, PATIENCE, Reference, Towtank, probe, wait_for};

use super::client::{Client, DEPLOYMENTS, MAPS, PODS, access, deployment, items, map, revision};
use super::{NO_COMPONENTS, Store};

const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/towtank";

async fn until_elected(client: &Client, replica: &Towtank) -> Result<()> {
    let prefix = format!("{}_", access(replica)?.server.authority().expect("it has an address"));
    let holds =
        |lease: &Value| lease["spec"]["holderIdentity"].as_str().is_some_and(|holder| holder.starts_with(&prefix));
    client.until(LEASE, holds).await.map(drop)
}

#[tokio::test]
async fn etcd_refuses_the_commit_of_a_leader_that_has_been_replaced() -> Result<()> {
    let server = Etcd::launch(1, &[])?;
    let (servers, prefix, compaction_interval) = (vec![server.urls()], "/registry".into(), Duration::ZERO);
    let options = EtcdOptions { servers, prefix, authority_pem: None, identity_pem: None, compaction_interval };
    let [old, new] = [towtank_durable::Etcd::connect(&options).await?, towtank_durable::Etcd::connect(&options).await?];
    let create = |name: &str| {
        let tree = value!({"metadata": {"namespace": "default", "name": name}});
        Operation::Create { key: Resource::CONFIG_MAPS.key_of(&tree), tree }.into()
    };
    let lease = old.commit(create("lease"), None).await?.remove(0);
    let old_term = old.begin_term(&lease).await?;
    old.commit(create("in-time"), old_term).await?;
    let new_term = new.begin_term(&lease).await?;
    let refusal = CommitError::Unavailable("another replica now runs the components".into());
    assert_eq!(old.commit(create("late"), old_term).await.err(), Some(refusal));
    new.commit(create("late"), new_term).await?;
    Ok(())
}

#[tokio::test]
async fn a_leader_that_stalls_is_replaced_and_writes_nothing_when_it_wakes() -> Result<()> {
    let (store, flags) = (Store::etcd(1)?, ["--nodes=3", "--leader-elect-lease-duration=4s"]);
    let (mut first, second) = (store.start(&flags)?, store.start(&flags)?);
    let (of_first, of_second) = (Client::of(&first).await?, Client::of(&second).await?);
    let why = "/towtank/v1/why/namespaces/default/deployment/web";
    let (status, refusal) = of_second.send(Method::GET, why, &Value::Null).await?;
    assert_eq!(status, 503);
    assert!(refusal["message"].as_str().unwrap().ends_with(access(&first)?.server.authority().unwrap().as_str()));

    // On waking it hears of the Deployment before it hears that it has been replaced.
    first.signal(Signal::STOP)?;
    let mut pods = of_second.watch(PODS, revision(&of_second.get(PODS).await?)).await?;
    of_second.create(DEPLOYMENTS, &deployment("web", 10)).await?;
    of_second.until_ready("web", 10).await?;
    first.signal(Signal::CONT)?;
    of_first.until(why, |reply| reply["code"] == 503).await?;
    of_second.get(why).await?;
    of_second.patch(&format!("{DEPLOYMENTS}/web"), &json!({"spec": {"replicas": 11}})).await?;
    of_first.until_ready("web", 11).await?;

    // One that is stopped gently gives the Lease up.
    second.terminate()?.success()?;
    until_elected(&of_first, &first).await?;
    let last = of_first
        .create(PODS, &json!({"metadata": {"name": "last"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}))
        .await?;
    of_first.until(&format!("{PODS}/last"), |pod| pod["status"]["phase"] == "Running").await?;
    let (mut added, mut seen) = (0, 0);
    while seen < revision(&last) {
        let event = match pods.next().await {
            Ok(event) => event,
            Err(_) => {
                pods = of_first.watch(PODS, seen).await?;
                continue;
            }
        };
        (added, seen) = (added + usize::from(event["type"] == "ADDED"), revision(&event["object"]));
    }
    assert_eq!(added, 12);
    Ok(())
}

#[tokio::test]
async fn a_replica_that_missed_what_was_compacted_loads_again_and_ends_its_watches() -> Result<()> {
    let mut store = Store::etcd(1)?;
    let mut late = store.start(&[NO_COMPONENTS])?;
    let other = store.start(&[NO_COMPONENTS, "--etcd-compaction-interval=100ms"])?;
    let (of_late, of_other) = (Client::of(&late).await?, Client::of(&other).await?);
    let start = revision(&of_late.create(MAPS, &map("gone", "")).await?);
    let mut watch = of_late.watch(MAPS, start).await?;

    late.signal(Signal::STOP)?;
    let Store::Etcd(etcd) = &mut store else { unreachable!() };
    etcd.kill(0);
    assert_eq!(of_other.send(Method::POST, MAPS, &map("refused", "")).await?.0, 500);
    assert_eq!(of_other.0.clone().call(Method::GET, "/livez").await?, "ok");
    etcd.start(0)?;
    of_other.until(MAPS, |list| list["items"].is_array()).await?;
    of_other.delete(&format!("{MAPS}/gone")).await?;
    for number in 0..20 {
        of_other.create(MAPS, &map(&format!("new-{number}"), "")).await?;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    late.signal(Signal::CONT)?;

    let expected = of_other.get(MAPS).await?;
    assert_eq!(items(&expected).len(), 20);
    of_late.until(MAPS, |list| *list == expected).await?;
    assert_eq!(watch.next().await?["object"]["code"], 410);
    Ok(())
}

#[tokio::test]
async fn prefixes_keep_clusters_apart_behind_tls() -> Result<()> {
    let (folder, pair) = (TempDir::new()?, rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?);
    fs::write(folder.path().join("crt"), pair.cert.pem())?;
    fs::write(folder.path().join("key"), pair.signing_key.serialize_pem())?;
    let flag = |name: &str, file: &str| format!("--{name}={}", folder.path().join(file).display());
    let serving = [flag("cert-file", "crt"), flag("key-file", "key"), flag("trusted-ca-file", "crt")];
    let store = Store::Etcd(Etcd::launch(1, &[&serving[0], &serving[1], &serving[2], "--client-cert-auth"])?);
    let (trust, certificate, key) =
        (flag("etcd-cafile", "crt"), flag("etcd-certfile", "crt"), flag("etcd-keyfile", "key"));
    let start = |prefix| store.start(&[NO_COMPONENTS, &trust, &certificate, &key, prefix]);

    let first = start("--etcd-prefix=/a")?;
    let created = Client::of(&first).await?.create(MAPS, &map("kept", "")).await?;
    assert!(items(&Client::of(&start("--etcd-prefix=/ab")?).await?.get(MAPS).await?).is_empty());
    // The credentials are the cluster's, not a replica's.
    let second = start("--etcd-prefix=a/")?;
    let borrowed = towtank_suites::Access { server: access(&second)?.server, ..access(&first)? };
    assert_eq!(Client::at(&borrowed).await?.get(&format!("{MAPS}/kept")).await?, created);

    let refusal = format!("{:#}", store.start(&[]).err().expect("it cannot trust etcd"));
    assert!(refusal.contains("https needs --etcd-cafile"), "{refusal}");
    Ok(())
}

#[test]
fn a_real_clusters_prefix_is_refused() -> Result<()> {
    let etcd = Etcd::launch(1, &["--unsafe-no-fsync"])?;
    let servers = format!("--etcd-servers={}", etcd.urls());
    let reference = Reference::launch_on(etcd, &[])?;
    let access = towtank_suites::Access::read(&reference.kubeconfig())?;
    wait_for("its first objects", PATIENCE, || probe(&access, "/api/v1/namespaces/default"))?;
    let refusal = format!("{:#}", Towtank::start(&[&servers]).err().expect("it does not start"));
    assert!(refusal.contains("holds a kube-apiserver's cluster"), "{refusal}");
    Ok(())
}
