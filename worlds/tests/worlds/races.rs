//! Writers that meet.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures::future::join_all;
use spawngate_core::history::Writer;
use spawngate_worlds::{Error, Import, Session, World};

use crate::faulty::Fate;
use crate::yard::{Yard, delete, import, is_full_run, is_pack, last, play, restore, tree, version_of, versions};

/// A way to the world on which requests take any time, and a few take longer than their sender waits.
fn jittery(yard: &Yard, seed: u64) -> World {
    let ((faulty, world), mut random) = (yard.faulty(), fastrand::Rng::with_seed(seed));
    faulty.spoil(move |_, _| {
        let longest = if random.u8(..40) == 0 { 30_000 } else { 1 << random.u8(..10) };
        Fate::Slow(Duration::from_millis(random.u64(..longest)))
    });
    world
}

fn seeds(usual: u64) -> impl Iterator<Item = u64> {
    (0..if is_full_run() { 10 * usual } else { usual }).inspect(|seed| println!("seed {seed}"))
}

#[tokio::test(start_paused = true)]
async fn first_imports_that_race_lose_none_that_succeeded() {
    for seed in seeds(25) {
        let yard = Yard::with(0).await;
        let racers = [1, 2, 3].map(|number| (number, jittery(&yard, seed * 10 + number)));
        let outcomes = join_all(racers.iter().map(|(number, world)| import(world, *number))).await;
        let found = versions(&yard.world).await;
        for (number, outcome) in (1..).zip(outcomes) {
            assert!(matches!(outcome, Ok(_) | Err(Error::Busy(_))), "{outcome:?}");
            assert_eq!(found.contains(&number), outcome.is_ok());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn pods_prunes_restores_and_deletes_at_random_leave_every_generation_whole() {
    let commits = Cell::new(0);
    for seed in seeds(12) {
        let (yard, random) = (Yard::with(2).await, RefCell::new(fastrand::Rng::with_seed(seed)));
        let draw = |below| random.borrow_mut().u64(..below);
        let act = async |world: &World, name: String| match draw(10) {
            0 => delete(world).await,
            1 | 2 => world.prune(&last(1)).await.map(drop),
            3 | 4 => {
                let oldest = world.history().await?.generations.last().ok_or(Error::NoWorld)?.number;
                restore(world, oldest).await.map(drop)
            }
            5 => import(world, draw(4) + 1).await.map(drop),
            _ => {
                let site = yard.site(&name, last(2));
                let mut session = Session::open(world, &site).await?;
                assert!(session.generation() == 0 || version_of(&tree(&site.data)) > 0);
                for _ in 0..2 {
                    play(&site.data, draw(4) + 1);
                    session.snapshot(None).await?;
                    commits.set(commits.get() + 1);
                    session.sweep().await?;
                }
                Session::release(world, &site).await
            }
        };
        let actor = async |actor: u64| {
            let world = jittery(&yard, seed * 10 + actor);
            for step in 0..4 {
                tokio::time::sleep(Duration::from_millis(draw(20_000))).await;
                let outcome = act(&world, format!("pod-{actor}-{step}")).await;
                assert!(!matches!(outcome, Err(Error::Damaged(_) | Error::File { .. })), "{outcome:?}");
                versions(&Yard::on(yard.objects.fork()).world).await;
            }
        };
        join_all((0..3).map(actor)).await;
        tokio::time::sleep(Duration::from_mins(1)).await;
        versions(&yard.world).await;
        delete(&yard.world).await.unwrap();
        assert!(yard.names().await.keys().all(|name| name.starts_with(".spawngate-probe")));
    }
    assert!(commits.get() > 20);
}

#[tokio::test]
async fn a_takeover_fences_the_old_pod_even_once_its_next_entry_is_trimmed_away() {
    let yard = Yard::with(1).await;
    let (mut old, old_site) = yard.pod("old", last(1)).await;
    let (mut new, new_site) = yard.pod("new", last(1)).await;
    for number in 2..32 {
        play(&new_site.data, number);
        new.snapshot(None).await.and(new.sweep().await).unwrap();
    }
    assert!(yard.names().await.keys().filter(|name| name.contains("-log-")).count() <= 25);

    play(&old_site.data, 99);
    assert!(matches!(old.snapshot(None).await, Err(Error::Fenced)));
    assert!(matches!(Session::open(&yard.world, &old_site).await, Err(Error::Fenced)));
    Session::release(&yard.world, &old_site).await.unwrap();
    assert_eq!(yard.world.history().await.unwrap().writer, Some(Writer::Pod("new".into())));
    assert_eq!(versions(&yard.world).await, [31]);
    assert_eq!(version_of(&tree(&old_site.data)), 99);
}

#[tokio::test(start_paused = true)]
async fn a_prune_spares_the_packs_of_an_upload_that_began_after_it() {
    // Before the prune has listed the packs, and before its deletes arrive.
    for (slow_verb, skipped, outcome) in [("LIST", 2, None), ("DELETE", 0, Some(1))] {
        let (yard, mut seen) = (Yard::with(2).await, 0);
        let [(slow_prune, pruned), (slow_commit, uploaded)] = [yard.faulty(), yard.faulty()];
        let slow = |seconds| Fate::Slow(Duration::from_secs(seconds));
        slow_prune.spoil(move |_, what| {
            seen += usize::from(what.starts_with(slow_verb));
            if what.starts_with(slow_verb) && seen == skipped + 1 { slow(2) } else { Fate::Served }
        });
        let upload = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let site = yard.site("pod", last(9));
            let mut session = Session::open(&uploaded, &site).await.unwrap();
            slow_commit.spoil(move |_, what| if is_pack(what) { Fate::Served } else { slow(4) });
            play(&site.data, 1);
            session.snapshot(None).await
        };
        let retention = last(1);
        let (dropped, upload) = tokio::join!(pruned.prune(&retention), upload);
        assert_eq!((dropped.ok(), upload.unwrap().generation), (outcome, 3));
        assert_eq!(versions(&yard.world).await, [1, 2]);
        assert!(matches!(yard.world.prune(&retention).await, Err(Error::Busy(Some(Writer::Pod(_))))));
    }
}

#[tokio::test]
async fn a_writer_that_outlives_a_deletion_leaves_nothing_and_spares_the_next_world() {
    let yard = Yard::with(3).await;
    let (mut late, site) = yard.pod("late", last(1)).await;
    delete(&yard.world).await.unwrap();
    play(&site.data, 8);
    assert!(matches!(late.snapshot(None).await, Err(Error::Deleted)));
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Deleted)));
    assert_eq!(yard.names().await, [].into());

    import(&yard.world, 5).await.unwrap();
    let before = yard.names().await;
    assert!(matches!(late.snapshot(None).await, Err(Error::Deleted)));
    yard.world.finish_delete().await.unwrap();
    assert_eq!(yard.names().await, before);
}

#[tokio::test(start_paused = true)]
async fn a_pod_waits_for_an_import_and_a_long_import_renews_its_lease() {
    let yard = Yard::with(1).await;
    let (faulty, slow) = yard.faulty();
    let mut stalls = 0;
    faulty.spoil(move |_, what| {
        stalls += usize::from(what.starts_with("PUT") && is_pack(what));
        if what.starts_with("PUT") && is_pack(what) && stalls <= 4 { Fate::Late } else { Fate::Served }
    });
    let pod = async {
        tokio::time::sleep(Duration::from_secs(5)).await;
        Session::open(&yard.world, &yard.site("pod", last(1))).await.err()
    };
    let (imported, refusal) = tokio::join!(import(&slow, 2), pod);
    assert!(matches!(refusal, Some(Error::Busy(Some(Writer::Until(_))))));
    assert_eq!(imported.unwrap().generation, 2);
    assert!(faulty.seen().iter().filter(|what| what.starts_with("PUT") && what.contains("-log-")).count() > 2);
    assert_eq!(version_of(&tree(&yard.pod("pod", last(1)).await.1.data)), 2);
}

#[tokio::test]
async fn an_import_takes_a_world_from_a_pod_only_by_force() {
    let yard = Yard::with(1).await;
    let (mut pod, site) = yard.pod("pod", last(1)).await;
    assert_eq!(import(&yard.world, 2).await.unwrap_err().to_string(), "the world is held by the pod with uid pod");
    play(&site.data, 2);
    yard.world.import(&site.data, &Import { force: true, ..Import::default() }).await.unwrap();
    assert!(matches!(pod.snapshot(None).await, Err(Error::Fenced)));
    assert_eq!(versions(&yard.world).await, [2, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_never_got_its_world_does_not_take_it_from_a_younger_one() {
    let yard = Yard::with(1).await;
    let ((faulty, cut_off), site) = (yard.faulty(), yard.site("old", last(1)));
    faulty.spoil(|_, what| if is_pack(what) { Fate::Refused } else { Fate::Served });
    assert!(matches!(Session::open(&cut_off, &site).await, Err(Error::Unreachable(_))));
    yard.pod("young", last(1)).await;
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Fenced)));
}
