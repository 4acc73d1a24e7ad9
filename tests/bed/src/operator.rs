//! One replica of the operator, as a process.

use std::fs;

use serde_json::Value;

use crate::control_plane::write_kubeconfig;
use crate::{Client, ControlPlane, Process, binary, eventually};

/// It runs as its own ServiceAccount, so with just the rights in `operator/deploy`.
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
    /// Returns once it serves. It reaches the API server at `url`.
    pub fn start(plane: &ControlPlane, url: &str, flags: &str) -> Self {
        let name = format!("operator-{:08x}", fastrand::u32(..));
        let kubeconfig = plane.folder.join(format!("{name}.kubeconfig"));
        write_kubeconfig(&kubeconfig, url, &plane.operator_token);
        let mut arguments = vec![format!("--kubeconfig={}", kubeconfig.display())];
        arguments.extend(
            "--listen=127.0.0.1:0 --listen-health=127.0.0.1:0"
                .split(' ')
                .chain(flags.split_whitespace())
                .map(str::to_owned),
        );
        let mut process =
            Process::start(binary("spawngate-operator"), &arguments, plane.folder.join(format!("{name}.log")));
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
        Self { replicas: plane.replicas.clone(), api: client("https", "address"), health: client("http", "health_address").with_token(""), process }
    }

    /// Its metrics, as text.
    pub fn metrics(&self) -> String {
        self.health.get("/metrics").as_str().unwrap().to_owned()
    }

    /// The sum of the metrics whose lines start with `spawngate_` and `prefix`.
    pub fn metric(&self, prefix: &str) -> usize {
        let (metrics, prefix) = (self.metrics(), format!("spawngate_{prefix}"));
        metrics.lines().filter(|line| line.starts_with(&prefix)).map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap()).sum()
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
