//! Which files are a world, and which of its generations are kept.

use spawngate_core::keep::{Match, matches};
use spawngate_core::retention::Retention;

#[test]
fn an_entry_matches_name_by_name_and_keeps_all_below() {
    let entries = ["world*", "plugins/*/data?.db", "a*b*c"];
    for (path, expected) in [
        ("world", Match::Whole),
        ("world_nether/region/r.0.0.mca", Match::Whole),
        ("plugins", Match::Below),
        ("plugins/Shop", Match::Below),
        ("plugins/Shop/dataé.db", Match::Whole),
        ("plugins/Shop/data.db", Match::Nothing),
        ("plugins/Shop/deep/data1.db", Match::Nothing),
        ("backup/world", Match::Nothing),
        ("abbcbc", Match::Whole),
        ("abbcb", Match::Nothing),
    ] {
        assert_eq!(matches(&entries, path), expected, "{path}");
    }
}

/// The times that are kept, of `times`, newest first. It is the newest's time now.
fn kept<'a>(retention: Retention, times: &[&'a str]) -> Vec<&'a str> {
    let millis = |time: &&str| format!("{time}:00Z").parse::<k8s_openapi::jiff::Timestamp>().unwrap().as_millisecond();
    let taken: Vec<_> = times.iter().map(millis).collect();
    times.iter().zip(retention.keeps(&taken, taken[0])).filter(|(_, keeps)| *keeps).map(|(time, _)| *time).collect()
}

#[test]
fn each_count_keeps_the_newest_of_periods_that_hold_no_kept_one() {
    let none = Retention::default();
    let days = ["2027-01-02T10:50", "2027-01-02T09:50", "2027-01-02T08:50", "2027-01-01T23:50"];
    assert_eq!(kept(Retention { last: 1, daily: 2, ..none }, &days), [days[0], days[3]]);
    assert_eq!(kept(Retention { last: 2, hourly: 1, ..none }, &days), days[..3]);
    assert_eq!([kept(none, &days), kept(Retention { yearly: 1, ..none }, &days)], [[days[0]]; 2]);

    // A Monday, the Sunday before it, and the Thursday of that week, which is in the year before.
    let weeks = [
        "2027-01-04T00:00",
        "2027-01-03T23:59",
        "2026-12-31T12:00",
        "2024-03-01T00:00",
        "2024-02-29T23:59",
        "2024-02-01T00:00",
    ];
    assert_eq!(kept(Retention { weekly: 3, ..none }, &weeks), [weeks[0], weeks[1], weeks[3]]);
    assert_eq!(kept(Retention { monthly: 9, ..none }, &weeks), [weeks[0], weeks[2], weeks[3], weeks[4]]);
    assert_eq!(kept(Retention { yearly: 9, ..none }, &weeks), [weeks[0], weeks[2], weeks[3]]);
    assert_eq!(
        kept(Retention { last: 9, max_age_days: Some(5), ..none }, &weeks),
        weeks[..4],
        "age counts from the successor"
    );
}
