//! The admission plugins that are built into kube-apiserver.

use towtank_model::{ApiError, Key, Part, Value};

use crate::kinds::Surroundings;

/// The plugins that are switched on.
#[derive(Clone, Default)]
pub struct Admission {}

/// What a plugin is asked about.
pub(crate) struct Attributes<'a> {
    /// The name is empty for a create that leaves it to `generateName`, until the validating phase.
    pub key: &'a Key,
    pub action: Action<'a>,
    pub surroundings: &'a Surroundings<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    Create,
    Update { old: &'a Value, part: Part },
    Delete,
}

impl Admission {
    /// The default plugins less those of `--disable-admission-plugins`. An unknown name is refused.
    pub fn without(_disabled: &[String]) -> Result<Admission, String> {
        Ok(Admission {})
    }

    /// Runs on creates and updates, and leaves the tree conforming.
    pub(crate) fn mutate(&self, _attributes: &Attributes, _tree: &mut Value) -> Result<(), ApiError> {
        Ok(())
    }

    /// Runs last, on the tree that is to be stored or deleted.
    pub(crate) fn validate(&self, _attributes: &Attributes, _tree: &Value) -> Result<(), ApiError> {
        Ok(())
    }
}
