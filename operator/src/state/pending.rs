//! Our own writes whose outcome is not known yet, and how the rules see them meanwhile.

use std::borrow::Cow;

use serde_json::{Value, json};
use spawngate_core::Kind;

use super::{Claim, State};
use crate::cluster::Key;

/// A Server that we have asked the API server to create. It holds its slot until we know the outcome.
pub(super) struct Reservation {
    pub server: Value,
    /// The uid of the ended Server whose place it takes.
    pub replaces: Option<String>,
    /// Tells it from a later reservation of the same name.
    ticket: u64,
}

impl State {
    /// From now on the rules count `server`, though it does not exist yet.
    pub fn reserve(&mut self, key: &Key, server: &Value) -> u64 {
        let ticket = fastrand::u64(..);
        let replaces = self.servers.get(key).map(|ended| ended.uid.clone());
        let server = json!({"kind": "Server", "metadata": {"name": key.name, "namespace": key.namespace}, "spec": server["spec"]});
        self.reservations.insert(key.clone(), Reservation { server, replaces, ticket });
        self.show_server_to_rules(key);
        ticket
    }

    /// The create got no answer. As a leaving member, it keeps its slot and its key is told to ask again.
    pub fn doubt_reservation(&mut self, key: &Key) {
        if let Some(reservation) = self.reservations.get_mut(key) {
            reservation.server["status"] = json!({"phase": "Terminating"});
            self.show_server_to_rules(key);
        }
    }

    pub fn unreserve(&mut self, key: &Key, ticket: u64) {
        if self.reservations.get(key).is_some_and(|reservation| reservation.ticket == ticket) {
            self.reservations.remove(key);
            self.show_server_to_rules(key);
        }
    }

    pub fn is_reserved(&self, key: &Key) -> bool {
        self.reservations.contains_key(key)
    }

    /// The ended Server whose place a reservation takes, if that is still there.
    pub fn replaced_by_reservation(&self, key: &Key) -> Option<String> {
        self.reservations
            .get(key)?
            .replaces
            .clone()
            .filter(|uid| self.servers.get(key).is_some_and(|ended| ended.uid == *uid))
    }

    pub fn reserved_in(&self, group: &Key) -> usize {
        let is_member = |(key, reserved): &(&Key, &Reservation)| {
            key.namespace == group.namespace && reserved.server["spec"]["groupRef"]["name"] == group.name
        };
        self.reservations.iter().filter(is_member).count()
    }

    /// While it is in doubt, the rules see the claim as being deleted.
    pub fn doubt_claim(&mut self, key: &Key, doubted: bool) {
        _ = if doubted { self.doubted_claims.insert(key.clone()) } else { self.doubted_claims.remove(key) };
        self.claim_changed(key);
    }

    pub fn is_doubted(&self, claim: &Key) -> bool {
        self.doubted_claims.contains(claim)
    }

    pub(super) fn server_for_rules(&self, key: &Key) -> Option<Cow<'_, str>> {
        let reserved = self.reservations.get(key).map(|reservation| reservation.server.to_string().into());
        reserved.or_else(|| Some(Cow::from(&self.servers.get(key)?.essentials)))
    }

    pub(super) fn claim_for_rules<'a>(&self, key: &Key, claim: &'a Claim) -> Option<Cow<'a, str>> {
        if !self.doubted_claims.contains(key) {
            return Some(Cow::from(&claim.essentials));
        }
        let mut claim: Value = serde_json::from_str(&claim.essentials).ok()?;
        claim["metadata"]["deletionTimestamp"] = jiff::Timestamp::now().to_string().into();
        Some(claim.to_string().into())
    }

    pub(super) fn show_server_to_rules(&mut self, key: &Key) {
        let server = self.server_for_rules(key).map(Cow::into_owned);
        self.rules.update(Kind::Server, &key.namespace, &key.name, server.as_deref());
        self.promise_room(key);
    }
}
