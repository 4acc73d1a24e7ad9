//! The names below a world's key.
//!
//! Each holds the random [`Life`] of its world, so that no late write or late delete can touch the next world that
//! has the same key.

use std::fmt;

use object_store::path::Path;
use ring::rand::SecureRandom as _;
use serde::{Deserialize, Serialize};

/// What Spawnery's layout has under every key.
pub const FOREIGN_MANIFEST: &str = "manifest.json";

/// One world under a key, from its first lease to its deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Life(u64);

impl Life {
    pub fn new() -> Self {
        Self(unique())
    }
}

impl fmt::Display for Life {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// A number that no other process draws. `fastrand` would not do: it seeds itself from the clock.
pub fn unique() -> u64 {
    let mut bytes = [0; 8];
    ring::rand::SystemRandom::new().fill(&mut bytes).expect("the system has a source of randomness");
    u64::from_le_bytes(bytes)
}

/// No two leases share an epoch, so no name is used twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackId {
    /// The number of the log entry that gave its writer the lease.
    pub epoch: u32,
    pub serial: u32,
}

impl fmt::Display for PackId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.epoch, self.serial)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// Written once, before all else. Without it, the other names of its life mean nothing.
    Anchor(Life),
    /// Counts up from 1.
    Entry(Life, u32),
    Pack(Life, PackId),
    /// Of a later format.
    Newer(u32),
    /// Not ours.
    Other,
}

impl Name {
    /// `text` is relative to the world's key.
    pub fn parse(text: &str) -> Self {
        let parsed = || {
            let (format, rest) = text.strip_prefix('v')?.split_once('-')?;
            if let format @ 2.. = format.parse().ok()? {
                return Some(Self::Newer(format));
            }
            let life = Life(u64::from_str_radix(rest.get(..16)?, 16).ok()?);
            let name = match rest.get(16..)?.split_at_checked(1)? {
                ("-", "anchor") => Self::Anchor(life),
                ("-", entry) => Self::Entry(life, entry.strip_prefix("log-")?.parse().ok()?),
                (_, pack) => {
                    let (epoch, serial) = pack.split_once('-')?;
                    Self::Pack(life, PackId { epoch: epoch.parse().ok()?, serial: serial.parse().ok()? })
                }
            };
            (name.to_string() == text).then_some(name)
        };
        parsed().unwrap_or(Self::Other)
    }

    pub fn of(path: &Path, key: &Path) -> Self {
        path.as_ref().get(key.as_ref().len() + 1..).map_or(Self::Other, Self::parse)
    }

    pub fn below(self, key: &Path) -> Path {
        Path::from(format!("{key}/{self}"))
    }

    pub fn life(self) -> Option<Life> {
        match self {
            Self::Anchor(life) | Self::Entry(life, _) | Self::Pack(life, _) => Some(life),
            Self::Newer(_) | Self::Other => None,
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anchor(life) => write!(formatter, "v1-{life}-anchor"),
            Self::Entry(life, number) => write!(formatter, "v1-{life}-log-{number:010}"),
            Self::Pack(life, pack) => write!(formatter, "v1-{life}/{pack}"),
            Self::Newer(format) => write!(formatter, "v{format}-"),
            Self::Other => Ok(()),
        }
    }
}
