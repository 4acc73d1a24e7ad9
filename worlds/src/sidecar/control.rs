//! Spawnery's handshake: the game pauses its saving and asks for a snapshot, and goes on once it is answered.

use std::io::{self, Read as _, Write as _};
use std::path::Path;
use std::time::Duration;

use cap_std::fs::OpenOptions;

use super::CONTROL_FOLDER;
use crate::Error;
use crate::folder::Folder;

const POLL: Duration = Duration::from_millis(100);

pub struct Control {
    folder: Folder,
    answered: Option<u64>,
}

/// The number in a request, or in an answer.
pub fn sequence(bytes: &[u8]) -> Option<u64> {
    str::from_utf8(bytes).ok()?.split_whitespace().find(|&word| word != "failed")?.parse().ok()
}

impl Control {
    pub fn new(folder: Folder) -> Self {
        let mut control = Self { folder, answered: None };
        control.answered = control.read("snapshot.done");
        control
    }

    /// Tells the game that its world is there.
    pub fn announce(&self) -> Result<(), Error> {
        self.write("ready", "").map_err(Error::file(CONTROL_FOLDER))
    }

    /// Waits for a request that has no answer yet.
    pub async fn request(&self) -> u64 {
        loop {
            match self.read("snapshot.request") {
                Some(request) if Some(request) != self.answered => return request,
                _ => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Only the first answer to a request counts.
    pub fn answer(&mut self, request: u64, failure: Option<&Error>) {
        if self.answered.replace(request) == Some(request) {
            return;
        }
        let text = failure.map_or(request.to_string(), |error| format!("failed {request} {error}").replace('\n', " "));
        if let Err(error) = self.write("snapshot.done", &text) {
            tracing::warn!("cannot answer the game's request for a snapshot: {error}");
        }
    }

    fn read(&self, name: &str) -> Option<u64> {
        let mut bytes = Vec::new();
        self.folder.read(&Path::new(CONTROL_FOLDER).join(name)).ok()?.0.take(4096).read_to_end(&mut bytes).ok()?;
        sequence(&bytes)
    }

    /// Through a new file, as whatever has the name now may be a link to another, or a pipe.
    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        _ = self.folder.dir.create_dir(CONTROL_FOLDER);
        let (dir, path) = (&self.folder.dir, Path::new(CONTROL_FOLDER).join(name));
        let new = path.with_added_extension("new");
        _ = dir.remove_file(&new);
        dir.open_with(&new, OpenOptions::new().write(true).create_new(true))?.write_all(text.as_bytes())?;
        dir.rename(&new, dir, path)
    }
}
