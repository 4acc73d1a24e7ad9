//! Every request of each operation is spoiled in turn, in each way.

use std::sync::Arc;

use spawngate_worlds::{Error, Session, World};
use tokio::sync::Notify;

use crate::faulty::{Fate, Faulty};
use crate::yard::{Yard, delete, import, last, play, restore, tree, version_of, versions};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// This request only.
    Once(Fate),
    /// This request, and then the store is down.
    Outage(Fate),
    /// The writer dies with this request on its way.
    Kill(Fate),
}

const FAULTS: [Fault; 8] = [
    Fault::Once(Fate::Refused),
    Fault::Once(Fate::Unanswered),
    Fault::Once(Fate::Late),
    Fault::Outage(Fate::Refused),
    Fault::Outage(Fate::Unanswered),
    Fault::Outage(Fate::Late),
    Fault::Kill(Fate::Unanswered),
    Fault::Kill(Fate::Late),
];

struct Trial {
    yard: Yard,
    faulty: Faulty,
    world: World,
    fault: Fault,
    at: usize,
    /// Whether late requests arrive before the operation is done again, or after.
    is_prompt: bool,
}

impl Trial {
    /// Whether the operation succeeded. `None` if it had ended before the request that was to be spoiled.
    async fn spoil<T>(&self, operation: impl Future<Output = Result<T, Error>>) -> Option<bool> {
        let (fault, at, killed) = (self.fault, self.at, Arc::new(Notify::new()));
        let kill = killed.clone();
        self.faulty.spoil(move |number, _| match fault {
            Fault::Kill(fate) if number >= at => {
                kill.notify_one();
                fate
            }
            Fault::Once(fate) | Fault::Outage(fate) if number == at => fate,
            Fault::Outage(_) if number > at => Fate::Refused,
            _ => Fate::Served,
        });
        let outcome = tokio::select! {
            outcome = operation => outcome.map(drop),
            () = killed.notified() => Err(Error::Unreachable("killed".into())),
        };
        let was_reached = self.faulty.seen().len() > at;
        self.faulty.mend();
        if self.is_prompt {
            versions(&self.yard.world).await;
            self.faulty.deliver().await;
        }
        assert!(outcome.is_ok() || was_reached && !matches!(fault, Fault::Once(_)), "{outcome:?}");
        was_reached.then_some(outcome.is_ok())
    }

    /// The world holds one of these lists of versions, and the second if the operation succeeded.
    async fn expect(&self, succeeded: bool, before: &[u64], after: &[u64]) {
        let found = versions(&self.yard.world).await;
        assert!(found == after || !succeeded && found == before, "{found:?}");
    }

    async fn expect_at_last(&self, wanted: &[u64]) {
        self.faulty.deliver().await;
        assert_eq!(versions(&self.yard.world).await, wanted);
    }
}

async fn each_fault(generations: u64, scenario: impl AsyncFn(&Trial) -> Option<()>) {
    let start = Yard::with(generations).await;
    for fault in FAULTS {
        let is_late = matches!(fault, Fault::Outage(Fate::Late) | Fault::Kill(Fate::Late));
        for is_prompt in [false].into_iter().chain(is_late.then_some(true)) {
            for at in 0.. {
                println!("{fault:?} at request {at}, prompt: {is_prompt}");
                let yard = Yard::on(start.objects.fork());
                let (faulty, world) = yard.faulty();
                if scenario(&Trial { yard, faulty, world, fault, at, is_prompt }).await.is_none() {
                    assert!(at >= 4, "the operation made only {at} requests");
                    break;
                }
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_appears_whole_or_not_at_all_and_the_play_arrives_in_the_end() {
    each_fault(2, async |trial| {
        let site = trial.yard.site("pod", last(1));
        let mut session = Session::open(&trial.world, &site).await.unwrap();
        play(&site.data, 7);
        let succeeded = trial.spoil(async { session.snapshot(None).await.and(session.sweep().await) }).await?;
        trial.expect(succeeded, &[2, 1], &[7]).await;

        if matches!(trial.fault, Fault::Kill(_)) {
            session = Session::open(&trial.world, &site).await.unwrap();
        }
        // It has chunks of the generation that the doubtful commit drops.
        play(&site.data, 3);
        session.snapshot(None).await.and(session.sweep().await).unwrap();
        trial.expect_at_last(&[3]).await;
        Some(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_first_import_appears_whole_or_not_at_all_and_leaves_nothing_after_a_delete() {
    each_fault(0, async |trial| {
        let succeeded = trial.spoil(import(&trial.world, 1)).await?;
        trial.expect(succeeded, &[], &[1]).await;
        delete(&trial.world).await.unwrap();
        assert!(trial.yard.names().await.keys().all(|name| name.starts_with(".spawngate-probe")));
        import(&trial.world, 5).await.unwrap();
        trial.expect_at_last(&[5]).await;
        Some(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_failed_download_never_becomes_the_world() {
    each_fault(2, async |trial| {
        let site = trial.yard.site("pod", last(1));
        trial.spoil(Session::open(&trial.world, &site)).await?;
        let mut session = Session::open(&trial.world, &site).await.unwrap();
        trial.faulty.deliver().await;
        assert_eq!(version_of(&tree(&site.data)), 2);
        assert_eq!(session.snapshot(None).await.unwrap().generation, 2);
        Some(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_restore_happens_once_or_not_at_all() {
    each_fault(2, async |trial| {
        let succeeded = trial.spoil(restore(&trial.world, 1)).await?;
        trial.expect(succeeded, &[2, 1], &[1, 2, 1]).await;
        if trial.world.history().await.unwrap().generations[0].restored_from.is_none() {
            restore(&trial.world, 1).await.unwrap();
        }
        trial.expect_at_last(&[1, 2, 1]).await;
        Some(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_prune_never_takes_what_a_listed_generation_needs() {
    each_fault(3, async |trial| {
        let succeeded = trial.spoil(trial.world.prune(&last(1))).await?;
        trial.expect(succeeded, &[3, 2, 1], &[3]).await;
        trial.world.prune(&last(1)).await.unwrap();
        import(&trial.world, 1).await.unwrap();
        trial.expect_at_last(&[1, 3]).await;
        Some(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_delete_removes_everything_and_never_harms_the_next_world() {
    each_fault(1, async |trial| {
        let succeeded = trial.spoil(delete(&trial.world)).await?;
        trial.expect(succeeded, &[1], &[]).await;
        let sweep = async || {
            for world in trial.faulty.store().deletions().await.unwrap() {
                world.finish_delete().await.unwrap();
            }
        };
        sweep().await;
        if versions(&trial.world).await == [1] {
            delete(&trial.world).await.unwrap();
        }
        assert_eq!(trial.yard.names().await, [].into());

        import(&trial.world, 5).await.unwrap();
        trial.faulty.deliver().await;
        sweep().await;
        trial.expect_at_last(&[5]).await;
        Some(())
    })
    .await;
}
