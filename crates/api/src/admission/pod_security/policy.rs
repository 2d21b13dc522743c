//! What a Namespace's labels ask for.

use std::fmt;

use towtank_model::{Cause, Map};

pub(super) const PREFIX: &str = "pod-security.kubernetes.io/";
const LATEST: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(&str, Level); 3] =
    [("privileged", Level::Privileged), ("baseline", Level::Baseline), ("restricted", Level::Restricted)];

/// A level, as one release of Kubernetes defined it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Standard {
    pub level: Level,
    pub release: u64,
}

const OPEN: Standard = Standard { level: Level::Privileged, release: LATEST };

impl fmt::Display for Standard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let level = LEVELS[self.level as usize].0;
        match self.release {
            LATEST => write!(formatter, "{level}:latest"),
            release => write!(formatter, "{level}:v1.{release}"),
        }
    }
}

pub(super) struct Policy {
    pub enforce: Standard,
    pub audit: Standard,
    pub warn: Standard,
    /// The labels that could not be read.
    pub faults: Vec<Cause>,
}

impl Policy {
    pub fn of(labels: &Map) -> Policy {
        let mut faults = Vec::new();
        if !labels.keys().any(|key| key.starts_with(PREFIX)) {
            return Policy { enforce: OPEN, audit: OPEN, warn: OPEN, faults };
        }
        let [enforce, audit, warn] = ["enforce", "audit", "warn"].map(|mode| {
            let level = read(labels, mode, parse_level, &mut faults);
            (level, read(labels, &format!("{mode}-version"), parse_release, &mut faults))
        });
        let standard = |(level, release): (Option<Option<Level>>, Option<Option<u64>>), if_unreadable| Standard {
            level: level.map_or(Level::Privileged, |level| level.unwrap_or(if_unreadable)),
            release: release.flatten().unwrap_or(LATEST),
        };
        // Unless told otherwise, the writer of a template is warned of what its Pods would be refused for.
        let follows = warn.0.is_none() && enforce.0.flatten() > Some(Level::Privileged);
        let warn = if follows { (enforce.0, warn.1.or(enforce.1)) } else { warn };
        Policy {
            enforce: standard(enforce, Level::Restricted),
            audit: standard(audit, Level::Privileged),
            warn: standard(warn, Level::Privileged),
            faults,
        }
    }
}

/// `None` for a label that is missing, and `Some(None)` for one that is wrong.
fn read<T>(
    labels: &Map,
    name: &str,
    parse: fn(&str) -> Result<T, &'static str>,
    faults: &mut Vec<Cause>,
) -> Option<Option<T>> {
    let key = format!("{PREFIX}{name}");
    let label = labels.get(&key)?;
    let report = |rule| {
        let message = format!("Invalid value: {label}: {rule}");
        faults.push(Cause { reason: "FieldValueInvalid", message, field: format!("metadata.labels[{key}]") });
    };
    Some(parse(label.text()).map_err(report).ok())
}

fn parse_level(text: &str) -> Result<Level, &'static str> {
    let known = LEVELS.iter().find(|(name, _)| *name == text);
    known.map(|(_, level)| *level).ok_or("must be one of privileged, baseline, restricted")
}

fn parse_release(text: &str) -> Result<u64, &'static str> {
    let minor = text.strip_prefix("v1.").and_then(|digits| digits.parse::<i64>().ok());
    let minor = minor.filter(|minor| text == format!("v1.{minor}")).and_then(|minor| minor.try_into().ok());
    minor.or((text == "latest").then_some(LATEST)).ok_or(r#"must be "latest" or "v1.x""#)
}
