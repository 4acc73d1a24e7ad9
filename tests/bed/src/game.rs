//! A game server's side of the server-list ping, on a loopback address of its own.

use std::io;
use std::net::Ipv4Addr;

use serde_json::json;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub struct Game {
    pub ip: Ipv4Addr,
    players: watch::Sender<String>,
    tasks: Vec<AbortOnDropHandle<()>>,
}

impl Game {
    pub fn start() -> Self {
        let addresses =
            std::iter::repeat_with(|| Ipv4Addr::new(127, fastrand::u8(1..255), fastrand::u8(..), fastrand::u8(1..255)));
        let bound = addresses.take(100).find_map(|ip| Some((ip, std::net::TcpListener::bind((ip, 25565)).ok()?)));
        let (ip, listener) = bound.expect("port 25565 is taken on every loopback address, or no file can be opened");
        listener.set_nonblocking(true).unwrap();
        let (listener, (players, count)) = (TcpListener::from_std(listener).unwrap(), watch::channel(String::new()));
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let players = count.borrow().clone();
                tokio::spawn(answer(stream, players));
            }
        });
        Self { ip, players, tasks: vec![AbortOnDropHandle::new(task)] }
    }

    /// Runs an agent beside it, which follows its player count.
    pub fn add_agent<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        agent: impl FnOnce(watch::Receiver<String>) -> F,
    ) {
        self.tasks.push(AbortOnDropHandle::new(tokio::spawn(agent(self.players.subscribe()))));
    }

    pub fn set_players(&self, players: &str) {
        self.players.send_if_modified(|known| std::mem::replace(known, players.to_owned()) != players);
    }
}

async fn answer(mut stream: TcpStream, players: String) -> io::Result<()> {
    // A handshake that asks for the status, then an empty request. Both are shorter than 128 bytes.
    let mut request = vec![0; usize::from(stream.read_u8().await?) + 2];
    stream.read_exact(&mut request).await?;
    if players == "silent" || !request.starts_with(&[0]) || !request.ends_with(&[0x63, 0xdd, 1, 1, 0]) {
        return Ok(());
    }
    let mut status = json!({"version": {"name": "simulated", "protocol": 769}, "description": {"text": "A simulated server. ".repeat(8)}});
    if players != "hidden" {
        status["players"] = json!({"max": 10, "online": players.parse::<u32>().unwrap_or(0)});
    }
    let status = status.to_string();
    let two_byte_varint = |value: usize| [value.to_le_bytes()[0] | 0x80, (value >> 7).to_le_bytes()[0]];
    stream
        .write_all(
            &[&two_byte_varint(status.len() + 3)[..], &[0], &two_byte_varint(status.len()), status.as_bytes()].concat(),
        )
        .await
}
