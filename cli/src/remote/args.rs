//! The arguments of the commands that talk to an operator.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use crate::args::{Output, Size};

#[derive(Subcommand)]
pub enum Remote {
    /// Start a private server
    #[command(after_help = "\
Examples:
  spawngate start private-servers steve --memory-limit 7Gi --wait
  spawngate start private-servers steve --dry-run -o json")]
    Start(Start),
    /// Start a round of a minigame
    #[command(after_help = "\
Examples:
  spawngate round spleef 8597a593-b063-4446-b78e-f9574b3a461c ebcabf3d-ec98-4d58-91fd-e1cdb8236b9e --wait")]
    Round(Round),
    /// Stop a private server, and keep its world
    #[command(after_help = "Examples:\n  spawngate stop private-servers-steve")]
    Stop {
        /// The server's name: its group, a hyphen and its key
        name: String,
        #[command(flatten)]
        operator: Operator,
    },
    /// Stop a private server, and delete its world for good
    #[command(after_help = "Examples:\n  spawngate delete private-servers steve")]
    Delete {
        #[command(flatten)]
        world: World,
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
    /// List the generations that a world in the bucket can go back to
    #[command(after_help = "Examples:\n  spawngate restore-points private-servers steve")]
    RestorePoints(World),
    /// Put a stopped world back to an earlier generation
    #[command(after_help = "Examples:\n  spawngate restore private-servers steve 12")]
    Restore {
        #[command(flatten)]
        world: World,
        /// One of those that restore-points lists
        generation: i64,
    },
    /// List the servers
    #[command(after_help = "Examples:\n  spawngate list\n  spawngate list --worlds --group private-servers -o json")]
    List {
        /// Add the stopped worlds, and each world's size and last start
        #[arg(long)]
        worlds: bool,
        /// This group's only
        #[arg(long)]
        group: Option<String>,
        #[command(flatten)]
        operator: Operator,
    },
}

#[derive(Args)]
pub struct World {
    /// The OnDemand group
    pub group: String,
    /// The world's key
    pub key: String,
    #[command(flatten)]
    pub operator: Operator,
}

#[derive(Args)]
pub struct Start {
    /// The OnDemand group
    pub group: String,
    /// What your system calls the world, such as a player's UUID
    pub key: String,
    #[command(flatten)]
    pub wait: Waiting,
    /// Only ask what the answer would be
    #[arg(long, conflicts_with = "wait")]
    pub dry_run: bool,
    #[command(flatten)]
    pub operator: Operator,
    #[command(flatten)]
    pub size: Size,
}

#[derive(Args)]
pub struct Round {
    /// The Minigame group
    pub game: String,
    /// The players' UUIDs
    #[arg(required = true)]
    pub players: Vec<String>,
    /// Sent again, it gets the same server; the default is a new one
    #[arg(long, value_name = "ID")]
    pub queue_id: Option<String>,
    #[command(flatten)]
    pub wait: Waiting,
    #[command(flatten)]
    pub operator: Operator,
}

#[derive(Args)]
pub struct Waiting {
    /// Wait until it takes players, and print its address
    #[arg(long)]
    pub wait: bool,
    /// How long --wait waits at most
    #[arg(long, value_name = "SECONDS", default_value_t = 900, requires = "wait")]
    pub timeout: u32,
}

#[derive(Args)]
pub struct Operator {
    /// The namespace, if it is not the token's own and the name stands in several
    #[arg(short, long)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub output: Output,
    /// The operator's API; its token is read from SPAWNGATE_TOKEN
    #[arg(long, env = "SPAWNGATE_URL")]
    pub url: String,
    /// The CA that signed the operator's certificate, in PEM
    #[arg(long, env = "SPAWNGATE_CA", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub ca: Option<PathBuf>,
}
