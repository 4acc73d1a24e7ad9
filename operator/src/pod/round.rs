//! What tells a minigame's pod, and the proxies, whose round it runs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::crd::Round;
use crate::state::Template;

pub const GAME_LABEL: &str = "minigame/game-type";
pub const QUEUE_LABEL: &str = "minigame/queue-id";
/// The file with the participants, and its folder.
pub const PARTICIPANTS: &str = "participants";
pub const ROUND_FOLDER: &str = "/var/run/minigame";

impl Template<'_> {
    /// The labels by which proxies find the server `name`. A warm pod has none of them.
    pub(super) fn discovery_labels(self, name: &str, round: Option<&Round>) -> BTreeMap<String, String> {
        let own = self.group.server_name_labels.iter().flatten().map(|key| (key.clone(), name.to_owned()));
        let round = round.into_iter().flat_map(|round| {
            let naming = self.network.minigames.clone().unwrap_or_default();
            [
                (naming.discovery_label, "true"),
                (naming.server_name_label, name),
                (QUEUE_LABEL.to_owned(), &round.queue_id),
            ]
        });
        own.chain(round.map(|(key, value)| (key, value.to_owned()))).collect()
    }

    /// The metadata that gives a warm pod its round.
    pub fn handover(self, name: &str, round: &Round) -> Value {
        json!({"labels": self.discovery_labels(name, Some(round)), "annotations": {super::files::annotation(PARTICIPANTS): round.participants()}})
    }
}

impl Round {
    pub(super) fn participants(&self) -> String {
        self.players.join(",")
    }
}

/// `affinity`, narrowed to one node. Terms are alternatives, so each one gets the node.
pub(super) fn steered(mut affinity: Value, node: &str) -> Value {
    let terms = &mut affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
    let narrowed = terms.as_array().cloned().unwrap_or_else(|| vec![json!({})]).into_iter().map(|mut term| {
        let own = term["matchFields"].as_array().cloned().unwrap_or_default().into_iter();
        term["matchFields"] =
            own.chain([json!({"key": "metadata.name", "operator": "In", "values": [node]})]).collect();
        term
    });
    *terms = narrowed.collect();
    affinity
}
