//! What `cargo xtask dev` runs: a cluster with the operator and `examples/`, until it is interrupted.

use std::fmt::Write as _;
use std::fs::{self, File};

use anyhow::{Context as _, anyhow};
use serde_json::json;
use spawngate_testbed::{
    ControlPlane, Operator, Redis, S3, binary, checkout, eventually, store_flags, store_variables,
};
use tokio::signal::unix::{SignalKind, signal};

const NAMESPACE: &str = "minecraft";

fn main() -> anyhow::Result<()> {
    let lock = File::create(checkout("target/dev.lock"))?;
    lock.try_lock().context("`cargo xtask dev` is running in this checkout already")?;
    let folder = checkout("target/dev");
    let plane = ControlPlane::start(&folder);
    plane.admin.ok("POST", "/api/v1/namespaces", &json!({"metadata": {"name": NAMESPACE}}));
    // Nodes of a real size, so that a full cluster can be tried too.
    let room = json!({"cpu": "128", "memory": "256Gi", "pods": "250"});
    for node in ["node-1", "node-2"] {
        plane.admin.ok(
            "PATCH",
            &format!("/api/v1/nodes/{node}/status"),
            &json!({"status": {"capacity": room, "allocatable": room}}),
        );
    }
    let secret = json!({"metadata": {"name": "velocity-forwarding-secret"}, "stringData": {"secret": format!("{:032x}", fastrand::u128(..))}});
    plane.admin.ok("POST", &format!("/api/v1/namespaces/{NAMESPACE}/secrets"), &secret);
    plane.kubectl(&["apply", "-f", &checkout("examples").to_string_lossy()], "").map_err(|error| anyhow!(error))?;

    let redis = Redis::start(&folder, "");
    let s3 = S3::start("weed", &folder.join("s3"));
    let operator = Operator::start(
        &plane,
        &plane.admin.url,
        &format!("--redis-url={} {}", redis.url(), store_flags(&s3.endpoint())),
    );
    let proxy = eventually(|| {
        let pods =
            plane.admin.get(&format!("/api/v1/namespaces/{NAMESPACE}/pods?labelSelector=spawnery.cloud/role%3Dproxy"));
        pods["items"].get(0).cloned().filter(|_| operator.metric("redis_up") == 1).ok_or_else(|| operator.process.log())
    });

    let (ca, env) = (folder.join("spawngate-ca.crt"), folder.join("env"));
    fs::write(&ca, &operator.api.ca)?;
    let quoted = |text: &dyn std::fmt::Display| format!("'{}'", text.to_string().replace('\'', r"'\''"));
    let [command, tools] = [binary("spawngate").with_file_name(""), checkout("target/tools/conda/bin")]
        .map(|folder| quoted(&folder.display()));
    let mut exports = String::new();
    for (name, value) in [
        ("KUBECONFIG", quoted(&folder.join("kubeconfig").display())),
        ("PATH", format!("{command}:{tools}:\"$PATH\"")),
        ("SPAWNGATE_URL", operator.api.url.clone()),
        (
            "SPAWNGATE_TOKEN",
            plane.add_caller_everywhere(
                NAMESPACE,
                "developer",
                &["check", "start", "stop", "delete", "list", "restore"],
            ),
        ),
        ("SPAWNGATE_CA", quoted(&ca.display())),
        ("SPAWNERY_TOKEN", plane.pod_token(&proxy)),
        ("REDIS_URL", redis.url()),
    ]
    .into_iter()
    .chain(store_variables(&s3.endpoint()))
    {
        writeln!(exports, "export {name}={value}")?;
    }
    writeln!(exports, "export AWS_SESSION_TOKEN=")?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        // Whoever waits for the file must never see half of it.
        fs::write(folder.join("env.new"), exports).and_then(|()| fs::rename(folder.join("env.new"), &env))?;
        println!(
            "Ready; the logs are in target/dev. Ctrl-C stops it all. In another shell:\n\n  source target/dev/env"
        );
        println!("  spawngate start private-servers steve --memory-limit 7Gi --wait");
        futures::future::select(Box::pin(interrupt.recv()), Box::pin(terminate.recv())).await;
        anyhow::Ok(fs::remove_file(&env)?)
    })
}
