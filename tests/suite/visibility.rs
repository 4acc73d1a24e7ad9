//! What a backend may know.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spawngate_core::Snapshot;
use spawngate_core::connect::{Candidate, Destination, connect};
use spawngate_core::spec::GroupType;
use spawngate_core::visibility::{Audience, Listed, Player, is_private};

const TYPES: [Option<GroupType>; 4] =
    [Some(GroupType::OnDemand), Some(GroupType::Ephemeral), Some(GroupType::Minigame), None];

/// Whatever is a member or a member's group has `secret` in its name. So has a server that is gone by now.
fn name(index: usize, kind: usize, has_key: bool) -> (String, bool) {
    let is_secret = has_key || !matches!(TYPES[kind], Some(GroupType::Ephemeral | GroupType::Minigame));
    (format!("{}-{index}", if is_secret { "secret" } else { "open" }), is_private(TYPES[kind], has_key.then_some("k")))
}

fn listed(all: &[(String, bool)]) -> impl Iterator<Item = Listed<'_, &str>> {
    all.iter().map(|(name, is_private)| Listed { name, is_private: *is_private, details: &**name })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_that_a_backend_receives_names_a_member_or_its_group(
        groups in prop::collection::vec(0..4_usize, 0..5),
        servers in prop::collection::vec((0..4_usize, prop::bool::weighted(0.3)), 1..9),
        whereabouts in prop::collection::vec(0..12_usize, 0..9),
    ) {
        let groups: Vec<_> = groups.into_iter().enumerate().map(|(index, kind)| name(index, kind, false)).collect();
        let servers: Vec<_> = servers.into_iter().enumerate().map(|(index, (kind, has_key))| name(index, kind, has_key)).collect();
        let uuids: Vec<_> = (0..whereabouts.len()).map(|index| index.to_string()).collect();
        let place = |index: usize| servers.get(index).map_or("secret-gone", |(name, _)| name);
        let players: Vec<_> = uuids.iter().zip(&whereabouts).map(|(uuid, &at)| Player { uuid, name: "p", server: place(at) }).collect();

        let [backend, proxy] = [Audience::Backend, Audience::Proxy].map(|it| it.picture(listed(&groups), listed(&servers), players.clone()));
        prop_assert_eq!((proxy.groups.len(), proxy.servers.len(), &proxy.players), (groups.len(), servers.len(), &players));
        prop_assert_eq!(backend.servers.len(), servers.iter().filter(|(name, _)| name.starts_with("open")).count());
        prop_assert_eq!(backend.players.len(), players.len());
        let mut heard = format!("{backend:?}");
        let events = servers.iter().chain(&groups).filter(|(_, is_private)| Audience::Backend.sees(*is_private));
        heard.extend(events.map(|(name, _)| &**name));

        let snapshot = Snapshot::default();
        let plugin = snapshot.plugin(None, "lobby", place(0));
        for (name, is_private) in &servers {
            let candidate = Candidate { name, is_private: *is_private, registered: true, free_slots: 1 };
            for destination in [Destination::Server(name, Some(candidate)), Destination::Group("secret", TYPES[0], vec![candidate])] {
                heard += &connect(Some(&plugin), "p", Some(place(0)), &destination).map_or_else(|no| no.message, |yes| yes.target);
            }
        }
        prop_assert!(!heard.contains("secret"), "{}", heard);
    }
}
