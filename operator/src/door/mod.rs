//! The one TLS port. It knows each caller, and takes the call to the leader: as HTTP, or as an agent's gRPC session.

mod caller;
mod forward;
mod gate;
mod listen;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::response::Response;
use spawngate_core::answer::Refusal;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use caller::{Caller, Identity};
pub use forward::Forwarded;
pub use listen::serve;

use self::forward::Forwarder;
use self::gate::Gate;
use crate::replica::{Replica, Role};
use crate::term::Term;
use crate::{channel, http};

/// How long a call waits for a new leader to read the cluster.
const LEADER_WAIT: Duration = Duration::from_secs(3);

pub struct Door {
    pub replica: Arc<Replica>,
    pub gate: Gate,
    roles: watch::Receiver<Role>,
    forwarder: Forwarder,
}

/// The connection that a request came on.
#[derive(Clone)]
pub struct Peer {
    pub ip: IpAddr,
    /// Closes it, whatever it has not read yet.
    pub cut: CancellationToken,
    seat: listen::Seat,
}

/// Where a call is answered.
pub enum Passage {
    Here(Arc<Term>, Arc<Caller>, Box<Request>),
    /// The leader has answered it.
    Elsewhere(Response),
}

impl Door {
    pub fn new(replica: Arc<Replica>, roles: watch::Receiver<Role>) -> anyhow::Result<Self> {
        Ok(Self { gate: Gate::new(&replica), forwarder: Forwarder::new(&replica)?, replica, roles })
    }

    async fn enter(self: Arc<Self>, peer: Peer, request: Request) -> Response {
        if channel::is_grpc(&request) {
            channel::enter(self, peer, request).await
        } else {
            http::enter(self, peer, request).await
        }
    }

    pub async fn pass(&self, peer: &Peer, request: Request) -> Result<Passage, Refusal> {
        if self.forwarder.is_misdirected(&request) {
            return Err(no_leader());
        }
        // A replica that passes a call on has checked its token, and speaks for many addresses.
        let address = (!self.forwarder.has_passed_on(&request)).then_some(peer.ip);
        peer.seat.lock().take_if(|_| address.is_none());
        let caller = self.gate.admit(address, request.headers()).await?;
        let mut roles = self.roles.clone();
        let role = tokio::time::timeout(LEADER_WAIT, roles.wait_for(|role| !matches!(role, Role::Nobody))).await;
        match role.ok().and_then(Result::ok).map(|role| role.clone()) {
            Some(Role::Leader(term)) if term.fence.is_open() => Ok(Passage::Here(term, caller, Box::new(request))),
            Some(Role::Follower(leader)) => self.forwarder.pass_on(leader, request).await.map(Passage::Elsewhere),
            _ => Err(no_leader()),
        }
    }
}

pub fn no_leader() -> Refusal {
    crate::cluster::Error::Fenced.refusal()
}
