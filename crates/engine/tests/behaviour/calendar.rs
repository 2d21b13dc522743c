//! A year of an irregular schedule, against a calendar that shares no code with the controller's.

use crate::player::Player;

/// Monday 5 January 2026, when every script starts, in minutes of Unix time.
const FIRST_MONDAY: i64 = 29_459_520;
/// Counted from that Monday, summer time in Los Angeles lasts from Sunday 8 March until Sunday 1 November.
const SUMMER_DAYS: std::ops::Range<i64> = 62..300;

/// The Jobs need no completions, since their Pods would take most of the time and prove nothing here.
#[test]
fn a_year_of_working_days_starts_exactly_the_jobs_of_the_calendar() {
    let transcript = Player::new().play(
        "watch job\n\
         apply {kind: CronJob, metadata: {name: shift}, spec: {schedule: 30 6-16/4 * * 1-5, timeZone: America/Los_Angeles, \
           jobTemplate: {spec: {completions: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: work}]}}}}}}\n\
         advance 365d",
    );
    let created = transcript.lines().filter_map(|line| line.split_once(" created job/shift-"));
    let started: Vec<(i64, i64)> = created
        .map(|(elapsed, rest)| {
            let elapsed = towtank_model::time::parse_duration(elapsed.trim()).unwrap();
            (FIRST_MONDAY + elapsed.as_mins(), rest.split(' ').next().unwrap().parse().unwrap())
        })
        .collect();

    let runs = (0..365).filter(|day| day % 7 < 5).flat_map(|day| {
        let hours_behind = if SUMMER_DAYS.contains(&day) { 7 } else { 8 };
        [6, 10, 14].map(|hour| FIRST_MONDAY + (day * 24 + hour + hours_behind) * 60 + 30)
    });
    let expected: Vec<_> = runs.map(|minute| (minute, minute)).collect();
    assert_eq!(started, expected, "the minutes in which Jobs were created, and those in their names");
    assert_eq!(transcript.lines().filter(|line| line.contains(" Complete ")).count(), expected.len());
}
