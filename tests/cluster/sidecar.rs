//! The nodes are simulated, so a test runs a pod's sidecar itself, as the pod's spec says.

use std::fs;

use serde_json::Value;
use spawngate_testbed::{Process, binary, eventually, store_variables};
use tempfile::TempDir;

use crate::site::{Site, uid};

pub struct Sidecar {
    name: String,
    pub process: Process,
    volumes: TempDir,
}

impl Sidecar {
    /// Returns once the world of this running server is downloaded. The pod stays until [`Self::end`].
    pub fn attach(site: &Site<'_>, name: &str) -> Self {
        let (name, volumes) = (name.to_owned(), tempfile::tempdir().unwrap());
        site.steer(&name, "stuck", "yes");
        let pod = site.get("pods", &name);
        let (container, address) =
            (&pod["spec"]["initContainers"][0], format!("{}:25580", pod["status"]["podIP"].as_str().unwrap()));
        // There is no PID namespace here in which it could be let loose on a game.
        let own =
            container["env"].as_array().unwrap().iter().filter(|variable| variable["name"] != "SPAWNGATE_SHARED_PIDS");
        let literal =
            own.filter_map(|variable| Some((variable["name"].as_str()?, variable["value"].as_str()?.to_owned())));
        let folders = [("SPAWNGATE_DATA", "data"), ("SPAWNGATE_STATE", "state")].map(|(name, folder)| {
            fs::create_dir(volumes.path().join(folder)).unwrap();
            (name, volumes.path().join(folder).display().to_string())
        });
        let given = [("SPAWNGATE_POD_UID", uid(&pod)), ("SPAWNGATE_LISTEN", address.clone())];
        let env = store_variables("")
            .into_iter()
            .chain(literal)
            .chain(folders)
            .chain(given)
            .map(|(name, value)| format!("{name}={value}"));
        let arguments: Vec<_> =
            env.chain([binary("spawngate-worlds").display().to_string(), "sidecar".to_owned()]).collect();
        let process = Process::start("env", &arguments, site.plane.folder.join(format!("sidecar-{}.log", uid(&pod))));
        let probe = spawngate_testbed::Client::new(&format!("http://{address}"), &site.operator.api.ca, "");
        eventually(|| {
            Some(()).filter(|()| probe.call("GET", "/ready", &Value::Null).0 == 200).ok_or_else(|| process.log())
        });
        Self { name, process, volumes }
    }

    pub fn block(&self) -> Option<String> {
        fs::read_to_string(self.volumes.path().join("data/world/block")).ok()
    }

    pub fn place(&self, block: &str) {
        fs::create_dir_all(self.volumes.path().join("data/world")).unwrap();
        fs::write(self.volumes.path().join("data/world/block"), block).unwrap();
    }

    /// Waits for its last upload, and lets its pod go.
    pub fn end(mut self, site: &Site<'_>) {
        let name = self.name.clone();
        eventually(|| site.get("pods", &name)["metadata"].get("deletionTimestamp").map(drop).ok_or(String::new()));
        assert!(self.process.terminate().success(), "{}", self.process.log());
        site.steer(&name, "stuck", Value::Null);
        site.until_gone("servers", &name);
    }
}
