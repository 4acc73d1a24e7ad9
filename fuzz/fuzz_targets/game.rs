//! Nothing that the game writes or answers makes the sidecar panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spawngate_worlds::sidecar::parse_from_game(bytes));
