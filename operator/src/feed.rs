//! Lists and watches each kind of object into the state.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt as _;
use kube::api::{Api, ApiResource, DynamicObject};
use kube::runtime::watcher::{Config, Event, watcher};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::state::{Cached, Claim, Group, Member, Network, Node, Origin, Pod, StorageClass, Tenant};
use crate::term::Term;

/// A page is held as untyped JSON, so a small one keeps the peak of memory low.
const PAGE: u32 = 200;
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Returns once each kind has been listed.
pub async fn start(term: &Arc<Term>, tasks: &mut JoinSet<()>) {
    let listed = [
        spawn::<Network>(term, tasks),
        spawn::<Group>(term, tasks),
        spawn::<Member>(term, tasks),
        spawn::<Claim>(term, tasks),
        spawn::<Pod>(term, tasks),
        spawn::<Node>(term, tasks),
        spawn::<StorageClass>(term, tasks),
    ];
    let counter = term.clone();
    tasks.spawn(async move {
        counter.census.wanted.cancelled().await;
        follow::<Tenant>(counter.clone(), counter.census.done.clone()).await;
    });
    for listed in listed {
        listed.cancelled().await;
    }
}

fn spawn<T: Cached>(term: &Arc<Term>, tasks: &mut JoinSet<()>) -> CancellationToken {
    let listed = CancellationToken::new();
    tasks.spawn(follow::<T>(term.clone(), listed.clone()));
    listed
}

async fn follow<T: Cached>(term: Arc<Term>, listed: CancellationToken) {
    let (group, version) = T::RESOURCE.api_version.split_once('/').unwrap_or(("", T::RESOURCE.api_version));
    let [group, version, api_version, kind, plural] =
        [group, version, T::RESOURCE.api_version, T::RESOURCE.kind, T::RESOURCE.plural].map(str::to_owned);
    let resource = ApiResource { group, version, api_version, kind, plural };
    let client = term.cluster.client.clone();
    let api: Api<DynamicObject> = match term.replica.settings.watch_namespace.as_deref().filter(|_| T::NAMESPACED) {
        Some(namespace) => Api::namespaced_with(client, namespace, &resource),
        None => Api::all_with(client, &resource),
    };
    let config = Config {
        label_selector: T::selector(),
        field_selector: T::FIELDS.map(str::to_owned),
        timeout: term.replica.settings.watch_length().as_secs().try_into().ok(),
        ..Config::default().page_size(PAGE)
    };
    let (mut events, mut pause) = (pin!(watcher(api, config)), Duration::ZERO);
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => term.state.lock().begin_list::<T>(),
            Ok(Event::InitApply(object)) => term.state.lock().apply::<T>(object, Origin::List),
            Ok(Event::InitDone) => {
                term.state.lock().end_list::<T>();
                listed.cancel();
                pause = Duration::ZERO;
            }
            Ok(Event::Apply(object)) => {
                term.state.lock().apply::<T>(object, Origin::Watch);
                pause = Duration::ZERO;
            }
            Ok(Event::Delete(object)) => term.state.lock().deleted::<T>(&object),
            Err(error) => {
                tracing::warn!(kind = T::RESOURCE.kind, %error, "the watch failed");
                pause = (pause * 2).clamp(Duration::from_millis(100), LONGEST_PAUSE);
                tokio::time::sleep(pause).await;
            }
        }
    }
}
