//! What is wrong only between two objects.

use std::collections::BTreeMap;

use super::{LintCode, Report, Subject};
use crate::objects::Kind;
use crate::text::Quoted;

/// Subjects by name, then by namespace.
type Index<'a> = BTreeMap<&'a str, BTreeMap<Option<&'a str>, &'a Subject<'a>>>;

pub(super) fn check(report: &mut Report<'_>, subjects: &[Subject<'_>]) {
    let (mut groups, mut networks) = (Index::new(), Index::new());
    let mut first_networks = BTreeMap::new();
    for subject in subjects {
        report.file = subject.file;
        let (kind, name, namespace) = (subject.object.kind, subject.object.name, subject.object.namespace);
        let index = if kind == Kind::Group { &mut groups } else { &mut networks };
        let earlier = *index.entry(name).or_default().entry(namespace).or_insert(subject);
        if !std::ptr::eq(earlier, subject) {
            if !same_spec(earlier, subject) {
                let message = format_args!("{} {} is defined a second time, in another way", kind.name(), Quoted(name));
                report.add(subject.name_node(), LintCode::DefinedTwice, message);
            }
        } else if kind == Kind::Network && *first_networks.entry(namespace).or_insert(name) != name {
            let message = format_args!("a namespace takes one Network, and {} is its second", Quoted(name));
            report.add(subject.name_node(), LintCode::SecondNetwork, message);
        }
    }
    let on_demand = |subject: &&Subject<'_>| subject.node.toward(&["spec", "type"]).text() == Some("OnDemand");
    let keyed: Index<'_> = groups
        .iter()
        .map(|(name, homes)| {
            (*name, homes.iter().map(|(home, group)| (*home, *group)).filter(|(_, group)| on_demand(group)).collect())
        })
        .collect();
    for subject in groups.values().flat_map(BTreeMap::values) {
        report.file = subject.file;
        check_collisions(report, subject, &keyed);
    }
}

fn same_spec(one: &Subject<'_>, other: &Subject<'_>) -> bool {
    let spec = |subject: &Subject<'_>| serde_json::from_str::<serde_json::Value>(subject.object.spec?.raw()).ok();
    spec(one) == spec(other)
}

/// A key of the OnDemand group `a` can spell the name of any server of group `a-b`.
fn check_collisions(report: &mut Report<'_>, subject: &Subject<'_>, keyed: &Index<'_>) {
    let (name, namespace) = (subject.object.name, subject.object.namespace);
    let splits = name.match_indices('-').take_while(|&(at, _)| at < crate::names::MAX_NAME_LENGTH);
    for (shorter, rest) in splits.filter_map(|(at, _)| name.get(..at).zip(name.get(at + 1..))) {
        let meets = |homes: &BTreeMap<_, _>| match namespace {
            Some(_) => homes.contains_key(&namespace) || homes.contains_key(&None),
            None => !homes.is_empty(),
        };
        if keyed.get(shorter).is_some_and(meets) {
            let message = format_args!(
                "groups {} and {} can collide: a key of the first that starts with {} gives a name of the second, and whoever comes later is refused",
                Quoted(shorter),
                Quoted(name),
                Quoted(&format!("{rest}-")),
            );
            report.add(subject.name_node(), LintCode::NamesCanCollide, message);
        }
    }
}
