//! Keys, and the names that are made from them.

use arrayvec::ArrayString;

/// A server's name is also its pod's host name and a label's value, which Kubernetes limits to this.
pub const MAX_NAME_LENGTH: usize = 63;
/// The length of a UUID with its hyphens, the usual key.
pub const UUID_LENGTH: usize = 36;
/// A server's world is the claim of its name plus this.
pub const CLAIM_SUFFIX: &str = "-data";

/// The API group of Networks, ServerGroups and Servers.
pub const API_GROUP: &str = "spawnery.cloud";
/// The one version of [`API_GROUP`].
pub const API_VERSION: &str = "spawnery.cloud/v1alpha1";
/// The label that says who made an object.
pub const MANAGED_BY_LABEL: &str = "spawnery.cloud/managed-by";
/// Our value of [`MANAGED_BY_LABEL`].
pub const MANAGED_BY: &str = "spawnery-operator";
/// The label that names an object's group.
pub const GROUP_LABEL: &str = "spawnery.cloud/group";
/// The label that names a claim's key.
pub const KEY_LABEL: &str = "spawnery.cloud/key";

/// The label that names an object's Network.
pub const NETWORK_LABEL: &str = "spawnery.cloud/network";
/// The label that says whether a pod is a `server` or a `proxy`.
pub const ROLE_LABEL: &str = "spawnery.cloud/role";
/// The label that names an object's Server.
pub const SERVER_LABEL: &str = "spawnery.cloud/server";

/// `<group>-<key>`, held without an allocation.
pub type ServerName = ArrayString<MAX_NAME_LENGTH>;

/// Why no name can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// The key is not a DNS label.
    #[error("the key is not a DNS label")]
    KeyNotALabel,
    /// Group and key together pass [`MAX_NAME_LENGTH`].
    #[error("the name is longer than 63 characters")]
    TooLong,
}

/// The name of the server for `key`.
#[inline]
pub fn server_name(group: &str, key: &str) -> Result<ServerName, NameError> {
    if !is_dns_label(key) {
        return Err(NameError::KeyNotALabel);
    }
    let mut name = ServerName::new();
    let fits = name.try_push_str(group).is_ok() && name.try_push('-').is_ok() && name.try_push_str(key).is_ok();
    if fits { Ok(name) } else { Err(NameError::TooLong) }
}

/// A name for a server without a key: its group's, and a character for each byte of `random`.
pub fn replica_name(group: &str, random: &[u8]) -> Result<ServerName, NameError> {
    // Without the characters that are read as one another.
    const ALPHABET: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    let letters = random.iter().filter_map(|&byte| ALPHABET.get(usize::from(byte) % ALPHABET.len()));
    server_name(group, &letters.map(|&letter| char::from(letter)).collect::<String>())
}

/// The claim that holds the world of `server`.
pub fn claim_name(server: &str) -> String {
    [server, CLAIM_SUFFIX].concat()
}

/// What Kubernetes takes as a label's value, but for the empty one.
pub fn is_label_value(text: &str) -> bool {
    let is_inner = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    let ends = [text.bytes().next(), text.bytes().next_back()];
    text.len() <= MAX_NAME_LENGTH
        && text.bytes().all(is_inner)
        && ends.iter().all(|end| end.is_some_and(|byte| byte.is_ascii_alphanumeric()))
}

/// Five groups of hex digits, in either case, with hyphens between.
pub(crate) fn is_uuid(text: &str) -> bool {
    let fits =
        |(at, byte): (usize, u8)| if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() };
    text.len() == UUID_LENGTH && text.bytes().enumerate().all(fits)
}

/// The longest key that fits beside `group`.
pub fn longest_key(group: &str) -> usize {
    MAX_NAME_LENGTH.saturating_sub(group.len() + 1)
}

/// RFC 1123, as Kubernetes takes it: up to 63 of `a-z`, `0-9` and `-`, with no `-` at either end.
#[inline]
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_NAME_LENGTH && has_label_form(text.as_bytes())
}

/// What Kubernetes takes as an object's name: labels joined by dots, 253 characters in all.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.as_bytes().split(|&byte| byte == b'.').all(has_label_form)
}

#[inline]
fn has_label_form(bytes: &[u8]) -> bool {
    // No early exit, so that the compiler checks 16 bytes at a time.
    let all_allowed =
        |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let allowed = match bytes.last_chunk::<16>() {
        Some(last) => all_allowed(last) && bytes.as_chunks::<16>().0.iter().all(|chunk| all_allowed(chunk)),
        None => all_allowed(bytes),
    };
    allowed && !matches!(bytes, [] | [b'-', ..] | [.., b'-'])
}

/// The key that was meant. Nothing is cut off or left out, which could turn one player's key into another's.
pub(crate) fn meant_key(group: &str, key: &str) -> Option<String> {
    let key = key.trim_ascii().trim_start_matches('{').trim_end_matches('}');
    let key = Some(key).filter(|key| key.len() <= MAX_NAME_LENGTH)?;
    let mut meant: String = key.chars().map(|c| if c == '_' { '-' } else { c.to_ascii_lowercase() }).collect();
    if meant.len() > longest_key(group) && is_uuid(&meant) {
        meant.retain(|c| c != '-');
    }
    is_dns_label(&meant).then_some(meant)
}
