//! The Redis door onto the service: starts of minigames on one channel, and their answers on another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, IntoConnectionInfo as _, Msg, ProtocolVersion, PushInfo, PushKind, TlsCertificates,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use spawngate_core::answer::Refusal;
use spawngate_core::minigame::{RoundCall, RoundStarted};
use spawngate_core::{Code, Kind};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::Settings;
use crate::term::Term;

const STARTS: &str = "minigame:start";
const RESULTS: &str = "minigame:start:result";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A connection that does not answer for so long is made anew.
const PATIENCE: Duration = Duration::from_secs(3);
const LONGEST_MESSAGE: usize = 64 << 10;
/// A longer `queue_id` or `game` is not repeated in an answer.
const LONGEST_ECHO: usize = 2 << 10;
/// What the starts that are under way may hold in all, each counted as its message and [`OVERHEAD`].
const BUDGET: usize = 16 << 20;
const OVERHEAD: usize = 8 << 10;
const UNSENT_ANSWERS: usize = 4096;

/// The fields are kept as they came, so that one that is wrong still leaves the `queue_id` to answer to.
#[derive(Deserialize)]
struct Start<'a> {
    #[serde(borrow)]
    queue_id: &'a RawValue,
    #[serde(borrow)]
    game: Option<&'a RawValue>,
    #[serde(borrow)]
    players: Option<&'a RawValue>,
    #[serde(borrow)]
    namespace: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Answer {
    server: String,
    game: String,
    queue_id: Box<RawValue>,
    accepted: bool,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<u32>,
}

/// The client for the settings, if they name a Redis. It connects to nothing yet.
pub fn client(settings: &Settings) -> anyhow::Result<Option<Client>> {
    let Some(url) = settings.redis_url.as_deref().map(str::trim).filter(|url| !url.is_empty()) else { return Ok(None) };
    let info = url.into_connection_info().context("SPAWNGATE_REDIS_URL is not a redis:// or rediss:// URL")?;
    // Channels belong to no database, and selecting one would need another right.
    let protocol = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3).set_db(0);
    let info = info.set_redis_settings(protocol).set_tcp_settings(TcpSettings::default().set_nodelay(true));
    let Some(path) = &settings.redis_ca else { return Ok(Some(Client::open(info)?)) };
    let root_cert = Some(std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?);
    Ok(Some(Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert })?))
}

/// Only the leader subscribes, so each start is answered once.
pub async fn serve(term: Arc<Term>, client: Client) {
    let (answers, mut unsent) = mpsc::channel(UNSENT_ANSWERS);
    let inbox = Inbox { term, answers, budget: Arc::new(Semaphore::new(BUDGET)) };
    let mut pause = Duration::ZERO;
    loop {
        let began = Instant::now();
        let Err(error) = inbox.attend(&client, &mut unsent).await;
        inbox.term.replica.metrics.redis_up.set(0);
        tracing::warn!(error = format!("{error:#}"), "no connection to Redis");
        pause = if began.elapsed() > HEARTBEAT {
            Duration::ZERO
        } else {
            (pause * 2).clamp(Duration::from_millis(50), HEARTBEAT)
        };
        sleep(pause).await;
    }
}

#[derive(Clone)]
struct Inbox {
    term: Arc<Term>,
    answers: mpsc::Sender<Answer>,
    budget: Arc<Semaphore>,
}

impl Inbox {
    /// One connection serves both ways, so no answer is sent into one that has died in silence.
    async fn attend(
        &self,
        client: &Client,
        unsent: &mut mpsc::Receiver<Answer>,
    ) -> anyhow::Result<std::convert::Infallible> {
        let (inbox, closed) = (self.clone(), CancellationToken::new());
        let close = closed.clone();
        // The connection is read no faster than this returns. The library's own subscriber would queue without bound.
        let on_push = move |push: PushInfo| {
            if push.kind == PushKind::Disconnection {
                close.cancel();
            }
            Msg::from_push_info(push).inspect(|message| inbox.receive(message.get_payload_bytes()));
            Ok::<_, std::convert::Infallible>(())
        };
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(Some(PATIENCE)).set_response_timeout(Some(PATIENCE));
        let mut connection =
            client.get_multiplexed_async_connection_with_config(&config.set_push_sender(on_push)).await?;
        connection.subscribe(STARTS).await?;
        self.term.replica.metrics.redis_up.set(1);
        tracing::info!("subscribed to {STARTS}");

        let mut batch = Vec::new();
        loop {
            let waited = closed.run_until_cancelled(timeout(HEARTBEAT, unsent.recv_many(&mut batch, 256))).await;
            let mut pipeline = redis::pipe();
            if waited.context("it closed the connection")?.is_err() {
                pipeline.cmd("PING");
            }
            for answer in batch.drain(..) {
                pipeline.publish(RESULTS, serde_json::to_vec(&answer)?);
            }
            pipeline.exec_async(&mut connection).await?;
        }
    }

    fn receive(&self, message: &[u8]) {
        let (began, metrics) = (Instant::now(), &self.term.replica.metrics);
        // By now the next leader may be answering.
        if !self.term.fence.is_open() {
            return;
        }
        let start = serde_json::from_slice::<Start<'_>>(message).ok();
        let Some(start) = start.filter(|start| start.queue_id.get().len() <= LONGEST_ECHO) else {
            return metrics.count_unanswered("unreadable");
        };
        let game = start.game.filter(|game| game.get().len() <= LONGEST_ECHO);
        let game = field(game, "game", "a string").unwrap_or_default();
        let (inbox, queue_id) = (self.clone(), start.queue_id.to_owned());
        let reply = move |outcome: Result<RoundStarted, Refusal>| {
            let metrics = &inbox.term.replica.metrics;
            metrics.count_request("round", outcome.as_ref().err(), began.elapsed());
            let (server, reason, code, position) = match outcome {
                Ok(round) => (round.name, String::new(), None, None),
                Err(refusal) => (String::new(), refusal.message, Some(refusal.code), refusal.position),
            };
            if inbox
                .answers
                .try_send(Answer { server, game, queue_id, accepted: code.is_none(), reason, code, position })
                .is_err()
            {
                metrics.count_unanswered("backlog");
            }
        };
        match self.admit(&start, message.len()) {
            Err(refusal) => reply(Err(refusal)),
            Ok((call, share)) => {
                let term = self.term.clone();
                self.term.spawn(async move {
                    reply(term.start_round(&call).await);
                    drop(share);
                });
            }
        }
    }

    fn admit(&self, start: &Start<'_>, length: usize) -> Result<(RoundCall, impl Send + use<>), Refusal> {
        if length > LONGEST_MESSAGE {
            return Err(Refusal::new(
                Code::PastLimit,
                format!("the message is larger than {} KiB", LONGEST_MESSAGE >> 10),
            ));
        }
        let share = self.budget.clone().try_acquire_many_owned(u32::try_from(length + OVERHEAD).unwrap_or(u32::MAX));
        let share =
            share.map_err(|_| Refusal::new(Code::TooManyRequests, "too many starts at once; ask again".to_owned()))?;
        let game: String = field(start.game, "game", "a string")?;
        let namespace = match (&self.term.replica.settings.redis_namespace, start.namespace) {
            (Some(only), _) => only.clone(),
            (None, None) => self.term.state.lock().rules.home(Kind::Group, &game)?.to_owned(),
            (None, named) => field(named, "namespace", "a string")?,
        };
        let queue_id = field(Some(start.queue_id), "queue_id", "a string")?;
        Ok((
            RoundCall {
                namespace: Some(namespace),
                game,
                queue_id,
                players: field(start.players, "players", "a list of strings")?,
            },
            share,
        ))
    }
}

fn field<T: serde::de::DeserializeOwned>(json: Option<&RawValue>, name: &str, kind: &str) -> Result<T, Refusal> {
    let value = json.and_then(|json| serde_json::from_str(json.get()).ok());
    value.ok_or_else(|| Refusal::new(Code::BadRequest, format!("the message needs {name} as {kind}")))
}
