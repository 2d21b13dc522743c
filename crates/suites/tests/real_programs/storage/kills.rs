//! SIGKILL at random moments. `TOWTANK_KILLS` says how often.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use http::Method;
use serde_json::{Value, json};
use towtank_suites::Access;

use super::client::{Client, MAPS, SERVICES, access, items, map, revision};
use super::{NO_COMPONENTS, Store, random_below};
use crate::number_from;

const WRITERS: usize = 8;
const NAMES_EACH: u64 = 6;

/// Owns its names, so it knows what each may hold.
#[derive(Default)]
struct Writer {
    /// By path: the last reply, or null once deleted.
    acknowledged: BTreeMap<String, Value>,
    /// The write that got no reply, which may or may not have happened. Null is a deletion.
    unanswered: Option<(String, Value)>,
    writes: usize,
    last_revision: u64,
}

impl Writer {
    async fn write_until_killed(&mut self, number: usize, access: &Access) {
        let Ok(client) = Client::at(access).await else { return };
        loop {
            let name = format!("w{number}-{}", random_below(NAMES_EACH));
            // A Service is one transaction with its IPAddress.
            let collection = if name.ends_with('0') { SERVICES } else { MAPS };
            let path = format!("{collection}/{name}");
            let object = match collection {
                MAPS => map(&name, &format!("{} ", self.writes).repeat(1 << random_below(12))),
                _ => json!({"metadata": {"name": name}, "spec": {"ports": [{"port": 80}]}}),
            };
            let (method, target, body) = match self.acknowledged.get(&path).is_some_and(Value::is_object) {
                false => (Method::POST, collection, object),
                true if collection == MAPS && random_below(4) > 0 => (Method::PUT, &*path, object),
                true => (Method::DELETE, &*path, Value::Null),
            };
            self.unanswered = Some((path.clone(), body.clone()));
            let Ok((status, reply)) = client.send(method, target, &body).await else { return };
            assert!(status < 300, "{reply}");
            if !body.is_null() {
                assert!(revision(&reply) > self.last_revision, "a revision was given again: {reply}");
                self.last_revision = revision(&reply);
            }
            self.acknowledged.insert(path, if body.is_null() { Value::Null } else { reply });
            (self.unanswered, self.writes) = (None, self.writes + 1);
        }
    }

    async fn check(&mut self, client: &Client) -> Result<()> {
        let read = async |path: &str| {
            let (status, found) = client.send(Method::GET, path, &Value::Null).await?;
            anyhow::Ok(if status == 404 { Value::Null } else { found })
        };
        if let Some((path, sent)) = self.unanswered.take() {
            let found = read(&path).await?;
            if found.is_null() == sent.is_null() && found["data"] == sent["data"] {
                self.acknowledged.insert(path, found);
            } else {
                self.acknowledged.entry(path).or_default();
            }
        }
        for (path, expected) in &self.acknowledged {
            assert_eq!(read(path).await?, *expected, "{path}");
        }
        Ok(())
    }
}

#[tokio::test]
async fn no_acknowledged_write_is_lost_and_none_is_torn() -> Result<()> {
    let (store, kills) = (Store::disk()?, number_from("TOWTANK_KILLS", 25)?);
    let mut writers: [Writer; WRITERS] = Default::default();
    let mut towtank = store.start(&[NO_COMPONENTS])?;
    for _ in 0..kills {
        let access = access(&towtank)?;
        let writing = writers.iter_mut().enumerate().map(|(number, writer)| writer.write_until_killed(number, &access));
        let kill = async {
            tokio::time::sleep(Duration::from_micros(20_000 + random_below(300_000))).await;
            drop(towtank);
        };
        tokio::join!(join_all(writing), kill);

        towtank = store.start(&[NO_COMPONENTS])?;
        let client = Client::of(&towtank).await?;
        let services = client.get(SERVICES).await?;
        let highest = writers.iter().map(|writer| writer.last_revision).max().unwrap_or(0);
        assert!(revision(&services) >= highest);
        for writer in &mut writers {
            writer.last_revision = revision(&services);
            writer.check(&client).await?;
        }
        let addresses = client.get("/apis/networking.k8s.io/v1/ipaddresses").await?;
        let each =
            |list, field| BTreeSet::from_iter(items(list).iter().map(|item| item.pointer(field).unwrap().to_string()));
        assert_eq!(each(&services, "/spec/clusterIP"), each(&addresses, "/metadata/name"));
    }
    let writes: usize = writers.iter().map(|writer| writer.writes).sum();
    println!("{kills} kills, {writes} acknowledged writes");
    assert!(writes > WRITERS);
    Ok(())
}
