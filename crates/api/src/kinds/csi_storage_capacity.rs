//! CSIStorageCapacities.

use towtank_model::{Value, names};

use super::check::Field;
use super::{Rules, pod};

pub(super) struct CsiStorageCapacities;

impl Rules for CsiStorageCapacities {
    fn check(&self, object: Field, old: &Value) {
        object.at("nodeTopology").label_selector();
        object.at("storageClassName").must_be(names::dns_subdomain);
        object.at("capacity").not_negative();
        if !old.is_null() {
            for field in ["nodeTopology", "storageClassName"] {
                object.at(field).immutable(&old[field]);
            }
        }
    }

    fn warn(&self, object: Field, _: &Value) {
        let topology = object.at("nodeTopology");
        topology.each("matchExpressions", |requirement| pod::warn_of_key(requirement.at("key")));
        for key in topology["matchLabels"].entries().keys() {
            if let Some(advice) = pod::label_deprecation(key) {
                topology.at("matchLabels").at(key).warn(advice);
            }
        }
    }

    fn allows_unconditional_update(&self) -> bool {
        false
    }
}
