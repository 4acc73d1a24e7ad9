//! The minigames' part of the state: who has which round, what is warm, and how much room is left.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Deserialize as _;
use spawngate_core::admission::ceiling;
use spawngate_core::capacity::{Ledger, Load, Need, Room};
use spawngate_core::minigame::{Line, Supply, Warm};

use super::{Member, State};
use crate::cluster::Key;
use crate::crd::ServerSpec;
use crate::settings::Settings;

/// A game, and the id of one of its queues.
pub type QueueKey = (Key, String);

#[derive(Default)]
pub struct Rounds {
    pub ledger: Ledger,
    pub line: Line<Key>,
    /// Each queue's Server.
    pub servers: HashMap<QueueKey, Key>,
    /// The queues whose write got no answer, and may still land.
    pub in_doubt: HashSet<QueueKey>,
    /// The warm servers that are about to be taken or stopped.
    pub spoken_for: HashSet<Key>,
    warm: BTreeSet<Key>,
}

impl Key {
    /// A pod, as the ledger knows it.
    pub fn path(&self) -> String {
        [&*self.namespace, &*self.name].join("/")
    }

    pub fn from_path(path: &str) -> Self {
        path.split_once('/').map(|(namespace, name)| Self::new(namespace, name)).unwrap_or_default()
    }
}

impl Member {
    pub fn is_warm(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.node.is_some() && spec.round.is_none())
    }

    fn queue(&self, key: &Key) -> Option<QueueKey> {
        Some((key.sibling(&self.parent), self.round()?.queue_id.clone()))
    }
}

impl State {
    pub(super) fn index_round(&mut self, key: &Key, before: Option<&Member>, after: Option<&Member>) {
        let rounds = &mut self.rounds;
        if let Some(queue) =
            before.and_then(|member| member.queue(key)).filter(|queue| rounds.servers.get(queue) == Some(key))
        {
            rounds.servers.remove(&queue);
        }
        rounds.servers.extend(after.and_then(|member| Some((member.queue(key)?, key.clone()))));
        let is_warm = after.is_some_and(|member| member.is_warm() && !member.deleting && member.phase().is_live());
        _ = if is_warm { rounds.warm.insert(key.clone()) } else { rounds.warm.remove(key) };
    }

    /// Counts a steered server's room from its reservation until it is on its way out.
    pub(super) fn promise_room(&mut self, key: &Key) {
        let share =
            |spec: &ServerSpec| Some((spec.node.clone()?, Load::of_game(&spec.resources.clone().unwrap_or_default())));
        let share = match self.reservations.get(key).map(|reservation| &reservation.server["spec"]) {
            Some(spec) if spec["node"].is_null() => None,
            Some(spec) => ServerSpec::deserialize(spec).ok().as_ref().and_then(share),
            None => self
                .servers
                .get(key)
                .filter(|member| member.phase().is_live())
                .and_then(|member| share(member.spec.as_ref().ok()?)),
        };
        self.rounds.ledger.promise(&key.path(), share);
    }

    fn free_warm(&self) -> impl Iterator<Item = &Key> {
        self.rounds.warm.iter().filter(|key| !self.rounds.spoken_for.contains(key))
    }

    /// A game's warm servers that nobody has spoken for.
    pub fn pool(&self, game: &Key) -> Vec<(&Key, Warm)> {
        let hash = std::cell::LazyCell::new(|| self.template(game).ok().map(super::Template::pod_hash));
        let warm = |key| {
            let member =
                self.servers.get(key).filter(|member| key.namespace == game.namespace && member.parent == game.name)?;
            Some((key, Warm { phase: member.phase(), outdated: member.spec.as_ref().ok()?.pod_hash != *hash }))
        };
        self.free_warm().filter_map(|key: &Key| warm(key)).collect()
    }

    /// A game that cannot run has nothing to offer.
    pub fn supply(&self, game: &Key) -> Supply {
        let Some((template, resources)) =
            self.template(game).ok().zip(self.rules.template_resources(&game.namespace, &game.name).ok())
        else {
            return Supply::default();
        };
        let ceiling = ceiling(template.group.scaling, template.group.max_instances);
        Supply {
            need: Need { load: Load::of_game(&resources), constraints: template.constraints() },
            warm: self.pool(game).iter().filter(|(_, warm)| warm.merit().is_some()).count(),
            below_ceiling: ceiling.saturating_sub(self.rules.members(&game.namespace, &game.name)),
        }
    }

    /// The warm pods, as the ledger knows them.
    pub fn yielding_pods(&self) -> Vec<String> {
        self.free_warm().map(Key::path).collect()
    }

    /// A server would be stopped at once on a node that is leaving, even if it tolerates the taint.
    pub fn room<'a>(&'a self, settings: &'a Settings, yielding: &'a [String]) -> Room<'a> {
        let nodes = self.nodes.within(None).filter(|(_, node)| !node.is_leaving(&settings.drain_taints));
        let nodes = nodes.map(|(key, node)| (&*key.name, &**node));
        self.rounds.ledger.room(nodes, settings.capacity_buffer, yielding.iter().map(String::as_str))
    }
}
