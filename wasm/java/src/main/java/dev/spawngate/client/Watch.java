package dev.spawngate.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spawngate.RefusedException;
import dev.spawngate.internal.Answers;
import dev.spawngate.internal.JsonObject;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** The servers that there are, kept up to date across reconnects. */
final class Watch implements AutoCloseable {
    private final Transport transport;
    private final String path;
    private final long silenceNanos;
    private final Map<String, ServerInfo> servers = new HashMap<>();
    private Backoff backoff = new Backoff();
    private Lines lines;
    private long lastHeard;

    Watch(Transport transport, String query, Duration silence) {
        this.transport = transport;
        this.path = "watch?" + query;
        this.silenceNanos = TimeUnit.NANOSECONDS.convert(silence);
    }

    Map<String, ServerInfo> servers() {
        return servers;
    }

    /** Waits a moment for an event, and says whether one came. A failure is reported, and followed by a pause. */
    boolean advance(Consumer<Exception> failures) throws InterruptedException {
        try {
            if (lines == null) {
                lines = new Lines(transport, path);
                lastHeard = System.nanoTime();
            }
            String line = lines.next(TimeUnit.MILLISECONDS.toNanos(250));
            if (line != null) {
                lastHeard = System.nanoTime();
                apply(JsonObject.parse(line.getBytes(UTF_8)));
            } else if (System.nanoTime() - lastHeard > silenceNanos) {
                throw new HttpTimeoutException("the watch fell silent");
            }
            return line != null;
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            close();
            failures.accept(e);
            TimeUnit.NANOSECONDS.sleep(backoff.nextNanos());
            return false;
        }
    }

    /** Follows one server until it takes players, or never will. */
    ServerInfo untilReady(String name, Duration timeout) throws InterruptedException, TimeoutException {
        long began = System.nanoTime();
        boolean synced = false;
        boolean seenLive = false;
        String state = "the operator has not answered";
        while (System.nanoTime() - began < TimeUnit.NANOSECONDS.convert(timeout)) {
            synced |= advance(error -> {
                if (error instanceof RefusedException refused && !refused.refusal().reason().isTemporary()) {
                    throw refused;
                }
            });
            var server = servers.values().stream().filter(one -> one.name().equals(name)).findAny();
            var phase = server.map(ServerInfo::phase).orElse(ServerInfo.Phase.FINISHED);
            if (synced) {
                state = server.map(Watch::state).orElse("there is no such server");
            }
            if (server.filter(ServerInfo::takesPlayers).isPresent()) {
                return server.orElseThrow();
            }
            switch (phase) {
                case PENDING, STARTING, READY, RETIRING, UNKNOWN:
                    seenLive = true;
                    break;
                default:
                    // Just after a start, the watch may still show the key's last run, or none.
                    if (seenLive || synced && System.nanoTime() - began > TimeUnit.SECONDS.toNanos(5)) {
                        throw new IllegalStateException(name + " will not be Ready; " + state);
                    }
            }
        }
        throw new TimeoutException(name + " is not Ready in time; " + state);
    }

    @Override
    public void close() {
        if (lines != null) {
            lines.close();
            lines = null;
        }
    }

    private void apply(JsonObject event) {
        if (event.has("ok") && !event.flag("ok")) {
            throw new RefusedException(Answers.refusal(event));
        }
        String type = event.text("type");
        if (type.equals("SYNC")) {
            var all = event.list("servers", JsonObject.class).stream().map(ServerInfo::read).toList();
            servers.clear();
            all.forEach(server -> servers.put(id(server), server));
            backoff = new Backoff();
        } else if (type.equals("CHANGED")) {
            ServerInfo server = ServerInfo.read(event.object("server"));
            servers.put(id(server), server);
        } else if (type.equals("REMOVED")) {
            ServerInfo gone = ServerInfo.read(event.object("server"));
            servers.computeIfPresent(id(gone), (id, known) -> known.uid().equals(gone.uid()) ? null : known);
        }
    }

    private static String state(ServerInfo server) {
        return server.phase() == ServerInfo.Phase.READY
                ? "it has no address until a round takes it"
                : server.phase() + ": " + server.message();
    }

    private static String id(ServerInfo server) {
        return server.namespace() + "/" + server.name();
    }
}
