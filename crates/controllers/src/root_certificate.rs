//! Keeps the cluster's certificate authority in a ConfigMap in every active Namespace.

use towtank_model::{Key, Part, Resource, Str, Write, value};
use towtank_store::{Change, Mirror};

use crate::edit::update_if_changed;
use crate::{Context, Controller, Step, namespace};

const NAME: &str = "kube-root-ca.crt";
const DESCRIPTION_ANNOTATION: &str = "kubernetes.io/description";
const DESCRIPTION: &str = "Contains a CA bundle that can be used to verify the kube-apiserver when using internal \
    endpoints such as the internal service IP or kubernetes.default.svc. No other usage is guaranteed across \
    distributions of Kubernetes clusters.";
const STAND_IN: &str = "This cluster runs in virtual time, and has no certificate authority.\n";

/// Its keys are Namespaces.
pub struct RootCertificates {
    /// In PEM. `None` where nothing serves HTTPS.
    pub certificate: Option<Str>,
}

impl Controller for RootCertificates {
    fn name(&self) -> &'static str {
        "root-ca-certificate-publisher-controller"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::NAMESPACES {
            due.push(key.clone());
        } else if key.resource == Resource::CONFIG_MAPS && key.name == NAME {
            due.push(Resource::NAMESPACES.key("", &key.namespace));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        if context.cluster.get(key).is_none() || namespace::is_terminating(&key.name, context.cluster) {
            return Step::idle();
        }
        let current = context.cluster.get(&Resource::CONFIG_MAPS.key(&key.name, NAME));
        let blank = || value!({"metadata": {"name": NAME, "namespace": &key.name}});
        let mut tree = current.map_or_else(blank, |current| current.tree().clone());
        let data = value!({"ca.crt": self.certificate.as_deref().unwrap_or(STAND_IN)});
        if tree["data"] != data || tree["metadata"]["annotations"][DESCRIPTION_ANNOTATION].is_zero() {
            tree.set("data", data);
            tree["metadata"]["annotations"].set(DESCRIPTION_ANNOTATION, DESCRIPTION);
        }
        match current {
            Some(current) => Step::write_all(update_if_changed(current, Part::Main, tree)),
            None => Step::write(Write::Create { resource: Resource::CONFIG_MAPS, tree }),
        }
    }
}
