//! The sidecar's binary.

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    spawngate_worlds::sidecar::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("the sidecar runs on Linux only")
}
