//! The log, on standard error.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt, registry};

#[derive(clap::Args)]
pub struct Flags {
    /// How much to log: 1 adds each write of a component, 4 each step and each request
    #[arg(short, long = "v", global = true, default_value_t = 0, value_name = "LEVEL")]
    verbosity: u8,
    /// The form of the log's lines
    #[arg(long, global = true, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    logging_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Flags {
    pub fn start(&self) {
        let level = match self.verbosity {
            0 => Level::WARN,
            1..4 => Level::INFO,
            _ => Level::DEBUG,
        };
        // Libraries' own lines name no logger, and could show a request's headers.
        let own_lines = Targets::new().with_target("towtank", level);
        let lines = fmt::layer().with_writer(std::io::stderr).with_target(false);
        let lines = match self.logging_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        registry().with(lines).with(own_lines).init();
    }
}
