//! The calls that read or change a world in the bucket.

use spawngate_core::answer::Refusal;
use spawngate_core::api::WorldInfo;
use spawngate_core::history::{History, HistoryCall, RestorePoints, Restored, Standing, check_store};
use spawngate_core::{Code, Reason};
use spawngate_worlds::World;

use crate::bucket::{BRIEF, Bucket, LONG};
use crate::cluster::Key;
use crate::term::Term;
use crate::time;

impl Term {
    pub async fn restore_points(&self, call: &HistoryCall) -> Result<RestorePoints, Refusal> {
        // Read first: an upload that ends meanwhile is then either listed, or said to be settling.
        let (standing, bucket, world) = self.standing(call)?;
        self.history(bucket, &world, LONG).await?.points(standing, time::now())
    }

    pub async fn restore(&self, call: &HistoryCall) -> Result<Restored, Refusal> {
        let generation = call
            .generation
            .ok_or_else(|| Refusal::new(Code::BadRequest, "the request has no generation".to_owned()))?;
        let _name = self.lock(&member_of(call)).await;
        let (standing, bucket, world) = self.standing(call)?;
        let history = match self.history(bucket, &world, LONG).await {
            // A running member is refused whatever the bucket holds.
            Err(refusal) if refusal.reason == Reason::Unavailable && standing == Standing::Running => {
                History::default()
            }
            history => history?,
        };
        if let Some(repeat) = history.restore(standing, generation, time::now())? {
            return Ok(repeat);
        }
        let made = bucket.within(LONG, world.restore(&history, generation)).await?;
        let message =
            format!("the world of key {} is back at generation {generation}, as generation {}", call.key, made.number);
        self.tell_of_group(&member_of(call).sibling(&call.group), "WorldRestored", &message);
        Ok(Restored { generation: made.number, restored_from: generation })
    }

    fn standing(&self, call: &HistoryCall) -> Result<(Standing, &Bucket, World), Refusal> {
        let (state, key, bucket) = (self.state.lock(), member_of(call), self.replica.bucket.as_ref());
        let has_uploader = state.pods.get(&key).is_some_and(|pod| pod.has_uploader);
        let standing = state.rules.standing(call, bucket.is_some(), has_uploader)?;
        let bucket = bucket.ok_or_else(crate::door::no_leader)?;
        Ok((standing, bucket, bucket.world(&key.sibling(&call.group), &call.key)?))
    }

    /// A deletion that we have begun counts, even if its mark has not reached the world's log.
    async fn history(&self, bucket: &Bucket, world: &World, limit: std::time::Duration) -> Result<History, Refusal> {
        if self.state.lock().doomed.contains(world.id()) {
            return Ok(History { deleting: true, ..History::default() });
        }
        bucket.within(limit, world.history()).await
    }

    /// Whether the bucket must be asked before `server` gets a world.
    pub(super) fn needs_history(&self, server: &Key, group: &str) -> Result<bool, Refusal> {
        self.state.lock().rules.needs_history(&server.namespace, group, &server.name, self.replica.bucket.is_some())
    }

    /// Refuses a start that would not find the key's world where the bucket has it.
    pub async fn check_history(&self, group: &Key, key: &str) -> Result<(), Refusal> {
        let Some(bucket) = &self.replica.bucket else { return Ok(()) };
        let history = self.history(bucket, &bucket.world(group, key)?, BRIEF).await?;
        history.check_start(self.is_in_bucket(group), time::now())
    }

    pub(super) fn is_in_bucket(&self, group: &Key) -> bool {
        self.state.lock().group_spec(group).is_some_and(|spec| spec.in_bucket().is_some())
    }

    /// Whether a delete has anything to remove from the bucket. A group on claims may have had its worlds there.
    pub(super) async fn is_stored(&self, group: &Key, key: &str) -> Result<bool, Refusal> {
        check_store(self.is_in_bucket(group), self.replica.bucket.is_some())?;
        let Some(bucket) = &self.replica.bucket else { return Ok(false) };
        Ok(self.history(bucket, &bucket.world(group, key)?, BRIEF).await?.exists())
    }

    /// From here on nobody writes the world, and the keeper removes it once its pod is gone.
    pub(super) async fn doom(&self, group: &Key, key: &str) -> Result<(), Refusal> {
        let Some(bucket) = &self.replica.bucket else { return Ok(()) };
        let world = bucket.world(group, key)?;
        self.state.lock().doomed.insert(world.id().clone());
        let begun = bucket.within(BRIEF, world.begin_delete()).await;
        self.deletions.notify_one();
        begun
    }

    /// The worlds in the bucket, of the groups that `wanted` takes.
    pub async fn stored_worlds(
        &self,
        namespace: Option<&str>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<WorldInfo>, Refusal> {
        let (Some(bucket), mut worlds) = (&self.replica.bucket, Vec::new()) else { return Ok(Vec::new()) };
        let groups: Vec<_> = self.state.lock().groups.within(namespace).map(|(key, _)| key.clone()).collect();
        for group in groups.into_iter().filter(|group| wanted(&group.name) && self.is_in_bucket(group)) {
            for key in bucket.within(LONG, bucket.store.keys(&group.namespace, &group.name)).await? {
                let deleting = self.state.lock().doomed.contains(bucket.world(&group, &key)?.id());
                let (Key { namespace, name }, group) =
                    (Key::member(&group.namespace, &group.name, &key), group.name.clone());
                worlds.push(WorldInfo { namespace, name, group, key, size: None, last_start: None, deleting });
            }
        }
        Ok(worlds)
    }
}

fn member_of(call: &HistoryCall) -> Key {
    Key::member(call.namespace.as_deref().unwrap_or_default(), &call.group, &call.key)
}
