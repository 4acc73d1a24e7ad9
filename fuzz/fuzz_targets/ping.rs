//! Whatever a game answers to a ping, reading it does not panic, and a count fits a Server's status.

#![no_main]

// The file alone, as the whole operator takes many minutes to build.
#[path = "../../operator/src/ping/protocol.rs"]
#[expect(dead_code, reason = "only the answer is read")]
mod protocol;

libfuzzer_sys::fuzz_target!(|answer: &[u8]| {
    let players = futures::FutureExt::now_or_never(protocol::players(answer)).expect("a slice never waits");
    assert!(players.ok().flatten().is_none_or(|players| i32::try_from(players).is_ok()));
});
