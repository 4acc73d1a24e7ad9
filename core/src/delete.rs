//! May this key's world be deleted for good?

use crate::answer::{Deleted, Refusal};
use crate::denial::Why;
use crate::names::server_name;
use crate::objects::Kind;
use crate::start::own_claim;
use crate::{Denial, Snapshot};

impl Snapshot {
    /// Decides a delete. A claim goes only if its labels name this very group and key.
    ///
    /// `stored` says whether the bucket has anything under the key. Unless that is known, a group that keeps its worlds
    /// there is taken to have this one.
    #[inline(never)]
    pub fn delete(
        &self,
        namespace: Option<&str>,
        group: &str,
        key: &str,
        stored: Option<bool>,
    ) -> Result<Deleted, Refusal> {
        let decide = || {
            let name = server_name(group, key).map_err(Why::Name)?;
            let (scope, found) = self.on_demand_group(namespace, group)?;
            let (server, claim) = scope.server_and_claim(&name);
            let claim = own_claim(claim, group)?;
            if claim.is_some_and(|claim| !claim.has_key) {
                return Err(Why::ClaimWithoutKey);
            }
            if let Some(Err(why)) = server.map(|server| &server.member) {
                return Err(Why::Unreadable(Kind::Server, why));
            }
            let (server, world) = (
                server.is_some_and(|server| server.is_member(group, key)),
                claim.is_some() || stored.unwrap_or(found.in_bucket),
            );
            if server || world { Ok(Deleted { name, server, world }) } else { Err(Why::WorldNotFound) }
        };
        decide().map_err(|why| {
            let denial = Denial::new(group, key, why);
            // A program may follow a suggestion, and a guess must never lead it to another world.
            denial.refusal_without_guess()
        })
    }
}
