//! The fields that an image's agent or entry point carries out, and what the API server refuses of them.

use super::{LintCode, Report};
use crate::json::Json;
use crate::keep;
use crate::spec::{AGENT_FIELDS, ImageKind};
use crate::text::Quoted;

pub(super) fn check(report: &mut Report<'_>, spec: Json<'_>, kind: ImageKind) {
    let at = |path: &[&str]| path.iter().try_fold(spec, |node, key| node.get(key));
    let in_bucket = at(&["storage", "backend"]).and_then(Json::string) == Some("ObjectStore");
    let mut needs_agent: Vec<_> = AGENT_FIELDS.iter().map(std::slice::from_ref).collect();
    needs_agent.extend([&["storage", "replace"][..], &["storage", "keep"]].into_iter().filter(|_| !in_bucket));
    for path in needs_agent.into_iter().filter(|_| kind != ImageKind::Spawnery) {
        if let Some(node) = at(path) {
            let message = format_args!("spec.{} is not allowed: only Spawnery's images carry it out", path.join("."));
            report.add(node, LintCode::FieldNotAllowed, message);
        }
    }

    let mut require = |node: Option<Json<'_>>, holds: &dyn Fn(Json<'_>) -> bool, message: &str| {
        if let Some(node) = node.filter(|&node| !holds(node)) {
            report.add(node, LintCode::BadValue, message);
        }
    };
    let has_one_source = |extra: Json<'_>| {
        matches!(extra.pick(["claimName", "image", "pullPolicy"]), [Some(_), None, None] | [None, Some(_), _])
    };
    for field in ["extraPlugins", "extraFiles"] {
        require(at(&[field]), &has_one_source, "it needs either claimName, or image and perhaps pullPolicy");
    }
    let most = at(&["maxPlayers"]).and_then(Json::whole);
    let fits = |count: Json<'_>| count.whole().zip(most).is_none_or(|(count, most)| count <= most);
    require(at(&["playableSlots"]), &fits, "spec.playableSlots must not be above maxPlayers");
    require(at(&["minigame", "minPlayers"]), &fits, "spec.minigame.minPlayers must not be above maxPlayers");
    let is_node = |node: Json<'_>| {
        node.string()
            .unwrap_or_default()
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.' | b'-'))
    };
    require(at(&["joinPermission", "node"]), &is_node, "a permission node has only a-z, 0-9, _, . and -");
    let is_prefix = |prefix: Json<'_>| {
        let text = prefix.string().unwrap_or_default();
        text.starts_with(|c: char| c.is_ascii_uppercase())
            && text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    };
    require(at(&["substitution", "prefix"]), &is_prefix, "a prefix is one of A-Z, and then A-Z, 0-9 and _");
    let has_short_keys = |attributes: Json<'_>| attributes.entries().all(|(key, _)| key.chars().count() <= 64);
    require(at(&["attributes"]), &has_short_keys, "a key of spec.attributes has at most 64 characters");
    if let Some(storage) = spec.get("storage") {
        check_paths(report, storage, in_bucket);
    }
}

fn check_paths(report: &mut Report<'_>, storage: Json<'_>, in_bucket: bool) {
    let [kept, replaced, retention] = storage.pick(["keep", "replace", "retention"]);
    if kept.is_none() && (in_bucket || replaced.is_some()) {
        report.add(storage, LintCode::FieldRequired, "spec.storage.keep is required with replace, and for ObjectStore");
    }
    if let Some(retention) = retention.filter(|_| !in_bucket) {
        report.add(retention, LintCode::FieldNotAllowed, "spec.storage.retention needs the backend ObjectStore");
    }
    let entries = |list| Option::into_iter(list).flat_map(Json::items).take(keep::MAX_ENTRIES);
    for entry in entries(kept).chain(entries(replaced)) {
        let text = entry.string().unwrap_or("?");
        if let Some(why) = keep::complaint(text) {
            report.add(entry, LintCode::BadValue, format_args!("the entry {} {why}", Quoted(text)));
        }
    }
    for entry in entries(replaced).filter(|entry| entries(kept).any(|kept| kept.string() == entry.string())) {
        report.add(entry, LintCode::BadValue, "no entry may be in both keep and replace");
    }
}
