//! Namespaces.

use towtank_model::{ApiError, Part, Timestamp, Value, names, value};

use super::defaults::Defaults;
use super::{Rules, Surroundings};

pub(super) struct Namespaces;

impl Rules for Namespaces {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        label_with_name(tree);
        tree.edit("status", |status| status.fill("phase", "Active"));
    }

    fn prepare_create(&self, tree: &mut Value, _: &Surroundings) -> Result<(), ApiError> {
        // A generated name is known only now.
        label_with_name(tree);
        tree.set("status", value!({"phase": "Active"}));
        if !tree["spec"]["finalizers"].items().contains(&"kubernetes".into()) {
            tree["spec"]["finalizers"].items_mut().push("kubernetes".into());
        }
        Ok(())
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, _: &Surroundings) -> Result<(), ApiError> {
        let kept = if part == Part::Finalize { "status" } else { "spec" };
        tree.set(kept, &old[kept]);
        Ok(())
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::dns_label(name)
    }

    fn begin_deletion(&self, tree: &mut Value, _: Timestamp) {
        tree["status"].set("phase", "Terminating");
    }

    fn is_held(&self, tree: &Value) -> bool {
        !tree["spec"]["finalizers"].is_zero()
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }
}

fn label_with_name(tree: &mut Value) {
    const NAME_LABEL: &str = "kubernetes.io/metadata.name";
    let name = tree["metadata"]["name"].clone();
    if !name.is_zero() && tree["metadata"]["labels"][NAME_LABEL] != name {
        tree["metadata"]["labels"].set(NAME_LABEL, name);
    }
}
