use towtank_model::{Duration, Timestamp, Value, value};

use super::*;

const START: Timestamp = Timestamp::constant(1_767_571_200, 0);

fn at(seconds: i64) -> Timestamp {
    START + Duration::from_secs(seconds)
}

fn core(name: &str, reason: &str, message: &str) -> Occurrence {
    Occurrence {
        style: Style::Core,
        component: "tester".into(),
        instance: "".into(),
        regarding: value!({"kind": "Node", "name": name}),
        is_warning: false,
        reason: reason.into(),
        message: message.into(),
    }
}

fn series(name: &str, note: &str) -> Occurrence {
    Occurrence { style: Style::Series { action: "Test".into(), related: Value::Null }, ..core(name, "Tested", note) }
}

fn deliver(correlator: &mut Correlator, now: Timestamp) -> Vec<Delivery> {
    let deliveries = correlator.take(usize::MAX, now);
    deliveries.iter().for_each(|delivery| correlator.finish(delivery, Fate::Delivered));
    deliveries
}

/// Records one, and returns the write that it causes.
fn tell(correlator: &mut Correlator, occurrence: &Occurrence, seconds: i64) -> Option<Delivery> {
    correlator.record(occurrence, at(seconds));
    deliver(correlator, at(seconds)).pop()
}

#[test]
fn the_tenth_message_is_combined_until_ten_minutes_of_silence() {
    let mut correlator = Correlator::new(100);
    (0..12).for_each(|index| correlator.record(&core("a", "Made", &format!("pod {index}")), START));
    let written = deliver(&mut correlator, START);
    assert_eq!(written.iter().map(|write| write.event["count"].to_string()).collect::<String>(), "1111111113");
    assert_eq!(written[9].event["message"], "(combined from similar events): pod 11");
    assert!(written[9].patch.is_none() && written[9].event["reportingComponent"].is_null());

    let late = tell(&mut correlator, &core("a", "Made", "pod 12"), 600).unwrap();
    assert_eq!((&late.key, &late.patch.unwrap()["count"]), (&written[9].key, &value!(4)));
    assert_eq!(tell(&mut correlator, &core("a", "Made", "pod 13"), 1201).unwrap().event["message"], "pod 13");
}

#[test]
fn a_flood_is_filtered_whatever_the_reason_and_still_counted() {
    let mut correlator = Correlator::new(100);
    let same = core("a", "Looped", "again");
    assert_eq!((0..30).filter_map(|_| tell(&mut correlator, &same, 0)).count(), 25);
    assert!(tell(&mut correlator, &core("a", "Other", "new"), 299).is_none());
    assert!(tell(&mut correlator, &Occurrence { is_warning: true, ..same.clone() }, 299).is_some());
    assert_eq!(tell(&mut correlator, &same, 300).unwrap().event["count"], value!(31));
    assert!(tell(&mut correlator, &same, 300).is_none());
    assert_eq!(correlator.counts(), Counts { delivered: 27, filtered: 7, ..Counts::default() });
}

#[test]
fn the_key_used_longest_ago_is_forgotten() {
    for (others, count) in [(4_095, 2), (4_096, 1)] {
        let mut correlator = Correlator::new(100);
        tell(&mut correlator, &core("a", "Seen", ""), 0);
        (0..others).for_each(|other| drop(tell(&mut correlator, &core(&other.to_string(), "Seen", ""), 0)));
        assert_eq!(tell(&mut correlator, &core("a", "Seen", ""), 0).unwrap().event["count"], value!(count));
    }
}

#[test]
fn names_are_unique_and_valid() {
    let mut correlator = Correlator::new(100);
    let mut key = |name, message| tell(&mut correlator, &core(name, "Seen", message), 0).unwrap().key;
    assert_eq!(key("a", "one").to_string(), "events/default/a.1887aca433360000");
    assert_eq!(key("a", "two").name, "a.1887aca433360001");
    assert_eq!(key("system:admin", "one").name.split('-').count(), 5);
}

#[test]
fn a_series_is_written_at_two_every_half_hour_and_at_its_end() {
    let mut correlator = Correlator::new(100);
    let count = |write: Delivery| write.event["series"]["count"].as_int().unwrap_or(1);
    let minutes = (0..40).filter_map(|minute| {
        tell(&mut correlator, &series("a", &format!("note {minute}")), minute * 60).map(|write| (minute, count(write)))
    });
    assert_eq!(minutes.collect::<Vec<_>>(), [(0, 1), (1, 2), (31, 32)]);

    assert_eq!(correlator.wake_at(), Some(at(45 * 60)));
    let last = deliver(&mut correlator, at(45 * 60)).pop().unwrap();
    assert_eq!((last.event["note"].text(), &last.event["series"]["count"]), ("note 0", &value!(40)));
    assert_eq!((correlator.wake_at(), correlator.counts().delivered), (None, 40));
    assert_ne!(tell(&mut correlator, &series("a", "anew"), 45 * 60).unwrap().key, last.key);
}

#[test]
fn a_long_note_is_cut_between_characters() {
    let write = tell(&mut Correlator::new(1), &series("a", &format!("a{}", "é".repeat(600))), 0).unwrap();
    assert_eq!(write.event["note"].text(), format!("a{} ...", "é".repeat(509)));
}

#[test]
fn a_full_outbox_drops_new_events_but_takes_repeats() {
    let mut correlator = Correlator::new(2);
    ["a", "b", "c", "a"].into_iter().for_each(|name| correlator.record(&core(name, "Seen", ""), START));
    assert_eq!(deliver(&mut correlator, START).len(), 2);
    assert_eq!(correlator.counts(), Counts { delivered: 3, dropped: 1, ..Counts::default() });
}
