//! kube-apiserver's audit flags.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::ArgAction;
use towtank_api::audit::Audit;
use towtank_model::time;
use towtank_server::Options;
use towtank_server::audit::{Backends, Batching, Delivery, Log, Mode, Rotation, Webhook};

use crate::output;

/// What `--audit-log-maxsize=0` means to kube-apiserver.
const DEFAULT_MEGABYTES: u32 = 100;

#[derive(clap::Args)]
#[group(id = "audit")]
#[command(next_help_heading = "Audit log")]
pub struct Arguments {
    /// An audit.k8s.io/v1 Policy, which says what is logged
    #[arg(long, value_name = "FILE")]
    audit_policy_file: Option<PathBuf>,
    /// Append audit events to this file, or to standard output for -
    #[arg(long, value_name = "PATH")]
    audit_log_path: Option<PathBuf>,
    /// Rotate the file at this size
    #[arg(long, value_name = "MEGABYTES", default_value_t = DEFAULT_MEGABYTES)]
    audit_log_maxsize: u32,
    /// Keep this many rotated files; 0 keeps all
    #[arg(long, value_name = "N", default_value_t = 0)]
    audit_log_maxbackup: usize,
    /// Keep rotated files for this many days; 0 keeps them for ever
    #[arg(long, value_name = "DAYS", default_value_t = 0)]
    audit_log_maxage: u32,
    #[command(flatten)]
    log: LogDelivery,
    /// Post audit events to the server that this kubeconfig names
    #[arg(long, value_name = "FILE")]
    audit_webhook_config_file: Option<PathBuf>,
    /// The wait before a failed post is first tried again
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration)]
    audit_webhook_initial_backoff: Duration,
    #[command(flatten)]
    webhook: WebhookDelivery,
}

/// The flags that both backends have, each under its own prefix and with its own defaults.
macro_rules! delivery_flags {
    ($name:ident, $prefix:literal, mode $mode:literal, size $size:literal, wait $wait:literal, throttle $throttle:literal) => {
        #[derive(clap::Args)]
        struct $name {
            /// Whether requests wait for this backend: batch, blocking or blocking-strict
            #[arg(id = concat!($prefix, "-mode"), long = concat!($prefix, "-mode"), value_name = "MODE", default_value = $mode, value_parser = mode)]
            mode: Mode,
            /// In batch mode, how many events may wait before some are lost
            #[arg(id = concat!($prefix, "-batch-buffer-size"), long = concat!($prefix, "-batch-buffer-size"), value_name = "N", default_value = "10000")]
            buffer_size: NonZeroUsize,
            /// The most events in one batch
            #[arg(id = concat!($prefix, "-batch-max-size"), long = concat!($prefix, "-batch-max-size"), value_name = "N", default_value = $size)]
            most_events: NonZeroUsize,
            /// In batch mode, how long a batch may wait to fill
            #[arg(id = concat!($prefix, "-batch-max-wait"), long = concat!($prefix, "-batch-max-wait"), value_name = "DURATION", default_value = $wait)]
            #[arg(value_parser = duration)]
            longest_wait: Duration,
            /// In batch mode, whether the rate of batches is limited
            #[arg(id = concat!($prefix, "-batch-throttle-enable"), long = concat!($prefix, "-batch-throttle-enable"), value_name = "BOOL", default_value = $throttle)]
            #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
            is_throttled: bool,
            /// The limit, in batches a second
            #[arg(id = concat!($prefix, "-batch-throttle-qps"), long = concat!($prefix, "-batch-throttle-qps"), value_name = "RATE", default_value = "10")]
            #[arg(value_parser = interval)]
            interval: Duration,
            /// How many batches may go at once after a silence
            #[arg(id = concat!($prefix, "-batch-throttle-burst"), long = concat!($prefix, "-batch-throttle-burst"), value_name = "N", default_value = "15")]
            burst: NonZeroU32,
        }

        impl $name {
            fn delivery(&self) -> Delivery {
                let &$name { mode, buffer_size, most_events, longest_wait, is_throttled, interval, burst } = self;
                let interval = if is_throttled { interval } else { Duration::ZERO };
                let batching = Batching { buffer_size, most_events, longest_wait, interval, burst: burst.get() };
                Delivery { mode, batching }
            }
        }
    };
}

delivery_flags!(LogDelivery, "audit-log", mode "blocking", size "1", wait "0s", throttle "false");
delivery_flags!(WebhookDelivery, "audit-webhook", mode "batch", size "400", wait "30s", throttle "true");

fn mode(text: &str) -> Result<Mode, &'static str> {
    match text {
        "batch" => Ok(Mode::Batch),
        "blocking" => Ok(Mode::Blocking),
        "blocking-strict" => Ok(Mode::BlockingStrict),
        _ => Err("expected batch, blocking or blocking-strict"),
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let duration = time::parse_duration(text).map_err(|error| error.to_string())?;
    duration.try_into().map_err(|_| "it cannot be negative".into())
}

fn interval(rate: &str) -> Result<Duration, &'static str> {
    let seconds = rate.parse::<f64>().ok().map(f64::recip);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected a number above 0")
}

impl Arguments {
    /// Serves with the audit log, which is flushed however the cluster ends.
    pub async fn around(
        &self,
        mut options: Options,
        serve: impl AsyncFnOnce(Options) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let backends;
        (options.config.audit, backends) = self.start().await?.unzip();
        let outcome = serve(options).await;
        if let Some(backends) = backends {
            backends.close().await;
        }
        outcome
    }

    /// `None` unless there are both a policy and a backend.
    async fn start(&self) -> anyhow::Result<Option<(Audit, Arc<Backends>)>> {
        let policy = self.audit_policy_file.as_deref().map(towtank_scenario::read_audit_policy).transpose()?;
        let has_backend = self.audit_log_path.is_some() || self.audit_webhook_config_file.is_some();
        let missing = match (policy, has_backend) {
            (Some(policy), true) => {
                let backends = Arc::new(self.start_backends().await?);
                return Ok(Some((Audit { policy: Arc::new(policy), sink: backends.clone() }, backends)));
            }
            (None, false) => return Ok(None),
            (None, true) => "--audit-policy-file",
            (Some(_), false) => "--audit-log-path or --audit-webhook-config-file",
        };
        output::notice(format_args!("nothing is audited without {missing}"));
        Ok(None)
    }

    async fn start_backends(&self) -> anyhow::Result<Backends> {
        let webhook = match &self.audit_webhook_config_file {
            Some(path) => {
                Some((Webhook::open(path, self.audit_webhook_initial_backoff).await?, self.webhook.delivery()))
            }
            None => None,
        };
        let log = self.audit_log_path.as_deref().map(|path| Log::open(path, self.rotation())).transpose()?;
        Ok(Backends::start(log.map(|log| (log, self.log.delivery())), webhook)?)
    }

    fn rotation(&self) -> Rotation {
        let megabytes = NonZeroU32::new(self.audit_log_maxsize).map_or(DEFAULT_MEGABYTES, NonZeroU32::get);
        let hours = 24 * i64::from(self.audit_log_maxage);
        Rotation {
            largest_bytes: u64::from(megabytes) << 20,
            most_backups: Some(self.audit_log_maxbackup).filter(|most| *most > 0),
            longest_kept: (hours > 0).then(|| time::Duration::from_hours(hours)),
        }
    }
}
