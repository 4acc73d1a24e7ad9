//! SHA-256.

pub fn digest(bytes: &[u8]) -> [u8; 32] {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().try_into().unwrap_or_default()
}

/// Its first half, in hex.
pub fn hex_digest(bytes: &[u8]) -> String {
    format!("{:032x}", u128::from_be_bytes(digest(bytes).first_chunk().copied().unwrap_or_default()))
}
