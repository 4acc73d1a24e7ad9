//! The kinds of game image, and what follows from the kind.

use serde::Serialize;

const PAPER_TYPES: [&str; 5] = ["PAPER", "PURPUR", "FOLIA", "PUFFERFISH", "LEAF"];
/// Before Minecraft 1.19, Paper has its settings in another file.
const FIRST_WITH_PAPER_GLOBAL: u32 = 19;
/// With any other value of these, the itzg image runs a modpack's server, or does not put our file in its place.
const DIVERSIONS: [(&str, &str); 5] = [
    ("MODPACK_PLATFORM", ""),
    ("MOD_PLATFORM", ""),
    ("COPY_CONFIG_SRC", "/config"),
    ("COPY_CONFIG_DEST", "/data/config"),
    ("REPLACE_ENV_VARIABLE_PREFIX", "CFG_"),
];

/// How an image is told its heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum ImageKind {
    /// One of Spawnery's, which read `SPAWNERY_HEAP`.
    Spawnery,
    /// `itzg/minecraft-server`, which reads `MAX_MEMORY`.
    Itzg,
    /// Any other. The heap goes in `_JAVA_OPTIONS`.
    Plain,
}

impl ImageKind {
    /// The kind as a manifest spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spawnery => "Spawnery",
            Self::Itzg => "Itzg",
            Self::Plain => "Plain",
        }
    }

    /// The user that its files belong to, and so the one that it runs as unless its group names another.
    pub fn user(self) -> u32 {
        if self == Self::Spawnery { 10001 } else { 1000 }
    }

    /// Whether the operator sets up Velocity's forwarding, and so turns online mode off. That would let anyone in as
    /// anyone unless Paper reads our file, so any doubt is a no.
    ///
    /// `variable` gives one of the group's, if it has that, with its value unless that comes from a Secret.
    pub fn forwards_by_paper<'a>(
        self,
        variable: impl Fn(&str) -> Option<Option<&'a str>>,
        network_version: Option<&'a str>,
    ) -> bool {
        let is_paper = |name: &str| PAPER_TYPES.iter().any(|known| name.eq_ignore_ascii_case(known));
        let minor = |version: &str| version.strip_prefix("1.")?.split('.').next()?.parse::<u32>().ok();
        let version = variable("VERSION").unwrap_or(network_version);
        self == Self::Itzg
            && variable("TYPE").is_none_or(|name| name.is_some_and(is_paper))
            && version.and_then(minor).is_none_or(|minor| minor >= FIRST_WITH_PAPER_GLOBAL)
            && DIVERSIONS.iter().all(|(name, usual)| variable(name).is_none_or(|value| value == Some(usual)))
    }

    /// A group's `imageKind`, or what its image's name tells, under any registry.
    pub fn of(image: &str, stated: Option<Self>) -> Self {
        stated.unwrap_or_else(|| {
            let mut path = image.as_bytes().rsplit(|&byte| byte == b'/');
            let repository = path.next().and_then(|last| last.split(|byte| matches!(byte, b':' | b'@')).next());
            match (path.next(), repository) {
                (Some(b"itzg"), Some(b"minecraft-server")) => ImageKind::Itzg,
                (Some(b"spawnery"), _) => ImageKind::Spawnery,
                _ => ImageKind::Plain,
            }
        })
    }
}
