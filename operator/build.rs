//! Generates the agents' messages from their protocol.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto/agent.proto");
    Ok(prost_build::Config::new().btree_map(["."]).compile_fds(protox::compile(["agent.proto"], ["proto"])?)?)
}
