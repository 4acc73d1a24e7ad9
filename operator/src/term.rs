//! One spell as the leader. Its state is built from a fresh list, and ends with it.

use std::hash::{BuildHasher as _, RandomState};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use spawngate_core::lifecycle::Millis;
use tokio::sync::{self, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Cluster, Error, Key, Write};
use crate::events::Events;
use crate::fence::Fence;
use crate::replica::{Replica, Role};
use crate::state::{Cached, Origin, QueueKey, State};
use crate::{feed, keeper, pubsub, queue, reconcile, time};

/// Enough that two names at work seldom share one.
const NAME_LOCKS: usize = 16_384;

pub struct Term {
    pub replica: Arc<Replica>,
    pub cluster: Cluster,
    pub fence: Arc<Fence>,
    pub state: Mutex<State>,
    pub events: Events,
    pub ended: CancellationToken,
    pub began_at: Millis,
    pub census: Census,
    /// Wakes the keeper.
    pub deletions: sync::Notify,
    names: Vec<sync::Mutex<()>>,
    /// Taken before a name's lock, never after.
    queues: Vec<sync::Mutex<()>>,
    hasher: RandomState,
}

/// Only minigames need every pod of the cluster, so those are not listed before there is one.
#[derive(Default)]
pub struct Census {
    pub wanted: CancellationToken,
    pub done: CancellationToken,
}

impl Term {
    /// It returns only if one of its tasks has died.
    pub async fn run(replica: Arc<Replica>, fence: Arc<Fence>, wait: Duration, role: watch::Sender<Role>) {
        // Only then does a list show all that the last leader did.
        tokio::time::sleep(wait).await;
        let cluster = replica.cluster.fenced(fence.clone());
        let (queue, work) = queue::new();
        let (events, recorder) = Events::new(cluster.clone());
        let term = Arc::new(Self {
            state: Mutex::new(State::new(queue, replica.settings.worlds_secret.clone())),
            names: (0..NAME_LOCKS).map(|_| sync::Mutex::new(())).collect(),
            queues: (0..NAME_LOCKS).map(|_| sync::Mutex::new(())).collect(),
            began_at: time::now(),
            census: Census::default(),
            deletions: sync::Notify::new(),
            hasher: RandomState::new(),
            ended: CancellationToken::new(),
            replica,
            cluster,
            fence,
            events,
        });
        let _end = term.ended.clone().drop_guard();
        let mut tasks = JoinSet::new();
        tasks.spawn(recorder);
        feed::start(&term, &mut tasks).await;
        role.send_replace(Role::Leader(term.clone()));
        tracing::info!("leading");
        tasks.spawn(keeper::run(term.clone()));
        if let Some(client) = term.replica.redis.clone() {
            tasks.spawn(pubsub::serve(term.clone(), client));
        }
        tasks.spawn(work.run(move |task| reconcile::run(term.clone(), task)));
        tasks.join_next().await;
    }

    /// Whatever decides and writes for one server's name holds this, so each sees all that the one before it did.
    pub async fn lock(&self, server: &Key) -> sync::MutexGuard<'_, ()> {
        self.names[self.stripe(server)].lock().await
    }

    /// Repeats of one round's start wait for each other.
    pub async fn lock_queue(&self, queue: &QueueKey) -> sync::MutexGuard<'_, ()> {
        self.queues[self.stripe(queue)].lock().await
    }

    fn stripe(&self, name: impl std::hash::Hash) -> usize {
        usize::try_from(self.hasher.hash_one(name) % NAME_LOCKS as u64).unwrap_or(0)
    }

    /// Runs `task` until it or the term ends.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> tokio::task::JoinHandle<Option<()>> {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(task))
    }

    /// Writes, and puts the outcome in the state at once: no decision waits for the watch to tell of our own work.
    pub async fn write<T: Cached>(&self, key: &Key, write: Write) -> Result<(), Error> {
        match self.cluster.write(T::RESOURCE, key, write).await {
            Ok(object) if object.metadata.uid.is_some() => self.state.lock().apply::<T>(object, Origin::Call),
            Ok(_) => self.state.lock().forget::<T>(key),
            Err(error) => {
                // Each of these can mean that the object is not as we thought.
                if [404, 409, 422].into_iter().any(|code| error.is_status(code)) {
                    self.refresh::<T>(key).await?;
                }
                return Err(error);
            }
        }
        Ok(())
    }

    /// Deletes the object with this uid. It is no error if that is gone already.
    pub async fn delete<T: Cached>(&self, key: &Key, uid: &str) -> Result<(), Error> {
        self.delete_within::<T>(key, uid, None).await
    }

    /// The same, with these seconds of grace in the place of its own.
    pub async fn delete_within<T: Cached>(&self, key: &Key, uid: &str, grace: Option<u32>) -> Result<(), Error> {
        match self.write::<T>(key, Write::Delete(uid.to_owned(), grace)).await {
            Err(error) if error.is_status(404) || error.is_status(409) => Ok(()),
            outcome => outcome,
        }
    }

    /// Reads the object from the API server itself.
    pub async fn refresh<T: Cached>(&self, key: &Key) -> Result<(), Error> {
        let known = self.state.lock().version::<T>(key);
        let object = self.cluster.get(T::RESOURCE, key).await?;
        let mut state = self.state.lock();
        match object {
            Some(object) => state.apply::<T>(object, Origin::Call),
            None if state.version::<T>(key) == known => state.forget::<T>(key),
            None => {}
        }
        Ok(())
    }

    /// Waits until a write that got no answer can no longer land, and reads what came of it.
    pub async fn settle<T: Cached>(&self, key: &Key) {
        tokio::time::sleep(self.replica.settings.settle_time()).await;
        while self.refresh::<T>(key).await.is_err() {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}
