//! Child processes that never outlive us.

use std::fs::File;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{LazyLock, mpsc};

/// It is killed when it is dropped, and when we die.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Starts `program`, with its output in the file `log`.
    pub fn start(program: impl AsRef<Path>, arguments: &[String], log: PathBuf) -> Self {
        type Order = (Command, mpsc::Sender<Child>);
        // The death signal comes when the thread that started a child ends, so one thread starts them all.
        static PARENT: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
            let (orders, received) = mpsc::channel::<Order>();
            std::thread::spawn(move || {
                for (mut command, reply) in received {
                    _ = reply.send(command.spawn().expect("setpriv, of util-linux, is missing"));
                }
            });
            orders
        });
        let output = File::create(&log).unwrap();
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL"]).arg(program.as_ref()).args(arguments).current_dir(log.parent().unwrap());
        command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output);
        // Its settings are its flags alone, and it reaches nothing but loopback.
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        let (reply, child) = mpsc::channel();
        PARENT.send((command, reply)).unwrap();
        Self { child: child.recv().unwrap(), log }
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The most memory that it has had, in MiB.
    pub fn peak_memory(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
    }

    /// The percent of one core that it takes over the next `period`.
    pub fn load(&self, period: std::time::Duration) -> f64 {
        // Its user and system time, in hundredths of a second.
        let ticks = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap();
            stat.rsplit(')')
                .next()
                .unwrap()
                .split(' ')
                .skip(12)
                .take(2)
                .map(|ticks| ticks.parse::<f64>().unwrap())
                .sum::<f64>()
        };
        let before = ticks();
        std::thread::sleep(period);
        (ticks() - before) / period.as_secs_f64()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Panics with its log if it has ended.
    pub fn assert_running(&mut self) {
        assert!(self.child.try_wait().unwrap().is_none(), "it has ended; {} has:\n{}", self.log.display(), self.log());
    }

    /// Sends a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status().unwrap().success());
    }

    /// Asks it to end, and waits.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.child.wait().unwrap()
    }

    /// Ends it at once.
    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A port below the ephemeral range, so that no outgoing connection takes it before its server does.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(fastrand::u16(10_000..25_000)));
    std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed))
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}
