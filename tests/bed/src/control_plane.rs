//! etcd, the API server, the scheduler and the controller manager, from `PATH`.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::{Client, Process, RUNTIME, checkout, eventually, free_port, nodes};

/// A cluster with Spawngate's CRDs, RBAC and policy, and simulated nodes. No operator runs in it yet.
pub struct ControlPlane {
    /// Its state and its logs.
    pub folder: PathBuf,
    /// A caller who may do anything.
    pub admin: Client,
    /// The operator's ServiceAccount.
    pub operator_token: String,
    pub(crate) replicas: crate::agent::Replicas,
    api_server: Mutex<Process>,
    api_server_flags: Vec<String>,
    /// The scheduler and the controller manager.
    controllers: Mutex<Vec<Process>>,
    release: PathBuf,
    _etcd: Process,
    _nodes: AbortOnDropHandle<()>,
}

impl ControlPlane {
    /// Starts afresh in `folder`.
    pub fn start(folder: &Path) -> Self {
        Self::of_release(Path::new(""), folder)
    }

    /// The same, with Kubernetes' programs from the folder `release`.
    pub fn of_release(release: &Path, folder: &Path) -> Self {
        _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).unwrap();
        fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        let [port, clients, peers] = [free_port(), free_port(), free_port()];
        let token: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n")).unwrap();
        let admin = Client::new(&format!("https://127.0.0.1:{port}"), &write_keys(folder), &token);
        write_kubeconfig(&folder.join("kubeconfig"), &admin.url, &token);

        let [clients, peers] = [clients, peers].map(|port| format!("http://127.0.0.1:{port}"));
        let etcd_flags = flags(&format!(
            "--data-dir etcd --listen-client-urls {clients} --advertise-client-urls {clients} --listen-peer-urls {peers}
             --initial-advertise-peer-urls {peers} --initial-cluster default={peers}
             --experimental-watch-progress-notify-interval=1s"
        ));
        let etcd = Process::start("etcd", &etcd_flags, folder.join("etcd.log"));
        // No controller removes the taint that a new node would get.
        let api_server_flags = flags(&format!(
            "--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
             --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 --authorization-mode=RBAC
             --tls-cert-file=apiserver.crt --tls-private-key-file=apiserver.key --token-auth-file=tokens.csv
             --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.key
             --service-account-signing-key-file=accounts.key --disable-admission-plugins=TaintNodesByCondition"
        ));
        let mut api_server =
            Process::start(release.join("kube-apiserver"), &api_server_flags, folder.join("kube-apiserver.log"));
        await_ready(&admin, &mut api_server);

        // The garbage collector is slow to notice a CRD that comes after it.
        let kubectl =
            |arguments: &str, input: &str| kubectl(folder, &arguments.split(' ').collect::<Vec<_>>(), input).unwrap();
        kubectl("create namespace spawngate-system", "");
        kubectl("apply --server-side -f -", &from_chart(&["crds", "rbac", "policy"]));
        kubectl("wait --for=condition=Established crd --all", "");
        let controllers = start_controllers(release, folder);
        nodes::install(&admin);
        let replicas = crate::agent::Replicas::default();
        let nodes = AbortOnDropHandle::new(RUNTIME.spawn(nodes::run(folder.join("kubeconfig"), replicas.clone())));
        let operator_token = token_of(&admin, "spawngate-system", "spawngate-operator", json!({}));
        let plane = Self {
            folder: folder.to_owned(),
            admin,
            operator_token,
            replicas,
            api_server: Mutex::new(api_server),
            api_server_flags,
            controllers: Mutex::new(controllers),
            release: release.to_owned(),
            _etcd: etcd,
            _nodes: nodes,
        };
        plane.await_policy();
        plane
    }

    /// A policy takes a moment to come into effect, and no operator may run without it.
    fn await_policy(&self) {
        let claims = "/api/v1/namespaces/spawngate-system/persistentvolumeclaims";
        let spec = json!({"storageClassName": "", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}});
        self.admin.ok("POST", claims, &json!({"metadata": {"name": "probe"}, "spec": spec}));
        let (operator, probe) = (self.admin.with_token(&self.operator_token), format!("{claims}/probe"));
        eventually(|| {
            let answer = operator.call("DELETE", &format!("{probe}?dryRun=All"), &Value::Null).1.to_string();
            if answer.contains("spawnery-world-deletion") { Ok(()) } else { Err(answer) }
        });
        self.admin.ok("DELETE", &probe, &Value::Null);
    }

    /// What `kubectl` prints, or its errors.
    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        kubectl(&self.folder, arguments, input)
    }

    /// Kills the API server, and waits until its successor is ready. The controllers start anew with it, as after a
    /// reboot: those that lose it again and again back off for minutes.
    pub fn restart_api_server(&self) {
        let mut api_server = self.api_server.lock().unwrap();
        api_server.kill();
        self.stop_controllers();
        let (program, log) = (self.release.join("kube-apiserver"), self.folder.join("kube-apiserver-2.log"));
        *api_server = Process::start(program, &self.api_server_flags, log);
        await_ready(&self.admin, &mut api_server);
        *self.controllers.lock().unwrap() = start_controllers(&self.release, &self.folder);
    }

    /// From now on no pod is placed, and no claim is bound.
    pub fn stop_controllers(&self) {
        self.controllers.lock().unwrap().clear();
    }

    /// Makes a namespace that admits only `restricted` pods.
    pub fn add_namespace(&self, name: &str) {
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        self.admin.ok("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name, "labels": labels}}));
    }

    /// Adds a node with room for anything under 1000Ti, and this `spec`. Its label `pool` is its name.
    pub fn add_node(&self, name: &str, spec: &Value) {
        nodes::add_node(&self.admin, name, spec);
    }

    /// A token of the ServiceAccount, for this TokenRequest `spec`.
    pub fn token(&self, namespace: &str, account: &str, spec: Value) -> String {
        token_of(&self.admin, namespace, account, spec)
    }

    /// The token that a pod's agent would have.
    pub fn pod_token(&self, pod: &Value) -> String {
        let (metadata, account) = (&pod["metadata"], pod["spec"]["serviceAccountName"].as_str().unwrap());
        let bound = json!({"kind": "Pod", "name": metadata["name"], "uid": metadata["uid"]});
        let spec = json!({"audiences": ["spawnery-operator"], "boundObjectRef": bound});
        self.token(metadata["namespace"].as_str().unwrap(), account, spec)
    }

    /// Makes a ServiceAccount with these verbs on the operator's API in its namespace, and gives its token.
    pub fn add_caller(&self, namespace: &str, name: &str, verbs: &[&str]) -> String {
        self.grant(namespace, name, verbs, &format!("namespaces/{namespace}/"), "Role")
    }

    /// The same, with the verbs in every namespace.
    pub fn add_caller_everywhere(&self, namespace: &str, name: &str, verbs: &[&str]) -> String {
        self.grant(namespace, name, verbs, "cluster", "ClusterRole")
    }

    fn grant(&self, namespace: &str, name: &str, verbs: &[&str], scope: &str, kind: &str) -> String {
        let (rbac, metadata) = (format!("/apis/rbac.authorization.k8s.io/v1/{scope}"), json!({"name": name}));
        self.admin.ok(
            "POST",
            &format!("/api/v1/namespaces/{namespace}/serviceaccounts"),
            &json!({"metadata": metadata}),
        );
        let rules = json!([{"apiGroups": ["spawnery.cloud"], "resources": ["members"], "verbs": verbs}]);
        self.admin.ok("POST", &format!("{rbac}roles"), &json!({"metadata": metadata, "rules": rules}));
        let account = json!({"kind": "ServiceAccount", "name": name, "namespace": namespace});
        let binding = json!({"metadata": metadata, "roleRef": {"kind": kind, "name": name}, "subjects": [account]});
        self.admin.ok("POST", &format!("{rbac}rolebindings"), &binding);
        self.token(namespace, name, json!({"audiences": ["spawnery-operator"]}))
    }
}

fn flags(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn start_controllers(release: &Path, folder: &Path) -> Vec<Process> {
    let common = "--kubeconfig=kubeconfig --bind-address=127.0.0.1 --secure-port=0 --leader-elect=false --kube-api-qps=1000 --kube-api-burst=1000";
    let manager = "--root-ca-file=ca.crt --controllers=*,-node-lifecycle-controller --flex-volume-plugin-dir=flex";
    let start = |(name, own)| {
        Process::start(release.join(name), &flags(&format!("{common} {own}")), folder.join(format!("{name}.log")))
    };
    [("kube-scheduler", ""), ("kube-controller-manager", manager)].map(start).into()
}

fn from_chart(templates: &[&str]) -> String {
    let mut helm = Command::new("helm");
    helm.args(["template", "spawngate", "--namespace=spawngate-system", "--kubeconfig=/dev/null"])
        .arg(checkout("operator/chart"));
    helm.args(templates.iter().map(|name| format!("--show-only=templates/{name}.yaml")));
    let output = helm.output().expect("helm is missing; `cargo xtask test` installs it");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn token_of(admin: &Client, namespace: &str, account: &str, mut spec: Value) -> String {
    spec["expirationSeconds"] = (30 * 24 * 3600).into();
    let answer = admin.ok(
        "POST",
        &format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"),
        &json!({"spec": spec}),
    );
    answer["status"]["token"].as_str().unwrap().to_owned()
}

fn await_ready(admin: &Client, api_server: &mut Process) {
    eventually(|| {
        api_server.assert_running();
        let (status, answer) = admin.call("GET", "/readyz", &Value::Null);
        if status == 200 { Ok(()) } else { Err(answer.to_string()) }
    });
}

fn kubectl(folder: &Path, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new("kubectl");
    command
        .arg("--kubeconfig")
        .arg(folder.join("kubeconfig"))
        .arg("--cache-dir")
        .arg(folder.join("cache"))
        .args(arguments);
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.expect("kubectl is missing; `cargo xtask test` installs it");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Returns the CA. rustls takes no CA as a server's own certificate, so the API server gets a leaf.
fn write_keys(folder: &Path) -> String {
    let mut ca = CertificateParams::default();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, "test bed");
    let (ca, key) =
        (CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap(), KeyPair::generate().unwrap());
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &ca).unwrap();
    let accounts = KeyPair::generate().unwrap();
    let accounts = accounts.serialize_pem() + &accounts.public_key_pem();
    for (name, pem) in [
        ("ca.crt", ca.pem()),
        ("apiserver.crt", leaf.pem()),
        ("apiserver.key", key.serialize_pem()),
        ("accounts.key", accounts),
    ] {
        fs::write(folder.join(name), pem).unwrap();
    }
    ca.pem()
}

/// It must lie beside `ca.crt`.
pub(crate) fn write_kubeconfig(path: &Path, url: &str, token: &str) {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "bed",
        "clusters": [{"name": "bed", "cluster": {"server": url, "certificate-authority": path.with_file_name("ca.crt")}}],
        "users": [{"name": "bed", "user": {"token": token}}],
        "contexts": [{"name": "bed", "context": {"cluster": "bed", "user": "bed"}}],
    });
    fs::write(path, config.to_string()).unwrap();
}
