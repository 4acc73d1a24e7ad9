//! What a group's failures add up to.

use super::Millis;

const FIRST_DELAY: Millis = 10_000;
const LONGEST_DELAY: Millis = 300_000;
const DEGRADED_AT: u32 = 6;

/// A group's failures since one of its servers last became Ready.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Streak {
    /// Servers that fail together count as one round.
    pub rounds: u32,
    /// It outlasts the streak, so that a Failed server that is still kept is not counted again.
    pub last_failure_at: Option<Millis>,
}

/// What a streak means now. It never delays a start that a player asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health {
    /// Until when the group makes no server of its own accord.
    pub backing_off_until: Option<Millis>,
    /// So many rounds failed that an admin should look.
    pub degraded: bool,
}

impl Streak {
    /// Takes in the latest failure and the latest readiness among the group's servers.
    #[must_use]
    pub fn observe(self, failed_at: Option<Millis>, ready_at: Option<Millis>) -> Self {
        let last_failure_at = self.last_failure_at.max(failed_at);
        let earlier = if ready_at > self.last_failure_at { 0 } else { self.rounds };
        let is_new = failed_at > self.last_failure_at && failed_at >= ready_at;
        Self { rounds: earlier.saturating_add(is_new.into()), last_failure_at }
    }

    /// What the streak means at `now`.
    pub fn health(self, now: Millis) -> Health {
        let delay = self.rounds.checked_sub(1).map(|doublings| (FIRST_DELAY << doublings.min(8)).min(LONGEST_DELAY));
        let until = self.last_failure_at.zip(delay).map(|(failed_at, delay)| failed_at + delay);
        Health { backing_off_until: until.filter(|&until| until > now), degraded: self.rounds >= DEGRADED_AT }
    }
}

impl Health {
    /// The phase in a group's status. `has_its_floor` says that it can run, and has its fewest servers Ready.
    pub fn group_phase(self, has_its_floor: bool) -> &'static str {
        match (self.degraded, has_its_floor) {
            (true, _) => "Degraded",
            (false, true) => "Ready",
            (false, false) => "Pending",
        }
    }
}

/// A group keeps one Failed server, the newest. These are the others, from each one's time of failure.
pub fn superseded_failures<T: Ord>(mut failures: Vec<(Option<Millis>, T)>) -> impl Iterator<Item = T> {
    failures.sort();
    failures.pop();
    failures.into_iter().map(|(_, server)| server)
}
