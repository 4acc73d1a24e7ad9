//! The operator's command.

use clap::{Parser, Subcommand};
use spawngate_operator::{Settings, crd, openapi, run};

/// After a large list, glibc's heap is in so many pieces that allocating takes a third of the operator's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs private Minecraft servers, lobbies and minigames on Kubernetes.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    print: Option<Print>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Print {
    /// Print the custom resource definitions
    Crds,
    /// Print the HTTP API's OpenAPI document
    Openapi,
}

fn main() -> anyhow::Result<()> {
    let Cli { print, settings } = Cli::parse();
    match print {
        Some(Print::Crds) => print!("{}", crd::yaml()?),
        Some(Print::Openapi) => println!("{:#}", openapi()),
        None => {
            tracing_subscriber::fmt()
                .json()
                .flatten_event(true)
                .with_target(false)
                .with_max_level(settings.log_level)
                .init();
            tokio::runtime::Runtime::new()?.block_on(run(settings))?;
        }
    }
    Ok(())
}
