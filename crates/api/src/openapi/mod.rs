//! OpenAPI documents.

/// The documents of one catalog, built when first asked for.
#[derive(Default)]
pub struct Published {}
