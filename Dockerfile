# The operator, the worlds sidecar and the command, with their C libraries and CA roots and nothing else.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package spawngate --package spawngate-operator --package spawngate-worlds

# tests/e2e runs this very script to build the image without Docker.
ENV BIN=/source/target/release ROOT=/image
RUN <<'END'
set -eu
install -D -m 0755 -t "$ROOT/usr/local/bin" "$BIN/spawngate" "$BIN/spawngate-operator"
# The kernel hides the environment and memory of a program that its user cannot read. The game shares that user.
install -m 0711 "$BIN/spawngate-worlds" "$ROOT/usr/local/bin"
for library in $(ldd "$ROOT"/usr/local/bin/* | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u); do
  install -D "$library" "$ROOT$library"
done
for file in /etc/ssl/certs/ca-certificates.crt /usr/share/doc/libc6/copyright /usr/share/doc/libgcc-s1/copyright; do
  install -D -m 0644 "$file" "$ROOT$file"
done
install -D -m 0644 LICENSE "$ROOT/usr/share/doc/spawngate/LICENSE"
echo 'hosts: files dns' >"$ROOT/etc/nsswitch.conf"
END

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["spawngate-operator"]
