//! The measurements on one world.

use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fastrand::Rng;
use spawngate_worlds::{Access, Store, World};
use tempfile::TempDir;

use crate::peers::{Peers, run};
use crate::pod::{Pod, credentials, tool, until};
use crate::s3::{Link, S3};
use crate::table::{Table, count, percentile, side_by_side};
use crate::{Shape, region, region_path};

/// How often each transfer is timed. One run can take half as long again as the next.
const ROUNDS: usize = 3;

pub struct Course<'a> {
    shape: Shape,
    folder: &'a Path,
    source: &'a Path,
    /// The most that a sidecar has held, in KiB.
    memory: usize,
}

/// Each round has an empty store, or the later ones would meet a full page cache and need 40 GB of disk.
pub struct FreshStore {
    link: Link,
    s3: S3,
    _data: TempDir,
}

impl FreshStore {
    pub fn start(folder: &Path) -> Self {
        let data = tempfile::tempdir_in(folder).unwrap();
        let s3 = S3::start(tool("weed"), data.path());
        Self { link: s3.link(Ipv4Addr::LOCALHOST), s3, _data: data }
    }

    /// Sets the added latency, and gives the endpoint that has it.
    pub fn with_latency(&self, millis: u64) -> String {
        self.link.delay(Duration::from_millis(millis));
        if millis == 0 { self.s3.endpoint() } else { self.link.endpoint() }
    }
}

pub fn world(endpoint: &str, store: &str) -> World {
    let store = Store::open(store, &Access::new(endpoint, S3::ACCESS_KEY, S3::SECRET_KEY)).unwrap();
    store.world_at("minecraft/private/steve").unwrap()
}

fn float(number: u64) -> f64 {
    count(number.try_into().unwrap())
}

impl<'a> Course<'a> {
    pub fn new(shape: Shape, folder: &'a Path, source: &'a Path) -> Self {
        Self { shape, folder, source, memory: 0 }
    }

    pub fn measure(&mut self, table: &mut Table, latency: u64) {
        let (title, mut samples) = (format!("{}, +{latency} ms", self.shape.title), [const { Vec::new() }; 6]);
        for round in 1..=ROUNDS {
            let store = FreshStore::start(self.folder);
            let endpoint = store.with_latency(latency);
            let (prefix, transfers) = (format!("{latency}-{round}"), if self.shape.regions > 0 { 32 } else { 128 });
            let peers = Peers { endpoint: &endpoint, prefix: &prefix, home: self.folder, transfers };
            let mut pod = self.pod(&prefix, &endpoint);
            let times = self.transfer(&peers, &mut pod);
            samples.iter_mut().zip(times).for_each(|(samples, time)| samples.push(time));
            if round == ROUNDS && self.shape.regions > 0 {
                self.snapshots(table, &title, &peers, &store.link, &mut pod);
            }
            if round == ROUNDS && latency > 0 {
                self.idle_snapshot(table, &store.link, &mut pod);
            }
            self.end(&mut pod);
        }
        let [ours_up, restic_up, rclone_up, restic_down, rclone_down, ours_down] =
            samples.map(|samples| percentile(samples, 50));
        for (what, ours, restic, rclone) in
            [("first upload", ours_up, restic_up, rclone_up), ("download", ours_down, restic_down, rclone_down)]
        {
            table.faster(&format!("{what}, {title}, against restic"), [ours, restic], 2.0);
            table.faster(&format!("{what}, {title}, against rclone"), [ours, rclone], 1.0);
        }
    }

    /// Adds a sidecar that uploads all of the world to those that have downloaded it. It takes the source away.
    pub fn measure_memory(mut self, table: &mut Table) {
        let store = FreshStore::start(self.folder);
        let mut pod = self.pod("memory", &store.with_latency(80));
        pod.start();
        std::fs::rename(self.source.join("world"), pod.data.join("world")).unwrap();
        assert_eq!(pod.snapshot(), "");
        pod.await_status(|status| status.generation == 1);
        self.end(&mut pod);
        table.at_most(
            &format!("the sidecar's memory, {}", self.shape.title),
            count(self.memory) / 1024.0,
            128.0,
            " MiB",
        );
    }

    fn pod(&self, prefix: &str, endpoint: &str) -> Pod {
        let mut pod = Pod::new(self.folder.join(prefix), &format!("s3://{}/{prefix}", S3::BUCKET));
        pod.env.extend(credentials(endpoint));
        pod.env.insert("SPAWNGATE_RETENTION", r#"{"last":3}"#.into());
        pod
    }

    /// No side pays for the writes that another has left in memory.
    fn time(&self, work: impl FnOnce()) -> f64 {
        rustix::fs::syncfs(std::fs::File::open(self.folder).unwrap()).unwrap();
        crate::table::time(1, work)
    }

    /// The uploads, and then the downloads, the last of which leaves the pod running.
    fn transfer(&self, peers: &Peers, pod: &mut Pod) -> [f64; 6] {
        let mut import = Command::new(std::env::current_exe().unwrap());
        import.args(["import", peers.endpoint, &pod.env["SPAWNGATE_STORE"]]).arg(self.source);
        run(&mut peers.restic(&["init"]));
        let copy = self.folder.join("copy");
        let download = |command: &mut Command| {
            let time = self.time(|| run(command.arg(&copy)));
            assert_eq!(bytes(&copy.join("world")), bytes(&self.source.join("world")));
            std::fs::remove_dir_all(&copy).unwrap();
            time
        };
        let times = [
            self.time(|| run(&mut import)),
            self.time(|| self.back_up(peers)),
            self.time(|| run(peers.rclone_copy().arg(self.source).arg(peers.rclone_remote()))),
            download(&mut peers.restic(&["restore", "latest", "--no-cache", "--no-lock", "--target"])),
            download(peers.rclone_copy().arg(peers.rclone_remote())),
            self.time(|| pod.start()),
        ];
        assert_eq!(bytes(&pod.data.join("world")), bytes(&self.source.join("world")));
        times
    }

    fn back_up(&self, peers: &Peers) {
        run(peers.restic(&["backup", "--no-scan", "."]).current_dir(self.source));
    }

    /// From the game's request to the commit, after five chunks have changed in each of eight regions.
    fn snapshots(&self, table: &mut Table, title: &str, peers: &Peers, link: &Link, pod: &mut Pod) {
        let change = |world: &Path, random: &mut Rng| {
            let regions =
                random.choose_multiple(0..self.shape.regions, 8).into_iter().map(|number| region_path(world, number));
            regions
                .inspect(|path| region::change(path, 5, random))
                .map(|path| path.metadata().unwrap().len())
                .sum::<u64>()
        };
        let (mut random, mut generation, mut shares) =
            (Rng::with_seed(peers.endpoint.len() as u64 + link.requests()), 1, Vec::new());
        let mut same_random = random.clone();
        let mut ours = || {
            let (changed, before) = (change(&pod.data, &mut random), link.bytes_sent());
            generation += 1;
            let time = self.time(|| {
                assert_eq!(pod.snapshot(), "");
                pod.await_status(|status| status.generation == generation);
            });
            shares.push(100.0 * float(link.bytes_sent() - before) / float(changed));
            time
        };
        let mut restic = || {
            change(self.source, &mut same_random);
            self.time(|| self.back_up(peers))
        };
        table.within(&format!("snapshot, {title}, against restic"), side_by_side(3, [&mut ours, &mut restic]), 0.5);
        if peers.endpoint == link.endpoint() {
            let what = format!("snapshot, {}, of the changed files' bytes", self.shape.title);
            table.at_most(&what, percentile(shares, 100), 20.0, " %");
        }
    }

    fn idle_snapshot(&self, table: &mut Table, link: &Link, pod: &mut Pod) {
        let read = |pod: &mut Pod| -> Vec<f64> {
            pod.process()
                .log()
                .split("files_read=")
                .skip(1)
                .map(|rest| rest.split(' ').next().unwrap().parse().unwrap())
                .collect()
        };
        let (snapshots, before) = (read(pod).len(), link.bytes_sent());
        assert_eq!(pod.snapshot(), "");
        let files = until("the snapshot's line", || read(pod).get(snapshots).copied());
        let title = format!("nothing changed, {}", self.shape.title);
        table.at_most(&format!("{title}, sent"), float(link.bytes_sent() - before), 0.0, " B");
        table.at_most(&format!("{title}, read"), files, 0.0, " files");
    }

    fn end(&mut self, pod: &mut Pod) {
        let peak = |process: u32| -> usize {
            let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
            status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
        };
        self.memory = self.memory.max(peak(pod.worker()) + peak(pod.process().id()));
        assert!(pod.process().terminate().success());
        std::fs::remove_dir_all(&pod.data).unwrap();
    }
}

fn bytes(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| bytes(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}
