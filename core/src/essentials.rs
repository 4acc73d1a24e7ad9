//! An object, cut down to what rules read. What is left holds no secret, so it may go to a lobby or into a link.

use crate::json::{Document, Json};
use crate::jvm;
use crate::names::{GROUP_LABEL, KEY_LABEL, MANAGED_BY_LABEL};
use crate::objects::{Kind, Object, each_object};
use crate::spec::{GroupSpec, read_spec};

/// Each object's JSON with only the fields that rules read. They decide every request as the whole objects do.
///
/// `objects` is one object or a JSON array. Other kinds are left out, and so is all that follows a misplaced value.
pub fn essentials(objects: &[u8]) -> Vec<String> {
    let mut kept = Vec::new();
    if let Ok(document) = Document::request(objects) {
        _ = each_object(&mut document.root().items_or_self(), None, &mut |envelope| {
            kept.extend(envelope.object().map(|object| write(&object)));
            Ok(())
        });
    }
    kept
}

fn write(object: &Object<'_>) -> String {
    let labels = object.labels.filter(|_| object.kind == Kind::Claim);
    let metadata = mapping([
        ("name", Some(quoted(object.name))),
        ("namespace", object.namespace.map(quoted)),
        ("deletionTimestamp", object.deleting.then(|| quoted("1970-01-01T00:00:00Z"))),
        ("labels", labels.map(|labels| subset(labels, &[MANAGED_BY_LABEL, GROUP_LABEL, KEY_LABEL]))),
    ]);
    let spec = object.spec.and_then(|spec| match object.kind {
        Kind::Network if spec.is_mapping() => {
            Some(mapping([("defaults", spec.get("defaults").map(|all| subset(all, &["resources"])))]))
        }
        Kind::Network => Some(subset(spec, &[])),
        Kind::Group => Some(group(spec)),
        Kind::Server => Some(subset(spec, &["groupRef", "key", "resources", "heap"])),
        Kind::Claim => None,
    });
    let status = object
        .status
        .filter(|_| object.kind == Kind::Server)
        .map(|status| subset(status, &["phase", "players", "uploading"]));
    mapping([
        ("kind", Some(quoted(object.kind.name()))),
        ("metadata", Some(metadata)),
        ("spec", spec),
        ("status", status),
    ])
}

fn group(spec: Json<'_>) -> String {
    let copied = subset(spec, &["networkRef", "type", "maxInstances", "resources", "memberResources", "apiAccess"]);
    let rest = match read_spec::<GroupSpec>(Some(spec)) {
        Ok(read) => {
            let kind = read.effective_image_kind();
            let variable = |(name, flags): (&str, String)| {
                mapping([("name", Some(quoted(name))), ("value", Some(quoted(&flags)))])
            };
            let env: Vec<_> = jvm::heap_flags_only(&read.env, kind).map(variable).collect();
            let storage = if read.in_bucket { r#","storage":{"backend":"ObjectStore"}"# } else { "" };
            format!("\"imageKind\":\"{}\",\"env\":[{}]{storage}", kind.name(), env.join(","))
        }
        // The fault may be in a field that is not copied, and the group must stay unreadable.
        Err(_) => "\"env\":\"unreadable\"".to_owned(),
    };
    copied
        .strip_suffix('}')
        .map_or(copied.clone(), |open| format!("{open}{}{rest}}}", if open == "{" { "" } else { "," }))
}

/// The entries of `keys`. What is no mapping stays none, without its content.
fn subset(json: Json<'_>, keys: &[&str]) -> String {
    let entries =
        json.entries().filter(|(key, _)| keys.contains(key)).map(|(key, value)| (key, Some(value.raw().to_owned())));
    if json.is_mapping() { mapping(entries) } else { "false".to_owned() }
}

fn mapping<'a>(entries: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let entries: Vec<_> =
        entries.into_iter().filter_map(|(key, value)| Some(format!("\"{key}\":{}", value?))).collect();
    format!("{{{}}}", entries.join(","))
}

pub(crate) fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
