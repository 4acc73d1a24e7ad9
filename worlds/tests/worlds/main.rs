//! The library against a folder, a store with faults and SeaweedFS, and the sidecar's binary.

#![allow(clippy::missing_panics_doc, reason = "a panic is how a test fails")]

mod damage;
mod faults;
mod faulty;
mod files;
mod history;
mod pod;
#[allow(dead_code, reason = "shared with the cluster tests")]
#[path = "../../../tests/bed/src/process.rs"]
mod process;
mod races;
mod region;
#[allow(dead_code, reason = "shared with the cluster tests")]
#[path = "../../../tests/bed/src/s3.rs"]
mod s3;
mod seaweed;
mod sidecar;
mod spawnery;
mod yard;
