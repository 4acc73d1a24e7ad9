//! A Redis server on loopback.

use std::net::TcpStream;
use std::path::{Path, PathBuf};

use crate::{Process, eventually, free_port};

/// It keeps nothing on disk.
pub struct Redis {
    /// Where it listens.
    pub port: u16,
    process: Process,
    flags: Vec<String>,
    log: PathBuf,
}

impl Redis {
    /// `PORT` in `flags` stands for its port.
    pub fn start(folder: &Path, flags: &str) -> Self {
        let port = free_port();
        let flags = format!("--bind 127.0.0.1 --port PORT {flags} --save").replace("PORT", &port.to_string());
        let flags: Vec<_> = flags.split_whitespace().chain([""]).map(str::to_owned).collect();
        let log = folder.join(format!("redis-{port}.log"));
        Self { process: serve(port, &flags, &log), port, flags, log }
    }

    /// Its address, without a password.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Kills it, and waits until its successor listens.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = serve(self.port, &self.flags, &self.log);
    }
}

fn serve(port: u16, flags: &[String], log: &Path) -> Process {
    let mut process = Process::start("redis-server", flags, log.to_owned());
    eventually(|| {
        process.assert_running();
        TcpStream::connect(("127.0.0.1", port)).map_err(|error| error.to_string())
    });
    process
}
