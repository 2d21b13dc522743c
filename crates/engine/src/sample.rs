//! The Pod that an object stands for, when someone asks how many more fit.

use towtank_api::{Api, Request};
use towtank_model::{ApiError, Resource, Seed, Value, value};

pub struct Sample {
    /// Such as `deployment/web`.
    pub subject: String,
    pub(crate) pod: Value,
}

/// A Pod is its own.
pub fn pod_template(object: &Value) -> Option<&Value> {
    let templates = [&object["spec"]["template"], &object["spec"]["jobTemplate"]["spec"]["template"], object];
    templates.into_iter().find(|template| template["spec"].get("containers").is_some())
}

impl Sample {
    /// Of a Pod, or of anything with a Pod template. What has not been through the API yet gets its defaults and its
    /// admission from a dry run. `namespace` is for an object that names none.
    pub async fn of(object: &Value, namespace: &str, api: &Api) -> Result<Sample, ApiError> {
        let (kind, metadata) = (object["kind"].text(), &object["metadata"]);
        let subject = format!("{}/{}", kind.to_lowercase(), metadata["name"].text());
        let key = Resource::PODS.key(metadata["namespace"].as_str().unwrap_or(namespace), metadata["name"].text());
        if api.store().get(&key).is_some_and(|stored| stored.tree().is_same(object)) {
            return Ok(Sample { subject, pod: object.clone() });
        }
        let template = pod_template(object)
            .ok_or_else(|| ApiError::bad_request(format!("{subject} is not a Pod, and has no Pod template")))?;
        let own = &template["metadata"];
        let mut pod = value!({
            "apiVersion": "v1", "kind": "Pod", "spec": &template["spec"],
            "metadata": {"generateName": "copy-", "labels": &own["labels"], "annotations": &own["annotations"]},
        });
        if template.get("status").is_some() {
            pod["spec"].remove("nodeName");
        }
        let mut request = Request::new("towtank", Seed(0).with(&subject));
        request.is_dry_run = true;
        let created = api.create(&mut request, &api.target(Resource::PODS.key(&key.namespace, ""))?, pod).await?;
        let mut pod = created.tree().clone();
        // Without a UID, a `nodeName` is known to be the template's own.
        pod["metadata"].remove("uid");
        Ok(Sample { subject, pod })
    }
}
