//! The line, the names and the sums, on a clock of our own. A cluster test holds the sums to the real scheduler.

use spawngate_core::capacity::{Ledger, Load, Need, Node};
use spawngate_core::minigame::{Grant, LONGEST_LINE, Line, Naming, Supply};

fn memory(size: &str) -> Load {
    Load::of([("memory", size.parse().unwrap()), ("pods", "1".parse().unwrap())])
}

/// Each game is named after the memory that its pods ask for. Gives the node, or the position in line.
fn ask(
    line: &mut Line<&'static str>,
    ledger: &Ledger,
    game: &'static str,
    queue: &str,
    now: i64,
) -> Result<String, u32> {
    let allocatable = Load::of([("memory", "10Gi".parse().unwrap()), ("pods", "9".parse().unwrap())]);
    let node = Node { ready: true, allocatable, ..Node::default() };
    let supply =
        |game: &&str| Supply { need: Need { load: memory(game), ..Need::default() }, warm: 0, below_ceiling: 99 };
    match line.ask((&game, queue), (now, 30), ledger.room([("node", &node)].into_iter(), 20, []), supply) {
        Ok(Grant::Cold(placement)) => Ok(placement.node),
        refused => Err(refused.unwrap_err().position.unwrap()),
    }
}

#[test]
fn small_games_do_not_starve_a_large_one_and_an_impossible_one_holds_up_nobody() {
    let (mut line, mut ledger) = (Line::default(), Ledger::default());
    ledger.place("other/pod", Some(("node".to_owned(), memory("4Gi"))));
    assert_eq!(ask(&mut line, &ledger, "9Gi", "impossible", 0), Err(1));
    assert_eq!(ask(&mut line, &ledger, "4Gi", "fits", 0), Ok("node".to_owned()));
    assert_eq!(ask(&mut line, &ledger, "6Gi", "large", 1), Err(1));
    assert_eq!(ask(&mut line, &ledger, "1Gi", "small", 2), Err(1), "the node is saved up for the large one");
    assert!(ask(&mut line, &ledger, "1Gi", "small", 31).is_ok(), "which has stopped asking");
}

#[test]
fn a_promise_counts_once_until_its_pod_is_gone_and_the_line_has_an_end() {
    let (mut line, mut ledger, share) = (Line::default(), Ledger::default(), Some(("node".to_owned(), memory("4Gi"))));
    ledger.promise("games/a", share.clone());
    ledger.place("games/a", share);
    assert!(ask(&mut line, &ledger, "4Gi", "q", 0).is_ok());
    ledger.promise("games/a", None);
    for index in 0..LONGEST_LINE + 9 {
        assert!(ask(&mut line, &ledger, "5Gi", &index.to_string(), 0).is_err());
    }
    assert_eq!(line.waiting(0), LONGEST_LINE);
    ledger.place("games/a", None);
    assert_eq!(
        (ask(&mut line, &ledger, "5Gi", "1", 1), ask(&mut line, &ledger, "5Gi", "0", 1).is_ok()),
        (Err(2), true)
    );
}

#[test]
fn a_name_has_four_characters_for_ten_tries_and_then_eight() {
    let naming =
        Naming { banned_substrings: vec!["AA".to_owned(), "spleef".to_owned(), String::new()], ..Naming::default() };
    let pick = |group, taken: fn(&str) -> bool| {
        naming.pick(group, |attempt| [u8::try_from(attempt).unwrap(); 8], taken).map(|name| name.to_string())
    };
    assert_eq!(pick("spleef", |_| false).unwrap(), "spleef-bbbb");
    assert_eq!(pick("spleef", |name| name != "spleef-kkkk").unwrap(), "spleef-kkkk");
    assert_eq!(pick("spleef", |name| name.len() == 11).unwrap(), "spleef-mmmmmmmm");
    assert!(pick("spleef", |_| true).is_err());
}

#[test]
fn a_resize_counts_with_its_most_unless_it_can_never_fit() {
    let memory = |text: &str| Load::of([("memory", text.parse().unwrap())]);
    let given = || Some([memory("1Gi"), memory("2Gi")]);
    assert_eq!(memory("9Ti").while_resized(given(), false), memory("9Ti"));
    assert_eq!(memory("9Ti").while_resized(given(), true), memory("2Gi"));
    assert_eq!(memory("1Mi").while_resized(given(), false), memory("2Gi"));
    assert_eq!(memory("1Gi").while_resized(None, true), memory("1Gi"));
}
