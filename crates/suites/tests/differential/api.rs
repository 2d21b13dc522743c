//! A blocking client that knows the server's kinds.

use std::cell::RefCell;

use anyhow::{Context, Result};
use http::Method;
use http::header::WARNING;
use tokio::runtime::{Builder, Runtime};
use towtank_model::Value;
use towtank_model::codec::json;
use towtank_suites::{Access, Connection, Reply};

pub struct Api {
    connection: RefCell<Connection>,
    kinds: RefCell<Vec<Kind>>,
    runtime: Runtime,
}

#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub is_namespaced: bool,
    root: String,
    plural: String,
    short_names: Value,
}

impl Api {
    pub fn open(access: &Access) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { connection: runtime.block_on(Connection::open(access))?.into(), kinds: RefCell::default(), runtime })
    }

    pub fn send(&self, method: Method, path: &str, media_type: &str, body: &Value) -> Result<Reply> {
        self.runtime.block_on(self.connection.borrow_mut().send(method, path, media_type, body.to_string().into()))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        Ok(json::decode(&self.runtime.block_on(self.connection.borrow_mut().call(Method::GET, path))?)?.value)
    }

    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(self.get(path)?["items"].items().to_vec())
    }

    /// By its name in any case, its plural or a short name.
    pub fn kind(&self, name: &str) -> Result<Kind> {
        let find = || self.kinds.borrow().iter().find(|kind| kind.answers_to(name)).cloned();
        // The script may just have defined it.
        if find().is_none() {
            self.kinds.replace(self.discover()?);
        }
        find().with_context(|| format!("the server has no kind {name:?}"))
    }

    fn discover(&self) -> Result<Vec<Kind>> {
        let groups = self.get("/apis")?;
        let root_of = |group: &Value| format!("/apis/{}", group["preferredVersion"]["groupVersion"].text());
        let mut kinds = Vec::new();
        for root in std::iter::once("/api/v1".to_owned()).chain(groups["groups"].items().iter().map(root_of)) {
            let listed = self.get(&root)?;
            let resources = listed["resources"].items().iter().filter(|entry| !entry["name"].text().contains('/'));
            kinds.extend(resources.map(|resource| Kind {
                name: resource["kind"].text().into(),
                is_namespaced: resource["namespaced"].as_bool() == Some(true),
                root: root.clone(),
                plural: resource["name"].text().into(),
                short_names: resource["shortNames"].clone(),
            }));
        }
        Ok(kinds)
    }
}

impl Kind {
    pub fn collection(&self, namespace: &str) -> String {
        let scope = if self.is_namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        format!("{}{scope}/{}", self.root, self.plural)
    }

    pub fn path_of(&self, namespace: &str, name: &str) -> String {
        format!("{}/{name}", self.collection(namespace))
    }

    /// The same kind in the version that `api_version` names.
    pub fn in_version(self, api_version: &str) -> Self {
        let prefix = if api_version.contains('/') { "apis" } else { "api" };
        Self { root: format!("/{prefix}/{api_version}"), ..self }
    }

    fn answers_to(&self, name: &str) -> bool {
        let is_short_name = self.short_names.items().iter().any(|short| short.text() == name);
        self.name.eq_ignore_ascii_case(name) || self.plural == name || is_short_name
    }
}

/// A reply as a transcript has it: the code, a refusal's message, and any warnings.
pub fn outcome(reply: &Reply) -> Result<String> {
    let mut text = reply.status.as_str().to_owned();
    if !reply.status.is_success() {
        text.extend([" ", json::decode(&reply.body)?.value["message"].text()]);
    }
    // towtank's own warnings name what it leaves out, and the compatibility page has those.
    for warning in
        reply.headers.get_all(WARNING).iter().filter(|text| !text.as_bytes().starts_with(b"299 - \"towtank "))
    {
        text.extend([" warning: ", String::from_utf8_lossy(warning.as_bytes()).trim_start_matches("299 - ")]);
    }
    Ok(text)
}
