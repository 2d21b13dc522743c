//! Imports files, plays scenarios in virtual time and reports on them.
//!
//! Invariants: files are read and checked before anything is played; every object reaches the store through the API;
//! nothing reads the wall clock, so the same files and seed give the same bytes; what is left out or changed is counted.

mod audit_policy;
mod demand;
mod document;
mod file;
mod groups;
mod import;
mod init;
mod nodes;
mod play;
mod problem;
mod report;
mod scheduler_config;
mod wording;
mod writing;

pub use audit_policy::read_audit_policy;
pub use file::{Scenario, Variant, flag_notice, read_node_groups, read_scenario, scenario_schema};
pub use groups::{DeclaredGroup, settle_node_groups};
pub use import::{Echo, Import, Recording, Replay, SNAPSHOT_LISTS, Snapshot, SnapshotList, Summary, read};
pub use init::starter_scenario;
pub use nodes::{create_nodes, default_node_groups};
pub use play::{Outputs, Shard};
pub use problem::Problem;
pub use report::{Origin, Outcome, Part, Report, merge_parts};
pub use scheduler_config::read_scheduler_config;
