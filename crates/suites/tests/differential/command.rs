//! The commands of a script.

use clap::{Args, Parser, ValueEnum};
use regex::Regex;
use towtank_suites::kubelet::{NewNode, PodState};

use crate::events::EventFilter;
use crate::fields::{Condition, Field};

#[derive(Parser)]
#[command(multicall = true)]
pub enum Command {
    Node(NewNode),
    Apply,
    Create,
    Patch {
        #[command(flatten)]
        target: Target,
        #[arg(long)]
        status: bool,
        #[arg(long)]
        merge: bool,
    },
    Scale {
        #[command(flatten)]
        target: Target,
        replicas: i64,
    },
    Delete {
        #[command(flatten)]
        target: Target,
        #[arg(long)]
        cascade: Option<Cascade>,
        #[arg(long)]
        grace_period: Option<i64>,
    },
    Post {
        #[command(flatten)]
        target: Target,
        subresource: String,
    },
    Evict(Target),
    Mark {
        #[command(flatten)]
        target: Target,
        state: PodState,
        #[arg(long)]
        exit_code: Option<i64>,
    },
    Finish(Target),
    Wait {
        seconds: u64,
    },
    Mask {
        pattern: Regex,
    },
    Show {
        #[command(flatten)]
        target: Target,
        fields: Vec<Field>,
        /// Marks Pods ready and finishes deleted ones meanwhile.
        #[arg(long)]
        tending: bool,
    },
    Events {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        filter: EventFilter,
    },
}

/// The objects that a command is about.
#[derive(Args)]
pub struct Target {
    #[arg(value_name = "KIND[/NAME]")]
    reference: String,
    #[arg(short, long)]
    pub namespace: Option<String>,
    #[arg(short = 'l', long)]
    pub selector: Option<String>,
    #[arg(long)]
    pub node: Option<String>,
    #[arg(long = "where")]
    pub conditions: Vec<Condition>,
    #[arg(long)]
    pub count: Option<usize>,
    /// For how many seconds a recording must see no change.
    #[arg(long, default_value = "2")]
    pub quiet: u64,
}

/// Each is spelled as the API's `propagationPolicy`.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Cascade {
    Background,
    Foreground,
    Orphan,
}

impl Command {
    pub fn takes_yaml(&self) -> bool {
        matches!(self, Self::Apply | Self::Create | Self::Patch { .. } | Self::Post { .. })
    }
}

impl Target {
    pub fn kind(&self) -> &str {
        self.reference.split_once('/').map_or(&self.reference, |(kind, _)| kind)
    }

    pub fn name(&self) -> Option<&str> {
        self.reference.split_once('/').map(|(_, name)| name)
    }
}
