//! The servers that a game keeps running before anyone asks.

use crate::lifecycle::Phase;

/// A server of a Minigame group that has no round, and is not on its way out.
#[derive(Clone, Copy, Debug)]
pub struct Warm {
    /// Where it stands.
    pub phase: Phase,
    /// It was made from an earlier spec.
    pub outdated: bool,
}

impl Warm {
    /// How good it is to hand out, unless it may not be. One that is still loading beats a start from nothing.
    pub fn merit(self) -> Option<u8> {
        match self.phase {
            _ if self.outdated => None,
            Phase::Ready => Some(2),
            Phase::Starting => Some(1),
            _ => None,
        }
    }
}

/// How many warm servers to make, and the index of one to stop. Whoever waits in line comes before the pool.
pub fn plan_pool(wanted: u32, pool: &[Warm], below_ceiling: u32, waiting: usize) -> (u32, Option<usize>) {
    let current = u32::try_from(pool.iter().filter(|warm| !warm.outdated).count()).unwrap_or(u32::MAX);
    let least = pool.iter().enumerate().min_by_key(|(_, warm)| (!warm.outdated, warm.merit()));
    let stop = least.filter(|(_, warm)| warm.outdated || current > wanted).map(|(index, _)| index);
    (if waiting > 0 { 0 } else { wanted.saturating_sub(current).min(below_ceiling) }, stop)
}
