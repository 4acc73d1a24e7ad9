//! The agent in a simulated server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context as _;
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::{Pod, ServiceAccount};
use kube::ResourceExt as _;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::Client;
use crate::channel::proto::operator_to_server::Message as Heard;
use crate::channel::proto::server_message::Message as Says;
use crate::channel::{dial, proto};

/// Stands in for the operator's Service: each replica that was started, and the one namespace that it runs, if any.
pub type Replicas = Arc<Mutex<Vec<(Option<String>, Client)>>>;

/// Plays the agent of `pod` for ever. `players` is its label `simulator/players`.
pub async fn run(client: kube::Client, replicas: Replicas, pod: Pod, mut players: watch::Receiver<String>) {
    let mut token = None;
    loop {
        let serves = |(namespace, _): &&(Option<String>, Client)| namespace.is_none() || *namespace == pod.namespace();
        let operator = {
            let replicas = replicas.lock().unwrap();
            fastrand::choice(replicas.iter().filter(serves).collect::<Vec<_>>()).map(|(_, operator)| operator.clone())
        };
        if token.is_none() {
            token = new_token(&client, &pod).await;
        }
        if let Some((operator, token)) = operator.zip(token.as_ref()) {
            _ = attend(&operator.with_token(token), &pod, &mut players).await;
        }
        sleep(Duration::from_millis(fastrand::u64(100..500))).await;
    }
}

async fn new_token(client: &kube::Client, pod: &Pod) -> Option<String> {
    let bound = json!({"kind": "Pod", "name": pod.name_any(), "uid": pod.uid()});
    let spec =
        json!({"audiences": ["spawnery-operator"], "boundObjectRef": bound, "expirationSeconds": 30 * 24 * 3600});
    let request: TokenRequest = serde_json::from_value(json!({"metadata": {}, "spec": spec})).unwrap();
    let accounts = kube::Api::<ServiceAccount>::namespaced(client.clone(), &pod.namespace()?);
    let answer = accounts.create_token_request("spawnery-server", &kube::api::PostParams::default(), &request).await;
    json!(answer.ok()?.status)["token"].as_str().map(str::to_owned)
}

async fn attend(operator: &Client, pod: &Pod, players: &mut watch::Receiver<String>) -> anyhow::Result<()> {
    let env = pod.spec.iter().flat_map(|spec| spec.containers[0].env.iter().flatten());
    let heap = env
        .filter(|variable| variable.name == "SPAWNERY_HEAP")
        .find_map(|heap| heap.value.as_ref()?.strip_suffix('m')?.parse().ok());
    let heap_max_bytes = heap.unwrap_or(1024_i64) << 20;
    let (sender, mut inbound) = dial(operator).await?;
    let say = |message| {
        sender
            .send(proto::ServerMessage { message: Some(message) })
            .map_err(|_| anyhow::anyhow!("the stream has ended"))
    };
    let (mut interval, mut due, mut greeted) = (Duration::from_secs(5), Instant::now(), false);
    loop {
        tokio::select! {
            heard = inbound.message() => {
                if let Some(Heard::ReportInterval(told)) = heard?.context("the stream has ended")?.message {
                    interval = Duration::from_secs(told.seconds.unsigned_abs().into());
                }
                continue;
            }
            changed = players.changed() => changed?,
            () = sleep_until(due) => {}
        }
        due = Instant::now() + interval;
        let count = players.borrow_and_update().clone();
        if count != "silent" {
            let players = if count == "hidden" { -1 } else { count.parse().unwrap_or(0) };
            say(Says::PlayerCount(proto::PlayerCount { players, heap_max_bytes, ..Default::default() }))?;
            if !std::mem::replace(&mut greeted, true) {
                say(Says::Hello(proto::Hello { ready: true, ..Default::default() }))?;
            }
        }
    }
}
