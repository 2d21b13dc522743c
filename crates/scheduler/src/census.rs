//! Counts of Pods across nodes.

use towtank_store::Mirror;

use crate::NodeInfo;

#[derive(Default)]
pub struct Census {}

impl Census {
    /// For nodes other than the scheduler's own.
    pub fn of(_nodes: &[NodeInfo], _cluster: &Mirror) -> Census {
        Census::default()
    }
}
