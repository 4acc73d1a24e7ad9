//! A store in memory, scratch folders, and worlds whose content follows from one number.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::TryStreamExt as _;
use object_store::ObjectStore as _;
use object_store::memory::InMemory;
use spawngate_core::retention::Retention;
use spawngate_worlds::{Error, Import, Progress, Report, Selection, Session, Site, Store, World};
use tempfile::TempDir;

use crate::faulty::{Faulty, PACK_SIZE};

pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

pub fn is_full_run() -> bool {
    std::env::var_os("SPAWNGATE_TEST_FULL").is_some_and(|full| !full.is_empty())
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Each version shares a file with all others, and one with each neighbour.
pub fn version(number: u64) -> Tree {
    let files = [
        ("world/version", number.to_string().into_bytes()),
        ("world/empty", Vec::new()),
        ("world/region/shared", noise(0, 50_000)),
        ("world/region/earlier", noise(number, 50_000)),
        ("world/region/later", noise(number + 1, 50_000)),
    ];
    files.map(|(path, bytes)| (path.into(), bytes)).into()
}

pub fn write(folder: &Path, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    let path = folder.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

pub fn play(folder: &Path, number: u64) {
    for (path, bytes) in version(number) {
        write(folder, path, bytes);
    }
}

/// The regular files below a folder.
pub fn tree(folder: &Path) -> Tree {
    let (mut files, mut folders) = (Tree::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for entry in std::fs::read_dir(next).unwrap().map(Result::unwrap) {
            let (path, kind) = (entry.path(), entry.file_type().unwrap());
            if kind.is_file() {
                files.insert(path.strip_prefix(folder).unwrap().into(), std::fs::read(&path).unwrap());
            } else if kind.is_dir() && entry.file_name() != ".spawnery-worldsync" {
                folders.push(path);
            }
        }
    }
    files
}

/// Panics unless the files are some version, byte for byte.
pub fn version_of(files: &Tree) -> u64 {
    let number = str::from_utf8(&files[Path::new("world/version")]).unwrap().parse().unwrap();
    assert!(*files == version(number), "version {number} is not what was written");
    number
}

pub async fn export(world: &World, generation: Option<i64>) -> Result<Tree, Error> {
    let folder = tempfile::tempdir().unwrap();
    world.export(generation, folder.path(), &Progress::default()).await.map(|_| tree(folder.path()))
}

/// The version of each listed generation, newest first.
pub async fn versions(world: &World) -> Vec<u64> {
    let mut versions = Vec::new();
    for generation in world.history().await.unwrap().generations {
        versions.push(version_of(&export(world, Some(generation.number)).await.unwrap()));
    }
    versions
}

pub async fn import(world: &World, number: u64) -> Result<Report, Error> {
    let folder = tempfile::tempdir().unwrap();
    play(folder.path(), number);
    world.import(folder.path(), &Import::default()).await
}

pub async fn restore(world: &World, generation: i64) -> Result<i64, Error> {
    Ok(world.restore(&world.history().await?, generation).await?.number)
}

pub async fn delete(world: &World) -> Result<(), Error> {
    world.begin_delete().await?;
    world.finish_delete().await
}

pub fn last(last: u32) -> Retention {
    Retention { last, ..Retention::default() }
}

pub fn steve(store: &Store) -> World {
    store.world("minecraft", "private", "steve").unwrap()
}

pub struct Yard {
    pub objects: Arc<InMemory>,
    /// Reached without faults.
    pub world: World,
    pub folder: TempDir,
}

impl Yard {
    /// With a generation for each of the versions from 1 to `count`.
    pub async fn with(count: u64) -> Self {
        let yard = Self::on(InMemory::new());
        for number in 1..=count {
            import(&yard.world, number).await.unwrap();
        }
        yard
    }

    pub fn on(objects: InMemory) -> Self {
        let objects = Arc::new(objects);
        // The store in memory would keep our buffers, which a network copies.
        let world = steve(&Store::on(Arc::new(Faulty::new(objects.clone())), PACK_SIZE));
        Self { objects, world, folder: tempfile::tempdir().unwrap() }
    }

    /// Another way to the same world.
    pub fn faulty(&self) -> (Faulty, World) {
        let faulty = Faulty::new(self.objects.clone());
        (faulty.clone(), steve(&faulty.store()))
    }

    pub fn site(&self, pod: &str, retention: Retention) -> Site {
        let [data, state] = ["data", "state"].map(|name| self.folder.path().join(pod).join(name));
        std::fs::create_dir_all(&data).and(std::fs::create_dir_all(&state)).unwrap();
        Site { pod: pod.into(), data, selection: Selection::default(), state, retention, progress: Progress::default() }
    }

    pub async fn pod(&self, pod: &str, retention: Retention) -> (Session, Site) {
        let site = self.site(pod, retention);
        (Session::open(&self.world, &site).await.unwrap(), site)
    }

    /// Each object's size.
    pub async fn names(&self) -> BTreeMap<String, u64> {
        self.objects.list(None).map_ok(|object| (object.location.to_string(), object.size)).try_collect().await.unwrap()
    }

    pub async fn packs(&self) -> BTreeMap<String, u64> {
        self.names().await.into_iter().filter(|(name, _)| is_pack(name)).collect()
    }
}

pub fn is_pack(name: &str) -> bool {
    name.matches('/').count() == 4
}
