//! What one group or one Network says that cannot work.

use std::collections::BTreeMap;

use super::{LintCode, Report, Subject, agent, env, pod};
use crate::Snapshot;
use crate::group::{Group, Network};
use crate::json::Json;
use crate::minigame::LONG_SUFFIX;
use crate::names::{UUID_LENGTH, longest_key};
use crate::objects::Kind;
use crate::resources::Excess;
use crate::spec::{GroupSpec, GroupType, MemberResources, Resources, fields_of, read_spec};
use crate::text::Quoted;

/// `versions` has each Network's `defaults.minecraftVersion`.
pub(super) fn check(
    report: &mut Report<'_>,
    subject: &Subject<'_>,
    snapshot: &Snapshot,
    versions: &BTreeMap<&str, &str>,
) {
    let Some(node) = subject.node.get("spec") else { return };
    if subject.object.kind == Kind::Network {
        if let Ok(network) = Network::read(subject.object.spec) {
            check_requests(report, node.toward(&["defaults", "resources"]), &network.resources);
        }
        return;
    }
    check_type(report, node);
    pod::check(report, node);
    let spec = match read_spec::<GroupSpec>(subject.object.spec) {
        Ok(spec) => spec,
        // The check of its shape has said why, at the very line.
        Err(_) if subject.misshapen => return,
        Err(why) => return report.add(node, LintCode::BadValue, why),
    };
    let name = subject.object.name;
    if spec.group_type == GroupType::OnDemand && longest_key(name) < UUID_LENGTH {
        let message = format_args!(
            "the name {} has {} characters, which leaves {} for a key; a UUID needs {UUID_LENGTH}, so keep it to {}",
            Quoted(name),
            name.len(),
            longest_key(name),
            longest_key("") - UUID_LENGTH,
        );
        report.add(subject.name_node(), LintCode::GroupNameTooLong, message);
    }
    if spec.group_type != GroupType::OnDemand && longest_key(name) < LONG_SUFFIX {
        let message = format_args!(
            "the name {} leaves no room for its servers' names, so keep it to {} characters",
            Quoted(name),
            longest_key("") - LONG_SUFFIX,
        );
        report.add(subject.name_node(), LintCode::GroupNameTooLong, message);
    }
    agent::check(report, node, spec.effective_image_kind());
    if let Some(resources) = &spec.resources {
        check_requests(report, node.toward(&["resources"]), resources);
    }
    if let Some(member) = &spec.member_resources {
        check_max(report, node, member, spec.resources.as_ref());
    }
    env::check(report, node, &spec, versions.get(&*spec.network_ref.name).copied());
    // A missing ceiling is reported already, and should not hide a missing Network.
    if let Ok(group) = Group::new(GroupSpec { max_instances: Some(0), ..spec }) {
        check_network(report, node, &group, subject.object.namespace, snapshot);
    }
}

fn check_type(report: &mut Report<'_>, spec: Json<'_>) {
    let Some((at, group_type)) = spec.get("type").and_then(|node| Some((node, node.text()?))) else { return };
    if group_type == "Persistent" {
        report.add(
            at,
            LintCode::BadValue,
            "Spawngate does not run Persistent groups; use OnDemand, with a key for each world",
        );
    }
    let (required, refused) = fields_of(group_type);
    for field in required.iter().filter(|field| spec.get(field).is_none()) {
        report.add(spec, LintCode::FieldRequired, format_args!("spec.{field} is required for type {group_type}"));
    }
    for field in refused {
        if let Some(node) = spec.get(field).filter(|node| field != "changeoverStage" || node.raw() != "0") {
            report.add(
                node,
                LintCode::FieldNotAllowed,
                format_args!("spec.{field} is not allowed for type {group_type}"),
            );
        }
    }
}

fn check_requests(report: &mut Report<'_>, node: Json<'_>, resources: &Resources) {
    for (name, request) in resources.requests.iter() {
        if let Some(limit) = resources.limits.get(name).filter(|&limit| request > limit) {
            let message =
                format_args!("the {name} request of {request} is above its limit of {limit}, which no pod may have");
            report.add(node.toward(&["requests", name]), LintCode::RequestAboveLimit, message);
        }
    }
}

fn check_max(report: &mut Report<'_>, spec: Json<'_>, member: &MemberResources, own: Option<&Resources>) {
    let (at, non_heap) = (spec.toward(&["memberResources", "max", "memory"]), member.effective_non_heap());
    match member.max.memory {
        None => report.add(at, LintCode::FieldRequired, "spec.memberResources.max.memory is required"),
        Some(max) if max <= non_heap => {
            let default = if member.non_heap.is_none() { ", its default" } else { "" };
            let message =
                format_args!("spec.memberResources.max.memory of {max} must be above nonHeap of {non_heap}{default}");
            report.add(at, LintCode::MaxNotAboveNonHeap, message);
        }
        Some(_) => {}
    }
    for excess in own.into_iter().flat_map(|own| Excess::all(own, &member.max)) {
        let message = format_args!("spec.resources.{excess}, so every start is refused");
        report.add(spec.toward(&["resources", excess.side, excess.resource]), LintCode::GroupAboveMax, message);
    }
}

fn check_network(report: &mut Report<'_>, spec: Json<'_>, group: &Group, namespace: Option<&str>, snapshot: &Snapshot) {
    // Where it could be any of several Networks, there is nothing certain to say.
    let Some(scope) = snapshot.scope_of(namespace, group) else { return };
    match (scope.network(&group.network), &group.member_resources) {
        (None, _) => {
            let message = format_args!(
                "the Network {} is not among these manifests, and no server runs until the group's namespace has it",
                Quoted(&group.network)
            );
            report.add(spec.toward(&["networkRef", "name"]), LintCode::NetworkMissing, message);
        }
        (Some(Ok(network)), Some(member)) if group.resources.is_none() => {
            for excess in Excess::all(&network.resources, &member.max) {
                let message = format_args!(
                    "the Network's spec.defaults.resources.{excess}, so a start that inherits it is refused"
                );
                report.add(
                    spec.toward(&["memberResources", "max", excess.resource]),
                    LintCode::DefaultAboveMax,
                    message,
                );
            }
        }
        _ => {}
    }
}
