//! Gives a server its claim and its pod, and grows the claim.

use serde_json::{Value, json};
use spawngate_core::admission::{ceiling, has_room_for_pod};
use spawngate_core::history::check_store;
use spawngate_core::lifecycle::{Cause, Millis};
use spawngate_core::minigame::refuse_server;
use spawngate_core::{Code, Reason};

use crate::cluster::{Error, Key, Resource, Write};
use crate::pod::{Blueprint, LAST_START, SERVICE_ACCOUNT};
use crate::state::{Cached as _, Claim, Member, Pod, State};
use crate::term::Term;
use crate::time;

const SERVICE_ACCOUNTS: Resource = Resource { api_version: "v1", kind: "ServiceAccount", plural: "serviceaccounts" };
const NO_IMAGE_VOLUMES: &str = "this cluster has no image volumes, so extraPlugins and extraFiles need a claimName";
const RESIZE_RETRY: Millis = 5 * 60 * 1000;

/// Why a server has no pod, and the particulars.
pub type Obstacle = (Cause, String);

/// The writes that give a server its pod.
pub struct Order {
    /// The group and the key, if their world could be in the bucket though a new claim is to be made.
    unchecked: Option<(Key, String)>,
    claim: Option<Write>,
    pod: Value,
}

pub fn order(term: &Term, state: &State, key: &Key, server: &Member) -> Result<Order, Obstacle> {
    let spec = server.spec.as_ref().map_err(|why| (Cause::ServerRefused, why.clone()))?;
    let group = key.sibling(&server.parent);
    let template = state.template(&group).map_err(|(reason, why)| {
        if reason == "GroupNotFound" { (Cause::GroupNotFound, String::new()) } else { (Cause::GroupNotAccepted, why) }
    })?;
    let size =
        state.rules.admit(&key.namespace, &key.name, &spec.for_rules()).map_err(|refusal| match refusal.code {
            Code::WorldBeingDeleted => (Cause::ClaimDeleting, String::new()),
            _ => (Cause::ServerRefused, refusal.message),
        })?;
    if let Some(why) = refuse_server(template.group.group_type, spec.node.is_some(), spec.round.is_some()) {
        return Err((Cause::ServerRefused, why.to_owned()));
    }
    if let Some(pod) = state.pods.get(key) {
        return Err((
            if pod.owner.is_some() { Cause::PodNameTerminating } else { Cause::PodNameConflict },
            String::new(),
        ));
    }
    let ceiling = ceiling(template.group.scaling, template.group.max_instances);
    let has_pod = |(other, member): &(&Key, &std::sync::Arc<Member>)| {
        let ended = member.status.as_ref().is_some_and(|status| status.phase.has_ended());
        *other != key
            && !ended
            && (state.pods.get(other).is_some() || state.notes.get(other).is_some_and(|notes| notes.admitted))
    };
    if !has_room_for_pod(ceiling, state.rules.members(&key.namespace, &group.name), || {
        state.members(&group).filter(has_pod).count()
    }) {
        return Err((Cause::BeyondCeiling, String::new()));
    }

    let world = server.key();
    let blueprint = Blueprint {
        replica: &term.replica,
        template,
        namespace: &key.namespace,
        group: &group.name,
        name: &key.name,
        uid: &server.uid,
        key: world,
        size: &size,
        node: spec.node.as_deref(),
        round: spec.round.as_ref(),
    };
    check_store(template.group.in_bucket().is_some(), term.replica.bucket.is_some())
        .map_err(|no| (Cause::ServerRefused, no.message))?;
    let started = format!("{:.0}", jiff::Timestamp::now());
    let claim = match (world, &template.group.storage, state.claims.get(&key.claim())) {
        (None, ..) => None,
        _ if template.group.in_bucket().is_some() => None,
        (Some(_), None, _) => return Err((Cause::GroupNotAccepted, "it has no spec.storage".to_owned())),
        (Some(_), Some(storage), None) => Some(Write::Create(blueprint.claim(storage, &started))),
        // With the version that was admitted, this fails if the claim has changed hands or is going.
        (Some(_), _, Some(claim)) => Some(Write::Merge(
            json!({"metadata": {"resourceVersion": claim.version, "annotations": {LAST_START: started}}}),
        )),
    };
    let unchecked =
        world.filter(|_| matches!(claim, Some(Write::Create(_)))).map(|world| (group.clone(), world.to_owned()));
    Ok(Order { unchecked, claim, pod: blueprint.pod() })
}

impl Order {
    /// `Ok(None)` means that the state has changed, by our writes or by what they ran into, and is worth a new look.
    pub async fn carry_out(self, term: &Term, key: &Key) -> Result<Option<Obstacle>, Error> {
        if let Err(error) = prepare_namespace(term, key).await {
            return obstacle(error, Cause::ServerPodRejected);
        }
        // Its start has asked this too, but a Server can be written by hand, and a group can change its backend.
        if let Some((group, world)) = &self.unchecked
            && let Err(refusal) = term.check_history(group, world).await
        {
            let cause =
                if refusal.reason == Reason::Unavailable { Cause::BucketUnavailable } else { Cause::ServerRefused };
            return Ok(Some((cause, refusal.message)));
        }
        match keeps_image_volumes(term, key, &self.pod).await {
            Ok(true) => {}
            Ok(false) => return Ok(Some((Cause::ServerRefused, NO_IMAGE_VOLUMES.to_owned()))),
            Err(error) => return obstacle(error, Cause::ServerPodRejected),
        }
        // The pod names the claim, so it must not exist before we know that the claim is ours.
        if let Some(write) = self.claim
            && let Err(error) = term.write::<Claim>(&key.claim(), write).await
        {
            return obstacle(error, Cause::ServerClaimRejected);
        }
        match term.write::<Pod>(key, Write::Create(self.pod)).await {
            Ok(()) => Ok(None),
            Err(error) => {
                let mut state = term.state.lock();
                state.prepared_namespaces.remove(&key.namespace);
                // The watch selects by our label, and would never tell that a stranger's pod has gone.
                if error.is_name_taken() && state.pods.get(key).is_none_or(|pod| pod.owner.is_none()) {
                    state.forget::<Pod>(key);
                    return Ok(Some((Cause::PodNameConflict, String::new())));
                }
                obstacle(error, Cause::ServerPodRejected)
            }
        }
    }
}

/// A cluster without the feature drops such a volume in silence, and the world would run without its plugins.
async fn keeps_image_volumes(term: &Term, key: &Key, pod: &Value) -> Result<bool, Error> {
    let has_one =
        |pod: &Value| pod["spec"]["volumes"].as_array().into_iter().flatten().any(|it| it["image"].is_object());
    Ok(!has_one(pod) || has_one(&term.cluster.write(Pod::RESOURCE, key, Write::DryRun(pod.clone())).await?.data))
}

fn obstacle(error: Error, cause: Cause) -> Result<Option<Obstacle>, Error> {
    match error {
        _ if error.is_status(409) => Ok(None),
        Error::Rejected(ref status) if matches!(status.code, 400 | 403 | 422) => Ok(Some((cause, error.to_string()))),
        _ => Err(error),
    }
}

async fn prepare_namespace(term: &Term, key: &Key) -> Result<(), Error> {
    if !term.state.lock().prepared_namespaces.contains(&key.namespace) {
        let account = json!({"metadata": {"name": SERVICE_ACCOUNT}, "automountServiceAccountToken": false});
        match term.cluster.write(SERVICE_ACCOUNTS, key, Write::Create(account)).await {
            Err(error) if !error.is_name_taken() => return Err(error),
            _ => term.state.lock().prepared_namespaces.insert(key.namespace.clone()),
        };
    }
    Ok(())
}

/// Grows the claim to its group's size. Returns why that cannot be done, which is `earlier` until it is tried again.
pub async fn grow_claim(
    term: &Term,
    key: &Key,
    server: &Member,
    earlier: Option<String>,
) -> Result<Option<String>, Error> {
    let patch = {
        let state = term.state.lock();
        let group = state.groups.get(&key.sibling(&server.parent)).and_then(|group| group.spec.as_ref().ok());
        let size = group.and_then(|group| group.storage.as_ref()).map(|storage| storage.size);
        let is_own = |claim: &Claim| claim.world.as_ref().is_some_and(|(group, _)| *group == server.parent);
        let claim = state
            .claims
            .get(&key.claim())
            .filter(|claim| is_own(claim) && claim.bound && !claim.deleting && claim.requested < size);
        let Some(claim) = claim else { return Ok(None) };
        if state.notes.get(key).is_some_and(|notes| time::now() < notes.resize_after) {
            return Ok(earlier);
        }
        json!({"metadata": {"uid": claim.uid}, "spec": {"resources": {"requests": {"storage": size}}}})
    };
    let refused = match term.write::<Claim>(&key.claim(), Write::Merge(patch)).await {
        Ok(()) => None,
        Err(error) => obstacle(error, Cause::ServerClaimRejected)?.map(|(_, why)| why),
    };
    if refused.is_some() {
        term.state.lock().notes.entry(key.clone()).or_default().resize_after = time::now() + RESIZE_RETRY;
    }
    Ok(refused)
}
