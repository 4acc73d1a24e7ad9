//! A store whose bytes are not what was written.

use object_store::ObjectStoreExt as _;
use object_store::path::Path;
use spawngate_worlds::{Error, Import, Progress, Session};

use crate::yard::{Yard, export, is_pack, last, play, tree, version, versions};

async fn alter(yard: &Yard, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Yard {
    let (yard, path) = (Yard::on(yard.objects.fork()), Path::from(name));
    let mut bytes = yard.objects.get(&path).await.unwrap().bytes().await.unwrap().to_vec();
    change(&mut bytes);
    yard.objects.put(&path, bytes.into()).await.unwrap();
    yard
}

async fn assert_is_noticed(yard: &Yard) {
    let into = yard.folder.path().join("export");
    let exported = yard.world.export(None, &into, &Progress::default()).await;
    assert!(matches!(exported, Err(Error::Damaged(_))), "{exported:?}");
    assert!(!into.exists() || into.read_dir().unwrap().next().is_none());
    let verified = yard.world.verify(None, &Progress::default()).await.and_then(|mut all| all.remove(0).1);
    assert!(matches!(verified, Err(Error::Damaged(_))));
    assert!(matches!(Session::open(&yard.world, &yard.site("pod", last(1))).await, Err(Error::Damaged(_))));
}

#[tokio::test]
async fn a_flipped_bit_a_short_object_and_a_missing_pack_are_noticed() {
    let (yard, mut random) = (Yard::with(1).await, fastrand::Rng::with_seed(1));
    let names = yard.names().await;
    let newest = names.keys().rfind(|name| name.contains("-log-")).unwrap();
    for name in names.keys().filter(|name| is_pack(name)).chain([newest]) {
        let length = usize::try_from(names[name]).unwrap();
        for at in [0, random.usize(..length), length.saturating_sub(200), length - 1] {
            assert_is_noticed(&alter(&yard, name, |bytes| bytes[at] ^= 1 << random.u8(..8)).await).await;
            assert_is_noticed(&alter(&yard, name, |bytes| bytes.truncate(at)).await).await;
        }
        if is_pack(name) {
            let copy = Yard::on(yard.objects.fork());
            copy.objects.delete(&Path::from(&**name)).await.unwrap();
            assert_is_noticed(&copy).await;
        }
    }
}

#[tokio::test]
async fn verify_tells_the_damaged_generations_from_the_sound_and_a_full_import_mends() {
    let yard = Yard::with(1).await;
    let before = yard.packs().await;
    crate::yard::import(&yard.world, 5).await.unwrap();
    let newest = yard.packs().await.into_keys().rfind(|name| !before.contains_key(name)).unwrap();
    let yard = alter(&yard, &newest, |bytes| *bytes.last_mut().unwrap() ^= 1).await;
    let verdicts = yard.world.verify(None, &Progress::default()).await.unwrap();
    assert!(matches!(verdicts[..], [(2, Err(Error::Damaged(_))), (1, Ok(_))]), "{verdicts:?}");

    // A prune that cannot read what a kept generation needs removes nothing.
    let packs = yard.packs().await;
    assert!(matches!(yard.world.prune(&last(9)).await, Err(Error::Damaged(_))));
    assert_eq!(yard.packs().await, packs);

    play(yard.folder.path(), 5);
    yard.world.import(yard.folder.path(), &Import { full: true, ..Import::default() }).await.unwrap();
    assert!(export(&yard.world, None).await.unwrap() == tree(yard.folder.path()));
    yard.world.prune(&last(1)).await.unwrap();
    assert_eq!(versions(&yard.world).await, [5]);
}

#[tokio::test]
async fn a_world_in_a_later_format_is_not_taken_for_none() {
    let yard = Yard::with(0).await;
    yard.objects.put(&"minecraft/private/steve/v2-anything".into(), "".into()).await.unwrap();
    assert!(matches!(yard.world.history().await, Err(Error::Newer(2))));
    assert!(matches!(Session::open(&yard.world, &yard.site("pod", last(1))).await, Err(Error::Newer(2))));
}

#[test]
fn a_table_whose_paths_leave_the_folder_or_collide_is_refused() {
    let table = |paths: &[&str]| -> Vec<u8> {
        paths
            .iter()
            .flat_map(|path| postcard::to_stdvec(&(path, false, 0o644_u16, 0_i64, [(); 0].as_slice())).unwrap())
            .collect()
    };
    let good: Vec<_> = version(1).into_keys().collect();
    assert_eq!(
        spawngate_worlds::parse_stored(&table(&good.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>())),
        good
    );
    let long = "a".repeat(1025);
    let bad: [&[&str]; 10] = [
        &["../a"],
        &["/a"],
        &["a/../../b"],
        &["a//b"],
        &["./a"],
        &[""],
        &["a\0"],
        &[&long],
        &["a", "a"],
        &["a", "a.b", "a/b"],
    ];
    for paths in bad {
        assert_eq!(spawngate_worlds::parse_stored(&table(paths)), [""; 0].map(std::path::PathBuf::from), "{paths:?}");
    }
}
