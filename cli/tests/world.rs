//! `spawngate world`, with a folder as its store.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use spawngate_core::retention::Retention;
use spawngate_worlds::{Access, Progress, Selection, Session, Site, Store};

const STEVE: &str = "minecraft/private/steve";

struct Desk(tempfile::TempDir);

impl Desk {
    /// With a server's folder `data`, which is generation 1 in the folder `store`.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("data/world/level.dat", b"first");
        desk.write("data/server.jar", b"not the world");
        std::os::unix::fs::symlink("/nowhere", desk.0.path().join("data/world/link")).unwrap();
        let (status, text) = desk.run("import --store store STEVE data --keep world");
        assert!(
            status == 0 && text.starts_with("imported minecraft/private/steve, generation 1: 1 file, 5 B, "),
            "{text}"
        );
        assert!(text.ends_with("left out: \"world/link\" is a symbolic link\n"), "{text}");
        desk
    }

    fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).and(std::fs::write(path, bytes)).unwrap();
    }

    fn read(&self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(path)).ok()
    }

    /// The exit status, and all that it printed.
    fn run(&self, line: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spawngate"));
        command.arg("world").args(line.replace("STEVE", STEVE).split(' ')).env_clear().current_dir(&self.0);
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn json(&self, line: &str) -> (i32, Value) {
        let (status, text) = self.run(&format!("{line} -o json"));
        (status, serde_json::from_str(&text).unwrap())
    }
}

#[test]
fn each_import_adds_a_generation_that_can_be_listed_and_exported() {
    let desk = Desk::new();
    desk.write("data/world/level.dat", b"second");
    let (status, answer) = desk.json("import --store store STEVE data");
    assert_eq!(
        (status, &answer["generation"], &answer["files"], &answer["bytes"]),
        (0, &json!(2), &json!(2), &json!(19))
    );

    let (_, table) = desk.run("list --store store STEVE");
    assert_eq!(table.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(), ["GENERATION", "2", "1"]);
    assert_eq!(desk.json("list --store store STEVE").1["generations"][1]["number"], 1);
    assert_eq!(desk.run("list --store store minecraft/private/"), (0, "steve\n".into()));

    assert_eq!(
        desk.run("export --store store STEVE new/now"),
        (0, format!("exported {STEVE}, generation 2: 2 files, 19 B\n"))
    );
    assert_eq!(desk.run("export --store store STEVE then --generation 1").0, 0);
    assert_eq!(desk.read("new/now/world/level.dat").unwrap(), b"second");
    assert_eq!((desk.read("then/world/level.dat").unwrap(), desk.read("then/server.jar")), (b"first".to_vec(), None));
}

#[test]
fn a_refusal_names_its_cause_and_has_its_exit_status() {
    let desk = Desk::new();
    desk.write("store/minecraft/private/old/manifest.json", b"{}");
    let cases = [
        ("list --store store minecraft/private/alex", "NOT_FOUND", "no world under this key"),
        ("export --store store STEVE out --generation 7", "NOT_FOUND", "does not keep generation 7"),
        ("export --store store minecraft/private/old out", "REFUSED", "Spawnery's layout"),
        ("import --store store minecraft/private/old", "REFUSED", "Spawnery's manifest: missing field"),
        ("import --store store STEVE", "INVALID", "name the folder to import"),
        ("export --store store STEVE data", "INVALID", "data is not empty"),
        ("import --store store STEVE absent", "INVALID", "absent: No such file"),
        ("import --store store STEVE data --keep wrold", "INVALID", "found no file"),
        ("import --store store STEVE data --keep /world", "INVALID", "the keep entry \"/world\""),
        ("import --store store STEVE data/world", "INVALID", "has a level.dat at its top"),
        ("import --store data/inner STEVE data", "INVALID", "must not lie in the folder"),
        ("verify --store stor STEVE", "INVALID", "is not a folder that exists"),
        ("verify --store store minecraft/private/Steve", "INVALID", "the key \"Steve\""),
        ("verify --store s3://worlds STEVE --s3-endpoint http://127.0.0.1:1", "INVALID", "needs AWS_ACCESS_KEY_ID"),
    ];
    for (line, reason, cause) in cases {
        let ((status, text), (_, answer)) = (desk.run(line), desk.json(line));
        assert!(text.starts_with("error: ") && text.contains(cause), "{line}: {text}");
        assert_eq!((status, &answer["reason"]), (if reason == "INVALID" { 2 } else { 1 }, &json!(reason)), "{line}");
    }
    assert!(["out", "stor", "data/inner"].iter().all(|path| !desk.0.path().join(path).exists()));
}

#[test]
fn verify_finds_a_flipped_bit() {
    let desk = Desk::new();
    assert_eq!(desk.run("verify --store store STEVE"), (0, "generation 1: sound, 1 file, 5 B\n".into()));
    let mut below = walkdir::WalkDir::new(desk.0.path().join("store")).min_depth(5).into_iter();
    let pack = below.next().unwrap().unwrap().into_path();
    let mut bytes = desk.read(&pack).unwrap();
    bytes[0] ^= 1;
    desk.write(&pack, &bytes);

    let (status, text) = desk.run("verify --store store STEVE");
    assert!(status == 1 && text.contains("a chunk of \"world/level.dat\""), "{text}");
    assert_eq!(desk.run("import --store store STEVE data --full").0, 0);
    let (status, answer) = desk.json("verify --store store STEVE");
    assert_eq!(
        (status, &answer["generations"][0]["ok"], &answer["generations"][1]["ok"]),
        (1, &json!(true), &json!(false))
    );
    assert_eq!(desk.run("verify --store store STEVE --generation 2").0, 0);
}

#[tokio::test]
async fn a_world_that_a_pod_holds_is_imported_only_by_force() {
    let desk = Desk::new();
    let [store, data, state] = ["store", "pod", "state"].map(|name| desk.0.path().join(name));
    std::fs::create_dir(&data).and(std::fs::create_dir(&state)).unwrap();
    let world = Store::open(store.to_str().unwrap(), &Access::default()).unwrap().world_at(STEVE).unwrap();
    let (selection, retention, progress) = (Selection::default(), Retention::default(), Progress::default());
    Session::open(&world, &Site { pod: "f00d".into(), data, selection, state, retention, progress }).await.unwrap();

    assert!(desk.run("list --store store STEVE").1.ends_with("held by the pod with uid f00d\n"));
    let (status, text) = desk.run("import --store store STEVE data");
    assert!(status == 1 && text.contains("f00d") && text.contains("--force"), "{text}");
    assert_eq!(desk.json("import --store store STEVE data --force").1["generation"], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_progress_bar() {
    let desk = Desk::new();
    let export = format!("'{}' world export --store store {STEVE} out", env!("CARGO_BIN_EXE_spawngate"));
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", &export, "/dev/null"]).env("TERM", "xterm").current_dir(&desk.0);
    let shown = String::from_utf8(script.output().expect("script, of util-linux, is missing").stdout).unwrap();
    assert!(shown.contains("0 %  0 B") && shown.contains("exported"), "{shown:?}");
}
