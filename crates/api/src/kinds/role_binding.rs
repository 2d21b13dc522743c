//! RoleBindings and ClusterRoleBindings.

use towtank_model::{Timestamp, Value, names, value};

use super::check::Field;
use super::defaults::Defaults;
use super::{Column, Rules, table};

const COLUMNS: &[Column] = &[
    Column::NAME,
    Column::text("Role"),
    Column::AGE,
    Column::wide("Users"),
    Column::wide("Groups"),
    Column::wide("ServiceAccounts"),
];

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) struct RoleBindings {
    pub is_namespaced: bool,
}

impl Rules for RoleBindings {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        tree.edit("roleRef", |role| {
            if role["apiGroup"].is_zero() {
                role.set("apiGroup", GROUP);
            }
        });
        tree.edit_each("subjects", |subject| {
            if matches!(subject["kind"].text(), "User" | "Group") {
                subject.fill("apiGroup", GROUP);
            }
        });
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::path_segment(name)
    }

    fn check(&self, object: Field, old: &Value) {
        let role = object.at("roleRef");
        role.at("apiGroup").one_of(&[GROUP]);
        role.at("kind").one_of(if self.is_namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] });
        role.at("name").require().must_be(names::path_segment);
        object.each("subjects", |subject| check_subject(subject, self.is_namespaced));
        role.must(old.is_null() || *role == old["roleRef"], "cannot change roleRef");
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        let role = format!("{}/{}", tree["roleRef"]["kind"].text(), tree["roleRef"]["name"].text());
        let [users, groups, accounts] = ["User", "Group", "ServiceAccount"].map(|kind| {
            let subjects = tree["subjects"].items().iter().filter(|subject| subject["kind"] == kind);
            subjects.map(shown_subject).collect::<Vec<_>>().join(", ")
        });
        value!({"cells": [table::name(tree), role, table::age(tree, now), users, groups, accounts]})
    }
}

fn check_subject(subject: Field, is_namespaced: bool) {
    let name = subject.at("name").require();
    match subject["kind"].text() {
        "ServiceAccount" => {
            name.must_be(names::dns_subdomain);
            subject.at("apiGroup").one_of(&[""]);
            if !is_namespaced {
                subject.at("namespace").require();
            }
        }
        "User" | "Group" => _ = subject.at("apiGroup").one_of(&[GROUP]),
        _ => subject.at("kind").unsupported(&["ServiceAccount", "User", "Group"]),
    }
}

fn shown_subject(subject: &Value) -> String {
    let name = subject["name"].text();
    if subject["kind"] == "ServiceAccount" { format!("{}/{name}", subject["namespace"].text()) } else { name.into() }
}
