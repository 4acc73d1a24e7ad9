//! Minecraft's server-list ping, which every server answers.

use std::io;
use std::net::SocketAddr;

use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt as _};

/// The protocol allows 32,767 characters, icon included. Modded servers pass that.
const LONGEST_STATUS: u32 = 1 << 20;

#[derive(Deserialize)]
struct Status {
    players: Option<Players>,
}

#[derive(Deserialize)]
struct Players {
    online: Option<i64>,
}

pub fn request(address: SocketAddr) -> io::Result<Vec<u8>> {
    let host = address.ip().to_string();
    let short = |length: usize| u8::try_from(length).map_err(io::Error::other);
    // Packet 0, protocol version -1 ("any"), the host and port, and the next state, 1 (status). Then an empty packet 0.
    let handshake =
        [&[0, 0xff, 0xff, 0xff, 0xff, 0x0f, short(host.len())?], host.as_bytes(), &address.port().to_be_bytes(), &[1]]
            .concat();
    Ok([&[short(handshake.len())?], &*handshake, &[1, 0]].concat())
}

/// The players online, unless the server hides that.
pub async fn players(mut answer: impl AsyncRead + Unpin) -> io::Result<Option<u32>> {
    let (_packet_length, id, length) =
        (varint(&mut answer).await?, varint(&mut answer).await?, varint(&mut answer).await?);
    if id != 0 || length > LONGEST_STATUS {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut json = Vec::new();
    answer.take(length.into()).read_to_end(&mut json).await?;
    let status: Status = serde_json::from_slice(&json)?;
    Ok(status.players.and_then(|players| i32::try_from(players.online?).ok()?.try_into().ok()))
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
