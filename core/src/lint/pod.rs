//! What a group says of its pods that the API server refuses.

use super::{LintCode, Report};
use crate::json::Json;
use crate::names::is_dns_label;
use crate::spec::{RESERVED_PATHS, RESERVED_TREES};
use crate::text::Quoted;

/// The volume's name is `mount-` and this, and must be a DNS label.
const LONGEST_MOUNT_NAME: usize = 57;

pub(super) fn check(report: &mut Report<'_>, spec: Json<'_>) {
    let [mounts, labels, name_labels, scaling] = spec.pick(["mounts", "podLabels", "serverNameLabels", "scaling"]);
    let mut names = std::collections::BTreeSet::new();
    for mount in mounts.into_iter().flat_map(Json::items) {
        check_mount(report, mount);
        if let Some(name) = mount.get("name").and_then(Json::string).filter(|&name| !names.insert(name)) {
            report.add(mount, LintCode::RepeatedField, format_args!("the mount {} is given twice", Quoted(name)));
        }
    }
    let name_labels = name_labels.into_iter().flat_map(Json::items).filter_map(|item| Some((item.string()?, item)));
    for (label, at) in labels.into_iter().flat_map(Json::entries).chain(name_labels) {
        if label.starts_with("spawnery.cloud/") {
            report.add(at, LintCode::FieldNotAllowed, "labels under spawnery.cloud/ are the operator's");
        }
    }
    if let Some([Some(min), Some(max)]) = scaling.map(|scaling| scaling.pick(["minReplicas", "maxReplicas"]))
        && min.whole().zip(max.whole()).is_some_and(|(min, max)| min > max)
    {
        report.add(min, LintCode::BadValue, "spec.scaling.minReplicas must not be above maxReplicas");
    }
}

fn check_mount(report: &mut Report<'_>, mount: Json<'_>) {
    let [name, path, sources @ ..] = mount.pick(["name", "mountPath", "configMap", "secret", "persistentVolumeClaim"]);
    if sources.iter().flatten().count() != 1 {
        report.add(
            mount,
            LintCode::BadValue,
            "a mount needs exactly one of configMap, secret and persistentVolumeClaim",
        );
    }
    if let Some(at) =
        name.filter(|name| name.string().is_some_and(|name| !is_dns_label(name) || name.len() > LONGEST_MOUNT_NAME))
    {
        report.add(
            at,
            LintCode::BadValue,
            format_args!("a mount's name must be a DNS label of at most {LONGEST_MOUNT_NAME} characters"),
        );
    }
    let is_allowed = |path: &str| {
        let is_plain = path
            .strip_prefix('/')
            .is_some_and(|rest| rest.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains(':')));
        let in_tree =
            |tree: &&str| path.strip_prefix(tree).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        is_plain && !RESERVED_PATHS.contains(&path) && !RESERVED_TREES.iter().any(in_tree)
    };
    if let Some(at) = path.filter(|path| path.string().is_some_and(|path| !is_allowed(path))) {
        report.add(
            at,
            LintCode::BadValue,
            "mountPath must be a plain absolute path that hides neither the world nor the operator's files",
        );
    }
}
