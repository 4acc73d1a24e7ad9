//! The agents' messages, to and from gRPC's frames.

use bytes::{BufMut as _, Bytes};
use prost::Message;
use spawngate_core::visibility::Audience;
use spawngate_core::{Quantity, Sizes};
use tonic::Status;
use tonic::codec::{BufferSettings, DecodeBuf, Decoder};

#[allow(clippy::all, clippy::pedantic, dead_code, reason = "generated")]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/spawnery.agent.v1alpha1.rs"));
}

use proto::operator_to_proxy::Message as ToProxy;
use proto::operator_to_server::Message as ToServer;
use proto::{proxy_message, server_message};

/// What an agent says.
pub enum Said {
    Backend(server_message::Message),
    Proxy(proxy_message::Message),
    /// A message of a newer protocol, or one that we do not serve.
    Unknown,
}

/// Reads what one kind of agent says.
pub struct Reader(pub Audience);

impl Decoder for Reader {
    type Item = Said;
    type Error = Status;

    fn decode(&mut self, bytes: &mut DecodeBuf<'_>) -> Result<Option<Said>, Status> {
        let said = match self.0 {
            Audience::Backend => proto::ServerMessage::decode(bytes).map(|said| said.message.map(Said::Backend)),
            Audience::Proxy => proto::ProxyMessage::decode(bytes).map(|said| said.message.map(Said::Proxy)),
        };
        Ok(Some(said.map_err(|error| Status::invalid_argument(error.to_string()))?.unwrap_or(Said::Unknown)))
    }

    /// Thousands of agents each send a few dozen bytes at a time.
    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(256, 256)
    }
}

/// A message that both kinds of agent take.
pub trait Common {
    fn frame(self, audience: Audience) -> Bytes;
}

macro_rules! common {
    ($($name:ident),*) => {$(
        impl Common for proto::$name {
            fn frame(self, audience: Audience) -> Bytes {
                match audience {
                    Audience::Proxy => order(ToProxy::$name(self)),
                    Audience::Backend => frame(&proto::OperatorToServer { message: Some(ToServer::$name(self)) }),
                }
            }
        }
    )*};
}

common!(ReportInterval, SessionDeadline, NetworkState, CloudResponse, CloudEvent);

pub fn order(message: ToProxy) -> Bytes {
    frame(&proto::OperatorToProxy { message: Some(message) })
}

/// Tonic would encode for each stream. These bytes are shared by all that get them.
fn frame(message: &impl Message) -> Bytes {
    let length = message.encoded_len();
    let mut bytes = Vec::with_capacity(5 + length);
    bytes.put_u8(0);
    bytes.put_u32(length.try_into().unwrap_or(u32::MAX));
    _ = message.encode(&mut bytes);
    bytes.into()
}

/// A count, as the protocol has it.
pub fn int(count: impl TryInto<i32>) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

impl From<Sizes<Quantity>> for proto::StartResources {
    fn from(sizes: Sizes<Quantity>) -> Self {
        let text = |size: Option<Quantity>| size.map(|size| size.to_string()).unwrap_or_default();
        Self {
            memory_request: text(sizes.memory_request),
            memory_limit: text(sizes.memory_limit),
            cpu_request: text(sizes.cpu_request),
            cpu_limit: text(sizes.cpu_limit),
            heap: text(sizes.heap),
        }
    }
}

impl From<proto::StartResources> for Sizes<String> {
    fn from(asked: proto::StartResources) -> Self {
        Self {
            memory_request: Some(asked.memory_request),
            memory_limit: Some(asked.memory_limit),
            cpu_request: Some(asked.cpu_request),
            cpu_limit: Some(asked.cpu_limit),
            heap: Some(asked.heap),
        }
    }
}
