//! From a plugin's request to the service, and back.

use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt as _;
use spawngate_core::access::Target;
use spawngate_core::answer::Refusal;
use spawngate_core::api::Call;
use spawngate_core::history::{HistoryCall, RestorePoint, RestorePoints, Restored};
use spawngate_core::visibility::{Audience, check_announcement};
use spawngate_core::{Code, Reason};

use super::agents::AgentNotes;
use super::session::Session;
use super::wire::proto::cloud_request::Request;
use super::wire::proto::cloud_response::Result as Answer;
use super::wire::proto::request_error;
use super::wire::{Common as _, proto};
use crate::door::no_leader;

const UNKNOWN_VERB: &str = "Spawngate does not serve this request; it has connect, retire, announce, accept_joins, \
    start_server, stop_server, delete_server, list_restore_points and restore_world";

impl Session {
    /// What waits for nothing is answered before the next message is read, so those keep their order.
    pub fn ask(self: &Arc<Self>, proto::CloudRequest { id, request }: proto::CloudRequest) {
        let session = self.clone();
        let mut answering = Box::pin(async move {
            let (began, verb) = (Instant::now(), request.as_ref().map_or("unknown", name));
            let outcome = session.answer(request).await;
            session.term.replica.metrics.count_request(verb, outcome.as_ref().err(), began.elapsed());
            let result = Some(outcome.unwrap_or_else(|refusal| session.error(refusal)));
            session.outbox.send(proto::CloudResponse { id, result }.frame(session.audience));
        });
        if (&mut answering).now_or_never().is_none() {
            self.pending.spawn(answering);
        }
    }

    fn error(&self, refusal: Refusal) -> Answer {
        let Refusal { reason, code, message, .. } =
            if self.audience == Audience::Backend { refusal.for_backend() } else { refusal };
        let reason = match reason {
            _ if code == Code::BadRequest => request_error::Reason::Unspecified,
            Reason::NotFound => request_error::Reason::NotFound,
            Reason::Refused | Reason::Invalid => request_error::Reason::Refused,
            Reason::RateLimited => request_error::Reason::RateLimited,
            Reason::Unavailable => request_error::Reason::Unavailable,
        };
        Answer::Error(proto::RequestError { reason: reason.into(), message })
    }

    async fn answer(&self, request: Option<Request>) -> Result<Answer, Refusal> {
        self.door.gate.count_agent_call(&self.identity, self.audience)?;
        let bad = |message: &str| Refusal::new(Code::BadRequest, message.to_owned());
        Ok(match request.ok_or_else(|| bad(UNKNOWN_VERB))? {
            Request::Announce(announced) => {
                check_announcement(&announced.state, announced.attributes.iter())?;
                self.note(|agent| agent.announced = announced)?;
                Answer::Announce(proto::AnnounceResult {})
            }
            Request::AcceptJoins(door) => {
                self.note(|agent| (agent.joins_closed, agent.round_ended) = (!door.accept, door.round_ended))?;
                let state = self.term.state.lock();
                state.agents.repaint(&self.identity.pod.namespace);
                state.wake_server(&self.identity.pod);
                Answer::AcceptJoins(proto::AcceptJoinsResult {})
            }
            Request::Connect(asked) => {
                let target = asked.target.ok_or_else(|| bad("a connect needs a server or a group"))?;
                let moved = self.term.state.lock().connect(&self.identity, &asked.player_uuid, &target)?;
                let (already_there, target) = (moved.already_there, moved.target);
                Answer::Connect(proto::ConnectResult { ordered: !already_there, already_there, target })
            }
            Request::Retire(proto::RetireRequest { server }) => {
                self.term.retire(&self.call_on_server(server.clone())?).await?;
                Answer::Retire(proto::RetireResult { server })
            }
            Request::StartServer(proto::StartServerRequest { group, key, resources }) => {
                let call = Call { options: resources.unwrap_or_default().into(), ..self.call_on_key(group, key)? };
                let started = self.term.start(&call).await?;
                Answer::StartServer(proto::StartServerResult {
                    server: started.name.unwrap_or_default().to_string(),
                    already_running: started.already_running == Some(true),
                    resources: started.resources.map(Into::into),
                    resources_understood: true,
                })
            }
            Request::StopServer(proto::StopServerRequest { server }) => Answer::StopServer(proto::StopServerResult {
                server: self.term.stop(&self.call_on_server(server)?).await?.name,
            }),
            Request::DeleteServer(proto::DeleteServerRequest { group, key }) => {
                let deleted = self.term.delete_world(&self.call_on_key(group, key)?).await?;
                Answer::DeleteServer(proto::DeleteServerResult {
                    server: deleted.name.to_string(),
                    world: deleted.world,
                })
            }
            Request::ListRestorePoints(proto::ListRestorePointsRequest { group, key }) => {
                let RestorePoints { points, settling } =
                    self.term.restore_points(&self.call_on_history(group, key, None)?).await?;
                let point = |RestorePoint { generation, taken_unix_millis, current }| proto::RestorePoint {
                    generation,
                    taken_unix_millis,
                    current,
                };
                Answer::ListRestorePoints(proto::ListRestorePointsResult {
                    points: points.into_iter().map(point).collect(),
                    settling,
                })
            }
            Request::RestoreWorld(proto::RestoreWorldRequest { group, key, generation }) => {
                let Restored { generation, restored_from } =
                    self.term.restore(&self.call_on_history(group, key, Some(generation))?).await?;
                Answer::RestoreWorld(proto::RestoreWorldResult { generation, restored_from })
            }
        })
    }

    fn note(&self, change: impl FnOnce(&mut AgentNotes)) -> Result<(), Refusal> {
        let refusal = || Refusal::new(Code::BackendsOnly, "only a game server can say this of itself".to_owned());
        self.notes(&mut self.term.state.lock()).map(|notes| change(&mut notes.agent)).ok_or_else(refusal)
    }

    fn call_on_key(&self, group: String, key: String) -> Result<Call, Refusal> {
        let call = self.call(Target::Key(&group, &key))?;
        Ok(Call { group, key, ..call })
    }

    fn call_on_history(&self, group: String, key: String, generation: Option<i64>) -> Result<HistoryCall, Refusal> {
        let Call { namespace, group, key, .. } = self.call_on_key(group, key)?;
        Ok(HistoryCall { namespace, group, key, generation })
    }

    fn call_on_server(&self, server: String) -> Result<Call, Refusal> {
        let call = self.call(Target::Server(&server))?;
        Ok(Call { server, ..call })
    }

    /// A call in the agent's own namespace, if it may act on `target`.
    fn call(&self, target: Target<'_>) -> Result<Call, Refusal> {
        self.identity.plugin(&self.term.state.lock()).map_or(Ok(()), |plugin| plugin.may_here(target))?;
        let call = Call { namespace: Some(self.identity.pod.namespace.clone()), ..Call::default() };
        if self.term.fence.is_open() { Ok(call) } else { Err(no_leader()) }
    }
}

fn name(request: &Request) -> &'static str {
    match request {
        Request::Connect(_) => "connect",
        Request::Retire(_) => "retire",
        Request::Announce(_) => "announce",
        Request::AcceptJoins(_) => "accept-joins",
        Request::StartServer(_) => "start",
        Request::StopServer(_) => "stop",
        Request::DeleteServer(_) => "delete",
        Request::ListRestorePoints(_) => "restore-points",
        Request::RestoreWorld(_) => "restore",
    }
}
