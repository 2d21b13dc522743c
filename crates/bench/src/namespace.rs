//! A Namespace of the benchmark's own, so that it touches nothing else in a cluster.

use anyhow::Result;
use http::{Method, StatusCode};
use towtank_model::codec::json;
use towtank_model::value;
use towtank_suites::{Access, Connection, JSON};

const NAMESPACES: &str = "/api/v1/namespaces";

pub struct Namespace {
    name: String,
}

impl Namespace {
    #[tokio::main(flavor = "current_thread")]
    pub async fn create(access: &Access) -> Result<Self> {
        let mut client = Connection::open(access).await?;
        let body = value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "towtank-bench-"}});
        let reply = client.send(Method::POST, NAMESPACES, JSON, body.to_string().into()).await?;
        let created = json::decode(&reply.expect(StatusCode::CREATED)?)?.value;
        let namespace = Self { name: created["metadata"]["name"].text().into() };

        // Admission may want this account, and there may or may not be a controller that makes it.
        let body = value!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}});
        let accounts = namespace.path_of("serviceaccounts");
        let reply = client.send(Method::POST, &accounts, JSON, body.to_string().into()).await?;
        if reply.status != StatusCode::CONFLICT {
            reply.expect(StatusCode::CREATED)?;
        }
        Ok(namespace)
    }

    /// The path of a core resource in it.
    pub fn path_of(&self, resource: &str) -> String {
        format!("{NAMESPACES}/{}/{resource}", self.name)
    }

    pub fn path_of_deployments(&self) -> String {
        format!("/apis/apps/v1/namespaces/{}/deployments", self.name)
    }

    /// Deletes the Pods too: without a controller, the Namespace itself stays Terminating.
    #[tokio::main(flavor = "current_thread")]
    pub async fn remove(self, access: &Access) -> Result<()> {
        let mut client = Connection::open(access).await?;
        client.call(Method::DELETE, &self.path_of("pods")).await?;
        client.call(Method::DELETE, &format!("{NAMESPACES}/{}", self.name)).await?;
        Ok(())
    }
}
