//! Generates the agents' messages, for the simulated nodes and the benchmarks.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../operator/proto/agent.proto");
    Ok(prost_build::compile_fds(protox::compile(["agent.proto"], ["../../operator/proto"])?)?)
}
