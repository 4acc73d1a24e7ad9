//! Calls to the API server. A term's writes stop at its fence, and each one is bounded in time on the server too.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, Request, header, request};
use kube::api::DynamicObject;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Status;
use kube::{Client, Config};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spawngate_core::Code;
use spawngate_core::answer::Refusal;
use spawngate_core::text::Printable;

use crate::Settings;
use crate::fence::Fence;
use crate::metrics::Metrics;
use crate::transport::{self, SendBy};

/// A namespaced object's identity. A cluster-scoped one has an empty namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(object: &DynamicObject) -> Self {
        Self::new(
            object.metadata.namespace.as_deref().unwrap_or_default(),
            object.metadata.name.as_deref().unwrap_or_default(),
        )
    }

    /// The server of `key`. If no name can be made, it is empty, and a decision refuses before it is used.
    pub fn member(namespace: &str, group: &str, key: &str) -> Self {
        Self::new(namespace, &spawngate_core::names::server_name(group, key).unwrap_or_default())
    }

    /// The claim that holds the world of the server of this name.
    pub fn claim(&self) -> Self {
        self.sibling(&spawngate_core::names::claim_name(&self.name))
    }

    /// Another name in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(&self.namespace, name)
    }
}

/// A kind of object, as its URL has it.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Resource {
    fn url(self, key: &Key) -> String {
        let root = if self.api_version == "v1" { "api" } else { "apis" };
        let namespace = if key.namespace.is_empty() { String::new() } else { format!("/namespaces/{}", key.namespace) };
        let slash = if key.name.is_empty() { "" } else { "/" };
        format!("/{root}/{}{namespace}/{}{slash}{}", self.api_version, self.plural, key.name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The API server answered no, and changed nothing.
    #[error("{}", Printable::cut(&.0.message, 500))]
    Rejected(Box<Status>),
    /// There was no answer, or one that says the server failed. A write may yet take effect.
    #[error("the API server did not answer: {0}")]
    Uncertain(String),
    /// Nothing was sent.
    #[error("this replica no longer leads")]
    Fenced,
}

/// How the authorizer words a denial. Admission has the same status and reason, and other words.
const DENIED: &str = "is forbidden: User \"";

impl Error {
    pub fn is_status(&self, code: u16) -> bool {
        matches!(self, Self::Rejected(status) if status.code == code)
    }

    /// A create can also conflict over a quota.
    pub fn is_name_taken(&self) -> bool {
        matches!(self, Self::Rejected(status) if status.is_already_exists())
    }

    /// What a write would have met, where the state shows that already.
    pub fn conflict() -> Self {
        Self::Rejected(Status::failure("it has changed", "Conflict").with_code(409).boxed())
    }

    pub fn refusal(&self) -> Refusal {
        match self {
            Self::Fenced => Refusal::new(Code::NoLeader, "the operator is changing its leader; ask again".to_owned()),
            // An API server that has just started denies us our own rights, until it has read the roles.
            Self::Rejected(status) if matches!(status.code, 400 | 403 | 422) && !status.message.contains(DENIED) => {
                Refusal::new(Code::ClusterRefused, format!("the API server refused: {self}"))
            }
            _ => Refusal::new(Code::ClusterUnavailable, format!("{self}; ask again")),
        }
    }
}

pub enum Write {
    /// The object, less its `apiVersion` and `kind`.
    Create(Value),
    /// The same, only to see what would be stored.
    DryRun(Value),
    Replace(Value),
    Merge(Value),
    /// Makes the object, or sets these fields of it.
    Apply(Value),
    /// The whole status of the object with this uid.
    Status(String, Value),
    /// The object with this uid, perhaps with another grace period than its own.
    Delete(String, Option<u32>),
}

#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    timeout: Duration,
    fence: Option<Arc<Fence>>,
    metrics: Arc<Metrics>,
}

impl Cluster {
    pub async fn connect(settings: &Settings, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        use anyhow::Context as _;
        let mut config = match &settings.kubeconfig {
            Some(path) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await?
            }
            None => Config::incluster().context("this is not a pod in a cluster, and --kubeconfig is not given")?,
        };
        // Or a list or a watch whose connection has died in silence would leave the leader blind.
        config.read_timeout = Some(settings.watch_length() + settings.write_timeout);
        Ok(Self { client: transport::client(config)?, timeout: settings.write_timeout, fence: None, metrics })
    }

    pub fn fenced(&self, fence: Arc<Fence>) -> Self {
        Self { fence: Some(fence), ..self.clone() }
    }

    pub async fn get(&self, resource: Resource, key: &Key) -> Result<Option<DynamicObject>, Error> {
        match self.send(Request::get(self.bounded(&resource.url(key))), Vec::new()).await {
            Err(error) if error.is_status(404) => Ok(None),
            found => found.map(Some),
        }
    }

    /// The object as it is afterwards. A delete that is done at once answers with a `Status` instead.
    pub async fn write(&self, resource: Resource, key: &Key, write: Write) -> Result<DynamicObject, Error> {
        let typed = |mut object: Value| {
            (object["apiVersion"], object["kind"]) = (resource.api_version.into(), resource.kind.into());
            object
        };
        let plain = "application/json";
        let option = match write {
            Write::Apply(_) => "&force=true",
            Write::DryRun(_) => "&dryRun=All",
            _ => "",
        };
        let (method, url, content_type, body) = match write {
            Write::Create(object) | Write::DryRun(object) => {
                (Method::POST, resource.url(&key.sibling("")), plain, typed(object))
            }
            Write::Replace(object) => (Method::PUT, resource.url(key), plain, typed(object)),
            Write::Merge(patch) => (Method::PATCH, resource.url(key), "application/merge-patch+json", patch),
            Write::Apply(object) => (Method::PATCH, resource.url(key), "application/apply-patch+yaml", typed(object)),
            Write::Status(uid, status) => {
                let patch = json!([{"op": "test", "path": "/metadata/uid", "value": uid}, {"op": "add", "path": "/status", "value": status}]);
                (Method::PATCH, resource.url(key) + "/status", "application/json-patch+json", patch)
            }
            Write::Delete(uid, grace) => (
                Method::DELETE,
                resource.url(key),
                plain,
                json!({"preconditions": {"uid": uid}, "gracePeriodSeconds": grace}),
            ),
        };
        let ticket = self.fence.as_ref().map(|fence| fence.ticket().ok_or(Error::Fenced)).transpose()?;
        let request = Request::builder().method(method).uri(self.bounded(&url) + option);
        let request = ticket.iter().fold(request, |request, ticket| request.extension(SendBy(ticket.good_until)));
        let outcome = self.send(request.header(header::CONTENT_TYPE, content_type), body.to_string().into()).await;
        if let Some(ticket) = ticket.filter(|_| !matches!(outcome, Err(Error::Uncertain(_)))) {
            ticket.settle();
        }
        self.metrics.count_write(resource.plural, &outcome);
        outcome
    }

    fn bounded(&self, url: &str) -> String {
        format!("{url}?timeout={}ms&fieldManager=spawngate", self.timeout.as_millis())
    }

    async fn send<T: DeserializeOwned>(&self, request: request::Builder, body: Vec<u8>) -> Result<T, Error> {
        let request = request.body(body).map_err(|error| {
            Error::Rejected(Status::failure(&error.to_string(), "BadRequest").with_code(400).boxed())
        })?;
        match tokio::time::timeout(self.timeout + Duration::from_millis(500), self.client.request(request)).await {
            Ok(Ok(object)) => Ok(object),
            Ok(Err(kube::Error::Api(status))) if (400..500).contains(&status.code) && status.code != 408 => {
                Err(Error::Rejected(status))
            }
            Ok(Err(kube::Error::Api(status))) => {
                Err(Error::Uncertain(Printable::cut(&status.message, 300).to_string()))
            }
            Ok(Err(error)) => Err(Error::Uncertain(Printable::cut(&error.to_string(), 300).to_string())),
            Err(_) => Err(Error::Uncertain("it timed out".to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use axum::routing::post;

    use super::*;

    /// The runtime has one thread, so a sleep on it freezes the client as a signal would.
    #[tokio::test]
    async fn a_write_that_was_let_through_is_not_sent_once_the_lease_may_be_lost() {
        const PODS: Resource = Resource { api_version: "v1", kind: "Pod", plural: "pods" };
        _ = crate::tls::provider().install_default();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
        tokio::spawn(axum::serve(listener, post(async |object: String| object).into_make_service()).into_future());
        let (client, timeout) = (transport::client(config).unwrap(), Duration::from_mins(1));
        let (cluster, key) = (Cluster { client, timeout, fence: None, metrics: Arc::default() }, Key::new("n", "k"));

        for (lease, freeze) in [(timeout, Duration::ZERO), (Duration::from_secs(2), Duration::from_secs(2))] {
            let cluster = cluster.fenced(Arc::new(Fence::new(Instant::now() + lease, Duration::ZERO, timeout)));
            let mut write = std::pin::pin!(cluster.write(PODS, &key, Write::Create(json!({"metadata": {}}))));
            assert!(futures::poll!(&mut write).is_pending());
            std::thread::sleep(freeze);
            assert_eq!(write.await.is_ok(), freeze < lease);
        }
    }
}
