//! What a group's environment does to the JVM and to the image.

use std::collections::BTreeMap;

use super::{LintCode, Report};
use crate::json::Json;
use crate::jvm::{Flag, HeapFlags};
use crate::resources::LEAST_COMFORTABLE;
use crate::spec::{GroupSpec, GroupType, ImageKind};
use crate::text::Quoted;

/// Each variable's place and value, which is `None` if it comes from elsewhere.
type Variables<'a> = BTreeMap<&'a str, (Json<'a>, Option<&'a str>)>;

/// What the itzg image takes for true.
const TRUE: [&str; 4] = ["true", "yes", "on", "1"];

/// `version` is the Network's `defaults.minecraftVersion`.
pub(super) fn check(report: &mut Report<'_>, node: Json<'_>, spec: &GroupSpec, version: Option<&str>) {
    let env = &spec.env;
    let mut variables = Variables::new();
    for (item, variable) in node.get("env").into_iter().flat_map(Json::items).zip(env) {
        let name = &*variable.name;
        if name.starts_with("SPAWNERY_") || name.starts_with("SPAWNGATE_") {
            let message = format_args!(
                "env {} is not allowed: names with SPAWNERY_ and SPAWNGATE_ are the operator's",
                Quoted(name)
            );
            report.add(item, LintCode::FieldNotAllowed, message);
        }
        let value = item.get("valueFrom").is_none().then(|| variable.value.as_deref().unwrap_or_default());
        if variables.insert(name, (item.toward(&["value"]), value)).is_some() {
            report.add(item, LintCode::RepeatedField, format_args!("env {} is given twice", Quoted(name)));
        }
    }
    let kind = spec.effective_image_kind();
    check_flags(report, &HeapFlags::read(env, kind), spec, |flag| {
        variables.get(flag.variable).map_or(node, |(at, _)| *at)
    });
    if kind == ImageKind::Itzg {
        variables.entry("VERSION").or_insert((node.toward(&["image"]), version.or(Some(""))));
        check_itzg(report, node.toward(&["image"]), &variables, spec.group_type);
    }
}

fn check_flags<'a>(report: &mut Report<'_>, flags: &HeapFlags, spec: &GroupSpec, place: impl Fn(&Flag) -> Json<'a>) {
    let sized_by_start = spec.member_resources.is_some();
    if let Some(flag) = &flags.malformed {
        report.add(place(flag), LintCode::JvmCannotStart, flag.complaint());
    }
    if let Some(flag) = flags.overriding_max.as_ref().filter(|_| sized_by_start) {
        report.add(place(flag), LintCode::HeapOverridden, format_args!("{flag} beats the heap of every start"));
    }
    let Some(floor) = &flags.floor else { return };
    let limit = spec.resources.as_ref().and_then(|resources| resources.limits.memory);
    if let Some((floor, max)) = flags.contradiction(false) {
        report.add(place(floor), LintCode::JvmCannotStart, crate::denial::flags_contradict(floor, max));
    } else if sized_by_start && floor.size > LEAST_COMFORTABLE {
        let message = format_args!("{floor} refuses every start with a heap under {}; leave it out", floor.size);
        report.add(place(floor), LintCode::XmsFightsHeap, message);
    } else if let Some(limit) = limit.filter(|&limit| floor.size >= limit) {
        let message =
            format_args!("{floor} is not below the memory limit of {limit}, so the server is likely to be killed");
        report.add(place(floor), LintCode::XmsFightsHeap, message);
    }
}

fn check_itzg(report: &mut Report<'_>, image: Json<'_>, variables: &Variables<'_>, group_type: GroupType) {
    let is = |value: &str, words: &[&str]| words.iter().any(|word| value.eq_ignore_ascii_case(word));
    let setting = |name| variables.get(name).copied().unwrap_or((image, Some("")));
    if let (at, Some(value)) = setting("EULA")
        && !is(value, &TRUE)
    {
        report.add(
            at,
            LintCode::ItzgNoEula,
            "the itzg image exits at once unless env has EULA \"TRUE\", by which you accept Minecraft's EULA",
        );
    }
    if let (at, Some(value)) = setting("VERSION")
        && is(value, &["", "latest", "snapshot"])
    {
        let message = "env pins no VERSION, so the itzg image opens kept worlds with each new Minecraft, and there is no way back";
        report.add(at, LintCode::ItzgUnpinnedVersion, message);
    }
    if let (at, Some(value)) = setting("FORCE_WORLD_COPY")
        && is(value, &TRUE)
        && group_type == GroupType::OnDemand
    {
        let message = "env FORCE_WORLD_COPY has the itzg image delete each player's world at every start; leave it out";
        report.add(at, LintCode::ItzgResetsWorld, message);
    }
    for name in ["MEMORY", "MAX_MEMORY", "INIT_MEMORY"] {
        let (at, value) = setting(name);
        if value != Some("") {
            report.add(
                at,
                LintCode::ItzgOwnMemory,
                format_args!(
                    "env {name} fights the heap, which follows from the start or the memory limit; leave it out"
                ),
            );
        }
    }
}
