//! Pausing the server's saving through its remote console, on loopback.

use std::io::{self, Read as _};
use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::properties::{self, Login};
use crate::folder::Folder;

const LOGIN: i32 = 3;
const COMMAND: i32 = 2;
/// A flush of a large world can take long.
const PAUSE_LIMIT: Duration = Duration::from_mins(1);
const RESUME_LIMIT: Duration = Duration::from_secs(10);

pub struct Saving {
    folder: Folder,
    /// The login, from when `save-off` may have been sent until `save-on` is answered.
    paused: Option<Login>,
}

impl Saving {
    /// A worker that follows a crashed one cannot know whether saving is on.
    pub fn new(folder: Folder, may_be_paused: bool) -> Self {
        Self { paused: login(&folder).filter(|_| may_be_paused), folder }
    }

    pub fn is_paused(&self) -> bool {
        self.paused.is_some()
    }

    /// Does nothing on a server without RCON. [`Self::resume`] is due even if this fails.
    pub async fn pause(&mut self) -> io::Result<()> {
        let Some(login) = self.paused.clone().or_else(|| login(&self.folder)) else { return Ok(()) };
        let pause = async {
            let mut console = connect(&login).await?;
            self.paused = Some(login);
            exchange(&mut console, 2, COMMAND, "save-off").await?;
            // Folia has no such command.
            let is_unknown = exchange(&mut console, 3, COMMAND, "save-all flush").await?.starts_with(b"Unknown");
            if is_unknown { Err(io::Error::other("the server does not know save-all")) } else { Ok(()) }
        };
        timeout(PAUSE_LIMIT, pause).await?
    }

    pub async fn resume(&mut self) {
        let Some(login) = &self.paused else { return };
        let resume = async { exchange(&mut connect(login).await?, 2, COMMAND, "save-on").await };
        match timeout(RESUME_LIMIT, resume).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(_) => self.paused = None,
            Err(error) => tracing::warn!("cannot send save-on, and will try again: {error}"),
        }
    }
}

fn login(folder: &Folder) -> Option<Login> {
    let mut file = Vec::new();
    // It may be a link to another file in the folder.
    let path = folder.dir.canonicalize(Path::new("server.properties")).ok()?;
    folder.read(&path).ok()?.0.take(256 << 10).read_to_end(&mut file).ok()?;
    properties::rcon(&file)
}

async fn connect(login: &Login) -> io::Result<TcpStream> {
    let mut console = TcpStream::connect((Ipv4Addr::LOCALHOST, login.port)).await?;
    exchange(&mut console, 1, LOGIN, &login.password).await?;
    Ok(console)
}

async fn exchange(console: &mut TcpStream, id: i32, kind: i32, body: &str) -> io::Result<Vec<u8>> {
    let length = i32::try_from(body.len() + 10).map_err(io::Error::other)?;
    // In one write: the vanilla server takes each read for one packet.
    console
        .write_all(&[[length, id, kind].map(i32::to_le_bytes).as_flattened(), body.as_bytes(), &[0, 0]].concat())
        .await?;
    loop {
        match receive(console).await? {
            (-1, ..) => return Err(io::Error::other("it refuses the password in server.properties")),
            // Some servers send an empty answer ahead of the one to a login.
            (answered, answer, text) if answered == id && (kind != LOGIN || answer == COMMAND) => return Ok(text),
            _ => {}
        }
    }
}

/// The id, the kind and the text of the next packet.
pub async fn receive(console: &mut (impl AsyncRead + Unpin)) -> io::Result<(i32, i32, Vec<u8>)> {
    let length @ 10..=0x1_0000 = console.read_u32_le().await? else {
        return Err(io::Error::other("its answer is not RCON"));
    };
    let (id, kind, mut text) =
        (console.read_i32_le().await?, console.read_i32_le().await?, vec![0; length as usize - 8]);
    console.read_exact(&mut text).await?;
    Ok((id, kind, text))
}
