//! Real S3. One test runs all of it, as the server takes seconds to start.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use spawngate_worlds::sidecar::State;
use spawngate_worlds::{Access, Error, Store};

use crate::pod::{BINARY, Pod, credentials, tool};
use crate::s3::S3;
use crate::sidecar::crash_worker;
use crate::yard::{import, play, steve, tree, version_of, versions};

fn open(url: &str, endpoint: &str) -> Store {
    Store::open(url, &Access::new(endpoint, S3::ACCESS_KEY, S3::SECRET_KEY)).unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn worlds_live_in_seaweedfs() {
    let folder = tempfile::tempdir().unwrap();
    let s3 = S3::start(tool("weed"), &folder.path().join("s3"));
    crate::history::tell_a_whole_story(open("s3://worlds/a prefix/with+signs", &s3.endpoint())).await;
    failures_name_their_cause(&s3).await;
    one_of_two_racing_restores_wins(&s3).await;
    play_outlasts_an_outage_and_a_crash(&s3, folder.path()).await;
}

async fn failures_name_their_cause(s3: &S3) {
    let stranger = Store::open("s3://worlds", &Access::new(&s3.endpoint(), S3::ACCESS_KEY, "wrong")).unwrap();
    for outcome in [stranger.probe().await, steve(&stranger).history().await.map(drop)] {
        assert_eq!(outcome.unwrap_err().to_string(), "the store denies access: SignatureDoesNotMatch");
    }
    let missing = steve(&open("s3://absent", &s3.endpoint())).history().await;
    assert_eq!(missing.unwrap_err().to_string(), "the bucket does not exist");
}

async fn one_of_two_racing_restores_wins(s3: &S3) {
    let world = steve(&open("s3://worlds/race", &s3.endpoint()));
    import(&world, 1).await.and(import(&world, 2).await).unwrap();
    for _ in 0..5 {
        let seen = world.history().await.unwrap();
        let outcomes = tokio::join!(world.restore(&seen, 1), world.restore(&seen, 2));
        assert!(matches!(outcomes, (Ok(_), Err(Error::Busy(_))) | (Err(Error::Busy(_)), Ok(_))), "{outcomes:?}");
    }
    assert_eq!(versions(&world).await.len(), 7);
}

async fn play_outlasts_an_outage_and_a_crash(s3: &S3, folder: &Path) {
    let (link, world) = (s3.link(Ipv4Addr::LOCALHOST), steve(&open("s3://worlds/outage", &s3.endpoint())));
    import(&world, 1).await.unwrap();
    let pod = |name| {
        let mut pod = Pod::new(folder.join(name), "s3://worlds/outage");
        pod.env.extend(credentials(&link.endpoint()));
        pod.launch(&[BINARY, "sidecar"]);
        pod
    };
    let is_cut_off = |state| {
        move |status: &spawngate_worlds::sidecar::Status| {
            status.state == state && status.message.contains("unreachable")
        }
    };

    link.cut();
    let [mut stopped, mut pod] = ["stopped-early", "played"].map(pod);
    stopped.await_status(is_cut_off(State::Downloading));
    assert_eq!(stopped.get("/ready").unwrap().0, 503);
    assert!(stopped.process().terminate().success());
    link.restore();
    pod.await_ready();
    assert_eq!(version_of(&tree(&pod.data)), 1);

    play(&pod.data, 2);
    link.cut();
    pod.process().signal("TERM");
    let status = pod.await_status(is_cut_off(State::Uploading));
    assert!(!status.message.contains(S3::SECRET_KEY));
    crash_worker(&mut pod);
    pod.await_status(is_cut_off(State::Uploading));
    assert_eq!(versions(&world).await, [1]);
    link.delay(Duration::from_millis(5));
    link.restore();
    assert!(pod.process().terminate().success());
    assert_eq!((versions(&world).await, world.history().await.unwrap().writer), (vec![2], None));
}
