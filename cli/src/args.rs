//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use serde::Deserialize as _;
use serde::de::IntoDeserializer as _;
use spawngate_core::Options;
use spawngate_core::lint::LintCode;

/// Decides whether a Minecraft server on Kubernetes may start, under which name and at what size.
#[derive(Parser)]
#[command(
    name = "spawngate",
    version,
    after_help = "\
Examples:
  spawngate check -f examples/ private-servers steve --memory-limit 7Gi
  spawngate lint -f examples/
  echo '{\"op\":\"quantity\",\"input\":\"7168Mi\"}' | spawngate eval

Exit status: 0 accepted, 1 not accepted, 2 bad usage, or input that is unreadable or past a limit."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Decide a start against manifests, without a cluster
    #[command(after_help = "\
Examples:
  spawngate check -f examples/ private-servers steve --memory-limit 7Gi
  spawngate check -f network.yaml -f group.yaml private-servers steve -o json
  kubectl get mcnet,mcgroup,mcsrv,pvc -n minecraft -o yaml | spawngate check -f - private-servers steve")]
    Check(Check),
    /// Find what is wrong in manifests, before a player does
    #[command(after_help = "\
Examples:
  spawngate lint -f examples/
  helm template ./network | spawngate lint -f - --allow NETWORK_MISSING

It exits with 1 if there is an error or a warning.")]
    Lint(Lint),
    /// Answer JSON requests from standard input, one a line
    #[command(after_help = "\
Examples:
  echo '{\"op\":\"quantity\",\"input\":\"7168Mi\"}' | spawngate eval
  spawngate eval --wasm dist/spawngate.wasm < requests.jsonl

It exits with 0 once every line has its answer, whatever the answers are, and with 2 if a line was past 64 MiB.")]
    Eval(Engine),
    #[cfg(feature = "remote")]
    #[command(flatten)]
    Remote(crate::remote::Remote),
    /// Move a world between a folder and a bucket, and look into its history
    #[cfg(all(feature = "worlds", unix))]
    #[command(
        subcommand,
        after_help = "\
Examples:
  spawngate world import --store s3://worlds minecraft/private-servers/steve ./data
  spawngate world list --store s3://worlds minecraft/private-servers/steve"
    )]
    World(crate::world::Command),
    /// Print a script that completes this command in a shell
    #[command(after_help = "\
Examples:
  source <(spawngate completions bash)
  spawngate completions zsh > ~/.zfunc/_spawngate")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub files: Files,
    /// The OnDemand group
    pub group: String,
    /// What your system calls the world, such as a player's UUID
    pub key: String,
    /// The group's namespace, if its name stands in several
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// With -o json, add where each value came from
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    pub size: Size,
}

#[derive(Args)]
pub struct Lint {
    #[command(flatten)]
    pub files: Files,
    /// Leave out the findings with this code; may be repeated
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = lint_code)]
    pub allow: Vec<LintCode>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Files {
    /// A YAML or JSON file, a folder of them, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Size, in Kubernetes quantities such as 7Gi or 500m")]
pub struct Size {
    /// The memory that the node reserves
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    memory_request: Option<String>,
    /// The most memory that the server may use
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    memory_limit: Option<String>,
    /// The CPU that the node reserves
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    cpu_request: Option<String>,
    /// The most CPU that the server may use
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    cpu_limit: Option<String>,
    /// The JVM's maximum heap; without it, the memory limit less the group's nonHeap
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    heap: Option<String>,
}

impl Size {
    pub fn options(&self) -> Options<'_> {
        let [memory_request, memory_limit, cpu_request, cpu_limit, heap] =
            [&self.memory_request, &self.memory_limit, &self.cpu_request, &self.cpu_limit, &self.heap]
                .map(Option::as_deref);
        Options { memory_request, memory_limit, cpu_request, cpu_limit, heap }
    }
}

#[derive(Args)]
pub struct Output {
    /// How to print the answer
    #[arg(short = 'o', long = "output", value_name = "FORMAT", default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Output {
    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }
}

#[derive(Args)]
pub struct Engine {
    /// Run the rules in this WebAssembly module, as plugins and web tools do
    #[cfg(feature = "wasm")]
    #[arg(long, value_name = "MODULE", value_hint = ValueHint::FilePath)]
    pub wasm: Option<PathBuf>,
}

fn lint_code(text: &str) -> Result<LintCode, serde::de::value::Error> {
    LintCode::deserialize(text.into_deserializer())
}
