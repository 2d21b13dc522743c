//! JSON in and out, and watches, on one connection.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::{Bytes, BytesMut};
use http::Method;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};
use towtank_suites::{Access, Connection, JSON, MERGE_PATCH, PATIENCE, Towtank};

pub const MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const SERVICES: &str = "/api/v1/namespaces/default/services";
pub const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";

#[derive(Clone)]
pub struct Client(pub Connection);

pub struct Watch {
    body: Incoming,
    unread: BytesMut,
}

pub fn access(towtank: &Towtank) -> Result<Access> {
    Access::read(&towtank.kubeconfig())
}

pub fn revision(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().and_then(|text| text.parse().ok()).expect("it has a revision")
}

pub fn items(list: &Value) -> &[Value] {
    list["items"].as_array().expect("it is a list")
}

pub fn map(name: &str, text: &str) -> Value {
    json!({"metadata": {"name": name}, "data": {"text": text}})
}

pub fn deployment(name: &str, replicas: u32) -> Value {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "web"}]}});
    json!({"metadata": {"name": name}, "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}})
}

impl Client {
    pub async fn of(towtank: &Towtank) -> Result<Client> {
        Client::at(&access(towtank)?).await
    }

    pub async fn at(access: &Access) -> Result<Client> {
        Connection::open(access).await.map(Client)
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Result<(u16, Value)> {
        let media_type = if method == Method::PATCH { MERGE_PATCH } else { JSON };
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        let reply = self.0.clone().send(method, path, media_type, body).await?;
        Ok((reply.status.as_u16(), serde_json::from_slice(&reply.body)?))
    }

    /// It must succeed.
    pub async fn call(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        let (status, reply) = self.send(method, path, body).await?;
        ensure!(status < 300, "{path} answered {reply}");
        Ok(reply)
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, &Value::Null).await
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value> {
        self.call(Method::POST, path, object).await
    }

    pub async fn patch(&self, path: &str, patch: &Value) -> Result<Value> {
        self.call(Method::PATCH, path, patch).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        self.call(Method::DELETE, path, &Value::Null).await
    }

    pub async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Result<Value> {
        let start = Instant::now();
        loop {
            let (_, found) = self.send(Method::GET, path, &Value::Null).await?;
            if holds(&found) {
                return Ok(found);
            }
            ensure!(start.elapsed() < PATIENCE, "{path} stays at {found}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub async fn until_ready(&self, deployment: &str, replicas: u32) -> Result<Value> {
        let is_ready =
            |found: &Value| ["replicas", "readyReplicas"].iter().all(|count| found["status"][count] == replicas);
        self.until(&format!("{DEPLOYMENTS}/{deployment}"), is_ready).await
    }

    pub async fn watch(&self, path: &str, after: u64) -> Result<Watch> {
        let path = format!("{path}?watch=true&resourceVersion={after}");
        let response = self.0.clone().request(Method::GET, &path, JSON, Bytes::new()).await?;
        ensure!(response.status().is_success(), "{path} answered {}", response.status());
        Ok(Watch { body: response.into_body(), unread: BytesMut::new() })
    }
}

impl Watch {
    pub async fn next(&mut self) -> Result<Value> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                return Ok(serde_json::from_slice(&self.unread.split_to(end + 1))?);
            }
            let frame = tokio::time::timeout(PATIENCE, self.body.frame()).await?.context("the watch has ended")??;
            self.unread.extend_from_slice(&frame.into_data().unwrap_or_default());
        }
    }

    pub async fn take(&mut self, count: usize) -> Result<Vec<Value>> {
        let mut events = Vec::new();
        while events.len() < count {
            events.push(self.next().await?);
        }
        Ok(events)
    }
}
