//! `spawngate world`.

mod args;
mod shown;

use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use anyhow::Context as _;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use spawngate_core::text::Printable;
use spawngate_worlds::{Error, Import, Progress, Selection, Store};

use crate::{Outcome, render};
pub use args::Command;
use shown::Shown;

pub fn run(command: &Command) -> anyhow::Result<Outcome> {
    let (runtime, progress) = (tokio::runtime::Runtime::new()?, Progress::default());
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3} %  {bytes}, {bytes_per_sec}, {eta} left")?;
    let answer = runtime.block_on(async {
        tokio::select! {
            biased;
            never = draw(&progress, style), if !matches!(command, Command::List { .. }) => match never {},
            answer = carry_out(command, &progress) => answer,
        }
    });
    runtime.shutdown_background();
    let is_json = command.target().output.is_json();
    let error = match answer {
        Ok(shown) => return Ok(shown.print(is_json)?),
        Err(error) => error,
    };
    let reason = match error {
        Error::Invalid(_) | Error::File { .. } | Error::NoFiles => "INVALID",
        Error::NoWorld | Error::NoGeneration(_) => "NOT_FOUND",
        Error::Unreachable(_) | Error::Busy(_) | Error::Fenced => "UNAVAILABLE",
        Error::Denied(_) | Error::Unfit | Error::Deleted | Error::Foreign(_) | Error::Damaged(_) | Error::Newer(_) => {
            "REFUSED"
        }
    };
    let advice = match (command, &error) {
        (Command::Import { .. }, Error::Busy(Some(_))) => "; wait until it has ended, or use --force",
        (Command::Import { dir: Some(_), .. }, Error::Damaged(_)) => "; --full imports without reading it",
        _ => "",
    };
    let message = format!("{error}{advice}");
    if is_json {
        render::json(json!({"ok": false, "reason": reason, "message": message}).to_string().into())?;
    } else {
        render::error(&Printable::new(&message));
    }
    Ok(if reason == "INVALID" || matches!(error, Error::Unreachable(_)) {
        Outcome::Unreadable
    } else {
        Outcome::NotAccepted
    })
}

async fn carry_out(command: &Command, progress: &Progress) -> Result<Shown, Error> {
    let target = command.target();
    if let Command::Import { dir: Some(dir), force, .. } = command {
        prepare_import(&target.store, dir, *force).map_err(|error| Error::Invalid(format!("{error:#}")))?;
    }
    let (store, id) = (Store::open(&target.store, &target.access)?, target.world.trim_end_matches('/'));
    if let (Command::List { .. }, [namespace, group]) = (command, &id.split('/').collect::<Vec<_>>()[..]) {
        return Ok(Shown::keys(&store.keys(namespace, group).await?));
    }
    let world = store.world_at(id)?;
    match command {
        Command::Import { dir, keep, force, full, .. } => {
            let selection = Selection { keep: keep.clone(), ..Selection::default() };
            let import = Import { selection, force: *force, full: *full, progress: progress.clone() };
            let report = match dir {
                Some(dir) => world.import(dir, &import).await?,
                None => world.import_foreign(&import).await?,
            };
            Ok(Shown::transfer("imported", id, &report))
        }
        Command::Export { dir, generation, .. } => {
            Ok(Shown::transfer("exported", id, &world.export(*generation, dir, progress).await?))
        }
        Command::List { .. } => match world.history().await? {
            history if history.deleting => Err(Error::Deleted),
            history if history.foreign => Err(Error::Foreign(id.into())),
            history if history.generations.is_empty() && history.writer.is_none() => Err(Error::NoWorld),
            history => Ok(Shown::history(&history)),
        },
        Command::Verify { generation, .. } => Ok(Shown::verdicts(&world.verify(*generation, progress).await?)),
    }
}

/// Only an import makes a store's folder: to any other command, a missing one is a typo.
fn prepare_import(store: &str, dir: &Path, force: bool) -> anyhow::Result<()> {
    anyhow::ensure!(
        force || !dir.join("level.dat").exists(),
        "{} has a level.dat at its top, where a server does not look; name the folder that holds it, with --keep, or use --force",
        dir.display()
    );
    if store.contains("://") {
        return Ok(());
    }
    let dir = dir.canonicalize().with_context(|| dir.display().to_string())?;
    let absolute = std::path::absolute(store).context("--store")?;
    let existing = absolute.ancestors().find_map(|folder| folder.canonicalize().ok());
    anyhow::ensure!(
        !existing.is_some_and(|store| store.starts_with(&dir)),
        "the store must not lie in the folder to import"
    );
    std::fs::create_dir_all(store).with_context(|| store.to_owned())
}

/// Draws until it is dropped, and only if standard error is a terminal.
async fn draw(progress: &Progress, style: ProgressStyle) -> Infallible {
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    loop {
        let [done, total] = progress.get();
        bar.update(|state| {
            // An empty whole would be drawn as a full bar.
            state.set_len(total.max(1));
            state.set_pos(done.min(total));
        });
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
