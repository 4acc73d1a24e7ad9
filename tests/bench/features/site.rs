//! A real control plane, Redis and S3, with the network of some [`Inputs`] running on them.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use spawngate_testbed::{Client, ControlPlane, Operator, Redis, S3, store_flags, store_variables};
use spawngate_tests::features::Inputs;
use spawngate_tests::objects::{group, merged};
use spawngate_tests::spawngate;

use crate::command::run;
use crate::rig::{CUSTOM, FLAGS, at_once, create, start_plane, until};

/// The world in the bucket that has a history.
pub const PAST: [&str; 2] = ["history", "steve"];

pub struct Site {
    pub operator: Operator,
    /// A ServiceAccount with every verb in the namespace.
    pub caller: Client,
    pub redis: Redis,
    pub s3: S3,
    pub plane: ControlPlane,
}

impl Site {
    pub fn start(scale: usize, inputs: &Inputs) -> Self {
        let plane = start_plane();
        let of_kind = |kind| inputs.objects.iter().filter(|object| object["kind"] == kind).collect::<Vec<_>>();
        let network = json!({"spec": of_kind("Network")[0]["spec"]});
        plane.admin.ok("PATCH", &format!("{CUSTOM}/ours/networks/production"), &network);
        let game = json!({"type": "Minigame", "maxInstances": null, "storage": null, "maxPlayers": 100});
        let history = json!({"storage": {"backend": "ObjectStore", "keep": ["world"]}});
        for group in of_kind("ServerGroup").into_iter().cloned().chain([group("spleef", game), group(PAST[0], history)])
        {
            create(&plane, "ours", group);
        }

        let (redis, s3) = (Redis::start(&plane.folder, ""), S3::start("weed", &plane.folder.join("s3")));
        let services = format!("--redis-url={} {}", redis.url(), store_flags(&s3.endpoint()));
        let mut operator = Operator::start(&plane, &plane.admin.url, &format!("{FLAGS} {services} --ping-interval=1h"));
        // SeaweedFS can take longer over its first conditional write than a start waits.
        operator.api.patient = true;
        until(|| operator.metric("redis_up") == 1);
        let verbs = ["check", "start", "stop", "delete", "list", "restore"];
        let caller = operator.api.with_token(&plane.add_caller("ours", "shop", &verbs));
        let site = Self { operator, caller, redis, s3, plane };

        let members = of_kind("Server");
        at_once(members.len(), |index| {
            let spec = &members[index]["spec"];
            site.operator.api.ok("POST", "/v1/start", &json!({"group": spec["groupRef"]["name"], "key": spec["key"]}));
        });
        until(|| site.listed("servers", |server| server["phase"] == "Ready") == members.len());
        // Thousands of volumes to bind would keep the two cores busy for the whole run.
        site.plane.stop_controllers();
        let stopped = &of_kind("PersistentVolumeClaim")[members.len()..];
        at_once(stopped.len(), |index| {
            create(&site.plane, "ours", merged(stopped[index].clone(), json!({"spec": {"storageClassName": "never"}})));
        });
        until(|| site.listed("worlds", |_| true) == members.len() + stopped.len());

        for generation in 0..10 * scale {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("block"), generation.to_string()).unwrap();
            site.world("import", &PAST.join("/"), Some(folder.path()));
        }
        site
    }

    /// Waits until the operator has done all that follows from the calls so far.
    pub fn settle(&self) {
        let writes =
            || self.operator.metric("writes_total") - self.operator.metric(r#"writes_total{resource="leases""#);
        until(|| (writes(), sleep(Duration::from_millis(700))).0 == writes());
    }

    fn listed(&self, what: &str, counts: impl Fn(&Value) -> bool) -> usize {
        let listing = self.operator.api.get("/v1/servers?worlds=true");
        listing[what].as_array().unwrap().iter().filter(|item| counts(item)).count()
    }

    /// How long `spawngate world` takes on `GROUP/KEY`.
    pub fn world(&self, verb: &str, world: &str, folder: Option<&Path>) -> f64 {
        let mut command = spawngate();
        command.envs(store_variables(&self.s3.endpoint())).env_remove("AWS_SESSION_TOKEN");
        run(command.args(["world", verb, &format!("ours/{world}")]).args(folder), true)
    }
}
