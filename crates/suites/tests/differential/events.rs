//! Events as lines of a transcript.

use std::collections::BTreeSet;

use clap::{Args, ValueEnum};
use towtank_model::Value;

use crate::mask::Mask;

#[derive(Args)]
pub struct EventFilter {
    #[arg(long, value_delimiter = ',')]
    reason: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    except: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    omit: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// How often it happened, and so also how many Events read alike.
    Count,
    Message,
}

impl EventFilter {
    pub fn lines(&self, events: &[Value], mask: &Mask) -> Vec<String> {
        let lines = events.iter().filter(|event| self.wants(event)).map(|event| mask.apply(&self.line(event)));
        if self.omit.contains(&Part::Count) { mask.tally(lines.collect::<BTreeSet<_>>()) } else { mask.tally(lines) }
    }

    fn wants(&self, event: &Value) -> bool {
        let is_in = |reasons: &[String]| reasons.iter().any(|reason| reason == event["reason"].text());
        (self.reason.is_empty() || is_in(&self.reason)) && !is_in(&self.except)
    }

    fn line(&self, event: &Value) -> String {
        let mut line = [&event["involvedObject"]["name"], &event["type"], &event["reason"]].map(Value::text).join(" ");
        let mut details = vec![
            ("source", &event["source"]["component"]),
            ("reporter", &event["reportingComponent"]),
            ("action", &event["action"]),
        ];
        if !self.omit.contains(&Part::Count) {
            details.extend([("count", &event["count"]), ("series", &event["series"]["count"])]);
        }
        for (name, value) in details.into_iter().filter(|(_, value)| !value.is_zero()) {
            line += &format!(" {name}={}", value.to_string().trim_matches('"'));
        }
        if !self.omit.contains(&Part::Message) {
            line.extend([": ", event["message"].text()]);
        }
        line
    }
}
