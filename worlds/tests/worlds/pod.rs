//! The sidecar's binary, as the kubelet and the game meet it.

use std::collections::BTreeMap;
use std::io::{self, Write as _};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spawngate_worlds::sidecar::Status;

use crate::process::{Process, free_port};
use crate::s3::S3;

pub const BINARY: &str = env!("CARGO_BIN_EXE_spawngate-worlds");

pub struct Pod {
    pub data: PathBuf,
    pub env: BTreeMap<&'static str, String>,
    pub process: Option<Process>,
    folder: PathBuf,
    requests: u32,
}

/// A program that `cargo xtask` installs.
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target/tools/conda/bin").join(name);
    assert!(path.exists(), "{name} is missing; `cargo xtask test` installs it");
    path
}

pub fn credentials(endpoint: &str) -> [(&'static str, String); 3] {
    [("AWS_ENDPOINT_URL", endpoint), ("AWS_ACCESS_KEY_ID", S3::ACCESS_KEY), ("AWS_SECRET_ACCESS_KEY", S3::SECRET_KEY)]
        .map(|(name, value)| (name, value.to_owned()))
}

#[track_caller]
pub fn until<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(began.elapsed() < Duration::from_secs(90), "it never came about: {what}");
        std::thread::sleep(Duration::from_millis(4));
    }
}

impl Pod {
    /// Its volumes lie in `folder`, whose name is its uid. The world is `minecraft/private/steve`.
    pub fn new(folder: PathBuf, store: &str) -> Self {
        let [data, state] = ["data", "state"].map(|name| folder.join(name));
        std::fs::create_dir_all(&data).and(std::fs::create_dir_all(&state)).unwrap();
        let env = [
            ("SPAWNGATE_STORE", store),
            ("SPAWNGATE_WORLD", "minecraft/private/steve"),
            ("SPAWNGATE_POD_UID", folder.file_name().unwrap().to_str().unwrap()),
            ("SPAWNGATE_SNAPSHOTS", "control-files"),
            ("SPAWNGATE_DATA", data.to_str().unwrap()),
            ("SPAWNGATE_STATE", state.to_str().unwrap()),
            ("SPAWNGATE_LISTEN", &format!("127.0.0.1:{}", free_port())),
        ];
        Self { env: env.map(|(name, value)| (name, value.to_owned())).into(), data, process: None, folder, requests: 0 }
    }

    /// Runs a command with the sidecar's environment.
    pub fn launch(&mut self, command: &[&str]) {
        let env = self.env.iter().map(|(name, value)| format!("{name}={value}"));
        let arguments: Vec<_> = env.chain(command.iter().map(|&word| word.to_owned())).collect();
        self.process = None;
        self.process = Some(Process::start("env", &arguments, self.folder.join("log")));
    }

    /// Starts the sidecar, and waits for its startup probe.
    pub fn start(&mut self) {
        self.launch(&[BINARY, "sidecar"]);
        self.await_ready();
    }

    pub fn await_ready(&mut self) {
        until("ready", || {
            self.process().assert_running();
            self.get("/ready").filter(|(code, _)| *code == 200)
        });
    }

    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().unwrap()
    }

    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        let mut stream = TcpStream::connect(&self.env["SPAWNGATE_LISTEN"]).ok()?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).ok()?;
        let answer = io::read_to_string(stream).ok()?;
        Some((answer.get(9..12)?.parse().ok()?, answer.split_once("\r\n\r\n")?.1.to_owned()))
    }

    #[track_caller]
    pub fn await_status(&self, is_wanted: impl Fn(&Status) -> bool) -> Status {
        let status = || Some(serde_json::from_str(&self.get("/status")?.1).unwrap());
        until("a status", || status().filter(&is_wanted))
    }

    /// Asks as Spawnery's plugin does, and gives the answer less its number.
    pub fn snapshot(&mut self) -> String {
        self.requests += 1;
        let (control, number) = (self.data.join(".spawnery-worldsync"), self.requests.to_string());
        std::fs::write(control.join("snapshot.request"), format!("{number}\n")).unwrap();
        until("an answer", || {
            let answer = std::fs::read_to_string(control.join("snapshot.done")).ok()?;
            answer.split(' ').take(2).any(|word| word == number).then(|| answer.replacen(&number, "", 1))
        })
    }

    /// The process id of the supervisor's child.
    pub fn worker(&mut self) -> u32 {
        let children = format!("/proc/{0}/task/{0}/children", self.process().id());
        until("a worker", || std::fs::read_to_string(&children).ok()?.trim().parse().ok())
    }
}
