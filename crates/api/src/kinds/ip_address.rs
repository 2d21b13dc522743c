//! IPAddresses.

use towtank_model::{Resource, Timestamp, Value, names, value};

use super::check::{Field, standard_address};
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[Column::NAME, Column::text("ParentRef")];

pub(super) struct IpAddresses;

impl Rules for IpAddresses {
    fn check_name(&self, name: &str) -> Vec<String> {
        standard_address(name)
    }

    fn check(&self, object: Field, old: &Value) {
        let parent = object.down("spec.parentRef");
        if !parent.require().is_null() {
            parent.at("group").must_be(names::dns_subdomain);
            for field in ["resource", "name"] {
                parent.at(field).require().must_be(names::path_segment);
            }
            parent.at("namespace").must_be(names::path_segment);
        }
        if !old.is_null() {
            parent.immutable(&old["spec"]["parentRef"]);
        }
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let [resource, group, namespace, name] =
            ["resource", "group", "namespace", "name"].map(|field| tree["spec"]["parentRef"][field].text());
        let resource = Resource::new(resource, group).as_str().to_lowercase();
        let parts: Vec<&str> = [&resource, namespace, name].into_iter().filter(|part| !part.is_empty()).collect();
        // As in Kubernetes, the age has no column.
        value!({"cells": [table::name(tree), table::or_none(&parts.join("/")), table::age(tree, now)]})
    }
}
