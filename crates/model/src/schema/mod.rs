//! The shape of an object: from the table of facts for a built-in kind, from its definition for a custom one.

mod conform;
mod facts;
mod path;

use std::ops::Deref;
use std::sync::Arc;

pub use conform::{TypeError, conform};
pub use facts::{Facts, GroupVersionFacts, ResourceFacts, facts};
pub use path::FieldPath;

use crate::{Str, Value};

#[derive(Clone, Debug)]
pub enum Type {
    String,
    Bool,
    Int32,
    Int64,
    Float,
    /// Held as base64 text.
    Bytes,
    Time,
    MicroTime,
    Quantity,
    IntOrString,
    /// An embedded JSON document: `RawExtension` and `FieldsV1`.
    Raw,
    /// Any JSON value inside a CRD's schema.
    Json,
    /// The three places where a CRD's schema takes either a schema or something simpler.
    SchemaOrArray,
    SchemaOrBool,
    SchemaOrStrings,
    /// No schema: maps merge key by key, and lists are replaced whole.
    Any,
    List(Arc<ListType>),
    Map(Arc<MapType>),
    Struct(StructRef),
}

#[derive(Debug)]
pub struct ListType {
    pub item: Type,
    /// `x-kubernetes-list-type`, where it is declared.
    pub kind: Option<ListKind>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ListKind {
    Atomic,
    Set,
    Map { keys: Vec<Str> },
}

#[derive(Debug)]
pub struct MapType {
    pub value: Type,
}

/// Built-in types refer to each other by place in the table, as some contain themselves.
#[derive(Clone, Debug)]
pub enum StructRef {
    BuiltIn(usize),
    Custom(Arc<Struct>),
}

impl Deref for StructRef {
    type Target = Struct;

    fn deref(&self) -> &Struct {
        match self {
            StructRef::BuiltIn(index) => facts().definition(*index),
            StructRef::Custom(definition) => definition,
        }
    }
}

#[derive(Debug)]
pub struct Struct {
    /// The OpenAPI name less `io.k8s.`, such as `api.core.v1.PodSpec`.
    pub name: &'static str,
    /// In the order of the Go struct.
    pub fields: Vec<Field>,
    /// One manager owns the whole of it.
    pub is_atomic: bool,
    /// Whether fields that it does not declare are kept, as [`Type::Any`], or pruned.
    pub keeps_unknown: bool,
}

impl Struct {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.as_str() == name)
    }

    /// The Go type's own name, such as `PodSpec`.
    pub fn short_name(&self) -> &'static str {
        self.name.rsplit('.').next().unwrap_or(self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Str,
    /// The protobuf field number, after those of the inlined structs around it. Empty where protobuf has no field.
    pub numbers: Vec<u32>,
    pub ty: Type,
    pub omission: Omission,
    pub is_required: bool,
    /// `x-kubernetes-map-type` on the field, which overrides its type's.
    pub is_atomic: Option<bool>,
    /// `x-kubernetes-patch-strategy`: `merge`, `replace`, `retainKeys`, `merge,retainKeys`, or empty.
    pub patch_strategy: &'static str,
    pub patch_key: &'static str,
    /// The default that OpenAPI publishes, or null. It completes a list item's key; it is not the API's defaulting.
    pub default: Value,
    /// The values of an enumeration, or of a list's items, with commas between them and `%20` for a space.
    pub choices: &'static str,
}

/// What Go writes for a field that is not set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omission {
    /// Nothing, though a zero that was set is kept: a pointer with `omitempty`.
    Optional,
    /// Null: a pointer without it.
    Nullable,
    /// Nothing, and a zero counts as not set.
    OmitZero,
    /// The type's zero: `""`, `0`, `{}`, or null for a list, a map or a time.
    Always,
}

impl Type {
    /// A custom kind without a schema: typed metadata, and anything else.
    pub fn schemaless_object() -> Type {
        let partial = facts().named("apimachinery.pkg.apis.meta.v1.PartialObjectMetadata");
        let fields = partial.as_struct().map(|known| known.fields.clone()).unwrap_or_default();
        Type::Struct(StructRef::Custom(Arc::new(Struct { name: "", fields, is_atomic: false, keeps_unknown: true })))
    }

    /// The part that is alike in many objects, and so is worth a [`Memo`](crate::Memo).
    pub(crate) fn is_pod_spec(&self) -> bool {
        self.as_struct().is_some_and(|definition| definition.name == "api.core.v1.PodSpec")
    }

    pub fn as_struct(&self) -> Option<&Struct> {
        if let Type::Struct(definition) = self { Some(definition) } else { None }
    }
}
