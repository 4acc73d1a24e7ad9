//! The life of a sidecar: the download, the snapshots, and the last upload.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt as _;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::State;
use super::control::Control;
use super::http::{self, Board};
use super::rcon::Saving;
use super::settings::{Settings, Snapshots};
use crate::place::Place;
use crate::{Error, Report, Session, Site, World, locked};

/// The exit status when the play since the last snapshot could not be saved.
pub const FENCED: u8 = 3;
/// Saving goes on after this, even if the files are not all read.
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// What tidying up may add to a stop. The next writer does what is left.
const TIDYING: Duration = Duration::from_secs(3);

struct Worker {
    world: World,
    site: Site,
    board: Arc<Board>,
    /// `None` after a restart, until the store answers.
    session: Option<Session>,
}

pub async fn run(settings: &Settings, game_has_exited: bool) -> anyhow::Result<ExitCode> {
    let mut terminate = signal(SignalKind::terminate())?;
    let exit = async move { game_has_exited || terminate.recv().await.is_some() }.map(drop).shared();
    let (world, site, folder) = settings.open()?;
    // A worker that is still dying may still write.
    let lock = std::fs::File::open(&site.state)?;
    lock.lock()?;
    let was_live = Place::is_live(&site.state)?;
    let board = Arc::new(Board { progress: site.progress.clone(), ..Board::default() });
    let mut worker = Worker { world, site, board: board.clone(), session: None };
    if was_live {
        worker.show(State::Running, "");
    }
    tokio::spawn(http::serve(settings.listen, board.clone()));
    let told = board.clone();
    tokio::spawn(exit.clone().map(move |()| told.game_has_exited.store(true, Ordering::Relaxed)));

    if !was_live {
        tokio::select! {
            biased;
            () = exit.clone() => {
                _ = timeout(TIDYING, Session::release(&worker.world, &worker.site)).await;
                return Ok(ExitCode::SUCCESS);
            }
            () = worker.download() => {}
        }
    }
    let mut control = (settings.snapshots == Snapshots::ControlFiles).then(|| Control::new(folder.clone()));
    match control.as_ref().map(Control::announce) {
        // What the game has done to its folder since must not keep us from the last upload.
        Some(Err(error)) => worker.fail(&error),
        _ => worker.show(State::Running, ""),
    }
    board.is_ready.store(true, Ordering::Relaxed);
    if let Some(control) = &mut control {
        worker.answer_requests(control, exit).await;
    } else {
        let interval = Duration::from_secs(settings.snapshot_seconds.into());
        worker.keep_time(interval, Saving::new(folder, was_live), exit).await;
    }
    worker.finish().await;
    Ok(if worker.state() == State::Fenced { FENCED.into() } else { ExitCode::SUCCESS })
}

impl Worker {
    /// Never ends if the world is not ours to have.
    async fn download(&mut self) {
        let mut pauses = Pauses::default();
        while let Err(error) = self.prepare().await {
            self.fail(&error);
            if self.is_over() {
                std::future::pending::<()>().await;
            }
            pauses.wait().await;
        }
        tracing::info!("the world {} is here, at generation {}", self.world.id, self.generation());
    }

    async fn answer_requests(&mut self, control: &mut Control, exit: impl Future<Output = ()> + Clone) {
        loop {
            let request = tokio::select! {
                biased;
                () = exit.clone() => return,
                request = control.request() => request,
            };
            let (read, is_read) = oneshot::channel();
            let answer = async {
                if is_read.await.is_ok() {
                    control.answer(request, None);
                }
            };
            let (outcome, ()) = tokio::join!(self.snapshot(Some(read)), answer);
            control.answer(request, outcome.as_ref().err());
            self.conclude(outcome).await;
        }
    }

    async fn keep_time(&mut self, interval: Duration, mut saving: Saving, exit: impl Future<Output = ()> + Clone) {
        let mut due = Instant::now() + interval;
        loop {
            tokio::select! {
                biased;
                () = exit.clone() => return,
                () = sleep_until(due) => {}
                () = async { saving.resume().await; sleep(Duration::from_secs(2)).await }, if saving.is_paused() => continue,
            }
            // Saving is not paused for a store that is known to be down.
            match self.prepare().await {
                Ok(_) => self.paused_snapshot(&mut saving).await,
                Err(error) => self.fail(&error),
            }
            due = Instant::now() + interval;
        }
    }

    /// If the pause fails, a snapshot such as a crash would leave is better than none.
    async fn paused_snapshot(&mut self, saving: &mut Saving) {
        let paused = saving.pause().await;
        let (read, is_read) = oneshot::channel();
        let resume = async {
            _ = timeout(LONGEST_PAUSE, is_read).await;
            saving.resume().await;
        };
        let (outcome, ()) = tokio::join!(self.snapshot(Some(read)), resume);
        let is_taken = outcome.is_ok();
        self.conclude(outcome).await;
        if let (true, Err(error)) = (is_taken, paused) {
            self.warn(format!("the last snapshot was taken without a pause in saving, as RCON failed: {error}"));
        }
    }

    async fn conclude(&mut self, outcome: Result<Report, Error>) {
        match outcome.map(|report| left_behind(&report)) {
            Ok(None) => self.show(State::Running, ""),
            Ok(Some(complaint)) => self.warn(complaint),
            Err(error) => return self.fail(&error),
        }
        self.sweep(Duration::from_mins(1)).await;
    }

    /// The last upload and the release, for as long as they take.
    async fn finish(&mut self) {
        if self.is_over() {
            return;
        }
        self.show(State::Uploading, "");
        let mut pauses = Pauses::default();
        loop {
            match self.snapshot(None).await.map(|report| left_behind(&report)) {
                Ok(None) => break,
                Ok(Some(complaint)) => self.warn(complaint),
                Err(error @ Error::NoFiles) => break tracing::warn!("{error}"),
                Err(error) => self.fail(&error),
            }
            if self.is_over() {
                return;
            }
            pauses.wait().await;
        }
        self.sweep(TIDYING).await;
        while let Err(error) = Session::release(&self.world, &self.site).await {
            self.warn(format!("the world is saved, but its lease is not released: {error}"));
            pauses.wait().await;
        }
        self.show(State::Done, "");
        tracing::info!("the world {} is saved, at generation {}", self.world.id, self.generation());
    }

    /// A session that is ready for a snapshot.
    async fn prepare(&mut self) -> Result<&mut Session, Error> {
        match self.state() {
            State::Fenced => return Err(Error::Fenced),
            State::Done => return Err(Error::Deleted),
            _ => {}
        }
        let session = match self.session.take() {
            Some(session) => session,
            None => Session::open(&self.world, &self.site).await?,
        };
        let session = self.session.insert(session);
        session.settle().await?;
        Ok(session)
    }

    async fn snapshot(&mut self, read: Option<oneshot::Sender<()>>) -> Result<Report, Error> {
        let report = self.prepare().await?.snapshot(read).await?;
        let Report { generation, files_read, uploaded_bytes, skipped, .. } = &report;
        tracing::info!(generation, files_read, uploaded_bytes, "took a snapshot");
        if let Some(first) = skipped.first() {
            tracing::warn!("left out {} paths; the first: {first}", skipped.len());
        }
        Ok(report)
    }

    async fn sweep(&mut self, limit: Duration) {
        if let Some(session) = &mut self.session
            && let Ok(Err(error)) = timeout(limit, session.sweep()).await
        {
            tracing::warn!("old data stays for now: {error}");
        }
    }

    fn fail(&self, error: &Error) {
        match error {
            Error::Fenced => self.show(State::Fenced, ""),
            Error::Deleted => self.show(State::Done, ""),
            _ => {}
        }
        self.warn(error.to_string());
    }

    fn warn(&self, message: String) {
        tracing::warn!("{message}");
        self.show(self.state(), message);
    }

    fn show(&self, state: State, message: impl Into<String>) {
        *locked(&self.board.status) = super::Status { state, message: message.into(), generation: self.generation() };
    }

    fn state(&self) -> State {
        locked(&self.board.status).state
    }

    fn is_over(&self) -> bool {
        matches!(self.state(), State::Fenced | State::Done)
    }

    fn generation(&self) -> i64 {
        self.session.as_ref().map_or(0, Session::generation)
    }
}

fn left_behind(report: &Report) -> Option<String> {
    report.stale.first().map(|first| format!("the world is saved except for {first}"))
}

/// From a quarter of a second to a quarter of a minute, and spread so that a store's return meets no stampede.
#[derive(Default)]
struct Pauses(u32);

impl Pauses {
    async fn wait(&mut self) {
        let longest = 250 << self.0;
        self.0 = (self.0 + 1).min(6);
        sleep(Duration::from_millis(fastrand::u64(longest / 2..longest))).await;
    }
}
