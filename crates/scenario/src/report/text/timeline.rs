//! The timeline and the Services' traffic, for people.

use std::fmt::{self, Formatter};

use towtank_controllers::Traffic;
use towtank_model::{Timestamp, time};

use super::state::share;
use super::table;
use crate::report::timeline::{Entry, Happening};
use crate::wording::count;

pub fn write_timeline(out: &mut Formatter, entries: &[Entry], start: Timestamp) -> fmt::Result {
    let row = |entry: &Entry| {
        let [from, until] = [entry.time, entry.until].map(|moment| time::format_duration(moment.duration_since(start)));
        vec![if from == until { from } else { format!("{from} to {until}") }, tell(entry)]
    };
    table::write(out, "Timeline", &[], entries.iter().map(row).collect())
}

/// What happened, and why.
pub fn tell(entry: &Entry) -> String {
    if entry.reason.is_empty() { sentence(entry) } else { format!("{}: {}", sentence(entry), entry.reason) }
}

fn sentence(entry: &Entry) -> String {
    let subject = entry.subject.as_deref().unwrap_or_default();
    let place = format!("{subject} in {}", entry.namespace.as_deref().unwrap_or_default());
    let nodes = match &entry.names[..] {
        [only] => format!("Node {only}"),
        several => count(several.len(), "Node"),
    };
    let zone = if subject.is_empty() { String::new() } else { format!(" in zone {subject}") };
    let pods = share(entry.names.len(), &place);
    match entry.what {
        Happening::NodesUnready => format!("{nodes}{zone} not ready"),
        Happening::NodesReady => format!("{nodes}{zone} ready"),
        Happening::PodsEvicted => format!("{pods} evicted"),
        Happening::PodsReplaced => format!("{pods} replaced and ready"),
        Happening::Autoscaler => entry.subject.clone().unwrap_or("all groups".into()),
        Happening::HintsOff => format!("hints off for {place}"),
        Happening::HintsOn => format!("hints on for {place}"),
    }
}

pub fn write_services(out: &mut Formatter, services: &[Traffic]) -> fmt::Result {
    let percent = |share: f64| format!("{:.0}%", share * 100.0);
    let row = |service: &Traffic| {
        let most_loaded = service
            .most_loaded
            .as_ref()
            .map(|load| format!("{} ({}, {:.2} times even)", load.endpoint, percent(load.share), load.times_even));
        vec![
            service.namespace.clone(),
            service.name.clone(),
            service.ready_endpoints.to_string(),
            if service.hints { "on" } else { "off" }.into(),
            service.cross_zone_share.map_or("-".into(), percent),
            percent(service.dropped_share),
            most_loaded.unwrap_or("-".into()),
        ]
    };
    let title = "Traffic at the end, if each Ready Node outside the control plane sends in proportion to its CPU";
    let header = ["NAMESPACE", "SERVICE", "READY", "HINTS", "CROSS-ZONE", "DROPPED", "MOST LOADED"];
    table::write(out, title, &header, services.iter().map(row).collect())
}
