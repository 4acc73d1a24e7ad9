//! Which files of a server's `/data` are its world: `spec.storage.keep`.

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
                Some(name) if !name_matches(pattern, name) => return Match::Nothing,
                Some(_) => {}
            }
        }
        Match::Whole
    };
    entries.iter().map(|entry| against(entry.as_ref())).max().unwrap_or(Match::Nothing)
}

fn name_matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.chars(), name.chars());
    // Only the last star ever needs to take more, so the time is at most the product of the lengths.
    let mut last_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            last_star = Some((pattern.clone(), name.clone()));
            continue;
        }
        match (wanted, name.next(), &mut last_star) {
            (None, None, _) => return true,
            (Some(wanted), Some(found), _) if wanted == '?' || wanted == found => {}
            (_, Some(_), Some((after_star, rest))) => {
                rest.next();
                (pattern, name) = (after_star.clone(), rest.clone());
            }
            _ => return false,
        }
    }
}
