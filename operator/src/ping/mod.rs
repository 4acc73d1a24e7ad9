//! Keeps asking a server for its player count.

mod protocol;

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncWriteExt as _, BufReader};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::cluster::Key;
use crate::pod::GAME_PORT;
use crate::term::Term;
use crate::time;

const TIMEOUT: Duration = Duration::from_secs(3);
/// The period while a server is about to become Ready, or to be left by its players.
const EAGER: Duration = Duration::from_millis(250);
/// Pings one pod until it is dropped.
pub struct Pinger {
    eager: watch::Sender<bool>,
    _task: AbortOnDropHandle<Option<()>>,
}

impl Pinger {
    pub fn start(term: &Arc<Term>, key: &Key, server_uid: &str, ip: IpAddr, eager: bool) -> Self {
        let (eager, eagerness) = watch::channel(eager);
        let task = term.spawn(run(
            term.clone(),
            key.clone(),
            server_uid.to_owned(),
            SocketAddr::new(ip, GAME_PORT),
            eagerness,
        ));
        Self { eager, _task: AbortOnDropHandle::new(task) }
    }

    /// Becoming eager sends a ping at once.
    pub fn set_eager(&self, eager: bool) {
        self.eager.send_if_modified(|was| !std::mem::replace(was, eager) && eager);
    }
}

async fn run(term: Arc<Term>, key: Key, uid: String, address: SocketAddr, mut eager: watch::Receiver<bool>) {
    let interval = term.replica.settings.ping_interval;
    if !*eager.borrow() {
        // A new leader would otherwise ping the whole fleet in one instant, and again at every period.
        _ = tokio::time::timeout(interval.mul_f64(fastrand::f64()), eager.changed()).await;
    }
    loop {
        let sent_at = time::now();
        let answer = tokio::time::timeout(TIMEOUT, ping(address)).await;
        {
            let mut state = term.state.lock();
            if state.servers.get(&key).is_none_or(|server| server.uid != uid) {
                return;
            }
            let has_agent = state.pods.get(&key).is_some_and(|pod| !pod.needs_ping);
            let counts = state.notes.entry(key.clone()).or_default().counts.get_or_insert_default();
            *counts = counts.pinged(sent_at, answer.ok().and_then(Result::ok), has_agent);
            state.wake_server(&key);
        }
        let period = if *eager.borrow() { EAGER.min(interval) } else { interval };
        _ = tokio::time::timeout(period, eager.changed()).await;
    }
}

async fn ping(address: SocketAddr) -> io::Result<Option<u32>> {
    let mut stream = BufReader::with_capacity(1024, TcpStream::connect(address).await?);
    stream.write_all(&protocol::request(address)?).await?;
    protocol::players(stream).await
}
