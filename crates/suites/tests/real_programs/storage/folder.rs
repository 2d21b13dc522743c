//! `--data-dir` as its users meet it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};
use towtank_suites::{Towtank, towtank_binary};

use super::client::{Client, DEPLOYMENTS, MAPS, PODS, SERVICES, access, deployment, items, map, revision};
use super::{NO_COMPONENTS, Store};

fn database(store: &Store) -> PathBuf {
    let Store::Disk(folder) = store else { unreachable!() };
    folder.path().join("cluster.redb")
}

fn refusal(store: &Store) -> String {
    format!("{:#}", store.start(&[]).err().expect("it does not start"))
}

#[tokio::test]
async fn clients_and_components_carry_on_after_a_crash() -> Result<()> {
    let (store, manifest) = (Store::disk()?, tempfile::NamedTempFile::with_suffix(".yaml")?);
    fs::write(&manifest, "{apiVersion: v1, kind: ConfigMap, metadata: {name: loaded}, data: {text: first}}")?;
    let flags = ["--nodes=3", "-f", manifest.path().to_str().unwrap()];
    let towtank = store.start(&flags)?;
    let (client, mut access) = (Client::of(&towtank).await?, access(&towtank)?);
    client.create(DEPLOYMENTS, &deployment("web", 5)).await?;
    client.until_ready("web", 5).await?;
    let pods = client.get(PODS).await?;
    let edited = client.patch(&format!("{MAPS}/loaded"), &json!({"data": {"text": "edited"}})).await?;
    let token = client.create("/api/v1/namespaces/default/serviceaccounts/default/token", &json!({"spec": {}})).await?;
    assert!(refusal(&store).contains("is in use by another towtank"));
    drop(towtank);

    let towtank = store.start(&flags)?;
    let client = Client::at(&access).await?;
    assert_eq!(client.get(&format!("{MAPS}/loaded")).await?, edited);
    assert_eq!(items(&client.get(PODS).await?), items(&pods));
    assert_eq!(client.watch(PODS, revision(&items(&pods)[0]) - 1).await?.next().await?["object"]["code"], 410);
    client.patch(&format!("{DEPLOYMENTS}/web"), &json!({"spec": {"replicas": 9}})).await?;
    client.until_ready("web", 9).await?;
    access.authorization = Some(format!("Bearer {}", token["status"]["token"].as_str().unwrap()).try_into()?);
    Client::at(&access).await?.get("/apis").await?;
    assert!(towtank.terminate()?.stderr.contains("an earlier start of this cluster loaded the same objects"));

    fs::write(&manifest, "{apiVersion: v1, kind: ConfigMap, metadata: {name: loaded}, data: {text: second}}")?;
    let towtank = store.start(&flags)?;
    assert_eq!(Client::of(&towtank).await?.get(&format!("{MAPS}/loaded")).await?["data"]["text"], "second");
    Ok(())
}

#[tokio::test]
async fn a_damaged_file_is_reported_and_kept() -> Result<()> {
    let store = Store::disk()?;
    let towtank = store.start(&[NO_COMPONENTS])?;
    Client::of(&towtank).await?.create(MAPS, &map("marked", "a needle")).await?;
    towtank.terminate()?.success()?;
    let whole = fs::read(database(&store))?;
    let mut flipped = whole.clone();
    (0..whole.len()).filter(|&at| whole[at..].starts_with(b"a needle")).for_each(|at| flipped[at] = b'A');
    let needle = whole.iter().zip(&flipped).position(|(before, after)| before != after).expect("the text is stored");
    for damaged in [&flipped[..], &whole[..needle], &whole[..100], b"not a database", b""] {
        fs::write(database(&store), damaged)?;
        let refusal = refusal(&store);
        assert!(refusal.contains("is damaged"), "{refusal}");
        assert!(fs::read(database(&store))? == damaged, "the file has changed");
    }
    Ok(())
}

#[tokio::test]
async fn a_full_disk_fails_writes_and_serves_reads() -> Result<()> {
    let store = Store::disk()?;
    let mut shell = Command::new("bash");
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 8192; exec "$0" "$@""#]).arg(towtank_binary()?);
    let towtank =
        Towtank::start_by(shell, &[NO_COMPONENTS, "--data-dir", database(&store).parent().unwrap().to_str().unwrap()])?;
    let (client, mut stored) = (Client::of(&towtank).await?, 0);
    let refusal = loop {
        match client.send(Method::POST, MAPS, &map(&format!("m{stored}"), &"x".repeat(200_000))).await? {
            (201, _) if stored < 100 => stored += 1,
            (_, refusal) => break refusal,
        }
    };
    assert!(refusal["message"].as_str().is_some_and(|message| message.contains("is full")), "{}", refusal["message"]);
    assert_eq!(items(&client.get(MAPS).await?).len(), stored);
    drop(towtank);
    assert_eq!(items(&Client::of(&store.start(&[NO_COMPONENTS])?).await?.get(MAPS).await?).len(), stored);
    Ok(())
}

/// Each folder of `released` holds what one version of the format wrote. They are never written again.
#[tokio::test]
async fn what_every_release_stored_opens_whole() -> Result<()> {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/real_programs/storage/released");
    let formats = fs::read_dir(released)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    assert!(!formats.is_empty());
    for format in formats {
        let (store, dump) = (Store::disk()?, format.join("dump.json"));
        fs::copy(format.join("cluster.redb"), database(&store))?;
        // The folder was filled from the dump, so both hold the same objects.
        let dumped: Value = serde_json::from_slice(&fs::read(&dump)?)?;
        for towtank in [store.start(&[NO_COMPONENTS])?, Towtank::start(&[NO_COMPONENTS, "-f", dump.to_str().unwrap()])?]
        {
            let client = Client::of(&towtank).await?;
            for object in items(&dumped) {
                let (mut found, mut expected) = (client.get(&path_of(&client, object).await?).await?, object.clone());
                found["metadata"]["resourceVersion"] = Value::Null;
                expected["metadata"]["resourceVersion"] = Value::Null;
                assert_eq!(found, expected);
            }
            let taken = json!({"metadata": {"name": "second"}, "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}});
            assert_eq!(client.send(Method::POST, SERVICES, &taken).await?.0, 422);
        }
    }
    Ok(())
}

async fn path_of(client: &Client, object: &Value) -> Result<String> {
    let text = |field: &str| object.pointer(field).and_then(Value::as_str);
    let version = text("/apiVersion").unwrap();
    let base = if version == "v1" { "/api/v1".into() } else { format!("/apis/{version}") };
    let resources = client.get(&base).await?;
    let resource =
        resources["resources"].as_array().unwrap().iter().find(|resource| resource["kind"] == object["kind"]);
    let namespace = text("/metadata/namespace").map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    Ok(format!("{base}{namespace}/{}/{}", resource.unwrap()["name"].as_str().unwrap(), text("/metadata/name").unwrap()))
}
