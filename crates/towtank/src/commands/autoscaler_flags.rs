//! The cluster autoscaler's flags, for `towtank up`.

use anyhow::bail;
use clap::{Arg, ArgAction, ArgMatches, Command};
use towtank_autoscaler::{FlagError, Flags};

/// Names that mean something else to `up`.
const TAKEN: &[&str] = &["leader-elect-lease-duration", "nodes", "kubeconfig", "feature-gates", "v", "logging-format"];

/// Each flag that was given, with its value.
pub struct Arguments(Vec<(&'static str, String)>);

fn names() -> impl Iterator<Item = &'static str> {
    Flags::names().filter(|name| !TAKEN.contains(name))
}

/// A repeated flag adds up if it takes a list. Otherwise the last counts, as it does for a chain of expanders.
fn combine(name: &str, values: Vec<&str>) -> String {
    let list = values.join(",");
    let adds_up = name != "expander" && Flags::default().set(name, &list).is_ok();
    if adds_up { list } else { values.last().copied().unwrap_or_default().to_owned() }
}

impl Arguments {
    /// `None` if no flag was given.
    pub fn read(&self, notices: &mut Vec<String>) -> anyhow::Result<Option<Flags>> {
        let mut flags = Flags::default();
        for (name, value) in &self.0 {
            match flags.set(name, value) {
                Ok(heeded) => notices.extend(towtank_scenario::flag_notice(name, heeded)),
                Err(FlagError::Invalid { expected }) => bail!("--{name} must be {expected}, not {value:?}"),
                Err(FlagError::Unknown) => bail!("the autoscaler has no flag --{name}"),
            }
        }
        Ok((!self.0.is_empty()).then_some(flags))
    }
}

/// Adds the flags to `up`. They are many, and most starts do without them.
pub fn add_to(command: Command) -> Command {
    let flag = |name: &'static str| {
        let default = Flags::default_of(name).filter(|default| !default.is_empty());
        let default = default.map(|default| format!(" [default: {default}]")).unwrap_or_default();
        let purpose = Flags::purpose_of(name);
        Arg::new(name)
            .help(purpose.unwrap_or_default().to_owned() + &default)
            .long(name)
            .value_name("VALUE")
            .action(ArgAction::Append)
            .num_args(0..=1)
            .default_missing_value("true")
            .allow_negative_numbers(true)
            .help_heading("Autoscaler, as in cluster-autoscaler")
            .hide(purpose.is_none())
    };
    command.args(names().map(flag))
}

/// See [`add_to`].
impl clap::Args for Arguments {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl clap::FromArgMatches for Arguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Arguments, clap::Error> {
        let values = |name| matches.try_get_many::<String>(name).ok().flatten();
        let given = |name| Some((name, combine(name, values(name)?.map(String::as_str).collect())));
        Ok(Arguments(names().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Arguments::from_arg_matches(matches)?;
        Ok(())
    }
}
