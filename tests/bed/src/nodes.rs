//! Simulated nodes: they give claims a volume, and run any image's pod to ready.
//!
//! Labels on a pod steer it. `simulator/state` is `waiting`, `unready` or `exit-CODE`. `simulator/players` is a count,
//! `hidden` or `silent`. While it has `simulator/stuck`, a deleted pod stays. With `simulator/no-agent`, a
//! Spawnery image's agent is left for someone else to play.

use std::collections::HashMap;
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt as _;
use futures::future::BoxFuture;
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, Pod};
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::{Api, DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::{WatchStreamExt as _, watcher};
use kube::{Resource, ResourceExt as _};
use serde_json::{Value, json};

use crate::Client;
use crate::agent::{self, Replicas};
use crate::game::Game;

const PROVISIONER: &str = "simulator.spawnery.cloud";
const PAUSE: Duration = Duration::from_millis(200);
const AT_ONCE: usize = 8;

/// Two nodes, and storage classes: `standard`, `late` (bound once a pod is placed), `fixed` (never grown) and `never`.
pub fn install(admin: &Client) {
    for name in ["node-1", "node-2"] {
        add_node(admin, name, &json!({}));
    }
    for name in ["standard", "late", "fixed", "never"] {
        let class = json!({
            "metadata": {"name": name, "annotations": {"storageclass.kubernetes.io/is-default-class": (name == "standard").to_string()}},
            "provisioner": if name == "never" { "nobody.invalid/none" } else { PROVISIONER },
            "volumeBindingMode": if name == "late" { "WaitForFirstConsumer" } else { "Immediate" },
            "allowVolumeExpansion": name != "fixed",
        });
        admin.ok("POST", "/apis/storage.k8s.io/v1/storageclasses", &class);
    }
}

pub fn add_node(admin: &Client, name: &str, spec: &Value) {
    let room = json!({"cpu": "100000", "memory": "1000Ti", "ephemeral-storage": "1000Ti", "pods": "10000"});
    let status = json!({"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]});
    let metadata = json!({"name": name, "labels": {"pool": name, "kubernetes.io/hostname": name}});
    admin.ok("POST", "/api/v1/nodes", &json!({"metadata": metadata, "spec": spec, "status": status}));
}

pub async fn run(kubeconfig: PathBuf, replicas: Replicas) {
    let config =
        kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig).unwrap(), &KubeConfigOptions::default())
            .await;
    let client = kube::Client::try_from(config.unwrap()).unwrap();
    let games = Arc::new(Mutex::new(HashMap::new()));
    let pods = follow(client.clone(), move |client, pod| run_pod(client, games.clone(), replicas.clone(), pod));
    futures::join!(pods, follow(client.clone(), provision), follow(client, reclaim));
}

/// A write that meets a newer state is dropped, as that state comes too. One that gets no answer is tried again.
fn follow<K, F>(
    client: kube::Client,
    act: impl Fn(kube::Client, K) -> F + Clone + Send + 'static,
) -> BoxFuture<'static, ()>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
    F: Future<Output = kube::Result<()>> + Send,
{
    let changes = watcher(Api::<K>::all(client.clone()), watcher::Config::default()).touched_objects();
    Box::pin(changes.for_each_concurrent(AT_ONCE, move |change| {
        let (client, act) = (client.clone(), act.clone());
        async move {
            let Ok(object) = change else { return tokio::time::sleep(PAUSE).await };
            while let Err(error) = act(client.clone(), object.clone()).await {
                if matches!(error, kube::Error::Api(status) if matches!(status.code, 404 | 409 | 422)) {
                    return;
                }
                tokio::time::sleep(PAUSE).await;
            }
        }
    }))
}

async fn run_pod(
    client: kube::Client,
    games: Arc<Mutex<HashMap<String, Game>>>,
    replicas: Replicas,
    pod: Pod,
) -> kube::Result<()> {
    let (api, uid) = (Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap()), pod.uid().unwrap());
    let label = |name: &str| pod.labels().get(&format!("simulator/{name}")).map_or("", String::as_str);
    let Some(spec) = pod.spec.as_ref().filter(|spec| spec.node_name.is_some()) else { return Ok(()) };
    if pod.metadata.deletion_timestamp.is_some() {
        games.lock().unwrap().remove(&uid);
        if label("stuck").is_empty() && pod.metadata.deletion_grace_period_seconds != Some(0) {
            let preconditions = Preconditions { uid: Some(uid), resource_version: None };
            api.delete(&pod.name_any(), &DeleteParams::default().grace_period(0).preconditions(preconditions)).await?;
        }
        return Ok(());
    }
    let now = json!(pod.status);
    let exit_code = label("state").strip_prefix("exit-").map(|code| code.parse::<i32>().unwrap_or(1));
    if label("state") == "waiting" || now["containerStatuses"][0]["state"]["terminated"].is_object() {
        return Ok(());
    }
    let ip = {
        let mut games = games.lock().unwrap();
        let players = if exit_code.is_some() { "silent" } else { label("players") };
        let game = games.entry(uid).or_insert_with(|| {
            let mut game = Game::start();
            game.set_players(players);
            let dials =
                spec.containers[0].env.iter().flatten().any(|variable| variable.name == "SPAWNERY_OPERATOR_ENDPOINT");
            if dials && spec.service_account_name.as_deref() == Some("spawnery-server") && label("no-agent").is_empty()
            {
                game.add_agent(|players| agent::run(client.clone(), replicas, pod.clone(), players));
            }
            game
        });
        game.set_players(players);
        game.ip.to_string()
    };
    let ready = label("state").is_empty();
    if exit_code.is_none() && now["phase"] == "Running" && now["containerStatuses"][0]["ready"] == ready {
        return Ok(());
    }
    // The pod stays Running after the game's exit, as it does with a sidecar.
    let state = exit_code.map_or(json!({"running": {}}), |code| json!({"terminated": {"exitCode": code}}));
    let containers = spec.containers.iter().map(|container| json!({"name": container.name, "image": container.image, "imageID": "", "ready": ready, "restartCount": 0, "state": state}));
    let conditions = json!([{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": if ready { "True" } else { "False" }}]);
    let status = json!({"phase": "Running", "podIP": ip, "podIPs": [{"ip": ip}], "conditions": conditions, "containerStatuses": containers.collect::<Vec<_>>()});
    let patch = Patch::Merge(json!({"metadata": {"resourceVersion": pod.resource_version()}, "status": status}));
    api.patch_status(&pod.name_any(), &PatchParams::default(), &patch).await.map(drop)
}

async fn provision(client: kube::Client, claim: PersistentVolumeClaim) -> kube::Result<()> {
    let (whole, namespace) = (json!(claim), claim.namespace().unwrap());
    let (spec, size) = (&whole["spec"], &whole["spec"]["resources"]["requests"]);
    if claim.metadata.deletion_timestamp.is_some()
        || whole["metadata"]["annotations"]["volume.kubernetes.io/storage-provisioner"] != PROVISIONER
    {
        return Ok(());
    }
    if spec["volumeName"].is_null() {
        let volume = json!({
            "metadata": {"name": format!("pvc-{}", claim.uid().unwrap()), "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER}},
            "spec": {
                "capacity": size, "accessModes": spec["accessModes"], "storageClassName": spec["storageClassName"],
                "persistentVolumeReclaimPolicy": "Delete", "csi": {"driver": PROVISIONER, "volumeHandle": claim.uid()},
                "claimRef": {"namespace": namespace, "name": claim.name_any(), "uid": claim.uid()},
            },
        });
        Api::<PersistentVolume>::all(client.clone())
            .create(&PostParams::default(), &serde_json::from_value(volume).unwrap())
            .await?;
    } else if whole["status"]["phase"] == "Bound" && whole["status"]["capacity"] != *size {
        let patch = Patch::Merge(json!({"status": {"capacity": size}}));
        Api::<PersistentVolumeClaim>::namespaced(client.clone(), &namespace)
            .patch_status(&claim.name_any(), &PatchParams::default(), &patch)
            .await?;
    }
    Ok(())
}

async fn reclaim(client: kube::Client, volume: PersistentVolume) -> kube::Result<()> {
    if json!(volume.status)["phase"] == "Released" && volume.metadata.deletion_timestamp.is_none() {
        Api::<PersistentVolume>::all(client.clone()).delete(&volume.name_any(), &DeleteParams::default()).await?;
    }
    Ok(())
}
