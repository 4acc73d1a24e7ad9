//! Which fields a group may have. The CRD's rules and lint are both made from these tables.

/// The types of group that the operator runs.
pub const RUN_TYPES: [&str; 3] = ["OnDemand", "Ephemeral", "Minigame"];

/// The fields that only some types have, and those types.
const BY_TYPE: [(&str, &[&str]); 11] = [
    ("maxInstances", &["OnDemand", "Minigame"]),
    ("memberResources", &["OnDemand"]),
    ("storage", &["OnDemand"]),
    ("idleTimeoutSeconds", &["OnDemand"]),
    ("scaling", &["Ephemeral"]),
    ("minigame", &["Minigame"]),
    ("finishedRetentionSeconds", &["Minigame"]),
    ("replicas", &[]),
    ("update", &[]),
    ("changeoverStage", &[]),
    ("routing", &[]),
];

/// The fields that only Spawnery's images carry out.
pub const AGENT_FIELDS: [&str; 5] =
    ["configOverlay", "extraPlugins", "extraFiles", "substitution", "enforcePlayableSlots"];

/// A mount at one of these would hide the world, or the operator's files.
pub const RESERVED_PATHS: [&str; 7] = ["/data", "/tmp", "/data/plugins", "/var", "/var/run", "/etc", "/config"];
/// So would one at or below these.
pub const RESERVED_TREES: [&str; 3] = ["/data/config", "/var/run/spawnery", "/etc/spawnery"];

/// The fields of its spec that a type of group needs, and those that it may not have.
pub fn fields_of(group_type: &str) -> (&'static [&'static str], impl Iterator<Item = &'static str>) {
    let required: &[_] = match group_type {
        "OnDemand" => &["maxInstances", "storage"],
        "Ephemeral" => &["scaling"],
        _ => &[],
    };
    let is_run = RUN_TYPES.contains(&group_type);
    (
        required,
        BY_TYPE.into_iter().filter(move |(_, types)| is_run && !types.contains(&group_type)).map(|(field, _)| field),
    )
}
