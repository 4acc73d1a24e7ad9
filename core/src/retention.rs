//! Which generations of a world are kept: `spec.storage.retention`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::lifecycle::Millis;

const HOUR: Millis = 3_600_000;
const DAY: Millis = 24 * HOUR;

/// Numbers the period that a time is in.
type Period = fn(Millis) -> i64;

/// How much history a world keeps. Periods are in UTC, and weeks start on Monday.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct Retention {
    /// The newest generations, the current one among them.
    pub last: u32,
    /// Then the newest of so many more hours.
    pub hourly: u32,
    /// Then of so many more days.
    pub daily: u32,
    /// Then of so many more weeks.
    pub weekly: u32,
    /// Then of so many more months.
    pub monthly: u32,
    /// Then of so many more years.
    pub yearly: u32,
    /// Whatever the counts say, a generation goes this long after the next one was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(range(min = 1)))]
    pub max_age_days: Option<u32>,
}

impl Retention {
    /// Whether each generation stays. `taken` has their times, newest generation first, so the current one leads.
    pub fn keeps(&self, taken: &[Millis], now: Millis) -> Vec<bool> {
        let mut verdicts: Vec<_> = (0..).zip(taken).map(|(index, _)| (index < self.last).then_some(true)).collect();
        let periods: [(u32, Period); 5] = [
            (self.hourly, |time| time.div_euclid(HOUR)),
            (self.daily, |time| time.div_euclid(DAY)),
            // The first day of 1970 was a Thursday.
            (self.weekly, |time| (time.div_euclid(DAY) + 3).div_euclid(7)),
            (self.monthly, month),
            (self.yearly, |time| month(time).div_euclid(12)),
        ];
        for (count, period) in periods {
            thin(&mut verdicts, &taken.iter().copied().map(period).collect::<Vec<_>>(), count as usize);
        }
        let oldest = self.max_age_days.map_or(Millis::MIN, |days| now.saturating_sub(Millis::from(days) * DAY));
        let past = verdicts.iter().skip(1).zip(taken).map(|(verdict, &next)| *verdict == Some(true) && next >= oldest);
        taken.first().map(|_| true).into_iter().chain(past).collect()
    }
}

/// Whether a generation stays whatever the counts say, once a new one is made. What restores replace is kept until the
/// world is next played, so that a restore can be undone.
pub fn is_pinned(by_restore: bool, was_current: bool, was_pinned: bool) -> bool {
    by_restore && (was_current || was_pinned)
}

/// Keeps the newest undecided generation of each of `count` periods that hold no kept one, and drops their others.
fn thin(verdicts: &mut [Option<bool>], periods: &[i64], count: usize) {
    let covered: BTreeSet<_> = periods
        .iter()
        .zip(&*verdicts)
        .filter(|(_, verdict)| **verdict == Some(true))
        .map(|(period, _)| period)
        .collect();
    let mut chosen = BTreeSet::new();
    for (period, verdict) in periods.iter().zip(verdicts) {
        if verdict.is_some() || covered.contains(period) {
            continue;
        }
        if !chosen.contains(period) && chosen.len() == count {
            return;
        }
        *verdict = Some(chosen.insert(period));
    }
}

/// The months since the January of year 0.
fn month(time: Millis) -> i64 {
    // Counted from a 1 March, a leap day ends its year, and every 400 years have 146,097 days.
    let days = time.div_euclid(DAY) + 719_468;
    let (era, day) = (days.div_euclid(146_097), days.rem_euclid(146_097));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day_of_year = day - (365 * year + year / 4 - year / 100);
    (era * 400 + year) * 12 + (5 * day_of_year + 2) / 153 + 2
}
