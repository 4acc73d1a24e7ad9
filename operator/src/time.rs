//! Between the clock, Kubernetes' timestamps and the core's milliseconds.

use std::time::Duration;

use jiff::Timestamp;
use spawngate_core::lifecycle::Millis;

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

pub fn timestamp(time: Millis) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or(Timestamp::MAX)
}

pub fn millis(duration: Duration) -> Millis {
    duration.as_millis().try_into().unwrap_or(Millis::MAX)
}

pub fn seconds(count: u32) -> Millis {
    Millis::from(count) * 1000
}

/// How long it is until `time`.
pub fn until(time: Millis) -> Duration {
    Duration::from_millis((time - now()).try_into().unwrap_or(0))
}
