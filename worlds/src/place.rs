//! How far a pod has come with its world, kept on disk so that a restart goes on from there.

use std::io::{self, Write as _};
use std::path::Path;

use serde::{Deserialize, Serialize};
use spawngate_core::history::Writer;

use crate::Error;
use crate::layout::Life;

const NAME: &str = "place.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    /// The world that the folder belongs to, once the key has one.
    pub life: Option<Life>,
    /// Who held the lease when we came. Any other pod that holds it is younger than we are.
    pub predecessor: Option<Writer>,
    /// The folder holds the whole world, and may hold play.
    pub is_live: bool,
}

impl Place {
    pub fn read(state: &Path) -> Result<Option<Self>, Error> {
        let path = state.join(NAME);
        match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(Error::file(path)),
        }
    }

    pub fn is_live(state: &Path) -> Result<bool, Error> {
        Ok(Self::read(state)?.is_some_and(|place| place.is_live))
    }

    pub fn write(&self, state: &Path) -> Result<(), Error> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(state)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.persist(state.join(NAME))?;
            Ok(())
        };
        write().map_err(Error::file(state.join(NAME)))
    }
}
