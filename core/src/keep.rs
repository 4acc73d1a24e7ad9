//! Which files of a server's `/data` are its world: `spec.storage.keep`.

use wildmatch::WildMatch;

/// The entries in one `keep` or `replace`.
pub const MAX_ENTRIES: usize = 64;
/// The characters in one entry.
pub const MAX_ENTRY_LENGTH: usize = 256;

/// What is wrong with an entry of `keep` or `replace`.
pub fn complaint(entry: &str) -> Option<&'static str> {
    if entry.chars().count() > MAX_ENTRY_LENGTH {
        Some("is longer than 256 characters")
    } else if entry.contains(['[', ']', '\\', '\n', '\r']) || entry.contains("**") {
        Some("may use * and ? within a name, and no **, bracket, backslash or line break")
    } else if entry.split('/').any(|name| matches!(name, "" | "." | "..")) {
        Some("must be a path below /data, without / at either end, and without . or ..")
    } else {
        None
    }
}

/// How a path stands to the entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// Neither it nor anything below it is kept.
    Nothing,
    /// If it is a folder, something below it may be kept.
    Below,
    /// It is kept, with all that is below it.
    Whole,
}

/// `path` is relative to `/data`. Entries match name by name from there, with `*` and `?`.
pub fn matches(entries: &[impl AsRef<str>], path: &str) -> Match {
    let against = |entry: &str| {
        let mut names = path.split('/');
        for pattern in entry.split('/') {
            match names.next() {
                None => return Match::Below,
                Some(name) if !WildMatch::new(pattern).matches(name) => return Match::Nothing,
                Some(_) => {}
            }
        }
        Match::Whole
    };
    entries.iter().map(|entry| against(entry.as_ref())).max().unwrap_or(Match::Nothing)
}

/// A folder with one of these is a world. The game renames the first to the second as it saves.
pub const WORLD_MARKS: [&str; 2] = ["level.dat", "level.dat_old"];

/// Whether the world in this folder of `/data` is named by neither list. It is saved all the same: a server makes worlds
/// that its admin did not think of, such as `world_nether`.
pub fn is_unlisted(keep: &[String], replace: &[String], world: &str) -> bool {
    !keep.is_empty() && matches(keep, world) == Match::Nothing && matches(replace, world) != Match::Whole
}
