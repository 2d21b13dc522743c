//! Components' writes, which take the clients' path without HTTP.

use towtank_model::{ApiError, Object, Part, Write, value};

use super::candidate::Intent;
use crate::{Api, DeleteOptions, Request, Target};

impl Api {
    /// Returns the object as it was stored or deleted.
    pub async fn write(&self, request: &mut Request, write: &Write) -> Result<Object, ApiError> {
        match write {
            Write::Create { resource, tree } => {
                self.create(request, &self.target(resource.key_of(tree))?, tree.clone()).await
            }
            Write::Update { current, part, tree } => {
                let subresource = match part {
                    Part::Main => "",
                    Part::Status => "status",
                    Part::Finalize => "finalize",
                };
                let target = self.target_in_own_version(current)?.with_subresource(subresource);
                let mut tree = tree.clone();
                tree.set("apiVersion", &target.served.api_version);
                Ok(self
                    .save(request, &target, Intent::Replace { tree, revision: Some(current.revision()) })
                    .await?
                    .object)
            }
            Write::Bind { pod, node } => {
                let binding = value!({"metadata": {"uid": &pod.meta().0["uid"]}, "target": {"name": node}});
                self.bind(request, &self.target(pod.key().clone())?, &binding).await
            }
            Write::Delete { key, uid, grace_seconds, propagation } => {
                let options = DeleteOptions {
                    grace_seconds: *grace_seconds,
                    propagation: *propagation,
                    uid: Some(uid.clone()),
                    revision: None,
                };
                Ok(self.delete(request, &self.target(key.clone())?, &options).await?.object)
            }
        }
    }

    /// Another version could drop fields.
    fn target_in_own_version(&self, object: &Object) -> Result<Target, ApiError> {
        let catalog = self.catalog();
        let own = catalog
            .resources(object.tree()["apiVersion"].text())
            .iter()
            .find(|served| served.resource == *object.resource());
        match own {
            Some(served) => Ok(Target { served: served.clone(), key: object.key().clone(), subresource: "" }),
            None => self.target(object.key().clone()),
        }
    }
}
