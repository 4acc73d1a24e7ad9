# The programs that `cargo xtask` installs under target/tools.
channels:
  - conda-forge
dependencies:
  - actionlint
  - binaryen
  - cargo-deny
  - etcd
  - go-nocgo=1.26
  - kubernetes-client=1.34
  - kubernetes-helm
  - kubernetes-server=1.34
  - maven
  - nodejs=22
  - openjdk=17
  - rclone
  - redis-server
  - restic
  - seaweedfs
  - shellcheck
