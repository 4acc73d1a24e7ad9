//! The binary, with a folder as its store.

use std::io::{Read as _, Write as _};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use spawngate_core::history::Writer;
use spawngate_worlds::sidecar::State;
use spawngate_worlds::{Access, Import, Store, World};
use tempfile::TempDir;

use crate::files::make_pipe;
use crate::pod::{BINARY, Pod, until};
use crate::yard::{delete, export, import, noise, play, restore, steve, tree, version, version_of, versions, write};

/// A user, mounts and processes of its own. When its first process ends, all do.
const CONTAINED: [&str; 7] = ["unshare", "--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "--"];

struct Node {
    folder: TempDir,
    world: World,
}

impl Node {
    async fn with(generations: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("store")).unwrap();
        let world = steve(&Store::open(folder.path().join("store").to_str().unwrap(), &Access::default()).unwrap());
        for number in 1..=generations {
            import(&world, number).await.unwrap();
        }
        Self { folder, world }
    }

    fn pod(&self, uid: &str) -> Pod {
        let mut pod = Pod::new(self.folder.path().join(uid), self.folder.path().join("store").to_str().unwrap());
        pod.env.insert("SPAWNGATE_KEEP", "world".into());
        pod
    }

    fn started(&self, uid: &str) -> Pod {
        let mut pod = self.pod(uid);
        pod.start();
        pod
    }
}

fn signal_worker(pod: &mut Pod, signal: Signal) {
    let worker = pod.worker();
    kill_process(Pid::from_raw(worker.cast_signed()).unwrap(), signal).unwrap();
    until("another worker", || (pod.worker() != worker).then_some(()));
}

pub fn crash_worker(pod: &mut Pod) {
    signal_worker(pod, Signal::KILL);
}

#[tokio::test]
async fn play_survives_a_stop_and_a_start_and_a_restore_brings_back_the_past() {
    let node = Node::with(0).await;
    let mut pod = node.pod("first");
    pod.env.insert("SPAWNGATE_RETENTION", r#"{"last":2}"#.into());
    pod.start();
    assert!(pod.data.join(".spawnery-worldsync/ready").exists());
    assert_eq!(pod.get("/status").unwrap().1, "{\"state\":\"running\",\"message\":\"\",\"generation\":0}\n");
    assert_eq!(pod.get("/").unwrap().0, 404);
    assert!(pod.snapshot().starts_with("failed  found no file"));
    for number in 1..=2 {
        play(&pod.data, number);
        assert_eq!(pod.snapshot(), "");
    }
    play(&pod.data, 3);
    write(&pod.data, "server.jar", "not kept");
    assert!(pod.process().terminate().success());
    assert_eq!((versions(&node.world).await, node.world.history().await.unwrap().writer), (vec![3, 2], None));

    let mut pod = node.started("second");
    assert_eq!(version_of(&tree(&pod.data)), 3);
    assert!(pod.process().terminate().success());
    assert_eq!(restore(&node.world, 2).await.unwrap(), 4);
    assert_eq!(version_of(&tree(&node.started("third").data)), 2);
}

#[tokio::test]
async fn no_restart_downloads_over_a_live_world() {
    let node = Node::with(1).await;
    let mut pod = node.started("pod");
    let restarts: [fn(&mut Pod); 4] = [
        crash_worker,
        |pod| signal_worker(pod, Signal::TERM),
        Pod::start,
        |pod| {
            assert!(pod.process().terminate().success());
            pod.start();
        },
    ];
    for (number, restart) in (2..).zip(restarts) {
        play(&pod.data, number);
        restart(&mut pod);
        assert_eq!(pod.snapshot(), "");
        assert_eq!(version_of(&tree(&pod.data)), number);
    }
    play(&pod.data, 9);
    assert!(pod.process().terminate().success());
    assert_eq!(versions(&node.world).await, [9]);
}

#[tokio::test]
async fn a_fenced_sidecar_says_so_and_one_whose_world_is_deleted_ends_well() {
    let node = Node::with(1).await;
    let [mut old, mut new] = ["old", "new"].map(|uid| node.started(uid));
    play(&old.data, 7);
    old.snapshot();
    old.await_status(|status| status.state == State::Fenced);
    assert!(old.snapshot().contains("another writer"));
    assert_eq!(old.process().terminate().code(), Some(3));
    assert_eq!(node.world.history().await.unwrap().writer, Some(Writer::Pod("new".into())));

    delete(&node.world).await.unwrap();
    play(&new.data, 8);
    assert!(new.process().terminate().success());
    assert_eq!(tree(&node.folder.path().join("store")), [].into());
}

#[tokio::test]
async fn a_world_in_spawnerys_layout_keeps_the_game_from_starting() {
    let node = Node::with(0).await;
    write(node.folder.path(), "store/minecraft/private/steve/manifest.json", "{}");
    let mut pod = node.pod("pod");
    pod.launch(&[BINARY, "sidecar"]);
    pod.await_status(|status| status.message.contains("spawngate world import"));
    assert_eq!(pod.get("/ready").unwrap().0, 503);
    play(&pod.data, 1);
    assert!(pod.process().terminate().success());
    assert_eq!(tree(&node.folder.path().join("store")).len(), 1);
}

#[tokio::test]
async fn what_the_game_does_to_the_control_files_reaches_nothing_outside() {
    let node = Node::with(1).await;
    let mut pod = node.started("pod");
    let (control, outside) = (pod.data.join(".spawnery-worldsync"), node.folder.path().join("outside"));
    write(&outside, "file", "untouched");
    symlink(outside.join("file"), control.join("snapshot.done")).unwrap();
    std::fs::hard_link(outside.join("file"), control.join("snapshot.done.new")).unwrap();
    assert_eq!(pod.snapshot(), "");

    std::fs::remove_file(control.join("snapshot.request")).unwrap();
    make_pipe(&control.join("snapshot.request"));
    pod.start();
    std::fs::remove_dir_all(&control).and(symlink(&outside, &control)).unwrap();
    pod.start();
    play(&pod.data, 2);
    assert!(pod.process().terminate().success());
    assert_eq!(tree(&outside), [("file".into(), "untouched".into())].into());
    assert_eq!(versions(&node.world).await, [2]);
}

#[tokio::test]
async fn a_stop_that_finds_no_file_keeps_the_last_generation() {
    let node = Node::with(1).await;
    let mut pod = node.started("pod");
    std::fs::remove_dir_all(pod.data.join("world")).unwrap();
    assert!(pod.process().terminate().success());
    assert!(pod.process().log().contains("found no file of the world"));
    assert_eq!((versions(&node.world).await, node.world.history().await.unwrap().writer), (vec![1], None));
}

/// A console that notes each command, and hangs up where `hear` says false.
fn console(pod: &mut Pod, mut hear: impl FnMut(&str) -> bool + Send + 'static) -> Arc<Mutex<Vec<String>>> {
    let (listener, heard) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let port = listener.local_addr().unwrap().port();
    write(&pod.data, "server.properties", format!("enable-rcon=true\nrcon.port={port}\nrcon.password=pass\\=word\n"));
    pod.env.extend([("SPAWNGATE_SNAPSHOTS", "timer".into()), ("SPAWNGATE_SNAPSHOT_SECONDS", "1".into())]);
    let (noted, is_folia) = (heard.clone(), pod.env.get("TYPE").is_some_and(|name| name == "FOLIA"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(100) {
            let mut packet = [0; 1460];
            while let Ok(length @ 14..) = stream.read(&mut packet) {
                let (is_login, body) = (packet[8] == 3, str::from_utf8(&packet[12..length - 2]).unwrap());
                let id = if is_login && body != "pass=word" { &[0xff; 4] } else { &packet[4..8] };
                if !is_login {
                    noted.lock().unwrap().push(body.to_owned());
                    if !hear(body) {
                        break;
                    }
                }
                let text: &[u8] =
                    if is_folia && body.starts_with("save-all") { b"Unknown or incomplete command" } else { b"" };
                let [length, kind] =
                    [10 + u32::try_from(text.len()).unwrap(), 2 * u32::from(is_login)].map(u32::to_le_bytes);
                _ = stream.write_all(&[&length, id, &kind, text, &[0, 0]].concat());
            }
        }
    });
    heard
}

#[tokio::test]
async fn a_timed_snapshot_holds_what_the_flush_wrote_and_not_what_came_after() {
    let node = Node::with(1).await;
    let mut pod = node.pod("pod");
    let data = pod.data.clone();
    let heard = console(&mut pod, move |command| {
        play(&data, if command == "save-all flush" { 2 } else { 3 });
        true
    });
    pod.env.insert("SPAWNGATE_RETENTION", r#"{"last":99}"#.into());
    pod.start();
    pod.await_status(|status| status.generation >= 2);
    assert_eq!(heard.lock().unwrap()[..3], ["save-off", "save-all flush", "save-on"]);
    assert!(export(&node.world, Some(2)).await.unwrap() == version(2));
}

#[tokio::test]
async fn a_server_that_cannot_flush_gets_its_snapshots_and_a_warning() {
    let node = Node::with(1).await;
    let mut pod = node.pod("pod");
    pod.env.insert("TYPE", "FOLIA".into());
    console(&mut pod, |_| true);
    pod.start();
    play(&pod.data, 2);
    pod.await_status(|status| status.generation >= 2 && status.message.contains("does not know save-all"));
}

#[tokio::test]
async fn saving_is_switched_on_again_whatever_fails() {
    let node = Node::with(1).await;
    let mut pod = node.pod("pod");
    let (data, mut commands) = (pod.data.clone(), 0);
    let heard = console(&mut pod, move |_| {
        commands += 1;
        if commands == 1 {
            play(&data, 2);
        }
        !matches!(commands, 2 | 3)
    });
    pod.start();
    assert_eq!(pod.await_status(|status| status.message.contains("RCON failed")).generation, 2);
    until("save-on", || (heard.lock().unwrap().len() >= 4).then_some(()));
    assert_eq!(heard.lock().unwrap()[..4], ["save-off", "save-all flush", "save-on", "save-on"]);

    pod.process().kill();
    pod.env.insert("SPAWNGATE_SNAPSHOT_SECONDS", "999".into());
    heard.lock().unwrap().clear();
    pod.start();
    until("save-on after a restart", || heard.lock().unwrap().contains(&"save-on".into()).then_some(()));
}

#[tokio::test]
async fn without_rcon_the_timer_takes_snapshots_unpaused() {
    let node = Node::with(1).await;
    let mut pod = node.pod("pod");
    pod.env.extend([("SPAWNGATE_SNAPSHOTS", "timer".into()), ("SPAWNGATE_SNAPSHOT_SECONDS", "1".into())]);
    make_pipe(&pod.data.join("server.properties"));
    pod.start();
    write(&pod.data, "world/more", "more");
    assert_eq!(pod.await_status(|status| status.generation == 2).message, "");
}

/// Runs a shell script as the first process of namespaces of its own, with the sidecar's binary as `$0`.
fn contained(pod: &mut Pod, script: &str) {
    pod.launch(&[&CONTAINED[..], &["sh", "-c", script, BINARY]].concat());
}

fn await_line(pod: &mut Pod, line: &str) -> String {
    until(line, || {
        let log = pod.process().log();
        assert!(!log.contains("unshare:"), "this test needs user namespaces: {log}");
        log.contains(line).then_some(log)
    })
}

#[tokio::test]
async fn the_game_is_killed_after_its_grace_period_and_nothing_else_is() {
    let node = Node::with(1).await;
    let script = r#"
        sleep 99 & sandbox=$!; sleep 0.1
        "$0" sidecar & sidecar=$!
        until [ -e data/.spawnery-worldsync/ready ]; do sleep 0.1; done
        sleep 3 & game=$!
        "$0" stopping
        kill -0 $game && echo "the game has its grace"
        wait $game; echo "the game ended with $?"
        printf late > data/world/late
        kill -TERM $sidecar; wait $sidecar; echo "the sidecar ended with $?"
        kill -0 $sandbox && echo "the sandbox runs"
        echo finished"#;
    for (uid, shared_pids, status) in [("pod", "true", 137), ("elsewhere", "false", 0)] {
        let mut pod = node.pod(uid);
        pod.env.extend([("SPAWNGATE_GAME_GRACE_SECONDS", "1".into()), ("SPAWNGATE_SHARED_PIDS", shared_pids.into())]);
        contained(&mut pod, &script.replace("sleep 3", if status == 0 { "sleep 2" } else { "sleep 80" }));
        let log = await_line(&mut pod, "finished");
        for line in
            ["the game has its grace", &format!("game ended with {status}\n"), "sidecar ended with 0", "sandbox runs"]
        {
            assert!(log.contains(line) && !log.contains("worker has ended"), "{log}");
        }
        assert_eq!(export(&node.world, None).await.unwrap()[std::path::Path::new("world/late")], b"late");
    }
}

#[tokio::test]
async fn a_process_of_the_same_user_cannot_read_the_sidecars_environment() {
    let node = Node::with(1).await;
    let mut pod = node.pod("pod");
    let script = r#"
        plain="setpriv --bounding-set=-all --inh-caps=-all"
        $plain "$0" sidecar & sidecar=$!
        $plain sleep 99 & other=$!
        until [ -e data/.spawnery-worldsync/ready ]; do sleep 0.1; done
        for pid in $other $sidecar $(cat /proc/$sidecar/task/$sidecar/children); do
            $plain grep -qs SPAWNGATE_STORE /proc/$pid/environ && seen="$seen open" || seen="$seen closed"
        done
        echo "seen:$seen""#;
    contained(&mut pod, script);
    assert!(await_line(&mut pod, "seen:").contains("seen: open closed closed\n"), "{}", pod.process().log());
}

#[tokio::test]
async fn a_full_disk_holds_the_start_back_and_does_not_stop_the_last_upload() {
    let node = Node::with(0).await;
    let from = node.folder.path().join("from");
    write(&from, "world/large", noise(1, 2 << 20));
    node.world.import(&from, &Import::default()).await.unwrap();
    let mut pod = node.pod("pod");
    let script = r#"
        mount -t tmpfs -o size=3m tmpfs data && mount -t tmpfs -o size=16k tmpfs state || echo "unshare: no tmpfs"
        head -c 2000000 /dev/zero > data/ballast
        "$0" sidecar & sidecar=$!
        until [ -e go ]; do sleep 0.1; done
        rm data/ballast
        until [ -e data/.spawnery-worldsync/ready ]; do sleep 0.1; done
        printf play > data/world/new
        for volume in data state; do cat /dev/zero > $volume/ballast; done
        "$0" stopping && kill -KILL $(cat /proc/$sidecar/task/$sidecar/children)
        kill -TERM $sidecar; wait $sidecar; echo "ended with $?""#;
    contained(&mut pod, script);
    await_line(&mut pod, "No space left on device");
    assert_eq!((pod.get("/ready").unwrap().0, node.world.history().await.unwrap().generations.len()), (503, 1));
    write(pod.data.parent().unwrap(), "go", "");
    assert!(await_line(&mut pod, "ended with").contains("ended with 0"));
    write(&from, "world/new", "play");
    assert!(export(&node.world, None).await.unwrap() == tree(&from));
}

#[tokio::test]
async fn a_bad_setting_ends_the_sidecar_with_its_cause_and_no_secret_is_shown() {
    let node = Node::with(0).await;
    let pod = node.pod("pod");
    let run = |name, value, arguments: &[&str]| {
        let mut command = Command::new("timeout");
        command.args(["20", BINARY]).args(arguments).env_clear().envs(&pod.env).env("AWS_SECRET_ACCESS_KEY", "hunter2");
        let output = command.env("PATH", std::env::var_os("PATH").unwrap()).env(name, value).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.contains("hunter2"));
        (output.status.code().unwrap(), text)
    };
    assert_eq!(run("AWS_SESSION_TOKEN", "hunter2", &["sidecar", "--help"]).0, 0);
    let cases = [
        ("SPAWNGATE_STORE", "s3://worlds", "needs AWS_ACCESS_KEY_ID"),
        ("SPAWNGATE_WORLD", "steve", "must be NAMESPACE/GROUP/KEY"),
        ("SPAWNGATE_KEEP", "world\n../etc", "the keep entry \"../etc\""),
        ("SPAWNGATE_RETENTION", "{\"last\":-1}", "--retention"),
        ("SPAWNGATE_SNAPSHOT_SECONDS", "0", "--snapshot-seconds"),
        ("SPAWNGATE_STATE", "/no/such/folder", "/no/such/folder"),
    ];
    for (name, value, cause) in cases {
        let (code, text) = run(name, value, &["sidecar"]);
        assert!(code == 2 && text.contains(cause), "{text}");
    }
}
