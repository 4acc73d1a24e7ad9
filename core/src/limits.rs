//! How much input is read. Past these, the answer is a refusal.

/// The bytes in one request, or in all the manifests of one command.
pub const MAX_INPUT_BYTES: usize = 64 << 20;
/// How deeply mappings and lists may nest.
pub const MAX_DEPTH: usize = 128;
/// The keys and values in one request or file. Real objects reach the limit on bytes first.
pub const MAX_VALUES: usize = 1 << 24;
/// The bytes that YAML anchors, aliases and merges may copy, in all.
pub const MAX_ALIAS_BYTES: usize = 16 << 20;
/// The namespaces in one set of objects.
pub const MAX_NAMESPACES: usize = 10_000;
/// The resources in one `requests`, `limits` or `max`.
pub const MAX_RESOURCE_NAMES: usize = 32;
/// The characters in one quantity.
pub const MAX_QUANTITY_LENGTH: usize = 64;
