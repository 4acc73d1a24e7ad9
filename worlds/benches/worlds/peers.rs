//! rclone and restic, set up to be fast: many connections, and no request that the work does not need.

use std::path::Path;
use std::process::Command;

use crate::pod::{credentials, tool};
use crate::s3::S3;

pub struct Peers<'a> {
    pub endpoint: &'a str,
    /// In the bucket.
    pub prefix: &'a str,
    pub home: &'a Path,
    /// The files that rclone moves at once.
    pub transfers: u32,
}

pub fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

impl Peers<'_> {
    pub fn rclone_remote(&self) -> String {
        format!(":s3:{}/{}-rclone", S3::BUCKET, self.prefix)
    }

    pub fn rclone_copy(&self) -> Command {
        let mut command = self.command("rclone");
        command.args(["copy", "--s3-provider=SeaweedFS", "--s3-endpoint", self.endpoint]);
        command.args(["--s3-access-key-id", S3::ACCESS_KEY, "--s3-secret-access-key", S3::SECRET_KEY]);
        command.args([
            "--fast-list",
            "--no-check-dest",
            "--s3-no-check-bucket",
            "--s3-no-head",
            "--use-server-modtime",
        ]);
        command.args(["transfers", "checkers"].map(|flag| format!("--{flag}={}", self.transfers)));
        command
    }

    pub fn restic(&self, arguments: &[&str]) -> Command {
        let mut command = self.command("restic");
        command.arg(format!("--repo=s3:{}/{}/{}-restic", self.endpoint, S3::BUCKET, self.prefix));
        command.args(["--quiet", "--option=s3.connections=16", "--option=s3.region=us-east-1"]).args(arguments);
        command.envs(credentials(self.endpoint)).env("RESTIC_PASSWORD", "benchmark");
        command
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(tool(name));
        command.env_clear().env("HOME", self.home).env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }
}
