# A tag such as v0.1.0 publishes the image and the chart to this repository's packages, and drafts a release.
# A manual run builds and tests the same, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_INCREMENTAL: "0"

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Check that the tag and every package have one version
        id: read
        run: |
          version=$(yq .version operator/chart/Chart.yaml)
          test "$(yq .appVersion operator/chart/Chart.yaml)" = "$version"
          test "$(jq -r .version wasm/js/package.json)" = "$version"
          test "$(yq -p xml -o yaml .project.version wasm/java/pom.xml)" = "$version"
          grep -Fx "version = \"$version\"" Cargo.toml
          [[ $GITHUB_EVENT_NAME != push || $GITHUB_REF_NAME == "v$version" ]]
          echo "version=$version" >>"$GITHUB_OUTPUT"

  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: ./.github/actions/tools
      - run: cargo deny check advisories
      - run: npm --prefix wasm/js audit --audit-level=high
      - run: go run github.com/google/osv-scanner/v2/cmd/osv-scanner@latest scan source --lockfile wasm/java/pom.xml

  # The module, the npm package, the jar and the playground, and every test.
  packages:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: ./.github/actions/tools
      - name: Build and test
        run: CHROMIUM=$(command -v google-chrome) cargo xtask test
      - uses: helm/kind-action@v1
        with: {cluster_name: kind, kubeconfig: "${{ runner.temp }}/kubeconfig"}
      - name: Play on a real node
        env:
          SPAWNGATE_E2E_KUBECONFIG: ${{ runner.temp }}/kubeconfig
          SPAWNGATE_E2E_IMPORT: kind load image-archive
          SPAWNGATE_E2E_BIN: target/debug
          SPAWNGATE_E2E_ENFORCES_POLICY: "1"
        run: |
          npm --prefix tests/e2e ci
          npm --prefix tests/e2e test
      - run: tar -czf "dist/spawngate-playground-$VERSION.tar.gz" -C dist playground
      - uses: actions/upload-artifact@v4
        with: {name: release-packages, path: dist/spawngate*, if-no-files-found: error}

  command:
    needs: version
    strategy:
      matrix:
        include:
          # The oldest runners, so that the command runs on older C libraries too.
          - {runner: ubuntu-22.04, platform: linux-amd64}
          - {runner: ubuntu-22.04-arm, platform: linux-arm64}
          - {runner: macos-15, platform: macos-arm64}
    runs-on: ${{ matrix.runner }}
    env:
      ARCHIVE: spawngate-${{ needs.version.outputs.version }}-${{ matrix.platform }}.tar.gz
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --release --package spawngate
      - run: target/release/spawngate check -f examples private-servers steve
      - run: tar -czf "$ARCHIVE" LICENSE -C target/release spawngate
      - uses: actions/upload-artifact@v4
        with: {name: "release-${{ matrix.platform }}", path: "${{ env.ARCHIVE }}", if-no-files-found: error}

  image:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    runs-on: ${{ matrix.runner }}
    env:
      IMAGE: spawngate:${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" -t "$IMAGE" .
      - name: Check that each program starts, and that the sidecar's cannot be read
        run: |
          for program in spawngate spawngate-operator spawngate-worlds; do
            docker run --rm --entrypoint "$program" "$IMAGE" --help
          done
          docker export "$(docker create "$IMAGE")" | tar -tv --numeric-owner | grep -E '^-rwx--x--x 0/0 .*/spawngate-worlds$'
      - run: docker save -o image.tar "$IMAGE"
      - uses: actions/upload-artifact@v4
        with: {name: "image-${{ matrix.architecture }}", path: image.tar, retention-days: 1}

  publish:
    if: github.event_name == 'push'
    needs: [version, advisories, packages, command, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ needs.version.outputs.version }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {pattern: release-*, path: release, merge-multiple: true}
      - uses: actions/download-artifact@v4
        with: {pattern: image-*}
      - name: Log in
        run: |
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Push the image
        run: |
          for architecture in amd64 arm64; do
            docker load -i "image-$architecture/image.tar"
            docker tag "spawngate:$architecture" "$IMAGE:$VERSION-$architecture"
            docker push "$IMAGE:$VERSION-$architecture"
          done
          docker buildx imagetools create -t "$IMAGE:$VERSION" "$IMAGE:$VERSION-amd64" "$IMAGE:$VERSION-arm64"
      - name: Push the chart, with that image as its default
        run: |
          yq -i '.image.repository = strenv(IMAGE)' operator/chart/values.yaml
          helm package operator/chart --destination chart
          helm push "chart/spawngate-$VERSION.tgz" "oci://$IMAGE/charts"
          # The npm package has the same file name.
          cp "chart/spawngate-$VERSION.tgz" "release/spawngate-chart-$VERSION.tgz"
      - name: Draft the release
        run: |
          (cd release && sha256sum spawngate* >SHA256SUMS)
          gh release create "v$VERSION" release/* --draft --verify-tag --title "Spawngate $VERSION" --notes-file CHANGELOG.md
