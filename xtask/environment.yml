# The programs that `cargo xtask` installs under target/tools.
channels:
  - conda-forge
dependencies:
  - binaryen
  - cargo-deny
  - go-nocgo=1.26
  - openjdk=17
  - shellcheck
