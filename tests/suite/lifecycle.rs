//! The rules of a server's life, on a clock of our own. The cluster tests show that the operator follows them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spawngate_core::lifecycle::{
    Action, Agent, Cause, Counts, Facts, Game, Life, Phase, Pod, Replica, Scaling, Streak, Timeouts,
};

const TIMEOUTS: Timeouts = Timeouts {
    startup: 300,
    drain: 60,
    failed_retention: 3600,
    round_retention: 200,
    idle: Some(100),
    round: Some(900),
    placement: Some(30),
};

const AGENT: Agent = Agent { heard_at: None, ready: false, round_ended: false, listening_since: 0, grace: 15 };

fn running(counts: Option<Counts>) -> Facts {
    let pod = Some(Pod { game: Game::Running, ready: true, ..Pod::default() });
    Facts { pod, counts, timeouts: TIMEOUTS, ..Facts::default() }
}

fn ready() -> Life {
    let mut life = Life::default();
    life.advance(&running(Some(Counts::default().answered(0, Some(1)))), 0, |_, _| {});
    assert_eq!(life.phase, Phase::Ready);
    life
}

#[test]
fn a_join_or_an_unknown_count_starts_the_idle_time_again() {
    let action = |counts: &[Option<u32>]| {
        let counts =
            (0..).step_by(50).zip(counts).fold(Counts::default(), |counts, (at, count)| counts.answered(at, *count));
        ready().advance(&running(Some(counts)), 1000, |_, _| {})
    };
    assert_eq!(action(&[Some(0); 3]), Action::Stop(Cause::Idle));
    for between in [Some(1), None] {
        assert_eq!(action(&[Some(0), Some(0), between, Some(0), Some(0)]), Action::Wait(None));
    }
}

#[test]
fn a_drain_believes_only_a_ping_from_after_it_began() {
    let (mut life, empty) =
        (ready(), |at| Facts { deleting: true, ..running(Some(Counts::default().answered(at, Some(0)))) });
    assert_eq!((life.advance(&empty(9), 10, |_, _| {}), life.phase), (Action::Wait(Some(70)), Phase::Draining));
    assert_eq!((life.advance(&empty(11), 12, |_, _| {}), life.cause), (Action::DeletePod, Cause::Drained));
}

#[test]
fn a_deadline_that_passed_while_no_operator_ran_fails_no_server_that_answers() {
    let mut life = Life { phase: Phase::Starting, had_pod: true, started_at: Some(0), ..Life::default() };
    life.advance(&running(None), 10_000, |_, _| {});
    life.advance(&running(Some(Counts::default().answered(10_000, None))), 10_001, |_, _| {});
    assert_eq!(life.phase, Phase::Ready);
}

#[test]
fn a_drain_waits_for_a_player_whom_a_proxy_still_has_there() {
    let (mut life, empty) = (ready(), Some(Counts::default().answered(20, Some(0))));
    let facts = |proxied_at| Facts { deleting: true, proxied_at, ..running(empty) };
    life.advance(&facts(Some(15)), 10, |_, _| {});
    assert_eq!(
        (life.phase, life.is_draining(), life.awaits_emptiness(&facts(Some(5)))),
        (Phase::Draining, true, false)
    );
    assert_eq!(life.advance(&facts(Some(5)), 21, |_, _| {}), Action::DeletePod);
}

#[test]
fn a_new_leader_outwaits_an_agents_longest_pause_between_dials() {
    let phase = |heard_at, now| {
        let mut life = ready();
        life.advance(&Facts { agent: Some(Agent { heard_at, ..AGENT }), ..running(None) }, now, |_, _| {});
        life.phase
    };
    assert_eq!([phase(None, 44), phase(Some(50), 64)], [Phase::Ready; 2]);
    assert_eq!([phase(None, 45), phase(Some(50), 65)], [Phase::Starting; 2]);
}

#[test]
fn a_ping_renews_an_agents_zero_and_overrules_nothing() {
    let [empty, occupied] = [0, 1].map(|players| Counts::default().answered(1, Some(players)));
    assert_eq!((empty.pinged(2, Some(Some(0)), true).taken_at, empty.pinged(2, Some(Some(7)), true)), (2, empty));
    assert_eq!(occupied.pinged(2, Some(Some(0)), true), occupied);
}

#[test]
fn backoff_doubles_from_ten_seconds_to_five_minutes_and_readiness_ends_it() {
    let mut streak = Streak::default();
    for (round, seconds) in (1..).zip([10, 20, 40, 80, 160, 300, 300]) {
        streak = streak.observe(Some(round), None).observe(Some(round), None);
        let health = streak.health(round);
        assert_eq!((health.backing_off_until, health.degraded), (Some(round + seconds * 1000), round >= 6));
    }
    assert_eq!([streak.observe(Some(7), Some(8)).rounds, streak.observe(Some(9), Some(8)).rounds], [0, 1]);
}

fn counts() -> impl Strategy<Value = Option<Counts>> {
    let after = |(at, answer): (i64, Option<Option<u32>>)| {
        answer
            .map_or(Counts::default().unanswered(at), |count| Counts::default().answered(0, count).answered(at, count))
    };
    proptest::option::of((0..5000_i64, proptest::option::of(proptest::option::of(0..3_u32))).prop_map(after))
}

fn facts() -> impl Strategy<Value = Facts> {
    let game = prop_oneof![1 => Just(Game::Waiting), 6 => Just(Game::Running), 1 => (0..2).prop_map(|code| Game::Exited(Some(code)))];
    let pod = (game, any::<[bool; 2]>(), prop::bool::weighted(0.1))
        .prop_map(|(game, [ready, unschedulable], deleting)| Pod { game, ready, unschedulable, deleting });
    let agent = (proptest::option::of(0..2000_i64), any::<[bool; 2]>())
        .prop_map(|(heard_at, [ready, round_ended])| Agent { heard_at, ready, round_ended, ..AGENT });
    let rest = (proptest::option::of(agent), prop::bool::weighted(0.2), proptest::option::of(Just(0)));
    (proptest::option::weighted(0.9, pod), counts(), rest).prop_map(|(pod, counts, (agent, retire, round_since))| {
        Facts { pod, agent, retire, round_since, ..running(counts) }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_seen_a_server_has_one_pod_and_never_comes_back(seen in prop::collection::vec((facts(), 0..200_i64), 1..12), deleted_at in 0..12_usize) {
        let (mut life, mut now) = (Life::default(), 0);
        for (index, (facts, passed)) in seen.into_iter().enumerate() {
            let (facts, before) = (Facts { deleting: index >= deleted_at, ..facts }, life);
            now += passed;
            let action = life.advance(&facts, now, |_, _| {});
            prop_assert!(!matches!(action, Action::CreatePod(_)) || !before.had_pod && !facts.deleting);
            prop_assert!(action != Action::Release || facts.deleting && facts.pod.is_none());
            prop_assert!(before.phase.is_live() || before.phase == Phase::Retiring || !life.phase.is_live());
            prop_assert!(!before.phase.has_ended() || life.phase == before.phase);
            let mut again = life;
            prop_assert_eq!((again.advance(&facts, now, |_, _| {}), again), (action, life));
        }
    }

    #[test]
    fn scaling_stays_under_its_maximum_and_throws_nobody_out(servers in prop::collection::vec((0..4_usize, counts(), any::<bool>()), 0..6), max in 0..6_u32, spare in 0..9_u32) {
        let phases = [Phase::Pending, Phase::Ready, Phase::Ready, Phase::Draining];
        let replicas: Vec<_> = servers.into_iter().map(|(phase, counts, outdated)| Replica { phase: phases[phase], counts, closed: false, outdated }).collect();
        let plan = Scaling { min_replicas: max / 2, max_replicas: max, spare_slots: spare, scale_down_stabilization_seconds: 1 }.plan(2, &replicas);
        prop_assert!(plan.create == 0 || replicas.len() + plan.create as usize <= max as usize);
        let stopped = plan.retire.map(|index| replicas[index]);
        prop_assert!(stopped.is_none_or(|replica| replica.outdated || replica.counts.unwrap().players == Some(0)));
    }
}
