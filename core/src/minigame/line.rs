//! The queues that wait for room, and whose turn it is.

use std::collections::BTreeMap;

use crate::Code;
use crate::answer::Refusal;
use crate::capacity::{Need, Placement, Room};
use crate::lifecycle::Millis;

/// Past this, a queue is turned away without a place.
pub const LONGEST_LINE: usize = 4096;
/// Plugins compare a rejection's reason to this.
const NO_ROOM: &str = "Cluster does not have enough resources";

/// What one game has to offer now.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    /// What one of its pods asks for.
    pub need: Need,
    /// Its warm servers that could be taken.
    pub warm: usize,
    /// How many more servers its ceiling allows.
    pub below_ceiling: u32,
}

/// What a queue gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    /// One of its game's warm servers.
    Warm,
    /// A new server.
    Cold(Placement),
}

/// The queues that were turned away and still ask, longest waiting first. `G` tells games apart.
#[derive(Clone, Debug)]
pub struct Line<G>(Vec<Waiting<G>>);

#[derive(Clone, Debug)]
struct Waiting<G> {
    game: G,
    queue: String,
    expires_at: Millis,
}

impl<G> Default for Line<G> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<G: Clone + Ord> Line<G> {
    /// Drops those who have stopped asking, and says how many are left.
    pub fn waiting(&mut self, now: Millis) -> usize {
        self.0.retain(|waiting| now < waiting.expires_at);
        self.0.len()
    }

    /// Serves a queue with what is left once all who have waited longer are served. If that is nothing, it keeps its
    /// place for `patience`.
    pub fn ask(
        &mut self,
        (game, queue): (&G, &str),
        (now, patience): (Millis, Millis),
        mut room: Room<'_>,
        supply: impl Fn(&G) -> Supply,
    ) -> Result<Grant, Refusal> {
        self.waiting(now);
        let place = self.0.iter().position(|waiting| waiting.queue == queue && waiting.game == *game);
        let ahead = self.0.get(..place.unwrap_or(self.0.len())).unwrap_or_default();
        let mut games = BTreeMap::new();
        let mut serve = |game| {
            let (supply, shortage): &mut (_, Option<Code>) = games.entry(game).or_insert_with(|| (supply(game), None));
            shortage.map_or_else(|| supply.serve(&mut room).inspect_err(|code| *shortage = Some(*code)), Err)
        };
        for waiting in ahead {
            _ = serve(&waiting.game);
        }
        let (outcome, rivals) = (serve(game), ahead.iter().filter(|waiting| waiting.game == *game).count());

        let (expires_at, has_space) = (now + patience, self.0.len() < LONGEST_LINE);
        match (&outcome, place.and_then(|place| self.0.get_mut(place))) {
            (Ok(_), Some(waiting)) => waiting.expires_at = now,
            (Err(_), Some(waiting)) => waiting.expires_at = expires_at,
            (Err(_), None) if has_space => {
                self.0.push(Waiting { game: game.clone(), queue: queue.to_owned(), expires_at })
            }
            _ => {}
        }
        outcome.map_err(|code| {
            let message = if code == Code::NoRoom { NO_ROOM } else { "The game has all the servers that it may have" };
            Refusal { position: u32::try_from(rivals + 1).ok(), ..Refusal::new(code, message.to_owned()) }
        })
    }
}

impl Supply {
    fn serve(&mut self, room: &mut Room<'_>) -> Result<Grant, Code> {
        if let Some(left) = self.warm.checked_sub(1) {
            self.warm = left;
            return Ok(Grant::Warm);
        }
        self.below_ceiling = self.below_ceiling.checked_sub(1).ok_or(Code::RoundsAtCeiling)?;
        room.take(&self.need).map(Grant::Cold).ok_or_else(|| {
            room.save_up(&self.need);
            Code::NoRoom
        })
    }
}
