//! The verbs, as functions of trees. HTTP is in `rest`.
//!
//! A write goes: `candidate` (patch, conform, default, record ownership), `prepare` (admit, fill in, validate), `commit`.

mod across_versions;
mod bind;
mod candidate;
mod commit;
mod companions;
mod component;
mod definitions;
mod delete;
mod evict;
mod follow_up;
mod inquire;
mod preconditions;
mod prepare;
mod read;
mod ready_made;
mod restore;
mod save;
mod scale;

pub use candidate::Patch;
pub(crate) use candidate::{SYSTEM_FIELDS, stray_fields, undecodable};
pub use delete::{DeleteOptions, Deleted};
pub(crate) use preconditions::check_identity;
pub(crate) use prepare::{drop_repeated_owners, raise_generation};
pub(crate) use read::read_error;
pub use read::{ListOptions, Page, Selection};
pub use save::Saved;
