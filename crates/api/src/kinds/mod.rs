//! What is particular to each kind: defaults, validation, columns. One file holds one kind or family.

mod rules;

pub(crate) use rules::{Column, Rules, Surroundings};
use towtank_model::{Resource, Value};

/// The Services' address ranges and node ports.
#[derive(Clone, Debug, Default)]
pub struct ServiceRanges {}

impl std::str::FromStr for ServiceRanges {
    type Err = String;

    /// Reads `--service-cluster-ip-range`.
    fn from_str(_text: &str) -> Result<Self, String> {
        Ok(ServiceRanges {})
    }
}

struct MetadataOnly;

impl Rules for MetadataOnly {
    fn is_complete(&self) -> bool {
        false
    }
}

pub(crate) fn rules(_resource: &Resource) -> &'static dyn Rules {
    &MetadataOnly
}

pub(crate) fn custom_rules() -> &'static dyn Rules {
    &MetadataOnly
}

/// Checks the metadata of any kind, and on an update what may not change in it.
pub(crate) fn validate_metadata(
    _served: &crate::catalog::Served,
    _tree: &Value,
    _old: Option<&Value>,
    _faults: &mut Vec<towtank_model::Cause>,
) {
}

/// What kube-apiserver makes for itself at its start, in the order of creation.
pub(crate) fn initial_objects(_ranges: &ServiceRanges, _secure_port: u16) -> Vec<(Resource, Value)> {
    Vec::new()
}
