//! Whether a game answers, and who is on it: from its agent, or else from server-list pings.

use super::{Facts, Millis};

/// A Ready server may miss this many pings in a row, as in a long garbage collection.
const FORGIVEN_PINGS: u32 = 2;
/// An agent waits up to twice its usual grace between dials, and a new leader must outwait that.
const GRACES_FOR_A_NEW_LEADER: Millis = 3;

/// What the pings or the agent's reports have shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// When the last one was taken.
    pub taken_at: Millis,
    /// How many in a row did not come.
    pub missed: u32,
    /// What the last one said, if it came with a count.
    pub players: Option<u32>,
    /// Since when every one has said 0.
    pub empty_since: Option<Millis>,
}

impl Counts {
    /// Adds an answer, with or without a count. No count is not the same as nobody.
    #[must_use]
    pub fn answered(self, taken_at: Millis, players: Option<u32>) -> Self {
        let empty_since = (players == Some(0)).then(|| self.empty_since.unwrap_or(taken_at));
        Self { taken_at, missed: 0, players, empty_since }
    }

    /// Adds an answer that did not come.
    #[must_use]
    pub fn unanswered(self, taken_at: Millis) -> Self {
        Self { taken_at, missed: self.missed.saturating_add(1), players: None, empty_since: None }
    }

    /// Adds a ping, and its answer if one came. Plugins can bend a ping, so beside an agent it only renews that one's 0.
    #[must_use]
    pub fn pinged(self, sent_at: Millis, answer: Option<Option<u32>>, has_agent: bool) -> Self {
        match answer {
            Some(Some(0)) if has_agent && self.players == Some(0) => self.answered(sent_at.max(self.taken_at), Some(0)),
            _ if has_agent => self,
            Some(players) => self.answered(sent_at, players),
            None => self.unanswered(sent_at),
        }
    }

    /// For how long it has been seen empty.
    pub fn empty_for(self) -> Option<Millis> {
        self.empty_since.map(|since| self.taken_at - since)
    }
}

/// What this leader has heard from the agent in a server's image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agent {
    /// When it last said anything.
    pub heard_at: Option<Millis>,
    /// It has said that the game takes players.
    pub ready: bool,
    /// A plugin has said that its round is over, so its end is no failure.
    pub round_ended: bool,
    /// Since when this leader can be dialled.
    pub listening_since: Millis,
    /// For how long it may say nothing.
    pub grace: Millis,
}

impl Agent {
    /// From when it counts as gone, and its last count as unknown.
    pub fn silent_from(self) -> Millis {
        self.heard_at.map_or(self.listening_since + GRACES_FOR_A_NEW_LEADER * self.grace, |at| at + self.grace)
    }

    /// Whether it counts as gone.
    pub fn is_silent(self, now: Millis) -> bool {
        now >= self.silent_from()
    }
}

impl Facts {
    pub(super) fn says_ready(&self, now: Millis) -> bool {
        let answers_pings = self.counts.is_some_and(|counts| counts.missed == 0);
        self.agent.map_or(answers_pings, |agent| agent.ready && !agent.is_silent(now))
    }

    pub(super) fn is_silent(&self, now: Millis) -> bool {
        let misses_pings = self.counts.is_some_and(|counts| counts.missed > FORGIVEN_PINGS);
        self.agent.map_or(misses_pings, |agent| agent.is_silent(now))
    }

    /// It has had no chance yet to answer this leader.
    pub(super) fn is_unheard(&self, now: Millis) -> bool {
        // A hello may come a moment before the word that it is ready, so the whole wait counts.
        let is_early = |agent: Agent| now < Agent { heard_at: None, ..agent }.silent_from();
        self.agent.map_or(self.counts.is_none(), is_early)
    }

    pub(super) fn round_ended(&self) -> bool {
        self.agent.is_some_and(|agent| agent.round_ended)
    }

    /// A player may have joined since an earlier count, and a proxy knows of one who is still on the way in.
    pub(super) fn seen_empty_after(&self, since: Millis) -> bool {
        self.counts.is_some_and(|counts| counts.taken_at > since && counts.players == Some(0))
            && self.proxied_at.is_none_or(|at| at <= since)
    }
}
