//! Lets one term's writes through while its lease is surely held, and knows which of them may still land.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub struct Fence {
    state: Mutex<FenceState>,
    settle_time: Duration,
}

struct FenceState {
    open_until: Instant,
    in_flight: usize,
    /// Until when a write that got no answer might land.
    unsettled_until: Instant,
}

/// A write in flight. Unless it is settled, it counts as one that might still land.
pub struct Ticket<'a> {
    fence: &'a Fence,
    settled: bool,
    /// Until when the lease is surely held.
    pub good_until: Instant,
}

impl Fence {
    /// An earlier leader's writes may land for `unsettled` yet.
    pub fn new(open_until: Instant, unsettled: Duration, settle_time: Duration) -> Self {
        let state = FenceState { open_until, in_flight: 0, unsettled_until: Instant::now() + unsettled };
        Self { state: Mutex::new(state), settle_time }
    }

    pub fn keep_open(&self, until: Instant) {
        self.state.lock().open_until = until;
    }

    pub fn is_open(&self) -> bool {
        Instant::now() < self.state.lock().open_until
    }

    pub fn ticket(&self) -> Option<Ticket<'_>> {
        let mut state = self.state.lock();
        (Instant::now() < state.open_until).then(|| {
            state.in_flight += 1;
            Ticket { fence: self, settled: false, good_until: state.open_until }
        })
    }

    /// Waits for the writes in flight, and says whether all were answered.
    pub async fn close(&self) -> bool {
        self.state.lock().open_until = Instant::now();
        while self.state.lock().in_flight > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.state.lock().unsettled_until <= Instant::now()
    }
}

impl Ticket<'_> {
    pub fn settle(mut self) {
        self.settled = true;
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.fence.state.lock();
        state.in_flight -= 1;
        if !self.settled {
            state.unsettled_until = Instant::now() + self.fence.settle_time;
        }
    }
}
