//! Builds, lints and tests the Java library. Each task needs `dist/spawngate.wasm`.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

const PROJECT: &str = "wasm/java";
const NAME: &str = concat!("spawngate-", env!("CARGO_PKG_VERSION"));
/// conda's JDK has a trust store of its own, without the authorities that an admin has added to the system's.
const SYSTEM_TRUST: &str = "/etc/ssl/certs/java/cacerts";

pub fn dist(sh: &Shell) -> Result<()> {
    // Classes compiled from an earlier module must not reach the jar.
    sh.remove_path(format!("{PROJECT}/target"))?;
    maven(sh, PROJECT).args(["package", "-Dmaven.test.skip"]).run()?;
    for suffix in ["", "-sources", "-javadoc"] {
        sh.copy_file(format!("{PROJECT}/target/{NAME}{suffix}.jar"), "dist")?;
    }
    Ok(())
}

pub fn lint(sh: &Shell) -> Result<()> {
    Ok(maven(sh, PROJECT).args(["checkstyle:check", "test-compile"]).run()?)
}

/// Tests what [`dist`] built, on the files in `target/fixtures`.
pub fn test(sh: &Shell, full: bool) -> Result<()> {
    maven(sh, PROJECT).arg("test").run()?;
    snippets(sh, full)
}

pub fn build_bench(sh: &Shell) -> Result<()> {
    Ok(maven(sh, "wasm/java/bench").arg("package").run()?)
}

pub fn build_agent(sh: &Shell) -> Result<()> {
    Ok(maven(sh, "tests/agent").args(["checkstyle:check", "package"]).run()?)
}

fn maven<'a>(sh: &'a Shell, project: &str) -> Cmd<'a> {
    let mut options = "-XX:TieredStopAtLevel=1 ".to_owned();
    if Path::new(SYSTEM_TRUST).exists() {
        options.extend(["-Djavax.net.ssl.trustStore=", SYSTEM_TRUST, " "]);
    }
    options += &sh.var("MAVEN_OPTS").unwrap_or_default();
    cmd!(sh, "mvn --batch-mode --no-transfer-progress --file {project}")
        .env_remove("JAVA_HOME")
        .env("MAVEN_OPTS", options)
}

/// Compiles the manual's Java outside the checkout, with `full` as a new Maven project, and runs what needs no operator.
fn snippets(sh: &Shell, full: bool) -> Result<()> {
    let (checkout, folder) = (sh.current_dir(), sh.create_temp_dir()?);
    let (jar, it) = (checkout.join(format!("dist/{NAME}.jar")), checkout.join(PROJECT).join("src/it"));
    let repository = format!("-Dmaven.repo.local={}", checkout.join("target/maven").display());
    let manual = sh.read_file("README.md")? + &sh.read_file("docs/java.md")?;
    let blocks: Vec<_> = manual.split("```java\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    ensure!(!blocks.is_empty(), "the manual has no Java");
    let _elsewhere = sh.push_dir(folder.path());
    sh.copy_file(it.join("objects.json"), ".")?;
    let imports = "import dev.spawngate.*; import dev.spawngate.client.*; import java.nio.file.*; import java.time.*; import java.util.*;";
    for (index, block) in blocks.iter().enumerate() {
        let main = format!("public static void main(String[] arguments) throws Exception {{\n{block}}}");
        sh.write_file(
            format!("src/main/java/Snippet{index}.java"),
            format!("{imports} class Snippet{index} {{ {main} }}"),
        )?;
    }
    let sources = sh.read_dir("src/main/java")?;
    cmd!(sh, "javac -Xlint:all -Werror -cp {jar} -d target/classes {it}/OperatorCheck.java {sources...}").run()?;
    if full {
        sh.remove_path("target")?;
        sh.copy_file(it.join("pom.xml"), ".")?;
        maven(sh, ".").args([&repository, "install:install-file", &format!("-Dfile={}", jar.display())]).run()?;
        maven(sh, ".").args([&repository, "package", "shade:shade"]).run()?;
    }
    for (index, _) in blocks.iter().enumerate().filter(|(_, block)| !block.contains("OperatorClient")) {
        let class = format!("Snippet{index}");
        let classes = if full { "target/plugin-1.jar".to_owned() } else { format!("{}:target/classes", jar.display()) };
        let printed = cmd!(sh, "java -cp {classes} {class}").read()?;
        ensure!(printed.contains("5Gi"), "{class} printed no heap of 5Gi:\n{printed}");
    }
    Ok(())
}
