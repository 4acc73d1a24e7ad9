name: Tools
description: Installs Rust and the programs of xtask/environment.yml, and puts them on PATH
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with: {init-shell: none}
    - shell: bash
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
        micromamba create --yes --quiet --prefix "$PWD/target/tools/conda" --file xtask/environment.yml
        # By this copy, xtask knows that they are installed.
        cp xtask/environment.yml target/tools/conda/
        echo "$PWD/target/tools/conda/bin" >>"$GITHUB_PATH"
