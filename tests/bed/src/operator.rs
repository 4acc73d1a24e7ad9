//! One replica of the operator, as a process.

use std::fs;

use serde_json::Value;

use crate::control_plane::write_kubeconfig;
use crate::{Client, ControlPlane, Process, S3, binary, eventually, free_port};

/// The variables that name the bucket of an [`S3`] at `endpoint`, and open it.
pub fn store_variables(endpoint: &str) -> [(&'static str, String); 4] {
    let store = format!("s3://{}/all", S3::BUCKET);
    [
        ("SPAWNGATE_STORE", &*store),
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", S3::ACCESS_KEY),
        ("AWS_SECRET_ACCESS_KEY", S3::SECRET_KEY),
    ]
    .map(|(name, value)| (name, value.to_owned()))
}

/// The same as flags for [`Operator::start`].
pub fn store_flags(endpoint: &str) -> String {
    store_variables(endpoint).map(|(name, value)| format!("{name}={value}")).join(" ")
        + " --worlds-image=spawngate:test"
}

/// It runs as its own ServiceAccount, so with just the rights that the chart gives it.
pub struct Operator {
    /// To signal it, and for its log.
    pub process: Process,
    /// Its API, with the admin's token.
    pub api: Client,
    /// Where its probes and metrics are.
    pub health: Client,
    replicas: crate::agent::Replicas,
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.replicas.lock().unwrap().retain(|(_, replica)| replica.url != self.api.url);
    }
}

impl Operator {
    /// Returns once it serves. It reaches the API server at `url`. A flag without dashes in front is a variable.
    pub fn start(plane: &ControlPlane, url: &str, flags: &str) -> Self {
        let name = format!("operator-{:08x}", fastrand::u32(..));
        let kubeconfig = plane.folder.join(format!("{name}.kubeconfig"));
        write_kubeconfig(&kubeconfig, url, &plane.operator_token);
        let (variables, own): (Vec<_>, Vec<_>) = flags.split_whitespace().partition(|flag| !flag.starts_with('-'));
        let (program, config) = (binary("spawngate-operator"), format!("--kubeconfig={}", kubeconfig.display()));
        // A test may still call one that it has killed, and must not reach another test's in its place.
        let listen = format!("--listen=127.0.0.1:{}", free_port());
        let fixed = [program.to_str().unwrap(), &config, &listen, "--listen-health=127.0.0.1:0"];
        let arguments: Vec<_> = variables.into_iter().chain(fixed).chain(own).map(str::to_owned).collect();
        let mut process = Process::start("env", &arguments, plane.folder.join(format!("{name}.log")));
        let serving: Value = eventually(|| {
            process.assert_running();
            let log = process.log();
            log.lines()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok())
                .find(|line| line["message"] == "serving")
                .ok_or(log)
        });
        fs::remove_file(kubeconfig).unwrap();
        let secret = plane.admin.get("/api/v1/namespaces/spawngate-system/secrets/spawngate-ca");
        let ca: k8s_openapi::ByteString = serde_json::from_value(secret["data"]["ca.crt"].clone()).unwrap();
        let client = |scheme: &str, key: &str| {
            Client::new(
                &format!("{scheme}://{}", serving[key].as_str().unwrap()),
                str::from_utf8(&ca.0).unwrap(),
                &plane.admin.token,
            )
        };
        let namespace = flags.split_whitespace().find_map(|flag| flag.strip_prefix("--watch-namespace="));
        plane.replicas.lock().unwrap().push((namespace.map(str::to_owned), client("https", "address")));
        Self {
            replicas: plane.replicas.clone(),
            api: client("https", "address"),
            health: client("http", "health_address").with_token(""),
            process,
        }
    }

    /// Its metrics, as text.
    pub fn metrics(&self) -> String {
        self.health.get("/metrics").as_str().unwrap().to_owned()
    }

    /// The sum of the metrics whose lines start with `spawngate_` and `prefix`.
    pub fn metric(&self, prefix: &str) -> usize {
        let (metrics, prefix) = (self.metrics(), format!("spawngate_{prefix}"));
        metrics
            .lines()
            .filter(|line| line.starts_with(&prefix))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap())
            .sum()
    }

    /// Whether it leads now.
    pub fn leads(&self) -> bool {
        self.metrics().contains("\nspawngate_leader 1")
    }

    /// Waits until it leads.
    pub fn await_lead(&self) {
        eventually(|| if self.leads() { Ok(()) } else { Err(self.process.log()) });
    }
}
