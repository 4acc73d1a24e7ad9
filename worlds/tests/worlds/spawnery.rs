//! Worlds in Spawnery's layout.

use std::fmt::Write as _;

use flate2::Compression;
use flate2::write::GzEncoder;
use object_store::ObjectStoreExt as _;
use serde_json::{Value, json};
use spawngate_core::history::History;
use spawngate_worlds::{Error, Import, Session};

use crate::yard::{Yard, delete, last, version, versions};

const PACK: &str = "packs/7-0123456789abcdef.tar.gz";

async fn put(yard: &Yard, name: &str, bytes: impl Into<Vec<u8>>) {
    yard.objects.put(&format!("minecraft/private/steve/{name}").into(), bytes.into().into()).await.unwrap();
}

/// Version 1, with a manifest that `change` may spoil.
async fn stored_by_spawnery(change: impl FnOnce(&mut [Value])) -> Yard {
    let (yard, mut files) = (Yard::with(0).await, Vec::new());
    let mut pack = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, bytes) in version(1) {
        let mut object = PACK.to_owned();
        if bytes.len() < 100 {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            pack.append_data(&mut header, &path, &*bytes).unwrap();
        } else {
            object = "objects/".into();
            ring::digest::digest(&ring::digest::SHA256, &bytes)
                .as_ref()
                .iter()
                .for_each(|byte| _ = write!(object, "{byte:02x}"));
            put(&yard, &object, &*bytes).await;
        }
        files.push(json!({"path": path, "size": bytes.len(), "mode": 0o644, "mtime": 1_790_000_000_000_000_000_i64, "object": object}));
    }
    change(&mut files);
    put(&yard, PACK, pack.into_inner().unwrap().finish().unwrap()).await;
    put(&yard, "manifest.json", json!({"worldId": "f00d", "generation": 7, "files": files}).to_string()).await;
    put(&yard, "lease.json", r#"{"node":""}"#).await;
    yard
}

#[tokio::test]
async fn it_is_refused_until_it_is_imported_and_goes_with_the_deletion() {
    let yard = stored_by_spawnery(|_| ()).await;
    let (before, site) = (yard.names().await, yard.site("pod", last(1)));
    assert_eq!(yard.world.history().await.unwrap(), History { foreign: true, ..History::default() });
    assert!(matches!(Session::open(&yard.world, &site).await, Err(Error::Foreign(_))));
    assert_eq!(yard.names().await, before);

    yard.world.import_foreign(&Import::default()).await.unwrap();
    assert!(!yard.world.history().await.unwrap().foreign);
    assert_eq!(versions(&yard.world).await, [1]);
    assert!(yard.world.import_foreign(&Import::default()).await.unwrap_err().to_string().contains("a newer world"));
    yard.world.prune(&last(1)).await.unwrap();
    let after = yard.names().await;
    assert!(before.keys().all(|name| after.contains_key(name)));
    assert_eq!(Session::open(&yard.world, &site).await.unwrap().generation(), 1);

    delete(&yard.world).await.unwrap();
    assert_eq!(yard.names().await, [].into());
}

#[tokio::test]
async fn a_copy_that_is_held_or_unsound_is_not_imported() {
    let cases = [
        (0, "path", json!("../escaped"), "leads out of the world's folder"),
        (0, "path", json!("world/absent"), "it lacks world/absent"),
        (0, "object", json!("../alex/objects/x"), "not among the world's objects"),
        (1, "object", json!("objects/gone"), "objects/gone is missing"),
        (1, "object", json!("objects/wrong"), "fails its checksum"),
        (1, "size", json!(7), "has another size"),
    ];
    for (file, field, value, cause) in cases {
        let yard = stored_by_spawnery(|files| files[file][field] = value).await;
        put(&yard, "objects/wrong", "wrong").await;
        let message = yard.world.import_foreign(&Import::default()).await.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(yard.world.history().await.unwrap().foreign);
    }
    let yard = stored_by_spawnery(|_| ()).await;
    put(&yard, "lease.json", r#"{"node":"worker-1"}"#).await;
    assert!(yard.world.import_foreign(&Import::default()).await.unwrap_err().to_string().contains("holds the world"));
    yard.world.import_foreign(&Import { force: true, ..Import::default() }).await.unwrap();
}
