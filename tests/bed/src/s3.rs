//! SeaweedFS as S3 on loopback, and a link to it that can be slowed and cut.

use std::io::{self, Read as _, Write as _};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crate::process::{Process, free_port};

/// A server with one empty bucket. It ends when it is dropped.
pub struct S3 {
    /// Where it listens.
    pub address: SocketAddr,
    _process: Process,
}

impl S3 {
    /// The bucket.
    pub const BUCKET: &str = "worlds";
    /// With [`Self::SECRET_KEY`], the only credentials that it takes.
    pub const ACCESS_KEY: &str = "test-access-key";
    /// See [`Self::ACCESS_KEY`].
    pub const SECRET_KEY: &str = "test-secret-key";

    /// Runs the program `weed` with its data in `folder`, and returns once it takes writes.
    pub fn start(weed: impl AsRef<Path>, folder: &Path) -> Self {
        // Now and then, it comes up and never answers.
        let attempt = |name| Self::try_start(weed.as_ref(), &folder.join(name));
        attempt("first").or_else(|_| attempt("second")).unwrap_or_else(|complaint| panic!("{complaint}"))
    }

    fn try_start(weed: &Path, folder: &Path) -> Result<Self, String> {
        std::fs::create_dir_all(folder).unwrap();
        let credentials = format!(r#"{{"accessKey":"{}","secretKey":"{}"}}"#, Self::ACCESS_KEY, Self::SECRET_KEY);
        let identity = format!(r#"{{"name":"test","credentials":[{credentials}],"actions":["Read","Write","List"]}}"#);
        std::fs::write(folder.join("s3.json"), format!(r#"{{"identities":[{identity}]}}"#)).unwrap();
        let [filer, s3] = [free_port(), free_port()];
        // The paths are relative, as that of a socket must be short.
        let fixed = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
            -master.volumeSizeLimitMB=4096 -volume.max=100 -s3 -s3.config=s3.json -s3.port.iceberg=0 \
            -s3.localSocket=s3.sock -filer.localSocket=filer.sock";
        let others =
            ["master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port.grpc", "s3.port.grpc"];
        let ports = others.map(|flag| (flag, free_port())).into_iter().chain([("filer.port", filer), ("s3.port", s3)]);
        let arguments = fixed.split(' ').map(str::to_owned).chain(ports.map(|(flag, port)| format!("-{flag}={port}")));
        let process = Process::start(weed, &arguments.collect::<Vec<_>>(), folder.join("weed.log"));

        // The filer takes requests without a signature. A first write makes the bucket and its volumes.
        let file = format!("/buckets/{}/first", Self::BUCKET);
        let steps = [(filer, "PUT", &*file, "201"), (filer, "DELETE", &file, "204"), (s3, "GET", "/", "403")];
        let began = Instant::now();
        for (port, method, path, wanted) in steps {
            while !status(port, method, path).is_ok_and(|status| status == wanted) {
                if began.elapsed() > Duration::from_secs(40) {
                    return Err(format!("{method} {path} never worked:\n{}", process.log()));
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(Self { address: (Ipv4Addr::LOCALHOST, s3).into(), _process: process })
    }

    /// For `AWS_ENDPOINT_URL`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// A way to the server that listens on `ip`.
    pub fn link(&self, ip: impl Into<IpAddr>) -> Link {
        let listener = TcpListener::bind((ip.into(), 0)).unwrap();
        let link = Link { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let (shared, server) = (Arc::downgrade(&link.shared), self.address);
        std::thread::spawn(move || {
            while let (Ok((client, _)), Some(shared)) = (listener.accept(), shared.upgrade()) {
                _ = shared.connect(client, server);
            }
        });
        link
    }
}

fn status(port: u16, method: &str, path: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    let body = if method == "PUT" { "x".repeat(4096) } else { String::new() };
    let request =
        format!("{method} {path} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes())?;
    Ok(io::read_to_string(stream)?.split(' ').nth(1).unwrap_or_default().to_owned())
}

/// A TCP proxy. It passes everything on until it is told otherwise.
pub struct Link {
    /// Where it listens.
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    latency: Mutex<Duration>,
    is_cut: AtomicBool,
    clients: Mutex<Vec<Weak<TcpStream>>>,
    requests: AtomicU64,
    sent: AtomicU64,
}

impl Link {
    /// For `AWS_ENDPOINT_URL`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Holds each request back for so long.
    pub fn delay(&self, latency: Duration) {
        *self.shared.latency.lock().unwrap() = latency;
    }

    /// Breaks every connection, and each new one, until [`Self::restore`].
    pub fn cut(&self) {
        self.shared.is_cut.store(true, Ordering::SeqCst);
        for client in self.shared.clients.lock().unwrap().drain(..).filter_map(|client| client.upgrade()) {
            _ = client.shutdown(Shutdown::Both);
        }
    }

    /// Lets connections through again.
    pub fn restore(&self) {
        self.shared.is_cut.store(false, Ordering::SeqCst);
    }

    /// The requests so far.
    pub fn requests(&self) -> u64 {
        self.shared.requests.load(Ordering::SeqCst)
    }

    /// The bytes that have gone to the server so far, with their headers.
    pub fn bytes_sent(&self) -> u64 {
        self.shared.sent.load(Ordering::SeqCst)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.cut();
        self.shared = Arc::default();
        // Wakes the listener, which then finds us gone.
        _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn connect(self: Arc<Self>, client: TcpStream, server: SocketAddr) -> io::Result<()> {
        let client = Arc::new(client);
        let mut clients = self.clients.lock().unwrap();
        if self.is_cut.load(Ordering::SeqCst) {
            return Ok(());
        }
        clients.retain(|client| client.strong_count() > 0);
        clients.push(Arc::downgrade(&client));
        drop(clients);
        let server = Arc::new(TcpStream::connect(server)?);
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        pump(server.clone(), client.clone(), |_| ());
        pump(client, server, move |bytes| {
            self.sent.fetch_add(bytes.len() as u64, Ordering::SeqCst);
            // A client awaits each answer, so a request starts a read.
            if ["GET /", "PUT /", "POST /", "HEAD /", "DELETE /"]
                .iter()
                .any(|start| bytes.starts_with(start.as_bytes()))
            {
                self.requests.fetch_add(1, Ordering::SeqCst);
                let latency = *self.latency.lock().unwrap();
                std::thread::sleep(latency);
            }
        });
        Ok(())
    }
}

fn pump(from: Arc<TcpStream>, to: Arc<TcpStream>, see: impl Fn(&[u8]) + Send + 'static) {
    std::thread::spawn(move || {
        let mut buffer = vec![0; 256 << 10];
        while let Ok(length @ 1..) = (&*from).read(&mut buffer) {
            see(&buffer[..length]);
            if (&*to).write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        _ = to.shutdown(Shutdown::Both);
    });
}
