//! Keeps the two schedulers on one state: each write goes to the real API server, and its answer to towtank's.

use anyhow::{Context, Result, ensure};
use http::Method;
use tempfile::NamedTempFile;
use towtank_model::codec::{json, yaml};
use towtank_model::{Key, Object, Resource, Timestamp, Value, value};
use towtank_scheduler::Settings;
use towtank_suites::{Access, Connection, JSON, MERGE_PATCH, Part, Reference, WITHOUT_ADMISSION};

use super::log::{self, Log};
use super::ours::Ours;
use super::{Verdict, cluster, volumes};

const PROFILES: &str = include_str!("../inputs/scheduler-profiles.yaml");

/// The first Node, and a Pod that is on none. Changing them is harmless, and shows that earlier changes have arrived.
const MARKER_NODE: &str = "n0";
const MARKER_POD: &str = "marker";

const STORAGE: [Resource; 2] = [Resource::PERSISTENT_VOLUMES, Resource::PERSISTENT_VOLUME_CLAIMS];

pub struct Pair {
    reference: Reference,
    connection: Connection,
    config: NamedTempFile,
    /// While kube-scheduler runs.
    log: Option<Log>,
    ours: Ours,
    lasting: Vec<Key>,
    touches: u64,
}

fn key_of(tree: &Value) -> Key {
    let plural = format!("{}s", tree["kind"].text().to_lowercase()).replace("sss", "sses");
    Resource::new(&plural, tree["apiVersion"].text().split_once('/').map_or("", |(group, _)| group)).key_of(tree)
}

fn collection_path(key: &Key) -> String {
    let group = key.resource.group();
    let root = if group.is_empty() { "/api/v1".into() } else { format!("/apis/{group}/v1") };
    let scope = if key.namespace.is_empty() { String::new() } else { format!("/namespaces/{}", key.namespace) };
    format!("{root}{scope}/{}", key.resource.plural())
}

fn path(key: &Key) -> String {
    format!("{}/{}", collection_path(key), key.name)
}

/// As the log names a Pod.
fn subject(pod: &Key) -> String {
    format!("{}/{}", pod.namespace, pod.name)
}

impl Pair {
    pub async fn start() -> Result<Pair> {
        let reference = Reference::start(&[WITHOUT_ADMISSION, "--watch-cache=false"])?;
        let connection = Connection::open(&Access::read(&reference.kubeconfig())?).await?;
        let (file, mut config) = (NamedTempFile::new()?, yaml::decode_text(PROFILES)?.value);
        let kubeconfig = reference.kubeconfig().display().to_string();
        config.set("clientConnection", value!({"kubeconfig": kubeconfig, "qps": 100_000, "burst": 100_000}));
        std::fs::write(&file, config.to_string())?;
        let ours = Ours::new(Settings::from_config(&config)?);
        let mut pair = Pair { reference, connection, config: file, log: None, ours, lasting: Vec::new(), touches: 0 };
        let spec = value!({"nodeName": "nowhere", "containers": [{"name": "app", "image": "app"}]});
        let metadata = value!({"name": MARKER_POD, "namespace": "default"});
        let marker = value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        for object in cluster::lasting_objects().into_iter().chain(volumes::objects()).chain([marker]) {
            let key = pair.create(&object).await?;
            pair.lasting.push(key);
        }
        Ok(pair)
    }

    /// kube-scheduler starts last, and so decides nothing before it has read all of these.
    pub async fn load(&mut self, objects: Vec<Value>) -> Result<()> {
        for object in objects {
            self.create(&object).await?;
        }
        let config = format!("--config={}", self.config.path().display());
        self.reference.add(Part::Scheduler, &[&[config.as_str()], &log::FLAGS[..]].concat())?;
        self.log = Some(Log::new(self.reference.log_of_last_part()?));
        self.log()?.wait(&["Add event for node"], MARKER_NODE)?;
        self.log()?.wait(&["Add event for scheduled pod"], &format!("default/{MARKER_POD}")).map(drop)
    }

    pub async fn clear(&mut self) -> Result<()> {
        self.reference.remove_parts();
        self.log = None;
        let keys = self.ours.cluster.all().map(Object::key).filter(|key| !self.lasting.contains(key));
        for key in keys.cloned().collect::<Vec<_>>() {
            if STORAGE.contains(&key.resource) {
                self.request(Method::PATCH, &path(&key), &json::decode(br#"{"metadata":{"finalizers":null}}"#)?.value)
                    .await?;
            }
            self.delete(&key, 0).await?;
        }
        Ok(())
    }

    pub fn placed_pods(&self) -> Vec<Key> {
        self.keys(&Resource::PODS, MARKER_POD)
    }

    pub fn nodes(&self) -> Vec<Key> {
        self.keys(&Resource::NODES, MARKER_NODE)
    }

    fn keys(&self, resource: &Resource, marker: &str) -> Vec<Key> {
        self.ours.cluster.list(resource, "").map(Object::key).filter(|key| key.name != marker).cloned().collect()
    }

    /// Returns kube-scheduler's verdict and towtank's. The Pod stays where kube-scheduler put it, or else is deleted.
    /// Preemption breaks ties by start times, which `start_second` makes differ.
    pub async fn schedule(&mut self, pod: &Value, start_second: Option<u64>) -> Result<(Verdict, Verdict)> {
        self.log()?.forget();
        let key = self.create(pod).await?;
        let (ours, our_node) = self.ours.verdict()?;
        let (real, real_node) = self.log()?.verdict(&subject(&key))?;
        if real_node.is_none() {
            self.withdraw(&key, &real.victims).await?;
            return Ok((real, ours));
        }
        if real.awaits_volumes {
            self.abandon(&key, [our_node, real_node]).await?;
            return Ok((real, ours));
        }
        self.send(Method::GET, &key, &path(&key), &Value::Null).await?;
        if let Some(second) = start_second {
            let status = value!({"status": {"startTime": Timestamp::from_second(second as i64 + 1)?.to_string()}});
            self.send(Method::PATCH, &key, &format!("{}/status", path(&key)), &status).await?;
            self.catch_up().await?;
        }
        // A tie went the other way. Assuming the Pod refreshed a node's image counts, so do that on both sides.
        if let Some(node) = our_node.filter(|node| Some(node) != real_node.as_ref() && node != MARKER_NODE) {
            self.touch(&Resource::NODES.key("", &node)).await?;
            self.catch_up().await?;
        }
        Ok((real, ours))
    }

    /// Deletes a Pod whose volumes nobody will bind. What kube-scheduler chose for its claims stays, on both sides.
    async fn abandon(&mut self, key: &Key, assumed_on: [Option<String>; 2]) -> Result<()> {
        self.delete(key, 0).await?;
        self.log()?.wait(&["Error scheduling pod"], &subject(key))?;
        for key in STORAGE.iter().flat_map(|resource| self.keys(resource, "")).collect::<Vec<_>>() {
            self.send(Method::GET, &key, &path(&key), &Value::Null).await?;
        }
        for node in assumed_on.into_iter().flatten().filter(|node| node != MARKER_NODE) {
            self.touch(&Resource::NODES.key("", &node)).await?;
        }
        self.catch_up().await
    }

    /// Deletes a Pod that fitted nowhere, then its victims.
    async fn withdraw(&mut self, key: &Key, victims: &[String]) -> Result<()> {
        self.delete(key, 0).await?;
        self.log()?.wait(&["Delete event for unscheduled pod"], &subject(key))?;
        for (namespace, name) in victims.iter().filter_map(|victim| victim.split_once('/')) {
            self.delete(&Resource::PODS.key(namespace, name), 0).await?;
        }
        if victims.is_empty() { Ok(()) } else { self.catch_up().await }
    }

    pub async fn create(&mut self, tree: &Value) -> Result<Key> {
        let key = key_of(tree);
        self.send(Method::POST, &key, &collection_path(&key), tree).await?;
        if key.resource == Resource::PERSISTENT_VOLUMES && tree["spec"].get("storageClassName").is_some() {
            let status = value!({"status": {"phase": "Available"}});
            self.send(Method::PATCH, &key, &format!("{}/status", path(&key)), &status).await?;
        }
        Ok(key)
    }

    pub async fn relabel(&mut self, key: &Key, label: &str, value: &str) -> Result<()> {
        let mut patch = value!({});
        patch["metadata"]["labels"].set(label, value);
        self.send(Method::PATCH, key, &path(key), &patch).await
    }

    /// With no kubelet, a Pod that is given any grace stays for good.
    pub async fn delete(&mut self, key: &Key, grace_seconds: i64) -> Result<()> {
        let options = value!({"gracePeriodSeconds": grace_seconds, "propagationPolicy": "Background"});
        let answer = self.request(Method::DELETE, &path(key), &options).await?;
        self.ours.put(key, (grace_seconds > 0).then_some(answer));
        Ok(())
    }

    /// Waits until kube-scheduler has taken in every change of a Node or a placed Pod.
    pub async fn catch_up(&mut self) -> Result<()> {
        let pod = Resource::PODS.key("default", MARKER_POD);
        self.log()?.forget();
        self.touch(&Resource::NODES.key("", MARKER_NODE)).await?;
        self.touch(&pod).await?;
        self.log()?.wait(&["Update event for node"], MARKER_NODE)?;
        self.log()?.wait(&["Update event for scheduled pod"], &subject(&pod)).map(drop)
    }

    async fn touch(&mut self, key: &Key) -> Result<()> {
        self.touches += 1;
        let patch = value!({"metadata": {"annotations": {"touches": self.touches.to_string()}}});
        self.send(Method::PATCH, key, &path(key), &patch).await
    }

    async fn send(&mut self, method: Method, key: &Key, path: &str, body: &Value) -> Result<()> {
        let answer = self.request(method, path, body).await?;
        self.ours.put(key, Some(answer));
        Ok(())
    }

    async fn request(&mut self, method: Method, path: &str, body: &Value) -> Result<Value> {
        let media_type = if method == Method::PATCH { MERGE_PATCH } else { JSON };
        let text = if body.is_null() { String::new() } else { body.to_string() };
        let reply = self.connection.send(method, path, media_type, text.into()).await?;
        let answer = json::decode(&reply.body)?.value;
        ensure!(reply.status.is_success(), "{path} answered {answer} to {body}");
        Ok(answer)
    }

    fn log(&mut self) -> Result<&mut Log> {
        self.log.as_mut().context("kube-scheduler is not running")
    }
}
