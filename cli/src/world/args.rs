//! The commands on worlds.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use spawngate_worlds::Access;

use crate::args::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Make a folder the current generation of a world
    #[command(after_help = "\
Examples:
  spawngate world import --store s3://worlds minecraft/private-servers/steve ./data --keep world
  spawngate world import --store s3://worlds minecraft/private-servers/steve      # from Spawnery's layout")]
    Import {
        #[command(flatten)]
        target: Target,
        /// What the server sees as /data; without it, the world that Spawnery stored under this key
        #[arg(value_hint = ValueHint::DirPath)]
        dir: Option<PathBuf>,
        /// Take only this path, as in spec.storage.keep; may be repeated
        #[arg(long, value_name = "PATH")]
        keep: Vec<String>,
        /// Import even if someone holds the world; a running server's further play is then lost
        #[arg(long)]
        force: bool,
        /// Upload everything, and rely on nothing that is stored; this mends a damaged world
        #[arg(long)]
        full: bool,
    },
    /// Write a generation into a folder
    #[command(after_help = "\
Examples:
  spawngate world export --store s3://worlds minecraft/private-servers/steve ./data --generation 12")]
    Export {
        #[command(flatten)]
        target: Target,
        /// A folder that is empty or missing
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// This one, and not the current one
        #[arg(long, value_name = "N")]
        generation: Option<i64>,
    },
    /// List a world's generations, or with NAMESPACE/GROUP, a group's keys
    #[command(after_help = "\
Examples:
  spawngate world list --store s3://worlds minecraft/private-servers/steve
  spawngate world list --store ./backups minecraft/private-servers -o json")]
    List {
        #[command(flatten)]
        target: Target,
    },
    /// Read every generation, and check it against its hashes
    #[command(after_help = "\
Examples:
  spawngate world verify --store s3://worlds minecraft/private-servers/steve

It exits with 1 if a generation is damaged.")]
    Verify {
        #[command(flatten)]
        target: Target,
        /// This one only
        #[arg(long, value_name = "N")]
        generation: Option<i64>,
    },
}

#[derive(Args)]
pub struct Target {
    /// s3://BUCKET/PREFIX, or a folder
    #[arg(long, env = "SPAWNGATE_STORE", value_hint = ValueHint::DirPath)]
    pub store: String,
    /// The world
    #[arg(value_name = "NAMESPACE/GROUP/KEY")]
    pub world: String,
    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub output: Output,
}

impl Command {
    pub fn target(&self) -> &Target {
        let (Self::Import { target, .. }
        | Self::Export { target, .. }
        | Self::List { target }
        | Self::Verify { target, .. }) = self;
        target
    }
}
