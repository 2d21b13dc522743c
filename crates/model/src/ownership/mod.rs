//! Who set which field: `metadata.managedFields` and server-side apply.
//!
//! A set of fields is held as its `fieldsV1` tree, so a write parses and prints none, and equal sets are shared.

mod apply;
mod check;
mod compare;
mod conflict;
mod element;
mod entries;
mod field_set;
mod last_applied;
mod merge;
mod prune;
mod scale;
mod scope;
mod shape;
mod update;
mod versions;

pub use apply::{apply, apply_across};
pub use check::check;
pub use entries::has_readable_entries;
pub use scale::{project_from_scale, project_onto_scale};
pub use scope::Owns;
pub use update::{record_update, record_update_across, same_but_for_times, spell_out_reset};
pub use versions::Versions;

use crate::Timestamp;
use crate::schema::{StructRef, Type};

/// Who writes, and through which door.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub manager: &'a str,
    pub api_version: &'a str,
    /// Empty for the object itself.
    pub subresource: &'a str,
    pub now: Timestamp,
    /// The type of the object.
    pub ty: &'a Type,
    pub owns: Owns,
}

impl Writer<'_> {
    fn built_in_kind(&self) -> Option<&'static str> {
        if let Type::Struct(built_in @ StructRef::BuiltIn(_)) = self.ty { Some(built_in.short_name()) } else { None }
    }
}
