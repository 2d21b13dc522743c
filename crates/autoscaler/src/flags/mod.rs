//! cluster-autoscaler's flags, by their real names and with their real defaults.

mod table;
mod values;

pub use self::table::Flags;
pub use self::values::{Bounds, Expander};

/// What a group may set for itself.
const OVERRIDABLE: [&str; 6] = [
    "ignore-daemonsets-utilization",
    "max-node-provision-time",
    "scale-down-gpu-utilization-threshold",
    "scale-down-unneeded-time",
    "scale-down-unready-time",
    "scale-down-utilization-threshold",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heeded {
    Yes,
    /// A real flag that towtank does not model. The user should be told.
    NotModelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagError {
    Unknown,
    Invalid { expected: String },
}

/// The flags that one group sets for itself.
#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<(&'static str, String)>);

impl Overrides {
    /// A flag that no group may override is `Unknown`.
    pub fn set(&mut self, flag: &str, value: &str) -> Result<(), FlagError> {
        let flag = Overrides::names().find(|name| *name == flag).ok_or(FlagError::Unknown)?;
        Flags::default().set(flag, value)?;
        self.0.push((flag, value.to_owned()));
        Ok(())
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        OVERRIDABLE.into_iter()
    }

    /// The flags as they hold for the group.
    pub fn over(&self, flags: &Flags) -> Flags {
        let mut flags = flags.clone();
        for (flag, value) in &self.0 {
            flags.set(flag, value).expect("an override was checked when it was set");
        }
        flags
    }
}
