//! Asks a server for its player count with Minecraft's server-list ping, which every server answers.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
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
/// The protocol allows 32,767 characters, icon included. Modded servers pass that.
const LONGEST_STATUS: u32 = 1 << 20;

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
            *counts = match answer {
                Ok(Ok(players)) if has_agent => counts.confirmed(sent_at, players),
                Ok(Ok(players)) => counts.answered(sent_at, players),
                _ if has_agent => *counts,
                _ => counts.unanswered(sent_at),
            };
            state.wake_server(&key);
        }
        let period = if *eager.borrow() { EAGER.min(interval) } else { interval };
        _ = tokio::time::timeout(period, eager.changed()).await;
    }
}

/// The players online, unless the server hides that.
async fn ping(address: SocketAddr) -> io::Result<Option<u32>> {
    #[derive(Deserialize)]
    struct Status {
        players: Option<Players>,
    }
    #[derive(Deserialize)]
    struct Players {
        online: Option<i64>,
    }

    let host = address.ip().to_string();
    let short = |length: usize| u8::try_from(length).map_err(io::Error::other);
    // Packet 0, protocol version -1 ("any"), the host and port, and the next state, 1 (status). Then an empty packet 0.
    let handshake =
        [&[0, 0xff, 0xff, 0xff, 0xff, 0x0f, short(host.len())?], host.as_bytes(), &address.port().to_be_bytes(), &[1]]
            .concat();
    let mut stream = BufReader::with_capacity(1024, TcpStream::connect(address).await?);
    stream.write_all(&[&[short(handshake.len())?], &*handshake, &[1, 0]].concat()).await?;

    let (_packet_length, id, length) =
        (varint(&mut stream).await?, varint(&mut stream).await?, varint(&mut stream).await?);
    if id != 0 || length > LONGEST_STATUS {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut json = Vec::new();
    stream.take(length.into()).read_to_end(&mut json).await?;
    let status: Status = serde_json::from_slice(&json)?;
    Ok(status
        .players
        .and_then(|players| players.online?.try_into().ok())
        .filter(|&players| i32::try_from(players).is_ok()))
}

async fn varint(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<u32> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = stream.read_u8().await?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}
