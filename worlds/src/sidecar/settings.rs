//! What the pod's environment says.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum, value_parser};
use spawngate_core::retention::Retention;

use crate::folder::Folder;
use crate::{Access, Error, Progress, Selection, Site, Store, World};

#[derive(Args)]
pub struct Settings {
    /// s3://BUCKET/PREFIX, or a folder
    #[arg(long, env = "SPAWNGATE_STORE")]
    store: String,
    #[command(flatten)]
    access: Access,
    /// NAMESPACE/GROUP/KEY
    #[arg(long, env = "SPAWNGATE_WORLD")]
    world: String,
    /// The uid of this pod
    #[arg(long, env = "SPAWNGATE_POD_UID", value_parser = NonEmptyStringValueParser::new())]
    pod_uid: String,
    /// The paths that are the world, one a line; with none, all are
    #[arg(long, env = "SPAWNGATE_KEEP", default_value = "")]
    keep: String,
    /// The worlds that are not saved, one a line; any other is, whatever the paths to keep
    #[arg(long, env = "SPAWNGATE_REPLACE", default_value = "")]
    replace: String,
    /// Paths that are never synced, one a line
    #[arg(long, env = "SPAWNGATE_SKIP", default_value = "")]
    skip: String,
    /// The generations to keep, as JSON; without it, only the current one
    #[arg(long, env = "SPAWNGATE_RETENTION", default_value = "", value_parser = retention)]
    retention: Retention,
    /// What sets off a snapshot
    #[arg(long, env = "SPAWNGATE_SNAPSHOTS", default_value = "timer")]
    pub snapshots: Snapshots,
    /// The timer's interval
    #[arg(long, env = "SPAWNGATE_SNAPSHOT_SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    pub snapshot_seconds: u32,
    /// How long the game may run on after `stopping`
    #[arg(long, env = "SPAWNGATE_GAME_GRACE_SECONDS")]
    pub game_grace_seconds: Option<u32>,
    /// This is a pod with shareProcessNamespace, so the other processes of this user are the game, and may be killed
    #[arg(long, env = "SPAWNGATE_SHARED_PIDS")]
    pub shared_pids: bool,
    /// The game's folder
    #[arg(long, env = "SPAWNGATE_DATA", default_value = "/data")]
    data: PathBuf,
    #[command(flatten)]
    pub state: StateFolder,
    /// Where /ready and /status are served
    #[arg(long, env = "SPAWNGATE_LISTEN", default_value_t = SocketAddr::from(([0; 4], super::PORT)))]
    pub listen: SocketAddr,
}

#[derive(Args)]
pub struct StateFolder {
    /// A folder that lasts as long as the pod, and that only the sidecar mounts
    #[arg(long = "state", env = "SPAWNGATE_STATE", default_value = "/state")]
    pub path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Snapshots {
    /// The game asks, through Spawnery's files
    ControlFiles,
    /// At an interval, with saving paused through RCON if the server has it
    Timer,
}

impl Settings {
    /// Checks them all, and sends no request.
    pub fn open(&self) -> Result<(World, Site, Folder), Error> {
        let entries = |text: &str| text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect::<Vec<_>>();
        let skip = entries(&self.skip).iter().map(|path| path.trim_matches('/').to_owned()).collect();
        let site = Site {
            pod: self.pod_uid.clone(),
            data: self.data.clone(),
            selection: Selection { keep: entries(&self.keep), replace: entries(&self.replace), skip },
            state: self.state.path.clone(),
            retention: self.retention,
            progress: Progress::default(),
        };
        std::fs::read_dir(&site.state).map_err(Error::file(&site.state))?;
        let folder = Folder::open(&site.data, site.selection.clone())?;
        Ok((Store::open(&self.store, &self.access)?.world_at(&self.world)?, site, folder))
    }
}

fn retention(json: &str) -> serde_json::Result<Retention> {
    if json.is_empty() { Ok(Retention::default()) } else { serde_json::from_str(json) }
}
