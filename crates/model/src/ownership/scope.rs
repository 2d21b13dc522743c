//! The fields that a write cannot come to own.

use std::sync::{LazyLock, OnceLock};

use super::Writer;
use super::field_set::FieldSet;
use crate::Value;
use crate::schema::{StructRef, Type, conform, facts};

/// The part of an object that an endpoint lets a write change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owns {
    Everything,
    AllButStatus,
    /// And the metadata, unless the kind says that its `status` subresource resets it.
    OnlyStatus,
}

impl Writer<'_> {
    /// Leaves out what the endpoint resets to its old value.
    pub(super) fn within_reach(&self, fields: FieldSet) -> FieldSet {
        let reset: &[&[&str]] = match self.owns {
            Owns::Everything => &[],
            Owns::AllButStatus if self.subresource == "approval" => &[&["f:spec"], &["f:status", "f:certificate"]],
            Owns::AllButStatus if self.built_in_kind() == Some("CertificateSigningRequest") => {
                &[&["f:spec"], &["f:status"]]
            }
            Owns::AllButStatus => &[&["f:status"]],
            Owns::OnlyStatus => reset_by_status(self.built_in_kind()),
        };
        reset.iter().fold(fields, |fields, path| fields.without_subtree(path))
    }
}

fn reset_by_status(built_in_kind: Option<&str>) -> &'static [&'static [&'static str]] {
    match built_in_kind {
        Some("Deployment") => &[&["f:spec"], &["f:metadata", "f:labels"]],
        Some("Pod") => &[&["f:spec"], &["f:metadata", "f:deletionTimestamp"], &["f:metadata", "f:ownerReferences"]],
        Some("CertificateSigningRequest") => &[&["f:spec"], &["f:status", "f:conditions"]],
        Some(
            "APIService"
            | "CustomResourceDefinition"
            | "FlowSchema"
            | "PriorityLevelConfiguration"
            | "ValidatingAdmissionPolicy"
            | "VolumeAttachment",
        ) => &[&["f:spec"], &["f:metadata"]],
        _ => &[&["f:spec"]],
    }
}

/// Leaves out what identifies an object or belongs to the server.
pub fn without_identity(fields: &FieldSet) -> FieldSet {
    static IDENTITY: LazyLock<FieldSet> = LazyLock::new(|| {
        let metadata = [
            "name",
            "namespace",
            "creationTimestamp",
            "selfLink",
            "uid",
            "generation",
            "managedFields",
            "resourceVersion",
        ];
        let top = ["apiVersion", "kind", "metadata"].map(|name| FieldSet::of_path(&[name]));
        let below = metadata.map(|name| FieldSet::of_path(&["metadata", name]));
        top.iter().chain(&below).fold(FieldSet::LEAF, |all, path| all.union(path))
    });
    fields.difference(&IDENTITY)
}

/// What an object is compared with when it is created: the zero value of its Go type. Nobody owns the structs in it.
pub fn blank(ty: &Type) -> &'static Value {
    static BLANKS: LazyLock<Vec<OnceLock<Value>>> = LazyLock::new(|| vec![OnceLock::new(); facts().struct_count()]);
    let Type::Struct(StructRef::BuiltIn(place)) = ty else { return &Value::Null };
    BLANKS[*place].get_or_init(|| {
        let mut blank = Value::Null;
        conform(&mut blank, ty, &Value::Null).expect("every type holds its zero value");
        blank
    })
}
