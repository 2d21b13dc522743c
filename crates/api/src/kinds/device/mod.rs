//! The kinds of dynamic resource allocation. They are checked and stored, and nothing allocates a device.

mod allocation;
mod claim;
mod class;
mod fields;
mod requests;
mod selectors;
mod slice;

pub(super) use claim::{ClaimTemplates, Claims};
pub(super) use class::DeviceClasses;
pub(super) use slice::Slices;

use towtank_model::Value;

fn remove_all(value: &mut Value, fields: &[&str]) {
    fields.iter().for_each(|field| _ = value.remove(field));
}
