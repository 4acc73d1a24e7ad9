//! A Network's status, and the CA for its proxies.

use serde_json::json;
use spawngate_core::names::{MANAGED_BY, MANAGED_BY_LABEL};

use super::{accepted, add, write_status};
use crate::cluster::{Error, Key, Resource, Write};
use crate::crd::NetworkStatus;
use crate::queue::Task;
use crate::state::Network;
use crate::term::Term;
use crate::tls::RENEWAL_CHECK;

const CONFIG_MAPS: Resource = Resource { api_version: "v1", kind: "ConfigMap", plural: "configmaps" };
const CA_NAME: &str = "spawnery-ca";

pub async fn reconcile(term: &Term, key: &Key) -> Result<(), Error> {
    let (network, status) = {
        let state = term.state.lock();
        let Some(network) = state.networks.get(key).cloned() else { return Ok(()) };
        let earlier = network.status.as_ref().map_or(&[][..], |status| &status.conditions);
        let mut status = NetworkStatus {
            conditions: vec![accepted(earlier, state.accepted_network(key).err())],
            ..NetworkStatus::default()
        };
        for (_, group) in state.groups.within(Some(&key.namespace)).filter(|(_, group)| group.parent == key.name) {
            status.server_groups += 1;
            status.online_players =
                add(status.online_players, group.status.as_ref().map_or(0, |status| status.online_players));
        }
        state.queue.after(Task::Network(key.clone()), RENEWAL_CHECK);
        (network, status)
    };
    let published = publish_ca(term, key, &network).await;
    write_status::<Network, _>(term, key, &network.uid, network.status.as_ref(), &status).await.and(published)
}

/// The operator cannot watch ConfigMaps, so it writes this one once a term, and after a renewal.
async fn publish_ca(term: &Term, key: &Key, network: &Network) -> Result<(), Error> {
    let certificate = term.replica.authority.certificate();
    let published = (network.uid.clone(), certificate.clone());
    if term.state.lock().published_cas.get(key) != Some(&published) {
        let map = json!({"metadata": {"name": CA_NAME, "labels": {MANAGED_BY_LABEL: MANAGED_BY}}, "data": {"ca.crt": certificate}});
        term.cluster.write(CONFIG_MAPS, &key.sibling(CA_NAME), Write::Apply(map)).await?;
        term.state.lock().published_cas.insert(key.clone(), published);
    }
    Ok(())
}
