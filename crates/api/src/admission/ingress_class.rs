//! Gives a new Ingress that names no class the default one, or the newest of several.

use std::cmp::Reverse;

use towtank_model::{ApiError, Resource, Value};

use super::{Attributes, Plugin};

const IS_DEFAULT: &str = "ingressclass.kubernetes.io/is-default-class";

pub(super) struct DefaultIngressClass;

impl Plugin for DefaultIngressClass {
    fn mutate(&self, attributes: &Attributes, tree: &mut Value) -> Result<(), ApiError> {
        if attributes.creates(&Resource::INGRESSES)
            && tree["spec"]["ingressClassName"].is_null()
            && tree["metadata"]["annotations"]["kubernetes.io/ingress.class"].is_null()
        {
            let classes = attributes.surroundings.store.snapshot(&Resource::INGRESS_CLASSES);
            let defaults = classes.list("").filter(|class| class.meta().annotations().text(IS_DEFAULT) == Some("true"));
            let newest = defaults.min_by_key(|class| Reverse(class.meta().created_at()));
            tree["spec"].set("ingressClassName", newest.map(|class| class.name()));
        }
        Ok(())
    }
}
