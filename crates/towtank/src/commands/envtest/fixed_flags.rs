//! The flags of a real program that set nothing in towtank, and are taken as long as no test could tell.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgMatches, Command};

pub trait Table {
    /// Names, with spaces between them, that may have any value.
    const WITHOUT_EFFECT: &str;
    /// Names, each with the values that describe what towtank does anyway.
    const FIXED: &[(&str, &[&str])];
}

pub struct FixedFlags<Program>(PhantomData<Program>);

impl<Program: Table> clap::Args for FixedFlags<Program> {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| {
            let flag = Arg::new(name).long(name).value_name("VALUE").action(ArgAction::Append);
            flag.num_args(0..=1).default_missing_value("true").allow_negative_numbers(true)
        };
        let fixed = |&(name, values): &(&'static str, &'static [&'static str])| {
            let check = move |given: &str| match values.iter().any(|value| value.eq_ignore_ascii_case(given)) {
                true => Ok(()),
                false => Err(format!("towtank supports only {}", values.join(" or "))),
            };
            flag(name).value_parser(check).help(values.join(" or ")).help_heading("Taken only with these values")
        };
        let without_effect = |name| flag(name).help_heading("Taken without effect");
        command.args(Program::FIXED.iter().map(fixed)).args(Program::WITHOUT_EFFECT.split(' ').map(without_effect))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<Program> clap::FromArgMatches for FixedFlags<Program> {
    fn from_arg_matches(_: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(FixedFlags(PhantomData))
    }

    fn update_from_arg_matches(&mut self, _: &ArgMatches) -> Result<(), clap::Error> {
        Ok(())
    }
}
