//! What the operator calls.

use spawngate_core::history::{History, Writer};
use spawngate_worlds::{Access, Error, Session, Store};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpListener;

use crate::faulty::Fate;
use crate::yard::{Yard, delete, import, is_pack, last, play, restore, steve, tree, versions};

/// The same story for each kind of store, with futures that the operator can spawn.
pub async fn tell_a_whole_story(store: Store) {
    let story = tokio::spawn(async move {
        let world = steve(&store);
        store.probe().await.unwrap();
        assert_eq!(world.history().await.unwrap(), History::default());
        for number in 1..=3 {
            assert_eq!(import(&world, number).await.unwrap().generation, number.cast_signed());
        }
        import(&store.world("minecraft", "private", "steve-2").unwrap(), 9).await.unwrap();
        assert_eq!(store.keys("minecraft", "private").await.unwrap(), ["steve", "steve-2"]);
        assert_eq!(restore(&world, 1).await.unwrap(), 4);
        assert_eq!(world.prune(&last(1)).await.unwrap(), 2);
        assert_eq!(versions(&world).await, [1, 3]);

        world.begin_delete().await.unwrap();
        assert_eq!(world.history().await.unwrap(), History { deleting: true, ..History::default() });
        assert!(matches!(import(&world, 1).await, Err(Error::Deleted)));
        let deletions = store.deletions().await.unwrap();
        assert_eq!(
            deletions.iter().map(|world| world.id().to_string()).collect::<Vec<_>>(),
            ["minecraft/private/steve"]
        );
        for _ in 0..2 {
            deletions[0].finish_delete().await.unwrap();
        }
        assert!(store.deletions().await.unwrap().is_empty());
        assert_eq!(world.history().await.unwrap(), History::default());
        let neighbour = store.world_at("minecraft/private/steve-2").unwrap();
        assert_eq!(versions(&neighbour).await, [9]);
        delete(&neighbour).await.unwrap();
    });
    story.await.unwrap();
}

#[tokio::test]
async fn a_folder_is_a_store() {
    let folder = tempfile::tempdir().unwrap();
    tell_a_whole_story(Store::open(folder.path().to_str().unwrap(), &Access::default()).unwrap()).await;
    assert_eq!(tree(folder.path()), [].into());
}

#[tokio::test]
async fn a_history_takes_two_requests_and_a_restore_writes_one_entry() {
    let yard = Yard::with(0).await;
    let (faulty, world) = yard.faulty();
    world.history().await.unwrap();
    assert_eq!(faulty.seen().len(), 1);

    for number in 1..=14 {
        import(&yard.world, number).await.unwrap();
    }
    faulty.mend();
    let seen = world.history().await.unwrap();
    assert_eq!((seen.generations.len(), faulty.seen().len()), (14, 2));
    faulty.mend();
    let restored = world.restore(&seen, 3).await.unwrap();
    assert_eq!((restored.number, restored.restored_from), (15, Some(3)));
    assert!(!faulty.seen().iter().any(|what| is_pack(what)));
    assert_eq!(faulty.seen().iter().filter(|what| what.starts_with("PUT")).count(), 1);
    assert!(matches!(world.restore(&seen, 3).await, Err(Error::Busy(None))));
    assert!(matches!(restore(&world, 99).await, Err(Error::NoGeneration(99))));
}

#[tokio::test]
async fn a_restore_fences_a_leftover_lease_and_pins_what_it_replaced_until_the_next_commit() {
    let yard = Yard::with(3).await;
    let (mut dead, site) = yard.pod("dead", last(9)).await;
    assert_eq!(yard.world.history().await.unwrap().writer, Some(Writer::Pod("dead".into())));
    restore(&yard.world, 1).await.and(restore(&yard.world, 2).await).unwrap();
    assert_eq!(yard.world.history().await.unwrap().writer, None);
    play(&site.data, 8);
    assert!(matches!(dead.snapshot(None).await, Err(Error::Fenced)));

    yard.world.prune(&last(1)).await.unwrap();
    assert_eq!(versions(&yard.world).await, [2, 1, 3]);
    let (mut next, site) = yard.pod("next", last(1)).await;
    play(&site.data, 9);
    next.snapshot(None).await.and(next.sweep().await).unwrap();
    assert_eq!(versions(&yard.world).await, [9]);
    assert!(yard.packs().await.values().sum::<u64>() < 220_000);
}

#[tokio::test]
async fn a_pod_takes_back_its_released_lease_only_if_nobody_wrote_since() {
    let yard = Yard::with(2).await;
    let (_, site) = yard.pod("pod", last(9)).await;
    Session::release(&yard.world, &site).await.unwrap();
    play(&site.data, 3);
    Session::open(&yard.world, &site).await.unwrap().snapshot(None).await.unwrap();
    Session::release(&yard.world, &site).await.unwrap();
    restore(&yard.world, 1).await.unwrap();
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Fenced)));
    assert_eq!(versions(&yard.world).await, [1, 3, 2, 1]);
}

#[tokio::test]
async fn a_deletion_shuts_out_a_pod_that_had_not_made_its_world_yet() {
    let yard = Yard::with(0).await;
    let site = yard.site("pod", last(1));
    yard.world.begin_delete().await.unwrap();
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Deleted)));
    yard.world.finish_delete().await.unwrap();
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Deleted)));
    assert_eq!(yard.names().await, [].into());
}

#[tokio::test(start_paused = true)]
async fn a_store_without_create_if_absent_is_told_from_one_that_is_down() {
    let yard = Yard::with(0).await;
    let (faulty, world) = yard.faulty();
    faulty.spoil(|_, _| Fate::Unconditional);
    assert!(matches!(faulty.store().probe().await, Err(Error::Unfit)));
    assert!(matches!(import(&world, 1).await, Err(Error::Unfit)));
    assert!(matches!(Session::open(&world, &yard.site("pod", last(1))).await, Err(Error::Unfit)));
    assert_eq!(yard.names().await, [].into());
    for fate in [Fate::Refused, Fate::Late] {
        faulty.spoil(move |_, _| fate);
        assert!(matches!(faulty.store().probe().await, Err(Error::Unreachable(_))));
    }
}

#[test]
fn a_bad_setting_or_name_is_refused_with_its_cause() {
    let access = |endpoint| Access::new(endpoint, "key", "hunter2");
    let good = access("http://127.0.0.1:1");
    let cases = [
        ("s3://worlds", Access::default(), "needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ("s3://worlds", access("127.0.0.1:1"), "AWS_ENDPOINT_URL must be like"),
        ("s3://worlds", access("http://127.0.0.1:99999"), "AWS_ENDPOINT_URL must be like"),
        ("s3://worlds", access("http://me:hunter2@127.0.0.1:1"), "without a user"),
        ("s3://worlds", Access::new("http://127.0.0.1:1", "two\nlines", "hunter2"), "AWS_ACCESS_KEY_ID has a space"),
        ("s3:///prefix", good.clone(), "has no bucket's name"),
        ("s3://worlds/a/../b", good.clone(), "in its prefix"),
        ("https://127.0.0.1/worlds", good.clone(), "an endpoint goes in AWS_ENDPOINT_URL"),
        ("/no/such/folder", good.clone(), "is not a folder that exists"),
    ];
    for (url, access, cause) in cases {
        let message = Store::open(url, &access).unwrap_err().to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
    let store = Store::open("s3://worlds/prefix/", &good).unwrap();
    assert!(!format!("{good:?} {store:?}").contains("hunter2"));
    for id in ["a/b", "a/b/c/d", "../b/c", "a/../c", "a/b/..", "a/b/", "a/b/Steve", ".spawngate-deleting/b/c"] {
        assert!(matches!(store.world_at(id), Err(Error::Invalid(_))), "{id}");
    }
}

#[tokio::test]
async fn only_the_code_of_an_error_from_the_store_is_passed_on() {
    let cases = [
        (501, "NotImplemented", "the store is unfit for worlds: it does not support create-if-absent (If-None-Match)"),
        (403, "InvalidToken", "the store denies access: InvalidToken"),
        (503, "SlowDown", "the store is unreachable: SlowDown"),
    ];
    for (status, code, message) in cases {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let access = Access::new(&format!("http://{}", listener.local_addr().unwrap()), "key", "secret");
        let body = format!("<Error><Code>{code}</Code><Token>hunter2</Token></Error>");
        let answer =
            format!("HTTP/1.1 {status} No\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        let server = tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                _ = stream.read(&mut [0; 4096]).await.and(stream.write_all(answer.as_bytes()).await);
                _ = stream.read_to_end(&mut Vec::new()).await;
            }
        });
        assert_eq!(Store::open("s3://worlds", &access).unwrap().probe().await.unwrap_err().to_string(), message);
        server.abort();
    }
}
