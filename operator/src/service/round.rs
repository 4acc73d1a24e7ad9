//! Starts a round of a minigame, on a warm server or a new one.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_core::Code;
use spawngate_core::answer::Refusal;
use spawngate_core::lifecycle::Cause;
use spawngate_core::minigame::{Grant, RoundCall, RoundStarted};

use super::create::new_server;
use crate::cluster::{Error, Key, Write};
use crate::crd::{Round, ServerSpec, Time};
use crate::digest::digest;
use crate::state::{Member, QueueKey, State};
use crate::term::Term;
use crate::time;

/// How long a start waits for the cluster's pods to be counted.
const CENSUS_WAIT: Duration = Duration::from_secs(5);
/// A write that meets a newer state is decided again.
const TRIES: usize = 3;

/// What a decision has set aside.
enum Step {
    Repeat(Key),
    Take(Key, Round),
    Create { key: Key, server: Value, ticket: u64, displaced: Vec<Key> },
}

impl Term {
    pub async fn start_round(self: &Arc<Self>, call: &RoundCall) -> Result<RoundStarted, Refusal> {
        let again = |why: &str| Refusal::new(Code::ClusterUnavailable, format!("{why}; ask again"));
        self.state.lock().rules.check_round(call)?;
        self.census.wanted.cancel();
        let counted = tokio::time::timeout(CENSUS_WAIT, self.census.done.cancelled()).await;
        counted.map_err(|_| again("the cluster's pods are still being counted"))?;

        let queue = (Key::new(call.namespace.as_deref().unwrap_or_default(), &call.game), call.queue_id.clone());
        let _queue = self.lock_queue(&queue).await;
        for _ in 0..TRIES {
            let step = self.decide_round(&mut self.state.lock(), &queue, call)?;
            let (key, warm, outcome) = match step {
                Step::Repeat(key) => return Ok(RoundStarted { name: key.name, repeat: true, warm: false }),
                Step::Take(key, round) => (key.clone(), true, self.take_warm(&key, round).await),
                Step::Create { key, server, ticket, displaced } => {
                    for warm in displaced {
                        let term = self.clone();
                        self.spawn(async move { _ = term.stop_warm(&warm, Cause::GaveWay).await });
                    }
                    let _name = self.lock(&key).await;
                    (key.clone(), false, self.create_server(&key, server, ticket).await)
                }
            };
            if matches!(outcome, Err(Error::Uncertain(_))) {
                self.doubt_round(queue.clone(), key.clone());
            } else {
                self.state.lock().rounds.spoken_for.remove(&key);
            }
            match outcome {
                Ok(()) => return Ok(RoundStarted { name: key.name, repeat: false, warm }),
                Err(error) if error.is_status(409) || warm && error.is_status(404) => {}
                Err(error) => return Err(error.refusal()),
            }
        }
        Err(again("its server changed while it was being started"))
    }

    fn decide_round(&self, state: &mut State, queue: &QueueKey, call: &RoundCall) -> Result<Step, Refusal> {
        let (game, settings) = (&queue.0, &self.replica.settings);
        if let Some((key, member)) =
            state.rounds.servers.get(queue).and_then(|key| Some((key, state.servers.get(key)?)))
        {
            return spawngate_core::minigame::check_repeat(member.phase(), member.deleting)
                .map(|()| Step::Repeat(key.clone()));
        }
        if state.rounds.in_doubt.contains(queue) {
            return Err(Error::Uncertain("an earlier start of this queue may still take effect".to_owned()).refusal());
        }
        let template = state
            .template(game)
            .map_err(|(_, why)| Refusal::new(Code::GameNotAccepted, format!("the game cannot run: {why}")))?;
        template.minigame().unwrap_or_default().check_players(template.group.max_players, &call.players)?;

        let (now, yielding, mut line) = (time::now(), state.yielding_pods(), std::mem::take(&mut state.rounds.line));
        let times = (now, time::millis(settings.line_patience));
        let grant = line.ask((game, &queue.1), times, state.room(settings, &yielding), |game| state.supply(game));
        state.rounds.line = line;
        let round =
            Round { queue_id: call.queue_id.clone(), players: call.players.clone(), accepted_at: Time::at(now) };
        match grant? {
            Grant::Warm => {
                let best = state.pool(game).into_iter().max_by_key(|(_, warm)| warm.merit());
                let key = best.map(|(key, _)| key.clone()).unwrap_or_default();
                state.rounds.spoken_for.insert(key.clone());
                Ok(Step::Take(key, round))
            }
            Grant::Cold(placement) => {
                // Every leader tries the same names for one queue, so two creates of its round collide.
                let random = |attempt| digest(format!("{} {} {attempt}", game.name, queue.1).as_bytes());
                let (key, server, ticket) = state.reserve_steered(game, placement.node, Some(round), random)?;
                let displaced: Vec<_> = placement.displaced.iter().map(|pod| Key::from_path(pod)).collect();
                state.rounds.spoken_for.extend(displaced.iter().cloned());
                Ok(Step::Create { key, server, ticket, displaced })
            }
        }
    }

    async fn take_warm(&self, key: &Key, round: Round) -> Result<(), Error> {
        let _name = self.lock(key).await;
        let server = self
            .state
            .lock()
            .servers
            .get(key)
            .filter(|it| it.is_warm() && !it.deleting && it.phase().is_live())
            .cloned();
        let version = server.ok_or_else(Error::conflict)?.version.clone();
        self.write::<Member>(
            key,
            Write::Merge(json!({"metadata": {"resourceVersion": version}, "spec": {"round": round}})),
        )
        .await
    }

    /// Stops a warm server that the caller has spoken for.
    pub async fn stop_warm(&self, key: &Key, cause: Cause) -> Result<(), Error> {
        let _name = self.lock(key).await;
        let server = self.state.lock().servers.get(key).filter(|server| server.is_warm()).cloned();
        let outcome = if let Some(server) = server { self.stop_for(key, &server, cause).await } else { Ok(()) };
        self.state.lock().rounds.spoken_for.remove(key);
        outcome
    }

    /// Until we know whether the write has landed, neither the queue nor its server is given out.
    fn doubt_round(self: &Arc<Self>, queue: QueueKey, key: Key) {
        self.state.lock().rounds.in_doubt.insert(queue.clone());
        let term = self.clone();
        self.spawn(async move {
            term.settle::<Member>(&key).await;
            let rounds = &mut term.state.lock().rounds;
            rounds.in_doubt.remove(&queue);
            rounds.spoken_for.remove(&key);
        });
    }
}

impl State {
    /// Names a server of `game` for `node`, and reserves its slot and its room.
    pub fn reserve_steered(
        &mut self,
        game: &Key,
        node: String,
        round: Option<Round>,
        random: impl Fn(usize) -> [u8; 32],
    ) -> Result<(Key, Value, u64), Refusal> {
        let key = self.free_name(game, random)?;
        let resources = Some(self.rules.template_resources(&game.namespace, &game.name)?);
        let server = new_server(
            self,
            game,
            &key.name,
            ServerSpec { node: Some(node), round, resources, ..ServerSpec::of(&game.name) },
        );
        let ticket = self.reserve(&key, &server);
        Ok((key, server, ticket))
    }

    /// A name for a server without a key.
    pub fn free_name(&self, group: &Key, random: impl Fn(usize) -> [u8; 32]) -> Result<Key, Refusal> {
        let naming =
            self.template(group).ok().and_then(|template| template.network.minigames.clone()).unwrap_or_default();
        let is_taken = |name: &str| {
            let key = group.sibling(name);
            self.servers.get(&key).is_some()
                || self.is_reserved(&key)
                || self.pods.get(&key).is_some()
                || self.tenants.get(&key).is_some()
        };
        let name =
            naming.pick(&group.name, |attempt| random(attempt).first_chunk().copied().unwrap_or_default(), is_taken)?;
        Ok(group.sibling(&name))
    }
}
