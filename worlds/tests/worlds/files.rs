//! What a snapshot makes of a folder.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::{FileExt as _, PermissionsExt as _, symlink};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{CWD, FileType, Mode, mknodat};
use spawngate_worlds::{Error, Import, Progress, Selection, Session, Site};

use crate::faulty::Fate;
use crate::region;
use crate::yard::{Yard, export, is_pack, last, noise, play, tree, version, versions, write};

pub fn make_pipe(path: &Path) {
    mknodat(CWD, path, FileType::Fifo, Mode::RWXU, 0).unwrap();
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

#[tokio::test]
async fn names_modes_times_and_empty_folders_come_back() {
    let yard = Yard::with(0).await;
    let [from, to] = ["from", "to"].map(|name| yard.folder.path().join(name));
    for (name, length) in [(&b"a b\n\\#%"[..], 1), (b"\xff\xfe", 20 << 10), (b"a/-", 64 << 10), (b"a.b", (1 << 20) + 1)]
    {
        write(&from, OsStr::from_bytes(name), noise(1, length));
    }
    write(&from, "zeros", vec![0; 3 << 20]);
    write(&from, "start.sh", "exit\n");
    std::fs::create_dir_all(from.join("DIM1/region")).unwrap();
    let (script, time) = (File::open(from.join("start.sh")).unwrap(), UNIX_EPOCH + Duration::new(1_700_000_000, 123));
    script.set_permissions(Permissions::from_mode(0o4750)).and(script.set_modified(time)).unwrap();

    let report = yard.world.import(&from, &Import::default()).await.unwrap();
    assert!(report.files == 6 && report.uploaded_bytes < 1_200_000, "{report:?}");
    yard.world.export(None, &to, &Progress::default()).await.unwrap();
    assert!(tree(&from) == tree(&to) && to.join("DIM1/region").is_dir());
    let script = std::fs::metadata(to.join("start.sh")).unwrap();
    assert_eq!((script.permissions().mode() & 0o7777, script.modified().unwrap()), (0o750, time));
    assert!(matches!(yard.world.export(None, &to, &Progress::default()).await, Err(Error::Invalid(_))));
}

#[tokio::test]
async fn an_unchanged_world_is_neither_read_nor_sent_and_a_disguised_change_is() {
    let yard = Yard::with(1).await;
    let ((faulty, world), site) = (yard.faulty(), yard.site("pod", last(9)));
    let mut session = Session::open(&world, &site).await.unwrap();
    faulty.mend();
    let report = session.snapshot(None).await.unwrap();
    session.sweep().await.unwrap();
    assert_eq!((report.generation, report.files_read, faulty.seen()), (1, 0, vec![]));

    let path = site.data.join("world/version");
    let modified = std::fs::metadata(&path).unwrap().modified().unwrap();
    std::fs::write(&path, "7").and(File::open(&path).unwrap().set_modified(modified)).unwrap();
    let report = session.snapshot(None).await.unwrap();
    assert_eq!((report.generation, report.files_read), (2, 1));
    assert_eq!(session.snapshot(None).await.unwrap().files_read, 0);

    std::fs::remove_file(&path).unwrap();
    assert_eq!(session.snapshot(None).await.unwrap().generation, 3);
    assert!(export(&world, None).await.unwrap() == tree(&site.data));
}

#[tokio::test]
async fn a_changed_region_sends_only_what_changed_and_long_play_does_not_swell_the_store() {
    let (yard, mut random) = (Yard::with(0).await, fastrand::Rng::with_seed(1));
    let world = crate::yard::steve(&spawngate_worlds::Store::on(std::sync::Arc::new(yard.faulty().0), 1 << 20));
    let site = yard.site("pod", last(1));
    let mut session = Session::open(&world, &site).await.unwrap();
    let path = site.data.join("r.0.0.mca");
    region::write(&path, 380, &mut random);
    let first = session.snapshot(None).await.unwrap();
    assert!(first.uploaded_bytes < first.bytes * 85 / 100);
    for _ in 0..50 {
        region::change(&path, 4, &mut random);
        let report = session.snapshot(None).await.unwrap();
        assert!(report.uploaded_bytes < report.bytes / 5, "{report:?}");
        session.sweep().await.unwrap();
    }
    assert!(yard.packs().await.values().sum::<u64>() < 2 * first.bytes);
    assert!(export(&world, None).await.unwrap() == tree(&site.data));
}

#[tokio::test]
async fn only_what_keep_lists_is_synced_and_a_narrower_keep_loses_nothing() {
    let yard = Yard::with(1).await;
    let mut site = yard.site("pod", last(1));
    site.selection = Selection {
        keep: strings(&["plugins/*/data", "*.json"]),
        skip: strings(&["plugins/a/data/maps"]),
        replace: Vec::new(),
    };
    let mut session = Session::open(&yard.world, &site).await.unwrap();
    let mut wanted = version(1);
    for path in ["plugins/a/data/x", "plugins/a/data/maps2", "ops.json"] {
        write(&site.data, path, path);
        wanted.insert(path.into(), path.into());
    }
    for path in ["plugins/a.jar", "plugins/a/config", "plugins/a/data/maps/x", "logs/x.json", "world/version"] {
        write(&site.data, path, "not synced");
    }
    session.snapshot(None).await.unwrap();
    assert!(export(&yard.world, None).await.unwrap() == wanted);

    let mut site = yard.site("next", last(1));
    site.selection.skip = strings(&["world/region"]);
    write(&site.data, "world/region/later", "mounted");
    write(&site.data, "world/stale", "left by an init container");
    Session::open(&yard.world, &site).await.unwrap();
    assert_eq!(
        tree(&site.data.join("world")).keys().collect::<Vec<_>>(),
        ["empty", "region/later", "version"].map(Path::new)
    );
    assert_eq!(std::fs::read(site.data.join("world/region/later")).unwrap(), b"mounted");
}

#[tokio::test]
async fn a_world_that_keep_forgets_is_saved_unless_replace_lists_it() {
    let yard = Yard::with(0).await;
    let selection = Selection { keep: strings(&["world"]), replace: strings(&["arena*"]), skip: Vec::new() };
    let pod = async |name| {
        let site = Site { selection: selection.clone(), ..yard.site(name, last(1)) };
        (Session::open(&yard.world, &site).await.unwrap(), site)
    };
    let stored = async || export(&yard.world, None).await.unwrap().into_keys().collect::<Vec<_>>();
    let saved = ["survival/level.dat", "world_nether/DIM-1/r.0.0.mca", "world_nether/level.dat_old"];
    let (mut session, site) = pod("first").await;
    for path in saved.into_iter().chain(["arena1/level.dat", "logs/latest.log"]) {
        write(&site.data, path, path);
    }
    session.snapshot(None).await.unwrap();
    assert_eq!(stored().await, saved.map(Path::new));

    let (mut session, next) = pod("next").await;
    std::fs::remove_dir_all(next.data.join("world_nether")).unwrap();
    assert_eq!(session.snapshot(None).await.unwrap().files_read, 0);
    assert_eq!(stored().await, [Path::new(saved[0])]);

    let selection = Selection { keep: strings(&["survival", "arena1"]), ..Selection::default() };
    let report = yard.world.import(&site.data, &Import { selection, force: true, ..Import::default() }).await;
    assert_eq!(report.unwrap().skipped, [r#""world_nether" is a world, and is not among the paths to keep"#]);
}

#[tokio::test]
async fn a_folder_without_files_never_replaces_the_world() {
    let yard = Yard::with(1).await;
    let (mut session, site) = yard.pod("pod", last(1)).await;
    std::fs::remove_dir_all(site.data.join("world")).and(std::fs::create_dir(site.data.join("world"))).unwrap();
    assert!(matches!(session.snapshot(None).await, Err(Error::NoFiles)));
    let forced = Import { force: true, ..Import::default() };
    assert!(matches!(yard.world.import(&site.data, &forced).await, Err(Error::NoFiles)));
    assert_eq!(versions(&yard.world).await, [1]);
}

#[tokio::test]
async fn links_pipes_and_endless_paths_are_left_out() {
    let yard = Yard::with(0).await;
    let (mut session, site) = yard.pod("pod", last(1)).await;
    play(&site.data, 1);
    write(yard.folder.path(), "outside/secret", "secret");
    symlink(yard.folder.path().join("outside"), site.data.join("world/folder")).unwrap();
    symlink("../../../outside/secret", site.data.join("world/file")).unwrap();
    symlink("loop", site.data.join("loop")).unwrap();
    make_pipe(&site.data.join("world/pipe"));
    write(&site.data, "deep/".repeat(300) + "file", "too deep");
    assert_eq!(session.snapshot(None).await.unwrap().skipped.len(), 5);
    assert_eq!(versions(&yard.world).await, [1]);
}

#[tokio::test]
async fn a_download_never_writes_through_a_link() {
    let yard = Yard::with(1).await;
    let outside = yard.folder.path().join("outside");
    write(&outside, "version", "untouched");
    let [folder, file, hard] = ["folder", "file", "hard"].map(|pod| yard.site(pod, last(1)));
    symlink(&outside, folder.data.join("world")).unwrap();
    std::fs::create_dir(file.data.join("world")).and(std::fs::create_dir(hard.data.join("world"))).unwrap();
    symlink(outside.join("version"), file.data.join("world/version")).unwrap();
    std::fs::hard_link(outside.join("version"), hard.data.join("world/version")).unwrap();
    assert!(matches!(Session::open(&yard.world, &folder).await, Err(Error::File { .. })));
    for site in [file, hard] {
        Session::open(&yard.world, &site).await.unwrap();
        assert!(tree(&site.data) == version(1));
    }
    assert_eq!(tree(&outside), [("version".into(), "untouched".into())].into());
}

/// Runs `meddle` over and over on another thread, for as long as `work` takes.
async fn meddled_with(mut meddle: impl FnMut() + Send + 'static, work: impl Future<Output = ()>) {
    let stop = std::sync::Arc::new(AtomicBool::new(false));
    let stopped = stop.clone();
    let began = std::time::Instant::now();
    let meddler = std::thread::spawn(move || {
        while !stopped.load(Ordering::Relaxed) && began.elapsed() < Duration::from_mins(1) {
            meddle();
        }
    });
    work.await;
    stop.store(true, Ordering::Relaxed);
    meddler.join().unwrap();
}

#[tokio::test]
async fn a_folder_that_is_swapped_for_a_link_or_a_pipe_leaks_nothing() {
    let yard = Yard::with(1).await;
    let (mut session, site) = yard.pod("pod", last(1)).await;
    write(yard.folder.path(), "outside/file", "secret");
    write(&site.data, "swapped/file", "harmless");
    symlink(yard.folder.path().join("outside"), site.data.join("link")).unwrap();
    make_pipe(&site.data.join("pipe"));
    let (data, mut others) = (site.data.clone(), ["link", "pipe"].into_iter().cycle());
    let swap = move || {
        let (one, other) = (data.join("swapped"), data.join(others.next().unwrap()));
        rustix::fs::renameat_with(CWD, one, CWD, other, rustix::fs::RenameFlags::EXCHANGE).unwrap();
    };
    meddled_with(swap, async {
        for _ in 0..40 {
            session.snapshot(None).await.unwrap();
            assert!(export(&yard.world, None).await.unwrap().values().all(|bytes| bytes != b"secret"));
        }
    })
    .await;
}

#[tokio::test]
async fn a_file_that_changes_while_it_is_read_is_never_stored_torn() {
    let yard = Yard::with(1).await;
    let (mut session, site) = yard.pod("pod", last(1)).await;
    let length = 4 << 20;
    write(&site.data, "hot", vec![0; length]);
    session.snapshot(None).await.unwrap();

    // The start is written first, so at no instant is the end ahead of it. A torn read would show that.
    let (file, mut count) = (File::options().write(true).open(site.data.join("hot")).unwrap(), 0_u64);
    let count_up = move || {
        count += 1;
        file.write_all_at(&count.to_be_bytes(), 0)
            .and(file.write_all_at(&count.to_be_bytes(), length as u64 - 8))
            .unwrap();
    };
    meddled_with(count_up, async {
        let mut stale = Vec::new();
        for _ in 0..200 {
            stale.extend(session.snapshot(None).await.unwrap().stale);
            let hot = &export(&yard.world, None).await.unwrap()[Path::new("hot")];
            assert!(hot[..8] >= hot[length - 8..]);
            if stale.len() == 3 {
                break;
            }
        }
        assert_eq!(stale, [r#""hot": it keeps changing while it is read"#; 3]);
    })
    .await;
    assert!(session.snapshot(None).await.unwrap().stale.is_empty());
    assert!(export(&yard.world, None).await.unwrap() == tree(&site.data));
}

#[tokio::test]
async fn the_game_may_save_again_before_a_slow_store_has_the_packs() {
    let yard = Yard::with(0).await;
    let ((faulty, world), site) = (yard.faulty(), yard.site("pod", last(1)));
    let mut session = Session::open(&world, &site).await.unwrap();
    // More packs than memory holds.
    write(&site.data, "large", noise(1, 2 << 20));
    let wanted = tree(&site.data);
    let is_read = std::sync::Arc::new(AtomicBool::new(false));
    let is_open = is_read.clone();
    faulty.spoil(move |_, what| {
        let is_held = is_pack(what) && !is_open.load(Ordering::SeqCst);
        if is_held { Fate::Slow(Duration::from_secs(1)) } else { Fate::Served }
    });
    let (read, heard) = tokio::sync::oneshot::channel();
    let game = async {
        heard.await.unwrap();
        is_read.store(true, Ordering::SeqCst);
        assert!(yard.packs().await.values().sum::<u64>() < 3 << 19);
        write(&site.data, "large", "saved again");
    };
    tokio::join!(session.snapshot(Some(read)), game).0.unwrap();
    assert!(export(&world, None).await.unwrap() == wanted);
    assert_eq!(tree(&site.state).len(), 1);
}
