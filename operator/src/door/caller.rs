//! Whom a token belongs to, and which pod that is.

use k8s_openapi::api::authentication::v1::UserInfo;
use spawngate_core::Code;
use spawngate_core::access::Plugin;
use spawngate_core::answer::Refusal;
use spawngate_core::visibility::Audience;

use crate::cluster::Key;
use crate::pod::{PROXY_ACCOUNT, SERVICE_ACCOUNT};
use crate::state::State;

pub type Digest = [u8; 32];

pub struct Caller {
    pub(super) user: UserInfo,
    pub(super) digest: Digest,
    /// What its rate is counted under. Each pod of one ServiceAccount has its own.
    pub(super) identity: String,
    pub(super) token: String,
    /// The token was made for us, and not for the API server.
    pub(super) has_our_audience: bool,
}

/// The pod that a token is bound to.
pub struct Identity {
    pub pod: Key,
    pub pod_uid: String,
    pub group: String,
    /// Its Server's, unless it is a proxy.
    pub server_uid: Option<String>,
}

impl Identity {
    /// What its plugins are held to. A proxy's are held to nothing.
    pub fn plugin(&self, state: &State) -> Option<Plugin<'_>> {
        self.server_uid.as_ref().map(|_| state.rules.plugin(Some(&self.pod.namespace), &self.group, &self.pod.name))
    }
}

impl Caller {
    pub(super) fn extra(&self, key: &str) -> Option<&str> {
        self.user.extra.as_ref()?.get(&format!("authentication.kubernetes.io/{key}"))?.first().map(String::as_str)
    }

    pub fn is_backend(&self) -> bool {
        self.account().is_some_and(|(_, name)| name == SERVICE_ACCOUNT)
    }

    /// A ServiceAccount's namespace and name.
    pub(super) fn account(&self) -> Option<(&str, &str)> {
        self.user.username.as_ref()?.strip_prefix("system:serviceaccount:")?.split_once(':')
    }

    /// The account, the pod's labels and the session must all agree on what the caller is.
    pub fn as_agent(&self, state: &State, audience: Audience) -> Result<Identity, Refusal> {
        let (account, role) =
            if audience == Audience::Proxy { (PROXY_ACCOUNT, "proxy") } else { (SERVICE_ACCOUNT, "server") };
        let unknown = |why: &str| Refusal::new(Code::Unauthenticated, format!("this token {why}"));
        let (namespace, name) = self
            .account()
            .filter(|_| self.has_our_audience)
            .ok_or_else(|| unknown("lacks the audience spawnery-operator"))?;
        let key = Key::new(namespace, self.extra("pod-name").unwrap_or_default());
        let pod = state.pods.get(&key).filter(|pod| Some(&*pod.uid) == self.extra("pod-uid"));
        let pod =
            pod.ok_or_else(|| unknown("is not that of a present pod with the label spawnery.cloud/managed-by"))?;
        let server = state.servers.get(&key).filter(|server| pod.owner.as_ref() == Some(&server.uid));
        if name != account || pod.role != role || server.is_some() == (audience == Audience::Proxy) {
            let message = format!(
                "this is for a {role}'s pod: one with the account {account} and the label spawnery.cloud/role={role}"
            );
            return Err(Refusal::new(Code::Forbidden, message));
        }
        let group = server.map_or(&pod.group, |server| &server.parent).clone();
        Ok(Identity { pod: key, pod_uid: pod.uid.clone(), group, server_uid: server.map(|server| server.uid.clone()) })
    }
}
