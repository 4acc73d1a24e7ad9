//! An agent's end of the gRPC channel, on a connection of its own.

use std::time::Instant;

use futures::StreamExt as _;
use hyper_util::client::legacy::connect::HttpConnector;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tonic::Streaming;

use crate::{Client, RUNTIME};

/// The messages.
#[allow(clippy::all, clippy::pedantic, missing_docs, reason = "generated")]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/spawnery.agent.v1alpha1.rs"));
}

/// What one kind of agent says.
pub trait Said: prost::Message + 'static {
    /// What it hears.
    type Heard: prost::Message + Default + 'static;
    /// The method's name.
    const SESSION: &str;
}

impl Said for proto::ServerMessage {
    type Heard = proto::OperatorToServer;
    const SESSION: &str = "ServerSession";
}

impl Said for proto::ProxyMessage {
    type Heard = proto::OperatorToProxy;
    const SESSION: &str = "ProxySession";
}

/// Opens a stream to `operator`, with its token.
pub(crate) async fn dial<S: Said>(
    operator: &Client,
) -> anyhow::Result<(mpsc::UnboundedSender<S>, Streaming<S::Heard>)> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let tls = hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(crate::trusting(&operator.ca)).https_only();
    let mut client = hyper_util::client::legacy::Client::builder(hyper_util::rt::TokioExecutor::new());
    let client = client.http2_only(true).build(tls.enable_http2().wrap_connector(tcp));
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let mut request = tonic::Request::new(futures::stream::poll_fn(move |context| receiver.poll_recv(context)));
    request.metadata_mut().insert("authorization", format!("Bearer {}", operator.token).parse()?);
    let path = format!("/spawnery.agent.v1alpha1.AgentService/{}", S::SESSION).parse()?;
    let mut grpc = tonic::client::Grpc::with_origin(client, operator.url.parse()?);
    Ok((sender, grpc.streaming(request, path, tonic_prost::ProstCodec::default()).await?.into_inner()))
}

/// One stream, for callers that block.
pub struct Stream<S: Said> {
    /// What is sent here goes to the operator.
    pub sender: mpsc::UnboundedSender<S>,
    /// Each message from the operator, and when it came.
    pub heard: std::sync::mpsc::Receiver<(Instant, S::Heard)>,
    _reader: AbortOnDropHandle<()>,
}

impl<S: Said> Stream<S> {
    /// `operator` has the pod's token.
    pub fn open(operator: &Client) -> Result<Self, String> {
        let (sender, mut inbound) = RUNTIME.block_on(dial::<S>(operator)).map_err(|error| error.to_string())?;
        let (tell, heard) = std::sync::mpsc::channel();
        let reader = RUNTIME.spawn(async move {
            while let Some(Ok(message)) = inbound.next().await {
                _ = tell.send((Instant::now(), message));
            }
        });
        Ok(Self { sender, heard, _reader: AbortOnDropHandle::new(reader) })
    }
}
